"""Which libraries will use RDMA, on which ports and with which GID."""

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.rdma import Port, Rdma
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.launch.needs import Needs, Transport
from mxpreflight.launch.network import collective, mooncake, selectors, ucx
from mxpreflight.launch.network.selection import Chooser, GidChoice, Selection
from mxpreflight.launch.network.span import Span
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request

__all__ = ["RdmaUse", "Selection"]


class RdmaUse(NamedTuple):
    selections: tuple[Selection, ...]  # those that ask for RDMA by name come first
    unread: tuple[tuple[str, str], ...] = ()  # each library whose settings are not known, and why

    @property
    def ports(self) -> tuple[Port, ...]:
        """Every active port that something selects."""
        return tuple({port.name: port for selection in self.selections for port in selection.ports}.values())


@fact
def rdma_use(facts: Facts, host: Host, invocation: Invocation, request: Request, rdma: Rdma, needs: Needs) -> RdmaUse:
    """A library whose settings cannot be read does not hide what another, or --require, asks for."""
    chooser = Chooser(host, invocation.env, rdma.ports)
    span = facts.get(Span)
    found: list[Selection | None] = []
    unread: dict[str, Unknown] = {}
    try:
        found.append(collective.selection(facts, chooser, span))
    except Skip:  # the engine refuses the launch's sizes, which is reported elsewhere
        pass
    except Unknown as error:
        unread[span.collective] = error
    for transport in dict.fromkeys(needs.transports):
        try:
            found.append(_of_transport(facts, chooser, transport))
        except Unknown as error:
            unread[transport.library] = error
    if request.rdma_ports:
        found.append(chooser.complete(Selection("rdma", "--require rdma", by_name=True, least=request.rdma_ports)))
    elif not needs.launched:
        found.append(chooser.complete(Selection("rdma", say("a server"), by_name=False, survey=True)))

    selections = sorted(filter(None, found), key=lambda selection: not selection.by_name)
    if unread and not selections:
        raise next(iter(unread.values()))
    if span.layout is None:  # launch.parallel says why
        unread.pop(span.collective, None)
    return RdmaUse(tuple(selections), tuple((library, str(error)) for library, error in unread.items()))


def _of_transport(facts: Facts, chooser: Chooser, transport: Transport) -> Selection | None:
    if transport.protocol not in ("rdma", "auto"):
        return None
    by_name = transport.protocol == "rdma"
    use = Selection(transport.library, transport.user, by_name=by_name, gpu_memory=transport.gpu_memory)
    if transport.library == "mooncake":
        return mooncake.selection(facts, chooser, use, transport)
    if transport.library == "nixl":
        return ucx.selection(facts, chooser, use)
    if transport.library == "nvshmem":
        return _nvshmem(chooser, use)
    return None


def _nvshmem(chooser: Chooser, use: Selection) -> Selection:
    mapped = chooser.env.get("NVSHMEM_ENABLE_NIC_PE_MAPPING") == "1"  # the list is documented to need this
    selector = chooser.selector(selectors.nvshmem, "NVSHMEM_HCA_LIST") if mapped else None
    return chooser.complete(use._replace(selector=selector), GidChoice(("NVSHMEM_IB_GID_INDEX",)))
