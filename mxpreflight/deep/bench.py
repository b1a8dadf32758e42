"""Running a probe as the server would run."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from mxpreflight.deep import endings
from mxpreflight.deep.endings import Ended
from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.memory import Memory
from mxpreflight.host import Host, probe
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.text import GIB

T = TypeVar("T")
R = TypeVar("R")

PATIENCE = 90.0  # for any one step; a healthy MetaX card has taken 21 s to start
TORCH_MEMORY = GIB  # allowed for a process that loads torch; a CPU build with LMCache takes a third of it
LOADER_VARIABLES = ("LD_", "PYTHON")


class Role(NamedTuple):
    """What sets one process of a probe apart."""

    env: Mapping[str, str | None] = {}  # None unsets a variable
    arguments: Mapping[str, Any] = {}


class Bench(NamedTuple):
    host: Host
    invocation: Invocation
    memory: Memory | None

    def run(
        self,
        name: str,
        arguments: Mapping[str, Any],
        members: Sequence[Role] = (Role(),),
        *,
        python: str | None = None,
        patience: float | None = None,
        steps: float = 4,
        without: Sequence[str] = (),
    ) -> Ended:
        """Run a probe. It may be silent for `patience` seconds at a time, and take `steps` times that in all."""
        patience, cwd = patience or PATIENCE, self.invocation.cwd
        memlock, _ = self.invocation.limits["memlock"]
        team = {
            "members": [{"env": dict(member.env), "arguments": dict(member.arguments)} for member in members],
            "patience": patience,
            "memlock": -1 if math.isinf(memlock) else int(memlock),
        }
        outcome = probe(
            self.host,
            name,
            {**arguments, "team": team},
            env={key: value for key, value in self.invocation.env.known().items() if key not in without},
            seconds=patience * steps + 5,
            python=python,
            cwd=cwd if COMPUTED not in cwd and self.host.kind(cwd) == "folder" else None,
        )
        return endings.read(outcome, len(members))

    def doubt(self, *prefixes: str) -> str | None:
        """Why a probe may fail where the server will not: it lacked a variable of the loader, or with such a prefix."""
        env = self.invocation.env
        for name in env:
            # A token opens only other hosts, which no probe asks, and a snapshot masks it.
            if name.startswith((*LOADER_VARIABLES, *prefixes)) and not is_secret(name):
                _, whole = env.entries(name)
                if not whole:
                    return say("it was tried without what the shell computes of {name}", name=name)
        return None

    def room_for(self, processes: int, each: int = TORCH_MEMORY) -> int:
        """How many processes fit in memory. Fewer than `processes` is Unknown: a group's OOM kill takes us too."""
        if self.memory is None:
            return max(processes, 2)
        if self.memory.headroom < processes * each:
            raise Unknown(
                say(
                    "{free:size} of memory is free, too little to try this safely with {processes:plural process}",
                    free=self.memory.headroom,
                    processes=processes,
                )
            )
        return self.memory.headroom // each


@fact
def bench(host: Host, invocation: Invocation, memory: Memory | None) -> Bench:
    return Bench(host, invocation, memory)


def side_by_side(work: Callable[[T], R], items: Iterable[T], most: int = 16) -> list[R]:
    with ThreadPoolExecutor(most) as pool:
        return list(pool.map(work, items))
