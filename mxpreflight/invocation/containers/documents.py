"""Bounded loading of Compose files and manifests, by libyaml, of which their tools' parser is a port."""

import re
from collections.abc import Iterator
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host import files, manifests
from mxpreflight.invocation.containers.caller import Caller, refusal, unmasked
from mxpreflight.invocation.containers.nodes import Value
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

MOST_DEPTH = 64
MOST_VALUES = 100_000  # with aliases expanded
NULLS = ("", "~", "null", "Null", "NULL")
STAND_IN = "\ue000"  # for COMPUTED, which YAML does not allow
CAUSES = {"tab": r"^ *\t", "fence": "^```", "odd-colon": "\\w(\uff1a|:[\xa0\u3000])", "template": r"\{\{"}


def load(caller: Caller, path: str, place: str | None = None, *, unique_keys: bool) -> list[Value]:
    """The file's documents, without the empty ones. `-` is standard input, and `place` is where the file is named."""
    import yaml

    name = manifests.STANDARD_INPUT if path == "-" else shown(path)
    text = caller.stdin if path == "-" and caller.stdin is not None else caller.text(manifests.manifest, path, place)
    if (
        "\ufffd" in text
        and path not in ("-", *caller.written)
        and (line := caller.host.ask(files.first_line_not_utf8, path))
    ):
        raise refusal("not-utf8", f"{name}:{line}")
    computed = COMPUTED in text and (text is caller.stdin or path in caller.written)
    if computed and not text.strip(COMPUTED + "\n"):
        raise Unknown(say("only the shell can compute {name}", name=name))
    events = yaml.parse(
        text.replace(COMPUTED, STAND_IN) if computed else text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    )
    try:
        return [each for each in _Builder(events, name, unique_keys).documents() if each.given]
    except yaml.YAMLError as error:
        if computed:
            raise Unknown(say("only the shell can compute part of {name}", name=name)) from None
        raise _not_yaml(error, text, name) from None


def _not_yaml(error: Any, text: str, name: str) -> Exception:
    """The parser's own words may quote a secret, so they are left out."""
    mark = getattr(error, "problem_mark", None)
    if re.search("simple key|quoted scalar", getattr(error, "context", None) or ""):
        mark = error.context_mark  # where the broken item starts, not where the scanner gave up
    line = mark.line if mark else text.encode(errors="replace").count(b"\n", 0, getattr(error, "position", 0))
    near = "\n".join(text.split("\n")[max(0, line - 1) : line + 1])
    remedy = next((cause for cause, sign in CAUSES.items() if re.search(sign, near, re.MULTILINE)), "")
    return refusal("not-yaml", f"{name}:{line + 1}", remedy=remedy)


class _Builder:
    def __init__(self, events: Iterator[Any], name: str, unique_keys: bool) -> None:
        self._events, self._name, self._unique_keys = events, name, unique_keys
        self._anchors: dict[str, tuple[Value, int, int]] = {}  # with its size and its height
        self._count = 0
        self._deepest = 0

    def documents(self) -> Iterator[Value]:
        for event in self._events:
            if event.__class__.__name__ == "DocumentStartEvent":
                yield self._value(next(self._events), "", 0)

    def _value(self, event: Any, key: str, depth: int) -> Value:
        kind, place = event.__class__.__name__, f"{self._name}:{event.start_mark.line + 1}"
        if kind == "AliasEvent":
            if event.anchor not in self._anchors:
                raise refusal("not-yaml", place, remedy="alias")
            value, count, height = self._anchors[event.anchor]
            self._spend(count, depth + height)
            return value._replace(key=key)
        before, deepest, self._deepest = self._count, self._deepest, depth
        self._spend(1 + len(getattr(event, "value", "")) // 256, depth)
        if kind == "ScalarEvent":
            plain = not event.style and not event.tag
            null = (plain and event.value in NULLS) or event.tag == "!reset"
            value = Value(None if null else unmasked(event.value.replace(STAND_IN, COMPUTED)), place, key, plain)
        elif kind == "SequenceStartEvent":
            value = Value([self._value(each, key, depth + 1) for each in self._children()], place, key)
        else:
            value = Value(self._entries(depth), place, key)
        value = value._replace(tag=event.tag)
        if event.anchor:
            self._anchors[event.anchor] = (value, self._count - before, self._deepest - depth)
        self._deepest = max(deepest, self._deepest)
        return value

    def _children(self) -> Iterator[Any]:
        while not (event := next(self._events)).__class__.__name__.endswith("EndEvent"):
            yield event

    def _entries(self, depth: int) -> dict[str, Value]:
        own: dict[str, Value] = {}
        merged: dict[str, Value] = {}
        for event in self._children():
            key = self._value(event, "", depth + 1)
            if isinstance(key.content, list | dict):
                raise refusal("not-yaml", key.place, remedy="template")
            value = self._value(next(self._events), key.text(), depth + 1)
            if key.plain and key.content == "<<":
                for each in value.content if isinstance(value.content, list) else [value]:
                    merged = each.entries() | merged
            elif self._unique_keys and key.text() in own:
                raise refusal("repeated-key", key.place, key=shown(key.text()))
            else:
                own[key.text()] = value._replace(place=key.place)
        return merged | own

    def _spend(self, count: int, depth: int) -> None:
        self._count += count
        self._deepest = max(self._deepest, depth)
        if depth > MOST_DEPTH:
            raise Unknown(
                say(
                    "{name} is nested deeper than the {most} levels that mxpreflight reads",
                    name=self._name,
                    most=MOST_DEPTH,
                )
            )
        if self._count > MOST_VALUES:
            raise Unknown(
                say(
                    "{name} expands to more than the {most} values that mxpreflight reads",
                    name=self._name,
                    most=MOST_VALUES,
                )
            )
