"""The containers of `kubectl apply -f`."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host.container import Container
from mxpreflight.invocation.containers import VERBS, documents, pods, values
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.nodes import Value
from mxpreflight.invocation.containers.options import OptionTable, every, last
from mxpreflight.invocation.containers.pods import PodTemplate
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

MOST_FILES = 256  # with the folders that are searched
ENDINGS = (".yaml", ".yml", ".json")
OPTIONS = OptionTable(  # verbatim
    "f/filename= k/kustomize= R/recursive n/namespace= l/selector= o/output= s/server= v= as= as-group= context= "
    "cluster= user= token= kubeconfig= request-timeout= cache-dir= certificate-authority= client-certificate= "
    "client-key= insecure-skip-tls-verify all dry-run validate force force-conflicts server-side overwrite prune wait "
    "record save-config cascade field-manager= grace-period= timeout= prune-allowlist= h/help"
)
# Where each kind of workload has its pod's spec.
SPECS = {
    "Pod": ("spec",),
    "CronJob": ("spec", "jobTemplate", "spec", "template", "spec"),
    **dict.fromkeys(
        ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ReplicationController", "Job"),
        ("spec", "template", "spec"),
    ),
}


def containers(caller: Caller, words: Sequence[str]) -> list[Container | Trouble]:
    """`words` follow `kubectl`."""
    if not any(word.startswith(("-f", "--filename", "-k", "--kustomize", "-Rf")) for word in words):
        return []
    options, operands = OPTIONS.split(words)
    if not operands or operands[0] not in VERBS["kubectl"] or every(options, "help"):
        return []
    if every(options, "kustomize"):
        raise Unknown(
            say("a kustomization is not built here; pipe `kubectl kustomize` into `mxpreflight -- kubectl apply -f -`")
        )
    if every(options, "selector"):
        raise Unknown(say("--selector chooses among the objects, which mxpreflight does not follow"))
    named = [each for text in every(options, "filename") for each in text.split(",")]
    paths = _files(caller, named, recursive=last(options, "recursive") == "true")
    objects = [
        each for path in paths for top in documents.load(caller, path, unique_keys=False) for each in _objects(top)
    ]
    if not objects:
        raise refusal("no-objects", None)
    strict = not any(word.startswith("--validate=") and word[11:] not in ("true", "strict") for word in words)
    config_maps, links = _config_maps(objects), _links(objects)
    found: list[Container | Trouble] = []
    for each in objects:
        if _makes_pods_its_own_way(each):
            found.append(Trouble("not-followed", case="kind", place=each.place, kind=shown(each.at("kind").text())))
        namespace = each.at("metadata", "namespace").text()
        for pod in _templates(each, config_maps.get(namespace, {})):
            found += pods.containers(pod._replace(strict=strict, links=links.get(namespace, {})))
    return found


def _files(caller: Caller, named: Sequence[str], *, recursive: bool) -> list[str]:
    if any("://" in each for each in named):
        raise Unknown(say("its manifest is not on this machine"))
    waiting, found = [(each if each == "-" else caller.path(each), True) for each in named], []
    for path, given in waiting:
        if len(waiting) > MOST_FILES:
            raise Unknown(say("it names more than the {most} files that mxpreflight reads", most=MOST_FILES))
        is_folder = path != "-" and caller.host.kind(path) == "folder"
        if is_folder and (given or recursive):
            names = [name for name in caller.host.names(path) if recursive or name.endswith(ENDINGS)]
            waiting += [(f"{path}/{name}", False) for name in names]
        elif not is_folder and (given or path.endswith(ENDINGS)):
            found.append(path)
    return found


def _objects(top: Value) -> Iterator[Value]:
    for key in ("apiVersion", "kind"):
        if top.entries() and not top.at(key).text():
            raise refusal("no-kind", top.place, key=key)
    if top.at("kind").text().endswith("List") and top.at("items").given:
        yield from top.at("items").items()
    else:
        yield top


def _config_maps(objects: Sequence[Value]) -> dict[str, dict[str, Value]]:
    """Their data, by namespace and name."""
    found: dict[str, dict[str, Value]] = {}
    for each in objects:
        if each.at("kind").text() == "ConfigMap" and not each.at("binaryData").given:
            metadata = each.at("metadata")
            found.setdefault(metadata.at("namespace").text(), {})[metadata.at("name").text()] = each.at("data")
    return found


def _links(objects: Sequence[Value]) -> dict[str, dict[str, str]]:
    """By namespace. A Service named `vllm` sets VLLM_PORT, which vLLM reads as a setting of its own."""
    found: dict[str, dict[str, str]] = {}
    for each in objects:
        if (each.at("apiVersion").text(), each.at("kind").text()) != ("v1", "Service"):
            continue
        spec, metadata = each.at("spec"), each.at("metadata")
        if spec.at("clusterIP").text() != "None" and spec.at("type").text() != "ExternalName":
            name = metadata.at("name").text().upper().replace("-", "_")
            for port in spec.at("ports").items()[:1]:
                address = f"tcp://CLUSTER-IP:{port.at('port').text()}"
                found.setdefault(metadata.at("namespace").text(), {})[f"{name}_PORT"] = address
    return found


def _templates(workload: Value, config_maps: Mapping[str, Value]) -> Iterator[PodTemplate]:
    kind, name = workload.at("kind").text(), workload.at("metadata", "name").text() or workload.at("kind").text()
    if _is_built_in(workload):
        claims = _claims(workload.at("spec")) if kind == "StatefulSet" else ()
        # A StatefulSet's pods are often the nodes of one launch.
        nodes = _count(workload.at("spec", "replicas")) if kind == "StatefulSet" else 1
        yield PodTemplate(name, workload.at(*SPECS[kind]), config_maps, claims, nodes=nodes)
    elif kind == "LeaderWorkerSet":
        yield from _of_group(name, workload.at("spec", "leaderWorkerTemplate"), config_maps)


def _is_built_in(workload: Value) -> bool:
    return workload.at("kind").text() in SPECS and "." not in workload.at("apiVersion").text()  # Volcano has a Job too


def _makes_pods_its_own_way(workload: Value) -> bool:
    known = _is_built_in(workload) or workload.at("kind").text() in ("LeaderWorkerSet", "CustomResourceDefinition")
    return not known and _holds_containers(workload)


def _of_group(name: str, group: Value, config_maps: Mapping[str, Value]) -> Iterator[PodTemplate]:
    """The variables are those of kubernetes-sigs/lws, api/leaderworkerset/v1."""
    size = _count(group.at("size"))
    env = {"LWS_LEADER_ADDRESS": COMPUTED, "LWS_GROUP_SIZE": str(size), "LWS_WORKER_INDEX": COMPUTED}
    workers = PodTemplate(name, group.at("workerTemplate", "spec"), config_maps, _claims(group), env, size)
    if not group.at("leaderTemplate").given:
        yield workers
        return
    leader = group.at("leaderTemplate", "spec")
    yield workers._replace(name=f"{name}/leader", spec=leader, env=env | {"LWS_WORKER_INDEX": "0"})
    if size > 1:
        yield workers._replace(name=f"{name}/worker")


def _count(value: Value) -> int:
    return value.parsed(values.integer, "number") or 1


def _claims(spec: Value) -> tuple[str, ...]:
    return tuple(each.at("metadata", "name").text() for each in spec.at("volumeClaimTemplates").items())


def _holds_containers(value: Value) -> bool:
    if isinstance(value.content, dict):
        return "containers" in value.content or any(map(_holds_containers, value.content.values()))
    return isinstance(value.content, list) and any(map(_holds_containers, value.content))


def secrets_in(caller: Caller, text: str) -> list[str]:
    """What the Secrets hold in a manifest that a script writes, and so has in its own text."""
    with contextlib.suppress(Rejected, Unknown):
        tops = documents.load(caller._replace(stdin=text), "-", unique_keys=False)
        secrets = [each for top in tops for each in _objects(top) if each.at("kind").text() == "Secret"]
        return [
            value.text()
            for each in secrets
            for key in ("data", "stringData")
            for value in each.at(key).entries().values()
        ]
    return []
