"""Huawei Ascend. Its runtime counts chips, so each chip is a card here."""

import re
from collections.abc import Mapping, Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.vendors import hccn_tool, npu_smi
from mxpreflight.facts.vendors.base import (
    PCI,
    Card,
    Cards,
    ChipPort,
    DeviceNode,
    Devices,
    Evidence,
    FindPython,
    GpuDirect,
    Vendor,
    Visible,
    node,
    on_bus,
    search_path,
    unanswered,
)
from mxpreflight.host import Host, which
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.text import MIB
from mxpreflight.trouble import Trouble

HOME = "/usr/local/Ascend"
DRIVER = f"{HOME}/driver"
DRIVER_MOUNT = f"-v {DRIVER}:{DRIVER}:ro"
CHIP_FLAG = "--device=/dev/davinci0"
NEED_SVM = ("0xd500", "0xd801", "0xd802", "0xd803")  # Ascend 950 does without /dev/devmm_svm
IDLE_950 = 7000 * MIB  # 4,764 to 6,711 have been seen


class Ascend(Vendor):
    name = "ascend"
    title = say("Ascend")
    collective = "HCCL"
    visibility = ("ASCEND_RT_VISIBLE_DEVICES",)
    container_flags = (
        CHIP_FLAG,
        "--device=/dev/davinci_manager",
        "--device=/dev/devmm_svm",
        "--device=/dev/hisi_hdc",
        DRIVER_MOUNT,
    )
    load_driver = say(
        "On the host, install the Ascend HDK driver, again after a kernel update; then recreate the container"
    )
    idle_memory = 3700 * MIB
    resources = "huawei.com/"
    has_own_ports = True
    hidden_memory = 2795 * MIB  # on a chip of 64 GiB, servers log a total of 61.27

    def evidence(self, host: Host, env: Environment) -> Evidence:
        nodes = host.kind("/dev/davinci_manager") == "device" or bool(_chip_nodes(host))
        software = "ASCEND_HOME_PATH" in env or host.kind(HOME) == "folder"
        return Evidence(nodes=nodes, software=software, bus=not nodes and bool(_on_bus(host)))

    def devices(self, host: Host) -> Devices:
        models = _on_bus(host)
        needed = ["/dev/davinci_manager"]
        if any(model in NEED_SVM for model in models.values()):
            needed.append("/dev/devmm_svm")
        if models:
            needed.append("/dev/hisi_hdc")
        nodes = [node(host, path) for path in (*needed, *_chip_nodes(host))]
        if models and not _chip_nodes(host):  # with none on the bus, a flag would not help, and npu-smi says more
            nodes.append(DeviceNode("/dev/davinci[0-9]*", CHIP_FLAG, present=False))
        loaded = any(each.present for each in nodes) or any(host.kind(f"{PCI}/{address}/driver") for address in models)
        return Devices(on_bus=tuple(models), driver_loaded=loaded, nodes=tuple(nodes))

    def cards(self, host: Host, env: Environment, python: FindPython | None = None) -> Cards:
        path = which(host, "npu-smi", search_path(env.known(), "/usr/local/bin", "/usr/local/sbin", f"{DRIVER}/tools"))
        if not path:
            mount = "-v /usr/local/bin/npu-smi:/usr/local/bin/npu-smi"
            why = say(
                "npu-smi is not in this container, so the chips were not examined; `{mount}` brings it in", mount=mount
            )
            raise Unknown(why)
        answer = host.run([path, "info"], env.known())
        table = npu_smi.parse_table(answer.out)
        if not table.chips and (trouble := _refusal(answer.out + answer.err)):
            return Cards(cards=(), tool="npu-smi", driver=None, output=answer.out).refused(trouble)
        if answer.code is None or (answer.trouble and not table.chips):  # a table cut short would count too few chips
            raise unanswered("npu-smi", answer)
        if not table.chips:
            raise Unknown(say("npu-smi printed no table of chips that mxpreflight can read"))
        cards = tuple(_card(chip) for chip in _mounted(host, table.chips))
        elsewhere = len(table.chips) - len(cards)
        return Cards(cards=cards, tool="npu-smi", driver=table.driver, elsewhere=elsewhere, output=answer.out)

    def visible(self, cards: Sequence[Card], env: Environment) -> Visible:
        """As CANN's `Runtime::GetVisibleDevices` does it."""
        name = self.visibility[0]
        if name not in env:
            return Visible(tuple(cards))
        value, count = env[name], len(cards)
        nothing = Visible((), f"{name}={value}")
        read = re.match(r"(?:[0-9]{1,9}(?:,|$|(?![0-9])))*", value)
        digits = read[0] if read else ""
        view, previous = nothing, -1
        for number in map(int, filter(None, digits.split(","))):
            if number >= count:
                return view.flawed("no-such-card", count, entry=number, case="one-chip" if count == 1 else "chips")
            if cards[number] in view.cards:
                return nothing.flawed("repeated", count, entry=number, case="chips")
            if number < previous:
                return nothing.flawed("descending", count)
            view, previous = view._replace(cards=(*view.cards, cards[number])), number
            if len(view.cards) == count:
                return view
        rest = value[len(digits) :]
        if rest.strip():
            return view.flawed("cut-short", count, character=rest[0])
        return view if view.cards else view.flawed("all-hidden", count)

    def given(self, host: Host, cards: Sequence[Card]) -> Sequence[Card]:
        mounted = _chip_numbers(host)
        if not mounted <= {card.index for card in cards}:
            raise Unknown(say("npu-smi numbers the chips otherwise than their device nodes"))
        return [card for card in cards if card.index in mounted]

    def idle_use(self, card: Card) -> int:
        return IDLE_950 if is_950(card) else self.idle_memory

    def chip_ports(self, host: Host, env: Environment, cards: Sequence[Card], *, links: bool) -> Mapping[int, ChipPort]:
        return hccn_tool.ports(host, env, cards, links=links)

    def gpudirect(self, host: Host) -> GpuDirect:
        raise Skip(say("Ascend chips have network ports of their own"))


def is_950(card: Card) -> bool:
    return card.name.startswith("Ascend950")


def _on_bus(host: Host) -> dict[str, str]:
    """Each chip's device id. Kunpeng processors have accelerators of the same vendor and class, with other ids."""
    ids = {address: host.value(f"{PCI}/{address}/device") or "" for address in on_bus(host, "0x19e5", ("0x1200",))}
    return {address: model for address, model in ids.items() if model.startswith("0xd")}


def _chip_nodes(host: Host) -> list[str]:
    return [f"/dev/{name}" for name in host.names("/dev") if re.fullmatch(r"v?davinci[0-9]+", name)]


def _chip_numbers(host: Host) -> set[int]:
    return {int(path.rpartition("davinci")[2]) for path in _chip_nodes(host)}


def _mounted(host: Host, chips: Sequence[npu_smi.Chip]) -> Sequence[npu_smi.Chip]:
    """Under soft partitioning both chips of a card are listed, though one is mounted."""
    mounted = _chip_numbers(host)
    if mounted and mounted < {chip.number for chip in chips}:
        return [chip for chip in chips if chip.number in mounted]
    return chips


def _refusal(said: str) -> Trouble | None:
    if re.search(r"ret is -8020\b", said):
        return Trouble("held-elsewhere")
    if re.search(r"ret is -8005\b", said):
        return Trouble("not-opened")
    return None


def _card(chip: npu_smi.Chip) -> Card:
    card = Card(
        index=chip.number,
        address=chip.address,
        name=chip.name,
        total=chip.total,
        used=chip.used,
        processes=chip.processes,
    )
    health = chip.health.lower()
    if health == "ok":
        return card
    target = f"-i {chip.npu}" if chip.chip is None else f"-i {chip.npu} -c {chip.chip}"
    if health == "critical":
        return card.unusable(Trouble("health-critical", health=chip.health, target=target))
    return card.impaired(Trouble("health-alarm", health=chip.health, target=target))
