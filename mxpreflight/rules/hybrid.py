"""Models that mix attention with layers of a fixed state: linear attention or Mamba."""

import math

from mxpreflight.errors import Unknown
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.model.config import Model
from mxpreflight.messages import say

STATEFUL_LAYERS = ("linear_attention", "mamba")
HALF, SINGLE = 2, 4  # bytes


def is_hybrid(model: Model) -> bool:
    kinds, pattern = model.config.get("layer_types"), model.config.get("hybrid_override_pattern")
    if isinstance(kinds, list):
        return {kind in STATEFUL_LAYERS for kind in kinds} == {True, False}
    if isinstance(pattern, str):
        return "M" in pattern and "*" in pattern
    return bool(model.whole("linear_num_value_heads"))


def state_tokens(model: Model, flags: Flags, tp: int) -> int | None:
    """The fewest tokens whose keys and values take as much room as one linear-attention layer's state."""
    heads = model.whole("linear_num_value_heads")
    if heads is None:
        return None
    key, value = model.whole("linear_key_head_dim"), model.whole("linear_value_head_dim")
    head_size = model.whole("head_dim")
    if not (key and value and head_size and model.kv_heads):
        raise Unknown(say("config.json does not give the sizes of the model's heads"))
    state_type = flags.text("mamba-ssm-cache-dtype", "auto")
    if state_type == "auto":
        state_type = str(model.config.get("mamba_ssm_dtype"))
    recurrent = heads * key * value * (SINGLE if state_type == "float32" else HALF)
    channels = heads * value + 2 * (model.whole("linear_num_key_heads") or 0) * key
    convolution = channels * ((model.whole("linear_conv_kernel_dim") or 1) - 1) * HALF
    element = 1 if flags.text("kv-cache-dtype", "auto").startswith("fp8") else HALF
    token = 2 * max(1, model.kv_heads // tp) * head_size * element
    return math.ceil((recurrent + convolution) / tp / token)
