"""The container's limits, against what this many workers need."""

from typing import NamedTuple

from mxpreflight.api import (
    GIB,
    MIB,
    Finding,
    Findings,
    Invocation,
    Layout,
    Limits,
    Request,
    Rules,
    SharedMemory,
    Skip,
    check,
    fact,
    ok,
    say,
    skip,
)
from mxpreflight.api.provisional import Needs, Tasks, Vendor

USUAL_WORKERS = 8
SHM_PER_WORKER = 256 * MIB  # vLLM's queues take up to 240 MiB a worker, and collectives more
TASKS_PER_WORKER = 256  # 2048 has stopped a launch on eight cards
LEAST_FILES = 4096  # 1024 has stopped a launch on eight cards
LEAST_MEMLOCK = 64 * GIB  # with no launch to go by
UNLIMITED = float("inf")

MEMLOCK_IS = {
    "": say("memlock is {soft:size}"),
    "hard": say("memlock is {soft:size} (hard limit {hard:size})"),
    "assumed": "memlock is left to the runtime, whose default is usually {soft:size}",
    "namespace": "memlock is {soft:size}, and CAP_IPC_LOCK does not lift it in a user namespace",
}
RAISE_MEMLOCK = {
    "": "",
    "soft": "Run `ulimit -l unlimited` before the server. Or start the container with `--ulimit memlock=-1`",
}
memlock_rules = Rules("limits.memlock")
BELOW_A_POOL = memlock_rules.warn(
    "below-a-pool",
    {
        case: words + ", but {title} pins {each:size} in one process; the runtime may refuse that"
        for case, words in MEMLOCK_IS.items()
    },
    fix=RAISE_MEMLOCK,
    flags=("--ulimit memlock=-1",),
)
MEMLOCK_LOW = memlock_rules.warn(
    "low",
    {case: words + ", which is too little for RDMA or a host cache" for case, words in MEMLOCK_IS.items()},
    fix=RAISE_MEMLOCK,
    flags=("--ulimit memlock=-1",),
)

shm_rules = Rules("limits.shm")
SHM_UNWRITABLE = shm_rules.fail(
    "unwritable",
    "/dev/shm is missing or not writable, and the workers talk through it",
    flags=("--shm-size={gib}g",),
    ground="source",
)
SHM_LOW = shm_rules.warn(
    "low",
    {
        "": "/dev/shm has {free:size} free of {total:size}; {workers:plural worker} can take {need:size}",
        "any": "/dev/shm has {free:size} free of {total:size}; a server on several cards can take {need:size}",
    },
    fix={"": "", "leftovers": "Remove what earlier runs left in /dev/shm, or make it larger"},
    flags=("--shm-size={gib}g",),
)

FILES_LOW = Rules("limits.files").warn(
    "low",
    {
        "": "open files are limited to {soft}, which {workers:plural worker} can exhaust",
        "any": "open files are limited to {soft}, which a server on several cards can exhaust",
    },
    flags=("--ulimit nofile=65536:65536",),
)
PIDS_ARE = "pids.max is {limit} with {used} in use, and it counts threads too"
PIDS_LOW = Rules("limits.pids").warn(
    "low",
    {
        "": PIDS_ARE + "; {workers:plural worker} can need more",
        "any": PIDS_ARE + "; a server on several cards can need more",
    },
    flags=("--pids-limit=-1",),
)


class Load(NamedTuple):
    """Who the limits must suffice for."""

    workers: int  # 0: nothing here would serve
    counted: bool  # from a launch's layout

    @property
    def case(self) -> str:
        return "" if self.counted else "any"

    def enough(self, message: str) -> Finding:
        return ok(message) if self.workers else skip(message)


@fact
def load(invocation: Invocation, request: Request, layout: Layout | None, vendor: Vendor | None) -> Load:
    if layout:
        workers = min(layout.cards_in_all, USUAL_WORKERS) if layout.ray else max(1, layout.workers)
        return Load(workers=workers, counted=True)
    serves = vendor or invocation.engine or request.rdma_ports or request.pinned or request.gpus
    return Load(workers=USUAL_WORKERS if serves else 0, counted=False)


def _count(value: float) -> str:
    return say("unlimited") if value == UNLIMITED else str(int(value))


@check("limits.memlock", after=("rdma.memlock",))
def memlock(limits: Limits, needs: Needs, load: Load) -> Findings:
    """The locked-memory limit covers what will be pinned.

    CAP_IPC_LOCK lifts the limit, except in a user namespace. The limit is known to bind mlock and RDMA registration.
    Whether it binds a GPU runtime's pinning is not known, so there it warns.
    """
    soft, hard = limits.memlock
    seen = say(MEMLOCK_IS["" if hard == soft else "hard"], soft=soft, hard=hard)
    if "memlock" in limits.assumed:
        seen = say("memlock is left to the runtime")
    if limits.lockable == UNLIMITED:
        yield ok(seen if soft == UNLIMITED else say("memlock is lifted by CAP_IPC_LOCK"))
        return
    largest = max(needs.pools, key=lambda pool: pool.each, default=None)
    values = {"case": _memlock_case(limits), "remedy": "soft" if hard == UNLIMITED else "", "soft": soft, "hard": hard}
    if largest and largest.each > soft:
        yield BELOW_A_POOL(title=largest.title, each=largest.each, **values)
    elif not load.workers:
        yield skip(say("{seen}; there is no accelerator to judge it for", seen=seen))
    elif not needs.launched and not largest and "memlock" in limits.assumed:
        yield skip(seen)
    elif not needs.launched and not largest and soft < LEAST_MEMLOCK:
        yield MEMLOCK_LOW(**values)
    elif not needs.pools_known:
        yield skip(say("{seen}; the pools were not all examined, for the reason under launch.settings", seen=seen))
    elif largest:
        yield ok(say("{seen}, and no pool is larger", seen=seen))
    else:
        yield ok(say("{seen}, and no pinned pool is asked for", seen=seen))


def _memlock_case(limits: Limits) -> str:
    if limits.ipc_lock:
        return "namespace"
    if "memlock" in limits.assumed:
        return "assumed"
    return "" if limits.memlock[0] == limits.memlock[1] else "hard"


@check("limits.shm")
def shared_memory(shm: SharedMemory, load: Load, layout: Layout | None, invocation: Invocation) -> Findings:
    """/dev/shm has room for the workers' queues and the collective library's segments.

    Only touched pages count, so a shortage warns; it ends in a bus error or a hang. One worker needs almost none.
    """
    need = SHM_PER_WORKER * load.workers if invocation.engine else GIB
    gib = max(16, 2 * load.workers)
    if not shm.writable and load.workers:
        yield SHM_UNWRITABLE(gib=gib, doubt=_may_do_without_shm(layout, invocation))
    elif load.workers > 1 and shm.free < need:
        remedy = "leftovers" if shm.total >= need else ""
        yield SHM_LOW(
            case=load.case, remedy=remedy, free=shm.free, total=shm.total, need=need, workers=load.workers, gib=gib
        )
    else:
        yield load.enough(say("/dev/shm has {free:size} free", free=shm.free))


def _may_do_without_shm(layout: Layout | None, invocation: Invocation) -> str | None:
    """The engines make a queue there for the ranks of a tensor-parallel group that share a node."""
    if layout is None:
        return say("the launch's workers are not known")
    if layout.tp == 1 or layout.workers < 2:
        return say("the launch may have no tensor-parallel workers that share this node")
    return invocation.doubts.get("arguments")


@check("limits.files")
def open_files(limits: Limits, load: Load, invocation: Invocation) -> Findings:
    """The limit on open files suffices for the workers' sockets and segments.

    vLLM and SGLang raise the soft limit to 65535 where the hard limit allows that, and otherwise leave it.
    """
    if "nofile" in limits.assumed:
        raise Skip(say("the limit on open files is left to the runtime"))
    soft, hard = limits.open_files
    effective = max([soft, *(kind.open_files for kind in invocation.kinds if kind.open_files <= hard)])
    if load.workers > 1 and effective < LEAST_FILES:
        yield FILES_LOW(case=load.case, soft=int(soft), workers=load.workers)
    elif effective > soft:
        counts = {"soft": _count(soft), "raised": _count(effective)}
        yield load.enough(say("open files: {soft}, which the engine raises to {raised}", **counts))
    else:
        yield load.enough(say("open files: {soft}", soft=_count(soft)))


@check("limits.pids")
def tasks(tasks: Tasks, load: Load) -> Findings:
    """The control group allows enough processes and threads for the workers."""
    if load.workers and tasks.limit - tasks.used < TASKS_PER_WORKER * load.workers:
        yield PIDS_LOW(case=load.case, limit=int(tasks.limit), used=tasks.used, workers=load.workers)
    else:
        yield load.enough(say("pids: {limit}", limit=_count(tasks.limit)))
