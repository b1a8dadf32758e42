"""CUDA's rule for a variable that chooses cards: the list ends at its first bad entry."""

from collections.abc import Sequence

from mxpreflight.facts.vendors.records import Card, Visible
from mxpreflight.records import NamedTuple


class CardChoice(NamedTuple):
    """The cards that a list names before its first bad entry."""

    cards: tuple[Card, ...]
    bad_entry: str | None = None
    repeated: bool = False  # the bad entry names a card for the second time

    def view(self, setting: str, count: int) -> Visible:
        view = Visible(self.cards, setting)
        if self.repeated:
            return view.flawed("repeated", count, entry=self.bad_entry)
        if self.bad_entry is not None:
            return view.flawed("no-such-card", count, entry=self.bad_entry, case="one-card" if count == 1 else "")
        if not self.cards:
            return view.flawed("all-hidden", count)
        return view


def choice(cards: Sequence[Card], value: str) -> CardChoice:
    entries = [entry.strip() for entry in value.strip().removesuffix(",").split(",")]
    if entries in ([""], ["-1"]):
        return CardChoice(())
    chosen: list[Card] = []
    for entry in entries:
        card = _named(cards, entry)
        if card is None or card in chosen:
            return CardChoice(tuple(chosen), bad_entry=entry, repeated=card is not None)
        chosen.append(card)
    return CardChoice(tuple(chosen))


def _named(cards: Sequence[Card], entry: str) -> Card | None:
    """By its place in the list, or by the start of its UUID."""
    if entry.isascii() and entry.isdigit() and len(entry) < 9:
        return cards[int(entry)] if int(entry) < len(cards) else None
    if len(entry) <= len("GPU-"):
        return None
    matches = [card for card in cards if card.uuid and card.uuid.lower().startswith(entry.lower())]
    return matches[0] if len(matches) == 1 else None
