"""Steps of a script that may undo what a failure would rest on."""

import pytest

SERVE = "vllm serve /models/m -tp 4"


def said(machine, script, check):
    machine.metax_image()
    machine.model()
    machine.write("/work/start.sh", script)
    return {each.status for each in machine.check("bash start.sh").findings if each.check == check} - {"pass"}


@pytest.mark.parametrize(
    ("first", "statuses"),
    [
        (f"{SERVE} & sleep 60", {"fail"}),
        (f"prepare; {SERVE} & sleep 60", {"fail"}),
        (f"{SERVE} & python stop.py", {"warn"}),
        (f"timeout 50 {SERVE} & sleep 60", {"warn"}),
    ],
)
def test_an_earlier_server_may_have_ended(machine, first, statuses):
    assert said(machine, f"export MACA_MPS_MODE=1; {first}; {SERVE} --port 8001", "gpu.sharing") == statuses


@pytest.mark.parametrize(("step", "status"), [("ip link show", "fail"), ("ip link add eth9 type dummy", "warn")])
def test_an_interface_may_be_made_first(machine, step, status):
    machine.networked()
    assert said(machine, f"{step}; GLOO_SOCKET_IFNAME=eth9 {SERVE}", "network.interfaces") == {status}


@pytest.mark.parametrize(
    ("made", "status"), [("/run/llm", "warn"), ("/run/llm/logs", "warn"), ("../run/llm/", "warn"), ("/logs", "fail")]
)
def test_a_folder_may_be_made_first(machine, made, status):
    assert said(machine, f"mkdir -p {made}; {SERVE} --uds /run/llm/api.sock", "launch.files") == {status}


@pytest.mark.parametrize(("folder", "status"), [("/src", "pass"), ("/tmp", "fail"), ("$(mktemp -d)", "warn")])
def test_a_relative_python_path_starts_in_the_launchs_folder(machine, folder, status):
    machine.metax_image().uninstall("sglang")
    machine.write("/src/python/sglang/__init__.py")
    machine.write("/src/python/sglang/launch_server.py")
    script = f"cd {folder} && PYTHONPATH=python python3 -m sglang.launch_server --model-path /models/m"
    assert machine.alone("launch.program", f"bash -c '{script}'").status == status
