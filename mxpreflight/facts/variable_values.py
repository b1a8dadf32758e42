"""The values in the environment, held against the ways in which the serving stack reads them."""

import contextlib
import re
from collections.abc import Iterator
from typing import Literal

from mxpreflight.data import Row, Tables
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.shelf import Passage
from mxpreflight.facts.variables import SERVICE_ADDRESS, VariableNames, listed_in, names_in
from mxpreflight.findings import Change
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.text import numbers
from mxpreflight.trouble import Trouble

YES, NO = ("true", "yes", "on"), ("0", "false", "no", "off")
QUOTED = r"""(["'])[^"']*\1\r?|[\u201c\u2018].*[\u201d\u2019]\r?"""
LONGEST_SHOWN = 80
MAY_BE_UNREAD = say("this launch may never read it")

# A variable that is passed straight to int(), with no guard before or after.
_DEFAULT = r"""(?:,\s*(?:"[^"]*"|'[^']*'|[\d_]+|str\([^()]*\)))?"""
_LOOKUP = rf'os\.(?:getenv|environ\.get)\(\s*"\1"{_DEFAULT},?\s*\)'
INTEGER = rf'"(\w+)":\s*lambda:\s*\(?\s*(?:bool\(\s*)?int\(\s*{_LOOKUP}[\s)]*\),'

Code = Literal["service-link", "not-integer", "reads-as-zero", "on-when-set", "only-false", "quoted", "line-ending"]


class StrictList(NamedTuple):
    """An engine's file of variables, all of which it evaluates as it starts."""

    engine: str
    title: str  # as the `reader` of its rows in variables.yaml
    prefix: str
    integers: Passage
    witness: str  # of that evaluation
    tabled: tuple[tuple[int, int], tuple[int, int]]  # the releases for which those rows stand in for the file
    patched: Passage  # the variables in whose place a plugin may put a value of its own


STRICT_LISTS = (
    StrictList(
        engine="vllm",
        title="vLLM",
        prefix="VLLM_",
        integers=Passage("vllm", ("envs.py",), INTEGER, whole=True),
        witness="variables.vllm-reads-all-at-start",
        tabled=((0, 19), (0, 35)),
        patched=Passage("vllm_metax", ("platform.py",), r'"(VLLM_\w+)"', whole=True),
    ),
)


class OwnFunction(NamedTuple):
    """A variable that a function of its own passes to int()."""

    witness: str
    at_every_start: bool


OWN_FUNCTIONS = {
    "VLLM_PORT": OwnFunction("variables.vllm-port", at_every_start=True),
    "SGLANG_PORT": OwnFunction("variables.sglang-port", at_every_start=False),
}


class IntegerReader(NamedTuple):
    """The software that raises on a value that is no whole number."""

    title: str
    doubt: str | None


class BadValue(NamedTuple):
    """A trouble in the form that plugins read."""

    name: str
    setting: str  # NAME=value, or the name alone for a secret
    flaw: Code
    reader: str  # the software that reads it
    fatal: bool = False  # this launch certainly stops on it


class VariableValues(NamedTuple):
    examined: int
    bad: tuple[BadValue, ...]
    troubles: tuple[Trouble, ...] = ()  # the gravest of each variable


@fact
def variable_values(facts: Facts, invocation: Invocation, tables: Tables, names: VariableNames) -> VariableValues:
    values = {name: value for name, value in invocation.env.known().items() if name in names.known}
    rows = {name: row for row in reversed(tables.rows("variables")) if "value" in row for name in names_in(row)}
    bad, troubles = [], []
    for name, value in sorted(values.items()):
        row = rows.get(name, {})
        integer = _integer_reader(facts, name, value, row)
        code = _integer_code(value) if integer else next(_misreadings(value, row.get("value")), None)
        if code is None:
            continue
        setting, reader = _setting(name, value), integer.title if integer else row.get("reader", "")
        doubt = integer.doubt if integer else None
        trouble = Trouble(code, subject=name, doubt=doubt, name=name, setting=setting, reader=reader)
        troubles.append(trouble.but(changes=[] if is_secret(name) else [Change(name, _meant(code, value), free=True)]))
        bad.append(BadValue(name=name, setting=setting, flaw=code, reader=reader, fatal=bool(integer and not doubt)))
    return VariableValues(examined=len(values), bad=tuple(bad), troubles=tuple(troubles))


def _setting(name: str, value: str) -> str:
    """A value is never cut, since what is left of a secret inside it could no longer be recognised."""
    if is_secret(name) or len(value) > LONGEST_SHOWN:
        return name
    return f"{name}={ascii(value)[1:-1]}"


def _integer_code(value: str) -> Code:
    return "service-link" if value.startswith(SERVICE_ADDRESS) else "not-integer"


def _misreadings(value: str, kind: str | None) -> Iterator[Code]:
    """The ways in which a value is silently misread, the gravest first."""
    if kind == "integer":
        return  # it is whole, or nothing in this launch reads it
    word = value.strip().lower()
    if kind == "number" and word in YES:
        yield "reads-as-zero"
    if kind == "presence" and word in NO:
        yield "on-when-set"
    if kind == "exactly-false" and word in NO and value != "false":
        yield "only-false"
    if re.fullmatch(QUOTED, value):
        yield "quoted"
    # C's strtol() overlooks a line ending.
    if value.endswith("\r") and not (kind == "number" and _is_integer(value)):
        yield "line-ending"


def _is_integer(value: str) -> bool:
    try:
        int(value)
    except ValueError:
        return False
    return True


def _integer_reader(facts: Facts, name: str, value: str, row: Row) -> IntegerReader | None:
    """What may raise on this value for being no whole number."""
    if _is_integer(value):
        return None
    listed = row.get("value") == "integer"
    title = row.get("reader", "")
    if listed and name in OWN_FUNCTIONS:
        return _own_function(facts, OWN_FUNCTIONS[name], title) if _may_run(facts, row.get("engine")) else None
    for strict in STRICT_LISTS:
        if not name.startswith(strict.prefix) or not _may_run(facts, strict.engine):
            continue
        integers = listed_in(facts, strict.integers)
        from_table = integers is None and listed and title == strict.title
        if from_table or name in (integers or ()):
            return IntegerReader(strict.title, _strict_doubt(facts, strict, name, from_table=from_table))
        if title == strict.title:
            return None  # the installed file knows better than the table
    if listed and _may_run(facts, row.get("engine")):
        return IntegerReader(title, MAY_BE_UNREAD)
    return None


def _own_function(facts: Facts, function: OwnFunction, title: str) -> IntegerReader | None:
    witnessed = _witnessed(facts, function.witness)
    if witnessed is False:
        return None
    if not function.at_every_start:
        # A release newer than those examined is taken to be like the newest.
        return IntegerReader(title, MAY_BE_UNREAD) if witnessed else None
    if facts.get(Invocation).engine is None:
        return IntegerReader(title, say("no launch is named"))
    return IntegerReader(title, None if witnessed else MAY_BE_UNREAD)


def _strict_doubt(facts: Facts, strict: StrictList, name: str, *, from_table: bool) -> str | None:
    if facts.get(Invocation).engine is None:
        return say("no launch is named")
    if not _witnessed(facts, strict.witness):
        return MAY_BE_UNREAD
    if from_table and not strict.tabled[0] <= _release(facts, strict.engine) <= strict.tabled[1]:
        return say("this release may read it in another way")
    if name in (listed_in(facts, strict.patched) or ()):
        return say("the vendor's plugin may replace it")
    return None


def _witnessed(facts: Facts, witness: str) -> bool | None:
    packages = facts.find(Packages)
    return packages.witnessed(witness) if packages else None


def _release(facts: Facts, package: str) -> tuple[int, ...]:
    with contextlib.suppress(Unknown, Skip):
        return numbers(facts.get(Packages).version(package) or "", 2)
    return ()


def _may_run(facts: Facts, engine: str | None) -> bool:
    """Whether the launch is that engine's, or there is no launch and it is installed."""
    launched = facts.get(Invocation).engine
    if engine is None or launched:
        return engine in (None, launched)
    packages = facts.find(Packages)
    return packages is not None and engine in packages.names


def _meant(code: Code, value: str) -> str | None:
    """What the variable is to hold. None: it is to be unset."""
    bare = value.strip("\r").strip("\"'\u201c\u201d\u2018\u2019")
    if code in ("quoted", "line-ending"):
        return bare or None
    if code == "only-false":
        return "false"
    if code in ("service-link", "on-when-set"):
        return None
    if bare.lower() in (*YES, *NO):
        return "1" if bare.lower() in YES else "0"
    return bare if bare.isdecimal() else None
