"""The report that every command yields, and its JSON form."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from mxpreflight import __version__
from mxpreflight.findings import STATUSES, Change, Finding, Status
from mxpreflight.messages import ENGLISH, say, translated
from mxpreflight.records import NamedTuple
from mxpreflight.reports import bilingual

if TYPE_CHECKING:
    from mxpreflight.reports.planned import Plans

SCHEMA_VERSION = 1
FAIL_ON: dict[str, tuple[Status, ...]] = {
    "fail": ("fail",),
    "warn": ("fail", "warn"),
    "unknown": ("fail", "warn", "unknown"),
    "never": (),
}


class Coverage(NamedTuple):
    extent: Literal["launch", "partial", "machine"]
    reason: str


class Edit(NamedTuple):
    """One difference between the launch and the one that works."""

    name: str  # of a flag as the operator spells it, a variable, or an option of the container
    value: str | None  # None: it is removed. "": a switch, or the value that it had under its former name
    was: str | None = None  # None: it was not set
    instead_of: str | None = None  # its former name
    place: str | None = None  # the file and line to change
    server: str | None = None  # which one, where there are several
    how: str | None = None  # a container's option, in the terms of its Compose file or manifest


class Suggestion(NamedTuple):
    """The launch with the fixes applied. It has been checked, and is a go."""

    words: tuple[str, ...]  # to put after `--`. Empty where a file has to change
    edits: tuple[Edit, ...]
    given_up: tuple[str, ...] = ()
    remaining: tuple[str, ...] = ()  # the checks that still warn, or cannot tell
    masked: bool = False  # a secret in it has to be put back
    without_deep: bool = False  # the trials of --deep were not repeated

    def document(self, language: str = ENGLISH) -> dict[str, Any]:
        edits = [_fields(each._replace(how=each.how and translated(each.how, language))) for each in self.edits]
        about = {"edits": edits, "given_up": [translated(cost, language) for cost in self.given_up]}
        whole = {**about, "remaining": list(self.remaining), "masked": self.masked, "without_deep": self.without_deep}
        return ({"suggested": list(self.words)} if self.words else {}) | {"suggestion": whole}


class Report(NamedTuple):
    command: str  # check, explain, compare, plan or inspect: what the findings are about
    host: str
    findings: tuple[Finding, ...]
    facts: Mapping[str, Any]
    ignored: int = 0
    go: bool = True  # the verdict, under --fail-on
    tool_output: str = ""  # the vendor's own table, which only the support report shows
    coverage: Coverage | None = None  # a log has none
    suggestion: Suggestion | None = None
    planned: "Plans | None" = None
    language: str = ENGLISH  # in which it is shown
    waiver: str = ""  # why it is a go in spite of its findings
    asked: tuple[str, ...] = ()  # the areas and checks that answer --require, --pinned or --only

    @property
    def status(self) -> Status:
        present = {finding.status for finding in self.findings}
        return next((status for status in STATUSES if status in present), "skip")

    @property
    def summary(self) -> dict[str, int]:
        order = ("pass", "warn", "fail", "unknown", "skip")
        counts = {status: sum(finding.status == status for finding in self.findings) for status in order}
        return counts | {"ignored": self.ignored}

    def judged(self, fail_on: str) -> "Report":
        go = not any(finding.status in FAIL_ON[fail_on] for finding in self.findings)
        if go and (failures := self.summary["fail"]):
            waiver = say("in spite of {failures:plural failure}, because --fail-on never is set", failures=failures)
            return self._replace(go=True, waiver=waiver)
        return self._replace(go=go, waiver="")

    def document(self) -> dict[str, Any]:
        extent = {"coverage": self.coverage.extent, "coverage_reason": self.coverage.reason} if self.coverage else {}
        return {
            "schema_version": SCHEMA_VERSION,
            "mxpreflight": __version__,
            "command": self.command,
            **({"language": self.language} if self.language != ENGLISH else {}),
            "host": self.host,
            "status": self.status,
            "go": self.go,
            **bilingual.written(extent, bilingual.OF_A_REPORT, self.language),
            **(self.suggestion.document(self.language) if self.suggestion else {}),
            **(self.planned.document(self.language) if self.planned else {}),
            "summary": self.summary,
            "facts": self.facts,
            "findings": [_entry(finding, self.language) for finding in self.findings],
        }


def _entry(finding: Finding, language: str) -> dict[str, Any]:
    entry = {name: getattr(finding, name) for name in ("check", "rule", "subject", "status", "message", "fix")}
    extras: dict[str, Any] = {
        "docker_flags": list(finding.flags),
        "details": list(finding.details),
        "error": finding.error,
    }
    extras |= {"doubt": finding.doubt, "place": finding.place, "changes": [_fields(each) for each in finding.changes]}
    entry |= {name: value for name, value in extras.items() if value}
    return bilingual.written(entry, bilingual.OF_A_FINDING, language)


def _fields(change: Change | Edit) -> dict[str, Any]:
    """Those with a default are left out where they have it."""
    defaults = change._field_defaults
    return {name: value for name, value in change._asdict().items() if name not in defaults or value != defaults[name]}
