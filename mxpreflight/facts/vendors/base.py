"""What the checks need to know of an accelerator vendor, and the registry of vendors."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.vendors.records import (
    Card,
    CardHealth,
    Cards,
    ChipPort,
    DeviceNode,
    Devices,
    Evidence,
    GpuDirect,
    PcieRoutes,
    PeerPath,
    Visible,
)
from mxpreflight.facts.vendors.visibility import choice
from mxpreflight.host import Host, Outcome, files
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.text import MIB

# All that a vendor's module needs.
__all__ = [
    "PCI", "Card", "CardHealth", "Cards", "ChipPort", "DeviceNode", "Devices", "Evidence", "FindPython", "GpuDirect",
    "PeerPath", "Vendor", "Visible", "node", "on_bus", "register", "search_path", "tool_variables", "unanswered",
]  # fmt: skip

PCI = "/sys/bus/pci/devices"
NEARLY_IDLE = 256 * MIB  # above what the driver takes

FindPython = Callable[[], str]  # the server's interpreter, looked up only by an inventory that needs it


class Vendor(ABC):
    name: str  # in tables and reports
    title: str
    collective: str  # the prefix of its collective library's variables
    visibility: tuple[str, ...]  # the variables that choose cards; the first is the one to suggest
    container_flags: tuple[str, ...]  # what gives a container the cards
    load_driver: str  # the fix for a driver that is not loaded
    idle_memory: int  # what an idle card shows as used, at most; `idle_use` knows the models that show more
    hidden_memory: int = 0  # of that, what its runtime is known to leave out of the card's total
    exclusive_unless: str | None = None  # the variable without which processes cannot share a card
    pin_share: float | None = None  # the share of host memory past which its runtime has refused to pin
    resources: str | None = None  # how the names of its resources in Kubernetes begin
    drives_consoles: bool = False  # its card may be there only for the display, so it loses a tie
    has_own_ports: bool = False  # its chips have network ports, and do not use the host's RDMA devices

    @staticmethod
    def known() -> Mapping[str, "Vendor"]:
        """Every registered vendor, by name."""
        return dict(_registered)

    @abstractmethod
    def evidence(self, host: Host, env: Environment) -> Evidence: ...

    @abstractmethod
    def devices(self, host: Host) -> Devices: ...

    @abstractmethod
    def cards(self, host: Host, env: Environment, python: FindPython | None = None) -> Cards:
        """Ask the vendor's inventory. Raises Unknown where it is missing, fails, hangs or prints something else."""

    def gpudirect(self, host: Host) -> GpuDirect:
        """Raises Skip where the cards do not use the host's RDMA devices."""
        why = say("mxpreflight does not know how RDMA devices reach the memory of {vendor} cards", vendor=self.title)
        raise Unknown(why)

    def health(self, host: Host, env: Environment) -> Mapping[str, CardHealth]:
        """Probe the cards, by address. Raises Skip where there is nothing to ask, and Unknown where it hangs."""
        raise Skip(say("mxpreflight reads no more of {vendor} cards than gpu.state judges", vendor=self.title))

    def chip_ports(self, host: Host, env: Environment, cards: Sequence[Card], *, links: bool) -> Mapping[int, ChipPort]:
        """With `has_own_ports`: each chip's TLS setting, and with `links` its port's state too, by its number."""
        raise Skip(say("mxpreflight does not know how to ask about the ports of {vendor} chips", vendor=self.title))

    def has_link_switch(self, host: Host) -> bool | None:
        """Whether a switch joins all the cards' own links. None: the bus says nothing of how they are linked."""
        return None

    def pcie_routes(self, host: Host, pairs: Sequence[tuple[str, str]]) -> PcieRoutes:
        """What lies between these devices, each named by its folder in sysfs. Raises Skip in a virtual machine."""
        from mxpreflight.facts.vendors import pcie

        return pcie.routes(host, pairs)

    def visible(self, cards: Sequence[Card], env: Environment) -> Visible:
        """Apply the first visibility variable that is set, by CUDA's rule."""
        name = next((name for name in self.visibility if name in env), None)
        if name is None:
            return Visible(tuple(cards))
        return choice(cards, env[name]).view(f"{name}={env[name]}", len(cards))

    def bus_order(self, cards: Sequence[Card]) -> Mapping[str, str]:
        """The variables under which the runtime numbers these cards as the vendor's tool does."""
        return {}

    def given(self, host: Host, cards: Sequence[Card]) -> Sequence[Card]:
        """Of a host's cards, those whose own nodes a described container has."""
        raise Unknown(say("mxpreflight does not know which device nodes give which {vendor} cards", vendor=self.title))

    def idle_use(self, card: Card) -> int:
        """What that card shows as used while it is idle, at most."""
        return self.idle_memory

    def idle_cards(self, cards: Sequence[Card]) -> list[Card]:
        """Those that a fix or a plan may offer: they work, and hold no process and little more than the driver does."""
        working = [card for card in cards if not card.fault and card.used is not None]
        empty = [card for card in working if (card.used or 0) <= self.idle_use(card) + NEARLY_IDLE]
        idle = [card for card in empty if not card.processes]
        # Where cards can be shared, a small process on each of them, such as a desktop's, rules none out.
        return idle if idle or self.exclusive_unless else empty

    def free_memory(self, card: Card) -> int:
        return (card.total or 0) - (card.used or 0)


_registered: dict[str, Vendor] = {}


def register(vendor: Vendor) -> None:
    if _registered.setdefault(vendor.name, vendor) is not vendor:
        raise ValueError(f"the vendor {vendor.name!r} is already registered")  # verbatim


def on_bus(host: Host, vendor_id: str, classes: tuple[str, ...] = ("0x",)) -> tuple[str, ...]:
    """The PCI addresses of a vendor's devices whose class starts with one of `classes`."""
    ours = [address for address in host.names(PCI) if host.value(f"{PCI}/{address}/vendor") == vendor_id]
    return tuple(address for address in ours if (host.value(f"{PCI}/{address}/class") or "0x").startswith(classes))


def node(host: Host, path: str, flag: str | None = None) -> DeviceNode:
    flag = flag or f"--device={path}"
    # A bind mount of a missing path leaves a folder in the node's place.
    if host.kind(path) in (None, "folder"):
        return DeviceNode(path, flag, present=False)
    access = host.ask(files.device_access, path)
    lacks_group = access["mode"] & 0o066 == 0o060 and not access["in_group"]
    group = access["gid"] if lacks_group else None
    return DeviceNode(path, flag, present=True, granted=bool(access["granted"]), group=group)


def tool_variables(env: Environment) -> dict[str, str]:
    """With so few, one answer serves every server of a command, and every launch that is tried in its place."""
    return {name: value for name, value in env.known().items() if name in ("PATH", "LD_LIBRARY_PATH")}


def search_path(env: Mapping[str, str], *usual: str) -> list[str]:
    """PATH, then the folders where a vendor puts its tools."""
    return [*filter(os.path.isabs, env.get("PATH", os.defpath).split(":")), *usual]


def unanswered(tool: str, answer: Outcome) -> Unknown:
    """The error to raise for a vendor's tool or library that failed or hung."""
    why = say("{program} {trouble}", program=tool, trouble=answer.trouble)
    if answer.code is None:
        why = say(
            "{why}; a stuck driver needs a reset or a reload on the host, which can stop every card, so drain the host "
            "first",
            why=why,
        )
    return Unknown(why)
