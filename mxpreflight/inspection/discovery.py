"""Finding the running servers."""

import contextlib
from collections.abc import Iterator, Sequence

from mxpreflight.errors import UsageError
from mxpreflight.host import Host, processes
from mxpreflight.invocation import engines, servers
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class RunningServer(NamedTuple):
    pid: int  # of the process at the top of its tree
    words: tuple[str, ...]  # its command. Empty where a title has overwritten it, or a program of the user's starts it


def is_titled(name: str) -> bool:
    """Whether an engine has given a process this name."""
    return any(name.lower().startswith(kind.worker_names) for kind in engines.known().values())


class _ProcessTable:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.parents = {each[0]: each[1] for each in host.ask(processes.parents)}

    def command(self, pid: int) -> Sequence[str]:
        with contextlib.suppress(OSError):
            return self._host.ask(processes.command, pid)
        return [""]

    def line(self, pid: int) -> Iterator[int]:
        """A process, and then its ancestors."""
        seen = set()
        while pid in self.parents and pid not in seen:
            seen.add(pid)
            yield pid
            pid = self.parents[pid]

    def server_of(self, pid: int) -> RunningServer | None:
        """The server that a process is part of. A forked worker has its server's command, so the topmost counts."""
        line = list(self.line(pid))
        if launched := [each for each in line if servers.recognise(self.command(each))]:
            return RunningServer(launched[-1], tuple(self.command(launched[-1])))
        titled = [each for each in line if is_titled(self.command(each)[0])]
        if not titled:
            return None
        parent = self.parents[titled[-1]]
        return RunningServer(parent if servers.is_python(self.command(parent)[0]) else titled[-1], ())


def running(host: Host, pid: int | None) -> list[RunningServer]:
    """Every server that can be seen or, with `pid`, the one that it is part of or those that it has started."""
    table = _ProcessTable(host)
    if pid is not None and pid not in table.parents:
        raise UsageError(say("there is no process {pid} here; a container has pids of its own", pid=pid))
    if pid is not None and (server := table.server_of(pid)):
        return [server]
    within = [each for each in table.parents if pid is None or pid in table.line(each)]
    if found := sorted(set(filter(None, map(table.server_of, within)))):
        return found
    if pid is None:
        raise UsageError(
            say(
                "no running {engines} server is seen here; run this in the server's container", engines=engines.titles()
            )
        )
    raise UsageError(
        say(
            "process {pid} is not a running {engines} server, nor has it started one", pid=pid, engines=engines.titles()
        )
    )
