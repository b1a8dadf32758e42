"""The probe, in its child process, through the real nvidia-ml-py to a library of ours."""

import ctypes.util
import os
import pathlib
import shutil
import subprocess
import sys

import pytest
import wheels

from mxpreflight.errors import Unknown
from mxpreflight.facts.vendors import nvidia
from mxpreflight.host import Host
from mxpreflight.invocation import Environment
from mxpreflight.text import MIB
from support import loaded_plugins

pynvml = pytest.importorskip("pynvml")
pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="the NVML double needs gcc")


def build(folder, *flags, name="libnvidia-ml.so.1"):
    source = pathlib.Path(__file__).with_name("nvml_double.c")
    subprocess.run(["gcc", "-shared", "-fPIC", *flags, "-o", folder / name, source], check=True)
    return folder


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return build(tmp_path_factory.mktemp("nvml"))


def inventory(folder, python=None, env=(), **states):
    loaded_plugins()  # for the fields that hold words
    variables = {"LD_LIBRARY_PATH": str(folder), **{f"FAKE_{name.upper()}": str(n) for name, n in states.items()}}
    return nvidia.Nvidia().cards(Host(), Environment({**variables, **dict(env)}), python)


def test_healthy_cards(library):
    found = inventory(library, pid=77, clocks=0x1 | 0x4)  # idle, and at its power cap
    assert (found.driver, found.serves, found.trouble) == ("575.57.08", (12, 9), None)
    assert [card[:8] for card in found.cards] == [
        (index, f"0000:a{index + 1}:00.0", "NVIDIA H100", 80500 * MIB, 10 * MIB, f"GPU-0000000{index + 1}", None, None)
        for index in (0, 1)
    ]
    assert [card.processes for card in found.cards] == [(), ((77, "python3", 7 * MIB),)]


def test_an_old_driver_lacks_most_calls(tmp_path):
    found = inventory(build(tmp_path, "-DOLD_DRIVER"))
    assert found.serves is None
    assert [(c.total, c.used, c.fault, c.caution) for c in found.cards] == [(81000 * MIB, 510 * MIB, None, None)] * 2


@pytest.mark.parametrize(
    ("states", "kind", "code", "words", "remedy"),
    [
        ({"handle": 15}, "fault", "lost", "off the bus", "reboot it"),
        ({"handle": 999}, "fault", "not-answering", "error 999", "reboot it"),
        ({"memory": 16}, "fault", "needs-reset", "reset", "-i 00000000:A2:00.0 --gpu-reset"),
        ({"recovery": 1}, "fault", "needs-reset", "reset", "--gpu-reset"),
        ({"recovery": 2}, "fault", "needs-reboot", "reboot", "reboot it"),
        ({"mode": 2}, "fault", "compute-prohibited", "Prohibited", "-c DEFAULT"),
        ({"mig": 1}, "fault", "no-instance", "no instance", "-mig 0"),
        ({"recovery": 4}, "caution", "needs-drain", "drained", "--gpu-reset"),
        ({"mode": 3, "pid": 9}, "caution", "held-exclusively", "Exclusive", "-c DEFAULT"),
        ({"pending": 1}, "caution", "repair-pending", "faulty memory", "--gpu-reset"),
        ({"remap_failed": 1}, "caution", "remap-failed", "remapping", "out of service"),
        ({"ecc": 2}, "caution", "ecc-errors", "2 uncorrected", "--gpu-reset"),
        ({"clocks": 0x40}, "caution", "slowed", "slowed", "cooling"),
        ({"fabric": 2}, "caution", "off-the-fabric", "802", "nvidia-fabricmanager"),
        ({"fabric_status": 10}, "caution", "off-the-fabric", "802", "nvidia-fabricmanager"),
    ],
)
def test_a_card_in_trouble(library, states, kind, code, words, remedy):
    well, unwell = inventory(library, **states).cards
    assert (well.fault, well.caution) == (None, None)
    assert [(trouble.code, trouble.subject) for trouble in unwell.troubles] == [(code, "1")]
    assert words in getattr(unwell, kind) and not getattr(unwell, kind).startswith("card")
    assert None in (unwell.fault, unwell.caution)
    assert remedy in unwell.remedy


def test_one_trouble_hides_no_other_of_another_kind(library):
    unwell = inventory(library, fabric=1, clocks=0x80, pending=1, ecc=1).cards[1]
    assert [trouble.code for trouble in unwell.troubles] == ["off-the-fabric", "repair-pending", "slowed"]


@pytest.mark.parametrize(
    "states",
    [{"mode": 3}, {"mode": 3, "pid": 2}, {"recovery": 1, "field_status": 3}, {"memory": 3}, {"mig": 1, "mig_error": 4}],
    ids=["exclusive and idle", "MPS", "field unsupported", "unified memory", "MIG unreadable"],
)
def test_states_that_are_no_trouble(library, states):
    assert [(card.fault, card.caution) for card in inventory(library, **states).cards] == [(None, None)] * 2


def test_mig_instances_stand_for_their_card(library):
    cards = inventory(library, mig=1, instances=2).cards
    assert [(card.uuid, card.total // MIB, card.sliced) for card in cards] == [
        ("GPU-00000001", 80500, False),
        ("MIG-00000010", 40000, True),
        ("MIG-00000011", 40000, True),
    ]


def test_another_containers_card_is_left_out(library):
    found = inventory(library, handle=4)
    assert (len(found.cards), found.elsewhere) == (1, 1)


@pytest.mark.parametrize(("code", "fix"), [(999, "CDI"), (18, "reboot"), (9, "modprobe nvidia"), (15, "reboot it")])
def test_nvml_does_not_start(library, code, fix):
    trouble = inventory(library, init=code).trouble
    assert trouble.status == "fail"
    assert fix in trouble.fix


def test_no_card_was_given(library):
    trouble = inventory(library, none=1, env={"NVIDIA_VISIBLE_DEVICES": "none"}).trouble
    assert (trouble.status, trouble.flags) == ("fail", ("--gpus all",))
    assert "NVIDIA_VISIBLE_DEVICES=none" in trouble.message


@pytest.mark.skipif(ctypes.util.find_library("nvidia-ml"), reason="this machine has a real NVML")
def test_without_nvml_it_fails_only_if_cuda_is_missing_too(tmp_path):
    assert "--gpus all" in inventory(tmp_path).trouble.flags
    with pytest.raises(Unknown, match="compute,utility"):
        inventory(build(tmp_path, name="libcuda.so.1"))


@pytest.mark.parametrize(
    ("states", "reason"), [({"init": 17}, "does not start"), ({"crash": 1}, "at card 1 was killed by signal 6")]
)
def test_other_failures_are_unknown(library, states, reason):
    with pytest.raises(Unknown, match=reason):
        inventory(library, **states)


def test_a_hang_is_abandoned(library, monkeypatch):
    monkeypatch.setattr(nvidia, "TOOL_SECONDS", 1)
    with pytest.raises(Unknown, match="did not answer in 1 s; a stuck driver"):
        inventory(library, hang=600)


@pytest.fixture
def python(tmp_path, monkeypatch):
    """An interpreter without nvidia-ml-py, which ours then lacks too."""
    python = tmp_path / "python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
    python.chmod(0o755)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if not pathlib.Path(entry, "pynvml.py").exists()])
    return python


def test_without_the_extra_vllms_copy_serves(library, tmp_path, python):
    with pytest.raises(Unknown, match="pip install nvidia-ml-py"):
        inventory(library, lambda: str(python))

    (tmp_path / "vllm/third_party").mkdir(parents=True)
    (tmp_path / "vllm/__init__.py").write_text("raise SystemExit('vLLM was imported')")
    (tmp_path / "vllm/third_party/pynvml.py").symlink_to(pynvml.__file__)
    assert len(inventory(library, lambda: str(python), {"PYTHONPATH": str(tmp_path)}).cards) == 2


# As in vLLM's copy, and in nvidia-ml-py from 11.525 to 13.590.
WIDE_UUID = """
class c_nvmlGpuFabricInfo_t(_PrintableStructure):
    _fields_ = [("clusterUuid", c_char * 80), ("status", c_uint), ("cliqueId", c_uint32), ("state", c_uint)]
"""


def unregistered(library, python, folder, **states):
    cards = inventory(library, lambda: str(python), {"PYTHONPATH": str(folder)}, **states).cards
    return [card.index for card in cards for trouble in card.troubles if trouble.code == "off-the-fabric"]


@pytest.mark.parametrize(("states", "cards"), [({}, []), ({"fabric": 1}, [1]), ({"fabric_status": 10}, [1])])
def test_the_fabric_is_read_through_a_binding_with_the_wrong_struct(library, tmp_path, python, states, cards):
    (tmp_path / "pynvml.py").write_text(pathlib.Path(pynvml.__file__).read_text() + WIDE_UUID)
    assert unregistered(library, python, tmp_path, **states) == cards


@pytest.mark.skipif(not os.environ.get("MXP_TEST_WHEELS"), reason="downloads wheels: set MXP_TEST_WHEELS=ends or all")
@pytest.mark.parametrize(
    ("package", "release", "folder"),
    [
        ("nvidia-ml-py", "11.525.150", ""),
        ("nvidia-ml-py", "13.590.48", ""),
        ("vllm", "0.10.2", "vllm/third_party"),
        ("vllm", "0.35.0", "vllm/third_party"),
    ],
)
def test_the_fabric_is_read_through_the_released_bindings(library, tmp_path, python, package, release, folder):
    shutil.copy(wheels.unpacked(package, release) / folder / "pynvml.py", tmp_path)
    assert unregistered(library, python, tmp_path) == []
    assert unregistered(library, python, tmp_path, fabric=2) == [1]
