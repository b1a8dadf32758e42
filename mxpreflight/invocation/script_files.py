"""Finding a script's file, and the shell that will read it."""

import contextlib
import errno
import os
import re
from collections.abc import Callable, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import files, scripts
from mxpreflight.invocation import effects
from mxpreflight.invocation.process import Process, Trail, base_name, shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

SHELLS = ("sh", "bash", "dash", "zsh", "ash")
SYSTEM_FOLDERS = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
# These are judged by their own words, even where a script stands in for them.
CONTAINER_TOOLS = ("docker", "docker-compose", "podman", "nerdctl", "kubectl", "sudo")


def read(trail: Trail, path: str, reader: Callable[[str], str | None] = scripts.script) -> str | None:
    """A file's text once the earlier commands have run; None where that is not known."""
    if os.path.normpath(path) in trail.written:
        text = trail.written[os.path.normpath(path)]
        return text if text.strip(COMPUTED + "\n") else None
    may_change = reader is scripts.script_input and (trail.waiting or "files" in trail.doubts)
    if may_change or base_name(path) in trail.changed or trail.kind(path) != "file":
        return None
    try:
        return trail.host.ask(reader, path)
    except OSError as error:
        if error.errno == errno.EFBIG and reader is scripts.script:
            trail.note(
                say(
                    "{path} is larger than the {most} KiB that mxpreflight reads",
                    path=shown(base_name(path)),
                    most=scripts.LARGEST >> 10,
                )
            )
    except Unknown:
        pass
    return None


def is_binary(trail: Trail, path: str) -> bool:
    """Whether bash would refuse to read the file, as it does one in UTF-16."""
    with contextlib.suppress(OSError, Unknown):
        unchanged = trail.kind(path) == "file" and base_name(path) not in trail.changed
        if unchanged and os.path.normpath(path) not in trail.written:
            return trail.host.ask(scripts.script, path) is None
    return False


def not_text(name: str) -> Trouble:
    return Trouble("not-text", file=name, place=f"{shown(base_name(name))}:1")


def on_path(trail: Trail, name: str, process: Process, *, executable: bool) -> str | None:
    """The first file of that name on PATH; COMPUTED where only the shell can tell."""
    for folder in process.env.get("PATH", os.defpath).split(":"):
        path = os.path.join(process.cwd, folder, name)
        try:
            if COMPUTED in path:
                return COMPUTED
            if trail.host.ask(files.executable, path) if executable else trail.host.kind(path) == "file":
                return path
        except (OSError, Unknown):
            return COMPUTED
    return None


def shell_command(trail: Trail, argv: Sequence[str], process: Process) -> list[str] | None:
    """The command that the kernel makes of a program that is a shell script. None for any other program."""
    name = argv[0]
    if "/" not in name:
        if name in CONTAINER_TOOLS or effects.is_known(name):
            return None
        name = on_path(trail, name, process, executable=True) or COMPUTED
        if os.path.dirname(name) in SYSTEM_FOLDERS and not name.endswith(".sh"):
            return None
    path = os.path.join(process.cwd, name)
    if base_name(name) in CONTAINER_TOOLS or not (start := _start(trail, path)):
        if name.endswith(".sh") and is_binary(trail, path):
            trail.remark(not_text(name).but(doubt=say("it may be a compiled program")))
        return None
    line = re.match(r"#![ \t]*([^ \t\n]+)[ \t]*([^\n]*)", start)
    if not line:  # bash then reads it itself, and all else hands it to sh
        return [trail.shell if trail.shell == "bash" else "/bin/sh", name, *argv[1:]]
    interpreter, option = line[1], line[2].rstrip(" \t")
    if not any(base_name(word) in SHELLS for word in line[0][2:].split()):
        return None
    place = f"{shown(base_name(name))}:1"
    if line[0].endswith("\r"):
        trail.refuse(Trouble("no-interpreter", case="line-ends", remedy="line-ends", place=place, file=name))
    elif trail.kind(os.path.join(process.cwd, interpreter)) is None and trail.kind("/bin/sh") == "file":
        trail.refuse(Trouble("no-interpreter", place=place, interpreter=shown(interpreter), file=name))
    return [interpreter, *[option] * bool(option), name, *argv[1:]]


def _start(trail: Trail, path: str) -> str | None:
    """The first lines of a file that may be run."""
    if os.path.normpath(path) in trail.written or base_name(path) in trail.changed:
        return read(trail, path)
    try:
        if COMPUTED in path or not (trail.host.ask(files.executable, path) or base_name(path) in trail.changed_modes):
            return None
        return trail.host.ask(files.head, path) or (None if path.endswith(".py") else read(trail, path))
    except (OSError, Unknown):
        return None
