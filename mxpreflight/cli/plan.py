"""`plan`."""

from collections.abc import Callable

from mxpreflight.cli import check
from mxpreflight.cli.options import Options
from mxpreflight.errors import UsageError
from mxpreflight.messages import say


def run(options: Options) -> int:
    if len(options.operands) != 1 or not options.operands[0]:
        raise UsageError(say("`plan` takes one model: its folder, or the id of one in the hub's cache"))
    if options.nnodes and len(options.peer) >= options.nnodes:
        counts = {"nodes": options.nnodes, "others": options.nnodes - 1}
        raise UsageError(say("--peer names the other nodes, and --nodes {nodes} has {others}", **counts))
    return check.supervised(_report, options)


def _report(options: Options, tell: Callable[[int], None]) -> int:
    from mxpreflight.cli import output, planning

    report = planning.report_of(options)
    tell(0 if report.go else 1)
    return output.deliver(report, options)
