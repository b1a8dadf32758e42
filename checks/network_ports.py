"""The TCP ports that the launch listens on."""

import functools
from collections.abc import Callable

from mxpreflight.api import Finding, Findings, Flags, Invocation, Layout, Rules, Skip, check, ok, say, unknown
from mxpreflight.api.provisional import LocalServices, Socket, Sockets, literal

from . import port_moves
from .running_servers import with_inspect

MOVE = {"": "Choose another port with {setting}", "free": "Choose another port, such as `{example}`"}
STOP_OR_MOVE = {
    "": "Stop that process, or choose another port with {setting}",
    "free": "Stop that process, or choose another port, such as `{example}`",
}
HELD = {
    "": "{purpose} needs port {port}, but {owners:list 3} listens there on {address}",
    "unseen": "{purpose} needs port {port}, but a process that cannot be seen from this container listens there "
    "on {address}",
}

Seen = Callable[[Socket], dict[str, object]]  # the values that the rules about a port share

rules = Rules("network.ports")
FOREIGN = rules.fail(
    "foreign-address",
    "{purpose} listens on {host}, which is not an address of this container",
    fix="Name one of this container's addresses (`ip -brief address`), or 0.0.0.0 for all of them",
    ground="measured",
)
OUT_OF_RANGE = rules.fail(
    "out-of-range", "{purpose} is given port {port}, but ports end at 65535", fix=MOVE, ground="measured"
)
PRIVILEGED = rules.fail(
    "privileged",
    "{purpose} needs port {port}, but this user may bind only {lowest} and above",
    fix=MOVE,
    ground="measured",
)
DOUBLED = rules.fail(
    "doubled",
    "{other_purpose} and {purpose} both need port {port}",
    fix={remedy: text + ", or move {other_setting}" for remedy, text in MOVE.items()},
    ground="measured",
)
TAKEN = rules.fail("taken", HELD, fix=STOP_OR_MOVE, ground="measured")
SHARED = rules.warn(
    "shared",
    {case: text + "; if that is another {engine}, both will run and split the requests" for case, text in HELD.items()},
    fix=STOP_OR_MOVE,
)


@check("network.ports", rests_on=("processes", "arguments"))
def ports(found: Sockets, invocation: Invocation, flags: Flags | None, layout: Layout | None) -> Findings:
    """The launch can bind every port that it listens on.

    A server often binds a port only after minutes of loading. It fails when another program listens there, when two
    parts of the launch are given one port, when the address is not this container's, or when the port needs a
    privilege. vLLM binds its API port with SO_REUSEPORT, so beside another vLLM it starts and the two split the
    requests between them: that warns.
    """
    problems: dict[str | None, Finding] = {}
    chosen: set[int] = set()

    @functools.cache
    def way_out(setting: str) -> dict[str, object]:
        change = flags and port_moves.moved(setting, found, flags, invocation, layout, chosen)
        return {"remedy": "free", "example": port_moves.example(change), "changes": [change]} if change else {}

    def seen(socket: Socket) -> dict[str, object]:
        bind = socket.bind
        own = {"subject": str(bind.port), "purpose": bind.purpose, "port": bind.port, "setting": bind.setting}
        return own | way_out(bind.setting)

    for position, socket in enumerate(found.sockets):
        problem = (
            _not_here(socket)
            or _out_of_range(socket, seen)
            or _privileged(socket, found.lowest_port, seen)
            or _doubled(socket, found.sockets[:position], seen)
            or _taken(socket, invocation, seen)
        )
        if problem is None:
            continue
        earlier = problems.get(problem.subject)
        if earlier is None or (problem.status == "fail" and earlier.status != "fail"):
            problems[problem.subject] = problem
    yield from problems.values()
    free = sorted({each.bind.port for each in found.sockets if each.here and str(each.bind.port) not in problems})
    if free:
        yield ok(say("{ports:choose port|ports} {ports:list} {ports:choose is|are} free", ports=free))


def _not_here(socket: Socket) -> Finding | None:
    bind = socket.bind
    if socket.here:
        return None
    if socket.address is None:
        return unknown(
            say("{purpose} listens on {host}, which does not resolve here", purpose=bind.purpose, host=bind.host),
            subject=bind.host,
        )
    doubt = bind.doubt
    if not literal(bind.host):
        doubt = doubt or say("the name may resolve differently when the server starts")
    return FOREIGN(subject=bind.host, purpose=bind.purpose, host=bind.host, doubt=doubt)


def _out_of_range(socket: Socket, seen: Seen) -> Finding | None:
    if 0 < socket.bind.port < 1 << 16:
        return None
    return OUT_OF_RANGE(doubt=socket.bind.doubt, **seen(socket))


def _privileged(socket: Socket, lowest: int, seen: Seen) -> Finding | None:
    if socket.bind.port >= lowest:
        return None
    return PRIVILEGED(lowest=lowest, doubt=socket.bind.doubt, **seen(socket))


def _doubled(socket: Socket, earlier: tuple[Socket, ...], seen: Seen) -> Finding | None:
    for other in earlier:
        if other.bind.port == socket.bind.port and socket.overlaps(other.address):
            doubt = socket.bind.doubt or other.bind.doubt
            return DOUBLED(
                other_purpose=other.bind.purpose, other_setting=other.bind.setting, doubt=doubt, **seen(socket)
            )
    return None


def _taken(socket: Socket, invocation: Invocation, seen: Seen) -> Finding | None:
    clash = socket.clash
    if clash is None:
        return None
    values = seen(socket) | {"case": "" if clash.owners else "unseen", "owners": clash.owners}
    values["address"] = clash.listener.address
    if clash.certain:
        finding = TAKEN(doubt=socket.bind.doubt, **values)
    elif socket.bind.shareable:
        finding = SHARED(engine=invocation.kind.title if invocation.kind else "", **values)
    else:
        finding = TAKEN(doubt=say("the IPv6 socket may be for IPv6 alone"), **values)
    return with_inspect(finding, clash.owners, invocation)


NOT_LISTENING = Rules("network.listeners").warn(
    "not-listening",
    "{service} is expected at {place}, but nothing listens there",
    fix="Start it first, or set {setting} to where it runs",
)


@check("network.listeners")
def local_services(found: LocalServices, invocation: Invocation) -> Findings:
    """Something listens where the launch expects a Mooncake master or an LMCache server on loopback.

    Without it the server retries for ever. This reads the kernel's table and contacts nothing. It warns, since the
    service may be about to start.
    """
    if not found.heard:
        raise Skip(say("the launch needs no service on loopback"))
    if doubt := invocation.doubts.get("processes"):
        raise Skip(say("the service may yet be started: {doubt}", doubt=doubt))
    for service, heard in found.heard:
        place = f"{service.host}:{service.port}"
        if heard:
            yield ok(say("{place} is listening for {service}", place=place, service=service.name), subject=place)
        else:
            yield NOT_LISTENING(subject=place, service=service.name, place=place, setting=service.setting)
