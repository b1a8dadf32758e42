"""`exec --follow`: the variables under which each server that a command starts is checked as it starts."""

import json
import os
import sys
from collections.abc import Mapping, Sequence

from mxpreflight.invocation import servers

STARTUP = os.path.join(os.path.dirname(__file__), "startup")
NOT_A_SERVER = 3  # the checker's status for a process that only looked like one


def checker(options: Sequence[str]) -> list[str]:
    """The command that starts this very mxpreflight, whatever the script does to PATH, PYTHONPATH and the folder."""
    flags = "-IB" if sys.dont_write_bytecode else "-I"
    flags += "S" if sys.flags.no_site else ""
    path = [os.path.abspath(folder) for folder in sys.path if folder != STARTUP]
    code = f"import sys; sys.path[:] = {path!a}; from mxpreflight.cli import main; main(followed=True)"  # verbatim
    return [sys.executable, flags, "-c", code, "exec", *options]


def environment(original: Mapping[bytes, bytes], options: Sequence[str], seconds: float) -> dict[bytes, bytes]:
    folders = [each for each in original.get(b"PYTHONPATH", b"").split(b":") if each != os.fsencode(STARTUP)]
    path = b":".join(folders)
    job = {"checker": checker(options), "seconds": seconds, "had_path": b"PYTHONPATH" in original}
    return {
        **original,
        b"PYTHONPATH": os.fsencode(STARTUP) + (b":" + path if path else b""),
        b"_MXPREFLIGHT_SERVERS": "|".join(servers.telltales()).encode(),
        b"_MXPREFLIGHT_CHECK": json.dumps(job).encode(),
    }
