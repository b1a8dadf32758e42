"""What the engine's own parser would make of the launch."""

from mxpreflight.api import Finding, Findings, Flags, Invocation, check, ok, say, skip, unknown
from mxpreflight.api.provisional import Objections

from . import flag_changes, flag_rules

RULES = {
    "arguments": flag_rules.arguments,
    "flags": flag_rules.flags,
    "config": flag_rules.config,
    "ignored": flag_rules.ignored,
}


def _said(objections: Objections, topic: str, flags: Flags) -> list[Finding]:
    return [
        each.placed(RULES[topic].finding(each.trouble.but(changes=flag_changes.of(each.trouble, flags))))
        for each in objections.troubles
        if each.topic == topic
    ]


def _unless_hidden(flags: Flags, invocation: Invocation, message: str) -> Finding:
    """A pass, unless part of the launch could not be seen."""
    if flags.config and flags.doubt:
        return ok(say("{message}, on the command line", message=message))
    doubt = flags.doubt or invocation.doubts.get("arguments")
    return unknown(say("not every argument could be examined: {doubt}", doubt=doubt)) if doubt else ok(message)


@check("launch.arguments")
def arguments(flags: Flags, objections: Objections, invocation: Invocation) -> Findings:
    """The engine's parser accepts the value of every flag.

    The parser runs only after the engine's imports, and stops at its first complaint. This fails on a missing value,
    a bad number, JSON that does not parse, a stray word, and dashes or spaces that a document turned into other
    characters. A choice that the release lacks only warns where a vendor or plugin could add it.
    """
    count, computed = len(flags.names) - len(flags.computed), [f"--{name}" for name in flags.computed]
    message = say("{title} accepts the values of {count:plural setting}", title=flags.title, count=count)
    if computed:
        message = say("{message}; only the shell can compute {flags:list}", message=message, flags=computed)
    yield from _said(objections, "arguments", flags) or [_unless_hidden(flags, invocation, message)]


@check("launch.flags")
def known_flags(flags: Flags, objections: Objections) -> Findings:
    """The installed release has every flag that the launch names.

    Flags come and go with each release, and an abbreviation stops working when a second flag starts the same way.
    Vendors and plugins add flags, so an unrecognised one fails only when the installed source can be read and lacks
    it. Otherwise a near miss or a flag of another release warns, and anything else is unknown.
    """
    if flags.covered:
        message = say("every flag seen is known to {title}", title=flags.title)
    else:
        message = say(
            "every flag seen is known to {title}, judged by the flags of {table:join .}",
            title=flags.title,
            table=flags.table,
        )
    yield from _said(objections, "flags", flags) or [ok(message)]


@check("launch.config", rests_on=("files",))
def config(flags: Flags, objections: Objections) -> Findings:
    """The file that `--config` names loads, and the engine accepts what it sets.

    Both engines turn the file's keys into flags, so each is judged as a flag is. It fails when the file is missing,
    not UTF-8 or not YAML, and names the line and column.
    """
    if flags.config is None:
        yield skip(say("the launch reads no `--config` file"))
    else:
        yield from _said(objections, "config", flags) or [
            ok(say("{title} accepts {file}", title=flags.title, file=flags.config))
        ]


@check("launch.ignored")
def ignored(flags: Flags, objections: Objections) -> Findings:
    """No setting is lost between the command line and the engine.

    The server starts, but not as was meant. This warns of a flag glued to another's value, `--config=FILE`, a dotted
    flag that replaces a JSON one, a dotted `lmcache.` key, a `false` that vLLM drops from its config file, and a model
    without `--model` given to vLLM's API server module.
    """
    yield from _said(objections, "ignored", flags) or [ok(say("no flag is swallowed, replaced or left unread"))]
