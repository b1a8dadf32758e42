"""The built-ins that take text or options apart: `read`, `mapfile` and `getopts`."""

import getopt
import re
from collections.abc import Sequence

from mxpreflight.invocation.process import Loose
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell.expansion import delimiter
from mxpreflight.invocation.shell.scanner import NAME
from mxpreflight.invocation.shell.state import BLANKS, Paths, State, Variable, verdict
from mxpreflight.invocation.shell.variables import as_array

IN_CLUSTER = "getopts position"  # no script can name this variable  # verbatim


def read(words: Sequence[str], state: State) -> Paths:
    try:
        pairs, names = getopt.getopt(list(words), "rsea:p:d:n:N:t:u:i:")
    except getopt.GetoptError:
        return verdict(state.forget(re.findall(NAME, " ".join(words)))._replace(stdin=None), None)
    options, text, separators = dict(pairs), state.stdin, state.separators
    names = names or ["REPLY"]
    end = options.get("-d", "\n")[:1]
    line, ended, rest = (text or "").partition(end) if end else (text or "", "", "")
    followed = options.keys() <= ({"-r", "-p"} if state.dialect == "dash" else {"-r", "-a", "-p", "-d"})
    if text is None or not followed or COMPUTED in line + separators or ("\\" in line and "-r" not in options):
        state = as_array(state, options["-a"], None) if "-a" in options else state.forget(names)
        return verdict(state._replace(stdin=None), None)
    state = state._replace(stdin=rest)
    if names == ["REPLY"] and "-a" not in options:
        return verdict(state.assign("REPLY", line), bool(ended))
    line = line.strip("".join(char for char in separators if char in BLANKS))
    fields = re.split(delimiter(separators), line)
    if not fields[-1]:
        fields.pop()
    if "-a" in options:
        return verdict(as_array(state, options["-a"], fields), bool(ended))
    if len(fields) > len(names):
        fields = re.split(delimiter(separators), line, maxsplit=len(names) - 1) if names[1:] else [line]
    for name, value in zip(names, [*fields, *[""] * len(names)], strict=False):
        state = state.assign(name, value)
    return verdict(state, bool(ended))


def mapfile(words: Sequence[str], state: State) -> Paths:
    name = words[-1] if words and words[-1].isidentifier() else "MAPFILE"
    options, lines = [word for word in words if word != name], None
    if state.stdin is not None and COMPUTED not in state.stdin and options in ([], ["-t"]):
        lines = [line.removesuffix("\n") if options else line for line in re.findall(r".*\n|.+", state.stdin)]
    return Paths(as_array(state, name, lines)._replace(stdin=None))


def getopts(words: Sequence[str], state: State) -> Paths:
    if len(words) < 2:
        return Paths(None, state)
    letters, name, *given = words
    given, index = given or list(state.positional[1:]), state.get("OPTIND").value or "1"
    known = re.fullmatch("[1-9][0-9]{0,5}", index) and COMPUTED not in letters
    rest = given[int(index) - 1 :] if known else []
    if not known or any(isinstance(word, Loose) for word in rest[:2]) or COMPUTED in "".join(rest[:1]):
        return verdict(state.forget([name, "OPTARG", "OPTIND"]), None)
    if not rest or rest[0] in ("-", "--") or not rest[0].startswith("-"):
        return Paths(None, state.assign(name, "?").assign("OPTIND", str(int(index) + (rest[:1] == ["--"]))))
    cluster, _, done = (state.get(IN_CLUSTER).value or "").partition(" ")
    at = int(done) if cluster == index and done.isdecimal() and int(done) < len(rest[0]) else 1
    letter, attached = rest[0][at], rest[0][at + 1 :]
    quiet, argument, used = letters.startswith(":"), None, 0 if attached else 1
    if letter == ":" or letter not in letters:
        letter, argument = "?", letter if quiet else None
    elif f"{letter}:" in letters and (attached or rest[1:]):
        argument, used = (attached, 1) if attached else (rest[1], 2)
    elif f"{letter}:" in letters:
        letter, argument = (":", letter) if quiet else ("?", None)
    if argument is None and state.dialect == "dash":
        argument = ""
    state = state.put(IN_CLUSTER, Variable(None if used else f"{index} {at + 1}")).put("OPTARG", Variable(argument))
    return Paths(state.assign(name, letter).assign("OPTIND", str(int(index) + used)))
