"""Readers of what describes a container. A snapshot knows their answers by these names, and cleans them of secrets."""

import contextlib
import functools
import os

from mxpreflight.errors import Unknown
from mxpreflight.host import files
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

MOST_BYTES = 2 << 20
STANDARD_INPUT = say("standard input")

_input: list[int] = []  # the descriptor of standard input, where it is ours to read


def allow_standard_input() -> None:
    """For the commands that launch nothing. The checks' own descriptor 0 leads nowhere."""
    with contextlib.suppress(OSError):
        _input.append(os.dup(0))


@reader("manifest")
def manifest(path: str) -> str:
    """A Compose file or a Kubernetes manifest. `-` is standard input."""
    return _decoded(_standard_input() if path == "-" else _content(path), path)


@reader("env_file")
def env_file(path: str) -> str:
    """Unlike a manifest, it is never decoded as UTF-16, since no tool does so."""
    return _bounded(_content(path), path).decode(errors="replace")


@reader("link_target")
def link_target(path: str) -> str | None:
    """None for what is no link."""
    return os.readlink(path) if os.path.islink(path) else None


def _content(path: str) -> bytes:
    with files.open_regular(path) as file:
        return file.read(MOST_BYTES + 1)


@functools.cache
def _standard_input() -> bytes:
    if not _input:
        raise Unknown(say("standard input is left unread, for the launch"))
    if os.isatty(_input[-1]):
        raise Unknown(say("standard input is a terminal"))
    # Unbuffered: a thread that is abandoned here must hold no lock.
    content = b""
    while len(content) <= MOST_BYTES and (block := os.read(_input[-1], 1 << 16)):
        content += block
    return content


def _bounded(content: bytes, path: str) -> bytes:
    if len(content) > MOST_BYTES:
        raise files.too_large(path, MOST_BYTES)
    return content


def _decoded(content: bytes, path: str) -> str:
    """YAML may be UTF-16, as PowerShell's `>` writes it, if it starts with the mark."""
    encoding = "utf-16" if content.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return _bounded(content, path).decode(encoding, errors="replace")
