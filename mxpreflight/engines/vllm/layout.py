"""How a vLLM launch spreads over cards and nodes."""

import math
from collections.abc import Iterator

from mxpreflight.errors import if_known
from mxpreflight.facts.cards import Vendor, Visible
from mxpreflight.findings import Change
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.layout import (
    MOST_RANKS,
    Layout,
    arithmetic,
    judged,
    rank_out_of_range,
    require_workable,
    uneven_nodes,
)
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Endpoint
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

SIZES = (
    "tensor-parallel-size",
    "pipeline-parallel-size",
    "prefill-context-parallel-size",
    "data-parallel-size",
    "nnodes",
)


class _Part(NamedTuple):
    """This command's part of the launch."""

    workers: int
    nodes: int = 1
    rank: int | None = 0  # None: only the shell can compute it
    rendezvous: Endpoint | None = None


def layout(context: Context) -> Layout:
    sizes = {name: context.flags.integer(name, 1) for name in SIZES}
    checks_nnodes = sizes["nnodes"] > 0 or context.witnessed("layout.vllm-nnodes-is-positive")
    require_workable(sizes, unchecked=() if checks_nnodes else ("nnodes",))
    tp, pp, pcp, dp, nnodes = sizes.values()
    factors = {"tp": tp, "pp": pp, "pcp": pcp, "dp": dp}
    world = tp * pp * pcp
    ray = _uses_ray(context, world)
    part = _part_of_nodes(context.flags, world, dp, nnodes) if nnodes > 1 else _part_of_ranks(context.flags, world, dp)
    positions = () if ray else _positions(context.flags, part.workers)
    found = Layout(
        tp=tp,
        pp=pp,
        dp=dp,
        nodes=part.nodes,
        node_rank=part.rank or 0,
        attention_tp=tp,
        weight_shards=world * dp if dp > 1 and _may_be_moe(context) else world,
        positions=_lowest(part.workers) if positions is None else positions,
        arithmetic=arithmetic(factors, world * dp, nnodes),
        ray=ray,
        cards_in_all=world * dp,
        nnodes=nnodes,
        rendezvous=part.rendezvous,
        rank_known=part.rank is not None,
        rendezvous_known=part.nodes == 1 or part.rendezvous is not None,
        positions_known=positions is not None,
        spreads_by="ray" if context.witnessed("layout.vllm-nodes-divide-the-world") is False else "nnodes",
        factors=tuple(factors.items()),
    )
    return found.with_troubles(judged(_node_troubles(context, found), _too_many_local_ranks(context.flags, dp)))


def _uses_ray(context: Context, world: int) -> bool:
    backend = context.flags.text("distributed-executor-backend")
    if "ray" in (backend, context.flags.text("data-parallel-backend")):
        return True
    if backend or world == 1 or not context.witnessed("layout.vllm-turns-to-ray"):
        return False
    # It does so when the cards are too few, and on CUDA alone.
    vendor = context.facts.find(Vendor)
    visible = context.facts.find(Visible) if vendor and vendor.collective == "NCCL" else None
    return bool(visible and len(visible.cards) < world)


def one_engine_to_a_server(flags: Flags) -> bool:
    return flags.has("data-parallel-rank") or flags.switch("data-parallel-external-lb")


def first_rank(flags: Flags) -> int:
    """The first data-parallel rank that this command runs."""
    return flags.integer("data-parallel-rank", 0) or flags.integer("data-parallel-start-rank", 0)


def _local_ranks(flags: Flags) -> int | None:
    """The data-parallel ranks that this command runs, where it says."""
    local = flags.integer("data-parallel-size-local", None)
    if one_engine_to_a_server(flags):
        return local or 1
    return local


def _part_of_nodes(flags: Flags, world: int, dp: int, nodes: int) -> _Part:
    local = _local_ranks(flags)
    return _Part(
        workers=min(world * dp // nodes, world * (dp if local is None else local)),
        nodes=nodes,
        rank=if_known(lambda: flags.integer("node-rank", 0)),
        rendezvous=_endpoint(flags, say("the rendezvous"), "master-addr", "master-port", 29501),
    )


def _part_of_ranks(flags: Flags, world: int, dp: int) -> _Part:
    """Without --nnodes, the other data-parallel ranks may run under other commands."""
    local = _local_ranks(flags)
    if local is None or not 0 <= local < dp:
        return _Part(workers=world * dp)
    address = "data-parallel-address"
    if if_known(lambda: flags.text(address, "127.0.0.1")) in ("127.0.0.1", "localhost"):
        return _Part(workers=world * local)
    meeting = _endpoint(flags, say("the data-parallel coordinator"), address, "data-parallel-rpc-port", 29550)
    rank = if_known(lambda: _rank_of_command(flags, local))
    commands = math.ceil(dp / local) if local else 1
    return _Part(workers=world * local, nodes=max(2, commands, (rank or 0) + 1), rank=rank, rendezvous=meeting)


def _rank_of_command(flags: Flags, local: int) -> int:
    first = first_rank(flags)
    if first > 0:
        return math.ceil(min(first, MOST_RANKS) / max(1, local))
    return 1 if flags.switch("headless") else 0  # the front end is another command


def _endpoint(flags: Flags, name: str, address_flag: str, port_flag: str, default_port: int) -> Endpoint | None:
    """None where only the shell can compute it."""
    address = if_known(lambda: flags.text(address_flag, "127.0.0.1"))
    port = if_known(lambda: flags.integer(port_flag, default_port))
    if address is None or port is None:
        return None
    return Endpoint(name=name, host=address, port=port, setting=f"--{address_flag}")


def _lowest(workers: int) -> tuple[int, ...]:
    return tuple(range(min(workers, MOST_RANKS)))


def _positions(flags: Flags, workers: int) -> tuple[int, ...] | None:
    """None where --device-ids names the cards in a way that is not followed, as by UUID."""
    if not flags.has("device-ids"):
        return _lowest(workers)
    values = if_known(lambda: flags.values("device-ids")) or []
    named = ",".join(values).replace(" ", "").split(",")
    if len(named) >= workers and all(entry.isdecimal() and len(entry) < 9 for entry in named):
        return tuple(int(entry) for entry in named[:workers])
    return None


def _may_be_moe(context: Context) -> bool:
    model = context.facts.find(Model)
    return model is None or model.moe


def _node_troubles(context: Context, layout: Layout) -> Iterator[Trouble]:
    nodes = layout.nnodes
    if nodes == 1:  # --node-rank is then ignored
        return
    without_pcp = layout.tp * layout.pp * layout.dp
    if without_pcp == layout.cards_in_all or context.witnessed("layout.vllm-nodes-divide-pcp") is False:
        yield from uneven_nodes(nodes, without_pcp, "tp x pp x dp")
    else:
        yield from uneven_nodes(nodes, layout.cards_in_all, "tp x pp x pcp x dp")
    yield from rank_out_of_range(nodes, layout.node_rank)
    if layout.ray:
        changes = [Change("--nnodes", None), Change("--node-rank", None)]
        yield Trouble("nnodes-with-ray", subject="ray", nodes=nodes, changes=changes)


def _too_many_local_ranks(flags: Flags, dp: int) -> Iterator[Trouble]:
    local = flags.integer("data-parallel-size-local", 0)
    if local > dp:
        changes = [Change("--data-parallel-size", str(local))]
        yield Trouble("local-above-dp", subject="data-parallel-size", local=local, dp=dp, changes=changes)
