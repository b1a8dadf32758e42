"""Markdown in one language, in which text stays text."""

import re
from collections.abc import Iterable

from mxpreflight.messages import translated
from mxpreflight.records import NamedTuple
from mxpreflight.reports.wording import printable

_SPECIAL = r"[\\`*\[\]<>|~&@#$]|(?<![^\W_])_|_(?![^\W_])"


class Markup(NamedTuple):
    language: str

    def text(self, text: str) -> str:
        """No markup, link, mention or end of a table's cell. Code spans of ours are kept."""
        pieces = re.split(r"(?<!`)(`[^`|]+`)(?!`)", printable(translated(text, self.language)))
        pieces[::2] = [re.sub(_SPECIAL, r"\\\g<0>", piece) for piece in pieces[::2]]
        return "".join(pieces)

    def own(self, markdown: str) -> str:
        """A sentence that has markup of its own. Its values must have been through `text`."""
        return translated(markdown, self.language)

    def heading(self, text: str) -> str:
        return f"### {self.text(text)}"

    def block(self, lines: Iterable[str]) -> str:
        text = "\n".join(translated(line, self.language) for line in lines)
        fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", text)]))
        return "\n".join([f"{fence}text", *map(printable, text.strip("\r\n").expandtabs().splitlines()), fence])

    def table(self, heading: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
        return self.table_of_markup(heading, [(name, self.text(value)) for name, value in rows])

    def table_of_markup(self, heading: tuple[str, str], rows: Iterable[tuple[str, str]]) -> str:
        return "\n".join(
            f"| {self.text(name)} | {self.own(value)} |" for name, value in (heading, ("---", "---"), *rows)
        )
