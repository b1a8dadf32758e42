"""The config of a multimodal model's processor."""

from collections.abc import Iterator

from mxpreflight.errors import Skip
from mxpreflight.host import Host
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import side_files
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

CONFIGS = ("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json")
# Both engines leave these to transformers' processor. For some others they bring their own, which needs no file.
THROUGH_TRANSFORMERS = (
    *("qwen2_vl", "qwen2_5_vl", "qwen3_vl", "qwen3_vl_moe", "qwen3_5", "qwen3_5_moe"),
    *("gemma3", "glm4v", "glm4v_moe", "llama4", "llava_next", "llava_onevision"),
)


def loaded(context: Context, model: Model, use: ModelUse) -> bool:
    return "vision_config" in model.stored and use.parts.tokenizer(context).has_processor


def troubles(context: Context, folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[Trouble]:
    if not loaded(context, model, use):
        raise Skip(say("the launch takes no pictures"))
    own = use.parts.tokenizer(context)
    doubt = own.doubt
    if own.source or own.loader not in ("transformers", "slow") or folder.two_formats:
        doubt = say("the processor may come with the tokenizer that the launch uses")
    elif use.overrides.keys() & {"architectures", "model_type"} or not _takes_pictures(model):
        doubt = say("the engine may load only the text model")
    for trouble in MountTimer(context.host, folder.path).all(_of_files(context.host, folder, model)):
        yield trouble.but(doubt=doubt)


def _takes_pictures(model: Model) -> bool:
    return not any(name.endswith("ForCausalLM") for name in model.architectures)


def _of_files(host: Host, folder: ModelFolder, model: Model) -> Iterator[Trouble]:
    present = [name for name in CONFIGS if name in folder.files]
    for name in present:
        side_files.settings(host, folder.path, name, ["auto_map"])
    if set(present) & set(CONFIGS[:2]):
        return
    if folder.place.online:
        raise folder.place.will_download(CONFIGS[0])
    if model.stored.get("model_type") not in THROUGH_TRANSFORMERS:
        raise Skip(say("the model has no {file}, and the engine may need none for it", file=CONFIGS[0]))
    yield Trouble("missing", folder=folder.path)
