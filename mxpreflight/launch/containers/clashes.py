"""Where containers want one port or one card of this host, or cannot work as prefill and decode."""

import itertools
from collections.abc import Iterator, Sequence

from mxpreflight.facts import Facts
from mxpreflight.facts.network import listeners
from mxpreflight.host import Host, network
from mxpreflight.launch.budget import Budget
from mxpreflight.launch.company import pairs
from mxpreflight.launch.company.terms import Handover
from mxpreflight.launch.containers.planned import Planned
from mxpreflight.launch.needs import Needs
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

EVERYWHERE = ("", "0.0.0.0", "::")
# These hold a published port for a container.
FORWARDERS = ("docker-proxy", "dockerd", "conmon", "rootlessport", "rootlesskit", "pasta", "slirp4netns", "exe")
REPLACED = say("the container that it replaces may be what holds it")
ELSEWHERE = say("each may have a partner that already runs")
UNSEEN_RELEASE = say("that depends on the release in the images")


class PortClaim(NamedTuple):
    member: Planned
    address: str
    port: int
    shareable: bool = False
    doubt: str | None = None

    def overlaps(self, address: str) -> bool:
        """The engine goes on without IPv6, and `::` may leave IPv4 alone, so the families are kept apart."""
        same_family = (":" in self.address) == (":" in address)
        return same_family and (self.address == address or self.address in EVERYWHERE or address in EVERYWHERE)


def published(member: Planned) -> list[PortClaim]:
    container = member.container
    ports = container.published if container.network == "own" else ()
    return [PortClaim(member, each.address, each.port) for each in ports if each.port]


def _bound(member: Planned) -> Iterator[PortClaim]:
    for facts in member.servers if member.container.network == "host" else ():
        needs = facts.find(Needs)
        for bind in needs.binds if needs else ():
            if bind.port:
                yield PortClaim(member, bind.host, bind.port, bind.shareable, bind.doubt)


def _together(first: Planned, second: Planned) -> bool:
    return first is not second and (first.step is second.step or first.container.detached)


def _apart_doubt(first: Planned, second: Planned) -> str | None:
    return None if first.step is second.step else say("the script may not run both at once")


def of_ports(host: Host, members: Sequence[Planned]) -> Iterator[Trouble]:
    by_port: dict[int, list[PortClaim]] = {}
    for member in members:
        for claim in (*published(member), *_bound(member)):
            by_port.setdefault(claim.port, []).append(claim)
    for claims in by_port.values():
        if trouble := _twice(claims):
            yield trouble
    taken: dict[int, Trouble] = {}
    for member in members:
        for claim in published(member):
            if not _twice(by_port[claim.port]) and (trouble := _taken(host, claim)):
                taken[claim.port] = trouble
    yield from taken.values()


def _twice(claims: Sequence[PortClaim]) -> Trouble | None:
    for first, second in itertools.combinations(claims, 2):
        if _together(first.member, second.member) and first.overlaps(second.address):
            shared = (
                say("both may bind it, and then split the requests") if first.shareable and second.shareable else None
            )
            return Trouble(
                "twice",
                subject=str(first.port),
                doubt=first.doubt or second.doubt or shared or _apart_doubt(first.member, second.member),
                first=first.member.container.name,
                second=second.member.container.name,
                port=first.port,
            )
    return None


def _taken(host: Host, claim: PortClaim) -> Trouble | None:
    if not any(each.port == claim.port and claim.overlaps(each.address) for each in listeners(host)):
        return None
    container, owners = claim.member.container, host.ask(network.port_owners, claim.port)
    is_other_program = owners and not any(owner["name"].startswith(FORWARDERS) for owner in owners)
    return Trouble(
        "taken",
        subject=str(claim.port),
        case="" if owners else "unseen",
        doubt=REPLACED if container.replaces and not is_other_program else claim.member.step.doubts.get("processes"),
        name=container.name,
        port=claim.port,
        owners=[f"{owner['name']} (pid {owner['pid']})" for owner in owners],  # verbatim
    )


def of_cards(members: Sequence[Planned]) -> Iterator[Trouble]:
    """One trouble for each server, with the first before it that leaves it too little of a card."""
    servers = [(member, facts) for member in members for facts in member.servers]
    for position, (second, facts) in enumerate(servers):
        for first, other in servers[:position]:
            shared = _cards(facts) & _cards(other) if _together(first, second) else set()
            if shared and (share := _share(facts) + _share(other)) > 1:
                names = {"first": first.container.name, "second": second.container.name}
                yield Trouble("shared", subject=second.container.name, cards=sorted(shared), share=share).but(**names)
                break


def of_pairs(members: Sequence[Planned]) -> list[pairs.Pairing]:
    """Prefill and decode in containers of their own. A container with several servers is held against itself."""
    sides = [(each, found) for each in members if len(each.servers) == 1 and (found := _handover(each.servers[0]))]
    parties = []
    for member, handover in sides:
        beside = [other for other, _ in sides if _together(member, other) or _together(other, member)]
        if beside:
            doubt = member.invocation.doubts.get("arguments") or _apart_doubt(member, beside[0])
            doubt = doubt or (None if member.container.local else ELSEWHERE)
            parties.append(pairs.Party((member.container.name,), member.invocation.engine or "", handover, doubt))
    return [each._replace(troubles=tuple(map(_without_release, each.troubles))) for each in pairs.pairings(parties)]


def _handover(facts: Facts) -> Handover | None:
    """Servers with no role that use a store are often unrelated."""
    found = facts.find(Handover)
    return found if found and (found.role or not found.transport_doubt) else None


def _without_release(trouble: Trouble) -> Trouble:
    """Only two models' shapes can never match. All else is up to the engine's release."""
    return trouble if trouble.doubt or trouble.code == "model" else trouble.but(doubt=UNSEEN_RELEASE)


def _cards(facts: Facts) -> set[int]:
    placement = facts.find(Placement)
    return {card.index for card in placement.cards} if placement and placement.certain else set()


def _share(facts: Facts) -> float:
    budget = facts.find(Budget)
    return budget.rule.fraction if budget and budget.rule.kv_bytes is None else 0
