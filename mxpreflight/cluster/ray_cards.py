"""Ray's count of each node's cards, against the cards that are there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from mxpreflight.cluster import rules
from mxpreflight.cluster.names import fold
from mxpreflight.cluster.node import Node
from mxpreflight.findings import Finding, Findings, ok, skip, unknown
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

ID = "cluster.ray"


class RayView(NamedTuple):
    resources: Mapping[str, Mapping[str, float]]  # of each live node
    free: Mapping[str, float]  # in the whole cluster
    dead: Sequence[str]
    driver: str | None  # the node that we run on, as the server will


def judge(nodes: Sequence[Node], view: RayView) -> tuple[list[Node], list[Finding]]:
    """The nodes to compare, and the findings."""
    resource = "NPU" if any(node.vendor == "ascend" for node in nodes) else "GPU"
    counts = {name: int(resources.get(resource, 0)) for name, resources in view.resources.items()}
    findings = []
    # A head without cards is usual. No worker goes there, so it need not suit the launch or match the others.
    idle = {node.name for node in nodes if node.cards == 0 and not counts[node.name]}
    if idle and any(node.cards for node in nodes):
        message = say("{nodes} left out: there is no card, and Ray places no worker there", nodes=fold(idle))
        findings.append(skip(message, subject="no cards"))  # verbatim
        nodes = [node for node in nodes if node.name not in idle]
    if view.dead:
        findings.append(rules.RAY_LOST(dead=view.dead, subject="dead nodes"))  # verbatim
    findings += _cards(nodes, counts, resource, view.free.get(resource, 0))
    return [_as_worker(node, view) for node in nodes], [finding._replace(check=ID) for finding in findings]


def _as_worker(node: Node, view: RayView) -> Node:
    """Under Ray the command runs on one node, so its ports need not be free on the others."""
    if node.name == view.driver or not (node.launch and node.launch.ray):
        return node
    return node._replace(problems=tuple(finding for finding in node.problems if finding.check != "network.ports"))


def _cards(nodes: Sequence[Node], counts: Mapping[str, int], resource: str, free: float) -> Findings:
    kinds, unread = defaultdict(list), [node.name for node in nodes if node.reported and node.cards is None]
    for node in nodes:
        if node.cards is not None and node.cards != counts[node.name]:
            kinds[counts[node.name], node.cards].append(node.name)
    wrong = [
        {"count": count, "cards": cards, "nodes": fold(names), "resource": resource, "remedy": resource}
        for (count, cards), names in kinds.items()
    ]
    needed = max((node.launch.cards_in_all for node in nodes if node.launch and node.launch.ray), default=0)
    total = sum(counts.values())
    if needed > total and wrong:
        yield rules.RAY_TOO_FEW(case="miscounted", needed=needed, total=total, **wrong.pop(0))
    elif needed > total:
        yield rules.RAY_TOO_FEW(needed=needed, total=total, resource=resource)
    for values in wrong:
        yield rules.RAY_MISCOUNTS(subject=values["nodes"], **values)
    if needed > total:
        return
    if needed > free:
        yield rules.RAY_TAKEN(needed=needed, free=free, total=total, subject="in use")  # verbatim
    elif unread:
        yield unknown(
            say("the cards of {nodes} were not listed, so Ray's count was not held against them", nodes=fold(unread))
        )
    elif not wrong and all(node.reported for node in nodes):
        yield ok(
            say(
                "Ray counts {total} {resource}{total:choose |s} on {nodes:plural node}, as many as there are cards",
                total=total,
                resource=resource,
                nodes=len(nodes),
            )
        )
