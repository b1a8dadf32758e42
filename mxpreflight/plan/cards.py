"""The cards that a plan may take, and the variables that give them to the server."""

from collections.abc import Sequence

from mxpreflight.facts import Facts
from mxpreflight.facts.cards import Card, Cards, Vendor, Visible
from mxpreflight.records import NamedTuple


class FreeCards(NamedTuple):
    vendor: Vendor
    every: tuple[Card, ...]  # in this container, in the runtime's order
    free: tuple[Card, ...]  # all of one kind
    busy: tuple[Card, ...]  # visible and sound, but held

    def take(self, count: int) -> tuple[Card, ...]:
        """An aligned run where there is one, as such cards most often share a link. Ailing cards come last."""
        sound = [card for card in self.free if not card.caution]
        offered = sound if len(sound) >= count else self.free
        for start in range(0, len(self.every) - count + 1, count):
            run = self.every[start : start + count]
            if all(card in offered for card in run):
                return run
        return tuple(offered[:count])

    def variables(self, taken: Sequence[Card]) -> dict[str, str | None]:
        """None removes a variable."""
        if any(card.sliced for card in taken):  # the runtime numbers slices in its own way, and this is its first
            return {}
        first, *others = self.vendor.visibility
        numbers = ",".join(str(self.every.index(card)) for card in taken)
        return {first: numbers, **self.vendor.bus_order(self.every), **dict.fromkeys(others)}


def free_cards(facts: Facts) -> FreeCards:
    """Raises Unknown or Skip where the cards cannot be listed."""
    vendor, every, visible = facts.get(Vendor), facts.get(Cards).cards, facts.get(Visible).cards
    offered = visible[:1] if any(card.sliced for card in visible) else [card for card in every if card in visible]
    sound = [card for card in offered if not card.fault and card.total and card.used is not None]
    idle = vendor.idle_cards(sound)
    kinds: dict[str, list[Card]] = {}
    for card in idle:
        kinds.setdefault(card.name, []).append(card)
    largest = max(kinds.values(), key=lambda cards: sum(card.total or 0 for card in cards), default=[])
    return FreeCards(vendor, every, free=tuple(largest), busy=tuple(card for card in sound if card not in idle))
