"""The device nodes that a described container will have."""

import os
from typing import Any

from mxpreflight.errors import Unseen
from mxpreflight.host import Host, files
from mxpreflight.host.container import Container
from mxpreflight.host.described.mounts import Whereabouts, is_under, mount_of, mounted_in
from mxpreflight.messages import say


def answer(outer: Host, container: Container, reader: str, path: str) -> Any:
    """What a reader of files says of a path under /dev."""
    given, source = _given(container, path), _source(container, path)
    if reader == "names":
        inner = {os.path.relpath(each, path).partition("/")[0] for each in container.devices if is_under(each, path)}
        return sorted({*(outer.names(source) if source else ()), *inner, *mounted_in(container, path)} - {"."})
    if reader == "kind":
        if source:
            return outer.kind(source)
        return "folder" if answer(outer, container, "names", path) else None
    if reader == "device_access" and source:
        access = outer.ask(files.device_access, source)
        in_group = _in_group(container, access["gid"])
        by_mode = in_group or access["mode"] & 0o006 == 0o006
        # A node that is only mounted is barred by the device cgroup.
        return access | {"granted": by_mode and bool(given or container.any_device), "in_group": in_group}
    raise Unseen(say("the container's devices are not opened before it exists"))


def _given(container: Container, path: str) -> str | None:
    for target, source in container.devices.items():
        if is_under(path, target):
            return os.path.normpath(os.path.join(source, os.path.relpath(path, target)))
    return path if container.privileged else None


def _source(container: Container, path: str) -> str | None:
    return _given(container, path) or Whereabouts(path, mount_of(container, path)).on_host


def _in_group(container: Container, gid: int) -> bool:
    """True unless the numbers rule it out: names, and the groups of a bare user, are looked up in the image."""
    user, _, group = container.user.partition(":")
    groups = (group, *container.groups)
    if not user.isdecimal() or int(user) == 0 or not all(each.isdecimal() for each in groups):
        return True
    return gid in map(int, groups)
