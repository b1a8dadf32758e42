"""`check`."""

import math
from collections.abc import Callable

from mxpreflight.cli.guard import guarded
from mxpreflight.cli.options import Options
from mxpreflight.errors import UsageError
from mxpreflight.messages import say


def run(options: Options) -> int:
    if options.may_read_input:
        from mxpreflight.host import manifests

        manifests.allow_standard_input()
    return supervised(_report, options)


def supervised(report: Callable[[Options, Callable[[int], None]], int], options: Options) -> int:
    """The exit code of `report`, which runs in a child that may hang or crash."""
    if options.snapshot:  # nothing on this machine is asked, and the file may come slowly down a pipe
        return report(options, lambda code: None)
    try:
        ending = guarded(report, options, afterwards=math.inf, on_fault=2)  # a pager may take its time
    except OSError:  # the pids limit allows no child, which is for the checks to say
        return report(options, lambda code: None)
    if ending.code is None and ending.hung:
        raise UsageError(say("the checks hung, so there is no report"))
    if ending.code is None:
        raise UsageError(say("the checks crashed, so there is no report"))
    return ending.code


def _report(options: Options, tell: Callable[[int], None]) -> int:
    from mxpreflight.cli import output, rounds

    if options.snapshot or options.anonymize:
        from mxpreflight.cli import snapshot

        report = snapshot.replayed(options)
    else:
        report = rounds.examine_until_go(options).report
    tell(0 if report.go else 1)
    return output.deliver(report, options)
