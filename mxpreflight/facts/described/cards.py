"""A described container's share of this host's cards."""

from collections.abc import Sequence

from mxpreflight.data import Tables
from mxpreflight.errors import Unknown, Unseen
from mxpreflight.facts import Facts, fact, if_described
from mxpreflight.facts.cards import Card, Cards, Devices, Vendor
from mxpreflight.facts.container import Container
from mxpreflight.facts.launch_doubts import purpose_doubt
from mxpreflight.host import Host
from mxpreflight.host.container import CardRequest
from mxpreflight.host.described import ON_NODE, Described
from mxpreflight.invocation import resolve
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.trouble import Trouble
from mxpreflight.unworkable import Unworkable

# In an image's name, these say that it is of no use without cards.
ACCELERATED = ("cuda", "metax", "maca", "ascend", "cann", "vllm-openai", "lmsysorg/sglang")


class OuterFacts(NamedTuple):
    """The facts of the host that will run the container."""

    facts: Facts


@fact
def outer_facts(host: Described) -> OuterFacts:
    if not host.container.local:
        raise Unseen(ON_NODE)
    return OuterFacts(Facts(host.outer, resolve(host.outer, ()), Request(), Tables()))


@if_described
def vendor(facts: Facts, container: Container) -> Vendor:
    if container.local:
        return facts.get(OuterFacts).facts.get(Vendor)
    for each in Vendor.known().values():
        if container.cards and each.resources and container.cards.setting.startswith(each.resources):
            return each
    raise Unseen(ON_NODE)


@if_described
def devices(facts: Facts, host: Host, container: Container, outer: OuterFacts, vendor: Vendor) -> Devices:
    on_host = outer.facts.get(Devices)
    if container.cards:  # the runtime hands over all that they need
        return on_host._replace(nodes=tuple(node._replace(granted=node.present) for node in on_host.nodes))
    found = vendor.devices(host)._replace(on_bus=on_host.on_bus, driver_loaded=on_host.driver_loaded)
    image = container.image.lower()
    is_accelerated = any(word in image for word in ACCELERATED) and not any(w in image for w in ("cpu", "rocm", "xpu"))
    if not is_accelerated and not any(node.present for node in found.nodes):
        return found._replace(doubt=say("its image may be meant to run without them"))
    return found._replace(doubt=purpose_doubt(facts))


@if_described
def cards(host: Host, container: Container, outer: OuterFacts, vendor: Vendor) -> Cards:
    on_host = outer.facts.get(Cards)
    if on_host.refusal:  # it is about the host's own libraries and this user's rights
        why = say("{tool} lists no card to this user on the host, so the cards were not examined", tool=on_host.tool)
        raise Unknown(why)
    ours = _requested(on_host.cards, container.cards) if container.cards else vendor.given(host, on_host.cards)
    if not ours:
        raise Unseen(say("the container is given no card"))
    return on_host._replace(cards=tuple(ours), elsewhere=on_host.elsewhere + len(on_host.cards) - len(ours))


def _requested(cards: Sequence[Card], request: CardRequest) -> Sequence[Card]:
    if request.amount is None and not request.ids:
        return cards
    if any(card.sliced for card in cards):
        raise Unknown(say("which parts of the sliced cards {setting} gives is not known", setting=request.setting))
    if request.amount and request.amount > len(cards):
        raise Unworkable("gpu.inventory", Trouble("beyond-the-host", setting=request.setting, here=len(cards)))
    chosen = set()
    for id in request.ids:
        named = [card for card in cards if id == str(card.index) or (card.uuid and card.uuid.startswith(id))]
        if not named and id.isdecimal():
            numbers = [card.index for card in cards]
            trouble = Trouble("beyond-the-host", case="id", setting=request.setting, id=id, numbers=numbers)
            raise Unworkable("gpu.inventory", trouble)
        if not named:
            raise Unknown(say("which cards {setting} gives is not known", setting=request.setting))
        chosen.add(named[0].index)
    return [card for card in cards if card.index in chosen] if chosen else cards[: request.amount]
