"""Runs a probe in several processes at once, under one that loads nothing and so can say how each of them ended.

A member that has finished keeps what it holds until all have. The first to fail ends the team, and so does a silence
of `patience` seconds. Members are forked before any runtime is loaded, and each record carries its `member`.
"""

import contextlib
import ctypes
import os
import resource
import select
import shutil
import signal
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

Say = Callable[..., None]
PR_SET_PDEATHSIG = 1
PROGRESS, FINISHED = b".", b"!"


def run(say: Say, probe: Say, shared: dict[str, Any], members: list[Any], patience: float, memlock: int) -> None:
    _die_with_parent()
    with contextlib.suppress(ValueError):  # above the hard limit, where the launch's own `ulimit` fails too
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (memlock, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1]))
    with _scratch() as lifeline:
        pulses, pulse = os.pipe()
        alive: dict[int, int] = {}
        for number, member in enumerate(members):
            if not (pid := os.fork()):
                os.close(lifeline)
                _work(say, pulse, number, probe, {**shared, **member["arguments"]}, member["env"])
            alive[pid] = number
        hung = _watch(say, pulses, alive, patience)
        # Unpinning takes time, and the server must find the memory free. One that is stuck may never go.
        _dismiss(set(alive), 1 if hung else patience)


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def _work(
    say: Say, pulse: int, number: int, probe: Say, arguments: dict[str, Any], env: dict[str, str | None]
) -> NoReturn:
    def report(**record: Any) -> None:
        say(member=number, **record)
        os.write(pulse, PROGRESS)

    try:
        _die_with_parent()
        for name, value in env.items():
            os.environ.pop(name, None)
            os.environ.update({} if value is None else {name: value})
        probe(report, **arguments)
        report(finished=True)
        os.write(pulse, FINISHED)
        while True:
            signal.pause()
    except BaseException as error:
        words = " ".join(f"{type(error).__name__}: {error}".split())
        report(error=words[:500], frames=[list(frame) for frame in traceback.extract_tb(error.__traceback__)[-20:]])
    finally:
        os._exit(1)


def _watch(say: Say, pulses: int, alive: dict[int, int], patience: float) -> bool:
    """Wait for the end, and tell whether it was a hang."""
    working, heard = len(alive), time.monotonic()
    while working:
        if select.select([pulses], [], [], 0.02)[0]:
            working -= os.read(pulses, 4096).count(FINISHED)
            heard = time.monotonic()
        elif time.monotonic() - heard > patience:
            say(silent=patience)
            return True
        for pid in list(alive):
            if (status := os.waitpid(pid, os.WNOHANG))[0]:
                say(member=alive.pop(pid), exit=os.waitstatus_to_exitcode(status[1]))
                return False
    return False


def _dismiss(pids: set[int], seconds: float) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    deadline = time.monotonic() + seconds
    while (pids := {pid for pid in pids if not os.waitpid(pid, os.WNOHANG)[0]}) and time.monotonic() < deadline:
        time.sleep(0.002)


@contextlib.contextmanager
def _scratch() -> Iterator[int]:
    """Send new temporary files and caches to a folder that is removed even if this process group is killed.

    A janitor outside the group owns the folder, and removes it when the descriptor yielded here closes.
    """
    waiting, lifeline = os.pipe()
    answer, answering = os.pipe()
    if not (janitor := os.fork()):
        try:
            os.setsid()
            os.close(lifeline)
            folder = tempfile.mkdtemp(prefix="mxpreflight-")
            os.close(answer)
            with contextlib.suppress(OSError):
                os.write(answering, os.fsencode(folder))
                os.read(waiting, 1)
            for _ in range(3):  # a dying member may add a last file
                shutil.rmtree(folder, ignore_errors=True)
        finally:
            os._exit(0)
    os.close(answering)
    try:
        if folder := os.fsdecode(os.read(answer, 4096)):  # empty where nothing is writable
            _mirror(os.path.expanduser("~"), f"{folder}/home")
            os.environ.update(TMPDIR=folder, HOME=f"{folder}/home")
        yield lifeline
    finally:
        os.close(lifeline)
        os.waitpid(janitor, 0)


def _mirror(home: str, copy: str) -> None:
    """Existing settings and compiled caches stay in reach: without them an import could fail that works."""
    os.mkdir(copy)
    with contextlib.suppress(OSError):
        for name in os.listdir(home):
            if name == ".cache":
                _mirror(f"{home}/{name}", f"{copy}/{name}")
            else:
                os.symlink(f"{home}/{name}", f"{copy}/{name}")
