"""The health of the chosen cards, and of the links between them. None of it has run on hardware, so it only warns."""

from collections.abc import Iterable, Mapping, Sequence

from mxpreflight.api import (
    Card,
    Cards,
    Findings,
    Host,
    Invocation,
    Layout,
    Placement,
    Request,
    Rules,
    Skip,
    Trouble,
    check,
    ok,
    say,
    skip,
)
from mxpreflight.api.provisional import Vendor, Visible

from .card_troubles import MEANWHILE
from .gpu import REACHABLE, choosing_variable, idle_cards, named

AFTER = (*REACHABLE, "gpu.state")


def require_probes(request: Request, host: Host) -> None:
    if host.is_described:
        raise Skip(say("a container is probed only from inside, as --deep does"))
    if request.depth == "read":
        raise Skip(say("probes are off"))


def judged(cards: Cards, placement: Placement | None) -> list[Card]:
    """The launch's cards, or all of them with no launch. A card's slices count once."""
    return list({card.address: card for card in (placement.cards if placement else cards.cards)}.values())


def once_each(rules: Rules, troubles: Iterable[tuple[Card, Trouble]]) -> Findings:
    """One finding for all the cards that have the very same trouble."""
    holders: dict[Trouble, list[Card]] = {}
    for card, trouble in troubles:
        holders.setdefault(trouble, []).append(card)
    for trouble, cards in holders.items():
        subject = ",".join(str(card.index) for card in cards)
        values = {"cards": named(cards), "first": cards[0].index}
        yield rules.finding(trouble.but(subject=subject, **values))


health_rules = Rules("gpu.health")
health_rules.warn(
    "memory-errors",
    "{cards}: {errors:plural uncorrectable memory error} on record",
    fix="See `mx-smi --count-ecc` on the host, and have the card looked at" + MEANWHILE,
)
health_rules.warn(
    "pcie-errors",
    "{cards}: {errors:plural uncorrectable PCIe error} on record",
    fix="See `mx-smi --show-event all` and `dmesg` on the host, and have the card's slot looked at" + MEANWHILE,
)
health_rules.warn(
    "hot",
    "{cards}: {degrees:.0f} C, where the vendor's alert is above {limit} C",
    fix="Check the cooling; `mx-smi --show-temperature` and `--show-clk-tr` show the sensors and any slowdown",
)
health_rules.warn(
    "narrow-pcie",
    "{cards}: the PCIe link is x{width}, of a possible x{most}",
    fix="See `mx-smi --show-pcie` on the host. Drain it, and have the card and its riser reseated",
)


@check("gpu.health", after=AFTER)
def health(
    request: Request, cards: Cards, placement: Placement | None, vendor: Vendor, host: Host, invocation: Invocation
) -> Findings:
    """The launch's cards have no uncorrectable errors, are not too hot, and have their whole PCIe width.

    On MetaX, a probe reads this from libmxsml.so, with no GPU context. An idle card lowers its link's speed by design,
    so the speed is not judged. It only warns. Other vendors' inventories give their cards' health to gpu.state.
    """
    require_probes(request, host)
    found = vendor.health(host, invocation.env)
    read = [card for card in judged(cards, placement) if card.address in found and found[card.address].examined]
    if not read:
        raise Skip(say("the vendor's library says nothing of these cards' health"))
    troubles = [(card, trouble) for card in read for trouble in found[card.address].troubles]
    yield from once_each(health_rules, troubles)
    if fine := [card for card in read if not found[card.address].troubles]:
        first, *others = (found[card.address].examined for card in fine)
        examined = [name for name in first if all(name in other for other in others)]
        readings = examined or [say("each card")]
        yield ok(say("{cards}: no fault among the readings of {readings:list}", cards=named(fine), readings=readings))


link_rules = Rules("gpu.links")
_PORTS = "{cards}: MetaXLink {count:choose port|ports} {ports:list}"
_REPAIR = (
    "See `mx-smi mxlk --show` on the host, and have the link looked at. Until then, choose other cards, or set "
    "MCCL_P2P_DISABLE=1 and pass --disable-custom-all-reduce"
)
link_rules.warn(
    "disabled",
    {
        "tool": "{cards}: MetaXLink was switched off with mx-smi, so collectives go over PCIe",
        "training": "{cards}: MetaXLink is off because its training failed, so collectives go over PCIe",
    },
    fix={"tool": "See `mx-smi mxlk --show-state` on the host, and ask why it was switched off", "training": _REPAIR},
)
link_rules.warn("down", _PORTS + " {count:choose is|are} down, and a collective over a dead link can hang", fix=_REPAIR)
link_rules.warn("narrow", _PORTS + " {count:choose runs|run} at x{width} instead of x16", fix=_REPAIR)
link_rules.warn("errors", _PORTS + " {count:choose has|have} had {errors:plural uncorrectable error}", fix=_REPAIR)


@check("gpu.links", after=AFTER)
def links(
    request: Request, cards: Cards, placement: Placement | None, vendor: Vendor, host: Host, invocation: Invocation
) -> Findings:
    """The links between the launch's cards are up, at their whole width, and free of uncorrectable errors.

    On MetaX, these are the MetaXLink ports, read by the probe of gpu.health. A port that is not in use is no fault,
    and a launch on one card needs no link. It only warns.
    """
    require_probes(request, host)
    chosen = judged(cards, placement)
    if len(chosen) < 2:
        raise Skip(say("one card needs no link"))
    found = vendor.health(host, invocation.env)
    read = [(card, found[card.address]) for card in chosen if card.address in found]
    troubles = [(card, state.link_trouble) for card, state in read if state.link_trouble]
    yield from once_each(link_rules, troubles)
    if fine := [(card, state) for card, state in read if state.links and not state.link_trouble]:
        linked, ports = named([card for card, _ in fine]), sum(state.links for _, state in fine)
        yield ok(say("{cards}: {ports:plural link port} in use, each at its whole width", cards=linked, ports=ports))
    elif not troubles:
        yield skip(say("the vendor's library shows no link on these cards"))


ACROSS_GROUPS = Rules("gpu.topology").warn(
    "across-groups",
    "the tensor-parallel group on {cards} spans {groups} groups of linked cards, so its all-reduce crosses PCIe, "
    "though it would fit in one",
    fix="Set {variable}={better}",
)


@check("gpu.topology", after=(*AFTER, "gpu.count", "gpu.links"))
def topology(
    request: Request,
    layout: Layout,
    cards: Cards,
    placement: Placement,
    visible: Visible,
    vendor: Vendor,
    host: Host,
    invocation: Invocation,
) -> Findings:
    """Each tensor-parallel group stays among cards that are linked to one another, where it can.

    Eight C500 cards are two groups of four. It warns only where the container has free cards that would keep every
    tensor-parallel group within one; a size of 8 on such a server is normal.
    """
    require_probes(request, host)
    if min(layout.tp, len(placement.cards)) < 2:
        raise Skip(say("no tensor-parallel group has two cards here"))
    if placement.doubt:
        raise Skip(placement.doubt)
    found = vendor.health(host, invocation.env)
    peers = {address: state.peers for address, state in found.items() if state.peers}
    if not any(card.address in peers for card in placement.cards):
        raise Skip(say("the vendor's library shows no link between these cards"))
    teams = _cut(placement.cards, layout.tp)
    split = next((team for team in teams if len(_groups(team, peers)) > 1), None)
    if not split:
        seen = say(
            "each tensor-parallel group on {cards} is within one group of linked cards", cards=named(placement.cards)
        )
        yield ok(seen)
        return
    ailing = {address for address, state in found.items() if state.troubles or state.link_trouble}
    idle = idle_cards(cards, vendor).values()
    free = [card for card in cards.cards if card in placement.cards or card in idle]
    usable = [card for card in free if card.address not in ailing and not card.fault]
    whole = [team for group in _groups(usable, peers) for team in _cut(group, layout.tp) if len(team) == layout.tp]
    groups = len(_groups(split, peers))
    if len(whole) < len(teams) or layout.positions != tuple(range(layout.workers)):
        yield ok(
            say(
                "{cards} span {groups} groups of linked cards, and no better choice was found",
                cards=named(split),
                groups=groups,
            )
        )
        return
    better = ",".join(str(cards.cards.index(card)) for team in whole[: len(teams)] for card in team)
    variable = choosing_variable(vendor, visible)
    yield ACROSS_GROUPS(cards=named(split), groups=groups, variable=variable, better=better)


def _cut(cards: Sequence[Card], size: int) -> list[Sequence[Card]]:
    return [cards[start : start + size] for start in range(0, len(cards), size)]


def _groups(cards: Sequence[Card], peers: Mapping[str, frozenset[str]]) -> list[list[Card]]:
    """The cards, divided among those that links join, directly or through other cards."""
    groups: dict[frozenset[str], list[Card]] = {}
    for card in cards:
        reached = frozenset([card.address])
        while (wider := reached.union(*(peers.get(address, ()) for address in reached))) != reached:
            reached = wider
        groups.setdefault(reached, []).append(card)
    return list(groups.values())
