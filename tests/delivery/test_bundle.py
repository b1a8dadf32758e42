"""The archives that tools/bundle.py builds, on every supported Python that is at hand."""

import json
import os
import runpy
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "tools/bundle.py"
TOOL = runpy.run_path(str(SCRIPT))
ELF_MACHINES = {"x86_64": 62, "aarch64": 183}
pytestmark = pytest.mark.skipif(
    os.environ.get("MXP_TEST_INSTALL") != "1", reason="slow, and needs a package index: set MXP_TEST_INSTALL=1"
)


@pytest.fixture(scope="module")
def archives(tmp_path_factory):
    printed = subprocess.check_output([sys.executable, SCRIPT, "--output", tmp_path_factory.mktemp("dist")], umask=0o77)
    return {path.rpartition("-")[2].removesuffix(".tar.gz"): path for path in printed.decode().splitlines()}


@pytest.fixture(scope="module")
def launcher(archives, tmp_path_factory):
    folder = tmp_path_factory.mktemp("a folder")
    subprocess.run(["tar", "-C", folder, "-xzf", archives[os.uname().machine]], check=True)
    return folder / "mxpreflight/mxpreflight"


def image_of(version, folder):
    """The environment of an image whose `python3` is that version, with no package at all."""
    python = TOOL["find_interpreter"](version)
    if not python:
        pytest.skip(f"needs python{version}")
    subprocess.run([python, "-m", "venv", "--without-pip", folder / "venv"], check=True)
    return {"PATH": f"{folder}/venv/bin:/usr/bin:/bin"}


@pytest.fixture(params=TOOL["PYTHONS"])
def image(request, tmp_path):
    return image_of(request.param, tmp_path)


def findings(*command, env):
    printed = subprocess.check_output([*command, "--format", "json", "--fail-on", "never"], env=env, cwd="/")
    found = json.loads(printed)["findings"]
    assert [finding for finding in found if "error" in finding] == []
    return found


@pytest.mark.parametrize("machine", ELF_MACHINES)
def test_each_archive_is_for_its_processor_and_for_any_user(archives, machine):
    with tarfile.open(archives[machine]) as tar:
        native = {}
        for member in tar:
            assert member.name.split("/")[0] == "mxpreflight"
            assert member.mode in ((0o755,) if member.isdir() else (0o644, 0o755))
            if member.isfile() and member.name.endswith(".so"):
                native[member.name] = tar.extractfile(member).read(20)[18]
        names = set(tar.getnames())
    assert set(native.values()) == {ELF_MACHINES[machine]}
    for version in TOOL["PYTHONS"]:
        library = f"mxpreflight/lib/{machine}/python{version}"
        assert f"{library}/yaml/_yaml.cpython-{version.replace('.', '')}-{machine}-linux-gnu.so" in names
        assert f"{library}/pynvml.py" in names


def test_it_runs_every_check_with_its_probes_and_writes_nothing(launcher, image):
    before = set(launcher.parent.rglob("*"))
    installed = findings(sys.executable, "-m", "mxpreflight", "--pinned", "16k", env=image)
    bundled = findings(launcher, "--pinned", "16k", env=image)
    assert {(item["check"], item["status"]) for item in bundled} == {(i["check"], i["status"]) for i in installed}
    assert b"memory" in subprocess.check_output([launcher, "--fail-on", "never"], env=image)
    assert set(launcher.parent.rglob("*")) == before


def test_every_library_loads_and_none_is_compiled_at_run_time(launcher, image):
    program = """if True:
        import importlib.machinery, os, sys
        sys.path.append(f"{sys.argv[1]}/lib/{os.uname().machine}/python3.{sys.version_info.minor}")
        compile_source = importlib.machinery.SourceFileLoader.source_to_code
        def record(loader, data, path, **options):
            print(path)
            return compile_source(loader, data, path, **options)
        importlib.machinery.SourceFileLoader.source_to_code = record
        import ahocorasick_rs, ClusterShell.Task, jiter, packaging.specifiers
        import psutil, pynvml, pyroute2, rich.status, yaml
        import mxpreflight.api
        yaml.CSafeLoader
    """
    subprocess.run(["find", launcher.parent, "-name", "*.py", "-exec", "touch", "{}", "+"], check=True)
    compiled = subprocess.check_output(["python3", "-IBS", "-c", program, launcher.parent], env=image, text=True)
    assert str(launcher.parent) not in compiled


@pytest.mark.parametrize("start", [[], ["python3"]], ids=["directly", "through python3"])
def test_the_packages_of_the_image_do_not_shadow_ours(launcher, image, tmp_path, start):
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (tmp_path / "extra").mkdir()
    for folder in (packages, tmp_path / "extra"):
        for name in ("yaml", "rich", "psutil", "packaging", "mxpreflight", "mxpreflight_checks"):
            (folder / f"{name}.py").write_text("raise SystemExit(99)")
    image["PYTHONPATH"] = str(tmp_path / "extra")
    assert b"memory" in subprocess.check_output([*start, launcher, "--fail-on", "never"], env=image, cwd=packages)
    assert findings(*start, launcher, env=image)


def test_our_libraries_do_not_count_as_the_servers(launcher, image):
    found = findings(launcher, "--require", "module:psutil", env=image)
    assert [item["status"] for item in found if "psutil" in item["message"]] == ["fail"]
    assert str(launcher.parent) not in json.dumps(found)


@pytest.mark.parametrize("start", [[], ["python3"]], ids=["directly", "through python3"])
def test_the_server_gets_the_very_environment(launcher, image, start):
    given = image | {"LANG": "C", "odd.name-1": "a\nb", "BASH_FUNC_f%%": "() { :; }", "EMPTY": "", "IFS": "x"}
    received = subprocess.check_output([*start, launcher, "exec", "--", "cat", "/proc/self/environ"], env=given)
    assert received == b"".join(f"{name}={value}\0".encode() for name, value in given.items())


def test_an_older_python3_finds_a_newer_one(launcher, tmp_path):
    image = image_of("3.8", tmp_path)
    (tmp_path / f"venv/bin/python3.{sys.version_info.minor}").symlink_to(sys.executable)
    (tmp_path / "link").symlink_to(launcher)
    assert "limits.shm" in {finding["check"] for finding in findings(tmp_path / "link", env=image)}


def test_follow_works_from_the_bundle(launcher, image, tmp_path):
    (tmp_path / "vllm").write_text("#!/usr/bin/env python3\nimport os\nprint(os.environ.get('PYTHONPATH'))\n")
    (tmp_path / "vllm").chmod(0o755)
    script = "server=./$(echo dmxsbQ== | base64 -d); $server serve /gone; echo $?; $server serve org/m"
    command = [launcher, "exec", "--follow", "--only", "model", "--", "sh", "-c", script]
    assert subprocess.check_output(command, env=image, cwd=tmp_path, text=True) == "78\nNone\n"
