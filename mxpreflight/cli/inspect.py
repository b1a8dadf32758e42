"""`inspect`."""

from collections.abc import Callable

from mxpreflight.cli import check
from mxpreflight.cli.options import Options
from mxpreflight.errors import UsageError
from mxpreflight.messages import say

INTERVAL = 2.0


def run(options: Options) -> int:
    if options.operands:
        raise UsageError(say("`inspect` reads the launch from the running server; name one with --pid PID"))
    if options.snapshot and (options.pid or options.record or options.interval):
        raise UsageError(say("--snapshot replays one recorded server, and excludes --pid, --interval and --record"))
    if options.timeout and options.interval and options.interval > options.timeout - 1:
        raise UsageError(
            say(
                "--timeout {timeout:g} leaves no time for --interval {interval:g}",
                timeout=options.timeout,
                interval=options.interval,
            )
        )
    options.interval = options.interval or min(INTERVAL, options.seconds / 3)
    options.timeout = options.timeout or options.seconds + options.interval
    return check.supervised(_report, options)


def _report(options: Options, tell: Callable[[int], None]) -> int:
    from mxpreflight.cli import inspecting, output

    report = inspecting.report_of(options).judged(options.fail_on)
    tell(0 if report.go else 1)
    return output.deliver(report, options)
