"""How the other nodes of a launch and this one will find each other. No host is contacted."""

from mxpreflight.errors import Skip, Unknown, if_known
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Cards, Visible
from mxpreflight.facts.network import Network, addresses_of
from mxpreflight.host import Host, network, system
from mxpreflight.invocation import Invocation
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Endpoint
from mxpreflight.launch.network.span import Span
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

OUTSIDE = ("8.8.8.8", "2001:4860:4860::8888")  # vLLM takes as its own the address from which it would reach these


class Peers(NamedTuple):
    """A launch that leaves this node."""

    layout: Layout
    one_machine: bool  # its "nodes" may all be here, each with a part of the cards
    may_share: bool = False  # another of its "nodes" may be on this machine
    counted: bool = True  # the cards could be counted; without that, the two above are not known

    @property
    def doubt(self) -> str | None:
        """Why the other nodes may not be other machines."""
        if self.one_machine:
            return say("all the nodes may be on this machine")
        if not self.counted:
            return say("the cards could not be counted, so all the nodes may be on this machine")
        return None


class HostName(NamedTuple):
    """This node's name, where Gloo will look it up."""

    name: str
    addresses: tuple[str, ...]


class Rendezvous(NamedTuple):
    """Where the ranks meet."""

    endpoint: Endpoint
    addresses: tuple[str, ...]  # none for a name that does not resolve
    interface: str | None  # by which it is reached; None where there is no route
    gateway: str | None
    given: bool = True  # otherwise the address is the default of a flag that the launch leaves out


class StackedLink(NamedTuple):
    """An interface, with what it is part of and what it stands on."""

    name: str
    kind: str | None  # bond, vlan, veth, ...
    master: str | None
    parent: str | None
    working: bool


class Links(NamedTuple):
    """How the interfaces are stacked, and whether there is a default route."""

    links: tuple[StackedLink, ...]
    default_route: bool

    def members(self, name: str) -> tuple[StackedLink, ...]:
        return tuple(link for link in self.links if link.master == name)

    def bonds_under(self, names: set[str]) -> list[StackedLink]:
        """The bonds that carry these interfaces, through VLANs and bridges too."""
        reached = set(names)
        for _ in self.links:
            below = {link.parent for link in self.links if link.name in reached and link.parent}
            below |= {link.name for link in self.links if link.master in reached}
            if below <= reached:
                break
            reached |= below
        return [link for link in self.links if link.name in reached and link.kind == "bond"]


@fact
def peers(facts: Facts, span: Span) -> Peers:
    if not span.launched:
        raise Skip(say("no launch is named"))
    layout = facts.get(Layout)
    if not span.leaves_node:
        raise Skip(say("the launch stays on this node"))
    cards = facts.find(Cards)
    if cards is None:
        return Peers(layout, one_machine=False, counted=False)
    visible = facts.find(Visible)
    starts_at_first_card = not layout.positions or layout.positions[0] == 0
    if visible and not visible.setting and not cards.elsewhere and starts_at_first_card:
        return Peers(layout, one_machine=False)
    room = (len(cards.cards) + cards.elsewhere) // layout.workers if layout.workers else 0
    return Peers(layout, one_machine=room >= layout.nodes, may_share=room > 1)


@fact
def host_name(host: Host, invocation: Invocation, span: Span) -> HostName:
    if span.launched and not span.addressing.uses_gloo:
        raise Skip(say("this engine is not known to look up the host name"))
    named = if_known(lambda: invocation.env.get("GLOO_SOCKET_IFNAME", ""))
    if named is None or len(named) > 1:
        raise Skip(say("GLOO_SOCKET_IFNAME is set, so the host name is not used"))
    name = host.ask(system.identity)["hostname"]
    return HostName(name, addresses_of(host, name))


@fact
def rendezvous(host: Host, peers: Peers, flags: Flags | None) -> Rendezvous:
    endpoint = peers.layout.rendezvous
    if not peers.layout.rendezvous_known:
        raise Unknown(say("only the shell can compute the address at which the nodes meet"))
    if endpoint is None:
        raise Skip(say("the launch names no address at which its nodes meet"))
    addresses = addresses_of(host, endpoint.host)
    given = flags is None or not endpoint.setting.startswith("--") or flags.has(endpoint.setting[2:])
    for address in addresses:
        if route := host.ask(network.route, address):
            return Rendezvous(endpoint, addresses, interface=route["interface"], gateway=route["gateway"], given=given)
    return Rendezvous(endpoint, addresses, interface=None, gateway=None, given=given)


@fact
def links(host: Host, peers: Peers, interfaces: Network) -> Links:
    up = {interface.name for interface in interfaces.interfaces if interface.up}
    found = tuple(
        StackedLink(
            name=each["name"],
            kind=each["kind"],
            master=each["master"],
            parent=each["parent"],
            working=each["name"] in up and not each["mii"],
        )
        for each in host.ask(network.links)
    )
    return Links(found, default_route=any(host.ask(network.route, address) for address in OUTSIDE))
