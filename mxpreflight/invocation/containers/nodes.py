"""The values of a YAML file, each with its place. To read one as what it is not raises the tool's refusal."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from mxpreflight.errors import Unknown
from mxpreflight.invocation.containers.caller import refusal
from mxpreflight.invocation.process import placed, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import nearest
from mxpreflight.trouble import Rejected

T = TypeVar("T")


class Value(NamedTuple):
    content: "str | list[Value] | dict[str, Value] | None"  # None: absent, or null
    place: str
    key: str = ""  # under which it stands, for messages
    plain: bool = False  # a text without quotes, which YAML may take for a number or a truth
    tag: str | None = None

    def at(self, *keys: str) -> "Value":
        found = self
        for key in keys:
            found = found.entries().get(key) or Value(None, found.place, key)
        return found

    @property
    def given(self) -> bool:
        return self.content is not None

    def entries(self) -> "dict[str, Value]":
        if isinstance(self.content, str | list):
            raise self.wrong("map")
        return self.content or {}

    def items(self) -> "list[Value]":
        if isinstance(self.content, str | dict):
            raise self.wrong("list")
        return self.content or []

    def text(self) -> str:
        if isinstance(self.content, list | dict):
            raise self.wrong("text")
        return self.content or ""

    def texts(self) -> tuple[str, ...]:
        return tuple(item.text() for item in self.items())

    def truth(self) -> bool:
        return self.text().lower() in ("true", "yes", "on", "y")

    def parsed(self, parse: Callable[[str], T], remedy: str) -> T | None:
        """None where it is absent. `remedy` names the form that it should have."""
        if COMPUTED in self.text():
            raise self._computed()
        try:
            return parse(self.text()) if self.given else None
        except ValueError:
            raise refusal(
                "value", self.place, setting=shown(self.key), text=shown(self.text()), remedy=remedy
            ) from None

    def wrong(self, wanted: str) -> Exception:
        if isinstance(self.content, str) and COMPUTED in self.content:
            return self._computed()
        return refusal("shape", self.place, case=wanted if self.key else "top", remedy=wanted, key=shown(self.key))

    def _computed(self) -> Unknown:
        return Unknown(placed(say("only the shell can compute {name}", name=shown(self.key)), self.place))

    def misspelt(self, known: Iterable[str]) -> Rejected | None:
        """The refusal of a key that is a slip for a known one. Any other may be newer than our list."""
        names = set(known)
        for key, value in self.entries().items():
            if key in names or key.startswith("x-"):  # Compose's extensions, as in `x-volumes: &volumes`
                continue
            if (meant := nearest(key, names)) and _is_slip(key, meant):
                return refusal("unknown-key", value.place, key=shown(key), meant=meant)
        return None


def _is_slip(key: str, meant: str) -> bool:
    import difflib

    ours, theirs = (re.sub(r"[\W_]", "", each).lower() for each in (key, meant))
    return difflib.SequenceMatcher(None, ours, theirs).ratio() >= 0.88
