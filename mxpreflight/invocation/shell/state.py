"""What a shell knows at one point in a script. Where two paths meet, what differs becomes computed."""

import re
from collections.abc import Iterable, Mapping, Sequence

from mxpreflight.invocation.process import Limits, Loose, Process, Trail, Unreadable, shown
from mxpreflight.invocation.resolved import COMPUTED, SEARCH_PATHS
from mxpreflight.invocation.shell.syntax import Dialect, Function
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

ANY_WORDS = (Loose(COMPUTED),)
BLANKS = " \t\n"
SET_BY_BASH = (
    r"BASH\w*|S?RANDOM|SECONDS|EPOCH\w+|E?UID|GROUPS|HOSTNAME|(HOST|OS|MACH)TYPE|SHELL|SHELLOPTS|PIPESTATUS|FUNCNAME"
    r"|TERM|REPLY|OPTERR|DIRSTACK|HISTCMD"
)


class Variable(NamedTuple):
    value: str | None = None  # None: not set, though it may be marked for export
    exported: bool = False
    sure: bool = True  # False: whether it is set, or exported, depends on the path taken
    items: tuple[str, ...] | None = None  # of an array
    keys: tuple[str, ...] | None = None  # of those items, unless they count up from 0
    traits: frozenset[str] = frozenset()  # the letters of `declare -A`, `-i` and `-r`

    def entries(self) -> dict[str, str] | None:
        """Its items by their keys; None where those are not known."""
        items = self.items if self.items is not None else () if self.value is None else (self.value,)
        if not self.sure or any(isinstance(item, Loose) for item in items):
            return None
        return dict(zip(self.keys or map(str, range(len(items))), items, strict=True))

    def holding(self, entries: Mapping[str, str] | None) -> "Variable":
        if entries is None:
            return Variable(COMPUTED, items=ANY_WORDS, traits=self.traits)
        keys = tuple(entries if "A" in self.traits else sorted(entries, key=int))
        counted = "A" not in self.traits and keys == tuple(map(str, range(len(keys))))
        items = tuple(entries[key] for key in keys)
        return Variable(entries.get("0"), items=items, keys=None if counted else keys, traits=self.traits)


class State(NamedTuple):
    variables: Mapping[str, Variable]
    positional: tuple[str, ...]  # from $0 on
    cwd: str
    limits: Limits
    options: frozenset[str]
    functions: Mapping[str, Function | None]  # None: its body depends on the path taken
    login: bool
    sourced: bool
    activated: bool
    dialect: Dialect
    limits_sure: bool = True
    out: str | None = None  # what has been printed, where something takes it in
    stdin: str | None = None  # what is left to read, where that is known

    def value(self, name: str, has_default: bool = False) -> str | None:
        """What `$name` holds; None where it is not set."""
        if name.isdecimal() or name == "#":
            before = self.positional if name == "#" else self.positional[: int(name) + 1]
            if any(isinstance(word, Loose) for word in before):
                return COMPUTED
            return str(len(before) - 1) if name == "#" else next(iter(self.positional[int(name) :]), None)
        if name in ("?", "$", "!", "-", "_", "SHLVL", "PPID", "LINENO"):
            return COMPUTED
        if name in self.variables:
            return self.variables[name].value
        if name == "IFS":
            return BLANKS
        if name in ("PATH", "PS4") or (self.dialect != "dash" and re.fullmatch(SET_BY_BASH, name)):
            return COMPUTED
        if name.startswith("ZSH") and self.dialect == "zsh":
            return COMPUTED
        return COMPUTED if self.sourced or ((self.login or self.activated) and not has_default) else None

    def array(self, name: str, has_default: bool = False) -> Variable:
        """The variable, for what asks about its items."""
        if name in self.variables:
            return self.variables[name]
        return Variable() if self.value(name, has_default) is None else Variable().holding(None)

    @property
    def separators(self) -> str:
        value = self.get("IFS").value
        return BLANKS if value is None else value

    def printing(self, text: str) -> "State":
        return self if self.out is None else self._replace(out=self.out + text)

    def get(self, name: str) -> Variable:
        return self.variables.get(name, Variable())

    def put(self, name: str, variable: Variable) -> "State":
        return self._replace(variables={**self.variables, name: variable})

    def assign(self, name: str, value: str, export: bool = False) -> "State":
        old = self.get(name)
        export = export or "allexport" in self.options
        if old.items is not None:
            entries = old.entries()
            return self.put(name, old.holding(None if entries is None else entries | {"0": value}))
        sure = export or old.sure or not old.exported
        return self.put(name, Variable(value, export or old.exported, sure, traits=old.traits))

    def forget(self, names: Iterable[str]) -> "State":
        """After something that may or may not have set these variables."""
        state = self
        for name in names:
            old = self.get(name)
            exported = old.exported or "allexport" in self.options
            sure = old.sure and old.value is not None and exported == old.exported
            items = None if old.items is None else ANY_WORDS
            state = state.put(name, Variable(COMPUTED, exported, sure, items, traits=old.traits))
        return state

    def without_what_differs(self, other: "State") -> "State":
        changed = [name for name, variable in self.variables.items() if variable != other.get(name)]
        words = self.positional if self.positional == other.positional else (self.positional[0], *ANY_WORDS)
        return self.forget(changed)._replace(positional=words)

    def forget_all(self) -> "State":
        """After something that may have set any variable. Search paths are added to, so their entries stay."""
        computed = {
            name: variable._replace(value=COMPUTED, items=None if variable.items is None else ANY_WORDS, keys=None)
            for name, variable in self.variables.items()
            if name not in (*SEARCH_PATHS, "IFS", "BASH_SOURCE")
        }
        return self._replace(variables={**self.variables, **computed})

    def process(self, trail: Trail) -> Process:
        """What a program started now inherits."""
        env = {}
        for name, variable in self.variables.items():
            if variable.exported and variable.value is not None:
                env[name] = variable.value
                if not variable.sure:
                    trail.doubt(say("only the shell can tell whether {name} is set", name=shown(name)), "environment")
        if not self.limits_sure:
            trail.doubt(say("only the shell can tell what `ulimit` sets"), "environment")
        return Process(env, self.cwd, self.limits, self.login, self.sourced, self.activated)


class Paths(NamedTuple):
    """The state after a command if it succeeds, and if it fails. None where that cannot happen."""

    ok: State | None = None
    failed: State | None = None

    def either(self) -> State | None:
        return join(self.ok, self.failed)

    def merge(self, other: "Paths") -> "Paths":
        return Paths(join(self.ok, other.ok), join(self.failed, other.failed))


class ShellEnd(NamedTuple):
    """What is seen of a subshell from outside. None stands for what only the shell knows."""

    succeeds: bool | None
    out: str | None = COMPUTED
    stdin: str | None = None


def verdict(state: State, succeeds: bool | None) -> Paths:
    return Paths(None if succeeds is False else state, None if succeeds else state)


def join(one: State | None, other: State | None) -> State | None:
    if one is None or other is None or one == other:
        return one or other
    if (one.options ^ other.options) & {"allexport", "noglob"}:
        raise Unreadable(say("its shell options depend on a condition that only the shell can decide"))
    variables = {**other.variables, **one.variables}
    for name, variable in variables.items():
        if name not in one.variables or variable is not other.variables.get(name):
            variables[name] = _join_variable(name, one.get(name), other.get(name))
    clashes = [name for name, function in one.functions.items() if other.functions.get(name, function) != function]
    return one._replace(
        variables=variables,
        positional=(one.positional[0], *_join_words(one.positional[1:], other.positional[1:])),
        cwd=one.cwd if one.cwd == other.cwd else COMPUTED,
        # The more generous limits, so that no failure rests on the other path.
        limits={
            name: (max(soft, other.limits[name][0]), max(hard, other.limits[name][1]))
            for name, (soft, hard) in one.limits.items()
        },
        options=one.options & other.options,
        functions={**one.functions, **other.functions, **dict.fromkeys(clashes)},
        sourced=one.sourced or other.sourced,
        activated=one.activated or other.activated,
        limits_sure=one.limits_sure and other.limits_sure and one.limits == other.limits,
        out=one.out if one.out == other.out else COMPUTED,
        stdin=one.stdin if one.stdin == other.stdin else None,
    )


def _join_variable(name: str, one: Variable, other: Variable) -> Variable:
    if one == other:
        return one
    sure = one.sure and other.sure and (one.value is None, one.exported) == (other.value is None, other.exported)
    value = one.value
    if one.exported != other.exported or (one.value is None) != (other.value is None):
        value = COMPUTED
    elif one.value is not None and other.value is not None and one.value != other.value:
        value = _join_texts(one.value, other.value, ":" if name in SEARCH_PATHS else " ")
    items: tuple[str, ...] | None = None if one.items is None and other.items is None else ANY_WORDS
    keys = None
    if one.items is not None and other.items is not None and one.keys == other.keys:
        if one.keys is None:
            items = _join_words(one.items, other.items)
        else:
            items = tuple(
                mine if mine == theirs else COMPUTED for mine, theirs in zip(one.items, other.items, strict=True)
            )
            keys = one.keys
    return Variable(value, one.exported or other.exported, sure, items, keys, one.traits | other.traits)


def _join_texts(one: str, other: str, separator: str) -> str:
    """What two commands or search paths have in common, for when they are split into their parts."""
    parts = _join_words(one.split(separator), other.split(separator))
    return separator.join(parts) if any(part.strip(COMPUTED) for part in parts) else COMPUTED


def _join_words(one: Sequence[str], other: Sequence[str]) -> tuple[str, ...]:
    """The words that both begin and end with, around what only the shell knows."""
    if len(one) == len(other):
        differing = [word for pair in zip(one, other, strict=True) if pair[0] != pair[1] for word in pair]
        if all(word and not word.startswith("-") and not isinstance(word, Loose) for word in differing):
            return tuple(mine if mine == theirs else COMPUTED for mine, theirs in zip(one, other, strict=True))
    start = _shared(one, other)
    end = _shared(one[start:][::-1], other[start:][::-1])
    # A lone computed word after a flag would be taken for its value.
    after_flag = start and one[start - 1].startswith("-")
    return (*one[:start], *ANY_WORDS * (2 if after_flag else 1), *one[len(one) - end :])


def _shared(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = list(zip(one, other, strict=False))
    return next((count for count, (mine, theirs) in enumerate(pairs) if mine != theirs), len(pairs))
