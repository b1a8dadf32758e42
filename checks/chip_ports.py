"""The network ports that some accelerators have on each chip."""

from collections.abc import Mapping
from typing import NamedTuple

from mxpreflight.api import (
    Card,
    Cards,
    Findings,
    Host,
    Invocation,
    Placement,
    Request,
    Rules,
    Skip,
    Trouble,
    check,
    fact,
    ok,
    say,
    skip,
)
from mxpreflight.api.provisional import Needs, Span, Vendor

from .gpu import REACHABLE, named
from .hardware import once_each, require_probes


class ChipPorts(NamedTuple):
    up: tuple[Card, ...]  # and healthy
    troubles: tuple[tuple[Card, Trouble], ...]
    tls: Mapping[int, bool]  # by the chip's number. The report's facts carry it to `compare`
    chips: tuple[Card, ...]
    unasked: tuple[Card, ...]  # for want of time


class ChipPortUse(NamedTuple):
    """It comes before the cards, so that a run which has no such ports to judge does not wait for them."""

    is_used: bool  # otherwise no launch is named: a port without a cable is no fault, but nodes can be compared


@fact
def chip_port_use(request: Request, vendor: Vendor, span: Span, needs: Needs | None, host: Host) -> ChipPortUse:
    if not vendor.has_own_ports:
        raise Skip(say("{vendor} cards have no network ports of their own", vendor=vendor.title))
    require_probes(request, host)
    transfers = bool(needs and any(each.protocol != "tcp" and each.gpu_memory for each in needs.transports))
    if span.launched and not (span.leaves_node or transfers):
        raise Skip(say("the launch is not known to leave this node"))
    return ChipPortUse(is_used=span.launched)


@fact
def chip_ports(
    use: ChipPortUse, vendor: Vendor, cards: Cards, placement: Placement | None, host: Host, invocation: Invocation
) -> ChipPorts:
    chips = placement.cards if placement else cards.cards
    found = vendor.chip_ports(host, invocation.env, chips, links=use.is_used)
    asked = [(chip, found[chip.index]) for chip in chips if chip.index in found]
    return ChipPorts(
        up=tuple(chip for chip, port in asked if port.is_up and not port.trouble),
        troubles=tuple((chip, port.trouble) for chip, port in asked if port.trouble),
        tls={chip.index: port.tls for chip, port in asked if port.tls is not None},
        chips=chips,
        unasked=tuple(chip for chip in chips if chip.index not in found and use.is_used),
    )


rules = Rules("network.chip-ports")
rules.warn(
    "down",
    "{cards}: the chip's network port is down, so no other node can reach it",
    fix="Check the cable, the optical module and the switch; `hccn_tool -i {first} -link_stat -g` shows the history",
)
rules.warn(
    "unhealthy",
    "{cards}: the chip's network port is up, but its health is `{health}`",
    fix="Check the addresses that `hccn_tool -i {first}` shows with `-ip -g`, `-gateway -g` and `-netdetect -g`",
)
MIXED_TLS = rules.warn(
    "mixed-tls",
    "TLS is on for {on} and off for {off}, and chips that differ in it cannot connect",
    fix="Give every chip of every node the same setting, as with `hccn_tool -i N -tls -s enable 0` on the host",
)


@check("network.chip-ports", after=(*REACHABLE, "gpu.count"))
def ports(found: ChipPorts) -> Findings:
    """The chips' own network ports are up, healthy and agree on TLS, when the launch reaches other nodes.

    On Ascend, `hccn_tool` is asked where the container has it. With no launch only TLS is read, for cluster.tls. It
    only warns.
    """
    yield from once_each(rules, found.troubles)
    if found.up:
        yield ok(say("{cards}: the network port is up", cards=named(found.up)))
    on, off = ([chip for chip in found.chips if found.tls.get(chip.index) is state] for state in (True, False))
    if on and off:
        yield MIXED_TLS(subject="tls", on=named(on), off=named(off))
    elif on or off:
        said = say("TLS is on for {cards}", cards=named(on)) if on else say("TLS is off for {cards}", cards=named(off))
        yield ok(said, subject="tls")
    elif not (found.up or found.troubles):
        yield skip(say("the vendor's tool shows no network port on these chips"))
    if found.unasked:
        yield skip(
            say("the vendor's tool is slow here, so {cards} went unasked", cards=named(found.unasked)),
            subject="unasked",
        )
