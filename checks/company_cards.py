"""Servers that run at once on the same cards."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mxpreflight.api import (
    Card,
    Cards,
    Change,
    Company,
    Finding,
    Findings,
    Layout,
    Placement,
    Rules,
    Skip,
    check,
    ok,
    say,
    unknown,
)
from mxpreflight.api.provisional import Budget, Vendor, Visible

from .gpu import REACHABLE, choosing_variable, idle_cards, named

_SHARED = "{cards:choose card|cards} {cards:list 16} {cards:choose is|are} given to {servers:list 4}"
_APART = "Give each server its own cards with {variable}"

rules = Rules("gpu.sharing")
OVERBOOKED = rules.fail(
    "overbooked",
    _SHARED + ", whose shares add up to {total:.2f}",
    fix=_APART + ", or lower {flag} until the shares add up to 0.9 or less",
    ground="sum",
)
WEIGHTS_OVERBOOKED = rules.fail(
    "weights",
    _SHARED + ", whose weights alone take {weights:size} of the {memory:size} on each",
    fix=_APART,
    ground="sum",
)
EXCLUSIVE = rules.warn(
    "not-shareable",
    _SHARED + ", and without {switch}=1 processes cannot share a card",
    fix=_APART + ", or set {switch}=1 for all of them",
)


class _Tenant(NamedTuple):
    server: Company.Member
    budget: Budget


@check("gpu.sharing", after=REACHABLE)
def sharing(company: Company, vendor: Vendor | None) -> Findings:
    """Servers that run at once have cards of their own, or shares of a card that fit together.

    vLLM's shares are of a card's total, so those above 1 in sum fail. SGLang's are of what is free as it starts, so the
    order decides and they warn, unless the weights alone do not fit. Servers that run one after another do not clash.
    """
    crowds = company.crowds
    if not crowds or vendor is None:
        raise Skip(say("no two servers run at once on cards here"))
    servers = dict.fromkeys(server for crowd in crowds for server in crowd)
    tenants = {server.name: _Tenant(server, budget) for server in servers if (budget := _budget(server))}
    shared: dict[tuple[str, ...], dict[int, Card]] = {}
    for crowd in crowds:
        for card, names in _holders([server for server in crowd if server.name in tenants]):
            shared.setdefault(names, {})[card.index] = card
    spare = _spare(list(servers), vendor) if shared else []
    moved: set[str] = set()
    for names, cards in shared.items():
        crowd_here = [tenants[name] for name in names]
        verdict = _verdict(crowd_here, list(cards.values()), vendor)
        if verdict.status != "pass" and not moved & set(names[1:]):
            changes = _apart(crowd_here[1:], spare, vendor)
            moved.update(names[1:] if changes else ())
            lowers = not changes and verdict.rule == OVERBOOKED.id
            verdict = verdict._replace(changes=tuple(_smaller_shares(crowd_here) if lowers else changes))
        yield verdict
    unplaced = [server.name for server in servers if server.name not in tenants and _uses(server)]
    if unplaced:
        why = say("the cards of {names:list 4} are not known, so others may have them too", names=unplaced)
        yield unknown(why)
    elif not shared:
        yield ok(say("each of {servers:count} servers has cards of its own", servers=tenants))


def _spare(servers: Sequence[Company.Member], vendor: Vendor) -> list[int]:
    """The numbers of the idle cards that none of them takes."""
    here, placements = servers[0].find(Cards), [server.find(Placement) for server in servers]
    taken = {card.index for each in placements if each for card in each.cards}
    idle = idle_cards(here, vendor).items() if here else ()
    return [number for number, card in idle if card.index not in taken] if all(placements) else []


def _apart(tenants: Sequence[_Tenant], spare: list[int], vendor: Vendor) -> list[Change]:
    """Cards of its own for each, which are taken out of `spare`. Empty where there are too few."""
    counts = [len(layout.positions) if (layout := each.server.find(Layout)) else 0 for each in tenants]
    if sum(counts) > len(spare) or not all(counts):
        return []
    changes = []
    for each, count in zip(tenants, counts, strict=True):
        variable = choosing_variable(vendor, each.server.find(Visible))
        changes.append(Change(variable, ",".join(map(str, spare[:count])), server=each.server.position))
        del spare[:count]
    return changes


def _smaller_shares(tenants: Sequence[_Tenant]) -> Iterator[Change]:
    total = sum(_share(each.budget) for each in tenants)
    for each in tenants:
        share = math.floor(round(90 * _share(each.budget) / total, 6)) / 100
        yield Change(each.budget.rule.flag, f"{share:g}", server=each.server.position)


def _uses(server: Company.Member) -> bool:
    placement = server.find(Placement)
    return placement is None or bool(placement.cards)


def _budget(server: Company.Member) -> Budget | None:
    placement = server.find(Placement)
    return server.find(Budget) if placement and placement.certain else None


def _holders(crowd: Sequence[Company.Member]) -> Iterator[tuple[Card, tuple[str, ...]]]:
    """Each card that several of them take."""
    taken = {server.name: placement.cards for server in crowd if (placement := server.find(Placement))}
    for index, card in sorted({card.index: card for cards in taken.values() for card in cards}.items()):
        names = tuple(name for name, cards in taken.items() if any(each.index == index for each in cards))
        if len(names) > 1:
            yield card, names


def _verdict(tenants: Sequence[_Tenant], cards: Sequence[Card], vendor: Vendor) -> Finding:
    indexes, names = [card.index for card in cards], [each.server.name for each in tenants]
    values: dict[str, Any] = {"subject": " ".join(map(str, indexes)), "cards": indexes, "servers": names}
    values |= {"variable": vendor.visibility[0], "flag": tenants[-1].budget.rule.flag}
    memory = min(card.total or 0 for card in cards)
    weights = [each.budget.least_weights for each in tenants]
    if max(weights) < memory < sum(weights):
        return WEIGHTS_OVERBOOKED(weights=sum(weights), memory=memory, doubt=_doubt(tenants), **values)
    total = round(sum(_share(each.budget) for each in tenants), 6)
    if total > 1:
        return OVERBOOKED(total=total, doubt=_doubt(tenants) or _rule_doubt(tenants), **values)
    if total * memory >= memory - max(card.used or 0 for card in cards):
        return OVERBOOKED(total=total, doubt=say("they are no more than the whole card"), **values)
    switch = vendor.exclusive_unless
    if switch and any(each.server.invocation.env.get(switch) != "1" for each in tenants):
        return EXCLUSIVE(switch=switch, **values)
    seen = say("{servers:list 4} share {total:.2f} of {cards}", servers=names, total=total, cards=named(cards))
    return ok(seen, subject=values["subject"])


def _share(budget: Budget) -> float:
    if budget.rule.kv_bytes is not None and budget.weights is not None:
        return (budget.rule.kv_bytes + budget.weights) / budget.total
    return min(budget.rule.fraction, 1)


def _doubt(tenants: Sequence[_Tenant]) -> str | None:
    return next(filter(None, (each.server.share_doubt() for each in tenants)), None)


def _rule_doubt(tenants: Sequence[_Tenant]) -> str | None:
    for rule in (each.budget.rule for each in tenants):
        if not rule.needs_free_share:
            return say("a server that starts later may make do with what is left")
        if rule.busy_doubt or not rule.certain:
            return rule.busy_doubt or say("a share is an estimate")
    return None
