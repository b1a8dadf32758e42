"""The host memory of servers that run at once."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight.api import (
    GIB,
    Company,
    Finding,
    Findings,
    Layout,
    Memory,
    Rules,
    SharedMemory,
    Skip,
    check,
    ok,
    say,
)
from mxpreflight.api.provisional import Needs, Pool

from .limits import SHM_PER_WORKER
from .memory import ADVISED
from .pool_sizes import REQUESTED, SMALLER, smaller

rules = Rules("memory.together")
TOO_LARGE = rules.fail(
    "too-large",
    "the servers will pin {total:size} together ({shares:list 4}), but {room:size} is available",
    fix={
        "": "Lower {settings:list} until the servers pin {advised:size} or less together",
        "each": SMALLER["all"],
    },
    ground="sum",
)
SHM_TOO_SMALL = rules.fail(
    "shm-too-small",
    "the servers keep {total:size} in /dev/shm together ({shares:list 4}), which has {room:size} free",
    fix="Make /dev/shm larger, or lower {settings:list}",
    flags=("--shm-size={gib}g",),
    ground="sum",
)
SHM_LOW = rules.warn(
    "shm-low",
    "/dev/shm has {room:size} free, and the workers of {servers:list 4} may take {total:size} together",
    flags=("--shm-size={gib}g",),
)

Pools = Mapping[Company.Member, Sequence[Pool]]


@check("memory.together")
def together(company: Company, memory: Memory, shm: SharedMemory | None) -> Findings:
    """The pinned pools and the shared memory of the servers that run at once fit together.

    What one server overruns by itself is left to memory.pinned and limits.shm.
    """
    if not company.crowds:
        raise Skip(say("no two servers run at once"))
    pinned = max((_pools(crowd, "memory", "shm") for crowd in company.crowds), key=_total)
    in_shm = max((_pools(crowd, "shm") for crowd in company.crowds), key=_total)
    found = [_overrun(pinned, memory.headroom, in_shm=False)]
    if shm and shm.writable:
        found.append(_overrun(in_shm, shm.free, in_shm=True) or _queues(company, shm.free))
    yield from filter(None, found)
    if not any(found):
        if _total(pinned) > memory.headroom:
            raise Skip(say("follows from memory.pinned"))
        total, room = _total(pinned), memory.headroom
        yield ok(say("the servers' known pools take {total:size} together, of {room:size}", total=total, room=room))


def _pools(crowd: Sequence[Company.Member], *backings: str) -> Pools:
    every = {server: needs.pools for server in crowd if (needs := server.find(Needs))}
    own = {
        server: [pool for pool in pools if pool.backing in backings and pool.name != REQUESTED]
        for server, pools in every.items()
    }
    return {server: pools for server, pools in own.items() if pools}


def _total(pools: Pools) -> int:
    return sum(pool.total for each in pools.values() for pool in each)


def _overrun(pools: Pools, room: float, *, in_shm: bool) -> Finding | None:
    totals = {server.name: sum(pool.total for pool in each) for server, each in pools.items()}
    total = _total(pools)
    if total <= room or max(totals.values()) > room:
        return None
    doubts = {server: server.sum_doubt("memory.pinned") for server in pools}
    sure = sum(pool.least_total for server in pools if not doubts[server] for pool in pools[server] if not pool.doubt)
    rounding = total // 20 if in_shm else 0  # down to whole blocks
    doubt = next(filter(None, doubts.values()), say("the servers may take less than that"))
    return (SHM_TOO_SMALL if in_shm else TOO_LARGE)(
        subject="/dev/shm" if in_shm else None,
        doubt=None if sure > room + rounding else doubt,
        total=total,
        room=room,
        advised=ADVISED * room,
        **({} if in_shm else _shared_out(pools, ADVISED * room / total)),
        shares=[say("{name} {total:size}", name=name, total=amount) for name, amount in totals.items()],
        settings=list(dict.fromkeys(pool.setting for each in pools.values() for pool in each)),
        gib=math.ceil(total / GIB) + 16,
    )


def _shared_out(pools: Pools, part: float) -> dict[str, Any]:
    """The remedy by which each server keeps that part of its pools. Empty where one would have to do without."""
    fixes = {server: smaller(own, part * _total({server: own})) for server, own in pools.items()}
    if not all("sizes" in fix for fix in fixes.values()):
        return {}
    changes = [each._replace(server=server.position) for server, fix in fixes.items() for each in fix["changes"]]
    return {
        "remedy": "each",
        "sizes": [
            say("{size} ({server})", size=each, server=server.name)
            for server, fix in fixes.items()
            for each in fix["sizes"]
        ],
        "changes": changes if all(fix["changes"] for fix in fixes.values()) else [],
    }


def _queues(company: Company, room: float) -> Finding | None:
    def needs(crowd: Sequence[Company.Member]) -> dict[str, int]:
        workers = {server.name: layout.workers for server in crowd if (layout := server.find(Layout))}
        return {name: count * SHM_PER_WORKER for name, count in workers.items() if count > 1}

    most = max(map(needs, company.crowds), key=lambda each: sum(each.values()))
    total = sum(most.values())
    if total <= room or max(most.values()) > room:
        return None
    gib = max(16, 2 * total // SHM_PER_WORKER)
    return SHM_LOW(subject="/dev/shm", room=room, total=total, servers=list(most), gib=gib)
