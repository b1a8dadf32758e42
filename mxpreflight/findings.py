"""What a check says."""

from collections.abc import Iterator
from typing import Literal

from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

Status = Literal["fail", "warn", "unknown", "pass", "skip"]
STATUSES: tuple[Status, ...] = ("fail", "warn", "unknown", "pass", "skip")  # worst first


class Change(NamedTuple):
    """A fix as data: one flag or variable of the server."""

    name: str  # a flag in its long form, with its dashes; anything else is a variable
    value: str | None  # None removes it, and "" is a flag that takes no value
    instead_of: str | None = None  # the misspelt or former name whose place it takes; "" then keeps that one's value
    free: bool = False  # it costs the operator nothing, so it is made even for a warning
    server: int | None = None  # which of the command's servers, for a check that holds them against each other


class Finding(NamedTuple):
    """One statement about one subject. Build it with `ok`, `warn`, `fail`, `unknown` or `skip`."""

    status: Status
    message: str
    fix: str | None = None
    subject: str | None = None
    flags: tuple[str, ...] = ()  # `docker run` flags that mend it; the runner words them for Docker or Kubernetes
    check: str = ""  # filled in by the runner
    error: str | None = None
    details: tuple[str, ...] = ()  # lines shown as they are, such as a traceback
    rule: str | None = None  # the id of the rule that said it
    doubt: str | None = None  # why this warning is not a failure; see `doubted`
    place: str | None = None  # the file and line of the command that it is about, such as `start.sh:12`
    changes: tuple[Change, ...] = ()  # together they carry out the fix, or one of its choices


Findings = Iterator[Finding]


def ok(message: str, *, subject: str | None = None) -> Finding:
    """It was looked at and is fine. Say what was seen."""
    return Finding("pass", message, subject=subject)


def warn(message: str, *, fix: str | None = None, subject: str | None = None, flags: tuple[str, ...] = ()) -> Finding:
    """It has gone wrong this way for others, or will run degraded. Give a `fix`, container `flags`, or both."""
    return Finding("warn", message, fix, subject, flags)


def fail(message: str, *, fix: str | None = None, subject: str | None = None, flags: tuple[str, ...] = ()) -> Finding:
    """It cannot work as asked. Give a `fix`, container `flags`, or both."""
    return Finding("fail", message, fix, subject, flags)


def doubted(finding: Finding, doubt: str | None) -> Finding:
    """The one way to say "not certain, because". A failure in doubt is a warning."""
    if not doubt or finding.status != "fail":
        return finding
    message = say("{message} (not certain: {doubt})", message=finding.message, doubt=doubt)
    return finding._replace(status="warn", message=message, doubt=doubt)


def unknown(message: str, *, fix: str | None = None, subject: str | None = None) -> Finding:
    """It could not be read or did not answer. Say why."""
    return Finding("unknown", message, fix, subject)


def skip(message: str, *, subject: str | None = None) -> Finding:
    """It does not apply here."""
    return Finding("skip", message, subject=subject)
