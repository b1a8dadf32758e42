"""Trials of RDMA ports and of the services that a launch names."""

from collections.abc import Iterator

from mxpreflight.deep import Trial
from mxpreflight.deep.bench import Bench, side_by_side
from mxpreflight.deep.endings import Ended, Step
from mxpreflight.errors import Skip
from mxpreflight.facts.interpreter import Interpreter
from mxpreflight.facts.rdma import Port
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Endpoint, Needs
from mxpreflight.launch.network.rdma_use import RdmaUse, Selection
from mxpreflight.messages import say
from mxpreflight.text import KIB, MIB

WRITE_SIZE = 64 * KIB  # 16 packets at the largest MTU: a write that fits in one passes links that drop larger ones
VERBS_PATIENCE, VERBS_MEMORY = 30, 32 * MIB
SYSTEM_PYTHON = "/usr/bin/python3"  # where a distribution's pyverbs is
WITHOUT_PYVERBS = (Step.NONE, Step.IMPORT_PYVERBS, Step.LIST_DEVICES)
CONNECT_SECONDS = 5
REFUSED = "Connection refused"  # verbatim: the connect probe's record of a closed port

Slot = tuple[Port, int]  # with a GID index


def writes(use: RdmaUse, bench: Bench, server: Interpreter | None) -> Iterator[Trial]:
    users = _users(use)
    if not users:
        raise Skip(say("no RDMA port is selected"))
    named = dict.fromkeys([SYSTEM_PYTHON, server.path] if server else [SYSTEM_PYTHON])
    pythons = [*(python for python in named if bench.host.kind(python)), None]
    attempts = side_by_side(lambda slot: _write(bench, pythons, *slot), users, bench.room_for(1, VERBS_MEMORY))
    endings = dict(zip(users, attempts, strict=True))
    if all(ended.code == "no-pyverbs" for ended in attempts):
        yield attempts[0].trial(None)
        return
    for slot, ended in endings.items():
        port, gid = slot
        alone = sum(other == port for other, _ in users) == 1
        subject = port.name if alone else f"{port.name} GID {gid}"
        place = say("{port} at GID {gid}", port=port.name, gid=gid) if port.roce else port.name
        attempt = say("an RDMA write of {bytes:size} on {place}", bytes=WRITE_SIZE, place=place)
        if ended.worked:
            yield Trial(subject, "worked", say("{attempt} arrived intact", attempt=attempt))
            continue
        needed = any(_depends(selection, users, endings) for selection in users[slot])
        yield ended.trial(
            subject,
            doubt=None if needed else say("a launch may do without this port"),
            setting=next((selection.gid_setting for selection in users[slot] if selection.gid_setting), ""),
            attempt=attempt,
            device=port.device,
        )


def _users(use: RdmaUse) -> dict[Slot, list[Selection]]:
    users: dict[Slot, list[Selection]] = {}
    for selection in use.selections:
        ports = selection.ports if selection.survey else (*selection.ports, *selection.down)
        for port in ports:
            best = port.best_gid.index if port.best_gid else 0
            users.setdefault((port, selection.gid_indexes.get(port.name, best)), []).append(selection)
    return users


def _depends(selection: Selection, users: dict[Slot, list[Selection]], endings: dict[Slot, Ended]) -> bool:
    """Whether a port that fails sinks this selection. A collective library uses all that are active; others retry."""
    if selection.survey:
        return False
    if selection.collective and selection.ports:
        return True
    working = sum(endings[slot].ending in ("worked", "unclear") for slot in users if selection in users[slot])
    return selection.by_name and working < selection.least


def _write(bench: Bench, pythons: list[str | None], port: Port, gid: int) -> Ended:
    arguments = {"device": port.device, "port": port.number, "gid": gid, "size": WRITE_SIZE}
    unusable = []
    for python in pythons:
        # The server's module path would mislead another interpreter.
        without = ("PYTHONHOME", "PYTHONPATH") if python == SYSTEM_PYTHON else ()
        ended = bench.run("rdma_write", arguments, python=python, patience=VERBS_PATIENCE, without=without)
        if ended.worked or ended.step not in WITHOUT_PYVERBS:
            return ended
        if ended.ending == "hung" and ended.step is Step.LIST_DEVICES:
            return ended
        unusable.append(ended)
    # PyPI's wheel imports but lists no device, so an empty list says nothing about the port.
    if unlisted := [ended for ended in unusable if ended.step is Step.LIST_DEVICES]:
        return unlisted[0].inconclusive("device-unlisted")._replace(details=())
    return unusable[0].inconclusive("no-pyverbs")._replace(details=())


def services(bench: Bench, needs: Needs, layout: Layout | None) -> Iterator[Trial]:
    # The first node is itself the rendezvous host.
    rendezvous = layout.rendezvous if layout and layout.nodes > 1 and layout.node_rank else None
    named = (*needs.services, rendezvous) if rendezvous else needs.services
    endpoints = {(each.host, each.port): each for each in named}
    if not endpoints:
        raise Skip(say("the launch names no service"))

    def connect(endpoint: Endpoint) -> Trial:
        arguments = {"host": endpoint.host, "port": endpoint.port, "seconds": CONNECT_SECONDS}
        ended = bench.run("connect", arguments, patience=2 * CONNECT_SECONDS, steps=5)
        address = f"[{endpoint.host}]:{endpoint.port}" if ":" in endpoint.host else f"{endpoint.host}:{endpoint.port}"
        seen = {"service": endpoint.name, "address": address}
        if ended.worked:
            return Trial(address, "worked", say("{service} at {address} accepts connections", **seen))
        if endpoint == rendezvous and ended.error == REFUSED:
            return Trial(
                address, "worked", say("{service} at {address} can be reached, and is not listening yet", **seen)
            )
        if ended.code not in ("error", "hang"):  # only Python's own library runs in this probe
            ended = ended.inconclusive("cut-off")
        trial = ended.trial(address, setting=endpoint.setting, attempt=say("reaching {service} at {address}", **seen))
        return trial._replace(needed=False)  # any of them may start after this check does

    yield from side_by_side(connect, endpoints.values())
