"""The form of a known issue's row. docs/known-issues.md explains it."""

import re

from mxpreflight.data import Row
from mxpreflight.messages import say
from mxpreflight.rules import changes, conditions

REQUIRED = ("id", "when", "status", "message", "fix", "source")
OPTIONAL = ("message_zh", "fix_zh", "certain", "change", "change_when", "free", "example")


def validate_row(row: Row) -> None:
    """Raise ValueError, with the reason, for a row that could not be used."""
    if strange := [key for key in row if key not in REQUIRED + OPTIONAL]:
        raise ValueError(
            say(
                "{key!r} is not a key of a known issue; the keys are {keys:join , }",
                key=strange[0],
                keys=REQUIRED + OPTIONAL,
            )
        )
    if lacking := [key for key in REQUIRED if key not in row]:
        raise ValueError(say("it lacks {keys:join , }", keys=lacking))
    for key, value in row.items():
        if key == "free":
            if not isinstance(value, bool) or "change" not in row:
                raise ValueError(say("free must be true or false, in a row that has a change"))
        elif not isinstance(value, str) or not value.strip():
            if key in ("when", "certain", "change_when"):
                raise ValueError(
                    say("{key} must be text: write `|` after the colon, then one condition a line", key=key)
                )
            raise ValueError(say("{key} must be text, in quotes", key=key))
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", row["id"]) or row["id"] == "issues":
        raise ValueError(
            say("the id {id!r} must be lower-case letters, digits and dashes, and not `issues`", id=row["id"])
        )
    if row["status"] not in ("warn", "fail"):
        raise ValueError(say("status must be warn or fail, not {status!r}", status=row["status"]))
    if not conditions.lines(row["when"]):
        raise ValueError(say("when holds no condition"))
    for line in conditions.lines(f"{row['when']}\n{row.get('certain', '')}\n{row.get('change_when', '')}"):
        conditions.validate(line)
    for line in conditions.lines(row.get("change", "")):
        changes.parse(line)
