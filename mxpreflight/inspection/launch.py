"""Judging the launch and the output of a server that is running."""

from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight import logs
from mxpreflight.errors import Unknown, UsageError
from mxpreflight.facts import Facts
from mxpreflight.findings import Finding, Findings, doubted, skip
from mxpreflight.host import running
from mxpreflight.inspection import rules
from mxpreflight.inspection.progress import Diagnosis
from mxpreflight.logs.lines import Quoter
from mxpreflight.messages import say
from mxpreflight.run.examination import Examination
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.registry import Check

# These hold a need against what is free. The vendors' tools give the host's pids, and a driver's pinned pages are in
# no process's counters, so the server's own share cannot be added back as its ports and its shared memory are.
OF_FREE_MEMORY = ("gpu.memory", "gpu.processes", "memory.limit", "memory.pinned", "model.capacity")
# The others run without probes, of which one could connect to the server or compete with it. These only ask a driver.
OF_THE_HARDWARE = ("gpu.health", "gpu.links", "gpu.topology", "gpu.pcie", "network.chip-ports")
OF_THE_NETWORK = ("network.", "rdma.")
# A failure of these says that the server cannot start.
OF_THE_START = ("launch.", "model.", "modules.", "versions.", "env.", "gpu.count", "gpu.visible")


def obstacle(about: Mapping[str, Any], examination: Examination) -> Finding | None:
    """Why the checks would not see what the server sees."""
    reasons = [each for each in ("mnt", "user", "locked") if each in about["apart"]]
    if not examination.invocation.engine:
        reasons = ["title"]
    if not reasons:
        return None
    remedy = reasons[0] if reasons[0] in ("mnt", "user") else ""
    return rules.NOT_JUDGED(case=reasons[0], remedy=remedy, uid=about["uid"], pid=about["pid"])


def for_a_running_server(plugins: Plugins, about: Mapping[str, Any], probing: Facts) -> Plugins:
    """`probing` are the facts at the depth that the operator asked for."""

    def fitted(check: Check) -> Check:
        if check.id in OF_FREE_MEMORY:
            return _skipping(check, say("the running server holds its own share of that memory"))
        if "net" in about["apart"] and check.id.startswith(OF_THE_NETWORK):
            return _skipping(check, say("the server is in another network namespace"))
        return _given(check, probing) if check.id in OF_THE_HARDWARE else check

    return plugins._replace(checks=tuple(map(fitted, plugins.checks)))


def _given(check: Check, facts: Facts) -> Check:
    def judge() -> Findings:
        yield from facts.call(check.judge)

    return check._replace(judge=judge)


def _skipping(check: Check, reason: str) -> Check:
    def judge() -> Findings:
        yield skip(reason)

    return check._replace(judge=judge)


def in_hindsight(finding: Finding, diagnosis: Diagnosis) -> Finding:
    """Files and packages may have changed since the server started."""
    if finding.check == "network.ports" and finding.status == "pass":
        return finding._replace(message=say("no other program holds its ports"))
    has_started = diagnosis.listens and finding.check.startswith(OF_THE_START)
    return doubted(finding, say("the server has started nevertheless") if has_started else None)


def of_output(examination: Examination, plugins: Plugins, paths: list[str], diagnosis: Diagnosis) -> list[Finding]:
    """What `explain` objects to in the files that the server's output goes to."""

    def explain(files: Sequence[str]) -> list[Finding]:
        try:
            return examination.deadline.call(lambda: logs.explain(files, plugins.tables, Quoter(examination.redactor)))
        except (UsageError, TimeoutError) as error:
            raise Unknown(str(error)) from None

    if not paths:
        piped = skip(say("the server's output goes to no file; pipe its log into `explain`"), subject="output")
        return [piped._replace(check="launch.running")]
    try:
        said = examination.host.ask(running.explained_output, paths, explain=explain)
    except Unknown as error:
        return [rules.OUTPUT_UNREAD(subject="output", reason=error, path=paths[0])]
    is_broken = diagnosis.condition in ("stuck", "ended")
    doubt = (
        None if is_broken else say("the server is running, so it may have got over this, or an earlier run wrote it")
    )
    # The log of any server that is starting stops in some phase.
    phases = {f"log.{row['id']}" for row in plugins.tables.rows("signatures") if row.get("role") == "phase"}
    needless = set() if diagnosis.condition in ("stalled", "unknown") else phases
    found = []
    for each in said:
        texts = {name: each[name] for name in ("check", "message", *running.SAID_PERHAPS)}
        if each["status"] in ("fail", "warn") and each["check"] not in needless:
            finding = Finding(each["status"], details=tuple(each["details"]), flags=tuple(each["flags"]), **texts)
            found.append(doubted(finding, doubt))
    return found
