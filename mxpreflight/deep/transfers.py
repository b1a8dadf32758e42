"""Trials of transfers through NIXL and Mooncake."""

import re
from collections.abc import Iterator

from mxpreflight.deep import Trial
from mxpreflight.deep.bench import TORCH_MEMORY, Bench, Role
from mxpreflight.deep.endings import Ended, Step
from mxpreflight.deep.modules import Seats
from mxpreflight.deep.troubles import in_words
from mxpreflight.errors import Skip
from mxpreflight.facts import Facts
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.modules import Modules
from mxpreflight.launch.needs import Needs, Transport
from mxpreflight.launch.network.rdma_use import RdmaUse
from mxpreflight.messages import say
from mxpreflight.request import Request
from mxpreflight.text import MIB

TRANSFER_SIZE = MIB
NO_UCX = in_words({"trouble": "no-plugin", "backend": "UCX"})  # older snapshots hold these words, and no code

# In order of trust. Older releases name only TCP, and take RDMA whenever they find a device.
MOONCAKE_TRANSPORTS = (
    (r"installTransport, type=(\w+)", None),
    (r"Using ([\w -]+?)(?: host)? transport(?! for RPC)", None),
    (r"install AscendDirectTransport", "ascend"),
    (r"TcpTransport: listen", "tcp"),
    (r"Found [1-9]\d* HCAs", "rdma"),
)


def _doubt(library: str, needs: Needs, modules: Modules, request: Request) -> str | None:
    """Why transfers through that library may not be needed."""
    ours = [module for module in modules.modules if module.release and module.name.partition(".")[0] == library]
    if not ours:
        raise Skip(say("{library} is not installed, or not used by this launch", library=library))
    if all(module.doubt for module in ours):
        return ours[0].doubt
    transfers = any(transport.library == library for transport in needs.transports)
    if needs.launched and not transfers and library not in request.modules:
        return say("the launch may move no data in this way")
    return None


def _transfer(library: str) -> str:
    return say("a {library} transfer", library=library)


def _failure(ended: Ended, library: str, seats: Seats, subject: str | None, doubt: str | None) -> Trial:
    attempt = _transfer(library)
    if ended.step is not Step.IMPORT:
        return seats.weighed(ended).trial(subject, doubt=doubt, attempt=attempt)
    if ended.ending in ("refused", "crashed"):
        account = say("{attempt} was not tried, since its module does not load", attempt=attempt)
        return Trial(subject, "left alone", account, details=(ended.error,) if ended.error else ())  # verbatim
    return ended.inconclusive("cut-off").trial(subject, attempt=attempt)


def nixl(needs: Needs, modules: Modules, request: Request, facts: Facts) -> Iterator[Trial]:
    doubt = _doubt("nixl", needs, modules, request)
    bench, seats = facts.get(Bench), facts.get(Seats)
    bench.room_for(1, TORCH_MEMORY // 2)
    # With these an agent would announce itself to the site's etcd, and write telemetry files.
    env = {**seats.envs[0], "NIXL_ETCD_ENDPOINTS": None, "NIXL_TELEMETRY_ENABLE": None}
    arguments = {"backend": "UCX", "size": TRANSFER_SIZE}
    ended = bench.run("nixl_transfer", arguments, [Role(env)], python=facts.get(Packages).python)
    if ended.worked:
        yield Trial(None, "worked", say("two NIXL agents moved {bytes:size} intact through UCX", bytes=TRANSFER_SIZE))
        return
    if needs.launched and ended.error == NO_UCX:
        doubt = say("the launch may name another of NIXL's backends")
    yield _failure(ended, "NIXL", seats, None, doubt or bench.doubt("UCX_", "NIXL_"))


def mooncake(needs: Needs, modules: Modules, request: Request, facts: Facts) -> Iterator[Trial]:
    doubt = _doubt("mooncake", needs, modules, request) or facts.get(Bench).doubt("MC_", "WITH_NVIDIA_PEERMEM")
    transports = [transport for transport in needs.transports if transport.library == "mooncake"]
    ways = {(each.protocol, each.devices, each.gpu_memory): each for each in transports}
    for transport in ways.values() or [Transport("mooncake", "", "auto")]:
        yield _mooncake(facts, transport, transport.user if len(ways) > 1 else None, doubt)


def _mooncake(facts: Facts, transport: Transport, subject: str | None, doubt: str | None) -> Trial:
    seats = facts.get(Seats)
    asked = "tcp" if "MC_FORCE_TCP" in facts.get(Bench).invocation.env else transport.protocol
    ended, on_card = _run_mooncake(facts, transport, asked)
    used = transport_in(ended.outcome.err)
    if not ended.worked:
        # Transports between cards are made for two processes on two cards, and may refuse our two engines in one.
        if used not in (None, "tcp", "rdma") and ended.step is not Step.ENGINE:
            return ended.inconclusive("transport-untried").trial(subject, used=used)
        if asked not in ("tcp", "rdma", "auto"):
            doubt = doubt or say("{protocol} may not start on the loopback address", protocol=asked)
        return _failure(ended, "Mooncake", seats, subject, doubt)
    if used is None:
        return ended.inconclusive("transport-unnamed").trial(subject)
    if used == "tcp" and asked not in ("tcp", "auto"):
        fell_back = seats.weighed(ended._replace(ending="fell back", code="fell-back"))  # verbatim
        return fell_back.trial(subject, doubt=doubt, attempt=_transfer("Mooncake"), user=transport.user, asked=asked)
    account = say(
        "two Mooncake engines moved {bytes:size} of {memory} intact over {used}",
        bytes=TRANSFER_SIZE,
        memory=say("GPU memory") if on_card else say("host memory"),
        used=used,
    )
    return Trial(subject, "worked", account)


def _run_mooncake(facts: Facts, transport: Transport, asked: str) -> tuple[Ended, bool]:
    """How it ended, and whether the data was on a card."""
    bench, seats, packages = facts.get(Bench), facts.get(Seats), facts.get(Packages)
    deck = seats.deck if seats.deck and all(map(packages.module, seats.deck.runtime["modules"])) else None
    bench.room_for(1, TORCH_MEMORY if deck else 128 * MIB)
    env = {**seats.envs[0], "MC_LOG_LEVEL": "INFO", "MC_LOG_DIR": None}
    if asked == "tcp":
        env["MC_FORCE_TCP"] = "1"
    on_card = deck is not None and transport.gpu_memory
    arguments = {
        **(deck.torch if deck else {"modules": [], "device": ""}),
        "protocol": "rdma" if asked == "auto" else asked,
        "nic": _nic(facts, transport),
        "size": TRANSFER_SIZE,
        "on_card": on_card,
    }
    return bench.run("mooncake_transfer", arguments, [Role(env)], python=packages.python), on_card


def _nic(facts: Facts, transport: Transport) -> str:
    """One of the launch's devices: two of them may be on separate rails, and each port has its own trial."""
    use = facts.find(RdmaUse)
    for selection in use.selections if use else ():
        if selection.ports and transport.user in ("", selection.user):
            return selection.ports[0].device
    named = re.match(r"\s*([\w-]+)\s*(,|$)", transport.devices)
    return named[1] if named else ""


def transport_in(log: str) -> str | None:
    """The transport that Mooncake's log says it installed."""
    for pattern, name in MOONCAKE_TRANSPORTS:
        if match := re.search(pattern, log):
            return name or match[1].lower()
    return None
