"""The files, folders and sockets that a launch names, other than its models."""

import errno
import os
import re
from typing import Any

from mxpreflight.api import Finding, Findings, Host, Rules, Skip, Unknown, check, ok, say, unknown

from .values_rows import Row, RowSettings, shown

LONGEST_SOCKET_PATH = 107  # sun_path, less its terminator

SEEN = {
    "absent": "{setting} names {path}, which does not exist",
    "relative": "{setting} names {path}, which does not exist in the working directory {folder}",
    "folder": "{setting} names {path}, which is a folder, as Docker makes when the file to be mounted is missing",
    "no-folder": "{setting} names {path}, which is not a folder",
    "empty": "{setting} names {path}, which is empty",
    "unreadable": "{setting} names {path}, which cannot be read: {error}",
}
FIXES = {"": "Correct the path, or mount it there", "access": "Let the server's user read {path:shell}"}

rules = Rules("launch.files")
UNUSABLE = rules.fail("unusable", SEEN, fix=FIXES, ground="source")
MISSED = rules.warn("missed", SEEN, fix=FIXES)
SOCKET = rules.fail(
    "socket",
    {
        "": "{setting} names {path}, but there is no folder {folder}",
        "taken": "{setting} names {path}, which exists already, and the server does not remove an old socket",
        "long": "{setting} names {path}, which is longer than the {most} bytes that a socket's path can have",
    },
    fix={
        "": "Run `mkdir -p {folder:shell}` first, or mount a volume there",
        "taken": "If no server is using it, run `rm {path:shell}` first",
        "long": "Choose a shorter path",
    },
    ground="source",
)


@check("launch.files", after=("launch.arguments",), rests_on=("arguments", "files", "packages"))
def files(settings: RowSettings, host: Host) -> Findings:
    """The TLS files, templates, parser plugins, logging configs, folders and sockets that the launch names are usable.

    It fails where the engine stops on one, which for TLS files is only after the weights have loaded. It warns where
    the engine may go on without it. No file's content is kept.
    """
    problems, usable = [], []
    for row in settings.given("named_files", "files"):
        try:
            named = settings.value(row["setting"])
            if not (isinstance(named, str) and re.fullmatch(row.get("path", ".+"), named) and settings.is_read(row)):
                continue
            judge = _socket if row.get("kind") == "socket" else _file
            if finding := judge(settings, host, row, named):
                problems.append(finding._replace(subject=shown(row)))
            else:
                usable.append(shown(row))
        except Skip:  # the parser refuses the value, which is reported there
            continue
        except (Unknown, OSError) as error:
            problems.append(unknown(str(error), subject=shown(row)))
    if not (problems or usable):
        raise Skip(say("the launch names no other file"))
    yield from problems or [ok(say("usable: the paths in {settings:list}", settings=usable))]


def _whole(settings: RowSettings, named: str) -> str:
    path = os.path.join(settings.invocation.cwd, named)
    if "\0" in path:
        raise Unknown(say("only the shell can compute the folder that {path} is in", path=named))
    return path


def _file(settings: RowSettings, host: Host, row: Row, named: str) -> Finding | None:
    flaw = _flaw(host, row, _whole(settings, named))
    if flaw is None:
        return None
    doubt = None
    if flaw["case"] == "absent" and not os.path.isabs(named):
        flaw = {"case": "relative", "folder": settings.invocation.cwd}
        if "built_in" in row and settings.packages:
            package, folder = row["built_in"].split("/", 1)
            if settings.packages.path(package, f"{folder}/{named}"):
                return None
            if "/" not in named and not settings.packages.path(package, folder):
                doubt = say("it may be one of the engine's own, which could not be listed")
    if "witness" not in row:
        return MISSED(setting=shown(row), path=named, **flaw)
    return UNUSABLE(setting=shown(row), path=named, doubt=doubt or settings.doubt(row), **flaw)


def _flaw(host: Host, row: Row, path: str) -> dict[str, Any] | None:
    try:
        kind = host.kind(path)
        if kind is None:
            return {"case": "absent"}
        if row.get("kind") == "folder":
            return None if kind == "folder" else {"case": "no-folder"}
        if kind == "folder":
            return {"case": "folder"}
        if kind != "file":  # opening a pipe would take from it what the server is to read
            return None
        host.read(path, limit=0)  # opens it, and keeps nothing of a private key for a snapshot
    except PermissionError as error:
        return {"case": "unreadable", "remedy": "access", "error": error.strerror}
    except OSError as error:
        if error.errno == errno.EFBIG:
            return None
        raise
    return {"case": "empty"} if row.get("filled") else None


def _socket(settings: RowSettings, host: Host, row: Row, named: str) -> Finding | None:
    path, seen = _whole(settings, named), {"setting": shown(row), "path": named}
    doubt = settings.doubt(row)
    if len(os.fsencode(named)) > LONGEST_SOCKET_PATH:
        return SOCKET(case="long", remedy="long", most=LONGEST_SOCKET_PATH, doubt=doubt, **seen)
    if host.kind(os.path.dirname(path)) != "folder":
        return SOCKET(folder=os.path.dirname(path), doubt=doubt, **seen)
    if host.kind(path):
        return SOCKET(case="taken", remedy="taken", doubt=doubt or settings.invocation.doubts.get("processes"), **seen)
    return None
