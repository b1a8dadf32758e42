"""Logs that a user hands over: files, gzip files and pipes of any size, read a block at a time."""

import contextlib
import gzip
import io
import zlib
from collections.abc import Iterator

from mxpreflight.errors import UsageError
from mxpreflight.messages import say

BLOCK = 1 << 20
OTHER_FORMS = {
    b"\xff\xfe": say("UTF-16 text: pipe it through `iconv -f UTF-16 -t UTF-8`"),
    b"\xfe\xff": say("UTF-16 text: pipe it through `iconv -f UTF-16 -t UTF-8`"),
    b"\xfd7zXZ": say("an xz file: pipe it through `xzcat`"),
    b"\x28\xb5\x2f\xfd": say("a zstd file: pipe it through `zstdcat`"),
    b"BZh91AY": say("a bzip2 file: pipe it through `bzcat`"),
    b"PK\x03\x04": say("a zip file: pipe it through `funzip`"),
    b"LPKSHHRH": say("a binary journal: pipe in the output of `journalctl --file`"),
}


class CutShort(Exception):
    """A gzip file broke off. What came before the break has been yielded."""


def name_of(path: str) -> str:
    return say("standard input") if path == "-" else path


def blocks(path: str) -> Iterator[bytes]:
    """The content of a file, or of standard input for `-`. Raises UsageError where it cannot be read."""
    try:
        with open(0 if path == "-" else path, "rb", closefd=path != "-") as file:
            start = file.peek(8)
            for magic, advice in OTHER_FORMS.items():
                if start.startswith(magic):
                    raise UsageError(say("{path} is {advice}", path=name_of(path), advice=advice))
            yield from _unzipped(file) if start.startswith(b"\x1f\x8b") else _gathered(file)
    except OSError as error:
        raise UsageError(say("cannot read {path}: {reason}", path=name_of(path), reason=error.strerror)) from error


def _gathered(file: io.BufferedReader) -> Iterator[bytes]:
    block = b""
    # read() would go on waiting for a pipe without running a signal's handler.
    while piece := file.read1(BLOCK):
        block += piece
        if len(block) >= BLOCK:
            yield block
            block = b""
    yield block


def _unzipped(file: io.BufferedReader) -> Iterator[bytes]:
    block = bytearray()
    with gzip.open(file) as unzipped, contextlib.suppress(EOFError, zlib.error, gzip.BadGzipFile):
        # read() would drop what it had gathered when it meets the break.
        while piece := unzipped.read1(1 << 16):
            block += piece
            if len(block) >= BLOCK:
                yield bytes(block)
                block.clear()
        yield bytes(block)
        return
    yield bytes(block)
    raise CutShort
