"""What vLLM loads, enforces and builds as it starts."""

from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.launch.startup import demands
from mxpreflight.launch.startup.parts import CacheFolder, Demand, Kernels, PlatformChoice, Use
from mxpreflight.launch.startup.site import Site, StartParts
from mxpreflight.messages import say
from mxpreflight.text import numbers

CUDA_MODULES = {"vllm._C": "startup.vllm-imports-c", "vllm._C_stable_libtorch": "startup.vllm-imports-stable-c"}
CAUGHT = say("the plugin catches the error, and fails only where it calls one of those kernels")
# They are compiled, and generate text, in every release.
COMMON_MODELS = (
    "LlamaForCausalLM",
    "Qwen2ForCausalLM",
    "Qwen3ForCausalLM",
    "Qwen2MoeForCausalLM",
    "Qwen3MoeForCausalLM",
)
SAMPLER = "VLLM_USE_FLASHINFER_SAMPLER"


def _kernels(site: Site) -> Iterator[Kernels]:
    if site.vendor == "nvidia":
        for module, witness in CUDA_MODULES.items():
            if site.context.witnessed(witness) is not False:
                doubt = site.context.doubt(witness)
                yield Kernels("vllm", (module,), doubt, shipped=not doubt)
    elif site.vendor == "metax":
        precompiled = site.env.get("USE_PRECOMPILED_KERNEL", "1") == "1"
        package = "mcoplib" if precompiled and site.packages.module("mcoplib") else "vllm_metax"
        yield from (Kernels(package, (f"{package}.{name}",), CAUGHT) for name in ("_C", "_moe_C"))
    elif site.vendor == "ascend":
        yield Kernels("vllm-ascend", ("vllm_ascend.vllm_ascend_C",), CAUGHT)
    if site.vendor in ("nvidia", "metax") and site.packages.module("flash_attn"):
        yield Kernels("flash-attn", ("flash_attn_2_cuda",), say("only some models and backends import it"))


def _demands(site: Site) -> Iterator[Demand]:
    witnessed = site.context.witnessed
    if witnessed("startup.vllm-refuses-transformers-4"):
        yield Demand("vllm", "transformers", ">=5.0.0")
    reads_dropped_attribute = witnessed("startup.vllm-reads-extended-special-tokens")
    if reads_dropped_attribute and not witnessed("startup.transformers-has-extended-special-tokens"):
        yield Demand("vllm", "transformers", "<5", doubt=_tokenizer_doubt(site))
    if witnessed("startup.vllm-imports-layer-types") and witnessed("startup.transformers-has-layer-types") is False:
        # The name came in 4.53, and the first releases of 5 lack it.
        bounds = ">=4.56,<5" if numbers(site.packages.version("vllm") or "0") < (0, 14) else ">=5.5"
        yield Demand("vllm", "transformers", bounds, doubt=site.worker_doubt)
    if witnessed("startup.vllm-runner-imports-ngram") and witnessed("startup.vllm-ngram-imports-numba"):
        certain = site.vendor == "nvidia" and not site.worker_doubt and "VLLM_USE_V1" not in site.env
        yield from demands.of_numba(site, None if certain else say("another model runner may not import numba"))


def _tokenizer_doubt(site: Site) -> str | None:
    flags = site.context.flags
    if any(map(flags.has, ("tokenizer-mode", "skip-tokenizer-init", "trust-remote-code"))) or flags.doubt:
        return say("the launch may not use a tokenizer of transformers")
    if site.model is None or "mistral" in site.model.model_type or "mixtral" in site.model.model_type:
        return say("the model may bring a tokenizer of another kind")
    return None if site.vendor == "nvidia" and not site.worker_doubt else say("a plugin may patch that")


def _compiles(site: Site) -> Use | None:
    """Whether it runs torch.compile."""
    flags = site.context.flags
    try:
        if flags.switch("enforce-eager"):
            return None
    except Unknown as error:
        return Use(str(error))
    switches = [f"--{name}" for name in ("compilation-config", "optimization-level") if flags.has(name)]
    switches += [name for name in ("TORCH_COMPILE_DISABLE", "TORCHDYNAMO_DISABLE", "VLLM_USE_V1") if name in site.env]
    if switches:
        return Use(say("{setting} may switch compilation off", setting=switches[0]))
    return Use(say("vLLM does not compile every model") if site.vendor != "nvidia" or not _is_common(site) else None)


def _is_common(site: Site) -> bool:
    return site.model is not None and any(name in COMMON_MODELS for name in site.model.architectures)


def _triton(site: Site) -> Use | None:
    if site.vendor is None:
        return None
    if site.vendor == "ascend":
        return Use(None if _maps_slots_on_ascend(site) else say("this launch may need no Triton kernel"))
    if site.vendor == "nvidia" and site.context.witnessed("startup.vllm-maps-slots-with-triton"):
        return Use()
    return _compiles(site) or Use(say("under --enforce-eager, only some models and features run a Triton kernel"))


def _maps_slots_on_ascend(site: Site) -> bool:
    """Whether every request runs a Triton kernel. Otherwise vLLM can switch Triton off, and do without."""
    other_ways = ("worker-cls", "decode-context-parallel-size", "prefill-context-parallel-size")
    if site.context.flags.doubt or any(map(site.context.flags.has, other_ways)) or not _is_common(site):
        return False
    on_910 = any("910" in card.name for card in site.cards)
    return on_910 and bool(site.context.witnessed("startup.ascend-maps-slots-with-triton"))


def _inductor(site: Site) -> Use | None:
    """On the CPU, where it generates C++."""
    return _compiles(site) if "+cpu" in (site.packages.version("vllm") or "") else None


def _samples_with_flashinfer(site: Site) -> bool:
    if SAMPLER in site.env:
        return site.env[SAMPLER].strip() != "0"
    return bool(site.context.witnessed("startup.vllm-samples-with-flashinfer"))


def _attends_with_flashinfer(site: Site) -> bool:
    backend = site.flag("attention-backend") or site.env.get("VLLM_ATTENTION_BACKEND", "").lower()
    if backend:
        return backend.startswith("flashinfer")
    return site.capability is not None and site.capability[0] == 10


def _flashinfer(site: Site) -> Use:
    generates = _is_common(site) and not any(map(site.context.flags.has, ("runner", "convert", "logprobs-mode")))
    recent = site.capability is not None and site.capability >= (8, 0)
    if generates and recent and _samples_with_flashinfer(site) and not _does_without_nvcc(site):
        return Use()
    return Use(say("only some of vLLM's features import FlashInfer"))


def _does_without_nvcc(site: Site) -> bool:
    """Newer releases take their own sampler where FlashInfer has neither cubins nor an nvcc on PATH."""
    if not site.context.witnessed("startup.vllm-sampler-falls-back") or SAMPLER in site.env:
        return False
    return not (site.packages.module("flashinfer_cubin") or site.program("nvcc"))


def _flashinfer_kernels(site: Site) -> Use | None:
    if _attends_with_flashinfer(site):
        return Use()
    if _samples_with_flashinfer(site) and not _does_without_nvcc(site):
        return Use(way_out=f"{SAMPLER}=0")
    return None


def _deep_gemm(site: Site) -> Use | None:
    installed = site.packages.module("deep_gemm") or site.packages.module("vllm.third_party.deep_gemm")
    default = "0" if site.context.witnessed("startup.vllm-deep-gemm-is-off") else "1"
    is_on = site.env.get("VLLM_USE_DEEP_GEMM", default).strip() != "0"
    return Use(way_out="VLLM_USE_DEEP_GEMM=0") if installed and is_on else None


def _harmony(site: Site) -> Use | None:
    if site.context.flags.has("headless"):
        return None
    at_start = site.context.witnessed("startup.vllm-loads-harmony-at-start")
    return Use(None if at_start else say("the server may start, and fail each chat request"))


def _folders(site: Site) -> Iterator[CacheFolder]:
    """Without compilation it serves from a read-only root, after a logged traceback. A CPU has another backend."""
    use = _compiles(site) if site.vendor else None
    if use and not (site.context.flags.has("compilation-config") and "cache_dir" in "".join(site.invocation.arguments)):
        root = site.env.get("VLLM_CACHE_ROOT", f"{site.env.get('XDG_CACHE_HOME', '~/.cache')}/vllm")
        doubt = use.doubt or site.worker_doubt or site.context.doubt("startup.vllm-makes-its-compile-cache")
        yield CacheFolder("vLLM", site.path(f"{root or '.'}/torch_compile_cache"), "VLLM_CACHE_ROOT", doubt)


STARTUP = StartParts(
    kernels=_kernels,
    demands=_demands,
    uses={
        "triton": _triton,
        "inductor": _inductor,
        "flashinfer": _flashinfer,
        "flashinfer-kernels": _flashinfer_kernels,
        "deep-gemm": _deep_gemm,
        "harmony": _harmony,
    },
    folders=_folders,
    extras={
        **dict.fromkeys(
            ("fastsafetensors", "instanttensor", "runai_model_streamer"),
            "vllm/model_executor/model_loader/weight_utils.py",
        ),
        "tensorizer": "vllm/model_executor/model_loader/tensorizer.py",
        "bitsandbytes": "vllm/model_executor/layers/quantization/bitsandbytes.py",
        "modelscope": "vllm/transformers_utils/__init__.py",
    },
    platforms=PlatformChoice(
        group="vllm.platform_plugins",
        general_group="vllm.general_plugins",
        allowed_by="VLLM_PLUGINS",
        strict_list=True,
        vendors={"metax": "vllm-metax", "ascend": "vllm-ascend"},
    ),
)
