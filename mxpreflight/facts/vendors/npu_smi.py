"""The output of `npu-smi info`.

Two lines describe one chip. Cells are found by the bars between them, because their widths change with the release.
"""

import re

from mxpreflight.facts.vendors.records import CardProcess
from mxpreflight.records import NamedTuple
from mxpreflight.text import MIB

ADDRESS = r"[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-7]"
PROCESS = r"(?P<npu>\d{1,9})(?: (?P<chip>\d{1,9}))?\|(?P<pid>\d{1,9})\|(?P<name>.*?)\|(?P<mib>\d{1,9})(?:\||$)"
# A chip's two rows, up to their last cells. Ascend 950 gives the id a column of its own, and numbers no chips.
LAYOUTS = (
    r"(?P<npu>\d{1,9}) (?P<name>[^|]+)\|(?P<health>[A-Za-z]+)\|[^|]*\n(?P<chip>\d{1,9})(?: (?P<number>\d{1,9}))?\|",
    r"(?P<npu>\d{1,9})\|(?P<name>[^|]+)\|(?P<health>[A-Za-z]+)\|[^|]*\n\|\|",
)
LAST_CELLS = rf"(?:(?P<address>{ADDRESS})|NA)\|(?P<usage>[^|]*)"


class Chip(NamedTuple):
    npu: int  # the card, which may hold two chips
    chip: int | None  # None on Ascend 950
    number: int  # the Phy-ID or Device column where there is one, else the card's
    name: str
    health: str
    address: str  # empty where the chip is not on a PCI bus
    used: int | None
    total: int | None
    processes: tuple[CardProcess, ...] = ()


class NpuTable(NamedTuple):
    driver: str | None
    chips: tuple[Chip, ...]


def parse_table(text: str) -> NpuTable:
    rows = [_tidied(line) for line in text.splitlines() if line.lstrip().startswith("|")]
    held = _processes(rows)
    chips = filter(None, map(_chip, rows, rows[1:]))
    driver = re.search(r"npu-smi\b[^|\n]{0,200}Version\s*:\s*(\d[^\s|]*)", text)
    return NpuTable(
        driver=driver[1] if driver else None,
        chips=tuple(chip._replace(processes=tuple(held.get((chip.npu, chip.chip), ()))) for chip in chips),
    )


def _tidied(line: str) -> str:
    """Without the outer bars, and without padding."""
    cells = line.strip().removeprefix("|").removesuffix("|").split("|")
    return "|".join(" ".join(cell.split()) for cell in cells)


def _processes(rows: list[str]) -> dict[tuple[int, int | None], list[CardProcess]]:
    """By card and chip."""
    held: dict[tuple[int, int | None], list[CardProcess]] = {}
    for row in rows:
        if found := re.match(PROCESS, row):
            place = (int(found["npu"]), int(found["chip"]) if found["chip"] else None)
            process = CardProcess(pid=int(found["pid"]), name=found["name"], memory=int(found["mib"]) * MIB)
            held.setdefault(place, []).append(process)
    return held


def _chip(first: str, second: str) -> Chip | None:
    matches = (re.fullmatch(layout + LAST_CELLS, f"{first}\n{second}") for layout in LAYOUTS)
    cells = next((match.groupdict() for match in matches if match), None)
    if not cells or cells["name"].isdigit():
        return None
    # The last pair is the HBM where there is any, else the chip's only memory.
    memory = re.search(r"\b(\d{1,9}) ?/ ?([1-9]\d{0,8})$", cells["usage"])
    return Chip(
        npu=int(cells["npu"]),
        chip=int(cells["chip"]) if "chip" in cells else None,
        number=int(cells.get("number") or cells["npu"]),
        name=cells["name"],
        health=cells["health"],
        address=(cells["address"] or "").lower(),
        used=int(memory[1]) * MIB if memory else None,
        total=int(memory[2]) * MIB if memory else None,
    )
