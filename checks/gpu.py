"""The accelerators: device nodes, the vendor's inventory, and the cards that a launch takes."""

from collections.abc import Sequence

from mxpreflight.api import (
    Card,
    Cards,
    Change,
    Container,
    Finding,
    Findings,
    Invocation,
    Placement,
    Rules,
    Skip,
    check,
    ok,
    say,
    size,
    unknown,
)
from mxpreflight.api.provisional import Devices, Vendor, Visible

from . import card_troubles

REACHABLE = ("gpu.devices", "gpu.inventory")


@check("gpu.inventory", after=("gpu.devices",))
def inventory(cards: Cards) -> Findings:
    """The vendor's tool answers, and lists this container's cards.

    A tool that is missing, hangs or prints something else is one `unknown`, and what depends on it is skipped.
    """
    if cards.refusal:
        yield card_troubles.inventory.finding(cards.refusal)
    elif cards.trouble:  # a plugin's vendor
        yield cards.trouble
    elif not cards.cards:
        yield card_troubles.NONE_ASSIGNED(tool=cards.tool, elsewhere=cards.elsewhere)
    else:
        kinds = [f"{card.name} {size(card.total)}" if card.total else card.name for card in cards.cards]
        counts = [f"{kinds.count(kind)} x {kind}" for kind in dict.fromkeys(kinds)]
        seen = say("{counts:join , }, driver {driver}", counts=counts, driver=cards.driver or say("not shown"))
        if cards.elsewhere:
            seen = say("{seen}, and {elsewhere} of other containers", seen=seen, elsewhere=cards.elsewhere)
        yield ok(seen)


device_rules = Rules("gpu.devices")
NO_ACCELERATOR = device_rules.warn(
    "no-accelerator",
    "no {vendors:list} or {last_vendor} accelerator was found, and no software for one",
    fix="Run mxpreflight inside the serving container, started with the accelerator's devices",
)
NO_CARD = device_rules.fail(
    "no-card",
    "this is a {vendor} image, but no such card is on the PCI bus",
    fix="Run it on a host with {vendor} cards",
    ground="measured",
)
NO_DRIVER = device_rules.fail(
    "no-driver",
    "{count} {vendor} {count:choose device|devices} on the PCI bus, but no driver is loaded",
    fix="{load_driver}",
    ground="measured",
)
MISSING_NODE = device_rules.fail(
    "missing-node",
    "{paths:list} {paths:choose is|are} not in this container, so no card can be opened",
    flags=("{flag}",),
    ground="measured",
)
REFUSED_NODE = device_rules.fail(
    "refused-node", "this user may not open {paths:list}", flags=("{flag}",), ground="measured"
)
REFUSED_CARD = device_rules.warn("refused-card", "this user may not open {path}", flags=("{flag}",))


@check("gpu.devices")
def devices(container: Container | None, vendor: Vendor | None, found: Devices | None) -> Findings:
    """The accelerator's device nodes are in the container, and this user may open them.

    Cards on the PCI bus with no node here belong to another container and are no fault. A machine with no accelerator
    and no vendor software gets one warning.
    """
    if container and not container.local:
        raise Skip(say("the node that will run it is not seen from here"))
    if vendor is None:
        *titles, last = (each.title for each in Vendor.known().values())
        yield NO_ACCELERATOR(vendors=titles, last_vendor=last)
    elif found is None:
        yield unknown(say("the {vendor} device nodes could not be examined", vendor=vendor.title))
    elif not all(node.present for node in found.nodes):
        yield _missing_nodes(vendor, found)
    elif not all(node.granted for node in found.nodes):
        yield from _refused_nodes(found)
    else:
        yield ok(say("{paths:list 2} can be opened", paths=[node.path for node in found.nodes]))


def _missing_nodes(vendor: Vendor, found: Devices) -> Finding:
    if not found.driver_loaded and not found.on_bus:
        return NO_CARD(vendor=vendor.title, docker_flags=vendor.container_flags, doubt=found.doubt)
    if not found.driver_loaded:
        count = len(found.on_bus)
        return NO_DRIVER(vendor=vendor.title, count=count, load_driver=vendor.load_driver, doubt=found.doubt)
    missing = [node for node in found.nodes if not node.present]
    flag, *more = dict.fromkeys(node.flag for node in missing)
    return MISSING_NODE(paths=[node.path for node in missing], flag=flag, docker_flags=more, doubt=found.doubt)


def _refused_nodes(found: Devices) -> Findings:
    flags = {
        node.path: node.flag if node.group is None else f"--group-add={node.group}"
        for node in found.nodes
        if not node.granted
    }
    if _shuts_out(found):
        flag, *more = dict.fromkeys(flags.values())
        yield REFUSED_NODE(paths=list(flags), flag=flag, docker_flags=more, doubt=found.doubt)
        return
    for path, flag in flags.items():  # with some cards open, the others may simply be another container's
        yield REFUSED_CARD(path=path, flag=flag, subject=path)


def _shuts_out(found: Devices) -> bool:
    """Whether a node that all cards share is refused, or every card's own."""
    kinds: dict[str, list[bool]] = {}
    for node in found.nodes:
        kinds.setdefault(node.path.rstrip("0123456789"), []).append(node.granted)
    return not all(any(granted) for granted in kinds.values())


@check("gpu.state", after=REACHABLE, rests_on=("environment", "arguments"))
def state(
    cards: Cards, placement: Placement | None, invocation: Invocation, vendor: Vendor, visible: Visible | None
) -> Findings:
    """The cards that the launch takes are available.

    With no launch, an unavailable card warns, since it may go unused; it fails when no other is left. Each finding
    has its card as its subject.
    """
    judged = placement.cards if placement else cards.cards
    if not judged:
        raise Skip(say("there is no card to judge"))
    doubt = _may_go_unused(cards, placement, invocation)
    whole_cards = {(card.index, card.address): card for card in judged}  # a card's slices share its state
    for card in whole_cards.values():
        for finding in _state_of(card, doubt):
            yield _on_other_cards(finding, cards, len(judged), vendor, visible) if card.fault and placement else finding
    if fine := [card for card in judged if not (card.troubles or card.fault or card.caution)]:
        yield ok(say("{cards} available", cards=named(fine)))


def idle_cards(cards: Cards, vendor: Vendor) -> dict[int, Card]:
    """By the number that chooses each. The runtime numbers slices in its own way, so they are left out."""
    idle = vendor.idle_cards(cards.cards)
    return {number: card for number, card in enumerate(cards.cards) if card in idle and not card.sliced}


def choosing_variable(vendor: Vendor, visible: Visible | None) -> str:
    """The one that the launch has set, else the vendor's usual one."""
    return visible.setting.partition("=")[0] if visible and visible.setting else vendor.visibility[0]


def _on_other_cards(finding: Finding, cards: Cards, count: int, vendor: Vendor, visible: Visible | None) -> Finding:
    idle = [str(number) for number in idle_cards(cards, vendor)]
    if finding.status != "fail" or len(idle) < count:
        return finding
    change = Change(choosing_variable(vendor, visible), ",".join(idle[:count]))
    fix = say("{fix}. Other cards are free: {change.name}={change.value}", fix=finding.fix, change=change)
    return finding._replace(fix=fix, changes=(change,))


def _may_go_unused(cards: Cards, placement: Placement | None, invocation: Invocation) -> str | None:
    if (placement and placement.certain) or all(card.fault for card in cards.cards):
        return None
    return say("the launch may not take this card") if invocation.engine else say("a launch may not take this card")


def _state_of(card: Card, doubt: str | None) -> Findings:
    if card.troubles:
        yield from card_troubles.state.findings(trouble.but(doubt=doubt) for trouble in card.troubles)
    elif words := card.fault or card.caution:  # a plugin's vendor
        rule = card_troubles.UNAVAILABLE if card.fault else card_troubles.IMPAIRED
        remedy = "given" if card.remedy else ""
        yield rule(
            subject=str(card.index), card=card.label, state=words, remedy=remedy, advice=card.remedy, doubt=doubt
        )


def named(cards: Sequence[Card]) -> str:
    """Such as `cards 0, 1`."""
    return say("{cards:choose card|cards} {cards:list 16}", cards=[card.index for card in cards])


@check("gpu.visible", after=(*REACHABLE, "gpu.count"))
def visibility(vendor: Vendor, cards: Cards, visible: Visible) -> Findings:
    """The variable that chooses cards names only cards that are here.

    A container numbers its cards from 0, whatever their numbers on the host. The runtime stops reading at the first
    entry that is not valid. That warns here; gpu.count fails if the launch is left with too few.
    """
    if visible.trouble:
        yield card_troubles.visible.finding(visible.trouble)
    elif visible.flaw:  # a plugin's vendor
        variable = choosing_variable(vendor, visible)
        numbers = ",".join(map(str, range(len(cards.cards))))
        yield card_troubles.FLAWED(setting=visible.setting, flaw=visible.flaw, variable=variable, numbers=numbers)
    elif visible.setting:
        yield ok(say("{setting} leaves {cards:plural card}", setting=visible.setting, cards=visible.cards))
