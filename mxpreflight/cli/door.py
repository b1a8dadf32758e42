"""The one door through which all output leaves. Whatever it came from, it is redacted here."""

import contextlib
import functools
import os
import sys
from typing import TYPE_CHECKING, NoReturn

from mxpreflight.cli import language
from mxpreflight.messages import translated

if TYPE_CHECKING:
    from mxpreflight.redaction import Redactor
    from mxpreflight.reports.report import Report


@functools.cache
def _redactor() -> "Redactor":
    from mxpreflight.redaction import Redactor

    return Redactor(os.environ, sys.argv[1:])


def line(text: str) -> str:
    from mxpreflight.reports.wording import printable

    return printable(translated(_redactor().message(text), language.of_command_line(sys.argv[1:], os.environ)))


def complain(message: object) -> None:
    with contextlib.suppress(OSError):
        print(f"mxpreflight: {line(str(message))}", file=sys.stderr, flush=True)


def cleared(report: "Report") -> "Report":
    """The report before it is rendered, since redacting the rendered text could break its quoting."""
    from mxpreflight.redaction import map_strings
    from mxpreflight.reports import secrets

    clear = _redactor().message
    findings = []
    for finding in report.findings:
        texts = {name: getattr(finding, name) for name in ("message", "fix", "subject", "error", "doubt")}
        flags, details = tuple(map(clear, finding.flags)), tuple(map(clear, finding.details))
        changes = tuple(secrets.without_secrets(each, _redactor()) for each in finding.changes)
        findings.append(finding._replace(**map_strings(clear, texts), flags=flags, details=details, changes=changes))
    return report._replace(
        findings=tuple(findings),
        facts=map_strings(clear, report.facts),
        tool_output=clear(report.tool_output),
        coverage=report.coverage and report.coverage._replace(reason=clear(report.coverage.reason)),
        planned=report.planned and report.planned.cleared(_redactor()),
        suggestion=report.suggestion and secrets.cleared(report.suggestion, _redactor()),
    )


def leave(code: int) -> NoReturn:
    """Exit without waiting for threads that are stuck, and without letting them hold the caller's pipes."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, AttributeError):
            stream.flush()
    os.closerange(1, 3)
    os._exit(code)
