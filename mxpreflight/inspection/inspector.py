"""One inspection of one server, from its host to a report; and the reports of several as one."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

from mxpreflight.deadline import Deadline
from mxpreflight.facts import Facts
from mxpreflight.findings import Finding
from mxpreflight.host import Host, running, system
from mxpreflight.inspection import launch, rules, samples, stacks
from mxpreflight.inspection.progress import Diagnosis, Expected, diagnose
from mxpreflight.inspection.samples import Watch
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Needs
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.reports.report import Coverage, Report
from mxpreflight.request import Request
from mxpreflight.run import runner, servers
from mxpreflight.run.examination import Examination, finished
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.selection import Filter


class Inspector(NamedTuple):
    plugins: Plugins
    selection: Filter
    request: Request
    interval: float  # 0 in a replay, whose samples carry their own times
    deadline: Deadline

    def inspect(self, host: Host, words: Sequence[str]) -> tuple[Examination, Report]:
        """The samples come first, so that our own work is not in them."""
        about = host.ask(running.inspected)
        examination = Examination.begin(host, words, self.request._replace(depth="read"), self.deadline)
        watch = self._watch(host, about["pid"])
        diagnosis = diagnose(watch, self._expected(examination))
        obstacle = launch.obstacle(about, examination)
        if obstacle or diagnosis.condition == "ended":
            reason = obstacle.message if obstacle else say("the server has ended")
            report = Report(
                "inspect", host.ask(system.identity)["hostname"], (), {}, coverage=Coverage("machine", reason)
            )
        else:
            probing = Facts(host, examination.invocation, self.request, self.plugins.tables)
            report, _ = examination.run(launch.for_a_running_server(self.plugins, about, probing), self.selection)
        own = [*diagnosis.findings, *launch.of_output(examination, self.plugins, about["outputs"], diagnosis)]
        if obstacle and all(each.rule != rules.ORPHANED.id for each in own):  # an orphan has no launch left to judge
            own.append(obstacle)
        own = [each._replace(check=each.check or _check_of(each)) for each in own]
        shown = [each for each in own if self.selection.shows(each)]
        kept = [each for each in shown if not self.selection.hides(each)]
        in_pod = "KUBERNETES_SERVICE_HOST" in examination.invocation.env
        judged = [launch.in_hindsight(each, diagnosis) for each in report.findings]
        return examination, report._replace(
            command="inspect",
            findings=(*finished(kept, examination.redactor, in_pod=in_pod), *judged),
            facts={**report.facts, "inspected": [_summary(watch, diagnosis, examination)]},
            ignored=report.ignored + len(shown) - len(kept),
        )

    def _watch(self, host: Host, pid: int) -> Watch:
        with_stacks = self.request.depth != "read"
        first = samples.look(host, pid, self.deadline, with_stacks=with_stacks)
        time.sleep(self.interval)
        return Watch.between(pid, first, samples.look(host, pid, self.deadline, with_stacks=with_stacks))

    def _expected(self, examination: Examination) -> Expected:
        facts = Facts(examination.host, examination.invocation, examination.request, self.plugins.tables)

        def gather() -> Expected:
            needs = facts.find(Needs)
            return Expected(facts.find(Layout), tuple(each.port for each in needs.binds if each.api) if needs else ())

        with contextlib.suppress(TimeoutError):
            return self.deadline.at_most(self.deadline.left / 2).call(gather)
        return Expected()


def _check_of(finding: Finding) -> str:
    return finding.rule.rpartition(".")[0] if finding.rule else "launch.progress"


def _summary(watch: Watch, diagnosis: Diagnosis, examination: Examination) -> dict[str, Any]:
    processes = [
        {
            "pid": each.pid,
            "name": examination.redactor.message(each.now["name"]),
            "doing": each.doing,
            "phase": each.phase and stacks.PHASE_WORDS[each.phase],
            "cpu": round(each.grown("cpu") / watch.seconds, 2),
        }
        for each in watch.members
    ]
    about = {"pid": watch.pid, "engine": examination.invocation.engine, "state": diagnosis.condition}
    if diagnosis.findings[0].status == "pass":
        about["progress"] = examination.redactor.message(diagnosis.findings[0].message)
    return about | {"seconds": round(watch.seconds, 1), "no_stacks": watch.second.no_stacks, "processes": processes}


def merged(reports: Sequence[Report]) -> Report:
    """What is said of every server stands once. Anything else names its server."""
    if len(reports) == 1:
        return reports[0]
    inspected = [report.facts["inspected"][0] for report in reports]
    names = [f"pid {each['pid']}" for each in inspected]  # verbatim
    holders: dict[Finding, list[str]] = {}
    for name, report in zip(names, reports, strict=True):
        for finding in report.findings:
            holders.setdefault(finding, []).append(name)
    findings = [each if held == names else servers.named(each, held) for each, held in holders.items()]
    launches = [
        {**report.facts["launch"], "name": name}
        for name, report in zip(names, reports, strict=True)
        if report.facts.get("launch")
    ]
    fullest = max(reports, key=lambda report: len(report.facts))
    least = min(reports, key=lambda report: report.coverage is not None and report.coverage.extent == "launch")
    return fullest._replace(
        findings=tuple(runner.distinct(findings)),
        facts={**fullest.facts, "inspected": inspected, **({"servers": launches} if launches else {})},
        ignored=sum(report.ignored for report in reports),
        coverage=least.coverage,
    )
