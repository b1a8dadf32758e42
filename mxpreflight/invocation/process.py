"""What a command inherits, and what is learnt on the way to the server."""

import contextlib
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, cast

from mxpreflight.errors import Unknown
from mxpreflight.host import Host, system
from mxpreflight.invocation.resolved import COMPUTED, Aspect
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

if TYPE_CHECKING:
    from mxpreflight.host.described import Described

MAX_WRAPPERS = 16
MAX_SCRIPT = 64 << 10
MAX_NESTING = 32
MAX_INCLUDES = 8
MAX_STEPS = 10_000
MAX_EXPANDED = 2 << 20
MAX_TEXT = 1 << 20

UNLIMITED = float("inf")
CAP_SYS_RESOURCE = 24

UNDECIDED = say("whether the command runs depends on a condition that only the shell can decide")

Limits = Mapping[str, tuple[float, float]]


class Unreadable(Exception):
    """The command cannot be followed from here on. The reason completes "the command was not followed because"."""


class Failed(Exception):
    """The present command certainly fails."""


class Loose(str):
    """A computed word that may turn out to be several words, or none."""


class Process(NamedTuple):
    """What a program is started with."""

    env: Mapping[str, str]
    cwd: str
    limits: Limits
    login: bool = False
    sourced: bool = False  # something that we cannot read may have set any variable
    activated: bool = False  # the same, by something that is taken to leave a script's own settings alone


class Server(NamedTuple):
    engine: str
    entry: str
    arguments: tuple[str, ...]


class Started(NamedTuple):
    """A program that the command starts, and the doubts raised before it."""

    argv: tuple[str, ...]
    process: Process
    doubts: Mapping[Aspect, str]
    server: Server | None = None
    in_script: bool = False
    place: str | None = None
    beside: frozenset[int] = frozenset()  # the positions in `Trail.started` of those certainly still running
    stdin: str | None = None
    written: Mapping[str, str] = {}
    beside_doubt: str | None = None


AskCards = Callable[[Sequence[str], Mapping[str, str]], str]  # what a command prints, or ValueError
Follow = Callable[["Trail", Sequence[str], Process, bool], bool | None]


class Trail:
    """Everything met while following one command, across all of its shells."""

    def __init__(
        self, host: Host, follow: Follow, cards: AskCards | None, *, forgiving: bool = False, wary: bool = False
    ) -> None:
        self.host, self.cards = host, cards
        self.follow = follow  # a script's commands may start further shells
        self.wary = wary  # take `source`, `eval` and a profile to change all that they can
        self.unread: str | None = None  # the first of those that was met
        self.assumed: str | None = None  # the first default that was taken, though an image may set its variable
        self.forgiving = forgiving  # carry on past `stops`, to learn whether they keep a server from starting
        self.started: list[Started] = []
        self.doubts: dict[Aspect, str] = {}
        self.notes: list[str] = []
        self.lost = False  # a note says why no server was reached
        self.stops: list[Trouble] = []  # each step that certainly fails
        self.started_before_stop = 0
        self.rejected: list[Trouble] = []  # what a shell or the kernel refuses to run
        self.remarks: list[Trouble] = []  # what is amiss, though a server may start
        self.exit: Trouble | None = None  # where a script that names a server certainly gives up
        self.started_before_end = 0  # before `exit`, or the last of `rejected`
        self.mentions = 0  # the lines of script files that name a server
        self.hidden = False  # a program that we do not know is given what looks like a server's command
        self.made: set[str] = set()  # the names in the paths that a harmless command, such as mkdir, may have made
        self.folders: set[str] = set()  # the paths given to mkdir
        self.written: dict[str, str] = {}  # the text of the files that the command has written, by path
        self.changed: set[str] = set()  # the names of the files given to a program that may change them
        self.changed_modes: set[str] = set()  # the names of the files given to chmod
        self.works = False  # it has started something that stays, as a Ray worker does
        self.touched: list[str] = []  # paths that may have been removed
        self.undecided = 0  # how many conditions around the present command could go either way
        self.diverted = False  # under such a condition, the script may have ended
        self.waiting = False  # in a `while` loop, which may go round until the machine changes
        self.running: frozenset[int] = frozenset()  # positions in `started` of the jobs that certainly still run
        self.may_stop: str | None = None  # why one of those may have been ended after all
        self.place: str | None = None  # of the present command
        self.stdin: str | None = None  # what the present command is fed, where that is known
        self.shell: str | None = None  # the dialect of the shell that starts the present command
        self.subshells = 0
        self.includes = 0
        self.text = 0
        self.nesting = 0
        self.steps = 0
        self.expanded = 0

    def doubt(self, why: str, *aspects: Aspect) -> None:
        for aspect in aspects:
            self.doubts.setdefault(aspect, why)

    def run_unread(self, why: str) -> None:
        """Something that we cannot read runs in the shell itself."""
        self.doubt(why, "environment", "packages")
        self.unread = self.unread or why

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def remark(self, trouble: Trouble) -> None:
        if trouble not in self.remarks and not self.undecided:
            self.remarks.append(trouble)

    def spend(self, steps: int = 0, characters: int = 0, text: int = 0) -> None:
        self.steps += steps
        self.expanded += characters
        self.text += text
        if self.steps > MAX_STEPS:
            raise Unreadable(say("it runs more than {most:,} commands first", most=MAX_STEPS))
        if self.expanded > MAX_EXPANDED:
            raise Unreadable(say("its words expand to more than {most} MiB", most=MAX_EXPANDED >> 20))
        if self.text > MAX_TEXT:
            raise Unreadable(say("its scripts are longer than {most} MiB in all", most=MAX_TEXT >> 20))

    @contextlib.contextmanager
    def including(self, keep_note: bool) -> Iterator[None]:
        """A further script. Where it raises Unreadable, the one that includes it can go on."""
        before = self.nesting, self.undecided, self.waiting, self.subshells, self.place
        self.includes += 1
        try:
            if self.includes > MAX_INCLUDES:
                keep_note = True
                raise Unreadable(say("its scripts include each other more than {most} deep", most=MAX_INCLUDES))
            yield
        except Unreadable as error:
            if keep_note:
                self.note_unreadable(error)
            self.nesting, self.undecided, self.waiting, self.subshells, _ = before
            raise
        finally:
            self.includes -= 1
            self.place = before[-1]

    def note_unreadable(self, reason: object) -> None:
        if not self.servers():
            if not self.lost:
                note = say("the command was not followed to a server, because {reason}", reason=reason)
                self.note(placed(note, self.place))
            self.lost = True
        elif self.mentions > len({each.place for each in self.servers()}):
            self.note(
                say("the command was not followed past {place}, because {reason}", place=self.place, reason=reason)
            )

    def record_stop(self, trouble: Trouble) -> None:
        if not self.servers():
            self.stops.append(trouble.but(place=self.place))
            self.started_before_stop = len(self.started)

    def stop(self, trouble: Trouble) -> None:
        """Record a step that certainly fails. Raises Failed, unless we are looking past such steps."""
        self.record_stop(trouble)
        if not self.forgiving:
            raise Failed

    def reject(self, trouble: Trouble) -> None:
        """Record a script that its shell gives up on."""
        self.rejected.append(trouble)
        self.started_before_end = len(self.started)

    def refuse(self, trouble: Trouble) -> None:
        """Record a script that cannot be run at all, and raise Failed."""
        self.reject(trouble.but(doubt=UNDECIDED if self.undecided or self.diverted else None))
        raise Failed

    def refuse_limit(self, program: str, name: str, soft: float, hard: float, old_hard: float) -> None:
        wanted = soft if hard == old_hard else max(soft, hard)
        if wanted == UNLIMITED:
            case = "unlimited-size" if name == "memlock" else "unlimited"
        else:
            case = "size" if name == "memlock" else ""
        trouble = Trouble("limit", case=case, program=program, name=name, wanted=wanted, hard=old_hard)
        if old_hard == UNLIMITED or (name == "nofile" and wanted == UNLIMITED):  # the kernel never allows that
            self.stop(trouble.but(remedy="lower"))
        else:
            self.stop(trouble.but(value=-1 if wanted == UNLIMITED else wanted))

    def kind(self, path: str) -> str | None:
        """What `Host.kind` will say once the earlier commands have run, or `unknown`."""
        path = path.rstrip("/") or "/"
        if COMPUTED in path or path.startswith(("/proc/self/", "/dev/fd/", "/dev/std", "/dev/tcp/", "/dev/udp/")):
            return "unknown"
        if os.path.normpath(path) in self.written:
            return "unknown" if self.written[os.path.normpath(path)] == COMPUTED else "file"
        plain = os.path.normpath(path) + "/"
        if any(COMPUTED in other or plain.startswith(f"{other}/") for other in self.touched):
            return "unknown"
        try:
            kind = self.host.kind(path)
        except (OSError, Unknown):
            return "unknown"
        # Earlier commands are taken to add files. Links hide which paths they add, so the last name alone counts.
        made = any(COMPUTED in name or name == base_name(plain[:-1]) for name in self.made)
        return "unknown" if kind is None and (made or self.doubts.keys() - {"processes"}) else kind

    def identity(self) -> Mapping[str, str]:
        """`system.identity` as a script sees it. A described container shares only the kernel with this host."""
        own = self.host.ask(system.identity)
        if not self.host.is_described:
            return own
        container = cast("Described", self.host).container
        user = container.user.partition(":")[0]  # without one, the image decides
        has_our_name = container.network == "host" and not container.own_names
        return own | {
            "uid": user if user.isdecimal() else COMPUTED,
            "hostname": own["hostname"] if has_our_name else COMPUTED,
        }

    def start(self, started: Started) -> None:
        if self.undecided or self.diverted:
            if any((other.argv, other.process) == (started.argv, started.process) for other in self.servers()):
                return  # a retry
            started = started._replace(doubts={**started.doubts, "start": UNDECIDED})
        self.may_stop = self.may_stop if self.running else None
        started = started._replace(beside_doubt=self.may_stop)
        self.started.append(
            started._replace(place=self.place, beside=self.running, stdin=self.stdin, written=dict(self.written))
        )

    def servers(self) -> list[Started]:
        return [started for started in self.started if started.server]


def base_name(word: str) -> str:
    return word.rpartition("/")[2]


def shown(word: str) -> str:
    """A name or path fit for a message: ASCII, on one line and short."""
    return ascii(word.replace(COMPUTED, "..."))[1:-1][:120]


def placed(text: str, place: str | None) -> str:
    return say("{place}: {text}", place=place, text=text) if place else text


def may_set_limit(host: Host, name: str, old_hard: float, soft: float, hard: float) -> bool | None:
    """Whether setrlimit(2) would succeed; None where that cannot be read."""
    if soft > hard:
        return False
    if name == "nofile":
        ceiling = host.value("/proc/sys/fs/nr_open") or ""
        if hard == UNLIMITED or (ceiling.isdecimal() and hard > int(ceiling)):
            return False
    if hard <= old_hard:
        return True
    for line in (host.value("/proc/self/status") or "").splitlines():
        if line.startswith("CapEff:"):
            if not int(line.split()[1], 16) >> CAP_SYS_RESOURCE & 1:
                return False
            # The kernel wants the capability in the first user namespace, which maps every id.
            users = host.value("/proc/self/uid_map")
            return users is None or users.split() == ["0", "0", "4294967295"]
    return None
