"""Words that the formats for people share."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from mxpreflight.findings import STATUSES, Finding
from mxpreflight.messages import listed, say
from mxpreflight.reports.report import Coverage, Report

PROBLEMS = ("fail", "warn", "unknown")
STATUS_LABELS = {
    "fail": say("FAIL"),
    "warn": say("WARN"),
    "unknown": say("UNKNOWN"),
    "pass": say("pass"),
    "skip": say("skip"),
}
_EXTENTS = {
    "launch": say("whole launch: {reason}"),
    "partial": say("partial: {reason}"),
    "machine": say("machine only: {reason}"),
}
_COUNTS = {
    "fail": say("{count} failed"),
    "warn": say("{count} warned"),
    "unknown": say("{count} unknown"),
    "pass": say("{count} passed"),
    "skip": say("{count} skipped"),
    "ignored": say("{count} ignored"),
}
_CONDITIONS = {
    "serving": say("the server with pid {pid} is serving"),
    "working": say("the server with pid {pid} is working"),
    "stalled": say("the server with pid {pid} is stalled"),
    "stuck": say("the server with pid {pid} is stuck"),
    "ended": say("the server with pid {pid} has ended"),
    "unknown": say("the server with pid {pid} is neither moving nor known to be idle"),
}


def printable(text: str) -> str:
    """Users' text with its control codes spelt out, so that it cannot redraw a terminal or forge a line."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def about(topic: str, text: str) -> str:
    return say("{topic}: {text}", topic=topic, text=text)


def in_a_row(clauses: Iterable[str]) -> str:
    return say("{clauses:join ; }", clauses=list(filter(None, clauses)))


def with_commas(phrases: Iterable[str | None]) -> str:
    return say("{phrases:join , }", phrases=list(filter(None, phrases)))


def verdict(report: Report) -> str:
    if report.command == "explain":
        found = any(finding.status in ("fail", "warn") for finding in report.findings)
        return say("CAUSES FOUND") if found else say("NO KNOWN CAUSE")
    return say("GO") if report.go else say("NO-GO")


def reservations(report: Report) -> list[str]:
    """Why the verdict is not what the findings would make it."""
    return [report.waiver] if report.waiver and report.command != "explain" else []


def extent(coverage: Coverage) -> str:
    return say(_EXTENTS[coverage.extent], reason=coverage.reason)


def title(finding: Finding) -> str:
    """The id to look up or to ignore, then the subject and the place."""
    id = finding.rule if finding.rule and finding.status in PROBLEMS else finding.check
    named = f"{id} ({finding.subject})" if finding.subject else id
    if finding.place and finding.place not in (finding.subject or ""):
        return say("{finding} at {place}", finding=named, place=finding.place)
    return named


def tally(report: Report) -> str:
    counts = report.summary
    words = _COUNTS | ({"pass": say("{count} harmless")} if report.command == "explain" else {})
    told = [say(template, count=counts[name]) for name, template in words.items() if counts[name]]
    return with_commas(told) if told else say("nothing was checked")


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
        yield say(_CONDITIONS[server["state"]], pid=server["pid"])


def process_lines(server: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """An inspected server: what it is doing where that is no problem, and each of its processes."""
    if server.get("progress"):
        yield say("progress"), server["progress"]
    for each in server["processes"]:
        doing = with_commas((each["doing"], each["phase"], f"{each['cpu']:.0%} CPU"))
        yield str(each["pid"]), about(each["name"], doing)
    if server.get("no_stacks"):
        yield say("stacks"), say("none: {reason}", reason=server["no_stacks"])


def in_brief(launch: Mapping[str, Any]) -> str:
    """One of many servers."""
    model = (launch.get("model") or "").rstrip("/").rpartition("/")[2]
    cards, ports = launch.get("cards"), [port["port"] for port in launch.get("ports", ())]
    parts = (
        " ".join(filter(None, (launch["engine"], launch.get("handover", {}).get("role"), model))),
        say("{cards:choose card|cards} {cards:list}", cards=cards) if cards else "",
        say("{ports:choose port|ports} {ports:list 3}", ports=ports) if ports else "",
    )
    return in_a_row(parts)


def launch_lines(launch: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The launch as understood, with its arithmetic."""
    server = " ".join(filter(None, (launch["engine"], launch.get("model"))))
    yield say("server"), about(launch["name"].removeprefix("server "), server) if "name" in launch else server
    if "arithmetic" in launch:
        yield say("cards"), with_commas((launch["arithmetic"], _cards_here(launch)))
    if budget := launch.get("gpu_memory"):
        share = say("{fraction:g} x {total:size} = {budget:size} a card", **budget)
        weights = say("{weights:size} of it weights", **budget) if budget["weights"] else None
        yield say("GPU memory"), with_commas((share, weights))
    for pool in launch.get("pinned", ()):
        total = pool["each"] * pool["processes"]
        yield say("pinned"), say("{name}: {each:size} x {processes:plural process} = {total:size}", **pool, total=total)
    lists = {
        say("ports"): [port["port"] for port in launch.get("ports", ())],
        say("modules"): launch.get("modules", ()),
        say("transports"): [f"{each['library']} ({each['protocol']})" for each in launch.get("transports", ())],
    }
    yield from ((name, listed(items)) for name, items in lists.items() if items)


def _cards_here(launch: Mapping[str, Any]) -> str:
    workers, cards = launch["workers"], launch.get("cards")
    if launch["ray"]:
        return say("placed by Ray")
    if not cards:
        return say("{workers} on this node", workers=workers)
    if len(cards) < workers:
        return say("{workers} needed on this node, which can use {cards:count}", workers=workers, cards=cards)
    return say("{workers} on this node: {cards:list 16}", workers=workers, cards=cards)
