"""The cards that a launch could take in place of its own, or besides them."""

from collections.abc import Iterator, Sequence

from mxpreflight.facts.cards import Card, Cards, Vendor, Visible
from mxpreflight.findings import Change
from mxpreflight.invocation import Environment
from mxpreflight.launch.sizing.search import Hardware
from mxpreflight.records import NamedTuple

CROWDED = 1 / 16  # of a card, held by others


class Chosen(NamedTuple):
    cards: tuple[Card, ...]
    changes: tuple[Change, ...]  # of the visibility variables
    crowded: bool  # others use them so much that idle ones would be better
    balance: float  # the free memory of the fullest, as a part of the emptiest's


class Pickings(NamedTuple):
    """The cards of a node. One that others use is taken only if the launch has it already."""

    vendor: Vendor
    env: Environment
    cards: Cards
    visible: Visible
    idle: Sequence[Card]
    own: tuple[Card, ...]  # in the order of the workers
    movable: bool  # otherwise the launch keeps to its own

    def usable(self) -> list[Card]:
        """The launch's own first, and then those that are visible to it."""
        others = [*self.visible.cards, *self.cards.cards] if self.movable else []
        found = {card.index: card for card in (*self.own, *filter(self.is_idle, others))}
        return [card for card in found.values() if not card.fault]

    def is_idle(self, card: Card) -> bool:
        return card in self.idle

    def choices(self, count: int) -> Iterator[Chosen]:
        usable = self.usable()
        if not self.movable:
            if count <= len(usable) and tuple(usable[:count]) == self.own[:count]:
                yield self._chosen(self.own[:count], ())
            return
        orders = (usable, list(filter(self.is_idle, usable)), sorted(usable, key=self.vendor.free_memory, reverse=True))
        for indexes in dict.fromkeys(frozenset(card.index for card in order[:count]) for order in orders):
            if len(indexes) == count:
                yield self._visible_as(indexes)

    def hardware(self, cards: Sequence[Card], nodes: int) -> Hardware:
        total = min(card.total or 0 for card in cards)
        held = max(0, total - min(map(self.vendor.free_memory, cards)))
        return Hardware(total=total, held=held, cards=len(cards), nodes=nodes, hidden=self.vendor.hidden_memory)

    def if_cleared(self) -> list[Card]:
        """Every card that works, as it would be with nothing on it."""
        working = [card for card in self.cards.cards if not card.fault]
        idle = [card.used or 0 for card in self.idle]
        return [card._replace(used=max(idle, default=self.vendor.idle_use(card)), processes=()) for card in working]

    def _visible_as(self, indexes: frozenset[int]) -> Chosen:
        first = self.visible.cards[: len(indexes)]
        if {card.index for card in first} == indexes:
            return self._chosen(first, ())
        by_number = {number: card for number, card in enumerate(self.cards.cards) if card.index in indexes}
        variables = [name for name in self.vendor.visibility if name in self.env] or self.vendor.visibility[:1]
        changes = tuple(Change(name, ",".join(map(str, by_number))) for name in variables)
        return self._chosen(tuple(by_number.values()), changes)

    def _chosen(self, cards: tuple[Card, ...], changes: tuple[Change, ...]) -> Chosen:
        free = [self.vendor.free_memory(card) for card in cards]
        return Chosen(cards, changes, crowded=any(map(self._is_crowded, cards)), balance=min(free) / max(1, *free))

    def _is_crowded(self, card: Card) -> bool:
        sharing = self.vendor.exclusive_unless
        if card.processes and sharing and self.env.get(sharing) != "1":
            return True
        return (card.used or 0) - self.vendor.idle_use(card) > (card.total or 0) * CROWDED
