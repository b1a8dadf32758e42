"""The containers of a pod's template."""

import os
import re
from collections.abc import Iterator, Mapping

from mxpreflight.host.container import CardRequest, Container, Mount, Sharing
from mxpreflight.invocation.containers import values
from mxpreflight.invocation.containers.caller import refusal
from mxpreflight.invocation.containers.nodes import Value
from mxpreflight.invocation.process import MAX_EXPANDED, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

# The fields of core/v1 Container.
KEYS = (  # verbatim
    "args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy "
    "resources restartPolicy restartPolicyRules securityContext startupProbe stdin stdinOnce terminationMessagePath "
    "terminationMessagePolicy tty volumeDevices volumeMounts workingDir"
)
WHOLE_CARDS = r"[\w.-]+/(gpu|npu)|huawei\.com/([Aa]scend-?(910|310|1980|950)[A-Za-z0-9]*)"
REFERENCE = r"\$\$|\$\(([^()]{1,256})\)"
SHARES = r"(?i)[\w.-]+/.*([gntxh]pu|mig-|ascend|vcore|vmemory|gaudi|neuron|mlu|dcu).*"
# Kubernetes reads YAML 1.1, where these are numbers or truths unless they are quoted.
NUMBER = r"[-+]?(\d[\d_]*(\.\d*)?|\.\d+)([eE][-+]?\d+)?|0x[\da-fA-F]+"
TRUTHS = "y Y yes Yes YES n N no No NO on On ON off Off OFF true True TRUE false False FALSE"
UNITS = {
    **{unit: 1000.0**power for power, unit in enumerate(("n", "u", "m", "", "k", "M", "G", "T", "P", "E"), -3)},
    **{unit: 1024.0**power for power, unit in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi", "Ei"), 1)},
}


class PodTemplate(NamedTuple):
    name: str
    spec: Value
    config_maps: Mapping[str, Value]  # the `data` of those that are applied with it
    claims: tuple[str, ...] = ()  # volumes that its workload adds
    env: Mapping[str, str] = {}  # what its controller sets
    nodes: int = 1
    links: Mapping[str, str] = {}  # the variables that the kubelet sets for the Services that are applied with it
    strict: bool = True  # unknown fields are refused


def quantity(text: str) -> float:
    match = re.fullmatch(
        r"([-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?)([A-Za-z]*)", text.strip(), re.ASCII
    )
    if not match or match[2] not in UNITS:
        raise ValueError(text)
    return float(match[1]) * UNITS[match[2]]


def containers(pod: PodTemplate) -> list[Container]:
    """Without the init containers, which start no server."""
    every = pod.spec.at("containers").items()
    return [_container(pod, each, alone=len(every) == 1) for each in every]


def _container(pod: PodTemplate, settings: Value, *, alone: bool) -> Container:
    if pod.strict and (slip := settings.misspelt(KEYS.split())):
        raise slip
    at, spec, security = settings.at, pod.spec, settings.at("securityContext")
    env, variables_doubt = _variables(pod, settings)
    memory = at("resources", "limits", "memory").parsed(quantity, "quantity")
    mounts = tuple(_mounts(pod, settings))
    cards, cards_doubt = _cards(settings, env, mounts)
    network: Sharing = "own" if alone and not spec.at("initContainers").given else "other"
    return Container(
        name=shown(pod.name if alone else f"{pod.name}/{at('name').text()}"),
        form="pod",
        tool="kubectl",
        place=settings.place,
        image=at("image").text(),
        entrypoint=tuple(_expanded(_string(each), env) for each in at("command").items()) or None,
        command=tuple(_expanded(_string(each), env) for each in at("args").items()),
        env=env,
        workdir=at("workingDir").text() or None,
        user=security.at("runAsUser").text() or spec.at("securityContext", "runAsUser").text(),
        privileged=security.at("privileged").truth(),
        capabilities=frozenset(map(values.capability, security.at("capabilities", "add").texts())),
        cards=cards,
        ipc="host" if spec.at("hostIPC").truth() else "own",
        memory=int(memory) if memory else None,
        network="host" if spec.at("hostNetwork").truth() else network,
        mounts=mounts,
        local=False,
        nodes=pod.nodes,
        cards_doubt=cards_doubt,
        variables_doubt=variables_doubt,
    )


def _string(value: Value) -> str:
    if value.plain and (re.fullmatch(NUMBER, value.text()) or value.text() in TRUTHS.split()):
        raise value.wrong("quoted")
    return value.text()


def _expanded(text: str, env: Mapping[str, str]) -> str:
    """`$(NAME)`. One that is not defined stays, as `$(hostname)` does for a shell, but a webhook may yet define it."""

    def value(reference: re.Match[str]) -> str:
        if reference[0] == "$$":
            return "$"
        return env.get(reference[1], COMPUTED if re.fullmatch(r"[A-Z][A-Z0-9_]*", reference[1]) else reference[0])

    pieces = re.finditer(REFERENCE, text)
    if sum(len(value(each)) for each in pieces) > MAX_EXPANDED:
        return COMPUTED
    return re.sub(REFERENCE, value, text)


def _variables(pod: PodTemplate, settings: Value) -> tuple[dict[str, str], str | None]:
    enabled = pod.spec.at("enableServiceLinks")
    links = pod.links if enabled.truth() or not enabled.given else {}
    env, doubt = {**links, **pod.env}, None
    for source in settings.at("envFrom").items():
        if data := pod.config_maps.get(source.at("configMapRef", "name").text()):
            env |= {source.at("prefix").text() + name: each.text() for name, each in data.entries().items()}
        else:
            doubt = say("envFrom adds variables that are not seen")
    for entry in settings.at("env").items():
        name, source = entry.at("name").text(), entry.at("valueFrom")
        reference = source.at("configMapKeyRef")
        data = pod.config_maps.get(reference.at("name").text())
        if data and (held := data.at(reference.at("key").text())).given:
            env[name] = held.text()
        else:
            env[name] = COMPUTED if source.given else _expanded(_string(entry.at("value")), env)
    return env, doubt


def _cards(settings: Value, env: Mapping[str, str], mounts: tuple[Mount, ...]) -> tuple[CardRequest | None, str | None]:
    resources = settings.at("resources")
    limits, requests = (_amounts(resources.at(key)) for key in ("limits", "requests"))
    for name, amount in requests.items():
        if "/" in name and "kubernetes.io/" not in name and limits.get(name) != amount:
            raise refusal("request-without-limit", resources.at("requests", name).place, name=shown(name))
    whole = [name for name in limits if re.fullmatch(WHOLE_CARDS, name) and limits[name]]
    shares = [name for name in limits if re.fullmatch(SHARES, name) and name not in whole and limits[name]]
    cards = CardRequest(whole[0], amount=int(limits[whole[0]])) if len(whole) == 1 else None
    if shares or whole[1:]:
        return cards, say("it asks for {names}, which is not counted in cards", names=shown(", ".join(shares or whole)))
    return cards, _other_cards(settings, env, mounts)


def _other_cards(settings: Value, env: Mapping[str, str], mounts: tuple[Mount, ...]) -> str | None:
    """Why it may get cards that it does not ask for."""
    if settings.at("resources", "claims").given:
        return say("a resource claim may give it cards")
    if settings.at("securityContext", "privileged").truth():
        return say("a privileged container may see every card of its node")
    if {"NVIDIA_VISIBLE_DEVICES", "ASCEND_VISIBLE_DEVICES"} & env.keys():
        return say("its variables may tell the runtime to give it cards")
    if any(re.match(r"/dev(?!/(shm|infiniband))(/|$)", each.target) for each in mounts):
        return say("it mounts devices of its node")
    return None


def _amounts(listed: Value) -> dict[str, float]:
    return {name: value.parsed(quantity, "quantity") or 0 for name, value in listed.entries().items()}


def _mounts(pod: PodTemplate, settings: Value) -> Iterator[Mount]:
    volumes = {each.at("name").text(): each for each in pod.spec.at("volumes").items()}
    for entry in settings.at("volumeMounts").items():
        name, target = entry.at("name").text(), os.path.normpath(f"/{entry.at('mountPath').text().lstrip('/')}")
        if name not in volumes and name not in pod.claims:
            doubt = say("a controller or a webhook may add it") if pod.env or COMPUTED in name else None
            raise refusal("undefined", entry.place, case="volume", remedy="volume", name=shown(name), doubt=doubt)
        volume, mount = (
            volumes.get(name, Value(None, entry.place)),
            Mount(target, read_only=entry.at("readOnly").truth()),
        )
        if volume.at("emptyDir", "medium").text() == "Memory":
            yield mount._replace(size=volume.at("emptyDir", "sizeLimit").parsed(quantity, "quantity") or float("inf"))
        elif (data := pod.config_maps.get(volume.at("configMap", "name").text())) and not entry.at("subPathExpr").given:
            yield mount._replace(
                texts=_files(data, volume.at("configMap", "items"), target, entry.at("subPath").text())
            )
        else:
            yield mount


def _files(data: Value, items: Value, target: str, part: str) -> dict[str, str]:
    keys = {each.at("path").text(): each.at("key").text() for each in items.items()} or {
        key: key for key in data.entries()
    }
    inside = {os.path.relpath(f"/{path}", f"/{part}"): data.at(key).text() for path, key in keys.items()}
    return {os.path.normpath(f"{target}/{path}"): text for path, text in inside.items() if not path.startswith("../")}
