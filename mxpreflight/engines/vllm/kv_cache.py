"""How vLLM lays out its KV cache: vllm/v1/core/kv_cache_planning.py, which was a part of kv_cache_utils.py."""

from mxpreflight.errors import Unknown
from mxpreflight.facts.cards import Cards, Vendor
from mxpreflight.launch.cache_rule import Blocks, CacheRule, Profile
from mxpreflight.launch.context import Context
from mxpreflight.launch.memory_rule import positive, require_counted, typed_cache
from mxpreflight.messages import say
from mxpreflight.text import GIB

STATE_ELEMENTS = {"float32": 4, "float16": 2, "bfloat16": 2}


def cache_rule(context: Context, card_total: int) -> CacheRule:
    typed = typed_cache(context)
    try:
        return _laid_out(context, card_total, typed)
    except Unknown as error:
        return typed._replace(unread=str(error))


def _laid_out(context: Context, card_total: int, typed: CacheRule) -> CacheRule:
    flags = context.flags
    require_counted(context, "kv-cache-dtype-skip-layers", "disable-sliding-window")
    if flags.mapping("attention-config").keys() & {"hisparse_config", "indexer_kv_dtype", "use_fp4_indexer_cache"}:
        raise Unknown(say("mxpreflight does not count what --attention-config does to the KV cache"))
    batch, requests = _batch_defaults(context, card_total)
    speculation = flags.mapping("speculative-config")
    drafted = speculation.get("num_speculative_tokens", 1) if speculation else 0
    return typed._replace(
        scheme=_blocks(context),
        block=positive(context, "block-size") or (128 if context.vendor == "ascend" else 16),
        batch=positive(context, "max-num-batched-tokens") or batch,
        state_element=STATE_ELEMENTS.get(flags.text("mamba-ssm-cache-dtype", "auto")),
        drafted=max(0, drafted) if isinstance(drafted, int) else 1,
        own_draft="mtp" in str(speculation.get("method")),
        profile=Profile(
            requests=positive(context, "max-num-seqs") or requests,
            graphs=not flags.switch("enforce-eager") and _has(context, "profiles-graphs"),
            towers=not (flags.switch("language-model-only") or flags.switch("skip-mm-profiling")),
            unseen=_idle_use(context),
        ),
    )


def _idle_use(context: Context) -> int:
    vendor, cards = context.facts.find(Vendor), context.facts.find(Cards)
    if not (vendor and cards):
        return 0
    return min((min(card.used or 0, vendor.idle_use(card)) for card in cards.cards if card.total), default=0)


def _blocks(context: Context) -> Blocks:
    flags = context.flags
    # Before a connector could say that it handles windows, any connector switched them off.
    connector_forbids = flags.has("kv-transfer-config") and not _has(context, "asks-the-connector")
    overlaps = _has(context, "counts-batches-in-flight") and flags.switch("async-scheduling", True)
    keeps_prefixes = flags.switch("enable-prefix-caching", _has(context, "caches-prefixes-of-states"))
    return Blocks(
        frees_windows=not flags.switch("disable-hybrid-kv-cache-manager", connector_forbids),
        batches=2 if overlaps else 1,
        states=2 if keeps_prefixes else 1,
        checkpointed=("mamba2",) if keeps_prefixes and _has(context, "checkpoints-mamba2") else (),
        evens_below=1.5 if _has(context, "evens-groups") else 1.25,
        fixed=positive(context, "num-gpu-blocks-override"),
    )


def _has(context: Context, witness: str) -> bool:
    """A release that cannot be told is taken for a new one."""
    return context.witnessed(f"capacity.vllm-{witness}") is not False


def _batch_defaults(context: Context, card_total: int) -> tuple[int, int]:
    """The tokens and the requests of one step, from `get_batch_defaults` in vllm/engine/arg_utils.py."""
    cards = context.facts.find(Cards)
    is_a100 = cards and any("a100" in (card.name or "").lower() for card in cards.cards)
    if card_total >= 160 * GIB and _has(context, "has-larger-batches"):
        return 16384, 1024
    if card_total >= 70 * GIB and not is_a100:
        return 8192, 1024
    return 2048, 256
