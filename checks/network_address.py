"""The rules of network.interfaces about the variables that give this node's own address."""

from mxpreflight.api import Change, Finding, Interface, Invocation, Network, Packages, Rules, Unknown, ok, say, skip
from mxpreflight.api.provisional import Needs, Peers, Span, is_loopback, is_routable, literal, selectors

ANY = ("0.0.0.0", "::")
HCCL_ADDRESS = "HCCL_IF_IP"
SET_OWN = {
    "": "Set {variable} to this node's own address, such as {variable}={own}",
    "no-network": "Set {variable} to this node's own address",
}

rules = Rules("network.interfaces")
FOREIGN = rules.fail(
    "foreign-address",
    "{setting} is not an address of this container; this container has {available:list 12}",
    fix=SET_OWN,
    changes=[Change("{variable}", "{own}", free=True)],
    ground="source",
)
UNREACHABLE = rules.fail(
    "unreachable-address",
    "{setting} is not an address that other nodes can reach",
    fix=SET_OWN,
    changes=[Change("{variable}", "{own}", free=True)],
    ground="source",
)


def with_address(interface: Interface) -> str:
    return f"{interface.name} ({next(filter(is_routable, interface.addresses), interface.addresses[0])})"


def available(network: Network) -> list[str]:
    """The interfaces that another node might reach, or else loopback."""
    return [with_address(each) for each in network.outward] or ["lo"]


def own_addresses(network: Network) -> list[str]:
    return [address for each in network.outward for address in each.addresses if is_routable(address)]


def apart_doubt(span: Span, peers: Peers | None) -> str | None:
    """Why the workers here may not have to reach workers on another machine."""
    if span.worker_doubt:
        return span.worker_doubt
    if not span.splits_model:
        return say("whole copies of the model on each node may not connect to one another")
    return peers.doubt if peers else None


def variables(invocation: Invocation, span: Span) -> list[str]:
    """Those that are set and will be read. Of an engine's own, the first counts."""
    groups = [(*kind.address_variables, *span.addressing.fallback_variables) for kind in invocation.kinds]
    if span.collective == "HCCL":
        groups.insert(0, (HCCL_ADDRESS,))
    found = []
    for group in groups:
        if first := next((name for name in group if _is_set(invocation, name)), None):
            found.append(first)
    return found


def _is_set(invocation: Invocation, name: str) -> bool:
    try:
        return bool(invocation.env.get(name))
    except Unknown:
        return True


def judge(
    name: str, value: str, network: Network, span: Span, needs: Needs, peers: Peers | None, packages: Packages | None
) -> Finding:
    setting, address = selectors.assignment(name, value), literal(value)
    if address is None:
        return skip(say("{setting} is not an IP address, and was not looked up", setting=setting))
    own = own_addresses(network)
    seen = {"setting": setting, "variable": name, "own": own[0] if own else None, "remedy": "" if own else "no-network"}
    if span.leaves_node and (is_loopback(address) or address in ANY):
        return UNREACHABLE(doubt=_binding_doubt(name, span, peers), **seen)
    if holder := network.holder("127.0.0.1" if address in ANY else address):
        return ok(say("{setting} is on {interface}", setting=setting, interface=holder.name))
    dials = _dials_itself(name, span, packages)
    if dials is False and not _may_be_used(name, span, needs):
        return skip(
            say("{setting} is not an address of this container, but this launch does not use it", setting=setting)
        )
    if dials is None:
        doubt: str | None = say("this release may not connect to it")
    else:
        doubt = None if dials else _binding_doubt(name, span, peers)
    return FOREIGN(doubt=doubt, available=available(network), **seen)


def _dials_itself(name: str, span: Span, packages: Packages | None) -> bool | None:
    witness = span.addressing.dial_witness
    if witness is None or name == HCCL_ADDRESS:
        return False
    return packages.witnessed(witness) if packages else None


def _may_be_used(name: str, span: Span, needs: Needs) -> bool:
    layout = span.layout
    if layout is None or span.leaves_node or layout.ray or needs.transports:
        return True
    return name == HCCL_ADDRESS and layout.cards_in_all > 1


def _binding_doubt(name: str, span: Span, peers: Peers | None) -> str | None:
    """Why no other node may have to connect to that address."""
    if span.worker_doubt:
        return span.worker_doubt
    if name == HCCL_ADDRESS:
        return say("HCCL's source was not read")
    if not (span.addressing.binds_address and span.leaves_node):
        return say("this launch may not listen there")
    return apart_doubt(span, peers)
