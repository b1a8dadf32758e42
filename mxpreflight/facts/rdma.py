"""RDMA ports as sysfs shows them. That says nothing yet of whether this container can use them."""

import os
import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host, files, rdma
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

DEVICES = "/sys/class/infiniband"
VERBS = "/sys/class/infiniband_verbs"


class Gid(NamedTuple):
    """An address of a port."""

    index: int  # type: ignore[assignment]
    address: str  # 192.0.2.1 or fe80::1
    kind: str  # "RoCE v2" or "IB/RoCE v1"
    interface: str | None

    @property
    def ipv4(self) -> bool:
        return ":" not in self.address

    @property
    def link_local(self) -> bool:
        return self.address.startswith("fe80:")


class Port(NamedTuple):
    device: str
    number: int
    state: str  # ACTIVE, DOWN, INIT, ARMED
    physical: str | None  # LinkUp, Polling, Disabled, ...
    rate: int | None  # bit/s
    link_layer: str | None  # InfiniBand, or Ethernet for RoCE
    gids: tuple[Gid, ...]
    interface: str | None
    mtu: int | None  # the interface's, where it is in this container
    driver: str | None  # the kernel's, such as mlx5_core or bnxt_en
    node: str | None  # such as /dev/infiniband/uverbs0; None where the kernel offers none
    has_node: bool  # that node is in this container
    abi: int | None  # the kernel driver's
    name: str  # the device's, with the port's number where it has several

    @property
    def active(self) -> bool:
        return self.state.startswith("ACTIVE")

    @property
    def roce(self) -> bool:
        return self.link_layer == "Ethernet"

    @property
    def best_gid(self) -> Gid | None:
        """The GID most likely to reach a peer: routable, RoCE v2 and IPv4."""
        return _best(self.gids) if self.roce else self.gid(0)

    def gid(self, index: int | None) -> Gid | None:
        return next((gid for gid in self.gids if gid.index == index), None)


class Rdma(NamedTuple):
    """Every RDMA port that the kernel shows here, in the order of their names."""

    ports: tuple[Port, ...]


@fact
def rdma_ports(host: Host) -> Rdma:
    entries = {host.value(f"{VERBS}/{entry}/ibdev"): entry for entry in host.names(VERBS) if entry.startswith("uverbs")}
    ports = []
    for device in sorted(host.names(DEVICES), key=_natural):
        numbers = sorted(int(name) for name in host.names(f"{DEVICES}/{device}/ports") if name.isdecimal())
        ports += [_port(host, device, number, entries.get(device), alone=len(numbers) == 1) for number in numbers]
    return Rdma(tuple(ports))


def with_slot(host: Host, port: Port, index: int) -> Port:
    """The port with one more slot read, which may lie beyond where the reading of its table stopped."""
    if port.gid(index):
        return port
    try:
        slot = host.ask(rdma.gid_slot, f"{DEVICES}/{port.device}/ports/{port.number}", index)
    except FileNotFoundError:
        return port
    return port._replace(gids=(*port.gids, _gid(slot))) if slot else port


def _port(host: Host, device: str, number: int, verbs_entry: str | None, *, alone: bool) -> Port:
    folder = f"{DEVICES}/{device}/ports/{number}"
    state = _label(host.read(f"{folder}/state"))
    if state is None:
        raise Unknown(say("{folder}/state does not hold a state such as `4: ACTIVE`", folder=folder))
    link_layer = host.value(f"{folder}/link_layer")
    rate = re.match(r"(\d{1,6}(?:\.\d)?) Gb/sec", host.value(f"{folder}/rate") or "")
    node = verbs_entry and f"/dev/infiniband/{verbs_entry}"
    has_node = bool(node and host.kind(node) not in (None, "folder"))
    active_roce = link_layer == "Ethernet" and state == "ACTIVE"
    gids = tuple(map(_gid, host.ask(rdma.gid_table, folder, active_roce)))
    best = _best(gids)
    interface = best.interface if best else None
    driver = os.path.basename(host.ask(files.real_path, f"{DEVICES}/{device}/device/driver"))
    return Port(
        device=device,
        number=number,
        state=state,
        physical=_label(host.value(f"{folder}/phys_state") or ""),
        rate=int(float(rate[1]) * 1e9) if rate else None,
        link_layer=link_layer,
        gids=gids,
        interface=interface,
        mtu=_number(host.value(f"/sys/class/net/{interface}/mtu")) if interface else None,
        driver=None if driver == "driver" else driver,
        node=node,
        has_node=has_node,
        abi=_number(host.value(f"{VERBS}/{verbs_entry}/abi_version")) if verbs_entry else None,
        name=device if alone else f"{device}:{number}",
    )


def _best(gids: tuple[Gid, ...]) -> Gid | None:
    return min(gids, key=lambda gid: (gid.link_local, gid.kind != "RoCE v2", not gid.ipv4), default=None)


def _gid(slot: dict[str, Any]) -> Gid:
    import ipaddress

    try:
        address = ipaddress.IPv6Address(bytes.fromhex(slot["hex"]))
    except ValueError:
        why = say("a GID table in {folder} holds {text!r}, not an address", folder=DEVICES, text=slot["hex"][:40])
        raise Unknown(why) from None
    return Gid(slot["index"], str(address.ipv4_mapped or address), slot["kind"], slot["interface"] or None)


def _label(text: str) -> str | None:
    """`4: ACTIVE` gives ACTIVE."""
    match = re.fullmatch(r"\d+: ([ -~]{1,40})", text.strip())
    return match[1] if match else None


def _number(text: str | None) -> int | None:
    return int(text) if text and text.isdecimal() else None


def _natural(name: str) -> str:
    """Sorts mlx5_2 before mlx5_10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(8), name)
