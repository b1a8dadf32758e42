"""The variables that tell a server which interface or address is its own."""

from mxpreflight.api import (
    Change,
    Finding,
    Findings,
    Interface,
    Invocation,
    Network,
    Packages,
    Rules,
    Unknown,
    check,
    ok,
    say,
    skip,
    unknown,
)
from mxpreflight.api.provisional import Needs, Peers, Selector, Span, is_routable, literal, selectors

from . import network_address
from .network_address import apart_doubt, available, own_addresses, with_address

GLOO = "GLOO_SOCKET_IFNAME"
HERE = "; this container has {available:list 12}"
LOOPBACK = "{selector} selects the loopback interface, which other nodes cannot reach"
NAME_ANOTHER = {
    "": "Name the interface that reaches the other nodes, such as {example}, or unset it",
    "no-network": "Unset {variable}, or give the container a network",
}
ANOTHER_NAMED = {"": [Change("{variable}", "{interface}", free=True)], "no-network": [Change("{variable}", None)]}

rules = Rules("network.interfaces")
GLOO_ABSENT = rules.fail(
    "gloo-absent",
    {
        "": "{variable} names {name!r}, which is not an interface here" + HERE,
        "pattern": "{variable} names {name!r}, which is not an interface here (Gloo takes exact names only)" + HERE,
    },
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
    ground="source",
)
GLOO_NO_ADDRESS = rules.fail(
    "gloo-no-address",
    "{variable} names {name!r}, which has no IP address" + HERE,
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
    ground="source",
)
GLOO_LOOPBACK = rules.fail("gloo-loopback", LOOPBACK, fix=NAME_ANOTHER, changes=ANOTHER_NAMED, ground="source")
COLLECTIVE_ABSENT = rules.fail(
    "collective-absent",
    "{selector} matches no interface" + HERE,
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
    ground="source",
)
COLLECTIVE_NO_ADDRESS = rules.fail(
    "collective-no-address",
    "{selector} matches no usable interface: {name} has no {family} address" + HERE,
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
    ground="source",
)
COLLECTIVE_LOOPBACK = rules.fail(
    "collective-loopback", LOOPBACK, fix=NAME_ANOTHER, changes=ANOTHER_NAMED, ground="source"
)
DOWN = rules.warn("down", "{selector} selects {name}, which is down", fix=NAME_ANOTHER, changes=ANOTHER_NAMED)
LINK_LOCAL = rules.warn(
    "link-local",
    "{selector} selects {name}, which has only a link-local address",
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
)
BRIDGE = rules.warn(
    "local-bridge",
    "{selector} selects the local bridge {name}, which other nodes rarely reach",
    fix=NAME_ANOTHER,
    changes=ANOTHER_NAMED,
)


@check("network.interfaces", rests_on=("environment",))
def interfaces(
    invocation: Invocation, network: Network, span: Span, needs: Needs, peers: Peers | None, packages: Packages | None
) -> Findings:
    """The interfaces and addresses that the environment names are in this container.

    Every worker joins a Gloo group, so a wrong GLOO_SOCKET_IFNAME fails even on one card. A wrong NCCL_SOCKET_IFNAME
    fails once a model spans cards; MCCL's and HCCL's warn. A VLLM_HOST_IP that is not here fails where vLLM binds or
    dials it: with a model across nodes, or a single worker up to 0.27. Loopback fails where another machine must
    connect to it. Other uses, and all of these with no launch named, warn.
    """
    env, collective = invocation.env, f"{span.collective}_SOCKET_IFNAME"

    def judge(name: str) -> Finding | None:
        if name not in (GLOO, collective):
            return network_address.judge(name, env[name], network, span, needs, peers, packages)
        if len(env.get(name, "")) <= 1:  # both libraries ignore a value of one character
            return None
        if name == GLOO:
            return _gloo(selectors.gloo(name, env[name]), network, span, peers)
        return _collective(selectors.collective(name, env[name]), invocation, network, span, peers)

    found = []
    for name in (GLOO, collective, *network_address.variables(invocation, span)):
        try:
            finding = judge(name)
        except Unknown as reason:
            finding = unknown(str(reason))
        if finding:
            found.append(finding._replace(subject=name))
    yield from found or [skip(say("no variable names an interface or an address"))]


def gloo_loopback_doubt(address: str, network: Network, span: Span, peers: Peers | None) -> str | None:
    """Of two nodes, the one with the higher address dials. So a node that announces 127.x works among lower ones."""
    if doubt := apart_doubt(span, peers):
        return doubt
    meeting = span.layout.rendezvous if span.layout else None
    nearby = own_addresses(network)
    if meeting and (rendezvous := literal(meeting.host)):
        nearby.append(rendezvous)
    first_bytes = [int(each.partition(".")[0]) for each in nearby if ":" not in each]
    if ":" not in address and any(byte < 127 for byte in first_bytes):
        return say("on a network below 127.0.0.0, one node alone can announce loopback and still connect")
    return None


def _gloo(selector: Selector, network: Network, span: Span, peers: Peers | None) -> Finding:
    seen = _seen(selector, network)
    chosen = []
    for entry in selector.entries:
        interface = network.interface(entry.name)
        if interface is None:
            case = "pattern" if entry.name.startswith(("^", "=")) else ""
            return GLOO_ABSENT(case=case, name=entry.name, doubt=span.worker_doubt, **seen)
        if not interface.addresses:
            return GLOO_NO_ADDRESS(name=entry.name, doubt=span.worker_doubt, **seen)
        chosen.append(interface)
    if span.leaves_node and any(each.name == "lo" for each in chosen):
        return GLOO_LOOPBACK(doubt=gloo_loopback_doubt("127.0.0.1", network, span, peers), **seen)
    return _of_chosen(selector, chosen, network, span)


def _collective(
    selector: Selector, invocation: Invocation, network: Network, span: Span, peers: Peers | None
) -> Finding:
    if span.layout and span.layout.cards_in_all == 1:
        return skip(say("a launch on one card does not use {setting}", setting=selector.setting))
    seen = _seen(selector, network)
    doubt = _collective_doubt(invocation, span)
    matches = [each for each in network.interfaces if selector.selects(each.name)]
    if not matches:
        return COLLECTIVE_ABSENT(doubt=doubt, **seen)
    family = invocation.env.get(f"{span.collective}_SOCKET_FAMILY")
    addressed = [each for each in matches if any(_is_of_family(address, family) for address in each.addresses)]
    if not addressed:
        return COLLECTIVE_NO_ADDRESS(name=matches[0].name, family=family or "IP", doubt=doubt, **seen)
    running = [each for each in addressed if each.up]
    if not running:  # NCCL passes over such an interface from 2.28, and takes it before that
        return DOWN(name=addressed[0].name, **seen)
    if span.leaves_node and running[0].name == "lo":
        return COLLECTIVE_LOOPBACK(doubt=doubt or apart_doubt(span, peers), **seen)
    return _of_chosen(selector, running[:1], network, span)


def _collective_doubt(invocation: Invocation, span: Span) -> str | None:
    """Why the collective library may not stop at its interface."""
    layout, library = span.layout, span.collective
    if span.worker_doubt:
        return span.worker_doubt
    if library != "NCCL":
        return say("{library} is only assumed to choose an interface as NCCL does", library=library)
    if "NCCL_COMM_ID" in invocation.env:
        return say("with NCCL_COMM_ID, NCCL starts on the interface of that subnet")
    if layout is None or layout.tp * layout.pp == 1:
        return say("no model is known to span cards")
    return None


def _is_of_family(address: str, family: str | None) -> bool:
    if ":" in address:
        return address != "::1" and family != "AF_INET"
    return family != "AF_INET6"


def _of_chosen(selector: Selector, chosen: list[Interface], network: Network, span: Span) -> Finding:
    if span.leaves_node:
        for interface in chosen:
            if finding := _hard_to_reach(selector, interface, network):
                return finding
    return ok(say("{selector} selects {names:list 16}", selector=selector, names=map(with_address, chosen)))


def _hard_to_reach(selector: Selector, interface: Interface, network: Network) -> Finding | None:
    seen = _seen(selector, network) | {"name": interface.name}
    if not interface.up:
        return DOWN(**seen)
    if not any(map(is_routable, interface.addresses)):
        return LINK_LOCAL(**seen)
    if interface.name.startswith(("docker", "virbr")):
        return BRIDGE(**seen)
    return None


def _seen(selector: Selector, network: Network) -> dict[str, object]:
    """The values that the rules about a selector share."""
    seen = {"selector": selector, "variable": selector.setting, "available": available(network)}
    if not network.outward:
        return seen | {"remedy": "no-network"}
    name = network.outward[0].name
    return seen | {"example": selectors.assignment(selector.setting, name), "interface": name}
