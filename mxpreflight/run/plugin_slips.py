"""What a plugin did that loads without an error, and that its author cannot have meant or should know of."""

import typing

from mxpreflight import facts
from mxpreflight.findings import Findings, warn
from mxpreflight.invocation import Aspect
from mxpreflight.messages import say
from mxpreflight.run import registry
from mxpreflight.text import nearest


def find() -> Findings:
    for kind, provider in facts.replaced.items():
        message = say(
            "{module}.{name} replaces the built-in fact {fact} for every check",
            module=provider.__module__,
            name=provider.__name__,
            fact=kind.__name__,
        )
        fix = say(
            "Return a type of the plugin's own. If it is meant, use `--ignore plugins.load:{name}`", name=kind.__name__
        )
        yield warn(message, fix=fix, subject=kind.__name__)
    aspects = typing.get_args(Aspect)
    for check in registry.registered.values():
        for id in check.after:
            if id not in registry.registered:
                message = say(
                    "{id} is declared `after` {other!r}, which is no check, so nothing is skipped for it",
                    id=check.id,
                    other=id,
                )
                close = nearest(str(id), registry.registered)
                fix = (
                    say("Write {close!r}", close=close) if close else say("Name a check that `mxpreflight list` shows")
                )
                yield warn(message, fix=fix, subject=check.id)
        for aspect in check.rests_on:
            if aspect not in aspects:
                message = say(
                    "{id} `rests_on` {aspect!r}, which is no aspect, so no doubt softens its failures",
                    id=check.id,
                    aspect=aspect,
                )
                yield warn(message, fix=say("Choose from {aspects:list 20}", aspects=aspects), subject=check.id)
