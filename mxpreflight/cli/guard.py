"""The checks under a supervisor, for `check` and `exec` alike."""

from collections.abc import Callable

from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.cli.supervisor import Ending, supervised
from mxpreflight.errors import UsageError
from mxpreflight.messages import say

GRACE_SECONDS = 5
SECOND_TRY_SECONDS = 2

Job = Callable[[Options, Callable[[int], None]], int]


def fault(error: Exception) -> str:
    return say("a fault in mxpreflight itself ({kind}: {error})", kind=type(error).__name__, error=error)


def guarded(job: Job, options: Options, *, afterwards: float, on_fault: int) -> Ending:
    """Where a plugin hangs or crashes the whole process, the built-in checks still get to give their verdict."""

    def attempt(options: Options) -> Ending:
        def work(tell: Callable[[int], None]) -> int:
            try:
                return job(options, tell)
            except UsageError as error:
                complain(error)
                return 2
            except Exception as error:
                complain(say("{error}; launching unchecked", error=fault(error)) if on_fault == 0 else fault(error))
                return on_fault

        grace = GRACE_SECONDS if options.foreign else SECOND_TRY_SECONDS / 2
        seconds = options.seconds + options.wait + grace * (2 if options.anonymize else 1)
        return supervised(work, seconds, afterwards=afterwards, deep=options.deep)

    ending = attempt(options)
    if ending.code is None and _has_plugins(options):
        quick = {"foreign": False, "timeout": min(options.seconds, SECOND_TRY_SECONDS), "wait": 0, "deep": False}
        return attempt(Options(**(vars(options) | quick)))
    return ending


def _has_plugins(options: Options) -> bool:
    from mxpreflight.run.plugins import entry_points

    return bool(options.plugins) or len(entry_points()) > 1
