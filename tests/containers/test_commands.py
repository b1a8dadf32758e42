"""Secrets, snapshots, standard input, `exec` and --deep."""

import json

import pytest

from mxpreflight.cli.snapshot import record
from mxpreflight.host.replay import Replay
from mxpreflight.snapshot.unknowns import with_unknowns
from support import cli, outcome
from support.containers import METAX, problems

POD = """\
apiVersion: v1
kind: Pod
metadata: {name: chat, annotations: {note: s3c-note}}
spec:
  containers:
    - name: vllm
      image: img
      command: [vllm, serve, /m, -tp, "2", --api-key, s3c-flag]  # s3c-comment
      env: [{name: HF_TOKEN, value: s3c-token}, {name: INNOCENT, value: s3c-plain}]
      resources: {limits: {nvidia.com/gpu: 1}}
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {a: s3c-secret}
"""
SCRIPTED = """\
apiVersion: v1
kind: Pod
metadata: {name: chat}
spec:
  containers:
    - name: vllm
      image: img
      command: [bash, -c]
      args:
        - |
          # was s3c-old
          export INNOCENT=s3c-plain
          TP=2
          vllm serve /m -tp $TP
      resources: {limits: {nvidia.com/gpu: 1}}
"""
COMPOSE = """\
services:
  chat:
    image: img
    privileged: true
    ipc: host
    volumes: [/data:/models]
    env_file: more.env
    labels: [users=me:s3c-label]
    build: {context: ., args: {INDEX: s3c-build}}
    healthcheck: {test: [CMD, probe, s3c-probe]}
    environment: [INNOCENT=s3c-list, "LMCACHE_REMOTE_URL=redis://:s3c-url@cache:6379"]
    command: vllm serve /models/m -tp ${TP} --api-key ${WORD}
"""


@pytest.mark.parametrize(
    ("command", "failure"),
    [
        ("kubectl apply -f pod.yaml", "gpu.requested.too-few"),
        ("docker compose up", "model.heads.attention"),
        (f"docker run {METAX} -e HF_TOKEN=s3c-word --env-file more.env img vllm serve /models/m -tp 6",
          "model.heads.attention"),
        ("kubectl apply -f scripted.yaml", "gpu.requested.too-few"),
        ("bash run.sh", "model.heads.attention"),
    ],
)  # fmt: skip
def test_a_snapshot_replays_and_holds_no_secret(host, command, failure):
    host.write("/work/pod.yaml", POD)
    host.write("/work/scripted.yaml", SCRIPTED)
    host.write("/work/run.sh", f"docker run {METAX} -e PLAIN=s3c -e TP=6 img sh -c 'vllm serve /models/m -tp $TP'")
    host.write("/work/compose.yaml", COMPOSE)
    host.write("/work/.env", "TP=6 # s3c-note\nWORD='s3c-key'\nUNUSED=s3c-unused\n")
    host.write("/work/more.env", "HF_TOKEN=s3c-file\nPLAIN=s3c-other\n")
    live = host.examine(command)
    recorded = record(live)
    assert "s3c" not in recorded.text() + json.dumps(live.report.document())
    replayed = host.examine(command, host=Replay(with_unknowns(recorded).exchanges))
    for each in (live, replayed):
        assert [finding.rule for finding in each.report.findings if finding.status == "fail"] == [failure]


def test_a_snapshot_keeps_a_models_name_that_looks_like_a_key(host):
    host.write("/work/pod.yaml", SCRIPTED.replace("TP=2", "TP=2\n          M=Qwen/Qwen3-32B").replace("/m ", "$M "))
    recorded = with_unknowns(record(host.examine("kubectl apply -f pod.yaml")))
    replayed = host.examine("kubectl apply -f pod.yaml", host=Replay(recorded.exchanges))
    assert replayed.report.facts["launch"]["model"] == "Qwen/Qwen3-32B"


def test_a_secret_in_a_here_document_stays_there(host):
    secret = POD.partition("---\n")[2].replace("s3c-secret", "s3c-Zx81kq")
    host.write("/work/up.sh", f"kubectl apply -f - <<EOF\n{secret}EOF\n")
    for command in ("bash up.sh", f"bash -c '{host.path('/work/up.sh').read_text()}'"):
        live = host.examine(command)
        assert "s3c" not in record(live).text() + json.dumps(live.report.document())


def test_a_file_that_does_not_parse_is_not_quoted(host):
    host.write("/work/pod.yaml", POD.replace("s3c-token}", "s3c-token: {"))
    live = host.examine("kubectl apply -f pod.yaml")
    assert not live.report.go
    assert "s3c" not in record(live).text() + json.dumps(live.report.document())


def test_a_file_that_hangs_is_one_unknown(host, hang):
    host.answers["manifest"] = lambda path: hang()
    report = host.check("kubectl apply -f pod.yaml", "--timeout 0.2")
    assert [(each.check, each.status) for each in report.findings] == [("launch.container", "unknown")]


@pytest.fixture
def tools(tmp_path):
    """In place of the real tools, which must not be started."""
    for name in ("kubectl", "docker"):
        (tmp_path / name).write_text("#!/bin/sh\necho started; /bin/cat\n")
        (tmp_path / name).chmod(0o755)
    return {"PATH": str(tmp_path)}


def test_check_reads_standard_input_and_exec_leaves_it(tools):
    launch = ["--", "kubectl", "apply", "-f", "-"]
    assert cli(*launch, input=POD, env=tools).returncode == 1
    done = cli("exec", *launch, input=POD, env=tools)
    assert (done.returncode, done.stdout) == (0, f"started\n{POD}")
    assert "standard input is left unread" in " ".join(done.stderr.split())


def test_exec_blocks_a_server_or_a_refusal_but_no_shell(tools, tmp_path):
    (tmp_path / "pod.yaml").write_text(POD)
    for launch, code in [
        (f"kubectl apply -f {tmp_path}/pod.yaml", 78),
        ("docker run --shm-size many img", 78),
        ("docker run --privileged --ipc none img bash", 0),
    ]:
        done = cli("exec", "--", *launch.split(), input="", env=tools)
        assert (done.returncode, "started" in done.stdout) == (code, code == 0), done.stderr


INNER = {
    "schema_version": 1,
    "coverage": "launch",
    "coverage_reason": "all was examined",
    "summary": {"ignored": 0},
    "facts": {"python": "3.10.9"},
    "findings": [{"check": "versions.torch", "status": "fail", "message": "from inside", "place": "start.sh:3"}],
}
DEEP = f"docker run -dit --name chat --restart always -p 8000:8000 {METAX} img vllm serve /models/m -tp 4"


@pytest.fixture
def engine(host):
    """A Docker that has the image, and notes its calls."""
    host.program("docker")
    host.write("/opt/mxpreflight/mxpreflight")
    host.folder("/opt/mxpreflight/lib")
    host.calls, host.image = [], outcome('{"Entrypoint": null, "Cmd": ["bash"]}')
    host.inside = outcome("A banner {\n" + json.dumps(INNER), code=1)

    def run(argv):
        if argv[0] != "/bin/docker":
            return host.run(argv)
        host.calls.append(argv[1:])
        return {"image": host.image, "run": host.inside}.get(argv[1], outcome(code=1))

    host.answers["run"] = run
    return host


def test_deep_takes_the_report_from_inside(engine):
    report = engine.check(DEEP, "--deep --require gpus=2")
    assert (report.go, report.coverage.extent, report.facts) == (False, "launch", INNER["facts"])
    assert [each.place for each in report.findings if each.check == "versions.torch"] == ["start.sh:3"]
    run = engine.calls[-1]
    assert {"--rm", "--pull=never", "--device=/dev/mxcd", "--require=gpus=2", "--deep"} <= set(run)
    assert not [word for word in run if word.startswith(("--publish", "--detach", "--tty", "--restart", "--name=chat"))]
    assert run[run.index("--") + 1 :] == ["vllm", "serve", "/models/m", "-tp", "4"]


def test_deep_removes_a_container_that_hangs(engine):
    engine.inside = outcome(code=None)
    assert list(problems(engine, DEEP, "--deep")) == ["unknown launch.container.not-entered"]
    assert engine.calls[-1][0] == "rm" and f"--name={engine.calls[-1][-1]}" in engine.calls[-2]


@pytest.mark.parametrize("more", ["-v /new:/new", "-v fresh:/new", "--label absent-image"])
def test_deep_pulls_and_creates_nothing(engine, more):
    if "image" in more:
        engine.image = outcome(code=1, err="No such image: img")
    assert list(problems(engine, DEEP.replace("-dit", more), "--deep")) == ["unknown launch.container.not-entered"]
    assert "run" not in [call[0] for call in engine.calls]
