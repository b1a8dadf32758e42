"""Whether the weights are what the config and the launch take them for."""

from mxpreflight.api import Change, Findings, Layout, Model, ModelParts, Rules, check, ok, say

from .model import FROM_COMMAND
from .resizing import RESIZED, resized

quantization_rules = Rules("model.quantization")
quantization_rules.fail(
    "no-settings",
    "--quantization {method} needs weights that are quantized already, but {folder} has neither {name} "
    "nor a quantization_config",
    fix="Remove --quantization or, if the weights are quantized, copy the quantizer's {name} into {folder}",
    changes=[Change("--quantization", None)],
    ground="source",
)
quantization_rules.fail(
    "contradicted",
    "--quantization {asked} contradicts the model's config.json, which says {stored}",
    fix="Remove --quantization; the engine takes it from the model",
    changes=[Change("--quantization", None, free=True)],
    ground="source",
)
quantization_rules.warn(
    "settings-unread",
    "{folder} holds {name}, but its config.json has no quantization_config, so the weights count as plain ones",
    fix="Add `--quantization {method}`, or remove {name} if the weights are not quantized",
    changes=[Change("--quantization", "{method}")],
)
quantization_rules.fail(
    "modelslim-unasked",
    "{folder} holds ModelSlim weights, and this vllm-ascend does not read quant_model_description.json unasked",
    fix="Add `--quantization ascend`",
    changes=[Change("--quantization", "ascend", free=True)],
    ground="source",
)
quantization_rules.warn(
    "modelslim-elsewhere",
    "{folder} holds ModelSlim weights, by its quant_model_description.json, which are made for Ascend's cards",
    fix="Serve a copy of the model that is not quantized, or is quantized for these cards",
)
_CUT = "inner size of {inner} over {ranks} ranks is {each:g}, which is no multiple of the quantization "
_FEWER_RANKS = "Use a tensor-parallel size of {usable:list}, with pipeline parallelism for more cards"
quantization_rules.fail(
    "block",
    {"": "the model's " + _CUT + "block of {size}", "experts": "each expert's " + _CUT + "block of {size}"},
    fix=RESIZED | {"": _FEWER_RANKS, "experts": "Add `{flag}`, or cut the experts over {usable:list} ranks"},
    changes={"experts": [Change("{flag}", "")]},
    ground="source",
)
quantization_rules.fail(
    "group", "the model's " + _CUT + "group of {size}", fix=RESIZED | {"": _FEWER_RANKS}, ground="source"
)


@check("model.quantization", after=("model.quantization-method", "model.heads"), rests_on=FROM_COMMAND)
def quantization(model: Model, parts: ModelParts, layout: Layout | None) -> Findings:
    """The quantization's settings are there and agree with --quantization, and the split cuts no block or group.

    Weights that share one scale must stay on one rank. Expert parallelism keeps each expert whole.
    """
    found = quantization_rules.findings(
        trouble.but(**resized(layout)) if layout and trouble.code in ("block", "group") else trouble
        for trouble in parts.troubles("quantization")
    )
    yield from found or [ok(say("nothing in the quantization's settings conflicts with the launch"))]


dtype_rules = Rules("model.dtype")
dtype_rules.fail(
    "card",
    "--dtype bfloat16 needs compute capability 8.0, and the {card} has {has}",
    fix="Use `--dtype float16`",
    changes=[Change("--dtype", "float16")],
    ground="source",
)
dtype_rules.fail(
    "half-only",
    "the kernels of --quantization {method} take only float16, and the launch computes in bfloat16",
    fix="Remove --quantization, so that the engine takes its Marlin kernels, or use `--dtype float16`",
    changes=[Change("--quantization", None, free=True)],
    ground="source",
)
dtype_rules.fail(
    "bfloat16-only",
    "{method} quantization takes only bfloat16, and --dtype asks for float16",
    fix="Use `--dtype bfloat16`",
    changes=[Change("--dtype", "bfloat16")],
    ground="source",
)


@check("model.dtype", after=("model.quantization", "model.quantization-method"), rests_on=FROM_COMMAND)
def dtype(parts: ModelParts) -> Findings:
    """NVIDIA's cards, and the kernels of the quantization method, take the type in which the launch computes."""
    yield from dtype_rules.findings(parts.troubles("dtype")) or [
        ok(say("the cards and the kernels take the launch's type"))
    ]


shape_rules = Rules("model.shapes")
shape_rules.fail(
    "mismatch",
    "the config gives {settings} as {stated}, but {tensor} in {path} has {stored}",
    fix="Use the config.json that was saved with these weights, and do not override its sizes",
    ground="source",
)
shape_rules.fail(
    "quantized",
    "{path} holds quantized weights, such as {tensor}, but config.json has no quantization_config",
    fix="Use the config.json that the quantizer wrote",
    ground="measured",
)


@check("model.shapes", after=("model.shards",), rests_on=FROM_COMMAND)
def shapes(model: Model, parts: ModelParts) -> Findings:
    """The sizes in config.json are those of the embedding and the first layer, for Llama, Mistral, Qwen2 and Qwen3."""
    yield from shape_rules.findings(parts.troubles("shapes")) or [
        ok(say("the first shard has the sizes of config.json"))
    ]


format_rules = Rules("model.load-format")
format_rules.fail(
    "no-such-files",
    "--load-format {format} reads {pattern}, but the weights in {folder} are files such as {name}",
    fix="Remove --load-format",
    ground="source",
)


@check("model.load-format", after=("model.shards", "launch.names"), rests_on=FROM_COMMAND)
def load_format(parts: ModelParts) -> Findings:
    """The model's folder has the kind of weight file that --load-format asks for."""
    yield from format_rules.findings(parts.troubles("load_format")) or [ok(say("the folder has that format's files"))]
