"""Witnesses: texts in upstream files that show a rule to be there. docs/contributing.md explains a row."""

import functools
from collections.abc import Sequence

from mxpreflight.data import Row, parts, shipped
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers

Release = tuple[int, ...]


class Witness(NamedTuple):
    id: str
    package: str | None  # None: software that is no Python package, such as the kernel, in the repository `source`
    files: tuple[str, ...]  # any of them, from site-packages or from the repository's root
    texts: tuple[str, ...]  # any of them
    releases: str  # such as "0.11.1 to 0.21.0, 0.35.0"
    rules: tuple[str, ...]
    source: str
    engine: str | None
    platform: str | None

    def in_release(self, version: str) -> bool | None:
        """Whether that release has it, by the releases that were examined on either side. None where they differ."""
        release, known = _release(version), [_release(each) for each in examined(self.package or "")]
        before, after = [each for each in known if each <= release], [each for each in known if each >= release]
        if not (before and after):
            return None
        found = self._found_in(max(before))
        return found if found == self._found_in(min(after)) else None

    @property
    def in_every_release(self) -> bool:
        releases = examined(self.package or "")
        return bool(releases) and all(self._found_in(_release(each)) for each in releases)

    def _found_in(self, release: Release) -> bool:
        spans = [span.split(" to ") for span in self.releases.split(", ")]
        return any(_release(span[0]) <= release <= _release(span[-1]) for span in spans)


@functools.cache
def _release(version: str) -> Release:
    return (*numbers(version), 0, 0, 0)[:3]


@functools.cache
def examined(package: str) -> Sequence[str]:
    """The releases in which every witness was looked for, oldest first."""
    return next((row["releases"].split() for row in shipped("examined") if row["package"] == package), [])


def _several(value: str | Sequence[str]) -> tuple[str, ...]:
    return (value,) if isinstance(value, str) else tuple(value)


def _witness(subject: str, row: Row) -> Witness:
    return Witness(
        id=f"{subject}.{row['id']}",
        package=row.get("package"),
        files=_several(row["file"]),
        texts=_several(row["witness"]),
        releases=row["releases"],
        rules=_several(row.get("rules", ())),
        source=row.get("source", ""),
        engine=row.get("engine"),
        platform=row.get("platform"),
    )


@functools.cache
def _of_subject(subject: str) -> dict[str, Witness]:
    return {each.id: each for each in (_witness(subject, row) for row in shipped(f"witnesses/{subject}"))}


def named(id: str) -> Witness:
    """The row `name` of witnesses/`subject`.yaml has the id `subject.name`."""
    return _of_subject(id.partition(".")[0])[id]


def every() -> list[Witness]:
    return [witness for subject in parts("witnesses") for witness in _of_subject(subject).values()]


def of_rule(id: str) -> list[Witness]:
    return [witness for witness in every() if id in witness.rules]
