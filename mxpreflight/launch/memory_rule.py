"""How an engine takes a card's memory."""

import math
from typing import Literal

from mxpreflight.errors import Unknown, if_known
from mxpreflight.launch.cache_rule import CacheRule
from mxpreflight.launch.context import Context
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import GIB

# What becomes of a share of the total when others hold a part of the card.
# refuses: the engine stops unless all of the share is free. subtracts: what they hold comes out of the share.
# caps: it takes what is free, up to the share.
WhenBusy = Literal["refuses", "subtracts", "caps"]


class MemoryRule(NamedTuple):
    """How an engine takes a card's memory."""

    flag: str
    fraction: float
    of: Literal["total", "free"]
    certain: bool  # otherwise `fraction` is our estimate of a default
    balanced: bool = False  # the cards must be about equally free
    offloaded: float = 0  # bytes of each card's weights that stay off it; infinite where the amount is not known
    kv_bytes: int | None = None  # a cache of fixed size, outside the fraction
    when_busy: WhenBusy = "refuses"
    busy_doubt: str | None = None  # why the engine may not refuse a busy card, or unbalanced ones, after all
    balance_group: int | None = None  # the cards are compared in runs of this many; None: all together
    capped_by: str | None = None  # a flag that limits the cache, so that a share above 1 may do no harm
    cache: CacheRule = CacheRule()
    balance: float = 0  # with tp above 1, the part of the emptiest card's free memory that each card needs

    @property
    def needs_free_share(self) -> bool:
        return self.of == "total" and self.when_busy == "refuses"

    def room(self, total: int, held: int) -> int:
        """What the engine may fill of a card of which others hold `held`."""
        fraction = max(0.0, min(self.fraction, 1.0))
        if self.of == "free":
            return int(fraction * (total - held))
        if self.when_busy == "subtracts":
            return max(0, int(fraction * total) - held)
        if self.when_busy == "caps":
            return min(int(fraction * total), total - held)
        return int(fraction * total)

    def free_for(self, amount: int, total: int) -> int:
        """What must be free on a card for the engine to have room for that amount."""
        if self.of == "free":
            return int(amount / self.fraction)
        if self.when_busy == "subtracts":
            return amount + int((1 - self.fraction) * total)
        return amount


def offloaded(context: Context, *partly: str) -> float:
    """For MemoryRule. Each flag of `partly` keeps an unknown part of the weights off the cards."""
    flags = context.flags
    try:
        if flags.integer("offload-group-size", 0) > 0 or any(flags.has(name) for name in partly):
            return math.inf
        return max(0, flags.number("cpu-offload-gb", 0)) * GIB
    except Unknown:
        return math.inf


def cache_type(context: Context) -> str | None:
    return if_known(lambda: context.flags.text("kv-cache-dtype", "auto"))


def typed_cache(context: Context) -> CacheRule:
    """A rule that holds only the cache's type."""
    kind = cache_type(context) or ""
    if kind in ("auto", "bfloat16", "bf16", "float16"):
        return CacheRule(element=2, type_named=kind != "auto")
    return CacheRule(element=1 if kind.startswith(("fp8", "int8")) else None, type_named=True)


def positive(context: Context, *flags: str) -> int | None:
    """The first of these flags that holds a positive number. Raises Unknown where only the shell can compute it."""
    return next((value for flag in flags if (value := context.flags.integer(flag, 0)) > 0), None)


def require_counted(context: Context, *uncounted: str) -> None:
    """Raises Unknown where the launch has one of these flags."""
    for flag in uncounted:
        if context.flags.has(flag):
            raise Unknown(say("mxpreflight does not count what --{flag} does to the KV cache", flag=flag))
