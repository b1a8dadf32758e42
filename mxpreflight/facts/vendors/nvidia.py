"""NVIDIA."""

import re
from collections.abc import Mapping, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts.vendors import nvml
from mxpreflight.facts.vendors.base import (
    Card,
    Cards,
    DeviceNode,
    Devices,
    Evidence,
    FindPython,
    GpuDirect,
    PeerPath,
    Vendor,
    Visible,
    node,
    on_bus,
    search_path,
)
from mxpreflight.facts.vendors.visibility import choice
from mxpreflight.host import TOOL_SECONDS, Host, probe, system, which
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.text import GIB, numbers

VENDOR_ID = "0x10de"
DISPLAY = ("0x03",)  # NVSwitches and the cards' audio functions have the same vendor
NVSWITCH = ("0x0680",)
BANNER = "/proc/driver/nvidia/version"
PEERMEM = (
    "/sys/module/nvidia_peermem/version",
    "/sys/kernel/mm/memory_peers/nv_mem/version",
    "/sys/kernel/mm/memory_peers/nv_mem_nc/version",
)


class Nvidia(Vendor):
    name = "nvidia"
    title = "NVIDIA"
    collective = "NCCL"
    visibility = ("CUDA_VISIBLE_DEVICES",)
    container_flags = (nvml.GPUS,)
    load_driver = say("On the host, run `modprobe nvidia`, or install the NVIDIA driver; then recreate the container")
    idle_memory = GIB  # older drivers count their own reserve as used
    drives_consoles = True
    resources = "nvidia.com/"

    def evidence(self, host: Host, env: Environment) -> Evidence:
        # Only the driver counts as software: CUDA and its variables are in many an image that runs on a CPU.
        nodes = host.kind("/dev/nvidiactl") == "device" or _under_wsl(host)
        bus = not nodes and bool(on_bus(host, VENDOR_ID, DISPLAY))
        return Evidence(nodes=nodes, software=bool(kernel_driver(host)), bus=bus)

    def devices(self, host: Host) -> Devices:
        if _under_wsl(host):
            return Devices(on_bus=(), driver_loaded=True, nodes=(node(host, "/dev/dxg", nvml.GPUS),))
        jetson = host.kind("/dev/nvmap") == "device"
        controls = ["/dev/nvidiactl"] if jetson else ["/dev/nvidiactl", "/dev/nvidia-uvm"]
        cards = [f"/dev/{name}" for name in host.names("/dev") if re.fullmatch(r"nvidia\d+", name)]
        nodes = [node(host, path, nvml.GPUS) for path in (*controls, *cards)]
        if not cards:
            nodes.append(DeviceNode("/dev/nvidia[0-9]*", nvml.GPUS, present=False))
        loaded = nodes[0].present or bool(kernel_driver(host))
        # On a host, this program makes the nodes at their first use.
        if loaded and not host.is_described and host.kind("/usr/bin/nvidia-modprobe"):
            nodes = [each for each in nodes if each.present]
        if not nodes:
            raise Unknown(say("the NVIDIA device nodes are made at their first use, and there has been none"))
        return Devices(on_bus=on_bus(host, VENDOR_ID, DISPLAY), driver_loaded=loaded, nodes=tuple(nodes))

    def cards(self, host: Host, env: Environment, python: FindPython | None = None) -> Cards:
        known = env.known()
        answer = probe(host, "nvml", {}, env=known, seconds=TOOL_SECONDS)
        unbound = [{"no_binding": True}]
        if answer.records == unbound:
            servers_own = python() if python else which(host, "python3", search_path(known))
            if servers_own:
                answer = probe(host, "nvml", {}, env=known, seconds=TOOL_SECONDS, python=servers_own)
        if answer.records == unbound:
            why = say("the cards were not examined, because NVML's binding is missing: `pip install nvidia-ml-py`")
            raise Unknown(why)
        return nvml.read(answer, known)

    def visible(self, cards: Sequence[Card], env: Environment) -> Visible:
        name = self.visibility[0]
        if name not in env:
            return Visible(tuple(cards)).in_doubt(_numbering_doubt(cards, env))
        setting = f"{name}={env[name]}"
        if env[name].lstrip().startswith(("GPU-", "MIG-")):
            return _by_uuid(cards, setting, env[name])
        view = _by_number(cards, setting, env[name])
        if not view.cards and not any(card.sliced for card in cards):
            return view  # no order of the cards would leave one
        return view.in_doubt(_numbering_doubt(cards, env))

    def bus_order(self, cards: Sequence[Card]) -> Mapping[str, str]:
        return {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"} if len({card.name for card in cards}) > 1 else {}

    def given(self, host: Host, cards: Sequence[Card]) -> Sequence[Card]:
        """A node's number is not its card's, so only all of them or none can be told."""
        nodes = [name for name in host.names("/dev") if re.fullmatch(r"nvidia\d+", name)]
        if 0 < len(nodes) < len(cards):
            raise Unknown(say("which cards the container's device nodes belong to is not known"))
        return cards if nodes else ()

    def has_link_switch(self, host: Host) -> bool:
        return bool(on_bus(host, VENDOR_ID, NVSWITCH))

    def gpudirect(self, host: Host) -> GpuDirect:
        if any(host.kind(path) for path in PEERMEM):
            peermem = PeerPath.of(True, "peermem-loaded", "peermem")
        elif host.kind("/sys/module/nvidia"):
            peermem = PeerPath.of(False, "peermem-absent", "peermem")
        else:
            peermem = PeerPath.of(None, "peermem-unseen", "peermem")
        return GpuDirect(peermem, _dmabuf(host))


def _by_uuid(cards: Sequence[Card], setting: str, value: str) -> Visible:
    chosen = choice(cards, value)
    if chosen.bad_entry is None:
        return Visible(chosen.cards, setting)
    if any(card.sliced for card in cards):
        why = say("{setting} does not name MIG instances by the UUIDs that NVML lists for them", setting=setting)
        raise Unknown(why)
    if chosen.repeated:
        return Visible((), setting).flawed("repeated", len(cards), entry=chosen.bad_entry, case="cuda")
    return Visible(chosen.cards, setting).flawed("no-such-card", len(cards), entry=chosen.bad_entry, case="uuid")


def _by_number(cards: Sequence[Card], setting: str, value: str) -> Visible:
    # CUDA reads each entry's leading digits, so `0 1` and `0-3` both mean card 0.
    read_as = re.sub(r"(^|,)\s*\+?(\d+)[^,]*", r"\1\2", value)
    chosen = choice(cards, read_as)
    if chosen.repeated:
        return Visible((), setting).flawed("repeated", len(cards), entry=chosen.bad_entry, case="cuda")
    if chosen.bad_entry is None and choice(cards, value).bad_entry is not None:
        return Visible(chosen.cards, setting).flawed("misread", len(cards), read_as=read_as)
    return chosen.view(setting, len(cards))


def _numbering_doubt(cards: Sequence[Card], env: Environment) -> str | None:
    """Why CUDA's numbers may not be NVML's, which go by the bus."""
    if any(card.sliced for card in cards):
        return say("CUDA numbers MIG instances in its own way")
    models = {card.name for card in cards if card.uuid}
    if len(models) > 1 and env.known().get("CUDA_DEVICE_ORDER") != "PCI_BUS_ID":
        return say("CUDA puts the fastest of mixed cards first")
    return None


def kernel_driver(host: Host) -> str | None:
    """The version of the kernel module, which a container sees even without the cards."""
    found = re.search(r"\b\d{3,4}\.\d+(?:\.\d+)?\b", (host.value(BANNER) or "").partition("\n")[0])
    return found[0] if found else host.value("/sys/module/nvidia/version")


def _under_wsl(host: Host) -> bool:
    # /dev/dxg is there whoever made the card. NVML is in the first place on the host, in the second in a container.
    places = ("/usr/lib/wsl/lib", "/usr/lib/x86_64-linux-gnu")
    return host.kind("/dev/dxg") == "device" and any(host.kind(f"{place}/libnvidia-ml.so.1") for place in places)


def _dmabuf(host: Host) -> PeerPath:
    """The open module implies the other two conditions: Turing or newer, and CUDA 11.7."""
    banner, kernel = host.value(BANNER) or "", host.ask(system.identity)["kernel"]
    if "Kernel Module" not in banner:
        return PeerPath.of(None, "module-unseen", "dmabuf", file=BANNER)
    if "Open Kernel Module" not in banner:
        return PeerPath.of(False, "module-proprietary", "dmabuf")
    if numbers(kernel, 2) < (5, 12):
        return PeerPath.of(None, "kernel-old", "dmabuf", kernel=kernel)
    return PeerPath.of(True, "module-open", "dmabuf", kernel=kernel)
