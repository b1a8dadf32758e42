"""What should be the same on every node, taken from a report's `facts`. What differs by nature is left out here."""

import functools
from collections import Counter
from collections.abc import Mapping
from typing import Any

from mxpreflight.cluster import command
from mxpreflight.messages import say
from mxpreflight.text import GIB

Value = str | int | None  # a number is compared with some tolerance; None is not compared on this node
Traits = tuple[tuple[str, Value], ...]  # each subject, with its value
Facts = Mapping[str, Any]

SYSTEM = {"kernel": say("kernel"), "machine": say("architecture"), "os": say("distribution")}
LIMITS = {"memlock": "memlock", "open_files": say("open files"), "shm_total": "/dev/shm", "pids": "pids"}
MEMORY = {"total": say("host memory"), "limit": say("memory limit")}
COUNTS = ("open files", "pids")  # verbatim; every other number is bytes
OWN_VARIABLES = ("_IP", "_ADDR", "_HOSTNAME", "_HOSTID", "_COMM_ID", "_BIND_ADDRESS", "_DEBUG_FILE", "_LOG_FILE")


def of(facts: Facts, *, no_accelerator: bool) -> dict[str, Traits]:
    found = _accelerator(facts.get("accelerator") or {})
    if no_accelerator:
        found = {"cards": ((say("cards"), say("none")),), "driver": ((say("driver"), None),), "sdk": (("SDK", None),)}
    if system := facts.get("system"):
        found["system"] = tuple([(name, str(system[key])) for key, name in SYSTEM.items() if system.get(key)])
    if "packages" in facts:
        python = str(facts["python"]) if facts.get("python") else None
        found["packages"] = (*_listed(facts["packages"]), ("Python", python))
    for key, names in (("limits", LIMITS), ("memory", MEMORY)):
        if amounts := facts.get(key):
            found[key] = tuple([(name, _amount(amounts[field])) for field, name in names.items() if field in amounts])
    if "variables" in facts:
        variables = _listed(facts["variables"])
        found["variables"] = tuple([item for item in variables if not item[0].endswith(OWN_VARIABLES)])
    if facts.get("model_files"):
        found["model"] = _listed(facts["model_files"], say("{value} bytes"))
    if facts.get("command") or facts.get("launch"):
        found["launch"] = command.as_typed(facts.get("command") or [], facts.get("launch") or {})
    if "settings" in (facts.get("launch") or {}):
        found["settings"] = command.as_understood(facts["launch"])
    return found | _network(facts)


def _amount(value: Any) -> Value:
    return say("unlimited") if value is None else int(float(value))


def _listed(values: Mapping[str, Any], template: str = "") -> tuple[tuple[str, str], ...]:
    return _worded(tuple(values), tuple(values.values()), template)


@functools.lru_cache(maxsize=64)  # most nodes are alike
def _worded(names: tuple[str, ...], values: tuple[Any, ...], template: str) -> tuple[tuple[str, str], ...]:
    texts = [say(template, value=value) if template else str(value) for value in values]
    return tuple(zip(names, texts, strict=True))


def _accelerator(accelerator: Facts) -> dict[str, Traits]:
    found: dict[str, Traits] = {}
    for key, subject in (("driver", say("driver")), ("sdk", "SDK")):
        if accelerator.get(key):
            found[key] = ((subject, str(accelerator[key])),)
    if "cards" in accelerator:
        cards = [(card["name"], card.get("memory_total"), card.get("available", True)) for card in accelerator["cards"]]
        found["cards"] = ((say("cards"), _cards(tuple(cards))),)
    return found


@functools.lru_cache(maxsize=64)
def _cards(cards: tuple[tuple[str, int | None, bool], ...]) -> str:
    kinds = Counter(
        f"{name}{f' {total / GIB:.0f} GiB' if total else ''}" if available else say("unavailable")
        for name, total, available in cards
    )
    counted = [say("{count} x {card}", count=count, card=kind) for kind, count in sorted(kinds.items())]
    return say("{cards:join  + }", cards=counted) if counted else say("none")


def port_name(port: Facts) -> str:
    return str(port["device"]) if port.get("port", 1) == 1 else f"{port['device']}:{port['port']}"


@functools.lru_cache(maxsize=64)
def _active(rate: int | None, link_layer: str | None) -> str:
    if rate:
        return say("active at {rate:g} Gb/s on {link_layer}", rate=rate / 1e9, link_layer=link_layer)
    return say("active on {link_layer}", link_layer=link_layer)


@functools.lru_cache(maxsize=64)
def _gid(index: int | None) -> str:
    return say("GID table empty") if index is None else say("GID index {index}", index=index)


def _network(facts: Facts) -> dict[str, Traits]:
    """`ports`, `gid` and `mtu` each begin with one entry for each RDMA port, in the same order."""
    states: list[tuple[str, Value]] = []
    gids: list[tuple[str, Value]] = []
    mtus: list[tuple[str, Value]] = []
    covered = {"lo"}
    for port in facts.get("rdma", ()):
        name, state, active = port_name(port), port["state"], port["state"].startswith("ACTIVE")
        # A port that is down still shows a rate and its GIDs.
        states.append((name, _active(port.get("rate"), port.get("link_layer")) if active else state.lower()))
        roce = active and port.get("link_layer") == "Ethernet"
        gids.append((name, _gid(port.get("gid_index")) if roce else None))
        mtus.append((name, f"MTU {port['mtu']}" if active and port.get("mtu") else None))
        covered.add(port.get("interface"))
    for interface in facts.get("interfaces", ()):
        # The host's ends of containers' links come and go, and have only link-local addresses.
        if interface["name"] not in covered and interface.get("up") and interface.get("mtu"):
            routable = any(not address.startswith("fe80:") for address in interface.get("addresses", ()))
            mtus += [(str(interface["name"]), f"MTU {interface['mtu']}")] * routable
    found = {"ports": tuple(states), "gid": tuple(gids)} if "rdma" in facts else {}
    return found | ({"mtu": tuple(mtus)} if "rdma" in facts or "interfaces" in facts else {})
