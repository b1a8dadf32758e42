"""Assignments, and `declare` with its kin."""

import re
from collections.abc import Sequence

from mxpreflight.invocation.process import Loose, Trail, Unreadable
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import arithmetic
from mxpreflight.invocation.shell.expansion import Expander
from mxpreflight.invocation.shell.scanner import NAME, as_item
from mxpreflight.invocation.shell.state import ANY_WORDS, State, Variable
from mxpreflight.invocation.shell.syntax import Assignment
from mxpreflight.messages import say


def assign(expander: Expander, assignment: Assignment, export: bool = False) -> None:
    name = assignment.name
    if assignment.items is not None:
        _assign_array(expander, assignment)
    elif assignment.key is not None:
        key, value = expander.key(name, assignment.key), expander.text(assignment.value, assigned=True)
        array = expander.state.array(name)
        entries = None if COMPUTED in key else array.entries()
        if entries is not None:
            entries[key] = entries.get(key, "") + value if assignment.appends else value
        expander.state = expander.state.put(name, array.holding(entries))
    else:
        value = expander.text(assignment.value, assigned=True)
        expander.state = _assign_text(expander.state, name, value, assignment.appends, export)


def _assign_text(state: State, name: str, value: str, appends: bool, export: bool = False) -> State:
    old = state.get(name)
    if "r" in old.traits:
        raise Unreadable(say("it assigns to a read-only variable"))
    start = (state.value(name, has_default=True) or "") if appends else ""
    if "i" in old.traits:
        number, state = arithmetic.evaluate(f"{start or 0}+({value or 0})", state)
        return state.assign(name, COMPUTED if number is None else str(number), export)
    return state.assign(name, start + value, export)


def _assign_array(expander: Expander, assignment: Assignment) -> None:
    name, words = assignment.name, assignment.items or ()
    old = expander.state.array(name, has_default=True)
    if not assignment.appends:
        old = Variable(traits=old.traits)
    if old.keys is None and "A" not in old.traits and not any(map(as_item, words)):
        before = old.items if old.items is not None else () if old.value is None else (old.value,)
        items = (*before, *expander.fields(words))
        expander.trail.spend(characters=len(items))
        expander.state = expander.state.put(name, Variable(next(iter(items), None), items=items, traits=old.traits))
        return
    entries = old.entries()
    for word in words:
        item = as_item(word)
        key = expander.key(name, item.key) if item and item.key and not item.appends else COMPUTED
        value = expander.text(item.value if item else word)
        entries = None if entries is None or COMPUTED in key else entries | {key: value}
    expander.state = expander.state.put(name, old.holding(entries))


def declare(expander: Expander, argv: Sequence[str], arrays: Sequence[Assignment], local: bool) -> None:
    """`export`, `readonly`, `local`, `declare` or `typeset`. `local` says whether it makes new variables."""
    command, *words = argv
    flags = "".join(word for word in words if word.startswith(("-", "+")))
    if set(flags) & set("fFp"):
        return
    if not re.fullmatch("[-n]*" if command == "export" else "[-xrgaAi]*", flags):
        raise Unreadable(say("it uses `{command}` with options that mxpreflight does not read", command=command))
    for word in words:
        if not word.startswith("-"):
            expander.state = _declared(expander.trail, expander.state, command, flags, word, local)
    for array in arrays:
        expander.state = _declared(expander.trail, expander.state, command, flags, array.name, local)
        assign(expander, array)


def _declared(trail: Trail, state: State, command: str, flags: str, word: str, local: bool) -> State:
    name, assigns, value = word.partition("=")
    if COMPUTED in name:
        return after_unread(trail, say("`{command}` on computed words", command=command), state)
    name, appends = name.removesuffix("+"), name.endswith("+")
    if not re.fullmatch(NAME, name):
        if state.dialect == "bash" and "[" not in name and "errexit" not in state.options:
            return state  # bash complains, and carries on with the other words
        raise Unreadable(
            say("`{command}` is given a word that is not NAME=value, such as one with a stray space", command=command)
        )
    old = state.get(name)
    if local and not appends:
        state = state.put(name, Variable(exported=old.exported))
        if not assigns and old.value is not None and (old.exported or state.dialect != "bash"):
            state = state.forget([name])  # bash clears it, and dash does not
    elif not assigns and name not in state.variables and state.value(name, bool(set(flags) & set("aA"))):
        state = state.forget([name])
    state = state.put(name, state.get(name)._replace(traits=state.get(name).traits | (set(flags) & set("Ai"))))
    if assigns and value.startswith("(") and set(flags) & set("aA"):
        state = state.put(name, state.get(name).holding(None))
    elif assigns and not ("r" in old.traits and old.value == value and not local):
        state = _assign_text(state, name, value, appends)
    new = state.get(name)
    if assigns and (command == "readonly" or "r" in flags):
        new = new._replace(traits=new.traits | {"r"})
    if command == "export" or "x" in flags:
        new = new._replace(exported="n" not in flags and new.items is None)
    return state.put(name, new)


def unset(expander: Expander, words: Sequence[str]) -> State:
    state = expander.state
    if "-f" in words:
        return state._replace(functions={name: body for name, body in state.functions.items() if name not in words})
    for word in words:
        name, _, key = word.removesuffix("]").partition("[")
        if COMPUTED in name:
            state = after_unread(expander.trail, say("`unset` on computed words"), state)
        elif key:
            entries = state.array(name).entries()
            known = entries is not None and key in entries and entries.pop(key) is not None
            state = state.put(name, state.get(name).holding(entries if known else None))
        elif not name.startswith("-"):
            state = state.put(name, Variable())
    return state


def as_array(state: State, name: str, items: Sequence[str] | None) -> State:
    whole = items is not None and not any(isinstance(item, Loose) for item in items)
    known = tuple(items or ()) if whole else ANY_WORDS
    return state.put(name, Variable(next(map(str, known), None), items=known))


def after_unread(trail: Trail, what: str, state: State, *, mild: bool = False) -> State:
    """After commands that we cannot read. What is `mild`, as `conda activate` is, is taken to leave defaults alone."""
    trail.run_unread(say("the command runs {what} first", what=what))
    kept = {name: variable for name, variable in state.variables.items() if variable != Variable()}
    if mild and not trail.wary:
        return state._replace(variables=kept, activated=True)
    state = state._replace(variables=kept, sourced=True)
    return state.forget_all() if trail.wary else state
