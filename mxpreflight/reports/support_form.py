"""What MetaX's developer forum asks of a report. What cannot be seen from the container is left to fill in."""

import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.messages import say, size
from mxpreflight.records import NamedTuple
from mxpreflight.reports.markup import Markup
from mxpreflight.reports.report import Report
from mxpreflight.reports.wording import in_a_row, with_commas

CONTAINER_NAMES = {"kubernetes": "Kubernetes", "docker": "Docker", "podman": "Podman", "apptainer": "Apptainer"}
TOOLS = {"metax": "mx-smi", "ascend": "npu-smi", "nvidia": "nvidia-smi"}


class Answers(NamedTuple):
    """Each is Markdown."""

    maker: str
    cards: str
    driver: str
    kernel: str
    virtualisation: str
    runtime: str
    image: str
    settings: str
    tool_output: str
    command: str


def as_table(report: Report, markup: Markup) -> Iterator[str]:
    answers = _answers(report, markup)
    rows = [
        (say("Server maker"), answers.maker),
        (say("GPU model"), answers.cards),
        (say("Driver"), answers.driver),
        (say("Kernel"), answers.kernel),
        (say("Virtualisation"), answers.virtualisation),
        (say("Container runtime"), answers.runtime),
        (say("Image"), answers.image),
        (say("Container settings"), answers.settings),
    ]
    yield from (markup.heading(say("Environment")), markup.table_of_markup((say("Item"), say("Value")), rows))
    yield from (markup.heading(say("The vendor's tool (mx-smi, npu-smi)")), markup.own(answers.tool_output))
    yield from (markup.heading(say("Command")), markup.own(answers.command))


def as_on_the_forum(report: Report, markup: Markup) -> Iterator[str]:
    """With the forum's own headings and numbers, which are Chinese."""
    answers, vendor = _answers(report, markup), report.facts.get("accelerator", {}).get("vendor", "metax")
    cards = f"{markup.own(answers.cards)}；驱动 {markup.own(answers.driver)}"
    items = {
        "服务器厂家": answers.maker,
        "沐曦GPU型号" if vendor == "metax" else "GPU型号": cards,
        "操作系统内核版本": answers.kernel,
        "是否开启CPU虚拟化": answers.virtualisation,
        f"{TOOLS.get(vendor, '厂商工具')}回显": answers.tool_output,
        "docker info回显": answers.runtime,
        "镜像版本": answers.image,
        "启动容器命令": answers.settings,
        "容器内执行命令": answers.command,
    }
    yield "### 一、软硬件信息"
    for number, (item, answer) in enumerate(items.items(), 1):
        yield f"**{number}.{item}**：" + ("\n\n" if answer.startswith("```") else "") + markup.own(answer)


def _ask(what: str) -> str:
    return say("**please fill in**: {what}", what=what)


def _answers(report: Report, markup: Markup) -> Answers:
    def seen_or(seen: str | None, what: str) -> str:
        return markup.text(seen) if seen else _ask(what)

    facts = report.facts
    system, accelerator = facts["system"], facts.get("accelerator", {})
    names = [card["name"] for card in accelerator.get("cards", ())]
    models = ", ".join(f"{names.count(name)} x {name}" for name in dict.fromkeys(names))
    versions = {"OS": system["os"], "SDK": accelerator.get("sdk"), "Python": facts.get("python")}
    held = ", ".join(f"{name} {version}" for name, version in (versions | facts.get("packages", {})).items() if version)
    tool_output = report.tool_output
    return Answers(
        maker=seen_or(system["maker"], say("`dmidecode -s system-manufacturer` on the host")),
        cards=seen_or(models, say("the cards could not be listed")),
        driver=seen_or(accelerator.get("driver"), say("the vendor's tool on the host shows it")),
        kernel=markup.text(f"{system['kernel']} ({system['machine']})"),
        virtualisation=seen_or(system["hypervisor"], say("`systemd-detect-virt` on the host")),
        runtime=in_a_row((CONTAINER_NAMES.get(system["container"], ""), _ask(say("its version, from the host")))),
        image=_ask(say("its tag. It holds {versions}", versions=markup.text(held)) if held else say("its tag")),
        settings=in_a_row((markup.text(_settings(facts)), _ask(say("the command that started the container")))),
        tool_output=markup.block([tool_output]) if tool_output.strip() else _ask(say("its output on the host")),
        command=markup.block(_command(facts)) if "command" in facts else _ask(say("the server's command")),
    )


def _settings(facts: Mapping[str, Any]) -> str:
    limits = facts.get("limits", {}) | ({"memory": facts["memory"]["limit"]} if "memory" in facts else {})
    templates = {
        "memlock": say("memlock {limit}"),
        "shm_total": say("/dev/shm {limit}"),
        "memory": say("memory {limit}"),
        "open_files": say("open files {limit}"),
        "pids": say("pids {limit}"),
    }

    def limit(key: str) -> object:
        if limits[key] is None:
            return say("unlimited")
        return limits[key] if key in ("open_files", "pids") else size(limits[key])

    return with_commas(say(template, limit=limit(key)) for key, template in templates.items() if key in limits)


def _command(facts: Mapping[str, Any]) -> list[str]:
    variables = [f"{name}={shlex.quote(value)}" for name, value in facts.get("variables", {}).items()]
    return [*variables, shlex.join(facts["command"])]
