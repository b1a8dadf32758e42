"""`exec`, the entrypoint hook. The checks run in a child, so this process can still become the launch."""

import contextlib
import errno
import os
import signal
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from mxpreflight.cli import door, signals
from mxpreflight.cli.door import complain
from mxpreflight.cli.guard import GRACE_SECONDS, guarded
from mxpreflight.cli.options import Options
from mxpreflight.errors import UsageError
from mxpreflight.messages import say

if TYPE_CHECKING:
    from mxpreflight.cli.rounds import Round
    from mxpreflight.findings import Finding
    from mxpreflight.run.runner import Results

NO_GO = 78  # EX_CONFIG, so that it is not taken for a crash of the server
TERMINATION_LOG = "/dev/termination-log"


def run(options: Options) -> int:
    if not options.operands:
        from mxpreflight.cli import check

        return check.run(options)
    if options.followed:
        return _verdict_on_process(options)
    code = _verdict(options)
    if code and options.unstoppable:
        complain(say("--fail-on never is set; launching unchecked"))
    elif code:
        return code
    return become(options.operands, _following(options) if options.follow else None)


def _verdict_on_process(options: Options) -> int:
    from mxpreflight.follow import NOT_A_SERVER
    from mxpreflight.invocation import servers

    return _verdict(options) if servers.recognise(options.operands) else NOT_A_SERVER


def _following(options: Options) -> dict[bytes, bytes] | None:
    """The environment for --follow. None where the command is itself the server, which has just been checked."""
    from mxpreflight import follow
    from mxpreflight.host.system import original_environment
    from mxpreflight.invocation import servers

    if servers.recognise(options.operands):
        return None
    # The script may change its folder, and our variables.
    settings = {
        "format": [options.format],
        "lang": filter(None, [options.lang]),
        "output": [f"{format}:{_from_anywhere(path)}" for format, path in options.outputs],
        "plugins": map(os.path.abspath, options.plugins),
        "only": options.only,
        "ignore": options.ignore,
        "require": options.require,
        "pinned": filter(None, [options.pinned]),
        "fail-on": [options.fail_on],
        "wait": [f"{options.wait:f}"],
        "timeout": [f"{options.seconds:f}"],
    }
    words = [f"--{name}={value}" for name, values in settings.items() for value in values]
    words += [f"--{name}" for name in ("verbose", "no-probes", "deep") if getattr(options, name.replace("-", "_"))]
    return follow.environment(original_environment(), words, options.seconds + options.wait + 4 * GRACE_SECONDS)


def _from_anywhere(path: str) -> str:
    return path if path == "-" else os.path.abspath(path)


def _verdict(options: Options) -> int:
    """0, or the status to exit with."""
    try:
        ending = guarded(_report, options, afterwards=GRACE_SECONDS, on_fault=0)
    except OSError as error:
        complain(say("the checks could not start ({reason}); launching unchecked", reason=error.strerror))
        return 0
    if ending.code is None and ending.hung:
        complain(say("the checks hung; launching unchecked"))
    elif ending.code is None:
        complain(say("the checks crashed; launching unchecked"))
    return ending.code or 0


def _report(options: Options, tell: Callable[[int], None]) -> int:
    from mxpreflight.cli import output, rounds
    from mxpreflight.reports.report import FAIL_ON
    from mxpreflight.reports.wording import problems

    report = rounds.examine_until_go(options, lambda latest: _lenient(latest, options)).report
    code = 0 if report.go else NO_GO
    tell(code)
    try:
        output.deliver(report, options, sys.stderr)
    except UsageError as error:  # a report that cannot be stored or shown does not change the verdict
        complain(error)
    except Exception as error:
        complain(say("the report could not be shown ({error!r})", error=error))
    if not report.go:
        _tell_the_kubelet([finding for finding in problems(report) if finding.status in FAIL_ON[options.fail_on]])
    elif report.waiver and options.format in ("table", "markdown"):
        complain(say("launching {reason}", reason=report.waiver))
    return code


def _tell_the_kubelet(blocking: Sequence["Finding"]) -> None:
    lines = [say("mxpreflight: no-go")]
    for each in blocking:
        line = say("{topic}: {text}", topic=each.check, text=each.message)
        lines.append(say("{problem}. Fix: {fix}", problem=line, fix=each.fix) if each.fix else line)
    text = "".join(f"{door.line(line)}\n" for line in lines)
    with (
        contextlib.suppress(OSError),
        open(os.open(TERMINATION_LOG, os.O_WRONLY | os.O_TRUNC | os.O_NONBLOCK), "wb") as log,
    ):
        log.write(text.encode(errors="replace")[:4096])  # the kubelet's limit


def _lenient(latest: "Round", options: Options) -> "Round":
    """A command that is no known server is blocked only by what --require and --pinned add to the problems."""
    from mxpreflight.cli import rounds
    from mxpreflight.deadline import Deadline
    from mxpreflight.reports.report import FAIL_ON
    from mxpreflight.request import Request
    from mxpreflight.run.selection import Filter

    examination, selection = latest.examination, Filter(options.only, options.ignore)

    def blocking(results: "Results", ids: frozenset[str]) -> set[tuple[str, str | None, str]]:
        findings = [each for id in ids for each in results.findings[id] if each.status in FAIL_ON[options.fail_on]]
        heeded = [each for each in findings if selection.shows(each) and not selection.hides(each)]
        return {(each.check, each.subject, each.status) for each in heeded}

    if latest.report.go or any(each.engine for each in (examination.invocation, *examination.described)):
        return latest
    if any(each.check == "launch.container" and each.status == "fail" for each in latest.report.findings):
        return latest
    if examination.request != (bare := Request(options.depth, python=options.python)):
        # The host remembers its answers, so nothing is read twice.
        again = examination._replace(request=bare, deadline=Deadline.after(GRACE_SECONDS / 2))
        without = rounds.run(again, latest.plugins, selection)[2]
        finished = without.finished & latest.results.finished
        if blocking(latest.results, finished) - blocking(without, finished):
            return latest
    waiver = say("in spite of the problems: this command is not a known server, so it is not blocked")
    return latest._replace(report=latest.report._replace(go=True, waiver=waiver))


def become(words: Sequence[str], env: dict[bytes, bytes] | None = None) -> int:
    """Replace this process, as `env` would. Returns a shell's status where that fails."""
    from mxpreflight.host.system import original_environment

    env = env or original_environment()
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and exec would keep that
        signal.signal(number, signal.SIG_DFL)
    folders = [""] if "/" in words[0] else os.get_exec_path()
    refusal = OSError(errno.ENOENT, say("command not found"))
    for path in (os.path.join(folder, words[0]) for folder in folders if words[0]):
        signals.raise_if_stopped()
        try:
            os.execve(path, list(words), env)
        except OSError as error:
            if error.errno == errno.ENOEXEC:  # a script with no #! line
                os.execve("/bin/sh", ["/bin/sh", path, *words[1:]], env)
            if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                refusal = error
    complain(say("{topic}: {text}", topic=words[0], text=refusal.strerror))
    return 127 if refusal.errno == errno.ENOENT else 126
