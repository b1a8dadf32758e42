"""Two ratios of --deep, each from one run: pinning against C, and imports together against the slowest alone.

    unshare --net sh -c 'ip link set lo up; python benchmarks/deep.py ENVIRONMENTS/stack/bin/python'

The interpreter is one that has nixl, lmcache and mooncake, as .ci/modules.sh makes. Pinning needs CAP_IPC_LOCK or no
memlock limit. Both sides of a ratio are whole commands, start-up and unpinning included. Exits 1 on a missed target.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

from mxpreflight.messages import size
from mxpreflight.text import parse_size

PLAIN_MLOCK = """
#include <stdlib.h>
#include <sys/mman.h>
int main(int count, char **words) {
    size_t size = strtoull(words[1], NULL, 10);
    return mlock(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), size) != 0;
}
"""
DEEP = [sys.executable, "-m", "mxpreflight", "--deep", "--format", "json"]
# Those that load torch take nearly all the time, and there is a core for each of these.
HEAVY = ["lmcache.v1.storage_backend.p2p_backend", "nixl", "lmcache"]
LIGHT = ["mooncake.engine"]


def seconds(command: list[str]) -> float:
    started = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True)
    taken = time.perf_counter() - started
    if done.stdout and not json.loads(done.stdout)["summary"]["pass"]:
        sys.exit(f"nothing was tried: {done.stdout.decode()}")
    return taken


def medians(commands: list[list[str]], rounds: int) -> list[float]:
    """The commands take turns, so that a busy moment slows them alike."""
    times = [[seconds(command) for command in commands] for _ in range(rounds + 1)]
    return [statistics.median(column) for column in zip(*times[1:], strict=True)]


def pinning(amount: int, rounds: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O2", "-x", "c", "-o", f"{folder}/mlock", "-"], input=PLAIN_MLOCK.encode(), check=True)
        ours = [*DEEP, "--only", "memory.pinning", "--pinned", str(amount)]
        plain, probe = medians([[f"{folder}/mlock", str(amount)], ours], rounds)
    print(f"pinning {size(amount)}: C {plain:.2f} s, probe {probe:.2f} s, speed {plain / probe:.2f} (at least 0.8)")
    return plain / probe >= 0.8


def imports(python: str, rounds: int) -> bool:
    """A stand-in for the launch keeps the optional modules out, so that each command imports just what it names."""
    modules = [*HEAVY[: len(os.sched_getaffinity(0))], *LIGHT]

    def command(names: list[str]) -> list[str]:
        required = [f"--require=module:{name}" for name in names]
        return [*DEEP, "--only", "modules.load", "--python", python, *required, "--", "vllm", "serve", "model"]

    together, *alone = medians([command(modules), *(command([name]) for name in modules)], rounds)
    for name, taken in zip(modules, alone, strict=True):
        print(f"importing {name} alone: {taken:.2f} s")
    print(f"importing them together: {together:.2f} s, {together / max(alone):.2f} of the slowest (at most 1.3)")
    return together / max(alone) <= 1.3


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python", nargs="?", help="without it, only pinning is measured")
    parser.add_argument("--size", type=parse_size, default="8GiB")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    met = [pinning(options.size, options.rounds), not options.python or imports(options.python, options.rounds)]
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
