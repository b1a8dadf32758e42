import pytest

VLLM = "vllm serve org/m"


@pytest.fixture(autouse=True)
def _offline(metax):
    metax.answers |= {"look_up": [], "route": None, "links": []}


def test_the_command_and_its_program(metax):
    assert [metax.finding(check, VLLM).status for check in ("launch.command", "launch.program")] == ["pass", "pass"]
    assert metax.finding("launch.command", f"sh -c 'cd /gone && {VLLM}'").status == "fail"
    assert metax.finding("launch.program", "/opt/gone/vllm serve org/m").status == "fail"
    metax.uninstall("sglang")
    assert "not installed" in metax.finding("launch.program", "python3 -m sglang.launch_server --model org/m").message


@pytest.mark.parametrize("name", ["PATH", "PYTHONPATH"])
def test_a_computed_part_of_a_search_path_costs_only_certainty_about_packages(metax, name):
    prefix = f'export {name}="$(mktemp -d)/x:${name}"'
    assert metax.finding("launch.program", f"bash -c '{prefix}; vllm serve /models/m -tp 2'").status == "pass"
    assert metax.finding("gpu.count", f"bash -c '{prefix}; vllm serve /models/m -tp 16'").status == "fail"
    metax.uninstall("sglang")
    finding = metax.finding("launch.program", f"bash -c '{prefix}; python3 -m sglang.launch_server --model-path /m'")
    assert (finding.status, finding.doubt) == ("warn", f"the shell computes part of {name}")


@pytest.mark.parametrize(
    ("launch", "rule", "status"),
    [
        ("./nonexistent.sh", "launch.program.missing", "fail"),
        ("env A=1 no-such-program", "launch.program.missing", "fail"),
        ("/work/plain.sh", "launch.program.missing", "fail"),
        ("python3 gone.py", "launch.program.missing", "fail"),
        ("bash /work/gone.sh", "launch.program.missing", "fail"),
        ("bash -c './optional.sh; sleep 5'", "launch.program.missing", "warn"),
        (f"'{VLLM} --api-key hunter2hunter2'", "launch.program.one-word", "fail"),
        ("vllm server org/m", "launch.command.nearly-a-server", "warn"),
        ("vllm org/m --port 8000", "launch.command.nearly-a-server", "warn"),
        ("python3 -m sglang.launch_sever --model org/m", "launch.command.nearly-a-server", "warn"),
        (f"bash -c 'set -u; {VLLM} $NONE'", "launch.command.unset-variable", "fail"),
        (f"bash -c '{VLLM} > /gone/serve.log'", "launch.command.no-folder-for-output", "fail"),
        (f"bash -c 'ulimit -n 99999 && {VLLM}'", "launch.command.limit", "fail"),
        (f"bash -c 'ulimit -n unlimited && {VLLM}'", "launch.command.limit", "fail"),
        (f"bash -c 'ulimit -Hn 20 && {VLLM}'", "launch.command.hard-below-soft", "fail"),
        (f"dash -c 'ulimit -n 99 -l 99 && {VLLM}'", "launch.command.several-limits", "fail"),
        (f"dash -c 'source /x && {VLLM}'", "launch.command.not-in-dash", "fail"),
        (f"bash -c 'if true; then {VLLM}'", "launch.command.syntax", "fail"),
        (f"bash -c 'cd /gone && {VLLM} || ./other'", "launch.command.no-folder", "warn"),
    ],
)
def test_a_command_that_starts_no_server_by_mistake(metax, launch, rule, status):
    metax.program("bash")
    metax.write("/work/plain.sh")
    found = [each for each in metax.findings("launch", launch) if each.status in ("fail", "warn")]
    assert [(each.rule, each.status) for each in found] == [(rule, status)]
    assert "hunter2" not in repr(found)


@pytest.mark.parametrize(
    "launch",
    [
        "bash",
        "vllm bench serve",
        "vllm chat",
        "vllm serve --help",
        "vllm --version",
        "python3 -m http.server",
        "./go.sh",
    ],
)
def test_other_commands_are_no_mistake(metax, launch):
    metax.program("bash")
    metax.write("/work/go.sh", "#!/bin/sh\n").chmod(0o755)
    assert {each.status for each in metax.findings("launch", launch)} == {"pass", "skip"}
