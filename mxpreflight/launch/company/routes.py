"""Where a router's targets lead on this machine."""

from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.network import Network, is_loopback, listeners, literal
from mxpreflight.facts.system import System
from mxpreflight.host import Host
from mxpreflight.launch.company.members import Member
from mxpreflight.launch.company.routers import Router, Target
from mxpreflight.launch.needs import Bind, Needs
from mxpreflight.launch.network.sockets import ANY, Socket, sockets
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request


class Route(NamedTuple):
    target: Target
    local: bool | None  # None: it is a name, which is not looked up
    servers: tuple[Member, ...]  # those of the command that take requests on that port here
    bound_elsewhere: Bind | None  # their port, where none of them listens on the target's address
    heard: bool | None  # something listens on that port already; None where that cannot be read


class Routing(NamedTuple):
    router: Router
    routes: tuple[Route, ...]
    sockets: tuple[Socket, ...] | None  # None: the kernel's tables were not read


def overlap(one: str, other: str) -> bool:
    """Whether two hosts, as they are written, can need the same port."""
    return Socket(Bind("", one, 0, ""), _address(one), here=True, clash=None).overlaps(_address(other))


def _address(host: str) -> str:
    return {"": "0.0.0.0", "*": "0.0.0.0", "localhost": "127.0.0.1"}.get(host) or literal(host) or host


def routing(facts: Facts, router: Router, members: Sequence[Member]) -> Routing:
    host = facts.get(Host)
    try:
        heard = {listener.port for listener in listeners(host)}
        own = sockets(facts, host, facts.get(Request), Needs(True, binds=router.binds)).sockets if router.binds else ()
    except (Unknown, OSError):
        heard, own = None, None
    return Routing(router, tuple(_route(facts, target, members, heard) for target in router.targets), own)


def _route(facts: Facts, target: Target, members: Sequence[Member], heard: set[int] | None) -> Route:
    local = _is_local(facts, target.host)
    ports = [(each, bind) for each in members for bind in each.binds if local and bind.api and bind.port == target.port]
    reaching = [member for member, bind in ports if _may_reach(target.host, bind.host)]
    return Route(
        target=target,
        local=local,
        servers=tuple(reaching or [member for member, _ in ports]),
        bound_elsewhere=ports[0][1] if ports and not reaching else None,
        heard=None if heard is None else target.port in heard,
    )


def _is_local(facts: Facts, host: str) -> bool | None:
    address = literal(_address(host))
    if address is None:
        return True if host == facts.get(System).hostname else None
    if is_loopback(address) or address in ANY:
        return True
    network = facts.find(Network)
    return None if network is None else network.holder(address) is not None


def _may_reach(target: str, bound: str) -> bool:
    dialled, listening = literal(_address(target)), literal(_address(bound))
    if dialled is None or listening is None or listening in ANY:
        return True
    if dialled in ANY or target == "localhost" or bound == "localhost":  # any of the loopback addresses
        return is_loopback(listening) and (dialled in ANY or is_loopback(dialled))
    return dialled == listening
