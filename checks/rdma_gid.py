"""The GID that each library will use on each port."""

from collections.abc import Iterator
from typing import Any

from mxpreflight.api import Change, Finding, Findings, Port, Rules, Trouble, check, listed, ok, say, skip, unknown
from mxpreflight.api.provisional import RdmaUse, Selection, Verbs

from .rdma import names, one_for_each_subject

BETTER = "; index {best} of {port} holds {best_address} ({best_kind})"
DIFFER = "The ports need different indexes, so let the library choose: "
SET_INDEX = {
    "set": "Set {variable}={right}",
    "set-or-unset": "Set {variable}={right}, or unset {setting}",
    "set-or-ipv6": "Set {variable}={right}, or set {library}_IB_ADDR_FAMILY=AF_INET6",
    "set-or-unset-ipv6": "Set {variable}={right}, or unset {setting} and set {library}_IB_ADDR_FAMILY=AF_INET6",
    "": DIFFER + "select ports of one address family, and match {library}_IB_ADDR_FAMILY to it",
    "unset": DIFFER + "unset {setting}",
    "ipv6": DIFFER + "set {library}_IB_ADDR_FAMILY=AF_INET6",
    "unset-ipv6": DIFFER + "unset {setting} and set {library}_IB_ADDR_FAMILY=AF_INET6",
}
_UNSET, _IPV6 = Change("{setting}", None, free=True), Change("{library}_IB_ADDR_FAMILY", "AF_INET6")
INDEX_SET = {remedy: [Change("{variable}", "{right}")] for remedy in SET_INDEX if remedy.startswith("set")}
INDEX_SET |= {"unset": [_UNSET], "ipv6": [_IPV6], "unset-ipv6": [_UNSET, _IPV6]}

rules = Rules("rdma.gid")
EMPTY_TABLE = rules.fail(
    "empty-table",
    "the GID table of {ports:list} is empty: no interface of the card is in this container's network",
    fix="Use the host's network, or give the container a macvlan or SR-IOV interface on the card",
    flags=("--network=host",),
    ground="source",
)
EMPTY_SLOT = rules.fail(
    "empty-slot",
    "{setting}={index} points at an empty GID slot of {ports:list}" + BETTER,
    fix=SET_INDEX,
    changes=INDEX_SET,
    ground="source",
)
LINK_LOCAL = rules.warn(
    "link-local",
    "{setting} selects GID {index} of {port}, which holds only the link-local address {address}" + BETTER,
    fix=SET_INDEX,
    changes=INDEX_SET,
)
ROCE_V1 = rules.warn(
    "roce-v1",
    "{setting} selects GID {index} of {port}, which holds a RoCE v1 address, which does not cross a router" + BETTER,
    fix=SET_INDEX,
    changes=INDEX_SET,
)
FALL_BACK = rules.warn(
    "poor-default",
    {
        "": "{user} will fall back to GID {index} of {port}, which holds only the link-local address {address}"
        + BETTER,
        "empty": "{user} will fall back to GID {index} of {port}, which holds nothing" + BETTER,
    },
    fix=SET_INDEX,
    changes=INDEX_SET,
)
NO_ADDRESS = rules.warn(
    "no-address",
    "{ports:list} {ports:choose has|have} only link-local GIDs, which do not cross a router",
    fix="Give {interfaces:list} an IP address, or select other ports",
)


@check("rdma.gid", rests_on=("environment",))
def gid(use: RdmaUse, verbs: Verbs) -> Findings:
    """Each selected RoCE port has an address (a GID) at the index that will be used.

    The table is empty when the port's interface is not in this container. An index such as MCCL_IB_GID_INDEX is used
    unchecked, and the right one differs between sites and between macvlan pods. Either fails when it leaves a launch
    no port. An index that holds a link-local or RoCE v1 address warns, as those do not cross a router.
    """
    found: list[Finding] = []
    for selection in use.selections:
        if ports := [port for port in selection.ports if not verbs.blocks(port)]:
            found += _judge(selection, ports)
    yield from one_for_each_subject(found) or [skip(say("no RDMA device can be opened"))]


def _judge(use: Selection, ports: list[Port]) -> list[Finding]:
    troubles = [*_empty_tables(use, ports), *_empty_slots(use, ports), *_poor_slots(use, ports), *_bare(use, ports)]
    findings = rules.findings(troubles)
    if use.gid_unread:
        return [*findings, unknown(use.gid_unread, subject=use.library)]
    if findings:
        return findings
    if use.library == "rdma":
        return [ok(say("there is a usable {gids}", gids=_indexes(use, ports)), subject=use.library)]
    return [ok(say("{user} will use {gids}", user=use.user, gids=_indexes(use, ports)), subject=use.library)]


def _by_subject(bad: list[Port], ports: list[Port], shared: str) -> dict[str, list[Port]]:
    """Each port is its own subject. What holds for all of several ports has one cause, and is reported once."""
    if len(bad) == len(ports) > 1:
        return {shared: bad}
    return {port.name: [port] for port in bad}


def _has_empty_table(port: Port) -> bool:
    return port.roce and not port.gids


def _has_empty_slot(use: Selection, port: Port) -> bool:
    return bool(use.gid_setting and port.gids and not use.gid(port))


def _spare_doubt(use: Selection, ports: list[Port]) -> str | None:
    """Why the launch may work on the ports that do have an address."""
    # What a library makes of an unused InfiniBand slot, which still shows the subnet prefix, is not known.
    left = [port for port in ports if not port.roce or not (_has_empty_table(port) or _has_empty_slot(use, port))]
    if len(left) < use.least <= len(ports):
        return None
    if any(_has_empty_slot(use, port) for port in left):
        return say("an unused InfiniBand slot may do no harm")
    return say("the other ports may be enough")


def _empty_tables(use: Selection, ports: list[Port]) -> Iterator[Trouble]:
    bad = [port for port in ports if _has_empty_table(port)]
    doubt = _spare_doubt(use, ports) or use.stop_doubt
    for subject, group in _by_subject(bad, ports, "table").items():
        yield Trouble(EMPTY_TABLE.name, subject=subject, doubt=doubt, ports=names(group))


def _empty_slots(use: Selection, ports: list[Port]) -> Iterator[Trouble]:
    bad = [port for port in ports if _has_empty_slot(use, port)]
    for subject, group in _by_subject(bad, ports, use.gid_setting or "").items():
        doubt = _spare_doubt(use, ports) or _index_doubt(use, group[0])
        yield Trouble(EMPTY_SLOT.name, subject=subject, doubt=doubt, ports=names(group), **_slot(use, ports, group[0]))


def _index_doubt(use: Selection, port: Port) -> str | None:
    if use.library == "mooncake" and use.gid_indexes[port.name] == 0:
        return say("up to 0.3.7, Mooncake takes index 0 to mean that it should choose")
    if use.collective and not use.survey:  # its own variable asks for that slot by name
        return use.doubt
    return use.stop_doubt


def _poor_slots(use: Selection, ports: list[Port]) -> Iterator[Trouble]:
    bad = [port for port in ports if _poor_slot_rule(use, port)]
    for subject, (port, *_) in _by_subject(bad, ports, use.gid_setting or use.library).items():
        case = "" if use.gid(port) else "empty"
        yield Trouble(_poor_slot_rule(use, port), subject=subject, case=case, **_slot(use, ports, port))


def _poor_slot_rule(use: Selection, port: Port) -> str:
    """The name of the rule for a port that has a better GID than the chosen one. Empty where it has none."""
    chosen, best = use.gid(port), port.best_gid
    if not port.roce or best is None or _has_empty_slot(use, port):
        return ""
    if chosen is None or (chosen.link_local and not best.link_local):
        return LINK_LOCAL.name if use.gid_setting else FALL_BACK.name
    return ROCE_V1.name if use.gid_setting and chosen.kind != best.kind else ""


def _bare(use: Selection, ports: list[Port]) -> Iterator[Trouble]:
    bad = [port for port in ports if port.roce and port.best_gid and port.best_gid.link_local]
    if len(bad) < len(ports) and not use.collective and not use.selector:  # the library passes over them
        return
    for subject, group in _by_subject(bad, ports, "address").items():
        interfaces = [port.interface or port.name for port in group]
        yield Trouble(NO_ADDRESS.name, subject=subject, ports=names(group), interfaces=interfaces)


def _slot(use: Selection, ports: list[Port], port: Port) -> dict[str, Any]:
    """The values of the rules about a port's slot: what it holds, what would be better, and how to ask for that."""
    chosen = use.gid(port)
    best = port.best_gid or port.gids[0]
    candidates = [each.best_gid for each in ports if each.best_gid and (each.roce or not use.collective)]
    indexes = {gid.index for gid in candidates}
    steps = []
    if use.gid_setting:
        steps.append("unset")
    if use.collective and not any(gid.ipv4 for gid in candidates):
        steps.append("ipv6")
    remedy = "-".join(steps)
    if len(indexes) == 1:
        remedy = f"set-or-{remedy}" if steps else "set"
    variable = use.gid_setting or f"{use.library}_IB_GID_INDEX"
    return {
        "remedy": remedy,
        "user": use.user,
        "library": use.library,
        "setting": use.gid_setting,
        "variable": "MC_GID_INDEX" if use.library == "mooncake" else variable,
        "port": port.name,
        "index": use.gid_indexes[port.name],
        "address": chosen.address if chosen else None,
        "best": best.index,
        "best_address": best.address,
        "best_kind": best.kind,
        "right": min(indexes, default=None),
    }


def _indexes(use: Selection, ports: list[Port]) -> str:
    by_index: dict[int, list[Port]] = {}
    for port in ports:
        by_index.setdefault(use.gid_indexes[port.name], []).append(port)
    return listed(
        (say("GID {index} on {ports:list}", index=at, ports=names(group)) for at, group in by_index.items()), 4
    )
