"""Readers of interfaces, routes, names and listeners. None of them sends a packet, except to the name server."""

import contextlib
import errno
import os
import re
import threading
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host.readers import OneOf, reader
from mxpreflight.messages import say

LOOK_UP_SECONDS = 2.0


def is_address(text: str) -> bool:
    import ipaddress

    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _is_socket(text: str) -> bool:
    return re.fullmatch(r"(?:[0-9A-Fa-f]{8}|[0-9A-Fa-f]{32}):[0-9A-Fa-f]{4}", text) is not None


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[0-9]{1,20}", text) is not None


@reader("interfaces", answer=[{"name": str, "up": bool, "mtu": int, "addresses": [is_address]}])
def interfaces() -> list[dict[str, Any]]:
    from mxpreflight.host import netlink

    return netlink.interfaces()


@reader("look_up", answer=[is_address])
def look_up(name: str, *, seconds: float = LOOK_UP_SECONDS) -> list[str]:
    """A name's addresses, in the resolver's order; none where it does not resolve. Offline, resolvers hang."""
    import socket

    found: list[str] = []

    def ask() -> None:
        with contextlib.suppress(OSError, ValueError):
            found.extend(str(entry[4][0]) for entry in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM))

    thread = threading.Thread(target=ask, daemon=True)
    try:
        thread.start()
    except RuntimeError:
        raise Unknown(say("the pids limit leaves no thread to look up {name}", name=name)) from None
    thread.join(seconds)
    if thread.is_alive():
        raise Unknown(say("the look-up of {name} did not answer in {seconds:g} s", name=name, seconds=seconds))
    return list(dict.fromkeys(address.partition("%")[0] for address in found))


@reader("route", answer=OneOf(None, {"interface": str, "gateway": str | None}))
def route(address: str) -> dict[str, Any] | None:
    """The interface and gateway by which the kernel would reach an address, or None where it has no route."""
    from pyroute2 import IPRoute, NetlinkError  # type: ignore[import-untyped]

    with IPRoute() as netlink:
        try:
            (answer,) = netlink.route("get", dst=address)
            (link,) = netlink.get_links(answer.get_attr("RTA_OIF"))
        except NetlinkError as error:
            # The last two are what `prohibit` and `blackhole` routes give.
            if error.code in (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.EACCES, errno.EINVAL):
                return None
            raise Unknown(
                say(
                    "the kernel did not give the route to {address}: {reason}",
                    address=address,
                    reason=os.strerror(error.code),
                )
            ) from None
        return {"interface": link.get_attr("IFLA_IFNAME"), "gateway": answer.get_attr("RTA_GATEWAY")}


@reader(
    "links",
    answer=[{"name": str, "kind": str | None, "master": str | None, "mii": int | str | None, "parent": str | None}],
)
def links() -> list[dict[str, Any]]:
    """Every interface's kind and what it is stacked on."""
    from pyroute2 import IPRoute, NetlinkError

    try:
        with IPRoute() as netlink:
            found = list(netlink.get_links())
    except NetlinkError as error:
        raise Unknown(say("the kernel did not list its interfaces: {reason}", reason=os.strerror(error.code))) from None
    names = {link["index"]: link.get_attr("IFLA_IFNAME") for link in found}
    return [
        {
            "name": names[link["index"]],
            "kind": link.get_nested("IFLA_LINKINFO", "IFLA_INFO_KIND"),
            "master": names.get(link.get_attr("IFLA_MASTER")),
            "mii": link.get_nested("IFLA_LINKINFO", "IFLA_INFO_SLAVE_DATA", "IFLA_BOND_SLAVE_MII_STATUS"),
            # A parent in another namespace has a number that means nothing in this one.
            "parent": names.get(link.get_attr("IFLA_LINK")) if link.get_attr("IFLA_LINK_NETNSID") is None else None,
        }
        for link in found
    ]


@reader("listening", answer=[(_is_socket, _is_number)])
def listening(table: str) -> list[list[str]]:
    """Local address and user of each listener in /proc/net/tcp or tcp6. Listeners come first, so the rest is spared."""
    found = []
    with open(table, encoding="ascii", errors="replace") as file:
        for fields in map(str.split, file):
            if fields[3:4] == ["0A"] and len(fields) > 7:
                found.append([fields[1], fields[7]])
            elif fields[3:4] != ["st"]:
                break
    return found


@reader("port_owners", answer=[{"pid": int, "name": str, "torch": bool | None}])
def port_owners(port: int) -> list[dict[str, Any]]:
    """The processes that listen on a port, as far as this container may see them."""
    import psutil

    owners = {}
    with contextlib.suppress(psutil.Error):
        for connection in psutil.net_connections("tcp"):
            if connection.status == psutil.CONN_LISTEN and connection.laddr[1:] == (port,) and connection.pid:
                pid = connection.pid
                owners[pid] = {"pid": pid, "name": psutil.Process(pid).name(), "torch": _has_torch(pid)}
    return list(owners.values())


def _has_torch(pid: int) -> bool | None:
    try:
        with open(f"/proc/{pid}/maps", "rb") as maps:
            return any(b"/libtorch" in line for line in maps)
    except OSError:
        return None


@reader("bind_refused")
def bind_refused(address: str, port: int, share: bool) -> bool:
    """Whether the kernel says that a port is in use. The socket never listens, so it takes no one's connections."""
    import socket

    with socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET) as trial:
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, share)
        try:
            trial.bind((address, port))
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise
            return True
    return False
