"""Judging the containers that a command describes, in place of this one."""

import functools
from collections import Counter
from collections.abc import Collection, Sequence

from mxpreflight.deadline import Deadline
from mxpreflight.errors import Unknown
from mxpreflight.findings import Finding
from mxpreflight.invocation import engines
from mxpreflight.invocation.containers import reading
from mxpreflight.launch.containers import lineup
from mxpreflight.launch.containers.planned import Planned
from mxpreflight.messages import say
from mxpreflight.redaction import map_strings
from mxpreflight.reports.container import in_terms_of
from mxpreflight.reports.report import Coverage, Report
from mxpreflight.run import runner, servers
from mxpreflight.run.examination import Examination, Judged
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.registry import Check
from mxpreflight.run.selection import Filter, in_report_order
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

OF_THE_COMMAND = ("launch.container", "network.published", "gpu.containers")  # these look at all containers at once
NOT_READ = Coverage("machine", say("no container was examined; see launch.container"))
NO_SERVER = Coverage("machine", say("no container is seen to start a {titles} server", titles=engines.titles()))


def run(
    outer: Examination, plugins: Plugins, selection: Filter, progress: runner.Progress | None = None
) -> tuple[Examination, Report, runner.Results]:
    """As `Examination.run`, and the examination that knows of the containers' secrets."""
    outer = outer._replace(secrets=tuple(reading.secrets(outer.host, outer.invocation)))
    try:
        every, troubles = Deadline.after(outer.deadline.left / 2).call(
            lambda: lineup.of(outer.host, outer.invocation, plugins.tables)
        )
    except TimeoutError:  # launch.container meets the same hang, and says so
        report, results = outer.run(_only(plugins, ["launch.container"]), selection, progress)
        return outer, report._replace(coverage=NOT_READ), results
    if not (every or troubles):
        return outer, *outer.run(plugins, selection, progress)
    outer = outer._replace(described=tuple(each.invocation for each in every))
    command = outer.invocation
    members = _worth_judging(every, beside_servers=bool(command.servers))
    inner = _only(plugins, {check.id for check in plugins.checks} - set(OF_THE_COMMAND))
    judged = _each(outer, members, inner, selection)
    ids = (*OF_THE_COMMAND, *(["launch.command"] if command.notes or command.troubles or command.remarks else []))
    ids += ("launch.pair",) if sum(bool(each.servers) for each in members) > 1 else ()
    own = outer.judge(plugins if command.servers else _only(plugins, ids), selection, progress)
    whole = _joined(own, members, judged, in_report_order(plugins.checks), serves_here=bool(command.servers))
    if troubles and not members and not command.servers:
        whole = whole._replace(coverage=NOT_READ)
    if outer.request.depth == "deep" and not command.servers and (members or len(every) == 1):
        return outer, *_from_inside(outer, members or every, own, whole, plugins, selection)
    return outer, outer.report(whole, plugins, selection), whole.results


def _from_inside(
    outer: Examination, members: Sequence[Planned], own: Judged, whole: Judged, plugins: Plugins, selection: Filter
) -> tuple[Report, runner.Results]:
    """What the check says inside the container stands in place of what was seen from outside."""
    from mxpreflight.run import inside

    member, seconds = members[0], min(outer.deadline.left, outer.host.longest)
    try:
        if len(members) > 1:
            raise Unknown(say("only a single `docker run` line can be started for it"))
        inner = inside.examine(outer.host, member.step, member.container, outer.request, selection, seconds)
    except (Unknown, OSError) as error:
        trouble = Trouble("not-entered", subject="--deep", reason=str(error))
        said = worded("launch.container", trouble)._replace(check="launch.container")
        return outer.report(
            whole._replace(findings=[*whole.findings, *filter(selection.shows, [said])]), plugins, selection
        ), whole.results
    findings = [*own.findings, *(each for each in inner.findings if each.check not in OF_THE_COMMAND)]
    whole = whole._replace(findings=findings, ignored=inner.ignored, coverage=inner.coverage)
    facts = map_strings(outer.redactor.message, inner.facts)
    return outer.report(whole, plugins, selection)._replace(facts=facts), whole.results


def _only(plugins: Plugins, ids: Collection[str]) -> Plugins:
    return plugins._replace(checks=tuple(check for check in plugins.checks if check.id in ids))


def _joined(
    own: Judged, members: Sequence[Planned], judged: Sequence[Judged], checks: Sequence[Check], *, serves_here: bool
) -> Judged:
    """The first server's facts are the report's."""
    names = [each.container.name for each in members]
    findings = servers.merged(checks, _placed(members, judged), names)
    if serves_here:
        findings = [servers.named(each, names) for each in findings if each.status != "skip"]
    answered = {each.check for each in own.findings}
    findings = [each for each in findings if each.status != "skip" or each.check not in answered]
    inside = {
        f"{name} {place}".strip(): facts
        for name, member, each in zip(names, members, judged, strict=True)
        for place, facts in each.servers.items()
        if member.servers or not any(other.servers for other in members)
    }
    said: dict[str, list[Finding]] = {}
    for each in (own, *judged):
        for id, some in each.results.findings.items():
            said.setdefault(id, []).extend(some)
    return Judged(
        findings=servers.in_order(checks, [*own.findings, *findings]),
        ignored=own.ignored + max((each.ignored for each in judged), default=0),
        coverage=_coverage(members, judged) or (own.coverage if serves_here else NO_SERVER),
        servers={**own.servers, **inside} if serves_here or not inside else inside,
        results=runner.Results(
            findings=said,
            finished=frozenset.union(*(each.results.finished for each in (own, *judged))),
            settled=tuple(server for each in (own, *judged) for server in each.results.settled),
        ),
    )


def _worth_judging(every: Sequence[Planned], *, beside_servers: bool) -> list[Planned]:
    """Those that serve or have cards. A database or a proxy beside them needs none of what the checks look for."""

    def has_cards(member: Planned) -> bool:
        container = member.container
        return bool(container.cards or container.devices or (container.privileged and len(every) == 1))

    return [each for each in every if each.servers or (has_cards(each) and not beside_servers)]


def _each(outer: Examination, members: Sequence[Planned], plugins: Plugins, selection: Filter) -> list[Judged]:
    """Side by side, so that one container's hung mount costs no other its time."""
    done: dict[str, Judged] = {}

    def judge(member: Planned, deadline: Deadline) -> Judged:
        request = outer.request._replace(depth="read", python=None)  # nothing can be probed from outside
        judged = Examination(member.host, member.invocation, request, deadline).judge(plugins, selection)
        return judged._replace(findings=[in_terms_of(member.container.form, each) for each in judged.findings])

    def keep(member: Planned) -> None:
        done[member.container.name] = judge(member, outer.deadline)

    Deadline(outer.deadline.end + servers.GRACE_SECONDS).gather([functools.partial(keep, each) for each in members])
    return [done.get(each.container.name) or judge(each, Deadline.after(0)) for each in members]


def _placed(members: Sequence[Planned], judged: Sequence[Judged]) -> list[list[Finding]]:
    """A problem names its container's line, unless another container has it too."""
    holders = Counter(finding for each in judged for finding in set(each.findings))

    def at(finding: Finding, place: str | None) -> Finding:
        is_own = finding.status in ("fail", "warn") and holders[finding] == 1
        return finding._replace(place=finding.place or place) if is_own else finding

    pairs = zip(members, judged, strict=True)
    return [[at(finding, member.container.place) for finding in each.findings] for member, each in pairs]


def _coverage(members: Sequence[Planned], judged: Sequence[Judged]) -> Coverage | None:
    serving = [(member, each) for member, each in zip(members, judged, strict=True) if member.servers]
    if serving and not all(member.container.local for member, _ in serving):
        return Coverage("partial", say("only the description was examined, and not the node, the image or the volumes"))
    if serving:
        said = [each for _, one in serving for each in one.results.findings.get("model.files", ())]
        if any(each.status in ("skip", "unknown") for each in said):
            return Coverage("partial", say("the model, and the image's packages and variables were not examined"))
        return Coverage("partial", say("the image's packages and variables were not examined"))
    return None
