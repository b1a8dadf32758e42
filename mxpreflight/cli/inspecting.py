"""The work of `inspect`: on the running servers or on a snapshot, recorded and anonymized as the options say."""

import contextlib
import functools
from collections import Counter

from mxpreflight.cli import output
from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.host import Host, system
from mxpreflight.host.replay import Replay, exchanges
from mxpreflight.host.running import OfProcess
from mxpreflight.inspection import discovery, rules
from mxpreflight.inspection.discovery import RunningServer
from mxpreflight.inspection.inspector import Inspector, merged
from mxpreflight.messages import say
from mxpreflight.reports.report import Report
from mxpreflight.run import plugins
from mxpreflight.run.examination import Examination
from mxpreflight.run.selection import Filter
from mxpreflight.snapshot import anonymity, identities, secrets
from mxpreflight.snapshot import file as snapshot
from mxpreflight.snapshot.unknowns import with_unknowns

GRACE_SECONDS = 2  # for an inspection to collect what was said by the deadline

Inspected = tuple[Examination | None, Report]  # a server that ended at once has no examination


def report_of(options: Options) -> Report:
    deadline, selection = Deadline.after(options.seconds), Filter(options.only, options.ignore)
    with output.stdout_guarded():
        loaded = plugins.load(options.plugins, deadline, deep=False)
        selection.validate(loaded)
        inspector = Inspector(loaded, selection, options.request, options.interval, deadline)
        done = [_replayed(inspector, options.snapshot)] if options.snapshot else _live(inspector, options)
    report = merged([each for _, each in done])
    examinations = [each for each, _ in done if each]
    if options.record and examinations:
        _record(inspector, examinations[0], options)
    if options.anonymize:
        found = [identities.of_snapshot(_unredacted(inspector, each)) for each in examinations]
        report = anonymity.anonymized_report(
            report, identities.joined([*found, identities.of_log([], report.host, {})])
        )
    return report


def _live(inspector: Inspector, options: Options) -> list[Inspected]:
    try:
        found = inspector.deadline.call(lambda: discovery.running(Host(), options.pid))
    except OSError as error:
        raise UsageError(say("cannot list the processes: {reason}", reason=error.strerror or error)) from None
    if options.record and len(found) > 1:
        pids = [each.pid for each in found]
        raise UsageError(say("--record takes one server; choose among {pids:join , } with --pid", pids=pids))
    outcomes: dict[int, Inspected | Exception] = {}

    def attempt(server: RunningServer) -> None:
        try:
            outcomes[server.pid] = _inspected(inspector, server, options)
        except Exception as error:
            outcomes[server.pid] = error

    Deadline(inspector.deadline.end + GRACE_SECONDS).gather([functools.partial(attempt, each) for each in found])
    done, refusals = [], []
    for server in found:
        late = UsageError(say("process {pid} could not be read in time; see --timeout", pid=server.pid))
        outcome = outcomes.get(server.pid, late)
        if isinstance(outcome, UsageError):
            refusals.append(str(outcome))
        elif isinstance(outcome, Exception):
            raise outcome
        else:
            done.append(outcome)
    if not done:
        raise UsageError(refusals[0])
    for refusal in refusals:
        complain(refusal)
    return done


def _inspected(inspector: Inspector, server: RunningServer, options: Options) -> Inspected:
    with contextlib.closing(OfProcess(server.pid, longest=0.75 * options.seconds)) as host:
        try:
            return inspector.inspect(host, server.words)
        except PermissionError:
            raise UsageError(
                say(
                    "this user may not read process {pid}; run as the server's user, or with CAP_SYS_PTRACE",
                    pid=server.pid,
                )
            ) from None
        except (FileNotFoundError, ProcessLookupError):
            ended = rules.ENDED(pid=server.pid)._replace(check="launch.progress")
            facts = {"inspected": [{"pid": server.pid, "engine": None, "state": "ended", "processes": ()}]}
            return None, Report("inspect", host.ask(system.identity)["hostname"], (ended,), facts)


def _replay(inspector: Inspector, recorded: snapshot.Snapshot) -> tuple[Examination, Report]:
    again = inspector._replace(request=recorded.request, interval=0, deadline=Deadline.after(15))
    return again.inspect(Replay(with_unknowns(recorded).exchanges), with_unknowns(recorded).words)


def _replayed(inspector: Inspector, path: str) -> Inspected:
    recorded = snapshot.load(path)
    if not any(each["ask"] == "inspected" for each in recorded.exchanges):
        raise UsageError(
            say("{path} holds no running server; `mxpreflight inspect --record FILE` records one", path=path)
        )
    with snapshot.replaying(path):
        return _replay(inspector, recorded)


def _unredacted(inspector: Inspector, examination: Examination) -> snapshot.Snapshot:
    return snapshot.Snapshot(examination.invocation.words, inspector.request, exchanges(examination.host))


def _record(inspector: Inspector, examination: Examination, options: Options) -> None:
    def verdicts(candidate: snapshot.Snapshot) -> object:
        return Counter((each.check, each.rule, each.status) for each in _replay(inspector, candidate)[1].findings)

    invocation = examination.invocation
    whole = _unredacted(inspector, examination)
    recorded = secrets.redacted(whole, examination.redactor, invocation.env.asked, invocation.argv)
    if options.anonymize:
        from mxpreflight.cli.snapshot import with_stand_ins

        recorded = with_stand_ins(recorded, verdicts)
    output.write_file(options.record, recorded.text())
    complain(say("wrote {path}; read it before you share it", path=options.record))
