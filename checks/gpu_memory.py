"""What holds the memory of the launch's cards."""

import math
from collections.abc import Sequence
from typing import Any

from mxpreflight.api import (
    Card,
    Change,
    Findings,
    Flags,
    Invocation,
    Layout,
    Placement,
    Rules,
    check,
    ok,
    say,
)
from mxpreflight.api.provisional import Budget, Vendor

from .gpu import REACHABLE
from .gpu_processes import CARDS, LEFTOVER, about, by_subject
from .resizing import CHANGING, RESIZED, resized
from .running_servers import with_inspect

_SHORTAGE = ", but " + CARDS + " {cards:choose has|have} {free:size}"
_SHORTAGES = {"": _SHORTAGE, "held": _SHORTAGE + ", held by {holders:list}"}
_CLEARING = {
    "stop": "stop those processes (the pids may be the host's)",
    "find": "find what holds the memory with the vendor's tool on the host",
}
_CLEAR = RESIZED | {
    "stop": "Stop those processes (the pids may be the host's)",
    "find": "Find what holds the memory with the vendor's tool on the host",
    **{f"{name}+{way}": f"{fix}. Or {clear}" for name, fix in CHANGING.items() for way, clear in _CLEARING.items()},
}


def _shortage(need: str) -> dict[str, str]:
    return {case: need + shortage for case, shortage in _SHORTAGES.items()}


rules = Rules("gpu.memory")
OUT_OF_RANGE = rules.fail(
    "share-out-of-range",
    "{flag} is {share:g}",
    fix="Give {flag} as a share between 0 and 1, such as {meant:g}",
    ground="source",
)
SHARE_NOT_FREE = rules.fail(
    "share-not-free",
    _shortage("{setting} needs {need:size} free on each card"),
    fix=_CLEAR | {"lower": "Set {flag} to {fits:.2f} or less"},
    ground="sum",
)
UNBALANCED = rules.fail(
    "unbalanced", _shortage("the cards are unbalanced: each needs 90% of {most:size} free"), fix=_CLEAR, ground="sum"
)
WEIGHTS_NOT_FREE = rules.fail(
    "weights-crowded-out",
    _shortage("{weights:size} of weights need {need:size} free on each card"),
    fix=_CLEAR,
    ground="sum",
)
MOSTLY_HELD = rules.warn("mostly-held", _shortage("the model has to fit in what is free"), fix=_CLEAR)


@check("gpu.memory", after=(*REACHABLE, "gpu.count"), rests_on=("environment", "processes", "arguments"))
def memory(
    budget: Budget, placement: Placement, vendor: Vendor, layout: Layout, flags: Flags, invocation: Invocation
) -> Findings:
    """The launch's cards are free enough by the engine's own rule.

    vLLM wants its share of each card's total to be free. SGLang stops when one card has under 90% of another's free
    memory. Any engine stops when other processes leave too little for the weights. The processes in the way are named.
    Each finding has its card as its subject, unless it is about all of the launch's cards.
    """
    if not 0 < budget.rule.fraction <= 1:
        yield from _share_out_of_range(budget)
        return
    serving = [process.name for card in placement.cards for process in card.processes if process.memory > LEFTOVER]
    # A card gets one finding, from the first rule that it breaks.
    told: set[str | None] = set()
    for finding in (
        *_share_not_free(budget, placement, vendor, layout, flags),
        *_unbalanced(budget, placement, vendor, layout),
        *_weights_crowded_out(budget, placement, vendor, layout),
        *_mostly_held(budget, placement, vendor, layout),
    ):
        if finding.subject not in told and None not in told:
            yield with_inspect(finding, () if told else serving, invocation)
            told.add(finding.subject)
    if not told:
        yield ok(say("{free:size} free on the fullest card", free=min(map(vendor.free_memory, placement.cards))))


def _share_out_of_range(budget: Budget) -> Findings:
    rule = budget.rule
    may_be_capped = rule.capped_by and rule.fraction > 1
    doubt = say("{flag} may keep the cache small enough", flag=rule.capped_by) if may_be_capped else None
    meant = rule.fraction / 100 if 10 <= rule.fraction <= 95 else 0.9  # it may be a percentage
    changes = [Change(rule.flag, f"{meant:g}")]
    yield OUT_OF_RANGE(flag=rule.flag, share=rule.fraction, meant=meant, changes=changes, doubt=doubt)


def _share_not_free(budget: Budget, placement: Placement, vendor: Vendor, layout: Layout, flags: Flags) -> Findings:
    rule = budget.rule
    if not rule.needs_free_share:
        return

    def share(card: Card, hidden: int) -> float:
        """The share is of the runtime's total, which leaves out some of what the tool shows as used."""
        return rule.fraction * ((card.total or 0) - min(hidden, card.used or 0))

    short = [card for card in placement.cards if vendor.free_memory(card) < share(card, vendor.hidden_memory)]
    if not short:
        return
    fits = math.floor(100 * min(map(vendor.free_memory, short)) / budget.total) / 100 - 0.01
    setting = f"{rule.flag} {rule.fraction:g}"
    if not flags.has(rule.flag.removeprefix("--")):
        setting = say("the default {setting}", setting=setting)
    for cards in by_subject(short, placement.cards):
        values = _held(cards, vendor, layout)
        if all((card.used or 0) <= vendor.idle_use(card) for card in cards):  # there is nothing to stop
            values |= resized(layout) or {"remedy": "lower", "changes": [Change(rule.flag, f"{fits:.2f}")]}
        doubt = placement.doubt or rule.busy_doubt
        if not rule.certain:
            doubt = doubt or say("the share is an estimate")
        if all(vendor.free_memory(card) > share(card, vendor.idle_use(card)) for card in cards):
            doubt = doubt or say("the runtime's total may be that much below the tool's")
        need = max(share(card, vendor.hidden_memory) for card in cards)
        yield SHARE_NOT_FREE(**values, setting=setting, flag=rule.flag, need=need, fits=fits, doubt=doubt)


def _unbalanced(budget: Budget, placement: Placement, vendor: Vendor, layout: Layout) -> Findings:
    rule = budget.rule
    if not rule.balanced:
        return
    length = rule.balance_group or len(placement.cards)
    for start in range(0, len(placement.cards), length):
        group = placement.cards[start : start + length]
        most = max(map(vendor.free_memory, group))
        for card in group:
            if vendor.free_memory(card) < rule.balance * most:
                yield UNBALANCED(**_held([card], vendor, layout), most=most, doubt=placement.doubt or rule.busy_doubt)


def _weights_crowded_out(budget: Budget, placement: Placement, vendor: Vendor, layout: Layout) -> Findings:
    if not (budget.weights and budget.crowded_out):
        return
    need = budget.rule.free_for(budget.weights, budget.total)
    doubt = placement.doubt
    if budget.least_weights <= budget.most:
        doubt = doubt or say("the share or the weights are an estimate")
    fullest = min(map(vendor.free_memory, placement.cards))
    short = [card for card in placement.cards if vendor.free_memory(card) < need or vendor.free_memory(card) == fullest]
    for cards in by_subject(short, placement.cards):
        only_estimated = min(map(vendor.free_memory, cards)) > max(fullest, budget.least_weights)
        own_doubt = say("the weights may just fit there") if only_estimated else None
        yield WEIGHTS_NOT_FREE(
            **_held(cards, vendor, layout), weights=budget.weights, need=need, doubt=doubt or own_doubt
        )


def _mostly_held(budget: Budget, placement: Placement, vendor: Vendor, layout: Layout) -> Findings:
    known_to_fit = 0 < (budget.weights or 0) < budget.usable
    if budget.rule.needs_free_share or known_to_fit or budget.crowded_out:
        return
    short = [card for card in placement.cards if vendor.free_memory(card) < (card.total or 0) / 4]
    for cards in by_subject(short, placement.cards):
        yield MOSTLY_HELD(**_held(cards, vendor, layout))


def _held(cards: Sequence[Card], vendor: Vendor, layout: Layout) -> dict[str, Any]:
    """The values of a shortage."""
    values = about(cards) | {"free": min(map(vendor.free_memory, cards))}
    case, clearing = ("held", "stop") if values["holders"] else ("", "find")
    fix = resized(layout)
    if "changes" in fix:
        fix["remedy"] += f"+{clearing}"
    elif not fix or "busy" in fix:
        fix = {"remedy": clearing}
    return values | fix | {"case": case}
