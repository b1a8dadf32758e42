"""Of all the sizes that fit, the few that are worth considering; and what would fit where none does."""

import bisect
import math
from collections.abc import Iterator, Sequence

from mxpreflight.launch.capacity.cache import cache_of
from mxpreflight.launch.capacity.room import working_memory
from mxpreflight.launch.sizes import Sizes
from mxpreflight.launch.sizing import search, splits
from mxpreflight.launch.sizing.search import Fit, Hardware, Workload
from mxpreflight.messages import fill
from mxpreflight.plan import rules
from mxpreflight.records import NamedTuple

AS_MUCH = 0.95  # of the most cache; within this, the plainer sizes win


class Candidate(NamedTuple):
    fit: Fit
    nodes: int


class Layouts(NamedTuple):
    workload: Workload
    hardware: Hardware  # with the most nodes that may be used
    may_shorten: bool  # the user named no length
    replicas_span_nodes: bool

    @property
    def shortest(self) -> int:
        """The least length that will do."""
        return min(self.workload.length, search.SHORTEST) if self.may_shorten else self.workload.length

    def candidates(self) -> list[Candidate]:
        """Those on the fewest nodes that will do, and those on the most."""
        counts, found = range(1, self.hardware.nodes + 1), list[Candidate]()
        for fewest in counts:
            found += self._on(fewest)
            if any(each.fit.length == self._sought.length and not _is_odd(each) for each in found):
                break
        for most in reversed(counts[fewest:]):
            further = self._on(most)
            found += further
            if not all(map(_is_odd, further)):
                break
        if not self.may_shorten:
            return found
        best = max((each.fit.length for each in found), default=0)
        return [each._replace(fit=self._stretched(each.fit)) for each in found if each.fit.length == best]

    def fewest_cards(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Best first."""
        return sorted(candidates, key=lambda each: (each.nodes, _is_odd(each), each.fit.sizes.cards, self._odd(each)))

    def most_cache(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Best first."""
        usual = [each for each in candidates if not _is_odd(each)] or candidates
        lowest_share = min(each.fit.share for each in usual)  # more cache is not worth the risk of a higher one
        usual = [each for each in usual if each.fit.share == lowest_share]
        ample = AS_MUCH * max(each.fit.tokens or 0 for each in usual)
        return sorted(usual, key=lambda each: (-min(each.fit.tokens or 0, ample), self._odd(each)))

    def ways_out(self, busy: Sequence[int]) -> Iterator[str]:
        """What would fit, where nothing does. `busy` are the numbers of the cards that could come free."""
        hardware = self.hardware
        if busy and self._replace(hardware=hardware._replace(cards=hardware.cards + len(busy))).candidates():
            yield fill(rules.BUSY_CARDS, {"busy": busy})
        if not self.may_shorten and (shorter := self._replace(may_shorten=True).candidates()):
            yield fill(rules.SHORTER, {"length": max(each.fit.length for each in shorter)})
        if requests := self._most_requests():
            yield fill(rules.FEWER_REQUESTS, {"requests": requests})
        if nodes := next(filter(self._on, range(hardware.nodes + 1, search.MOST_NODES + 1)), None):
            yield fill(rules.MORE_NODES, {"nodes": nodes})

    @property
    def _sought(self) -> Workload:
        """Unless a length was asked for, a good one will do: a longer one is worth neither cards nor a higher share."""
        length = self.workload.length
        return self.workload._replace(length=min(length, search.GOOD_LENGTH) if self.may_shorten else length)

    def _most_requests(self) -> int:
        for_one = self._replace(workload=self.workload._replace(requests=1)).candidates()
        roomiest = max(for_one, key=lambda each: each.fit.tokens or 0, default=None)
        if roomiest is None:
            return 0

        def overflows(requests: int) -> bool:
            fit = search.fit(self._sought._replace(requests=requests), self.hardware, roomiest.fit.sizes)
            return fit is None or fit.length < self.shortest

        return bisect.bisect_left(range(1, self.workload.requests), True, key=overflows)

    def _on(self, nodes: int) -> list[Candidate]:
        workload, hardware = self._sought, self.hardware._replace(nodes=nodes)
        counts = [count for count in range(1, hardware.cards + 1) if workload.weights < nodes * count * hardware.total]
        every = (sizes for n in counts for sizes in splits.allowed(workload.model, workload.sizer, n * nodes, nodes))
        fits = (search.fit(workload, hardware, sizes) for sizes in every if self._is_run(sizes, nodes))
        return [Candidate(fit, nodes) for fit in fits if fit and fit.length >= self.shortest]

    def _stretched(self, fit: Fit) -> Fit:
        """With the longest length that the same cache holds, even if the engine needs the most for itself."""
        workload, sizes = self.workload, fit.sizes
        kv = cache_of(workload.model, workload.rule.cache, tp=sizes.attention_tp, pp=sizes.pp)
        if kv is None or fit.length == workload.length:
            return fit
        caches = sizes.dp * sizes.groups
        working = working_memory(workload.model, workload.rule.cache, tp=sizes.attention_tp, cards=sizes.cards)
        sure = fit.cache - (working.most - working.likely)
        longest = max(fit.length, kv.longest(sure // math.ceil(workload.requests / caches)))
        length = workload.length if longest >= workload.length else longest - longest % search.LENGTH_STEP
        return fit._replace(length=length, tokens=kv.holds(fit.cache, length).tokens * caches)

    def _is_run(self, sizes: Sizes, nodes: int) -> bool:
        """Leaves out the mixtures that engines take only for some models or in some releases."""
        model = self.workload.model
        if sizes.groups > 1 and not model.mla:
            return False
        if model.moe and sizes.ep == 1 and self.workload.sizer.expert_ranks(sizes) > sizes.tp:
            return False  # replicas that share the experts are run with whole experts on each rank
        if sizes.dp > 1 and nodes > 1 and not self.replicas_span_nodes:
            return False
        return sizes.pp == 1 or sizes.dp * sizes.groups == 1

    def _odd(self, candidate: Candidate) -> tuple[object, ...]:
        return candidate.nodes, search.oddness(self.workload.sizer, candidate.fit.sizes, self.hardware.cards)


def _is_odd(candidate: Candidate) -> bool:
    """Several pipeline stages on one node are a last resort: not every model has them."""
    return candidate.fit.sizes.pp > candidate.nodes
