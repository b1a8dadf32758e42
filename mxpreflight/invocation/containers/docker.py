"""The container of a `docker run` line."""

import csv
import json
import os
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from mxpreflight.host import manifests
from mxpreflight.host.container import CardRequest, Container, Mount
from mxpreflight.invocation.containers import daemon, dotenv, values
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.options import GivenOption, every, last
from mxpreflight.invocation.containers.run_line import RunLine
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

T = TypeVar("T")

BEARING = ("device", "gpus", "ulimit", "shm-size", "memory", "cap-add", "pids-limit", "mount", "runtime")


def container(caller: Caller, line: RunLine, *, local: bool) -> Container:
    options = line.options
    _refuse_conflicts(caller, options)
    nodes = [text for text in every(options, "device") if not values.is_cdi(text)]
    in_pod = bool(every(options, "pod", "pod-id-file"))
    found = Container(
        name=shown(last(options, "name") or caller.place or line.image),
        form="run",
        tool=caller.tool,
        place=caller.place,
        image=line.image,
        entrypoint=_entrypoint(caller, last(options, "entrypoint")),
        command=line.command,
        env=_variables(caller, options),
        workdir=last(options, "workdir"),
        user=last(options, "user") or "",
        groups=tuple(every(options, "group-add")),
        privileged=last(options, "privileged") == "true",
        capabilities=frozenset(
            values.capability(name) for text in every(options, "cap-add") for name in text.split(",")
        ),
        devices=dict(_each("device", nodes, values.device, "device")),
        any_device=bool(every(options, "device-cgroup-rule")),
        cards=_cards(caller, options),
        runtime=last(options, "runtime"),
        ulimits=dict(_each("ulimit", _ulimits(caller, options), values.ulimit, "ulimit")),
        ipc="other" if in_pod else values.ipc(last(options, "ipc") or ""),
        shm=_positive(options, "shm-size", values.size, "size"),
        memory=_positive(options, "memory", values.size, "size"),
        pids=_positive(options, "pids-limit", values.integer, "number"),
        network="other" if in_pod else values.network(last(options, "network") or ""),
        own_names=bool(every(options, "hostname", "add-host", "dns", "dns-search")),
        published=tuple(
            each for some in _each("publish", every(options, "publish"), values.ports, "port") for each in some
        ),
        mounts=tuple(_mounts(caller, options)),
        local=local,
        detached=last(options, "detach") == "true",
        replaces=last(options, "replace") == "true",
        variables_doubt=_variables_doubt(options),
        doubt=_doubt(line),
    )
    return daemon.completed(caller, found)


def _each(name: str, texts: Sequence[str], parse: Callable[[str], T], remedy: str) -> Iterator[T]:
    """The values that are known. `_doubt` answers for the others."""
    for text in texts:
        try:
            if COMPUTED not in text:
                yield parse(text)
        except ValueError:
            raise refusal("value", None, setting=f"--{name}", text=shown(text), remedy=remedy) from None


def _positive(options: Sequence[GivenOption], name: str, parse: Callable[[str], int], remedy: str) -> int | None:
    return max([0, *_each(name, every(options, name), parse, remedy)][-1], 0) or None


def _doubt(line: RunLine) -> str | None:
    if line.open_ended:
        return say("the shell computes some of the container's options")
    for name, value in line.options:
        mounted_anywhere = name == "volume" and COMPUTED in "".join(value.split(":")[1:2] or [value])
        if mounted_anywhere or (name in BEARING and COMPUTED in value):
            return say("the shell computes the value of --{name}", name=name)
    return say("--volumes-from adds mounts that are not seen") if every(line.options, "volumes-from") else None


def _variables_doubt(options: Sequence[GivenOption]) -> str | None:
    names = [*(text.partition("=")[0] for text in every(options, "env")), *every(options, "env-file")]
    if any(COMPUTED in name for name in names):
        return say("the shell computes which variables it gets")
    return say("--secret or --env-merge may set variables") if every(options, "secret", "env-merge") else None


def _refuse_conflicts(caller: Caller, options: Sequence[GivenOption]) -> None:
    restart, workdir = last(options, "restart") or "no", last(options, "workdir") or "/"
    if caller.tool == "docker" and last(options, "rm") == "true" and restart != "no" and COMPUTED not in restart:
        raise refusal("conflict", None, first="--rm", second="--restart")
    if not workdir.startswith(("/", COMPUTED)) and caller.tool == "docker":
        raise refusal("value", None, setting="--workdir", text=shown(workdir), remedy="absolute")


def _entrypoint(caller: Caller, text: str | None) -> tuple[str, ...] | None:
    if text is None:
        return None
    if caller.tool == "podman" and text.startswith("["):
        try:
            return tuple(map(str, json.loads(text)))
        except (ValueError, RecursionError):
            return (text,)
    return (text,) if text else ()


def _ulimits(caller: Caller, options: Sequence[GivenOption]) -> list[str]:
    texts = every(options, "ulimit")
    if caller.tool == "docker":
        return texts
    return [each for text in texts for each in text.split(",") if each != "host"]


def _variables(caller: Caller, options: Sequence[GivenOption]) -> dict[str, str]:
    env = dict(caller.env) if last(options, "env-host") == "true" else {}
    for named in every(options, "env-file"):
        if COMPUTED not in named:
            path = caller.path(named)
            env |= dotenv.literal(caller.text(manifests.env_file, path), shown(path), caller.variable)
    for text in every(options, "env"):
        name, equals, value = text.partition("=")
        if not name:
            raise refusal("variable-name", None, remedy="literal")
        if COMPUTED not in name and (known := value if equals else caller.variable(name)) is not None:
            env[name] = known
    return env


def _cards(caller: Caller, options: Sequence[GivenOption]) -> CardRequest | None:
    names = [text for text in every(options, "device") if values.is_cdi(text)]
    if cards := cards_by_cdi(names):
        return cards
    texts = every(options, "gpus")
    requests = list(_each("gpus", texts, lambda text: _gpus(text, caller.tool), "gpus"))
    if len(requests) == len(texts) == 1:
        return requests[0]
    return CardRequest("--gpus") if texts else None


def cards_by_cdi(names: Sequence[str]) -> CardRequest | None:
    cards = [name for name in names if name.partition("=")[0].rpartition("/")[2] in ("gpu", "npu")]
    ids = tuple(name.partition("=")[2] for name in cards)
    return CardRequest(shown(" ".join(cards)), ids=() if "all" in ids else ids) if cards else None


def _gpus(text: str, tool: str) -> CardRequest:
    """A line of CSV, in which a field without a name is the count."""
    fields = {}
    for field in next(csv.reader([text.replace("\n", " ").replace("\r", " ")]), []):
        name, equals, value = field.partition("=")
        if (name if equals else "count") in fields:
            raise ValueError(text)
        fields[name if equals else "count"] = value if equals else name
    if "device" in fields and "count" in fields and tool == "docker":
        raise ValueError(text)  # `device=0,1` without its inner quotes
    count = values.integer(fields["count"]) if fields.get("count", "all") != "all" else -1
    ids = tuple(fields["device"].split(",")) if fields.get("device", "all") != "all" else ()
    return CardRequest(f"--gpus {shown(text)}", amount=count if count > 0 else None, ids=ids)


def _mounts(caller: Caller, options: Sequence[GivenOption]) -> Iterator[Mount]:
    for text in every(options, "volume"):
        if COMPUTED in text:
            rest = text.partition(":")[2]
            if rest.startswith("/") and COMPUTED not in rest:
                yield Mount(os.path.normpath(rest.partition(":")[0]))
        yield from _each("volume", [text], lambda text: _volume(caller, text), "volume")
    yield from _each("mount", every(options, "mount"), lambda text: _mount(caller, text), "mount")
    yield from _each("tmpfs", every(options, "tmpfs"), tmpfs, "volume")


def _target(text: str) -> str:
    if not text.startswith("/"):
        raise ValueError(text)
    return os.path.normpath(text)


def _source(caller: Caller, text: str) -> str | None:
    path = os.path.normpath(os.path.join(caller.cwd, text))
    return None if COMPUTED in path else path


def _volume(caller: Caller, text: str) -> Mount:
    source, *rest = text.split(":")
    if not rest:
        return Mount(_target(source))
    if len(rest) > 2 or not source:
        raise ValueError(text)
    target, read_only = _target(rest[0]), "ro" in "".join(rest[1:]).split(",")
    if source.startswith(("/", ".")):
        return Mount(target, _source(caller, source), read_only, created=caller.tool != "podman")
    if "/" in source:  # no name of a volume
        raise ValueError(text)
    return Mount(target, read_only=read_only, volume=source)


def _mount(caller: Caller, text: str) -> Mount:
    pairs = [field.partition("=") for field in next(csv.reader([text.replace("\n", " ").replace("\r", " ")]), [])]
    fields = {name.lower(): value if equals else "true" for name, equals, value in pairs}
    target = _target(fields.get("target") or fields.get("dst") or fields.get("destination") or fields.get("dest", ""))
    source = fields.get("source") or fields.get("src")
    read_only = fields.get("readonly", fields.get("ro")) in ("true", "1")
    if fields.get("type") == "bind" and source:
        return Mount(target, _source(caller, source), read_only, created="bind-create-src" in fields)
    if fields.get("type") == "tmpfs":
        return Mount(target, size=values.size(fields.get("tmpfs-size", "0")) or float("inf"))
    return Mount(target, read_only=read_only, volume=source if fields.get("type", "volume") == "volume" else None)


def tmpfs(text: str) -> Mount:
    """`/dev/shm:rw,size=16g`. Without a size in bytes, it is a share of the host's memory."""
    target, _, settings = text.partition(":")
    sizes = [each.removeprefix("size=") for each in settings.split(",") if each.startswith("size=") and "%" not in each]
    return Mount(_target(target), size=(values.size(sizes[-1]) if sizes else 0) or float("inf"))
