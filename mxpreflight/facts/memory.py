"""Host memory, and how much of it this container can have."""

import re

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import cgroup, fact
from mxpreflight.facts.limits import Limits
from mxpreflight.host import Host, probe
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.text import KIB, MIB

SAMPLE = 16 * MIB  # above the kernel's default limit of 8 MiB, and locked in about 10 ms
LARGEST_PAGE = 64 * KIB


class Memory(NamedTuple):
    total: int
    available: int
    limit: int | None = None  # the control group's
    limit_free: int | None = None
    limit_file: str | None = None
    unread: str | None = None  # why the control group's limit is not known
    huge_free: int | None = None  # in reserved huge pages, which are no part of `available`
    host_seen: bool = True  # otherwise only the limit is known, and stands for `total` and `available` too

    @property
    def headroom(self) -> int:
        """What can still be taken before the kernel kills something."""
        return self.available if self.limit_free is None else min(self.available, self.limit_free)


class LockSample(NamedTuple):
    """The result of really locking a little memory."""

    size: int
    error: str | None


@fact
def memory(host: Host) -> Memory:
    lines = re.findall(r"^(\w+):[ \t]*(\d{1,20})( kB)?$", host.read("/proc/meminfo"), re.MULTILINE)
    info = {name: int(number) * (KIB if unit else 1) for name, number, unit in lines}
    if "MemTotal" not in info or "MemAvailable" not in info:
        raise Unknown(say("/proc/meminfo lacks MemTotal or MemAvailable"))
    machine = Memory(total=info["MemTotal"], available=info["MemAvailable"], huge_free=_huge_free(info))
    try:
        bound = cgroup.tightest(host, "memory")
    except (Unknown, OSError) as error:
        return machine._replace(unread=str(error))
    return machine._replace(limit=bound.limit, limit_free=bound.free, limit_file=bound.file) if bound else machine


def _huge_free(info: dict[str, int]) -> int | None:
    """Only the default size is counted in pages. Hugetlb has every size, so the others are taken to be free."""
    if not info.keys() >= {"HugePages_Total", "HugePages_Free", "Hugepagesize"}:
        return None
    page = info["Hugepagesize"]
    other_sizes = max(0, info.get("Hugetlb", 0) - info["HugePages_Total"] * page)
    return (info["HugePages_Free"] - info.get("HugePages_Rsvd", 0)) * page + other_sizes


@fact
def lock_sample(host: Host, invocation: Invocation, request: Request, limits: Limits, memory: Memory) -> LockSample:
    if request.depth == "read":
        raise Skip(say("probes are off"))
    # Past a cgroup's headroom the kernel kills instead of refusing; the probe's own interpreter needs some of it.
    room = int(min(SAMPLE, limits.lockable, (memory.headroom - 32 * MIB) // 2))
    size = room - room % LARGEST_PAGE
    if size <= 0:
        raise Skip(say("the limits leave no room for a sample"))
    outcome = probe(host, "lock_sample", {"size": size}, env=invocation.env.known(), seconds=5)
    if not outcome.records:
        raise Unknown(say("the probe that locks memory {trouble}", trouble=outcome.trouble))
    return LockSample(size, outcome.records[0]["error"])
