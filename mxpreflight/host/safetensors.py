"""Readers of a model's shards. They read headers alone, and return totals, so that a snapshot stays small."""

import contextlib
import enum
import json
import os
import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host.files import open_regular, read
from mxpreflight.host.readers import OneOf, reader
from mxpreflight.messages import say

FORMAT_LIMIT = 100_000_000  # safetensors itself refuses a longer header
HEADER_LIMIT = 32 << 20
INDEX_LIMIT = 64 << 20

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
def shard_index(path: str, *, optional: str) -> dict[str, bool] | None:
    """Each shard that an index names, and whether it holds a tensor that `optional` does not match. None if garbled."""
    try:
        tensors = json.loads(read(path, limit=INDEX_LIMIT))["weight_map"]
        shards = dict.fromkeys(tensors.values(), False)
        matches = re.compile(optional).search
        for tensor, shard in tensors.items():
            shards[shard] = shards[shard] or not matches(tensor)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return None
    return shards if all(isinstance(shard, str) for shard in shards) else None


@reader(
    "shard_totals",
    answer=OneOf({"size": int, "damage": str}, dict.fromkeys(("size", "bytes", "optional", "wide"), int)),
)
def shard_totals(path: str, *, optional: str) -> dict[str, Any]:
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
    totals = {"size": size, "bytes": 0, "optional": 0, "wide": 0}
    end, matches = 0, re.compile(optional).search
    try:
        for name, tensor in json.loads(header).items():
            if name != "__metadata__":
                first, last = tensor["data_offsets"]
                end = max(end, last)
                totals["bytes"] += last - first
                if matches(name):
                    totals["optional"] += last - first
                elif tensor["dtype"] == "F32":
                    totals["wide"] += last - first
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {"size": size, "damage": Damage.BAD_HEADER.value}
    if size != (whole := 8 + length + end):
        damage = Damage.CUT_SHORT if size < whole else Damage.TOO_LONG
        return {"size": size, "damage": f"{damage.value} ({size} of {whole} bytes)"}  # verbatim
    return totals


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
        with contextlib.suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
            if at >= 0:
                ((name, tensor),) = json.loads(b"{" + header[start : header.index(b"}", at) + 1] + b"}").items()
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
