"""The launches of a model that fit on given cards. This is arithmetic alone: it reads nothing and runs no check."""

import bisect
import math
from collections.abc import Iterator

from mxpreflight.launch.cache_rule import Estimate
from mxpreflight.launch.capacity.cache import LONGEST, Cache, cache_of
from mxpreflight.launch.capacity.room import repeated_weights, room_for_cache, working_memory
from mxpreflight.launch.memory_rule import MemoryRule
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.sizes import Sizer, Sizes
from mxpreflight.launch.sizing import splits
from mxpreflight.records import NamedTuple
from mxpreflight.text import GIB

LEAST_WORKING_MEMORY = 2 * GIB  # with less than this beside the cache, model.fit warns
MARGIN, LEAST_MARGIN = 0.3, GIB  # on top of the likely working memory
LENGTH_STEP = 1024
SHORTEST = 4096  # tokens; a context that had to be cut below this is of no use
GOOD_LENGTH = 32768  # a higher share, with its risk, is worth taking to reach this
SHARE_STEP, USUAL_SHARE = 5, 90  # percent
# In percent. A share of the free memory leaves the activations outside it, so they need more of the rest.
HIGHEST_SHARE = {"total": 95, "free": 90}
MOST_NODES = 64


class Workload(NamedTuple):
    """What is to be served, and by which engine."""

    model: Model
    weights: int  # of the whole model
    rule: MemoryRule
    sizer: Sizer
    length: int
    requests: int = 1  # of that length, at once
    draft: int = 0  # the weights of a draft model
    draft_model: Model | None = None


class Hardware(NamedTuple):
    """Like nodes of like cards. The sizes are in bytes, and of the tightest card."""

    total: int
    held: int  # what the vendor's tool shows as used, even on an idle card
    cards: int  # on each node
    nodes: int = 1
    hidden: int = 0  # as Vendor.hidden_memory


class Fit(NamedTuple):
    """A launch that fits, with a margin."""

    sizes: Sizes
    share: float  # the rule's own, unless another was needed
    length: int  # the workload's, or else the longest that fits
    cache: int  # the bytes that are left for it on each card
    tokens: int | None  # that the caches of all replicas hold; None where the family's cache cannot be counted


def fits(workload: Workload, hardware: Hardware) -> list[Fit]:
    """Best first: the longest length, then the fewest cards, then the plainest sizes."""
    found: list[Fit] = []
    for cards in range(1, hardware.cards + 1):
        for sizes in splits.allowed(workload.model, workload.sizer, cards * hardware.nodes, hardware.nodes):
            found += filter(None, [fit(workload, hardware, sizes)])
    return sorted(found, key=lambda each: _rank(workload, hardware, each))


def fewest_nodes(workload: Workload, hardware: Hardware) -> tuple[int, Fit] | None:
    """The fewest such nodes, from `hardware.nodes` up, on which something fits, and the best launch there."""
    at_least = math.ceil(workload.weights / (hardware.total * hardware.cards)) if not workload.rule.offloaded else 1
    for nodes in range(max(hardware.nodes, at_least), MOST_NODES + 1):
        whole_nodes = splits.allowed(workload.model, workload.sizer, hardware.cards * nodes, nodes)
        wider = hardware._replace(nodes=nodes)
        if found := [each for sizes in whole_nodes if (each := fit(workload, wider, sizes))]:
            return nodes, min(found, key=lambda each: _rank(workload, wider, each))
    return None


def fit(workload: Workload, hardware: Hardware, sizes: Sizes, *, margin: bool = True) -> Fit | None:
    """What those sizes can serve, at the lowest share from the rule's own up that does the most good."""
    model, rule, tp = workload.model, workload.rule, sizes.attention_tp
    weights = weights_on_a_card(workload, sizes)
    if weights >= hardware.total:
        return None
    working = max(LEAST_WORKING_MEMORY, working_memory(model, rule.cache, tp=tp, cards=sizes.cards).likely)
    if margin:
        working += max(LEAST_MARGIN, int(working * MARGIN))
    kv = cache_of(model, rule.cache, tp=tp, pp=sizes.pp, draft=workload.draft_model)
    found = []
    for share in shares(rule, hardware):
        if each := _served(workload, sizes, kv, share, _left(rule, hardware, share, weights + working)):
            if each.length == workload.length:
                return each
            found.append(each)
    return max(found, key=lambda each: min(each.length, GOOD_LENGTH), default=None)


def shares(rule: MemoryRule, hardware: Hardware) -> Iterator[float]:
    """Those to try, lowest first."""
    highest = HIGHEST_SHARE[rule.of]
    free = hardware.total - hardware.held
    if rule.needs_free_share:
        highest = min(highest, 100 * free // hardware.total - 1)
    refused = rule.needs_free_share and free < rule.fraction * (hardware.total - min(hardware.hidden, hardware.held))
    first = rule.fraction if 0 < rule.fraction <= 1 and not refused else min(highest, USUAL_SHARE) / 100
    yield first
    for percent in range(round(100 * first) + 1, highest + 1):
        if percent % SHARE_STEP == 0 or percent == highest:
            yield percent / 100


def oddness(sizer: Sizer, sizes: Sizes, cards_on_a_node: int) -> tuple[int, ...]:
    """Lower for the sizes that people usually run."""
    leaves_the_node = sizer.spans_by_pipeline and sizes.tp > cards_on_a_node
    return sizes.dp > 1, sizes.groups > 1, leaves_the_node, sizes.pp, sizes.ep > 1, -sizes.tp, sizes.groups


def weights_on_a_card(workload: Workload, sizes: Sizes) -> int:
    """Of the fullest stage, with what each replica or group of DP attention repeats."""
    model = workload.model
    shards = sizes.pp * (workload.sizer.expert_ranks(sizes) if model.moe else sizes.tp)
    even = workload.weights / shards + repeated_weights(model, tp=sizes.attention_tp, pp=sizes.pp, shards=shards)
    layers = model.whole("num_hidden_layers") or sizes.pp
    fullest = even * math.ceil(layers / sizes.pp) * sizes.pp / layers + workload.draft / sizes.tp
    return int(max(0, fullest - workload.rule.offloaded))


def _rank(workload: Workload, hardware: Hardware, found: Fit) -> tuple[object, ...]:
    sizes = found.sizes
    odd = oddness(workload.sizer, sizes, hardware.cards)
    return found.length < workload.length, -min(found.length, GOOD_LENGTH), sizes.cards, odd


def _left(rule: MemoryRule, hardware: Hardware, share: float, taken: int) -> int:
    """The bytes of the cache at that share."""
    if share != rule.fraction:
        rule = rule._replace(fraction=share, certain=True)
    usable = rule.room(hardware.total, hardware.held)
    if taken >= usable or taken + (rule.kv_bytes or 0) > hardware.total - hardware.held:
        return 0
    return room_for_cache(rule, usable, Estimate.exactly(taken), Estimate.exactly(0)).likely


def _served(workload: Workload, sizes: Sizes, kv: Cache | None, share: float, left: int) -> Fit | None:
    if left <= 0:
        return None
    length, caches = workload.length, sizes.dp * sizes.groups
    if kv is None:
        return Fit(sizes, share, length, left, tokens=None)
    for_each = left // math.ceil(workload.requests / caches)
    if kv.request(length).most > for_each:
        steps = range(LENGTH_STEP, min(length, LONGEST), LENGTH_STEP)
        length = LENGTH_STEP * bisect.bisect_right(steps, for_each, key=lambda tokens: kv.request(tokens).most)
        if length < SHORTEST:
            return None
    return Fit(sizes, share, length, left, kv.holds(left, length).tokens * caches)
