"""The troubles with a launch's arguments, with each doubtful flag looked up in the installed source."""

import contextlib
import re

from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.shelf import Pattern, Shelf
from mxpreflight.launch.flags.parser import ParserSource
from mxpreflight.launch.flags.reading import FlagTrouble, Problem
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import dotted
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

MOST_LOOKUPS = 32


class Objections(NamedTuple):
    """What the engine would reject or lose."""

    problems: tuple[Problem, ...]  # the troubles in words
    troubles: tuple[FlagTrouble, ...] = ()


@fact
def objections(flags: Flags, shelf: Shelf | None) -> Objections:
    if flags.source is None:
        raise Unknown(
            say("mxpreflight has no table of the flags of {title}, so it cannot judge them", title=flags.title)
        )
    doubtful = [each.lookup for each in flags.troubles if each.lookup][:MOST_LOOKUPS]
    declared: dict[str, bool] = {}
    if doubtful and shelf:
        with contextlib.suppress(Unknown, OSError):
            declared = _look_up(shelf, flags.engine, flags.source, doubtful)
    troubles = tuple(
        each._replace(trouble=_settled(each, flags, lacked=each.lookup in declared))
        for each in flags.troubles
        if not declared.get(each.lookup)
    )
    return Objections(problems=tuple(each.problem() for each in troubles), troubles=troubles)


def _settled(found: FlagTrouble, flags: Flags, *, lacked: bool) -> Trouble:
    """What remains of a flag that our table lacks. `lacked`: so does the installed source."""
    trouble = found.trouble
    if trouble.code != "no-such-flag":
        return trouble
    if lacked:
        # The table's doubt stays: a newer release may declare flags in files that we do not search.
        return trouble.but(doubt=flags.table_doubt)
    unlisted = Trouble("unlisted-flag", subject=trouble.subject, remedy=trouble.remedy, **trouble.values)
    suggests_nothing = not trouble.remedy
    if not flags.covered and (suggests_nothing or (flags.release and found.lookup)):
        return unlisted.but(case="no-table", table=dotted(flags.table))
    return unlisted if suggests_nothing else trouble


def _look_up(shelf: Shelf, engine: str, source: ParserSource, flags: list[str]) -> dict[str, bool]:
    """True for a flag that the installed code declares, False for one that it certainly lacks. Others are left out."""
    own = shelf.paths(engine, source.files)
    landmarks = shelf.search(own, [pattern(flag) for flag in source.landmarks for pattern in (_declared, _field)])
    if not all(by_name or by_field for by_name, by_field in zip(landmarks[::2], landmarks[1::2], strict=True)):
        return {}
    plugins = [shelf.packages.module(name) for name in shelf.plugin_modules(engine)]
    readable = [place for place in plugins if place and not place.endswith((".so", ".pyc"))]
    others = shelf.paths(engine, source.other_parsers)
    declared = shelf.search(own + readable, [_declared(flag) for flag in flags])
    fields = shelf.search(own, [_field(flag) for flag in flags])
    mentioned = shelf.search(own + readable + others, [_mentioned(flag) for flag in flags])
    return {
        flag: is_declared
        for flag, is_declared, is_field, is_mentioned in zip(flags, declared, fields, mentioned, strict=True)
        if is_declared or (not is_field and not is_mentioned and readable == plugins)
    }


def _stem(flag: str) -> str:
    """A switch's opposites are generated, and appear in no source."""
    return re.sub(r"^--(no-)?(enable-|disable-)?", "", flag)


def _declared(flag: str) -> Pattern:
    return [flag, rf"""add_argument\(\s*(["'][\w-]+["'],\s*)*["']{re.escape(flag)}["']"""]


def _field(flag: str) -> Pattern:
    name = _stem(flag).replace("-", "_")
    return [name, rf"\n    (enable_|disable_)?{re.escape(name)}: "]


def _mentioned(flag: str) -> Pattern:
    """The flag, or one that it abbreviates, at the start of a string."""
    pattern = rf"--(no-)?(enable-|disable-)?{re.escape(_stem(flag))}" if flag[:2] == "--" else re.escape(flag)
    return [_stem(flag), rf"""["']{pattern}"""]
