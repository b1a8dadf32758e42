"""Read the health of MetaX cards through libmxsml, which creates no context. A call that fails leaves its item None."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char, c_float, c_int, c_uint
from typing import Any

MOST_CARDS, MOST_DIES, PORTS, MOST_EVENTS = 64, 8, 7, 32
VIRTUAL_FUNCTION = 2
HOTSPOT, BOARD_CORE = 0, 3
AER_UNCORRECTABLE = 0
OVER_METAXLINK = 5


class DeviceInfo(ctypes.Structure):
    _fields_ = (
        ("device", c_uint),
        ("type", c_uint),
        ("address", c_char * 32),
        ("gpu", c_uint),
        ("node", c_uint),
        ("uuid", c_char * 96),
        ("brand", c_uint),
        ("mode", c_uint),
        ("name", c_char * 32),
    )


class LinkInfo(ctypes.Structure):
    _fields_ = (("speeds", c_float * PORTS), ("widths", c_uint * PORTS))


class LinkErrors(ctypes.Structure):
    _fields_ = (("correctable", c_int), ("uncorrectable", c_int))


class PcieInfo(ctypes.Structure):
    _fields_ = (("speed", c_float), ("width", c_uint))


class PcieEvent(ctypes.Structure):
    _fields_ = (("bit", c_int), ("count", c_uint), ("first", c_char * 20), ("name", c_char * 64))


class EccCounts(ctypes.Structure):
    _fields_ = tuple((name, c_uint) for name in ("sram_ce", "sram_ue", "dram_ce", "dram_ue", "retired_pages"))


class Device:
    def __init__(self, library: ctypes.CDLL, index: int) -> None:
        self.library, self.index = library, index

    def call(self, name: str, *arguments: Any) -> bool:
        """Whether this release has the call, and it succeeded."""
        function = getattr(self.library, "mxSmlGet" + name, None)
        return function is not None and function(self.index, *arguments) == 0

    def get(self, name: str, kind: Any, *arguments: int) -> Any:
        answer = kind()
        return answer if self.call(name, *arguments, byref(answer)) else None

    def number(self, name: str, *arguments: int) -> int | None:
        answer = self.get(name, c_int, *arguments)
        return None if answer is None else int(answer.value)

    def of_dies(self, name: str, kind: Any, *arguments: int) -> list[Any]:
        """The answer of each die. An older release answers only for the whole card."""
        dies = range(min(self.number("DeviceDieCount") or 0, MOST_DIES))
        answers = [answer for die in dies if (answer := self.get("Die" + name, kind, die, *arguments)) is not None]
        if answers:
            return answers
        whole = self.get(name, kind, *arguments)
        return [] if whole is None else [whole]


def links(device: Device) -> dict[str, Any]:
    info = device.get("MetaXLinkInfo", LinkInfo)
    state, text = c_uint(), ctypes.create_string_buffer(128)
    has_state = device.call("MetaXLinkState", byref(state), text, byref(c_uint(len(text))))
    ports, errors = (c_uint * PORTS)(), (LinkErrors * PORTS)()
    has_ports = device.call("MetaXLinkPortState", ports, byref(c_uint(PORTS)))
    has_errors = device.call("MetaXLinkAer", byref(c_uint(PORTS)), errors)
    return {
        "link_state": state.value if has_state else None,
        "link_widths": list(info.widths) if info else None,
        "port_states": list(ports) if has_ports else None,
        "link_errors": [port.uncorrectable for port in errors] if has_errors else None,
    }


def pcie(device: Device) -> dict[str, Any]:
    now, most = device.get("PcieInfo", PcieInfo), device.get("PcieMaxLinkInfo", PcieInfo)
    events, count = (PcieEvent * MOST_EVENTS)(), c_uint(MOST_EVENTS)
    has_events = device.call("PciEventInfo", AER_UNCORRECTABLE, events, byref(count))
    return {
        "pcie_width": now.width if now else None,
        "pcie_most": most.width if most else None,
        "pcie_errors": sum(event.count for event in events[: count.value]) if has_events else None,
    }


def chip(device: Device) -> dict[str, Any]:
    def celsius(sensor: int) -> float | None:
        return max((each.value / 100 for each in device.of_dies("TemperatureInfo", c_int, sensor)), default=None)

    counts = device.of_dies("TotalEccErrors", EccCounts)
    return {
        "ecc_errors": sum(die.sram_ue + die.dram_ue for die in counts) if counts else None,
        "hotspot": celsius(HOTSPOT),
        "board": celsius(BOARD_CORE),
    }


def run(say: Callable[..., None], library: str) -> None:
    try:
        mxsml = ctypes.CDLL(library)
        status = mxsml.mxSmlInit()
    except (OSError, AttributeError) as error:
        say(refused=str(error))
        return
    if status:
        say(refused=f"mxSmlInit() = {status}")
        return
    devices = {}
    for index in range(min(mxsml.mxSmlGetDeviceCount(), MOST_CARDS)):
        device = Device(mxsml, index)
        info = device.get("DeviceInfo", DeviceInfo)
        if info and info.mode != VIRTUAL_FUNCTION:  # its links and sensors are the physical function's
            devices[info.address.decode(errors="replace").lower()] = device
    for address, device in devices.items():
        paths = {name: device.number("DeviceTopology", other.index) for name, other in devices.items()}
        peers = [name for name, path in paths.items() if path == OVER_METAXLINK]
        is_mapped = any(path is not None for path in paths.values())
        say(address=address, peers=peers if is_mapped else None, **links(device), **pcie(device), **chip(device))
