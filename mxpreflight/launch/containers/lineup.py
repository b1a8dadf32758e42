"""From a command to its containers, and from each of those to the launch inside it."""

import importlib
import itertools
from collections.abc import Mapping

from mxpreflight.data import Tables
from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts
from mxpreflight.host import Host
from mxpreflight.host.container import Container
from mxpreflight.host.described import Described
from mxpreflight.invocation import Aspect, Invocation, resolve
from mxpreflight.invocation.containers import images, reading, tool_position
from mxpreflight.invocation.written import WithWritten
from mxpreflight.launch.containers.planned import Planned
from mxpreflight.messages import say
from mxpreflight.request import Request
from mxpreflight.trouble import Trouble

STAND_INS = ("mxpreflight.facts.described", "mxpreflight.launch.containers.peers")  # these register facts
MOST_CONTAINERS = 64


def of(host: Host, invocation: Invocation, tables: Tables) -> tuple[tuple[Planned, ...], tuple[Trouble, ...]]:
    for module in STAND_INS:
        importlib.import_module(module)
    descriptions = list(reading.read(host, invocation))
    troubles = [trouble for each in descriptions for trouble in each.troubles]
    described = [(each.step, one) for each in descriptions for one in each.containers]
    if len(described) > MOST_CONTAINERS:
        reason = say("it describes more than {most} containers, and only that many were examined", most=MOST_CONTAINERS)
        troubles.append(Trouble("not-followed", reason=reason))
    members: dict[str, Planned] = {}
    for step, container in described[:MOST_CONTAINERS]:
        if container.detached and _is_stopped(container, step, invocation):
            container = container._replace(detached=False)
        if container.name in members:
            container = container._replace(name=f"{container.name} #{len(members) + 1}")
        if host.overlay and container.name in host.overlay.containers:
            container = container._replace(**host.overlay.containers[container.name].settings)
        if trouble := _one_word(container):
            troubles.append(trouble)
            continue
        inside = Described(WithWritten(host, step.written) if step.written else host, container)
        launch = _doubting(_launch(inside), _doubts(container, step))
        servers = tuple(Facts(inside, each, Request("read"), tables) for each in launch.servers)
        members[container.name] = Planned(container, inside, launch, step, servers)
    return tuple(members.values()), tuple(troubles)


def _is_stopped(container: Container, step: Invocation, command: Invocation) -> bool:
    """Whether the script ends it by name before it starts the next container."""
    later = list(itertools.dropwhile(lambda each: each is not step, command.steps))[1:]
    between = itertools.takewhile(lambda each: tool_position(each.argv) is None, later)
    return any({"stop", "kill", "rm"} & set(each.argv) and container.name in each.argv for each in between)


def _one_word(container: Container) -> Trouble | None:
    """Only where the entrypoint is given, since an image's own may be a shell."""
    words = "".join((container.entrypoint or ())[:1]).split()
    if len(words) < 2 or not images.is_program(words[0]):
        return None
    return Trouble("one-word", place=container.place, name=container.name, start=words[0])


def _launch(inside: Described) -> Invocation:
    try:
        return resolve(inside, images.command_of(inside.container))
    except Unknown as error:
        return resolve(inside, ())._replace(notes=(str(error),))


def _doubts(container: Container, step: Invocation) -> dict[Aspect, str]:
    earlier = step.doubts if container.local else {}
    writes = say("the command writes files first") if step.written and container.local else None
    doubts: dict[Aspect, str | None] = {
        "files": container.files_doubt or earlier.get("files") or writes,
        "start": step.doubts.get("start"),
        "processes": earlier.get("processes"),
        "environment": container.variables_doubt,
    }
    return {aspect: why for aspect, why in doubts.items() if why}


def _doubting(launch: Invocation, doubts: Mapping[Aspect, str]) -> Invocation:
    servers = tuple(each._replace(doubts={**doubts, **each.doubts}) for each in launch.servers)
    return launch._replace(doubts={**doubts, **launch.doubts}, servers=servers)
