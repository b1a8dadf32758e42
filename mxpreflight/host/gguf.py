"""A reader of a GGUF file's header, by the format's reference reader, the `gguf` package."""

import math
import os
import struct
from typing import Any, BinaryIO

from mxpreflight.errors import Unknown
from mxpreflight.host.files import open_regular
from mxpreflight.host.readers import OneOf, reader
from mxpreflight.host.safetensors import Damage
from mxpreflight.messages import say

STRING, ARRAY = 8, 9
SCALARS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
# By type of tensor, the elements and the bytes of one block.
BLOCKS = {
    0: (1, 4), 1: (1, 2), 2: (32, 18), 3: (32, 20), 6: (32, 22), 7: (32, 24), 8: (32, 34), 10: (256, 84),
    11: (256, 110), 12: (256, 144), 13: (256, 176), 14: (256, 210), 20: (32, 18), 23: (256, 136), 30: (1, 2),
    39: (32, 17),
}  # fmt: skip
# What is kept of the keys that start with the architecture's name.
SIZES = (
    *("block_count", "context_length", "embedding_length", "feed_forward_length", "expert_count"),
    *("attention.head_count", "attention.head_count_kv", "attention.key_length"),
)
MOST_ITEMS = 4 << 20  # keys, tensors and strings together. A large vocabulary with its merges has under a million
MOST_NAME_BYTES = 1 << 16
MOST_DIMENSIONS = 8


class _Header:
    """Raises EOFError past the file's end, and ValueError at what the format does not allow."""

    def __init__(self, file: BinaryIO, size: int) -> None:
        self._file, self._size, self._items = file, size, 0

    def number(self, code: str) -> Any:
        data = self._file.read(struct.calcsize(f"<{code}"))
        if len(data) < struct.calcsize(f"<{code}"):
            raise EOFError
        return struct.unpack(f"<{code}", data)[0]

    def count(self, items: int) -> range:
        self._items += items
        if self._items > MOST_ITEMS:
            raise Unknown(
                say(
                    "the header of {path} has more than the {limit} items that mxpreflight reads",
                    path=self._file.name,
                    limit=MOST_ITEMS,
                )
            )
        return range(items)

    def text(self) -> str:
        length = self.number("Q")
        if length > MOST_NAME_BYTES:
            self._skip(length)
            return ""
        data = self._file.read(length)
        if len(data) < length:
            raise EOFError
        return data.decode(errors="replace")

    def value(self, kind: int) -> Any:
        """None for an array."""
        if kind in SCALARS:
            return self.number(SCALARS[kind])
        if kind == STRING:
            return self.text()
        if kind != ARRAY:
            raise ValueError(kind)
        kind, length = self.number("I"), self.number("Q")
        if kind in SCALARS:
            self._skip(length * struct.calcsize(f"<{SCALARS[kind]}"))
        else:
            for _ in self.count(length):
                self.value(kind)
        return None

    def tensor_end(self) -> int:
        """From the start of the data. For a type that is not known, where the tensor starts."""
        self.text()
        dimensions = self.number("I")
        if dimensions > MOST_DIMENSIONS:
            raise ValueError(dimensions)
        elements = math.prod(self.number("Q") for _ in range(dimensions))
        in_block, block_bytes = BLOCKS.get(self.number("I"), (1, 0))
        return int(self.number("Q") + elements // in_block * block_bytes)

    def _skip(self, length: int) -> None:
        if self._file.tell() + length > self._size:
            raise EOFError
        self._file.seek(length, os.SEEK_CUR)


@reader(
    "gguf_header",
    answer=OneOf({"size": int, "damage": str}, {"size": int, "bytes": int, "family": str, "sizes": dict[str, int]}),
)
def header(path: str) -> dict[str, Any]:
    """The size, and either the damage, as `shard_totals` gives it, or the tensors' bytes and the model's sizes."""
    with open_regular(path) as file:
        size, start = os.fstat(file.fileno()).st_size, file.read(8)
        if damage := _damage_at_start(start):
            return {"size": size, "damage": damage.value}
        if int.from_bytes(start[4:], "little") not in (2, 3):
            raise Unknown(say("{path} is of a GGUF version that mxpreflight does not read", path=path))
        try:
            return _described(_Header(file, size), file, size)
        except EOFError:
            return {"size": size, "damage": Damage.CUT_IN_HEADER.value}
        except (ValueError, RecursionError):
            return {"size": size, "damage": Damage.BAD_HEADER.value}


def _damage_at_start(start: bytes) -> Damage | None:
    if not start:
        return Damage.EMPTY
    if start == b"version ":
        return Damage.LFS_POINTER
    if b"GGUF".startswith(start[:4]):
        return Damage.CUT_IN_HEADER if len(start) < 8 else None
    return Damage.HTML if start.lstrip().startswith(b"<") else Damage.NOT_GGUF


def _described(fields: _Header, file: BinaryIO, size: int) -> dict[str, Any]:
    tensors, keys = fields.number("Q"), fields.number("Q")
    metadata = {fields.text(): fields.value(fields.number("I")) for _ in fields.count(keys)}
    end = max((fields.tensor_end() for _ in fields.count(tensors)), default=0)
    alignment = metadata.get("general.alignment", 32)
    if type(alignment) is not int or alignment <= 0:
        raise ValueError(alignment)
    whole = math.ceil(file.tell() / alignment) * alignment + end
    if tensors and size < whole:
        return {"size": size, "damage": f"{Damage.CUT_SHORT.value} ({size} of {whole} bytes)"}  # verbatim
    family = str(metadata.get("general.architecture", ""))[:64]
    sizes = {key: metadata[f"{family}.{key}"] for key in SIZES if type(metadata.get(f"{family}.{key}")) is int}
    return {"size": size, "bytes": end, "family": family, "sizes": sizes}
