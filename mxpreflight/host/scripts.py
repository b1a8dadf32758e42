"""Readers for following a shell script."""

import os

from mxpreflight.host.files import open_regular, too_large
from mxpreflight.host.readers import reader

LARGEST = 256 << 10


@reader("script")
def script(path: str) -> str | None:
    """A script's text. None for a binary file, which bash knows by a NUL in its first line."""
    with open_regular(path) as file:
        start = file.read(80)
        if b"\0" in start.partition(b"\n")[0]:
            return None
        content = start + file.read(LARGEST)
    if len(content) > LARGEST:
        raise too_large(path, LARGEST)
    return content.replace(b"\0", b"").decode(errors="replace")


@reader("script_input")
def script_input(path: str) -> str | None:
    """A file that a script takes text from. It has a name of its own, as a snapshot keeps less of it."""
    return None if path.startswith(("/proc/", "/sys/")) else script(path)


@reader("readable")
def readable(path: str) -> bool:
    return os.access(path, os.R_OK)


@reader("usable_processors")
def usable_processors() -> int:
    return len(os.sched_getaffinity(0))
