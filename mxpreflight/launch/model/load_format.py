"""Whether the folder holds its weights in the files that --load-format asks for."""

import fnmatch
from collections.abc import Iterator

from mxpreflight.errors import Skip
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.model.weights import INDEX
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

# `_prepare_weights` of both engines. Some releases fall back on *.pt under any format.
PATTERNS = {
    "safetensors": "*.safetensors",
    "fastsafetensors": "*.safetensors",
    "mistral": "consolidated*.safetensors",
    "npcache": "*.bin",
    "pt": "*.pt",
}
USUAL = ("*.safetensors", "pytorch_model*.bin")


def troubles(folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[Trouble]:
    use.require("loading")
    format = use.loading.format
    if format not in PATTERNS:
        raise Skip(say("the launch asks for no particular kind of weight file"))
    if folder.gguf or {use.loading.quantization, model.quantization} & {"bitsandbytes", "gguf"}:
        raise Skip(say("the quantization method brings its own loader"))
    pattern = PATTERNS[format]
    if any(fnmatch.filter(folder.files, each) for each in (pattern, "*.pt")):
        return
    if folder.place.online:
        raise folder.place.will_download(pattern)
    present = [name for each in USUAL for name in fnmatch.filter(folder.files, each)]
    if not present or (pattern == USUAL[0] and INDEX in folder.files):
        raise Skip(say("the weights are missing, or in a subfolder"))
    yield Trouble(
        "no-such-files", doubt=folder.place.doubt, format=format, pattern=pattern, folder=folder.path, name=present[0]
    )
