"""Reading from the model's mount, which may be slow or hung, without holding up the rest of the run."""

import contextlib
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from mxpreflight.deadline import Deadline
from mxpreflight.errors import Unknown
from mxpreflight.host import Host
from mxpreflight.messages import say

T = TypeVar("T")

MOST_THREADS = 16
MOST_SECONDS = 300


class MountTimer:
    """The time for one step. Two in a row, such as the folder and then the weights, end inside the run's deadline."""

    def __init__(self, host: Host, path: str) -> None:
        self._seconds = min(host.longest / 2, MOST_SECONDS)
        self._deadline, self._path = Deadline.after(self._seconds), path

    def call(self, work: Callable[[], T]) -> T:
        """The result of `work`. Raises Unknown when the time is up."""
        try:
            return self._deadline.call(work)
        except TimeoutError:
            raise Unknown(
                say("{path} did not answer in {seconds:.2g} s; see --timeout", path=self._path, seconds=self._seconds)
            ) from None

    def all(self, found: Iterable[T]) -> list[T]:
        """All that a generator which reads from the mount gives."""
        return self.call(lambda: list(found))

    def each(self, read: Callable[[str], T], names: Sequence[str]) -> dict[str, T | Exception]:
        """What `read` gave or raised for each name, or Unknown for those that the time did not reach."""
        waiting = deque(names)
        done: dict[str, T | Exception] = {}

        def take_turns() -> None:
            with contextlib.suppress(IndexError):  # none is left
                while self._deadline.left:
                    name = waiting.popleft()
                    try:
                        done[name] = read(name)
                    except Exception as error:
                        done[name] = error

        self._deadline.gather([take_turns] * min(MOST_THREADS, len(names)))
        in_time = dict(done)
        late = Unknown(
            say(
                "{path} is slow: {unread} of {files} files were not read in {seconds:.2g} s; see --timeout",
                path=self._path,
                unread=len(names) - len(in_time),
                files=len(names),
                seconds=self._seconds,
            )
        )
        return {name: in_time.get(name, late) for name in names}
