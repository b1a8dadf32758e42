"""The launch's pinned memory, at full size and in as many processes as will hold it."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from mxpreflight.deep import Trial
from mxpreflight.deep.bench import PATIENCE, Bench, Role
from mxpreflight.deep.cards import Deck, usable
from mxpreflight.deep.endings import Ended, Step
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, cgroup
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.memory import Memory
from mxpreflight.launch.needs import Needs, Pool
from mxpreflight.messages import listed, say
from mxpreflight.text import GIB, MIB

SLOWEST = 100 * MIB  # a second; mlock was measured at 5 to 17 times that
PROCESS_MEMORY, CONTEXT_MEMORY = 16 * MIB, GIB // 2  # allowed for each rank before it pins anything
ASKED = "requested"  # the pool of --pinned

# How a pool's owner pins it, where that is not by having the runtime allocate it, as LMCache and torch do.
WAYS = {"hicache": "register", "mooncake": "mlock"}


def pinning(facts: Facts, bench: Bench, needs: Needs, memory: Memory) -> Iterator[Trial]:
    pools = [pool for pool in needs.pools if _can_be_tried(pool)]
    if not pools:
        raise Skip(say("nothing is to be pinned; --pinned names an amount"))
    if memory.unread:
        raise Unknown(say("nothing was pinned, because the limit is not known: {reason}", reason=memory.unread))
    try:
        deck = facts.get(Deck)
    except Skip:
        deck = None
    path = _library(deck, facts.get(Libraries), bench) if deck else None
    cards = usable(facts, deck) if deck and path else []
    if deck and path and (not cards or (deck.certain and len(cards) < len(deck.chosen))):
        raise Skip(say("pinning needs the launch's cards, and they are not all free and working"))
    attempt = _Attempt(bench, memory, pools, deck, path, cards)
    trial = attempt.run("allocate")
    # What --pinned is for is not known, so it has to work both ways.
    if trial.ending == "worked" and attempt.calls("register") != attempt.calls("allocate"):
        second = attempt.run("register")
        both = say("{first}, and {second}", first=trial.account, second=second.account)
        trial = second if second.trouble else second._replace(account=both)
    yield trial


def _can_be_tried(pool: Pool) -> bool:
    if pool.backing == "huge-pages":  # the probe would take ordinary memory, which the launch does not
        return False
    # Mooncake's store is pinned only where an RDMA card registers it.
    return pool.total > 0 and (pool.registered or WAYS.get(pool.name) != "mlock")


def _library(deck: Deck, libraries: Libraries, bench: Bench) -> str | None:
    def value(variable: re.Match[str]) -> str:
        entries, _ = bench.invocation.env.entries(variable[1])
        return entries[0] if entries else "$"

    folders = [re.sub(r"\$(\w+)", value, folder) for folder in deck.runtime.get("folders", ())]
    return libraries.find_known(deck.runtime["library"], after=[folder for folder in folders if os.path.isabs(folder)])


class _Attempt:
    def __init__(
        self, bench: Bench, memory: Memory, pools: list[Pool], deck: Deck | None, path: str | None, cards: list[int]
    ) -> None:
        self.bench, self.memory, self.pools = bench, memory, pools
        self.deck, self.path, self.cards = deck, path, cards
        self.total = sum(pool.total for pool in pools)
        self.ranks = max(pool.processes for pool in pools)
        if path:  # never two contexts on one card
            self.ranks = min(self.ranks, len(cards))

    def calls(self, asked_way: str) -> list[Any]:
        """The runtime's call for each pool. None is mlock, which the RDMA card's registration resembles."""
        if not (self.deck and self.path):
            return [None] * len(self.pools)
        runtime, calls = self.deck.runtime, []
        for pool in self.pools:
            way = asked_way if pool.name == ASKED else WAYS.get(pool.name, "allocate")
            calls.append(None if way == "mlock" else runtime.get(way, runtime["allocate"]))
        return calls

    def run(self, asked_way: str) -> Trial:
        memory, calls = self.memory, self.calls(asked_way)
        self.bench.room_for(self.ranks, CONTEXT_MEMORY if self.path else PROCESS_MEMORY)
        step = min(256 * MIB, max(1, memory.headroom // (64 * self.ranks) // (2 * MIB)) * 2 * MIB)
        # Every rank may be in the middle of a step when another one looks.
        reserve = self.ranks * step + 32 * MIB + min(memory.headroom // 50, 4 * GIB)
        runtime = {key: self.deck.runtime[key] for key in ("start", "describe")} if self.deck and self.path else None
        arguments = {
            "step": step,
            "reserve": reserve,
            "cgroup": _cgroup(memory),
            "runtime": runtime and {**runtime, "path": self.path},
        }
        members = [self._member(rank, calls) for rank in range(self.ranks)]
        ended = self.bench.run("pin", arguments, members, steps=4 + self.total / SLOWEST / PATIENCE)
        return self._trial(ended, calls)

    def _member(self, rank: int, calls: Sequence[Any]) -> Role:
        shares = [pool.each * len(range(rank, pool.processes, self.ranks)) for pool in self.pools]
        env = self.deck.showing([self.cards[rank]]) if self.deck and self.path else {}
        return Role(env, {"shares": [[share, call] for share, call in zip(shares, calls, strict=True) if share]})

    def _trial(self, ended: Ended, calls: Sequence[Any]) -> Trial:
        by_member = {record["member"]: record["pinned"] for record in ended.outcome.records if "pinned" in record}
        pinned = sum(by_member.values())
        names = list(dict.fromkeys(call[0] if call else "mlock" for call in calls))
        if ended.worked and pinned >= self.total:
            return Trial(None, "worked", self._success(names))
        if ended.worked:
            ended = ended._replace(ending="stopped", code="stopped-short", values={"free": self.memory.headroom})
        elif ended.step is Step.LOAD_RUNTIME and ended.ending == "refused":  # the server may load it another way
            ended = ended.inconclusive("runtime-unloaded")
        return ended.trial(
            None,
            doubt=self._doubt(ended, pinned),
            setting=listed(dict.fromkeys(pool.setting for pool in self.pools)),
            attempt=say("pinning {total:size}", total=self.total),
            pinned=pinned,
            total=self.total,
            calls=names,
            call=ended.call,
            processes=self.ranks,
        )

    def _success(self, calls: Sequence[str]) -> str:
        seen = {"total": self.total, "calls": calls}
        if self.ranks > 1:
            account = say("pinned {total:size} with {calls:list} in {ranks} processes", ranks=self.ranks, **seen)
        else:
            account = say("pinned {total:size} with {calls:list}", **seen)
        if self.deck and not self.path:
            return say("{pinned} ({library} was not found)", pinned=account, library=self.deck.runtime["library"])
        return account

    def _doubt(self, ended: Ended, pinned: int) -> str | None:
        least = sum(pool.least_total for pool in self.pools if not pool.doubt)
        if ended.ending == "stopped":
            return None if least > self.memory.headroom else say("it may just fit")
        if pinned >= least:
            return say("the launch may need no more than was pinned")
        registers = any(pool.registered or (pool.name == ASKED and not self.deck) for pool in self.pools)
        if ended.ending == "refused" and ended.call == "mlock" and not registers:
            return say("mlock stood in for the cards' runtime, which its limit may not bind")
        return self.bench.doubt() if self.path else None


def _cgroup(memory: Memory) -> dict[str, Any] | None:
    if not memory.limit_file:
        return None
    folder, name = os.path.split(memory.limit_file)
    return {"limit": memory.limit, "usage": f"{folder}/{dict(cgroup.FILES['memory'])[name]}"}
