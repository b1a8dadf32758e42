"""The `change` of a known issue: its fix as data, one step a line. docs/known-issues.md explains it."""

import re
from collections.abc import Callable, Mapping

from mxpreflight.findings import Change
from mxpreflight.messages import say
from mxpreflight.rules import conditions

_FLAG, _VARIABLE = r"--[a-z][\w.-]*", r"\$[A-Za-z_]\w*"
STEPS = (  # verbatim
    rf"(?P<verb>set) (?P<name>{_FLAG})(?: (?P<text>.+))?",
    rf"(?P<verb>set) (?P<name>{_VARIABLE}) (?P<text>.+)",
    rf"(?P<verb>remove) (?P<name>{_FLAG}|{_VARIABLE})(?P<text>)",
    rf"(?P<verb>rename) (?P<text>{_FLAG}) to (?P<name>{_FLAG})",
    rf"(?P<verb>rename) (?P<text>{_VARIABLE}) to (?P<name>{_VARIABLE})",
    rf"(?P<verb>add) (?P<text>\S+) to (?P<name>{_VARIABLE})",
    rf"(?P<verb>take) (?P<text>\S+) out of (?P<name>{_VARIABLE})",
)


def parse(line: str) -> tuple[str, str, str]:
    """The verb, the flag or variable, and the text. Raises ValueError."""
    for pattern in STEPS:
        if step := re.fullmatch(pattern, line):
            return step["verb"], step["name"].removeprefix("$"), step["text"] or ""
    raise ValueError(
        say(
            "the change {line!r} is none of `set NAME VALUE`, `remove NAME`, `rename OLD to NEW`, "
            "`add ITEM to $NAME` or `take ITEM out of $NAME`, where a name is a --flag or a $VARIABLE",
            line=line,
        )
    )


def of(text: str, filled: Callable[[str], str], env: Mapping[str, str]) -> list[Change]:
    """Raises Unknown where a value cannot be told."""
    changes = []
    for verb, name, given in map(parse, conditions.lines(text)):
        match verb:
            case "set":
                changes.append(Change(name, filled(given)))
            case "remove":
                changes.append(Change(name, None))
            case "rename":
                changes.append(Change(name, "", instead_of=given.removeprefix("$")))
            case "add":  # no_proxy would hide NO_PROXY
                present = env.get(name) or env.get(name.upper())
                changes.append(Change(name, ",".join(filter(None, (filled(given), present)))))
            case "take" if given in env.get(name, ""):
                left = [item for item in env[name].split(",") if item.strip() != given]
                changes.append(Change(name, ",".join(left) or None))
    return changes
