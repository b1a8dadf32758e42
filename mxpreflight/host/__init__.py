"""The only door to the machine.

A *reader* is a function of this package, registered with `@reader("name")`, that touches the machine and returns plain
JSON values. Everything else asks through `Host.ask`, which remembers each answer. Those answers are a snapshot, and a
replaying host serves them again.
"""

import contextlib
import itertools
import json
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from mxpreflight.errors import Unknown
from mxpreflight.host import children, files, readers
from mxpreflight.host.readers import Question
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

if TYPE_CHECKING:
    from mxpreflight.host.overlay import Overlay

T = TypeVar("T")
Answer = dict[str, Any]  # {"value": ...}, {"errno": ..., "error": ...} or {"unknown": ...}
Key = tuple[str, str]  # a question's topic and manner

TOOL_SECONDS = 8.0


class Outcome(NamedTuple):
    """How a child process ended."""

    code: int | None  # None: it was abandoned at its deadline. Negative: the signal that killed it
    out: str
    err: str
    seconds: float  # its deadline

    @property
    def trouble(self) -> str | None:
        """What went wrong, worded to follow the program's name."""
        if self.code is None:
            return say("did not answer in {seconds:g} s", seconds=self.seconds)
        if self.code == 0:
            return None
        ending, lines = children.describe_exit(self.code), (self.err.strip() or self.out.strip()).splitlines()
        return say("{ending}: {line}", ending=ending, line=lines[-1].strip()[:300]) if lines else ending

    @property
    def records(self) -> list[dict[str, Any]]:
        """What a probe said before it ended, however it ended."""
        said = []
        for line in self.out.splitlines():
            with contextlib.suppress(ValueError):  # a killed probe can leave half a line
                said.append(json.loads(line))
        return [record for record in said if isinstance(record, dict)]


class Host:
    """The machine. Each question is put once, however many threads ask it."""

    def __init__(self, patience: float = 1, longest: float = float("inf")) -> None:
        self._answers: dict[Key, tuple[Question, Answer]] = {}
        self._locks: dict[Key, threading.Lock] = {}  # in the order of asking
        self._turns: dict[str, Iterator[int]] = {}
        self.longest = longest  # seconds that anything may take, so that it ends before the whole run is cut off
        self._children = children.Children(patience, longest)
        self.is_described = False  # it answers for a container that does not exist yet
        self.overlay: Overlay | None = None  # changes that are being tried on the launch

    def read(self, path: str, limit: int = files.READ_LIMIT) -> str:
        """A file's text. Raises OSError, also past `limit` bytes."""
        return self.ask(files.read, path, limit=limit)

    def value(self, path: str) -> str | None:
        """The stripped text of a small file such as those in sysfs, or None where it cannot be read."""
        try:
            return self.read(path).strip()
        except OSError:
            return None

    def names(self, folder: str) -> list[str]:
        """A folder's entries, sorted; empty where there is no such folder. Raises OSError where it cannot be read."""
        return self.ask(files.names, folder)

    def kind(self, path: str) -> str | None:
        """`file`, `folder`, `device` or `other`, through links; None where there is nothing."""
        return self.ask(files.kind, path)

    def run(self, argv: Sequence[str], env: Mapping[str, str], seconds: float = TOOL_SECONDS) -> Outcome:
        """Run a program, and abandon it at the deadline. Raises OSError where it cannot be started."""
        return Outcome(**self.ask(self._children.run, list(argv), env=dict(env), seconds=seconds))

    def start(self, argv: Sequence[str], env: Mapping[str, str]) -> Callable[[], Outcome]:
        """Begin `run` now. The function returned waits for its outcome."""
        in_background(lambda: self.run(argv, env))
        return lambda: self.run(argv, env)

    def ask(self, reader: Callable[..., T], *question: Any, **how: Any) -> T:
        """Call a reader, once for each set of arguments. A snapshot knows the answer by `question`; see `replay`."""
        return self._put(reader, Question(readers.name_of(reader), question, how))

    def _put(self, reader: Callable[..., T], question: Question) -> T:
        key = (question.topic, question.manner)
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._answers:
                self._answers[key] = (question, self._answer(reader, question))
        _, answer = self._answers[key]
        if "errno" in answer:
            raise OSError(answer["errno"], answer["error"], answer.get("path"))
        if "unknown" in answer:
            raise Unknown(answer["unknown"])
        value: T = answer["value"]
        return value

    def _answer(self, reader: Callable[..., Any], question: Question) -> Answer:
        try:
            return {"value": reader(*question.of, **question.how)}
        except OSError as error:
            return {"errno": error.errno, "error": error.strerror or str(error), "path": error.filename}
        except Unknown as error:
            return {"unknown": str(error)}

    def _asked(self) -> list[tuple[Question, Answer]]:
        return [self._answers[key] for key in list(self._locks) if key in self._answers]

    def answers(self) -> dict[str, Answer]:
        """The first answer on each topic."""
        return {question.topic: answer for question, answer in reversed(self._asked())}

    def reopen(self) -> None:
        self._children = children.Children(self._children.patience, self._children.longest)

    def close(self) -> None:
        """Kill and reap every child that is still there."""
        self._children.close()


def sample(host: Host, reader: Callable[..., T], *question: Any, **how: Any) -> T:
    """`Host.ask` for what changes, such as a process's counters: each call asks afresh. A replay keeps their order."""
    asked = Question(readers.name_of(reader), question, how)
    turn = next(host._turns.setdefault(asked.topic, itertools.count(1)))
    return host._put(reader, asked._replace(turn=turn))


def probe(
    host: Host,
    name: str,
    arguments: Mapping[str, Any],
    *,
    env: Mapping[str, str],
    seconds: float,
    python: str | None = None,
    cwd: str | None = None,
) -> Outcome:
    """Run `probes/<name>.py` under `python`, or under our own interpreter with our own libraries."""
    how = {"env": dict(env), "seconds": seconds, "cwd": cwd}
    return Outcome(**host.ask(host._children.probe, name, dict(arguments), python, **how))


def ask_python(host: Host, python: str, script: str, env: Mapping[str, str]) -> Outcome:
    """Put our one question to an interpreter. A snapshot knows the answer by the interpreter and its PYTHONPATH."""
    return Outcome(**host.ask(host._children.python, python, env.get("PYTHONPATH", ""), script=script, env=env))


def which(host: Host, program: str, folders: Iterable[str]) -> str | None:
    """The first executable file of that name in `folders`."""
    paths = (os.path.join(folder, program) for folder in folders)
    return next((path for path in paths if host.ask(files.executable, path)), None)


def in_background(work: Callable[[], object]) -> None:
    """Get remembered work under way. Whoever asks for it later sees its result or its error, or does it then."""

    def quietly() -> None:
        with contextlib.suppress(Exception):
            work()

    with contextlib.suppress(RuntimeError):  # the pids limit allows no more threads
        threading.Thread(target=quietly, daemon=True).start()
