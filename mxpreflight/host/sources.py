"""Readers that search installed Python sources and libraries, without importing them."""

import mmap
import os
import re
from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.host import files
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

MOST_SOURCE_BYTES = 64 << 20
STUB_BYTES = 200


@reader("plugin_packages")
def plugin_packages(folders: list[str], engine: str) -> list[str]:
    """The top-level packages that register an entry point in one of the engine's groups."""
    found = set()
    for folder in folders:
        for entry in files.names(folder):
            path = f"{folder}/{entry}/entry_points.txt"
            if entry.endswith((".dist-info", ".egg-info")) and os.path.isfile(path):
                for section in re.findall(
                    rf"^\[{engine}[._][^\]\n]*\]((?:\n(?!\[).*)*)", files.read(path), re.MULTILINE
                ):
                    found.update(re.findall(r"=\s*(\w+)", section))
    return sorted(found - {engine})


def _python_files(place: str) -> Iterator[str]:
    if os.path.isfile(place):
        yield place
    for folder, _, names in os.walk(place):
        yield from (f"{folder}/{name}" for name in names if name.endswith(".py"))


@reader("source_patterns")
def source_patterns(places: list[str], patterns: list[list[str]]) -> list[bool]:
    """For each literal and regular expression, whether a Python file at or under `places` has both."""
    found, total = [False] * len(patterns), 0
    for place in places:
        for path in _python_files(place):
            text = files.read(path)
            if (total := total + len(text)) > MOST_SOURCE_BYTES:
                raise Unknown(say("{root} has more source than mxpreflight searches", root=place))
            for index, (literal, pattern) in enumerate(patterns):
                found[index] = found[index] or (literal in text and re.search(pattern, text) is not None)
    return found


@reader("holds_text")
def holds_text(path: str, texts: list[str]) -> bool | None:
    """Whether a source file or a library holds one of the texts. None for a stub, which proves nothing."""
    with files.open_regular(path) as file:
        size = os.fstat(file.fileno()).st_size
        if size == 0:
            return None
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if any(content.find(text.encode()) >= 0 for text in texts):
                return True
    return None if size < STUB_BYTES else False
