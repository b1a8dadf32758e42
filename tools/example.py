"""Write examples/eight-c500.snapshot.json, a made-up machine on which LMCache would pin too much."""

import sys
import tempfile
from pathlib import Path

REPO = Path(__file__).resolve().parent.parent
sys.path.append(str(REPO / "tests"))

from mxpreflight.cli.snapshot import record  # noqa: E402
from support import Machine  # noqa: E402

CONNECTOR = """'{"kv_connector":"LMCacheConnectorV1","kv_role":"kv_both"}'"""
LAUNCH = f"vllm serve /models/qwen3-32b -tp 4 --kv-transfer-config {CONNECTOR}"
LMCACHE = ("__init__", "integration/vllm/vllm_v1_adapter", "v1/storage_backend/p2p_backend")

with tempfile.TemporaryDirectory() as folder:
    machine = Machine(folder).metax_image()
    machine.uninstall("sglang")
    machine.package("lmcache", "0.4.4+maca3.7.1.2", {f"lmcache/{name}.py": "" for name in LMCACHE})
    machine.model("/models/qwen3-32b", shards=17)
    machine.memory(768)
    machine.answers["working_directory"] = "/workspace"
    machine.shm |= {"total": 64 << 20, "free": 64 << 20}
    machine.env["LMCACHE_CONFIG_FILE"] = "/etc/lmcache.yaml"
    machine.write("/etc/lmcache.yaml", "chunk_size: 256\nmax_local_cpu_size: 200\n")
    machine.answers["interfaces"] = [{"name": "eth0", "up": True, "mtu": 1500, "addresses": ["192.0.2.11"]}]
    machine.answers |= {"kernel_records": {"records": [], "total": 1200, "whole": True}, "look_up": ["192.0.2.11"]}
    run = machine.examine(LAUNCH)
    (REPO / "examples/eight-c500.snapshot.json").write_text(record(run).text())
