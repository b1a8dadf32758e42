"""One look at one machine: from a host and a command to a report."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence

from mxpreflight.data import Tables
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.facts import Facts, card_queries
from mxpreflight.facts.interpreter import Interpreter, find_program
from mxpreflight.facts.system import System
from mxpreflight.findings import Finding, skip
from mxpreflight.host import Host, in_background, system
from mxpreflight.invocation import Invocation, resolve
from mxpreflight.invocation.servers import others
from mxpreflight.messages import listed, say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor, map_strings
from mxpreflight.reports.container import with_fix
from mxpreflight.reports.report import Coverage, Report
from mxpreflight.reports.secrets import without_secrets
from mxpreflight.request import Request
from mxpreflight.run import coverage, runner, second_look, servers
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.selection import Filter, in_report_order

NOT_FOLLOWED = say("the command was not followed, because a folder or a file that it names did not answer in time")


class Examination(NamedTuple):
    host: Host
    invocation: Invocation
    request: Request
    deadline: Deadline
    described: tuple[Invocation, ...] = ()  # the commands of the containers that it describes, once they are read
    secrets: tuple[str, ...] = ()  # that its manifests hold under any name

    @classmethod
    def begin(cls, host: Host, words: Sequence[str], request: Request, deadline: Deadline) -> "Examination":
        seconds = max(1, min(5, deadline.left / 3))
        cards = card_queries.answering(host, seconds * 0.7)
        try:
            invocation = Deadline.after(seconds).call(lambda: resolve(host, words, cards=cards))
        except TimeoutError:
            invocation = resolve(host, ())._replace(words=tuple(words), notes=(NOT_FOLLOWED,))
        return cls(host, invocation, request, deadline)

    def start_slow_sources(self, selection: Filter) -> None:
        """Set the vendor's tool and the server's interpreter going, to overlap with the loading of the checks."""
        early, areas = Facts(self.host, self.invocation, self.request, Tables()), selection.areas
        if areas is None or "gpu" in areas:
            from mxpreflight.facts.cards import Cards, Vendor

            in_background(functools.partial(early.get, Cards))
            # Any other command may describe a container, which is not probed from outside.
            if self.request.depth != "read" and (self.invocation.engine or not self.invocation.words):
                in_background(lambda: early.get(Vendor).health(self.host, self.invocation.env))
        if areas is None or self.invocation.engine:
            in_background(functools.partial(early.get, Interpreter))
        if self.invocation.engine and (areas is None or "network" in areas):
            from mxpreflight.facts.network import listeners

            in_background(functools.partial(listeners, self.host))  # the kernel takes milliseconds over each table

    def require_interpreter(self) -> None:
        if self.request.python and not find_program(self.host, self.invocation, self.request.python):
            raise UsageError(say("--python {python}: there is no such program", python=self.request.python))

    @property
    def redactor(self) -> Redactor:
        env = self.host.ask(system.environment) | self.invocation.env.known()
        others = (*self.invocation.servers[1:], *self.invocation.steps)
        others += tuple(each for inner in self.described for each in (inner, *inner.servers, *inner.steps))
        # Programs may give one name different values, so the later ones' are read as assignments.
        settings = {f"{name}={value}" for each in others for name, value in each.env.known().items() - env.items()}
        settings |= {f"SECRET={value}" for value in self.secrets}
        commands = [each.argv for each in (self.invocation, *others)]
        commands += [each.words for each in self.described]
        return Redactor(env, self.invocation.words, *commands, *(["env", each] for each in sorted(settings)))

    def judge(self, plugins: Plugins, selection: Filter, progress: runner.Progress | None = None) -> "Judged":
        """Run the checks on each server of the command."""
        wanted = [check for check in in_report_order(plugins.checks) if selection.runs(check)]
        wanted = [check for check in wanted if self.request.depth == "deep" or not check.deep]
        checks = [check for check in wanted if not selection.ignores(check.id)]
        every = servers.facts_of_each(self.host, self.invocation, self.request, plugins.tables)
        results = servers.run_each(checks, every, self.deadline, progress, selection)
        names = _names(every)
        settled, extents, hidden = [], [], Counter[Finding]()
        for facts, own in zip(every, results, strict=True):
            invocation, said = facts.get(Invocation), second_look.softened(checks, own.findings, facts)
            # What is ignored goes first, so that nothing is skipped as following from it.
            heeded = {id: [each for each in findings if not selection.hides(each)] for id, findings in said.items()}
            hidden |= Counter(each for findings in said.values() for each in findings if selection.hides(each))
            settled.append(list(runner.settle(checks, heeded, invocation)))
            extents.append(coverage.of(invocation, said))
        shown = [[each for each in findings if selection.shows(each)] for findings in settled]
        return Judged(
            findings=_shown(servers.merged(checks, servers.placed(settled, every), names), selection),
            ignored=len(wanted) - len(checks) + hidden.total(),
            coverage=_with_others(_least(extents, names), self.invocation),
            servers=dict(zip(names, every, strict=True)),
            results=servers.pooled(results)._replace(settled=tuple(zip(every, shown, strict=True))),
        )

    def run(
        self, plugins: Plugins, selection: Filter, progress: runner.Progress | None = None
    ) -> tuple[Report, runner.Results]:
        """The report, and what each check said before anything was skipped as a consequence."""
        judged = self.judge(plugins, selection, progress)
        return self.report(judged, plugins, selection), judged.results

    def report(self, judged: "Judged", plugins: Plugins, selection: Filter) -> Report:
        from mxpreflight.run.summary import summarise  # with the checks, after the slow sources have started

        facts = next(iter(judged.servers.values()))
        machine, cards, redactor = facts.get(System), facts.gathered_by_name().get("Cards"), self.redactor
        final = finished([*judged.findings, *plugins.problems], redactor, in_pod=machine.runtime == "kubernetes")
        kept = tuple(each for each in final if not selection.hides(each))  # now by the subjects that a report shows
        return Report(
            command="check",
            host=machine.hostname,
            findings=kept,
            facts=map_strings(redactor.message, summarise(facts, redactor, judged.servers)),
            ignored=judged.ignored + len(final) - len(kept),
            tool_output=redactor.message(cards.output) if cards else "",
            coverage=judged.coverage._replace(reason=redactor.message(judged.coverage.reason)),
        )


class Judged(NamedTuple):
    """What the checks said of one command in one container. It may still hold secrets."""

    findings: Sequence[Finding]
    ignored: int
    coverage: Coverage
    servers: Mapping[str, Facts]  # by name; with no server, the one entry is the command's own
    results: runner.Results


def _names(every: Sequence[Facts]) -> list[str]:
    if len(every) == 1:
        return [""]
    from mxpreflight.launch.company.names import names

    return names(every)


def _least(extents: Sequence[Coverage], names: Sequence[str]) -> Coverage:
    least = min(extents, key=lambda each: each.extent == "launch")
    if any(each != least for each in extents):
        return least._replace(reason=say("{name}: {text}", name=names[extents.index(least)], text=least.reason))
    if len(extents) > 1 and least.extent == "launch":
        return least._replace(
            reason=say("the cards, model and software of {count} servers were examined", count=len(extents))
        )
    return least


def _with_others(extent: Coverage, invocation: Invocation) -> Coverage:
    """A known server of another kind is named, so that the verdict is not taken to cover it."""
    titles = others(step.argv for step in invocation.steps)
    if not titles:
        return extent
    reason = say("the launch of {titles} was not examined", titles=listed(titles))
    if extent.extent == "partial":
        return extent._replace(reason=say("{parts:join ; }", parts=(extent.reason, reason)))
    return Coverage("partial" if invocation.engine else "machine", reason)


def _shown(findings: Sequence[Finding], selection: Filter) -> list[Finding]:
    """What --only asks for. A rule or a subject of which nothing is said must not leave the report empty."""
    shown = [finding for finding in findings if selection.shows(finding)]
    silent = dict.fromkeys(finding.check for finding in findings if selection.wants(finding.check))
    for finding in shown:
        silent.pop(finding.check, None)
    return shown + [skip(say("its findings are about other rules or subjects"))._replace(check=id) for id in silent]


def finished(findings: Sequence[Finding], redactor: Redactor, *, in_pod: bool) -> tuple[Finding, ...]:
    """Findings as a report holds them: each with its fix, free of secrets, and distinct."""

    def clean(finding: Finding) -> Finding:
        texts = {name: getattr(finding, name) for name in ("message", "fix", "subject", "error", "doubt", "place")}
        details = tuple(map(redactor.quoted, finding.details))
        flags = tuple(map(redactor.message, finding.flags))
        changes = tuple(without_secrets(each, redactor) for each in finding.changes)
        return finding._replace(**map_strings(redactor.message, texts), details=details, flags=flags, changes=changes)

    return tuple(runner.distinct([clean(with_fix(finding, in_pod)) for finding in findings]))
