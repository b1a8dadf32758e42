"""The containers of `docker compose up`."""

import os
from collections.abc import Mapping, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host.container import Container
from mxpreflight.invocation.containers import compose_service, daemon
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.compose_files import ComposeService, Project
from mxpreflight.invocation.containers.options import GivenOption, OptionTable, every, last
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

FILE_NAMES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")
OVERRIDES = (
    "compose.override.yml",
    "compose.override.yaml",
    "docker-compose.override.yml",
    "docker-compose.override.yaml",
)
MOST_REPLICAS = 16

GLOBAL = OptionTable(
    "all-resources ansi= compatibility dry-run env-file= f/file= parallel= profile= progress= project-directory= "
    "p/project-name= verbose no-ansi log-level= H/host= c/context="
)
UP = OptionTable(  # verbatim
    "abort-on-container-exit abort-on-container-failure always-recreate-deps attach= attach-dependencies build "
    "d/detach dry-run exit-code-from= force-recreate h/help menu no-attach= no-build no-color no-deps no-log-prefix "
    "no-recreate no-start pull= quiet-build quiet-pull remove-orphans V/renew-anon-volumes scale= t/timeout= "
    "timestamps wait wait-timeout= w/watch y/yes"
)


def containers(caller: Caller, given: Sequence[str], *, local: bool) -> list[Container]:
    """`given` is what follows `compose`."""
    words = list(given)
    options = GLOBAL.take(words)
    if words[:1] != ["up"]:
        return []
    up, named = UP.split(words[1:])
    if every(up, "help"):
        return []
    if any(COMPUTED in name for name in (*named, *every(options, "profile"))):
        raise Unknown(say("only the shell can compute which services are started"))
    local = local and daemon.is_local(caller, options)
    project, paths = _project(caller, options)
    services = project.services(paths)
    profiles = every(options, "profile") or (project.variable("COMPOSE_PROFILES") or "").split(",")
    scales = {name: count for name, _, count in (text.partition("=") for text in every(up, "scale"))}
    found = []
    for name in _started(services, named, {each.strip() for each in profiles}, alone=bool(every(up, "no-deps"))):
        if count := _replicas(services[name], scales.get(name)):
            one = daemon.completed(caller, compose_service.container(name, services[name], local=local))
            found += [one] if count == 1 else [one._replace(name=f"{one.name}-{n + 1}") for n in range(count)]
    return found


def _project(caller: Caller, options: Sequence[GivenOption]) -> tuple[Project, list[str]]:
    listed_env_files = caller.env.get("COMPOSE_ENV_FILES", "").split(",")
    env_files = [caller.path(each) for each in every(options, "env-file") or filter(None, listed_env_files)]
    given_folder = last(options, "project-directory")
    folder = caller.path(given_folder or ".")
    named = every(options, "file")
    if not named:
        listed = Project(caller._replace(variables_doubt=None), folder, env_files).variable("COMPOSE_FILE")
        named = listed.split(":") if listed else _usual_files(caller, folder)
    if any("://" in each for each in named):
        raise Unknown(say("its file is not on this machine"))
    paths = [each if each == "-" else caller.path(each) for each in named]
    if given_folder or paths[0] == "-":
        return Project(caller, folder, env_files), paths
    own_folder = os.path.dirname(paths[0])
    if own_folder != folder and not (every(options, "file") or env_files):  # the .env of both folders is read
        caller = Project(caller, folder).caller_with_variables()
    return Project(caller, own_folder, env_files), paths


def _usual_files(caller: Caller, start: str) -> list[str]:
    """Compose looks in the folder, and then in each above it."""

    def first(folder: str, names: Sequence[str]) -> list[str]:
        return [path for name in names if caller.host.kind(path := os.path.join(folder, name))][:1]

    folder = start
    while not (found := first(folder, FILE_NAMES)):
        if folder == "/":
            raise refusal(
                "no-compose-file", None, folder=shown(start), doubt=caller.files_doubt or caller.variables_doubt
            )
        folder = os.path.dirname(folder)
    return found + first(folder, OVERRIDES)


def _started(
    services: Mapping[str, ComposeService], named: Sequence[str], profiles: set[str], *, alone: bool
) -> list[str]:
    def enabled(service: ComposeService) -> bool:
        own = set(service.settings.at("profiles").texts())
        return not own or bool(own & profiles) or "*" in profiles

    for name in named:
        if name not in services:
            raise refusal("undefined", None, case="service", name=shown(name))
    started = dict.fromkeys(named or (name for name, service in services.items() if enabled(service)))
    if not started:
        raise refusal(
            "no-services", None, doubt=say("the shell computes the profiles") if COMPUTED in "".join(profiles) else None
        )
    waiting = [] if alone else list(started)
    for name in waiting:
        for needed, entry in services[name].settings.at("depends_on").entries().items():
            optional = isinstance(entry.content, dict) and entry.at("required").text() == "false"
            if needed not in services and not optional:
                raise refusal("undefined", entry.place, case="service", name=shown(needed))
            if needed in services and needed not in started and (enabled(services[needed]) or not optional):
                started[needed] = None
                waiting.append(needed)
    return [name for name in services if name in started]


def _replicas(service: ComposeService, scale: str | None) -> int:
    text = scale or service.settings.at("scale").text() or service.settings.at("deploy", "replicas").text()
    return min(int(text), MOST_REPLICAS) if text.isdecimal() and len(text) < 9 else 1
