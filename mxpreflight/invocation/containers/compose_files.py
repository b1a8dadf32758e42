"""A Compose project's files as one set of services: interpolated, extended, included and merged."""

import os
from collections.abc import Mapping, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import manifests
from mxpreflight.invocation.containers import documents, dotenv
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.interpolation import interpolated
from mxpreflight.invocation.containers.nodes import Value
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

MOST_FILES = 64
MOST_EXTENDS = 16
TOP_KEYS = ("version", "name", "include", "services", "models", "networks", "volumes", "secrets", "configs")
REPLACED = ("command", "entrypoint", "test")  # other lists are joined


class ComposeService(NamedTuple):
    settings: Value
    project: "Project"  # its own, where it was included


class Project:
    """`folder` is where relative paths start."""

    def __init__(
        self, caller: Caller, folder: str, env_files: Sequence[str] = (), budget: list[int] | None = None
    ) -> None:
        self.caller, self.folder = caller, folder
        self._budget = budget or [MOST_FILES]  # shared with the projects that it includes
        self._from_files: dict[str, str] = {}
        self._loaded: dict[tuple[str, str], Value] = {}
        self.volumes: dict[str, Value] = {}
        usual = [path for path in [f"{folder}/.env"] if caller.host.kind(path) == "file"]
        for path in env_files or usual:
            self._from_files |= dotenv.expanding(caller.text(manifests.env_file, path), shown(path), self.variable)

    def variable(self, name: str) -> str | None:
        if name in self.caller.env or name not in self._from_files:
            unset = COMPUTED if name == "COMPOSE_PROJECT_NAME" else self.caller.variable(name)
            return self.caller.env.get(name, unset)
        return self._from_files[name]

    def caller_with_variables(self) -> Caller:
        """For a further project, in which this one's variables come before its own."""
        return self.caller._replace(env={**self._from_files, **self.caller.env})

    def services(self, paths: Sequence[str], place: str | None = None) -> dict[str, ComposeService]:
        own: dict[str, Value] = {}
        included: dict[str, ComposeService] = {}
        for path in paths:
            top = self._top(path, self.folder, place)
            self.volumes |= top.at("volumes").entries()
            for entry in top.at("include").items():
                included |= self._included(entry)
            for name in top.at("services").entries():
                service = self._extended(path, self.folder, name, top.place, 0)
                base = own.get(name) or (included[name].settings if name in included else None)
                own[name] = merged(base, service) if base else service
        return included | {name: ComposeService(each, self) for name, each in own.items() if each.tag != "!reset"}

    def _top(self, path: str, folder: str, place: str | None) -> Value:
        if (path, folder) not in self._loaded:
            self._budget[0] -= 1
            if self._budget[0] < 0:
                raise Unknown(say("the project has more than the {most} files that mxpreflight reads", most=MOST_FILES))
            top = Value(None, shown(path))
            for document in documents.load(self.caller, path, place, unique_keys=True):
                if slip := document.misspelt(TOP_KEYS):
                    raise slip
                top = merged(top, self._normal(self._interpolated(document), folder))
            self._loaded[path, folder] = top
        return self._loaded[path, folder]

    def _interpolated(self, value: Value) -> Value:
        content = value.content
        if isinstance(content, list):
            return value._replace(content=[self._interpolated(item) for item in content])
        if isinstance(content, dict):
            return value._replace(content={key: self._interpolated(item) for key, item in content.items()})
        if content and "$" in content:
            return value._replace(content=interpolated(content, self.variable, value.place), plain=False)
        return value

    def _normal(self, top: Value, folder: str) -> Value:
        services = {name: self._normal_service(each, folder) for name, each in top.at("services").entries().items()}
        return top._replace(content=top.entries() | {"services": top.at("services")._replace(content=services)})

    def _normal_service(self, service: Value, folder: str) -> Value:
        """One spelling for what has several, so that files can be merged, and paths that start at the root."""
        entries = dict(service.entries())
        for key in ("environment", "depends_on"):
            if key in entries and isinstance(entries[key].content, list):
                entries[key] = entries[key]._replace(content=dict(map(_assignment, entries[key].items())))
        for key in ("env_file", "tmpfs"):
            if key in entries and isinstance(entries[key].content, str):
                entries[key] = entries[key]._replace(content=[entries[key]])
        for key, inner in (("env_file", "path"), ("volumes", "source")):
            if key in entries:
                items = [self._rooted(item, folder, inner) for item in entries[key].items()]
                entries[key] = entries[key]._replace(content=items)
        return service._replace(content=entries)

    def _rooted(self, item: Value, folder: str, key: str) -> Value:
        if isinstance(item.content, dict):
            if key == "source" and item.at("type").text() != "bind":
                return item
            path = item.at(key)._replace(content=self._absolute(item.at(key).text(), folder))
            return item._replace(content=item.content | {key: path})
        if key == "path":
            return item._replace(content=self._absolute(item.text(), folder))
        source, colon, rest = item.text().partition(":")
        if colon and source.startswith((".", "~", "/")):
            return item._replace(content=f"{self._absolute(source, folder)}:{rest}")
        return item

    def _absolute(self, path: str, folder: str) -> str:
        if path.startswith("~"):
            path = (self.caller.env.get("HOME") or COMPUTED) + "/" + path[1:]
        return os.path.normpath(os.path.join(folder, path))

    def _extended(self, path: str, folder: str, name: str, place: str, depth: int) -> Value:
        service = self._top(path, folder, place).at("services", name)
        if not service.given:
            raise refusal("undefined", place, case="service", name=shown(name))
        extends = service.at("extends")
        if not extends.given:
            return service
        if depth > MOST_EXTENDS:
            raise Unknown(
                say(
                    "{place}: `extends` goes deeper than the {most} steps that mxpreflight follows",
                    place=extends.place,
                    most=MOST_EXTENDS,
                )
            )
        base = extends.content if isinstance(extends.content, str) else extends.at("service").text()
        if isinstance(extends.content, dict) and extends.at("file").given:
            path = self.caller.path(extends.at("file").text(), folder)
            folder = os.path.dirname(path)
        return merged(self._extended(path, folder, base, extends.place, depth + 1), service)

    def _included(self, entry: Value) -> Mapping[str, ComposeService]:
        long = isinstance(entry.content, dict)
        named = _one_or_more(entry.at("path") if long else entry)
        if not named or any("://" in each or each.startswith("git@") for each in named):
            raise Unknown(say("{place} includes a file that is not on this machine", place=entry.place))
        paths = [self.caller.path(each, self.folder) for each in named]
        folder = self.caller.path(
            (long and entry.at("project_directory").text()) or os.path.dirname(paths[0]), self.folder
        )
        env_files = [self.caller.path(each, self.folder) for each in _one_or_more(entry.at("env_file"))] if long else []
        inner = Project(self.caller_with_variables(), folder, env_files, self._budget)
        services = inner.services(paths, entry.place)
        self.volumes |= inner.volumes
        return services


def _one_or_more(value: Value) -> tuple[str, ...]:
    return (value.content,) if isinstance(value.content, str) else value.texts()


def _assignment(item: Value) -> tuple[str, Value]:
    name, equals, value = item.text().partition("=")
    return name, item._replace(content=value if equals else None, plain=False)


def merged(base: Value, over: Value) -> Value:
    if over.tag == "!reset":
        return over._replace(content=None)
    is_replaced = over.key in REPLACED and not isinstance(over.content, dict)  # a service may be named `test`
    if over.tag == "!override" or is_replaced:
        return over
    if isinstance(base.content, dict) and isinstance(over.content, dict):
        both = {key: merged(base.content[key], value) for key, value in over.content.items() if key in base.content}
        return over._replace(content=base.content | over.content | both)
    if isinstance(base.content, list) and isinstance(over.content, list):
        return over._replace(content=base.content + over.content)
    return base if isinstance(base.content, list | dict) and not over.given else over
