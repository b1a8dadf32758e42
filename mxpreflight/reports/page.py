"""Plain text for a terminal or a log: its language, its width and its colours."""

import contextlib
import os

from mxpreflight.messages import ENGLISH, translated
from mxpreflight.records import NamedTuple
from mxpreflight.reports.wording import printable
from mxpreflight.reports.wrapping import columns, wrapped

WIDTH, NARROWEST, WIDEST = 80, 40, 120
BOLD, DIM, GREEN, CYAN = "1", "2", "32", "36"
BOLD_RED, BOLD_GREEN, BOLD_YELLOW, BOLD_MAGENTA = "1;31", "1;32", "1;33", "1;35"
GAP = "  "


class Page(NamedTuple):
    language: str = ENGLISH
    width: int = WIDTH
    coloured: bool = False

    @classmethod
    def of_terminal(cls, language: str) -> "Page":
        coloured = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(language, max(NARROWEST, min(_terminal_width(), WIDEST)), coloured)

    def shown(self, text: str, style: str = "") -> str:
        return self.styled(printable(translated(text, self.language)), style)

    def styled(self, shown: str, style: str) -> str:
        return f"\x1b[{style}m{shown}\x1b[0m" if self.coloured and style and shown else shown

    def cell(self, text: str, width: int = 0, style: str = "") -> str:
        """With the gap before the next column."""
        shown = self.shown(text, style)
        return shown + " " * (width - columns(shown)) + GAP

    def lines(self, text: str, first: str = "", later: str | None = None) -> list[str]:
        """The text after `first`. Further lines start with `later`, or else below its start."""
        return wrapped(self.shown(text), self.width, first, " " * columns(first) if later is None else later)

    def beside(self, column: str) -> "Page":
        """The room that it leaves."""
        return self._replace(width=self.width - columns(column))


def headed(head: str, lines: list[str]) -> list[str]:
    """The lines as a column to the right of `head`."""
    indent = " " * columns(head)
    return [((indent if number else head) + line).rstrip(" ") for number, line in enumerate(lines)]


def as_text(paragraphs: list[list[str]]) -> str:
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"


def _terminal_width() -> int:
    with contextlib.suppress(KeyError, ValueError):
        return int(os.environ["COLUMNS"]) or WIDTH
    for descriptor in (1, 2):  # the hook reports on stderr
        with contextlib.suppress(OSError):
            return os.get_terminal_size(descriptor).columns or WIDTH
    return WIDTH
