"""Typed, frozen facts, each gathered once and only when something needs it.

A function asks for facts through its annotations. `Limits` makes it `unknown` or `skip` when that fact is;
`Limits | None` gives it None instead.
"""

import importlib
import threading
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from mxpreflight.data import Tables
from mxpreflight.errors import Skip, Unknown
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.invocation.written import WithWritten
from mxpreflight.messages import say
from mxpreflight.request import Request

T = TypeVar("T")
F = TypeVar("F", bound=Callable[..., Any])

_providers: dict[type, Callable[..., Any]] = {}
_if_described: dict[type, Callable[..., Any]] = {}
_homes: dict[type, str] = {}
replaced: dict[type, Callable[..., Any]] = {}  # the built-in facts that a plugin provides


def _annotations(function: Callable[..., Any]) -> dict[str, Any]:
    found = function.__annotations__
    return typing.get_type_hints(function) if any(isinstance(kind, str) for kind in found.values()) else found


def fact(provider: F) -> F:
    """Register a function as the source of the type that it returns."""
    kind = _annotations(provider)["return"]
    if _is_built_in(kind) and not _is_built_in(provider):
        replaced[kind] = provider
    _providers[kind] = replaced.get(kind, provider)  # a built-in provider may be imported after the plugin's
    return provider


def if_described(provider: F) -> F:
    """Register a function as the source of the type that it returns, for a container that is only described."""
    _if_described[_annotations(provider)["return"]] = provider
    return provider


def _is_built_in(thing: object) -> bool:
    return getattr(thing, "__module__", "").partition(".")[0] in ("mxpreflight", "mxpreflight_checks")


def provided_in(module: str, kind: type) -> None:
    """Name the module that holds a fact's provider, where that is not beside the type. It is imported on demand."""
    _homes[kind] = module


def _provider(kind: type) -> Callable[..., Any]:
    if kind not in _providers:
        importlib.import_module(_homes[kind])
    return _providers[kind]


def wants(function: Callable[..., Any]) -> dict[str, tuple[type, bool]]:
    """Each parameter's fact, and whether it can do without. Raises TypeError for a parameter that names no fact."""
    annotations, code = _annotations(function), function.__code__
    wanted = {}
    for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]:
        kind = annotations.get(name)
        optional = typing.get_origin(kind) in (types.UnionType, typing.Union)
        kind = typing.get_args(kind)[0] if optional else kind
        if kind not in _providers and kind not in _homes and kind not in (Facts, Host, Invocation, Request, Tables):
            raise TypeError(f"the parameter {name!r} of {function.__name__} must be annotated with a fact's type")
        wanted[name] = (typing.cast(type, kind), optional)
    return wanted


def explain_os_error(error: OSError) -> str:
    if not error.filename:
        return str(error)
    return say("cannot read {path}: {reason}", path=error.filename, reason=error.strerror)


class Facts:
    """The facts of one server in one run."""

    def __init__(self, host: Host, invocation: Invocation, request: Request, tables: Tables) -> None:
        host = WithWritten(host, invocation.written) if invocation.written else host
        self._known: dict[type, Any] = {Facts: self, Host: host, Invocation: invocation}
        self._known |= {Request: request, Tables: tables}
        self._locks: dict[type, threading.Lock] = {}
        self.fellows: Sequence[Facts] = ()  # those of each server that the command starts, these among them

    def get(self, kind: type[T]) -> T:
        """The fact. Whatever stopped its gathering is raised again, as the same object, for everyone who asks."""
        with self._locks.setdefault(kind, threading.Lock()):
            if kind not in self._known:
                try:
                    is_own = kind in _if_described and self._known[Host].is_described
                    self._known[kind] = self.call(_if_described[kind] if is_own else _provider(kind))
                except OSError as error:
                    self._known[kind] = Unknown(explain_os_error(error))
                except Exception as error:
                    self._known[kind] = error
        return self._value(kind)

    def find(self, kind: type[T]) -> T | None:
        """The fact, or None where it is unknown or does not apply."""
        try:
            return self.get(kind)
        except (Unknown, Skip):
            return None

    def gathered(self, kind: type[T]) -> T | None:
        """The fact if it is already there. Never waits."""
        value = self._known.get(kind)
        return None if isinstance(value, Exception) else value

    def gathered_by_name(self) -> dict[str, Any]:
        """Our own facts that are already there, by their type's name, for a reader that must not import them all."""
        ours = [kind for kind in list(self._known) if _is_built_in(kind)]
        return {kind.__name__: self.gathered(kind) for kind in ours}

    def call(self, function: Callable[..., T]) -> T:
        """Call a function with the facts that its annotations name, gathered in that order."""
        wanted = wants(function).items()
        return function(**{name: self.find(kind) if optional else self.get(kind) for name, (kind, optional) in wanted})

    def _value(self, kind: type[T]) -> T:
        value: T = self._known[kind]
        if isinstance(value, Exception):
            raise value
        return value
