"""One simple command: its assignments, its redirections, and the program or built-in that it names."""

import abc
from collections.abc import Sequence

from mxpreflight.invocation.process import Failed, Trail, Unreadable, base_name
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import builtins, filters, queries, streams, variables
from mxpreflight.invocation.shell.expansion import Aborted, Expander
from mxpreflight.invocation.shell.parser import DECLARATIONS
from mxpreflight.invocation.shell.scanner import as_assignment
from mxpreflight.invocation.shell.state import Paths, ShellEnd, State, Variable, verdict
from mxpreflight.invocation.shell.syntax import Node, Simple, Word, literal, mentions
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

SPECIAL = (":", ".", "eval", "export", "readonly", "set", "shift", "unset", "source")
QUESTIONS = ("[", "test", "grep", "egrep", "which", "type", "pgrep")
JUMPS = ("exit", "return", "break", "continue")
ACTIVATORS = ("conda", "mamba", "micromamba", "pyenv", "module", "ml", "spack")


class Frame(NamedTuple):
    """A running function."""

    hidden: dict[str, Variable]  # the variables to put back
    undecided: int  # `Trail.undecided` at its start


class SimpleCommands(abc.ABC):
    def __init__(self, trail: Trail) -> None:
        self.trail = trail
        self.asked = False  # the last command was a question, so that `&&` is a branch and not a next step
        self.tested = False  # in a condition, where `set -e` does not apply
        self.frames: list[Frame] = []

    @abc.abstractmethod
    def subshell(self, node: Node, state: State) -> ShellEnd: ...

    @abc.abstractmethod
    def call(self, argv: Sequence[str], state: State) -> Paths: ...

    @abc.abstractmethod
    def jump(self, argv: Sequence[str], state: State) -> Paths: ...

    @abc.abstractmethod
    def leave(self, paths: Paths) -> Paths:
        """The shell ends here."""

    @abc.abstractmethod
    def source(self, argv: Sequence[str], state: State) -> Paths: ...

    @abc.abstractmethod
    def evaluate(self, text: str, state: State, mild: bool) -> Paths: ...

    def expander(self, state: State) -> Expander:
        return Expander(self.trail, state, self.subshell)

    def simple(self, node: Simple, state: State) -> Paths:
        """Raises Aborted."""
        trail, expander = self.trail, self.expander(state)
        place = trail.place = node.place or trail.place
        try:
            argv = self._arguments(expander, node.words)
            opened = streams.opened(expander, node.redirections)
        except Aborted:
            raise
        except Failed:
            is_exec = node.words and literal(node.words[0]) == "exec"
            return self.leave(Paths(None, state)) if is_exec else Paths(None, state)
        state = expander.state
        if argv == ["exec"]:  # the shell's own output is a log by any name
            return Paths(state._replace(stdin=None) if opened.fed else state)
        for assignment in node.assignments:
            variables.assign(expander, assignment, export=bool(argv))
        trail.place, self.asked = place, bool(argv) and base_name(argv[0]) in QUESTIONS
        inside = opened.enter(expander.state)
        if not argv:
            paths = verdict(inside.printing(opened.stdin or COMPUTED) if opened.fed else inside, expander.succeeds)
        else:
            try:
                paths = self._dispatch(node, argv, inside)
            except Aborted:
                raise
            except Failed:
                paths = self.leave(Paths(None, inside)) if argv[0] == "exec" else Paths(None, inside)
            paths = Paths(*(after and _without_prefix(node, argv[0], state, after) for after in paths))
        opened.close(trail, paths.either())
        return Paths(*(opened.leave(state, after) for after in paths))

    def _arguments(self, expander: Expander, words: Sequence[Word]) -> list[str]:
        if not words or literal(words[0]) not in DECLARATIONS:
            return expander.fields(words)
        argv = []
        for word in words:
            assignment = as_assignment(word, expander.dialect != "dash")
            if assignment and assignment.key is None:
                argv.append(f"{assignment.name}{'+' * assignment.appends}={expander.text(assignment.value, True)}")
            else:
                argv += expander.fields([word])
        return argv

    def _dispatch(self, node: Simple, argv: Sequence[str], state: State) -> Paths:
        trail = self.trail
        if argv[0] in ACTIVATORS and set(argv[1:2]) & {"activate", "deactivate", "load", "shell", "purge"}:
            return verdict(variables.after_unread(trail, f"`{argv[0]} {argv[1]}`", state, mild=True), None)
        if argv[0] in state.functions:
            return self.call(argv, state)
        while argv[0] in ("command", "builtin") and len(argv) > 1:
            if argv[1] in ("-v", "-V"):
                self.asked = True
                text, found = queries.answer(trail, ["which", *argv[2:]], state)
                return verdict(state.printing(text), found)
            argv = argv[1:]
        name = argv[0]
        if name == "\r" or name.startswith("\ufeff"):  # what an editor on Windows leaves, and no program
            return Paths(None, state)
        if state.dialect == "dash" and name in builtins.NOT_IN_DASH:
            trail.note(say("the shell is dash, which has no `{name}`, so that step fails", name=name))
            trail.stop(Trouble("not-in-dash", name=name))
        if name in JUMPS:
            return self.jump(argv, state)
        if name in DECLARATIONS:
            return self._declare(node, argv, state)
        if name == "unset":
            return Paths(variables.unset(self.expander(state), argv[1:]))
        if name in ("source", "."):
            return self.source(argv, state)
        if name == "eval":
            return self.evaluate(" ".join(argv[1:]), state, mild=mentions(node.words, "hook", "shell.bash"))
        paths = builtins.run(trail, argv, state)
        if paths and state.dialect == "dash" and name in ("set", "shift") and not paths.ok:
            return self.leave(paths)
        return paths or self._program(argv, state)

    def _declare(self, node: Simple, argv: Sequence[str], state: State) -> Paths:
        options = "".join(word for word in argv[1:] if word.startswith("-"))
        local = bool(self.frames) and argv[0] in ("local", "declare", "typeset") and not set(options) & set("gpfF")
        if argv[0] == "local" and not self.frames:
            if state.dialect != "bash":
                raise Unreadable(say("it uses `local` outside a function"))
            return Paths(None, state)
        names = [word.partition("=")[0] for word in argv[1:]] + [array.name for array in node.arrays]
        for name in filter(str.isidentifier, names if local else ()):
            # Where it may not have been made local after all, what is assigned to it later may outlast the function.
            unsure = self.trail.undecided > self.frames[-1].undecided and state.get(name).value
            self.frames[-1].hidden.setdefault(name, (state.forget([name]) if unsure else state).get(name))
        expander = self.expander(state)
        variables.declare(expander, argv, node.arrays, local)
        return verdict(expander.state, None if set(options) & set("pfF") and argv[0] != "export" else True)

    def _program(self, argv: Sequence[str], state: State) -> Paths:
        trail = self.trail
        if said := queries.about_the_cards(trail, argv, state):
            return Paths(state.printing(said))
        text, succeeds = queries.answer(trail, argv, state)
        trail.stdin, trail.shell = state.stdin, state.dialect
        followed = trail.follow(trail, argv, state.process(trail), True)
        trail.stdin = None
        # Any program may use up what the shell was fed, but the ones in a `while read` loop seldom do.
        reads = base_name(argv[0]) in ("cat", "tee", "ssh", *filters.FILTERS)
        state = state.printing(text)._replace(stdin=None if reads else state.stdin)
        paths = verdict(state, followed if succeeds is None else succeeds)
        if argv[0] == "exec" or _never_returns(argv):
            trail.diverted = True
            return self.leave(paths)
        return paths


def _without_prefix(node: Simple, program: str, before: State, after: State) -> State:
    """The assignments in front of a command lapse after it."""
    for name in (each.name for each in node.assignments):
        if program in SPECIAL:  # they outlast these in some shells and modes
            after = after.put(name, Variable(COMPUTED, exported=True, sure=False))
        elif name in before.variables:
            after = after.put(name, before.get(name))
        else:
            after = after._replace(variables={key: value for key, value in after.variables.items() if key != name})
    return after


def _never_returns(argv: Sequence[str]) -> bool:
    """How the script of a worker node ends, with the server left to the head node."""
    program = base_name(argv[0])
    return (program == "ray" and "--block" in argv) or (program == "sleep" and bool({"inf", "infinity"} & set(argv)))
