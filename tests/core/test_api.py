"""The promised surface. Names and fields may be added here, and never removed."""

import mxpreflight.api as api

FIELDS = {
    "Container": "name form tool place image",
    "Described": "locate",
    "Containers": "names serving troubles",
    "Card": "index address name total used uuid fault caution remedy processes sliced capability",
    "Cards": "cards tool driver elsewhere",
    "Change": "name value",
    "Company": "servers crowds",
    "Finding": "status message fix subject flags check error details rule",
    "Flags": "has values text integer number switch mapping",
    "Host": "read value names kind run",
    "Installed": "names capability",
    "Interface": "name up mtu addresses",
    "Invocation": "words argv engine arguments env cwd",
    "Layout": "tp pp dp nodes node_rank workers ray",
    "Limits": "memlock open_files ipc_lock user_namespace lockable",
    "Memory": "total available limit headroom",
    "Model": "config model_type architectures quantization heads kv_heads mla moe",
    "ModelParts": "troubles",
    "Network": "interfaces",
    "Packages": "names version requires module path text",
    "Placement": "cards certain leaves_node",
    "Port": "device number name state active rate link_layer gids interface",
    "Rdma": "ports",
    "Request": "depth gpus rdma_ports modules pinned",
    "Rules": "fail warn unknown skip finding findings",
    "SharedMemory": "total free writable",
    "Startup": "kernels demands platforms compilers folders downloads",
}
OTHERS = "check fact Findings ok warn fail unknown skip Unknown Skip Trouble size plural say listed numbers MIB GIB"


def test_the_api_is_what_was_promised():
    assert set(api.__all__) == {*FIELDS, *OTHERS.split()}
    lost = [
        f"{name}.{field}" for name in FIELDS for field in FIELDS[name].split() if not hasattr(getattr(api, name), field)
    ]
    assert lost == []
