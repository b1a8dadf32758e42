"""The links that a launch across nodes will use."""

from mxpreflight.api import Findings, Interface, Invocation, Network, Rules, check, ok, say, skip
from mxpreflight.api.provisional import Links, RdmaUse, Rendezvous, Span, selectors

from . import network_address
from .network import GLOO

ROCE_MTUS = (4096, 2048, 1024, 512, 256)
ROCE_HEADERS = 88  # about what the kernel takes off an interface's MTU before it picks one of those

rules = Rules("network.links")
DEAD_MEMBER = rules.warn(
    "dead-member",
    "the bond {bond} has {working} of {members} members up; down: {dead:list}",
    fix="Check the cable and switch port of {dead:list}",
)
MIXED_MTU = rules.warn(
    "mixed-mtu",
    "the selected RoCE ports differ in MTU: {low} has {low_mtu} and {high} has {high_mtu}",
    fix="Select the ports of one fabric, or run `ip link set {low} mtu {high_mtu}` if its switch allows",
)
NO_DEFAULT_ROUTE = rules.warn(
    "no-default-route",
    "there is no default route, so {engine} will take 0.0.0.0 for this node's address",
    fix="Set {variable} to this node's own address",
)


@check("network.links", rests_on=("environment",))
def links(
    stack: Links, network: Network, invocation: Invocation, span: Span, meeting: Rendezvous | None, use: RdmaUse | None
) -> Findings:
    """The links that a launch across nodes will use are whole, and its RoCE ports agree on their MTU.

    A bond stays up with a dead member, at part of its bandwidth or with no spare. Between RoCE ports of different MTUs
    small messages pass and large ones hang. Without a default route vLLM cannot find its own address and gives 0.0.0.0
    to its peers. All of these warn.
    """
    ports = use.ports if use else ()
    roce = [interface for port in ports if (interface := network.interface(port.interface))]
    used = {each.name for each in roce} | _named(invocation, network, span) | _toward(meeting, network)
    problems = [*_dead_members(stack, used), *_mixed_mtu(roce), *_no_default_route(stack, invocation, span)]
    seen = [f"{each.name} (MTU {each.mtu})" for each in network.outward if each.name in used]
    if problems:
        yield from problems
    elif seen:
        yield ok(say("{links:list}: up", links=seen))
    else:
        yield skip(say("no link is known to be used"))


def _named(invocation: Invocation, network: Network, span: Span) -> set[str]:
    names = set(invocation.env.known_value(GLOO).split(","))  # network.interfaces reports one that is not known
    if text := invocation.env.known_value(f"{span.collective}_SOCKET_IFNAME"):
        names |= {each.name for each in network.outward if selectors.collective("", text).selects(each.name)}
    return names


def _toward(meeting: Rendezvous | None, network: Network) -> set[str]:
    if meeting is None or meeting.interface is None:
        return set()
    holders = filter(None, map(network.holder, meeting.addresses))
    return {meeting.interface, *(holder.name for holder in holders)}


def _dead_members(stack: Links, used: set[str]) -> Findings:
    for bond in stack.bonds_under(used):
        members = stack.members(bond.name)
        if dead := [member.name for member in members if not member.working]:
            working = len(members) - len(dead)
            yield DEAD_MEMBER(subject=bond.name, bond=bond.name, working=working, members=len(members), dead=dead)


def _mixed_mtu(roce: list[Interface]) -> Findings:
    if not roce:
        return
    high = max(roce, key=lambda each: each.mtu)
    lower = {each.name: each for each in roce if _roce_mtu(each.mtu) < _roce_mtu(high.mtu)}
    for low in lower.values():
        yield MIXED_MTU(subject=low.name, low=low.name, low_mtu=low.mtu, high=high.name, high_mtu=high.mtu)


def _roce_mtu(interface_mtu: int) -> int:
    return next((mtu for mtu in ROCE_MTUS if mtu + ROCE_HEADERS <= interface_mtu), 0)


def _no_default_route(stack: Links, invocation: Invocation, span: Span) -> Findings:
    kind = invocation.kind
    if stack.default_route or not span.addressing.needs_default_route or not (kind and kind.address_variables):
        return
    if set(network_address.variables(invocation, span)) <= {network_address.HCCL_ADDRESS}:
        yield NO_DEFAULT_ROUTE(subject="route", engine=kind.title, variable=kind.address_variables[0])
