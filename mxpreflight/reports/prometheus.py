"""The report in Prometheus's text format, for node_exporter's textfile collector."""

from collections.abc import Iterable, Mapping

from mxpreflight import __version__
from mxpreflight.findings import STATUSES, Finding
from mxpreflight.messages import say, translated
from mxpreflight.reports.report import Report

Sample = tuple[Mapping[str, str], int]


def render(report: Report) -> str:
    summary = report.summary
    problems = [finding for finding in report.findings if finding.status in ("fail", "warn", "unknown")]
    extents = [({"extent": report.coverage.extent}, 1)] if report.coverage else []
    gauges: list[tuple[str, str, Iterable[Sample]]] = [
        ("info", say("The version of mxpreflight that made the report."), [({"version": __version__}, 1)]),
        ("go", say("The verdict under --fail-on: 1 for go, 0 for no-go."), [({}, int(report.go))]),
        ("coverage", say("How much was examined: launch, partial or machine."), extents),
        (
            "findings",
            say("How many findings have each status."),
            [({"status": name}, summary[name]) for name in STATUSES],
        ),
        ("ignored_checks", say("How many checks were left out on request."), [({}, report.ignored)]),
        ("finding", say("One series for each finding."), [(_identity(finding), 1) for finding in report.findings]),
        # Messages hold readings that change from run to run, so only problems pay for a new series each time.
        (
            "problem_info",
            say("The message and the fix of each fail, warn and unknown."),
            [(_identity(finding) | _words(finding), 1) for finding in problems],
        ),
    ]
    if report.planned:
        plans = [({"plan": str(number)}, plan) for number, plan in enumerate(report.planned.plans, 1)]
        gauges += [
            ("plan_cards", say("The cards of each plan."), [(labels, plan.cards) for labels, plan in plans]),
            ("plan_kv_tokens", say("Its KV cache, in tokens."), [(labels, plan.kv_tokens) for labels, plan in plans]),
        ]
    if inspected := report.facts.get("inspected"):
        states = [({"pid": str(server["pid"]), "state": server["state"]}, 1) for server in inspected]
        gauges.append(("server_state", say("What each inspected server is doing."), states))
    # The collector merges every file in its folder, so each series says whose it is.
    origin = {"host": report.host, "command": report.command}
    lines = []
    for name, meaning, samples in gauges:
        lines.append(f"# HELP mxpreflight_{name} {translated(meaning, report.language)}")
        lines.append(f"# TYPE mxpreflight_{name} gauge")  # verbatim
        lines += [f"mxpreflight_{name}{{{_labels({**origin, **labels})}}} {value}" for labels, value in samples]
    return "\n".join(lines) + "\n"


def _identity(finding: Finding) -> dict[str, str]:
    return {"check": finding.check, "subject": finding.subject or "", "status": finding.status}


def _words(finding: Finding) -> dict[str, str]:
    return {"message": finding.message, "fix": finding.fix or "", "rule": finding.rule or ""}


def _labels(labels: Mapping[str, str]) -> str:
    return ",".join(f'{name}="{_escaped(value)}"' for name, value in labels.items())


def _escaped(text: str) -> str:
    # One undecodable byte would make the collector drop the whole file, so it is spelt out, as control codes are.
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
    return shown.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
