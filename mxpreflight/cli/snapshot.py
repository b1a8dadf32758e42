"""`snapshot`, and `check` with --snapshot or --anonymize."""

import contextlib
import sys
from collections import Counter
from collections.abc import Callable

from mxpreflight.cli import output, rounds
from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.host.replay import Replay, exchanges
from mxpreflight.invocation import engines
from mxpreflight.messages import say
from mxpreflight.plan.fabric import default_interface
from mxpreflight.reports.report import Report
from mxpreflight.request import Request
from mxpreflight.run.examination import Examination
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.selection import Filter
from mxpreflight.snapshot import anonymity, identities, secrets
from mxpreflight.snapshot import file as snapshot
from mxpreflight.snapshot.unknowns import with_unknowns


def record(latest: rounds.Round) -> snapshot.Snapshot:
    """What a round read, and what other launches would, without secrets."""
    examination = latest.examination
    # Looked at besides the launch itself, so that the snapshot can judge others.
    kinds = engines.known().values()
    other_launches = [[], *(example.split() for kind in kinds for example in kind.examples)]
    modules = tuple(f"module:{name}" for kind in kinds for name in kind.optional_modules)
    wider = Request("read", modules=modules, python=examination.request.python)
    started = (examination.invocation, *examination.invocation.servers[1:])
    read_variables, deadline = {name for each in started for name in each.env.asked}, Deadline.after(5)
    with (
        contextlib.closing(examination.host),
        output.stdout_guarded(),
        contextlib.suppress(TimeoutError),
    ):
        examination.host.reopen()
        for words in other_launches:
            other = Examination.begin(examination.host, words, wider, deadline)
            other.run(latest.plugins, Filter())
            read_variables |= other.invocation.env.asked
        deadline.call(lambda: default_interface(examination.host))  # for a plan across nodes
    inside = [server for each in examination.described for server in each.servers]
    argv = [word for each in (*started, *inside) for word in each.argv]
    return secrets.redacted(_unredacted(latest), examination.redactor, read_variables, argv)


def _unredacted(latest: rounds.Round) -> snapshot.Snapshot:
    examination = latest.examination
    return snapshot.Snapshot(
        words=examination.invocation.words,
        request=examination.request,
        exchanges=exchanges(examination.host),
        crashed=sorted(_crashes(latest)),
    )


def _crashes(latest: rounds.Round) -> dict[str, str]:
    """The exception of each built-in check that raised one."""
    ours = [each.id for each in latest.plugins.checks if each.judge.__module__.startswith("mxpreflight_checks.")]
    return {id: finding.error for id in ours for finding in latest.results.findings.get(id, ()) if finding.error}


def anonymized(recorded: snapshot.Snapshot, plugins: Plugins) -> snapshot.Snapshot:
    def verdicts(candidate: snapshot.Snapshot) -> object:
        candidate = with_unknowns(candidate)
        replay = Examination.begin(Replay(candidate.exchanges), candidate.words, candidate.request, Deadline.after(15))
        _, report, _ = rounds.run(replay, plugins, Filter())
        return Counter((finding.check, finding.rule, finding.status) for finding in report.findings)

    return with_stand_ins(recorded, verdicts)


def with_stand_ins(recorded: snapshot.Snapshot, verdicts: Callable[[snapshot.Snapshot], object]) -> snapshot.Snapshot:
    """As anonymous as leaves its verdicts the same. The words that had to stay are named on stderr."""
    with output.stdout_guarded():
        anonymous, kept = anonymity.anonymized(recorded, verdicts)
    if kept:
        complain(say("not replaced, because a verdict depends on the same word elsewhere: {kept:list 64}", kept=kept))
    return anonymous


def run(options: Options) -> int:
    if options.may_read_input:
        from mxpreflight.host import manifests

        manifests.allow_standard_input()
    latest = rounds.examine_until_go(options)
    recorded = record(latest)
    text = (anonymized(recorded, latest.plugins) if options.anonymize else recorded).text()
    for path in options.output:
        output.write_file(path, text)
        complain(say("wrote {path}; read it before you share it", path=path))
    if not options.output:
        output.show(text, sys.stdout)
    return 0


def replayed(options: Options) -> Report:
    """The report of `check` with --snapshot, --anonymize or both."""
    latest = replay(options) if options.snapshot else rounds.examine_until_go(options)
    return anonymized_report(latest) if options.anonymize else latest.report


def anonymized_report(latest: rounds.Round) -> Report:
    return anonymity.anonymized_report(latest.report, identities.of_snapshot(_unredacted(latest)))


def replay(options: Options) -> rounds.Round:
    """Judge a recorded machine. The launch and options are the recorded ones, except where others are given."""
    recorded = with_unknowns(snapshot.load(options.snapshot))
    given = {name: value for name, value in options.request._asdict().items() if value != Request._field_defaults[name]}
    words, request = options.operands or recorded.words, recorded.request._replace(**given)
    with snapshot.replaying(options.snapshot):
        latest = rounds.examine(options, Replay(recorded.exchanges), words, request)
    # Shapes do not reach inside a text, such as a probe's output. There, damage shows as a crash that is new.
    crashes = {id: error for id, error in _crashes(latest).items() if id not in recorded.crashed}
    if crashes and not options.operands and not given:
        id = min(crashes)
        values = {"path": options.snapshot, "check": id, "error": crashes[id]}
        raise UsageError(say("the snapshot {path} is damaged: {check} cannot read it ({error})", **values))
    return rounds.with_suggestion(latest, options)
