"""A server, with the changes that have been made to it so far."""

import os
import re

from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts
from mxpreflight.findings import Change
from mxpreflight.host import Host
from mxpreflight.host.container import Container
from mxpreflight.host.overlay import ChangedServer
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.reports.report import Edit
from mxpreflight.suggestion.arguments import Arguments, Impossible


class Key(NamedTuple):
    container: str  # empty for the one that we are in
    position: int  # among that container's servers


def container_of(facts: Facts) -> Container | None:
    return getattr(facts.get(Host), "container", None)


def key_of(facts: Facts) -> Key:
    container = container_of(facts)
    return Key(container.name if container else "", facts.fellows.index(facts))


class ServerDraft(NamedTuple):
    """One server."""

    first: Facts  # as it was given
    changed: ChangedServer
    edits: tuple[Edit, ...] = ()
    lost: tuple[str, ...] = ()  # the settings that were removed, and that nothing replaces

    @classmethod
    def of(cls, facts: Facts) -> "ServerDraft":
        return cls(facts, ChangedServer(facts.get(Invocation).arguments))

    @property
    def original(self) -> Invocation:
        return self.first.get(Invocation)

    @property
    def is_changed(self) -> bool:
        return self.changed != ChangedServer(self.original.arguments)

    def is_like(self, server: Invocation) -> bool:
        """Whether that server is started as this one is to be."""
        wanted = {**self.original.env.known(), **self.changed.variables}
        seen = server.env.known()
        same_variables = all(seen.get(name) == wanted.get(name) for name in {*wanted, *seen} - {"_"})
        return server.arguments == self.changed.arguments and same_variables

    def with_change(self, change: Change, latest: Facts, *, in_config: bool = False) -> "ServerDraft":
        """Raises Impossible. `in_config`: the file's own value is refused, so no flag can override it."""
        try:
            if not change.name.startswith("-"):
                draft = self._with_variable(change)
            else:
                draft = self._with_config_key(change, latest) if in_config else self._with_flag(change, latest)
        except (Unknown, OSError):
            raise Impossible from None
        if draft is self:
            return self
        lost = [name for name in self.lost if name != change.name]
        return draft._replace(lost=(*lost, change.name) if change.value is None and not change.free else tuple(lost))

    def _with_variable(self, change: Change) -> "ServerDraft":
        env = dict.fromkeys(self.original.env, COMPUTED) | self.original.env.known() | dict(self.changed.variables)
        variables = {change.name: change.value}
        if change.instead_of:
            if env.get(change.instead_of) is None or env.get(change.name) is not None:
                raise Impossible  # which of two values was meant is for a person to say
            variables = {change.instead_of: None, change.name: change.value or env.get(change.instead_of)}
        if all(env.get(name) == value for name, value in variables.items()):
            return self
        if any(COMPUTED in (value or "") for value in variables.values()):
            raise Impossible
        if is_secret(change.name) and change.value is not None:
            raise Impossible  # it would move a secret into the command
        was = None if change.value is None else env.get(change.name)
        edit = Edit(change.name, change.value, was, change.instead_of)
        return self._noting(edit, self.changed._replace(variables={**self.changed.variables, **variables}))

    def _with_flag(self, change: Change, latest: Facts) -> "ServerDraft":
        arguments = Arguments(self.changed.arguments, latest.get(Flags))
        edit = arguments.make(change)
        if edit is None:
            return self._with_config_key(change, latest)
        if tuple(arguments.words) == self.changed.arguments:
            return self
        return self._noting(edit, self.changed._replace(arguments=tuple(arguments.words)))

    def _with_config_key(self, change: Change, latest: Facts) -> "ServerDraft":
        """The command line can override a key of the file, but cannot take one away."""
        if not (path := latest.get(Flags).config):
            return self
        path, former = os.path.normpath(path), (change.instead_of or change.name).lstrip("-")
        text = self.changed.files.get(path) or latest.get(Host).read(path)
        spellings = "[-_]".join(map(re.escape, re.split("[-_]", former)))
        entry = re.search(rf"""(?m)^["']?({spellings})["']?[ \t]*:(.*(?:\n(?:[ \t]+\S|- ).*)*)""", text)
        if not entry or "." in change.name:
            return self
        key, line = change.name.lstrip("-"), text.count("\n", 0, entry.start()) + 1
        if change.value is None:
            written, edit = "\n" * entry[0].count("\n"), Edit(entry[1], None)  # the other lines keep their numbers
        elif change.instead_of:
            written, edit = f"{key}:{entry[2]}", Edit(key, "", instead_of=entry[1])
        else:
            written = f"{entry[1]}: {change.value or 'true'}"
            edit = Edit(entry[1], change.value, how=say("write `{line}`", line=written))
        files = {**self.changed.files, path: text[: entry.start()] + written + text[entry.end() :]}
        return self._noting(edit._replace(place=f"{path}:{line}"), self.changed._replace(files=files))

    def _noting(self, edit: Edit, changed: ChangedServer) -> "ServerDraft":
        """A setting that is changed twice is one edit."""
        earlier = next((each for each in self.edits if each.name == edit.name and not each.how), None)
        if earlier is None:
            return self._replace(changed=changed, edits=(*self.edits, edit))
        merged = earlier._replace(value=edit.value)
        edits = [merged if each is earlier else each for each in self.edits]
        undone = merged.value == merged.was and not merged.instead_of
        return self._replace(changed=changed, edits=tuple(each for each in edits if not (undone and each is merged)))
