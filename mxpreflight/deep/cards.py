"""Trials on the accelerators, and which of them other trials may use."""

from collections.abc import Iterator, Sequence

from mxpreflight.data import Row, Tables
from mxpreflight.deep import Trial
from mxpreflight.deep.bench import Bench, Role, side_by_side
from mxpreflight.deep.endings import Ended, Step
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Card, Cards, Vendor, Visible
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Needs
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import listed, say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request


class Deck(NamedTuple):
    """The cards on trial: the launch's, or with no launch all that are visible."""

    vendor: Vendor
    runtime: Row
    every: tuple[Card, ...]
    chosen: tuple[int, ...]  # as positions in `every`, which is how the runtime numbers them
    certain: bool  # the launch takes just these

    @property
    def free(self) -> list[int]:
        return [position for position in self.chosen if not self.obstacle(position)]

    def obstacle(self, position: int) -> str | None:
        """Why a card must be left alone. On MetaX one more context can hang the server that holds it."""
        card = self.every[position]
        held = card.processes or (card.used or 0) > self.vendor.idle_use(card)
        if card.fault:
            return say("card {card} is not usable (see gpu.state)", card=self.name(position))
        return say("card {card} is in use", card=self.name(position)) if held else None

    def name(self, position: int) -> str:
        card = self.every[position]
        siblings = [at for at, other in enumerate(self.every) if other.index == card.index]
        return f"{card.index}.{siblings.index(position)}" if len(siblings) > 1 else str(card.index)

    def showing(self, positions: Sequence[int]) -> dict[str, str]:
        """The variables that leave only these cards visible."""
        names = [(self.runtime.get("by_uuid") and self.every[at].uuid) or str(at) for at in positions]
        return dict.fromkeys(self.vendor.visibility, ",".join(names))

    @property
    def torch(self) -> dict[str, object]:
        return {"modules": self.runtime["modules"], "device": self.runtime["device"]}


@fact
def deck(facts: Facts, tables: Tables, vendor: Vendor, cards: Cards, visible: Visible, needs: Needs) -> Deck:
    runtime = next((row for row in tables.rows("runtimes") if row["vendor"] == vendor.name), None)
    if runtime is None:
        raise Unknown(say("mxpreflight does not know {vendor}'s runtime", vendor=vendor.title))
    placement = facts.find(Placement) if needs.launched else None
    taken = placement.cards if placement else visible.cards
    # By identity: the slices of one card can be equal. Ascend demands ascending order.
    chosen = tuple(at for at, card in enumerate(cards.cards) if any(card is other for other in taken))
    return Deck(vendor, runtime, cards.cards, chosen, bool(placement and placement.certain))


class CardEndings(NamedTuple):
    """How each free card did, by its position."""

    of: dict[int, Ended]


@fact
def card_endings(deck: Deck, bench: Bench, packages: Packages) -> CardEndings:
    if absent := [name for name in deck.runtime["modules"] if deck.free and not packages.module(name)]:
        raise Unknown(
            say(
                "{python} has no {module}, so the cards were not tried; see --python",
                python=packages.python,
                module=absent[0],
            )
        )

    def attempt(position: int) -> Ended:
        return bench.run("compute", deck.torch, [Role(deck.showing([position]))], python=packages.python)

    return CardEndings(dict(zip(deck.free, side_by_side(attempt, deck.free, bench.room_for(1)), strict=True)))


def usable(facts: Facts, deck: Deck) -> list[int]:
    """The free cards, less those that failed their own trial: the next one would only fail or hang there too."""
    tried = facts.find(CardEndings)
    endings = tried.of if tried else {}
    failed = {at for at, ended in endings.items() if not ended.worked and ended.step is not Step.IMPORT_TORCH}
    return [at for at in deck.free if at not in failed]


def compute(deck: Deck, tried: CardEndings, facts: Facts) -> Iterator[Trial]:
    if not deck.chosen:
        raise Skip(say("no card is visible to the launch"))
    others = list(filter(None, map(deck.obstacle, deck.chosen)))
    if others:
        yield Trial("not tried", "left alone", listed(others))  # verbatim
    good = [at for at, ended in tried.of.items() if ended.worked]
    if good:
        account = say(
            "{cards} made a context and a stream, and multiplied matrices correctly", cards=_named(deck, good)
        )
        yield Trial(None, "worked", account)
    # Cards that fail alike have one cause.
    alike: dict[tuple[object, ...], list[int]] = {}
    for at, ended in tried.of.items():
        if not ended.worked:
            alike.setdefault((ended.code, ended.step, *ended.values.values()), []).append(at)
    for positions in alike.values():
        ended = tried.of[positions[0]]
        if ended.step is Step.IMPORT_TORCH and ended.code != "probe-broke":
            yield _torch_trial(facts, deck, ended)
        else:
            yield _card_trial(facts, deck, ended, positions, spare=len(good) + len(others))


def _named(deck: Deck, positions: Sequence[int]) -> str:
    return say("{cards:choose card|cards} {cards:list 16}", cards=map(deck.name, positions))


def _torch_trial(facts: Facts, deck: Deck, ended: Ended) -> Trial:
    python = facts.get(Packages).python
    if ended.ending in ("hung", "killed", "unclear"):  # a slow disk looks like a hang
        return ended.inconclusive("torch-unloaded").trial("torch", python=python)
    doubt = facts.get(Bench).doubt() if facts.get(Needs).launched else say("no launch is named")
    return ended._replace(code=f"torch-{ended.code}").trial(
        "torch", doubt=doubt, attempt=say("the server's Python"), python=python, vendor=deck.vendor.title
    )


def _card_trial(facts: Facts, deck: Deck, ended: Ended, positions: Sequence[int], spare: int) -> Trial:
    nothing_left = not spare and not any(card.sliced for card in deck.every)
    needed = deck.certain or spare < facts.get(Request).gpus or nothing_left
    return ended.trial(
        _named(deck, positions),
        doubt=facts.get(Bench).doubt() if needed else say("a launch may use other cards"),
        attempt=_named(deck, positions),
        vendor=deck.vendor.title,
        visibility=deck.vendor.visibility[0],
    )


def collective(
    deck: Deck, bench: Bench, packages: Packages, layout: Layout | None, tried: CardEndings
) -> Iterator[Trial]:
    positions = list(tried.of)
    if len(deck.chosen) < 2:
        raise Skip(say("fewer than two cards are used here"))
    if len(positions) < (len(deck.chosen) if deck.certain else 2):
        raise Skip(say("the cards are not free"))
    if not all(ended.worked for ended in tried.of.values()):
        raise Skip(say("not every card works by itself"))
    bench.room_for(len(positions))
    library = deck.vendor.collective.rstrip("_")
    env = {**deck.showing(positions), f"{library}_DEBUG_FILE": None, f"{library}_TOPO_DUMP_FILE": None}
    members = [Role(env, {"rank": rank}) for rank in range(len(positions))]
    arguments = {**deck.torch, "backend": deck.runtime["backend"], "ranks": len(positions)}
    ended = bench.run("all_reduce", arguments, members, python=packages.python)
    attempt = say("an all-reduce through {library} across {cards:plural card}", library=library, cards=positions)
    if ended.worked:
        yield Trial(None, "worked", say("{attempt} gave the right sum", attempt=attempt))
        return
    # Data-parallel copies of a dense model never meet on the cards.
    needed = deck.certain and layout is not None and layout.tp * layout.pp > 1
    yield ended.trial(
        None,
        doubt=bench.doubt(library, "NCCL_", "GLOO_") if needed else say("a launch may not need these cards to meet"),
        setting=deck.runtime["verbose"],
        attempt=attempt,
        first=deck.name(positions[ended.member]),
    )
