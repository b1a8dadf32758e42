"""The support report: the items of MetaX's form, then the findings. It is ready to paste into a forum or an issue."""

from collections.abc import Iterator

from mxpreflight import __version__
from mxpreflight.findings import Finding
from mxpreflight.messages import say
from mxpreflight.reports import plans, suggestions, support_form, wording
from mxpreflight.reports.commands import command_lines
from mxpreflight.reports.container import gathered_flags
from mxpreflight.reports.markup import Markup
from mxpreflight.reports.planned import Plans
from mxpreflight.reports.report import Report, Suggestion


def render(report: Report) -> str:
    markup = Markup(report.language)
    parts = [*_head(report, markup), *_circumstances(report, markup), *_findings(report, markup)]
    parts += _suggested(report.suggestion, markup) if report.suggestion else ()
    parts += _plans(report.planned, markup) if report.planned else ()
    return "\n\n".join(parts) + "\n"


def _head(report: Report, markup: Markup) -> Iterator[str]:
    values = {"version": __version__, "host": report.host, "verdict": wording.verdict(report)}
    yield "## " + markup.text(say("mxpreflight {version} on {host}: {verdict}", **values))
    yield markup.text(say("{sentence}.", sentence=wording.tally(report)))
    yield from (markup.text(say("It is a GO {reason}.", reason=each)) for each in wording.reservations(report))
    if report.coverage:
        yield markup.text(say("Coverage, {extent}.", extent=wording.extent(report.coverage)))


def _circumstances(report: Report, markup: Markup) -> Iterator[str]:
    is_for_the_forum = report.language == "zh" and "system" in report.facts
    if "system" in report.facts:
        yield from (support_form.as_on_the_forum if is_for_the_forum else support_form.as_table)(report, markup)
        for launch in wording.launches(report.facts):
            yield markup.table((say("Launch"), say("As understood")), wording.launch_lines(launch))
    if is_for_the_forum:
        yield from ("### 二、问题现象", "**请填写**：问题的表现和复现步骤，并附上服务日志")
    for condition, server in zip(wording.conditions(report), report.facts.get("inspected", ()), strict=True):
        shown = markup.text(condition)
        yield f"### {shown[0].upper()}{shown[1:]}"
        yield markup.table((say("Process"), say("Seen")), wording.process_lines(server))


def _findings(report: Report, markup: Markup) -> Iterator[str]:
    shown = wording.problems(report)
    yield markup.heading(say("Findings"))
    for finding in shown:
        yield from _problem(finding, markup)
    if not shown:
        yield markup.text(say("No problem was found."))
    if flags := gathered_flags(report.findings):
        yield from (markup.text(say("Add to `docker run`:")), markup.block([" ".join(flags)]))
    if passed := [finding for finding in report.findings if finding.status == "pass" and finding not in shown]:
        yield markup.heading(say("Passed"))
        yield markup.table((say("Check"), say("Seen")), [(each.check, each.message) for each in passed])


def _problem(finding: Finding, markup: Markup) -> Iterator[str]:
    status = markup.text(wording.STATUS_LABELS[finding.status]).upper()
    yield f"**{status}** {markup.text(wording.about(wording.title(finding), finding.message))}"
    if finding.details:
        yield markup.block(finding.details)
    if finding.fix:
        yield markup.text(say("Fix: {fix}", fix=finding.fix))


def _suggested(suggestion: Suggestion, markup: Markup) -> Iterator[str]:
    yield from (markup.heading(say("Suggested launch")), markup.text(suggestions.heading(suggestion)))
    yield markup.block(wording.printable(markup.own(line)) for line in suggestions.edit_lines(suggestion))
    yield from map(markup.text, suggestions.notes(suggestion))
    if suggestion.words:
        yield markup.block(command_lines(suggestion.words))


def _plans(planned: Plans, markup: Markup) -> Iterator[str]:
    for number, plan in enumerate(planned.plans, 1):
        yield markup.heading(plans.title(number, plan))
        yield markup.table((say("Item"), say("Value")), plans.rows(plan))
        yield from map(markup.block, plans.by_node(plan, markup.language))
    yield from map(markup.text, planned.notes)
