"""The `docker run` flags of a finding, as changes to a container that is only described."""

import re
from collections.abc import Sequence
from typing import Any

from mxpreflight.findings import Finding
from mxpreflight.host.container import CardRequest, Container, Mount
from mxpreflight.messages import in_every_language, say
from mxpreflight.reports.container import in_terms_of
from mxpreflight.reports.report import Edit
from mxpreflight.text import parse_size

# None that opens the container to the host's network, or gives it more rights, is ever suggested.
SUGGESTED = (
    r"--(shm-size|memory)=\d+[kmg]|--pids-limit=-?\d+|--ulimit \w+=-?\d+(:-?\d+)?|--device=/\S+|--group-add[= ]\w+"
    r"|--gpus[= ]all|-e \w+=\S+|-v /[^\s:]+:/[^\s:]+:ro"
)
IN_A_POD = ("--shm-size", "--memory")  # the rest have no setting of the same meaning there
SINGLE = ("--shm-size", "--memory", "--memory-swap", "--pids-limit", "--gpus")


def split(flag: str) -> tuple[str, str]:
    name, value = re.split("[= ]", flag, maxsplit=1)
    return name, value


def setting_of(flag: str) -> str:
    """Of two flags for one setting, the later stands."""
    name, value = split(flag)
    return name if name in SINGLE else f"{name} {value.partition('=')[0]}"


def can_take(container: Container, flags: Sequence[str]) -> bool:
    allowed = all(re.fullmatch(SUGGESTED, flag) for flag in flags)
    return allowed and (container.form != "pod" or all(flag.startswith(IN_A_POD) for flag in flags))


def settings(container: Container, flags: Sequence[str]) -> dict[str, Any]:
    """The fields that those flags give new values."""
    found: dict[str, Any] = {}
    for flag in flags:
        found |= _fields(container._replace(**found), *split(flag))
    return found


def _fields(container: Container, name: str, value: str) -> dict[str, Any]:
    key, _, given = value.partition("=")
    match name:
        case "--shm-size":
            mounts = tuple(each for each in container.mounts if each.target != "/dev/shm")
            if len(mounts) < len(container.mounts) and container.form != "pod":
                return {}  # the option has no effect on a mount
            return {"shm": parse_size(value), "mounts": mounts}
        case "--memory":
            return {"memory": parse_size(value)}
        case "--pids-limit":
            return {"pids": None if int(value) < 0 else int(value)}
        case "--ulimit":
            soft, _, hard = given.partition(":")
            return {"ulimits": {**container.ulimits, key: (int(soft), int(hard or soft))}}
        case "--device":
            return {"devices": {**container.devices, value: value}}
        case "--group-add":
            return {"groups": (*container.groups, value)}
        case "--gpus":
            return {"cards": CardRequest("--gpus all")}
        case "-e":
            return {"env": {**container.env, key: given}}
    source, target, _ = value.split(":")
    return {"mounts": (*container.mounts, Mount(target, source, read_only=True, created=True))}


def edit(container: Container, flag: str) -> Edit:
    how = in_terms_of(container.form, Finding("fail", "", flags=(flag,))).fix
    how = how or say("Give `{tool} run` {flag}", tool=container.tool, flag=flag)
    return Edit(*split(flag), place=container.place, how=in_every_language(_uncapitalised, how))


def _uncapitalised(sentence: str) -> str:
    return sentence[0].lower() + sentence[1:]
