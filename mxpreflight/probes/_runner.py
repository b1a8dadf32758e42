"""Starts one probe: makes the process expendable, then hands over."""

import contextlib
import json
import os
import resource
import signal
import sys
from typing import Any


def _load(folder: str, name: str) -> Any:
    path = os.path.join(folder, name + ".py")
    scope: dict[str, Any] = {"__name__": "probe", "__file__": path}
    with open(path, "rb") as script:
        exec(compile(script.read(), path, "exec"), scope)
    return scope["run"]


def main() -> None:
    job = json.loads(sys.argv[1])
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = job["path"] or [entry for entry in sys.path if os.path.realpath(entry) != os.path.realpath(here)]
    signal.alarm(int(job["seconds"]) + 5)  # ends us even if the parent was killed
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")  # or the kernel would kill our larger parent

    # Libraries print on stdout; the records get a descriptor of their own.
    records = os.dup(1)
    os.dup2(2, 1)

    def say(**record: Any) -> None:
        os.write(records, json.dumps(record).encode() + b"\n")

    run, arguments = _load(here, job["name"]), job["arguments"]
    if team := arguments.pop("team", None):
        _load(here, "_team")(say, run, arguments, **team)
    else:
        run(say, **arguments)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # native libraries can take seconds to shut down, or crash doing it


if __name__ == "__main__":
    main()
