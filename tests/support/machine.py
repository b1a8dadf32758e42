"""A machine in a folder, on which the whole product runs in this process without root."""

import json
import os
import shlex
import struct
import subprocess
import sys
from pathlib import Path

from mxpreflight.cli.options import parse
from mxpreflight.cli.rounds import examine, with_suggestion
from support import prose
from support.cards import WithCards
from support.host import FakeHost, outcome
from support.network import WithNetwork

GIB = 1 << 30
SITE = "/site"
DENSE = {
    "model_type": "qwen3",
    "architectures": ["Qwen3ForCausalLM"],
    "hidden_size": 5120,
    "num_hidden_layers": 64,
    "num_attention_heads": 64,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40960,
}


class Machine(WithCards, WithNetwork):
    """A healthy container with no accelerator. `answers` replaces a reader by name, with a value or a function."""

    def __init__(self, root):
        self.root = Path(root)
        self.env = {"PATH": "/bin"}
        self.limits = {"memlock": [-1, -1], "nofile": [65536, 65536], "nproc": [-1, -1]}
        self.shm = {"total": 100 * GIB, "free": 100 * GIB, "writable": True}
        self.tools = {}  # "mx-smi -L" -> outcome(...)
        self.answers = {
            "environment": lambda: dict(self.env),
            "resource_limits": lambda: dict(self.limits),
            "working_directory": "/work",
            "identity": {"hostname": "gpu01", "kernel": "6.1.0", "machine": os.uname().machine, "uid": "0"},
            "space": lambda path: dict(self.shm),
            "loader_cache": [],
            "folder_room": {"writable": True, "free": 100 * GIB, "noexec": False},
            "look_up": lambda name: ["127.0.0.1"] if name == "localhost" else [],  # never the real resolver
        }
        self.program("python3")
        self.folder("/dev/shm", "/tmp", "/work", SITE)
        self.write("/etc/passwd", "root:x:0:0:root:/root:/bin/sh\n")
        self.memory(1008)
        self.write("/proc/self/status", "CapEff:\t0000000000000000\n")
        self.write("/proc/self/uid_map", "0 0 4294967295\n")
        self.write("/proc/self/cgroup", "0::/\n")
        self.write("/sys/fs/cgroup/cgroup.controllers", "memory pids\n")
        for table in ("tcp", "tcp6"):
            self.write(f"/proc/net/{table}", "sl local_address rem_address st\n")

    def path(self, path):
        return self.root / path.lstrip("/")

    def write(self, path, content=""):
        target = self.path(path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(content if isinstance(content, bytes) else content.encode())
        return target

    def folder(self, *paths):
        for path in paths:
            self.path(path).mkdir(parents=True, exist_ok=True)

    def node(self, path):
        self.path(path).parent.mkdir(parents=True, exist_ok=True)
        self.path(path).symlink_to("/dev/null")

    def program(self, name, text="#!/bin/sh\n"):
        self.write(f"/bin/{name}", text).chmod(0o755)

    def tool(self, command, out="", code=0, err=""):
        self.program(command.split()[0])
        self.tools[command] = outcome(out, code, err)

    def run(self, argv):
        name = os.path.basename(argv[0])
        if name.startswith("python") and name not in self.tools:
            return outcome(f"mxpreflight version 3.10.12\nmxpreflight path {SITE}\nmxpreflight builtin sys\n")
        return self.tools.get(" ".join([name, *argv[1:]])) or self.tools.get(name, outcome(code=1))

    def memory(self, gib):
        self.write("/proc/meminfo", f"MemTotal: {gib << 20} kB\nMemAvailable: {(gib - gib // 50) << 20} kB\n")

    def package(self, name, version, files=None, requires=()):
        """Install a distribution, in place of any other version of it."""
        self.uninstall(name)
        stem = name.replace("-", "_")
        pins = "".join(f"Requires-Dist: {pin}\n" for pin in requires)
        self.write(f"{SITE}/{stem}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n{pins}")
        for path, content in (files or {f"{stem}/__init__.py": ""}).items():
            self.write(f"{SITE}/{path}", content)
        if name in ("vllm", "sglang"):
            self.program(name)

    def uninstall(self, name):
        stem = name.replace("-", "_")
        for place in (*self.path(SITE).glob(f"{stem}-*.dist-info"), self.path(SITE) / stem):
            subprocess.run(["rm", "-rf", str(place)], check=True) if place.exists() else None

    def model(self, path="/models/m", gigabytes=65.5, shards=2, **config):
        """A model folder whose weights are sparse files."""
        size = int(gigabytes * 1e9) // shards
        names = {f"model.layers.{n}.weight": f"model-{n + 1:05}-of-{shards:05}.safetensors" for n in range(shards)}
        self.write(f"{path}/config.json", json.dumps(DENSE | config))
        self.write(f"{path}/tokenizer.json", "{}")
        self.write(f"{path}/model.safetensors.index.json", json.dumps({"weight_map": names}))
        for tensor, shard in names.items():
            self.shard(f"{path}/{shard}", {tensor: size})

    def shard(self, path, tensors, dtype="BF16"):
        header, end = {}, 0
        for name, size in tensors.items():
            header[name] = {"dtype": dtype, "shape": [size], "data_offsets": [end, end := end + size]}
        text = json.dumps(header).encode()
        os.truncate(self.write(path, struct.pack("<Q", len(text)) + text), 8 + len(text) + end)

    def metax_image(self):
        """Eight idle cards, MetaX's vLLM 0.21.0 image with SGLang beside it, and a 32B model at /models/m."""
        self.metax()
        self.env["MACA_PATH"] = "/opt/maca"
        self.write("/opt/maca/Version.txt", "Version:3.7.1.5\n")
        self.package("torch", "2.8.0+metax3.7.1.3")
        self.package("vllm", "0.21.0")
        self.package("sglang", "0.5.12")
        self.package("vllm_metax", "0.21.0+g6f591c.d20260601.maca3.7.1.5.torch2.8")
        self.package("mcoplib", "0.4.6+maca3.7.1.5.torch2.8")
        self.model()
        return self

    def examine(self, launch="", options="--no-probes", host=None):
        parsed = parse([*shlex.split(options), "--", *shlex.split(launch)], {})
        examined = examine(parsed, host or FakeHost(self), parsed.operands, parsed.request)
        lost = prose.lost_in(examined.report)
        assert not lost, f"these have lost their translation (see docs/translation.md): {lost}"
        return examined

    def suggest(self, launch, options="--no-probes", host=None):
        """The report as the commands give it: after a no-go, with the launch that works where one is found."""
        parsed = parse([*shlex.split(options), "--"], {})
        return with_suggestion(self.examine(launch, options, host), parsed).report

    def in_fresh_process(self, launch="", options="--no-probes"):
        """The JSON report and the modules that it took. Plugins and imports leave no trace in the tests' process."""
        plain = {name: value for name, value in self.answers.items() if not callable(value)}
        state = {"env": self.env, "limits": self.limits, "shm": self.shm, "tools": self.tools}
        job = json.dumps([str(self.root), state, plain, launch, options])
        done = subprocess.run(
            [sys.executable, "-m", "support"],
            cwd=Path(__file__).parents[1],
            input=job,
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        return json.loads(done.stdout)

    def check(self, launch="", options="--no-probes"):
        """The report. No check may have crashed."""
        report = self.examine(launch, options).report
        assert not [finding for finding in report.findings if finding.error]
        return report

    def findings(self, check, launch="", options=""):
        """What one check or area says, with the others running too."""
        report = self.check(launch, f"--no-probes {options}")
        return [each for each in report.findings if check in (each.check, each.check.partition(".")[0])]

    def alone(self, check, launch=""):
        """`finding`, without running the other checks."""
        return self.finding(check, launch, f"--only {check}")

    def finding(self, check, launch="", options=""):
        """The worst of them."""
        order = ["fail", "warn", "unknown", "pass", "skip"]
        return min(self.findings(check, launch, options), key=lambda finding: order.index(finding.status))
