"""What a vLLM launch needs, apart from cards."""

from collections.abc import Iterator

from mxpreflight.engines.vllm import connectors, dynamo, ports
from mxpreflight.engines.vllm.draft import WITHOUT_A_DRAFT, redirect_doubt
from mxpreflight.engines.vllm.model_parts import skips_tokenizer
from mxpreflight.facts.packages import Packages
from mxpreflight.invocation import Invocation
from mxpreflight.launch.caches.offload import weight_offload
from mxpreflight.launch.company import front_needs
from mxpreflight.launch.context import Context, guarded, truthy
from mxpreflight.launch.flags.front_ends import front_end
from mxpreflight.launch.needs import Feature, Import, Need, Transport
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

ALL2ALL_MODULES = {"deepep_high_throughput": "deep_ep", "deepep_low_latency": "deep_ep", "nixl_ep": "nixl_ep"}
ALL2ALL_WITNESSES = {"deep_ep": "connectors.imports-deep-ep", "nixl_ep": "connectors.imports-nixl-ep"}
ALL2ALL_VARIABLE = "VLLM_ALL2ALL_BACKEND"


def needs(context: Context) -> Iterator[Need]:
    if front := front_end(context.facts.get(Invocation)):
        yield from guarded("API port", front_needs.needs(context, front))
        yield from guarded("workers", dynamo.troubles(context, front))
    else:
        yield from guarded("API port", ports.api(context))
    yield from guarded("connector ports", ports.events(context, front))  # verbatim
    yield from guarded("connector ports", ports.ascend_handshakes(context))  # verbatim
    yield from guarded("workers", _workers(context))
    yield from guarded("workers", ports.rendezvous(context))
    yield from guarded("expert parallelism", _expert_parallelism(context))  # verbatim
    yield from guarded("files", _chat_template(context))
    yield from guarded("files", _tokenizer(context))
    yield from guarded("files", _draft_model(context))
    yield from guarded("offload", _weight_offload(context))
    yield from guarded("kv-transfer-config", connectors.needs(context))


def _workers(context: Context) -> Iterator[Need]:
    layout = context.layout
    if layout.ray:
        yield Feature("ray")
        yield Import("ray", say("the Ray executor"), witness="connectors.vllm-imports-ray")
    if layout.rendezvous or not layout.rendezvous_known:
        yield Feature("multi-node")


def _expert_parallelism(context: Context) -> Iterator[Need]:
    # vllm-ascend has its own communicator, which makes none of these backends.
    if not context.flags.switch("enable-expert-parallel") or context.layout.dp == 1 or context.vendor == "ascend":
        return
    backend = context.flags.text("all2all-backend", "")
    user, doubt = f"--all2all-backend {backend}", None
    if ALL2ALL_VARIABLE in context.env and context.witnessed("connectors.all2all-variable") is not False:
        backend = context.env[ALL2ALL_VARIABLE]
        user, doubt = f"{ALL2ALL_VARIABLE}={backend}", context.doubt("connectors.all2all-variable")
    if module := ALL2ALL_MODULES.get(backend):
        yield Import(module, user, doubt=doubt, witness=ALL2ALL_WITNESSES[module])
    if module == "deep_ep" and context.layout.nodes > 1:
        yield Transport("nvshmem", user, "auto", gpu_memory=True)


def _chat_template(context: Context) -> Iterator[Need]:
    named = context.flags.text("chat-template", "")
    for trouble in context.absent("--chat-template", named, "connectors.opens-chat-template"):
        packages = context.facts.find(Packages) if named.startswith("./") else None
        if not (packages and packages.path("vllm", f"transformers_utils/chat_templates/{named[2:]}")):
            yield trouble


def _tokenizer(context: Context) -> Iterator[Need]:
    if skips_tokenizer(context):
        return
    for trouble in _absent_model(context, "--tokenizer", context.flags.text("tokenizer")):
        if context.flags.switch("headless"):
            trouble = trouble.but(doubt=say("a headless node may load no tokenizer"))
        yield trouble


def _draft_model(context: Context) -> Iterator[Need]:
    config = context.flags.mapping("speculative-config")
    if config.get("method") not in WITHOUT_A_DRAFT:
        yield from _absent_model(context, "--speculative-config", config.get("model"))
    if context.flags.has("spec-model") and context.flags.text("spec-method") not in WITHOUT_A_DRAFT:
        yield from _absent_model(context, "--spec-model", context.flags.text("spec-model"))


def _absent_model(context: Context, setting: str, named: object) -> Iterator[Trouble]:
    for trouble in context.absent(setting, named):
        yield trouble.but(doubt=redirect_doubt(context))


def _weight_offload(context: Context) -> Iterator[Need]:
    flags = context.flags
    unpinned = truthy(context.env.known().get("VLLM_WEIGHT_OFFLOADING_DISABLE_PIN_MEMORY"))
    if unpinned and context.witnessed("connectors.offloaded-weights-unpinned") is not False:
        return
    # The prefetching backend takes no notice of --cpu-offload-gb.
    backend = flags.text("offload-backend", "auto")
    if backend == "prefetch" or (backend == "auto" and flags.integer("offload-group-size", 0) > 0):
        return
    yield from weight_offload(context, only_some=flags.has("cpu-offload-params"))
