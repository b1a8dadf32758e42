"""From the nodes' reports to the report of the set."""

from collections.abc import Iterable, Sequence

from mxpreflight import verdicts
from mxpreflight.cluster import launches, pairs, tls
from mxpreflight.cluster.catalogue import CATALOGUE
from mxpreflight.cluster.command import SERVER, SIZES
from mxpreflight.cluster.drift import drift
from mxpreflight.cluster.merging import least_coverage, merged
from mxpreflight.cluster.names import fold
from mxpreflight.cluster.node import ABSENT, Node
from mxpreflight.cluster.traits import Traits
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.findings import Finding, Findings, ok, unknown
from mxpreflight.messages import say
from mxpreflight.redaction import Redactor
from mxpreflight.reports.report import Report
from mxpreflight.run import plugins
from mxpreflight.run.examination import finished
from mxpreflight.run.selection import Filter, area, suggestion


def compare(nodes: Sequence[Node], selection: Filter, redactor: Redactor, more: Iterable[Finding] = ()) -> Report:
    """`more` is what `fleet` found out about the set by other means."""
    present = [node for node in nodes if node.reported]
    own, groups = [*_attendance(nodes, present), *more], [[node.name] for node in present]
    if len(present) > 1:
        own += launches.judge(nodes)
        own += pairs.judge(present)
        own += [finding._replace(check="cluster.hashseed") for finding in launches.hash_seeds(present)]
        own += [finding._replace(check="cluster.tls") for finding in tls.judge(present)]
        differences = drift(_by_settings(present), _judged(own, selection))
        own, groups = own + differences.findings, differences.groups
    order = list(CATALOGUE)
    findings = [*merged(nodes, redactor), *sorted(own, key=lambda finding: order.index(finding.check))]
    # Whatever --only names was not checked on a node that gave no report.
    wanted = [finding for finding in findings if selection.shows(finding) or finding.check == ABSENT]
    kept = [finding for finding in wanted if not selection.hides(finding)]
    facts = {
        "nodes": [
            {"name": node.name, "host": node.host, "status": node.status, "reported": node.reported} for node in nodes
        ],
        "groups": groups,
    }
    ignored = len(wanted) - len(kept) + max(node.ignored for node in nodes)
    host, final = fold(node.name for node in nodes), finished(kept, redactor, in_pod=False)
    return Report("compare", host, final, facts, ignored, coverage=least_coverage(present, redactor))


def _by_settings(nodes: Sequence[Node]) -> Sequence[Node]:
    """Launches are compared as they were understood, unless a report lacks that, since the two forms differ."""
    if not all("settings" in node.traits for node in nodes if "launch" in node.traits):
        return nodes
    unseen = dict.fromkeys(name for traits in {node.traits.get("settings", ()) for node in nodes} for name, _ in traits)

    def launch(node: Node) -> Traits:
        settings = node.traits["settings"]
        own = dict(settings)
        computed = tuple(f"{name}." for name, value in settings if value is None)  # JSON, whose keys others list
        whole = node.launch is None or node.launch.complete
        hidden = [name for name in unseen if name not in own and (not whole or name.startswith(computed))]
        return (*settings, *((name, None) for name in sorted(hidden)))

    return [
        node._replace(traits={**node.traits, "launch": launch(node)}) if "settings" in node.traits else node
        for node in nodes
    ]


def _attendance(nodes: Sequence[Node], present: Sequence[Node]) -> Findings:
    if len(nodes) == len(present) == 1:
        yield unknown(say("only {node} reported, so nothing was compared", node=nodes[0].name))._replace(check=ABSENT)
    elif len(nodes) == len(present):
        healthy = sum(not node.problems for node in nodes)
        message = say(
            "{nodes:plural node} reported, {healthy} with no problem of their own", nodes=len(nodes), healthy=healthy
        )
        yield ok(message)._replace(check=ABSENT)


def _judged(findings: Sequence[Finding], selection: Filter) -> list[tuple[str, str]]:
    failed = {each.check for each in findings if each.status == "fail" and selection.wants(each.check)}
    sizes = [("launch", name) for name in (SERVER, *SIZES.values())] * ("cluster.sizes" in failed)
    return sizes + [("variables", "PYTHONHASHSEED")] * ("cluster.hashseed" in failed)


def validate(selection: Filter, nodes: Sequence[Node] | None = None) -> None:
    """Refuse a misspelt id. Nodes may have plugins, so without their reports only `cluster` ids can be told."""
    for option, names in (("--only", selection.only), ("--ignore", selection.ignore)):
        for id in (name.partition(":")[0] for name in names):
            if id.startswith(pairs.PAIR):
                pairs.load_rules()
            known = ["cluster", *CATALOGUE, *verdicts.registered]
            if area(id) == "cluster" and id not in known:
                wrong = say("{option} {id}: there is no such check or rule", option=option, id=id)
                raise UsageError(say("{wrong}{hint}", wrong=wrong, hint=suggestion(id, known)))
    if nodes and any(selection):
        ids = [str(id) for id in frozenset(CATALOGUE).union(*(node.checks for node in nodes))]
        seen = {*ids, *map(area, ids), *(finding.rule for node in nodes for finding in node.problems)}
        unseen = Filter(*([name for name in names if name.partition(":")[0] not in seen] for names in selection))
        if any(unseen):
            unseen.validate(plugins.load([], Deadline.after(15)))
