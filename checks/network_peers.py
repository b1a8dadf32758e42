"""What a launch across nodes needs of this node's name and routes."""

from mxpreflight.api import Change, Finding, Findings, Network, Rules, check, ok, say, unknown
from mxpreflight.api.provisional import HostName, Peers, Rendezvous, Span, is_loopback, is_routable, literal, selectors

from .network import GLOO, gloo_loopback_doubt
from .network_address import ANY, own_addresses

MAP_THE_NAME = {
    "": "Set {example}, or map {name} to this node's address in /etc/hosts",
    "no-network": "Map {name} to this node's address in /etc/hosts",
}
ANNOUNCED = "the host name {name} resolves to {address}, which Gloo will give to the other nodes"

name_rules = Rules("network.hostname")
NAME_IS_LOOPBACK = name_rules.fail("loopback", ANNOUNCED, fix=MAP_THE_NAME, ground="source")
NAME_IS_LINK_LOCAL = name_rules.warn("link-local", ANNOUNCED, fix=MAP_THE_NAME)
NAME_IS_ELSEWHERE = name_rules.warn(
    "elsewhere",
    "the host name {name} resolves to {addresses:list}, which is not here, "
    "so Gloo will give loopback to the other nodes",
    fix=MAP_THE_NAME,
)
NAME_IS_UNRESOLVED = name_rules.warn(
    "unresolved",
    "the host name {name} does not resolve, so Gloo will give loopback to the other nodes",
    fix=MAP_THE_NAME,
)


@check("network.hostname", rests_on=("environment", "files"))
def hostname(peers: Peers, span: Span, own: HostName, network: Network, meeting: Rendezvous | None) -> Findings:
    """This node's name resolves to an address that other nodes can reach.

    Without GLOO_SOCKET_IFNAME, Gloo tells its peers whatever the host name resolves to, and loopback if that is not an
    address of this container. Debian and Ubuntu map the name to 127.0.1.1. Loopback fails when a model spans nodes
    whose addresses are above 127.0.0.0, as those dial this one; a name that does not resolve warns.
    """
    yield _judge_name(peers, span, own, network, meeting)


def _judge_name(peers: Peers, span: Span, own: HostName, network: Network, meeting: Rendezvous | None) -> Finding:
    address = next(filter(network.holder, own.addresses), None)
    if address and is_routable(address):
        return ok(say("the host name {name} resolves to {address}", name=own.name, address=address))
    seen = {"name": own.name, "address": address, "addresses": own.addresses, **_gloo_example(network, meeting)}
    if not own.addresses:
        return NAME_IS_UNRESOLVED(**seen)
    if address is None:
        return NAME_IS_ELSEWHERE(**seen)
    if is_loopback(address):
        return NAME_IS_LOOPBACK(doubt=gloo_loopback_doubt(address, network, span, peers), **seen)
    return NAME_IS_LINK_LOCAL(**seen)


def _gloo_example(network: Network, meeting: Rendezvous | None) -> dict[str, object]:
    names = [each.name for each in network.outward]
    if not names:
        return {"remedy": "no-network"}
    name = meeting.interface if meeting and meeting.interface and meeting.interface in names else names[0]
    return {"example": selectors.assignment(GLOO, name), "changes": [Change(GLOO, name, free=True)]}


NAMING = {"": say("{setting} names {host}"), "default": say("{setting} is not given and defaults to {host}")}
NAME_RANK_0 = "Give every node the address of rank 0 in {setting}, and each node its own rank"


def _naming(ending: str) -> dict[str, str]:
    return {case: start + ending for case, start in NAMING.items()}


meeting_rules = Rules("network.rendezvous")
ITSELF = meeting_rules.fail(
    "own-address",
    _naming(", which is this node itself, but this is rank {rank} and must reach rank 0"),
    fix=NAME_RANK_0,
    ground="source",
)
NOT_HERE = meeting_rules.fail(
    "foreign-address",
    _naming(", which is not this node, but this is rank 0; its addresses are {addresses:list}"),
    fix=NAME_RANK_0,
    ground="source",
)
NO_ROUTE = meeting_rules.fail(
    "no-route",
    _naming(", to which this container has no route"),
    fix="Attach the container to the network of the other nodes, or use an address of rank 0 that it can reach",
    ground="measured",
)
LOOPBACK = meeting_rules.warn(
    "loopback", _naming(", which is loopback here, so other nodes cannot use it"), fix=NAME_RANK_0
)
RANK_UNKNOWN = meeting_rules.unknown(
    "computed-rank",
    {
        "": "only the shell can compute this node's rank, so {host} in {setting} was not held against it",
        "default": "only the shell can compute this node's rank, so {host}, the default of {setting}, "
        "was not held against it",
    },
)


@check("network.rendezvous", after=("launch.parallel",), rests_on=("environment", "arguments"))
def rendezvous(peers: Peers, meeting: Rendezvous, network: Network, span: Span) -> Findings:
    """The address at which the nodes meet is this node's on rank 0, and has a route from the other ranks.

    With a wrong one every node waits in silence. It fails when rank 0 is given a neighbour's address, when another
    rank is given loopback or its own, and when there is no route. Data-parallel ranks may share rank 0's node. Where a
    name is given it at most warns, since names change as pods start. The address is never contacted.
    """
    own = [each for each in meeting.addresses if network.holder(each) or each in ANY]
    if not meeting.addresses:
        yield unknown(say("{naming}, which does not resolve yet", naming=_given(meeting)))
    elif own:
        yield _meets_here(peers, meeting, span, only_loopback=all(map(is_loopback, own)))
    else:
        yield _meets_elsewhere(peers, meeting, span, network)


def _meets_here(peers: Peers, meeting: Rendezvous, span: Span, *, only_loopback: bool) -> Finding:
    layout, seen = peers.layout, _named(meeting)
    if peers.one_machine:
        return ok(
            say("{naming}, which is this machine; the launch may have all its nodes here", naming=_given(meeting))
        )
    follows = layout.rank_known and layout.node_rank > 0
    if follows and not span.addressing.rendezvous_shared:
        doubt = _meeting_doubt(meeting, span) or peers.doubt
        if peers.may_share:
            doubt = doubt or say("this machine has the cards to run rank 0 as well")
        return ITSELF(rank=layout.node_rank, doubt=doubt, **seen)
    if only_loopback:
        return LOOPBACK(**seen)
    if span.addressing.rendezvous_shared and (follows or not layout.rank_known):
        return ok(say("{naming}, which is this node; rank 0 may run here too", naming=_given(meeting)))
    if not layout.rank_known:
        return RANK_UNKNOWN(**seen)
    return ok(say("{naming}, which is this node, rank 0", naming=_given(meeting)))


def _meets_elsewhere(peers: Peers, meeting: Rendezvous, span: Span, network: Network) -> Finding:
    layout, seen = peers.layout, _named(meeting)
    doubt = _meeting_doubt(meeting, span)
    if layout.rank_known and layout.node_rank == 0:
        if meeting.gateway:  # as with a Kubernetes service, a cloud's public address or a published port
            doubt = doubt or say("the gateway may forward that address to this node")
        return NOT_HERE(addresses=own_addresses(network) or ["127.0.0.1"], doubt=doubt, **seen)
    if meeting.interface is None:
        return NO_ROUTE(doubt=doubt, **seen)
    if not layout.rank_known:
        return RANK_UNKNOWN(**seen)
    return ok(say("{naming}, which is routed through {interface}", naming=_given(meeting), interface=meeting.interface))


def _meeting_doubt(meeting: Rendezvous, span: Span) -> str | None:
    host = meeting.endpoint.host
    if not literal(host) and host != "localhost":
        return say("a name may resolve differently once the other nodes have started")
    if span.layout and span.layout.ray:
        return say("Ray may bring the nodes together in its own way")
    return span.addressing.rendezvous_doubt


def _named(meeting: Rendezvous) -> dict[str, str]:
    case = "" if meeting.given else "default"
    return {"case": case, "setting": meeting.endpoint.setting, "host": meeting.endpoint.host}


def _given(meeting: Rendezvous) -> str:
    seen = _named(meeting)
    return say(NAMING[seen["case"]], **seen)
