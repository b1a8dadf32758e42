"""GPUDirect RDMA: who will register GPU memory with an RDMA card, and the ways that this host offers."""

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.vendors.base import GpuDirect, PeerPath
from mxpreflight.facts.vendors.nvidia import Nvidia
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.launch.caches.mooncake_build import MooncakePath
from mxpreflight.launch.needs import Needs
from mxpreflight.launch.network import mooncake
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

__all__ = ["GpuDirect", "MooncakePath", "PeerPath", "Registrants"]


class Registrant(NamedTuple):
    library: str
    user: str
    fixed: MooncakePath | None = None  # None: it takes whichever way works
    doubt: str | None = None  # why its way is not known
    use_doubt: str | None = None  # why it may not use RDMA after all


class Registrants(NamedTuple):
    each: tuple[Registrant, ...]  # one for each library; empty only with no launch named


@fact
def registrants(needs: Needs, vendor: Vendor, invocation: Invocation, facts: Facts) -> Registrants:
    found: dict[str, Registrant] = {}
    for transport in needs.transports:
        if not transport.gpu_memory or transport.protocol not in ("rdma", "auto"):
            continue
        registrant = Registrant(transport.library, transport.user)
        if transport.library == "mooncake" and mooncake.leaves_rdma(invocation.env):
            continue
        if transport.library == "mooncake" and isinstance(vendor, Nvidia):  # only CUDA builds have the switch
            registrant = registrant._replace(use_doubt=mooncake.other_engine(facts, invocation.env))
            try:
                registrant = registrant._replace(fixed=facts.get(MooncakePath))
            except Unknown as error:
                registrant = registrant._replace(doubt=str(error))
            except Skip:
                continue
        found.setdefault(transport.library, registrant)
    if needs.launched and not found:
        raise Skip(say("no transport of this launch registers GPU memory for RDMA"))
    return Registrants(tuple(found.values()))


@fact
def gpudirect(host: Host, vendor: Vendor) -> GpuDirect:
    if not host.names("/sys/class/infiniband"):
        raise Skip(say("there is no RDMA device"))
    return vendor.gpudirect(host)
