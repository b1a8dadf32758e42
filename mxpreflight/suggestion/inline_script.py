"""Changing a server inside the script of `bash -c`, and nothing else in that text."""

import re
import shlex
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from mxpreflight.records import NamedTuple
from mxpreflight.suggestion.drafts import ServerDraft

_WORD = r"""(?:[^\s'"\\;&|<>()`$]|\\[^\n]|'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^)]*\)|\$|`[^`]*`)+"""
_TOKEN = rf"\\\n|#[^\n]*|[\d&]?[<>]+&?[ \t]*{_WORD}|(?P<end>[;&|()\n])|(?P<word>{_WORD})"
RESERVED = ("do", "then", "else", "{", "!", "time", "if")


class Word(NamedTuple):
    start: int
    end: int
    value: str  # without its quotes


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def _commands(script: str) -> list[list[Word]]:
    commands: list[list[Word]] = [[]]
    for token in re.finditer(_TOKEN, script, re.DOTALL):
        if token["end"]:
            commands.append([])
        elif token["word"]:
            commands[-1].append(Word(token.start(), token.end(), _unquoted(token["word"])))
    return commands


def _unquoted(word: str) -> str:
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def rewritten(script: str, drafts: Sequence[ServerDraft]) -> tuple[str, dict[str, str | None]] | None:
    """The script, and the variables that are still to be set outside it. None if servers share a command."""
    commands, entries = _commands(script), {draft.original.entry for draft in drafts}
    starts = [command for command in commands if any(word.value in entries for word in command)]
    if len(starts) != len(drafts):
        return None
    splices: list[Splice] = []
    outside: dict[str, str | None] = {}
    for draft, command in zip(drafts, starts, strict=True):
        seen = commands[: commands.index(command) + 1] if len(drafts) == 1 else [command]
        for name, value in draft.changed.variables.items():
            if own := _assignment(seen, name, value):
                splices.append(own)
            elif len(drafts) == 1:
                outside[name] = value
            elif value is not None:
                first = next(word for word in command if word.value not in RESERVED)
                splices.append(Splice(first.start, first.start, f"{name}={shlex.quote(value)} "))
        splices += _of_arguments(draft.original.arguments, draft.changed.arguments, command)
    for splice in reversed(sorted(splices, key=lambda each: each[:2])):  # noqa: C413  ties must be reversed too
        script = script[: splice.start] + splice.text + script[splice.end :]
    return script, outside


def _assignment(commands: Sequence[Sequence[Word]], name: str, value: str | None) -> Splice | None:
    for command in reversed(commands):
        for word in command:
            if not word.value.startswith(f"{name}="):
                continue
            if value is not None:
                return Splice(word.start, word.end, f"{name}={shlex.quote(value)}")
            if [each.value for each in command] in ([word.value], ["export", word.value]):
                return Splice(command[0].start, word.end, f"unset {name}")  # verbatim
            return Splice(word.start, word.end, "")
    return None


def _of_arguments(old: Sequence[str], new: Sequence[str], command: Sequence[Word]) -> Iterator[Splice]:
    """An argument that came from a variable is known by its neighbours. One that cannot be found is left."""
    written: dict[int, Word] = {}
    for _, start, end, at, until in _differences(old, [word.value for word in command]):
        if end - start == until - at:
            written |= zip(range(start, end), command[at:until], strict=True)
    for kind, start, end, at, until in _differences(old, new):
        text = shlex.join(new[at:until])
        if kind == "insert" and (before := command[-1] if start == len(old) else written.get(start - 1)):
            yield Splice(before.end, before.end, f" {text}")
        elif kind == "replace" and start in written and end - 1 in written:
            yield Splice(written[start].start, written[end - 1].end, text)
        elif kind == "delete" and start in written and end - 1 in written:
            yield Splice(command[max(0, command.index(written[start]) - 1)].end, written[end - 1].end, "")


def _differences(one: Sequence[str], other: Sequence[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
