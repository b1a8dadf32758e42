"""Whole outputs, held against reviewed copies. `pytest tests/golden --refresh-golden` rewrites the copies."""

import json
import os
import re
from pathlib import Path

import pytest

from mxpreflight import __version__
from mxpreflight.reports import FORMATS, render
from support import GIB, Machine, cli

OUTPUTS = Path(__file__).parent / "outputs"
LMCACHE = """--kv-transfer-config '{"kv_connector":"LMCacheConnectorV1","kv_role":"kv_both"}'"""
LOG = """INFO 06-01 10:00:00 [core.py:77] Initializing a V1 LLM engine
RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)
OSError: [Errno 98] Address already in use
"""


def bare(machine):
    return ""


def healthy(machine):
    machine.metax_image()
    return "vllm serve /models/m -tp 2"


def crowded(machine):
    machine.metax_image().metax(used={1: 60000}, processes=[(1, 4242, "VLLM::Worker_TP1", 59000)])
    machine.package("lmcache", "0.4.4", {"lmcache/__init__.py": "", "lmcache/integration/vllm/vllm_v1_adapter.py": ""})
    machine.memory(768)
    machine.shm |= {"total": 64 << 20, "free": 64 << 20}
    machine.env["LMCACHE_CONFIG_FILE"] = "/etc/lmcache.yaml"
    machine.write("/etc/lmcache.yaml", "chunk_size: 256\nmax_local_cpu_size: 200\nlocal_cpus: true\n")
    return f"vllm serve /models/m -tp 4 {LMCACHE}"


def mistyped(machine):
    machine.metax_image()
    machine.env["NCCL_DEBUGG"] = "INFO"
    return "vllm serve /models/m -tp 3 --max-model-len 99999 --trust-remote-cod3 --port abc --api-key sk-0123456789abc"


def two_nodes(machine):
    machine.metax_image()
    machine.limits["memlock"] = [8 << 20, 8 << 20]
    machine.shm |= {"total": 16 * GIB, "free": 16 * GIB}
    server = "python3 -m sglang.launch_server --model-path /models/m --tp 16 --dp 2 --nnodes 2 --node-rank 0"
    return f"bash -c 'export GLOO_SOCKET_IFNAME=eth9; {server} --dist-init-addr 192.0.2.11:5000'"


def report_on(scene, folder):
    machine = Machine(folder)
    machine.answers["identity"] |= {"machine": "x86_64"}
    machine.answers["interfaces"] = [{"name": "eth0", "up": True, "mtu": 1500, "addresses": ["192.0.2.11"]}]
    machine.answers["links"] = [{"name": "eth0", "kind": None, "master": None, "parent": None, "mii": None}]
    machine.answers["route"] = {"interface": "eth0", "gateway": None}
    machine.answers |= {"kernel_records": {"records": [], "total": 1200, "whole": True}, "look_up": ["192.0.2.11"]}
    return machine.check(scene(machine))


@pytest.fixture
def golden(request):
    def compare(name, text):
        text = text.replace(__version__, "VERSION")
        if request.config.getoption("--refresh-golden"):
            (OUTPUTS / name).write_text(text)
        assert text == (OUTPUTS / name).read_text()

    return compare


@pytest.mark.parametrize("scene", [bare, healthy, crowded, mistyped, two_nodes])
def test_check(scene, tmp_path, golden):
    report = report_on(scene, tmp_path)
    for format in FORMATS:
        golden(f"{scene.__name__}.{format}", render(report, format))
    golden(f"{scene.__name__}.verbose", render(report, "table", verbose=True))


@pytest.mark.parametrize("scene", [crowded, mistyped, two_nodes])
def test_check_in_chinese(scene, tmp_path, golden):
    report = report_on(scene, tmp_path)._replace(language="zh")
    for format in ("table", "markdown"):
        golden(f"{scene.__name__}.zh.{format}", render(report, format))


@pytest.mark.parametrize("format", FORMATS)
def test_compare(format, tmp_path, golden):
    for name, scene in (("gpu01", healthy), ("gpu02", healthy), ("gpu03", crowded)):
        document = report_on(scene, tmp_path / name).document() | {"host": name}
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    golden(f"compare.{format}", cli("compare", "--format", format, *sorted(tmp_path.glob("*.json"))).stdout)


@pytest.mark.parametrize("format", FORMATS)
def test_explain(format, golden):
    text = cli("explain", "--format", format, input=LOG).stdout
    golden(f"explain.{format}", re.sub(rf"\b{re.escape(os.uname().nodename)}\b", "HOST", text))
