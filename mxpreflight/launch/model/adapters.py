"""The LoRA adapters that the launch loads as it starts."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import explain_os_error
from mxpreflight.host import Host, safetensors
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import side_files
from mxpreflight.launch.model.config import PLAIN_FAMILIES, Model
from mxpreflight.launch.model.lengths import whole
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import Place, find
from mxpreflight.launch.model.use import AdapterUse, ModelUse
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

CONFIG = "adapter_config.json"
REQUIRED = ("r", "lora_alpha", "target_modules")
KEYS = (*REQUIRED, "use_dora", "bias", "modules_to_save")
FROM_HIDDEN = [f"layers.0.self_attn.{name}_proj.lora_A.weight" for name in "qv"]
MOST_SUBFOLDERS = 64


def troubles(context: Context, use: ModelUse) -> Iterator[Trouble]:
    own = use.parts.adapters(context)
    yield from own.troubles
    model = context.facts.find(Model) if own.sources else None
    sources = {source.named: source for source in own.sources}

    def examine(named: str) -> Trouble | None:
        return _of_an_adapter(context, own, find(context, use, sources[named]), model)

    too_high = []
    for named, found in MountTimer(context.host, say("the adapters' mount")).each(examine, list(sources)).items():
        trouble = _as_trouble(found)
        if trouble and trouble.code == "rank":
            too_high.append(trouble.but(doubt=trouble.doubt or sources[named].doubt))
        elif trouble:
            yield trouble.but(subject=named, doubt=trouble.doubt or sources[named].doubt)
    # One setting mends them all.
    yield from sorted(too_high, key=lambda trouble: trouble.values["rank"])[-1:]


def _as_trouble(found: Trouble | Exception | None) -> Trouble | None:
    if isinstance(found, Rejected):
        return found.trouble
    if isinstance(found, Skip | Unknown):
        return Trouble("unread" if isinstance(found, Unknown) else "unexamined", reason=str(found))
    if isinstance(found, OSError):
        return Trouble("unread", reason=explain_os_error(found))
    if isinstance(found, Exception):
        raise found
    return found


def _of_an_adapter(context: Context, use: AdapterUse, place: Place, model: Model | None) -> Trouble | None:
    if place.trouble:
        return place.trouble
    host = context.host
    folder = place.holding(host, CONFIG.__eq__) or place.paths[0]
    files = host.names(folder)
    weights = sorted((name for name in files if re.fullmatch(use.weight_files, name)), key=_loaded_first)
    if place.online and not (CONFIG in files and weights):
        raise place.will_download(say("a file"))
    if CONFIG not in files:
        return _no_config(host, folder, files)
    trouble = _of_the_config(use, folder, side_files.settings(host, folder, CONFIG, KEYS))
    if trouble is None and not weights:
        trouble = Trouble("no-weights", folder=folder)
    trouble = trouble or _of_the_weights(host, folder, weights[0], model)
    return trouble and trouble.but(doubt=trouble.doubt or place.doubt)


def _loaded_first(name: str) -> tuple[bool, bool, str]:
    return not name.endswith(".safetensors"), not name.startswith("adapter"), name


def _no_config(host: Host, folder: str, files: list[str]) -> Trouble:
    trouble = Trouble("no-config", case="model" if "config.json" in files else "", folder=folder)
    if host.kind(folder) == "file":
        return trouble.but(case="file", remedy="inner", inner=folder.rpartition("/")[0])
    for name in reversed(files[:MOST_SUBFOLDERS]):  # a trainer leaves checkpoint-N
        if host.kind(f"{folder}/{name}/{CONFIG}"):
            return trouble.but(remedy="inner", inner=f"{folder}/{name}")
    return trouble


def _of_the_config(use: AdapterUse, folder: str, config: Mapping[str, Any]) -> Trouble | None:
    path = f"{folder}/{CONFIG}"
    if lacking := [key for key in REQUIRED if key not in config]:
        return Trouble("not-lora", path=path, keys=lacking)
    if unsupported := use.unsupported(config):
        return Trouble("unsupported", path=path, keys=unsupported)
    rank = whole(config, "r")
    if rank is None:
        raise Unknown(say("`r` in {path} is no positive whole number", path=path))
    if use.most_rank is None or rank <= use.most_rank:
        return None
    enough = next((each for each in use.ranks if each >= rank), None) if use.ranks else rank
    remedy = "" if enough else "merge"
    return Trouble(
        "rank", remedy=remedy, doubt=use.rank_doubt, folder=folder, rank=rank, most=use.most_rank, enough=enough
    )


def _of_the_weights(host: Host, folder: str, name: str, model: Model | None) -> Trouble | None:
    path = f"{folder}/{name}"
    if (damaged := side_files.damage(host, folder, name)) or not name.endswith(".safetensors"):
        return damaged
    totals = host.ask(safetensors.shard_totals, path, optional=())
    # No engine can load such a file. It gets no verdict because test images hold placeholders of a byte or two.
    if totals["size"] < 8:
        raise Unknown(
            say("{path} is too short to have a header, so the adapter's weights were not examined", path=path)
        )
    if "damage" in totals:
        cut = safetensors.decode_damage(totals["damage"])[0].name.startswith("CUT")
        return Trouble("damaged", case="cut-short" if cut else "not-safetensors", folder=folder, path=path)
    hidden = model.whole("hidden_size") if model and model.stored.get("model_type") in PLAIN_FAMILIES else None
    for _, _, shape in host.ask(safetensors.tensor_samples, path, FROM_HIDDEN) if hidden else ():
        if len(shape) == 2 and shape[1] != hidden:
            return Trouble("other-base", folder=folder, theirs=shape[1], ours=hidden)
    return None
