"""What sends PCIe traffic between two devices through the processor: ACS on a switch, and a translating IOMMU."""

import contextlib
import os
import re
from collections.abc import Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.system import HYPERVISORS
from mxpreflight.facts.vendors.records import PcieRoutes
from mxpreflight.host import Host, files, pci, system
from mxpreflight.messages import say

REDIRECTS = 0x4 | 0x8  # of requests, and of completions
TRANSLATING = ("DMA", "DMA-FQ")


def routes(host: Host, pairs: Sequence[tuple[str, str]]) -> PcieRoutes:
    try:
        ends = dict.fromkeys(device for pair in pairs for device in pair)
        places = {device: host.ask(files.real_path, device) for device in ends}
        ports = sorted({port for one, other in pairs for port in _switch_ports(places[one], places[other])})
        controls = {}
        for port in ports:
            with contextlib.suppress(OSError):
                controls[os.path.basename(port)] = host.ask(pci.acs_control, f"{port}/config")
        domains = {host.value(f"{device}/iommu_group/type") for device in ends} - {None}
        redirecting = tuple(address for address, control in controls.items() if control & REDIRECTS)
        # Arm servers keep their SMMU on, and no vendor's advice on it was found.
        translates = bool(domains & set(TRANSLATING)) and host.ask(system.identity)["machine"] == "x86_64"
        if (redirecting or translates) and _is_virtual(host):
            raise Skip(say("a virtual machine needs ACS and the IOMMU"))
    except Unknown as error:  # a snapshot that was taken without them
        raise Skip(str(error)) from None
    return PcieRoutes(
        ports_read=len(controls),
        ports_unread=len(ports) - len(controls),
        redirecting=redirecting,
        translates=translates,
        iommu_passes=domains == {"identity"},
    )


def _switch_ports(one: str, other: str) -> list[str]:
    """The ports that traffic between two devices passes inside PCIe switches; none where it meets at the processor."""
    fork = os.path.commonpath([one, other])
    if not re.fullmatch(r"[0-9a-f]{4,8}:[0-9a-f]{2}:[0-9a-f]{2}\.[0-7]", os.path.basename(fork)):
        return []
    ports = []
    for device in (one, other):
        port = os.path.dirname(device)
        while len(port) > len(fork):
            ports.append(port)
            port = os.path.dirname(port)
    return ports


def _is_virtual(host: Host) -> bool:
    if re.search(r"(?m)^flags\b.*\bhypervisor\b", host.value("/proc/cpuinfo") or ""):
        return True
    return any(name in (host.value("/sys/class/dmi/id/sys_vendor") or "") for name in HYPERVISORS)
