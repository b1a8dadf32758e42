"""The course of one log: when its server started, served, crashed or was told to stop. Positions are byte offsets."""

import bisect
import re

from mxpreflight.findings import Status
from mxpreflight.logs import tracebacks
from mxpreflight.logs.matcher import Matcher
from mxpreflight.logs.scan import Scan
from mxpreflight.logs.signatures import Signature
from mxpreflight.messages import say

READY = "server-ready"
LAUNCHED = "phase-launched"
ANSWERED = re.compile(rb'"POST [^"\n]{1,200}" 200')
ANSWERS_IN_FLIGHT = 2  # a server that has crashed may still log a few
NEVER = 1 << 62


class Course:
    def __init__(self, scan: Scan, matcher: Matcher) -> None:
        self.scan = scan
        self._seen = [matcher.signatures[id] for id in scan.sightings]
        passages = scan.passages()
        self.chains = list(tracebacks.chains(passages))
        self._answers = [each.offset + found.start() for each in passages for found in ANSWERED.finditer(each.data)]
        self._phases = [each for each in self._seen if each.role == "phase"]
        self._starts = sorted([0, *self._positions(READY), *self._positions(LAUNCHED)])
        self.ready = self._last(READY)
        self.launched = self._last(LAUNCHED)
        self.began = self._starts[-1]  # the present stretch: since the last launch, or since it was ready
        latest = max(self._phases, key=lambda each: self._last(each.id), default=None)
        self.phase = latest if latest and self._last(latest.id) > self.ready else None
        # An engine whose start fails sends itself the same signals, before it says why.
        stops = [at for each in self._seen if each.role == "stop" for at in self._positions(each.id)]
        self.stop = NEVER if self.phase else min((at for at in stops if at >= self.began), default=NEVER)
        echoes = [each for each in self._seen if each.role == "echo" and each.status == "fail"]
        self._deaths = sorted(
            at
            for each in echoes
            if self._answered(self._last(each.id), NEVER) <= ANSWERS_IN_FLIGHT
            for at in self._positions(each.id)
            if at < self.stop
        )
        self.died = self._death(self.began) != NEVER

    def position(self, id: str) -> int:
        """Where a signature is first seen in the present stretch, or else at all."""
        return min((at for at in self._positions(id) if at >= self.began), default=self.scan.sightings[id].first)

    def within(self, id: str, chain: tracebacks.ErrorChain) -> bool:
        return any(chain.start <= at < chain.end for at in self._positions(id))

    def standing(self, signature: Signature) -> tuple[Status, str]:
        """What came after a signature's last line makes of its status, and why."""
        last = self._last(signature.id)
        started = say("the server started after it") if self.ready > last else ""
        if any(self._last(id) > last for id in signature.cleared_by):
            return "pass", started or say("it recovered later")
        if signature.status == "pass" or signature.lasting:
            return signature.status, ""
        if signature.role != "cause" and self.position(signature.id) > self.stop:
            return "pass", say("the server had been told to stop")
        if signature.role == "general" and self._only_in_ignored_errors(signature.id):
            return "pass", say("the program ignored it")
        if signature.status == "warn":
            return "warn", ""
        note = started or self._survival(signature, last)
        return "warn" if note else "fail", note

    def ended_by(self, chain: tracebacks.ErrorChain) -> bool:
        """Whether nothing says that the program lived on after this exception."""
        if chain.caught or chain.start < self.ready or chain.start > self.stop:
            return False
        death = self._death(chain.start)
        if self._answered(chain.raised, death) or self._advanced(chain.raised, death) > 1:
            return False
        # A server logs the errors of single requests too. When one ends it, it says so.
        return death != NEVER or not chain.logged or self.ready < self.began or self.ready < 0

    def _survival(self, signature: Signature, last: int) -> str:
        if signature.waiting:
            return ""
        death = self._death(last)
        common = signature.role == "general"
        if self._answered(last, death) > (0 if common else ANSWERS_IN_FLIGHT):
            return say("the server answered requests after it")
        if signature.role in ("cause", "echo"):
            return ""
        chain = next((each for each in reversed(self.chains) if each.start <= last < each.end), None)
        if common and chain and chain.caught and (chain.minor or death == NEVER) and self.ready >= 0:
            return say("the program caught it")
        # When one rank raises, the others go on to the next phase and wait there.
        if self._advanced(last, death) > (1 if chain and not chain.caught else 0):
            return say("the start went on after it")
        return ""

    def _only_in_ignored_errors(self, id: str) -> bool:
        ignored = [chain for chain in self.chains if chain.ignored]
        # Not to the chain's end, since the lines below an exception may tell of another.
        positions = [*self._positions(id), self._last(id)]
        return all(any(chain.start <= at < chain.raised for chain in ignored) for at in positions)

    def _death(self, position: int) -> int:
        """Where the first process is reported dead, in the stretch that holds this position."""
        began = self._starts[bisect.bisect_right(self._starts, position) - 1]
        index = bisect.bisect_left(self._deaths, began)
        return self._deaths[index] if index < len(self._deaths) else NEVER

    def _answered(self, start: int, end: int) -> int:
        return max(0, bisect.bisect(self._answers, end) - bisect.bisect(self._answers, start))

    def _advanced(self, start: int, end: int) -> int:
        """How many phases of a start lie between two positions."""
        return sum(any(start < at < end for at in self._positions(each.id)) for each in self._phases)

    def _positions(self, id: str) -> list[int]:
        sighting = self.scan.sightings.get(id)
        return [sighting.first, *sighting.positions] if sighting else []

    def _last(self, id: str) -> int:
        sighting = self.scan.sightings.get(id)
        return sighting.last if sighting else -1
