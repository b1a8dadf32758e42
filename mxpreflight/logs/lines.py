"""From a log's bytes to lines that can be judged and shown."""

import re
from collections.abc import Iterator

from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor

REACH = 2000  # bytes either side of a match that count as its line
SHOWN = 300

COLOUR = re.compile(rb"\x1b\[[0-9;?]{0,32}[A-Za-z]")
# Besides real escapes: as rsyslog, journal exports and JSON logs write them.
_ESCAPES = re.compile(r"(?:\x1b|#033|\\u001b|\\x1b)\[[0-9;?]{0,32}[A-Za-z]|\x1b\][^\x07\x1b]{0,500}(?:\x07|\x1b\\)")


class LogPassage(NamedTuple):
    """A stretch of a log that was kept."""

    offset: int
    line: int
    data: bytes

    def lines(self) -> Iterator[tuple[int, int, bytes]]:
        """Each line's number, offset and bytes."""
        number, offset = self.line, self.offset
        for found in re.finditer(rb"[^\r\n]+\r*\n?|\r*\n|\r+", self.data):
            yield number, offset + found.start(), found[0]
            number += found[0].endswith(b"\n")


def plain(raw: bytes) -> str:
    return _ESCAPES.sub("", raw.decode(errors="replace"))


def bounds(data: bytes, start: int, end: int) -> tuple[int, int]:
    """Where the line around a match starts and ends. A progress bar's carriage return ends one too."""
    low, high = max(0, start - REACH), min(len(data), end + REACH)
    low = max(low, data.rfind(b"\n", low, start) + 1)
    low = max(low, data.rfind(b"\r", low, start) + 1)
    for mark in (b"\n", b"\r"):
        if (found := data.find(mark, end, high)) >= 0:
            high = found
    return low, high


class Quoter:
    """The one way in which a log's words reach a finding."""

    def __init__(self, redactor: Redactor | None = None) -> None:
        self.redactor = redactor or Redactor()
        self.quoted: list[str] = []  # whole lines, in which --anonymize looks for names

    def whole(self, line: str) -> str:
        self.quoted.append(self.redactor.quoted(line))
        return self.quoted[-1]

    def shown(self, line: str, literal: str = "") -> str:
        """Secrets go before the line is cut, which could part one from its name."""
        clean = self.whole(line)
        return excerpt(clean, max(0, clean.find(literal)))


def excerpt(line: str, focus: int = 0) -> str:
    """The part of a line around `focus`, with nothing in it that a terminal would act on."""
    start = max(0, min(focus - SHOWN // 2, len(line) - SHOWN))
    end = start + SHOWN
    # Cut between words: half of an address would no longer be known for one.
    if start:
        start = space + 1 if (space := line.find(" ", start, focus)) >= 0 else focus
    if end < len(line) and (space := line.rfind(" ", max(start, focus) + 1, end)) >= 0:
        end = space
    text = "".join(each if each.isprintable() else " " for each in line[start:end]).rstrip()
    return "..." * (start > 0) + text + "..." * (end < len(line))
