"""How SGLang takes a card's memory."""

from mxpreflight.engines.sglang.kv_cache import cache_rule
from mxpreflight.engines.sglang.switches import switched_off, switched_on
from mxpreflight.errors import Unknown, if_known
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.memory_rule import MemoryRule, offloaded
from mxpreflight.messages import say
from mxpreflight.text import GIB

SHARE = "mem-fraction-static"
CACHE_CAPS = ("max-total-tokens", "max-running-requests", "prefill-only-disable-kv-cache")

# The switch for the comparison of the cards, under each name that it has had.
ENABLE = "SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK"
DISABLE = "SGLANG_DISABLE_TP_MEMORY_INBALANCE_CHECK"
OLD_ENABLE = "SGL_ENABLE_TP_MEMORY_INBALANCE_CHECK"
OLD_DISABLE = "SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK"


def memory_rule(context: Context, card_total: int) -> MemoryRule:
    layout, flags = context.layout, context.flags
    share = if_known(lambda: flags.number(SHARE, None))
    # A share that only the shell can compute is taken at its most.
    estimate = 1.0 if flags.has(SHARE) else _default_share(layout, card_total)
    compares = if_known(lambda: _compares_cards(context))
    return MemoryRule(
        flag=f"--{SHARE}",
        fraction=estimate if share is None else share,
        of="free",
        certain=share is not None,
        balanced=layout.tp > 1 and compares is not False,
        balance=0 if compares is False else 0.9,
        offloaded=offloaded(context, "encoder-only", "kt-weight-path"),
        busy_doubt=say("a variable may turn this comparison off") if compares is None else None,
        balance_group=layout.tp * layout.pp,  # each replica is a world of its own
        capped_by=next((f"--{name}" for name in CACHE_CAPS if flags.has(name)), None),
        cache=cache_rule(context, card_total, estimate),
    )


def _default_share(layout: Layout, card_total: int) -> float:
    """It keeps back at least 10 GiB of a large card, and a few GiB of a small one."""
    kept = 10 * GIB if card_total > 60 * GIB else (3.5 + layout.tp * layout.pp / 8) * GIB
    return round(max(0.1, 1 - kept / card_total), 3)


def _compares_cards(context: Context) -> bool:
    """Raises Unknown where a switch is set whose effect in this release is not known."""
    env = context.env
    given = [name for name in (ENABLE, DISABLE, OLD_ENABLE, OLD_DISABLE) if name in env]
    if not given:
        return True
    if context.witnessed("layout.sglang-balance-has-an-off-switch"):
        return env.get(OLD_DISABLE, "").lower() not in ("true", "1")
    if OLD_DISABLE in given and context.witnessed("layout.sglang-off-switch-is-copied") and OLD_ENABLE not in given:
        return not switched_off(env[OLD_DISABLE])
    if given == [DISABLE] and context.witnessed("layout.sglang-off-switch-is-inverted"):
        return not switched_on(env[DISABLE])
    if switched_off(env.get(ENABLE)):
        return False
    if given == [ENABLE]:
        return True
    raise Unknown(say("the effect of {variable} is not known", variable=given[-1]))
