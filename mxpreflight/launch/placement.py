"""Which of this container's cards the launch will take."""

from mxpreflight.facts import fact
from mxpreflight.facts.cards import Card, Visible
from mxpreflight.launch.layout import Layout
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Placement(NamedTuple):
    cards: tuple[Card, ...]  # fewer than the workers where there are too few
    certain: bool
    leaves_node: bool
    doubt: str | None = None  # why it is not certain


@fact
def placement(layout: Layout, visible: Visible) -> Placement:
    cards = visible.cards
    if layout.ray:
        chosen = cards[: layout.cards_in_all]
        leaves_node = layout.cards_in_all > len(cards)
    else:
        chosen = tuple(cards[position] for position in layout.positions if position < len(cards))
        leaves_node = layout.nodes > 1
    doubt = _doubt(layout, visible)
    return Placement(cards=chosen, certain=doubt is None, leaves_node=leaves_node, doubt=doubt)


def _doubt(layout: Layout, visible: Visible) -> str | None:
    if layout.ray:
        return say("Ray chooses the cards, here or on other nodes")
    if not layout.positions_known:
        return say("the launch may choose other cards")
    if not visible.certain:
        return visible.doubt or say("other cards may be visible to the server")
    if any(card.sliced for card in visible.cards):
        return say("the runtime may see sliced cards otherwise than the vendor's tool does")
    return layout.doubt
