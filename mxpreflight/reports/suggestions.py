"""The launch that works, for people. The changes are listed above the command, so that it can be pasted as it is."""

import re
from collections.abc import Iterator

from mxpreflight.messages import say
from mxpreflight.redaction import MASK
from mxpreflight.reports.commands import command_lines, quoted
from mxpreflight.reports.page import BOLD, BOLD_GREEN, Page
from mxpreflight.reports.report import Edit, Suggestion
from mxpreflight.reports.wording import about


def heading(suggestion: Suggestion) -> str:
    if suggestion.words:
        return say("With these changes, the command below was checked and is a GO:")
    return say("With these changes, the launch was checked and is a GO. No file was changed:")


def edit_lines(suggestion: Suggestion) -> Iterator[str]:
    for edit in suggestion.edits:
        where = ", ".join(dict.fromkeys(filter(None, (edit.place, edit.server))))
        yield about(where, _described(edit)) if where else _described(edit)


def _described(edit: Edit) -> str:
    if edit.how:
        return edit.how
    if edit.value is None:
        return say("remove {setting}", setting=edit.name)
    if edit.instead_of:
        return say("write {setting} in place of {former}", setting=_setting(edit), former=edit.instead_of)
    if edit.was is None:
        return say("add {setting}", setting=_setting(edit))
    return say("set {setting} (was {former})", setting=_setting(edit), former=quoted(edit.was))


def _setting(edit: Edit) -> str:
    if not edit.value:
        return edit.name
    return f"{edit.name}{' ' if edit.name.startswith('-') else '='}{quoted(edit.value)}"


def notes(suggestion: Suggestion) -> Iterator[str]:
    if suggestion.given_up:
        yield say("What it costs: {costs:join ; }.", costs=suggestion.given_up)
    if suggestion.remaining:
        yield say("These still warn, or cannot tell: {checks:list}.", checks=suggestion.remaining)
    if suggestion.without_deep:
        yield say("The trials of --deep were not repeated.")
    if suggestion.masked:
        yield say("Put your secret back in the place of each {mask}.", mask=MASK)


def for_table(suggestion: Suggestion, page: Page) -> Iterator[list[str]]:
    lines = [page.styled(line, BOLD) for line in page.lines(heading(suggestion))]
    for edit, text in zip(suggestion.edits, edit_lines(suggestion), strict=True):
        # A setting's value may hold spaces, and is there to be copied.
        lines += page.lines(text, "  ", "    ") if edit.how else [f"  {page.shown(text)}"]
    yield lines + [line for each in notes(suggestion) for line in page.lines(each)]
    yield [_marked(line, suggestion, page) for line in command_lines(suggestion.words)]


def _marked(line: str, suggestion: Suggestion, page: Page) -> str:
    """Colour is not copied with the text."""
    changed = [
        re.escape(each.name) + (f"[ =]{re.escape(quoted(each.value))}" if each.value else r"(?![\w-])")
        for each in suggestion.edits
        if each.value is not None
    ]
    if not changed or not page.coloured:
        return line
    return re.sub(rf"(?<![\w-])(?:{'|'.join(changed)})", lambda found: page.styled(found[0], BOLD_GREEN), line)
