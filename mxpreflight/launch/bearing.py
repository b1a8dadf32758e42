"""Whether anything in a launch may move a sum of cards or memory without being counted in it.

docs/contributing.md explains the rows of data/bearing/.
"""

import contextlib
import fnmatch
from collections.abc import Iterator, Mapping
from typing import Any, cast

from mxpreflight.data import Row, parts, shipped
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.launch_doubts import purpose_doubt
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context, guarded
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Needs
from mxpreflight.messages import say
from mxpreflight.text import GIB

TITLES = {
    "cards": say("the number of cards"),
    "share": say("how much of a card must be free"),
    "weights": say("the weights on each card"),
    "cache": say("the KV cache that a request needs"),
    "host": say("the host memory that is taken"),
}
# By rule, else by check. Any other sum is of the host's memory. Each depends on the number of workers.
SUMS = {
    "gpu.count": ("cards",),
    "gpu.memory": ("cards", "share"),
    "gpu.memory.weights-crowded-out": ("cards", "share", "weights"),
    "model.cache": ("cards", "cache"),
    "model.fit": ("cards", "share", "weights"),
    "model.fit.request-too-long": ("cards", "share", "weights", "cache"),
}
ON_ANY_DEVICE = ("model.cache",)
HOST_SUMS = ("cards", "host")
OFF = ("", "0", "false")


def doubt(id: str, facts: Facts) -> str | None:
    """Why the sum of that rule, or of that check, may be wrong for this launch."""
    engine = facts.get(Invocation).engine
    check = ".".join(id.split(".")[:2])
    if engine is None or (check == "memory.pinned" and _only_requested(facts)):
        return None
    try:
        context = facts.get(Context)
    except (Unknown, Skip):
        return say("the launch's flags could not be read")
    if context.flags.doubt:
        return context.flags.doubt
    sums = SUMS.get(id) or SUMS.get(check)
    if sums and check not in ON_ANY_DEVICE and (other_purpose := purpose_doubt(facts)):
        return other_purpose
    if engine in parts("bearing"):
        return next(_by_table(context, shipped(f"bearing/{engine}"), sums or HOST_SUMS), None)
    unread = set(context.flags.understood()) - _read_by_engine(context)
    return _not_known(min(unread)) if unread else None


def words(row: Row, key: str) -> list[str]:
    """A row's names: one text of them, or several."""
    value = row.get(key, "")
    return (value if isinstance(value, str) else " ".join(value)).split()


def classified(rows: list[Row]) -> set[str]:
    return {name for row in rows for key in ("counted", "no_bearing", "flags") for name in words(row, key)}


def _only_requested(facts: Facts) -> bool:
    needs = facts.find(Needs)
    return needs is not None and all(pool.name == "requested" for pool in needs.pools)


def _not_known(flag: str) -> str:
    return say("mxpreflight does not know whether --{flag} changes this sum", flag=flag)


def _by_table(context: Context, rows: list[Row], sums: tuple[str, ...]) -> Iterator[str]:
    settings = context.flags.understood()
    known = classified(rows)
    no_bearing = {name for row in rows for name in words(row, "no_bearing")}
    for name in settings:
        # A flag that only another release has was not counted.
        if name not in known or not (context.flags.has(name) or name in no_bearing):
            yield _not_known(name)
    for row in rows:
        moved = [name for name in words(row, "moves") if name in sums]
        if moved and _applies(row, context.flags):
            for cause in _causes(context, row, settings):
                yield say("{cause} may change {sum}", cause=cause, sum=TITLES[moved[0]])


def _applies(row: Row, flags: Flags) -> bool:
    return all(map(flags.has, words(row, "with"))) and not any(map(flags.has, words(row, "without")))


def _causes(context: Context, row: Row, settings: Mapping[str, list[str | None]]) -> Iterator[str]:
    """What the launch has of the row's flags, variables and keys of config.json."""
    harmless = {*OFF, *words(row, "harmless_values")}
    for name in words(row, "flags"):
        if name in settings and _flag_bears(context.flags, name, settings[name], row, harmless):
            yield f"--{name}"
    for name in words(row, "variables"):
        if name in context.env and _variable_bears(context, name, harmless):
            yield name
    patterns = words(row, "model_keys")
    model = context.facts.find(Model) if patterns else None
    for pattern in patterns:
        for key, value in model.config.items() if model else ():
            if value and fnmatch.fnmatchcase(key, pattern):
                yield say("{key} in the model's config", key=key)


def _flag_bears(flags: Flags, name: str, values: list[str | None], row: Row, harmless: set[str]) -> bool:
    if "harmless_keys" not in row:
        return any(value is None or value.lower() not in harmless for value in values)
    try:
        return _has_other_keys(flags.mapping(name), set(words(row, "harmless_keys")))
    except Unknown:
        return True


def _has_other_keys(settings: Mapping[str, Any], harmless: set[str]) -> bool:
    """`outer.inner` names a key of a nested object."""
    for key, value in settings.items():
        inner = {path.removeprefix(f"{key}.") for path in harmless if path.startswith(f"{key}.")}
        if key not in harmless and not (inner and isinstance(value, dict) and not _has_other_keys(value, inner)):
            return True
    return False


def _variable_bears(context: Context, name: str, harmless: set[str]) -> bool:
    try:
        return context.env[name].lower() not in harmless
    except Unknown:
        return True


class _WatchedFlags:
    """Stands in for Flags, and notes the settings that are asked for."""

    GETTERS = ("has", "values", "text", "integer", "number", "switch", "mapping")

    def __init__(self, flags: Flags) -> None:
        self._flags = flags
        self.asked: set[str] = set()

    def __getattr__(self, attribute: str) -> Any:
        found = getattr(self._flags, attribute)
        if attribute not in self.GETTERS:
            return found

        def getter(name: str, *default: Any, **named: Any) -> Any:
            self.asked.add(name)
            return found(name, *default, **named)

        return getter


def _read_by_engine(context: Context) -> set[str]:
    """For an engine with no table, the flags that its own parts ask for are the counted ones."""
    engine = context.facts.get(Engine)
    flags = _WatchedFlags(context.flags)
    watched = context._replace(flags=cast(Flags, flags))
    for part in (engine.layout, engine.model_use, engine.addressing):
        with contextlib.suppress(Unknown, Skip):
            part(watched)
    with contextlib.suppress(Unknown, Skip):
        engine.memory_rule(watched, 64 * GIB)
        flags.asked.add("kv-cache-dtype")  # the budget reads it
    with contextlib.suppress(Unknown, Skip):
        list(guarded("launch", engine.needs(watched)))
    return flags.asked
