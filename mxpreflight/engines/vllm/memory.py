"""How vLLM takes a card's memory."""

from mxpreflight.engines.vllm.kv_cache import cache_rule
from mxpreflight.errors import if_known
from mxpreflight.launch.context import Context
from mxpreflight.launch.memory_rule import MemoryRule, WhenBusy, offloaded
from mxpreflight.messages import say

SHARE = "gpu-memory-utilization"
EXTENSIBLE = "enable-extensible-kv-cache"
FIXED_CACHE = "kv-cache-memory-bytes"


def memory_rule(context: Context, card_total: int) -> MemoryRule:
    flags = context.flags
    when_busy, busy_doubt = _when_busy(context)
    default, default_known = _default_share(context, when_busy)
    kv_bytes = if_known(lambda: flags.integer(FIXED_CACHE, None))
    # A cache whose fixed size is computed is still outside the share.
    share_binds = kv_bytes is not None or not flags.has(FIXED_CACHE)
    return MemoryRule(
        flag=f"--{SHARE}",
        fraction=flags.number(SHARE, default),
        of="total",
        certain=share_binds and (flags.has(SHARE) or (default_known and not busy_doubt)),
        offloaded=offloaded(context, "mm-encoder-only"),
        kv_bytes=kv_bytes or None,  # the worker takes 0 for none
        when_busy=when_busy,
        busy_doubt=busy_doubt,
        cache=cache_rule(context, card_total),
    )


def _default_share(context: Context, when_busy: WhenBusy) -> tuple[float, bool]:
    """The share, and whether it was found in this release."""
    if when_busy == "caps":
        return 1.0, True
    if context.witnessed("layout.vllm-share-is-90"):
        return 0.9, True
    return 0.92, bool(context.witnessed("layout.vllm-share-is-92"))


def _when_busy(context: Context) -> tuple[WhenBusy, str | None]:
    """What the worker does on a busy card, and why it may not refuse one."""
    if context.vendor == "ascend":  # a worker of its own, with no extensible cache
        subtracts = context.witnessed("layout.ascend-share-must-be-free") is False
        return ("subtracts" if subtracts else "refuses"), None
    if "VLLM_USE_V1" in context.env and context.witnessed("layout.vllm-has-v0"):
        on_v1 = if_known(lambda: context.env["VLLM_USE_V1"]) == "1"
        return "refuses", None if on_v1 else say("VLLM_USE_V1 may choose the older engine, which does not ask for that")
    if not _may_be_extensible(context):
        return "refuses", None
    by_default = context.vendor == "nvidia" and not context.flags.has("kv-transfer-config")
    if by_default or context.flags.has(EXTENSIBLE):
        return "caps", None
    return "refuses", say("the extensible KV cache may be on, which makes the share only a cap")


def _may_be_extensible(context: Context) -> bool:
    flags = context.flags
    if not flags.switch(EXTENSIBLE, True) or not context.witnessed("layout.vllm-cache-is-extensible"):
        return False
    return not (flags.has(FIXED_CACHE) or flags.has("num-gpu-blocks-override") or flags.switch("enable-elastic-ep"))
