"""Work in a forked child, under a deadline that nothing in the child can defeat.

A thread cannot be timed out while it holds the interpreter's lock, as one stuck in a regular expression does.
Whatever the work does to its process, and however it ends, the parent is still as it was started.
"""

import contextlib
import fcntl
import os
import select
import signal
import time
from collections.abc import Callable
from typing import NoReturn

from mxpreflight.cli import signals
from mxpreflight.cli.door import leave
from mxpreflight.records import NamedTuple

Work = Callable[[Callable[[int], None]], int]  # is given a way to tell its verdict early, and returns an exit code


class Ending(NamedTuple):
    code: int | None  # the last that the child told
    hung: bool


def supervised(work: Work, seconds: float, *, afterwards: float, deep: bool) -> Ending:
    """`afterwards` is the time for printing, once the verdict is told. Raises OSError where no child can start."""
    reaping = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # if ignored, no child's status could be read
    try:
        answers, answering = os.pipe()
        lifeline, held = os.pipe()
        child = os.fork()
        if child == 0:
            os.close(held)
            _in_child(work, answering, lifeline)
        os.close(answering)
        os.close(lifeline)
        try:
            return _listen(answers, seconds, afterwards)
        finally:
            os.close(answers)
            _dismiss(child, deep=deep)
            os.close(held)
    finally:
        signal.signal(signal.SIGCHLD, reaping)


def _in_child(work: Work, answering: int, lifeline: int) -> NoReturn:
    def tell(code: int) -> None:
        os.write(answering, bytes([0, code]))

    try:
        os.setsid()
        # If the parent is killed, the kernel ends us with SIGIO, whatever we are stuck in.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # stdin is the server's
        os.write(answering, bytes([1, work(tell)]))
    finally:
        leave(0)


def _listen(answers: int, seconds: float, afterwards: float) -> Ending:
    waiting = select.poll()  # not select(), which fails with over 1,023 inherited descriptors
    waiting.register(answers, select.POLLIN)
    end, code = time.monotonic() + seconds, None
    while time.monotonic() < end:
        signals.raise_if_stopped()
        if not waiting.poll(100):
            continue
        said = os.read(answers, 2)
        if not said:
            return Ending(code, hung=False)
        is_last, code = said
        if is_last:
            return Ending(code, hung=False)
        end = time.monotonic() + afterwards
    return Ending(code, hung=True)


def _dismiss(child: int, *, deep: bool) -> None:
    """Let it clear up its probes, then end its whole group, with whatever a plugin started."""
    os.kill(child, signal.SIGTERM)
    reaped = _reap(child)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if not reaped:
        _reap(child)
    if os.getpid() == 1:  # its orphans are ours, and the server would inherit them from us
        _reap(-1 if deep else -child)  # deep probes have sweepers outside any group of ours
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _reap(which: int) -> bool:
    """Wait up to a second for a child, or for all that waitpid's `which` covers."""
    end = time.monotonic() + 1
    try:
        while time.monotonic() < end:
            if not os.waitpid(which, os.WNOHANG)[0]:
                time.sleep(0.002)
    except ChildProcessError:
        return True
    return False
