"""Sizes, version numbers and names, as people type them."""

import re
from collections.abc import Iterable

from mxpreflight.messages import say

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


def parse_size(text: str) -> int:
    """Bytes in `200GiB` or `200g` (binary, as in Docker) or in `1.5 TB` (decimal)."""
    match = re.fullmatch(r"\s*(\d{1,20}(?:\.\d{1,20})?)\s*(?:([kmgtp])(ib|i|b)?|b)?\s*", text.lower(), re.ASCII)
    if not match:
        raise ValueError(say("{text!r} is not a size such as 200GiB, 200g or 1.5TB", text=text))
    number, prefix, suffix = match.groups()
    base = 1000 if suffix == "b" else 1024
    return int(float(number) * base ** ("kmgtp".index(prefix) + 1 if prefix else 0))


def numbers(version: str, most: int = 3) -> tuple[int, ...]:
    """The leading numbers of a version: `3.8.0.3-c600u` gives (3, 8, 0). Empty if there are none."""
    match = re.match(r"\s*v?(\d{1,12}(?:\.\d{1,12})*)", version, re.ASCII)
    return tuple(int(part) for part in match[1].split(".")[:most]) if match else ()


def nearest(name: str, known: Iterable[str]) -> str | None:
    """What a misspelt name was probably meant to be."""
    import difflib

    return next(iter(difflib.get_close_matches(name, sorted(known), 1)), None)
