"""What SGLang loads, enforces and builds as it starts."""

from collections.abc import Iterator

from mxpreflight.engines.sglang.switches import switched_off
from mxpreflight.launch.context import truthy
from mxpreflight.launch.startup import demands
from mxpreflight.launch.startup.parts import Demand, Kernels, PlatformChoice, Use
from mxpreflight.launch.startup.site import Site, StartParts
from mxpreflight.messages import say

ASSERTION = r'\n +assert_pkg_version\(\s*"([\w-]+)",\s*"([\w.]+)"'
KERNEL_PACKAGES = ("sglang-kernel", "sgl-kernel")
MAY_CHOOSE_ANOTHER = say("SGLang may choose another attention backend")


def _kernels(site: Site) -> Iterator[Kernels]:
    if site.vendor not in ("nvidia", "metax"):
        return
    distribution = next(filter(site.packages.version, KERNEL_PACKAGES), KERNEL_PACKAGES[-1])
    folder = "sm90" if site.capability == (9, 0) else "sm100"
    doubt = site.context.doubt("startup.sglang-imports-its-kernels")
    if site.vendor == "metax":
        doubt = say("MetaX's port of SGLang may load its kernels in another way")
        yield Kernels("mcoplib", ("mcoplib.sgl_kernel",), doubt)
    yield Kernels(distribution, (f"sgl_kernel.{folder}.common_ops", "sgl_kernel.common_ops"), doubt)


def _demands(site: Site) -> Iterator[Demand]:
    if site.vendor != "nvidia" or truthy(site.env.get("SGLANG_SKIP_SGL_KERNEL_VERSION_CHECK")):
        return
    for name, least in map(str.split, demands.found_in(site, "sglang", "srt/entrypoints/engine.py", ASSERTION)):
        if name in KERNEL_PACKAGES:
            yield Demand("sglang", name, f">={least}", site.worker_doubt, module="sgl_kernel")
        elif name == "flashinfer_python" and (use := _attends_with_flashinfer(site)):
            yield Demand("sglang", name, f">={least}", use.doubt or site.worker_doubt, module="flashinfer")


def _attends_with_flashinfer(site: Site) -> Use | None:
    backend = site.flag("attention-backend")
    if backend:
        return Use(way_out="--attention-backend triton") if backend == "flashinfer" else None
    if site.capability is None or site.capability[0] == 9:  # Hopper's default is FlashAttention 3
        return None
    return Use(MAY_CHOOSE_ANOTHER, way_out="--attention-backend triton")


def _flashinfer(site: Site) -> Use:
    if site.flag("attention-backend") == "flashinfer" or site.context.witnessed("startup.sglang-imports-flashinfer"):
        return Use()
    return Use(say("only some of SGLang's features import FlashInfer"))


def _flashinfer_kernels(site: Site) -> Use | None:
    samples = site.context.witnessed("startup.sglang-imports-flashinfer") and site.flag("sampling-backend") != "pytorch"
    return Use() if samples else _attends_with_flashinfer(site)


def _triton(site: Site) -> Use | None:
    if site.vendor is None:
        return None
    if site.vendor == "ascend":
        return Use(say("this launch may need no Triton kernel"))
    is_native = site.flag("attention-backend") == "torch_native"
    return Use(say("this backend may run no Triton kernel") if is_native else None)


def _deep_gemm(site: Site) -> Use | None:
    is_on = not switched_off(site.env.get("SGLANG_ENABLE_JIT_DEEPGEMM"))
    return Use(way_out="SGLANG_ENABLE_JIT_DEEPGEMM=0") if is_on and site.packages.module("deep_gemm") else None


def _defaults(site: Site) -> dict[str, str]:
    if not site.context.witnessed("startup.sglang-gathers-the-caches"):
        return {}
    root = site.env.get("SGLANG_CACHE_DIR", "~/.cache/sglang")
    return {"TRITON_CACHE_DIR": f"{root}/triton", "FLASHINFER_WORKSPACE_BASE": root}


STARTUP = StartParts(
    kernels=_kernels,
    demands=_demands,
    uses={
        "triton": _triton,
        "flashinfer": _flashinfer,
        "flashinfer-kernels": _flashinfer_kernels,
        "deep-gemm": _deep_gemm,
        "harmony": lambda site: Use(say("SGLang may start without its Responses API")),
    },
    defaults=_defaults,
    extras={
        **dict.fromkeys(("fastsafetensors", "runai_model_streamer"), "sglang/srt/model_loader/weight_utils.py"),
        "bitsandbytes": "sglang/srt/layers/quantization/bitsandbytes.py",
    },
    platforms=PlatformChoice(
        group="sglang.srt.platforms",
        general_group="sglang.srt.plugins",
        allowed_by="SGLANG_PLUGINS",
        chosen_by="SGLANG_PLATFORM",
    ),
)
