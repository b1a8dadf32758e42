"""Launches that span nodes: whether the nodes' commands add up to whole servers."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from mxpreflight import witnesses
from mxpreflight.cluster import rules
from mxpreflight.cluster.names import fold, spread
from mxpreflight.cluster.node import Launch, Node
from mxpreflight.findings import Finding, Findings, doubted, ok, skip, unknown
from mxpreflight.host.network import is_address
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

MOST_RANKS = 100_000
ITSELF = ("0.0.0.0", "::", "127.0.0.1", "::1", "localhost")
IDS = ("cluster.ranks", "cluster.rendezvous", "cluster.sizes")
ALONE = say("only one node of the launch is here")


class Meeting(NamedTuple):
    """Where a node goes to meet the others."""

    place: str  # a node of the set, where the address is known to be one's; else the address
    port: int
    owner: bool  # `place` is a node


class Joiner(NamedTuple):
    node: Node
    launch: Launch
    meeting: Meeting

    @property
    def address(self) -> str:
        host, port = self.launch.rendezvous or ("", 0)
        return say("none") if not port else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


Team = list[Joiner]


def judge(nodes: Sequence[Node]) -> Findings:
    """`nodes` includes those that gave no report, which may hold the ranks that seem to be missing."""
    teams = _teams(_members([node for node in nodes if node.reported]))
    if not teams:
        yield from (skip(say("no launch gives these nodes ranks"))._replace(check=id) for id in IDS)
        return
    silent = [node for node in nodes if not (node.launch and node.launch.placed)]
    said = (
        [_ranks(team, silent) for team in teams],
        [_rendezvous(team, certain=len(silent) < 2) for team in teams],  # two could complete two launches
        [_sizes(team) for team in teams],
    )
    for id, findings in zip(IDS, said, strict=True):
        if len(teams) > 1 and all(finding.status == "pass" for finding in findings):
            alike = dict.fromkeys(finding.message for finding in findings)
            yield ok(say("in each of {count} launches: {alike:list 2}", count=len(teams), alike=alike))._replace(
                check=id
            )
            continue
        for team, finding in zip(teams, findings, strict=True):
            if finding.status != "pass" or len(teams) == 1:
                finding = doubted(finding, _doubt(team))
                yield finding._replace(check=id, subject=_names(team) if len(teams) > 1 else None)


def _doubt(team: Team) -> str | None:
    unseen = [member.node.name for member in team if not member.launch.complete]
    return say("not every argument was seen on {nodes}", nodes=fold(unseen)) if unseen else None


def _members(nodes: Sequence[Node]) -> Iterator[Joiner]:
    placed = [(node, node.launch) for node in nodes if node.launch and node.launch.placed]
    spanning = [(node, launch) for node, launch in placed if launch.nodes > 1 and not launch.ray]
    owners = defaultdict(list)
    for node in nodes if spanning else ():
        for alias in node.aliases:
            owners[alias].append(node)
    places: dict[str, str | None] = {}
    for node, launch in spanning:
        host, port = launch.rendezvous or ("", 0)
        if host not in places:
            places[host] = _owner(owners.get(host) or ([] if is_address(host) else owners[host.partition(".")[0]]))
        place = node.name if host in ITSELF and launch.rank == 0 else places[host]
        yield Joiner(node, launch, Meeting(place or host, port, bool(place)))


def _owner(candidates: Sequence[Node]) -> str | None:
    """Containers on one host share its addresses, and then the one meant is rank 0."""
    if len(candidates) > 1:
        candidates = [node for node in candidates if node.launch and node.launch.rank == 0]
    return candidates[0].name if len(candidates) == 1 else None


def _teams(members: Iterable[Joiner]) -> list[Team]:
    """Nodes that meet at one place are one launch. So are leftovers that would be one but for the place."""
    written = defaultdict(list)
    for member in members:
        written[member.meeting].append(member)
    teams, leftovers = [], defaultdict(list)
    for team in written.values():
        if _missing(team):
            leftovers[team[0].node.role].append(team)
        else:
            teams.append(team)
    for parts in leftovers.values():
        joined = [member for part in parts for member in part]
        fits = not _doubled(joined) or _copies(joined) > 1 or len({member.address for member in joined}) == 1
        teams += [joined] if fits else parts
    return teams


def _names(team: Team) -> str:
    return fold(member.node.name for member in team)


def _holders(team: Team, value: Callable[[Joiner], object]) -> dict[str, list[str]]:
    holders = defaultdict(list)
    for member in team:
        holders[str(value(member))].append(member.node.name)
    return holders


def _size(team: Team) -> int:
    return min(Counter(member.launch.nodes for member in team).most_common(1)[0][0], MOST_RANKS)


def _missing(team: Team) -> list[int]:
    """The node ranks that nobody has; or, where engines are spread without them, one entry for each engine."""
    first = team[0].launch
    if first.ranks_given:
        return sorted(set(range(_size(team))) - {member.launch.rank for member in team})
    return list(range(min(first.dp - _engines(team), MOST_RANKS)))


def _engines(team: Team) -> int:
    first = team[0].launch
    return sum(member.launch.workers for member in team) * first.dp // max(first.cards_in_all, 1)


def _doubled(team: Team) -> dict[str, list[str]]:
    # An estimated rank is the first engine's rank over the node's number of engines, so it takes equal nodes.
    if not team[0].launch.ranks_given and len({member.launch.workers for member in team}) > 1:
        return {}
    return {rank: names for rank, names in _holders(team, lambda m: m.launch.rank).items() if len(names) > 1}


def _copies(team: Team) -> int:
    """How many whole launches the ranks would make, if that uses them all."""
    counts = set(Counter(member.launch.rank for member in team).values())
    return counts.pop() if len(counts) == 1 and not _missing(team) else 0


def _ranks(team: Team, silent: Sequence[Node]) -> Finding:
    first, missing, doubled = team[0].launch, _missing(team), _doubled(team)
    if len({member.launch.nodes if first.ranks_given else member.launch.dp for member in team}) > 1 and not doubled:
        return skip(say("follows from {check}", check="cluster.sizes"))
    if _copies(team) > 1 and len({member.meeting for member in team}) > 1:
        return skip(say("follows from {check}", check="cluster.rendezvous"))
    if _copies(team) > 1 and not (team[0].meeting.owner or is_address(team[0].meeting.place)):
        return rules.SHARED_NAME(nodes=_names(team), copies=_copies(team), address=team[0].address)
    judge = _given_ranks if first.ranks_given else _spread_engines
    finding = judge(team, missing, doubled)
    each = 1 if first.ranks_given else max(1, _engines(team) // len(team))
    if finding.rule != rules.RANK_MISSING.id or len(silent) * each < len(missing):
        return finding
    values = {"message": finding.message, "nodes": fold(node.name for node in silent)}
    if all(node.problems for node in silent):
        return skip(say("{message}; the launch of {nodes} is not known", **values))
    return unknown(say("{message}; the reports of {nodes} do not give a rank", **values))


def _given_ranks(team: Team, missing: list[int], doubled: dict[str, list[str]]) -> Finding:
    values = {"missing": missing, "size": _size(team), "nodes": _names(team), "flag": "--node-rank"}
    if doubled:
        (rank, holders), *others = doubled.items()
        finding = rules.RANK_DOUBLED(case="and-missing" if missing else "", rank=rank, holders=fold(holders), **values)
        more = [say("rank {rank} is on {holders}", rank=rank, holders=fold(names)) for rank, names in others[:4]]
        return finding._replace(details=tuple(more))
    if missing:
        return rules.RANK_MISSING(**values)
    return ok(say("ranks 0 to {last} once each", last=_size(team) - 1))


def _spread_engines(team: Team, missing: list[int], doubled: dict[str, list[str]]) -> Finding:
    dp, engines = team[0].launch.dp, _engines(team)
    values = {"engines": engines, "dp": dp, "nodes": _names(team), "flag": "--data-parallel-start-rank"}
    if doubled:
        return rules.RANK_DOUBLED(case="engines", holders=fold(next(iter(doubled.values()))), **values)
    if engines > dp:
        return rules.RANK_DOUBLED(case="too-many", **values)
    if missing:
        return rules.RANK_MISSING(case="engines", **values)
    return ok(say("{dp} data-parallel engines in all", dp=dp))


def _rendezvous(team: Team, *, certain: bool) -> Finding:
    meetings, written = {member.meeting for member in team}, _holders(team, lambda member: member.address)
    if not any(meeting.port for meeting in meetings):
        return skip(say("the commands name no rendezvous"))
    if len(meetings) > 1 and len(written) > 1:
        unranked = say("the nodes that gave no rank may complete two launches")
        doubt = _may_yet_meet(team, meetings) if certain else unranked
        return rules.APART(places=spread(written), doubt=doubt)
    if len(meetings) > 1:
        if len({member.node.host for member in team}) == 1:
            return skip(
                say("{address} serves only if these nodes share one network namespace", address=team[0].address)
            )
        return rules.ON_ITSELF(nodes=_names(team), address=team[0].address)
    meeting = meetings.pop()
    host = next((member for member in team if meeting.owner and member.node.name == meeting.place), None)
    if host and host.launch.rank and host.launch.ranks_given and 0 not in _missing(team):
        return rules.NOT_RANK_0(address=host.address, node=host.node.name, rank=host.launch.rank)
    return ok(say("all meet at {address}", address=team[-1].address)) if len(team) > 1 else skip(ALONE)


def _may_yet_meet(team: Team, meetings: set[Meeting]) -> str | None:
    if len({meeting.port for meeting in meetings}) > 1:
        return None
    if not all(meeting.owner or is_address(meeting.place) for meeting in meetings):
        return say("a name may stand for the same node")
    anywhere = any(m.launch.rank == 0 and m.launch.rendezvous and m.launch.rendezvous[0] in ITSELF for m in team)
    if anywhere and len(meetings) == 2 and sum(meeting.owner for meeting in meetings) == 1:
        return say("rank 0 listens on every address, and may have one that its container does not show")
    return None


def _sizes(team: Team) -> Finding:
    names = (say("engine"), "tp", "pp", "dp", *[say("nodes")] * all(member.launch.ranks_given for member in team))
    found = {name: _holders(team, operator.attrgetter(f"launch.{name}")) for name in names}
    differing = [
        say("{size} is {values}", size=name, values=spread(holders))
        for name, holders in found.items()
        if len(holders) > 1
    ]
    if differing:
        return rules.SIZES_DIFFER(differences=differing, nodes=_names(team))
    if len(team) < 2:
        return skip(ALONE)
    sizes = [say("{subject} {value}", subject=name, value=next(iter(found[name]))) for name in names[1:]]
    return ok(say("{sizes:list} on every node", sizes=sizes))


def hash_seeds(nodes: Sequence[Node]) -> Findings:
    """A chunk's key holds the model's name, so only nodes that serve one model can share."""
    pools = defaultdict(list)
    for node in nodes:
        if "lmcache-p2p" in node.features and node.variables is not None:
            pools[node.launch.model if node.launch else ""].append(node)
    shared = {model: pool for model, pool in pools.items() if len(pool) > 1}
    if not shared:
        yield skip(say("no two nodes share a model's cache through LMCache's P2P"))
    for model, pool in shared.items():
        yield _seeds(pool)._replace(subject=model if len(shared) > 1 else None)


def _seeds(pool: Sequence[Node]) -> Finding:
    seeds = defaultdict(list)
    for node in pool:
        seeds[(node.variables or {}).get("PYTHONHASHSEED") or say("unset")].append(node.name)
    if len(seeds) > 1:
        return rules.SEEDS_DIFFER(seeds=spread(seeds), doubt=_seed_may_not_matter(pool))
    if "random" in seeds:
        return rules.SEED_RANDOM()
    if "unset" in seeds:
        return skip(say("PYTHONHASHSEED is unset everywhere, which each node judges for itself"))
    return ok(say("PYTHONHASHSEED is {seeds}", seeds=spread(seeds)))


def _seed_may_not_matter(pool: Sequence[Node]) -> str | None:
    """A report has no files to look in, so the release decides."""
    (witness,) = witnesses.of_rule(rules.SEEDS_DIFFER.id)
    for version in {dict(node.traits.get("packages", ())).get("lmcache") for node in pool}:
        if version is None:
            return say("the release of lmcache is not known")
        if not witness.in_release(str(version)):
            return say("this rule was not found in lmcache {version}", version=version)
    return None
