"""One node's report, cut down to what the set is judged by. Nothing later has to doubt a type."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from mxpreflight.cluster import traits
from mxpreflight.cluster.documents import Document, Unusable
from mxpreflight.cluster.sides import Side, sides_of
from mxpreflight.findings import STATUSES, Finding
from mxpreflight.messages import ENGLISH, say
from mxpreflight.records import NamedTuple
from mxpreflight.reports import bilingual
from mxpreflight.reports.report import Coverage, Report

T = TypeVar("T")
ABSENT = "cluster.nodes"
NO_ENGLISH = say("is a damaged report: {owner} lacks `english.{field}`, by which languages are compared")
EXTENTS = ("machine", "partial", "launch")  # the least first


class Launch(NamedTuple):
    engine: str
    model: str
    tp: int
    pp: int
    dp: int
    nodes: int
    rank: int
    workers: int
    cards_in_all: int
    ray: bool
    ranks_given: bool  # False where data-parallel engines are spread, and `nodes` and `rank` are only estimates
    rendezvous: tuple[str, int] | None
    placed: bool  # its rank and its rendezvous are known
    complete: bool  # every argument was seen


class NodePort(NamedTuple):
    name: str
    device: str
    number: int
    active: bool
    rate: int
    link_layer: str
    interface: str
    gid_index: int | None


class Node(NamedTuple):
    name: str
    host: str
    problems: tuple[Finding, ...]
    checks: frozenset[str]
    ignored: int
    traits: Mapping[str, traits.Traits]  # by the id that compares them; absent where the report does not say
    launch: Launch | None
    features: frozenset[str]
    variables: Mapping[str, str] | None
    addresses: Mapping[str, str]  # the interface of each, without loopback and link-local ones
    ports: tuple[NodePort, ...]
    vendor: str
    cards: int | None
    coverage: Coverage | None
    sides: tuple[Side, ...] = ()
    tls: frozenset[bool] = frozenset()  # the settings among its chips' own ports

    @property
    def reported(self) -> bool:
        return ABSENT not in self.checks

    @property
    def role(self) -> str:
        return "prefill" if "prefill" in self.features else "decode" if "decode" in self.features else ""

    @property
    def status(self) -> str:
        return min((finding.status for finding in self.problems), key=STATUSES.index, default="pass")

    @property
    def aliases(self) -> set[str]:
        """What the node may be called in a setting."""
        names = {self.host.lower(), self.name.lower()} - {""}
        return {*self.addresses, *names, *(name.partition(".")[0] for name in names if not name[0].isdigit())}


def absence(name: str, why: Finding, language: str = ENGLISH) -> Document:
    """The report that stands for a node that gave none."""
    return Report("check", name, (why._replace(check=ABSENT),), {}, go=False, language=language).document()


def read_node(document: Document, name: str | None = None) -> Node:
    try:
        return _node(document, name)
    except KeyError as field:
        raise Unusable(say("is a damaged report: it lacks the field {field}", field=field)) from None
    except (TypeError, AttributeError, ValueError, OverflowError, RecursionError):
        raise Unusable(say("is a damaged report: a field has the wrong type")) from None


def _typed(kind: type[T], value: Any) -> T:
    if not isinstance(value, kind):
        raise Unusable(
            say(
                "is a damaged report: {value} has the wrong type, where {kind} is expected",
                value=repr(value)[:40],
                kind=kind.__name__,
            )
        )
    return value


def _node(document: Document, name: str | None) -> Node:
    facts, entries = _typed(dict, document.get("facts", {})), _typed(list, document["findings"])
    language = _typed(str, document.get("language", ENGLISH))
    problems = tuple([_finding(entry, language) for entry in entries if entry["status"] not in ("pass", "skip")])
    checks = frozenset([entry["check"] for entry in entries])
    launch, accelerator = facts.get("launch") or {}, facts.get("accelerator") or {}
    # A report without an accelerator may never have looked for one.
    bare = not accelerator and "gpu.inventory" in checks and all(each.check != "gpu.inventory" for each in problems)
    variables = facts.get("variables")
    return Node(
        name or _typed(str, document.get("node") or document["host"]),
        _typed(str, document["host"]),
        problems,
        checks,
        _typed(int, document.get("summary", {}).get("ignored", 0)),
        traits.of(facts, no_accelerator=bare),
        _launch(launch) if "tp" in launch else None,
        frozenset(launch.get("features", ())),
        None if variables is None else {key: str(value) for key, value in variables.items()},
        {
            address: str(interface["name"])
            for interface in facts.get("interfaces", ())
            for address in interface.get("addresses", ())
            if not address.startswith(("127.", "::1", "fe80:", "169.254."))
        },
        tuple([_port(port) for port in facts.get("rdma", ())]),
        str(accelerator.get("vendor", "")),
        len(accelerator["cards"]) if "cards" in accelerator else 0 if bare else None,
        _coverage(document, language),
        tuple(sides_of(facts)),
        frozenset([_typed(bool, chip["enabled"]) for chip in accelerator.get("tls", ())]),
    )


def _coverage(document: Document, language: str) -> Coverage | None:
    if document.get("coverage") not in EXTENTS:
        return None
    reason = _in_both_languages(document, bilingual.OF_A_REPORT, language).get("coverage_reason", "")
    return Coverage(document["coverage"], str(reason))


def _finding(entry: Mapping[str, Any], language: str) -> Finding:
    entry = _in_both_languages(entry, bilingual.OF_A_FINDING, language)
    if entry["status"] not in STATUSES:
        raise Unusable(say("is a damaged report: {value!r} is not a status", value=str(entry["status"])[:20]))
    fix, subject, error = (_typed(str, entry.get(key) or "") or None for key in ("fix", "subject", "error"))
    # Flags that the node worded for a pod must not be worded again for Docker.
    flags = tuple(flag for flag in entry.get("docker_flags", ()) if flag in (fix or "") and _is_plain(flag))
    details = tuple(_typed(str, line) for line in entry.get("details", ()))
    message, check = _typed(str, entry["message"]), _typed(str, entry["check"])
    rule, doubt, place = (_typed(str, entry.get(key) or "") or None for key in ("rule", "doubt", "place"))
    return Finding(entry["status"], message, fix, subject, flags, check, error, details, rule, doubt, place)


def _in_both_languages(entry: Mapping[str, Any], names: Iterable[str], language: str) -> Mapping[str, Any]:
    try:
        return bilingual.read(entry, names, language)
    except KeyError as error:
        raise Unusable(say(NO_ENGLISH, owner=str(entry.get("check", "coverage"))[:40], field=error.args[0])) from None


def _is_plain(flag: str) -> bool:
    """Reports add up the sizes in flags, so one must be a size."""
    return not flag.startswith(("--shm-size=", "--memory=")) or bool(re.fullmatch(r"[a-z-]+=[0-9]{1,12}[kmgt]?", flag))


def _launch(launch: Mapping[str, Any]) -> Launch:
    tp, pp, dp, nodes = (_typed(int, launch.get(key, 1)) for key in ("tp", "pp", "dp", "nodes"))
    meeting = launch.get("rendezvous")
    return Launch(
        engine=str(launch["engine"]),
        model=str(launch.get("model")),
        tp=tp,
        pp=pp,
        dp=dp,
        nodes=nodes,
        rank=_typed(int, launch.get("node_rank", 0)),
        workers=_typed(int, launch.get("workers", 0)),
        cards_in_all=_typed(int, launch.get("cards_in_all", tp * pp)),
        ray=bool(launch.get("ray")),
        ranks_given=_typed(int, launch.get("nnodes", nodes)) == nodes,
        placed=bool(launch.get("rank_known", True) and launch.get("rendezvous_known", True)),
        complete=bool(launch.get("settings_complete", True)),
        rendezvous=(meeting["host"].lower().strip("[]"), _typed(int, meeting["port"])) if meeting else None,
    )


def _port(port: Mapping[str, Any]) -> NodePort:
    index = port.get("gid_index")
    return NodePort(
        traits.port_name(port),
        str(port["device"]),
        int(port.get("port", 1)),
        port["state"].startswith("ACTIVE"),
        int(port.get("rate") or 0),
        str(port.get("link_layer")),
        str(port.get("interface")),
        None if index is None else int(index),
    )
