"""Redirections: what a command is fed, and where what it prints goes."""

import os
import re
from collections.abc import Sequence

from mxpreflight.host import scripts
from mxpreflight.invocation import effects, script_files
from mxpreflight.invocation.process import Trail, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell.expansion import Expander
from mxpreflight.invocation.shell.state import State
from mxpreflight.invocation.shell.syntax import Computed, Redirection
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

NOWHERE = "/dev/null"


class Streams(NamedTuple):
    fed: bool = False
    stdin: str | None = None
    target: str | None = None  # the file that takes standard output
    appends: bool = False
    others: tuple[str, ...] = ()  # the files that take any other output

    def enter(self, state: State) -> State:
        state = state._replace(stdin=self.stdin) if self.fed else state
        return state._replace(out="") if self.target else state

    def leave(self, before: State, after: State | None) -> State | None:
        if after and self.fed:
            after = after._replace(stdin=before.stdin)
        return after._replace(out=before.out) if after and self.target else after

    def close(self, trail: Trail, after: State | None) -> None:
        if self.target:
            text = after.out if after and after.out is not None else COMPUTED
            effects.written(trail, self.target, text, appends=self.appends)
        for path in self.others:
            effects.written(trail, path, COMPUTED)


def opened(expander: Expander, redirections: Sequence[Redirection]) -> Streams:
    """Raises Failed where a file cannot be made."""
    streams = Streams()
    for redirection in redirections:
        if redirection.descriptor.startswith("{"):
            expander.state = expander.state.forget([redirection.descriptor[1:-1]])
        if ">" in redirection.operator:
            streams = _with_output(streams, expander, redirection)
            continue
        text = _input(expander, redirection)
        if redirection.descriptor in ("", "0"):
            streams = streams._replace(fed=True, stdin=text)
    return streams


def _input(expander: Expander, redirection: Redirection) -> str | None:
    if redirection.document is not None:
        return "".join(map(expander.text, redirection.document))
    source = redirection.target[0]
    if isinstance(source, Computed) and source.pipe and source.runs is not None:
        return expander.output(source.runs)
    text = expander.text(redirection.target)
    if redirection.operator == "<<<":
        return text + "\n"
    if text == NOWHERE:
        return ""
    path = os.path.join(expander.state.cwd, text)
    return script_files.read(expander.trail, path, scripts.script_input) if redirection.operator == "<" else None


def _with_output(streams: Streams, expander: Expander, redirection: Redirection) -> Streams:
    operator, trail = redirection.operator, expander.trail
    target = expander.text(redirection.target)
    is_stdout = redirection.descriptor in ("", "1", "&")
    to_descriptor = operator == ">&" and re.fullmatch(r"[0-9]*-?\r?|\0", target)
    if (to_descriptor and (target == "1" or not is_stdout)) or target == "/dev/stdout":
        return streams
    to_process = isinstance(first := redirection.target[0], Computed) and first.pipe
    path = NOWHERE if to_descriptor or to_process else os.path.join(expander.state.cwd, target)
    folder = os.path.dirname(path)
    if COMPUTED not in path and not path.startswith(("/dev/", "/proc/")) and trail.kind(folder) is None:
        trail.stop(Trouble("no-folder-for-output", path=shown(path), folder=shown(folder)))
    if not is_stdout or operator == "<>":
        return streams._replace(others=(*streams.others, path))
    others = (*streams.others, streams.target) if streams.target else streams.others
    return streams._replace(target=path, appends=operator == ">>", others=others)
