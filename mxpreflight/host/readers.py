"""The register of readers: the name under which a snapshot stores each one's answers, and their shape."""

import importlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from mxpreflight.records import NamedTuple

F = TypeVar("F", bound=Callable[..., Any])

_as_json = json.JSONEncoder(sort_keys=True).encode


class OneOf:
    """The shape of an answer that has several forms."""

    def __init__(self, *shapes: Any) -> None:
        self.shapes = shapes


class Reader(NamedTuple):
    name: str
    function: Callable[..., Any]
    answer: Any  # a shape of `snapshot.shapes`. None: the function's return annotation


_by_name: dict[str, Reader] = {}
_by_function: dict[Callable[..., Any], Reader] = {}


def reader(name: str, *, answer: Any = None) -> Callable[[F], F]:
    """Register a function of this package that touches the machine.

    Snapshots hold the name, the positional arguments and the answer, so none of them may ever change: add a reader.
    """

    def register(function: F) -> F:
        if name in _by_name:
            raise ValueError(f"two readers are named {name}")  # verbatim
        _by_name[name] = _by_function[function] = Reader(name, function, answer)
        return function

    return register


def name_of(function: Callable[..., Any]) -> str:
    """The stored name. That of a plugin's own function has its module in front, and so is never one of ours."""
    if found := _by_function.get(getattr(function, "__func__", function)):
        return found.name
    return f"{function.__module__}.{function.__name__}"


def registered() -> dict[str, Reader]:
    """Every reader, by name."""
    import pkgutil

    for module in pkgutil.iter_modules([os.path.dirname(__file__)]):
        importlib.import_module(f"{__package__}.{module.name}")
    return dict(_by_name)


class Question(NamedTuple):
    """One call of a reader."""

    name: str
    of: Sequence[Any]  # the positional arguments
    how: Mapping[str, Any]  # the keyword arguments
    turn: int = 0  # which sample of something that changes. 0: it is asked once

    @property
    def topic(self) -> str:
        """What is asked about, however it is asked."""
        text = f"{self.name} {', '.join(map(_as_json, self.of))}".rstrip()
        return f"{text} #{self.turn}" if self.turn else text

    @property
    def manner(self) -> str:
        """The keyword arguments, as JSON. An environment is among them, so this is never stored whole."""
        if not self.how:
            return "{}"
        try:
            return json.dumps(self.how, sort_keys=True, default=_plain)
        except (TypeError, ValueError):  # a plugin's mapping whose keys are not texts
            return json.dumps({name: repr(value) for name, value in self.how.items()}, sort_keys=True)


def _plain(value: object) -> object:
    return dict(value) if isinstance(value, Mapping) else repr(value)
