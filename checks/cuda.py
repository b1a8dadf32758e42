"""NVIDIA's driver, torch and the engines against each other."""

import os
import re

from mxpreflight.api import (
    Cards,
    Finding,
    Findings,
    Invocation,
    Packages,
    Rules,
    Unknown,
    check,
    numbers,
    ok,
    say,
    skip,
    unknown,
)
from mxpreflight.api.provisional import Cuda, CudaTorch, Tables

NO_CARDS = ("gpu.devices", "gpu.inventory")

libcuda_rules = Rules("gpu.libcuda")
_OFF_THE_PATH = "Take {folder} out of LD_LIBRARY_PATH and /etc/ld.so.conf.d, then run `ldconfig`"
NO_LIBCUDA = libcuda_rules.fail(
    "missing",
    {
        "": "libcuda.so.1 is missing: not on the loader's path",
        "withheld": "libcuda.so.1 is missing: NVIDIA_DRIVER_CAPABILITIES={capabilities} lacks compute",
    },
    flags=("-e NVIDIA_DRIVER_CAPABILITIES=compute,utility",),
    ground="measured",
)
STUB = libcuda_rules.fail(
    "stub",
    "libcuda.so.1 resolves to {path}, a stub for linking that runs nothing",
    fix=_OFF_THE_PATH,
    ground="measured",
)
OLDER = libcuda_rules.warn(
    "older-than-driver",
    "libcuda.so.1 resolves to {path}, which is older than the host's driver {driver}; expect CUDA error 803",
    fix=_OFF_THE_PATH,
)
GEFORCE = libcuda_rules.fail(
    "compat-on-geforce",
    "libcuda.so.1 resolves to {path}, newer than the host's driver {driver}, and GeForce cards have no forward "
    "compatibility",
    fix=_OFF_THE_PATH + "; or upgrade the driver",
    ground="measured",
)


@check("gpu.libcuda", after=NO_CARDS, rests_on=("environment",))
def libcuda(cuda: Cuda, invocation: Invocation, cards: Cards | None) -> Findings:
    """The libcuda that the launch will load goes with the host's driver.

    The container runtime supplies it, but an image can put another one first. It fails for the toolkit's stub, for
    a forward-compatibility library on a GeForce card, and where NVIDIA_DRIVER_CAPABILITIES leaves CUDA out. It warns
    where none is found, and of one that is older than the host's driver, which ends in CUDA error 803.
    """
    doubt = cuda.purpose_doubt or cuda.loader_doubt
    if not cuda.libcuda:
        yield _no_libcuda(invocation, doubt)
        return
    path = cuda.libcuda.path
    seen = {"path": path, "folder": os.path.dirname(path), "driver": cuda.driver}
    ours, hosts = numbers(cuda.libcuda.release or "", 1), numbers(cuda.driver or "", 1)
    if "/stubs/" in path:
        yield STUB(**seen, doubt=doubt)
    elif ours and hosts and ours < hosts:
        yield OLDER(**seen)
    elif ours and hosts and ours > hosts and _all_geforce(cards):
        yield GEFORCE(**seen, doubt=doubt)
    else:
        yield ok(say("libcuda.so.1 is {path}", path=path))


def _no_libcuda(invocation: Invocation, doubt: str | None) -> Finding:
    capabilities = invocation.env.known().get("NVIDIA_DRIVER_CAPABILITIES", "")
    if capabilities and not {"compute", "all"} & set(capabilities.split(",")):
        return NO_LIBCUDA(case="withheld", capabilities=capabilities, doubt=doubt)
    return NO_LIBCUDA(doubt=doubt or say("a program may name a folder of its own for it"))


def _all_geforce(cards: Cards | None) -> bool:
    return bool(cards and cards.cards and all("GeForce" in card.name for card in cards.cards))


driver_rules = Rules("versions.cuda")
_PACKAGE = ". On data-centre cards, the package {package} in the image also serves"
NO_CUDA = driver_rules.fail(
    "torch-without-cuda",
    "torch {torch} was built without CUDA, so it cannot use the NVIDIA cards",
    fix="Install the CUDA build of torch that the engine asks for",
    ground="installed",
)
OLD_DRIVER = driver_rules.fail(
    "old-driver",
    {
        "": "torch {torch} (CUDA {cuda}) needs driver {least} or newer, but the host has {driver}",
        "unlisted": "torch {torch} (CUDA {cuda}) needs a newer driver, but the host has {driver}",
        "compat": "torch {torch} (CUDA {cuda}) needs driver {least} or newer, but the host has {driver}, and the "
        "compatibility library in {folder:shell} is not on the loader's path",
    },
    fix={
        "": "Install driver {least} or newer on the host, or use an image built for an older CUDA" + _PACKAGE,
        "unlisted": "Install a newer driver on the host, or use an image built for an older CUDA" + _PACKAGE,
        "compat": "On data-centre cards, `export LD_LIBRARY_PATH={folder:shell}:$LD_LIBRARY_PATH`. Otherwise, install "
        "driver {least} or newer on the host, or use an image built for an older CUDA",
    },
    ground="measured",
)


@check("versions.cuda", after=NO_CARDS, rests_on=("environment", "packages"))
def driver_against_torch(
    torch: CudaTorch, cuda: Cuda, tables: Tables, invocation: Invocation, cards: Cards | None
) -> Findings:
    """The NVIDIA driver is new enough for the CUDA that torch was built for.

    A driver runs every CUDA of its own major release and older. It fails for a newer major release, unless the launch
    will load a forward-compatibility package that covers it. A torch without CUDA fails a launch that is not
    meant for the CPU.
    """
    if not torch.cuda:
        doubt = cuda.purpose_doubt if invocation.engine else say("a launch may be meant for the CPU")
        yield NO_CUDA(torch=torch.version, doubt=doubt)
        return
    if not cuda.driver:
        raise Unknown(say("neither /proc/driver/nvidia/version nor NVML gives the driver's version"))
    major = numbers(torch.cuda)[0]
    least = next((str(row["driver"]) for row in tables.rows("cuda_drivers") if row["cuda"] == major), None)
    loaded = cuda.libcuda.release if cuda.libcuda else None
    reported = cards.serves[0] if cards and cards.serves else None
    seen = {
        "driver": cuda.driver,
        "built": say("torch {torch} (CUDA {cuda})", torch=torch.version, cuda=torch.cuda),
        "loaded": loaded,
        "reported": reported,
        "path": cuda.libcuda and cuda.libcuda.path,
    }
    if least and numbers(cuda.driver) >= numbers(least):
        yield ok(say("driver {driver} runs {built}", **seen))
    elif least and loaded and numbers(loaded) >= numbers(least):
        yield ok(say("driver {driver} runs {built} through the compatibility library {loaded}", **seen))
    elif reported and reported >= major:
        yield ok(say("driver {driver} reports that it runs CUDA {reported}, which covers {built}", **seen))
    elif cuda.libcuda and "compat" in cuda.libcuda.path and not (loaded and least):
        yield unknown(say("{built} needs a newer driver than {driver}, and {path} may or may not serve", **seen))
    elif least or reported:
        yield _old_driver(torch, least, cuda, invocation)
    else:
        why = say("the oldest driver for CUDA {major} is not in the tables, and NVML did not answer", major=major)
        yield unknown(why)


def _old_driver(torch: CudaTorch, least: str | None, cuda: Cuda, invocation: Invocation) -> Finding:
    seen = {"torch": torch.version, "cuda": torch.cuda, "least": least, "driver": cuda.driver}
    doubt = cuda.purpose_doubt or cuda.loader_doubt
    enough = [each for each in cuda.compat if least and numbers(each.release or "") >= numbers(least)]
    if enough:
        doubt = doubt if invocation.engine else say("a launch may yet put it there")
        return OLD_DRIVER(**seen, case="compat", remedy="compat", folder=os.path.dirname(enough[0].path), doubt=doubt)
    package = "cuda-compat-" + "-".join(map(str, numbers(torch.cuda or "", 2)))
    case = "" if least else "unlisted"
    return OLD_DRIVER(**seen, case=case, remedy=case, package=package, doubt=doubt)


BROKEN_PIN = Rules("versions.pins").warn(
    "other-torch",
    "{engine} {version} asks for {pin}, but torch is {torch}",
    fix="Run `pip install {pin:shell}`, or install a {engine} built for torch {torch}",
)


@check("versions.pins", rests_on=("packages",))
def pins(torch: CudaTorch, packages: Packages, invocation: Invocation) -> Findings:
    """On NVIDIA, the engine has the torch that it pins.

    Its kernels are compiled against it, and under another release usually fail to import with an undefined symbol.
    It only warns, because an engine that was compiled in the image works whatever its metadata says.
    """
    engines = {kind.name: version for kind in invocation.kinds if (version := packages.version(kind.name))}
    if not engines:
        yield skip(say("no engine is installed"))
    for name, version in engines.items():
        pinned = _torch_pins(packages.requires(name), torch.version, packages.python_version)
        seen = {"engine": name, "version": version, "torch": torch.version}
        if broken := [pin for pin, met in pinned.items() if not met]:
            yield BROKEN_PIN(**seen, pin=broken[0], subject=name)
        elif pinned:
            met = say("{engine} {version} asks for {pin}, and torch is {torch}", **seen, pin=next(iter(pinned)))
            yield ok(met, subject=name)
        else:
            yield skip(say("{engine} {version} pins no torch", **seen), subject=name)


def _torch_pins(requirements: list[str], installed: str, python: str) -> dict[str, bool]:
    """Each requirement on torch that applies here, and whether it is met."""
    lines = [line for line in requirements if re.match(r"torch\s*[(=<>~!]", line, re.IGNORECASE)]
    if lines in ([], [f"torch=={installed.partition('+')[0]}"]):  # the usual case does without importing packaging
        return dict.fromkeys(lines, True)

    from packaging.requirements import Requirement
    from packaging.version import Version

    here = {"extra": "", "python_version": python.rpartition(".")[0], "python_full_version": python}
    try:
        release = Version(installed).base_version  # NVIDIA's own builds of 2.9.0 are called 2.9.0a0
        wanted = [each for each in map(Requirement, lines) if not each.marker or each.marker.evaluate(here)]
    except ValueError as error:
        why = say("torch's version or its pin cannot be read: {error}", error=str(error).splitlines()[0])
        raise Unknown(why) from None
    return {
        f"torch{each.specifier}": any(each.specifier.contains(one, prereleases=True) for one in (installed, release))
        for each in wanted
    }


UUID = Rules("launch.card-ids").fail(
    "uuid",
    "CUDA_VISIBLE_DEVICES names {entry}, but vLLM {vllm} takes only numbers there",
    fix="Name the cards by number, or give the container only those cards and unset CUDA_VISIBLE_DEVICES",
    ground="source",
)


@check("launch.card-ids", after=("gpu.visible",), rests_on=("environment", "packages"))
def card_ids(cuda: Cuda, invocation: Invocation, packages: Packages) -> Findings:
    """vLLM can read the ids in CUDA_VISIBLE_DEVICES.

    CUDA takes GPU- and MIG- UUIDs there, but older vLLM releases turn each entry into an integer and stop with a
    ValueError. The installed release's own source decides.
    """
    runs_vllm = invocation.engine and invocation.may_import("vllm")
    first = invocation.env.get("CUDA_VISIBLE_DEVICES", "").partition(",")[0] if runs_vllm else ""
    if not first.startswith(("GPU-", "MIG-")):
        yield skip(say("the launch does not give vLLM a card's UUID"))
        return
    version = packages.version("vllm")
    overridden = "def device_id_to_physical_device_id" in (packages.text("vllm", "platforms/cuda.py") or "")
    if packages.witnessed("vendors.vllm-cards-by-uuid"):
        yield ok(say("vLLM {version} looks cards up by UUID", version=version))
    elif packages.witnessed("vendors.vllm-card-ids-are-numbers") and not overridden:
        yield UUID(entry=first, vllm=version, doubt=cuda.purpose_doubt)
    else:
        why = say(
            "the source of vLLM {version} does not show whether it takes UUIDs in CUDA_VISIBLE_DEVICES", version=version
        )
        yield unknown(why)
