"""Two looks at a server's processes, and what changed between them."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight.deadline import Deadline
from mxpreflight.errors import Unknown
from mxpreflight.host import Host, processes, sample
from mxpreflight.host.stacks import python_stack
from mxpreflight.inspection import stacks
from mxpreflight.inspection.discovery import is_titled
from mxpreflight.inspection.stacks import Phase, Stack, StackFrame
from mxpreflight.invocation import engines
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

Counters = Mapping[str, Any]  # of one process, as `processes.tree` gives them
Socket = Mapping[str, Any]

STACK_SECONDS = 3
BUSY = 0.2  # of one processor
# Below these in a second, a change is that of a heartbeat or of a line of the log.
LEAST_FAULTS = 50
LEAST_BYTES = 2048


class Look(NamedTuple):
    at: float
    processes: Mapping[int, Counters]
    sockets: Sequence[Socket]
    groups: Mapping[str, Mapping[str, Any]]
    stacks: Mapping[int, Stack]
    no_stacks: str | None  # why there are none


def look(host: Host, pid: int, deadline: Deadline, *, with_stacks: bool) -> Look:
    tree = sample(host, processes.tree, pid)
    groups = {each["group"]: each for each in sample(host, processes.throttling, pid)}
    members = {each["pid"]: each for each in tree["processes"]}
    found: dict[int, Stack] = {}
    reasons: dict[int, str] = {}
    seconds = min(STACK_SECONDS, deadline.left / 5)

    def read_stack(member: int) -> None:
        try:
            found[member] = tuple(StackFrame(*each) for each in sample(host, python_stack, member, seconds=seconds))
        except (Unknown, OSError) as error:
            reasons[member] = str(error)

    wanted = [each for each in members if with_stacks and (each == pid or is_titled(members[each]["name"]))]
    deadline.gather([functools.partial(read_stack, each) for each in wanted])
    reason = reasons[min(reasons)] if reasons else say("--no-probes leaves py-spy out")
    return Look(tree["at"], members, tree["sockets"], groups, dict(found), None if found else reason)


def _names_a_rank(title: str) -> bool:
    return any(re.match(name, title) for kind in engines.known().values() for name in kind.rank_names)


class Watched(NamedTuple):
    """One process over the interval."""

    before: Counters | None  # None: it started meanwhile
    now: Counters
    seconds: float
    earlier_stack: Stack
    stack: Stack
    gone: bool = False  # then `now` is the last that was seen of it
    is_fork: bool = False  # of a rank, whose title it has inherited

    @property
    def pid(self) -> int:
        return int(self.now["pid"])

    @property
    def label(self) -> str:
        return f"{self.now['name']} (pid {self.pid})"  # verbatim

    @property
    def is_titled(self) -> bool:
        return not self.is_fork and is_titled(self.now["name"])

    @property
    def is_rank(self) -> bool:
        return not self.is_fork and _names_a_rank(self.now["name"])

    @property
    def is_dead(self) -> bool:
        return self.gone or self.now["state"] in ("Z", "X")

    @property
    def is_stopped(self) -> bool:
        """A tracer such as strace stops a process all the time, and it runs in between."""
        states = {self.now["state"], (self.before or {}).get("state")}
        return not self.gone and (states == {"T"} or (states == {"t"} and not self.grown("cpu")))

    @property
    def blocked_threads(self) -> list[dict[str, Any]]:
        """Those that have slept uninterruptibly all the while."""
        return [each for each in self.now["blocked"] if self.before and each in self.before["blocked"]]

    @property
    def blocked_in(self) -> str | None:
        """The kernel function, perhaps unnamed, in which the first of them sleeps."""
        return self.blocked_threads[0]["wchan"] if self.blocked_threads and not self.gone else None

    @property
    def is_busy(self) -> bool:
        """On a crowded machine it may get little of a processor, though it always wants one."""
        return self.grown("cpu") >= BUSY * self.seconds or self.now["state"] == (self.before or {}).get("state") == "R"

    @property
    def phase(self) -> Phase | None:
        return stacks.phase(self.stack)

    @property
    def stays_in(self) -> Phase | None:
        return self.phase if stacks.phase(self.earlier_stack) == self.phase else None

    @property
    def advances(self) -> bool:
        """Using a processor is not enough, since a rank spins while it waits for the others."""
        if self.is_dead:
            return False
        if self.before is None:
            return True
        if self.grown("faults") > LEAST_FAULTS * self.seconds or self.grown("io") > LEAST_BYTES * self.seconds:
            return True
        if not self.is_busy or self.stays_in in ("idle", "joining", "collective", "device"):
            return False
        if self.phase in ("compiling", "loading", "importing") or not self.is_titled:
            return True
        return bool(self.stack and self.earlier_stack) and stacks.calls(self.stack) != stacks.calls(self.earlier_stack)

    @property
    def doing(self) -> str:
        """In a word, for the report's facts and for telling the ranks apart."""
        states = {
            say("dead"): self.is_dead,
            say("stopped"): self.is_stopped,
            say("blocked"): self.blocked_in is not None,
            say("working"): self.advances,
            say("spinning"): self.is_busy,
        }
        return next((word for word, holds in states.items() if holds), say("asleep"))

    def grown(self, counter: str) -> float:
        return float(self.now[counter] - (self.before[counter] if self.before else 0))


class Watch(NamedTuple):
    """A server over the interval."""

    pid: int
    first: Look
    second: Look
    members: Sequence[Watched]

    @classmethod
    def between(cls, pid: int, first: Look, second: Look) -> "Watch":
        seconds, members = second.at - first.at, []
        latest = {**first.processes, **second.processes}
        named_as_ranks = {member for member, now in latest.items() if _names_a_rank(now["name"])}
        for member, now in latest.items():
            before, gone = first.processes.get(member), member not in second.processes
            if before and before["started"] != now["started"]:  # another process has its pid
                now, gone = before, True
            if before and now["state"] == "Z":  # a zombie keeps only the start of its title
                now = {**now, "name": before["name"]}
            earlier_stack, stack = first.stacks.get(member, ()), second.stacks.get(member, ())
            is_fork = member in named_as_ranks and now["parent"] in named_as_ranks
            members.append(Watched(before, now, seconds, earlier_stack, stack, gone=gone, is_fork=is_fork))
        return cls(pid, first, second, members)

    @property
    def seconds(self) -> float:
        return self.second.at - self.first.at

    @property
    def rounded_seconds(self) -> float:
        return round(self.seconds) if self.seconds >= 0.95 else round(self.seconds, 1)

    @property
    def top(self) -> Watched | None:
        """None once it has ended."""
        return next((each for each in self.members if each.pid == self.pid and not each.is_dead), None)

    @property
    def ranks(self) -> list[Watched]:
        return [each for each in self.members if each.is_rank and not each.is_dead]

    def sockets(self, state: str) -> list[Socket]:
        return [each for each in self.second.sockets if each["state"] == state]
