"""The report for people: the verdict, each problem with its fix, then a line for each healthy area."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

from mxpreflight.findings import Finding
from mxpreflight.messages import say
from mxpreflight.reports import wording
from mxpreflight.reports.container import gathered_flags
from mxpreflight.reports.page import (
    BOLD,
    BOLD_GREEN,
    BOLD_MAGENTA,
    BOLD_RED,
    BOLD_YELLOW,
    CYAN,
    DIM,
    GREEN,
    Page,
    as_text,
    headed,
)
from mxpreflight.reports.report import Report
from mxpreflight.reports.wording import PROBLEMS
from mxpreflight.reports.wrapping import columns

COLOURS = {"fail": BOLD_RED, "warn": BOLD_YELLOW, "unknown": BOLD_MAGENTA, "pass": GREEN, "skip": DIM}
LABEL_WIDTH = len("unknown")
NAME_WIDTH = len("transports")
MOST_IN_FULL = 3  # more servers get a line each
MOST_ON_A_LINE = 8


def render(report: Report, verbose: bool = False, terminal: bool = False) -> str:
    page = Page.of_terminal(report.language) if terminal else Page(report.language)
    paragraphs = [_head(report, page), *(_problem(finding, page) for finding in wording.problems(report))]
    for server in report.facts.get("inspected", ()):
        paragraphs.append(_named(say("running"), wording.process_lines(server), page))
    paragraphs += _servers(report, page, verbose)
    rest = [finding for finding in report.findings if finding.status not in PROBLEMS and report.command != "explain"]
    asked = rest if verbose else _asked_for(report, rest)
    answers = asked if verbose else _alike_skips_as_one(asked)
    paragraphs.append([line for finding in answers for line in _whole(finding, page)])
    paragraphs.append([] if verbose else list(_areas([each for each in rest if each not in asked], page)))
    flags = gathered_flags(report.findings)
    if flags and report.facts.get("system", {}).get("container") != "kubernetes":
        paragraphs.append([page.shown(say("Add to docker run: "), BOLD) + page.shown(" ".join(flags))])
    if report.suggestion:
        from mxpreflight.reports import suggestions

        paragraphs += suggestions.for_table(report.suggestion, page)
    if report.planned:
        from mxpreflight.reports import plans

        paragraphs += plans.for_table(report.planned, page)
    return as_text(paragraphs)


def _head(report: Report, page: Page) -> list[str]:
    verdict = page.cell(wording.verdict(report), style=BOLD_GREEN if report.go else BOLD_RED)
    texts = [*wording.reservations(report), *wording.conditions(report)]
    texts += [wording.extent(report.coverage)] if report.coverage else []
    texts.append(wording.about(report.host, wording.tally(report)))
    return headed(verdict, [line for text in texts for line in page.beside(verdict).lines(text)])


def _label(status: str, page: Page) -> str:
    return page.cell(wording.STATUS_LABELS[status], LABEL_WIDTH, COLOURS[status])


def _titled(finding: Finding, text: str, page: Page) -> list[str]:
    """Text that starts with the check's id."""
    check, (first, *later) = page.shown(finding.check), page.lines(text)
    return [first.replace(check, page.styled(check, BOLD), 1), *later]


def _quoted(details: Iterable[str], page: Page) -> list[str]:
    return [page.styled(line, DIM) for detail in details for line in page.lines(detail, "> ")]


def _problem(finding: Finding, page: Page) -> list[str]:
    label = _label(finding.status, page)
    page = page.beside(label)
    lines = _titled(finding, wording.title(finding), page)
    lines += page.lines(finding.message) + _quoted(finding.details, page)
    if finding.fix:
        lines += page.lines(finding.fix, page.shown(say("Fix: "), CYAN), later="")
    return headed(label, lines)


def _servers(report: Report, page: Page, verbose: bool) -> list[list[str]]:
    if report.planned and report.planned.plans and not verbose:
        return []
    servers, label = wording.launches(report.facts), say("launch")
    if len(servers) > MOST_IN_FULL and not verbose:
        return [_named(label, [(launch["name"], wording.in_brief(launch)) for launch in servers], page)]
    return [_named(label, wording.launch_lines(launch), page) for launch in servers]


def _named(label: str, named_texts: Iterable[tuple[str, str]], page: Page) -> list[str]:
    head, rows = page.cell(label, LABEL_WIDTH, CYAN), list(named_texts)
    page = page.beside(head)
    width = max([NAME_WIDTH, *(columns(page.shown(name)) for name, _ in rows)])
    return headed(head, [line for name, text in rows for line in page.lines(text, page.cell(name, width, BOLD))])


def _area(finding: Finding) -> str:
    return finding.check.partition(".")[0]


def _asked_for(report: Report, findings: Sequence[Finding]) -> list[Finding]:
    """The passes that answer an option. Where there is no other answer, the reasons for skipping are one."""
    chosen: list[Finding] = []
    for id in report.asked:
        own = [each for each in report.findings if id in (each.check, _area(each))]
        chosen += [each for each in own if each.status != "skip"] or own
    return [each for each in findings if each in chosen]


def _alike_skips_as_one(findings: Sequence[Finding]) -> list[Finding]:
    """An area whose checks were all skipped for one reason gives it once."""
    merged: list[Finding] = []
    for area, group in itertools.groupby(findings, _area):
        own = list(group)
        alike = len(own) > 1 and {(each.status, each.message) for each in own} == {("skip", own[0].message)}
        merged += [own[0]._replace(check=area)] if alike else own
    return merged


def _whole(finding: Finding, page: Page) -> list[str]:
    label = _label(finding.status, page)
    page = page.beside(label)
    stacks = finding.details if finding.check == "launch.progress" else ()
    lines = _titled(finding, wording.about(wording.title(finding), finding.message), page)
    return headed(label, lines + _quoted(stacks, page))


def _areas(findings: Sequence[Finding], page: Page) -> Iterator[str]:
    """Each area's passes, as many as fit on a line. The first is whole even if it does not."""
    areas: dict[str, list[str]] = {}
    for finding in findings:
        if finding.status == "pass":
            areas.setdefault(_area(finding), []).append(finding.message)
    for area, messages in areas.items():
        head = _label("pass", page) + page.cell(area, NAME_WIDTH, BOLD)
        for count in range(min(len(messages), MOST_ON_A_LINE), 0, -1):
            more = f" (+{len(messages) - count})" if count < len(messages) else ""
            text = wording.in_a_row(messages[:count])
            if columns(head + page.shown(text) + more) <= page.width:
                break
        *lines, last = page.beside(more).lines(text, head)
        yield from (*lines, last + more)
