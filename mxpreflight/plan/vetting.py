"""Checking a candidate, making the changes that its findings ask for, and checking it again."""

from collections.abc import Sequence

from mxpreflight.findings import Change, Finding
from mxpreflight.plan.basis import Examiner
from mxpreflight.plan.commands import Writer
from mxpreflight.records import NamedTuple
from mxpreflight.reports.report import Report
from mxpreflight.suggestion.arguments import Impossible

MOST_ROUNDS = 4
TRUST = Change("--trust-remote-code", "")
# What these say follows from the sizes and the cards that were chosen, so anything short of a pass rules them out.
OF_THE_CHOICE = ("gpu.memory", "model.fit", "model.cache", "model.length", "model.heads", "launch.parallel")


class Vetted(NamedTuple):
    writer: Writer  # with the changes that were made
    report: Report  # of the first node, with the problems of the others
    objections: tuple[Finding, ...]  # none: it is a plan


def vetted(examiner: Examiner, writer: Writer) -> Vetted:
    """Raises Impossible where the release lacks a flag of the candidate itself."""
    latest = _checked(examiner, writer)
    for _ in range(MOST_ROUNDS):
        wanted = [change for finding in latest.objections for change in _mending(writer, finding)]
        further = tuple(change for change in dict.fromkeys(wanted) if change not in latest.writer.changes)
        if not further:
            break
        try:
            latest = _checked(examiner, writer._replace(changes=(*latest.writer.changes, *further)))
        except Impossible:
            break
    return latest


def with_problems_of(report: Report, others: Sequence[Finding]) -> Report:
    """A problem takes the place of a pass with its check and subject."""
    findings = {(each.check, each.subject): each for each in report.findings}
    for other in others:
        own = findings.get((other.check, other.subject))
        if other.status in ("fail", "warn", "unknown") and (own is None or own.status in ("pass", "skip")):
            findings[other.check, other.subject] = other
    return report._replace(findings=tuple(findings.values()))


def _checked(examiner: Examiner, writer: Writer) -> Vetted:
    address = writer.fabric.address if writer.fabric else None
    report = examiner.report(writer.words(0, first_address=address, own_address=address))
    last = writer.candidate.nodes - 1
    if writer.fabric and not writer.own_part(last, address).instead:
        # This machine stands in for a later node, so the first is given another address. They differ only in rank.
        later = examiner.report(writer.words(last, first_address=writer.fabric.other_address, own_address=address))
        report = with_problems_of(report, [each for each in later.findings if each.status != "unknown"])
    return Vetted(writer, report, tuple(filter(_objects, report.findings)))


def _objects(finding: Finding) -> bool:
    if finding.check in OF_THE_CHOICE:
        return finding.status in ("fail", "warn", "unknown")
    return finding.status == "fail" or (finding.status == "warn" and bool(finding.changes or _needs_trust(finding)))


def _needs_trust(finding: Finding) -> bool:
    return finding.rule == f"{finding.check}.not-trusted"


def _mending(writer: Writer, finding: Finding) -> tuple[Change, ...]:
    """Other sizes or cards make another candidate, which has a turn of its own."""
    if _needs_trust(finding):
        return (TRUST,)
    chosen = {*writer.sizing(), *writer.cards.vendor.visibility}
    return () if any(change.name in chosen for change in finding.changes) else finding.changes
