"""The host memory of vLLM's own connectors, and the flag that stands for them."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.launch.context import Context, truthy
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Need, Pool
from mxpreflight.messages import say
from mxpreflight.text import GIB
from mxpreflight.trouble import Rejected, Trouble

EXTRA = "kv_connector_extra_config"
BYTES, BYTES_PER_RANK, BLOCKS = "cpu_bytes_to_use", "cpu_bytes_to_use_per_rank", "num_cpu_blocks"
FLAG = "kv-offloading-size"
Config = Mapping[str, Any]


def by_flag(context: Context, extra: Config) -> Config:
    """What --kv-offloading-size overwrites in --kv-transfer-config."""
    gib, backend = context.flags.number(FLAG, None), context.flags.text("kv-offloading-backend")
    needs_both = bool(context.witnessed("connectors.offloading-needs-both-flags"))
    if gib is None:
        if backend and needs_both:
            raise Rejected(Trouble("offloading-backend-without-size"))
        return {}
    if needs_both and not backend:
        return {}
    if backend == "lmcache":
        return {"kv_role": "kv_both", **_lmcache_by_flag(context, gib, extra)}
    simple = truthy(context.env.get("VLLM_USE_SIMPLE_KV_OFFLOAD"))
    simple = simple and context.witnessed("connectors.registers-simple-offload") is not False
    name = "SimpleCPUOffloadConnector" if simple else "OffloadingConnector"
    size = {BLOCKS: 0} if needs_both else {BYTES: gib * GIB}
    return {"kv_role": "kv_both", "kv_connector": name, EXTRA: {**extra, **size}}


def _lmcache_by_flag(context: Context, gib: float, extra: Config) -> Config:
    if context.witnessed("connectors.offloading-to-lmcache-server"):
        return {"kv_connector": "LMCacheMPConnector", EXTRA: extra}
    if not context.witnessed("connectors.offloading-to-lmcache"):
        raise Unknown(say("how this release of vLLM sizes LMCache for --kv-offloading-size is not known"))
    each = gib / (context.layout.tp * context.layout.pp)
    return {
        "kv_connector": "LMCacheConnectorV1",
        EXTRA: {"lmcache.local_cpu": True, "lmcache.max_local_cpu_size": each},
    }


def settable(context: Context, need: Need, given: Config) -> Need:
    """A pool that a key of the connector sizes, with the name by which a Change can reach that key."""
    if not isinstance(need, Pool) or not (need.set_by or "").startswith(f"{EXTRA}."):
        return need
    if need.name == "lmcache" and context.flags.has(FLAG):
        ranks = context.layout.tp * context.layout.pp
        return need._replace(setting=f"--{FLAG}", set_by=f"--{FLAG}", unit=need.unit / ranks)
    if given.get("kv_connector") == "MultiConnector":
        return need._replace(set_by=None)
    return need._replace(set_by=f"--kv-transfer-config.{need.set_by}")


def _in_extra(key: str) -> str:
    return say("{key} in {place}", key=key, place=EXTRA)


def _amount(extra: Config, key: str, default: float) -> float:
    try:
        amount = float(extra.get(key, default))
    except (TypeError, ValueError, OverflowError):
        amount = math.nan
    if not abs(amount) < 1e30:
        raise Rejected(Trouble("connector-size-not-a-number", key=key))
    return amount


def _engine_wide(context: Context, amount: float) -> Pool:
    """A pool whose size is for a whole engine, and is divided among its ranks."""
    ranks = max(1, context.layout.cards_in_all // context.layout.dp)
    setting, unit = (f"--{FLAG}", GIB) if context.flags.has(FLAG) else (_in_extra(BYTES), 1)
    return Pool(
        name="kv-offload",
        title=say("KV offloading"),
        each=int(amount / ranks),
        processes=context.workers,
        setting=setting,
        set_by=setting if context.flags.has(FLAG) else f"{EXTRA}.{BYTES}",
        unit=unit / ranks,
    )


def native(context: Context, extra: Config) -> Iterator[Need]:
    """OffloadingConnector."""
    spec = extra.get("spec_name", "CPUOffloadingSpec")
    if spec not in ("CPUOffloadingSpec", "TieringOffloadingSpec"):
        raise Unknown(say("OffloadingConnector has a spec_name of its own, so its host memory was not counted"))
    flagged = context.flags.has(FLAG)
    if context.witnessed("connectors.offloading-counts-blocks"):
        if not extra.get(BLOCKS):
            variant = "flag" if flagged else ""
            raise Rejected(Trouble("offloading-without-blocks", case=variant, remedy=variant))
        raise Unknown(say("OffloadingConnector is not sized in bytes, so its host memory was not counted"))
    if not extra.get(BYTES):
        variant = "flag" if flagged else ""
        raise Rejected(Trouble("offloading-without-bytes", case=variant, remedy=variant))
    pool = _engine_wide(context, _amount(extra, BYTES, 0))
    pool = pool._replace(doubt=context.doubt("connectors.offloading-counts-bytes"))
    in_shm = "connectors.tiering-in-shm" if spec == "TieringOffloadingSpec" else "connectors.offloading-in-shm"
    private = context.vendor == "ascend" and spec == "CPUOffloadingSpec"  # vllm-ascend has its own worker
    if context.witnessed(in_shm) is not False and not private:
        pool = pool._replace(backing="shm", doubt=pool.doubt or context.doubt(in_shm))
    yield pool


def simple(context: Context, extra: Config) -> Iterator[Need]:
    """SimpleCPUOffloadConnector, which turns itself off without prefix caching."""
    caching = context.flags.switch("enable-prefix-caching", None)
    on_disk = extra.get("kv_offload_backend") == "disk" and context.witnessed("connectors.simple-on-disk") is not False
    if caching is False or on_disk:
        return
    pool = _engine_wide(context, _amount(extra, BYTES, 8 * GIB))
    if BYTES_PER_RANK in extra:
        each = int(_amount(extra, BYTES_PER_RANK, 0))
        pool = pool._replace(each=each, setting=_in_extra(BYTES_PER_RANK), set_by=f"{EXTRA}.{BYTES_PER_RANK}", unit=1)
    if extra.get(BLOCKS) and context.witnessed("connectors.simple-counts-blocks") is not False:
        pool = pool._replace(least=0)  # the bytes are then only an upper limit
    if extra.get("cpu_hugepage_block_size") and context.witnessed("connectors.simple-on-huge-pages") is not False:
        pool = pool._replace(backing="huge-pages")
    model = context.facts.find(Model) if caching is None else None
    if model and model.hybrid:
        yield pool._replace(doubt=say("prefix caching may be off for a hybrid model, and the connector with it"))
    else:
        yield pool._replace(doubt=context.doubt("connectors.simple-counts-bytes"))


def p2p_nccl(context: Context, extra: Config) -> Iterator[Need]:
    asked = int(_amount(extra, "mem_pool_size_gb", 32) * GIB)
    yield Pool(
        name="p2p-nccl",
        title="P2pNcclConnector",
        each=1 << (asked - 1).bit_length() if asked > 0 else 0,  # it rounds up to a power of two
        processes=context.workers,
        setting=_in_extra("mem_pool_size_gb"),
        set_by=f"{EXTRA}.mem_pool_size_gb",
        unit=GIB,
        doubt=context.doubt("connectors.p2p-nccl-pool"),
    )
