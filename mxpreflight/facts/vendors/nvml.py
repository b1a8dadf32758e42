"""What the NVML probe said, as cards."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.facts.vendors.base import unanswered
from mxpreflight.facts.vendors.records import Card, CardProcess, Cards
from mxpreflight.host import Outcome
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

Record = Mapping[str, Any]

GPUS = "--gpus all"
CAPABILITIES = "-e NVIDIA_DRIVER_CAPABILITIES=compute,utility"
NO_PERMISSION, DRIVER_NOT_LOADED, LIBRARY_NOT_FOUND, GPU_IS_LOST, RESET_REQUIRED = 4, 9, 12, 15, 16
VERSION_MISMATCH, UNKNOWN_ERROR = 18, 999
PROHIBITED, EXCLUSIVE = 2, 3
RECOVER_BY_RESET, RECOVER_BY_REBOOT = 1, 2
FABRIC_NOT_STARTED, FABRIC_IN_PROGRESS, FABRIC_COMPLETED = 1, 2, 3
HARDWARE_SLOWDOWN = 0x8 | 0x40 | 0x80  # any cause, heat, the power brake

# A trouble that names a `library` depends on which copy of it is loaded.
LIBRARY = "libnvidia-ml.so"
TROUBLE_OF_ERROR = {
    UNKNOWN_ERROR: Trouble("access-lost"),
    VERSION_MISMATCH: Trouble("driver-mismatch", library=LIBRARY),
    DRIVER_NOT_LOADED: Trouble("driver-not-loaded", library=LIBRARY),
    GPU_IS_LOST: Trouble("card-lost"),
    RESET_REQUIRED: Trouble("card-lost"),
}


def read(answer: Outcome, env: Mapping[str, str]) -> Cards:
    first, *records = answer.records or [{}]
    if "error" in first:
        return Cards(cards=(), tool="NVML", driver=None).refused(_refusal(first, env))
    if len(records) != first.get("count"):
        tool = say("NVML at card {card}", card=len(records)) if first else "NVML"
        raise unanswered(tool, answer) if answer.trouble else Unknown(say("{tool} gave no list of cards", tool=tool))
    ours = [record for record in records if record["error"] != NO_PERMISSION]
    found = Cards(
        cards=tuple(card for record in ours for card in _cards_of(record)),
        tool="NVML",
        driver=first["driver"],
        elsewhere=len(records) - len(ours),
        serves=(first["cuda"] // 1000, first["cuda"] % 1000 // 10) if first["cuda"] else None,
    )
    if found.cards:
        return found
    chosen = env.get("NVIDIA_VISIBLE_DEVICES")
    return found.refused(Trouble("none-given", case="" if chosen is None else "chosen", chosen=chosen))


def _refusal(record: Record, env: Mapping[str, str]) -> Trouble:
    """Why NVML would not start. Raises Unknown where that says nothing of CUDA."""
    if record["cuda_alone"]:
        raise Unknown(
            say("this container has libcuda but not NVML, which the engines use; it needs `{flag}`", flag=CAPABILITIES)
        )
    if record["error"] == LIBRARY_NOT_FOUND:
        case = {"": "empty", "void": "void"}.get(env.get("NVIDIA_VISIBLE_DEVICES", "unset"), "")
        return Trouble("driver-absent", case=case, library=LIBRARY)
    if trouble := TROUBLE_OF_ERROR.get(record["error"]):
        return trouble.but(said=record["text"])
    raise Unknown(say("NVML does not start ({said})", said=record["text"]))


def _cards_of(record: Record) -> Iterator[Card]:
    """A whole card, or its MIG instances."""
    domain, colon, rest = record.get("address", "").lower().partition(":")
    address = f"{domain.lstrip('0').zfill(4)}:{rest}" if colon else ""  # NVML pads the domain to eight digits
    # A container numbers its cards from 0, so only the address or the UUID means the same card on the host.
    target = record.get("address") or record.get("uuid") or record["index"]
    for part in record.get("instances") or [record]:
        card = Card(
            index=record["index"],
            address=address,
            name=part.get("name") or "NVIDIA GPU",
            total=part.get("total"),
            used=part.get("used"),
            uuid=part.get("uuid"),
            processes=tuple(CardProcess(pid, name or "", held or 0) for pid, name, held in part.get("processes", ())),
            sliced="instances" in record,
            capability=tuple(record["capability"]) if record.get("capability") else None,
        )
        if fault := _fault(record):
            yield card.unusable(fault.but(target=target))
        else:
            yield card.impaired(*(trouble.but(target=target) for trouble in _cautions(record)))


def _fault(record: Record) -> Trouble | None:
    if record["error"] == RESET_REQUIRED or record.get("recovery") == RECOVER_BY_RESET:
        return Trouble("needs-reset")
    if record["error"] == GPU_IS_LOST:
        return Trouble("lost")
    if "name" not in record:
        return Trouble("not-answering", error=record["error"])
    if record["recovery"] == RECOVER_BY_REBOOT:
        return Trouble("needs-reboot")
    if record["mode"] == PROHIBITED:
        return Trouble("compute-prohibited")
    if record.get("no_instance"):
        return Trouble("no-instance")
    return None


def _cautions(record: Record) -> Iterator[Trouble]:
    unfinished = record["fabric_state"] in (FABRIC_NOT_STARTED, FABRIC_IN_PROGRESS)
    if unfinished or (record["fabric_state"] == FABRIC_COMPLETED and record["fabric_status"]):
        yield Trouble("off-the-fabric")
    holders = [name or "" for _, name, _ in record["processes"]]
    if record["mode"] == EXCLUSIVE and holders and not any("mps-server" in name for name in holders):
        yield Trouble("held-exclusively")
    if damage := _damage(record):
        yield damage
    if (record["slowdown"] or 0) & HARDWARE_SLOWDOWN:
        yield Trouble("slowed")


def _damage(record: Record) -> Trouble | None:
    """The worst sign only, since one memory error raises several."""
    if record["remap_failed"]:
        return Trouble("remap-failed")
    if record["recovery"]:
        return Trouble("needs-drain", action=record["recovery"])
    if record["repair_pending"]:
        return Trouble("repair-pending")
    if record["uncorrected"]:
        return Trouble("ecc-errors", errors=record["uncorrected"])
    return None
