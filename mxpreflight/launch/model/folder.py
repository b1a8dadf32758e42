"""The model's folder, and what stops the engine there before it reads a weight."""

import os

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host
from mxpreflight.launch.context import Context
from mxpreflight.launch.documents import load_json_file
from mxpreflight.launch.model import caches
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import Place, find
from mxpreflight.launch.model.use import ModelUse, Source
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Rejected, Trouble
from mxpreflight.verdicts import worded

# Mistral's format, a diffusion pipeline and an adapter that names its own base model need no config.json.
OTHER_LAYOUTS = ("params.json", "model_index.json", "head.pt")
MOST_SUBFOLDERS = 64


class ModelFolder(NamedTuple):
    """Where the launch's model is."""

    path: str
    files: tuple[str, ...]
    fault: tuple[str, str] | None = None  # `trouble` in words: the message and the fix
    certain: bool = True
    trouble: Trouble | None = None  # what stops the engine before it reads a weight
    place: Place = Place()
    gguf: str | None = None  # the one of `files` that is the model

    @property
    def two_formats(self) -> bool:
        """It also holds the model in Mistral's format, which an engine may prefer."""
        return "params.json" in self.files and any(name.startswith("consolidated") for name in self.files)


@fact
def model_folder(context: Context, use: ModelUse) -> ModelFolder:
    source = use.source
    if source is None or "://" in source.named:
        raise Skip(say("the launch names no local model"))
    folder = MountTimer(context.host, source.named).call(lambda: examine(context, use, source))
    if folder.trouble is None:
        return folder
    finding = worded("model.files", folder.trouble)
    return folder._replace(fault=(finding.message, finding.fix or ""), certain=finding.status == "fail")


def examine(context: Context, use: ModelUse, source: Source) -> ModelFolder:
    """The folder of a model or of a draft model."""
    host, place = context.host, find(context, use, source)
    if place.trouble:
        return ModelFolder(path=context.path(source.named).rstrip("/"), files=(), trouble=place.trouble, place=place)
    path = place.holding(host, "config.json".__eq__) or place.paths[0]
    if host.kind(path) == "file" and path.endswith(".gguf"):
        parent, name = os.path.split(path)
        return ModelFolder(path=parent, files=tuple(host.names(parent)), place=place, gguf=name)
    if host.kind(path) != "folder":
        raise Unknown(say("{path} is not a folder with its own config.json, so the model was not examined", path=path))
    if use.other_config:
        raise Unknown(
            say("{flag} chooses another config than config.json, so the model was not examined", flag=use.other_config)
        )
    files = tuple(host.names(path))
    return ModelFolder(path=path, files=files, trouble=_trouble(host, use, place, path, files), place=place)


def _trouble(host: Host, use: ModelUse, place: Place, path: str, files: tuple[str, ...]) -> Trouble | None:
    if place.online and not host.kind(f"{path}/config.json") and not caches.hf_lacks(host, path, "config.json"):
        raise place.will_download("config.json")
    if "config.json" in files:
        return config_trouble(host, f"{path}/config.json")
    if any(name in OTHER_LAYOUTS or name.endswith(".gguf") for name in files):
        raise Unknown(say("{path} is not in the Hugging Face layout, so the model was not examined", path=path))
    use.require("other_config")
    if place.online:
        return Trouble("no-config", path=path, doubt=say("the repository may hold a model in another layout"))
    if place.hub_id:
        return Trouble("no-config", remedy="hub", path=path, download=place.download)
    return _no_config(host, path, files)


def _no_config(host: Host, path: str, files: tuple[str, ...]) -> Trouble:
    if not files:
        return Trouble("empty", path=path)
    if "snapshots" in files and (snapshots := host.names(f"{path}/snapshots")):
        current = caches.hf_snapshot(host, path, "main") or f"{path}/snapshots/{snapshots[0]}"
        return Trouble("no-config", case="cache", remedy="inner", path=path, inner=current)
    for name in files[:MOST_SUBFOLDERS]:
        if host.kind(f"{path}/{name}/config.json"):
            return Trouble("no-config", remedy="inner", path=path, inner=f"{path}/{name}")
    return Trouble("no-config", case="adapter" if "adapter_config.json" in files else "", path=path)


def config_trouble(host: Host, path: str) -> Trouble | None:
    try:
        config = load_json_file(host, path)
    except Rejected as error:
        return error.trouble.but(remedy="model")
    except (FileNotFoundError, PermissionError) as error:
        return Trouble("config-unopened", path=path, error=error.strerror)
    return None if isinstance(config, dict) else Trouble("config-not-object", path=path)
