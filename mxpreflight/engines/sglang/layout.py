"""How an SGLang launch spreads over cards and nodes."""

import itertools
from collections.abc import Iterator

from mxpreflight.errors import if_known
from mxpreflight.findings import Change
from mxpreflight.launch.context import Context, endpoint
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
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

SIZES = ("tp-size", "pp-size", "dp-size", "nnodes", "attn-dp-size", "attn-cp-size", "gpu-id-step")
# Prefill context parallelism, under each name that it has had.
PREFILL_CP = (
    "enable-prefill-cp",
    "enable-prefill-context-parallel",
    "enable-dsa-prefill-context-parallel",
    "enable-nsa-prefill-context-parallel",
)
# With each of these, SGLang chooses an all-to-all backend or the expert-parallel size by itself.
SETS_EP_FLAGS = (*PREFILL_CP, "dwdp-size", "enable-waterfill", "enable-deepep-waterfill")
SETS_EP_VARIABLE = "SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE"
SETS_EP_MODELS = ("Ergo", "Inkling")
OTHER_RENDEZVOUS = "SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE"


class _DataParallel(NamedTuple):
    replicas: int  # each has cards of its own
    groups: int  # of DP attention: they are made of the tensor-parallel ranks, and add no cards
    implied: bool = False  # DP attention is not asked for, but SGLang turns it on for such a launch
    doubt: str | None = None  # why the replicas may be such groups after all


def layout(context: Context) -> Layout:
    flags = context.flags
    sizes = {name: flags.integer(name, 1) for name in SIZES}
    unchecked = ["dp-size", "attn-cp-size"]
    if sizes["nnodes"] < 0:  # only 0 stops it, in a division
        unchecked.append("nnodes")
    require_workable(sizes, unchecked)
    tp, pp, dp, nodes, attention_dp, attention_cp, step = sizes.values()
    data = _data_parallel(context, dp, attention_dp)
    factors = {"tp": tp, "pp": pp, "dp": data.replicas}
    total = tp * pp * data.replicas
    ray = flags.switch("use-ray")
    rank = if_known(lambda: flags.integer("node-rank", 0))
    base = if_known(lambda: flags.integer("base-gpu-id", 0))
    address = if_known(lambda: flags.text("dist-init-addr", ""))
    positions = _positions(tp=tp, pp=pp, replicas=data.replicas, nodes=nodes, base=max(0, base or 0), step=step)
    found = Layout(
        tp=tp,
        pp=pp,
        dp=max(data.replicas, data.groups),
        nodes=nodes,
        node_rank=rank or 0,
        attention_tp=max(1, tp // data.groups // attention_cp),
        weight_shards=tp * pp,
        positions=() if ray else tuple(itertools.islice(positions, MOST_RANKS)),
        arithmetic=arithmetic(factors, total, nodes),
        ray=ray,
        cards_in_all=total,
        nnodes=nodes,
        rendezvous=endpoint(say("the rendezvous"), address, "--dist-init-addr") if address else None,
        rank_known=rank is not None or nodes == 1,
        rendezvous_known=address is not None,
        positions_known=base is not None,
        spreads_by="nnodes" if data.replicas == 1 else None,
        factors=tuple(factors.items()),
        doubt=data.doubt,
    )
    troubles = judged(
        _node_troubles(flags, found),
        _replica_troubles(context, data, nodes),
        _uneven_groups(data, tp),
        _idle_dp_attention(flags, data, tp),
        _too_many_expert_ranks(context, tp),
        _rendezvous_troubles(context, found),
    )
    return found.with_troubles(troubles)


def _data_parallel(context: Context, dp: int, attention_dp: int) -> _DataParallel:
    flags = context.flags
    dwdp = flags.integer("dwdp-size", 1)
    if dwdp > 1:
        return _DataParallel(replicas=1, groups=dwdp, implied=True)
    if flags.switch("enable-dp-attention") and attention_dp == 1:
        return _DataParallel(replicas=1, groups=dp)
    replicated = _DataParallel(replicas=dp, groups=attention_dp)
    if dp == 1:
        return replicated
    # It turns DP attention on for DeepSeek's kinds of attention: under prefill CP, and at first for every sparse one.
    by_flag = _prefill_cp(flags) and not context.witnessed("layout.sglang-dp-attention-is-a-size")
    by_model = context.witnessed("layout.sglang-sparse-turns-on-dp-attention") and context.vendor != "ascend"
    if not (by_flag or by_model):
        return replicated
    model = context.facts.find(Model)
    if model is None:
        return replicated._replace(doubt=say("SGLang turns on DP attention for some models, and this one was not read"))
    if model.whole("index_topk") or (by_flag and model.mla):
        return _DataParallel(replicas=1, groups=dp * attention_dp, implied=True)
    return replicated


def _prefill_cp(flags: Flags) -> bool:
    return any(flags.has(name) for name in PREFILL_CP)


def _positions(*, tp: int, pp: int, replicas: int, nodes: int, base: int, step: int) -> Iterator[int]:
    stages_here = max(pp // nodes, 1)
    shards_here = tp // max(nodes // pp, 1)
    if not shards_here:
        return
    for replica, stage, shard in itertools.product(range(replicas), range(stages_here), range(shards_here)):
        yield base + replica * tp * pp * step + stage * shards_here + shard * step


def _node_troubles(flags: Flags, layout: Layout) -> Iterator[Trouble]:
    if flags.has("ep-join-mode"):  # it joins a running launch, whose nodes these are
        return
    yield from uneven_nodes(layout.nodes, layout.tp * layout.pp, "tp x pp")
    if not layout.ray:
        yield from rank_out_of_range(layout.nodes, layout.node_rank)


def _replica_troubles(context: Context, data: _DataParallel, nodes: int) -> Iterator[Trouble]:
    if data.replicas == 1:
        return
    if data.groups > 1:
        yield Trouble("dp-with-attention-dp", subject="dp-size", doubt=data.doubt, changes=[Change("--dp-size", None)])
    elif nodes > 1:
        trouble = Trouble("dp-across-nodes", subject="dp-size", doubt=data.doubt, dp=data.replicas, nodes=nodes)
        if context.witnessed("layout.sglang-dp-excludes-attention-dp") is False:
            yield trouble.but(remedy="switch", changes=[Change("--enable-dp-attention", "")])
        else:
            changes = [Change("--dp-size", None), Change("--attn-dp-size", str(data.replicas))]
            yield trouble.but(remedy="size", changes=changes)


def _uneven_groups(data: _DataParallel, tp: int) -> Iterator[Trouble]:
    if tp % data.groups:
        doubt = say("DP attention is only implied by other settings") if data.implied else None
        yield Trouble("dp-does-not-divide", subject="dp-size", doubt=doubt, dp=data.groups, tp=tp)


def _idle_dp_attention(flags: Flags, data: _DataParallel, tp: int) -> Iterator[Trouble]:
    has_other_use = _prefill_cp(flags) or flags.has("ep-join-mode")
    if flags.switch("enable-dp-attention") and data.groups == 1 and not has_other_use:
        yield Trouble(
            "dp-attention-off", subject="dp-attention", tp=tp, changes=[Change("--enable-dp-attention", None)]
        )


def _too_many_expert_ranks(context: Context, tp: int) -> Iterator[Trouble]:
    flags = context.flags
    ranks = flags.integer("ep-size", 1) * flags.integer("moe-dp-size", 1)
    if ranks > tp and flags.text("moe-a2a-backend", "none") == "none":  # a backend sets ep to tp
        fitting = max(1, tp // max(1, flags.integer("moe-dp-size", 1)))
        trouble = Trouble("ep-above-tp", subject="ep-size", doubt=_why_ep_may_change(context), ranks=ranks, tp=tp)
        yield trouble.but(fitting=fitting, changes=[Change("--ep-size", str(fitting))])


def _why_ep_may_change(context: Context) -> str | None:
    for name in SETS_EP_FLAGS:
        if context.flags.has(name):
            return say("--{flag} may set that size", flag=name)
    if SETS_EP_VARIABLE in context.env:
        return say("{variable} may set that size", variable=SETS_EP_VARIABLE)
    model = context.facts.find(Model)
    if model and any(name.startswith(SETS_EP_MODELS) for name in model.architectures):
        return say("SGLang may set that size for this model")
    return None


def rendezvous_doubt(context: Context) -> str | None:
    if OTHER_RENDEZVOUS in context.env:
        return say("{variable} may name another rendezvous", variable=OTHER_RENDEZVOUS)
    return None


def _rendezvous_troubles(context: Context, layout: Layout) -> Iterator[Trouble]:
    if layout.ray or OTHER_RENDEZVOUS in context.env:
        return
    address = context.flags.text("dist-init-addr")
    if address and ":" not in address:
        yield Trouble("rendezvous-without-port", subject="dist-init-addr", address=address)
    if not address and layout.nodes > 1:
        # Each then goes to --nccl-port at its own --host, and the port is a random one by default.
        doubt = say("they can at --nccl-port, if they run on one machine") if context.flags.has("nccl-port") else None
        yield Trouble("no-rendezvous", subject="dist-init-addr", doubt=doubt, nodes=layout.nodes)
