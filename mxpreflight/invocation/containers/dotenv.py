"""Files of variables: Docker's, which is literal, and Compose's, which knows quotes and `${...}`."""

import re
from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.invocation.containers.caller import refusal, unmasked
from mxpreflight.invocation.containers.interpolation import Lookup, interpolated
from mxpreflight.messages import say

_ASSIGNMENT = re.compile(r"(?:export[ \t]+)?(?P<name>[\w.\[\]-]*)[ \t\r\xa0]*(?:(?P<equals>[=:])[ \t\xa0]*|$)", re.M)
_QUOTED = {quote: re.compile(rf"{quote}((?:[^{quote}\\]|\\.)*){quote}", re.DOTALL) for quote in "'\""}
_BLANKS = re.compile(r"(?:\s|#[^\n]*)*")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "$": "$$"}


def literal(text: str, path: str, lookup: Lookup) -> dict[str, str]:
    """For `--env-file`. A quote is part of the value, and a bare name takes the caller's."""
    found = {}
    for number, line in enumerate(_plain(text, path).split("\n"), 1):
        line = line.lstrip().removesuffix("\r")
        if not line or line.startswith("#"):
            continue
        name, equals, value = line.partition("=")
        if not name or " " in name or "\t" in name:
            raise refusal("variable-name", f"{path}:{number}", remedy="literal")
        if (known := unmasked(value) if equals else lookup(name)) is not None:
            found[name] = known
    return found


def expanding(text: str, path: str, lookup: Lookup) -> dict[str, str]:
    """For `.env` and `env_file`. Earlier lines serve where `lookup` has no value."""
    found: dict[str, str] = {}

    def known(name: str) -> str | None:
        value = lookup(name)
        return found.get(name) if value is None else value

    for name, quote, value, place in _entries(_plain(text, path), path):
        if value is None:
            if (inherited := lookup(name)) is not None:
                found[name] = inherited
        elif quote == "'":
            found[name] = unmasked(value.replace("\\'", "'"))
        else:
            value = re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[0]), value) if quote else value
            found[name] = interpolated(unmasked(value), known, place)
    return found


def _plain(text: str, path: str) -> str:
    if text.startswith("\ufffd\ufffd"):  # the mark of UTF-16
        raise refusal("not-utf8", f"{path}:1")
    if re.search(r"(?m)^[^=\n]*\0", text):
        raise Unknown(say("the names in {path} are not all known", path=path))
    return text.removeprefix("\ufeff")


def _entries(text: str, path: str) -> Iterator[tuple[str, str, str | None, str]]:
    """Each name, its quote, its value as written, and its place."""
    position, line, counted = 0, 1, 0
    while (blanks := _BLANKS.match(text, position)) and (position := blanks.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        place, start = f"{path}:{line}", _ASSIGNMENT.match(text, position)
        if not start or start.end() == position:
            raise refusal("variable-name", place)
        position = start.end()
        quote = text[position : position + 1]
        if not start["equals"]:
            yield start["name"], "", None, place
        elif quote in _QUOTED:
            if not (quoted := _QUOTED[quote].match(text, position)):
                raise refusal("open-quote", place)
            position = quoted.end()
            yield start["name"], quote, quoted[1], place
        else:
            end = end if (end := text.find("\n", position)) >= 0 else len(text)
            yield start["name"], "", text[position:end].partition(" #")[0].rstrip(), place
            position = end
