"""Options as Go's pflag reads them, which Docker, podman, nerdctl, Compose and kubectl all use."""

from collections.abc import Sequence

from mxpreflight.invocation.containers.caller import refusal
from mxpreflight.records import NamedTuple


class GivenOption(NamedTuple):
    name: str  # the long one, without dashes
    value: str  # of a switch, `true` or `false`


class UnknownOption(Exception):
    """Its argument is the option as it was typed, without a value."""


class OptionTable:
    """Entries are written `short/long`, and end in `=` where they take a value."""

    def __init__(self, entries: str) -> None:
        self._known: dict[str, tuple[str, bool]] = {}
        for entry in entries.split():
            spellings = entry.rstrip("=").split("/")
            for spelling in spellings:
                dashes = "-" if len(spelling) == 1 else "--"
                self._known[dashes + spelling] = (spellings[-1], entry.endswith("="))

    @property
    def spellings(self) -> list[str]:
        return list(self._known)

    def knows(self, word: str) -> bool:
        return word.partition("=")[0] in self._known

    def take(self, words: list[str]) -> list[GivenOption]:
        """Remove the leading options from `words`."""
        options: list[GivenOption] = []
        while words and words[0].startswith("-") and words[0] != "-":
            word = words.pop(0)
            if word == "--":
                break
            options += self._long(word, words) if word.startswith("--") else self._short(word, words)
        return options

    def split(self, given: Sequence[str]) -> tuple[list[GivenOption], list[str]]:
        """Options and operands, where they may stand in any order."""
        words = list(given)
        options: list[GivenOption] = []
        operands: list[str] = []
        while words:
            options += self.take(words)
            operands += words[:1]
            del words[:1]
        return options, operands

    def _entry(self, spelling: str) -> tuple[str, bool]:
        if spelling not in self._known:
            raise UnknownOption(spelling)
        return self._known[spelling]

    def _long(self, word: str, rest: list[str]) -> list[GivenOption]:
        spelling, equals, value = word.partition("=")
        name, takes_value = self._entry(spelling)
        if takes_value:
            return [GivenOption(name, value if equals else _next(spelling, rest))]
        return [GivenOption(name, _switch(value))]

    def _short(self, word: str, rest: list[str]) -> list[GivenOption]:
        options: list[GivenOption] = []
        for position in range(1, len(word)):
            name, takes_value = self._entry(f"-{word[position]}")
            attached = word[position + 1 :]
            if takes_value:
                return [*options, GivenOption(name, attached.removeprefix("=") if attached else _next(word, rest))]
            if attached.startswith("="):
                return [*options, GivenOption(name, _switch(attached[1:]))]
            options.append(GivenOption(name, "true"))
        return options


def _next(spelling: str, rest: list[str]) -> str:
    if not rest:
        raise refusal("no-value", None, option=spelling)
    return rest.pop(0)


def _switch(value: str) -> str:
    return "false" if value.lower() in ("false", "f", "0") else "true"


def every(options: Sequence[GivenOption], *names: str) -> list[str]:
    return [option.value for option in options if option.name in names]


def last(options: Sequence[GivenOption], name: str) -> str | None:
    return next(reversed(every(options, name)), None)
