"""What reading a command line by one release's grammar yields."""

import re
from typing import Literal

from mxpreflight.errors import Unknown
from mxpreflight.findings import Finding, Status
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags.parser import EngineParser
from mxpreflight.launch.flags.table import Flag, Grammar
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

MOST_TROUBLES = 256

Topic = Literal["arguments", "flags", "config", "ignored"]  # the check, within the area `launch`

# Troubles that do not say that the parser stops.
_UNSETTLED = ("unread", "not-yet-written", "unlisted-choice", "unknown-key", "dashed-secret")
# How the flags that take a secret are spelled, or misspelled. What follows in the same word may be the secret.
_SECRET_START = r"(?i).*?(?:api[-_]?(?:key|kye|ky)|hf[-_]?token)"


class Argument(NamedTuple):
    text: str
    file: str = ""  # the config file that it came from


class Given(NamedTuple):
    option: Flag
    texts: tuple[str, ...]
    file: str = ""


class Problem(NamedTuple):
    """A FlagTrouble in words, for plugins."""

    topic: Topic
    status: Status
    subject: str
    message: str
    fix: str | None = None
    flag: str = ""
    lasting: bool = False


class FlagTrouble(NamedTuple):
    """Something that the server would reject or lose. It holds no value that could be secret."""

    topic: Topic
    trouble: Trouble
    file: str = ""  # the config file whose key it concerns
    lookup: str = ""  # a spelling that the installed source may know better than our tables
    lasting: bool = False  # it does not rest on the release's table

    @property
    def stops_parser(self) -> bool:
        return self.topic != "ignored" and self.trouble.doubt is None and self.trouble.code not in _UNSETTLED

    def placed(self, finding: Finding) -> Finding:
        """The finding, behind the name of the file that it concerns."""
        if not self.file:
            return finding
        return finding._replace(message=say("{file}: {message}", file=self.file, message=finding.message))

    def problem(self) -> Problem:
        finding = self.placed(worded(f"launch.{self.topic}", self.trouble))
        return Problem(
            topic=self.topic,
            status=finding.status,
            subject=finding.subject or "",
            message=finding.message,
            fix=finding.fix,
            flag=self.lookup,
            lasting=self.lasting,
        )


class TooManyTroubles(Unknown):
    """The arguments are too unlike a launch to be worth judging one by one."""


class Reading:
    """The settings and troubles met so far."""

    def __init__(self, parser: EngineParser, grammar: Grammar, title: str, open_ended: str | None = None) -> None:
        self.parser, self.grammar = parser, grammar
        self.title = title  # the installed engine and release, for messages
        self.open_ended = open_ended  # why there may be further words, at places that we do not know
        self.given: dict[str, Given] = {}
        self.unlisted: dict[str, list[str]] = {}  # the flags that the table lacks, with the words after them
        self.troubles: list[FlagTrouble] = []
        self.doubt: str | None = None  # why a flag that was not seen may still be set
        self.unsure: dict[str, str] = {}  # the same for single settings

    def reject(self, word: Argument, trouble: Trouble, *, lasting: bool = False) -> None:
        """Record a value or a word that the parser would not take."""
        self._add(FlagTrouble("config" if word.file else "arguments", trouble, file=word.file, lasting=lasting))

    def reject_flag(self, word: Argument, trouble: Trouble, *, lookup: str = "") -> None:
        """Record a flag that the parser would not know."""
        self._add(FlagTrouble("config" if word.file else "flags", trouble, file=word.file, lookup=lookup))

    def reject_config(self, trouble: Trouble) -> None:
        """Record why the config file does not load."""
        self._add(FlagTrouble("config", trouble.but(subject="--config"), lasting=True))

    def lose(self, trouble: Trouble) -> None:
        """Record a setting that will have no effect."""
        self._add(FlagTrouble("ignored", trouble))

    def _add(self, found: FlagTrouble) -> None:
        if len(self.troubles) == MOST_TROUBLES:
            raise TooManyTroubles(
                say(
                    "more than {most} of the launch's arguments are unknown or wrong, so mxpreflight judges none",
                    most=MOST_TROUBLES,
                )
            )
        values = {"title": self.title, "flag": found.trouble.subject} | found.trouble.values
        self.troubles.append(found._replace(trouble=found.trouble.but(**values)))

    def opposite(self, option: Flag) -> str | None:
        """The `--no-` form of a switch, where it has one."""
        negative = f"--no-{option.spelling[2:]}"
        return negative if self.grammar.exact(negative) else None

    def shown(self, text: str) -> str:
        """The flag that a word names, without whatever may have been run into it."""
        name = re.split(r"[^\w.+-]", text.replace(COMPUTED, " "), maxsplit=1, flags=re.ASCII)[0][:80]
        dashed = "--" + name.replace("_", "-").lstrip("-")
        if dashed in self.grammar.spellings or self.grammar.elsewhere(dashed):
            return name
        known = [flag for flag in self.grammar.spellings if dashed.startswith(flag) and is_secret(flag)]
        longest = max(known, key=len, default="")
        if longest and len(dashed) > len(longest) + 1:
            return f"{longest}..."
        start = re.match(_SECRET_START, name)
        if start and len(name) > start.end() + 1:
            return f"{start[0]}..."
        return name
