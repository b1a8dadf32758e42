"""The health of MetaX cards, from what the probe of libmxsml said. The limits are those of MetaX's own exporter."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.vendors.base import tool_variables, unanswered
from mxpreflight.facts.vendors.records import CardHealth
from mxpreflight.host import Host, probe
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

Record = Mapping[str, Any]

LIBRARIES = ("/opt/mxdriver/lib/libmxsml.so", "/opt/maca/lib/libmxsml.so", "/opt/mxn100/lib/libmxsml.so")
SECONDS = 5
FULL_WIDTH, HOT = 16, 100
DISABLED_BY = {1: "tool", 4: "training"}  # a virtual function, or the number of cards, disables it by design
PORT_DOWN = (2, 3, 4)


def health(host: Host, env: Environment) -> dict[str, CardHealth]:
    try:
        library = next((path for path in LIBRARIES if host.kind(path) == "file"), None)
        if not library:
            raise Skip(say("libmxsml.so is not in /opt/mxdriver/lib or /opt/maca/lib"))
        answer = probe(host, "mxsml", {"library": library}, env=tool_variables(env), seconds=SECONDS)
    except (Unknown, OSError) as error:  # as from a snapshot that was taken without it
        raise Skip(say("libmxsml.so was not asked: {error}", error=error)) from None
    if answer.trouble:
        raise unanswered("libmxsml.so", answer)
    for record in answer.records:
        if "refused" in record:
            raise Skip(say("libmxsml.so does not start here ({said})", said=record["refused"]))
    return {record["address"]: _card(record) for record in answer.records if "peers" in record}


def _card(record: Record) -> CardHealth:
    readings = {
        say("uncorrectable memory errors"): record["ecc_errors"] is not None,
        say("uncorrectable PCIe errors"): record["pcie_errors"] is not None,
        say("heat"): record["hotspot"] is not None or record["board"] is not None,
        say("PCIe width"): bool(record["pcie_width"] and record["pcie_most"]),
    }
    return CardHealth(
        examined=tuple(name for name, is_read in readings.items() if is_read),
        troubles=tuple(_troubles(record)),
        links=sum(width > 0 for width in record["link_widths"] or ()),
        link_trouble=_link_trouble(record),
        peers=None if record["peers"] is None else frozenset(record["peers"]),
    )


def _troubles(record: Record) -> Iterator[Trouble]:
    if record["ecc_errors"]:
        yield Trouble("memory-errors", errors=record["ecc_errors"])
    if record["pcie_errors"]:
        yield Trouble("pcie-errors", errors=record["pcie_errors"])
    hottest = max(record["hotspot"] or 0, record["board"] or 0)
    if hottest > HOT:
        yield Trouble("hot", degrees=hottest, limit=HOT)
    # Never the speed: an idle card lowers that by design.
    if 0 < (record["pcie_width"] or 0) < (record["pcie_most"] or 0):
        yield Trouble("narrow-pcie", width=record["pcie_width"], most=record["pcie_most"])


def _link_trouble(record: Record) -> Trouble | None:
    """The worst sign only, since one bad link shows them all."""
    if record["link_state"] in DISABLED_BY:
        return Trouble("disabled", case=DISABLED_BY[record["link_state"]], remedy=DISABLED_BY[record["link_state"]])
    widths, states, errors = (
        dict(enumerate(record[name] or (), start=1)) for name in ("link_widths", "port_states", "link_errors")
    )
    in_use = [port for port, width in widths.items() if width]  # a port with nothing plugged in is down too
    if down := [port for port in in_use if states.get(port) in PORT_DOWN]:
        return Trouble("down", ports=down, count=len(down))
    if narrow := [port for port in in_use if widths[port] < FULL_WIDTH]:
        return Trouble("narrow", ports=narrow, count=len(narrow), width=min(widths[port] for port in narrow))
    if faulty := [port for port, count in errors.items() if count > 0]:
        return Trouble("errors", ports=faulty, count=len(faulty), errors=sum(errors[port] for port in faulty))
    return None
