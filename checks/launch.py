"""The command itself."""

import os
import re
from collections.abc import Iterator

from mxpreflight.api import Findings, Host, Invocation, Packages, Rules, Skip, check, ok, say, unknown
from mxpreflight.api.provisional import Program

steps = Rules("launch.command")
steps.fail(
    "syntax",
    {"": "{shell} cannot read the script: {error}", "file": "{shell} cannot read {name}: {error}"},
    fix={
        "": "Correct the script; `{shell} -n -c SCRIPT` checks its syntax and runs nothing",
        "line-ends": "Save the script with Unix line ends",
        "bash": "Run it with `bash -c`: it uses syntax that only bash has",
        "file": "Correct it; `{shell} -n {file:shell}` checks its syntax and runs nothing",
        "file-for-bash": "Run it with bash, and begin it with `#!/bin/bash`: it uses syntax that only bash has",
    },
    ground="measured",
)
UNIX_LINE_ENDS = "Give it Unix line ends: `sed -i 's/\\r$//' {file:shell}`"
steps.fail(
    "no-interpreter",
    {
        "": "the script's first line names {interpreter}, which does not exist",
        "line-ends": "the script has Windows line ends, so its first line names no shell that can be started",
    },
    fix={"": "Correct the first line of {file}, as in `#!/usr/bin/env bash`", "line-ends": UNIX_LINE_ENDS},
    ground="measured",
)
steps.warn(
    "windows-line-ends",
    {
        "": "{name} has Windows line ends: each carriage return stays in a word, and a backslash continues no line",
        "mac": "{name} ends its lines with carriage returns alone, so the shell reads it as one line",
    },
    fix={"": UNIX_LINE_ENDS, "mac": "Give it Unix line ends: `sed -i 's/\\r/\\n/g' {file:shell}`"},
)
steps.fail(
    "not-text",
    "{file} is not text that a shell can read: it is binary, or was saved as UTF-16",
    fix="Save it as UTF-8, as with `iconv -f UTF-16 -t UTF-8`",
    ground="measured",
)
steps.warn(
    "byte-order-mark",
    "{name} begins with a byte-order mark, so its first line, even a `#!`, is run as a command and fails",
    fix="Remove the mark: `sed -i '1s/^\\xef\\xbb\\xbf//' {file:shell}`",
)
steps.fail(
    "no-file-to-source",
    "the script sources {path}, which does not exist",
    fix="Mount that file, or correct the path",
    ground="measured",
)
steps.fail(
    "exits",
    {
        "": "the script exits with status {status} before it starts its server",
        "errexit": "a command fails under `set -e`, which ends the script before it starts its server",
    },
    fix="Give the script the arguments, variables or files that it tests for there",
    ground="measured",
)
steps.warn(
    "ends",
    "the script exits before it starts its server",
    fix="If a server is meant, give the script the arguments or variables that it tests for there",
)
FOLLOW = say(
    "Run it under `mxpreflight exec --follow --`, which checks each server as it really starts. Behind `docker exec`, "
    "`ssh` or `sudo`, put `mxpreflight exec --` directly before the server instead"
)
UNDECIDED = steps.warn(
    "undecided",
    "{why}, so nothing that is found about this server blocks the launch",
    fix=FOLLOW,
)
steps.fail(
    "not-in-dash", "the shell is dash, which has no `{name}`", fix="Run the command with `bash -c`", ground="measured"
)
steps.fail(
    "no-folder",
    "`{program}` cannot enter {folder}: there is no such folder",
    fix="Mount it, or correct the path",
    ground="measured",
)
steps.fail(
    "no-folder-for-output",
    "the shell cannot write to {path}: there is no folder {folder}",
    fix="Mount that folder, or make it first with `mkdir -p`",
    ground="measured",
)
steps.fail(
    "unset-variable",
    {
        "": "${name} is not set, and the script runs under `set -u`",
        "demanded": "${name} has no value, and the script demands one",
    },
    fix={
        "": "Set ${name}, or give it a default: `${{{name}:-VALUE}}`",
        "argument": "Give the script its argument number {name}",
    },
    ground="measured",
)
steps.fail(
    "limit",
    {
        "": "`{program}` cannot set {name} to {wanted}: the hard limit is {hard}",
        "size": "`{program}` cannot set {name} to {wanted:size}: the hard limit is {hard:size}",
        "unlimited": "`{program}` cannot set {name} to unlimited: the hard limit is {hard}",
        "unlimited-size": "`{program}` cannot set {name} to unlimited: the hard limit is {hard:size}",
    },
    fix={
        "": "Start the container with `--ulimit {name}={value}`, or take `{program}` out of the command",
        "lower": "Ask for {hard} or less",
    },
    ground="measured",
)
steps.fail(
    "several-limits",
    "dash's `ulimit` takes one limit at a time",
    fix="Give each limit its own `ulimit`, or use `bash -c`",
    ground="measured",
)
steps.fail(
    "hard-below-soft",
    "`ulimit` cannot put the hard {name} limit below the soft one",
    fix="Leave out `-H`",
    ground="measured",
)
NEARLY_A_SERVER = steps.warn(
    "nearly-a-server",
    "`{given}` starts no server that mxpreflight knows, so no launch was examined",
    fix="If a server is meant, write `{meant}`",
)


@check("launch.command", rests_on=("files",))
def command(invocation: Invocation) -> Findings:
    """The command was understood, and reaches a vLLM or SGLang server.

    Any other command gets the machine checks alone.
    """
    for number, trouble in enumerate([*invocation.troubles, *invocation.remarks]):
        finding = steps.finding(trouble.but(subject=f"problem {number + 1}"))  # verbatim
        yield finding._replace(place=trouble.values.get("place"))
    for number, note in enumerate(invocation.notes):
        yield unknown(note, fix=None if invocation.engine else FOLLOW, subject=f"note {number + 1}")  # verbatim
    if invocation.troubles:
        return
    if invocation.engine and "start" in invocation.doubts:
        yield UNDECIDED(why=invocation.doubts["start"])
    elif kind := invocation.kind:
        title = kind.title
        yield ok(
            say("an {title} server", title=title) if kind.article == "an" else say("a {title} server", title=title)
        )
    elif near := next(_near_misses(invocation), None):
        yield NEARLY_A_SERVER(given=near[0], meant=near[1])
    elif not invocation.words:
        raise Skip(say("no launch is named"))
    elif not invocation.notes:
        titles = [kind.title for kind in invocation.all_kinds]
        raise Skip(say("the command is not a {titles:join  or } server", titles=titles))


def _near_misses(invocation: Invocation) -> Iterator[tuple[str, str]]:
    """What was typed and what was probably meant, where the command is a server's but for a slip."""
    if not invocation.argv or any(word.startswith(("-h", "--help", "-v", "--version")) for word in invocation.argv):
        return
    import difflib

    program, *words = invocation.argv
    program, action = os.path.basename(program), "".join(words[:1])
    module = "".join(words[words.index("-m") + 1 :][:1]) if "-m" in words[:4] else ""
    for kind in invocation.all_kinds:
        for meant in difflib.get_close_matches(module, kind.server_modules, 1, 0.9):
            yield f"-m {module}", f"-m {meant}"
        for meant in difflib.get_close_matches(program.lower(), kind.programs, 1, 0.75):
            if difflib.get_close_matches(action.lower(), ["serve", "start", "run"], 1, 0.75):
                yield f"{program} {action}", f"{meant} serve"  # verbatim
            elif program == meant and ("/" in action or action.startswith("--")):
                yield program, f"{meant} serve"  # verbatim


programs = Rules("launch.program")
MISSING = programs.fail(
    "missing",
    {
        "": "{name} is not on the launch's PATH, or is not executable",
        "absent": "{name} does not exist",
        "not-executable": "{name} is not executable",
    },
    fix={
        "": "Give its full path, or activate the environment that holds it before the launch",
        "path": "Correct the path, or mount it there",
        "mode": "Run `chmod +x {name:shell}`",
    },
    ground="measured",
)
ONE_WORD = programs.fail(
    "one-word",
    "the whole command is quoted as one word, which names no program; it begins with `{start}`",
    fix="Remove the quotes around it, or put `bash -c` before it. In Compose or Kubernetes, make each word an item",
    ground="measured",
)
NO_ENGINE = programs.fail(
    "no-engine",
    "{engine} is not installed for {python}",
    fix="Launch with the interpreter that has {engine}, by its full path",
    ground="installed",
)


@check("launch.program", rests_on=("packages", "environment"))
def program(host: Host, invocation: Invocation, program: Program, packages: Packages | None) -> Findings:
    """The launch's program is on its PATH, its script exists, and its interpreter has the engine."""
    engine = invocation.engine
    doubt = None if engine or not invocation.in_script else say("the script may go on without it")
    if "/" in program.name or not engine:
        doubt = doubt or invocation.doubts.get("files")
    if not program.path:
        yield from _not_found(host, invocation, program.name, doubt)
    elif (script := _script(invocation)) and not host.kind(os.path.join(invocation.cwd, script)):
        yield MISSING(name=script, case="absent", remedy="path", doubt=doubt)
    elif engine and invocation.entry != "serve" and packages and not _has(packages, engine):
        yield NO_ENGINE(engine=engine, python=packages.python)
    else:
        yield ok(say("{program} is {path}", program=program.name, path=program.path))


def _not_found(host: Host, invocation: Invocation, name: str, doubt: str | None) -> Findings:
    kind = host.kind(os.path.join(invocation.cwd, name)) if "/" in name and len(name) < 256 else None
    if kind == "file":
        yield MISSING(name=name, case="not-executable", remedy="mode", doubt=doubt)
    elif len(name.split()) > 1:
        yield ONE_WORD(start=name.split()[0].partition("=")[0], doubt=doubt)
    elif "/" in name and not invocation.engine:
        yield MISSING(name=name, case="absent", remedy="path", doubt=doubt)
    else:
        yield MISSING(name=name, doubt=doubt)


def _script(invocation: Invocation) -> str | None:
    """The file in `bash FILE` or `python FILE`. Bash also looks for a bare name on its PATH, so that is left alone."""
    program, file = os.path.basename(invocation.argv[0]), "".join(invocation.argv[1:2])
    is_python = re.fullmatch(r"python[\d.]*", program) and file.endswith(".py")
    is_shell = program in ("bash", "sh", "dash", "zsh") and "/" in file
    known = (invocation.cwd + file).isprintable()
    return file if known and (is_python or is_shell) and not file.startswith(("-", "/dev/", "/proc/")) else None


def _has(packages: Packages, engine: str) -> bool:
    return bool(packages.module(engine) or packages.version(engine))
