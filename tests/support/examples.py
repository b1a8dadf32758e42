"""The made-up machines of the manual's examples."""

import json
import shutil

from support import installed
from support.machine import SITE, Machine

QWEN_72B = {"model_type": "qwen2", "architectures": ["Qwen2ForCausalLM"], "hidden_size": 8192, "num_hidden_layers": 80}


def node(folder):
    """Eight idle MetaX cards, MetaX's vLLM image, and two models in /models."""
    machine = Machine(folder).metax_image().networked()
    machine.model("/models/qwen3-32b", shards=17)
    machine.model("/models/qwen-72b", 145.4, max_position_embeddings=32768, **QWEN_72B)
    machine.memory(768)
    machine.answers["kernel_records"] = {"records": [], "total": 1200, "whole": True}
    return machine


def with_lmcache(machine):
    modules = ("__init__", "integration/vllm/vllm_v1_adapter")
    machine.package("lmcache", "0.4.4+maca3.7.1.2", {f"lmcache/{name}.py": "" for name in modules})


def with_rdma(machine):
    machine.rdma_core().rdma_device("mlx5_0")
    machine.rdma_device("mlx5_1", state="1: DOWN")


def with_nixl(machine):
    machine.package(
        "nixl", "0.9.0", {f"{name}.py": "" for name in ("nixl/__init__", "nixl_cu12/__init__", "nixl_cu12/_api")}
    )


def with_a_busy_card(machine):
    machine.metax(used={1: 60000}, processes=[(1, 4242, "VLLM::Worker_TP1", 59000)])


def with_a_lost_card(machine):
    machine.metax(states={3: "Not Available"})


def with_a_pointer_for_a_shard(machine):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 3852941176\n"
    machine.write("/models/qwen3-32b/model-00009-of-00017.safetensors", pointer)


def with_a_new_model(machine):
    installed.vllm(machine)
    installed.transformers(machine)
    machine.model("/models/qwen3.5", model_type="qwen3_5_moe", architectures=["Qwen3_5MoeForCausalLM"])


def without_a_loader(machine):
    machine.write(f"{SITE}/vllm/model_executor/model_loader/weight_utils.py", "import runai_model_streamer\n")


def with_triton(machine):
    machine.package("triton", "3.0.0+metax3.7.1.3", {"triton/runtime/build.py": "Failed to find C compiler"})


def with_an_iommu(machine):
    """Also NVIDIA cards with no NVSwitch, so that they talk over PCIe."""
    machine.answers["identity"] |= {"machine": "x86_64"}
    shutil.rmtree(machine.path("/dev"))
    machine.nvidia_image(4).folder("/dev/shm")
    shutil.rmtree(machine.path("/sys/bus/pci/devices/0000:20:00.0"))
    for card in machine.path("/sys/bus/pci/devices").iterdir():
        machine.write(f"/sys/bus/pci/devices/{card.name}/iommu_group/type", "DMA-FQ\n")


def with_reports(machine):
    """In ./reports, those of three nodes, the last with an older driver."""
    for number in (1, 2, 3):
        other = node(machine.root / f"node{number}")
        other.metax(driver="3.7.11" if number == 3 else "3.8.1")
        report = other.check("vllm serve /models/qwen3-32b -tp 8").document() | {"host": f"gpu0{number}"}
        machine.write(f"/work/reports/gpu0{number}.json", json.dumps(report))
