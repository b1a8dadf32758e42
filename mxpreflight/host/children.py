"""Child processes that can be abandoned: one stuck in a driver survives SIGKILL, and must not take us with it."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Mapping
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

OUTPUT_LIMIT = 4 << 20
ERROR_TAIL = 64 << 10
PIPE_BYTES = 1 << 20  # the most that a pipe holds, unless root raises it
REAP_SECONDS = 0.5
PROBE_RUNNER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "probes", "_runner.py")
OUTCOME = {"code": int | None, "out": str, "err": str, "seconds": float}


def describe_exit(code: int) -> str:
    if code >= 0:
        return say("exited with status {code}", code=code)
    return say("was killed by signal {number} ({name})", number=-code, name=signal.strsignal(-code))


class _Output:
    """A child's two streams, in bounded memory: all of stdout, which has the answer, and the end of stderr.

    Nothing waits for a stream to end, since a grandchild may hold it open.
    """

    def __init__(self) -> None:
        self.out, self.err = bytearray(), bytearray()
        self._texts: dict[int, bytearray] = {}
        self._descriptors: list[int] = []
        self._poll = select.poll()  # unlike `select`, it takes descriptors above 1023
        try:
            self.out_end, self.err_end = self._pipe_into(self.out), self._pipe_into(self.err)
        except OSError:
            self.close()
            raise

    def _pipe_into(self, text: bytearray) -> int:
        ours, theirs = os.pipe()
        self._descriptors += [ours, theirs]
        self._texts[ours] = text
        self._poll.register(ours, select.POLLIN)
        return theirs

    @property
    def too_long(self) -> bool:
        return len(self.out) > OUTPUT_LIMIT

    def collect(self, seconds: float) -> None:
        """Take what is there, or what comes within that time."""
        for descriptor, _ in self._poll.poll(seconds * 1000):
            self._texts[descriptor] += os.read(descriptor, PIPE_BYTES)
        del self.err[:-ERROR_TAIL]

    def close(self) -> None:
        for descriptor in self._descriptors:
            os.close(descriptor)


class Children:
    """The processes of one run. Each leads its own session, and holds none of the streams that we were given."""

    def __init__(self, patience: float = 1, longest: float = float("inf")) -> None:
        self.patience = patience  # stretches the deadlines of interpreters, on a machine where they start slowly
        self.longest = longest  # so that a stuck child is reported as that, before the whole run is cut off
        self._running: set[subprocess.Popen[bytes]] = set()
        self._starting: list[list[str]] = []
        self._closed = False

    @reader("run", answer=OUTCOME)
    def run(self, argv: list[str], *, env: Mapping[str, str], seconds: float, cwd: str | None = None) -> dict[str, Any]:
        seconds = min(seconds, self.longest)
        with contextlib.closing(_Output()) as output:
            child = self._spawn(argv, stdout=output.out_end, stderr=output.err_end, env=env, cwd=cwd)
            code = None if self._closed else _wait(child, output, seconds)
            _destroy([child])
            self._running.discard(child)
            output.collect(0)
        if output.too_long:
            raise Unknown(
                say(
                    "{program} wrote more than the {limit:size} that mxpreflight reads",
                    program=argv[0],
                    limit=OUTPUT_LIMIT,
                )
            )
        out, err = output.out.decode(errors="replace"), output.err.decode(errors="replace")
        return {"code": code, "out": out, "err": err, "seconds": seconds}

    def _spawn(self, argv: list[str], **how: Any) -> "subprocess.Popen[bytes]":
        self._starting.append(argv)
        try:
            if self._closed:
                raise Unknown(say("the run had ended"))
            child = subprocess.Popen(argv, stdin=subprocess.DEVNULL, start_new_session=True, **how)
            self._running.add(child)
            return child
        finally:
            self._starting.remove(argv)

    @reader("probe", answer=OUTCOME)
    def probe(
        self, name: str, arguments: dict[str, Any], python: str | None, *, seconds: float, **how: Any
    ) -> dict[str, Any]:
        seconds *= self.patience
        job = {"name": name, "arguments": arguments, "seconds": seconds, "path": None if python else sys.path}
        command = [python, "-B"] if python else [sys.executable, "-B", "-I", "-S"]
        return self.run([*command, PROBE_RUNNER, json.dumps(job)], seconds=seconds, **how)

    @reader("python", answer=OUTCOME)
    def python(self, path: str, search_path: str, *, script: str, env: Mapping[str, str]) -> dict[str, Any]:
        return self.run([path, "-B", "-c", script], env=env, seconds=5 * self.patience)

    def close(self) -> None:
        self._closed = True
        deadline = time.monotonic() + REAP_SECONDS
        while self._starting and time.monotonic() < deadline:  # or a child that has just been forked would be missed
            time.sleep(0.002)
        _destroy(list(self._running))


def _wait(child: "subprocess.Popen[bytes]", output: _Output, seconds: float) -> int | None:
    # Popen.wait(timeout) backs off to 50 ms between looks, which would show in every run.
    started = time.monotonic()
    while child.poll() is None and not output.too_long and (waited := time.monotonic() - started) < seconds:
        output.collect(min(0.01, 0.001 + waited / 20))
    return child.returncode


def _destroy(children: "list[subprocess.Popen[bytes]]") -> None:
    """Kill whole process groups and reap what dies in time. As PID 1, their orphans are ours too."""
    for child in children:
        with contextlib.suppress(OSError):
            os.killpg(child.pid, signal.SIGKILL)
    deadline = time.monotonic() + REAP_SECONDS
    for child in children:
        with contextlib.suppress(ChildProcessError):
            while time.monotonic() < deadline:
                if child.poll() is None or os.waitpid(-child.pid, os.WNOHANG)[0] == 0:
                    time.sleep(0.002)
