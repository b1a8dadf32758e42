"""NIXL's use of RDMA, which UCX's variables decide."""

from mxpreflight.facts import Facts
from mxpreflight.facts.network import Network
from mxpreflight.launch.network import selectors
from mxpreflight.launch.network.selection import Chooser, GidChoice, Selection
from mxpreflight.records import NamedTuple

RDMA_PREFIXES = ("ib", "rc", "ud", "dc", "gga", "srd")  # of its RDMA transports and their aliases
SHARED_MEMORY_ALIASES = {"sm", "shm", "mm"}
SHARED_MEMORY = {*SHARED_MEMORY_ALIASES, "posix", "sysv", "xpmem"}


class _Allowed(NamedTuple):
    """What UCX_TLS leaves."""

    rdma: bool
    other: bool  # TCP, or shared memory, by which peers on this node can do without RDMA


def selection(facts: Facts, chooser: Chooser, use: Selection) -> Selection | None:
    allowed = _allowed(chooser.env.get("UCX_TLS") or "all")
    if not allowed.rdma:
        return None
    by_name = use.by_name or not allowed.other
    selector = chooser.selector(selectors.ucx, "UCX_NET_DEVICES")
    if selector and selector.names_devices:
        network = facts.get(Network)
        devices = tuple(entry for entry in selector.entries if not network.interface(str(entry)))
        if not devices:  # TCP, by choice
            return None
        by_name = by_name or devices == selector.entries
        selector = selector._replace(entries=devices)
    return chooser.complete(use._replace(by_name=by_name, selector=selector), GidChoice(("UCX_IB_GID_INDEX",)))


def _allowed(text: str) -> _Allowed:
    names = {name.lstrip("\\") for name in text.removeprefix("^").split(",")}
    if text.startswith("^"):
        return _Allowed(rdma="ib" not in names, other="tcp" not in names or not names & SHARED_MEMORY_ALIASES)
    if "all" in names:
        return _Allowed(rdma=True, other=True)
    rdma = any(name.startswith(RDMA_PREFIXES) for name in names)
    return _Allowed(rdma=rdma, other=bool(names & {"tcp", *SHARED_MEMORY}))
