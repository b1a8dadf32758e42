"""The processes on the cards."""

from collections.abc import Iterator, Sequence
from typing import Any

from mxpreflight.api import (
    MIB,
    Card,
    Cards,
    Finding,
    Findings,
    Invocation,
    Layout,
    Placement,
    Rules,
    Skip,
    check,
    ok,
    say,
)
from mxpreflight.api.provisional import Vendor

from .gpu import REACHABLE
from .resizing import resized

LEFTOVER = 256 * MIB  # a process that holds more than this on some card is still serving
RAY_WORKER = "ray::rayworker"

CARDS = "{cards:choose card|cards} {cards:list 16}"

rules = Rules("gpu.processes")
LEFTOVER_WORKERS = rules.warn(
    "leftover-workers",
    "workers of an earlier server seem to be left on " + CARDS + ": {holders:list}",
    fix="If no server owns them, run `kill -9 {pids}` on the host",
)
NOT_SHAREABLE = rules.warn(
    "not-shareable",
    CARDS + " in use by {holders:list}; without {variable}=1 processes cannot share a card",
    fix={
        "": "Stop them, or set {variable}=1 for every process on the card",
        "move": "Use {settings:list}, or stop them, or set {variable}=1 for every process on the card",
    },
)


@check("gpu.processes", after=REACHABLE)
def processes(
    invocation: Invocation, vendor: Vendor, cards: Cards, placement: Placement | None, layout: Layout | None
) -> Findings:
    """No leftover worker holds the launch's cards, and a card that is shared may be shared.

    A killed server leaves workers that hold a few MiB and a queue, and on MetaX the next launch has hung behind them.
    MetaX cards are shared between processes only with MACA_MPS_MODE=1.
    """
    judged = [card for card in (placement.cards if placement else cards.cards) if not card.sliced]
    if not judged:
        raise Skip(say("there is no whole card to judge"))
    busy = [card for card in judged if card.processes]
    found: list[Finding] = []
    if "processes" not in invocation.doubts:
        left = _with_leftovers(invocation, cards, busy)
        found += _leftover_workers(left, judged)
        if placement and layout:
            others = [card for card in busy if card.index not in {each.index for each in left}]
            found += _not_shareable(invocation, vendor, others, judged, layout)
    if found:
        yield from found
    elif busy:
        yield ok(say("in use by {holders:list}", holders=holders_of(busy)))
    else:
        yield ok(say("no process is listed on the cards"))


def _with_leftovers(invocation: Invocation, cards: Cards, busy: Sequence[Card]) -> list[Card]:
    """The cards that have leftover workers, with no other process."""
    names = (RAY_WORKER, *(name for kind in invocation.all_kinds for name in kind.worker_names))
    # A live server's workers can each leave a small context on another's card.
    serving = {process.pid for card in cards.cards for process in card.processes if process.memory > LEFTOVER}
    found = []
    for card in busy:
        left = [each for each in card.processes if each.pid not in serving and each.name.lower().startswith(names)]
        if left:
            found.append(card._replace(processes=tuple(left)))
    return found


def _leftover_workers(left: Sequence[Card], judged: Sequence[Card]) -> Findings:
    for cards in by_subject(left, judged):
        pids = dict.fromkeys(str(process.pid) for card in cards for process in card.processes)
        yield LEFTOVER_WORKERS(**about(cards), pids=" ".join(pids))


def _not_shareable(
    invocation: Invocation, vendor: Vendor, busy: Sequence[Card], judged: Sequence[Card], layout: Layout
) -> Findings:
    variable = vendor.exclusive_unless
    if busy and variable and invocation.env.get(variable) != "1":
        moves = any(change.name in vendor.visibility for change in layout.resized().changes)
        fix = resized(layout) | {"remedy": "move"} if moves else {}
        for cards in by_subject(busy, judged):
            yield NOT_SHAREABLE(**about(cards), **fix, variable=variable)


def by_subject(affected: Sequence[Card], judged: Sequence[Card]) -> Iterator[Sequence[Card]]:
    """Each card by itself, so that it can be ignored by itself. Where none is spared, they are one problem."""
    if affected and len(affected) == len(judged):
        yield affected
    else:
        yield from ([card] for card in affected)


def holders_of(cards: Sequence[Card]) -> list[str]:
    largest_first = (process for card in cards for process in sorted(card.processes, key=lambda each: -each.memory))
    by_pid = {process.pid: process for process in largest_first}
    return [say("{it.name} (pid {it.pid}, {it.memory:size})", it=process) for process in by_pid.values()]


def about(cards: Sequence[Card]) -> dict[str, Any]:
    return {
        "subject": str(cards[0].index) if len(cards) == 1 else None,
        "cards": [card.index for card in cards],
        "holders": holders_of(cards),
    }
