"""Whether memory can be registered for RDMA."""

from mxpreflight.api import GIB, MIB, Finding, Findings, Limits, Rules, check, ok, say, skip
from mxpreflight.api.provisional import Needs, RdmaUse, Selection

KERNEL_DEFAULT = 8 * MIB
UNLIMITED = ("--ulimit memlock=-1",)
LIMIT = {
    "": "memlock is {limit:size}",
    "user-namespace": "memlock is {limit:size} (CAP_IPC_LOCK does not lift it in a user namespace)",
}


def _with_limit(ending: str) -> dict[str, str]:
    return {case: start + ending for case, start in LIMIT.items()}


rules = Rules("rdma.memlock")
TOO_LOW = rules.fail(
    "too-low", _with_limit(", too little for {user} to register memory for RDMA"), flags=UNLIMITED, ground="source"
)
LOW = rules.warn(
    "low", _with_limit(", and every buffer that {user} registers for RDMA counts against it"), flags=UNLIMITED
)
EACH_DEVICE = rules.warn(
    "each-device",
    _with_limit(", but Mooncake registers {buffers:size} with each of {devices} devices"),
    flags=UNLIMITED,
)


@check("rdma.memlock")
def memlock(use: RdmaUse, limits: Limits, needs: Needs) -> Findings:
    """The locked-memory limit leaves room to register memory for RDMA.

    Queues and registered buffers count against memlock unless the process holds CAP_IPC_LOCK outside a user
    namespace. A limit below 1 MiB fails where the launch cannot do without RDMA; one below 1 GiB warns. Mooncake
    registers each buffer once for every device, and each time counts.
    """
    users = [each for each in use.selections if _registers(each)]
    if not users:
        yield skip(say("nothing is known to register memory for RDMA"))
        return
    limit = limits.lockable
    case = "user-namespace" if limits.ipc_lock and limits.user_namespace else ""
    problem = _too_low(users, limit, case) or _low(users, limit, case) or _each_device(users, needs, limit, case)
    if problem:
        yield problem
    elif limit == float("inf"):
        yield ok(say("memlock lets each process register any amount for RDMA"))
    else:
        yield ok(say("memlock lets each process register {limit:size} for RDMA", limit=limit))


def _registers(use: Selection) -> bool:
    return not use.survey and any(use.by_name or port.has_node for port in use.ports)


def _too_low(users: list[Selection], limit: float, case: str) -> Finding | None:
    dependent = [each for each in users if each.by_name or each.collective]
    if not dependent or limit >= KERNEL_DEFAULT:
        return None
    surest = min(dependent, key=lambda each: each.stop_doubt is not None)
    doubt = surest.stop_doubt
    if limit >= MIB:
        doubt = doubt or say("a few small buffers still fit")
    return TOO_LOW(case=case, limit=limit, user=surest.user, doubt=doubt)


def _low(users: list[Selection], limit: float, case: str) -> Finding | None:
    return LOW(case=case, limit=limit, user=users[0].user) if limit < GIB else None


def _each_device(users: list[Selection], needs: Needs, limit: float, case: str) -> Finding | None:
    buffers = sum(pool.each for pool in needs.pools if pool.registered)
    devices = max((len(each.ports) for each in users if each.library == "mooncake"), default=0)
    if buffers <= limit < buffers * devices:
        return EACH_DEVICE(case=case, limit=limit, buffers=buffers, devices=devices)
    return None
