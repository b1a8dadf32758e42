"""config.json against a few tensors of the first shard, for families in which the one settles the other."""

import math
import re
from collections.abc import Iterator

from mxpreflight.errors import Skip, Unknown
from mxpreflight.host import Host, safetensors
from mxpreflight.launch.model import methods, side_files
from mxpreflight.launch.model.config import PLAIN_FAMILIES, Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

# For each tensor, the settings whose product is its rows. The columns of all are `hidden_size`.
ROWS = {
    "embed_tokens.weight": ("vocab_size",),
    "mlp.up_proj.weight": ("intermediate_size",),
    "self_attn.q_proj.weight": ("num_attention_heads", "head_dim"),
    "self_attn.k_proj.weight": ("num_key_value_heads", "head_dim"),
}
PACKED = (".qweight", ".weight_packed", ".weight_scale_inv")
FIRST_SHARD = r"model(-0*[01]-of-\d+)?\.safetensors"


def troubles(host: Host, folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[Trouble]:
    use.require("loading")
    shards = [name for name in folder.files if re.fullmatch(FIRST_SHARD, name)]
    if len(shards) != 1 or not use.loading.reads_shards or folder.two_formats or folder.gguf:
        raise Skip(say("there is no one safetensors shard that is sure to be loaded first"))
    if methods.has_settings(model) or use.loading.quantization or any("quant" in name for name in folder.files):
        raise Skip(say("the shapes of quantized weights depend on the method"))
    path = f"{folder.path}/{shards[0]}"
    samples = MountTimer(host, folder.path).call(lambda: _samples(host, path))
    samples = [sample for sample in samples if re.match(r"model\.(embed_tokens|layers\.0)\.", sample[0])]
    if packed := [name for name, _, _ in samples if name.endswith(PACKED)]:
        yield Trouble("quantized", path=path, tensor=packed[0], doubt=_doubt(model))
        return
    matrices = {name: shape for name, _, shape in samples if len(shape) == 2}
    if not matrices or _doubt(model):
        raise Skip(say("mxpreflight knows the shape of no tensor in this model's first shard"))
    found = [each.but(path=path) for name, shape in matrices.items() for each in _of_a_matrix(model, name, shape)]
    yield from sorted(found, key=lambda trouble: trouble.doubt is not None)[:1]


def _samples(host: Host, path: str) -> list[safetensors.Sample]:
    try:
        return host.ask(safetensors.tensor_samples, path, [*ROWS, *PACKED])
    except OSError:
        raise Skip(say("follows from model.shards")) from None
    except Unknown:
        raise Skip(side_files.NOT_RECORDED) from None


def _doubt(model: Model) -> str | None:
    plain = model.stored.get("model_type") in PLAIN_FAMILIES and "auto_map" not in model.stored
    own_names = [f"{model.model_type}forcausallm"]
    if plain and [name.lower() for name in model.architectures] == own_names:
        return None
    return say("the engine may know this model's format without being told")


def _of_a_matrix(model: Model, name: str, shape: list[int]) -> Iterator[Trouble]:
    rows = next(keys for ending, keys in ROWS.items() if name.endswith(ending))
    for keys, stored in ((("hidden_size",), shape[1]), (rows, shape[0])):
        stated = _product(model, keys)
        if stated and stated != stored:
            # But for the vocabulary, the loader cuts each rank's part out and does not look at what is left over.
            loads = stated < stored and keys != ("vocab_size",)
            doubt = say("the engine may load a part of the tensor, and answer nonsense") if loads else None
            settings = " x ".join(keys)
            yield Trouble("mismatch", doubt=doubt, tensor=name, stored=stored, settings=settings, stated=stated)


def _product(model: Model, keys: tuple[str, ...]) -> int:
    """0 where config.json leaves one of them to a default."""
    sizes = {key: model.whole(key) or 0 for key in keys}
    if "head_dim" in keys and "head_dim" not in model.config and model.heads and model.model_type != "qwen3":
        sizes["head_dim"] = (model.whole("hidden_size") or 0) // model.heads
    return math.prod(sizes.values())
