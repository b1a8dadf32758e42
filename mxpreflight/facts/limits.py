"""The limits that the server will run under."""

import re

from mxpreflight.errors import Unknown
from mxpreflight.facts import cgroup, fact
from mxpreflight.host import Host, files
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

CAP_IPC_LOCK = 14


class Limits(NamedTuple):
    """Resource limits, soft and hard. Unlimited is infinity."""

    memlock: tuple[float, float]
    open_files: tuple[float, float]
    ipc_lock: bool  # CAP_IPC_LOCK is held
    user_namespace: bool  # there the capability does not lift the limit
    assumed: frozenset[str] = frozenset()  # of `memlock` and `nofile`, those that a description leaves to the runtime

    @property
    def lockable(self) -> float:
        """What one process may lock, or register for RDMA."""
        return float("inf") if self.ipc_lock and not self.user_namespace else self.memlock[0]


class SharedMemory(NamedTuple):
    """/dev/shm."""

    total: float
    free: float
    writable: bool


class Tasks(NamedTuple):
    """The control group's limit on processes and threads."""

    limit: float
    used: int


@fact
def limits(host: Host, invocation: Invocation) -> Limits:
    capabilities = re.search(r"^CapEff:\s*([0-9a-f]+)$", host.read("/proc/self/status"), re.MULTILINE)
    if not capabilities:
        raise Unknown(say("/proc/self/status shows no capabilities"))
    uid_map = host.value("/proc/self/uid_map")  # absent from a kernel without user namespaces
    return Limits(
        memlock=invocation.limits["memlock"],
        open_files=invocation.limits["nofile"],
        ipc_lock=bool(int(capabilities[1], 16) >> CAP_IPC_LOCK & 1),
        user_namespace=uid_map is not None and uid_map.split() != ["0", "0", "4294967295"],
    )


@fact
def shared_memory(host: Host) -> SharedMemory:
    if host.kind("/dev/shm") is None:
        return SharedMemory(total=0, free=0, writable=False)
    space = host.ask(files.space, "/dev/shm")
    if not space["total"]:  # a tmpfs mounted with size=0 has no limit
        return SharedMemory(total=float("inf"), free=float("inf"), writable=bool(space["writable"]))
    return SharedMemory(total=space["total"], free=space["free"], writable=bool(space["writable"]))


@fact
def tasks(host: Host) -> Tasks:
    bound = cgroup.tightest(host, "pids")
    return Tasks(bound.limit, bound.used) if bound else Tasks(float("inf"), 0)
