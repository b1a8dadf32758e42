"""The machine as a running server found it: with that process's variables and limits, and without what it holds."""

import contextlib
import os
import re
import stat
from collections.abc import Callable, Sequence
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host import Answer, Host, files, processes
from mxpreflight.host.readers import Question, reader
from mxpreflight.messages import say

LIMIT_TITLES = {"memlock": "locked memory", "nofile": "open files", "nproc": "processes"}  # verbatim
STARTERS = ("run", "python", "probe")


class OfProcess(Host):
    """Its answers make an ordinary snapshot, whose environment is the server's."""

    def __init__(self, pid: int, longest: float = float("inf")) -> None:
        super().__init__(longest=longest)
        self.pid = pid

    def _answer(self, reader: Callable[..., Any], question: Question) -> Answer:
        return super()._answer(lambda *of, **how: self._as_the_server(reader, question), question)

    def _as_the_server(self, reader: Callable[..., Any], question: Question) -> Any:
        name, path = question.name, str(question.of[0]) if question.of else ""
        if name == "inspected":
            return _circumstances(self.pid)
        if name == "environment":
            return self._environment()
        if name == "working_directory":
            return os.readlink(f"/proc/{self.pid}/cwd")
        if name == "resource_limits":
            return self._limits()
        if name == "read" and path.startswith("/proc/self/"):
            return files.read(path.replace("self", str(self.pid), 1))
        if name in STARTERS and {"user", "mnt"} & set(self.ask(inspected)["apart"]):
            # Its PATH and its LD_PRELOAD would have us run another user's code with our own rights.
            raise Unknown(say("no program is run with the variables of another user's or another container's process"))
        value = reader(*question.of, **question.how)
        if name == "listening":
            return self._without_own_listeners(value)
        if name == "space" and path == "/dev/shm":
            return value | {"free": min(value["total"], value["free"] + self._held("shared"))}
        if name == "read" and path.endswith("/pids.current"):
            return f"{max(0, int(value) - self._held('threads'))}\n"
        return value

    def _environment(self) -> dict[str, str]:
        try:
            entries = [entry.partition("=") for entry in processes.words_of(self.pid, "environ")]
        except (TimeoutError, ProcessLookupError):  # `inspected` says so, and the launch is then not judged
            return {}
        return {name: value for name, equals, value in entries if name and equals}

    def _limits(self) -> dict[str, list[int]]:
        table = files.read(f"/proc/{self.pid}/limits").replace("unlimited", "-1")
        rows = {
            title: [int(soft), int(hard)] for title, soft, hard in re.findall(r"Max (.+?) +(-?\d+) +(-?\d+)", table)
        }
        if not rows:
            raise ProcessLookupError(self.pid)
        return {name: rows[title] for name, title in LIMIT_TITLES.items()}

    def _held(self, counter: str) -> int:
        return sum(each[counter] for each in processes.tree(self.pid)["processes"])

    def _without_own_listeners(self, listeners: list[list[str]]) -> list[list[str]]:
        """One entry goes for each socket, so that another server on the same port stays."""
        for row in processes.socket_rows(processes.family(self.pid)):
            if row[3] == "0A" and [row[1], row[7]] in listeners:
                listeners.remove([row[1], row[7]])
        return listeners


@reader("inspected", answer={"pid": int, "uid": int, "apart": [str], "outputs": [str]})
def inspected() -> dict[str, Any]:
    """The process that this host stands for.

    `apart` has `user`, `mnt` and `net` where it does not share ours, and `locked` where its memory cannot be read.
    """
    raise Unknown(say("no running server is being inspected"))


def _circumstances(pid: int) -> dict[str, Any]:
    apart = [kind for kind in ("mnt", "net") if not os.path.samefile(f"/proc/{pid}/ns/{kind}", f"/proc/self/ns/{kind}")]
    uid = int(re.findall(r"^Uid:\s+\d+\s+(\d+)", files.read(f"/proc/{pid}/status"), re.MULTILINE)[0])
    if uid != os.geteuid():
        apart.append("user")
    try:
        processes.words_of(pid, "environ")
    except TimeoutError:
        apart.append("locked")
    return {"pid": pid, "uid": uid, "apart": apart, "outputs": _output_files(pid)}


def _output_files(pid: int) -> list[str]:
    """By their own paths, or through /proc where they are deleted or in another container."""
    found: dict[tuple[int, int], str] = {}
    for link in (f"/proc/{pid}/fd/1", f"/proc/{pid}/fd/2"):
        with contextlib.suppress(OSError):
            status, path = os.stat(link), os.readlink(link)
            if stat.S_ISREG(status.st_mode):
                is_here = os.path.exists(path) and os.path.samefile(path, link)
                found.setdefault((status.st_dev, status.st_ino), path if is_here else link)
    return list(found.values())


SAID = {"status": str, "check": str, "message": str, "details": [str], "flags": [str]}
SAID_PERHAPS = ("fix", "subject", "rule", "doubt")


@reader("explained_output", answer=[{**SAID, **dict.fromkeys(SAID_PERHAPS, str | None)}])
def explained_output(paths: list[str], *, explain: Callable[[Sequence[str]], Sequence[Any]]) -> list[dict[str, Any]]:
    """The findings that `explain` gives for these logs. A snapshot holds those, since a log may hold prompts."""
    return [{name: getattr(finding, name) for name in (*SAID, *SAID_PERHAPS)} for finding in explain(paths)]
