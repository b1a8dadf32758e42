"""The flags of an engine that has no flag table."""

from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.flags.reader import installed_version, refuse_too_many
from mxpreflight.launch.flags.reading import Given
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import Flag, dotted
from mxpreflight.messages import say
from mxpreflight.text import numbers

POSITIONAL = "positional"


def plain_flags(host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    """Read `--name value`, `--name=value` and switches, and judge nothing. It serves as an `Engine.flags`.

    A flag takes every word up to the next flag, and the last use of a flag wins. Underscores in a name become dashes.
    Words that follow no flag are the values of `positional`.
    """
    assert invocation.kind is not None
    refuse_too_many(len(invocation.arguments))
    found: dict[str, list[str]] = {}
    doubt = None
    name = POSITIONAL
    for word in invocation.arguments:
        head, equals, attached = word.partition("=")
        if word == "--":
            name = POSITIONAL
        elif not _is_flag(head):
            found.setdefault(name, []).append(word)
        else:
            name = head.lstrip("-").replace("_", "-")
            found[name] = [attached] if equals else []
            if COMPUTED in name:
                doubt = say("only the shell can compute one of the flags")
            if equals:
                name = POSITIONAL
    release = numbers(installed_version(invocation.kind.name, packages))
    return Flags(
        engine=invocation.kind.name,
        title=f"{invocation.kind.title} {dotted(release)}".rstrip(),
        release=release,
        given={name: _given(name, texts) for name, texts in found.items() if COMPUTED not in name},
        doubt=doubt,
    )


def _is_flag(head: str) -> bool:
    name = head.lstrip("-")
    return name != head and " " not in name and (name[:1].isalpha() or name[:1] == COMPUTED)


def _given(name: str, texts: list[str]) -> Given:
    if not texts:
        return Given(Flag(spelling=f"--{name}", name=name, takes=0, kind=True), ())
    return Given(Flag(spelling=f"--{name}", name=name, takes="+", kind="json-or-text"), tuple(texts))
