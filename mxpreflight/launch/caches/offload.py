"""The host memory that holds offloaded weights."""

from collections.abc import Iterator

from mxpreflight.launch.context import Context
from mxpreflight.launch.model.weights import Weights
from mxpreflight.launch.needs import Need, Pool
from mxpreflight.messages import say
from mxpreflight.text import GIB


def weight_offload(context: Context, *, only_some: bool = False) -> Iterator[Need]:
    """--cpu-offload-gb is an upper limit. With `only_some`, the launch chooses the parameters that it applies to."""
    limit = int(context.flags.number("cpu-offload-gb", 0) * GIB)
    if limit <= 0:
        return
    weights, shards = context.facts.find(Weights), context.layout.weight_shards
    each, least = limit, 0
    if weights and weights.size:
        each = min(limit, weights.size // shards)
    if weights and not only_some:
        least = min(limit, weights.least // shards // 2)  # only the layers' weights are offloaded
    yield Pool(
        name="cpu-offload",
        title=say("Weight offloading"),
        each=each,
        processes=context.workers,
        setting="--cpu-offload-gb",
        set_by="--cpu-offload-gb",
        unit=GIB,
        least=least,
    )
