"""The output of `mx-smi` and `mx-smi -L`, and of their rebrand `ht-smi`.

Cells are found by their content, never by column: the layout has changed four times.
"""

import re

from mxpreflight.facts.vendors.records import CardProcess
from mxpreflight.records import NamedTuple
from mxpreflight.text import MIB

ADDRESS = r"[0-9a-fA-F]{4,8}:[0-9a-fA-F]{2}:[0-9a-fA-F]{2}\.[0-7]"
MEMORY = r"(\d{1,9})\s*/\s*(\d{1,9})\s*MiB"


class MxRow(NamedTuple):
    number: int
    address: str
    name: str
    state: str = ""  # the older tables have none
    used: int | None = None
    total: int | None = None
    uuid: str | None = None
    sliced: bool = False


class Slice(NamedTuple):
    minor: int
    card: int
    number: int
    used: int
    total: int


class MxTable(NamedTuple):
    driver: str | None
    sdk: str | None
    rows: tuple[MxRow, ...]
    slices: tuple[Slice, ...]
    processes: tuple[tuple[int, int | None, CardProcess], ...]  # card, slice, process


def parse_table(text: str) -> MxTable:
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    cells = [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]
    rows, slices, processes = [], [], []
    for line, first, second in zip(lines, cells, [*cells[1:], []], strict=False):
        if row := _card(first, second):
            rows.append(row)
        elif cut := re.match(rf"\|\s*(\d{{1,9}})\s+(\d{{1,9}})\s+(\d{{1,9}})\s+\d+%\s*\|\s*{MEMORY}", line):
            minor, card, number, used, total = map(int, cut.groups())
            slices.append(Slice(minor, card, number, used * MIB, total * MIB))
        elif len(first) == 1 and (held := _process(first[0].split())):
            processes.append(held)
    driver = re.search(r"Kernel Mode Driver Version\s*:\s*(\d[^\s|]*)", text)
    sdk = re.search(r"(?:MACA|HPCC) Version\s*:\s*(\d[^\s|]*)", text)
    return MxTable(
        driver=driver[1] if driver else None,
        sdk=sdk[1] if sdk else None,
        rows=tuple(rows),
        slices=tuple(slices),
        processes=tuple(processes),
    )


def _card(first: list[str], second: list[str]) -> MxRow | None:
    column = next((column for column, cell in enumerate(first) if re.fullmatch(ADDRESS, cell)), 0)
    # With two cells before the address, the first number is the board's and the second the card's.
    number = re.match(r"\d{1,9}\b", first[column - 1]) if column else None
    if not number:
        return None
    words = first[0].split()[1:]
    name = " ".join(words[:-1] if words[-1:] in (["On"], ["Off"]) else words)
    row = MxRow(int(number[0]), first[column].lower(), name, sliced=first[-1].endswith("Enabled"))
    if len(second) != len(first):
        return row
    row = row._replace(state=" ".join(second[-1].split()))
    memory = re.fullmatch(MEMORY, second[column])
    return row._replace(used=int(memory[1]) * MIB, total=int(memory[2]) * MIB) if memory else row


def _process(words: list[str]) -> tuple[int, int | None, CardProcess] | None:
    held = re.fullmatch(r"(\d{1,9})(?:-s(\d{1,9}))? (\d{1,9}) (?:(.*) )?(\d{1,9})", " ".join(words))
    if not held:
        return None
    card, part, pid, name, mib = held.groups()
    return int(card), int(part) if part else None, CardProcess(pid=int(pid), name=name or "", memory=int(mib) * MIB)


def parse_listing(text: str) -> tuple[MxRow, ...]:
    rows: list[MxRow] = []
    for line in (" ".join(line.split()) for line in text.splitlines()):
        if card := re.fullmatch(rf"GPU#(\d{{1,9}}) (.*?) ({ADDRESS}) (.*?)(?: ?\(UUID: (\S+)\))?", line):
            rows.append(MxRow(number=int(card[1]), address=card[3].lower(), name=card[2], state=card[4], uuid=card[5]))
        elif rows and line.startswith("SGPU#"):
            rows[-1] = rows[-1]._replace(sliced=True)
    return tuple(rows)
