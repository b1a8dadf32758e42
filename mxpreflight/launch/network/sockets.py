"""What the kernel will say when the launch binds each of its ports."""

import contextlib
import re

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.network import Listener, Network, addresses_of, listeners
from mxpreflight.host import Host, network, system
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.needs import Bind, Endpoint, Needs
from mxpreflight.launch.network import names
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request

CAP_NET_BIND_SERVICE = 10
ANY = ("0.0.0.0", "::")


class Clash(NamedTuple):
    listener: Listener
    owners: tuple[str, ...]  # such as "nginx (pid 7)"; none where they cannot be seen from this container
    certain: bool  # the bind will be refused


class Socket(NamedTuple):
    bind: Bind
    address: str | None  # None: its host is a name that does not resolve
    here: bool  # the address can be bound in this container
    clash: Clash | None

    def overlaps(self, address: str | None) -> bool:
        """Whether one port can be needed by both. `::` takes IPv4 too, unless its program says otherwise."""
        if self.address is None or address is None:
            return False
        pair = (self.address, address)
        if self.address == address or "::" in pair:
            return True
        both_ipv4 = ":" not in self.address and ":" not in address
        return both_ipv4 and "0.0.0.0" in pair


class Sockets(NamedTuple):
    sockets: tuple[Socket, ...]
    lowest_port: int  # that this user may bind
    taken: frozenset[int] = frozenset()  # by anything that listens here


@fact
def sockets(facts: Facts, host: Host, request: Request, needs: Needs) -> Sockets:
    binds = [bind for bind in dict.fromkeys(needs.binds) if bind.port]  # 0 asks for any free port
    if not binds:
        raise Skip(say("the launch binds no fixed port") if needs.launched else say("no launch is named"))
    taken = listeners(host)
    found = []
    for bind in binds:
        socket = _locate(facts, host, bind)
        rivals = [each for each in taken if each.port == bind.port and socket.here and socket.overlaps(each.address)]
        if rivals:
            socket = socket._replace(clash=_clash(host, request, socket, rivals[0]))
        found.append(socket)
    low_ports = any(bind.port < 1024 for bind in binds)
    return Sockets(
        tuple(found), lowest_port=_lowest_port(host) if low_ports else 0, taken=frozenset(each.port for each in taken)
    )


class LocalServices(NamedTuple):
    """What this node can tell of the launch's services without contacting them."""

    heard: tuple[tuple[Endpoint, bool], ...]  # the vital ones on loopback, and whether something listens there
    named: tuple[names.NamedService, ...] = ()


@fact
def local_services(host: Host, needs: Needs, flags: Flags | None) -> LocalServices:
    local = [each for each in needs.services if each.vital and each.host in ("localhost", "127.0.0.1", "::1")]
    ports = {listener.port for listener in listeners(host)} if local else set()
    return LocalServices(
        heard=tuple((service, service.port in ports) for service in local),
        named=names.looked_up(host, [*needs.services, *(names.of_flags(flags) if flags else ())]),
    )


def _locate(facts: Facts, host: Host, bind: Bind) -> Socket:
    addresses: tuple[str, ...] = ()
    with contextlib.suppress(Unknown):
        addresses = addresses_of(host, "0.0.0.0" if bind.host in ("", "*") else bind.host)
    for address in sorted(addresses, key=lambda address: ":" in address):
        switch = f"/proc/sys/net/ipv{6 if ':' in address else 4}/ip_nonlocal_bind"
        if address in (*ANY, "127.0.0.1") or facts.get(Network).holder(address) or host.value(switch) == "1":
            return Socket(bind, address, here=True, clash=None)
    return Socket(bind, addresses[0] if addresses else None, here=False, clash=None)


def _clash(host: Host, request: Request, socket: Socket, listener: Listener) -> Clash | None:
    bind, address = socket.bind, socket.address or ""
    same_family = (":" in address) == (":" in listener.address)
    owners = host.ask(network.port_owners, bind.port)
    owned_by = tuple(f"{owner['name']} (pid {owner['pid']})" for owner in owners)  # verbatim
    if request.depth != "read":
        with contextlib.suppress(OSError):
            if not host.ask(network.bind_refused, address, bind.port, False):
                return None
            refused = not bind.shareable or host.ask(network.bind_refused, address, bind.port, True)
            # Our trial on `::` took IPv4 too, which the server may not.
            return Clash(listener, owned_by, certain=refused and (same_family or address != "::"))
    # Files show neither IPV6_V6ONLY nor SO_REUSEPORT. Sharing takes the same user, and a server has torch loaded.
    same_user = str(listener.uid) == host.ask(system.identity)["uid"]
    no_server = bool(owners) and all(owner["torch"] is False for owner in owners)
    may_share = bind.shareable and same_user and not no_server
    return Clash(listener, owned_by, certain=not may_share and same_family)


def _lowest_port(host: Host) -> int:
    capabilities = re.search(r"^CapEff:\s*([0-9a-f]+)$", host.read("/proc/self/status"), re.MULTILINE)
    if not capabilities or int(capabilities[1], 16) >> CAP_NET_BIND_SERVICE & 1:
        return 0
    start = host.value("/proc/sys/net/ipv4/ip_unprivileged_port_start") or ""
    return int(start) if start.isdecimal() else 1024
