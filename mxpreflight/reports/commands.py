"""A command for people to copy."""

import shlex
from collections.abc import Sequence

from mxpreflight.redaction import Redactor
from mxpreflight.reports.page import WIDTH
from mxpreflight.reports.wrapping import columns

INDENT = "  "
CONTINUED = " \\"


def quoted(word: str) -> str:
    """One word for a shell. Control codes are spelt out, so that they cannot redraw a terminal or forge a line."""
    if word.isprintable():
        return shlex.quote(word)
    return "$'" + "".join(map(_escaped, word)) + "'"


def _escaped(character: str) -> str:
    if character in "'\\":
        return f"\\{character}"
    if character.isprintable():
        return character
    if character in "\n\t\r":
        return ascii(character)[1:-1]
    return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))


def command_lines(words: Sequence[str]) -> list[str]:
    """The command without its secrets, quoted, and continued with backslashes.

    A flag stays beside its value where the two fit on a line. A word that is wider than a line is left whole.
    """
    room = WIDTH - len(CONTINUED)
    lines: list[str] = []
    for piece in _pieces([quoted(word) for word in Redactor({}, words).command(words)], room - len(INDENT)):
        if lines and columns(f"{lines[-1]} {piece}") <= room:
            lines[-1] += f" {piece}"
        else:
            lines.append(INDENT + piece if lines else piece)
    return [line + CONTINUED for line in lines[:-1]] + lines[-1:]


def _pieces(words: Sequence[str], room: int) -> list[str]:
    pieces: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        is_value = before.startswith("-") and "=" not in before and not word.startswith("-")
        if is_value and columns(f"{pieces[-1]} {word}") <= room:
            pieces[-1] += f" {word}"
        else:
            pieces.append(word)
    return pieces
