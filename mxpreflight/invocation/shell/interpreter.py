"""Walk a script without running it, along every path that it could take."""

import contextlib
import re
from collections.abc import Iterator, Sequence

from mxpreflight.invocation.process import MAX_NESTING, Failed, Loose, Trail, Unreadable
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import conditions, streams, syntax
from mxpreflight.invocation.shell.expansion import Aborted
from mxpreflight.invocation.shell.includes import Includes, within
from mxpreflight.invocation.shell.simple import Frame
from mxpreflight.invocation.shell.state import Paths, ShellEnd, State, join, verdict
from mxpreflight.invocation.shell.syntax import Node, mentions
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

MOST_ROUNDS = 256  # of a loop, before what it changes is taken to be unknown
PATIENCE = 8  # the same, for a loop that waits or may already have ended
LONG_LOOP = 1000  # the same in steps, for one that starts no server
UNDECIDED = syntax.Test(((syntax.Computed(True),),))


class Walker(Includes):
    def __init__(self, trail: Trail) -> None:
        super().__init__(trail)
        self.exit: Trouble | None = None  # where this shell certainly gives up
        self._recovering = False  # after `||`
        self._jumps: dict[str, Paths] = {}  # the states that `break`, `continue`, `return` and `exit` have left with

    def run(self, node: Node, state: State | None, *, tested: bool = False, undecided: bool = False) -> Paths:
        if state is None:
            return Paths()
        trail = self.trail
        trail.spend(steps=1)
        if trail.nesting >= 3 * MAX_NESTING:  # a level of the script is up to three nodes
            raise Unreadable(say("it is nested more than {most} deep", most=MAX_NESTING))
        was_tested = self.tested
        self.tested |= tested
        trail.nesting += 1
        try:
            paths = self._branch(node, state) if undecided else self._node(node, state)
        except Aborted:
            paths = self.leave(Paths(None, state))
        finally:
            fatal = not self.tested and isinstance(node, syntax.Simple | syntax.Subshells | syntax.Test)
            self.tested = was_tested
        trail.nesting -= 1
        if not (fatal and paths.failed and "errexit" in paths.failed.options):
            return paths
        if not paths.ok:
            self._give_up(Trouble("exits", case="errexit"))
        self.leave(Paths(None, paths.failed))
        return Paths(paths.ok)

    def _branch(self, node: Node, state: State) -> Paths:
        """Commands that may or may not run."""
        trail = self.trail
        running, doubts, jumps = trail.running, dict(trail.doubts), self._jumps | {"exit": Paths()}
        trail.undecided += 1
        try:
            paths = self._node(node, state)
        except Aborted:
            paths = self.leave(Paths(None, state))
        trail.undecided -= 1
        if paths == Paths() and self._jumps | {"exit": Paths()} == jumps and not trail.subshells:
            trail.running, trail.doubts = running, doubts  # it ends the script, so nothing later sees what it did
        trail.running &= running
        return paths

    def _give_up(self, trouble: Trouble) -> None:
        if not (self.trail.undecided or self.trail.diverted):
            self.exit = self.exit or trouble.but(place=self.trail.place)

    def leave(self, paths: Paths) -> Paths:
        self._jumps["exit"] = self._jumps.get("exit", Paths()).merge(_seen_from_outside(paths))
        return Paths()

    def ending(self, paths: Paths) -> ShellEnd:
        """Of the shell, once its commands have ended in these states."""
        paths = _seen_from_outside(paths)
        for left in self._jumps.values():
            paths = paths.merge(_seen_from_outside(left))
        last = paths.either()
        succeeds = None if (paths.ok is None) == (paths.failed is None) else paths.ok is not None
        return ShellEnd(succeeds, last.out, last.stdin) if last else ShellEnd(None)

    def _node(self, node: Node, state: State) -> Paths:
        match node:
            case syntax.Simple():
                return self.simple(node, state)
            case syntax.Block():
                paths = Paths(state)
                for command in node.commands:
                    paths = self.run(command, paths.either())
                return paths
            case syntax.Chain():
                return self._chain(node, state)
            case syntax.Not():
                ok, failed = self.run(node.body, state, tested=True)
                self.asked = True
                return Paths(failed, ok)
            case syntax.Subshells():
                return self._jobs(node, state)
            case syntax.Redirected():
                return self._redirected(node, state)
            case syntax.If():
                return self._if(node, state)
            case syntax.While():
                return self._while(node, state)
            case syntax.For():
                return self._for(node, state)
            case syntax.Case():
                return self._case(node, state)
            case syntax.Function():
                return Paths(state._replace(functions={**state.functions, node.name: node}))
            case syntax.Test():
                self.trail.place = node.place or self.trail.place
                expander = self.expander(state)
                answer = conditions.double_brackets(expander, node.words)
                self.asked = True
                return verdict(expander.state, answer)

    def _if(self, node: syntax.If, state: State) -> Paths:
        ok, failed = self.run(node.condition, state, tested=True)
        both = ok is not None and failed is not None
        # `step; if [ $? -eq 0 ]; then server; else exit 1; fi` is `step || exit 1; server`.
        on_status = mentions(node.condition, "?")
        then = self.run(node.then, ok, undecided=both and not (on_status and _gives_up(node.otherwise, node.then)))
        undecided = both and not (on_status and _gives_up(node.then, node.otherwise))
        return then.merge(self.run(node.otherwise, failed, undecided=undecided))

    def _jobs(self, node: syntax.Subshells, state: State) -> Paths:
        """Each part's first server runs beside the later parts."""
        trail, first = self.trail, len(self.trail.started)
        stdin = None if node.background else state.stdin
        outcomes: list[bool | None] = []
        for part in node.parts:
            start, is_last = len(trail.started), len(outcomes) == len(node.parts) - 1
            ending = self.subshell(part, state._replace(stdin=stdin, out=state.out if is_last else ""))
            stdin = ending.out
            outcomes.append(ending.succeeds)
            if node.background or len(node.parts) > 1:
                new = [index for index in range(start, len(trail.started)) if trail.started[index].server]
                trail.running |= frozenset(new[:1])
        if node.background:
            return Paths(state.printing(COMPUTED))
        if len(node.parts) > 1:
            trail.running = frozenset(index for index in trail.running if index < first)
        counted = outcomes if "pipefail" in state.options else outcomes[-1:]
        state = state._replace(out=None if state.out is None else ending.out)
        return verdict(state, False if False in counted else None if None in counted else True)

    def subshell(self, node: Node, state: State) -> ShellEnd:
        trail = self.trail
        before = trail.diverted, trail.undecided, trail.place
        inner = Walker(trail)
        inner.tested, inner.frames = self.tested, [Frame({}, trail.undecided)] if self.frames else []
        trail.subshells += 1
        ending = inner.ending(inner.run(node, state))
        trail.subshells -= 1
        trail.diverted, trail.undecided, trail.place = before
        self.asked = inner.asked
        return ending

    def _chain(self, node: syntax.Chain, state: State) -> Paths:
        ok, failed = self.run(node.first, state, tested=True)
        branched = False
        for index, (operator, command) in enumerate(node.rest, start=1):
            both, tested = ok is not None and failed is not None, index < len(node.rest)
            if operator == "&&":
                # People mean `step && server` to reach the server, but not so `question && server`.
                branched = both and (branched or self.asked)
                after = self.run(command, ok, tested=tested, undecided=branched)
                ok, failed = after.ok, join(failed, after.failed)
            else:
                recovering, self._recovering = self._recovering, True
                after = self.run(command, failed, tested=tested, undecided=both)
                self._recovering = recovering
                ok, failed = join(ok, after.ok), after.failed
        return Paths(ok, failed)

    def _redirected(self, node: syntax.Redirected, state: State) -> Paths:
        expander = self.expander(state)
        try:
            opened = streams.opened(expander, node.redirections)
        except Aborted:
            raise
        except Failed:
            return Paths(None, state)

        def outside(paths: Paths) -> Paths:
            return Paths(*(opened.leave(state, after) for after in paths))

        earlier, self._jumps = self._jumps, {}
        paths = self.run(node.body, opened.enter(expander.state))
        opened.close(self.trail, None if self._jumps.keys() - {"exit"} else paths.either())
        for name, left in self._jumps.items():
            earlier[name] = earlier.get(name, Paths()).merge(outside(left))
        self._jumps = earlier
        return outside(paths)

    def _case(self, node: syntax.Case, state: State) -> Paths:
        expander = self.expander(state)
        subject, paths, undecided = expander.text(node.subject), Paths(), False
        for patterns, body in node.arms:
            matched = conditions.matches(expander, subject, patterns)
            undecided = undecided or matched is None
            if matched is not False:
                paths = paths.merge(self.run(body, expander.state, undecided=undecided))
            if matched:
                return paths
        return paths.merge(Paths(expander.state))

    @contextlib.contextmanager
    def _catching(self, *names: str) -> Iterator[None]:
        """A loop or a function, past whose end these jumps no longer leave it open what runs."""
        outer = {name: self._jumps.pop(name) for name in names if name in self._jumps}
        undecided = self.trail.undecided
        try:
            yield
        finally:
            self._jumps |= outer
        may_have_returned = "return" not in names and self._jumps.get("return", Paths()).ok is not None
        self.trail.undecided = undecided + may_have_returned

    @contextlib.contextmanager
    def returning(self, paths: list[Paths]) -> Iterator[None]:
        with self._catching("return"):
            try:
                yield
            finally:
                paths.append(self._jumps.pop("return", Paths()))

    @contextlib.contextmanager
    def _loop(self, node: Node) -> Iterator[None]:
        waiting = self.trail.waiting
        self.trail.waiting |= mentions(node, "sleep") and not mentions(node, "serve", "-m")
        with self._catching("break", "continue"):
            yield
        self.trail.waiting = waiting

    def _landed(self, name: str) -> State | None:
        return self._jumps.pop(name, Paths()).either()

    def _round(self, node: syntax.While, state: State, undecided: bool) -> tuple[State | None, State | None]:
        """The state for the next round, and the one in which the condition ends the loop."""
        waiting, self.trail.waiting = self.trail.waiting, True
        ok, failed = self.run(node.condition, state, tested=True)
        self.trail.waiting = waiting
        after = self.run(node.body, ok, undecided=undecided or failed is not None).either()
        return self.run(node.step, join(after, self._landed("continue"))).either(), failed

    def _while(self, node: syntax.While, state: State, rounds: int = MOST_ROUNDS) -> Paths:
        """Go round as the shell does while that is certain, then until a further round would teach nothing."""
        trail, left, count, steps, widened = self.trail, None, 0, self.trail.steps, 0
        known: int | None = None  # how much had started once the loop's servers were known
        with self._loop(node):
            while True:
                servers, running, count = len(trail.servers()), trail.running, count + 1
                after, failed = self._round(node, state, undecided=left is not None)
                left = join(left, failed)
                if known is not None:
                    del trail.started[known:]
                    trail.running &= running
                started = len(trail.servers()) > servers
                doubtful = trail.waiting or self._jumps.keys() & {"break", "return"}
                restarts = started and trail.running == running
                idle = not started and ((doubtful and count > PATIENCE) or trail.steps - steps > LONG_LOOP)
                if left or restarts or idle or count > rounds:
                    after, rounds, widened = join(state, after), 0, widened + 1
                    if after and widened > 2:  # a list that grows in every round would never settle
                        after = after.without_what_differs(state)
                    known = len(trail.started) if started else known
                if after is None or after == state:
                    break
                state = after
            left = join(left, self._landed("break"))
        return Paths(left, left)

    def _for(self, node: syntax.For, state: State) -> Paths:
        trail, expander = self.trail, self.expander(state)
        values = expander.fields(node.words)
        current: State | None = expander.state
        servers, steps, rest_unknown = len(trail.servers()), trail.steps, False
        with self._loop(node):
            for count, value in enumerate(values):
                doubtful = (trail.waiting or "break" in self._jumps) and count >= PATIENCE
                idle = len(trail.servers()) == servers and (doubtful or trail.steps - steps > LONG_LOOP)
                rest_unknown = isinstance(value, Loose) or idle or count >= MOST_ROUNDS
                if rest_unknown or current is None:
                    break
                after = self.run(node.body, current.assign(node.name, value)).either()
                current = join(after, self._landed("continue"))
            if rest_unknown and current:
                rest = syntax.While(UNDECIDED, node.body)
                current = self._while(rest, current.forget([node.name]), rounds=0).either()
            current = join(current, self._landed("break"))
        return Paths(current, current)

    def call(self, argv: Sequence[str], state: State) -> Paths:
        function = state.functions[argv[0]]
        if function is None:
            raise Unreadable(say("what a function does depends on a condition that only the shell can decide"))
        place, frames = self.trail.place, self.frames
        frame = Frame({"BASH_SOURCE": state.get("BASH_SOURCE")}, self.trail.undecided)
        inside = within(state, function.file)._replace(positional=(state.positional[0], *argv[1:]))
        ends: list[Paths] = []
        self.frames = [*frames, frame]
        try:
            with self.returning(ends):
                paths = self.run(function.body, inside)
        finally:
            self.frames, self.trail.place = frames, place
        return Paths(
            *(
                after and after._replace(positional=state.positional, variables={**after.variables, **frame.hidden})
                for after in paths.merge(ends[0])
            )
        )

    def jump(self, argv: Sequence[str], state: State) -> Paths:
        name, status = argv[0], argv[1] if len(argv) > 1 else COMPUTED
        if name in ("break", "continue") and list(argv[1:]) not in ([], ["1"]):
            raise Unreadable(say("a `{name}` leaves several loops", name=name))
        if name == "return" and not self.frames and len(state.get("BASH_SOURCE").items or ()) == 1:
            return Paths(None, state)  # outside a function and a sourced file, bash refuses it
        failing = re.fullmatch("-?[1-9][0-9]?|1[0-9][0-9]|255", status)
        succeeds = True if status == "0" else False if failing else None
        if name == "exit":
            self.leave(verdict(state, succeeds))
            self._give_up(Trouble("exits", status=status) if failing else Trouble("ends"))
        else:
            self._jumps[name] = self._jumps.get(name, Paths()).merge(verdict(state, succeeds))
        # `... || exit 1` guards the launch. Any other way out is a second plan, and leaves it open which is taken.
        if succeeds or (succeeds is None and not (self._recovering and name in ("exit", "return"))):
            if name == "exit":
                self.trail.diverted = True
            else:
                self.trail.undecided += 1
        return Paths()


def _gives_up(branch: Node, other: Node) -> bool:
    """Whether this branch ends the script with a failure, and the other goes on."""
    last = branch.commands[-1] if isinstance(branch, syntax.Block) and branch.commands else branch
    words = [syntax.literal(word) or "" for word in last.words] if isinstance(last, syntax.Simple) else []
    return bool(re.fullmatch("exit [1-9][0-9]?", " ".join(words))) and not mentions(other, "exit")


def _seen_from_outside(paths: Paths) -> Paths:
    """Of a shell that has ended, only its status and its streams are left."""
    return Paths(*(state and state._replace(variables={}, functions={}, options=frozenset()) for state in paths))
