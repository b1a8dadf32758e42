"""NVIDIA's software stack. Elsewhere its facts do not apply, whatever torch says of CUDA: MetaX's says it too."""

import os
import re

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Cards, Vendor
from mxpreflight.facts.launch_doubts import loader_doubt, purpose_doubt
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.vendors.nvidia import Nvidia, kernel_driver
from mxpreflight.host import Host, files
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers

COMPAT_SWITCH, COMPAT_PATH = "VLLM_ENABLE_CUDA_COMPATIBILITY", "VLLM_CUDA_COMPATIBILITY_PATH"


class Libcuda(NamedTuple):
    path: str  # with links resolved
    release: str | None  # the driver that it came with, from its file name


class Cuda(NamedTuple):
    """The driver, in the kernel and as the launch will load it."""

    driver: str | None
    libcuda: Libcuda | None
    compat: tuple[Libcuda, ...]  # the forward-compatibility packages that are installed, newest first
    loader_doubt: str | None = None  # why the launch may load another libcuda
    purpose_doubt: str | None = None  # why it may load none


class CudaTorch(NamedTuple):
    version: str
    cuda: str | None  # None: a build without CUDA


def require_nvidia(vendor: Vendor) -> None:
    if not isinstance(vendor, Nvidia):
        raise Skip(say("the cards are not NVIDIA's"))


@fact
def cuda(vendor: Vendor, host: Host, facts: Facts) -> Cuda:
    require_nvidia(vendor)
    found = facts.get(Libraries).find_known("libcuda.so.1", before=_compat_on_request(host, facts))
    return Cuda(
        driver=kernel_driver(host) or _driver_by_nvml(facts),
        libcuda=_libcuda(host, found) if found else None,
        compat=_compat_packages(host),
        loader_doubt=loader_doubt(facts, "libcuda.so") or _computed_request(facts.get(Invocation)),
        purpose_doubt=purpose_doubt(facts),
    )


def _driver_by_nvml(facts: Facts) -> str | None:
    cards = facts.find(Cards)
    return cards.driver if cards else None


def _compat_packages(host: Host) -> tuple[Libcuda, ...]:
    folders = [f"/usr/local/{name}/compat" for name in host.names("/usr/local") if name.startswith("cuda")]
    # NVIDIA's framework images keep it one level down.
    places = [f"{folder}{below}/libcuda.so.1" for folder in folders for below in ("", "/lib.real")]
    found = {_libcuda(host, place) for place in places if host.kind(place) == "file"}
    return tuple(sorted(found, key=lambda each: (numbers(each.release or ""), each.path), reverse=True))


def _libcuda(host: Host, path: str) -> Libcuda:
    real = host.ask(files.real_path, path)
    folder, name = os.path.split(real)
    # Copying a folder can turn its links into files, which leaves the release only in a neighbour's name.
    names = host.names(folder) if name == "libcuda.so.1" else [name]
    releases = [found[1] for each in names if (found := re.fullmatch(r"libcuda\.so\.(\d{3,4}\.[\d.]+)", each))]
    return Libcuda(real, releases[0] if len(releases) == 1 else None)


def _compat_on_request(host: Host, facts: Facts) -> list[str]:
    """The folder that vLLM puts ahead of LD_LIBRARY_PATH when asked to (`vllm/env_override.py`)."""
    invocation = facts.get(Invocation)
    switch, chosen, conda = map(invocation.env.known_value, (COMPAT_SWITCH, COMPAT_PATH, "CONDA_PREFIX"))
    if switch.strip().lower() not in ("1", "true") or not invocation.may_import("vllm"):
        return []
    packages = facts.find(Packages)
    if packages and packages.witnessed("vendors.vllm-cuda-compatibility") is False:
        return []
    torch = facts.find(CudaTorch)
    folders = [chosen, conda and f"{conda}/cuda-compat", f"/usr/local/cuda-{torch.cuda}/compat" if torch else ""]
    return [folder for folder in folders if folder and host.kind(folder) == "folder"][:1]


def _computed_request(invocation: Invocation) -> str | None:
    for name in (COMPAT_SWITCH, COMPAT_PATH):
        if name in invocation.env and name not in invocation.env.known():
            return say("only the shell can compute {name}", name=name)
    return None


@fact
def cuda_torch(vendor: Vendor, facts: Facts) -> CudaTorch:
    require_nvidia(vendor)
    packages = facts.get(Packages)
    if not packages.module("torch"):
        raise Skip(say("torch is not installed"))
    values = literals(packages.text("torch", "version.py") or "")
    if "cuda" not in values or not (values["cuda"] is None or numbers(values["cuda"])):
        raise Unknown(say("torch/version.py does not say which CUDA torch was built for"))
    return CudaTorch(version=values.get("__version__") or packages.version("torch") or "", cuda=values["cuda"])


def literals(source: str) -> dict[str, str | None]:
    """A module's assignments of a string or None, without running it."""
    import ast

    try:
        statements = ast.parse(source.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return {}
    found: dict[str, str | None] = {}
    for statement in statements:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and isinstance(statement.value, ast.Constant):
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            if isinstance(target, ast.Name) and isinstance(value := statement.value.value, str | None):
                found[target.id] = value
    return found
