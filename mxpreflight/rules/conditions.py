"""The language in which a known issue says when it applies: one condition a line, such as `layout.dp > 1`."""

import json
import math
import operator
import re
from collections.abc import Callable
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.rules import subjects
from mxpreflight.rules.subjects import Form
from mxpreflight.text import numbers

ORDERS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne, ">=": operator.ge, ">": operator.gt}
# Each verb, and the form in which it wants a value. A longer one comes before its own beginning.
VERBS: dict[str, Form] = {  # verbatim
    **dict.fromkeys((*ORDERS, "is no multiple of"), "number"),
    **dict.fromkeys(("is not", "is", "has", "lacks", "matches"), "text"),
    **dict.fromkeys(("set", "unset"), "presence"),
    **dict.fromkeys(("on", "off"), "switch"),
}
PLAIN_VERSION, PLAIN_NUMBER = r"\d{1,9}(\.\d{1,9})*", r"-?\d+(\.\d+)?"
SIZE = r"(\d{1,15}(?:\.\d+)?) ?([KMGT])iB"

# A subject's value, or None where it is absent. May raise Unknown or Skip.
Lookup = Callable[[str, Form], Any]


class Condition(NamedTuple):
    subject: str
    verb: str
    operand: str


def lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]


def parse(line: str) -> list[Condition]:
    """The alternatives of one line. Raises ValueError."""
    return [_condition(part) for part in " ".join(line.split()).split(" or ")]


def _condition(text: str) -> Condition:
    subject, _, rest = text.partition(" ")
    verb = next((verb for verb in VERBS if f"{rest} ".startswith(f"{verb} ")), None)
    if verb is None:
        raise ValueError(
            say(
                "in {line!r}, {subject} must be followed by one of: {verbs:join , }",
                line=text,
                subject=subject,
                verbs=VERBS,
            )
        )
    return Condition(subject, verb, rest[len(verb) + 1 :])


def mentioned(text: str) -> list[str]:
    """The subjects that these lines depend on."""
    every = [condition for line in lines(text) for condition in parse(line)]
    return [each.subject for each in every] + [each.operand for each in every if _refers(each.operand)]


def validate(line: str) -> None:
    """Raise ValueError for a line that could never be evaluated."""
    for subject, verb, operand in parse(line):
        kind = subjects.named(subject).kind
        stands_alone = VERBS[verb] in ("presence", "switch")
        if stands_alone and operand:
            raise ValueError(say("in {line!r}, `{verb}` takes no value", line=line, verb=verb))
        if not stands_alone and not operand:
            raise ValueError(say("in {line!r}, `{verb}` needs a value", line=line, verb=verb))
        if verb in ("is", "is not") and kind.choices and not set(_listed(operand)) <= set(kind.choices()):
            raise ValueError(
                say(
                    "in {line!r}, {subject} can only be {choices:join , }",
                    line=line,
                    subject=subject,
                    choices=kind.choices(),
                )
            )
        if verb == "matches":
            _require_pattern(line, operand)
        if VERBS[verb] != "number" or _refers(operand):
            continue
        if kind.is_size:
            if not re.fullmatch(SIZE, operand, re.ASCII):
                raise ValueError(
                    say("in {line!r}, {operand!r} is not a size such as 512MiB or 2GiB", line=line, operand=operand)
                )
            continue
        if kind.is_version and not re.fullmatch(PLAIN_VERSION, operand, re.ASCII):
            raise ValueError(say("in {line!r}, {operand!r} is not a plain version", line=line, operand=operand))
        if not kind.is_version and not re.fullmatch(PLAIN_NUMBER, operand, re.ASCII):
            raise ValueError(say("in {line!r}, {operand!r} is not a plain number", line=line, operand=operand))


def _require_pattern(line: str, pattern: str) -> None:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(
            say(
                "in {line!r}, {pattern!r} is not a regular expression: {error}", line=line, pattern=pattern, error=error
            )
        ) from None


def all_hold(text: str, lookup: Lookup) -> bool | None:
    """Whether every line holds, in order. None at the first line that cannot be evaluated."""
    for line in lines(text):
        outcome = _any_holds(parse(line), lookup)
        if not outcome:
            return outcome
    return True


def _any_holds(alternatives: list[Condition], lookup: Lookup) -> bool | None:
    undecided = False
    for condition in alternatives:
        try:
            if holds(condition, lookup):
                return True
        except (Unknown, Skip):
            undecided = True
    return None if undecided else False


def holds(condition: Condition, lookup: Lookup) -> bool:
    """Whether a condition is true. Raises Unknown where that cannot be told."""
    subject, verb, operand = condition
    form = VERBS[verb]
    value = lookup(subject, form)
    if form == "presence":
        return (value is not None) == (verb == "set")
    if form == "switch":
        is_on = value is not None and spelled(value).lower() in ("1", "true", "yes", "on")
        return is_on == (verb == "on")
    if verb == "matches":
        return any(re.fullmatch(operand, spelled(member)) for member in members(value))
    if value is not None and _refers(operand):
        other = lookup(operand, form)
        if other is None:
            return False
        operand = ",".join(map(spelled, members(other)))
    if form == "number":
        return value is not None and _compare(subject, spelled(value), verb, operand)
    seen, wanted = [spelled(member) for member in members(value)], _listed(operand)
    if verb in ("is", "is not"):
        return any(text in wanted for text in seen) == (verb == "is")
    return any(word in text for text in seen for word in wanted) == (verb == "has")


def members(value: Any) -> list[Any]:
    """A subject's values, of which it may have none, one or several."""
    if value is None:
        return []
    if isinstance(value, frozenset):
        return sorted(value)
    return list(value) if isinstance(value, list | tuple) else [value]


def spelled(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _refers(operand: str) -> bool:
    """Whether a value names another subject. The bare ones are ordinary words there, as in `is maca`."""
    return not operand.isalpha() and subjects.find(operand) is not None


def _listed(operand: str) -> list[str]:
    return [word for word in map(str.strip, operand.split(",")) if word]


def _number(operand: str) -> float:
    if found := re.fullmatch(SIZE, operand, re.ASCII):
        return float(found[1]) * (1 << 10 * ("KMGT".index(found[2]) + 1))
    return float(operand)


def _compare(subject: str, value: str, verb: str, operand: str) -> bool:
    if verb in ORDERS and subjects.named(subject).kind.is_version:
        # Only as many numbers count as the bound has, so that `<= 0.21` takes in 0.21.1 and 0.21.0+empty.
        bound = numbers(operand, 9)
        found = numbers(value, len(bound))
        if not found or not bound:
            raise Unknown(say("{subject} has no version number", subject=subject))
        return bool(ORDERS[verb](found + (0,) * (len(bound) - len(found)), bound))
    try:
        left, right = float(value), _number(operand)
    except ValueError:
        raise Unknown(say("{subject} is not a number", subject=subject)) from None
    if verb in ORDERS:
        return bool(ORDERS[verb](left, right))
    return right > 0 and math.isfinite(left) and left % right != 0
