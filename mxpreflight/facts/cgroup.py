"""This process's control groups, under v1 and v2. A limit on any visible parent counts."""

import os
from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.host import Host
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

ROOT = "/sys/fs/cgroup"
# The files of each controller's limit and use: under v2, then under v1.
FILES = {
    "memory": (("memory.max", "memory.current"), ("memory.limit_in_bytes", "memory.usage_in_bytes")),
    "pids": (("pids.max", "pids.current"), ("pids.max", "pids.current")),
}
NO_LIMIT = 1 << 62  # v1 writes "no limit" as nearly 2**63


class Bound(NamedTuple):
    limit: int
    used: int
    file: str

    @property
    def free(self) -> int:
        return max(0, self.limit - self.used)


def tightest(host: Host, controller: str) -> Bound | None:
    """The limit with the least room left, or None where there is none."""
    bounds, seen = [], False
    for folder, (limit_file, used_file) in _groups(host, controller):
        if limit_file not in host.names(folder):
            continue
        seen = True
        limit = host.read(f"{folder}/{limit_file}").strip()
        if limit != "max" and (count := _number(limit, f"{folder}/{limit_file}")) < NO_LIMIT:
            used = _number(host.read(f"{folder}/{used_file}"), f"{folder}/{used_file}")
            cache = _reclaimable(host, folder) if controller == "memory" else 0
            bounds.append(Bound(limit=count, used=max(0, used - cache), file=f"{folder}/{limit_file}"))
    if not seen and not host.names(ROOT):
        raise Unknown(
            say(
                "no control group is mounted at {root}, so its {controller} limit cannot be read",
                root=ROOT,
                controller=controller,
            )
        )
    return min(bounds, key=lambda bound: bound.free, default=None)


def _groups(host: Host, controller: str) -> Iterator[tuple[str, tuple[str, str]]]:
    """Our own group and each above it. Without a cgroup namespace the mount's root is ours and the rest is absent."""
    in_v2, in_v1 = FILES[controller]
    for line in host.read("/proc/self/cgroup").splitlines():
        _, controllers, path = [*line.split(":", 2), "", ""][:3]
        if not controllers or controller in controllers.split(","):
            mount = os.path.join(ROOT, controllers).rstrip("/")
            parts = [part for part in path.split("/") if part] if "/.." not in path else []
            for depth in range(len(parts), -1, -1):
                yield os.path.join(mount, *parts[:depth]), in_v1 if controllers else in_v2


def _reclaimable(host: Host, folder: str) -> int:
    """Page cache counts as used, and the kernel gives it back before it kills."""
    lines = (line.split() for line in (host.value(f"{folder}/memory.stat") or "").splitlines())
    stats = {words[0]: int(words[1]) for words in lines if len(words) == 2 and words[1].isdecimal()}
    names = ("inactive_file", "active_file", "slab_reclaimable")
    return sum(stats.get(f"total_{name}", stats.get(name, 0)) for name in names)


def _number(text: str, file: str) -> int:
    if not text.strip().isdecimal():
        raise Unknown(say("{file} holds {text!r}, not a number", file=file, text=text.strip()[:40]))
    return int(text)
