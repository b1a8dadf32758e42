"""Rules: each way in which a check can object, with its id, its words and its ground."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from mxpreflight.findings import Change, Finding, Status, doubted
from mxpreflight.messages import fill
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

Ground = Literal["engine", "source", "installed", "sum", "measured"]
Words = str | Mapping[str, str]  # one template, or one for each `case` or `remedy`; "" names the usual one
Changes = Sequence[Change] | Mapping[str, Sequence[Change]]  # templates for the usual fix, or for each `remedy`

SETTING = r"--?[a-z][\w.-]*|[A-Z][A-Z0-9_]*"


class Rule(NamedTuple):
    """Call it with a Trouble's arguments for its finding."""

    check: str
    name: str
    status: Status
    messages: Mapping[str, str]
    fixes: Mapping[str, str]
    flags: tuple[str, ...]
    ground: Ground | None
    changes: Mapping[str, Sequence[Change]] = {}

    @property
    def id(self) -> str:
        return f"{self.check}.{self.name}"

    def __call__(self, **arguments: Any) -> Finding:
        return self.finding(Trouble(self.name, **arguments))

    def finding(self, trouble: Trouble) -> Finding:
        values = trouble.values
        fix = fill(self.fixes[trouble.remedy], values) if self.fixes or trouble.remedy else ""
        flags = (*(fill(flag, values) for flag in self.flags), *values.get("docker_flags", ()))
        message = fill(self.messages[trouble.case], values)
        finding = Finding(self.status, message, fix or None, trouble.subject, flags, rule=self.id)
        changes = values["changes"] if "changes" in values else _filled(self.changes.get(trouble.remedy, ()), values)
        return doubted(finding._replace(changes=tuple(changes)), trouble.doubt)


def _filled(templates: Sequence[Change], values: Mapping[str, Any]) -> list[Change]:
    """None at all where a setting turns out to be no flag or variable, as a key of some file is."""
    changes = [
        each._replace(name=fill(each.name, values), value=each.value and fill(each.value, values)) for each in templates
    ]
    return changes if all(re.fullmatch(SETTING, each.name) for each in changes) else []


registered: dict[str, Rule] = {}


class Rules:
    """The rules of a check. Rules that several checks share name them all, and a call speaks for the first."""

    def __init__(self, *checks: str) -> None:
        self._checks = checks

    def fail(
        self,
        name: str,
        message: Words,
        *,
        ground: Ground,
        fix: Words = "",
        flags: tuple[str, ...] = (),
        changes: Changes = (),
    ) -> Rule:
        """Declare what cannot work. `flags` are templates of `docker run` flags; a value `docker_flags` adds more.

        `changes` are templates of the fix as data; a value `changes` stands in their place.
        """
        return self._declare(name, "fail", message, fix, flags, ground, changes)

    def warn(
        self, name: str, message: Words, *, fix: Words = "", flags: tuple[str, ...] = (), changes: Changes = ()
    ) -> Rule:
        """Declare what runs degraded, is silently ignored, or has gone wrong for others."""
        return self._declare(name, "warn", message, fix, flags, None, changes)

    def unknown(self, name: str, message: Words, *, fix: Words = "") -> Rule:
        """Declare what could not be examined."""
        return self._declare(name, "unknown", message, fix, (), None)

    def skip(self, name: str, message: Words, *, fix: Words = "") -> Rule:
        """Declare what does not apply, or a statement that is no verdict."""
        return self._declare(name, "skip", message, fix, (), None)

    def finding(self, trouble: Trouble) -> Finding:
        """The verdict of the rule that the trouble's code names."""
        return registered[f"{self._checks[0]}.{trouble.code}"].finding(trouble)

    def findings(self, troubles: Iterable[Trouble]) -> list[Finding]:
        return [self.finding(trouble) for trouble in troubles]

    def _declare(
        self,
        name: str,
        status: Status,
        message: Words,
        fix: Words,
        flags: tuple[str, ...],
        ground: Ground | None,
        changes: Changes = (),
    ) -> Rule:
        if not re.fullmatch(r"[a-z0-9][a-z0-9-]*", name):
            raise ValueError(f"the rule's name {name!r} must be lower-case letters, digits and dashes")  # verbatim
        messages, by_remedy = _variants(message), changes if isinstance(changes, Mapping) else {"": changes}
        rules = [
            Rule(check, name, status, messages, _variants(fix), flags, ground, by_remedy) for check in self._checks
        ]
        for rule in rules:
            if registered.setdefault(rule.id, rule) is not rule:
                raise ValueError(f"the rule id {rule.id!r} is taken")  # verbatim
        return rules[0]


def _variants(words: Words) -> Mapping[str, str]:
    if isinstance(words, str):
        return {"": words} if words else {}
    return words


def worded(check: str, trouble: Trouble) -> Finding:
    """A trouble in words, for the released fields that hold text, such as `Layout.faults`.

    Only plugins read those, and a run with a plugin loads every rule. Other runs may get the bare code.
    """
    rule = registered.get(f"{check}.{trouble.code}")
    return rule.finding(trouble) if rule else Finding("unknown", trouble.code, subject=trouble.subject)
