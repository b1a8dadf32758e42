"""Reaching nodes through ClusterShell, with the user's own SSH and clush settings."""

import configparser
import contextlib
import math
import re
import resource
from collections.abc import Sequence
from typing import Any

from mxpreflight.cluster.remote import KILL_SECONDS, OUTPUT_LIMIT, Job, JobEnd, Waiting, shell_line
from mxpreflight.errors import UsageError
from mxpreflight.messages import say

try:
    from ClusterShell import Defaults, Event, NodeSet, NodeUtils, Task  # type: ignore[import-untyped]
except ImportError:
    raise UsageError(say("--nodes needs ClusterShell: run `pip install ClusterShell`")) from None

MOST_NODES = 10_000
SSH_FAILED = 255
TICK_SECONDS = 0.5


def node_names(text: str) -> list[str]:
    """The nodes of a set, in the order of its parts as typed: `head,gpu[1-3]` starts with head."""
    parts = re.findall(r"(?:\[[^\]]*\]|[^,\s])+", text)
    if sum(map(_count, parts)) > MOST_NODES:
        raise UsageError(say("--nodes names more than the {most} nodes that `fleet` takes", most=MOST_NODES))
    try:
        chosen = set(NodeSet.NodeSet(",".join(parts)))
        typed = [name for part in parts for name in NodeSet.NodeSet(part)]
    except (NodeSet.NodeSetException, NodeUtils.GroupSourceError, NodeUtils.GroupResolverError) as error:
        raise UsageError(f"--nodes {text}: {error}") from None
    names = [name for name in dict.fromkeys([*typed, *sorted(chosen)]) if name in chosen]
    if odd := next((name for name in names if not re.fullmatch(r"[\w:][\w.:@%+-]*", name)), None):
        raise UsageError(say("--nodes: {name!r} is not a host name", name=odd))
    if not names:
        raise UsageError(say("--nodes {nodes} names no node", nodes=text))
    return names


def _count(part: str) -> int:
    """At least as many as the part names, found without listing them."""
    total = 0
    for operand in re.split(r"[!&^]", part):
        counts = []
        for ranges in re.findall(r"\[([^\]]*)\]", operand):
            spans = re.findall(r"(\d{1,30})(?:\s*-\s*(\d{1,30}))?", ranges)
            counts.append(sum(abs(int(last or first) - int(first)) + 1 for first, last in spans))
        total += math.prod(counts)
    return total


def _clush_settings() -> dict[str, Any]:
    """What clush would use. The library alone does not read clush.conf."""
    config = configparser.ConfigParser(interpolation=None)
    kinds = {"ssh_user": str, "ssh_path": str, "ssh_options": str, "fanout": int, "connect_timeout": float}
    try:
        config.read(Defaults.config_paths("clush.conf"))
        return {key: kind(config["Main"][key]) for key, kind in kinds.items() if config.has_option("Main", key)}
    except (configparser.Error, ValueError) as error:
        raise UsageError(
            say("cannot read {path}: {reason}", path="clush.conf", reason=" ".join(str(error).split()))
        ) from None


class _Listener(Event.EventHandler):  # type: ignore[misc]
    """Gathers one job's output."""

    def __init__(self) -> None:
        self.streams = {"stdout": bytearray(), "stderr": bytearray()}
        self.code: int | None = None
        self.done = False

    def ev_read(self, worker: Any, node: str, sname: str, msg: bytes) -> None:
        stream = self.streams[sname]
        stream += msg + b"\n"
        if len(stream) > OUTPUT_LIMIT:
            worker.abort()

    def ev_hup(self, worker: Any, node: str, rc: int) -> None:
        self.code = rc

    def ev_close(self, worker: Any, timedout: bool) -> None:
        self.done = True

    def result(self, node: str) -> JobEnd:
        out, err = (stream.decode(errors="replace") for stream in self.streams.values())
        fix = say("See that `ssh {node} true` works without a prompt", node=node)
        return JobEnd(self.code, out, err, fix if self.code == SSH_FAILED else "")


class Ssh:
    def __init__(self, nodes: str, container: str | None, patience: float) -> None:
        self.names, self._container = node_names(nodes), container
        self._task = task = Task.task_self()
        for key, value in _clush_settings().items():
            task.set_info(key, value)
        self._fanout = max(1, task.info("fanout"))
        self._connecting = max(1, math.ceil(min(task.info("connect_timeout") or patience, patience)))
        task.set_info("connect_timeout", self._connecting)
        for tree in ("stdout_msgtree", "stderr_msgtree"):
            task.set_default(tree, False)
        with contextlib.suppress(OSError, ValueError):  # each ssh holds three descriptors
            most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))

    def run(self, jobs: Sequence[Job], waiting: Waiting, *, at_once: bool = False) -> list[JobEnd]:
        task, listeners = self._task, [_Listener() for _ in jobs]
        task.set_info("fanout", max(self._fanout, len(jobs) * at_once))
        for job, listener in zip(jobs, listeners, strict=True):
            seconds = self._connecting + job.seconds + 2 * KILL_SECONDS
            line = shell_line(job, self._container)
            task.shell(line, nodes=job.node, handler=listener, timeout=seconds, stderr=True, stdin=False)

        class Ticker(Event.EventHandler):  # type: ignore[misc]
            def ev_timer(self, timer: Any) -> None:
                waiting(len(jobs), [job.node for job, each in zip(jobs, listeners, strict=True) if not each.done])

        ticker = task.timer(TICK_SECONDS, Ticker(), interval=TICK_SECONDS, autoclose=True)
        try:
            task.resume()
        except OSError as error:
            raise UsageError(
                say("cannot start {program}: {reason}", program=error.filename or "ssh", reason=error.strerror)
            ) from None
        finally:
            ticker.invalidate()
            task.abort()  # a signal must leave no ssh behind
        return [listener.result(job.node) for job, listener in zip(jobs, listeners, strict=True)]
