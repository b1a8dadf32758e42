"""From a path in a described container to this host's, through its mounts and the links in them."""

import errno
import os

from mxpreflight.host import Host, manifests
from mxpreflight.host.container import Container, Mount
from mxpreflight.records import NamedTuple

MOST_LINKS = 40  # as in Linux


class Whereabouts(NamedTuple):
    path: str  # in the container, with no link left in it
    mount: Mount | None  # None: it is in the image
    link: str | None = None  # the last link that led there

    @property
    def on_host(self) -> str | None:
        if self.mount is None or self.mount.source is None:
            return None
        return os.path.normpath(os.path.join(self.mount.source, os.path.relpath(self.path, self.mount.target)))


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def mount_of(container: Container, path: str) -> Mount | None:
    holding = [mount for mount in container.mounts if is_under(path, mount.target)]
    return max(holding, key=lambda mount: len(mount.target), default=None)


def locate(outer: Host, container: Container, path: str) -> Whereabouts:
    """A link is followed as the container would follow it, so it can lead out of its mount."""
    parts, here, link, links = path.split("/")[::-1], "/", None, 0
    while parts:
        step = Whereabouts(inner := os.path.normpath(os.path.join(here, parts.pop())), mount_of(container, inner))
        # The runtime resolves a mount's own source on the host.
        below_mount = step.mount and inner != step.mount.target
        target = outer.ask(manifests.link_target, step.on_host) if below_mount and step.on_host else None
        if target is None:
            here = inner
            continue
        if (links := links + 1) > MOST_LINKS:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
        parts += target.split("/")[::-1]
        here, link = "/" if target.startswith("/") else here, inner
    return Whereabouts(here, mount_of(container, here), link)


def mounted_in(container: Container, folder: str) -> set[str]:
    """The entries that mounts further down add to a folder."""
    targets = [path for mount in container.mounts for path in (mount.target, *(mount.texts or ()))]
    below = [path for path in targets if is_under(path, folder) and path != folder]
    return {os.path.relpath(path, folder).partition("/")[0] for path in below}
