"""Start-up time, memory and growth, as ratios from one run.

    python benchmarks/startup.py [--here] [--profile] [--peer COMMAND]...

Run it as root with the interpreter of a regular (not editable) install. It builds an eight-card machine in private
mount and network namespaces, with the released files of vLLM and transformers, which it downloads once. With --here it
takes the machine as it is, with the models dense-32b and mla-236b in /mnt/models.
"""

import argparse
import ast
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path += [str(Path(__file__).resolve().parent.parent / folder) for folder in ("tests", "tools")]

RELEASES = {"vllm": "0.21.0", "transformers": "4.57.6"}
SMALL, LARGE = "/mnt/models/dense-32b", "/mnt/models/mla-236b"
LATENT = {
    "model_type": "deepseek_v2",
    "architectures": ["DeepseekV2ForCausalLM"],
    "num_hidden_layers": 60,
    "num_attention_heads": 128,
    "num_key_value_heads": 128,
    "kv_lora_rank": 512,
    "qk_rope_head_dim": 64,
}
BARE = [sys.executable, "-c", "pass"]
OURS = [sys.executable, "-m", "mxpreflight"]
JSON = ["--no-probes", "--format", "json"]
SLOW_OPENS = """
import runpy, sys, time
sys.addaudithook(lambda event, of: event == "open" and str(of[0]).endswith(".safetensors") and time.sleep(0.1))
runpy.run_module("mxpreflight", run_name="__main__")
"""


def launch(model: str) -> list[str]:
    return ["--", "vllm", "serve", model, "-tp", "8", "--max-model-len", "32768"]


DEFAULT = [*OURS, *launch(SMALL)]
QUICK = [*OURS, *JSON, *launch(SMALL)]
MANY_TENSORS = [*OURS, *JSON, *launch(LARGE)]


def measure(commands: list[list[str]], rounds: int, **env: str) -> list[float]:
    """Each command's median seconds. They take turns, so that a busy spell falls on all of them."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, own in zip(commands, times, strict=True):
            started = time.perf_counter()
            subprocess.run(command, env=os.environ | env, capture_output=True, cwd="/mnt", check=False)
            own.append(time.perf_counter() - started)
    return [statistics.median(own[1:]) for own in times]


def peak_mib(command: list[str]) -> float:
    """Measured from a small parent, because a child's peak starts at its parent's size."""
    parent = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    said = subprocess.run([sys.executable, "-c", parent, *command], capture_output=True, text=True, cwd="/mnt")
    return int(said.stdout.split()[-1]) / 1024


def here():
    from support import Machine

    machine = Machine.__new__(Machine)
    machine.root = Path("/")
    return machine


def write_model(path: str, *, gigabytes: float, shards: int, tensors: int, **config: object) -> None:
    shutil.rmtree(path, ignore_errors=True)
    machine, places = here(), {}
    machine.model(path, shards=shards, **config)
    for number, shard in enumerate(sorted(Path(path).glob("*.safetensors"))):
        names = [f"model.layers.{number}.mlp.experts.{n}.up_proj.weight" for n in range(tensors // shards)]
        machine.shard(str(shard), dict.fromkeys(names, int(gigabytes * 1e9) // tensors))
        places |= dict.fromkeys(names, shard.name)
    machine.write(f"{path}/model.safetensors.index.json", json.dumps({"weight_map": places}, indent=2))


def grow(scale: int) -> None:
    """300 packages, 8 RDMA ports and 17 shards, times `scale`."""
    machine = here()
    write_model(SMALL, gigabytes=65.5, shards=17 * scale, tensors=714 * scale)
    for number in range(300 * scale):
        machine.write(f"/mnt/site/filler{number}-1.0.dist-info/METADATA", "Version: 1.0\n")
        machine.write(f"/mnt/site/filler{number}/__init__.py")
    for number in range(8 * scale):
        port = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "rate": "400 Gb/sec", "link_layer": "InfiniBand"}
        for name, text in (port | {"gids/0": f"fe80:0000:0000:0000:0000:0000:0000:{number + 1:04x}"}).items():
            machine.write(f"/sys/class/infiniband/mlx5_{number}/ports/1/{name}", text)


def build_machine() -> None:
    import wheels

    from support import Machine

    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1T", "machine", "/mnt"], check=True)
    machine = Machine("/mnt").metax_image()
    for package, release in RELEASES.items():
        machine.package(package, release)
        shutil.copytree(wheels.unpacked(package, release) / package, f"/mnt/site/{package}", dirs_exist_ok=True)
    machine.path("/bin/python3").unlink()
    machine.write("/table", machine.tools["mx-smi"]["out"])
    machine.write("/table-L", machine.tools["mx-smi -L"]["out"])
    machine.program("mx-smi", "#!/bin/sh\nexec cat /mnt/table$1\n")
    for name in ("null", "mxcd", *(f"dri/{node.name}" for node in machine.path("/dev/dri").iterdir())):
        machine.path(f"/dev/{name}").unlink(missing_ok=True)
        os.mknod(machine.path(f"/dev/{name}"), 0o20666, os.makedev(1, 3))
    os.mknod(machine.path("/dev/urandom"), 0o20666, os.makedev(1, 9))
    # The peers read more of these than we do.
    sizes = re.sub(
        r"(?m)^(MemTotal|MemFree|MemAvailable):.*", rf"\1: {1000 << 20} kB", Path("/proc/meminfo").read_text()
    )
    machine.write("/proc/meminfo", sizes)
    machine.folder("/sys/devices/system")
    subprocess.run(["mount", "--bind", "/sys/devices/system", machine.path("/sys/devices/system")], check=True)
    for place in ("/sys", "/dev", "/proc/meminfo"):
        subprocess.run(["mount", "--rbind", machine.path(place), place], check=True)
    path = f"/mnt/bin:{Path(sys.executable).parent}:{os.environ['PATH']}"
    os.environ.update(PATH=path, PYTHONPATH="/mnt/site", MACA_PATH="/mnt/opt/maca", HOME="/mnt")
    write_model(LARGE, gigabytes=400, shards=163, tensors=91_000, **LATENT)
    grow(1)


def row(name: str, figure: str, target: str, met: bool) -> bool:
    print(f"{name:<44}{figure:<26}{target:<14}{'met' if met else 'MISSED'}", flush=True)
    return met


def profile(runs: dict[str, list[str]]) -> None:
    """Each part's share of the processor time of a run, as the median of eleven."""
    with tempfile.NamedTemporaryFile("r") as file:
        for name, command in runs.items():
            samples = []
            for _ in range(11):
                timed = [sys.executable, Path(__file__).resolve().with_name("phases.py"), file.name]
                subprocess.run([*timed, *command[len(OURS) :]], capture_output=True, cwd="/mnt", check=True)
                samples.append(ast.literal_eval(Path(file.name).read_text()))
            print(name)
            for part in samples[0]:
                print(f"    {statistics.median(each[part] / sum(each.values()) for each in samples):4.0%}  {part}")


def require_healthy(command: list[str]) -> None:
    report = json.loads(subprocess.run(command, capture_output=True, cwd="/mnt").stdout)
    failures = [each["message"] for each in report["findings"] if each["status"] == "fail"]
    if failures or report["coverage"] != "launch":
        sys.exit(f"this is not a healthy machine with cards and a model: {failures or report['coverage_reason']}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--here", action="store_true")
    parser.add_argument("--profile", action="store_true", help="show where the time goes instead")
    parser.add_argument("--peer", action="append", default=[], metavar="COMMAND")
    options = parser.parse_args()
    if not options.here:
        if "MXP_BENCHMARK_INSIDE" not in os.environ:
            import wheels

            for package, release in RELEASES.items():  # while there is a network
                wheels.unpacked(package, release)
            again = ["unshare", "--mount", "--net", sys.executable, *sys.argv]
            os.execvpe("unshare", again, os.environ | {"MXP_BENCHMARK_INSIDE": "1"})
        build_machine()
    for command in (QUICK, MANY_TENSORS):
        require_healthy(command)

    runs = {
        "the default, on 17 shards": (DEFAULT, 11),
        "JSON, no probes, 91,000 tensors": (MANY_TENSORS, 18),
        "JSON, no probes, no launch": ([*OURS, *JSON], 7),
    }
    if options.profile:
        profile({name: command for name, (command, _) in runs.items()})
        return 0
    bare, *times = measure([BARE, *(command for command, _ in runs.values())], 21)
    print(f"bare Python starts in {bare * 1e3:.0f} ms")
    met = [
        row(name, f"{taken / bare:.1f} x bare ({taken * 1e3:.0f} ms)", str(target), taken <= target * bare)
        for (name, (_, target)), taken in zip(runs.items(), times, strict=True)
    ]
    memory = peak_mib(MANY_TENSORS)
    met.append(row("peak memory with 91,000 tensors", f"{memory:.0f} MiB", "40 MiB", memory <= 40))
    english, chinese = measure([DEFAULT, [*OURS, "--lang", "zh", *launch(SMALL)]], 11)
    print(f"{'in Chinese':<44}{chinese / english:.2f} x the default")
    usual, slow = measure([MANY_TENSORS, [sys.executable, "-c", SLOW_OPENS, *JSON, *launch(LARGE)]], 3)
    met.append(row("163 shards at 100 ms an open", f"{slow - usual:.1f} s more", "2 s", slow - usual <= 2))
    for peer in options.peer:
        trial = subprocess.run(shlex.split(peer), capture_output=True, text=True, cwd="/mnt", check=False)
        if trial.returncode and "Traceback" in trial.stderr:
            sys.exit(f"{peer} crashes here, so its time would mean nothing:\n{trial.stderr[-500:]}")
        theirs, ours = measure([shlex.split(peer), DEFAULT], 5)
        name = " ".join(os.path.basename(word) for word in peer.split())
        met.append(row(name, f"{theirs / ours:.1f} x ours ({theirs:.2f} s)", "over 1", theirs > ours))
    with tempfile.TemporaryDirectory() as folder:
        slow = Path(folder, "mx-smi")
        slow.write_text(f'#!/bin/sh\nsleep 1\nexec {shutil.which("mx-smi")} "$@"\n')
        slow.chmod(0o755)
        tool, whole = measure([[str(slow)], DEFAULT], 7, PATH=f"{folder}:{os.environ['PATH']}")
    met.append(row("with an mx-smi that takes 1 s", f"{whole / tool:.2f} x the tool", "1.2", whole <= 1.2 * tool))
    if not options.here:
        costs = []
        for scale in (1, 10, 20):
            grow(scale)
            costs.append(measure([QUICK], 9)[0])
        figure = f"{costs[1] / costs[0]:.1f} x; {costs[2] / costs[0]:.1f} x at 20"
        met.append(row("ten times the packages, ports and shards", figure, "10", costs[1] <= 10 * costs[0]))
    return not all(met)


if __name__ == "__main__":
    sys.exit(main())
