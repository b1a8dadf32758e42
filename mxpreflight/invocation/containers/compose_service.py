"""The container of one Compose service."""

import os
import re
from collections.abc import Iterator, Mapping

from mxpreflight.host import manifests
from mxpreflight.host.container import CardRequest, Container, Mount, Published
from mxpreflight.invocation.containers import docker, dotenv, values
from mxpreflight.invocation.containers.caller import refusal
from mxpreflight.invocation.containers.compose_files import ComposeService, Project
from mxpreflight.invocation.containers.nodes import Value
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

# Of the Compose Specification's schema, as Compose 5.5 holds it.
KEYS = (  # verbatim
    "annotations attach blkio_config build cap_add cap_drop cgroup cgroup_parent command configs container_name "
    "cpu_count cpu_percent cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset credential_spec "
    "depends_on deploy develop device_cgroup_rules devices dns dns_opt dns_search domainname entrypoint env_file "
    "environment expose extends external_links extra_hosts gpus group_add healthcheck hostname image init ipc "
    "isolation label_file labels links logging mac_address mem_limit mem_reservation mem_swappiness memswap_limit "
    "models network_mode networks oom_kill_disable oom_score_adj pid pids_limit platform ports post_start pre_start "
    "pre_stop privileged profiles provider pull_policy pull_refresh_after read_only restart runtime scale secrets "
    "security_opt shm_size stdin_open stop_grace_period stop_signal storage_opt sysctls tmpfs tty ulimits "
    "use_api_socket user userns_mode uts volumes volumes_from working_dir"
)
NO_TEXT = r"[-+]?(\d+\.?\d*|\.\d+)|true|false"  # to YAML, unless it is quoted. 0.0.0.0 is a text
_PIECE = re.compile(
    r"""(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\;&|<>]+)|(?P<end>[;&|<>])|(?P<open>.)""", re.S
)


def container(name: str, service: ComposeService, *, local: bool) -> Container:
    settings, project = service
    at, limits = settings.at, settings.at("deploy", "resources", "limits")
    if slip := settings.misspelt(KEYS.split()):
        raise slip
    if not (at("image").text() or at("build").given or at("provider").given):
        raise refusal("no-image", settings.place, case="service", remedy="service", name=shown(name))
    devices = [_device(each) for each in at("devices").items()]
    nodes = [each.parsed(values.device, "device") for each in devices if not values.is_cdi(each.text())]
    memory = _positive(limits.at("memory"), "size") or _positive(at("mem_limit"), "size")
    return Container(
        name=shown(name),
        form="compose",
        tool=project.caller.tool,
        place=settings.place,
        image=at("image").text() or name,
        entrypoint=_words(at("entrypoint")) if at("entrypoint").given else None,
        command=_words(at("command")),
        env=_variables(settings, project),
        workdir=at("working_dir").text() or None,
        user=at("user").text(),
        groups=at("group_add").texts(),
        privileged=at("privileged").truth(),
        capabilities=frozenset(map(values.capability, at("cap_add").texts())),
        devices=dict(filter(None, nodes)),
        any_device=at("device_cgroup_rules").given,
        cards=docker.cards_by_cdi([each.text() for each in devices]) or _cards(settings),
        runtime=at("runtime").text() or None,
        ulimits={limit: _ulimit(value) for limit, value in at("ulimits").entries().items()},
        ipc=values.ipc(at("ipc").text()),
        shm=_positive(at("shm_size"), "size"),
        memory=memory,
        pids=_positive(limits.at("pids"), "number") or _positive(at("pids_limit"), "number"),
        network=values.network(at("network_mode").text()),
        own_names=any(at(key).given for key in ("hostname", "extra_hosts", "dns", "dns_search")),
        published=tuple(dict.fromkeys(port for each in at("ports").items() for port in _ports(each))),
        mounts=tuple({mount.target: mount for mount in _mounts(settings, project)}.values()),
        local=local,
        replaces=True,
        files_doubt=_files_doubt(settings),
        doubt=say("volumes_from adds mounts that are not seen") if at("volumes_from").given else None,
    )


def _positive(value: Value, form: str) -> int | None:
    return max(value.parsed(values.size if form == "size" else values.integer, form) or 0, 0) or None


def _files_doubt(settings: Value) -> str | None:
    if settings.at("depends_on").entries() or settings.at("pre_start").given:
        return say("what Compose starts before it may write to its mounts")
    return None


def _words(value: Value) -> tuple[str, ...]:
    """A text is split with a shell's quotes, but no shell runs it: it ends at the first `;`, `&`, `|`, `<` or `>`."""
    if not isinstance(value.content, str):
        if any(item.plain and re.fullmatch(NO_TEXT, item.text()) for item in value.items()):
            raise value.wrong("quoted")
        return value.texts()
    words: list[str] = []
    word: str | None = None
    for piece in _PIECE.finditer(value.content):
        if piece["open"]:
            raise refusal("open-quote", value.place)
        if piece["end"]:
            word = None if piece[0] == ">" and word and word[0].isdecimal() else word  # as in `2>`
            break
        if piece[1]:
            words, word = words if word is None else [*words, word], None
        else:
            word = (word or "") + (
                piece[2] or re.sub(r"\\(.)", r"\1", piece[3] or "", flags=re.S) or piece[4] or piece[5] or ""
            )
    return tuple(words if word is None else [*words, word])


def _variables(settings: Value, project: Project) -> Mapping[str, str]:
    caller, given = project.caller, settings.at("environment").entries()
    own = {name: value.text() if value.given else project.variable(name) for name, value in given.items()}
    env: dict[str, str] = {}

    def lookup(name: str) -> str | None:
        value = project.variable(name)
        return own.get(name) or env.get(name) if value is None else value

    for entry in settings.at("env_file").items():
        long = isinstance(entry.content, dict)
        path = caller.path(entry.at("path").text() if long else entry.text())
        optional = long and entry.at("required").given and not entry.at("required").truth()
        if not optional or caller.host.kind(path):
            read = dotenv.literal if long and entry.at("format").text() == "raw" else dotenv.expanding
            env |= read(caller.text(manifests.env_file, path, entry.place), shown(path), lookup)
    return {name: value for name, value in (env | own).items() if value is not None}


def _device(entry: Value) -> Value:
    if not isinstance(entry.content, dict):
        return entry
    return entry._replace(content=":".join(filter(None, (entry.at("source").text(), entry.at("target").text()))))


def _cards(settings: Value) -> CardRequest | None:
    gpus = settings.at("gpus")
    if isinstance(gpus.content, str):
        return CardRequest("gpus")
    reserved = settings.at("deploy", "resources", "reservations", "devices").items()
    requests = [*gpus.items(), *reserved]
    if len(requests) != 1:
        return CardRequest("reservations.devices" if reserved else "gpus") if requests else None
    count, ids = requests[0].at("count"), requests[0].at("device_ids").texts()
    if count.given and ids:
        raise refusal("conflict", count.place, first="count", second="device_ids")
    if ids:
        listed = tuple(each.strip() for text in ids for each in text.split(","))
        return docker.cards_by_cdi(ids) or CardRequest("device_ids", ids=() if "all" in listed else listed)
    amount = None if count.text().lower() == "all" else _positive(count, "number")
    return CardRequest(f"count: {amount or 'all'}", amount=amount)


def _ulimit(value: Value) -> tuple[int, int]:
    pair = (value.at("soft"), value.at("hard")) if isinstance(value.content, dict) else (value, value)
    soft, hard = (each.parsed(values.integer, "number") for each in pair)
    if soft is None or hard is None:
        raise value.wrong("limit")
    return soft, hard


def _ports(entry: Value) -> list[Published]:
    if isinstance(entry.content, dict):
        address, outer, inner, protocol = (
            entry.at(key).text() for key in ("host_ip", "published", "target", "protocol")
        )
        entry = entry._replace(content=f"{address}:{outer}:{inner}/{protocol}")
    return [] if COMPUTED in entry.text() else entry.parsed(values.ports, "port") or []


def _mounts(settings: Value, project: Project) -> Iterator[Mount]:
    for entry in settings.at("volumes").items():
        mount = _long_volume(entry) if isinstance(entry.content, dict) else _short_volume(entry)
        if mount.volume and mount.volume not in project.volumes:
            raise refusal("undefined", entry.place, case="volume", remedy="volume", name=shown(mount.volume))
        yield mount._replace(source=None) if COMPUTED in (mount.source or "") else mount
    yield from filter(None, (entry.parsed(docker.tmpfs, "volume") for entry in settings.at("tmpfs").items()))
    for entry in (*settings.at("configs").items(), *settings.at("secrets").items()):
        if isinstance(entry.content, dict) and entry.at("target").text().startswith("/"):
            yield Mount(os.path.normpath(entry.at("target").text()))


def _short_volume(entry: Value) -> Mount:
    source, *rest = entry.text().split(":")
    if "" in (source, *rest) or len(rest) > 2:
        raise refusal("value", entry.place, setting="volumes", text=shown(entry.text()), remedy="volume")
    if not rest:
        return Mount(os.path.normpath(source))
    target, read_only = os.path.normpath(rest[0]), "ro" in "".join(rest[1:]).split(",")
    if source.startswith("/") or COMPUTED in source:
        return Mount(target, source, read_only, created=True)
    return Mount(target, read_only=read_only, volume=source)


def _long_volume(entry: Value) -> Mount:
    kind, source = entry.at("type").text(), entry.at("source").text()
    mount = Mount(os.path.normpath(entry.at("target").text()), read_only=entry.at("read_only").truth())
    if kind == "bind":
        creates = entry.at("bind", "create_host_path")  # its default differs between releases
        return mount._replace(source=source, created=creates.truth() or not creates.given)
    if kind == "tmpfs":
        return mount._replace(size=_positive(entry.at("tmpfs", "size"), "size") or float("inf"))
    return mount._replace(volume=source if kind == "volume" and source and COMPUTED not in source else None)
