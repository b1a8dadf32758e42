"""Breaking text into lines, so that whatever may be copied from it stays whole."""

import re
from collections.abc import Iterator

OPENING = "（【《「『“‘"
CLOSING = "，。、；：！？）】》」』”’"
MEASURE_WORDS = "个张条次秒台块层"
_PUNCTUATION = OPENING + CLOSING
# These hold together in spite of their spaces or brackets: a command in backticks, a size, and a folder's name.
_BOUND = r"(?<![0-9A-Za-z`])`[^ `][^`]*`|[0-9] (?:[KMGT]iB|Gb/s)"
_FOLDER = f"（[^ /{_PUNCTUATION}]*）(?=[!-~])"


def columns(text: str) -> int:
    """How wide a terminal draws it."""
    if "\x1b" in text:
        text = re.sub(r"\x1b\[[0-9;]*m", "", text)
    return len(text) if text.isascii() else sum(map(_columns_of, text))


def _columns_of(character: str) -> int:
    import unicodedata

    if unicodedata.category(character) in ("Mn", "Me"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in ("W", "F") else 1


def wrapped(text: str, width: int, first: str = "", later: str = "") -> list[str]:
    """The lines, each after its indent. What cannot be broken and does not fit overflows a line of its own."""
    if columns(first + text) <= width:
        return [(first + text).rstrip(" ")]
    lines: list[str] = []
    for piece in _pieces(text.rstrip(" ")):
        if not lines:
            lines.append(first + piece)
        elif columns(lines[-1] + piece) <= width:
            lines[-1] += piece
        else:
            lines.append(later + piece.lstrip(" "))
    return lines or [first.rstrip(" ")]


def _pieces(text: str) -> Iterator[str]:
    """What cannot be broken, each with the spaces before it."""
    if text.isascii():
        yield from re.findall(f" *(?:{_BOUND}|[^ ])+", text)
        return
    piece = ""
    for spaces, run in re.findall(f"( *)((?:{_BOUND}|{_FOLDER}|[^ {_PUNCTUATION}])+|[^ ])", text):
        # Chinese in one run with Latin letters is part of a path or a name, since our own has spaces around those.
        is_prose = columns(run) == 2 * len(run) and all(columns(character) for character in run)
        for part in run if is_prose else [run]:
            counted = piece[-1:].isdigit() and part in MEASURE_WORDS
            if piece and (spaces or piece[-1] not in OPENING) and part not in CLOSING and not counted:
                yield piece
                piece = ""
            piece, spaces = piece + spaces + part, ""
    yield piece
