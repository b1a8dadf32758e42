"""The faults in the kernel's log."""

from mxpreflight.data import Tables
from mxpreflight.errors import Skip
from mxpreflight.facts import fact
from mxpreflight.host import Host, kmsg, system
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

# A table is loaded only when a record holds one of its markers. A healthy machine's log holds none.
MARKERS = {  # verbatim
    "signatures/kernel-metax": (".ERROR", ".ALERT", "kill queue timeout", "ringbuf"),
    "signatures/kernel-nvidia": ("Xid (", "fallen off the bus", "RmInitAdapter failed"),
    "signatures/kernel-linux": ("severity=Uncorrect", "IO_PAGE_FAULT", "] Request device [", ": Killed process "),
}


class KernelFault(NamedTuple):
    id: str
    message: str
    fix: str | None
    lasting: bool  # it can outlive the process that met it
    address: str | None  # NVIDIA's lack the function
    name: str  # such as `Xid 79`; often empty
    times: int
    age: float  # seconds since the last time
    line: str


class KernelLog(NamedTuple):
    faults: tuple[KernelFault, ...]  # oldest first
    records: int
    whole: bool  # False where the newest records were not reached in time


@fact
def kernel_log(host: Host, tables: Tables) -> KernelLog:
    try:
        log = host.ask(kmsg.kernel_records, markers=[marker for each in MARKERS.values() for marker in each])
    except OSError as error:
        why = say("the kernel log is not readable here, as in most containers ({error})", error=error.strerror)
        raise Skip(why) from error
    faults = _faults(log["records"], host.ask(system.uptime), tables) if log["records"] else []
    return KernelLog(faults=tuple(faults), records=log["total"], whole=log["whole"])


def _faults(records: list[tuple[str, int, float]], now: float, tables: Tables) -> list[KernelFault]:
    from mxpreflight.logs.signatures import ROLES, Signature, card_address

    everything = "\n".join(text for text, _, _ in records)
    needed = [table for table, markers in MARKERS.items() if any(marker in everything for marker in markers)]
    signatures = [Signature.of(row) for table in needed for row in tables.rows(table)]
    signatures.sort(key=lambda signature: ROLES.index(signature.role))
    literals = [(literal, each) for each in signatures for literal in each.literals if literal in everything]
    faults = []
    for text, count, time in records:
        for literal, signature in literals:
            name = signature.confirm(text) if literal in text else None
            if name is None:
                continue
            if signature.status != "pass":
                fault = KernelFault(
                    id=signature.id,
                    message=signature.message,
                    fix=signature.advice,
                    lasting=signature.lasting,
                    address=card_address(text),
                    name=name,
                    times=count,
                    age=max(0, now - time),
                    line=text,
                )
                faults.append(fault)
            break
    return faults
