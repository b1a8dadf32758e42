import json
import os
import shutil
import subprocess
import sys
import venv

import pytest

from support import SITE, cli

P2P = "lmcache.v1.storage_backend.p2p_backend"
NIXL = {"nixl/__init__.py": "", "nixl/_bindings.py": ""}


def lmcache(machine, module=P2P):
    machine.package("lmcache", "0.4.4", {"lmcache/__init__.py": "", module.replace(".", "/") + ".py": ""})


def verdicts(machine, options=""):
    return {finding.subject: finding for finding in machine.findings("modules.import", options=options)}


def test_absent_modules_are_listed_until_they_are_required(metax):
    assert {finding.status for finding in verdicts(metax).values()} == {"skip"}
    assert "+maca build" in verdicts(metax, "--require nixl")["nixl"].fix
    assert verdicts(metax, "--require module:sys")["sys"].status == "pass"


@pytest.mark.parametrize("home", [P2P, "lmcache.inprocess.v1.storage_backend.p2p_backend"])
def test_p2p_is_found_where_the_release_keeps_it_and_needs_nixl(metax, home):
    lmcache(metax, home)
    found = verdicts(metax, "--require lmcache-p2p")
    assert (found[home].status, found["nixl"].status) == ("pass", "fail")
    metax.package("nixl", "1.0.0", NIXL)
    assert "1.0.0" in verdicts(metax, "--require lmcache-p2p")["nixl"].message


def test_a_pass_of_what_was_required_is_the_whole_answer(metax):
    lmcache(metax)
    metax.package("nixl", "1.0.0", NIXL)
    asked = verdicts(metax, "--require lmcache-p2p")
    assert asked[P2P].message.startswith(f"for --require lmcache-p2p, lmcache 0.4.4 has {P2P} (P2P lives here")
    assert asked["nixl"].message.startswith("for --require lmcache-p2p, nixl 1.0.0 is installed for /")
    assert asked["lmcache"].message == "lmcache 0.4.4"


def test_the_module_that_never_existed(metax):
    lmcache(metax)
    assert P2P in verdicts(metax, "--require module:lmcache.experimental.p2p")["lmcache.experimental.p2p"].fix


def said(machine, name, launch=""):
    """The status and the rule of a module that the launch imports, or that is required."""
    findings = machine.findings("modules.import", launch, "" if launch else f"--require module:{name}")
    (finding,) = (each for each in findings if each.subject == name)
    return finding.status, finding.rule and finding.rule.removeprefix("modules.import.")


def test_what_is_absent(machine):
    assert said(machine, "lmcache.v1.cache_engine") == ("fail", "absent")
    lmcache(machine, "lmcache.inprocess.v1.cache_engine")
    assert said(machine, "lmcache.v1.cache_engine") == ("fail", "part-moved")
    assert said(machine, "lmcache.v2") == ("fail", "part-absent")
    assert said(machine, "lmcache.inprocess.v1.cache_engine") == ("pass", None)


def test_a_plain_module_may_plant_a_submodule(machine):
    machine.package("plain", "1", {"plain.py": ""})
    assert said(machine, "plain.path") == ("warn", "part-absent")


def test_metaxs_renamed_nixl_is_a_doubt(machine):
    machine.package("mixl", "1.0")
    assert said(machine, "nixl") == ("warn", "absent")


def test_nixls_dispatcher(machine):
    machine.package("nixl", "1.5.2", {"nixl/__init__.py": "import importlib  # nixl_cu12"})
    assert said(machine, "nixl") == ("fail", "nixl-backend-absent")
    machine.package("nixl", "9.0", {"nixl/__init__.py": "from nixl_core import *"})
    assert said(machine, "nixl") == ("warn", "nixl-backend-absent")
    machine.package("nixl-cu12", "1.5.2")
    assert said(machine, "nixl") == ("pass", None)


def test_nixls_plugins(machine):
    machine.package("nixl", "1.0.0", NIXL)
    machine.env["NIXL_PLUGIN_DIR"] = "plugins"
    assert said(machine, "nixl") == ("warn", "nixl-plugins-absent")
    machine.write(f"{SITE}/.nixl.mesonpy.libs/plugins/libplugin_UCX.so")
    assert said(machine, "nixl") == ("fail", "nixl-plugins-absent")
    machine.write("/work/plugins/libplugin_UCX.so")
    assert said(machine, "nixl") == ("pass", None)


def test_an_extension_for_another_python_does_not_count(machine):
    machine.package("fast", "1", {"fast/__init__.py": "", "fast/core.cpython-312-x86_64-linux-gnu.so": ""})
    assert said(machine, "fast.core") == ("fail", "part-absent")


def links(machine, *needed, built_for=None):
    """Make every library of the machine need these."""
    section = {"soname": [], "runpath": [], "rpath": [], "needed": list(needed)}
    machine.answers["dynamic_section"] = section | {"machine": built_for or os.uname().machine}


def test_an_extension_for_another_processor(machine):
    machine.mooncake("0.3.12")
    links(machine, built_for="riscv64")
    assert said(machine, "mooncake.engine") == ("fail", "other-machine")


def test_mooncakes_variants_and_its_expert_parallelism(machine):
    machine.mooncake("0.3.13", pg__py="")
    links(machine)
    assert said(machine, "mooncake.pg") == ("fail", "mooncake-without-ep")
    machine.mooncake("0.3.13", pg__py="", libmooncake_pg__so="")
    assert said(machine, "mooncake.pg") == ("pass", None)
    machine.package("mooncake-transfer-engine-cuda13", "0.3.13")
    assert said(machine, "mooncake.engine") == ("warn", "variants-overlap")


def test_lmcache_without_its_ops_only_runs_degraded(machine):
    machine.package("lmcache", "0.4.4", {"lmcache/__init__.py": "", "lmcache/c_ops.so": ""})
    links(machine, "libcudart.so.12")
    assert said(machine, "lmcache") == ("warn", "lmcache-ops-unloadable")
    machine.write("/usr/lib/libcudart.so.12")
    assert said(machine, "lmcache") == ("pass", None)


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("LD_LIBRARY_PATH=/opt/lib", ("pass", None)),
        ("LD_LIBRARY_PATH=../opt/lib", ("pass", None)),
        ("LD_LIBRARY_PATH=$(find-it)/lib:/opt/lib", ("pass", None)),
        ("LD_LIBRARY_PATH=$(find-it)/lib:/other", ("warn", "library-absent")),
        ("LD_LIBRARY_PATH=/other", ("fail", "library-absent")),
        ("LD_PRELOAD=/opt/lib/libmadeup.so", ("warn", "library-absent")),
    ],
)
def test_where_the_loader_looks(metax, setting, expected):
    metax.mooncake("0.3.12")
    metax.write("/opt/lib/libmadeup.so")
    links(metax, "libmadeup.so")
    launch = f"sh -c '{setting} sglang serve --model-path /models/m --disaggregation-mode decode'"
    assert said(metax, "mooncake.engine", launch) == expected


@pytest.fixture
def native(tmp_path):
    """A real extension module, mooncake.engine, that needs a library in a folder of its own."""
    if not shutil.which("gcc"):
        pytest.skip("gcc is not installed")
    package, libraries = tmp_path / "site/mooncake", tmp_path / "lib"
    package.mkdir(parents=True)
    libraries.mkdir()
    (package / "__init__.py").touch()
    source = """
    extern void *PyModule_Create2(void *, int);
    static struct { long head[5]; const char *name, *doc; long size, rest[5]; } module = {{1}, "engine", 0, -1};
    void *PyInit_engine(void) { return PyModule_Create2(&module, 3); }"""
    gcc = ["gcc", "-shared", "-fPIC", "-x", "c", "-"]
    subprocess.run([*gcc, "-o", libraries / "libmadeup.so"], input=b"", check=True)
    link = ["-Wl,--no-as-needed", f"-L{libraries}", "-lmadeup"]
    subprocess.run([*gcc, "-o", package / "engine.so", *link], input=source.encode(), check=True)
    return tmp_path


@pytest.mark.parametrize("depth", [[], ["--no-probes"]])
@pytest.mark.parametrize("findable", [True, False])
def test_our_reading_agrees_with_the_real_loader(native, depth, findable):
    env = {"PYTHONPATH": str(native / "site"), "LD_LIBRARY_PATH": str(native / "lib") if findable else ""}
    real = subprocess.run([sys.executable, "-c", "import mooncake.engine"], env=env, capture_output=True)
    done = cli(*depth, "--python", sys.executable, "--require", "mooncake", "--only", "modules", env=env)
    assert done.returncode == real.returncode == (not findable)
    assert findable or "libmadeup.so" in done.stdout


def test_a_library_may_be_needed_by_its_path(native):
    engine, link = native / "site/mooncake/engine.so", ["-Wl,--no-as-needed", native / "lib/libmadeup.so"]
    subprocess.run(["gcc", "-shared", "-o", engine, *link, "-x", "c", "/dev/null"], check=True)
    options = ["--python", sys.executable, "--require", "mooncake", "--only", "modules", "--no-probes"]
    assert "libmadeup.so" not in cli(*options, env={"PYTHONPATH": str(native / "site")}).stdout


def test_a_probe_clears_a_suspicion(native):
    (native / "site/mooncake/__init__.py").write_text(f"import ctypes; ctypes.CDLL('{native}/lib/libmadeup.so')")
    subprocess.run(
        ["gcc", "-shared", "-Wl,-soname,libmadeup.so", "-x", "c", "/dev/null", "-o", native / "lib/libmadeup.so"],
        check=True,
    )
    options = ["--python", sys.executable, "--require", "mooncake", "--only", "modules", "--fail-on", "warn"]
    env = {"PYTHONPATH": str(native / "site")}
    assert (cli(*options, env=env).returncode, cli(*options, "--no-probes", env=env).returncode) == (0, 1)


@pytest.mark.parametrize("first_lines", ["#!{python}", '#!/bin/sh\n\'\'\'exec\' "{python}" "$0" "$@"'])
def test_the_launchs_own_interpreter_counts(tmp_path, first_lines):
    venv.create(tmp_path, symlinks=True)
    metadata = next(tmp_path.glob("lib/*/site-packages")) / "vllm-0.21.0.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Version: 0.21.0\r\n\r\nVersion: not this")
    (tmp_path / "bin/vllm").write_text(first_lines.format(python=tmp_path / "bin/python") + "\n")
    (tmp_path / "bin/vllm").chmod(0o755)
    done = cli("--format", "json", "--", "env", f"PATH={tmp_path}/bin", "vllm", "serve", "a/b")
    assert json.loads(done.stdout)["facts"]["packages"] == {"vllm": "0.21.0"}
