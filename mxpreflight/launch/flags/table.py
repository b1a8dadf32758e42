"""The flags of each release, as tools/flag_tables.py recorded them."""

import functools
import json
import os
from collections.abc import Sequence
from typing import Any

from mxpreflight import data
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers

Release = tuple[int, ...]


class Flag(NamedTuple):
    """One spelling of a flag."""

    spelling: str
    name: str  # the setting that it writes
    takes: int | str  # argparse's nargs
    kind: Any  # what `values.convert` makes of its text; for a flag that takes none, the value that it sets
    # removed: it stops the launch. on: true by default. append: repeats add up. strict: unknown JSON keys are refused.
    # custom: the engine gives it an action of its own. retired: that action does nothing.
    marks: str = ""
    choices: Sequence[str] = ()  # its values, or the keys of its JSON object


def _option(row: list[Any]) -> Flag:
    _first, _last, spelling, name, *rest = row
    return Flag(spelling, name or spelling[2:], *rest)


@functools.cache
def _table(engine: str) -> tuple[list[Release], list[list[Any]]]:
    """The releases, and rows of the first and last release's index followed by a Flag's fields."""
    with open(os.path.join(os.path.dirname(data.__file__), "flags", f"{engine}.json"), encoding="utf-8") as file:
        table = json.load(file)
    return [numbers(release) for release in table["releases"]], table["flags"]


def releases(engine: str) -> list[Release]:
    return _table(engine)[0]


def dotted(release: Release) -> str:
    return ".".join(map(str, release))


class Grammar:
    """The flags of one recorded release."""

    def __init__(self, engine: str, release: Release) -> None:
        self.engine, self.release = engine, release
        self._index = releases(engine).index(release)
        self.spellings = {row[2]: row for row in _table(engine)[1] if row[0] <= self._index <= row[1]}

    def exact(self, spelling: str) -> Flag | None:
        return _option(self.spellings[spelling]) if spelling in self.spellings else None

    def starting(self, prefix: str) -> list[Flag]:
        return [_option(row) for spelling, row in self.spellings.items() if spelling.startswith(prefix)]

    def options(self) -> list[Flag]:
        return self.starting("")

    def elsewhere(self, spelling: str) -> tuple[Flag, Release] | None:
        """A flag that this release lacks, and the nearest release that has it."""
        rows = [row for row in _table(self.engine)[1] if row[2] == spelling]
        if not rows:
            return None
        ends = [(end, row) for row in rows for end in row[:2]]
        index, row = min(ends, key=lambda end: abs(end[0] - self._index))
        return _option(row), releases(self.engine)[index]


def candidates(engine: str, release: Release, final: bool) -> tuple[list[Release], bool]:
    """The recorded releases whose grammar the installed one may have, likeliest first, and whether it is among or
    between them. A build that is not `final`, such as an rc or a dev build, may be like either neighbour."""
    known = releases(engine)
    if not release:
        return known[::-1], False
    release = (*release, 0, 0)[:3]
    older = [other for other in known if other < release]
    newer = [other for other in known if other > release]
    around = older[-1:] + newer[:1]
    if release in known:
        return [release] if final else [release, *around], True
    return around, len(around) == 2
