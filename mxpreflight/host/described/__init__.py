"""A host that answers as a described container would, by asking the host that will run it.

Only the outer host's answers reach a snapshot. What the description leaves open raises Unseen.
"""

import errno
import os
from collections.abc import Callable
from typing import Any

from mxpreflight.errors import Unknown, Unseen
from mxpreflight.host import Answer, Host
from mxpreflight.host.container import Container, Mount
from mxpreflight.host.described import devices, mounts
from mxpreflight.host.described.mounts import is_under
from mxpreflight.host.readers import Question
from mxpreflight.messages import say

IN_IMAGE = say("the image's own files are not seen from outside it")
ON_NODE = say("the node that will run it is not seen from here")
IMAGE_WORKDIR = "/WORKDIR"  # stands for the image's own

USUAL_MEMLOCK = 8 << 20  # Linux's default, which a runtime hands on unless it is set up otherwise
CAPABILITIES = {"NET_BIND_SERVICE": 10, "IPC_LOCK": 14, "SYS_RESOURCE": 24}

# These say what a file holds. Others may ask what our own user can do with it.
CONTENT_READERS = (
    "read",
    "first_line_not_utf8",
    "head",
    "names",
    "kind",
    "executable",
    "script",
    "script_input",
)
CONTENT_MODULES = ("mxpreflight.host.safetensors", "mxpreflight.host.gguf", "mxpreflight.host.model_files")
MACHINE_READERS = ("identity", "uptime", "kernel_records")
NETWORK_READERS = ("interfaces", "route", "links", "listening", "port_owners", "look_up")
MACHINE_PATHS = ("/sys", "/proc/driver", "/proc/meminfo", "/proc/cpuinfo", "/proc/sys/fs", "/proc/sys/vm")
NETWORK_PATHS = ("/sys/class/net", "/proc/net", "/proc/sys/net")


class Described(Host):
    def __init__(self, outer: Host, container: Container) -> None:
        super().__init__(longest=outer.longest)
        self.outer, self.container = outer, container
        self.is_described = True
        self.overlay = outer.overlay and outer.overlay.containers.get(container.name)

    def locate(self, path: str) -> mounts.Whereabouts:
        return mounts.locate(self.outer, self.container, path)

    def _put(self, reader: Callable[..., Any], question: Question) -> Any:
        value = super()._put(reader, question)
        if isinstance(value, Unseen):
            raise Unseen(*value.args)
        return value

    def _answer(self, reader: Callable[..., Any], question: Question) -> Answer:
        def ask(*of: Any, **how: Any) -> Any:
            try:
                return self._as_inside(reader, question)
            except Unseen as unseen:
                return unseen  # a stored answer would keep only that it is unknown

        return super()._answer(ask, question)

    def _as_inside(self, reader: Callable[..., Any], question: Question) -> Any:
        container, name = self.container, question.name
        if name == "environment":
            return dict(container.env)
        if name == "working_directory":
            return container.workdir or IMAGE_WORKDIR
        if name == "resource_limits":
            # Where the runtime decides, a script's own `ulimit` must not be taken to fail.
            usual = {"memlock": (USUAL_MEMLOCK, -1), "nofile": (-1, -1), "nproc": (-1, -1)}
            return {limit: list(container.ulimits.get(limit, value)) for limit, value in usual.items()}
        if name in NETWORK_READERS:
            return self._of_network(reader, question)
        if name in ("gid_table", "gid_slot"):
            return self._gids(reader, question)
        if name in MACHINE_READERS:
            return self._of_machine(reader, question)
        path = question.of[0] if question.of else None
        if not isinstance(path, str) or not path.startswith("/"):
            raise Unseen(IN_IMAGE)
        if path.startswith(("/proc/", "/sys/")):
            return self._of_kernel(reader, question, path)
        if is_under(path, "/dev") and not is_under(path, "/dev/shm"):
            self._require_local()
            return devices.answer(self.outer, container, name, os.path.normpath(path))
        return self._of_file(reader, question, path)

    def _require_local(self) -> None:
        if not self.container.local:
            raise Unseen(ON_NODE)

    def _of_machine(self, reader: Callable[..., Any], question: Question) -> Any:
        self._require_local()
        return self.outer._put(reader, question)

    def _gids(self, reader: Callable[..., Any], question: Question) -> Any:
        """The kernel shows a RoCE address only in the network that has its interface."""
        found = self._of_machine(reader, question)
        if self.container.network == "host":
            return found
        if isinstance(found, list):
            return [slot for slot in found if not slot["interface"]]
        return None if found and found["interface"] else found

    def _of_network(self, reader: Callable[..., Any], question: Question) -> Any:
        container = self.container
        if container.network == "host" and not (container.own_names and question.name == "look_up"):
            return self._of_machine(reader, question)
        if container.network in ("own", "none") and question.name in ("listening", "kind"):
            return [] if question.name == "listening" else None  # nothing listens yet
        raise Unseen(say("the container's network does not exist yet"))

    def _of_kernel(self, reader: Callable[..., Any], question: Question, path: str) -> Any:
        if question.name == "read" and path == "/proc/self/status":
            return f"CapEff:\t{self._capabilities():016x}\n"
        if question.name == "read" and path == "/proc/self/uid_map":
            return "0 1000 1\n" if self.container.rootless else "0 0 4294967295\n"
        if question.name == "read" and path == "/proc/sys/fs/nr_open" and not self.container.local:
            return ""
        if any(is_under(path, folder) for folder in NETWORK_PATHS):
            return self._of_network(reader, question)
        if any(is_under(path, folder) for folder in MACHINE_PATHS) and not is_under(path, "/sys/fs/cgroup"):
            return self._of_machine(reader, question)
        raise Unseen(say("the container's processes do not exist yet"))

    def _capabilities(self) -> int:
        container = self.container
        everything = container.privileged or "ALL" in container.capabilities
        is_root = container.user.partition(":")[0] in ("", "0", "root")
        takes_effect = is_root or container.tool == "podman"  # which alone hands them on to another user
        held = {name for name in CAPABILITIES if takes_effect and (everything or name in container.capabilities)}
        if is_root or container.network != "host":  # runtimes open the low ports of a network of its own
            held.add("NET_BIND_SERVICE")
        return sum(1 << CAPABILITIES[name] for name in held)

    def _of_file(self, reader: Callable[..., Any], question: Question, path: str) -> Any:
        name, found = question.name, self.locate(path)
        mount, source = found.mount, found.on_host
        if mount is None:
            raise Unseen(IN_IMAGE)
        if name == "real_path":
            return found.path
        added = mounts.mounted_in(self.container, found.path)
        if mount.texts is not None:
            return _of_texts(mount, name, found.path, sorted(added))
        if source is None:
            raise Unseen(say("what the volume at {target} holds is not seen from here", target=mount.target))
        if name == "readable":
            return True
        if name not in CONTENT_READERS and reader.__module__ not in CONTENT_MODULES:
            raise Unseen(IN_IMAGE)
        try:
            value = self.outer.ask(reader, source, *question.of[1:], **question.how)
        except PermissionError:
            raise Unknown(say("this user may not read {source}, though the container's may", source=source)) from None
        except OSError as error:
            raise OSError(error.errno, error.strerror, path) from None
        if name == "names":
            return sorted({*value, *added})
        if name == "kind" and value is None and (added or (mount.created and found.path == mount.target)):
            return "folder"
        return value


def _of_texts(mount: Mount, reader: str, path: str, entries: list[str]) -> Any:
    text = (mount.texts or {}).get(path)
    if reader == "names":
        return entries
    if reader == "kind":
        return "file" if text is not None else "folder" if entries or path == mount.target else None
    if text is None:
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    answers: dict[str, Any] = dict.fromkeys(("read", "script", "script_input"), text)
    answers |= {"head": text if text.startswith("#!") else "", "first_line_not_utf8": None}
    answers |= {"executable": True, "readable": True}
    if reader not in answers:
        raise Unseen(say("{path} comes from a ConfigMap, and was not examined", path=path))
    return answers[reader]
