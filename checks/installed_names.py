"""Whether the installed engine has the parsers and the load format that the launch names."""

import re
from typing import Any

from mxpreflight.api import Change, Finding, Findings, Flags, Installed, Rules, Skip, Unknown, check, ok, say, unknown

KINDS = ("tool_parsers", "reasoning_parsers", "load_formats")

rules = Rules("launch.names")
FIXES = {
    "": "Give {flag} one of {names:list 70}. A name from a model's card may need a newer release",
    "near": "Use `{flag} {nearest}` if that was meant. A name from a model's card may need a newer release",
}
UNLISTED = rules.fail(
    "unlisted",
    {
        "": "{engine} has no `{name}` for {flag}",
        "near": "{engine} has no `{name}` for {flag}; the nearest is `{nearest}`",
    },
    fix=FIXES,
    ground="installed",
)
UNUSED = rules.warn(
    "unlisted-and-unused",
    "{engine} has no `{name}` for {flag}, which goes unnoticed only because there is no {switch}",
    fix=FIXES,
)


def shown(name: str) -> str:
    """A flag's value, without any flag that is glued to it and may hold a secret."""
    start = re.split(r"--|[^\w.+-]", name[:48], maxsplit=1)[0]
    return start if start == name else f"{start}..."


@check("launch.names", after=("launch.arguments",), rests_on=("arguments", "packages"))
def names(flags: Flags, installed: Installed) -> Findings:
    """The tool parser, the reasoning parser and the load format are in the installed engine's lists, or a plugin's.

    vLLM looks a tool parser up only with --enable-auto-tool-choice. A `--*-plugin` flag may add names, so with one an
    unlisted name only warns.
    """
    for kind in KINDS:
        try:
            yield from _judged(installed, kind)
        except Skip:
            continue
        except Unknown as error:
            yield unknown(str(error), subject=kind.replace("_", " "))


def _judged(installed: Installed, kind: str) -> list[Finding]:
    given = installed.asked(kind)
    if given is None:
        installed.note(kind)
        return []
    listed = installed.names(kind)
    if origin := listed.origin(given.name):
        known = say("`{flag} {name}` is known to {origin}", flag=given.flag, name=given.name, origin=origin)
        return [ok(known, subject=given.flag)]
    nearest = listed.nearest(given.name)
    variant = "near" if nearest else ""
    values: dict[str, Any] = {
        "engine": listed.source,
        "flag": given.flag,
        "name": shown(given.name),
        "nearest": nearest,
    }
    values["changes"] = [Change(given.flag, nearest, free=True)] if nearest else []
    if not given.unused_without:
        doubt = listed.doubt(given.name)
        return [UNLISTED(subject=given.flag, case=variant, remedy=variant, doubt=doubt, names=list(listed), **values)]
    return [UNUSED(subject=given.flag, remedy=variant, switch=given.unused_without, names=list(listed), **values)]
