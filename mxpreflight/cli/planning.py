"""Planning as the options say, for this machine or a recorded one."""

import os

from mxpreflight.cli import output, rounds
from mxpreflight.cli.options import Options
from mxpreflight.deadline import Deadline
from mxpreflight.errors import Unknown, UsageError
from mxpreflight.host import Host
from mxpreflight.launch.sizing.search import MOST_NODES
from mxpreflight.messages import say
from mxpreflight.plan import notes
from mxpreflight.plan.basis import Examiner, UnreadModel, Wish
from mxpreflight.plan.planner import planned
from mxpreflight.reports.report import Report
from mxpreflight.request import Request
from mxpreflight.run.selection import Filter


def report_of(options: Options, host: Host | None = None) -> Report:
    wish = Wish(
        model=options.operands[0],
        engine=options.engine,
        length=options.length,
        requests=options.requests,
        nodes=options.nnodes or len(options.peer) + 1,
        peers=tuple(options.peer),
    )
    if wish.nodes > MOST_NODES:
        raise UsageError(say("--nodes: a plan takes {most} nodes at most", most=MOST_NODES))
    host = host or Host(options.patience, 0.75 * options.seconds)
    latest = _of_snapshot(options, wish, host) if options.snapshot else _round(options, wish, host, options.request)
    if options.anonymize:
        from mxpreflight.cli import snapshot

        return snapshot.anonymized_report(latest)
    return latest.report


def _round(options: Options, wish: Wish, host: Host, request: Request) -> rounds.Round:
    alone = rounds.examine(options, host, (), request)
    examiner = Examiner(alone.examination, alone.plugins, Filter(ignore=options.ignore))
    with output.stdout_guarded():
        return alone._replace(report=planned(examiner, alone.report, wish).judged(options.fail_on))


def _of_snapshot(options: Options, wish: Wish, here: Host) -> rounds.Round:
    """The model is the snapshot's where that holds it, and otherwise a folder of this machine."""
    from mxpreflight.host.borrowed import WithOwnFolder
    from mxpreflight.host.replay import Replay
    from mxpreflight.snapshot import file as snapshot
    from mxpreflight.snapshot.unknowns import with_unknowns

    recorded = with_unknowns(snapshot.load(options.snapshot))
    request = options.request._replace(python=options.python or recorded.request.python)
    if recorded.request.depth == "read":
        request = request._replace(depth="read")

    def replayed(host: Host, wish: Wish) -> rounds.Round:
        with snapshot.replaying(options.snapshot):
            return _round(options, wish, host, request)

    try:
        return replayed(Replay(recorded.exchanges), wish)
    except UnreadModel:
        folder = os.path.abspath(wish.model)
        if _has(Replay(recorded.exchanges), wish.model, options):  # and it is damaged there
            raise
        if not _has(here, folder, options):
            raise UsageError(
                say(
                    "the snapshot does not hold the model {model}, nor is that a folder here. "
                    "Give a copy of its folder, or take the snapshot with a launch of it",
                    model=wish.model,
                )
            ) from None
    latest = replayed(WithOwnFolder(recorded.exchanges, folder, here), wish._replace(model=folder))
    plans = latest.report.planned
    return latest._replace(report=latest.report._replace(planned=plans and plans.noting(notes.BORROWED)))


def _has(host: Host, path: str, options: Options) -> bool:
    try:
        return bool(Deadline.after(options.seconds).call(lambda: host.kind(path)))
    except (Unknown, OSError):  # TimeoutError is one
        return False
