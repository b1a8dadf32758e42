"""Host memory, and how much of it can be pinned."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight.api import (
    GIB,
    MIB,
    Finding,
    Findings,
    Layout,
    Limits,
    Memory,
    Rules,
    SharedMemory,
    Skip,
    check,
    ok,
    say,
    unknown,
)
from mxpreflight.api.provisional import LockSample, Needs, Pool, Vendor

from .pool_sizes import REQUESTED, SMALLER, smaller

PER_PROCESS = GIB  # a process that has imported torch and a runtime takes at least this
CLOSE = 0.95  # of the headroom
ADVISED = 0.9
WORTH_KEEPING = 0.25  # a pool is not cut to less than this part of it to spare /dev/shm
HUGE_PAGES = "huge pages"  # verbatim: a subject

BOUNDS = {
    "host": say("{headroom:size} is available"),
    "limit": say("the container's limit of {limit:size} leaves {headroom:size}"),
}
NEAR_BOUNDS = {
    "host": "only {headroom:size} is available",
    "limit": "the container's limit of {limit:size} leaves only {headroom:size}",
}
CLAIMS = {
    "requested": say("--pinned asks for {total:size}"),
    "one": say("{title} will pin {total:size}"),
    "each": say("{title} will pin {total:size} ({each:size} in each of {processes} workers)"),
    "several": "the pools will pin {total:size} in all ({shares:list})",
    "one-estimated": say("{title} may pin about {total:size}"),
    "each-estimated": say("{title} may pin about {total:size} ({each:size} in each of {processes} workers)"),
    "several-estimated": "the pools may pin about {total:size} in all ({shares:list})",
}
# The `docker run` flag alone mends --pinned, so that remedy has no words.
FIXES = {**SMALLER, "flag": ""} | {
    f"{remedy}+limit": f"{SMALLER[remedy]}, or raise the container's memory limit"
    for remedy in SMALLER
    if remedy not in ("plan", "free")
}


def _sentences(joint: str, bounds: Mapping[str, str] = BOUNDS) -> dict[str, str]:
    """A whole sentence for each claim and each bound."""
    return {f"{claim}, {bound}": CLAIMS[claim] + joint + bounds[bound] for claim in CLAIMS for bound in bounds}


NO_ROOM = Rules("memory.limit").warn(
    "no-room-for-processes",
    {bound: words + ", and the server with {workers:plural worker} takes more" for bound, words in BOUNDS.items()},
    fix={"": "Free memory on the host", "flag": ""},
)

rules = Rules("memory.pinned")
TOO_LARGE = rules.fail("too-large", _sentences(", but "), fix=FIXES, ground="sum")
REQUEST_TOO_LARGE = rules.fail(
    "request-too-large",
    {case: words for case, words in _sentences(", but ").items() if case.startswith(REQUESTED)},
    fix=FIXES,
    ground="measured",
)
TIGHT = rules.warn("tight", _sentences(", and ", NEAR_BOUNDS), fix=FIXES)
OVER_HALF = rules.warn(
    "over-half-of-the-host",
    {
        claim: words + ", over half of the host's {host:size}; the runtime has refused large pools"
        for claim, words in CLAIMS.items()
    },
    fix={remedy: "Try it with `mxpreflight --deep`. If that is refused: " + words for remedy, words in SMALLER.items()},
)
SHM_TOO_SMALL = rules.fail(
    "shm-too-small",
    "{title} keeps {total:size} in /dev/shm, which has {free:size} free",
    fix={"": "Make /dev/shm larger"}
    | {remedy: f"{words}, or make /dev/shm larger" for remedy, words in SMALLER.items()},
    flags=("--shm-size={gib}g",),
    ground="sum",
)
FEW_HUGE_PAGES = rules.warn(
    "few-huge-pages",
    "{title} takes {total:size} of huge pages, but the host has {free:size} of them free",
    fix="Reserve {missing:size} more on the host with `sysctl vm.nr_hugepages`, or lower {setting}",
)

MLOCK_REFUSED = Rules("memory.lock").warn(
    "refused",
    "mlock refused {size:size} that the limits allow: {error}",
    fix="Let the seccomp profile or sandbox allow mlock",
    flags=("--cap-add=IPC_LOCK",),
)


def _bound(memory: Memory) -> str:
    if not memory.host_seen:
        return "limit"
    return "limit" if memory.limit is not None and memory.headroom < memory.available else "host"


def _larger_container(memory: Memory, need: int) -> tuple[str, ...]:
    """The flag for a limit that would do, if the limit is what binds."""
    if memory.limit is None or (memory.host_seen and need > memory.available):
        return ()
    in_use = memory.limit - memory.headroom
    enough = min(memory.total if memory.host_seen else math.inf, in_use + need * 1.1 + 8 * GIB)
    return (f"--memory={math.ceil(enough / GIB)}g",)


@check("memory.limit", after=("memory.pinned",))
def limit(memory: Memory, layout: Layout | None) -> Findings:
    """The host and the control group leave room for the server's own processes.

    The limits of cgroup v1 and v2 are read, those of visible parents included. Page cache counts as free.
    """
    need = PER_PROCESS * (layout.workers + 2) if layout else 0
    if memory.unread:
        yield unknown(
            say(
                "{available:size} is available, but the container's limit is not known: {unread}",
                available=memory.available,
                unread=memory.unread,
            )
        )
    elif layout and memory.headroom < need:
        flags = _larger_container(memory, 4 * need)
        yield NO_ROOM(
            case=_bound(memory),
            remedy="flag" if flags else "",
            docker_flags=flags,
            headroom=memory.headroom,
            limit=memory.limit,
            workers=layout.workers,
        )
    elif not memory.host_seen:
        yield ok(say("the limit is {headroom:size}", headroom=memory.headroom))
    elif memory.limit is None:
        yield ok(say("{memory.headroom:size} available of {memory.total:size}, no limit", memory=memory))
    else:
        seen = say("{memory.headroom:size} available of {memory.total:size}, limit {memory.limit:size}", memory=memory)
        yield ok(seen)


@check("memory.pinned", rests_on=("environment", "processes", "arguments"))
def pinned(needs: Needs, memory: Memory, limits: Limits, shm: SharedMemory | None, vendor: Vendor | None) -> Findings:
    """All pinned pools, times the workers on this node, fit in the memory that this container can have.

    The pools are those of LMCache, HiCache, Mooncake and vLLM's offloading, and `--pinned`. An estimate fails only when
    its lower bound does not fit. A pool in /dev/shm must fit there too, and one on huge pages is held against those
    alone. MetaX's runtime has an unpublished cap, so there pools above half of the host warn.
    """
    pools = [pool for pool in needs.pools if pool.total > 0]
    ordinary = [pool for pool in pools if pool.backing != "huge-pages"]
    if not pools:
        yield _room_for_pinning(needs, memory, limits)
    if ordinary:
        cap = memory.total * vendor.pin_share if vendor and vendor.pin_share and memory.host_seen else math.inf
        yield (
            _too_large(ordinary, memory, cap) or _over_half(ordinary, memory, cap) or _fitting(ordinary, memory, needs)
        )
    if in_shm := [pool for pool in pools if pool.backing == "shm"]:
        yield from _in_shm(in_shm, shm)
    if on_huge_pages := [pool for pool in pools if pool.backing == "huge-pages"]:
        yield _on_huge_pages(on_huge_pages, memory)


def _room_for_pinning(needs: Needs, memory: Memory, limits: Limits) -> Finding:
    if not needs.pools_known:
        raise Skip(say("not examined, for the reason under launch.settings"))
    if memory.unread:
        raise Skip(say("not examined, for the reason under memory.limit"))
    if _bound(memory) == "limit":
        seen = say("up to {room:size} can be pinned, bounded by the container's memory limit", room=memory.headroom)
    else:
        seen = say("up to {room:size} can be pinned, bounded by the host's memory", room=memory.headroom)
    if limits.lockable < memory.headroom:
        seen = say("{seen}; mlock and RDMA get {lockable:size} of it", seen=seen, lockable=limits.lockable)
    return ok(seen)


def _largest(pools: Sequence[Pool]) -> Pool:
    return max(pools, key=lambda pool: pool.total)


def _total(pools: Sequence[Pool]) -> int:
    return sum(pool.total for pool in pools)


def _claim(pools: Sequence[Pool]) -> str:
    """The key in CLAIMS."""
    if len(pools) > 1:
        claim = "several"
    elif pools[0].name == REQUESTED:
        claim = "requested"
    else:
        claim = "each" if pools[0].processes > 1 else "one"
    return f"{claim}-estimated" if any(pool.least is not None for pool in pools) else claim


def _values(pools: Sequence[Pool], memory: Memory) -> dict[str, Any]:
    largest = _largest(pools)
    return {
        "subject": largest.name,
        "title": largest.title,
        "setting": largest.setting,
        "each": largest.each,
        "processes": largest.processes,
        "total": _total(pools),
        "shares": [say("{name} {total:size}", name=pool.title, total=pool.total) for pool in pools],
        "headroom": memory.headroom,
        "limit": memory.limit,
    }


def _doubt(pools: Sequence[Pool], room: float) -> str | None:
    """Why they may fit in that room after all."""
    if sum(pool.least_total for pool in pools if not pool.doubt) > room:
        return None
    return next((pool.doubt for pool in pools if pool.doubt), say("the launch may take less than that"))


def _too_large(pools: Sequence[Pool], memory: Memory, cap: float) -> Finding | None:
    if _total(pools) <= memory.headroom * CLOSE:
        return None
    # What --pinned alone overruns depends on nothing in the launch.
    requested = [pool for pool in pools if pool.name == REQUESTED and pool.total > memory.headroom]
    flags = _larger_container(memory, _total(pools))
    pools = requested or pools
    fix = smaller(pools, min(memory.headroom * ADVISED, cap))
    if flags:
        fix["remedy"] = "flag" if _largest(pools).name == REQUESTED else f"{fix['remedy']}+limit"
    case = f"{_claim(pools)}, {_bound(memory)}"
    values = _values(pools, memory) | fix | {"case": case, "docker_flags": flags}
    if requested:
        return REQUEST_TOO_LARGE(**values)
    if _total(pools) > memory.headroom:
        return TOO_LARGE(doubt=_doubt(pools, memory.headroom), **values)
    return TIGHT(**values)


def _over_half(pools: Sequence[Pool], memory: Memory, cap: float) -> Finding | None:
    if _total(pools) <= cap:
        return None
    fix = smaller(pools, min(memory.headroom * ADVISED, cap))
    return OVER_HALF(case=_claim(pools), host=memory.total, **_values(pools, memory) | fix)


def _fitting(pools: Sequence[Pool], memory: Memory, needs: Needs) -> Finding:
    claims = [say(CLAIMS[_claim([pool])], **_values([pool], memory)) for pool in pools]
    claimed, subject = claims[0], _largest(pools).name
    if len(pools) > 1:
        claimed = say("{claims:join  and }, {total:size} in all", claims=claims, total=_total(pools))
    room = say(BOUNDS[_bound(memory)], limit=memory.limit, headroom=memory.headroom)
    seen = say("{claimed}, and {room}", claimed=claimed, room=room)
    if not needs.pools_known:
        return unknown(say("{seen}, but there may be other pools", seen=seen), subject=subject)
    if memory.unread:
        return unknown(say("{seen}, but the container's limit is not known", seen=seen), subject=subject)
    return ok(seen, subject=subject)


def _in_shm(pools: Sequence[Pool], shm: SharedMemory | None) -> Findings:
    largest, total = _largest(pools), _total(pools)
    if shm is None:
        why = say("{title} keeps {total:size} in /dev/shm, which could not be read", title=largest.title, total=total)
        yield unknown(why, subject="/dev/shm")
    elif total > shm.free:
        rounding = min(total // 20, 256 * MIB * sum(pool.processes for pool in pools))  # down to whole blocks
        fix = smaller(pools, shm.free * ADVISED) if shm.free > total * WORTH_KEEPING else {}
        yield SHM_TOO_SMALL(
            **fix,
            title=largest.title,
            setting=largest.setting,
            subject="/dev/shm",
            doubt=_doubt(pools, shm.free + rounding),
            total=total,
            free=shm.free,
            gib=math.ceil(total / GIB) + 16,  # the workers' queues are there too
        )


def _on_huge_pages(pools: Sequence[Pool], memory: Memory) -> Finding:
    """It only warns, since the kernel may be allowed to make more on demand."""
    largest, total, free = _largest(pools), _total(pools), memory.huge_free
    takes = say("{title} takes {total:size} of huge pages", title=largest.title, total=total)
    if free is None:
        why = say("{takes}, but /proc/meminfo does not say how many are free", takes=takes)
        return unknown(why, subject=HUGE_PAGES)
    if total > free:
        return FEW_HUGE_PAGES(
            subject=HUGE_PAGES,
            title=largest.title,
            setting=largest.setting,
            total=total,
            free=free,
            missing=total - free,
        )
    return ok(say("{takes}, and {free:size} of them are free", takes=takes, free=free), subject=HUGE_PAGES)


@check("memory.lock")
def lock(sample: LockSample) -> Findings:
    """A probe really locked a sample of memory, within the limits."""
    if sample.error:
        yield MLOCK_REFUSED(size=sample.size, error=sample.error)
    else:
        yield ok(say("locked {size:size}", size=sample.size))
