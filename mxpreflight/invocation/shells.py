"""A shell's own command line, and the script that it is given."""

import contextlib
import os
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import files, which
from mxpreflight.invocation import script_files, servers
from mxpreflight.invocation.process import MAX_SCRIPT, Process, Trail, Unreadable, base_name
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import builtins
from mxpreflight.invocation.shell.includes import within
from mxpreflight.invocation.shell.interpreter import Walker
from mxpreflight.invocation.shell.scanner import NAME
from mxpreflight.invocation.shell.state import ShellEnd, State, Variable
from mxpreflight.invocation.shell.syntax import Dialect
from mxpreflight.messages import say

DIALECTS: dict[str, Dialect] = {"bash": "bash", "dash": "dash", "zsh": "zsh"}
LONG_OPTIONS = ("--login", "--noprofile", "--norc", "--noediting", "--posix", "--verbose")


def enter(trail: Trail, argv: Sequence[str], process: Process, in_script: bool) -> ShellEnd | None:
    """Follow the shell's script. Returns None where there is none that we can read."""
    words, long = list(argv[1:]), []
    while words and words[0] in LONG_OPTIONS:
        long.append(words.pop(0))
    options, letters = builtins.set_options(frozenset(), words)
    if words[:1] in (["--"], ["-"]):
        del words[0]
    dialect, file = _dialect(trail, argv[0], process), None
    if "c" in letters:
        script, positional = _given(trail, words), words[1:] or argv[:1]
    elif "s" in letters or not words:
        script, positional = trail.stdin, [argv[0], *words]
    else:
        file, positional = _file(trail, words[0], dialect, process), words
        script = script_files.read(trail, os.path.join(process.cwd, file))
        if script is None and dialect == "bash" and script_files.is_binary(trail, os.path.join(process.cwd, file)):
            trail.refuse(script_files.not_text(file))
    if script is None or not (script.strip(COMPUTED + "\n") or file):
        return None
    builtins.warn_of_pipefail(trail, dialect, argv[: len(argv) - len(words)])
    reads_profile = ("l" in letters or "--login" in long) and "--noprofile" not in long
    reads_profile = reads_profile or "i" in letters or (dialect == "bash" and "BASH_ENV" in process.env)
    state = within(_first_state(trail, dialect, process), file)
    state = state._replace(positional=tuple(positional), options=options, login=process.login or reads_profile)
    if reads_profile:
        trail.run_unread(say("the shell reads a profile first"))
    if trail.wary and reads_profile:
        state = state.forget_all()._replace(cwd=COMPUTED, sourced=True)
    elif trail.wary and process.sourced:
        state = state.forget_all()
    if not in_script:
        return _run(trail, script, state, file)
    # A helper that we cannot follow is one more unknown program.
    with contextlib.suppress(Unreadable), trail.including(keep_note=servers.mentioned([script])):
        return _run(trail, script, state, file)
    return None


def _run(trail: Trail, script: str, state: State, file: str | None) -> ShellEnd:
    before = trail.diverted, trail.undecided, trail.place
    walker, mentions = Walker(trail), trail.mentions
    trail.subshells += trail.nesting > 0
    paths = walker.script(script, state, file)
    trail.subshells -= trail.nesting > 0
    trail.diverted, trail.undecided, trail.place = before
    if walker.exit and not paths.either() and not trail.exit:
        if trail.mentions > mentions or (not file and servers.mentioned([script])):
            trail.exit, trail.started_before_end = walker.exit, len(trail.started)
        elif file and walker.exit.code == "exits" and not (trail.nesting or trail.started or trail.stops):
            trail.note(
                say(
                    "the script gives up at {place}, and no server was seen before that",
                    place=walker.exit.values["place"],
                )
            )
    return walker.ending(paths)


def _given(trail: Trail, words: Sequence[str]) -> str | None:
    """The script after `-c`."""
    if not words:
        return None
    script, *extra = words
    if len(script) > MAX_SCRIPT:
        raise Unreadable(say("its script is longer than {most} KiB", most=MAX_SCRIPT >> 10))
    if "\r\n" in script:
        trail.note(say("the script has Windows line ends, and the shell keeps each carriage return as part of a word"))
    if any(word.startswith("-") and word != "--" for word in extra[:1]) or (
        extra[1:] and not re.search(r"\$\{?[@*1-9]", script)
    ):
        trail.note(say("words after the script of `-c` become its $0, $1 and so on, and are not added to its command"))
    return script


def _file(trail: Trail, name: str, dialect: Dialect, process: Process) -> str:
    """Bash also looks for a bare name on its PATH."""
    if dialect == "bash" and "/" not in name and trail.kind(os.path.join(process.cwd, name)) is None:
        return script_files.on_path(trail, name, process, executable=False) or name
    return name


def _dialect(trail: Trail, program: str, process: Process) -> Dialect:
    """`sh` is dash on Debian and Ubuntu, and bash on the Red Hat family."""
    if base_name(program) in DIALECTS:
        return DIALECTS[base_name(program)]
    try:
        folders = [folder for folder in process.env.get("PATH", os.defpath).split(":") if COMPUTED not in folder]
        path = program if "/" in program else which(trail.host, program, folders)
        if path is None or COMPUTED in path:
            return "other"
        return DIALECTS.get(base_name(trail.host.ask(files.real_path, path)), "other")
    except Unknown:
        return "other"


def _first_state(trail: Trail, dialect: Dialect, process: Process) -> State:
    variables = {
        name: Variable(value, exported=True)
        for name, value in process.env.items()
        if name != "IFS" and (dialect != "dash" or re.fullmatch(NAME, name))  # dash drops names such as a.b
    }
    cwd, named = process.cwd, process.env.get("PWD", "")
    # A shell keeps the name by which its folder was reached, and `cd ..` goes by that name.
    with contextlib.suppress(Unknown):
        if named != cwd and named.startswith("/") and COMPUTED not in named:
            cwd = named if trail.host.ask(files.real_path, named) == cwd else cwd
    variables["PWD"] = Variable(cwd, exported=True)
    variables["OPTIND"] = Variable("1", exported="OPTIND" in variables)
    if dialect == "bash":
        preset = {"OSTYPE": "linux-gnu", "BASH_VERSION": f"{COMPUTED}.{COMPUTED}"}
        with contextlib.suppress(Unknown):
            own = trail.identity()
            preset |= {"HOSTNAME": own["hostname"], "EUID": own["uid"]}
        variables = {name: Variable(value) for name, value in preset.items()} | variables
    return State(
        variables=variables,
        positional=(),
        cwd=cwd,
        limits=process.limits,
        options=frozenset(),
        functions={},
        login=process.login,
        sourced=process.sourced,
        activated=process.activated,
        dialect=dialect,
    )
