"""Text that a running shell reads as further commands: its script, a sourced file, or the words of `eval`."""

import abc
import contextlib
import os
import re
from collections.abc import Iterator, Sequence

from mxpreflight.invocation import script_files, servers
from mxpreflight.invocation.process import Trail, Unreadable, base_name, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import variables
from mxpreflight.invocation.shell.parser import Parser
from mxpreflight.invocation.shell.simple import SimpleCommands
from mxpreflight.invocation.shell.state import Paths, State, Variable, verdict
from mxpreflight.invocation.shell.syntax import BadSyntax, Dialect, Node
from mxpreflight.messages import say
from mxpreflight.redaction.masks import HIDDEN
from mxpreflight.trouble import Trouble

CONDA = r"(^|/)(conda|mamba)\.sh$|conda[^/]*/bin/activate$|^activate$"  # these only hand over to its program
CANN = r"/Ascend/.*/set_env\.sh$"  # no real one has been compared with our reading
SETS_UP_TOOLS = r"activate|conda|set_?env|setvars|bashrc|profile"


class Includes(SimpleCommands):
    @abc.abstractmethod
    def run(self, node: Node, state: State | None) -> Paths: ...

    @abc.abstractmethod
    def returning(self, paths: list[Paths]) -> contextlib.AbstractContextManager[None]:
        """A function or a sourced file. The states that `return` leaves it with are added to `paths`."""

    def script(self, text: str, state: State, file: str | None) -> Paths:
        """Raises Unreadable."""
        trail = self.trail
        trail.spend(text=len(text))
        parser = Parser(text, state.dialect, trail.nesting // 3, file)
        body, error = parser.script()
        for note in () if file and "\r\n" in text else parser.notes[:3]:  # those follow from its line ends
            trail.note(note)
        if file:
            trail.mentions += servers.lines_naming_one(text)
            _remark_on_saving(trail, text, file)
        paths = self.run(body, state)
        if not error or not (after := paths.either()):
            return paths
        certain = not (trail.diverted or trail.undecided) and state.dialect in ("bash", "dash")
        name = shown(base_name(file)) if file else None
        if not isinstance(error, BadSyntax) or not certain or COMPUTED in text.replace(HIDDEN, ""):
            raise Unreadable(say("in {name}, {error}", name=name, error=error) if name else str(error))
        place = f"{name}:{error.line}" if name else trail.place
        remedy = _remedy(state.dialect, text, file)
        trouble = Trouble("syntax", case="file" if file else "", remedy=remedy, shell=state.dialect, error=str(error))
        trail.reject(trouble.but(place=place, file=file, name=name))
        return self.leave(Paths(None, after)) if state.dialect == "dash" else Paths(None, after)

    def source(self, argv: Sequence[str], state: State) -> Paths:
        trail, name = self.trail, argv[1] if argv[1:] else COMPUTED
        path = os.path.join(state.cwd, name)
        if "/" not in name and COMPUTED not in name:
            found = script_files.on_path(trail, name, state.process(trail), executable=False)
            path = found or (path if state.dialect == "bash" else COMPUTED)
        if path == "/dev/null":
            return Paths(state)
        if trail.kind(path) is None:
            missing = Trouble("no-file-to-source", path=shown(name), place=trail.place)
            if not self.tested:
                trail.remark(missing.but(doubt=say("the script goes on without it")))
            if state.dialect == "dash" and not trail.forgiving:
                self.leave(Paths(None, state))
                trail.record_stop(missing)
                return Paths()
            trail.stop(missing)
        text = None if re.search(f"{CONDA}|{CANN}", name) else script_files.read(trail, path)
        if text is not None:
            with contextlib.suppress(Unreadable), trail.including(keep_note=servers.mentioned([text])):
                return self._sourced(text, name if "/" in name else path, argv[2:], state)
        what = f"`{argv[0]} {shown(base_name(name))}`"
        return self._unread(what, state, mild=bool(re.search(SETS_UP_TOOLS, name)))

    def _sourced(self, text: str, file: str, arguments: Sequence[str], state: State) -> Paths:
        given = bool(arguments) and state.dialect != "dash"
        inside = state._replace(positional=(state.positional[0], *arguments)) if given else state
        ends: list[Paths] = []
        with self.returning(ends):
            paths = self.script(text, within(inside, file), file)

        def restored(after: State) -> State:
            after = after.put("BASH_SOURCE", state.get("BASH_SOURCE"))
            return after._replace(positional=state.positional) if given else after

        return Paths(*(after and restored(after) for after in paths.merge(ends[0])))

    def evaluate(self, text: str, state: State, mild: bool) -> Paths:
        if COMPUTED in text and not servers.mentioned([text]):
            return self._unread("`eval`", state, mild)
        return self.script(text, state, None)

    def _unread(self, what: str, state: State, mild: bool) -> Paths:
        state = variables.after_unread(self.trail, what, state.printing(COMPUTED), mild=mild)
        return verdict(state._replace(cwd=COMPUTED) if self.trail.wary else state, None)


def within(state: State, file: str | None) -> State:
    """The state in a file's commands, or in one of its functions."""
    if state.dialect == "dash" or file is None:
        return state
    return state.put("BASH_SOURCE", Variable(file, items=(file, *(state.get("BASH_SOURCE").items or ()))))


def _remark_on_saving(trail: Trail, text: str, file: str) -> None:
    for trouble in _saved_on_windows(text, shown(base_name(file))):
        trail.remark(trouble.but(file=file))


def _saved_on_windows(text: str, name: str) -> Iterator[Trouble]:
    if text.startswith("\ufeff"):
        yield Trouble("byte-order-mark", name=name, place=f"{name}:1")
    if "\r" in text and "\n" not in text:
        yield Trouble("windows-line-ends", case="mac", remedy="mac", name=name, place=f"{name}:1")
    elif found := re.search(r"(?m)^[^#\n]*\r$", text):
        line = text.count("\n", 0, found.start()) + 1
        yield Trouble("windows-line-ends", name=name, place=f"{name}:{line}")


def _remedy(dialect: Dialect, text: str, file: str | None) -> str:
    if "\r\n" in text:
        return "line-ends"
    if dialect == "dash" and Parser(text, "bash").script()[1] is None:
        return "file-for-bash" if file else "bash"
    return "file" if file else ""
