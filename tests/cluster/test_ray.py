"""`fleet --ray` against a real Ray cluster of two nodes, on a network with no route out.

MXP_TEST_RAY names a virtual environment that holds Ray and mxpreflight; .ci/fleet.sh makes one.
"""

import contextlib
import json
import os
import shlex
import tempfile

import namespaces
import pytest

VENV = os.environ.get("MXP_TEST_RAY")
pytestmark = pytest.mark.skipif(not VENV, reason="needs MXP_TEST_RAY: see .ci/fleet.sh")
SMALL = "--num-cpus=0 --object-store-memory=80000000 --disable-usage-stats"


class Cluster:
    def __init__(self, network):
        self.network, self.home = network, network.folder
        # Without this file, Ray asks the clouds' metadata addresses where it is.
        (self.home / "ray_bootstrap_config.yaml").write_text("{}")
        self.env = {"HOME": self.home, "PATH": "/usr/bin:/bin", "RAY_USAGE_STATS_ENABLED": 0, "RAY_TMPDIR": self.home}
        self.head, self.worker = network.plug("head", "ray"), network.plug("worker", "ray")
        assert all("default" not in node.sh("ip route") for node in (self.head, self.worker))

    def words(self, *command, **env):
        variables = [f"{name}={value}" for name, value in (self.env | env).items()]
        return ["env", "-i", *variables, *map(str, command)]

    def ray(self, node, arguments, **env):
        node.sh(f"{shlex.join(self.words(f'{VENV}/bin/ray', **env))} {arguments} >>{self.home}/log 2>&1")

    def fleet(self, *arguments, **env):
        command = self.words(f"{VENV}/bin/mxpreflight", "fleet", "--ray", "--format=json", *arguments, **env)
        return self.head.run(*command)

    def report(self, *arguments):
        done = self.fleet("--timeout=60", *arguments)
        assert done.returncode in (0, 1) and done.stdout, done.stderr
        return json.loads(done.stdout)


def two_metax_cards(folder):
    """Variables that lead to an mx-smi which lists two cards, and to the SDK's version file."""
    (folder / "maca/bin").mkdir(parents=True, exist_ok=True)
    (folder / "maca/Version.txt").write_text("Version:3.7.1.5\n")
    table, listing = ["| MX-SMI 2.2.9   Kernel Mode Driver Version: 3.8.1 |"], []
    for index in range(2):
        table.append(f"| {index}  MetaX C500 | {index}  Off | 0000:1{index}:00.0 | 0%  Disabled |")
        table.append("| 57W / 350W | 35C  P0 | 826/65536 MiB | Available |")
        listing.append(f"GPU#{index}  MXC500  0000:1{index}:00.0  Available (UUID: GPU-{index}0000000-aaaa)")
    printed = (f"printf '%s\\n' {shlex.join(lines)}" for lines in (listing, table))
    (folder / "maca/bin/mx-smi").write_text('#!/bin/sh\nif [ "$1" = -L ]; then {}; else {}; fi\n'.format(*printed))
    (folder / "maca/bin/mx-smi").chmod(0o755)
    return {"MACA_PATH": folder / "maca", "PATH": f"{folder}/maca/bin:/usr/bin:/bin"}


@pytest.fixture(scope="module")
def cluster():
    if reason := namespaces.unavailable():
        pytest.skip(reason)
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(namespaces.Network(folder)) as network:
        made = Cluster(network)
        head, cards = made.head, two_metax_cards(network.folder)
        made.ray(head, "get-auth-token --generate")
        made.ray(
            head,
            f"start --head --node-ip-address={head.address} --include-dashboard=false --num-gpus=2 {SMALL}",
            **cards,
        )
        # As older releases do, this node hides every card from a task that asks for none.
        drifted = cards | {"MXPREFLIGHT_LANG": "zh", "MCCL_IB_GID_INDEX": 5, "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": 1}
        made.ray(
            made.worker,
            f"start --address={head.address}:6379 --node-ip-address={made.worker.address} {SMALL}",
            **drifted,
        )
        yield made


def findings(report, check):
    return [(each["status"], each["message"]) for each in report["findings"] if each["check"] == check]


HEAD, WORKER = (f"ray/{namespaces.SUBNET}.{number}" for number in (1, 2))


def test_each_node_is_seen_as_its_workers_will_see_it(cluster, tmp_path):
    report = cluster.report("--reports", tmp_path, "--", "echo", "{rank}", "a 'b' $c")
    assert [node["name"] for node in report["facts"]["nodes"] if node["reported"]] == [HEAD, WORKER]
    assert findings(report, "cluster.variables") == [
        ("warn", f"MCCL_IB_GID_INDEX: unset on {HEAD}, 5 on {WORKER} (no majority)")
    ]
    assert findings(report, "cluster.ray") == [("warn", f"Ray counts 0 GPUs on {WORKER}, where the cards number 2")]
    kept = [json.loads(path.read_text()) for path in sorted(tmp_path.iterdir())]
    assert [each["facts"]["command"] for each in kept] == [["echo", rank, "a 'b' $c"] for rank in "01"]
    assert [findings(each, "gpu.visible")[0][0] for each in kept] == ["skip", "skip"]  # no variable hides a card


@pytest.mark.parametrize("language", ["en", "zh"])
def test_nodes_answer_in_the_language_of_fleet_whatever_their_own(cluster, tmp_path, language):
    cluster.report("--reports", tmp_path, "--only", "limits", "--lang", language)
    assert [json.loads(path.read_text()).get("language", "en") for path in tmp_path.iterdir()] == [language] * 2


def test_a_launch_that_needs_the_uncounted_cards_fails(cluster):
    launch = "vllm serve /models/m -tp 2 -pp 2 --distributed-executor-backend ray"
    report = cluster.report("--only", "cluster.ray", "--", *launch.split())
    (finding,) = (each for each in report["findings"] if each["check"] == "cluster.ray")
    assert finding["status"] == "fail" and "needs 4 cards, but Ray has 2" in finding["message"]
    assert "--num-gpus=2" in finding["fix"] and not report["go"]


def test_a_node_that_hangs_fails_and_its_command_is_ended(cluster):
    command = f'[ -z "$MCCL_IB_GID_INDEX" ] || exec sleep 4321; {VENV}/bin/mxpreflight'
    report = cluster.report("--timeout=10", "--remote-command", command)
    assert findings(report, "cluster.nodes") == [("fail", f"{WORKER}: hung: no report in 15 s")]
    assert "sleep 4321" not in cluster.worker.commands()


def test_a_cluster_that_is_not_there_is_one_line(cluster):
    done = cluster.fleet("--timeout=3", RAY_ADDRESS=f"{cluster.head.address}:6999")
    assert done.returncode == 2 and "cannot reach a Ray cluster" in done.stderr.splitlines()[-1]


def test_a_node_that_dies_is_named(cluster):
    cluster.network.nodes.pop("worker").close()
    report = cluster.report("--timeout=5")
    said = findings(report, "cluster.nodes") + findings(report, "cluster.ray")
    assert any(status in ("fail", "warn") and cluster.worker.address in message for status, message in said), said
