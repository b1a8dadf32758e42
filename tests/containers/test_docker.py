# ruff: noqa: E501
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.errors import Unknown
from mxpreflight.host import Host
from mxpreflight.invocation.containers import docker, run_line
from mxpreflight.invocation.containers.caller import Caller
from mxpreflight.trouble import Rejected
from support import GIB
from support.containers import METAX, described, problems

SERVER = "vllm serve /models/m -tp 4"
RUN = f"docker run {METAX}"
POOL = """-e LMCACHE_MAX_LOCAL_CPU_SIZE=100 img vllm serve /models/m -tp 4
    --kv-transfer-config '{"kv_connector":"LMCacheConnectorV1","kv_role":"kv_both"}'"""


@pytest.mark.parametrize(
    "command",
    [
        f"{RUN} img {SERVER}",
        f"sudo -u root /usr/bin/docker --log-level=warn container run -itd {METAX} img bash -c '{SERVER}'",
        f'podman run {METAX} --entrypoint \'["vllm","serve"]\' img /models/m -tp 4',
        f"nerdctl run {METAX} -w /models img vllm serve ./m -tp 4",
        f"docker run --privileged --ipc=host --net=host --mount type=bind,src=/data,dst=/models,ro img {SERVER}",
        f"{RUN} -p 80:8000 vllm/vllm-openai:v0.11.0 --model /models/m -tp 4",
        f"{RUN} vllm/vllm-openai --model /models/m -tp 4",
        f"{RUN} mirror.example:5000/vllm/vllm-openai:v0.21.0 /models/m -tp 4",
        f"{RUN} mine/vllm-openai {SERVER}",
        f"{RUN} --entrypoint /opt/mxpreflight/mxpreflight img exec -- {SERVER}",
        f"bash -c 'docker rm -f chat; {RUN} --name $(cat n) $(cat image) {SERVER}'",
    ],
)
def test_a_sound_line_is_quiet_and_partly_covered(host, command):
    report = host.check(command)
    assert report.status == "pass"
    assert (report.coverage.extent, report.facts["launch"]["cards"]) == ("partial", [0, 1, 2, 3])
    assert "packages" not in report.facts


@pytest.mark.parametrize(
    ("command", "expected", "fix"),
    [
        (f"docker run --device /dev/dri --ipc host -v /data:/models img {SERVER}", "fail gpu.devices.missing-node", "--device=/dev/mxcd"),
        (f"docker run -v /dev:/dev -v /data:/models img {SERVER}", "fail gpu.devices.refused-node", "--device=/dev/mxcd"),
        (f"docker run --ipc host -v /data:/models img {SERVER}", "warn gpu.devices.missing-node", "--device=/dev/dri"),
        (f"{RUN.replace('dri', 'dri/renderD130')} img {SERVER}", "fail gpu.count.too-few", "more cards"),
        (f"{RUN} -e CUDA_VISIBLE_DEVICES=0,1 img {SERVER}", "fail gpu.count.too-few-visible", "CUDA_VISIBLE"),
        (f"{RUN} img vllm serve /models/m -tp 6", "fail model.heads.attention", "4"),
        (f"{RUN} img vllm serve /models/other -tp 4", "fail model.files.absent", "ount"),
        (f"{RUN} img vllm serve /data/m -tp 4", "warn model.mount.not-mounted", "/models/m"),
        (f"{RUN} --shm-size 64m img {SERVER}", "warn limits.shm.low", "--shm-size=16g"),
        (f"{RUN} --ipc none img {SERVER}", "fail limits.shm.unwritable", "--shm-size"),
        (f"{RUN} --ulimit nofile=1024 img {SERVER}", "warn limits.files.low", "nofile"),
        (f"{RUN} --pids-limit 100 img {SERVER}", "warn limits.pids.low", "--pids-limit"),
        (f"{RUN} --cap-add ipc_lock -m 256g {POOL}", "fail memory.pinned.too-large", "--memory="),
        (f"{RUN} {POOL}", "warn limits.memlock.below-a-pool", "--ulimit memlock=-1"),
        (f"{RUN} -p 8000:8000 img {SERVER} --port 9000", "warn network.container.unpublished", "-p 9000:9000"),
        (f"{RUN} -p 30000:30000 img sglang serve --model-path /models/m --tp 4", "warn network.container.loopback", "0.0.0.0"),
        (f"{RUN} -e GLOO_SOCKET_IFNAME=bond0 img {SERVER}", "warn network.container.interface-of-the-host", "--network=host"),
        (f"{RUN} img {SERVER} --nnodes 2 --enforce-eager", "warn network.container.isolated", "--network=host"),
        (f"{RUN} --net host -e GLOO_SOCKET_IFNAME=eth7 img {SERVER}", "fail network.interfaces.gloo-absent", "bond0"),
        (f"{RUN} --entrypoint '{SERVER}' img", "fail launch.container.one-word", "--entrypoint"),
    ],
)  # fmt: skip
def test_one_fault_is_one_finding(host, command, expected, fix):
    found = problems(host, command)
    assert list(found) == [expected]
    assert fix in found[expected].fix


def test_a_port_far_into_a_long_range_is_not_called_unpublished(host):
    assert not problems(host, f"{RUN} -p 6000-9000:6000-9000 img {SERVER}")


@pytest.mark.parametrize(
    ("words", "rule"),
    [
        ("--shm-size 16x img", "value"),
        ("--ulimit memlock=unlimited img", "value"),
        ("--gpus device=0,1 img", "value"),
        ("-p 80000:80 img", "value"),
        ("-v /data:models img", "value"),
        ("--rm --restart always img", "conflict"),
        ("--rm", "no-image"),
        ("--name", "no-value"),
        ("--rm ' ' img", "image"),
        ("--privileged true/Image", "image"),
        ("--env-file /none.env img", "no-file"),
        ("--env-file /bad.env img", "variable-name"),
        ("--device /dev/none img", "no-device"),
        ("--mount type=bind,src=/none,dst=/m img", "no-source"),
    ],
)
def test_what_docker_would_refuse_fails(host, words, rule):
    host.write("/bad.env", "A=1\nexport B=2\n")
    assert list(problems(host, f"docker run {words}")) == [f"fail launch.container.{rule}"]


def test_the_installed_tool_decides_on_an_unknown_option(host):
    assert list(problems(host, "docker run --shm-sise 1g img")) == ["warn launch.container.unknown-option"]
    host.tool("docker run --help", "-v, --volume list\n --shm-size bytes\n --brand-new string")
    assert (
        problems(host, "docker run --shm-sise 1g img")["fail launch.container.unknown-option"].fix == "Write --shm-size"
    )
    assert list(problems(host, "docker run --brand-new 1 img")) == ["unknown launch.container.not-followed"]


@pytest.mark.parametrize(
    "command",
    [
        f"{RUN} img vllm serve /baked/in -tp 4 --chat-template examples/tool.jinja",
        f"{RUN} img bash -c 'cd /workspace && source env.sh && vllm serve $MODEL -tp $TP'",
        f"{RUN} img /opt/start.sh",
        f"{RUN} img --model /models/m -tp 6",
        f"{RUN} -v weights:/w img vllm serve /w/m -tp 4",
        f"{RUN} -e HF_HUB_OFFLINE=1 -v /work:/root/.cache img vllm serve Qwen/Qwen3-32B",
        f"{RUN} img {SERVER} --max-model-len 100000",
        f"{RUN} vllm/vllm-openai:v0.6.0 --model /models/m -tp 6",
        f"{RUN} img bash -c 'ray start --head; vllm serve /models/m -tp 8 -pp 2'",
        f"{RUN} --shm-size 16Gi img {SERVER}",
        "bash -c 'mkdir /new; podman run -v /new:/new img'",
        f"docker -H ssh://other run --device /dev/none -v /none:/models img {SERVER}",
        f"bash -c 'docker run $(cat options) -v /data:/models img {SERVER}'",
    ],
)
def test_what_the_image_or_the_shell_may_supply_never_fails(host, command):
    assert [name for name in problems(host, command) if name.startswith("fail")] == []


def test_a_hub_id_is_found_in_a_mounted_cache(host):
    host.model(f"/cache/hub/models--Qwen--Q/snapshots/{'a' * 40}")
    host.write("/cache/hub/models--Qwen--Q/refs/main", "a" * 40)
    command = f"{RUN} -e HF_HUB_OFFLINE=1 -v /cache:/root/.cache/huggingface img vllm serve Qwen/Q -tp 6"
    assert list(problems(host, command)) == ["fail model.heads.attention"]


def test_a_link_is_followed_as_the_container_would(host):
    host.model("/nfs/big")
    host.path("/data/big").symlink_to("../nfs/big")
    assert list(problems(host, f"{RUN} img vllm serve /models/big -tp 6")) == ["warn model.mount.link-leads-out"]
    assert list(problems(host, f"{RUN} -v /nfs:/nfs img vllm serve /models/big -tp 6")) == [
        "fail model.heads.attention"
    ]


def test_only_podman_gives_a_capability_to_another_user(host):
    line = f"run {METAX} -u 7 --cap-add IPC_LOCK {POOL}"
    assert list(problems(host, f"docker {line}")) == ["warn limits.memlock.below-a-pool"]
    assert problems(host, f"podman {line}") == {}


def test_a_missing_source_becomes_an_empty_folder(host):
    assert list(problems(host, f"{RUN} -v /typo:/m img vllm serve /m")) == ["fail model.files.empty"]


def test_a_published_port_must_be_free_on_the_host_but_not_the_inner_one(host):
    host.tcp_listener(8000)
    assert list(problems(host, f"{RUN} -p 8000:8000 img {SERVER}")) == ["fail network.published.taken"]
    assert problems(host, f"{RUN} -p 8001:8000 img {SERVER}") == {}


def test_each_address_that_a_port_is_published_at_must_be_free(host):
    host.tcp_listener(8000, "127.0.0.1")
    command = f"{RUN} -p 127.0.0.1:8000:8000 -p 127.0.0.2:8000:8000 img {SERVER}"
    assert list(problems(host, command)) == ["fail network.published.taken"]


def test_scripts_on_both_sides_are_followed(host):
    host.write("/data/serve.sh", "#!/bin/bash\nexec vllm serve /models/m -tp $TP\n").chmod(0o755)
    host.write("/work/run.sh", f"set -e\nTP=$1\n{RUN} \\\n  -e TP=$TP img /models/serve.sh\n")
    assert problems(host, "bash run.sh 4") == {}
    assert list(problems(host, "bash run.sh 6")) == ["fail model.heads.attention"]


def test_a_shell_gets_the_checks_of_a_machine(host):
    command = "docker run -it --device /dev/dri --ipc host --ulimit memlock=-1 img bash"
    assert list(problems(host, command)) == ["fail gpu.devices.missing-node"]
    assert host.check(command).coverage.extent == "machine"


def test_rdma_needs_its_nodes(host):
    host.rdma_device("mlx5_0")
    command = f"{RUN} --net host --ulimit memlock=-1 {{}} img {SERVER}"
    assert problems(host, command.format("--device /dev/infiniband"), "--no-probes --require rdma") == {}
    found = problems(host, command.format(""), "--no-probes --require rdma")
    assert any("/dev/infiniband" in each.fix for each in found.values())


@pytest.mark.parametrize(
    ("options", "cards"),
    [
        ("--gpus all", [0, 1]),
        ("--gpus '\"device=2,3\"'", [2, 3]),
        ("--device nvidia.com/gpu=1 --device nvidia.com/gpu=GPU-3abc", [1, 3]),
        ("--runtime nvidia -e NVIDIA_VISIBLE_DEVICES=1,2", [1, 2]),
    ],
)
def test_nvidia_cards_come_from_the_runtime(nvidia_host, options, cards):
    command = f"docker run {options} --ipc host -v /data:/models vllm/vllm-openai /models/m -tp 2"
    assert problems(nvidia_host, command) == {}
    assert nvidia_host.check(command).facts["launch"]["cards"] == cards


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "fail gpu.devices.missing-node"),
        ("--gpus 1", "fail gpu.count.too-few"),
        ("--gpus 6", "fail gpu.inventory.beyond-the-host"),
        ("--gpus device=7", "fail gpu.inventory.beyond-the-host"),
    ],
)
def test_nvidia_cards_that_are_not_given(nvidia_host, options, expected):
    command = f"docker run {options} --ipc host -v /data:/models vllm/vllm-openai /models/m -tp 2"
    assert list(problems(nvidia_host, command)) == [expected]


def test_the_defaults_of_the_daemon_count(nvidia_host):
    nvidia_host.write("/etc/docker/daemon.json", '{"default-runtime": "nvidia", "default-shm-size": "8G"}')
    assert problems(nvidia_host, "docker run -v /data:/models vllm/vllm-openai /models/m -tp 2") == {}


@pytest.mark.parametrize("limit", ['{"Soft": 4096, "Hard": -1}', '{"soft": 4096, "hard": -1}'])
def test_the_daemons_limits_are_read_in_any_case(nvidia_host, limit):
    nvidia_host.write(
        "/etc/docker/daemon.json", f'{{"default-shm-size": "8G", "default-ulimits": {{"memlock": {limit}}}}}'
    )
    (container,), _ = described(nvidia_host, "docker run img")
    assert (container.ulimits, container.shm) == ({"memlock": (4096, -1)}, 8 * GIB)


@pytest.mark.parametrize(("option", "status"), [("", "fail"), ("--privileged", "warn")])
def test_a_privileged_container_may_have_more_cards_than_it_asks_for(nvidia_host, option, status):
    command = f"docker run {option} --gpus device=0 --ipc host -v /data:/models img {SERVER}"
    assert list(problems(nvidia_host, command)) == [f"{status} gpu.count.too-few"]


@pytest.mark.parametrize(
    ("options", "guard", "goes"),
    [
        ("", '"$(id -u)" -eq 0', True),
        ("", "$EUID -eq 0", True),
        ("--user 7:7", "$EUID -eq 0", False),
        ("--hostname node0", "$(hostname) = node0", True),
        ("--hostname node0", "$HOSTNAME = node0", True),
        ("--hostname node0", "$(uname -n) = node0", True),
        ("--network host", "$(hostname) = node0", False),
    ],
)
def test_a_script_in_the_container_has_its_user_and_its_name(host, options, guard, goes):
    host.answers["identity"] |= {"uid": "1000"}
    host.write("/data/start.sh", f"[ {guard} ] || exit 1\n{SERVER}\n")
    found = problems(host, f"{RUN} {options} img bash /models/start.sh")
    assert list(found) == ([] if goes else ["fail launch.command.exits"])


def test_ascend_chips_go_by_their_nodes(machine):
    machine.ascend(chips=8, first=0).model("/data/m")
    nodes = " ".join(
        f"--device /dev/{name}" for name in ("davinci4", "davinci5", "davinci_manager", "devmm_svm", "hisi_hdc")
    )
    command = f"docker run {nodes} --shm-size 1g -v /data:/models img vllm serve /models/m -tp"
    assert problems(machine, f"{command} 2") == {}
    assert machine.check(f"{command} 2").facts["launch"]["cards"] == [4, 5]
    assert list(problems(machine, f"{command} 4")) == ["fail gpu.count.too-few"]


def test_sudo_drops_the_variables_that_are_passed_by_name(host):
    host.env["TP"] = "2"
    host.write("/work/e", '\ufeff# note\r\n A="1" # kept\r\nTP\r\n')
    assert described(host, "docker run --env-file e -m1.5g img")[0][0].env == {"A": '"1" # kept', "TP": "2"}
    assert described(host, "sudo docker run -e TP img")[0][0].env == {}
    assert described(host, "sudo -E docker run -e TP -m=1.5GB img")[0][0].memory == 1.5 * GIB


PIECES = [
    "-",
    "--",
    "-e",
    "-v",
    "-p",
    "-it",
    "--gpus",
    "--mount",
    "--ulimit",
    "--device",
    "--tmpfs",
    "--shm-size",
    "=",
    ":",
    ",",
    "/",
    '"',
    "a",
    "0",
    "-1",
    "device",
    "src",
    "\x00",
    "\n",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=4).map("".join), max_size=6))
def test_any_line_is_read_or_refused(words):
    caller = Caller(Host(), "docker", {"PATH": ""}, "/", root=True)
    try:
        found = docker.container(caller, run_line.split(caller, [*words, "img"]), local=False)
    except (Rejected, Unknown):
        return
    assert all(mount.target.startswith("/") for mount in found.mounts)


@pytest.mark.parametrize(
    ("options", "said"),
    [("", ["warn model.heads.attention"]), ("-e TP=6", ["fail model.heads.attention"]), ("-e TP=4", [])],
)
def test_a_mounted_scripts_default_holds_unless_the_image_sets_it(host, options, said):
    host.write("/data/start.sh", "vllm serve /models/m -tp ${TP:-6} --port ${PORT:-8000}\n")
    assert list(problems(host, f"docker run {METAX} {options} img bash /models/start.sh")) == said


def test_too_few_cards_name_the_option_that_gives_them(nvidia_host):
    (finding,) = problems(
        nvidia_host, "docker run --gpus 2 --ipc host -v /data:/models img vllm serve /models/m -tp 4"
    ).values()
    assert "more cards than it gets from `--gpus 2`" in finding.fix


@pytest.mark.parametrize(("between", "clashes"), [("docker stop first", False), ("docker rm -f second", True)])
def test_a_container_that_was_stopped_holds_nothing(host, between, clashes):
    run = f"docker run -d --name NAME -p 8000:8000 {METAX} img vllm serve /models/m -tp 4"
    host.write("/work/up.sh", "\n".join([run.replace("NAME", "first"), between, run.replace("NAME", "second")]))
    assert ("warn network.published.twice" in problems(host, "bash up.sh")) == clashes


@pytest.mark.parametrize(("uid", "status"), [("0", "fail"), ("1000", "warn")])
def test_a_script_behind_sudo_is_read(host, uid, status):
    host.answers["identity"]["uid"] = uid
    host.write("/work/up.sh", f"docker run {METAX} img vllm serve /models/m -tp 6\n")
    assert f"{status} model.heads.attention" in problems(host, "sudo -E bash up.sh")
