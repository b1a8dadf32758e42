"""The types of a vendor's answers.

`Card.fault`, `caution` and `remedy`, `Cards.trouble` and `Visible.flaw` are for plugins: they hold in words what the
fields beside them hold as troubles.
"""

from typing import Any

from mxpreflight.findings import Finding
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded


class CardProcess(NamedTuple):
    pid: int  # as the vendor's tool gives it, which may be the host's number
    name: str
    memory: int


class Card(NamedTuple):
    """One device as the runtime counts them: a card, a chip, a virtual function or a slice."""

    index: int  # type: ignore[assignment]  # as the vendor's tool numbers it
    address: str  # on the PCI bus, in lower case; empty where it has none
    name: str
    total: int | None  # bytes; None where the tool does not say
    used: int | None
    uuid: str | None = None
    fault: str | None = None  # why it cannot be used, worded to follow "card 3 is"
    caution: str | None = None  # likewise, for a card that still works
    remedy: str | None = None  # for the fault or the caution
    processes: tuple[CardProcess, ...] = ()
    sliced: bool = False  # the runtime's view of its number and memory may differ from the tool's
    troubles: tuple[Trouble, ...] = ()  # for gpu.state, the worst first
    capability: tuple[int, int] | None = None  # CUDA's compute capability; None where the tool does not say

    @property
    def label(self) -> str:
        """Such as `3 (0000:2b:00.0)`."""
        return f"{self.index} ({self.address})" if self.address else str(self.index)

    def unusable(self, trouble: Trouble) -> "Card":
        """This card, with what keeps it from being used."""
        card, words = self._troubled(trouble)
        return card._replace(fault=words)

    def impaired(self, *troubles: Trouble) -> "Card":
        """This card, which still works, with what ails it."""
        if not troubles:
            return self
        card, words = self._troubled(*troubles)
        return card._replace(caution=words)

    def _troubled(self, *troubles: Trouble) -> tuple["Card", str]:
        own = tuple(trouble.but(subject=str(self.index), card=self.label) for trouble in troubles)
        worst = worded("gpu.state", own[0])
        return self._replace(troubles=own, remedy=worst.fix), worst.message.removeprefix(f"card {self.label} is ")


class Cards(NamedTuple):
    """This container's accelerators, in the runtime's order."""

    cards: tuple[Card, ...]
    tool: str  # who listed them
    driver: str | None
    elsewhere: int = 0  # cards that belong to other containers
    output: str = ""  # the tool's own table, for a support report
    trouble: Finding | None = None  # the tool's verdict that no card works, with the fix
    serves: tuple[int, int] | None = None  # the newest runtime that the driver says it can run
    refusal: Trouble | None = None  # that verdict, for gpu.inventory

    def refused(self, trouble: Trouble) -> "Cards":
        refusal = trouble.but(tool=self.tool)
        return self._replace(refusal=refusal, trouble=worded("gpu.inventory", refusal))


class DeviceNode(NamedTuple):
    """A device node that a server opens."""

    path: str
    flag: str  # the container flag that supplies it
    present: bool
    granted: bool = False
    group: int | None = None  # the group that would let this user in, if that is what it lacks


class Devices(NamedTuple):
    """The accelerators as the kernel shows them."""

    on_bus: tuple[str, ...]
    driver_loaded: bool
    nodes: tuple[DeviceNode, ...]  # all that are needed here, present or not
    doubt: str | None = None  # why the launch may do without those that cannot be opened


class Visible(NamedTuple):
    """The cards that the visibility variables leave, in the order in which the runtime will number them."""

    cards: tuple[Card, ...]
    setting: str | None = None  # such as CUDA_VISIBLE_DEVICES=4,5
    flaw: str | None = None  # what is wrong with it, worded to follow the setting
    certain: bool = True
    trouble: Trouble | None = None  # that flaw, for gpu.visible
    doubt: str | None = None  # why it is not certain

    def flawed(self, code: str, count: int, **values: Any) -> "Visible":
        """This view, with what is wrong with its setting. `count` is the number of cards in the container."""
        trouble = Trouble(
            code,
            setting=self.setting,
            variable=(self.setting or "").partition("=")[0],
            numbers=",".join(map(str, range(count))),
            last=count - 1,
            **values,
        )
        flaw = worded("gpu.visible", trouble).message.removeprefix(f"{self.setting} ")
        return self._replace(trouble=trouble, flaw=flaw)

    def in_doubt(self, doubt: str | None) -> "Visible":
        return self._replace(certain=False, doubt=doubt) if doubt else self


class PeerPath(NamedTuple):
    """One way for an RDMA card to reach a card's memory."""

    works: bool | None  # None: in doubt
    seen: str  # `state` in words
    fix: str
    state: Trouble | None = None

    @classmethod
    def of(cls, works: bool | None, case: str, remedy: str, **values: object) -> "PeerPath":
        state = Trouble("way", case=case, remedy=remedy).but(**values)
        words = worded("rdma.gpudirect", state)
        return cls(works, words.message, words.fix or "", state)


class GpuDirect(NamedTuple):
    """The ways that the host's driver offers."""

    peermem: PeerPath
    dmabuf: PeerPath | None = None  # None: the driver does not say


class CardHealth(NamedTuple):
    """What a vendor's management library adds to its inventory."""

    examined: tuple[str, ...]  # the readings that it gave, in words
    troubles: tuple[Trouble, ...]  # for gpu.health
    links: int  # the ports to other cards that are in use
    link_trouble: Trouble | None  # for gpu.links
    peers: frozenset[str] | None  # the addresses of the cards that it is linked to; None where it does not say


class ChipPort(NamedTuple):
    """A chip's own network port. None: not asked, or not answered."""

    is_up: bool | None
    trouble: Trouble | None  # for network.chip-ports
    tls: bool | None


class PcieRoutes(NamedTuple):
    """What lies between some pairs of PCI devices."""

    ports_read: int  # the switch ports whose ACS setting was read
    ports_unread: int
    redirecting: tuple[str, ...]  # the addresses of those that send the traffic to the processor
    translates: bool  # the IOMMU does, for one of the devices
    iommu_passes: bool  # it passes the traffic of them all through


class Evidence(NamedTuple):
    """Signs of a vendor, strongest first."""

    nodes: bool
    software: bool
    bus: bool
