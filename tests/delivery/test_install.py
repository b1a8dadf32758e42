"""Installed outside the checkout, it runs."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.skipif(
    os.environ.get("MXP_TEST_INSTALL") != "1", reason="slow, and needs a package index: set MXP_TEST_INSTALL=1"
)


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", "-C", folder, *identity, *arguments], text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold."""
    copy = tmp_path_factory.mktemp("repository")
    for name in git(ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git(copy, "init", "--quiet")
    git(copy, "add", ".")
    git(copy, "commit", "--quiet", "--message", "Copy")
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, repository], check=True)
    (file,) = folder.iterdir()
    return file


def test_the_wheel_holds_every_file_of_the_two_packages_and_no_other(repository, wheel):
    sources = git(repository, "ls-files", "mxpreflight", "checks", ":!*.po").splitlines()  # its .mo is shipped
    expected = {"mxpreflight_" + name if name.startswith("checks/") else name for name in sources}
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    # The build turns the tables into JSON.
    assert {name.replace(".yaml", ".json") for name in expected} <= packed
    assert {name.replace(".json", ".yaml") for name in packed - expected} <= expected


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_it_runs_in_a_new_environment(origin, repository, wheel, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    programs = tmp_path / "venv/bin"
    source = wheel if origin == "wheel" else f"git+{repository.as_uri()}"
    subprocess.run([programs / "pip", "install", "-q", source], check=True)

    def output(*command):
        return subprocess.check_output(command, cwd=tmp_path, env={"PATH": f"{programs}:/usr/bin:/bin"}, text=True)

    assert output("mxpreflight", "list") == output(sys.executable, "-m", "mxpreflight", "list")
    assert "memory" in output("mxpreflight", "--fail-on", "never")
    assert "锁页内存" in output("mxpreflight", "list", "--lang", "zh", "memory.pinned")
    findings = json.loads(output("python", "-m", "mxpreflight", "--format", "json", "--fail-on", "never"))["findings"]
    assert [finding for finding in findings if "error" in finding] == []
    assert "limits.shm" in {finding["check"] for finding in findings}
