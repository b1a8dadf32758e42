"""The nodes' own problems and coverage, each once, whatever language each node wrote in."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

from mxpreflight.cluster.names import fold, of_nodes
from mxpreflight.cluster.node import EXTENTS, Node
from mxpreflight.findings import Finding, Findings
from mxpreflight.messages import Message, in_every_language, say, translated
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor
from mxpreflight.reports.report import Coverage

MOST_VARIANTS = 5


class Variant(NamedTuple):
    """One message of a group, and the nodes that have it."""

    names: list[str]
    first: Finding
    bilingual: Finding | None  # the first that came with a translation


def merged(nodes: Sequence[Node], redactor: Redactor) -> Findings:
    """Messages whose English differs only in readings or the node's name are one."""
    groups: dict[tuple[str, str | None, str, str], list[tuple[str, Finding]]] = defaultdict(list)
    general: dict[str, str] = {}  # once for each message, which may name one of the nodes that all have it
    for node in nodes:
        for finding in node.problems:
            if (message := finding.message) not in general:
                general[message] = re.sub(r"[\d.]+", "", message.replace(node.name, "").replace(node.host, ""))
            groups[finding.check, finding.subject, finding.status, general[message]].append((node.name, finding))
    causes = Counter(key[:2] for key in groups)
    for key, group in groups.items():
        finding = _in_both_languages(_variants(group), redactor)
        if not finding.rule:  # an older node names none
            finding = finding._replace(rule=next((each.rule for _, each in group if each.rule), None))
        if causes[key[:2]] > 1:
            names = fold(name for name, _ in group)
            finding = finding._replace(subject=" on ".join(filter(None, (finding.subject, names))))
        yield finding


def _variants(group: Sequence[tuple[str, Finding]]) -> list[Variant]:
    """The most usual first."""
    names, findings = defaultdict(list), defaultdict(list)
    for name, finding in group:
        names[finding.message].append(name)
        findings[finding.message].append(finding)
    variants = [
        Variant(names[message], alike[0], next((each for each in alike if isinstance(each.message, Message)), None))
        for message, alike in findings.items()
    ]
    return sorted(variants, key=lambda variant: -len(variant.names))


def _in_both_languages(variants: Sequence[Variant], redactor: Redactor) -> Finding:
    """The English is that of most nodes. The translation is that of most nodes among those that wrote one."""
    english = _as_one([(each.names, each.first) for each in variants])
    bilingual_first = sorted(variants, key=lambda each: each.bilingual is None)
    other = _as_one([(each.names, each.bilingual or each.first) for each in bilingual_first])

    def both(text: str, translation: str | None) -> str:
        # Later redaction looks for secrets in the English alone, and this is not a translation of ours.
        return Message(text, lambda language: redactor.message(translated(translation or text, language)))

    return english._replace(
        message=both(english.message, other.message),
        fix=english.fix and both(english.fix, other.fix),
        doubt=english.doubt and both(english.doubt, other.doubt),
        details=(*variants[0].first.details, *map(both, english.details, other.details)),
    )


def _as_one(variants: Sequence[tuple[list[str], Finding]]) -> Finding:
    """The first variant, with the others as its details."""
    (usual, finding), *others = variants
    message = (
        say("{message} (as on {nodes})", message=finding.message, nodes=fold(usual)) if others else finding.message
    )
    return finding._replace(
        message=of_nodes((name for names, _ in variants for name in names), message),
        details=tuple(of_nodes(names, each.message) for names, each in others[:MOST_VARIANTS]),
    )


def least_coverage(nodes: Sequence[Node], redactor: Redactor) -> Coverage | None:
    """That of the nodes on which the least was examined."""
    stated = [(node, node.coverage) for node in nodes if node.coverage]
    if not stated or len(stated) < len(nodes):
        return None
    extent = min((coverage.extent for _, coverage in stated), key=EXTENTS.index)
    least = [(node.name, coverage.reason) for node, coverage in stated if coverage.extent == extent]
    alike = {name: reason for name, reason in least if reason == least[0][1]}
    # Where no node translated it, it may still be a phrase of the catalogue.
    reason = next((each for each in alike.values() if isinstance(each, Message)), say(least[0][1]))
    reason = reason if len(alike) == len(nodes) else of_nodes(alike, reason)
    return Coverage(extent, in_every_language(redactor.message, reason))
