"""The fix for pools of host memory that are too large: sizes that fit."""

import math
from collections.abc import Sequence
from typing import Any

from mxpreflight.api import GIB, Change, say
from mxpreflight.api.provisional import Pool

from .resizing import written

REQUESTED = "requested"  # the name of the pool of --pinned
LEAST_RATIO = 1.1  # of a pool to the cache on the card that it mirrors
SMALLEST_CARD_CACHE = 3 * GIB

SMALLER = {
    "set": "Set {setting} to {value:.15g} or less",
    "override": "Set {variable}={value:.15g}, which overrides {setting}",
    "all": "Set {sizes:join , }",
    "mirrored": "Use {settings:list}, as the host pool must exceed the card's",
    "drop": "Turn {dropped} off, as no pool of a useful size fits",
    "plan": "Free memory on the host, or plan for {value:g} GiB or less",
    "free": "Free memory on the host",
}
_SET_TO = say("{setting} to {value}")  # one of `sizes`


def smaller(pools: Sequence[Pool], room: float) -> dict[str, Any]:
    """A remedy of SMALLER, with its values. The largest pool alone shrinks, if it keeps half of an even cut."""
    largest, total = max(pools, key=lambda pool: pool.total), sum(pool.total for pool in pools)
    alone = (room - total + largest.total) / largest.processes
    if largest.name == REQUESTED:
        value = _value(largest, alone)
        return {"remedy": "plan" if value > 0 else "free", "value": value}
    own = [pool for pool in pools if pool.name != REQUESTED]
    asked = total - sum(pool.total for pool in own)
    part = (room - asked) / (total - asked)
    if len(own) == 1 or alone >= largest.each * part / 2:
        return _of_one(largest, alone)
    fixes = [_of_one(pool, pool.each * part) for pool in own]
    if hopeless := [fix for fix in fixes if fix["remedy"] == "drop"]:
        return hopeless[0]
    return {
        "remedy": "all",
        "sizes": [size for fix in fixes for size in fix["sizes"]],
        "changes": [change for fix in fixes for change in fix["changes"]] if all(pool.set_by for pool in own) else [],
    }


def _of_one(pool: Pool, each: float) -> dict[str, Any]:
    """For a pool that may take that much in each process."""
    value = _value(pool, each)
    if pool.mirrored and value * pool.unit < pool.mirrored.size * LEAST_RATIO * 0.999:
        return _with_a_smaller_card_cache(pool, each)
    if value <= 0:
        return {"remedy": "drop", "dropped": pool.title}
    overridden = pool.set_by and pool.set_by.isupper() and pool.set_by not in pool.setting
    return {
        "remedy": "override" if overridden else "set",
        "value": value,
        "variable": pool.set_by,
        "sizes": [say(_SET_TO, setting=pool.set_by if overridden else pool.setting, value=f"{value:.15g}")],
        "changes": [Change(pool.set_by, f"{value:.15g}")] if pool.set_by else [],
    }


def _with_a_smaller_card_cache(pool: Pool, each: float) -> dict[str, Any]:
    card = pool.mirrored
    by_ratio = card is not None and pool.unit == card.size
    size = _value(pool, each)
    on_card = (each if by_ratio else size * pool.unit) / LEAST_RATIO
    if card is None or on_card < SMALLEST_CARD_CACHE:
        return {"remedy": "drop", "dropped": pool.title}
    share = math.floor(100 * (card.share - max(0, card.size - on_card) / card.per_share)) / 100
    changes = [Change(card.flag, f"{share:g}"), Change(pool.setting, f"{LEAST_RATIO if by_ratio else size:g}")]
    return {
        "remedy": "mirrored",
        "settings": written(changes),
        "sizes": [say(_SET_TO, setting=change.name, value=change.value) for change in changes],
        "changes": changes,
    }


def _value(pool: Pool, each: float) -> float:
    """Of the pool's setting, rounded down."""
    value = each / pool.unit
    if pool.name == "p2p-nccl" and value >= 1:  # it rounds up to a power of two
        return float(2 ** math.floor(math.log2(value)))
    is_whole = value >= 10 or pool.setting in ("--hicache-size", "--cpu-offload-gb")
    return math.floor(value) if is_whole else math.floor(value * 10) / 10
