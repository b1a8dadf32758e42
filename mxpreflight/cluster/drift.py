"""The nodes that differ from the others."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from mxpreflight.cluster.names import fold, spread
from mxpreflight.cluster.node import Node
from mxpreflight.cluster.traits import COUNTS, Traits, Value
from mxpreflight.findings import Finding, ok, skip, unknown
from mxpreflight.messages import listed, say, size
from mxpreflight.records import NamedTuple
from mxpreflight.verdicts import Rules

TOLERANCE = 0.03  # firmware and the kernel keep back a little more memory on one node than on the next
UNREAD = "unread"
MOST_SHOWN, MOST_DETAILS = 3, 20

Holders = dict[str, list[str]]  # the nodes that have each value of one subject
Split = tuple[frozenset[str], ...]  # the same without the values, the largest group first


class Aspect(NamedTuple):
    key: str
    title: str
    area: str  # where a node's own finding would explain why its report lacks this
    missing: str | None  # the value of a subject that only other nodes have
    fix: str
    by_role: bool = False  # prefill and decode nodes differ in it, and it may hold a node's own address
    by_port: bool = False


ASPECTS = (
    Aspect("driver", say("the driver"), "gpu", UNREAD, "Install the same driver on {nodes}"),
    Aspect("sdk", say("the SDK"), "versions", UNREAD, "Run the same image on {nodes}, pulled by digest"),
    Aspect(
        "packages", say("packages"), "versions", say("not installed"), "Run the same image on {nodes}, pulled by digest"
    ),
    Aspect("cards", say("cards"), "gpu", UNREAD, "Look at the cards, and at those given to the container, on {nodes}"),
    Aspect(
        "ports",
        say("RDMA ports"),
        "rdma",
        say("absent"),
        "Look at `rdma link`, the cables and the switch for {nodes}",
        by_port=True,
    ),
    Aspect(
        "gid",
        say("GID indexes"),
        "rdma",
        None,
        "Leave the GID index unset so that each node chooses, or give the interfaces the same kinds of address on "
        "{nodes}",
        by_port=True,
    ),
    Aspect(
        "mtu",
        say("MTUs"),
        "network",
        None,
        "Set the same MTU with `ip link set dev NAME mtu N` on {nodes}",
        by_port=True,
    ),
    Aspect("limits", say("limits"), "limits", UNREAD, "Use the same --ulimit, --shm-size and --pids-limit on {nodes}"),
    Aspect(
        "memory", say("host memory"), "memory", UNREAD, "Look for a failed memory module or another --memory on {nodes}"
    ),
    Aspect("system", say("the system"), "", UNREAD, "Boot the same kernel and run the same image on {nodes}"),
    Aspect("variables", say("collective variables"), "", say("unset"), "Set the same values on {nodes}", by_role=True),
    Aspect(
        "model",
        say("weight files"),
        "model",
        say("absent"),
        "Copy the same revision of the model to {nodes}",
        by_role=True,
    ),
    Aspect("launch", say("the launch"), "launch", say("not given"), "Use the same launch on {nodes}", by_role=True),
)
_MESSAGES = {
    "": "{differences:join ; }",
    "-more": "{differences:join ; }; and {more} more",
    "tie": "{differences:join ; } (no majority)",
    "tie-more": "{differences:join ; }; and {more} more (no majority)",
}
DIFFERENT = {
    aspect.key: Rules(f"cluster.{aspect.key}").warn(
        "different", _MESSAGES, fix={"": aspect.fix + ", to match {usual}", "tie": aspect.fix}
    )
    for aspect in ASPECTS
}


class Drift(NamedTuple):
    findings: list[Finding]
    groups: list[list[str]]  # the nodes that are alike in everything compared, the largest group first


def drift(nodes: Sequence[Node], judged: Collection[tuple[str, str]] = ()) -> Drift:
    """`judged` holds the aspects and subjects whose difference another finding already states."""
    roles: dict[str, list[Node]] = defaultdict(list)
    for node in nodes:
        roles[node.role].append(node)
    findings: list[Finding] = []
    splits: set[Split] = set()
    for aspect in ASPECTS:
        # Nodes that lack a role among those that have one are more likely odd than a group of their own.
        apart = aspect.by_role and len(roles.keys() - {""}) > 1
        for role, members in roles.items() if apart else [("", nodes)]:
            subjects, lacking = _gather(aspect, members)
            differing: dict[Split, dict[str, Holders]] = defaultdict(dict)
            for subject, holders in subjects.items():
                if len(holders) > 1 and (aspect.key, subject) not in judged:
                    ranked = sorted(holders.values(), key=lambda names: (-len(names), min(names)))
                    differing[tuple(map(frozenset, ranked))][subject] = holders
            said = [_difference(aspect, split, found) for split, found in differing.items()]
            if lacking or not said:
                said.append(_rest(aspect, members, subjects, lacking))
            findings += [_labelled(finding, aspect, role) for finding in said]
            splits |= differing.keys()
    return Drift(findings, _groups(nodes, splits))


def _labelled(finding: Finding, aspect: Aspect, role: str) -> Finding:
    subject = " ".join(filter(None, (role, finding.subject))) or None
    return finding._replace(check=f"cluster.{aspect.key}", subject=subject)


def _groups(nodes: Sequence[Node], splits: Collection[Split]) -> list[list[str]]:
    marks: dict[str, list[object]] = {node.name: [node.role] for node in nodes}
    for split in splits:
        for odd in split[1:]:
            for name in odd:
                marks[name].append(odd)
    groups = defaultdict(list)
    for name, mark in marks.items():
        groups[tuple(mark)].append(name)
    return sorted(groups.values(), key=len, reverse=True)


def _gather(aspect: Aspect, nodes: Sequence[Node]) -> tuple[dict[str, Holders], list[Node]]:
    """Who has which value of each subject, and the nodes whose reports do not say."""
    alike: dict[Traits, list[Node]] = defaultdict(list)
    lacking = {}
    for node in nodes:
        if aspect.key in node.traits:
            alike[node.traits[aspect.key]].append(node)
        else:
            lacking[node.name] = node
    kinds = [(dict(traits), members) for traits, members in alike.items()]
    if aspect.by_port:
        kinds = _by_position(kinds)
    values: dict[str, dict[str | int, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for traits, members in kinds:
        for subject, value in traits.items():
            if value is not None:
                values[subject][value] += members
    # Where each node may have subjects of its own, as it has interfaces, this would be quadratic and is not needed.
    for subject, holders in values.items() if aspect.missing else ():
        for traits, members in kinds:
            if subject not in traits and aspect.missing == UNREAD:
                lacking |= {node.name: node for node in members}
            elif subject not in traits and aspect.missing:
                holders[aspect.missing] += members
    subjects = {subject: _worded(subject, holders, aspect) for subject, holders in values.items()}
    return {name: held for name, held in subjects.items() if sum(map(len, held.values())) > 1}, [*lacking.values()]


def _by_position(kinds: list[tuple[dict[str, Value], list[Node]]]) -> list[tuple[dict[str, Value], list[Node]]]:
    """Device names can follow the PCI slot. As many ports under other names are matched in their order."""
    namings = {tuple(port.name for port in members[0].ports) for _, members in kinds}
    if len(namings) < 2 or len(set(map(len, namings))) > 1:
        return kinds
    numbered = [say("RDMA port {number}", number=at + 1) for at in range(len(namings.pop()))]
    return [
        ({numbered[at] if at < len(numbered) else name: traits[name] for at, name in enumerate(traits)}, members)
        for traits, members in kinds
    ]


def _worded(subject: str, values: Mapping[str | int, list[Node]], aspect: Aspect) -> Holders:
    holders: Holders = defaultdict(list)
    anchor = None
    for amount in sorted(value for value in values if isinstance(value, int)):
        anchor = amount if anchor is None or amount > anchor * (1 + TOLERANCE) else anchor
        holders[str(anchor) if subject in COUNTS else size(anchor)] += [node.name for node in values[amount]]
    for text, nodes in values.items():
        if isinstance(text, str) and aspect.by_role and len(values) > 1:
            general = [_impersonal(text, node) for node in nodes]
            # An address that another node names too is a shared service's, wherever that runs.
            for node, wording in zip(nodes, [text] * len(nodes) if text in general else general, strict=True):
                holders[wording or say("empty")].append(node.name)
        elif isinstance(text, str):
            holders[text or say("empty")] += [node.name for node in nodes]
    return holders


def _impersonal(text: str, node: Node) -> str:
    for alias in sorted((alias for alias in node.aliases if alias in text.lower()), key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(alias)}(?![^\W_])", "<this node>", text, flags=re.IGNORECASE)
    return text


def _difference(aspect: Aspect, split: Split, subjects: Mapping[str, Holders]) -> Finding:
    """One finding for all the subjects that divide the nodes in the same way."""
    tie = len(split[0]) == len(split[1])
    wordings = defaultdict(list)
    for subject, holders in subjects.items():
        wordings[spread(holders) if tie else _against(holders)].append(subject)
    lines = [say("{subjects:list}: {values}", subjects=names, values=wording) for wording, names in wordings.items()]
    finding = DIFFERENT[aspect.key](
        case=("tie" if tie else "") + ("-more" if len(lines) > MOST_SHOWN else ""),
        remedy="tie" if tie else "",
        subject=listed(subjects, MOST_SHOWN),
        differences=lines[:MOST_SHOWN],
        more=len(lines) - MOST_SHOWN,
        nodes=fold(name for names in (split if tie else split[1:]) for name in names),
        usual=fold(split[0]),
    )
    return finding._replace(details=tuple(lines[MOST_SHOWN : MOST_SHOWN + MOST_DETAILS]))


def _against(holders: Holders) -> str:
    usual = max(holders, key=lambda value: len(holders[value]))
    odd = {value: names for value, names in holders.items() if value != usual}
    return say("{odd}, against {usual} on {nodes}", odd=spread(odd), usual=usual, nodes=fold(holders[usual]))


def _rest(aspect: Aspect, nodes: Sequence[Node], subjects: Mapping[str, Holders], lacking: Sequence[Node]) -> Finding:
    """What there is to say where nothing differs, or some nodes could not be compared."""
    if len(nodes) < 2:
        return skip(say("{node} has no node to be compared with", node=nodes[0].name))
    if len(lacking) == len(nodes) and not any(aspect.key in node.traits for node in nodes):
        return skip(say("no report describes {aspect}", aspect=aspect.title))
    if lacking:
        values = {"aspect": aspect.title, "nodes": fold(node.name for node in lacking), "area": aspect.area}
        if all(any(each.check.startswith(f"{aspect.area}.") for each in node.problems) for node in lacking):
            return skip(say("{aspect} could not be compared on {nodes}, for the reason under {area}", **values))
        fix = say("Make every report with the same launch, options and release of mxpreflight")
        return unknown(say("{aspect} could not be compared on {nodes}, whose report does not say", **values), fix=fix)
    if any(len(holders) > 1 for holders in subjects.values()):
        return skip(say("the difference is stated under another cluster check"))
    if not subjects and aspect.key == "variables":
        return ok(say("no collective variable is set on any of {nodes:plural node}", nodes=len(nodes)))
    if not subjects:
        return skip(say("{aspect}: the nodes have none to compare", aspect=aspect.title))
    return ok(
        say("alike on {nodes:plural node}: {alike:list 12}", nodes=_covered(subjects), alike=_alike(aspect, subjects))
    )


def _covered(subjects: Mapping[str, Holders]) -> set[str]:
    return {name for holders in subjects.values() for names in holders.values() for name in names}


def _alike(aspect: Aspect, subjects: Mapping[str, Holders]) -> Iterator[str]:
    if aspect.key == "model":
        yield say("{files:plural weight file} of the same names and sizes", files=len(subjects))
        return
    values = defaultdict(list)
    for subject, holders in subjects.items():
        values[next(iter(holders))].append(subject)
    if aspect.by_port:
        yield from (say("{value} ({ports:list})", value=value, ports=names) for value, names in values.items())
    else:
        for subject, (value,) in subjects.items():
            yield say("{subject} {value}", subject=subject, value=value)
