"""`fleet --nodes` against real sshds in network namespaces."""

import contextlib
import json
import shlex
import signal
import subprocess
from pathlib import Path

import namespaces
import pytest
from namespaces import MXPREFLIGHT, wait_until

from support import cli

pytest.importorskip("ClusterShell")
REAL = f'exec {shlex.join(MXPREFLIGHT)} "$@"'
RELEASED = Path(__file__).parent.parent / "released/0ea5988/metax.report.json"
OLDER = f'case "$*" in *--lang*) exit 2;; esac; cat {shlex.quote(str(RELEASED))}'
# Stands in for an engine that has the container `serve`, whose environment it supplies.
ENGINE = """case "$1 $2 $3" in
"container inspect serve") ;;
"exec serve "*) shift 2; exec env NCCL_WHERE=inside MXPREFLIGHT_OUTPUT="$HOME/kept" MXPREFLIGHT_WAIT=600 "$@";;
*) echo "Error: no such container" >&2; exit 125;;
esac"""


@pytest.fixture(scope="module")
def network(tmp_path_factory):
    if reason := namespaces.unavailable():
        pytest.skip(reason)
    with contextlib.closing(namespaces.Network(tmp_path_factory.mktemp("fleet"))) as made:
        empty = 'echo "Error: no such container" >&2; exit 1'
        made.add("gpu01", programs={"docker": ENGINE, "podman": empty, "nerdctl": empty})
        made.add("gpu02", programs={"docker": empty, "podman": ENGINE})
        made.add(
            "gpu03",
            programs={
                "mxpreflight": f"echo Welcome; echo '[motd] hello'\n{REAL}",
                "docker": empty,
                "podman": empty,
                "nerdctl": empty,
            },
        )
        made.add("gpu04", prepare="ip link set eth0 mtu 1400", env={"NCCL_IB_GID_INDEX": "5"})
        made.add("older", programs={"mxpreflight": OLDER})
        made.add("chinese", env={"MXPREFLIGHT_LANG": "zh", "LC_ALL": "zh_CN.GBK", "PYTHONIOENCODING": "gbk"})
        made.plug("dead")
        made.add("hangs", programs={"mxpreflight": "trap '' TERM; exec sleep 4321"})
        made.add("frozen").sh("kill -STOP $(cat /run/sshd.pid)")
        made.add("lacks", programs={"mxpreflight": None})
        made.add("rubbish", programs={"mxpreflight": "printf 'no \\033[2J report \\377\\n'; echo \"$@\""})
        made.add("floods", programs={"mxpreflight": "exec yes 0123456789012345678901234567890123456789"})
        yield made


def fleet(network, *arguments):
    done = network.run(*MXPREFLIGHT, "fleet", "--format", "json", *arguments)
    assert done.returncode in (0, 1) and done.stdout, done.stderr
    return done, json.loads(done.stdout)


def messages(report, check, status):
    return [each["message"] for each in report["findings"] if (each["check"], each["status"]) == (check, status)]


def test_like_nodes_pass(network):
    done, report = fleet(network, "--nodes", "gpu[01-03]", "--only", "cluster", "--fail-on", "unknown")
    assert done.returncode == 0 and report["host"] == "gpu[01-03]", done.stdout
    assert report["facts"]["groups"] == [["gpu01", "gpu02", "gpu03"]]
    assert messages(report, "cluster.mtu", "pass") == ["alike on 3 nodes: MTU 1500 (eth0)"]


def test_bad_nodes_are_named_and_the_others_still_report(network, tmp_path):
    nodes = "gpu[01-04],dead,hangs,frozen,lacks,rubbish,floods"
    launch = ["true", "--api-key", "hunter2hunter2"]
    done, report = fleet(network, "--nodes", nodes, "--timeout", "8", "--reports", tmp_path, "--", *launch)
    reasons = dict(message.split(": ", 1) for message in messages(report, "cluster.nodes", "fail"))
    assert done.returncode == 1 and sorted(reasons) == ["dead", "floods", "frozen", "hangs", "lacks", "rubbish"]
    assert "unreachable" in reasons["dead"] and "Connection refused" in reasons["dead"]
    assert "unreachable" in reasons["frozen"] and "timed out" in reasons["frozen"]
    assert reasons["hangs"] == "was killed: it hung for 13 s, or memory ran out"
    assert "could not be started" in reasons["lacks"]
    assert "printed no report" in reasons["rubbish"] and "larger than 4 MiB" in reasons["floods"]
    assert messages(report, "cluster.mtu", "warn") == ["eth0: MTU 1400 on gpu04, against MTU 1500 on gpu[01-03]"]
    assert messages(report, "cluster.variables", "warn") == [
        "NCCL_IB_GID_INDEX: 5 on gpu04, against unset on gpu[01-03]"
    ]
    assert "nodes done; waiting for" in done.stderr
    assert "sleep 4321" not in network.nodes["hangs"].commands()
    assert all("hunter2" not in text for text in (done.stdout, *(path.read_text() for path in tmp_path.iterdir())))

    again = json.loads(cli("compare", "--format", "json", tmp_path).stdout)
    assert sorted(map(str, again["findings"])) == sorted(map(str, report["findings"]))


def test_the_launch_arrives_as_typed_with_ranks_in_the_order_given(network, tmp_path):
    words = [
        "echo",
        "",
        "a  b",
        "it's",
        '"$HOME" `id` $(id) \\ ; * ~ %h !!',
        "two\nlines",
        "--",
        '{"a": {"b": 1}}',
        "模型",
    ]
    fleet(network, "--nodes", "gpu03,gpu[01-02]", "--reports", tmp_path, "--", *words, "--node-rank={rank}")
    for rank, name in enumerate(["gpu03", "gpu01", "gpu02"]):
        command = json.loads((tmp_path / f"{name}.json").read_text())["facts"]["command"]
        assert command == [*words, f"--node-rank={rank}"]


def test_judging_options_reach_the_nodes_and_their_failure_is_shown_once(network):
    done, report = fleet(network, "--nodes", "gpu[01-02]", "--require", "module:no_such_module", "--only", "modules")
    (message,) = messages(report, "modules.import", "fail")
    assert done.returncode == 1 and message.startswith("gpu[01-02]: ")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_nodes_answer_in_the_language_of_fleet_whatever_their_own(network, tmp_path, language):
    asked = ["--require", "module:no_such_module", "--only", "modules,memory", "--lang", language]
    _, report = fleet(network, "--nodes", "older,chinese,gpu01,dead", "--reports", tmp_path, *asked)
    kept = {path.stem: json.loads(path.read_text()) for path in tmp_path.iterdir()}
    languages = {name: each.get("language", "en") for name, each in kept.items()}
    assert languages == {"older": "en", "chinese": language, "gpu01": language, "dead": language}
    (own,) = messages(kept["gpu01"], "modules.import", "fail")
    (shown,) = messages(report, "modules.import", "fail")
    assert shown.startswith("chinese,gpu01") and shown.endswith(own)
    assert "LMCache will pin 1600 GiB" in messages(report, "memory.pinned", "fail")[0]


def test_a_remote_command_is_shell_text(network):
    command = f"cd ~ && {shlex.join(MXPREFLIGHT)}"
    _, report = fleet(network, "--nodes", "lacks,gpu01", "--remote-command", command, "--only", "limits")
    assert [node["reported"] for node in report["facts"]["nodes"]] == [True, True]


def test_the_engine_that_has_the_container_is_used(network):
    _, report = fleet(network, "--nodes", "gpu[01-03]", "--container", "serve", "--fail-on", "warn")
    assert messages(report, "cluster.variables", "pass") == ["alike on 2 nodes: NCCL_WHERE inside"]
    (absent,) = messages(report, "cluster.nodes", "fail")
    assert absent.startswith("gpu03: ") and "docker: Error: no such container; podman: Error" in absent
    assert not (network.folder / "gpu01/kept").exists()


def test_a_signal_leaves_no_ssh_behind(network):
    script = f"echo $$ >/run/pid; exec {shlex.join(MXPREFLIGHT)} fleet --nodes hangs --timeout 5"
    with subprocess.Popen([*network.login.enter, "sh", "-c", script], env=network.env) as running:
        wait_until(lambda: "sleep 4321" in network.nodes["hangs"].commands(), "the remote command")
        network.login.sh("kill $(cat /run/pid)")
        assert running.wait(10) == 128 + signal.SIGTERM
    assert "BatchMode" not in network.login.commands()
