"""Whether the extension modules with the engine's kernels will load."""

import os
import re
from collections.abc import Iterator, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts import explain_os_error
from mxpreflight.facts.libraries import Libraries, Resolution
from mxpreflight.facts.torch_libraries import LOADED_BY_THEN, preloaded, torch_cuda, wheel_folders
from mxpreflight.findings import Change
from mxpreflight.host import elf, files
from mxpreflight.launch.startup.parts import Kernels
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.text import numbers
from mxpreflight.trouble import Trouble

# The host's driver and CANN have checks of their own.
JUDGED_ELSEWHERE = ("libcuda.so", "libascend_hal.so", "libascendcl.so", "libhccl.so")
CUDA_RUNTIME = re.compile(r"lib(?:cudart|nvrtc|cublas|cublasLt)\.so\.(\d+)")
# torch's namespaces as C++ mangles them, and its C interface.
TORCH_SYMBOLS = (
    *(f"_ZN{const}{space}" for const in ("", "K") for space in ("2at", "3c10", "5torch")),
    *("aoti_torch_", "torch_"),
)


def examine(site: Site) -> Iterator[Seen]:
    troubled = set()  # the modules of one distribution were built together, and fail alike
    for kernels in (*site.parts.kernels(site), *_beside_a_vendors_torch(site)):
        if kernels.distribution in troubled:
            continue
        try:
            seen = _examine_one(site, kernels)
        except (Unknown, OSError) as error:
            seen = Trouble("unread", reason=explain_os_error(error) if isinstance(error, OSError) else str(error))
        if isinstance(seen, Trouble):
            troubled.add(kernels.distribution)
            doubt = kernels.doubt or site.worker_doubt or seen.doubt
            yield seen.but(subject=kernels.distribution, package=site.title(kernels.distribution), doubt=doubt)
        elif seen:
            yield seen


def _beside_a_vendors_torch(site: Site) -> Iterator[Kernels]:
    """There the version numbers say nothing. Beside a public torch, versions.siblings compares them."""
    if site.vendor == "metax":
        yield Kernels("torchvision", ("torchvision._C",), say("only some releases and models import it"))


def _examine_one(site: Site, kernels: Kernels) -> Seen | None:
    for module in kernels.modules:
        if path := site.packages.module(module):
            trouble = _unloadable(site, path) if path.endswith(".so") else None
            return trouble.but(module=module) if trouble else Met(module)
    return _absent(site, kernels) if kernels.shipped else None


def _absent(site: Site, kernels: Kernels) -> Trouble | None:
    packages, module = site.packages, kernels.modules[0]
    top = module.partition(".")[0]
    if not packages.holds(f"{top}/__init__.py", "import"):
        return None  # no source is installed either
    root, metadata = packages.module(top) or "", packages.metadata_folder(kernels.distribution) or ""
    trouble = Trouble("absent", module=module, folder=root)
    recorded = packages.recorded(kernels.distribution, top)
    was_installed = any(path.startswith(module.replace(".", "/") + ".") for path in recorded)
    if os.path.dirname(root) != os.path.dirname(metadata):
        return trouble.but(remedy="checkout" if was_installed else "")
    if was_installed or (packages.version(kernels.distribution) or "").endswith("empty"):
        return trouble
    raise Unknown(
        say(
            "{package} was packaged without {module}, in a way that is not known",
            package=site.title(kernels.distribution),
            module=module,
        )
    )


def _unloadable(site: Site, path: str) -> Trouble | None:
    libraries = site.facts.get(Libraries)
    machine = libraries.built_for(path)
    if machine != libraries.machine:
        return Trouble("other-machine", machine=machine)
    loaded = preloaded(site.host, site.packages)
    resolution = libraries.resolve(path, loaded, JUDGED_ELSEWHERE)
    absent = [name for name in resolution.absent if not name.startswith((*LOADED_BY_THEN, *JUDGED_ELSEWHERE))]
    absent = [name for name in absent if not libraries.among(name, _searched_before(site, libraries))]
    trouble: Trouble | None
    if absent:
        trouble = _library_absent(site, libraries, absent)
    else:
        trouble = _old_glibc(site, libraries, path) or _other_torch(site, path, resolution)
    if trouble and "LD_PRELOAD" in site.env:
        return trouble.but(doubt=say("LD_PRELOAD may supply it"))
    return trouble


def _searched_before(site: Site, libraries: Libraries) -> list[str]:
    """Where Python and torch find their own libraries, as in a conda environment."""
    torch = site.packages.module("torch")
    own = [f"{torch}/lib/{name}" for name in ("libtorch_global_deps.so", "libtorch_cuda.so")] if torch else []
    binaries = [site.host.ask(files.real_path, site.packages.python), *own]
    return [folder for binary in binaries for folder in libraries.own_search_path(binary)]


def _library_absent(site: Site, libraries: Libraries, absent: Sequence[str]) -> Trouble:
    trouble = Trouble("library-absent", missing=absent, doubt=libraries.doubt)
    toolkit = site.env.get("CUDA_HOME") or "/usr/local/cuda"
    if found := libraries.among(absent[0], [*wheel_folders(site.host, site.packages), f"{toolkit}/lib64"]):
        doubt = say("another package may load it from there first")
        folder, (entries, is_whole) = os.path.dirname(found), site.env.entries("LD_LIBRARY_PATH")
        changes = [Change("LD_LIBRARY_PATH", ":".join([folder, *entries]))] if is_whole else []
        return trouble.but(case="nearby", remedy="nearby", folder=folder, doubt=doubt, changes=changes)
    wanted = next((runtime[1] for runtime in map(CUDA_RUNTIME.fullmatch, absent) if runtime), None)
    if wanted and site.vendor != "nvidia":
        return trouble.but(case="for-nvidia", remedy="for-nvidia")
    cuda = torch_cuda(site.packages)
    if wanted and cuda and wanted != cuda:
        return trouble.but(case="other-cuda", remedy="other-cuda", wanted=wanted, cuda=cuda)
    return trouble


def _old_glibc(site: Site, libraries: Libraries, path: str) -> Trouble | None:
    needed = site.host.ask(elf.needed_versions, path).get("libc.so.6", [])
    newest = max(needed, key=lambda version: numbers(version.removeprefix("GLIBC_")), default=None)
    libc = libraries.find_known("libc.so.6") if newest else None
    if not (newest and libc) or libraries.contains(libc, [f"{newest}\0"]):
        return None
    own = libraries.among("libc.so.6", _searched_before(site, libraries))
    return Trouble("old-glibc", version=newest, libc=libc, doubt=own and say("Python may run on {libc}", libc=own))


def _other_torch(site: Site, path: str, resolution: Resolution) -> Trouble | None:
    """Python binds every symbol as it imports a module, so one that torch lacks stops the import."""
    folder = site.packages.path("torch", "lib")
    if not folder or any(name.startswith(LOADED_BY_THEN) for name in resolution.absent):
        return None
    own = [f"{folder}/{name}" for name in site.host.names(folder) if re.fullmatch(r"lib(torch|c10)\w*\.so", name)]
    own.sort(key=lambda library: not library.endswith("/libtorch_cpu.so"))  # which has most of them
    symbols = site.host.ask(elf.imported_symbols, path, prefixes=TORCH_SYMBOLS) if own else []
    others = [found for name, found in resolution.found.items() if not name.startswith(JUDGED_ELSEWHERE)]
    for provider in dict.fromkeys([*own, *others]):
        if symbols:
            symbols = site.host.ask(elf.symbols_not_in, provider, path, symbols=symbols)
    if not symbols:
        return None
    doubt = say("a library that was not found may define it") if resolution.absent else None
    return Trouble("other-torch", torch=site.title("torch"), symbols=symbols, symbol=min(symbols, key=len), doubt=doubt)
