"""Readers of a model's shards. They read headers alone, and return totals, so that a snapshot stays small."""

import contextlib
import enum
import functools
import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import ahocorasick_rs
import jiter

from mxpreflight.errors import Unknown
from mxpreflight.host.files import open_regular, too_large
from mxpreflight.host.readers import OneOf, reader
from mxpreflight.messages import say

FORMAT_LIMIT = 100_000_000  # safetensors itself refuses a longer header
HEADER_LIMIT = 32 << 20
INDEX_LIMIT = 64 << 20
PIECE_BYTES = 128 << 10

Sample = tuple[str, str, list[int]]  # a tensor's name, type and shape


class Damage(enum.Enum):  # verbatim
    """What is wrong with a shard. Snapshots and `Shard.damage` hold the values, so those never change."""

    MISSING = "is missing"
    BROKEN_LINK = "is a link to a file that is not here"
    UNREADABLE = "is not readable"
    LFS_POINTER = "is a Git LFS pointer"
    EMPTY = "is empty"
    CUT_SHORT = "is cut short"
    CUT_IN_HEADER = "is cut short inside its header"
    TOO_LONG = "is too long"
    HTML = "is an HTML page"
    FOREIGN = "is not a safetensors file"
    ZEROS = "starts with zeros"
    BAD_HEADER = "has a header that is not valid"
    BAD_INDEX = "is not a valid index"
    NOT_GGUF = "is not a GGUF file"


def decode_damage(stored: str) -> tuple[Damage, int | None]:
    """The damage in an answer of `shard_totals`, and the size that the header gives, where it has that."""
    with_sizes = re.fullmatch(r"(.*) \(\d+ of (\d{1,30}) bytes\)", stored)
    try:
        return (Damage(with_sizes[1]), int(with_sizes[2])) if with_sizes else (Damage(stored), None)
    except ValueError:  # offsets that are no whole numbers
        return Damage.BAD_HEADER, None


@reader("shard_index")
def shard_index(path: str, *, optional: Sequence[str]) -> dict[str, bool] | None:
    """Each shard that an index names, and whether it holds a tensor that is not `optional`. None if garbled."""
    with open_regular(path) as file:
        if os.fstat(file.fileno()).st_size > INDEX_LIMIT:
            raise too_large(path, INDEX_LIMIT)
        content = file.read()
    shards: dict[str, bool] = {}
    try:
        for piece in _pieces(content):
            tensors = jiter.from_json(piece)["weight_map"]
            for tensor in _holding(tensors, optional):
                shards.setdefault(tensors.pop(tensor), False)
            shards |= dict.fromkeys(tensors.values(), True)
    except (ValueError, KeyError, TypeError, AttributeError):
        return None
    return shards if all(isinstance(shard, str) for shard in shards) else None


def _pieces(index: bytes) -> Iterator[bytes]:
    """An index as several small ones. Parsed whole, DeepSeek-V3's would double our memory."""
    start, opening = 0, b""
    inside = index.find(b'"weight_map"')
    end_of_map, after_entry = index.find(b"}", inside), re.compile(rb'(\.safetensors"),\s*(?=")')
    while cut := after_entry.search(index, max(start, inside) + PIECE_BYTES, end_of_map):
        yield opening + index[start : cut.end(1)] + b"}}"
        start, opening = cut.end(), b'{"weight_map":{'
    yield opening + index[start:]


def _holding(names: Collection[str], parts: Sequence[str]) -> set[str]:
    """The names that hold one of those parts. Few do, and one search of them all is far faster than one of each."""
    search = _searcher(tuple(parts))
    return set(filter(search, names)) if search("\n".join(names)) else set()


@functools.cache
def _searcher(parts: tuple[str, ...]) -> Callable[[str], list[str]]:
    return ahocorasick_rs.AhoCorasick(parts).find_matches_as_strings


@reader(
    "shard_totals",
    answer=OneOf({"size": int, "damage": str}, dict.fromkeys(("size", "bytes", "optional", "wide"), int)),
)
def shard_totals(path: str, *, optional: Sequence[str]) -> dict[str, Any]:
    """A shard's size, and either its damage or its tensors' bytes: all, the optional ones and the 32-bit ones."""
    with open_regular(path) as file:
        size, start = os.fstat(file.fileno()).st_size, file.read(8)
        length = int.from_bytes(start, "little")
        if damage := _damage_at_start(start, length, size):
            return {"size": size, "damage": damage.value}
        if length > HEADER_LIMIT:
            raise Unknown(
                say(
                    "the header of {path} is longer than the {limit} MiB that mxpreflight reads",
                    path=path,
                    limit=HEADER_LIMIT >> 20,
                )
            )
        header = file.read(length)
    end = total = spare = wide = 0
    try:
        tensors = jiter.from_json(header)
        tensors.pop("__metadata__", None)
        optional_names = _holding(tensors, optional)
        for name, tensor in tensors.items():
            first, last = tensor["data_offsets"]
            total += last - first
            if last > end:
                end = last
            if name in optional_names:
                spare += last - first
            elif tensor["dtype"] == "F32":
                wide += last - first
    except (ValueError, KeyError, TypeError, AttributeError):
        return {"size": size, "damage": Damage.BAD_HEADER.value}
    if size != (whole := 8 + length + end):
        damage = Damage.CUT_SHORT if size < whole else Damage.TOO_LONG
        return {"size": size, "damage": f"{damage.value} ({size} of {whole} bytes)"}  # verbatim
    return {"size": size, "bytes": total, "optional": spare, "wide": wide}


@reader("tensor_samples", answer=[(str, str, [int])])
def tensor_samples(path: str, endings: list[str]) -> list[Sample]:
    """For each ending that a tensor's name has, the first such tensor. Empty where the header is damaged."""
    with open_regular(path) as file:
        length = int.from_bytes(file.read(8), "little")
        header = file.read(length) if length <= HEADER_LIMIT else b""
    samples = []
    for ending in endings:
        # Searched, not parsed: a header can list a hundred thousand tensors.
        at = header.find(f'{ending}"'.encode())
        start = header.rfind(b'"', 0, max(at, 0))
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError):
            if at >= 0:
                ((name, tensor),) = jiter.from_json(b"{" + header[start : header.index(b"}", at) + 1] + b"}").items()
                samples.append((name[:200], str(tensor["dtype"])[:20], [int(size) for size in tensor["shape"][:8]]))
    return samples


def _damage_at_start(start: bytes, length: int, size: int) -> Damage | None:
    if size == 0:
        return Damage.EMPTY
    if size < 8:
        return Damage.CUT_SHORT
    if start == b"version ":
        return Damage.LFS_POINTER
    if length > FORMAT_LIMIT:
        return Damage.HTML if start.lstrip().startswith(b"<") else Damage.FOREIGN
    if length == 0:
        return Damage.ZEROS
    return Damage.CUT_IN_HEADER if 8 + length > size else None
