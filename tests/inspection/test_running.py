"""`inspect` on real processes."""

import json
import os
import resource
import signal
import socket
import subprocess
from pathlib import Path

import jsonschema
import pytest
from namespaces import wait_until

from mxpreflight.cli import inspecting, options
from mxpreflight.errors import UsageError
from mxpreflight.host import Host, processes, running
from mxpreflight.inspection import discovery, inspector
from mxpreflight.reports import FORMATS, render
from support import REPO, cli

IDLE = "worker_busy_loop worker_busy_loop"
KEY = "sk-9fQ2xLw7Rb41ZpTn6Vd3"


def said(report):
    finding = report.findings[0]
    return report.facts["inspected"][0]["state"], finding.status, (finding.rule or "").rpartition(".")[2]


def reach(pid, state):
    wait_until(lambda: Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == state, f"state {state}")


def test_an_idle_server_is_serving_and_any_of_its_pids_names_it(start):
    server = start(IDLE, serving=True)
    report = server.inspect(pid=server.workers[1])
    assert said(report) == ("serving", "pass", "")
    assert report.facts["inspected"][0]["pid"] == server.pid
    assert (server.pid, "serve") in [
        (each.pid, each.words[3]) for each in discovery.running(Host(), None) if each.words
    ]


def test_a_slow_load_is_work_though_another_rank_spins(start):
    report = start("load_weights all_reduce").inspect()
    assert said(report) == ("working", "pass", "")
    assert "Worker_TP0" in report.findings[0].message and "Worker_TP1" not in report.findings[0].message


def test_a_stopped_worker_fails_in_every_format_and_stays_stopped(start):
    server = start(IDLE, serving=True)
    os.kill(server.workers[1], signal.SIGSTOP)
    reach(server.workers[1], "T")
    report = server.inspect().judged("fail")
    assert said(report) == ("stuck", "fail", "stopped") and not report.go
    assert report.findings[0].fix == f"Resume with `kill -CONT {server.workers[1]}`"
    for format in FORMATS:
        assert "stuck" in render(report, format) and "Worker_TP1" in render(report, format)
    jsonschema.validate(report.document(), json.loads((REPO / "mxpreflight/data/report.schema.json").read_text()))
    assert processes.tree(server.workers[1])["processes"][0]["state"] == "T"


def test_a_killed_worker(start):
    server = start(IDLE, serving=True)
    os.kill(server.workers[0], signal.SIGKILL)
    reach(server.workers[0], "Z")
    report = server.inspect()
    assert said(report) == ("stuck", "fail", "worker-died")
    assert f"(pid {server.workers[0]}) was killed by signal 9" in report.findings[0].message


def test_a_worker_that_is_gone_is_named_by_its_rank(start):
    report = start(IDLE, "-tp 3", serving=True).inspect()
    assert said(report) == ("stuck", "fail", "worker-missing") and "rank 2 is not there" in report.findings[0].message


def test_a_finished_fork_of_a_worker_is_no_dead_worker(start):
    assert said(start("with_a_finished_fork worker_busy_loop", serving=True).inspect()) == ("serving", "pass", "")


def test_a_fork_of_a_worker_does_not_stand_in_for_one_that_is_gone(start):
    report = start("with_a_fork worker_busy_loop", "-tp 3", serving=True).inspect()
    assert said(report) == ("stuck", "fail", "worker-missing") and "rank 2 is not there" in report.findings[0].message


def test_a_worker_in_the_kernel(start):
    server = start("in_kernel sleep")
    reach(server.workers[0], "D")
    report = server.inspect()
    assert said(report) == ("stalled", "warn", "in-driver") and "Worker_TP0" in report.findings[0].message


def test_a_node_that_has_not_connected(start, free_port):
    port = free_port()
    server = start("sleep", f"-pp 2 --nnodes 2 --master-addr 127.0.0.1 --master-port {port}", listen=[port])
    report = server.inspect()
    assert said(report) == ("stalled", "warn", "waiting-for-rank") and "node rank 1" in report.findings[0].message


def test_stacks_show_the_rank_that_is_not_in_the_collective(start):
    server = start("all_reduce sleep", serving=True)
    report = server.inspect("--only launch.progress")
    if reason := report.facts["inspected"][0]["no_stacks"]:
        pytest.skip(reason)
    assert said(report) == ("stalled", "warn", "in-collective")
    assert f"Worker_TP1 (pid {server.workers[1]}) is not in it" in report.findings[0].message
    assert any(line.startswith("  all_reduce (") for line in report.findings[0].details)


def test_a_server_that_ends_between_the_samples(start, monkeypatch):
    server = start("sleep")

    def end(seconds):
        monkeypatch.undo()
        server.process.kill()
        server.process.wait()

    monkeypatch.setattr(inspector.time, "sleep", end)
    assert said(server.inspect()) == ("ended", "fail", "ended")


def test_a_worker_without_its_server(start):
    server = start("sleep")
    server.process.kill()
    server.process.wait()
    if discovery.running(Host(), server.workers[0])[0].pid != server.workers[0]:
        pytest.skip("orphans go to a Python process here")
    report = server.inspect("--only launch --no-probes", pid=server.workers[0])
    assert said(report) == ("stalled", "warn", "orphaned")
    assert [each.status for each in report.findings] == ["warn", "skip"] and report.coverage.extent == "machine"


def test_the_launch_is_judged_with_the_servers_own_limits_and_its_port_is_no_fault(start):
    server = start(IDLE, serving=True)
    resource.prlimit(server.pid, resource.RLIMIT_NOFILE, (512, 512))
    report = server.inspect("--no-probes --only limits.files,network.ports,memory.limit")
    verdicts = {each.check: each.status for each in report.findings}
    assert verdicts == {"limits.files": "warn", "network.ports": "pass", "memory.limit": "skip"}


def test_a_port_that_another_program_holds_is_a_fault(start):
    with socket.create_server(("127.0.0.1", 0)) as other:
        report = start("sleep", port=other.getsockname()[1]).inspect("--no-probes --only network.ports")
    assert [each.rule for each in report.findings] in (["network.ports.taken"], ["network.ports.shared"])


def test_no_program_of_another_users_server_is_run(start, monkeypatch):
    server = start("sleep", serving=True)
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
    monkeypatch.setattr(subprocess, "Popen", lambda argv, **how: pytest.fail(f"{argv} was run"))
    report = server.inspect("--no-probes")
    assert said(report) == ("serving", "pass", "") and report.coverage.extent == "machine"
    assert "belongs to the user" in report.coverage.reason


def test_a_server_that_we_may_not_read(start, monkeypatch):
    def refuse(pid):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr(running, "_circumstances", refuse)
    with pytest.raises(UsageError, match="may not read process"):
        start("sleep").inspect()


def test_the_log_is_explained_and_a_recording_replays_without_secrets(start, tmp_path):
    log, record = tmp_path / "server.log", tmp_path / "record.json"
    log.write_text(f"a private prompt\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB {KEY}\n")
    with log.open("a") as output:
        server = start(IDLE, f"-tp 2 --api-key {KEY}", env={"SITE_TOKEN": KEY[::-1]}, stdout=output, serving=True)
    live = server.inspect(f"--no-probes --anonymize --record {record}")
    assert [each.status for each in live.findings if each.check.startswith("log.")] == ["warn"]
    assert next(each for each in live.findings if each.check == "model.files").doubt
    for text in (record.read_text(), render(live, "json")):
        assert KEY not in text and KEY[::-1] not in text and "a private prompt" not in text
    os.killpg(server.pid, signal.SIGKILL)
    log.unlink()
    replayed = inspecting.report_of(options.parse(["inspect", "--snapshot", str(record)], {}))
    assert [(each.check, each.status) for each in replayed.findings] == [
        (each.check, each.status) for each in live.findings
    ]


def test_a_user_called_after_a_state_leaves_the_state_alone(start):
    report = start(IDLE, env={"USER": "serving"}, serving=True).inspect("--no-probes --anonymize")
    assert "is serving" in render(report, "table")


def test_several_servers_are_each_named(start):
    serving, silent = start("sleep", serving=True), start("sleep")
    report = serving.inspect(pid=os.getpid())
    states = {each["pid"]: each["state"] for each in report.facts["inspected"]}
    assert (states[serving.pid], states[silent.pid]) == ("serving", "stalled")
    assert f"pid {silent.pid}" in [each.subject for each in report.findings if each.status == "warn"]


@pytest.mark.parametrize(
    ("words", "line"),
    [
        ("--pid 999999999", "there is no process 999999999"),
        ("--pid x", "is not a process id"),
        ("--interval 20 --timeout 5", "leaves no time"),
        ("-- vllm serve m", "reads the launch from the running server"),
    ],
)
def test_bad_input_is_one_line(words, line):
    done = cli("inspect", *words.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1) and line in done.stderr


def test_a_process_that_is_no_server():
    with subprocess.Popen(["sh", "-c", "read line", "vllm serve m"], stdin=subprocess.PIPE) as other:
        with pytest.raises(UsageError, match="is not a running vLLM or SGLang server"):
            discovery.running(Host(), other.pid)
        other.stdin.close()
