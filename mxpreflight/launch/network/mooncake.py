"""Mooncake's use of RDMA."""

from mxpreflight.facts import Facts
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.packages import Packages
from mxpreflight.invocation import Environment
from mxpreflight.launch.needs import Transport
from mxpreflight.launch.network import selectors
from mxpreflight.launch.network.selection import Chooser, GidChoice, Selection
from mxpreflight.launch.network.selectors import Selector
from mxpreflight.launch.network.span import Span
from mxpreflight.messages import say

FILTERS = "MC_TE_FILTERS"
GID_SLOTS = 256


def leaves_rdma(env: Environment) -> bool:
    """Any value of one of these asks for another transport (`transfer_engine_impl.cpp`)."""
    return any(name in env for name in ("MC_FORCE_TCP", "MC_FORCE_MNNVL", "MC_INTRANODE_NVLINK"))


def other_engine(facts: Facts, env: Environment) -> str | None:
    """Why the rules that were read in the classic transfer engine may not hold."""
    for name in ("MC_USE_TENT", "MC_USE_TEV1"):
        if name in env:
            return say("with {name}, Mooncake may choose its transports in another way", name=name)
    return facts.get(Span).addressing.mooncake_doubt


def selection(facts: Facts, chooser: Chooser, use: Selection, transport: Transport) -> Selection | None:
    env = chooser.env
    if leaves_rdma(env):
        return None
    use = use._replace(by_name=use.by_name or bool(transport.devices.strip()), doubt=_doubt(facts, env, transport))
    choice = GidChoice(variables=("MC_GID_INDEX", "NCCL_IB_GID_INDEX"), read=_gid_index, on_infiniband=True)
    if "MC_CUSTOM_TOPO_JSON" in env:  # that file's devices stand in place of both lists
        return chooser.complete(use, choice)
    named = _named_devices(transport)
    use = use._replace(selector=named)
    reads_filters = _reads_filters(facts) if FILTERS in env else False
    allowed = None if reads_filters is False else chooser.selector(selectors.mooncake, FILTERS)
    if allowed is None:
        return chooser.complete(use, choice)

    use = use._replace(by_name=True)
    if reads_filters is None:
        use = use._replace(doubt=use.doubt or say("this Mooncake may not read {variable}", variable=FILTERS))
    if named is None:
        return chooser.complete(use._replace(selector=allowed), choice)
    # Names that match no device stay in, to be reported.
    barred = {port.device for port in chooser.ports if not allowed.selects(port.device)}
    entries = tuple(entry for entry in named.entries if entry.name not in barred)
    if named.entries and not entries:
        return use._replace(selector=allowed, barred=named)
    return chooser.complete(use._replace(selector=named._replace(entries=entries)), choice)


def _named_devices(transport: Transport) -> Selector | None:
    """A map from cards to devices, inline or in a file, is not followed: all ports are judged instead."""
    devices = transport.devices.strip()
    if not devices or devices.startswith("{") or devices.endswith(".json"):
        return None
    return selectors.mooncake(transport.setting or "device_name", devices)


def _reads_filters(facts: Facts) -> bool | None:
    packages = facts.find(Packages)
    return packages.witnessed("rdma.mooncake-reads-filters") if packages else None


def _gid_index(text: str) -> int | None:
    index = selectors.leading_integer(text)
    return index if index is not None and index < GID_SLOTS else None


def _doubt(facts: Facts, env: Environment, transport: Transport) -> str | None:
    vendor = facts.find(Vendor)
    if vendor and vendor.name == "metax" and transport.gpu_memory and "MC_MACA_HOST_TRANSPORT" not in env:
        return say("without MC_MACA_HOST_TRANSPORT, a MACA build of Mooncake may use a transport of its own")
    return other_engine(facts, env)
