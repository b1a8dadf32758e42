"""RDMA between neighbouring nodes. In a ring each port is in two links, so a bad port shows as two bad links."""

import random
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from mxpreflight.cluster import perftest, rules
from mxpreflight.cluster.documents import Document
from mxpreflight.cluster.names import fold
from mxpreflight.cluster.node import Node
from mxpreflight.cluster.perftest import End, Measurement
from mxpreflight.cluster.remote import Courier, Waiting
from mxpreflight.deadline import Deadline
from mxpreflight.findings import Finding, Findings, ok, skip, unknown
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

ID = "cluster.links"
# One queue pair from host memory need not fill a port, so these are generous.
SHARE_OF_PORT = 0.4
SHARE_OF_OTHERS = 0.6
TCP_PORTS = range(18516, 19516)  # above perftest's own, where someone may be measuring


class Hop(NamedTuple):
    sender: End
    receiver: End

    def __str__(self) -> str:
        return say("{sender} to {receiver}", sender=self.sender, receiver=self.receiver)

    @property
    def rate(self) -> int:
        return min(self.sender.port.rate, self.receiver.port.rate)


def ports_in_use(report: Document) -> set[str]:
    """The active ports that the launch will use; with no launch, all of them."""
    passes = (entry for entry in report["findings"] if (entry["check"], entry["status"]) == ("rdma.ports", "pass"))
    return {str(entry.get("subject")) for entry in passes}


def rounds(nodes: Sequence[Node], in_use: Mapping[str, Collection[str]]) -> Iterator[list[Hop]]:
    """Links that can be measured together, because no node is in two of them."""
    ring = [(node, nodes[(at + 1) % len(nodes)]) for at, node in enumerate(nodes)][: len(nodes) - (len(nodes) < 3)]
    closing = ring[-1:] if len(nodes) % 2 and len(nodes) > 1 else []
    rest = ring[: len(ring) - len(closing)]
    for pairs in (rest[::2], rest[1::2], closing):
        rails = [_rails(sender, receiver, in_use) for sender, receiver in pairs]
        for rail in range(max(map(len, rails), default=0)):
            yield [links[rail] for links in rails if rail < len(links)]


def _rails(sender: Node, receiver: Node, in_use: Mapping[str, Collection[str]]) -> list[Hop]:
    """Ports of one name are taken to be on one rail. Where no name is shared, ports in the same position are."""
    ours, theirs = ([End(n, port) for port in n.ports if port.name in in_use[n.name]] for n in (sender, receiver))
    links = [Hop(a, b) for a in ours for b in theirs if a.port.name == b.port.name]
    links = links or [Hop(a, b) for a, b in zip(ours, theirs, strict=False)]
    return [link for link in links if link.sender.port.link_layer == link.receiver.port.link_layer]


def examine(
    nodes: Sequence[Node],
    in_use: Mapping[str, Collection[str]],
    courier: Courier,
    deadline: Deadline,
    waiting: Waiting,
    *,
    required: bool,
) -> Findings:
    nodes = [node for node in nodes if in_use[node.name]]
    if len(nodes) < 2:
        yield skip(say("fewer than two nodes have an RDMA port in use"))
        return
    answers = courier.run([perftest.presence(node) for node in nodes], lambda *_: None)
    equipped = [node for node, answer in zip(nodes, answers, strict=True) if answer.code == 0]
    if all(answer.code == 1 for answer in answers):
        yield skip(say("ib_write_bw (the package perftest) is not installed on the nodes"))
        return
    if lacking := {node.name for node in nodes} - {node.name for node in equipped}:
        message = say("ib_write_bw was not found on {nodes}, so links there were not measured", nodes=fold(lacking))
        yield unknown(message, fix=say("Install the package perftest there"), subject="perftest")
    plan = list(rounds(equipped, in_use))
    named = [str(link) for links in plan for link in links]
    measured: list[tuple[Hop, Measurement]] = []
    for links in plan:
        pending = named[len(measured) :]
        if not deadline.left:
            yield unknown(
                say("the time was up before {links:plural link} could be measured; see --timeout", links=pending)
            )
            break
        jobs = [job for link in links for job in perftest.jobs(*link, random.choice(TCP_PORTS))]
        results = courier.run(jobs, lambda *_, pending=pending: waiting(len(named), pending), at_once=True)
        measured += zip(links, map(perftest.measurement, results[::2], results[1::2]), strict=True)
    if not plan and not lacking:
        yield unknown(say("no two neighbours have RDMA ports of the same link layer"))
    yield from judge(measured, required=required)


def judge(measured: Sequence[tuple[Hop, Measurement]], *, required: bool) -> Findings:
    rates: dict[int, list[float]] = defaultdict(list)
    for link, found in measured:
        rates[link.rate] += [found.rate] if found.rate else []
    verdicts = [(link, _problem(link, found, rates[link.rate], required)) for link, found in measured]
    ends = Counter(str(end) for link, problem in verdicts if problem and problem.status != "unknown" for end in link)
    good = [(link, found.rate or 0) for (link, found), (_, bad) in zip(measured, verdicts, strict=True) if not bad]
    for link, problem in verdicts:
        if problem:
            twice = [end for end in map(str, link) if ends[end] > 1]
            message = problem.message
            if len(twice) == 1:
                message = say("{message}; the other link of {port} is bad too", message=message, port=twice[0])
            yield problem._replace(subject=str(link), message=message)
    if good:
        slowest, rate = min(good, key=lambda each: each[1])
        yield ok(
            say(
                "{links:plural link} at {speed} or more; the slowest is {slowest}",
                links=len(good),
                speed=_speed(rate),
                slowest=slowest,
            )
        )


def _speed(rate: float) -> str:
    return f"{rate / 1e9:.3g} Gb/s"


def _problem(link: Hop, found: Measurement, alike: Sequence[float], required: bool) -> Finding | None:
    if not found.met:
        fix = say("Run ib_write_bw between them by hand; it needs the same release on both")
        if perftest.NOT_LISTENING in found.error:
            fix = say("Allow TCP ports {first} to {last} between them", first=TCP_PORTS[0], last=TCP_PORTS[-1])
        return unknown(say("{link} could not be measured: {error}", link=link, error=found.error), fix=fix)
    if not found.rate:
        needed = required or all(_depends_on_rdma(end.node) for end in link)
        doubt = None if needed else say("no launch that spans these nodes is named")
        nodes = dict.fromkeys(end.node.name for end in link)
        return rules.LINK_BROKEN(link=link, error=found.error, nodes=nodes, doubt=doubt)
    if len(alike) > 2 and found.rate < SHARE_OF_OTHERS * (usual := statistics.median(alike)):
        return rules.LINK_SLOW(case="others", link=link, speed=_speed(found.rate), expected=_speed(usual))
    if found.rate < SHARE_OF_PORT * link.rate:
        return rules.LINK_SLOW(link=link, speed=_speed(found.rate), expected=_speed(link.rate))
    return None


def _depends_on_rdma(node: Node) -> bool:
    """A collective library takes every port that it is given. A cache's transport may go round a bad one."""
    launch = node.launch
    return bool(launch and (launch.nodes > 1 or (launch.ray and launch.cards_in_all > (node.cards or 0))))
