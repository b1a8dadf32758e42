"""Words that the formats for people share."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.findings import STATUSES, Finding
from mxpreflight.messages import listed, plural, size
from mxpreflight.reports.report import Coverage, Report

PROBLEMS = ("fail", "warn", "unknown")


def printable(text: str) -> str:
    """Users' text with its control codes spelt out, so that it cannot redraw a terminal or forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def verdict(report: Report) -> str:
    if report.command == "explain":
        found = any(finding.status in ("fail", "warn") for finding in report.findings)
        return "CAUSES FOUND" if found else "NO KNOWN CAUSE"
    return "GO" if report.go else "NO-GO"


def extent(coverage: Coverage) -> str:
    sentences = {"launch": "whole launch: {}", "partial": "partial: {}", "machine": "machine only: {}"}
    return sentences[coverage.extent].format(coverage.reason)


def at_place(finding: Finding) -> str:
    """For after a finding's subject, which may name the place already."""
    return f" at {finding.place}" if finding.place and finding.place not in (finding.subject or "") else ""


def own_rule(finding: Finding) -> str | None:
    """The rule, where it is something to look up or to ignore besides the check."""
    return finding.rule if finding.rule != finding.check else None


def tally(report: Report) -> str:
    counts = report.summary
    words = {"fail": "failed", "warn": "warned", "unknown": "unknown", "pass": "passed", "skip": "skipped"}
    words |= {"ignored": "ignored"} | ({"pass": "harmless"} if report.command == "explain" else {})
    return ", ".join(f"{counts[name]} {word}" for name, word in words.items() if counts[name]) or "nothing was checked"


def problems(report: Report) -> list[Finding]:
    """Worst first; but a log's causes keep their order, in which the first explains the rest."""
    if report.command == "explain":
        return [finding for finding in report.findings if finding.status != "skip"]
    found = (finding for finding in report.findings if finding.status in PROBLEMS)
    return sorted(found, key=lambda finding: STATUSES.index(finding.status))


def launches(facts: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Each server of a report."""
    return facts.get("servers") or ([facts["launch"]] if facts.get("launch") else [])


def conditions(report: Report) -> Iterator[str]:
    """What `inspect` found each server to be."""
    for server in report.facts.get("inspected", ()):
        state = "neither moving nor known to be idle" if server["state"] == "unknown" else server["state"]
        yield f"the server with pid {server['pid']} {'has' if state == 'ended' else 'is'} {state}"


def process_lines(server: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """An inspected server: what it is doing where that is no problem, and each of its processes."""
    if server.get("progress"):
        yield "progress", server["progress"]
    for each in server["processes"]:
        doing = ", ".join(filter(None, (each["doing"], each["phase"], f"{each['cpu']:.0%} CPU")))
        yield str(each["pid"]), f"{each['name']}: {doing}"
    if server.get("no_stacks"):
        yield "stacks", f"none: {server['no_stacks']}"


def in_brief(launch: Mapping[str, Any]) -> str:
    """One of many servers."""
    model = (launch.get("model") or "").rstrip("/").rpartition("/")[2]
    cards, ports = launch.get("cards"), [port["port"] for port in launch.get("ports", ())]
    parts = (
        " ".join(filter(None, (launch["engine"], launch.get("handover", {}).get("role"), model))),
        f"{'card' if len(cards) == 1 else 'cards'} {listed(cards)}" if cards else "",
        f"{'port' if len(ports) == 1 else 'ports'} {listed(ports, 3)}" if ports else "",
    )
    return "; ".join(filter(None, parts))


def launch_lines(launch: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The launch as understood, with its arithmetic."""
    server = " ".join(filter(None, (launch["engine"], launch.get("model"))))
    yield "server", f"{launch['name'].removeprefix('server ')}: {server}" if "name" in launch else server
    if "arithmetic" in launch:
        here = "placed by Ray" if launch["ray"] else f"{launch['workers']} on this node"
        chosen = f": {listed(launch['cards'], 16)}" if launch.get("cards") and not launch["ray"] else ""
        yield "cards", f"{launch['arithmetic']}, {here}{chosen}"
    if budget := launch.get("gpu_memory"):
        share = f"{budget['fraction']:g} x {size(budget['total'])} = {size(budget['budget'])} a card"
        yield "GPU memory", share + (f", {size(budget['weights'])} of it weights" if budget["weights"] else "")
    for pool in launch.get("pinned", ()):
        total = size(pool["each"] * pool["processes"])
        yield "pinned", f"{pool['name']}: {size(pool['each'])} x {plural(pool['processes'], 'process')} = {total}"
    lists = {
        "ports": [port["port"] for port in launch.get("ports", ())],
        "modules": launch.get("modules", ()),
        "transports": [f"{each['library']} ({each['protocol']})" for each in launch.get("transports", ())],
    }
    yield from ((name, listed(items)) for name, items in lists.items() if items)
