"""The least change that makes a launch fit. Every rule about sizes offers this one, so that their fixes agree."""

import itertools
import math
from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Cards, Vendor, Visible
from mxpreflight.findings import Change
from mxpreflight.launch.context import Context
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.memory_rule import MemoryRule
from mxpreflight.launch.model.config import Model, described
from mxpreflight.launch.model.draft import Draft
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.model.weights import Weights, lacks_a_shard
from mxpreflight.launch.placement import Placement
from mxpreflight.launch.sizes import Resize, Sizer, Sizes
from mxpreflight.launch.sizing import search, splits
from mxpreflight.launch.sizing.choice import Chosen, Pickings
from mxpreflight.launch.sizing.search import GOOD_LENGTH, Fit, Workload
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

MOST_CARDS = 1024  # a launch of more is not searched
LEAST_BLIND_SHARE = 0.5  # that is offered for weights of an unknown size


class _Length(NamedTuple):
    wanted: int
    flag: str
    given: int | None
    binds: bool  # the engine stops unless its cache holds a request of that length

    def changes(self, fitting: int) -> Iterator[Change]:
        length = fitting if self.binds else self.wanted
        if length < (self.given or self.wanted):
            yield Change(self.flag, str(length))


class _Option(NamedTuple):
    fit: Fit
    changes: tuple[Change, ...]
    crowded: bool = False


class _Launch(NamedTuple):
    workload: Workload
    weighed: bool
    length: _Length
    nodes: int
    workers: int  # on this node


@fact
def resize(facts: Facts, engine: Engine, context: Context, layout: Layout, use: ModelUse) -> Resize:
    if layout.cards_in_all > MOST_CARDS or layout.nnodes > search.MOST_NODES:
        return Resize()
    pickings = _pickings(facts, context, engine.sizer(context))
    launch = _launch(engine, context, use, pickings)
    if pickings is None:
        return _best(launch, list(_by_sizes_alone(launch)), launch.workload.sizer.own.cards)
    options = list(_options(launch, pickings))
    if options:
        return _best(launch, options, len(pickings.usable()) * launch.nodes)
    return _elsewhere(launch, pickings) if launch.weighed and not launch.workload.sizer.tied else Resize()


def _pickings(facts: Facts, context: Context, sizer: Sizer) -> Pickings | None:
    placement = facts.find(Placement)
    if placement is None:
        return None
    vendor, cards, visible = facts.get(Vendor), facts.get(Cards), facts.get(Visible)
    if not all(card.total and card.used is not None for card in cards.cards):
        return None
    # The other servers of the command will take cards that are still idle.
    movable = placement.certain and not sizer.names_cards and len(facts.fellows) <= 1
    found = Pickings(vendor, context.env, cards, visible, vendor.idle_cards(cards.cards), placement.cards, movable)
    if movable or sizer.names_cards or (len(facts.fellows) > 1 and not visible.setting):
        return found
    further = itertools.takewhile(found.is_idle, visible.cards[len(found.own) :])  # more workers would take these
    return found._replace(own=(*found.own, *further))


def _launch(engine: Engine, context: Context, use: ModelUse, pickings: Pickings | None) -> _Launch:
    facts, layout = context.facts, context.layout
    model, weights = facts.find(Model) or described({}, {}), facts.find(Weights)
    rule, nodes = MemoryRule("", 1.0, "free", certain=False), layout.nnodes
    if pickings:
        rule = engine.memory_rule(context, min(card.total or 0 for card in pickings.cards.cards))
        if layout.ray:  # the other nodes are taken to be like this one
            nodes = math.ceil(layout.cards_in_all / max(1, len(pickings.visible.cards)))
    whole = weights is not None and not lacks_a_shard(weights.shards)
    weighed = bool(pickings and whole and not math.isinf(rule.offloaded))
    length, draft = _length(model, use), facts.find(Draft) or Draft()
    workload = Workload(
        model=model,
        weights=weights.size if weights and weighed else 0,
        rule=rule._replace(cache=rule.cache._replace(context_ranks=use.kv_ranks)),
        sizer=engine.sizer(context),
        length=length.wanted,
        draft=draft.size,
        draft_model=draft.model,
    )
    return _Launch(workload, weighed, length, nodes, context.workers)


def _length(model: Model, use: ModelUse) -> _Length:
    if "kv_ranks" in use.unread:
        raise Unknown(say("how a request is spread over the ranks is not known"))
    longest = model.longest(use.length_rule)
    if use.length and use.length > 0:
        refused = longest and use.longer_allowed and not model.scaling_covers(use.length)
        wanted = min(use.length, longest or 0) if refused else use.length
        return _Length(wanted, use.length_flag, use.length, binds=use.holds_one_request)
    if longest and use.holds_one_request and not use.length:
        return _Length(longest, use.length_flag, None, binds=True)
    return _Length(min(longest or GOOD_LENGTH, GOOD_LENGTH), use.length_flag, None, binds=False)


def _sizes(launch: _Launch, cards_here: int) -> Iterator[Sizes]:
    """Those that keep the launch's kinds of parallelism."""
    model, sizer = launch.workload.model, launch.workload.sizer
    own = sizer.own
    own_works = splits.works(model, sizer, own, 1 if sizer.tied else launch.nodes)
    if own_works and cards_here == (launch.workers if sizer.tied else own.cards // launch.nodes):
        yield own
    if sizer.tied:
        return
    for sizes in splits.allowed(model, sizer, cards_here * launch.nodes, launch.nodes):
        if sizes != own and (own.dp > 1 or sizes.dp == 1) and (own.groups > 1) == (sizes.groups > 1):
            yield sizes


def _by_sizes_alone(launch: _Launch) -> Iterator[_Option]:
    workload = launch.workload
    for count in range(1, math.ceil(workload.sizer.own.cards / launch.nodes) + 1):
        for sizes in _sizes(launch, count):
            fit = Fit(sizes, workload.rule.fraction, workload.length, cache=0, tokens=None)
            yield _Option(fit, _changes(launch, fit))


def _options(launch: _Launch, pickings: Pickings) -> Iterator[_Option]:
    for count in range(1, len(pickings.usable()) + 1):
        choices = list(pickings.choices(count))
        for sizes in _sizes(launch, count):
            for chosen in choices:
                if fit := _fit(launch, pickings, sizes, chosen):
                    yield _Option(fit, (*chosen.changes, *_changes(launch, fit)), chosen.crowded)


def _fit(launch: _Launch, pickings: Pickings, sizes: Sizes, chosen: Chosen) -> Fit | None:
    workload, hardware = launch.workload, pickings.hardware(chosen.cards, launch.nodes)
    rule, own = workload.rule, workload.sizer.own
    if sizes.tp > 1 and chosen.balance < rule.balance:
        return None
    if sizes == own and not chosen.crowded:  # what the operator chose needs no margin
        as_given = search.fit(workload, hardware, sizes, margin=False)
        if as_given and as_given.share == rule.fraction and not launch.length.binds:
            return as_given._replace(length=workload.length)
        if as_given and as_given.share == rule.fraction and as_given.length == workload.length:
            return as_given
    found = search.fit(workload, hardware, sizes)
    if found is None or launch.weighed:
        return found
    # With weights of an unknown size, nothing is given up that need not be.
    gives_up_cards = sizes.cards < own.cards <= len(pickings.cards.cards) * launch.nodes
    if gives_up_cards and splits.works(workload.model, workload.sizer, own, launch.nodes):
        return None
    return found if found.share >= min(rule.fraction, LEAST_BLIND_SHARE) else None


def _changes(launch: _Launch, fit: Fit) -> tuple[Change, ...]:
    sizer, rule = launch.workload.sizer, launch.workload.rule
    before = sizer.flags(sizer.own)
    changes = [Change(flag, value) for flag, value in sizer.flags(fit.sizes).items() if value != before[flag]]
    if fit.share != rule.fraction:
        changes.append(Change(rule.flag, f"{fit.share:g}"))
    return (*changes, *launch.length.changes(fit.length))


def _best(launch: _Launch, options: list[_Option], most_cards: int) -> Resize:
    own = launch.workload.sizer.own
    # Under DP attention, groups that outnumber the ranks were meant to multiply them.
    meant = min(own.cards * own.groups if own.groups > own.tp else own.cards, most_cards)
    options.sort(key=lambda option: _cost(launch, option, meant))
    if not options:
        return Resize()
    best = options[0]
    same_cards = (option.changes for option in options if option.fit.sizes.cards == own.cards)
    shortened = launch.length.binds and best.fit.length < launch.length.wanted
    return Resize(
        changes=best.changes,
        weighed=launch.weighed,
        given_up=launch.length.wanted if shortened and launch.workload.rule.kv_bytes is None else None,
        on_own_cards=next(same_cards, ()) if best.fit.sizes.cards != own.cards else (),
    )


def _cost(launch: _Launch, option: _Option, meant: int) -> tuple[object, ...]:
    """What is given up, the dearest first. docs/suggested.md puts this order in words."""
    workload, fit = launch.workload, option.fit
    own, sizes = workload.sizer.own, fit.sizes
    new_stages = sizes.pp > max(own.pp, launch.nodes)
    is_short = fit.length < workload.length and workload.rule.kv_bytes is None  # a fixed cache is meant to be a limit
    shortfall = (-min(fit.length, GOOD_LENGTH), fit.share > workload.rule.fraction, -fit.length)
    distance = sum(abs(math.log2(new / old)) for new, old in zip(sizes[:4], own[:4], strict=True))
    return (
        is_short,
        shortfall if is_short else (),
        option.crowded and fit.share < workload.rule.fraction,
        new_stages and fit.share > workload.rule.fraction,
        _cost_of_cards(sizes.cards, meant, new_stages=new_stages),
        option.crowded,
        sizes != own,
        new_stages,
        fit.share != workload.rule.fraction,
        len(option.changes),
        round(distance, 6),
        search.oddness(workload.sizer, sizes, sizes.cards // launch.nodes),
    )


def _cost_of_cards(cards: int, meant: int, *, new_stages: bool) -> tuple[int, int]:
    """A pipeline is brought in only to keep half of the cards in use, or to do without more of them."""
    if cards > meant:
        return (5 if new_stages else 4), cards
    if not new_stages and 2 * cards > meant:
        return 0, -cards
    if cards == meant:
        return 1, 0
    return (3 if new_stages else 2), -cards


def _elsewhere(launch: _Launch, pickings: Pickings) -> Resize:
    """What would do, where the cards that can be had will not."""
    cleared = pickings.if_cleared()
    if not cleared or launch.workload.rule.kv_bytes is not None:  # the fixed cache may be what does not fit
        return Resize()
    hardware = pickings.hardware(cleared, launch.nodes)
    if search.fits(launch.workload, hardware):
        busy = tuple(card.index for card in pickings.cards.cards if not (card.fault or pickings.is_idle(card)))
        return Resize(cards=len(cleared), busy=busy) if busy and pickings.movable else Resize()
    found = search.fewest_nodes(launch.workload, hardware._replace(nodes=launch.nodes + 1))
    if found is None:
        return Resize(cards=len(cleared))
    nodes, fit = found
    workload, wider = launch.workload, hardware._replace(nodes=nodes)
    own = workload.sizer.own
    if own.cards == fit.sizes.cards and splits.works(workload.model, workload.sizer, own, nodes):
        fit = search.fit(workload, wider, own) or fit
    return Resize(cards=len(cleared), nodes=nodes, spread=_changes(launch, fit))
