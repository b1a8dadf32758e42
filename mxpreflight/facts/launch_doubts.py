"""Why a launch may work although a vendor's library, device or package is not found."""

import contextlib
import itertools

from mxpreflight.errors import Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.packages import Packages
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say

CPU_VARIABLES = ("VLLM_CPU_KVCACHE_SPACE", "VLLM_CPU_OMP_THREADS_BIND", "SGLANG_USE_CPU_ENGINE")
OTHER_ACCELERATORS = ("rocm", "xpu")  # in a build's local version


def loader_doubt(facts: Facts, library: str) -> str | None:
    """Why the server may load another copy of a library than the one that is found now, or one where none is."""
    invocation = facts.get(Invocation)
    if doubt := facts.get(Libraries).doubt:
        return doubt
    if library in invocation.env.known().get("LD_PRELOAD", ""):
        return say("LD_PRELOAD names {library}", library=library)
    doubts = invocation.doubts
    return doubts.get("environment") or doubts.get("packages") or doubts.get("files")  # as after `ldconfig` or `ln`


def purpose_doubt(facts: Facts) -> str | None:
    """Why the launch may not want this vendor's cards at all."""
    invocation = facts.get(Invocation)
    if not invocation.engine:
        return None
    engine_build, torch_build = _local_version(facts, invocation.engine), _local_version(facts, "torch")
    if "cpu" in engine_build or _asks_for_cpu(invocation):
        return say("the launch may be meant for the CPU")
    if any(word in engine_build + torch_build for word in OTHER_ACCELERATORS):
        return say("the installed software was built for another vendor's accelerator")
    return None


def _asks_for_cpu(invocation: Invocation) -> bool:
    words = invocation.arguments
    return (
        any(name in invocation.env for name in CPU_VARIABLES)
        or invocation.env.known().get("VLLM_TARGET_DEVICE", "").lower() == "cpu"
        or "--device=cpu" in words
        or ("--device", "cpu") in itertools.pairwise(words)
    )


def _local_version(facts: Facts, name: str) -> str:
    """What follows the `+`."""
    with contextlib.suppress(Unknown, OSError):
        return (facts.get(Packages).version(name) or "").partition("+")[2]
    return ""
