"""The kernel's log."""

from collections.abc import Sequence

from mxpreflight.api import Card, Cards, Finding, Findings, Placement, Rules, check, ok, say, unknown
from mxpreflight.api.provisional import KernelFault, KernelLog

RECENT_SECONDS = 6 * 3600
UNITS = {"day": 86400, "hour": 3600, "minute": 60}

rules = Rules("kernel.faults")
RECENT = rules.warn(
    "recent",
    {
        "": "{fault} ({signs:list}, {lines:plural line}, last {age:plural second} ago)",
        "minute": "{fault} ({signs:list}, {lines:plural line}, last {age:plural minute} ago)",
        "hour": "{fault} ({signs:list}, {lines:plural line}, last {age:plural hour} ago)",
        "day": "{fault} ({signs:list}, {lines:plural line}, last {age:plural day} ago)",
    },
    fix="{advice}",
)


@check("kernel.faults")
def faults(log: KernelLog, placement: Placement | None, cards: Cards | None) -> Findings:
    """The kernel has logged no recent fault of the cards that will be used.

    A driver that has run out of queues, or a card that needs a reset, stays that way across container restarts, and
    the next launch hangs. The kernel log often shows it while the vendor's tool still lists the card as available.

    It warns of such a fault in the last six hours, with the card as its subject. Older faults, those of other cards,
    and those that concern only the process that met them, such as running out of memory, are mentioned and pass. It
    is skipped where /dev/kmsg cannot be read, as in most containers.
    """
    used = _used(placement, cards)
    listing_failed = cards is None or not cards.cards
    relevant = [fault for fault in log.faults if listing_failed or _concerns(fault, used)]
    pressing: dict[tuple[str, str], list[KernelFault]] = {}
    for fault in relevant:
        if fault.lasting and fault.age <= RECENT_SECONDS:
            pressing.setdefault((fault.id, _subject(fault, used)), []).append(fault)
    for (_, subject), group in pressing.items():
        finding = _described(group)
        if listing_failed:
            finding = unknown(say("{message}; cannot tell whether this launch uses that card", message=finding.message))
        yield finding._replace(subject=subject, details=(group[-1].line,))
    if not log.whole:
        why = say(
            "the kernel log is too long: its end was not reached after {records:plural record}", records=log.records
        )
        yield unknown(why)
    elif not pressing:
        yield _quiet(log, relevant, others=[] if listing_failed else _others(log, used))


def _used(placement: Placement | None, cards: Cards | None) -> Sequence[Card]:
    if placement and placement.certain:
        return placement.cards
    return cards.cards if cards else ()


def _concerns(fault: KernelFault, cards: Sequence[Card]) -> list[Card]:
    """A fault that names no device concerns them all."""
    return [card for card in cards if card.address.startswith(fault.address or "")]


def _subject(fault: KernelFault, cards: Sequence[Card]) -> str:
    """The card's number, else the device's address, else the fault's id."""
    if not fault.address:
        return fault.id
    return next((str(card.index) for card in _concerns(fault, cards)), fault.address)


def _others(log: KernelLog, cards: Sequence[Card]) -> list[str]:
    """The addresses of other devices that have had a lasting fault."""
    lasting = [fault for fault in log.faults if fault.lasting and not _concerns(fault, cards)]
    return sorted({fault.address for fault in lasting if fault.address})


def _described(group: list[KernelFault]) -> Finding:
    """Faults of one kind, oldest first."""
    last = group[-1]
    names = sorted({fault.name for fault in group if fault.name})
    addresses = sorted({fault.address for fault in group if fault.address})
    unit = next((unit for unit, length in UNITS.items() if last.age >= 2 * length), "")
    return RECENT(
        fault=last.message,
        signs=[*names, *addresses] or [last.id],
        lines=sum(fault.times for fault in group),
        age=int(last.age // UNITS.get(unit, 1)),
        case=unit,
        advice=last.fix or "",
    )


def _quiet(log: KernelLog, relevant: list[KernelFault], others: list[str]) -> Finding:
    newest_first = dict.fromkeys(fault.id for fault in reversed(relevant))
    notes = [_described([fault for fault in relevant if fault.id == id]).message for id in newest_first]
    if others:
        notes.append(say("faults of devices not used here ({addresses:list})", addresses=others))
    seen = say("no recent card fault in {records:plural kernel log record}", records=log.records)
    return ok(say("{seen}; also seen: {notes:join ; }", seen=seen, notes=notes[:3]) if notes else seen)
