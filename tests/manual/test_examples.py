"""Each `console` block of the manual is run. `pytest tests/manual --refresh-golden` rewrites their output."""

import os
import re
import shlex

import pytest

from mxpreflight.reports import render
from support import REPO, cli, examples, planning

BLOCK = re.compile(r"(?<=```console\n).*?(?=```\n)", re.S)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.M)
PAGES = [page for page in (*REPO.glob("README*.md"), *REPO.glob("docs/*.md")) if BLOCK.search(page.read_text())]
SCENES = {
    "caches": examples.with_lmcache,
    "cards": examples.with_a_busy_card,
    "cluster": examples.with_reports,
    "first-start": examples.with_triton,
    "health": examples.with_an_iommu,
    "model": examples.with_a_pointer_for_a_shard,
    "model-support": examples.with_a_new_model,
    "network": examples.with_rdma,
    "packages": examples.without_a_loader,
    "servers": examples.with_nixl,
    "vendors": examples.with_a_lost_card,
}
# A paragraph that starts so becomes `...`, unless the page shows it.
SUMMARIES = {"launch", "pass", "skip", "启动", "通过", "跳过"}


def printed(machine, command):
    words = shlex.split(command.replace("\\\n", ""))[1:]
    if words[0] == "plan":
        return render(planning.plan(machine, shlex.join(words[1:])), "table")
    if "--" not in words:
        done = cli(*words, env={"LC_ALL": "C.UTF-8"}, cwd=REPO if "--snapshot" in words else machine.path("/work"))
        return re.sub(rf"\b{re.escape(os.uname().nodename)}\b", "gpu01", done.stdout)
    options, launch = words[: words.index("--")], words[words.index("--") + 1 :]
    report = machine.suggest(shlex.join(launch), shlex.join(["--no-probes", *options]))
    return render(report._replace(language="zh" if "zh" in options else "en"), "table")


def abridged(output, shown):
    left_out = SUMMARIES - {line.partition(" ")[0] for line in shown.splitlines()}
    paragraphs = ["..." if each.split()[0] in left_out else each for each in output.strip().split("\n\n")]
    return re.sub(r"(\n\n\.\.\.)+", "\n...", "\n\n".join(paragraphs)).replace("\n...\n\n", "\n...\n") + "\n"


def run(machine, step):
    """`cat` gives a file to the commands after it."""
    command, shown = step.groups()
    if command.startswith("cat "):
        machine.write(f"/work/{command.split()[1]}", shown).chmod(0o755)
        return step[0]
    return f"$ {command}\n{abridged(printed(machine, command), shown)}"


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: page.name)
def test_the_output_is_real(page, tmp_path, request):
    machine = examples.node(tmp_path)
    if page.stem in SCENES:
        SCENES[page.stem](machine)
    text = BLOCK.sub(lambda block: STEP.sub(lambda step: run(machine, step), block[0]), page.read_text())
    if request.config.getoption("--refresh-golden"):
        page.write_text(text)
    assert page.read_text() == text
