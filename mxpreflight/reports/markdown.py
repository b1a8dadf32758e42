"""The support report: the items of MetaX's form, then the findings. It is ready to paste into a forum or an issue."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight import __version__
from mxpreflight.findings import Finding
from mxpreflight.messages import size
from mxpreflight.reports import plans, suggestions
from mxpreflight.reports.commands import command_lines
from mxpreflight.reports.container import gathered_flags
from mxpreflight.reports.planned import Plans
from mxpreflight.reports.report import Report, Suggestion
from mxpreflight.reports.wording import (
    conditions,
    extent,
    launch_lines,
    launches,
    printable,
    problems,
    process_lines,
    reservations,
    tally,
    title,
    verdict,
)

FILL_IN = "**please fill in**"
CONTAINER_NAMES = {"kubernetes": "Kubernetes", "docker": "Docker", "podman": "Podman", "apptainer": "Apptainer"}


def _text(text: str) -> str:
    """Text that stays text: no markup, link, mention or end of a table's cell. Code spans of ours are kept."""
    pieces = re.split(r"(?<!`)(`[^`|]+`)(?!`)", printable(text))
    pieces[::2] = [re.sub(r"[\\`*\[\]<>|~&@#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)


def _block(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in ["", *re.findall("`+", text)]))
    return "\n".join([f"{fence}text", *map(printable, text.strip("\r\n").expandtabs().splitlines()), fence])


def _table(heading: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (heading, ("---",) * len(heading), *rows))


def _or_ask(seen: str | None, ask: str) -> str:
    return _text(seen) if seen else f"{FILL_IN}: {ask}"


def _settings(facts: Mapping[str, Any]) -> str:
    limits = facts.get("limits", {}) | ({"memory": facts["memory"]["limit"]} if "memory" in facts else {})
    shown = {"memlock": ("memlock", size), "shm_total": ("/dev/shm", size), "memory": ("memory", size)}
    shown |= {"open_files": ("open files", "{}".format), "pids": ("pids", "{}".format)}
    return ", ".join(
        f"{name} {'unlimited' if limits[key] is None else words(limits[key])}"
        for key, (name, words) in shown.items()
        if key in limits
    )


def _form(report: Report) -> Iterator[str]:
    facts = report.facts
    system, accelerator = facts["system"], facts.get("accelerator", {})
    names = [card["name"] for card in accelerator.get("cards", ())]
    models = ", ".join(f"{names.count(name)} x {name}" for name in dict.fromkeys(names))
    versions = {
        "OS": system["os"],
        "SDK": accelerator.get("sdk"),
        "Python": facts.get("python"),
        **facts.get("packages", {}),
    }
    stand_ins = ", ".join(f"{name} {version}" for name, version in versions.items() if version)
    runtime = CONTAINER_NAMES.get(system["container"], "")
    rows = [
        ("Server maker", _or_ask(system["maker"], "`dmidecode -s system-manufacturer` on the host")),
        ("GPU model", _or_ask(models, "the cards could not be listed")),
        ("Driver", _or_ask(accelerator.get("driver"), "the vendor's tool on the host shows it")),
        ("Kernel", _text(f"{system['kernel']} ({system['machine']})")),
        ("Virtualisation", _or_ask(system["hypervisor"], "`systemd-detect-virt` on the host")),
        ("Container runtime", f"{runtime}{'; ' * bool(runtime)}{FILL_IN}: its version, from the host"),
        ("Image", f"{FILL_IN}: its tag. It holds {_text(stand_ins) or 'nothing that could be read'}"),
        ("Container settings", f"{_text(_settings(facts))}; {FILL_IN}: the command that started the container"),
    ]
    yield from ("### Environment", _table(("Item", "Value"), [*rows]))
    yield "### The vendor's tool (mx-smi, npu-smi)"
    yield _block(report.tool_output) if report.tool_output.strip() else f"{FILL_IN}: its output on the host"
    yield "### Command"
    variables = "".join(f"{name}={shlex.quote(value)}\n" for name, value in facts.get("variables", {}).items())
    yield _block(variables + shlex.join(facts["command"])) if "command" in facts else f"{FILL_IN}: the server's command"
    for launch in launches(facts):
        yield _table(("Launch", "As understood"), [(name, _text(line)) for name, line in launch_lines(launch)])


def _problem(finding: Finding) -> str:
    lines = [f"**{finding.status.upper()}** {_text(title(finding))}: {_text(finding.message)}"]
    lines += [_block("\n".join(finding.details))] if finding.details else []
    return "\n\n".join(lines + ([f"Fix: {_text(finding.fix)}"] if finding.fix else []))


def _suggested(suggestion: Suggestion) -> Iterator[str]:
    yield from ("### Suggested launch", suggestions.heading(suggestion))
    yield _block("\n".join(map(printable, suggestions.edit_lines(suggestion))))
    yield from map(_text, suggestions.notes(suggestion))
    if suggestion.words:
        yield _block("\n".join(command_lines(suggestion.words)))


def _plans(planned: Plans) -> Iterator[str]:
    for number, plan in enumerate(planned.plans, 1):
        yield f"### {plans.title(number, plan)}"
        yield _table(("Item", "Value"), [(name, _text(line)) for name, line in plans.rows(plan)])
        yield from (_block("\n".join(lines)) for lines in plans.by_node(plan, "en"))
    yield from map(_text, planned.notes)


def render(report: Report) -> str:
    parts = [f"## mxpreflight {__version__} on {_text(report.host)}: {verdict(report)}", f"{tally(report)}."]
    parts += [f"It is a GO {reason}." for reason in reservations(report)]
    parts += [f"Coverage, {_text(extent(report.coverage))}."] if report.coverage else []
    parts += _form(report) if "system" in report.facts else ()
    for condition, server in zip(conditions(report), report.facts.get("inspected", ()), strict=True):
        rows = [(name, _text(line)) for name, line in process_lines(server)]
        parts += [f"### {condition.capitalize()}", _table(("Process", "Seen"), [*rows])]
    shown = problems(report)
    parts += ["### Findings", *(map(_problem, shown) if shown else ["No problem was found."])]
    if flags := gathered_flags(report.findings):
        parts += ["Add to `docker run`:", _block(" ".join(flags))]
    if passed := [finding for finding in report.findings if finding.status == "pass" and finding not in shown]:
        parts += [
            "### Passed",
            _table(("Check", "Seen"), [(_text(each.check), _text(each.message)) for each in passed]),
        ]
    parts += _suggested(report.suggestion) if report.suggestion else ()
    parts += _plans(report.planned) if report.planned else ()
    return "\n\n".join(parts) + "\n"
