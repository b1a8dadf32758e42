"""A library's use of RDMA, and how its settings pick among the ports that are here."""

from collections.abc import Callable, Mapping

from mxpreflight.errors import Unknown
from mxpreflight.facts.rdma import Gid, Port, with_slot
from mxpreflight.host import Host
from mxpreflight.invocation import Environment
from mxpreflight.launch.network import selectors
from mxpreflight.launch.network.selectors import Entry, Selector
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Selection(NamedTuple):
    """One library's use of RDMA."""

    library: str  # MCCL, NCCL, mooncake, nixl or nvshmem; `rdma` for --require, and for the survey without a launch
    user: str
    by_name: bool  # RDMA was asked for, so TCP in its place is a failure
    ports: tuple[Port, ...] = ()  # selected and active
    down: tuple[Port, ...] = ()  # wanted, but not active
    gid_indexes: Mapping[str, int] = {}  # by the port's name
    gid_setting: str | None = None  # the variable that fixes the index
    selector: Selector | None = None
    unmatched: tuple[Entry, ...] = ()  # of the selector
    gpu_memory: bool = False
    least: int = 1  # the ports that it needs
    survey: bool = False  # nothing is certain to use it, as when no launch is named
    doubt: str | None = None  # why the launch may not use RDMA in this way after all
    gid_unread: str | None = None  # why the index is not known; `gid_indexes` then holds the best ones
    barred: Selector | None = None  # a list of devices of which the selector allows none

    @property
    def collective(self) -> bool:
        return self.library.endswith("CCL")

    @property
    def need_doubt(self) -> str | None:
        """Why the launch may do without RDMA."""
        return self.doubt if self.by_name else say("nothing asks for RDMA by name, so TCP may do")

    @property
    def stop_doubt(self) -> str | None:
        """Why the launch may get past a port that is active and does not work."""
        # NCCL and Mooncake do not go back to TCP once they have found an active port. MCCL's source is closed.
        if self.library in ("NCCL", "mooncake") and not self.survey:
            return self.doubt
        return self.need_doubt

    def gid(self, port: Port) -> Gid | None:
        """The GID that it would use, or None where that slot is empty."""
        return port.gid(self.gid_indexes.get(port.name))


def _best_index(port: Port) -> int:
    return port.best_gid.index if port.best_gid else 0


class GidChoice(NamedTuple):
    """How a library comes by the GID index of a port."""

    variables: tuple[str, ...] = ()  # the first that is set counts
    read: Callable[[str], int | None] = selectors.leading_integer  # None or below 0: the library chooses
    automatic: Callable[[Port], int] = _best_index
    on_infiniband: bool = False  # the variable applies there too, not only to RoCE


class Chooser(NamedTuple):
    """Applies a library's settings to the ports that are here."""

    host: Host
    env: Environment
    ports: tuple[Port, ...]

    def selector(self, grammar: Callable[[str, str], Selector], name: str) -> Selector | None:
        return grammar(name, self.env[name]) if self.env.get(name) else None

    def complete(self, use: Selection, choice: GidChoice | None = None) -> Selection:
        """Fill in the ports and their GID indexes."""
        wanted, unmatched = _wanted(self.ports, use)
        use = use._replace(
            ports=tuple(port for port in wanted if port.active),
            down=tuple(port for port in wanted if not port.active),
            unmatched=unmatched,
        )
        try:
            return self._with_gids(use, choice or GidChoice())
        except Unknown as error:
            return self._with_gids(use, GidChoice())._replace(gid_unread=str(error))

    def _with_gids(self, use: Selection, choice: GidChoice) -> Selection:
        setting = next((name for name in choice.variables if name in self.env), None)
        index = choice.read(self.env[setting]) if setting else None
        if index is None or index < 0:
            return use._replace(gid_indexes={port.name: choice.automatic(port) for port in use.ports})
        ports = tuple(with_slot(self.host, port, index) for port in use.ports)
        indexes = {port.name: index if port.roce or choice.on_infiniband else 0 for port in ports}
        return use._replace(ports=ports, gid_indexes=indexes, gid_setting=setting)


def _wanted(ports: tuple[Port, ...], use: Selection) -> tuple[list[Port], tuple[Entry, ...]]:
    """The ports that the user counts on, and the names that match none."""
    selector = use.selector
    if selector is None or not selector.names_devices:
        left = [port for port in ports if selector is None or selector.selects(port.device, port.number)]
        return _working(left, use), ()
    wanted: set[str] = set()
    unmatched = []
    for entry in selector.entries:
        matches = [port for port in ports if selector.matches(entry, port.device, port.number)]
        named = [port for port in matches if port.device == entry.name]
        wanted |= {port.name for port in (*_working(matches, use), *_working(named, use))}
        if not matches:
            unmatched.append(entry)
    return [port for port in ports if port.name in wanted], tuple(unmatched)


def _working(ports: list[Port], use: Selection) -> list[Port]:
    """Libraries pass over ports that are down or belong to another container. Those count only if too few are left."""
    active = [port for port in ports if port.active]
    usable = [port for port in active if port.has_node]
    # A RoCE port with no GID has its interface in another container. A collective library takes it all the same.
    addressed = [port for port in usable if port.gids or not port.roce or use.collective]
    for group in (addressed, usable, active):
        if len(group) >= use.least:
            return group
    return ports
