"""A described container's limits and memory."""

from mxpreflight.errors import Unseen
from mxpreflight.facts import Facts, if_described
from mxpreflight.facts.container import Container
from mxpreflight.facts.described.cards import OuterFacts
from mxpreflight.facts.limits import Limits, SharedMemory, Tasks, limits
from mxpreflight.facts.memory import Memory
from mxpreflight.host import Host
from mxpreflight.host.described import USUAL_MEMLOCK, mounts
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.text import MIB

USUAL_SHM = 64 * MIB  # Docker's and containerd's
PODMAN_SHM = 64000 << 10


@if_described
def described_limits(host: Host, container: Container, invocation: Invocation) -> Limits:
    found = limits(host, invocation)
    assumed = {name for name in ("memlock", "nofile") if name not in container.ulimits}
    if "memlock" in assumed and found.memlock[0] == USUAL_MEMLOCK:
        return found._replace(memlock=(USUAL_MEMLOCK, USUAL_MEMLOCK), assumed=frozenset(assumed))
    return found._replace(assumed=frozenset(assumed - {"memlock"}))


@if_described
def shared_memory(facts: Facts, container: Container) -> SharedMemory:
    mount = mounts.mount_of(container, "/dev/shm")
    if mount and mount.size:
        room = min(mount.size, container.memory or mount.size)  # its pages count as the container's memory
        if room == float("inf"):
            raise Unseen(say("/dev/shm is a tmpfs whose size follows from the node's memory"))
        return SharedMemory(total=room, free=room, writable=not mount.read_only)
    is_the_hosts = mount.source in ("/dev", "/dev/shm") if mount else container.ipc == "host"
    if is_the_hosts:
        return facts.get(OuterFacts).facts.get(SharedMemory)._replace(writable=True)
    if mount or container.ipc == "other":
        raise Unseen(say("/dev/shm is a volume, or another container's"))
    if container.ipc == "none":
        return SharedMemory(total=0, free=0, writable=False)
    room = container.shm or (PODMAN_SHM if container.tool == "podman" else USUAL_SHM)
    return SharedMemory(total=room, free=room, writable=True)


@if_described
def tasks(container: Container) -> Tasks:
    if container.pids is None:
        raise Unseen(say("no limit on processes is set, beyond the runtime's own"))
    return Tasks(container.pids, 0)


@if_described
def memory(facts: Facts, container: Container) -> Memory:
    limit = container.memory
    if container.local:
        # Our own control group is not the container's.
        on_host = facts.get(OuterFacts).facts.get(Memory)
        return on_host._replace(limit=limit, limit_free=limit, limit_file=None, unread=None)
    if limit is None:
        raise Unseen(say("no memory limit is set, and the node that will run it is not seen from here"))
    return Memory(total=limit, available=limit, limit=limit, limit_free=limit, host_seen=False)
