"""MetaX, and its rebrand with `ht-smi` and /dev/htcd."""

import re
from collections.abc import Mapping, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts.vendors import mx_smi, mxsml
from mxpreflight.facts.vendors.base import (
    PCI,
    Card,
    CardHealth,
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
    unanswered,
)
from mxpreflight.facts.vendors.visibility import choice
from mxpreflight.host import Host, which
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.text import MIB
from mxpreflight.trouble import Trouble

VENDOR_ID = "0x9999"
UNASSIGNED = "Sysfs File Unaccessible"


class MetaX(Vendor):
    name = "metax"
    title = say("MetaX")
    collective = "MCCL"
    visibility = ("CUDA_VISIBLE_DEVICES", "MACA_VISIBLE_DEVICES")
    container_flags = ("--device=/dev/mxcd", "--device=/dev/dri")
    load_driver = say(
        "On the host, run `modprobe metax`, or install the MetaX driver package; then recreate the container"
    )
    idle_memory = 900 * MIB
    exclusive_unless = "MACA_MPS_MODE"
    pin_share = 0.5
    resources = "metax-tech.com/"

    def evidence(self, host: Host, env: Environment) -> Evidence:
        nodes = any(host.kind(path) == "device" for path in ("/dev/mxcd", "/dev/htcd"))
        software = "MACA_PATH" in env or host.kind("/opt/maca") == "folder"
        return Evidence(nodes=nodes, software=software, bus=not nodes and bool(on_bus(host, VENDOR_ID)))

    def devices(self, host: Host) -> Devices:
        addresses = on_bus(host, VENDOR_ID)
        control = node(host, "/dev/htcd" if host.kind("/dev/htcd") else "/dev/mxcd")
        renders = _assigned(host, addresses).values() or [path for path in _dri(host) if "renderD" in path]
        nodes = [node(host, path, "--device=/dev/dri") for path in renders]
        if not nodes and not _slice_minors(host):
            nodes = [DeviceNode("/dev/dri/renderD*", "--device=/dev/dri", present=False)]
        loaded = control.present or any(host.kind(f"{PCI}/{address}/drm") for address in addresses)
        loaded = loaded or bool(host.kind("/sys/module/metax"))
        return Devices(on_bus=addresses, driver_loaded=loaded, nodes=(control, *nodes))

    def cards(self, host: Host, env: Environment, python: FindPython | None = None) -> Cards:
        tool, path = _find_tool(host, env)
        listing = host.start([path, "-L"], env.known())
        answer = host.run([path], env.known())
        if "No available devices were discovered" in answer.out + answer.err:
            return Cards(cards=(), tool=tool, driver=None, output=answer.out).refused(Trouble("none-available"))
        table = mx_smi.parse_table(answer.out)
        if answer.trouble and not table.rows:
            raise unanswered(tool, answer)
        if not table.rows or "MOFFETT" in answer.out:
            raise Unknown(say("{tool} printed no table of MetaX cards that mxpreflight can read", tool=tool))
        rows = _merged(table.rows, mx_smi.parse_listing(listing().out))
        assigned = _assigned(host, [row.address for row in rows])
        if assigned:
            ours = [row for row in rows if row.address in assigned]
        else:
            ours = [row for row in rows if UNASSIGNED not in row.state]
        cards = tuple(card for row in ours for card in _cards_of(row, table, _slice_minors(host), tool))
        return Cards(cards=cards, tool=tool, driver=table.driver, elsewhere=len(rows) - len(ours), output=answer.out)

    def given(self, host: Host, cards: Sequence[Card]) -> Sequence[Card]:
        if any(card.sliced for card in cards):
            raise Unknown(say("which slices of the cards the container will have is not known"))
        assigned = _assigned(host, [card.address for card in cards])
        if not assigned and any("renderD" in path for path in _dri(host)):
            raise Unknown(say("sysfs does not say which cards the container's render nodes belong to"))
        return [card for card in cards if card.address in assigned]

    def gpudirect(self, host: Host) -> GpuDirect:
        for path in (f"/sys/class/{folder}/mxcd/layout/properties" for folder in ("mxcd", "metax")):
            if found := re.search(r"^\s*peer_mem\s+([01])\s*$", host.value(path) or "", re.MULTILINE):
                return GpuDirect(PeerPath.of(found[1] == "1", "metax", "metax", value=found[1]))
        raise Unknown(say("the MetaX driver shows no peer_mem in /sys/class/mxcd/mxcd/layout/properties"))

    def health(self, host: Host, env: Environment) -> Mapping[str, CardHealth]:
        return mxsml.health(host, env)

    def visible(self, cards: Sequence[Card], env: Environment) -> Visible:
        views = []
        for name in (name for name in self.visibility if name in env):
            if re.fullmatch(r"[Ss]\d+(,[Ss]\d+)*", env[name].replace(" ", "")):
                raise Unknown(say("{name} names sockets, and which cards those hold is not known", name=name))
            views.append(choice(cards, env[name]).view(f"{name}={env[name]}", len(cards)))
        if len(views) == 2 and views[0].cards != views[1].cards:
            view = views[1].flawed("disagreement", len(cards), other=views[0].setting, remedy="alone")
            return view.in_doubt(say("which of the two variables wins is not documented"))
        return views[0] if views else Visible(tuple(cards))


def _find_tool(host: Host, env: Environment) -> tuple[str, str]:
    """Its name and its path."""
    tools = ("ht-smi", "mx-smi") if host.kind("/dev/htcd") else ("mx-smi", "ht-smi")
    for tool in tools:
        if path := which(host, tool, search_path(env.known(), "/opt/mxdriver/bin")):
            return tool, path
    why = say("{tool} is neither on PATH nor in /opt/mxdriver/bin, so the cards were not examined", tool=tools[0])
    raise Unknown(why)


def _dri(host: Host) -> list[str]:
    return [f"/dev/dri/{name}" for name in host.names("/dev/dri")]


def _assigned(host: Host, addresses: Sequence[str]) -> dict[str, str]:
    """The cards whose render node is in this container."""
    return {
        address: f"/dev/dri/{name}"
        for address in addresses
        for name in host.names(f"{PCI}/{address}/drm")
        if name.startswith("renderD") and name in host.names("/dev/dri")
    }


def _slice_minors(host: Host) -> set[int]:
    return {int(name[4:]) for name in host.names("/dev") if re.fullmatch(r"sgpu\d+", name)}


def _merged(table: Sequence[mx_smi.MxRow], listing: Sequence[mx_smi.MxRow]) -> list[mx_smi.MxRow]:
    """The table has the memory. The listing has the UUID, the reason for a state, and cards that the table omits."""
    rows = {row.number: row for row in listing}
    for row in table:
        listed = rows.get(row.number, row)
        state = row.state if row.state.startswith("Not") and not listed.state.startswith("Not") else listed.state
        rows[row.number] = row._replace(state=state, uuid=listed.uuid, sliced=row.sliced or listed.sliced)
    # Physical functions are numbered from 100, and the runtime does not count them.
    return [row for number, row in sorted(rows.items()) if number < 100]


def _cards_of(row: mx_smi.MxRow, table: mx_smi.MxTable, minors: set[int], tool: str) -> list[Card]:
    """A whole card, or those of its slices whose node is here."""
    held = [(part, process) for card, part, process in table.processes if card == row.number]
    whole = Card(
        index=row.number,
        address=row.address,
        name=row.name,
        total=row.total,
        used=row.used,
        uuid=row.uuid,
        sliced=row.sliced,
    )
    if row.state.startswith("Not Available"):
        whole = whole.unusable(Trouble("unavailable", state=row.state, remedy="metax", tool=tool, address=row.address))
    slices = [
        whole._replace(
            name=f"{row.name} sGPU",
            total=part.total,
            used=part.used,
            processes=tuple(process for number, process in held if number == part.number),
            sliced=True,
        )
        for part in table.slices
        if part.card == row.number and part.minor in minors
    ]
    return slices or [whole._replace(processes=tuple(process for _, process in held))]
