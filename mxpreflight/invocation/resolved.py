"""A command with its wrappers peeled off."""

from collections.abc import Iterator, Mapping
from typing import Literal

from mxpreflight.errors import Unknown, if_known
from mxpreflight.invocation import engines
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

# Stands in a word or a variable for a part that only a shell could compute. No real argument can hold it.
COMPUTED = "\0"

SEARCH_PATHS = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH")

Aspect = Literal["environment", "packages", "files", "processes", "arguments", "start"]


class Environment(Mapping[str, str]):
    """The server's variables. Reading one that only a shell could compute makes the check `unknown`."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = dict(values)
        self.asked: set[str] = set()  # a snapshot keeps the values of these

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        if f"{COMPUTED}REDACTED" in self._values[name]:
            raise Unknown(say("the snapshot does not hold the value of {name}", name=name))
        if COMPUTED in self._values[name]:
            raise Unknown(say("only the shell can compute {name}", name=name))
        return self._values[name]

    def __contains__(self, name: object) -> bool:
        return name in self._values

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def known_value(self, name: str) -> str:
        """Empty where the variable is not set, or its value is not known."""
        return if_known(lambda: self.get(name)) or ""

    def entries(self, name: str) -> tuple[list[str], bool]:
        """The known entries of a search path, and whether they are all of it."""
        self.asked.add(name)
        every = self._values[name].split(":") if name in self._values else []
        known = [entry for entry in every if COMPUTED not in entry]
        return known, len(known) == len(every)

    def known(self) -> dict[str, str]:
        """The variables whose values are certain, and the known entries of the search paths."""
        known = {name: value for name, value in self._values.items() if COMPUTED not in value}
        for name in SEARCH_PATHS:
            if name in self._values and name not in known and (entries := self.entries(name)[0]):
                known[name] = ":".join(entries)
        return known


class Invocation(NamedTuple):
    """What will really run, as the server will have it. With no launch named, the container's own settings."""

    words: tuple[str, ...]  # as given after `--`
    argv: tuple[str, ...]  # the server's own command, or else the first real one; a word may hold COMPUTED
    engine: str | None  # its name. None: not a server that we know
    entry: str | None  # "serve", or the module that `python -m` runs
    arguments: tuple[str, ...]  # what the engine's own parser is given
    env: Environment
    cwd: str  # may hold COMPUTED
    limits: Mapping[str, tuple[float, float]]  # soft and hard memlock, nofile and nproc, after any `ulimit`
    doubts: Mapping[Aspect, str]  # what the command may change before the server starts, and why we think so
    login: bool = False  # a login shell's profile may add variables, though it runs before the command's own
    problems: tuple[tuple[str, str], ...] = ()  # the troubles as message and fix, for plugins
    notes: tuple[str, ...] = ()  # what could not be interpreted
    troubles: tuple[Trouble, ...] = ()  # what certainly stops the command early
    in_script: bool = False  # `argv` is one step of a shell's script
    unread: str | None = None  # a `source`, `eval` or profile, which may have changed any variable and the folder
    servers: tuple["Invocation", ...] = ()  # every server that the command starts, this one first
    at_once: frozenset[int] = frozenset()  # the positions in `servers` of those that certainly run beside this one
    place: str | None = None  # where `argv` is written, such as `start.sh:12`
    steps: tuple["Invocation", ...] = ()  # the other programs that the command starts
    stdin: str | None = None  # the here-document or piped text that `argv` is given; may hold COMPUTED
    written: Mapping[str, str] = {}  # the text of the files that the command writes first, by path; may hold COMPUTED
    remarks: tuple[Trouble, ...] = ()  # what is amiss in the command's scripts, though a server may start
    beside_doubt: str | None = None  # why an earlier server of `at_once` may have ended when this one starts

    @property
    def kind(self) -> engines.EngineKind | None:
        """What is known of the launch's engine."""
        return engines.known()[self.engine] if self.engine else None

    @property
    def kinds(self) -> tuple[engines.EngineKind, ...]:
        """The launch's engine or, with none named, each that a launch could have."""
        return (self.kind,) if self.kind else self.all_kinds

    @property
    def all_kinds(self) -> tuple[engines.EngineKind, ...]:
        return tuple(engines.known().values())

    def may_import(self, package: str) -> bool:
        """Whether the launch runs the code of that engine's package or, with none named, could."""
        return any(kind.name == package for kind in self.kinds)
