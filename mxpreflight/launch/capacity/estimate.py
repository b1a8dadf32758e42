"""How many tokens and requests a launch's cache will hold."""

from mxpreflight.launch.cache_rule import Estimate
from mxpreflight.launch.capacity.cache import Cache
from mxpreflight.records import NamedTuple


class Capacity(NamedTuple):
    """Of one replica: each data-parallel rank has a cache of its own."""

    room: Estimate  # bytes on each card
    tokens: Estimate
    requests: Estimate  # whole ones, of `length` tokens each
    length: int


def capacity(cache: Cache, room: Estimate, length: int, *, may_be_narrower: bool = False) -> Capacity:
    """`may_be_narrower`: the engine or the checkpoint may choose a cache of 8 bits."""
    widest = cache
    if "element" in cache.layers.family:  # only some platforms narrow it unasked
        widest = cache._replace(element=cache.rule.element or cache.element)
    narrowest = cache._replace(element=1) if may_be_narrower else cache
    held = [
        widest.holds(int(room.least / cache.slack), length),
        cache.holds(room.likely, length),
        narrowest.holds(room.most, length),
    ]
    # Blocks grow in steps with the cache's type, so a narrower one does not always hold more.
    least, likely, most = min(held), held[1], max(held)
    return Capacity(
        room=room,
        tokens=Estimate(least.tokens, likely.tokens, most.tokens),
        requests=Estimate(int(least.requests), int(likely.requests), int(most.requests)),
        length=length,
    )
