"""launch.compilers on Ascend."""

import os

import pytest

from support import REPO, SITE, outcome
from support.cards import CANN

VLLM, SGLANG = "vllm serve /models/m", "sglang serve --model-path /models/m"
BACKEND = "triton/backends/ascend"
AS_RELEASED = 'def _get_npucompiler_path() -> str:\n    npu_compiler_path = shutil.which("bishengir-compile")\n'
TRITON = {
    "triton/__init__.py": "",
    f"{BACKEND}/utils.py": AS_RELEASED + "# Failed to find C++ compiler",
    f"{BACKEND}/driver.py": "npucompiler = _get_bisheng_path()",
}
RULES = {"g++": "no-launcher-compiler", "bisheng": "no-npu-compiler", "bishengir-compile": "no-npu-compiler"}


@pytest.fixture
def tools(ascend):
    """A vllm-ascend in which every request runs a Triton kernel, and each compiler."""
    ascend.package("vllm", "0.23.0+empty")
    ascend.package("vllm_ascend", "0.23.0")
    for name in RULES:
        ascend.program(name)
    return ascend


@pytest.fixture
def image(tools):
    tools.package("triton-ascend", "3.2.0", TRITON)
    return tools


def compilers(machine, launch=VLLM):
    return machine.alone("launch.compilers", launch)


def remove(machine, *programs):
    for name in programs:
        machine.path(f"/bin/{name}").unlink()


@pytest.mark.parametrize(("program", "rule"), RULES.items())
def test_each_compiler_is_needed(image, program, rule):
    assert compilers(image).status == "pass"
    remove(image, program)
    found = compilers(image)
    assert (found.status, found.rule, found.subject) == ("fail", f"launch.compilers.{rule}", program)


def test_the_cxx_compiler_is_named_by_cc(image):
    assert compilers(image, f"env 'CC=ccache g++' {VLLM}").status == "fail"
    image.path("/bin/g++").rename(image.path("/bin/c++"))
    assert compilers(image, f"env CXX=c++ {VLLM}").status == "fail"
    assert compilers(image, f"env CC=c++ {VLLM}").status == "pass"
    image.program("clang++")
    assert compilers(image).status == "pass"


def test_it_needs_pythons_header(image):
    said = ["version 3.11.9", "path /usr/lib/python3.11/lib-dynload", f"path {SITE}", "builtin sys"]
    image.tools["python3"] = outcome("".join(f"mxpreflight {line}\n" for line in said))
    assert compilers(image).rule == "launch.compilers.no-python-header"


def test_compilers_off_the_path_are_one_finding_whose_fix_works(image):
    for name in ("bisheng", "bishengir-compile"):
        remove(image, name)
        image.write(f"{CANN}/bin/{name}").chmod(0o755)
    (found,) = image.findings("launch.compilers", VLLM)
    assert f"`export PATH={CANN}/bin:$PATH`" in found.fix
    assert compilers(image, f"env PATH={CANN}/bin:/bin {VLLM}").status == "pass"


def test_a_variable_names_a_folder_with_their_other_names(image):
    remove(image, "bisheng", "bishengir-compile")
    launch = f"env TRITON_NPU_COMPILER_PATH=/opt/npu {VLLM}"
    for name in ("ccec", "npuc"):
        assert compilers(image, launch).status == "fail"
        image.write(f"/opt/npu/{name}").chmod(0o755)
    assert compilers(image, launch).status == "pass"


def test_a_later_release_may_bring_its_own_compiler(image):
    remove(image, "bishengir-compile")
    image.write(f"{SITE}/{BACKEND}/utils.py", 'shutil.which("bishengir-compile")  # Failed to find C++ compiler')
    assert compilers(image).status == "warn"
    image.write(f"{SITE}/{BACKEND}/bishengir/bin/bishengir-compile")
    assert compilers(image).status == "pass"


def test_a_filled_cache_may_stand_in_for_all_but_bisheng(image):
    image.folder("/cache/ABC")
    launch = f"env TRITON_CACHE_DIR=/cache {VLLM}"
    remove(image, "bishengir-compile")
    assert compilers(image, launch).status == "warn"
    remove(image, "bisheng")
    assert compilers(image, launch).status == "fail"


@pytest.mark.parametrize(
    ("plugin", "launch"), [("0.18.0", VLLM), ("0.23.0", f"{VLLM} -tp 2 -dcp 2"), ("0.23.0", SGLANG)]
)
def test_a_launch_that_may_run_no_kernel_only_warns(image, plugin, launch):
    image.package("vllm_ascend", plugin)
    remove(image, "bisheng")
    assert compilers(image, launch).status == "warn"


def test_canns_compilers_wait_for_its_environment(image):
    remove(image, "bisheng", "bishengir-compile")
    assert compilers(image, f"bash -lc '{VLLM}'").status == "pass"
    assert compilers(image, f"bash -c 'source {CANN}/set_env.sh && {VLLM}'").status == "pass"
    del image.env["ASCEND_HOME_PATH"]
    assert compilers(image).status == "pass"


def test_a_310p_is_not_judged(image):
    remove(image, *RULES)
    table = image.tools["npu-smi info"]["out"]
    image.tool("npu-smi info", table.replace("Ascend910", "310P3"))
    assert compilers(image).status == "skip"


def test_another_triton_is_not_judged(tools):
    remove(tools, *RULES)
    tools.package("triton", "3.5.0", {"triton/runtime/build.py": "Failed to find C compiler"})
    assert compilers(tools).status == "skip"


@pytest.mark.skipif(not os.environ.get("MXP_TEST_WHEELS"), reason="downloads wheels: set MXP_TEST_WHEELS=ends")
@pytest.mark.parametrize("release", ["3.2.0rc2", "3.2.0"])
def test_the_released_files_are_read(tools, monkeypatch, release):
    monkeypatch.syspath_prepend(REPO / "tools")
    import wheels

    tools.package("triton-ascend", release, {"placeholder": ""})
    tools.path(f"{SITE}/triton").symlink_to(wheels.unpacked("triton-ascend", release) / "triton")
    for program in RULES:
        remove(tools, program)
        found = compilers(tools)
        assert (found.status, found.subject) == ("fail", program)
        tools.program(program)


@pytest.mark.parametrize(("program", "status"), [("g++", "warn"), ("bishengir-compile", "warn"), ("bisheng", "fail")])
def test_the_interpreter_builds_nothing_but_needs_an_active_driver(image, program, status):
    remove(image, program)
    assert compilers(image, f"env TRITON_INTERPRET=1 {VLLM}").status == status
