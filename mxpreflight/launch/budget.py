"""How the launch will spend each card's memory."""

import math

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.cards import Card, Vendor
from mxpreflight.launch.cache_rule import Estimate
from mxpreflight.launch.capacity.cache import Cache, cache_of
from mxpreflight.launch.capacity.estimate import Capacity, capacity
from mxpreflight.launch.capacity.room import has_towers, repeated_weights, room_for_cache, working_memory
from mxpreflight.launch.context import Context
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.memory_rule import MemoryRule, cache_type
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.draft import Draft
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.model.weights import Weights, lacks_a_shard
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Budget(NamedTuple):
    """For the tightest of the launch's cards, in bytes."""

    rule: MemoryRule
    total: int
    usable: int  # the engine's share
    most: int  # what it cannot exceed, whatever we have had to estimate
    weights: int | None  # None: the model was not read, or an unknown part of it stays off the cards
    least_weights: int = 0
    token: int | None = None  # the least that one token takes in the cache
    usable_if_idle: int = 0  # the share once other processes have left the cards
    token_doubt: str | None = None  # why a token may take less after all
    with_draft: bool = False  # the weights include a draft model's
    kv: Cache | None = None  # None: the model was not read, or its cache cannot be counted
    room: Estimate | None = None  # for the cache, after the weights and the engine's working memory
    capacity: Capacity | None = None

    @property
    def cache(self) -> int | None:
        """What the weights leave."""
        return None if self.weights is None else max(0, self.usable - self.weights)

    @property
    def crowded_out(self) -> bool:
        """The weights would fit, but for what other processes hold."""
        return self.weights is not None and self.usable < self.weights < self.usable_if_idle


@fact
def budget(
    engine: Engine,
    context: Context,
    layout: Layout,
    placement: Placement,
    vendor: Vendor,
    use: ModelUse | None,
    weights: Weights | None,
    model: Model | None,
) -> Budget:
    cards = placement.cards
    if not cards:
        raise Skip(say("the launch has no card on this node"))
    if not all(card.total and card.used is not None for card in cards):
        raise Unknown(say("the vendor's tool does not give the memory of every card"))
    total = min(card.total or 0 for card in cards)
    rule = engine.memory_rule(context, total)
    usable = min(_room(rule, vendor, card) for card in cards)
    idle_cards = [card._replace(used=min(card.used or 0, vendor.idle_use(card))) for card in cards]
    found = Budget(
        rule=rule,
        total=total,
        usable=usable,
        most=_most(rule, placement, usable, total),
        weights=None,
        usable_if_idle=min(_room(rule, vendor, card) for card in idle_cards),
    )
    if not (weights and model and use) or math.isinf(rule.offloaded):
        return found
    if lacks_a_shard(weights.shards):
        return found
    draft = context.facts.find(Draft) or Draft()

    def on_a_card(own: int, drafts: int) -> int:
        return int(max(0, own / layout.weight_shards + drafts / (layout.tp * layout.pp) - rule.offloaded))

    least, size = on_a_card(weights.least, draft.least), on_a_card(weights.size, draft.size)
    # What is not certain to be loaded is, in the main, the towers and the model's own draft layers.
    likely = size if rule.cache.own_draft or has_towers(model) else on_a_card(weights.least, draft.size)
    tp = layout.attention_tp
    repeated = repeated_weights(model, tp=tp, pp=layout.pp, shards=layout.weight_shards)
    working = working_memory(model, rule.cache, tp=tp, cards=layout.weight_shards)
    room = room_for_cache(rule, usable, Estimate(least, likely + repeated, size + repeated), working)
    kv = cache_of(model, rule.cache._replace(context_ranks=use.kv_ranks), tp=tp, pp=layout.pp, draft=draft.model)
    length = _length(model, use, kv, room) if kv and not rule.cache.unread else None
    doubt = _token_doubt(context, model)
    may_be_narrower = bool(doubt) and not rule.cache.type_named
    return found._replace(
        weights=size,
        least_weights=least,
        with_draft=draft.size > 0,
        token=(kv.token or None) if kv else None,
        token_doubt=doubt,
        kv=kv,
        room=room,
        capacity=capacity(kv, room, length, may_be_narrower=may_be_narrower) if kv and length else None,
    )


def _length(model: Model, use: ModelUse, kv: Cache, room: Estimate) -> int | None:
    """Of the launch's longest request."""
    if use.unread.keys() & {"length", "kv_ranks"}:
        return None
    if use.length and use.length > 0:
        return use.length
    longest = model.longest(use.length_rule)
    engine_chooses = longest and use.length == -1
    return min(longest or 0, max(1, kv.longest(room.likely))) if engine_chooses else longest


def _room(rule: MemoryRule, vendor: Vendor, card: Card) -> int:
    held = card.used or 0
    if rule.of == "total" and rule.when_busy == "subtracts":
        held = max(0, held - vendor.idle_use(card))  # the runtime does not count that against the share
    return rule.room(card.total or 0, held)


def _most(rule: MemoryRule, placement: Placement, usable: int, total: int) -> int:
    if not placement.certain:
        return total
    if rule.certain and rule.kv_bytes is None:
        return usable
    if rule.needs_free_share:  # other processes are then a finding of their own
        return total
    return min((card.total or 0) - (card.used or 0) for card in placement.cards)


def _token_doubt(context: Context, model: Model) -> str | None:
    if model.whole("index_topk") and not (cache_type(context) or "").startswith("fp8"):
        return say("some releases keep the cache of sparse attention in 8 bits unasked")
    if cache_type(context) != "auto":
        return None
    folder = context.facts.get(ModelFolder)
    own_settings = [name for name in folder.files if name.startswith(("quant", "hf_quant"))]
    if own_settings:
        return say("{file} may name a narrower type for the cache", file=own_settings[0])
    if model.names_cache_type:
        return say("the checkpoint names its own type for the cache")
    return None
