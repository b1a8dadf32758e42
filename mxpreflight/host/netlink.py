"""The kernel's list of interfaces. Every run needs it, and importing psutil for it would cost a bare start."""

import os
import socket
import struct
from collections.abc import Iterator
from typing import Any

# From linux/netlink.h, rtnetlink.h, if_link.h, if_addr.h and if.h.
HEADER, LINK, ADDRESS, ATTRIBUTE = (struct.Struct(layout) for layout in ("IHHII", "BxHiII", "BBBBI", "HH"))
NLMSG_ERROR, NLMSG_DONE, RTM_GETLINK, RTM_GETADDR = 2, 3, 18, 22
REQUEST_AND_DUMP = 0x301
IFLA_IFNAME, IFLA_MTU = 3, 4
IFA_ADDRESS, IFA_LOCAL, IFA_LABEL = 1, 2, 3
IFF_RUNNING = 0x40


def interfaces() -> list[dict[str, Any]]:
    """Those with an address first. An alias such as eth0:1 stands by itself, with only addresses of its own."""
    links = {}
    for (_, _, index, flags, _), attributes in _dump(RTM_GETLINK, LINK):
        mtu = struct.unpack("I", attributes[IFLA_MTU])[0]
        links[index] = {"name": _name(attributes[IFLA_IFNAME]), "up": bool(flags & IFF_RUNNING), "mtu": mtu}
    found: dict[object, dict[str, Any]] = {}
    for (family, _, _, _, index), attributes in _dump(RTM_GETADDR, ADDRESS):
        if index in links and family in (socket.AF_INET, socket.AF_INET6):
            name = _name(attributes[IFA_LABEL]) if IFA_LABEL in attributes else links[index]["name"]
            own = attributes.get(IFA_LOCAL) or attributes[IFA_ADDRESS]  # on a tunnel, the latter is the peer's
            interface = found.setdefault(name, links[index] | {"name": name, "addresses": []})
            interface["addresses"].append(socket.inet_ntop(family, own))
    return [*found.values(), *(link | {"addresses": []} for link in links.values() if link["name"] not in found)]


def _name(value: bytes) -> str:
    return os.fsdecode(value.rstrip(b"\0"))


def _dump(request: int, fixed: struct.Struct) -> Iterator[tuple[tuple[int, ...], dict[int, bytes]]]:
    """Each answer's fixed part, and its attributes by type."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE) as kernel:
        header = HEADER.pack(HEADER.size + fixed.size, request, REQUEST_AND_DUMP, 1, 0)
        kernel.sendto(header + bytes(fixed.size), (0, 0))
        while True:
            for kind, body in _records(kernel.recv(1 << 16), HEADER):
                if kind == NLMSG_DONE:
                    return
                if kind == NLMSG_ERROR:
                    code = -struct.unpack_from("i", body)[0]
                    raise OSError(code, os.strerror(code))
                yield fixed.unpack_from(body), dict(_records(body[fixed.size :], ATTRIBUTE))


def _records(data: bytes, header: struct.Struct) -> Iterator[tuple[int, bytes]]:
    """Messages and attributes alike start with their length and type, and are padded to four bytes."""
    start = 0
    while start + header.size <= len(data):
        length, kind, *_ = header.unpack_from(data, start)
        yield kind, data[start + header.size : start + length]
        start += (max(length, header.size) + 3) // 4 * 4
