"""Compose's `$NAME` and `${NAME:-default}`."""

import re
from collections.abc import Callable

from mxpreflight.errors import Unknown
from mxpreflight.invocation.containers.caller import refusal
from mxpreflight.invocation.process import MAX_EXPANDED, MAX_NESTING
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

Lookup = Callable[[str], str | None]

_REFERENCE = re.compile(r"\$(?:(?P<dollar>\$)|(?P<name>[A-Za-z_]\w*)|(?P<brace>\{))", re.ASCII)
_BRACED = re.compile(r"([A-Za-z_]\w*)(?:(:?)([-+?])(.*))?", re.ASCII | re.DOTALL)
_BRACE = re.compile(r"[{}]")


def interpolated(text: str, lookup: Lookup, place: str, depth: int = 0) -> str:
    if depth > MAX_NESTING:
        raise Unknown(
            say(
                "{place} nests variables deeper than the {most} levels that mxpreflight reads",
                place=place,
                most=MAX_NESTING,
            )
        )
    done, position = "", 0
    while reference := _REFERENCE.search(text, position):
        done += text[position : reference.start()]
        position = reference.end()
        if reference["brace"]:
            end = _closing(text, position, place)
            done += _braced(text[position:end], lookup, place, depth)
            position = end + 1
        else:
            done += "$" if reference["dollar"] else lookup(reference["name"]) or ""
        if len(done) > MAX_EXPANDED:
            raise Unknown(
                say(
                    "{place} expands to more than the {most} KiB that mxpreflight reads",
                    place=place,
                    most=MAX_EXPANDED >> 10,
                )
            )
    return done + text[position:]


def _closing(text: str, start: int, place: str) -> int:
    depth, end = 1, None
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        end = brace.start() if brace[0] == "}" else end
        if depth == 0:
            break
    if end is None:
        raise refusal("interpolation", place)
    return end


def _braced(inside: str, lookup: Lookup, place: str, depth: int) -> str:
    if not (parts := _BRACED.fullmatch(inside)):
        raise refusal("interpolation", place)
    name, colon, operator, other = parts.groups()
    value = lookup(name)
    if not operator or value == COMPUTED:
        return value or ""
    is_set = bool(value) if colon else value is not None
    if operator == "?" and not is_set:
        raise refusal("variable-demanded", place, name=name)
    if operator == ("+" if is_set else "-"):
        return interpolated(other, lookup, place, depth + 1)
    return "" if operator == "+" else value or ""
