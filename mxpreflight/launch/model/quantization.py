"""Whether the quantization's settings are there, agree with the launch, and survive the split over the ranks."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Skip
from mxpreflight.host import Host, sources
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import methods, side_files
from mxpreflight.launch.model.config import PLAIN_FAMILIES, Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.lengths import whole
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.use import ModelUse, Split
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

OF_NO_ENGINE = ("quant_config.json", "quantize_config.json")  # read only where a flag names the method
MODELSLIM_TYPES = ["W8A8", "W8A16", "W4A4", "W4A8", "W4A16"]


class _Unit(NamedTuple):
    """The run of weights that shares one scale, and so cannot be cut."""

    code: str  # `block` or `group`
    size: int
    doubt: str | None = None


def troubles(context: Context, folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[Trouble]:
    use.require("loading")
    has_files = methods.side_files(folder.files, (methods.MODELSLIM, *OF_NO_ENGINE))
    if folder.gguf or not (use.loading.quantization or methods.has_settings(model) or has_files):
        raise Skip(say("neither the launch nor the model's folder has settings of quantization"))
    timer = MountTimer(context.host, folder.path)
    found = timer.all(use.parts.quantization(context))
    if not methods.has_settings(model) and not found:
        found = timer.all(_of_side_files(context.host, folder, use))
    # vllm-ascend and SGLang's NPU code have layers of their own, which were not read.
    if not found and context.vendor != "ascend" and (unit := _unit(model)):
        found = list(_of_the_split(model, unit, use.parts.split(context)))
    yield from found[:1]


def is_cut(model: Model, split: Split) -> bool:
    """Whether that split would cut a run of weights that shares one scale."""
    unit = _unit(model)
    return unit is not None and any(_of_the_split(model, unit, split))


def is_modelslim(host: Host, folder: ModelFolder) -> bool:
    """Whether ModelSlim's description is there, and names a quantized type."""
    path = f"{folder.path}/{methods.MODELSLIM}"
    return methods.MODELSLIM in folder.files and bool(host.ask(sources.holds_text, path, MODELSLIM_TYPES))


def _of_side_files(host: Host, folder: ModelFolder, use: ModelUse) -> Iterator[Trouble]:
    asked = use.loading.quantization
    if endings := methods.SIDE_FILES.get(methods.format_of(asked) or ""):
        yield from required_file(host, folder, use, endings)
    elif methods.MODELOPT in folder.files:
        side_files.settings(host, folder.path, methods.MODELOPT)
    elif not asked and (name := next((name for name in OF_NO_ENGINE if name in folder.files), None)):
        stored = side_files.settings(host, folder.path, name, ["quant_method", "w_bit", "bits"])
        if whole(stored, "w_bit", "bits"):
            method = methods.format_of(str(stored.get("quant_method"))) or ("awq" if "w_bit" in stored else "gptq")
            yield Trouble("settings-unread", folder=folder.path, name=name, method=method)


def required_file(host: Host, folder: ModelFolder, use: ModelUse, endings: tuple[str, ...]) -> Iterator[Trouble]:
    """The trouble of a method that the launch names, and that cannot quantize as it loads."""
    if any(key.startswith("quantization_config") for key in use.overrides):
        return
    if names := methods.side_files(folder.files, endings):
        yield from filter(None, [side_files.damage(host, folder.path, names[0])])
    elif folder.place.online:
        raise folder.place.will_download(endings[-1])
    else:
        yield Trouble("no-settings", method=use.loading.quantization, folder=folder.path, name=endings[-1])


def _unit(model: Model) -> _Unit | None:
    settings, format = model.config.get("quantization_config"), methods.format_of(model.quantization)
    if not isinstance(settings, dict):
        return None
    if format == "fp8":
        return _block(settings.get("weight_block_size"))
    if format in ("awq", "gptq") and (size := whole(settings, "group_size", "q_group_size")):
        uneven = settings.get("desc_act") or settings.get("dynamic")
        return _Unit(
            "group", size, say("with desc_act or dynamic, the groups may be laid out otherwise") if uneven else None
        )
    if format == "compressed-tensors":
        return _of_compressed_tensors(settings.get("config_groups"))
    return None


def _block(shape: object) -> _Unit | None:
    if not (isinstance(shape, list) and len(shape) == 2 and shape[0] == shape[1]):
        return None
    size = whole({"size": shape[0]}, "size")
    return _Unit("block", size) if size else None


def _of_compressed_tensors(groups: Any) -> _Unit | None:
    only = next(iter(groups.values())) if isinstance(groups, dict) and len(groups) == 1 else None
    weights = only.get("weights") if isinstance(only, dict) else None
    if not isinstance(weights, dict):
        return None
    size = whole(weights, "group_size")
    unit = _Unit("group", size) if size else _block(weights.get("block_structure"))
    return unit and unit._replace(doubt=say("compressed-tensors may leave these layers unquantized"))


def _of_the_split(model: Model, unit: _Unit, split: Split) -> Iterator[Trouble]:
    settings = model.config["quantization_config"]
    doubt = unit.doubt or split.doubt
    inner = inner_size_of_experts(model)
    # The kernels for experts shrink a group until it fits.
    if inner and unit.code == "block" and not _is_exempt(settings, "experts"):
        refined = math.gcd(unit.size, inner // split.experts, model.whole("hidden_size") or unit.size)
        if split.least_block is None or refined < split.least_block:
            for trouble in _cut(unit, inner, split.experts):
                yield trouble.but(case="experts", remedy="experts", doubt=doubt, flag=split.expert_flag)
    inner = model.whole("intermediate_size")
    if inner and (not model.moe or model.whole("first_k_dense_replace")) and not _is_exempt(settings, "down_proj"):
        if model.model_type not in PLAIN_FAMILIES:
            doubt = doubt or say("the engine may pad or replicate these layers of this model")
        yield from (trouble.but(doubt=doubt) for trouble in _cut(unit, inner, split.dense))


def inner_size_of_experts(model: Model) -> int | None:
    if not model.moe or "expert_dtype" in model.config or model.model_type.startswith("deepseek_v4"):
        return None  # those experts have a format of their own
    if model.whole("num_local_experts"):
        return model.whole("moe_intermediate_size", "intermediate_size")
    return model.whole("moe_intermediate_size")


def _is_exempt(settings: Mapping[str, Any], layer: str) -> bool:
    names = [settings.get(key) for key in ("modules_to_not_convert", "ignored_layers", "ignore")]
    endings = (layer, "mlp")
    return any(str(name).endswith(endings) for each in names if isinstance(each, list) for name in each)


def _cut(unit: _Unit, inner: int, ranks: int) -> Iterator[Trouble]:
    if ranks == 1 or inner % unit.size or inner % (ranks * unit.size) == 0:
        return
    usable = [count for count in (1, 2, 4, 8, 16) if inner % (count * unit.size) == 0]
    yield Trouble(unit.code, inner=inner, ranks=ranks, each=inner / ranks, size=unit.size, usable=usable)
