"""Work that may never return. It runs in daemon threads, which are left behind when the time is up."""

import contextlib
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

T = TypeVar("T")

PATIENCE = 0.01  # how long the queue may stand still before another worker joins


class Deadline(NamedTuple):
    end: float  # on the monotonic clock

    @classmethod
    def after(cls, seconds: float) -> "Deadline":
        return cls(time.monotonic() + seconds)

    @property
    def left(self) -> float:
        return max(0.0, self.end - time.monotonic())

    def at_most(self, seconds: float) -> "Deadline":
        return min(self, Deadline.after(seconds))

    def call(self, work: Callable[[], T]) -> T:
        """The result of `work`, or what it raised, or TimeoutError."""
        results: list[Any] = []

        def attempt() -> None:
            try:
                results.append(work())
            except BaseException as error:  # sys.exit() in a plugin ends only the plugin
                results.append(error if isinstance(error, Exception) else RuntimeError(repr(error)))

        self.gather([attempt])
        if not results:
            raise TimeoutError(say("it did not finish in time"))
        if isinstance(results[0], Exception):
            raise results[0]
        result: T = results[0]
        return result

    def gather(self, jobs: Sequence[Callable[[], None]], tick: Callable[[], None] = lambda: None) -> None:
        """Run jobs that raise nothing. One worker takes them in turn; others join only while it is held up."""
        queue, finished, done = deque(jobs), [], threading.Event()

        def work() -> None:
            with contextlib.suppress(IndexError):
                while self.left:
                    job = queue.popleft()
                    job()
                    finished.append(job)
                    if len(finished) == len(jobs):
                        done.set()

        waiting, workers = len(queue), 0
        while jobs and self.left:
            if queue and len(queue) == waiting:
                try:
                    threading.Thread(target=work, daemon=True).start()
                    workers += 1
                except RuntimeError:  # the pids limit allows no more threads
                    if not workers:
                        work()
            waiting = len(queue)
            if done.wait(min(self.left, PATIENCE if queue else 0.1)):
                return
            tick()
