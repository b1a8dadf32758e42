"""The commands by which a shell changes its own variables, folder and options."""

import os
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import files
from mxpreflight.invocation.process import Loose, Trail, Unreadable, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import arithmetic, conditions, printing, reading, variables
from mxpreflight.invocation.shell.scanner import NAME
from mxpreflight.invocation.shell.state import ANY_WORDS, Paths, State, verdict
from mxpreflight.invocation.shell.syntax import Dialect
from mxpreflight.invocation.shell.ulimit import ulimit
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

NOT_IN_DASH = ("declare", "typeset", "pushd", "popd", "shopt", "let", "source", "mapfile", "readarray", "[[")
LETTERS = {"a": "allexport", "e": "errexit", "f": "noglob", "u": "nounset", "n": "noexec", "k": "keyword"}
CHANGE_THE_READING = {"expand_aliases", "lastpipe", "nocasematch", "xpg_echo", "-o", "-so", "-uo"}
FOLDER_STACK = "pushd stack"  # no script can name this variable  # verbatim


def run(trail: Trail, argv: Sequence[str], state: State) -> Paths | None:
    """What a built-in command leads to; None if this is not one."""
    name, words, dialect = argv[0], argv[1:], state.dialect
    match name:
        case ":" | "true" | "false":
            return verdict(state, name != "false")
        case "echo":
            return Paths(state.printing(printing.echo(words, dialect)))
        case "printf" if len(words) > 2 and words[0] == "-v" and dialect != "dash":
            return Paths(state.assign(words[1], printing.printf(words[2:])))
        case "printf":
            return Paths(state.printing(printing.printf(words)))
        case "test":
            return verdict(state, conditions.single_brackets(trail, words, state.cwd, dialect))
        case "[":
            closed = list(words[-1:]) == ["]"]
            return verdict(state, conditions.single_brackets(trail, words[:-1], state.cwd, dialect) if closed else None)
        case "set":
            return _set(trail, words, state)
        case "shift":
            return _shift(words, state)
        case "cd":
            return _cd(trail, words, state)
        case "pushd" | "popd":
            return _push_or_pop(trail, argv, state.printing(COMPUTED))
        case "ulimit":
            return ulimit(trail, dialect, words, state.printing(COMPUTED))
        case "read":
            return reading.read(words, state)
        case "mapfile" | "readarray":
            return reading.mapfile(words, state)
        case "getopts":
            return reading.getopts(words, state)
        case "let" if any(COMPUTED in word for word in words):
            return verdict(state.forget(re.findall(NAME, " ".join(words))), None)
        case "let":
            value, state = arithmetic.evaluate(",".join(words), state)
            return verdict(state, None if value is None else value != 0)
        case "shopt" if not CHANGE_THE_READING & set(words):
            inherits = {"inherit_errexit"} & set(words) if "-s" in words else set()
            return verdict(state._replace(options=state.options | inherits), True if "-s" in words else None)
        case "alias" if dialect == "bash":  # which expands none in a script
            return Paths(state)
        case "alias" | "shopt" | "setopt" | "enable" if words:
            raise Unreadable(say("`{name}` changes how the shell reads what follows", name=name))
    return None


def set_options(options: frozenset[str], words: list[str]) -> tuple[frozenset[str], str]:
    """Take the options of `set`, or of a shell, from the front of `words`. Returns them, and every letter met."""
    letters = ""
    while words and re.fullmatch(r"[-+][A-Za-z]+", words[0]):
        word = words.pop(0)
        letters += word[1:]
        for letter in word[1:]:
            name = words.pop(0) if letter in "oO" and words else LETTERS.get(letter, "")
            if name in ("noexec", "keyword") or COMPUTED in name or letter == "O":
                raise Unreadable(say("it sets a shell option that mxpreflight does not follow"))
            if name in (*LETTERS.values(), "pipefail"):
                options = options | {name} if word[0] == "-" else options - {name}
    return options, letters


def warn_of_pipefail(trail: Trail, dialect: Dialect, words: Sequence[str]) -> None:
    if dialect == "dash" and "pipefail" in words:
        trail.note(say("the shell is dash, and all but its recent releases stop at `-o pipefail`"))


def _set(trail: Trail, words: Sequence[str], state: State) -> Paths:
    warn_of_pipefail(trail, state.dialect, words)
    rest = list(words)
    changed = state._replace(options=set_options(state.options, rest)[0])
    if rest and re.fullmatch(r"[-+]\w+\r", rest[0]):  # bash looks at every letter before it sets any
        return Paths(None, state)
    if not rest and words and words[-1].endswith("\r"):
        return Paths(None, changed)
    if rest and rest != ["-"]:
        changed = changed._replace(positional=(state.positional[0], *rest[rest[0] in ("-", "--") :]))
    return Paths(changed)


def _shift(words: Sequence[str], state: State) -> Paths:
    zero, *rest = state.positional
    count = words[0] if words else "1"
    if not re.fullmatch("[0-9]{1,6}", count) or any(isinstance(word, Loose) for word in rest[: int(count)]):
        return verdict(state._replace(positional=(zero, *ANY_WORDS)), None)
    if int(count) > len(rest):
        return Paths(None, state)
    return Paths(state._replace(positional=(zero, *rest[int(count) :])))


def _push_or_pop(trail: Trail, argv: Sequence[str], state: State) -> Paths:
    stack = state.get(FOLDER_STACK).items or ()
    if argv[0] == "pushd" and len(argv) == 2 and not argv[1].startswith(("+", "-")):
        target, stack = argv[1], (state.cwd, *stack)
    elif list(argv) == ["popd"] and stack and COMPUTED not in stack:
        target, stack = stack[0], stack[1:]
    else:
        target, stack = COMPUTED, ANY_WORDS
    moved, failed = _cd(trail, [target], state)
    return Paths(moved and variables.as_array(moved, FOLDER_STACK, stack), failed)


def _cd(trail: Trail, words: Sequence[str], state: State) -> Paths:
    operands = [word for word in words if word not in ("-L", "-P", "--")]
    target = operands[0] if operands else state.get("HOME").value or COMPUTED
    if target == "-":
        target, state = state.get("OLDPWD").value or COMPUTED, state.printing(COMPUTED)
    folder = os.path.join(state.cwd, target)
    searched = state.get("CDPATH").value and not target.startswith(("/", "."))
    if COMPUTED in folder or searched or len(operands) > 1:
        folder = COMPUTED
    else:
        folder = _physical(trail, folder) if "-P" in words else os.path.normpath(folder)
    kind = trail.kind(folder)
    if kind not in ("folder", "unknown"):
        trail.stop(Trouble("no-folder", program="cd", folder=shown(folder)))
        folder = COMPUTED
    moved = state._replace(cwd=folder).assign("OLDPWD", state.cwd, export=True).assign("PWD", folder)
    return Paths(moved, state if kind == "unknown" else None)


def _physical(trail: Trail, folder: str) -> str:
    try:
        return trail.host.ask(files.real_path, folder)
    except Unknown:
        return COMPUTED
