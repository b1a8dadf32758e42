"""Whether the cards and the method of quantization take the type in which the launch computes."""

from collections.abc import Iterator

from mxpreflight.errors import Skip
from mxpreflight.launch.context import Context
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

FIRST_WITH_BFLOAT16 = (8, 0)


def troubles(context: Context, use: ModelUse) -> Iterator[Trouble]:
    if context.vendor != "nvidia":
        raise Skip(say("only NVIDIA's cards and kernels are known to refuse a 16-bit type"))
    if context.dtype == "auto" and not context.flags.has("quantization"):
        raise Skip(say("the launch leaves the type and the kernels to the engine"))
    if not capabilities(context):
        raise Skip(say("the cards' compute capability is not known"))
    yield from list(use.parts.dtype(context))[:1]


def capabilities(context: Context) -> list[tuple[tuple[int, int], str]]:
    """Of the launch's cards that tell theirs, each with its name, the oldest first."""
    placement = context.facts.find(Placement)
    return sorted((card.capability, card.name) for card in (placement.cards if placement else ()) if card.capability)


def is_bfloat16(context: Context) -> bool:
    """Whether the engine is sure to compute in it. Left to choose, both take float16 on older cards."""
    if context.dtype != "auto":
        return context.dtype == "bfloat16"
    model, cards = context.facts.find(Model), capabilities(context)
    stored = model and (model.config.get("dtype") or model.config.get("torch_dtype"))
    return stored == "bfloat16" and bool(cards) and cards[0][0] >= FIRST_WITH_BFLOAT16
