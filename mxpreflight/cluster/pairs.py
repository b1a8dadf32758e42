"""Prefill and decode on different nodes: whether they match, and can reach each other."""

import importlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from mxpreflight import verdicts
from mxpreflight.cluster import rules
from mxpreflight.cluster.launches import ITSELF
from mxpreflight.cluster.names import fold
from mxpreflight.cluster.node import Node
from mxpreflight.cluster.sides import Side
from mxpreflight.findings import Finding, Findings, ok, skip, unknown
from mxpreflight.launch.company.pairs import NO_ROLES, Party, pairings
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.run.plugins import BUILT_IN

PAIR, REACH = "cluster.pair", "cluster.reach"
ANYWHERE = ("0.0.0.0", "::")


class Placed(NamedTuple):
    node: Node
    side: Side

    @property
    def name(self) -> str:
        return f"{self.node.name}/{self.side.server}" if self.side.server else self.node.name

    @property
    def role(self) -> str:
        return self.side.handover.role


def load_rules() -> None:
    """Those of cluster.pair are declared with those of launch.pair."""
    importlib.import_module(f"{BUILT_IN}.company_pairs")


def judge(nodes: Sequence[Node]) -> Findings:
    placed = [Placed(node, side) for node in nodes for side in node.sides]
    for id, findings in ((PAIR, _matching(placed)), (REACH, _reaching(placed))):
        yield from (finding._replace(check=id) for finding in findings)


def _matching(placed: Sequence[Placed]) -> Findings:
    """Where no server has a role, cluster.launch and cluster.model find the differences."""
    homes = {each.name: each.node.name for each in placed}
    parties = [
        Party((each.name,), each.side.engine, each.side.handover, None if each.side.complete else rules.UNSEEN)
        for each in placed
    ]
    every = pairings(parties) if any(each.role for each in placed) else []
    across = [each for each in every if len({homes[name] for name in (*each.prefill.names, *each.decode.names)}) > 1]
    troubles = [trouble for each in across for trouble in each.named(fold)]
    names = fold(dict.fromkeys(name for each in across for name in (*each.prefill.names, *each.decode.names)))
    if troubles:
        load_rules()
        yield from (verdicts.registered[f"{PAIR}.{trouble.code}"].finding(trouble) for trouble in troubles)
    elif not across:
        yield skip(say("no two of these nodes are prefill and decode"))
    elif unseen := next((each for each in across if not {"model", "dtype"} & set(each.compared)), None):
        both = fold([*unseen.prefill.names, *unseen.decode.names])
        yield unknown(
            say("the reports of {nodes} give too little of their models for more than names and sizes", nodes=both)
        )
    else:
        yield ok(say("{nodes} match as prefill and decode", nodes=names))


def _reaching(placed: Sequence[Placed]) -> Findings:
    """A node that has a partner of its own may need no other."""
    takers = [each for each in placed if each.role != "prefill"]
    homes = defaultdict(list)
    for taker in takers:
        homes[_machine(taker.node)].append(taker)
    offers = [
        each
        for each in placed
        if each.role != "decode" and each.side.handover.address
        if all(taker is each for taker in homes.get(_machine(each.node), ())[:2])
        if any(taker is not each for taker in takers[:2])
    ]
    if not offers:
        yield skip(say("no server here offers its cache to another node"))
        return
    found = [*_on_loopback(offers, takers), *_apart(offers, takers)]
    names = fold(each.name for each in offers)
    yield from found or [ok(say("nothing in the addresses of {nodes} keeps decode away", nodes=names))]


def _machine(node: Node) -> tuple[str, ...]:
    """Containers in one network namespace have the same addresses, whatever they are called."""
    return tuple(sorted(node.addresses)) or (node.host,)


def _on_loopback(offers: Sequence[Placed], takers: Sequence[Placed]) -> Iterator[Finding]:
    alike = defaultdict(list)
    for each in offers:
        address = each.side.handover.address
        host = str(address.value) if address else ""
        if address and host not in ANYWHERE and (host in ITSELF or host.startswith("127.")):
            doubt = address.doubt or (None if each.side.complete else rules.UNSEEN)
            declared = each.role and any(taker.role for taker in takers)
            alike[address.setting, host, doubt or (None if declared else NO_ROLES)].append(each.name)
    for (setting, host, doubt), names in alike.items():
        yield rules.CACHE_ON_LOOPBACK(subject=setting, doubt=doubt, nodes=fold(names), host=host, setting=setting)


def _apart(offers: Sequence[Placed], takers: Sequence[Placed]) -> Iterator[Finding]:
    """Routes are in no report, so only addresses that no route could mend are named."""
    holders, families = defaultdict(list), defaultdict(list)
    for taker in takers:
        families[_families(taker.node)].append(taker.name)
        for held in taker.node.addresses:
            holders[held].append(taker)
    cut_off: dict[frozenset[bool], list[str]] = defaultdict(list)
    for each in offers:
        address, own = each.side.handover.address, _families(each.node)
        twins = [taker.name for taker in holders.get(str(address and address.value), ()) if taker is not each]
        if address and twins:
            values = {"host": address.value, "setting": address.setting, "others": fold(twins)}
            yield rules.ADDRESS_TWICE(subject=each.name, node=each.name, **values)
        for theirs in families:
            if own and theirs and not own & theirs:
                cut_off[theirs].append(each.name)
    for theirs, names in cut_off.items():
        yield rules.NO_COMMON_FAMILY(subject=fold(names), nodes=fold(names), others=fold(families[theirs]))


def _families(node: Node) -> frozenset[bool]:
    """Whether each address is of IPv6."""
    return frozenset(":" in address for address in node.addresses)
