"""This container's network interfaces and TCP listeners."""

import sys

from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host, network
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

BRIDGES = ("docker", "virbr", "br-", "cni")  # how the names of container engines' interfaces start


class Interface(NamedTuple):
    name: str
    up: bool  # and it has a carrier
    mtu: int
    addresses: tuple[str, ...]


class Network(NamedTuple):
    interfaces: tuple[Interface, ...]

    def interface(self, name: str | None) -> Interface | None:
        return next((interface for interface in self.interfaces if interface.name == name), None)

    def holder(self, address: str) -> Interface | None:
        """The interface that has an address. All of 127.0.0.0/8 is the loopback interface's."""
        address = "127.0.0.1" if address.startswith("127.") else address
        return next((interface for interface in self.interfaces if address in interface.addresses), None)

    @property
    def outward(self) -> tuple[Interface, ...]:
        """The interfaces that another node might reach, those of container engines last."""
        reachable = (each for each in self.interfaces if each.up and any(map(is_routable, each.addresses)))
        return tuple(sorted(reachable, key=lambda each: each.name.startswith(BRIDGES)))


class Listener(NamedTuple):
    address: str
    port: int
    uid: int


def is_loopback(address: str) -> bool:
    return address.startswith("127.") or address == "::1"


def is_routable(address: str) -> bool:
    return not is_loopback(address) and not address.startswith("fe80:") and address not in ("0.0.0.0", "::")


def literal(text: str) -> str | None:
    """An IP address in its usual form, or None for a name."""
    import ipaddress

    try:
        address = ipaddress.ip_address(text.removeprefix("[").removesuffix("]").partition("%")[0])
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def addresses_of(host: Host, name: str) -> tuple[str, ...]:
    """What a name or an address stands for. Raises Unknown where the look-up hangs."""
    address = literal(name)
    return (address,) if address else tuple(host.ask(network.look_up, name))


def listeners(host: Host) -> list[Listener]:
    rows = host.ask(network.listening, "/proc/net/tcp")
    if host.kind("/proc/net/tcp6"):  # absent from a kernel without IPv6
        rows = rows + host.ask(network.listening, "/proc/net/tcp6")
    return [parse_listener(local, uid) for local, uid in rows]


def parse_listener(local: str, uid: str) -> Listener:
    """The kernel prints an address as 32-bit words in the machine's byte order."""
    import ipaddress

    digits, _, port = local.partition(":")
    try:
        packed = b"".join(int(digits[at : at + 8], 16).to_bytes(4, sys.byteorder) for at in range(0, len(digits), 8))
        address = ipaddress.ip_address(packed)
        return Listener(str(getattr(address, "ipv4_mapped", None) or address), int(port, 16), int(uid))
    except (ValueError, OverflowError):
        raise Unknown(say("/proc/net/tcp holds {text!r}, not an address", text=local[:50])) from None


@fact
def interfaces(host: Host) -> Network:
    found = host.ask(network.interfaces)
    return Network(tuple(Interface(each["name"], each["up"], each["mtu"], tuple(each["addresses"])) for each in found))
