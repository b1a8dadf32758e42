"""Declaring checks."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from mxpreflight.facts import wants
from mxpreflight.findings import Finding
from mxpreflight.invocation import Aspect
from mxpreflight.records import NamedTuple

Judge = Callable[..., Iterable[Finding]]
T = TypeVar("T")
J = TypeVar("J", bound=Judge)


class Check(NamedTuple):
    id: str
    judge: Judge
    after: tuple[str, ...]
    rests_on: tuple[Aspect, ...]
    deep: bool
    last: bool = False

    @property
    def explanation(self) -> list[str]:
        """The docstring's paragraphs. The first says what a pass means."""
        return [" ".join(paragraph.split()) for paragraph in re.split(r"\n\s*\n", self.judge.__doc__ or "")]


registered: dict[str, Check] = {}


def check(
    id: str, *, after: tuple[str, ...] = (), rests_on: tuple[Aspect, ...] = (), deep: bool = False, last: bool = False
) -> Callable[[J], J]:
    """Register a function from facts to findings as the check `area.name`.

    `after` names checks whose failure would cause this one's problems, which are then skipped. `rests_on` names what
    the verdict depends on; where the command may change that before the server starts, a failure becomes a warning.
    A `deep` check runs only under --deep. A `last` one is costly: it runs after the others, and only if none failed.
    """

    def register(judge: J) -> J:
        if not re.fullmatch(r"[a-z][a-z0-9_]*\.[a-z0-9][a-z0-9_-]*", id):
            raise ValueError(f"the check id {id!r} is not of the form area.name, in lower case")  # verbatim
        if id in registered:
            raise ValueError(f"the check id {id!r} is taken")  # verbatim
        wants(judge)
        registered[id] = Check(id, judge, _several(after), _several(rests_on), deep, last)
        return judge

    return register


def _several(names: Iterable[T]) -> tuple[T, ...]:
    """`after=("gpu.count")` is a text, for want of a comma."""
    return (cast(T, names),) if isinstance(names, str) else tuple(names)
