"""The compilers that a first start will call."""

import os
import re
from collections.abc import Iterator

from mxpreflight.facts.interpreter import Interpreter
from mxpreflight.launch.startup import flashinfer, folders
from mxpreflight.launch.startup.parts import Use
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

STANDARD_LIBRARY = re.compile(r"(.*)/lib(?:64)?/(python3\.\d+t?)/lib-dynload")
SYSTEM_HEADERS = ("/usr/include", "/usr/local/include")
ASCEND_BACKENDS = ("backends/ascend", "backends/huawei")  # the second in its first releases
# Where to look in CANN for a compiler that is off the path. They serve only the fix.
CANN_PROGRAMS = ("bin", "tools/bishengir/bin", "tools/bisheng_compiler/bin", "compiler/ccec_compiler/bin")
UNREAD = say("this build of Triton was not read")


def examine(site: Site) -> Iterator[Seen]:
    lacks_gcc = False  # one package brings gcc and g++, so only the first of them is reported
    for seen in (*_for_triton(site), *_for_triton_ascend(site), *_for_inductor(site), *_for_cuda(site)):
        is_gcc = isinstance(seen, Trouble) and seen.code in ("no-c-compiler", "no-cxx-compiler") and not seen.case
        if not (is_gcc and lacks_gcc):
            yield seen
        lacks_gcc = lacks_gcc or is_gcc


def _compiler(site: Site, variable: str, usual: tuple[str, ...], trouble: Trouble) -> Seen:
    """The program that a variable names, or else the first of the usual ones."""
    named = site.env.get(variable)
    for name in usual if named is None else (named,):
        if site.program(name):
            return Met(os.path.basename(name))
    case = "" if named is None else "named"
    return trouble.but(subject=usual[0], case=case, remedy=case, variable=variable, named=named, usual=usual)


def _for_triton(site: Site) -> Iterator[Seen]:
    """It builds a small extension module before its first kernel."""
    use = site.use("triton") if site.packages.module("triton") and site.vendor in ("nvidia", "metax") else None
    as_released = use and site.packages.holds("triton/runtime/build.py", "Failed to find C compiler")  # verbatim
    if not use or as_released is False:
        return
    compiler = _compiler(site, "CC", ("gcc", "clang"), Trouble("no-c-compiler"))
    for seen in (compiler, _python_header(site)):
        if isinstance(seen, Trouble):
            unread = None if as_released and site.vendor == "nvidia" else UNREAD
            yield seen.but(doubt=use.doubt or unread or seen.doubt or _may_not_build(site))
        elif seen:
            yield seen


def _for_triton_ascend(site: Site) -> Iterator[Seen]:
    """It builds its driver's module and each kernel's launcher as C++, and the kernels with CANN's compilers."""
    if site.vendor != "ascend" or any("310" in card.name for card in site.cards):  # those run no Triton kernel
        return
    backend = next((each for each in ASCEND_BACKENDS if site.packages.path("triton", each)), None)
    if not backend or not site.packages.holds(f"triton/{backend}/utils.py", "Failed to find C++ compiler"):  # verbatim
        return
    if not (use := site.use("triton")):
        return
    compiler = _compiler(site, "CC", ("g++", "clang++"), Trouble("no-launcher-compiler"))
    for seen in (compiler, _python_header(site), *_of_cann(site, backend)):
        if isinstance(seen, Trouble):
            is_cached = seen.subject != "bisheng"  # that one is asked for its targets at every start
            yield seen.but(doubt=use.doubt or seen.doubt or (_may_not_build(site) if is_cached else None))
        elif seen:
            yield seen


def _of_cann(site: Site, backend: str) -> Iterator[Seen]:
    """Its environment puts them on PATH. Where that is not loaded, or is yet to be, env.cann speaks."""
    if not site.env.get("ASCEND_HOME_PATH") or "environment" in site.invocation.doubts:
        return
    holds, utils = site.packages.holds, f"triton/{backend}/utils.py"
    if holds(f"triton/{backend}/driver.py", "npucompiler = _get_bisheng_path()"):
        seen = _npu_compiler(site, "bisheng", "ccec")
        yield seen.but(case="inactive") if isinstance(seen, Trouble) else seen
        if isinstance(seen, Trouble):
            return  # one PATH brings both
    if site.packages.path("triton", f"{backend}/bishengir/bin/bishengir-compile"):  # later releases may bring it
        yield Met("bishengir-compile")
    elif holds(utils, 'shutil.which("bishengir-compile")'):
        seen = _npu_compiler(site, "bishengir-compile", "npuc")
        looks_nowhere_else = holds(utils, "def _get_npucompiler_path() -> str:\n    npu_compiler_path = shutil.which(")
        yield seen.but(doubt=None if looks_nowhere_else else UNREAD) if isinstance(seen, Trouble) else seen


def _npu_compiler(site: Site, name: str, other_name: str) -> Seen:
    """The one on PATH, else the one of its other name in the folder that a variable names."""
    if site.program(name):
        return Met(name)
    if site.program(os.path.join(site.env.get("TRITON_NPU_COMPILER_PATH", ""), other_name)):
        return Met(other_name)
    places = (f"{site.env['ASCEND_HOME_PATH']}/{each}" for each in CANN_PROGRAMS)
    folder = next((each for each in places if site.program(f"{each}/{name}")), None)
    return Trouble("no-npu-compiler", subject=name, remedy="off-the-path" if folder else "", name=name, folder=folder)


def _may_not_build(site: Site) -> str | None:
    if site.env.get("TRITON_INTERPRET") == "1":
        return say("under TRITON_INTERPRET=1 Triton may build nothing")
    if "TRITON_CACHE_MANAGER" in site.env:
        return say("TRITON_CACHE_MANAGER may fetch it ready-built")
    caches = [folders.triton_cache(site), *(folder.path for folder in site.parts.folders(site))]
    filled = next(filter(site.is_filled, caches), None)
    return filled and say("{cache} may hold it ready-built", cache=filled)


def _python_header(site: Site) -> Seen | None:
    """None where the interpreter's prefix is not known."""
    place = next(filter(None, map(STANDARD_LIBRARY.fullmatch, site.facts.get(Interpreter).folders)), None)
    if place is None:
        return None
    own = f"{place[1]}/include/{place[2]}"
    named = [folder for name in ("CPATH", "C_INCLUDE_PATH") for folder in site.env.get(name, "").split(":") if folder]
    if any(site.host.kind(site.path(f"{folder}/Python.h")) for folder in (own, *named, *SYSTEM_HEADERS)):
        return Met("Python.h")
    doubt = say("the compiler that CC names may look elsewhere") if "CC" in site.env else None
    return Trouble("no-python-header", subject="Python.h", folder=own, python=place[2], doubt=doubt)


def _for_inductor(site: Site) -> Iterator[Seen]:
    if site.use("inductor"):
        yield _compiler(site, "CXX", ("g++",), Trouble("no-cxx-compiler", user="torch.compile"))


def _for_cuda(site: Site) -> Iterator[Seen]:
    if use := flashinfer.builds(site):
        nvcc = _nvcc(site, "FlashInfer", use, "FLASHINFER_NVCC")
        yield nvcc.but(remedy="flashinfer" if use.way_out else "prebuilt") if isinstance(nvcc, Trouble) else nvcc
        if isinstance(nvcc, Trouble):
            return
        if site.packages.holds("flashinfer/jit/cpp_ext.py", '"ninja"'):
            yield _ninja(site)
            yield _compiler(site, "CXX", ("c++",), Trouble("no-cxx-compiler", user="FlashInfer"))
    model, capability = site.model, site.capability
    # It multiplies FP8 blocks, on Hopper and Blackwell.
    if site.vendor == "nvidia" and capability and capability[0] in (9, 10) and model:
        quantization = model.config.get("quantization_config")
        in_blocks = isinstance(quantization, dict) and quantization.get("weight_block_size")
        if in_blocks and (use := site.use("deep-gemm")):
            yield _nvcc(site, "DeepGEMM", use, "DG_JIT_NVCC_COMPILER")


def _nvcc(site: Site, user: str, use: Use, own_variable: str) -> Seen:
    """Both take the toolkit that a variable names, else the one on PATH, else the usual one."""
    if own := site.env.get(own_variable, "").split():
        candidates = own[:1]
    elif toolkit := site.env.get("CUDA_HOME") or site.env.get("CUDA_PATH"):
        candidates = [f"{toolkit}/bin/nvcc"]
    else:
        candidates = ["nvcc", "/usr/local/cuda/bin/nvcc"]
    if any(map(site.program, candidates)):
        return Met("nvcc")
    case = "named" if len(candidates) == 1 else ""
    return Trouble("no-nvcc", subject="nvcc", case=case, user=user, path=candidates[-1], way_out=use.way_out)


def _ninja(site: Site) -> Seen:
    if site.program("ninja"):
        return Met("ninja")
    folder = os.path.dirname(site.packages.python)
    is_beside_python = site.program(f"{folder}/ninja")
    return Trouble("no-ninja", subject="ninja", remedy="off-the-path" if is_beside_python else "", folder=folder)
