"""The ports, the interface and the RDMA devices of a plan. No host is contacted."""

import contextlib
import itertools
from collections.abc import Sequence

from mxpreflight.errors import Unknown, UsageError
from mxpreflight.facts import Facts
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.network import BRIDGES, Interface, Network, is_routable, listeners
from mxpreflight.facts.rdma import Port, Rdma
from mxpreflight.host import Host, network
from mxpreflight.invocation import Invocation
from mxpreflight.launch.network import selectors
from mxpreflight.launch.network.peers import OUTSIDE
from mxpreflight.launch.network.verbs import Verbs
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

GLOO = "GLOO_SOCKET_IFNAME"
HCCL_ADDRESS = "HCCL_IF_IP"


class Fabric(NamedTuple):
    """How this node reaches the others."""

    interface: str
    address: str
    other_address: str  # that another node has, or could have
    variables: dict[str, str | None]  # alike on every node; None removes one
    address_variables: tuple[str, ...]  # each is to hold a node's own address; none where the nodes find it themselves
    over_tcp: bool


def free_port(host: Host, start: int, run: int) -> int:
    taken: set[int] = set()
    with contextlib.suppress(Unknown, OSError):  # network.ports then says so
        taken = {listener.port for listener in listeners(host)}
    return next(port for port in itertools.count(start) if taken.isdisjoint(range(port, port + run)))


def fabric(machine: Facts, launch: Facts, peers: Sequence[str]) -> Fabric | None:
    """None where no interface could reach another node."""
    host, invocation, library = machine.get(Host), launch.get(Invocation), machine.get(Vendor).collective
    usual = default_interface(host)
    preferred = [invocation.env.get(GLOO, "").partition(",")[0], _route(host, peers[:1]), usual]
    interface = _interface(machine, preferred)
    if interface is None:
        return None
    address = _own_address(interface, peers)
    variables: dict[str, str | None] = {GLOO: interface.name, f"{library}_SOCKET_IFNAME": _socket(machine, interface)}
    ports = [] if library == "HCCL" else _rdma_ports(machine, library)  # Ascend's chips have RoCE ports of their own
    variables |= _rdma_variables(machine, library, ports)
    names = list(invocation.kind.address_variables) if invocation.kind else []
    if library == "HCCL":
        names.append(HCCL_ADDRESS)
    # An engine takes the address of the default route for its own, unless it is told.
    must_be_told = bool(peers) or interface.name != usual
    if not must_be_told:
        variables |= dict.fromkeys(names)
    return Fabric(
        interface=interface.name,
        address=address,
        other_address=peers[0] if peers else _neighbour(address, machine.get(Network)),
        variables=variables,
        address_variables=tuple(names) if must_be_told else (),
        over_tcp=not ports and library != "HCCL",
    )


def require_others(machine: Facts, peers: Sequence[str]) -> None:
    interfaces = machine.find(Network) if peers else None
    for peer in peers:
        if not is_routable(peer) or (interfaces and interfaces.holder(peer)):
            raise UsageError(say("--peer {peer} cannot lead to another node; leave this node's address out", peer=peer))
        if peers.count(peer) > 1:
            raise UsageError(say("--peer {peer} is given twice", peer=peer))


def _own_address(interface: Interface, peers: Sequence[str]) -> str:
    """Of the peers' family, and without them IPv4 if there is one."""
    addresses = sorted(filter(is_routable, interface.addresses), key=lambda each: ":" in each)
    for peer in peers:
        addresses = [each for each in addresses if (":" in each) == (":" in peer)]
        if not addresses:
            mixed = say("--peer {peer}: the nodes need addresses of one family, IPv4 or IPv6, on {interface}")
            raise UsageError(say(mixed, peer=peer, interface=interface.name))
    return addresses[0]


def default_interface(host: Host) -> str | None:
    return _route(host, OUTSIDE)


def _neighbour(address: str, interfaces: Network) -> str:
    """The nearest address that is not this node's, beginning with the other one of a subnet that has only two."""
    import ipaddress

    own = ipaddress.ip_address(address)
    step = 1 if int(own) % 2 else -1
    nearby = (str(own + step * distance) for distance in itertools.count(1))
    return next(each for each in nearby if not interfaces.holder(each))


def _route(host: Host, addresses: Sequence[str]) -> str | None:
    for address in addresses:
        with contextlib.suppress(Unknown, OSError):
            if route := host.ask(network.route, address):
                return str(route["interface"])
    return None


def _interface(machine: Facts, preferred: Sequence[str | None]) -> Interface | None:
    interfaces = machine.find(Network)
    outward = {each.name: each for each in interfaces.outward} if interfaces else {}
    rdma = machine.find(Rdma)
    # RoCE ports often have a subnet each, and carry the collectives.
    roce = {port.interface for port in rdma.ports} if rdma else set()
    plain = [name for name in outward if name not in roce and not name.startswith(BRIDGES)]
    return next((outward[name] for name in (*preferred, *plain, *outward) if name in outward), None)


def _socket(machine: Facts, interface: Interface) -> str:
    return _exactly([interface.name], [each.name for each in machine.get(Network).interfaces])


def _exactly(names: Sequence[str], present: Sequence[str]) -> str:
    """A collective library takes each name for a prefix, unless the list begins with `=`."""
    also_taken = any(other.startswith(tuple(names)) for other in present if other not in names)
    return f"={','.join(names)}" if also_taken else ",".join(names)


def _rdma_ports(machine: Facts, library: str) -> list[Port]:
    """Those that the environment selects, or else the usable ports of one link layer and rate that carry the most."""
    rdma, verbs, env = machine.find(Rdma), machine.find(Verbs), machine.get(Invocation).env
    if rdma is None or selectors.any_base_integer(env.get(f"{library}_IB_DISABLE", "")):
        return []
    usable = [port for port in rdma.ports if port.active and port.has_node and not (verbs and verbs.blocks(port))]
    usable = [port for port in usable if port.best_gid or not port.roce]
    if named := env.get(f"{library}_IB_HCA"):
        selector = selectors.collective(f"{library}_IB_HCA", named)
        if selected := [port for port in usable if selector.selects(port.device, port.number)]:
            return selected
    addressed = [port for port in usable if not (port.roce and port.best_gid and port.best_gid.link_local)]
    kinds: dict[tuple[bool, int | None], list[Port]] = {}
    for port in addressed or usable:
        kinds.setdefault((port.roce, port.rate), []).append(port)
    return max(kinds.values(), key=lambda ports: sum(port.rate or 1 for port in ports), default=[])


def _rdma_variables(machine: Facts, library: str, ports: Sequence[Port]) -> dict[str, str | None]:
    if not ports:
        return {}
    devices = _exactly([port.name for port in ports], [port.name for port in machine.get(Rdma).ports])
    indexes = {port.best_gid.index for port in ports if port.roce and port.best_gid}
    return {f"{library}_IB_HCA": devices, f"{library}_IB_GID_INDEX": str(*indexes) if len(indexes) == 1 else None}
