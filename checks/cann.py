"""Ascend's driver, CANN, torch_npu and vllm-ascend against each other."""

import re

from mxpreflight.api import (
    Cards,
    Change,
    Finding,
    Findings,
    Invocation,
    Packages,
    Rules,
    check,
    numbers,
    ok,
    say,
    skip,
    unknown,
)
from mxpreflight.api.provisional import Cann, Hccn, Needs, Tables

USUAL_SET_ENV = "/usr/local/Ascend/ascend-toolkit/set_env.sh"
USUAL_ATB_SET_ENV = "/usr/local/Ascend/nnal/atb/set_env.sh"
OTHER_PLATFORMS = ("vllm-", "omni")  # how the names of vLLM's other plugins begin

NOT_MOUNTED = Rules("gpu.driver-files").fail(
    "not-mounted",
    "libascend_hal.so is not in /usr/local/Ascend/driver/lib64: the host's driver is not mounted",
    flags=("{mount}",),
    ground="measured",
)


@check("gpu.driver-files", after=("gpu.devices",), rests_on=("files",))
def driver_files(cann: Cann) -> Findings:
    """The host's Ascend driver libraries are in the container.

    An image holds only the toolkit's stand-in for them, which reaches no chip. It fails without the mount.
    """
    if place := cann.hal or cann.driver_folder:
        yield ok(say("the host's driver is at {place}", place=place))
    else:
        yield NOT_MOUNTED(mount=cann.driver_mount, doubt=cann.purpose_doubt or cann.loader_doubt)


environment_rules = Rules("env.cann")
_SOURCE = {
    "": "Run `source {script:shell}` before the launch",
    "with-atb": "Run `source {script:shell} && source {atb_script:shell}` before the launch",
}
NO_TOOLKIT = environment_rules.fail(
    "no-toolkit",
    "no CANN toolkit was found, and the loader will not find {libraries:list}",
    fix="Use an image with the CANN toolkit; if it is in an unusual place, source its set_env.sh",
    ground="measured",
)
NOT_LOADED = environment_rules.fail(
    "not-loaded",
    "CANN is not on LD_LIBRARY_PATH: the loader will not find {libraries:list}",
    fix=_SOURCE,
    ground="measured",
)
DRIVER_COMMON = "/usr/local/Ascend/driver/lib64/common"
NO_DRIVER = environment_rules.fail(
    "driver-off-the-path",
    "the loader will not find the host's libascend_hal.so in {folder}",
    fix="Run `export LD_LIBRARY_PATH={folder}:{common}:$LD_LIBRARY_PATH` before the launch",
    ground="measured",
)
NO_ATB = environment_rules.fail(
    "no-atb",
    "the loader will not find libatb.so, which vllm-ascend loads in each worker",
    fix={
        "": "Run `source {script:shell}` before the launch",
        "absent": "Run `source {script:shell}` before the launch; that script comes with CANN's NNAL package",
    },
    ground="source",
)
UNSET = environment_rules.warn(
    "unset", "CANN's libraries are found, but its environment lacks {variables:list}", fix=_SOURCE
)


@check("env.cann", after=("gpu.driver-files",), rests_on=("environment",))
def environment(cann: Cann, invocation: Invocation) -> Findings:
    """CANN's environment is loaded, so that torch_npu finds its libraries.

    Images often load it from a shell profile, which an entrypoint or a Kubernetes command never reads. A library that
    the loader would not find fails a launch. It warns instead with no launch named, and for variables that are
    missing while the libraries are found. A command that may load it first, as a login shell may, is not judged.
    """
    doubt = _library_doubt(cann, invocation)
    missing = _no_toolkit(cann, doubt) or _no_driver(cann, invocation, doubt) or _no_atb(cann, invocation, doubt)
    may_load = invocation.doubts.get("environment")
    unset = [name for name in ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH") if name not in invocation.env]
    if missing and may_load:  # sourcing set_env.sh first is the usual way to launch
        why = say("CANN's environment is not loaded yet, but may be when the server starts: {why}", why=may_load)
        yield skip(why)
    elif missing:
        yield missing
    elif unset and not may_load:
        yield UNSET(variables=unset, **_scripts(cann))
    elif cann.hal:
        yield ok(say("the loader finds CANN's libraries and the host's driver"))
    else:
        yield ok(say("the loader finds CANN's libraries"))


def _library_doubt(cann: Cann, invocation: Invocation) -> str | None:
    if not invocation.engine:
        return say("a launch may yet set LD_LIBRARY_PATH")
    return cann.purpose_doubt or cann.loader_doubt


def _scripts(cann: Cann) -> dict[str, str]:
    script = cann.set_env or USUAL_SET_ENV
    if cann.atb_set_env:
        return {"remedy": "with-atb", "script": script, "atb_script": cann.atb_set_env}
    return {"script": script}


def _no_toolkit(cann: Cann, doubt: str | None) -> Finding | None:
    if not cann.unfound:
        return None
    if cann.toolkit or cann.set_env:
        return NOT_LOADED(libraries=cann.unfound, doubt=doubt, **_scripts(cann))
    return NO_TOOLKIT(libraries=cann.unfound, doubt=doubt)


def _no_driver(cann: Cann, invocation: Invocation, doubt: str | None) -> Finding | None:
    if not cann.driver_folder or cann.hal:
        return None
    entries, is_whole = invocation.env.entries("LD_LIBRARY_PATH")
    path = ":".join([cann.driver_folder, DRIVER_COMMON, *entries])
    changes = [Change("LD_LIBRARY_PATH", path)] if is_whole else []
    return NO_DRIVER(folder=cann.driver_folder, common=DRIVER_COMMON, doubt=doubt, changes=changes)


def _no_atb(cann: Cann, invocation: Invocation, doubt: str | None) -> Finding | None:
    if not (cann.lacks_atb and invocation.engine and invocation.may_import("vllm")):
        return None
    remedy = "" if cann.atb_set_env else "absent"
    return NO_ATB(script=cann.atb_set_env or USUAL_ATB_SET_ENV, remedy=remedy, doubt=doubt or cann.atb_doubt)


UNLISTED = Rules("versions.cann").warn(
    "unlisted-pair",
    "CANN {toolkit} ({toolkit_line}) and driver {driver} ({driver_line}) do not list each other as compatible",
    fix="Install the driver that CANN {toolkit}'s release notes name, or an image for this driver",
)


@check("versions.cann")
def driver_against_toolkit(cann: Cann) -> Findings:
    """The Ascend driver and CANN are of one release line, or one of them lists the other's.

    Huawei publishes no rule for these lists, so a pair that is not listed only warns.
    """
    toolkit, driver = cann.toolkit, cann.driver
    if not toolkit:
        yield unknown(say("no ascend_toolkit_install.info gives CANN's version"))
    elif not driver:
        why = say("CANN is {toolkit}; /usr/local/Ascend/driver/version.info is not mounted", toolkit=toolkit.version)
        yield skip(why)
    elif not (toolkit.line and driver.line):
        yield unknown(
            say(
                "CANN {toolkit} or driver {driver} does not name its release line",
                toolkit=toolkit.version,
                driver=driver.version,
            )
        )
    elif driver.line in {toolkit.line, *toolkit.compatible} or toolkit.line in driver.compatible:
        yield ok(say("CANN {toolkit} goes with driver {driver}", toolkit=toolkit.version, driver=driver.version))
    else:
        yield UNLISTED(
            toolkit=toolkit.version, toolkit_line=toolkit.line, driver=driver.version, driver_line=driver.line
        )


adapter_rules = Rules("versions.torch-npu")
_INSTALL = "Run `pip install 'torch-npu=={release}.*'`, choosing the post-release that goes with this CANN"
NO_ADAPTER = adapter_rules.fail(
    "missing", "torch_npu is not installed, so torch {torch} cannot use the chips", fix=_INSTALL, ground="source"
)
OTHER_TORCH = adapter_rules.fail(
    "other-torch",
    "torch_npu {adapter} was built for torch {wanted}, but torch is {torch}",
    fix=_INSTALL + "; or go back to torch {wanted}",
    ground="installed",
)


@check("versions.torch-npu", rests_on=("packages",))
def torch_npu(cann: Cann, packages: Packages, invocation: Invocation) -> Findings:
    """torch_npu was built for the installed torch.

    Every torch_npu release carries the number of the torch that its library was linked against. It fails where the
    first two numbers differ, or where a launch has no torch_npu, and warns where only the third differs.
    """
    torch, adapter = packages.version("torch"), packages.version("torch_npu")
    if not torch or not (adapter or invocation.engine):
        yield skip(say("{package} is not installed", package="torch_npu" if torch else "torch"))
        return
    if not adapter and packages.module("torch_npu"):
        yield unknown(say("torch_npu has no metadata to give its version"))
    elif not adapter:
        yield NO_ADAPTER(torch=torch, release=_release(torch), doubt=cann.purpose_doubt)
    elif numbers(torch) == numbers(adapter):
        yield ok(say("torch_npu {adapter} goes with torch {torch}", adapter=adapter, torch=torch))
    else:
        doubt = _may_link(torch, adapter) or cann.purpose_doubt
        yield OTHER_TORCH(adapter=adapter, wanted=_release(adapter), torch=torch, release=_release(torch), doubt=doubt)


def _release(version: str) -> str:
    return ".".join(map(str, numbers(version)))


def _may_link(torch: str, adapter: str) -> str | None:
    if numbers(torch, 2) == numbers(adapter, 2):
        return say("patch releases of torch mostly keep their symbols")
    if any(word in torch for word in ("git", "a0", "dev")):
        return say("a build from source may misstate its release")
    return None


plugin_rules = Rules("versions.vllm-ascend")
NO_PLUGIN = plugin_rules.fail(
    "missing",
    "vLLM {vllm} cannot use the chips without vllm-ascend",
    fix="Run `pip install {requirement}`",
    ground="source",
)
UNTESTED = plugin_rules.warn(
    "untested",
    "vllm-ascend {plugin} was tested with {tested:list}, but this is {installed:list}",
    fix="Install {tested:list}, or use the image quay.io/ascend/vllm-ascend:v{release} for these chips",
)


@check("versions.vllm-ascend", rests_on=("packages",))
def vllm_ascend(cann: Cann, packages: Packages, invocation: Invocation, tables: Tables) -> Findings:
    """vllm-ascend has the vLLM, torch and CANN that it was tested with.

    It patches vLLM's internals, so another vLLM usually ends in an ImportError. The project lists tested sets, not
    limits, so a difference warns. A vLLM launch without vllm-ascend fails.
    """
    vllm, plugin = packages.version("vllm"), packages.version("vllm_ascend")
    if not vllm or not invocation.may_import("vllm") or not (plugin or invocation.engine):
        yield skip(say("vLLM is not in use"))
    elif plugin:
        yield _against_tested_set(plugin, cann, packages, tables)
    elif packages.module("vllm_ascend"):
        yield unknown(say("vllm-ascend has no metadata to give its version"))
    else:
        releases = [row["release"] for row in tables.rows("ascend_releases") if _public(vllm) in row["vllm"]]
        requirement = f"vllm-ascend=={releases[0]}" if releases else "vllm-ascend"
        yield NO_PLUGIN(vllm=vllm, requirement=requirement, doubt=cann.purpose_doubt or _other_plugin(packages))


def _other_plugin(packages: Packages) -> str | None:
    others = [name for name in packages.names if name.startswith(OTHER_PLATFORMS)]
    return say("{package} may bring a platform of its own", package=others[0]) if others else None


def _against_tested_set(plugin: str, cann: Cann, packages: Packages, tables: Tables) -> Finding:
    row = next((row for row in tables.rows("ascend_releases") if row["release"] == _public(plugin)), None)
    if not row:
        return unknown(say("vllm-ascend {plugin} is not in the table of tested sets", plugin=plugin))
    torch = packages.version("torch")
    if torch and numbers(torch) != numbers(packages.version("torch_npu") or torch):
        torch = None  # versions.torch-npu has said so
    parts = {"vLLM": packages.version("vllm"), "torch": torch, "CANN": cann.toolkit.version if cann.toolkit else None}
    found = {name: version for name, version in parts.items() if version}
    tested = {"vLLM": row["vllm"], "torch": [row["torch"]], "CANN": row["cann"]}
    odd = [name for name, version in found.items() if _public(version) not in map(_public, tested[name])]
    if not odd:
        installed = [f"{name} {version}" for name, version in found.items()]
        return ok(say("vllm-ascend {plugin} was tested with {installed:list}", plugin=plugin, installed=installed))
    return UNTESTED(
        plugin=plugin,
        tested=[f"{name} {'/'.join(tested[name])}" for name in odd],
        installed=[f"{name} {found[name]}" for name in odd],
        release=row["release"],
    )


def _public(version: str) -> str:
    """Without `+cpu` or `+empty`, in one case."""
    return version.partition("+")[0].lower()


OTHER_CHIP = Rules("versions.chip").fail(
    "other-chip",
    "vllm-ascend {plugin} was built for {built}, but the chips are {chips} ({name}), so each worker stops",
    fix="Use the image of vllm-ascend for {chips}, or build it from source on this node",
    ground="source",
)
# Before 0.12 nothing compares them, but the build decides whether the plugin takes its code for the 310P.
OTHER_KERNELS = Rules("versions.chip").warn(
    "other-kernels",
    "vllm-ascend {plugin} was built for {built}, so it will call kernels that the {name} may not have",
    fix="Use the image of vllm-ascend for these chips, or build it from source with their SOC_VERSION",
)
# npu-smi's names. A plain `910B` is the generation before A2.
CHIP_FAMILIES = {
    "A2": r"(Ascend)?910B\d.*",
    "A3": r"Ascend910(_93\d\d)?",
    "310P": r"(Ascend)?310P.*",
    "A5": "Ascend950.*",
}


@check("versions.chip", after=("gpu.devices", "gpu.inventory"), rests_on=("packages",))
def chip(cann: Cann, cards: Cards, packages: Packages, invocation: Invocation) -> Findings:
    """vllm-ascend was built for this family of chips.

    A build serves one of A2, A3, 310P and A5, and the public wheel is for A2. Each worker compares the two.
    """
    info = packages.text("vllm_ascend", "_build_info.py") if invocation.may_import("vllm") else None
    built = re.search(r"""^__device_type__ *= *['"]_?(\w+)""", info or "", re.MULTILINE)
    older = re.search(r"""^__soc_version__ *= *['"](\w+)""", info or "", re.MULTILINE)
    if older and not built and cards.cards and ("310P" in older[1].upper()) != ("310P" in cards.cards[0].name):
        yield OTHER_KERNELS(plugin=packages.version("vllm_ascend"), built=older[1], name=cards.cards[0].name)
        return
    if not (built and cards.cards):
        yield skip(say("no vllm-ascend in use names the chips that it was built for"))
        return
    name, plugin = cards.cards[0].name, packages.version("vllm_ascend")
    family = next((family for family, pattern in CHIP_FAMILIES.items() if re.fullmatch(pattern, name)), None)
    if family is None or built[1] not in CHIP_FAMILIES:
        why = say(
            "whether a vllm-ascend for {built} runs on a chip called {name} is not known", built=built[1], name=name
        )
        yield unknown(why)
    elif family == built[1]:
        yield ok(say("vllm-ascend {plugin} was built for {family}, as the chips are", plugin=plugin, family=family))
    else:
        doubt = cann.purpose_doubt if invocation.engine else say("a launch may take another engine")
        yield OTHER_CHIP(plugin=plugin, built=built[1], chips=family, name=name, doubt=doubt)


hccn_rules = Rules("network.hccn")
_CONFIGURE = "On the host, give each chip an address with `hccn_tool -i N -ip -s address IP netmask MASK`"
NO_CONF = hccn_rules.warn(
    "missing",
    "/etc/hccn.conf is not in this container, and the Ascend transport of {user} reads it",
    flags=("-v /etc/hccn.conf:/etc/hccn.conf:ro",),
)
NO_ADDRESS = hccn_rules.warn(
    "no-address",
    {
        "": "/etc/hccn.conf holds no address, and the Ascend transport of {user} reads it",
        "no-file": "/etc/hccn.conf is not a file, as when the host has none to mount, and the Ascend transport of "
        "{user} reads it",
    },
    fix=_CONFIGURE,
)


@check("network.hccn", rests_on=("files",))
def hccn(conf: Hccn, needs: Needs) -> Findings:
    """/etc/hccn.conf is in the container when Mooncake will move data between Ascend chips.

    It holds the addresses of the chips' own network ports, and no container runtime mounts it unasked. It warns of a
    missing or empty file.
    """
    using = [each for each in needs.transports if each.library == "mooncake" or each.protocol == "ascend"]
    user = next((each.user for each in using if each.protocol != "tcp"), None)
    if not user:
        yield skip(say("the launch uses no transport that reads /etc/hccn.conf"))
    elif conf.addresses:
        yield ok(say("/etc/hccn.conf holds {addresses:plural address}", addresses=conf.addresses))
    elif conf.kind is None:
        yield NO_CONF(user=user)
    else:
        yield NO_ADDRESS(user=user, case="" if conf.kind == "file" else "no-file")
