"""Servers that run at once on the same ports."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mxpreflight.api import Change, Company, Finding, Findings, Flags, Layout, Rules, Skip, check, ok, say
from mxpreflight.api.provisional import Sockets

from . import port_moves

_WANTED = "{servers:list 4} need {ports:choose port|ports} {ports:list} at once, for {purposes:list}"
_MOVE = "Give each server its own {settings:list}, far enough apart for the ports that follow from it"

rules = Rules("network.sharing")
CLASH = rules.fail("clash", _WANTED, fix=_MOVE, ground="measured")
SPLIT = rules.warn("split", _WANTED + "; all will start, and each will get some of the requests", fix=_MOVE)


class _Want(NamedTuple):
    server: str
    purpose: str
    setting: str
    shareable: bool
    doubt: str | None


@check("network.sharing")
def sharing(company: Company) -> Findings:
    """No two servers that run at once need the same port.

    That covers the API, NIXL's side channel, bootstrap and rendezvous ports, KV events and those that an engine derives
    from them. A port that the engine finds for itself is no clash. vLLM binds its API port with SO_REUSEPORT, so two on
    one port both start and split the requests: that warns.
    """
    crowds = company.crowds
    if not crowds:
        raise Skip(say("no two servers run at once"))
    # The ports that follow from one setting are one problem.
    clashes: dict[tuple[tuple[str, str], ...], dict[int, Sequence[_Want]]] = {}
    for crowd in crowds:
        for port, wants in _contested(crowd):
            clashes.setdefault(tuple((want.server, want.setting) for want in wants), {})[port] = wants
    ports_seen = {bind.port for crowd in crowds for server in crowd for bind in server.binds}
    servers = {server.name: server for server in company.servers}
    for (first, *later), ports in clashes.items():
        moves = [_moved(servers[name], setting, ports_seen) for name, setting in later if name != first[0]]
        verdict = _verdict(list(ports), [want for wants in ports.values() for want in wants])
        yield verdict._replace(changes=tuple(filter(None, moves)))
    if not clashes:
        yield ok(
            say("the servers that run at once share none of their {ports:plural known port}", ports=len(ports_seen))
        )


def _moved(server: Company.Member, setting: str, avoided: set[int]) -> Change | None:
    sockets, flags = server.find(Sockets), server.find(Flags)
    change = (
        sockets and flags and port_moves.moved(setting, sockets, flags, server.invocation, server.find(Layout), avoided)
    )
    return change._replace(server=server.position) if change else None


def _contested(crowd: Sequence[Company.Member]) -> Iterator[tuple[int, list[_Want]]]:
    by_port: dict[int, list[tuple[str, _Want]]] = {}
    for server in crowd:
        for bind in server.binds:
            doubt = bind.doubt or server.setting_doubt(bind.setting)
            want = _Want(server.name, bind.purpose, bind.setting, bind.shareable, doubt)
            by_port.setdefault(bind.port, []).append((bind.host, want))
    for port, binds in sorted(by_port.items()):
        wants = [
            want
            for host, want in binds
            if any(other.server != want.server and Company.overlap(host, theirs) for theirs, other in binds)
        ]
        if wants:
            yield port, wants


def _verdict(ports: Sequence[int], wants: Sequence[_Want]) -> Finding:
    def every(field: str) -> list[str]:
        return list(dict.fromkeys(getattr(want, field) for want in wants))

    values = {"ports": ports, "servers": every("server"), "purposes": every("purpose"), "settings": every("setting")}
    if all(want.shareable for want in wants):
        return SPLIT(subject=str(ports[0]), **values)
    sure = [want for want in wants if not want.doubt]
    certain = len({want.server for want in sure}) > 1 and not all(want.shareable for want in sure)
    doubt = None if certain else next(want.doubt for want in wants if want.doubt)
    return CLASH(subject=str(ports[0]), doubt=doubt, **values)
