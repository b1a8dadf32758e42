"""The way over PCIe from a chosen card to another, and to its RDMA ports."""

import contextlib
import itertools
from collections.abc import Sequence
from typing import NamedTuple

from mxpreflight.api import (
    Card,
    Findings,
    Host,
    Invocation,
    Layout,
    Placement,
    Port,
    Rdma,
    Request,
    Rules,
    Skip,
    Unknown,
    check,
    fact,
    ok,
    say,
    skip,
)
from mxpreflight.api.provisional import RdmaUse, Selection, Vendor

from .gpu import REACHABLE, named


class DirectRdma(NamedTuple):
    """The uses of RDMA whose ports will read and write the cards' memory, one for each library."""

    selections: tuple[Selection, ...]


@fact
def direct_rdma(use: RdmaUse | None, vendor: Vendor) -> DirectRdma:
    used = [each for each in use.selections if each.ports and not each.survey] if use else []
    direct = {each.library: each for each in used if each.collective or each.gpu_memory}
    if vendor.has_own_ports or not direct:
        raise Skip(say("no RDMA port is known to reach the memory of the launch's cards"))
    return DirectRdma(tuple(direct.values()))


rules = Rules("gpu.pcie")
ACS = rules.warn(
    "acs",
    "ACS on the PCIe switch {count:choose port|ports} {ports:list} sends any direct traffic between {ends} through the "
    "processor, which slows it and has hung collectives",
    fix="Unless the host runs virtual machines with these devices, turn ACS off in its BIOS. Until the next boot: "
    "`for port in {addresses}; do setpci -s $port ECAP_ACS+0x6.w=0000; done` on the host",
)
IOMMU = rules.warn(
    "iommu",
    "the IOMMU translates any direct PCIe traffic between {ends}, which vendors advise against on bare metal",
    fix="Boot the host with `iommu=pt`; or, if it needs no IOMMU, with `intel_iommu=off` or `amd_iommu=off`",
)


@check("gpu.pcie", after=(*REACHABLE, "gpu.count"))
def pcie(
    placement: Placement,
    layout: Layout,
    direct: DirectRdma | None,
    vendor: Vendor,
    host: Host,
    invocation: Invocation,
    request: Request,
) -> Findings:
    """Neither ACS nor the IOMMU stands in the way of the launch's direct traffic over PCIe.

    That is the traffic between cards that are not known to have a link of their own, and between cards and the RDMA
    ports that reach their memory. ACS counts on the switch ports between two such devices, and only a process with
    CAP_SYS_ADMIN can read it. A virtual machine needs both, and is skipped. It only warns.
    """
    cards = [card for card in {card.address: card for card in placement.cards}.values() if card.address]
    ports = list({port.name: port for each in direct.selections for port in each.ports}.values()) if direct else []
    pairs, is_certain = [], False
    if len(cards) > 1 and layout.tp * layout.pp > 1 and not _avoids_direct_traffic(vendor, invocation):
        unlinked, is_certain = _unlinked(cards, vendor, host, invocation, request)
        pairs = [(_of_card(one), _of_card(other)) for one, other in unlinked]
    ends = named(cards)
    if ports:
        ends = say("{cards} and {ports:list}", cards=ends, ports=[port.name for port in ports])
    pairs += [(_of_card(card), _of_port(port)) for card in cards for port in ports]
    if not pairs:
        raise Skip(say("the launch has no direct traffic over PCIe"))
    routes = vendor.pcie_routes(host, pairs)
    is_certain = is_certain or bool(ports)
    if routes.redirecting:
        found = routes.redirecting
        yield ACS(subject="acs", ports=found, count=len(found), addresses=" ".join(found), ends=ends)
    elif routes.ports_unread:
        yield skip(say("ACS was not read, which takes CAP_SYS_ADMIN"), subject="acs")
    elif routes.ports_read:
        seen = say(
            "ACS redirects nothing on the {ports:plural switch port} of {ends}", ports=routes.ports_read, ends=ends
        )
        yield ok(seen, subject="acs")
    if routes.translates and is_certain:
        yield IOMMU(subject="iommu", ends=ends)
    elif routes.translates:  # as many distributions have it by default, which linked cards do not mind
        yield skip(say("the IOMMU translates, but {ends} may have links of their own", ends=ends), subject="iommu")
    elif routes.iommu_passes:
        yield ok(say("the IOMMU passes the traffic of {ends} through", ends=ends), subject="iommu")
    elif not (routes.ports_read or routes.ports_unread):
        yield skip(say("sysfs shows no PCIe switch between {ends}, and no IOMMU to judge", ends=ends))


def _avoids_direct_traffic(vendor: Vendor, invocation: Invocation) -> bool:
    return invocation.env.known_value(f"{vendor.collective}_P2P_DISABLE") == "1"


def _unlinked(
    cards: Sequence[Card], vendor: Vendor, host: Host, invocation: Invocation, request: Request
) -> tuple[list[tuple[Card, Card]], bool]:
    """The pairs of cards that may talk over PCIe, and whether the vendor has shown that they do."""
    try:
        has_switch = vendor.has_link_switch(host)
    except Unknown:  # a snapshot that was taken without the bus
        has_switch = None
    if has_switch:
        return [], True
    pairs = list(itertools.combinations(cards, 2))
    peers = {}
    if request.depth != "read":
        with contextlib.suppress(Skip, Unknown):  # gpu.health says why
            found = vendor.health(host, invocation.env)
            peers = {address: state.peers for address, state in found.items() if state.peers is not None}
    if not all(card.address in peers for card in cards):
        return pairs, has_switch is not None
    return [(one, other) for one, other in pairs if other.address not in peers[one.address]], True


FAR = Rules("rdma.distance").warn(
    "far",
    "{user} will use {ports:list} on NUMA node {port_nodes:list} for {cards} on node {card_nodes:list}, so their "
    "traffic crosses between processors, though {near:list} {near:choose is|are} on the cards' node",
    fix="Choose {near:list} as the RDMA device for {user}, if it is on the same network",
)


@check("rdma.distance", after=(*REACHABLE, "gpu.count", "rdma.ports", "rdma.selected"))
def distance(direct: DirectRdma, rdma: Rdma, placement: Placement | None, host: Host) -> Findings:
    """The RDMA ports that reach the launch's cards are on the NUMA node of at least one of those cards.

    It warns only where a port of the same kind and at least the same rate is nearer, and is not selected.
    """
    if placement is None or placement.doubt or not placement.cards:
        raise Skip(say("which cards the launch takes is not known"))
    card_nodes = {_numa_node(host, _of_card(card)) for card in placement.cards}
    cards = named(placement.cards)
    for selection in direct.selections:
        port_nodes = {_numa_node(host, _of_port(port)) for port in selection.ports}
        names, subject = [port.name for port in selection.ports], selection.library
        if None in card_nodes | port_nodes:
            yield skip(say("sysfs gives no NUMA node for the cards or the ports"), subject=subject)
            continue
        if card_nodes & port_nodes:
            yield ok(say("{names:list} and {cards} share a NUMA node", names=names, cards=cards), subject=subject)
            continue
        alike = [port for port in rdma.ports if any(_can_replace(port, chosen) for chosen in selection.ports)]
        if near := [port.name for port in alike if _numa_node(host, _of_port(port)) in card_nodes]:
            nodes = {"port_nodes": sorted(map(str, port_nodes)), "card_nodes": sorted(map(str, card_nodes))}
            yield FAR(subject=subject, user=selection.user, ports=names, cards=cards, near=near, **nodes)
        else:
            yield ok(say("no port like {names:list} is nearer to {cards}", names=names, cards=cards), subject=subject)


def _can_replace(port: Port, chosen: Port) -> bool:
    is_usable = port.active and port.has_node
    return is_usable and port.link_layer == chosen.link_layer and (port.rate or 0) >= (chosen.rate or 0)


def _numa_node(host: Host, device: str) -> int | None:
    try:
        node = host.value(f"{device}/numa_node") or ""
    except Unknown:  # a snapshot that was taken without it
        return None
    return int(node) if node.isdecimal() else None  # the kernel writes -1 where it does not know


def _of_card(card: Card) -> str:
    return f"/sys/bus/pci/devices/{card.address}"


def _of_port(port: Port) -> str:
    return f"/sys/class/infiniband/{port.device}/device"
