"""The launch that works, for people. The changes are listed above the command, so that it can be pasted as it is."""

import re
import textwrap
from collections.abc import Iterator

from mxpreflight.messages import listed
from mxpreflight.redaction import MASK
from mxpreflight.reports.commands import WIDTH, command_lines, quoted
from mxpreflight.reports.report import Edit, Suggestion
from mxpreflight.reports.wording import printable

BOLD, MARKED, PLAIN = "\x1b[1m", "\x1b[1;32m", "\x1b[0m"


def heading(suggestion: Suggestion) -> str:
    if suggestion.words:
        return "With these changes, the command below was checked and is a GO:"
    return "With these changes, the launch was checked and is a GO. No file was changed:"


def edit_lines(suggestion: Suggestion) -> Iterator[str]:
    for edit in suggestion.edits:
        where = ", ".join(dict.fromkeys(filter(None, (edit.place, edit.server))))
        yield printable(f"{where}: {_described(edit)}" if where else _described(edit))


def _described(edit: Edit) -> str:
    if edit.how:
        return edit.how
    if edit.value is None:
        return f"remove {edit.name}"
    if edit.instead_of:
        return f"write {_setting(edit)} in place of {edit.instead_of}"
    if edit.was is None:
        return f"add {_setting(edit)}"
    return f"set {_setting(edit)} (was {quoted(edit.was)})"


def _setting(edit: Edit) -> str:
    if not edit.value:
        return edit.name
    return f"{edit.name}{' ' if edit.name.startswith('-') else '='}{quoted(edit.value)}"


def notes(suggestion: Suggestion) -> Iterator[str]:
    if suggestion.given_up:
        yield f"What it costs: {'; '.join(suggestion.given_up)}."
    if suggestion.remaining:
        yield f"These still warn, or cannot tell: {listed(suggestion.remaining)}."
    if suggestion.without_deep:
        yield "The trials of --deep were not repeated."
    if suggestion.masked:
        yield f"Put your secret back in the place of each {MASK}."


def for_table(suggestion: Suggestion, *, styled: bool) -> str:
    lines = [f"{BOLD}{heading(suggestion)}{PLAIN}" if styled else heading(suggestion)]
    lines += [line for each in edit_lines(suggestion) for line in _wrapped(each, "  ", "    ")]
    lines += [line for each in notes(suggestion) for line in _wrapped(printable(each), "", "")]
    if suggestion.words:
        lines += ["", *(_marked(line, suggestion) if styled else line for line in command_lines(suggestion.words))]
    return "".join(f"{line}\n" for line in lines)


def _wrapped(text: str, first: str, later: str) -> list[str]:
    whole_words = {"break_long_words": False, "break_on_hyphens": False}
    return textwrap.wrap(text, WIDTH, initial_indent=first, subsequent_indent=later, **whole_words)  # type: ignore[arg-type]


def _marked(line: str, suggestion: Suggestion) -> str:
    """Colour is not copied with the text."""
    changed = [
        re.escape(each.name) + (f"[ =]{re.escape(quoted(each.value))}" if each.value else r"(?![\w-])")
        for each in suggestion.edits
        if each.value is not None
    ]
    return re.sub(rf"(?<![\w-])(?:{'|'.join(changed)})", rf"{MARKED}\g<0>{PLAIN}", line) if changed else line
