"""Runs mxpreflight with the arguments after FILE, and writes to FILE the processor seconds of each part of the run.

    python benchmarks/phases.py FILE [ARGUMENT...]

cProfile would charge most to whatever makes many small calls, so this times only a few large ones.
"""

import importlib._bootstrap
import os
import re
import sys
import threading
import time

spent = {"Python's start": time.process_time()}  # with the few modules above, which a run imports too
open_calls = threading.local()


def time_calls(owner: object, name: str, part_of) -> None:
    function = getattr(owner, name)

    def timed(*arguments, **named):
        inner = vars(open_calls).setdefault("inner", [0.0])
        inner.append(0.0)
        began = time.thread_time()
        try:
            return function(*arguments, **named)
        finally:
            whole, part = time.thread_time() - began, part_of(*arguments)
            spent[part] = spent.get(part, 0) + whole - inner.pop()
            inner[-1] += whole

    setattr(owner, name, timed)


def importing(module: str, *_: object) -> str:
    return "importing our modules" if module.startswith("mxpreflight") else "importing others"


def reading(host: object, reader: object, question) -> str:
    return "shards and their index" if reader.__module__.endswith("safetensors") else "other reading"


def main() -> None:
    path, supervisor, exit = sys.argv.pop(1), os.getpid(), os._exit
    time_calls(importlib._bootstrap, "_find_and_load", importing)
    time_calls(re, "_compile", lambda *_: "regular expressions")
    from mxpreflight import cli, host

    time_calls(host.Host, "_answer", reading)
    before_fork = []
    os.register_at_fork(before=lambda: before_fork.append(time.process_time()))  # a child's clock starts at 0

    def write_and_exit(code: int) -> None:
        if os.getpid() != supervisor:
            rest = before_fork[0] + time.process_time() - sum(spent.values())
            with open(path, "w") as file:
                file.write(repr(spent | {"checks and report": rest}))
        exit(code)

    os._exit = write_and_exit
    cli.main()


if __name__ == "__main__":
    main()
