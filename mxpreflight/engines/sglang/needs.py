"""What an SGLang launch needs, apart from cards."""

from collections.abc import Iterator, Mapping

from mxpreflight.engines.sglang import hicache, lmcache_client, ports
from mxpreflight.engines.sglang.layout import SETS_EP_VARIABLE
from mxpreflight.errors import if_known
from mxpreflight.invocation import Invocation
from mxpreflight.launch.caches import mooncake
from mxpreflight.launch.caches.offload import weight_offload
from mxpreflight.launch.company import front_needs
from mxpreflight.launch.context import Context, guarded
from mxpreflight.launch.flags.front_ends import front_end
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Feature, Import, Need, Transport, in_doubt
from mxpreflight.messages import say

# By backend: each module that a release may import for it, the newest last, with the witness of that.
TRANSFER_IMPORTS = {
    "mooncake": {"mooncake.engine": "sglang.imports-mooncake-engine"},
    "nixl": {"nixl": "sglang.imports-nixl"},
    "ascend": {"mf_adapter": "sglang.imports-mf-adapter", "memfabric_hybrid": "sglang.imports-memfabric"},
    "mori": {"mori": "sglang.imports-mori-io"},
}
A2A_IMPORTS = {
    "deepep": {"deep_ep": "sglang.imports-deep-ep"},
    "mooncake": {"mooncake.mooncake_ep_buffer": "sglang.imports-mooncake-ep-buffer"},
    "nixl": {"nixl_ep": "sglang.imports-nixl-ep"},
    "mori": {"mori": "sglang.imports-mori"},
}
ELASTIC_IMPORTS = {"mooncake.ep": "sglang.imports-mooncake-ep", "mooncake.pg": "sglang.imports-mooncake-pg"}
ZBAL_SIZE = "SGLANG_ZBAL_LOCAL_MEM_SIZE"


def needs(context: Context) -> Iterator[Need]:
    yield from guarded("API port", ports.api(context))
    if front := front_end(context.facts.get(Invocation)):
        yield from guarded("API port", front_needs.needs(context, front))
    yield from guarded("workers", _workers(context))
    yield from guarded("files", _chat_template(context))
    yield from guarded("files", _tokenizer(context))
    yield from guarded("files", _draft_model(context))
    yield from guarded("offload", weight_offload(context))
    yield from guarded("disaggregation", _disaggregation(context))
    yield from guarded("expert parallelism", _all_to_all(context))  # verbatim
    yield from guarded("expert parallelism", _elastic(context))  # verbatim
    yield from guarded("hicache", hicache.needs(context))
    yield from guarded("lmcache", lmcache_client.needs(context))


def _imported(context: Context, choices: Mapping[str, str], user: str) -> Import:
    """The module that this release imports; where that is not known, the newest."""
    found = [module for module, witness in choices.items() if context.witnessed(witness)]
    module = (found or list(choices))[-1]
    return Import(module, user, witness=choices[module])


def _workers(context: Context) -> Iterator[Need]:
    layout = context.layout
    if layout.nodes > 1:
        yield Feature("multi-node")
    if ports.uses_dp_attention(context):
        yield Feature("dp-attention")
    if layout.ray:
        yield Feature("ray")
        yield Import("ray", "--use-ray", witness="sglang.imports-ray")
    yield from ports.workers(context)


def _chat_template(context: Context) -> Iterator[Need]:
    rank = if_known(lambda: context.flags.integer("node-rank", 0))
    if rank:  # only the first node's API server loads it
        return
    for trouble in context.absent("--chat-template", context.flags.text("chat-template"), "sglang.opens-chat-template"):
        if rank is None:
            yield in_doubt(trouble, say("only the first node loads it, and the rank is not known"))
        elif flag := next(filter(context.flags.has, ("grpc-mode", "smg-grpc-mode", "encoder-only")), None):
            yield in_doubt(trouble, say("under --{flag} it may not be loaded", flag=flag))
        else:
            yield trouble


def _tokenizer(context: Context) -> Iterator[Need]:
    if not context.flags.switch("skip-tokenizer-init"):
        yield from context.absent("--tokenizer-path", context.flags.text("tokenizer-path"), "sglang.opens-tokenizer")


def _draft_model(context: Context) -> Iterator[Need]:
    if not context.flags.has("speculative-draft-model-path"):
        return
    if context.flags.text("speculative-algorithm", "NGRAM").upper() != "NGRAM":
        named = context.flags.text("speculative-draft-model-path")
        yield from context.absent("--speculative-draft-model-path", named, "sglang.opens-draft-model")


def _disaggregation(context: Context) -> Iterator[Need]:
    mode = context.flags.text("disaggregation-mode")
    if mode not in ("prefill", "decode"):
        return
    user = f"--disaggregation-mode {mode}"
    named = context.flags.text("disaggregation-transfer-backend", "mooncake")
    backend = named.removesuffix("_tcp")
    yield from (Feature(mode), Feature(backend))
    if backend in TRANSFER_IMPORTS:
        yield _imported(context, TRANSFER_IMPORTS[backend], user)
    if mode == "prefill" and backend != "fake":
        yield from guarded("disaggregation", ports.bootstrap(context))
    if backend == "mooncake":
        protocol = "tcp" if named == "mooncake_tcp" else _transfer_protocol(context)
        yield _mooncake(context, user, "disaggregation-ib-device", protocol)
    elif backend == "nixl":
        yield from _nixl_transport(context, user)


def _transfer_protocol(context: Context) -> str | None:
    """Told `rdma` or `tcp`, Mooncake's engine takes what it finds. Others, such as `efa`, go past the verbs devices."""
    if "MOONCAKE_PROTOCOL" not in context.env or context.witnessed("sglang.transfer-takes-a-protocol") is False:
        return None
    protocol = context.env["MOONCAKE_PROTOCOL"]
    return None if protocol in ("rdma", "tcp") else protocol


def _nixl_transport(context: Context, user: str) -> Iterator[Need]:
    plugin = context.env.get("SGLANG_DISAGGREGATION_NIXL_BACKEND", "UCX")
    if plugin == "UCX" or context.witnessed("sglang.nixl-takes-a-plugin") is False:
        yield Transport(library="nixl", user=user, protocol="auto", gpu_memory=True)


def _mooncake(context: Context, user: str, flag: str, protocol: str | None) -> Transport:
    devices = context.flags.text(flag, "")
    return mooncake.transport(context, user, protocol, devices, f"--{flag}")._replace(gpu_memory=True)


def _mooncake_ep(context: Context, user: str) -> Iterator[Need]:
    yield from (Feature("mooncake"), Feature("mooncake-ep"))
    yield _mooncake(context, user, "mooncake-ib-device", "rdma")


def _all_to_all(context: Context) -> Iterator[Need]:
    backend = context.flags.text("moe-a2a-backend", "none")
    if backend not in A2A_IMPORTS:
        return
    user = f"--moe-a2a-backend {backend}"
    choices = A2A_IMPORTS[backend]
    if backend == "deepep" and _uses_zbal(context):
        choices = {"zbal": "sglang.imports-zbal"}
    yield _imported(context, choices, user)._replace(doubt=_no_all_to_all(context))
    if backend == "mooncake":
        yield from _mooncake_ep(context, user)
    if backend == "deepep" and context.vendor != "ascend" and context.flags.integer("nnodes", 1) > 1:
        yield Transport(library="nvshmem", user=user, protocol="auto", gpu_memory=True)


def _uses_zbal(context: Context) -> bool:
    if context.vendor != "ascend" or ZBAL_SIZE not in context.env:
        return False
    try:
        size = int(context.env[ZBAL_SIZE])
    except ValueError:  # SGLang then takes its default of 0
        return False
    return size > 0 and context.witnessed("sglang.imports-zbal") is not False


def _no_all_to_all(context: Context) -> str | None:
    """Why the backend that is named may never be built."""
    if context.flags.has("dwdp-size"):
        return say("--dwdp-size turns the backend off")
    if SETS_EP_VARIABLE in context.env or if_known(lambda: context.flags.text("moe-runner-backend")) == "megamoe":
        return say("MegaMoE may take the backend's place")
    model = context.facts.find(Model)
    if model is None:
        return say("only a model with experts uses it, and this one was not read")
    return None if model.moe else say("only a model with experts uses it")


def _elastic(context: Context) -> Iterator[Need]:
    """Mooncake becomes torch's backend only on the device `cuda`."""
    if context.flags.text("elastic-ep-backend") != "mooncake" or context.vendor == "ascend":
        return
    user = "--elastic-ep-backend mooncake"
    yield _imported(context, ELASTIC_IMPORTS, user)
    if if_known(lambda: context.flags.text("moe-a2a-backend")) != "mooncake":
        yield from _mooncake_ep(context, user)
