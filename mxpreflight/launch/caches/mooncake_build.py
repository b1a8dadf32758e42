"""How the installed Mooncake was built, read from its files, because many are source builds."""

import os
import re
from typing import Literal

from mxpreflight import witnesses
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.vendors.base import search_path
from mxpreflight.facts.vendors.nvidia import Nvidia
from mxpreflight.host import Host, which
from mxpreflight.invocation import Invocation
from mxpreflight.launch.needs import Needs
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

SWITCH = "WITH_NVIDIA_PEERMEM"
DMABUF_CALL = "ibv_reg_dmabuf_mr"


Way = Literal["peermem", "dmabuf"]
Cause = Literal["no-cuda", "built-on", "built-off", "variable", "default"]


class MooncakePath(NamedTuple):
    """How a CUDA build registers GPU memory. It never tries the other way."""

    path: Way
    why: str  # `cause` as a clause
    switch: str  # the fix that makes it take the other way, as a clause
    certain: bool = True  # there is no `doubt`
    cause: Cause = "default"  # what chose the way: the build, WITH_NVIDIA_PEERMEM, or that variable's default
    title: str = "Mooncake"  # with its version
    value: str = ""  # of the variable, where that is the cause
    doubt: str | None = None


class MooncakeEp(NamedTuple):
    """The expert-parallel backend."""

    title: str  # Mooncake and its version
    version: str
    torches: tuple[str, ...] | None  # those that its binaries accept; None where they do not say
    compiles: bool = False  # it builds its torch adapter at first use
    lacks: tuple[str, ...] = ()  # the programs for that which are missing
    maybe_published: bool = False  # on this vendor's cards, it could be one of the project's own wheels


def _distribution(packages: Packages) -> tuple[str, str]:
    """Every variant, such as -cuda13 or -npu, installs the same package."""
    for name in packages.names:
        if name.startswith("mooncake-transfer-engine") and (version := packages.version(name)):
            return name, version
    return "", ""


def _title(version: str) -> str:
    return f"Mooncake {version}".rstrip()


def _path(way: Way, cause: Cause, version: str, value: str = "", doubt: str | None = None) -> MooncakePath:
    title = _title(version)
    state, other = ("on", 0) if way == "peermem" else ("off", 1)
    chosen = Trouble("choice", case=cause, remedy=cause, title=title, value=value, other=other)
    words = worded("rdma.gpudirect", chosen.but(case=f"default-{state}") if cause == "default" else chosen)
    why, switch = words.message, words.fix or ""
    return MooncakePath(
        path=way, why=why, switch=switch, certain=not doubt, cause=cause, title=title, value=value, doubt=doubt
    )


@fact
def mooncake_path(packages: Packages, libraries: Libraries, invocation: Invocation) -> MooncakePath:
    name, version = _distribution(packages)
    engine = packages.module("mooncake.engine")
    if not engine:
        raise Skip(say("Mooncake is not installed"))
    if "-efa" in name:
        raise Skip(say("Mooncake's EFA build does not use verbs"))
    words = libraries.contains(engine, (SWITCH, DMABUF_CALL, "ibv_reg_mr")) if engine.endswith(".so") else []
    if not {DMABUF_CALL, "ibv_reg_mr"} & set(words):
        raise Unknown(say("{engine} does not show how Mooncake registers GPU memory", engine=engine))
    if DMABUF_CALL not in words:
        return _path("peermem", "no-cuda" if SWITCH in words else "built-on", version)
    if SWITCH not in words:
        return _path("dmabuf", "built-off", version)
    if SWITCH in invocation.env:
        value = invocation.env[SWITCH]
        on = value.lower() in ("1", "true", "on", "yes")
        return _path("peermem" if on else "dmabuf", "variable", version, value)
    return _default_path(version)


def _default_path(version: str) -> MooncakePath:
    """The variable came in 0.3.11, off by default, and its first post-release turned it on. No file shows which."""
    release = numbers(version)
    if release == (0, 3, 11) and ".post" not in version:
        return _path("dmabuf", "default", version)
    newest = numbers(witnesses.examined("mooncake-transfer-engine")[-1])
    examined = (0, 3, 11) <= release <= newest
    return _path(
        "peermem", "default", version, doubt=None if examined else say("that default was read in other releases")
    )


@fact
def mooncake_ep(needs: Needs, vendor: Vendor | None, facts: Facts) -> MooncakeEp:
    if "mooncake-ep" not in needs.features:
        raise Skip(say("the launch does not use Mooncake's expert parallelism"))
    host, packages = facts.get(Host), facts.get(Packages)
    module = packages.module("mooncake.ep")
    if not module:
        raise Skip(say("mooncake.ep is not installed"))
    _, version = _distribution(packages)
    on_cuda = isinstance(vendor, Nvidia)
    found = MooncakeEp(title=_title(version), version=version, torches=None, maybe_published=on_cuda)
    if module.endswith(".so"):
        fixed = facts.get(Libraries).contains(module, ["Mooncake Backend requires torch==2.8.0"])  # verbatim
        return found._replace(torches=("2.8.0",) if fixed else None)
    entries = host.names(os.path.dirname(module))
    if "_pg_jit" in entries and packages.module("mooncake._ep"):
        return found._replace(compiles=True, lacks=_compilers_missing(host, facts.get(Invocation), on_cuda))
    if (torches := _torches_in(entries)) is not None:
        return found._replace(torches=torches)
    unbuilt = module.endswith(".py") and "was not built" in host.read(module) and not packages.module("mooncake._ep")
    return found._replace(torches=() if unbuilt else None)


def _torches_in(entries: list[str]) -> tuple[str, ...] | None:
    """A loader imports `ep_2_9_1`, `pg_2_9_1` or both, after the running torch. None where there is no such file."""
    by_kind: dict[str, set[str]] = {}
    for entry in entries:
        if match := re.fullmatch(r"(ep|pg)_(\d+(?:_\d+)*)\.(?:.*\.)?so", entry):
            by_kind.setdefault(match[1], set()).add(match[2].replace("_", "."))
    if not by_kind:
        return None
    return tuple(sorted(set.intersection(*by_kind.values()), key=numbers))


def _compilers_missing(host: Host, invocation: Invocation, on_cuda: bool) -> tuple[str, ...]:
    env = invocation.env.known()
    home = env.get("CUDA_HOME") or env.get("CUDA_PATH")
    places = {"ninja": search_path(env)}
    if on_cuda:
        places["nvcc"] = [f"{home}/bin"] if home else search_path(env, "/usr/local/cuda/bin")
    return tuple(program for program, folders in places.items() if not which(host, program, folders))
