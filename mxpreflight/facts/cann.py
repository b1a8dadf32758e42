"""Ascend's software stack: the CANN toolkit in the image, and the driver's files from the host."""

import re

from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Cards, Vendor
from mxpreflight.facts.launch_doubts import loader_doubt, purpose_doubt
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.vendors.ascend import DRIVER, DRIVER_MOUNT, HOME, Ascend, is_950
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

HAL = "libascend_hal.so"
TOOLKIT_LIBRARIES = ("libascendcl.so", "libhccl.so")
LINE = r"V\d+R\d+C\d+"


class CannRelease(NamedTuple):
    """A version file. A line, such as V100R001C21, is Huawei's own name for a release train, and has no order."""

    version: str
    line: str | None
    compatible: frozenset[str]  # the lines that it names


class Cann(NamedTuple):
    toolkit: CannRelease | None  # the active one
    driver: CannRelease | None
    set_env: str | None  # the script that activates the toolkit
    atb_set_env: str | None
    driver_folder: str | None  # where the host's libraries are mounted
    driver_mount: str  # the container flag that mounts them
    unfound: tuple[str, ...]  # the toolkit's libraries that the loader would not find
    hal: str | None  # the driver's library that it would find; None for the toolkit's stand-in
    lacks_atb: bool
    atb_doubt: str | None = None  # why these chips may do without it
    loader_doubt: str | None = None  # why the launch may find a library that is not found now
    purpose_doubt: str | None = None  # why it may need none


class Hccn(NamedTuple):
    """/etc/hccn.conf, which holds the addresses of the chips' own network ports."""

    kind: str | None  # as `Host.kind` gives it
    addresses: int


def parse_release(text: str) -> CannRelease | None:
    pairs = (line.partition("=") for line in text.removeprefix("\ufeff").splitlines())
    fields = {key.strip().lower(): value.strip() for key, _, value in pairs}
    if not fields.get("version"):
        return None
    own = re.search(LINE, fields.get("innerversion", ""))
    compatible = frozenset(re.findall(LINE, fields.get("compatible_version", "")))
    return CannRelease(version=fields["version"], line=own[0] if own else None, compatible=compatible)


def _require_ascend(vendor: Vendor) -> None:
    if not isinstance(vendor, Ascend):
        raise Skip(say("the cards are not Ascend chips"))


@fact
def cann(vendor: Vendor, host: Host, invocation: Invocation, facts: Facts) -> Cann:
    _require_ascend(vendor)
    libraries = facts.get(Libraries)
    found = {name: libraries.find_known(name) for name in (*TOOLKIT_LIBRARIES, HAL, "libatb.so")}
    roots = _toolkit_roots(host, invocation, found["libascendcl.so"])
    scripts = [f"{root.removesuffix('/latest')}/set_env.sh" for root in roots]
    folders = [f"{DRIVER}/lib64/driver", f"{DRIVER}/lib64"]
    hal = found[HAL]
    cards = None if found["libatb.so"] else facts.find(Cards)
    chips = cards.cards if cards else ()
    # Ascend 950 does without ATB, and so does the 310P in later releases of vllm-ascend.
    lacks_atb = not (found["libatb.so"] or host.kind("/dev/uburma") or any(map(is_950, chips)))
    on_910 = any("910" in chip.name for chip in chips)
    return Cann(
        toolkit=_toolkit(host, roots),
        driver=parse_release(host.value(f"{DRIVER}/version.info") or ""),
        set_env=next(filter(host.kind, scripts), None),
        atb_set_env=next(filter(host.kind, [f"{HOME}/nnal/atb/set_env.sh"]), None),
        driver_folder=next((folder for folder in folders if host.kind(f"{folder}/{HAL}") == "file"), None),
        driver_mount=DRIVER_MOUNT,
        unfound=tuple(name for name in TOOLKIT_LIBRARIES if not found[name]),
        hal=None if hal and re.search("/(devlib|stub)/", hal) else hal,
        lacks_atb=lacks_atb,
        atb_doubt=say("only Ascend 910 chips are known to need it") if lacks_atb and not on_910 else None,
        loader_doubt=loader_doubt(facts, "libascend"),
        purpose_doubt=purpose_doubt(facts),
    )


def _toolkit_roots(host: Host, invocation: Invocation, runtime: str | None) -> list[str]:
    """The active toolkit first: the default place can hold an older one."""
    env = invocation.env.known()
    named = [env.get(name, "").rstrip("/") for name in ("ASCEND_HOME_PATH", "ASCEND_TOOLKIT_HOME")]
    loaded = re.sub(r"(/\w+-linux)?/lib64/+[^/]+$", "", runtime or "")
    numbered = [f"{HOME}/{name}" for name in reversed(host.names(HOME)) if name.startswith("cann-")]
    roots = [*named, loaded, f"{HOME}/cann", f"{HOME}/ascend-toolkit/latest", *numbered]
    return [root for root in dict.fromkeys(roots) if root and host.kind(root) == "folder"]


def _toolkit(host: Host, roots: list[str]) -> CannRelease | None:
    for root in roots:
        for folder in (name for name in host.names(root) if name.endswith("-linux")):
            if release := parse_release(host.value(f"{root}/{folder}/ascend_toolkit_install.info") or ""):
                return release
    return None


@fact
def hccn(vendor: Vendor, host: Host) -> Hccn:
    _require_ascend(vendor)
    kind = host.kind("/etc/hccn.conf")
    text = host.read("/etc/hccn.conf") if kind == "file" else ""
    addresses = re.findall(r"^\ufeff?[ \t]*\w*address_\d+[ \t]*=[ \t]*\S", text, re.MULTILINE | re.IGNORECASE)
    return Hccn(kind=kind, addresses=len(addresses))
