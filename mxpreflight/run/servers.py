"""A command's servers, each with facts of its own, and their findings as one list."""

import functools
from collections import Counter
from collections.abc import Sequence

from mxpreflight.data import Tables
from mxpreflight.deadline import Deadline
from mxpreflight.facts import Facts, wants
from mxpreflight.findings import Finding
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.messages import listed, say
from mxpreflight.request import Request
from mxpreflight.run import runner
from mxpreflight.run.registry import Check
from mxpreflight.run.selection import Filter

MOST_SERVERS = 64
TOO_MANY = say("the command starts more than {limit} servers, and only that many were examined", limit=MOST_SERVERS)
ABOUT_THE_LAUNCH = ("launch.", "model.", "env.", "known.", "network.", "gpu.count", "gpu.memory", "memory.pinned")
GRACE_SECONDS = 1  # for each server's runner to collect what was said by the deadline


def facts_of_each(host: Host, command: Invocation, request: Request, tables: Tables) -> list[Facts]:
    """The first is of the command itself, which need not start a server."""
    if len(command.servers) > MOST_SERVERS:
        command = command._replace(notes=(*command.notes, TOO_MANY))
    shared = {name: getattr(command, name) for name in ("problems", "notes", "troubles", "remarks", "servers", "steps")}
    invocations = [command, *(server._replace(**shared) for server in command.servers[1:MOST_SERVERS])]
    if len(invocations) == 1:
        every = [Facts(host, command, request, tables)]
    else:
        from mxpreflight.run import replicas

        every = replicas.facts_of(invocations, host, request, tables)
    for facts in every:
        facts.fellows = every
    return every


def run_each(
    checks: Sequence[Check],
    every: Sequence[Facts],
    deadline: Deadline,
    progress: runner.Progress | None,
    selection: Filter,
) -> list[runner.Results]:
    """Side by side, so that one server's hang costs no other its time. Deep trials would compete, and take turns."""
    if len(every) == 1:
        return [runner.run(checks, every[0], deadline, progress, selection)]
    once, in_turn = _of_the_command(checks), any(check.deep for check in checks)
    done: dict[Facts, runner.Results] = {}

    def run(facts: Facts, until: Deadline) -> runner.Results:
        if facts is every[0]:
            return runner.run(checks, facts, until, progress, selection)
        own = [check for check in checks if check.id not in once]
        said = runner.run(own, facts, until, progress if in_turn else None, selection)
        return runner.Results({id: [] for id in once} | said.findings, said.finished | once)

    def keep(facts: Facts) -> None:
        done[facts] = run(facts, deadline)

    if in_turn:
        return [run(facts, deadline) for facts in every]
    Deadline(deadline.end + GRACE_SECONDS).gather([functools.partial(keep, facts) for facts in every])
    return [done.get(facts) or run(facts, Deadline.after(0)) for facts in every]


def _of_the_command(checks: Sequence[Check]) -> frozenset[str]:
    """The checks that hold the servers against each other. They run once, with the first server's."""
    from mxpreflight.launch.company.whole import Company

    return frozenset(check.id for check in checks if any(kind is Company for kind, _ in wants(check.judge).values()))


def pooled(results: Sequence[runner.Results]) -> runner.Results:
    findings = {id: [finding for each in results for finding in each.findings[id]] for id in results[0].findings}
    return runner.Results(findings, frozenset.intersection(*(each.finished for each in results)))


def placed(of_each: Sequence[Sequence[Finding]], every: Sequence[Facts]) -> list[list[Finding]]:
    """A problem with a server's launch names that server's line, unless another has it too."""
    holders = Counter(finding for findings in of_each for finding in set(findings))

    def at(finding: Finding, invocation: Invocation) -> Finding:
        is_own = invocation.engine and finding.check.startswith(ABOUT_THE_LAUNCH) and holders[finding] == 1
        if not is_own or finding.place or finding.status not in ("fail", "warn"):
            return finding
        return finding._replace(place=invocation.place)

    return [[at(each, facts.get(Invocation)) for each in own] for own, facts in zip(of_each, every, strict=True)]


def merged(checks: Sequence[Check], of_each: Sequence[Sequence[Finding]], names: Sequence[str]) -> list[Finding]:
    """What is said of every server stands once. Anything else names its servers."""
    if len(of_each) == 1:
        return list(of_each[0])
    holders: dict[Finding, list[str]] = {}
    for name, findings in zip(names, of_each, strict=True):
        for finding in dict.fromkeys(findings):
            holders.setdefault(finding, []).append(name)
    once = _of_the_command(checks)
    found = [
        finding if len(held) == len(names) or finding.check in once else named(finding, held)
        for finding, held in holders.items()
    ]
    return in_order(checks, found)


def named(finding: Finding, names: Sequence[str]) -> Finding:
    """A subject has no comma, which separates the values of MXPREFLIGHT_IGNORE."""
    where = names[0] if len(names) == 1 else f"{names[0]} and {len(names) - 1} more"  # verbatim
    subject = f"{finding.subject} at {where}" if finding.subject else where  # verbatim
    if len(names) == 1 and finding.message.startswith(f"{where}: "):
        return finding._replace(subject=subject)
    return finding._replace(message=say("{name}: {text}", name=listed(names, 4), text=finding.message), subject=subject)


def in_order(checks: Sequence[Check], findings: Sequence[Finding]) -> list[Finding]:
    """A table's rows have ids of their own, and go with the last check of their area."""
    places = {check.id.partition(".")[0]: place for place, check in enumerate(checks)}
    places |= {check.id: place for place, check in enumerate(checks)}
    return sorted(findings, key=lambda each: places.get(each.check, places[each.check.partition(".")[0]]))
