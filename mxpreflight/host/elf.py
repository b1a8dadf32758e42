"""Readers of shared libraries, which are inspected and never loaded."""

import contextlib
import mmap
import struct
from collections.abc import Iterator, Sequence
from typing import Any, BinaryIO

from mxpreflight.errors import Unknown
from mxpreflight.host.files import open_regular
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

PT_LOAD, PT_DYNAMIC = 1, 2
DT_NEEDED, DT_STRTAB, DT_SYMTAB, DT_SONAME, DT_RPATH, DT_RUNPATH = 1, 5, 6, 14, 15, 29
DT_GNU_HASH, DT_VERNEED, DT_VERNEEDNUM = 0x6FFFFEF5, 0x6FFFFFFE, 0x6FFFFFFF
STB_GLOBAL, VER_FLG_WEAK = 1, 2
MACHINES = {62: "x86_64", 183: "aarch64"}
SYMBOL = struct.Struct("<IBxH16x")  # its name, binding and section
MOST_SYMBOLS = 100_000
MOST_VERSIONS = 256


class _Library:
    """A 64-bit little-endian library, through the tables that the loader uses."""

    def __init__(self, file: BinaryIO, path: str) -> None:
        self._file, self._path = file, path
        magic, self.machine, table, entry_size, count = struct.unpack("<6s12xH12xQ14xHH", file.read(58))
        if magic != b"\x7fELF\x02\x01":
            raise Unknown(say("{path} is not a 64-bit ELF library", path=path))
        file.seek(table)
        self._segments = [struct.unpack_from("<I4xQQ8xQ", file.read(entry_size)) for _ in range(min(count, 256))]
        self._entries: list[tuple[int, int]] = []
        for kind, offset, _, size in self._segments:
            if kind == PT_DYNAMIC:
                self._entries = list(struct.iter_unpack("<qQ", self.read(offset, min(size, 1 << 16))))
        self.tags = dict(self._entries)
        self._strings = self.table(DT_STRTAB)

    def table(self, tag: int) -> int:
        """Where in the file the table with that tag starts."""
        address = self.tags[tag]
        for kind, offset, start, size in self._segments:
            if kind == PT_LOAD and start <= address < start + size:
                return int(offset + address - start)
        raise KeyError(tag)

    def read(self, offset: int, size: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(size)

    def unpack(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack(layout, self.read(offset, struct.calcsize(layout)))

    def text(self, index: int) -> str:
        return self.read(self._strings + index, 4096).partition(b"\0")[0].decode(errors="replace")

    def texts(self, wanted: int) -> list[str]:
        return [self.text(value) for tag, value in self._entries if tag == wanted]

    def hash_table(self) -> int:
        if DT_GNU_HASH not in self.tags:
            raise Unknown(say("{path} has no GNU hash table in which to look symbols up", path=self._path))
        return self.table(DT_GNU_HASH)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[_Library]:
    with open_regular(path) as file:
        try:
            yield _Library(file, path)
        except (struct.error, KeyError, OverflowError, ValueError, ZeroDivisionError):
            raise Unknown(say("{path} is cut short or damaged", path=path)) from None


@reader("dynamic_section", answer={"machine": str, "needed": [str], "soname": [str], "rpath": [str], "runpath": [str]})
def dynamic_section(path: str) -> dict[str, Any]:
    """What a library needs, and where it says to look."""
    with _opened(path) as library:
        return {
            "machine": MACHINES.get(library.machine, str(library.machine)),
            "needed": library.texts(DT_NEEDED),
            "soname": library.texts(DT_SONAME),
            "rpath": library.texts(DT_RPATH),
            "runpath": library.texts(DT_RUNPATH),
        }


@reader("needed_versions")
def needed_versions(path: str) -> dict[str, list[str]]:
    """By library, the symbol versions that this one cannot load without, such as GLIBC_2.32."""
    needed: dict[str, list[str]] = {}
    with _opened(path) as library:
        if DT_VERNEED not in library.tags:
            return needed
        entry = library.table(DT_VERNEED)
        for _ in range(min(library.tags[DT_VERNEEDNUM], MOST_VERSIONS)):
            count, file, to_first, to_next = library.unpack("<2xHIII", entry)
            versions, version = needed.setdefault(library.text(file), []), entry + to_first
            for _ in range(min(count, MOST_VERSIONS)):
                flags, name, step = library.unpack("<4xH2xII", version)
                if not flags & VER_FLG_WEAK:
                    versions.append(library.text(name))
                version += step
            entry += to_next
    return needed


@reader("imported_symbols")
def imported_symbols(path: str, *, prefixes: Sequence[str]) -> list[str]:
    """The symbols with those beginnings that another library must define."""
    with _opened(path) as library:
        # The linker puts the undefined symbols first, and leaves them out of the hash table.
        (unhashed,) = library.unpack("<4xI", library.hash_table())
        symbols = SYMBOL.iter_unpack(library.read(library.table(DT_SYMTAB), min(unhashed, MOST_SYMBOLS) * SYMBOL.size))
        names = [library.text(name) for name, info, section in symbols if info >> 4 == STB_GLOBAL and not section]
    return [name for name in names if name.startswith(tuple(prefixes))]


@reader("symbols_not_in")
def symbols_not_in(path: str, asker: str, *, symbols: Sequence[str]) -> list[str]:
    """Those of the symbols that a library does not define. A snapshot knows the answer by who wants them."""
    with _opened(path) as library:
        start, table = library.hash_table(), library.table(DT_SYMTAB)
        bucket_count, first, bloom_words = library.unpack("<III", start)
        buckets = start + 16 + 8 * bloom_words
        chains = buckets + 4 * bucket_count

        def defines(symbol: str) -> bool:
            wanted = _gnu_hash(symbol)
            (head,) = library.unpack("<I", buckets + 4 * (wanted % bucket_count))
            if head < first:
                return False
            for index in range(head, head + MOST_SYMBOLS):
                (hashed,) = library.unpack("<I", chains + 4 * (index - first))
                if hashed | 1 == wanted | 1:
                    name, _, section = library.unpack(SYMBOL.format, table + index * SYMBOL.size)
                    if section and library.text(name) == symbol:
                        return True
                if hashed & 1:  # the last of its chain
                    return False
            raise ValueError("a chain without an end")  # verbatim

        return [symbol for symbol in symbols if not defines(symbol)]


def _gnu_hash(symbol: str) -> int:
    value = 5381
    for byte in symbol.encode():
        value = (value * 33 + byte) & 0xFFFFFFFF
    return value


@reader("words_in")
def words_in(path: str, words: list[str]) -> list[str]:
    with open_regular(path) as file:
        found: set[str] = set()
        # In pieces, so that a large library does not count towards our memory.
        while piece := file.read(1 << 20):
            found.update(word for word in words if word not in found and word.encode() in piece)
            if len(piece) == 1 << 20:
                file.seek(-max(map(len, words), default=0), 1)
    return [word for word in words if word in found]


@reader("loader_cache")
def loader_cache(name: str) -> list[str]:
    """The paths that /etc/ld.so.cache holds for a library. They are stored as plain strings."""
    try:
        with open_regular("/etc/ld.so.cache") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as cache:
            paths, ending, end = [], f"/{name}\0".encode(), 0
            while (end := cache.find(ending, end + 1)) > 0:
                paths.append(cache[cache.rfind(b"\0", 0, end) + 1 : end + len(ending) - 1].decode(errors="replace"))
            return paths
    except (FileNotFoundError, ValueError):
        return []
