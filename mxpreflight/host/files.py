"""Readers of files and folders. None of them blocks on a pipe or reads without a bound."""

import errno
import os
import stat
from typing import BinaryIO, Literal

from mxpreflight.host.readers import reader
from mxpreflight.messages import say

READ_LIMIT = 4 << 20


def open_regular(path: str) -> BinaryIO:
    """Open a plain file. A pipe or a device could block, or lose what the server was to read from it."""
    mode = os.stat(path).st_mode
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
    if not stat.S_ISREG(mode):
        raise OSError(errno.ESPIPE, say("Not a regular file"), path)
    return open(path, "rb")


def too_large(path: str, limit: int) -> OSError:
    return OSError(errno.EFBIG, say("Larger than the {limit} KiB that mxpreflight reads", limit=limit >> 10), path)


@reader("read")
def read(path: str, *, limit: int = READ_LIMIT) -> str:
    with open_regular(path) as file:
        content = file.read(1 << 16)  # nearly every file ends here, which spares a buffer of `limit` bytes
        if len(content) == 1 << 16:
            content += file.read(limit)
    if len(content) > limit:
        raise too_large(path, limit)
    return content.decode(errors="replace")


@reader("first_line_not_utf8")
def first_line_not_utf8(path: str) -> int | None:
    with open_regular(path) as file:
        content = file.read(READ_LIMIT)
    try:
        content.decode()
    except UnicodeDecodeError as error:
        return content.count(b"\n", 0, error.start) + 1
    return None


@reader("head")
def head(path: str) -> str:
    """The start of a file, where a script names its interpreter."""
    with open_regular(path) as file:
        start = file.read(1024)
    return start.decode(errors="replace") if start.startswith(b"#!") else ""


@reader("names")
def names(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []


@reader("kind", answer=Literal["file", "folder", "device", "other", None])
def kind(path: str) -> str | None:
    try:
        mode = os.stat(path).st_mode
    except (FileNotFoundError, NotADirectoryError):
        return None
    return {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFCHR: "device"}.get(stat.S_IFMT(mode), "other")


@reader("real_path")
def real_path(path: str) -> str:
    return os.path.realpath(path)


@reader("executable")
def executable(path: str) -> bool:
    return os.access(path, os.X_OK) and os.path.isfile(path)


@reader("device_access", answer={"granted": bool, "mode": int, "gid": int, "in_group": bool})
def device_access(path: str) -> dict[str, int]:
    """Whether we may open a node, without opening it. access(2) also consults the device cgroup."""
    status = os.stat(path)
    granted = os.access(path, os.R_OK | os.W_OK)
    in_group = status.st_gid in (os.getegid(), *os.getgroups())
    return {"granted": granted, "mode": stat.S_IMODE(status.st_mode), "gid": status.st_gid, "in_group": in_group}


@reader("space", answer={"total": int, "free": int, "writable": bool})
def space(path: str) -> dict[str, int]:
    usage = os.statvfs(path)
    return {
        "total": usage.f_blocks * usage.f_frsize,
        "free": usage.f_bavail * usage.f_frsize,
        "writable": os.access(path, os.W_OK),
    }


@reader("metadata")
def metadata(place: str) -> dict[str, list[str]]:
    """A distribution's version and requirements. The description that follows them is not read."""
    name = "METADATA" if place.endswith(".dist-info") else "PKG-INFO"
    fields: dict[str, list[str]] = {}
    with open_regular(os.path.join(place, name) if os.path.isdir(place) else place) as file:
        for line in file.readlines(READ_LIMIT >> 4):
            if not line.rstrip(b"\r\n"):
                break
            key, _, value = line.decode(errors="replace").partition(":")
            if key in ("Version", "Requires-Dist"):
                fields.setdefault(key, []).append(value.strip())
    return fields
