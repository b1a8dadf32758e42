import json

import pytest
import yaml

from support import REPO
from support.containers import described, problems

APPLY = "kubectl -n serving apply -f chat.yaml"
CHAT = """\
apiVersion: apps/v1
kind: Deployment
metadata: {name: chat}
spec:
  template:
    spec:
      volumes:
        - {name: shm, emptyDir: {medium: Memory, sizeLimit: 16Gi}}
        - {name: config, configMap: {name: settings}}
      containers:
        - name: vllm
          image: img
          command: [vllm, serve, /models/m]
          args: [-tp, "$(TP)"]
          env:
            - {name: TP, value: "4"}
          resources: {limits: {metax-tech.com/gpu: 4, memory: 200Gi}}
          volumeMounts: [{name: shm, mountPath: /dev/shm}, {name: config, mountPath: /config}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  TP: "8"
  vllm.yaml: |
    tensor-parallel-size: 8
  lmcache.yaml: |
    max_local_cpu_size: 100
"""
TP = '{name: TP, value: "4"}'
GROUP = """\
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: big}
spec:
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        hostIPC: true
        containers:
          - name: w
            image: img
            command: [sh, -c, "python3 -m sglang.launch_server --model-path /m --tp 16 --host 0.0.0.0
              --nnodes $(LWS_GROUP_SIZE) --node-rank $(LWS_WORKER_INDEX) --dist-init-addr $(LWS_LEADER_ADDRESS):5000"]
            resources: {limits: {nvidia.com/gpu: 8}}
"""


def apply(machine, text):
    machine.write("/work/chat.yaml", text)
    return problems(machine, APPLY)


def test_a_sound_manifest_is_quiet_on_a_laptop_and_on_a_busy_host(machine):
    machine.memory(8)
    assert apply(machine, CHAT) == {}
    machine.metax(cards=1, used={0: 65000}).tcp_listener(8000)
    assert apply(machine, CHAT) == {}
    assert machine.check(APPLY).coverage.extent == "partial"


@pytest.mark.parametrize(
    ("old", "new", "expected", "fix"),
    [
        ('"4"', '"8"', "fail gpu.requested.too-few", "Set metax-tech.com/gpu to 8"),
        (TP, "{name: TP, valueFrom: {configMapKeyRef: {name: settings, key: TP}}}", "fail gpu.requested.too-few", "8"),
        ('[-tp, "$(TP)"]', "[--config, /config/vllm.yaml]", "fail gpu.requested.too-few", "8"),
        ("metax-tech.com/gpu: 4, ", "", "warn gpu.requested.none", "resources.limits"),
        ("{name: shm, mountPath: /dev/shm}, ", "", "warn limits.shm.low", "emptyDir"),
        ("[vllm, serve, /models/m]", "[vllm serve /models/m]", "fail launch.container.one-word", "an item"),
        ('"4"', "4", "fail launch.container.shape", "quotes"),
        ("200Gi", "200GB", "fail launch.container.value", "64Gi"),
        ("volumeMounts", "volumemounts", "fail launch.container.unknown-key", "volumeMounts"),
        ("{name: shm, m", "{name: dshm, m", "fail launch.container.undefined", "volumes"),
        ("limits", "requests", "fail launch.container.request-without-limit", "limits"),
        ("kind: Deployment\n", "", "fail launch.container.no-kind", "Add"),
        ("image: img", "image: {{ .Values.image }}", "fail launch.container.not-yaml", "helm template"),
    ],
)  # fmt: skip
def test_one_fault_is_one_finding(machine, old, new, expected, fix):
    found = apply(machine, CHAT.replace(old, new))
    assert list(found) == [expected]
    assert fix in found[expected].fix


def test_a_pool_is_held_against_the_limit(machine):
    connector = json.dumps({"kv_connector": "LMCacheConnectorV1", "kv_role": "kv_both"})
    text = CHAT.replace('"$(TP)"', f"'4', --kv-transfer-config, '{connector}'")
    found = apply(machine, text.replace(TP, "{name: LMCACHE_CONFIG_FILE, value: /config/lmcache.yaml}"))
    assert "resources.limits.memory to 449Gi" in found["warn memory.pinned.too-large"].fix  # its model is not seen
    assert "IPC_LOCK" in found["warn limits.memlock.below-a-pool"].fix


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('value: "8"', "valueFrom: {secretKeyRef: {name: s, key: k}}"),
        ("image: img", "image: img\n          securityContext: {privileged: true}"),
        ("metax-tech.com/gpu", "metax-tech.com/sgpu"),
        ('"$(TP)"', '"$(TP)", --distributed-executor-backend, ray'),
        ("apps/v1\nkind: Deployment", "ray.io/v1\nkind: RayCluster"),
    ],
)
def test_what_the_manifest_leaves_open_never_fails(machine, old, new):
    found = apply(machine, CHAT.replace('"4"', '"8"').replace(old, new))
    assert [name for name in found if name.startswith("fail")] == []


def test_a_leader_worker_set_shares_its_ranks(machine):
    assert apply(machine, GROUP) == {}
    assert "fail gpu.requested.too-few" in apply(machine, GROUP.replace("gpu: 8", "gpu: 4"))


def test_a_group_under_ray_is_quiet_only_if_its_cards_suffice(machine):
    head, _, _ = GROUP.partition('"python3')
    text = (
        head + '"bash /start-ray.sh; vllm serve /m -tp 8 -pp 2"]\n            resources: {limits: {nvidia.com/gpu: 8}}'
    )
    assert apply(machine, text) == {}
    assert list(apply(machine, text.replace("gpu: 8", "gpu: 4"))) == ["warn gpu.requested.too-few"]


def test_a_service_named_vllm_sets_the_engines_own_variable(machine):
    text = CHAT + "---\n{apiVersion: v1, kind: Service, metadata: {name: vllm}, spec: {ports: [{port: 80}]}}\n"
    ((name, finding),) = apply(machine, text).items()
    assert "env.values" in name and "enableServiceLinks" in finding.fix
    assert apply(machine, text.replace("      volumes:", "      enableServiceLinks: false\n      volumes:")) == {}
    assert apply(machine, text.replace("{name: vllm}", "{name: chat}")) == {}


def test_folders_lists_and_json(machine):
    deployment = next(yaml.safe_load_all(CHAT))
    machine.write("/work/all/a.json", json.dumps({"apiVersion": "v1", "kind": "List", "items": [deployment]}))
    machine.write("/work/all/README.md", "{")
    machine.write("/work/all/more/b.yml", GROUP)
    assert [each.name for each in described(machine, "kubectl create -f all")[0]] == ["chat"]
    assert [each.name for each in described(machine, "kubectl apply -R --filename=all")[0]] == ["chat", "big"]
    assert described(machine, "kubectl create namespace serving") == ([], [])


@pytest.mark.parametrize("words", ["-k .", "-f https://example.com/a.yaml", "--brand-new -f chat.yaml"])
def test_what_is_not_followed_is_unknown(machine, words):
    assert list(problems(machine, f"kubectl apply {words}")) == ["unknown launch.container.not-followed"]


@pytest.mark.parametrize("command", ["kubectl apply -f kubernetes.yaml", "docker compose -f compose.yaml up"])
def test_our_own_examples_are_quiet(host, command):
    host.model("/data/models/Qwen3-32B")
    for path in (REPO / "deploy").glob("*.yaml"):
        host.write(f"/work/{path.name}", path.read_text())
    assert problems(host, command) == {}
    assert host.check(command).facts["launch"]["tp"] == 2
