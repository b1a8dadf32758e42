"""The rules of `compare` and `fleet`."""

from mxpreflight.messages import say
from mxpreflight.verdicts import Rules

nodes = Rules("cluster.nodes")
_BY_HAND = "Run `mxpreflight --format json` there by hand"
_STUCK = "Look there for a stuck mount, driver or login script; if it is only slow, raise --timeout"
UNREACHABLE = nodes.fail(
    "unreachable", {"": "unreachable", "said": "unreachable: {said}"}, fix="{fix}", ground="measured"
)
HUNG = nodes.fail(
    "hung",
    {"": "hung: no report in {seconds} s", "killed": "was killed: it hung for {seconds} s, or memory ran out"},
    fix=_STUCK,
    ground="measured",
)
NOT_STARTED = nodes.fail(
    "not-started",
    {"": "mxpreflight could not be started", "said": "mxpreflight could not be started: {said}"},
    fix="Install it there, or say how to start it, as in `--remote-command /opt/venv/bin/mxpreflight`",
    ground="measured",
)
NO_REPORT = nodes.fail(
    "no-report",
    {
        "": "printed nothing",
        "said": "printed no report, but: {said}",
        "exited": "exited with status {code} and no report",
        "exited-said": "exited with status {code} and no report: {said}",
        "large": "its output is larger than {limit:size}",
        "unusable": "its output {reason}",
    },
    fix=_BY_HAND,
    ground="measured",
)

ranks = Rules("cluster.ranks")
RANK_MISSING = ranks.fail(
    "missing",
    {
        "": "no node has rank {missing:list} of the {size} that {nodes} will wait for",
        "engines": "{nodes} run {engines:plural data-parallel engine}, but dp is {dp}",
    },
    fix="Include every node of the launch, each with its own {flag}",
    ground="measured",
)
RANK_DOUBLED = ranks.fail(
    "doubled",
    {
        "": "rank {rank} is on {holders}",
        "and-missing": "rank {rank} is on {holders}; no node has rank {missing:list} of the {size} that {nodes} will "
        "wait for",
        "engines": "{holders} start at the same data-parallel rank",
        "too-many": "{nodes} run {engines:plural data-parallel engine}, but dp is {dp}",
    },
    fix="Give each node its own {flag}, from 0 up; under `fleet`, {{rank}} stands for the node's position",
    ground="measured",
)
SHARED_NAME = ranks.warn(
    "shared-rendezvous",
    "{nodes} make {copies} whole launches, but all meet at {address}",
    fix="Give each its own rendezvous, unless that name leads each group to its own rank 0",
)

rendezvous = Rules("cluster.rendezvous")
_MEET = "Give every node the address of rank 0 and one port, in --master-addr and --master-port or --dist-init-addr"
APART = rendezvous.fail("apart", "the nodes will not meet: {places}", fix=_MEET, ground="measured")
ON_ITSELF = rendezvous.fail(
    "loopback", "each of {nodes} looks for the others on itself, at {address}", fix=_MEET, ground="measured"
)
NOT_RANK_0 = rendezvous.fail(
    "not-rank-0", "{address} is {node}, which has rank {rank}; only rank 0 listens", fix=_MEET, ground="measured"
)

SIZES_DIFFER = Rules("cluster.sizes").fail(
    "different",
    "{differences:join ; }",
    fix="Give {nodes} the same parallel sizes and number of nodes",
    ground="measured",
)

reach = Rules("cluster.reach")
UNSEEN = say("not every argument was seen")
CACHE_ON_LOOPBACK = reach.fail(
    "loopback",
    "the cache of {nodes} is offered at {host}, where a decode server on another node cannot reach it",
    fix="On {nodes}, set {setting} to the node's own address",
    ground="source",
)
ADDRESS_TWICE = reach.warn(
    "address-twice",
    "the cache of {node} is offered at {host}, which is also an address of {others}",
    fix="On {node}, set {setting} to an address of the network between the nodes",
)
NO_COMMON_FAMILY = reach.warn(
    "no-common-family",
    "of {nodes} and {others}, one side has only IPv4 addresses and the other only IPv6",
    fix="Put prefill and decode on one network",
)

seeds = Rules("cluster.hashseed")
_SEED = "Set PYTHONHASHSEED=0 on every node"
SEEDS_DIFFER = seeds.fail(
    "different",
    "PYTHONHASHSEED is {seeds}, so LMCache's peers will not find one another's chunks",
    fix=_SEED,
    ground="source",
)
SEED_RANDOM = seeds.warn("random", "PYTHONHASHSEED is random, so each process may hash chunks its own way", fix=_SEED)

ray = Rules("cluster.ray")
_RECOUNT = {
    "GPU": "On {nodes}, run `ray stop`, then `ray start` with `--num-gpus={cards}`",
    "NPU": """On {nodes}, run `ray stop`, then `ray start` with `--resources='{{"NPU": {cards}}}'`""",
}
RAY_TOO_FEW = ray.fail(
    "too-few",
    {
        "": "the launch needs {needed:plural card}, but Ray has {total} {resource}{total:choose |s} in all",
        "miscounted": "the launch needs {needed:plural card}, but Ray has {total} {resource}{total:choose |s} in all; "
        "Ray counts {count} {resource}{count:choose |s} on {nodes}, where the cards number {cards}",
    },
    fix={"": "Join more nodes with `ray start --address=HEAD:PORT`, or lower the parallel sizes", **_RECOUNT},
    ground="measured",
)
RAY_MISCOUNTS = ray.warn(
    "miscounted",
    "Ray counts {count} {resource}{count:choose |s} on {nodes}, where the cards number {cards}",
    fix=_RECOUNT,
)
RAY_TAKEN = ray.warn(
    "taken",
    "the launch needs {needed:plural card}, but only {free:g} of Ray's {total} are not taken",
    fix="Stop the job that holds them; `ray status` shows the usage",
)
RAY_LOST = ray.warn(
    "dead-nodes",
    "Ray has lost {dead:list}",
    fix="Run `ray start --address=HEAD:PORT` there again, unless the node was taken out on purpose",
)

links = Rules("cluster.links")
LINK_BROKEN = links.fail(
    "broken",
    "RDMA writes from {link} do not arrive: {error}",
    fix="Look at the cable, the switch, and the route and GID index of these ports on {nodes:list}",
    ground="measured",
)
LINK_SLOW = links.warn(
    "slow",
    {
        "": "{link} moves {speed}, on ports of {expected}",
        "others": "{link} moves {speed}, against {expected} on most links",
    },
    fix="Look at the cable, the switch's flow control, each card's PCIe width, and other traffic",
)
