"""What stands between the server and each selected RDMA device. An active port can still be unusable."""

import errno
import os
import re
from collections.abc import Mapping
from typing import Any, Literal

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.limits import Limits
from mxpreflight.facts.rdma import Port
from mxpreflight.facts.vendors.base import node
from mxpreflight.host import Host, Outcome, probe
from mxpreflight.invocation import Invocation
from mxpreflight.launch.network.rdma_use import RdmaUse
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.text import MIB
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

# The provider for each kernel driver, and the numbers that rdma-core's releases have put in providers' file names.
PROVIDERS = {"mlx5_core": "mlx5", "mlx4_core": "mlx4", "bnxt_en": "bnxt_re", "bnxt_re": "bnxt_re"}
PROVIDER_NUMBERS = (34, 59, 57, 25, *range(16, 80))  # the usual ones first
MOST_PROBED = 32  # as many as NCCL takes
PROBE_SECONDS = 8
SYSTEM_FOLDERS = ("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/", "/usr/local/lib/", "/usr/local/lib64/")

Cause = Literal["module", "node", "access", "library", "provider", "abi", "cgroup", "refused"]


class Obstacle(NamedTuple):
    """Why a device cannot be opened."""

    cause: Cause
    detail: str = ""  # the trouble in words, for plugins
    certain: bool = True
    group: int | None = None  # for `access`: the group that would let this user in
    trouble: Trouble | None = None


class Verbs(NamedTuple):
    obstacles: Mapping[str, Obstacle]  # by device
    registered: tuple[str, ...] = ()  # the devices that a probe opened and registered memory with
    trouble: str | None = None  # why the probe did not finish
    unread: str | None = None  # why libibverbs could not be looked for

    def blocks(self, port: Port) -> bool:
        return port.device in self.obstacles and self.obstacles[port.device].certain


# The rule of rdma.verbs for each cause.
CODES: Mapping[Cause, str] = {
    "module": "no-verbs-device",
    "node": "missing-node",
    "access": "no-access",
    "library": "no-library",
    "provider": "no-provider",
    "abi": "abi-mismatch",
    "cgroup": "cgroup-spent",
    "refused": "refused",
}


def _obstacle(cause: Cause, port: Port, *, group: int | None = None, **seen: Any) -> Obstacle:
    trouble = Trouble(CODES[cause], devices=[port.device], nodes=[port.node], **seen)
    detail = worded("rdma.verbs", trouble).message
    return Obstacle(cause, detail=detail, certain=trouble.doubt is None, group=group, trouble=trouble)


@fact
def verbs(facts: Facts, host: Host, use: RdmaUse) -> Verbs:
    ports = {port.device: port for port in use.ports}
    if not ports:
        raise Skip(say("no active RDMA port is in use"))
    obstacles = {device: found for device, port in ports.items() if (found := _node_obstacle(host, port))}
    left = [port for device, port in ports.items() if device not in obstacles]
    if not left:
        return Verbs(obstacles)
    try:
        rest = _through_library(facts, host, left)
    except Unknown as error:
        if isinstance(error, Skip) and not obstacles:  # the library is a described container's own
            raise
        return Verbs(obstacles, unread=str(error))
    return rest._replace(obstacles={**obstacles, **rest.obstacles})


def _through_library(facts: Facts, host: Host, ports: list[Port]) -> Verbs:
    invocation, libraries = facts.get(Invocation), facts.get(Libraries)
    library = libraries.find("libibverbs.so.1")
    if library is None:
        return Verbs({port.device: _obstacle("library", port) for port in ports})
    if facts.get(Request).depth == "read":
        named = _configured_providers(host, invocation, library)
        obstacles = {}
        for port in ports:
            if found := _cgroup_obstacle(host, port) or _provider_obstacle(host, libraries, library, named, port):
                obstacles[port.device] = found
        return Verbs(obstacles)
    arguments = {"library": library, "devices": [port.device for port in ports[:MOST_PROBED]]}
    env = {**invocation.env.known(), "IBV_SHOW_WARNINGS": "1"}
    limits = facts.find(Limits)
    outcome = probe(host, "verbs", arguments, env=env, seconds=PROBE_SECONDS)
    return _read_probe(outcome, ports, tiny_memlock=bool(limits and limits.lockable < MIB))


def _read_probe(outcome: Outcome, ports: list[Port], *, tiny_memlock: bool) -> Verbs:
    by_device = {port.device: port for port in ports}
    obstacles, registered = {}, []
    for record in outcome.records:
        if "unloadable" in record:
            error = record["unloadable"][:200]
            obstacles = {port.device: _obstacle("library", port, case="unloadable", error=error) for port in ports}
        elif "listed" in record:
            left_out = [port for port in ports if port.device not in record["listed"]]
            obstacles = {port.device: _unlisted(port, outcome.err) for port in left_out}
        elif not record["failed"]:
            registered.append(record["device"])
        elif not (tiny_memlock and record["errno"] in (errno.ENOMEM, errno.EPERM)):  # rdma.memlock reports that
            port = by_device[record["device"]]
            cause: Cause = "cgroup" if record["errno"] == errno.EAGAIN else "refused"
            obstacles[port.device] = _obstacle(cause, port, call=record["failed"], error=os.strerror(record["errno"]))
    return Verbs(obstacles, tuple(registered), outcome.trouble)


def _unlisted(port: Port, warnings: str) -> Obstacle:
    """Why libibverbs left a device out. A warning about a device that it lists is harmless."""
    abi = (  # verbatim
        r"Driver (\S+) does not support the kernel ABI of (\d+) "
        r"\(supports (\d+) to (\d+)\) for device \S*?"
    )
    if match := re.search(rf"{abi}\b{re.escape(port.device)}$", warnings, re.MULTILINE):
        provider, kernel, lowest, highest = match.groups()
        case = "" if lowest == highest else "range"
        return _obstacle("abi", port, case=case, provider=provider, abi=kernel, lowest=lowest, highest=highest)
    provider = PROVIDERS.get(port.driver or "", "")
    if broken := re.search(rf"couldn't (?:open config directory .*|load driver '[^']*{provider}[^']*'.*)", warnings):
        return _obstacle("provider", port, case="broken", error=broken[0][:200])
    return _obstacle("provider", port)


def _node_obstacle(host: Host, port: Port) -> Obstacle | None:
    if port.node is None:
        return _obstacle("module", port)
    if not port.has_node:
        return _obstacle("node", port)
    access = node(host, port.node)
    if access.granted:
        return None
    flag = "--device=/dev/infiniband" if access.group is None else f"--group-add={access.group}"
    return _obstacle("access", port, group=access.group, docker_flags=(flag,))


def _cgroup_obstacle(host: Host, port: Port) -> Obstacle | None:
    own = re.search(r"^0::(/.*)$", host.value("/proc/self/cgroup") or "", re.MULTILINE)
    for group in ("", "/rdma", own[1].rstrip("/") if own else ""):
        for line in (host.value(f"/sys/fs/cgroup{group}/rdma.max") or "").splitlines():
            words = line.split()
            spent = {"hca_handle=0", "hca_object=0"} & set(words)
            if spent and words[0] == port.device:
                return _obstacle("cgroup", port, case="zero", limit=min(spent))
    return None


def _configured_providers(host: Host, invocation: Invocation, library: str) -> list[str]:
    """The providers that libibverbs is told to load. Its folder of settings is fixed when it is built."""
    prefix = os.path.dirname(os.path.dirname(library))
    named = re.split("[:;]", invocation.env.get("RDMAV_DRIVERS") or invocation.env.get("IBV_DRIVERS", ""))
    for folder in {f"{root}/etc/libibverbs.d" for root in ("", "/usr", "/usr/local", prefix)}:
        for name in host.names(folder):
            named += re.findall(r"^[ \t]*driver[ \t]+(\S+)", host.value(f"{folder}/{name}") or "", re.MULTILINE)
    return named


def _provider_obstacle(host: Host, libraries: Libraries, library: str, named: list[str], port: Port) -> Obstacle | None:
    provider = PROVIDERS.get(port.driver or "")
    doubt = None
    if not library.startswith(SYSTEM_FOLDERS):
        doubt = say("{library} may keep its providers elsewhere", library=library)
    if not any(named):
        return _obstacle("provider", port, case="none-named", doubt=doubt)
    if provider and not any(provider in name for name in named):
        return _obstacle("provider", port, case="not-named", provider=provider, doubt=doubt)
    if provider not in named:  # an unfamiliar card, or a provider named by its path
        return None
    path = _provider_file(host, libraries, library, provider)
    if path is None:
        return _obstacle("provider", port, case="no-file", provider=provider, doubt=doubt)
    if provider == "bnxt_re" and port.abi not in (None, 1) and not path.startswith("/usr/local/"):
        doubt = say("the provider may be Broadcom's own, and probes are off")
        return _obstacle("abi", port, case="broadcom", abi=port.abi, doubt=doubt)
    return None


def _provider_file(host: Host, libraries: Libraries, library: str, provider: str) -> str | None:
    folder = os.path.join(os.path.dirname(library), "libibverbs")  # tried before the loader's search
    for name in host.names(folder):
        if name.startswith(f"lib{provider}-rdmav"):
            return f"{folder}/{name}"
    for number in PROVIDER_NUMBERS:
        if path := libraries.find(f"lib{provider}-rdmav{number}.so"):
            return path
    return None
