"""The launch's flags, as the engine will have them."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import provided_in
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags import canonical
from mxpreflight.launch.flags.parser import ParserSource
from mxpreflight.launch.flags.reading import FlagTrouble, Given, Problem
from mxpreflight.launch.flags.table import Release
from mxpreflight.launch.flags.values import NUMBER_KINDS, convert
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected

T = TypeVar("T")


class _Moot(Unknown, Skip):
    """A value is unknown only because the engine refuses the command, which is reported once, elsewhere."""


class Flags:
    """Settings by name: the engine's own for the field that a flag sets, with dashes inside and none in front.

    A getter gives its default where the flag is absent, and raises Unknown where the value is not certain.
    """

    def __init__(
        self,
        *,
        engine: str,
        title: str,
        release: Release,
        given: Mapping[str, Given],
        unlisted: Mapping[str, Sequence[str]] | None = None,
        doubt: str | None = None,
        unsure: Mapping[str, str] | None = None,
        troubles: Sequence[FlagTrouble] = (),
        config: str | None = None,
        table: Release = (),
        covered: bool = False,
        table_doubt: str | None = None,
        source: ParserSource | None = None,
    ) -> None:
        self.engine = engine
        self.title = title  # such as "vLLM 0.21.0"
        self.release = release  # empty where the engine is not installed
        self.names = tuple(given)
        self.doubt = doubt  # why a flag that was not seen may still be set
        self.troubles = tuple(troubles)
        self.config = config  # the file that `--config` names
        self.table = table  # the recorded release whose grammar was used; empty for an engine that has none
        self.covered = covered  # whether the installed release is among or between the recorded ones
        self.table_doubt = table_doubt  # why the server's parser may differ from that table
        self.source = source
        self._given, self._unlisted, self._unsure = given, unlisted or {}, unsure or {}

    @property
    def problems(self) -> tuple[Problem, ...]:
        """The troubles in words."""
        return tuple(each.problem() for each in self.troubles)

    @property
    def computed(self) -> list[str]:
        """The settings with a value that only the shell can compute."""
        return [name for name, given in self._given.items() if any(COMPUTED in text for text in given.texts)]

    def understood(self) -> dict[str, list[str | None]]:
        """Every setting as the engine would take it, in one form however it was spelled.

        A switch is "true" or "false". None stands for a value that only the shell can compute, or that follows a
        mistyped flag for a secret. A flag that the tables lack goes by its own spelling. Nothing else is redacted.
        """
        unlisted = {name: canonical.unlisted(texts) for name, texts in self._unlisted.items()}
        given = {name: canonical.setting(each) for name, each in self._given.items()}
        return dict(sorted((unlisted | given).items()))

    def has(self, name: str) -> bool:
        """Whether the flag was seen, in any spelling, `--no-` included."""
        return name in self._given

    def values(self, name: str) -> list[str]:
        """Every value of a flag that takes several."""
        given = self._find(name)
        if given and any(COMPUTED in text for text in given.texts):
            raise Unknown(say("only the shell can compute --{flag}", flag=name))
        return list(given.texts) if given else []

    def text(self, name: str, default: T = None) -> str | T:  # type: ignore[assignment]
        value = self._value(name, "text")
        return default if value is None else str(value)

    def integer(self, name: str, default: T) -> int | T:
        """Suffixes count where the flag takes them, and vLLM's `--max-model-len auto` is -1."""
        value = self._value(name, "int")
        return default if value is None else int(value)

    def number(self, name: str, default: T) -> float | T:
        value = self._value(name, "float")
        if value is not None and not abs(float(value)) < 1e15:
            raise Unknown(
                say("--{flag} is {value}, which is too large to work with, or no number", flag=name, value=value)
            )
        return default if value is None else float(value)

    def switch(self, name: str, default: T = False) -> bool | T:  # type: ignore[assignment]
        given = self._find(name)
        if not given:
            return default
        if not given.option.takes:
            return given.option.kind is not False
        return self.text(name, "true").lower() not in ("false", "0", "no", "off")

    def mapping(self, name: str) -> dict[str, Any]:
        """A JSON object, given whole or in the dotted form. Empty where it is absent."""
        given = self._find(name)
        sized = given and str(given.option.kind).startswith("object-with-sizes")
        value = self._value(name, "object-with-sizes" if sized else "json")
        if value is not None and not isinstance(value, dict):
            raise Unknown(say("--{flag} is not a JSON object", flag=name))
        return value or {}

    def _find(self, name: str) -> Given | None:
        if name in self._given:
            return self._given[name]
        if doubt := self._unsure.get(name, self.doubt):
            refused = any(each.stops_parser for each in self.troubles)
            raise (_Moot if refused else Unknown)(say("--{flag} is not certain: {doubt}", flag=name, doubt=doubt))
        return None

    def _value(self, name: str, kind: str) -> Any:
        given = self._find(name)
        if not given:
            return None
        own = given.option.kind
        if not given.texts:
            is_constant = not given.option.takes and not isinstance(own, bool)
            return own if is_constant else None
        try:
            if own.rstrip("?") in NUMBER_KINDS:
                number = convert(own, given.texts[0], f"--{name}")  # what the engine refuses has no value
                if kind in NUMBER_KINDS and not isinstance(number, float):
                    return number
            return convert(f"{kind}?" if own.endswith("?") else kind, given.texts[0], f"--{name}")
        except Rejected:
            raise self._invalid(given, say("--{flag} is not a valid JSON object", flag=name)) from None
        except ValueError:
            raise self._invalid(given, say("--{flag} is not a valid number", flag=name)) from None

    def _invalid(self, given: Given, reason: str) -> Unknown:
        subjects = [each.trouble.subject for each in self.troubles if each.topic != "ignored"]
        return _Moot(reason) if given.option.spelling in subjects else Unknown(reason)


provided_in("mxpreflight.launch.engine", Flags)
