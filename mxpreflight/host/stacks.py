"""A reader of a Python process's stack, through py-spy."""

import contextlib
import json
import os
import shutil
import sys
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host.children import Children
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

MOST_FRAMES = 200


@reader("python_stack", answer=[(str, str, int)])
def python_stack(pid: int, *, seconds: float) -> list[list[Any]]:
    """The function, file and line of the main thread's frames, innermost first. The process is not paused."""
    program = shutil.which("py-spy", path=f"{os.environ.get('PATH', os.defpath)}:{os.path.dirname(sys.executable)}")
    if not program:
        raise Unknown(say("py-spy is not installed"))
    with contextlib.closing(Children()) as children:
        ran = children.run([program, "dump", "--nonblocking", "--json", "--pid", str(pid)], env={}, seconds=seconds)
    if ran["code"] is None:
        raise Unknown(say("py-spy did not answer in time"))
    if "permission denied" in ran["err"].lower():
        raise Unknown(say("py-spy may not read the server's memory, which takes CAP_SYS_PTRACE"))
    try:
        threads = json.loads(ran["out"])
        # Without a pause py-spy may not learn the threads' ids. The oldest comes last.
        main = next((each for each in threads if each.get("thread_name") == "MainThread"), threads[-1])
        frames = main["frames"][:MOST_FRAMES]
        return [[str(each["name"]), str(each["short_filename"] or each["filename"]), each["line"]] for each in frames]
    except (ValueError, LookupError, TypeError, AttributeError):
        reason = ran["err"].strip().partition("\n")[0][:200] or say("its answer was not understood")
        raise Unknown(say("py-spy could not read it ({reason})", reason=reason)) from None
