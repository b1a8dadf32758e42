"""Whether there are cards enough for the launch, and for `--require gpus`."""

import math
from typing import Any

from mxpreflight.api import (
    Cards,
    Change,
    Container,
    Finding,
    Findings,
    Invocation,
    Layout,
    Request,
    Rules,
    Skip,
    check,
    ok,
    say,
    skip,
    unknown,
)
from mxpreflight.api.provisional import Devices, Vendor, Visible

from . import card_troubles
from .gpu import REACHABLE, choosing_variable
from .resizing import CHANGING, RESIZED, resized

_NEEDS = {
    "": "the launch needs {need:plural card} on this node ({product} = {total:plural card})",
    "nodes": "the launch needs {need:plural card} on this node ({product} = {total:plural card} on {nodes} nodes)",
    "positions": "the launch puts its workers on cards {positions:list 16}",
}
_ON_THIS_NODE = {"fit": "Make the parallel sizes fit {here:plural card}"} | CHANGING
_SPREADS = {
    "nnodes": say("{fix}, or spread the launch with `--nnodes {nodes}`"),
    "ray": say("{fix}, or spread the launch over a Ray cluster with `--distributed-executor-backend ray`"),
}

count_rules = Rules("gpu.count")
TOO_FEW = count_rules.fail(
    "too-few",
    {case: needs + ", but there {here:choose is|are} {here}" for case, needs in _NEEDS.items()},
    fix=RESIZED | _ON_THIS_NODE,
    ground="sum",
)
TOO_FEW_VISIBLE = count_rules.fail(
    "too-few-visible",
    {
        case: needs + ", but {setting} leaves {have} of this container's {here}, which are numbered from 0"
        for case, needs in _NEEDS.items()
    }
    | {f"{case}/misread": needs + ", but is left with {have}: {cause}" for case, needs in _NEEDS.items()},
    fix=card_troubles.CHOOSE | RESIZED,
    ground="sum",
)


@check("gpu.count", after=(*REACHABLE, "launch.parallel"), rests_on=("arguments",))
def count(
    invocation: Invocation, layout: Layout, vendor: Vendor, cards: Cards, visible: Visible, container: Container | None
) -> Findings:
    """This node has a card for each of the launch's workers here.

    The number follows from tensor, pipeline and data parallelism and the number of nodes. Under Ray the cluster
    decides; `fleet --ray` examines that.
    """
    have, need = len(visible.cards), _need(layout)
    if layout.ray:
        yield _under_ray(invocation, layout, have)
    elif need <= have:
        yield ok(say("{arithmetic}; {need} of {have} taken here", arithmetic=layout.arithmetic, need=need, have=have))
    elif need <= len(cards.cards):
        yield _too_few_visible(invocation, layout, vendor, cards, visible)
    else:
        yield _too_few(layout, cards, container)


def _need(layout: Layout) -> int:
    return max(layout.positions, default=-1) + 1


def _under_ray(invocation: Invocation, layout: Layout, have: int) -> Finding:
    message = say("Ray places {arithmetic}; this node offers {have}", arithmetic=layout.arithmetic, have=have)
    if layout.cards_in_all <= have:
        return ok(message)
    message = say("{seen}. `fleet --ray` examines the rest", seen=message)
    # Without an address, Ray may well start a cluster of this node alone.
    return skip(message) if "RAY_ADDRESS" in invocation.env else unknown(message)


def _wanted(layout: Layout) -> dict[str, Any]:
    """The values of _NEEDS."""
    need = _need(layout)
    if need > layout.workers:
        return {"case": "positions", "positions": layout.positions}
    return {
        "case": "nodes" if layout.nnodes > 1 else "",
        "need": need,
        "product": layout.product,
        "total": layout.cards_in_all or need,
        "nodes": layout.nnodes,
    }


def _too_few_visible(invocation: Invocation, layout: Layout, vendor: Vendor, cards: Cards, visible: Visible) -> Finding:
    doubt = layout.doubt or invocation.doubts.get("environment")
    if not visible.certain:
        doubt = visible.doubt or say("other cards may be visible to the server")
    wanted = _wanted(layout)
    # gpu.visible is skipped as following from this, and the count alone would not show these mistakes.
    if visible.trouble and visible.trouble.code not in ("no-such-card", "all-hidden"):
        wanted |= {"case": f"{wanted['case']}/misread", "cause": card_troubles.visible.finding(visible.trouble).message}
    variable = choosing_variable(vendor, visible)
    numbers, remedy = ",".join(map(str, range(_need(layout)))), visible.trouble.remedy if visible.trouble else ""
    changes = [] if remedy else [Change(variable, numbers)]
    first_cards = {"remedy": remedy, "variable": variable, "numbers": numbers, "changes": changes}
    fix = resized(layout) if visible.certain and _need(layout) == layout.workers else {}
    return TOO_FEW_VISIBLE(
        **wanted,
        **(fix or first_cards),
        setting=visible.setting,
        have=len(visible.cards),
        here=len(cards.cards),
        doubt=doubt,
    )


def _too_few(layout: Layout, cards: Cards, container: Container | None) -> Finding:
    here = len(cards.cards)
    values: dict[str, Any] = {"remedy": "fit"} | resized(layout)
    doubt = layout.doubt
    if any(card.sliced for card in cards.cards):
        doubt = say("the runtime may count sliced cards otherwise than the vendor's tool does")
    finding = TOO_FEW(**_wanted(layout), **values, here=here, doubt=doubt)
    fix = finding.fix
    if values["remedy"] in _ON_THIS_NODE and layout.spreads_by and (nodes := _enough_nodes(layout.cards_in_all, here)):
        fix = say(_SPREADS[layout.spreads_by], fix=fix, nodes=nodes)
    if cards.elsewhere and container and container.cards:
        setting = container.cards.setting
        fix = say("{fix}. Or give the container more cards than it gets from `{setting}`", fix=fix, setting=setting)
    elif cards.elsewhere:
        fix = say("{fix}. Or give the container more cards", fix=fix)
    return finding._replace(fix=fix)


def _enough_nodes(total: int, here: int) -> int | None:
    """The fewest nodes like this one that share the cards evenly. None where one node would do."""
    even = (nodes for nodes in range(math.ceil(total / here), min(total, 4096) + 1) if total % nodes == 0)
    return next(even, None) if total > here else None


_REQUIRED = "--require gpus={required}, but the usable cards number {usable}"
UNMET = Rules("gpu.required").fail(
    "unmet",
    {"": _REQUIRED, "limited": _REQUIRED + " under {setting}"},
    fix="Give the container more cards, or mend those that are not available",
    ground="measured",
)


@check("gpu.required", after=REACHABLE)
def required(
    request: Request,
    container: Container | None,
    vendor: Vendor | None,
    found: Devices | None,
    cards: Cards | None,
    visible: Visible | None,
) -> Findings:
    """As many cards are visible and available as `--require gpus=N` asks for."""
    if not request.gpus:
        raise Skip(say("no number of cards is required"))
    unlisted = vendor and cards is None and found and all(node.present for node in found.nodes)
    unlisted = unlisted or (container is not None and not container.local)
    choice_unknown = visible is None and cards and sum(not card.fault for card in cards.cards) >= request.gpus
    if unlisted or choice_unknown:
        yield unknown(say("the cards could not be counted against --require gpus={gpus}", gpus=request.gpus))
        return
    counted = visible or cards
    usable = sum(not card.fault for card in counted.cards) if counted else 0
    if usable >= request.gpus:
        yield ok(say("{usable:plural card} usable, {gpus} required", usable=usable, gpus=request.gpus))
        return
    setting = visible.setting if visible else None
    enough_here = cards and sum(not card.fault for card in cards.cards) >= request.gpus
    yield UNMET(
        case="limited" if setting else "",
        required=request.gpus,
        usable=usable,
        setting=setting,
        doubt=visible.doubt if visible and enough_here else None,
    )
