"""The built-in checks: a plugin like any other, which can also load one area at a time."""

import importlib
from collections.abc import Collection

# Each module, with the areas of its checks. Within an area, a report lists the checks in this order.
MODULES = {  # verbatim
    "gpu": "gpu",
    "gpu_count": "gpu",
    "gpu_memory": "gpu",
    "gpu_processes": "gpu",
    "company_cards": "gpu",
    "hardware": "gpu",
    "maca": "versions",
    "cuda": "gpu versions launch",
    "cann": "gpu versions network env",
    "mooncake_ep": "versions",
    "limits": "limits",
    "memory": "memory",
    "company_memory": "memory",
    "rdma": "rdma",
    "rdma_lists": "rdma",
    "rdma_memlock": "rdma",
    "rdma_verbs": "rdma",
    "rdma_gid": "rdma",
    "gpudirect": "rdma",
    "pcie": "gpu rdma",
    "network": "network",
    "network_peers": "network",
    "network_links": "network",
    "network_ports": "network",
    "chip_ports": "network",
    "values_hosts": "network",
    "company_ports": "network",
    "company_routers": "network launch",
    "modules": "modules",
    "startup": "modules versions",
    "siblings": "modules versions",
    "capacity": "model",  # first, so that the table shows it
    "documents": "launch model",
    "launch": "launch",
    "parallel": "launch",
    "settings": "launch",
    "flags": "launch",
    "first_start": "launch",
    "installed_names": "launch",
    "front_ends": "launch",
    "company_pairs": "launch",
    "model": "model",
    "installed_model": "model",
    "installed_architecture": "model",
    "installed_tokenizer": "model",
    "installed_quantization": "model",
    "model_tokenizer": "model",
    "model_weights": "model",
    "model_companions": "model",
    "model_fit": "model",
    "values": "launch model",
    "values_files": "launch",
    "container": "launch network gpu",
    "container_settings": "gpu network model",
    "env": "env",
    "kernel": "kernel",
    "known": "known",
    "dry_run": "launch",
    "deep": "gpu memory modules network rdma",
}

# The modules that have nothing to judge without a launch, with their checks. Such a run does not import them.
OF_A_LAUNCH = {  # verbatim
    "gpu_memory": "gpu.memory",
    "company_cards": "gpu.sharing",
    "mooncake_ep": "versions.mooncake-ep",
    "company_memory": "memory.together",
    "network_peers": "network.hostname network.rendezvous",
    "network_links": "network.links",
    "company_ports": "network.sharing",
    "company_routers": "network.router launch.others",
    "startup": "modules.kernels versions.enforced modules.extras modules.platform",
    "capacity": "model.capacity",
    "documents": "",
    "launch": "launch.command launch.program",
    "parallel": "launch.parallel",
    "settings": "launch.settings",
    "flags": "launch.arguments launch.flags launch.config launch.ignored",
    "first_start": "launch.compilers launch.cache-folders launch.downloads",
    "installed_names": "launch.names",
    "front_ends": "",
    "company_pairs": "launch.pair",
    "model": "model.files model.shards model.heads model.length",
    "installed_model": "model.type",
    "installed_architecture": "model.architecture",
    "installed_tokenizer": "model.tokenizer-class",
    "installed_quantization": "model.quantization-method",
    "model_tokenizer": "model.tokenizer model.processor model.template model.code",
    "model_weights": "model.quantization model.dtype model.shapes model.load-format",
    "model_companions": "model.adapters model.draft",
    "model_fit": "model.fit",
    "values": "launch.ranges model.cache",
    "values_files": "launch.files",
    "container": "launch.container network.published gpu.containers",
    "container_settings": "gpu.requested network.container model.mount",
    "known": "known.issues",
}


def load(areas: Collection[str] | None = None, *, deep: bool = True, launch: bool = True) -> dict[str, str]:
    """Returns the checks that were left out for want of a launch, each with its module."""
    left_out: dict[str, str] = {}
    for module, own in MODULES.items():
        if (areas is None or set(own.split()) & set(areas)) and (deep or module not in ("deep", "dry_run")):
            if launch or deep or module not in OF_A_LAUNCH:
                importlib.import_module(f"{__name__}.{module}")
            else:
                left_out |= dict.fromkeys(OF_A_LAUNCH[module].split(), f"{__name__}.{module}")
    return left_out


def place(module: str) -> int:
    """Where a module's checks go among those of their area, whatever was loaded first. Other plugins' go last."""
    name = module.removeprefix(f"{__name__}.") if module.startswith(f"{__name__}.") else ""
    return list(MODULES).index(name) if name in MODULES else len(MODULES)
