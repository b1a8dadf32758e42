"""--only and --ignore by area, check, rule and subject; and what such a run loads."""

import importlib
import json

import pytest

import mxpreflight_checks
from mxpreflight.errors import UsageError
from mxpreflight.run import registry
from support import cli, loaded_plugins

SERVE = "vllm serve /models/m -tp 4"
NO_FOLDER = f"bash -c 'cd /gone && {SERVE}'"


def problems(machine, launch, options):
    report = machine.check(launch, f"--no-probes {options}")
    return [(each.check, each.subject) for each in report.findings if each.status == "fail"], report.ignored


def test_one_ignored_card_does_not_hide_the_next(metax):
    metax.metax(states={1: "Not Available", 3: "Not Available"})
    assert problems(metax, SERVE, "--ignore gpu.state:1") == ([("gpu.state", "3")], 1)
    assert problems(metax, SERVE, "--ignore 'GPU.state: 1',gpu:3") == ([], 2)
    assert problems(metax, SERVE, "--ignore gpu.state:13") == ([("gpu.state", "1"), ("gpu.state", "3")], 0)
    assert problems(metax, SERVE, "--only gpu.state:3") == ([("gpu.state", "3")], 0)


def test_an_ignored_rule_hides_no_other_rule_of_its_check(metax):
    assert problems(metax, NO_FOLDER, "--ignore launch.command.no-folder") == ([], 1)
    assert problems(metax, NO_FOLDER, "--ignore launch.command.syntax") == ([("launch.command", "problem 1")], 0)


def test_only_a_rule(metax):
    def said(launch, rule):
        return [each.status for each in metax.check(launch, f"--no-probes --only launch.command.{rule}").findings]

    assert (said(NO_FOLDER, "no-folder"), said(NO_FOLDER, "syntax"), said(SERVE, "syntax")) == (
        ["fail"],
        ["skip"],
        ["pass"],
    )


@pytest.mark.parametrize("name", ["launch.command.sintax", "gpu.stat:1", "gpu.state:"])
def test_a_misspelt_name_is_refused(metax, name):
    with pytest.raises(UsageError, match="--ignore"):
        metax.check(SERVE, f"--ignore {name}")


def test_list_shows_each_rule_with_its_ground():
    check = cli("list", "launch.parallel").stdout
    rule = cli("list", "launch.parallel.nnodes").stdout
    assert "launch.parallel.nnodes" in check
    assert all("Ground: upstream source" in text and "vllm/config/parallel.py" in text for text in (check, rule))
    (described,) = json.loads(cli("list", "--format=json", "launch.parallel.nnodes").stdout)[0]["rules"]
    assert described["ground"] == "source" and all(each["releases"] for each in described["witnesses"])


def test_a_narrow_run_loads_little(metax):
    def ours(options, launch=""):
        modules = metax.in_fresh_process(launch, f"--no-probes {options}")["modules"]
        return {name for name in modules if name.startswith("mxpreflight")}

    narrow, full = ours("--only limits.shm"), ours("")
    assert len(narrow) < 0.7 * len(full)
    assert len(full) < 0.8 * len(ours("", "vllm serve /models/m"))
    assert not [name for name in narrow if name.startswith(("mxpreflight.rules", "mxpreflight_checks.gpu"))]
    assert not [name for name in full if name.startswith("mxpreflight.deep") or name.endswith(".grammar")]


def test_ignoring_a_check_that_a_narrow_run_does_not_load_is_no_mistake():
    assert cli("--only", "limits.files", "--ignore", "gpu.state:1,launch.command.syntax").returncode == 0


def test_each_module_of_checks_lists_its_areas():
    loaded_plugins()
    for check in registry.registered.values():
        module = check.judge.__module__.removeprefix("mxpreflight_checks.")
        assert check.id.partition(".")[0] in mxpreflight_checks.MODULES[module].split(), check.id


@pytest.mark.parametrize("name", ["mxpreflight.api", "mxpreflight.api.provisional"])
def test_every_name_of_the_api_can_be_had(name):
    api = importlib.import_module(name)
    assert sorted(" ".join(api._HOMES.values()).split()) == sorted(api.__all__)
    assert all(getattr(api, each) is not None and each in dir(api) for each in api.__all__)
    assert not hasattr(api, "Nothing")


def test_the_checks_that_are_left_out_without_a_launch_are_listed_as_they_are():
    mxpreflight_checks.load()
    for module, ids in mxpreflight_checks.OF_A_LAUNCH.items():
        own = [each for each in registry.registered.values() if each.judge.__module__ == f"mxpreflight_checks.{module}"]
        assert [each.id for each in own if not each.deep] == ids.split(), module


@pytest.mark.parametrize("vendor", ["metax", "nvidia", "ascend"])
def test_they_would_have_had_nothing_to_say(request, monkeypatch, vendor):
    machine = request.getfixturevalue(vendor)
    options = "--no-probes --require gpus=9,rdma,lmcache-p2p,mooncake,nixl --pinned 9t"

    def verdicts():
        return [(each.check, each.subject, each.status) for each in machine.check(options=options).findings]

    left_out = verdicts()
    monkeypatch.setattr(mxpreflight_checks, "OF_A_LAUNCH", {})
    assert left_out == verdicts()


def test_a_run_with_no_launch_imports_none_of_them(metax):
    modules = metax.in_fresh_process()["modules"]
    assert "mxpreflight_checks.gpu" in modules
    assert not {"mxpreflight_checks.model", "psutil", "rich"} & set(modules)


def test_asking_for_a_known_issue_that_does_not_apply_gets_an_answer(metax):
    (finding,) = metax.check("vllm serve /models/m", "--no-probes --only known.metax-mps-with-dp").findings
    assert (finding.check, finding.status) == ("known.issues", "pass")
