"""A command for a node, and what to make of how it ended."""

import math
import shlex
from collections.abc import Callable, Sequence
from typing import Protocol

from mxpreflight.cluster import rules
from mxpreflight.cluster.documents import Document, Unusable, documents
from mxpreflight.cluster.node import absence, read_node
from mxpreflight.findings import Finding
from mxpreflight.messages import ENGLISH
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor
from mxpreflight.text import MIB

PROGRAM = "mxpreflight"
OUTPUT_LIMIT = 4 * MIB
KILL_SECONDS = 2  # between the request to stop and the kill
TIMED_OUT = 124  # the exit status of `timeout`
KILLED = (-9, 128 + 9)  # as Python and a shell say it
NOT_FOUND = (126, 127)
ENGINES = "docker podman nerdctl"  # verbatim
# A host can have several of them. If none has the container, each says why, all on one line.
IN_CONTAINER = (
    f"why=; for engine in {ENGINES}; do command -v $engine >/dev/null || continue; "
    'said=$($engine container inspect "$0" 2>&1 >/dev/null) && exec $engine exec "$0" "$@"; '
    f'why="${{why:+$why; }}$engine: $said"; done; set -f; echo ${{why:-none of {ENGINES} is installed}} >&2; exit 125'
)  # verbatim


class Job(NamedTuple):
    node: str
    argv: tuple[str, ...]
    seconds: float
    language: str = ENGLISH

    @property
    def wrapper(self) -> list[str]:
        """Words to put before `argv`. They overrule the node's own language.

        An older mxpreflight would reject `--lang`, but ignores the variable.
        """
        return ["env", f"MXPREFLIGHT_LANG={self.language}", *time_limit(self.seconds)]


class JobEnd(NamedTuple):
    code: int | None  # None: we stopped waiting
    out: str = ""
    err: str = ""
    unreachable: str = ""  # where the command never started, or its end was not seen: what to do about that

    @property
    def timed_out(self) -> bool:
        return self.code in (None, TIMED_OUT)

    @property
    def killed(self) -> bool:
        return self.code in KILLED

    @property
    def last_words(self) -> str:
        return (self.err.strip() or self.out.strip()).rpartition("\n")[2].strip()[:300]


Waiting = Callable[[int, Sequence[str]], None]  # how many jobs there are, and the nodes that are not done


class Courier(Protocol):
    names: list[str]  # in the order of their ranks

    def run(self, jobs: Sequence[Job], waiting: Waiting, *, at_once: bool = False) -> list[JobEnd]:
        """Run each job under its deadline. `at_once` is for jobs that wait for one another."""


def time_limit(seconds: float) -> list[str]:
    """Words to put before a command, which would outlive a connection that we drop."""
    return ["timeout", "-k", str(KILL_SECONDS), str(math.ceil(seconds))]


def shell_line(job: Job, container: str | None) -> str:
    words = [*job.wrapper, *job.argv]
    if container:
        # Killing `docker exec` does not reach the process inside, and the engine itself can hang.
        words = [*time_limit(job.seconds + KILL_SECONDS), "sh", "-c", IN_CONTAINER, container, *words]
    # The shell stays to turn a signal into a status, or ssh would make it look like a lost connection.
    return f"{shlex.join(words)}; exit"


def report_of(job: Job, result: JobEnd, redactor: Redactor) -> Document:
    """The node's report under the name that we know it by, or one that says why there is none."""
    try:
        for document in documents(result.out):
            read_node(document)
            return document | {"node": job.node}
        unusable = None
    except Unusable as error:
        unusable = error
    why = _why(job, result, unusable)
    # A node redacts its own report. In place of one stands whatever the node printed.
    return absence(job.node, why._replace(message=redactor.quoted(why.message)), job.language)


def _why(job: Job, result: JobEnd, unusable: Unusable | None) -> Finding:
    said, seconds = result.last_words, math.ceil(job.seconds)
    case = "said" if said else ""
    if result.unreachable:
        return rules.UNREACHABLE(case=case, said=said, fix=result.unreachable)
    if max(len(result.out), len(result.err)) > OUTPUT_LIMIT:
        return rules.NO_REPORT(case="large", limit=OUTPUT_LIMIT)
    if result.timed_out or result.killed:
        return rules.HUNG(case="killed" if result.killed else "", seconds=seconds)
    if unusable:
        return rules.NO_REPORT(case="unusable", reason=unusable)
    if result.code in NOT_FOUND or f"No module named {PROGRAM}" in result.err:
        return rules.NOT_STARTED(case=case, said=said)
    if result.code:
        return rules.NO_REPORT(case="exited-said" if said else "exited", code=result.code, said=said)
    return rules.NO_REPORT(case=case, said=said)
