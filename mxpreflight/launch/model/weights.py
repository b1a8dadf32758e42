"""The model's shards, from their safetensors headers alone."""

import contextlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import explain_os_error, fact
from mxpreflight.host import Host, safetensors
from mxpreflight.host.safetensors import Damage
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.model import caches
from mxpreflight.launch.model.config import Model, described
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

INDEX = "model.safetensors.index.json"
OTHER_WEIGHTS = (".bin", ".pt", ".pth", ".gguf")
SERIES = r"(?P<stem>.*-)(?P<number>\d{5})(?P<rest>-of-(?P<count>\d{5})\.safetensors)"
GGUF_SPLIT = r"(?P<stem>.*-)(?P<number>\d{1,5})(?P<rest>-of-(?P<count>0*\d{1,3})\.gguf)"
MOST_DRAFT_LAYERS = 16
FOUR_BIT_WEIGHTS = r"int4|w4a"  # an 8 in such a name is of the activations or the group, as in int4wo-128
PICKLES = r"pytorch_model(-\d+-of-\d+)?\.bin"
NO_WEIGHTS = {"lfs-pointer": Damage.LFS_POINTER, "empty": Damage.EMPTY, "html": Damage.HTML}

# The trouble's code and case for each damage.
CODES = {
    Damage.MISSING: ("missing", ""),
    Damage.BROKEN_LINK: ("unopened", "link"),
    Damage.UNREADABLE: ("unopened", ""),
    Damage.LFS_POINTER: ("lfs-pointer", ""),
    Damage.EMPTY: ("cut-short", "empty"),
    Damage.CUT_SHORT: ("cut-short", ""),
    Damage.CUT_IN_HEADER: ("cut-short", "header"),
    Damage.TOO_LONG: ("not-safetensors", "too-long"),
    Damage.HTML: ("not-safetensors", "html"),
    Damage.FOREIGN: ("not-safetensors", ""),
    Damage.ZEROS: ("not-safetensors", "zeros"),
    Damage.BAD_HEADER: ("not-safetensors", "header"),
    Damage.BAD_INDEX: ("bad-index", ""),
    Damage.NOT_GGUF: ("not-safetensors", "gguf"),
}


class Shard(NamedTuple):
    name: str
    size: int | None  # None: it is missing
    damage: str | None  # `kind` in words
    needed: bool  # otherwise it holds only what the engine may leave unloaded
    kind: Damage | None = None
    whole_size: int | None = None  # what its header says, where that is not its size


class Weights(NamedTuple):
    shards: tuple[Shard, ...]
    size: int  # of all tensors, once loaded
    least: int  # of those that are certain to be loaded, at the narrowest type that they may be loaded in
    troubles: tuple[Trouble, ...] = ()


def lacks_a_shard(shards: Iterable[Shard]) -> bool:
    """Whether one that the engine needs is missing or damaged."""
    return any(shard.kind and shard.needed for shard in shards)


@fact
def weights(context: Context, folder: ModelFolder, use: ModelUse) -> Weights:
    if folder.gguf:
        return _of_gguf(context, folder, use)
    return examine(context, folder, context.facts.get(Model), use)


def examine(context: Context, folder: ModelFolder, model: Model, use: ModelUse) -> Weights:
    """The safetensors shards of a model or of a draft model."""
    host, optional = context.host, _optional_tensors(model)
    timer = MountTimer(host, folder.path)
    if len(folder.place.paths) > 1:
        folder = timer.call(lambda: _copy_with_weights(host, folder))
    _require_one_format(folder, use)
    if not any(name.endswith(".safetensors") for name in folder.files) and _has_other_weights(folder):
        return timer.call(lambda: _of_pickles(context, folder, use))
    needed = timer.call(lambda: _shard_names(host, folder, optional))
    if needed is None:
        index = Shard(name=INDEX, size=0, damage=Damage.BAD_INDEX.value, needed=True, kind=Damage.BAD_INDEX)
        return Weights(shards=(index,), size=0, least=0, troubles=tuple(_troubles(context, folder, use, [index])))

    def read(name: str) -> dict[str, Any]:
        return host.ask(safetensors.shard_totals, f"{folder.path}/{name}", optional=optional)

    # What the listing lacks comes first, so that a slow mount does not hide it.
    answers = timer.each(read, sorted(needed, key=lambda name: (name in folder.files, name)))
    shards, unread = [], []
    for name, answer in sorted(answers.items()):
        try:
            shards.append(_shard(folder, name, answer, needed=needed[name]))
        except Unknown as error:
            unread.append(error)
    troubles = list(_troubles(context, folder, use, shards))
    if unread and not lacks_a_shard(shards):
        raise unread[0]
    if unread:
        troubles.append(Trouble("unread", subject="unread", reason=str(unread[0])))
    size, least = _sizes([answer for answer in answers.values() if isinstance(answer, dict)], folder, model, use)
    return Weights(shards=tuple(shards), size=size, least=least, troubles=tuple(troubles))


def _copy_with_weights(host: Host, folder: ModelFolder) -> ModelFolder:
    """Of the copies in several caches, the one with the most shards."""
    path = max(folder.place.paths, key=lambda each: sum(name.endswith(".safetensors") for name in host.names(each)))
    return folder._replace(path=path, files=tuple(host.names(path)))


def _of_gguf(context: Context, folder: ModelFolder, use: ModelUse) -> Weights:
    from mxpreflight.host import gguf

    use.require("loading")
    if use.loading.format not in ("auto", "gguf"):
        raise Skip(say("--load-format {format} may not read the GGUF file", format=use.loading.format))
    names = [folder.gguf or ""]
    if split := re.fullmatch(GGUF_SPLIT, names[0]):
        numbers = range(1, int(split["count"]) + 1)
        names = [f"{split['stem']}{number:0{len(split['number'])}}{split['rest']}" for number in numbers] or names
    timer = MountTimer(context.host, folder.path)
    answers = timer.each(lambda name: context.host.ask(gguf.header, f"{folder.path}/{name}"), names)
    shards = [_shard(folder, name, answer, needed=True) for name, answer in answers.items()]
    size = sum(answer.get("bytes", 0) for answer in answers.values() if isinstance(answer, dict))
    # The engine unpacks some tensors and may leave out others, so no failure rests on this size.
    return Weights(shards=tuple(shards), size=size, least=0, troubles=tuple(_troubles(context, folder, use, shards)))


def _require_one_format(folder: ModelFolder, use: ModelUse) -> None:
    use.require("loading")
    if not use.loading.reads_shards:
        raise Skip(say("--load-format {format} does not read safetensors shards", format=use.loading.format))
    if folder.two_formats:
        raise Unknown(say("{path} holds the weights in two formats, so they were not examined", path=folder.path))


def _has_other_weights(folder: ModelFolder) -> bool:
    return any(name.endswith(OTHER_WEIGHTS) for name in folder.files)


def _of_pickles(context: Context, folder: ModelFolder, use: ModelUse) -> Weights:
    """They have no header, so only a file that holds no weights at all can be told. Raises Unknown where none is."""
    from mxpreflight.host import model_files

    shards = []
    for name in (name for name in folder.files if re.fullmatch(PICKLES, name)):
        with contextlib.suppress(OSError, Unknown):
            if kind := NO_WEIGHTS.get(context.host.ask(model_files.damage_at_ends, f"{folder.path}/{name}") or ""):
                shards.append(Shard(name=name, size=None, damage=kind.value, needed=True, kind=kind))
    if not shards:
        raise Unknown(say("{path} holds no safetensors files, so its weights were not examined", path=folder.path))
    return Weights(shards=tuple(shards), size=0, least=0, troubles=tuple(_troubles(context, folder, use, shards)))


def _optional_tensors(model: Model) -> list[str]:
    """Parts of the names of what the engine may leave unloaded: draft layers, towers and a tied head."""
    first = model.whole("num_hidden_layers") or 0
    drafts = min(model.whole("num_nextn_predict_layers") or 0, MOST_DRAFT_LAYERS)
    parts = ["mtp", "vis", "audio", "talker", "token2wav", "code2wav"]
    parts += [f"layers.{layer}." for layer in range(first, first + drafts)]
    if model.config.get("tie_word_embeddings"):
        parts.append("lm_head")
    return parts


def _shard_names(host: Host, folder: ModelFolder, optional: Sequence[str]) -> dict[str, bool] | None:
    """Each shard that should be there, and whether it is needed. None where the index is not valid."""
    if INDEX in folder.files:
        indexed = host.ask(safetensors.shard_index, f"{folder.path}/{INDEX}", optional=optional)
        return indexed if indexed and all(name.isprintable() for name in indexed) else None
    names = [name for name in folder.files if name.endswith(".safetensors") and not name.startswith(".")]
    return dict.fromkeys([*names, *_series(names)] or ["*.safetensors"], True)


def _series(names: Sequence[str]) -> list[str]:
    """The names that `model-00001-of-00003.safetensors` implies."""
    for name in names:
        if series := re.fullmatch(SERIES, name):
            # Some series count from 0 up to and including their stated number, so only the common part is certain.
            first = 0 if series["number"] == "00000" else 1
            numbers = range(first, first + int(series["count"]))
            return [f"{series['stem']}{number:05}{series['rest']}" for number in numbers]
    return []


def _shard(folder: ModelFolder, name: str, answer: Mapping[str, Any] | Exception, *, needed: bool) -> Shard:
    """Raises Unknown where the answer says nothing about the shard."""
    if isinstance(answer, FileNotFoundError | PermissionError):
        kind = Damage.UNREADABLE
        if isinstance(answer, FileNotFoundError):
            kind = Damage.BROKEN_LINK if name in folder.files else Damage.MISSING
        return Shard(name=name, size=None, damage=kind.value, needed=needed, kind=kind)
    if isinstance(answer, OSError):
        raise Unknown(explain_os_error(answer))
    if isinstance(answer, Exception):
        raise answer
    if "damage" not in answer:
        return Shard(name=name, size=answer["size"], damage=None, needed=needed)
    kind, whole_size = safetensors.decode_damage(answer["damage"])
    return Shard(
        name=name, size=answer["size"], damage=answer["damage"], needed=needed, kind=kind, whole_size=whole_size
    )


def _troubles(context: Context, folder: ModelFolder, use: ModelUse, shards: Sequence[Shard]) -> Iterator[Trouble]:
    """One for each kind of damage. Raises Skip where shards are yet to be downloaded."""
    place = folder.place
    if place.online and any(shard.kind in (Damage.MISSING, Damage.BROKEN_LINK) for shard in shards):
        raise place.will_download(say("weights"))
    for kind, (code, case) in CODES.items():
        damaged = [shard for shard in shards if shard.kind is kind]
        if not damaged:
            continue
        names, doubt = [shard.name for shard in damaged], _doubt(context, folder, use, damaged, len(shards))
        trouble = Trouble(code, case=case, doubt=doubt, folder=folder.path, names=names)
        if kind is Damage.CUT_SHORT and len(damaged) == 1 and damaged[0].whole_size:
            trouble = trouble.but(case="sizes", size=damaged[0].size, whole_size=damaged[0].whole_size)
        if kind is Damage.MISSING and place.hub_id:
            case = "interrupted" if caches.hf_interrupted(context.host, folder.path) else ""
            trouble = trouble.but(case=case, remedy="hub", download=place.download)
        yield trouble


def _doubt(context: Context, folder: ModelFolder, use: ModelUse, damaged: Sequence[Shard], count: int) -> str | None:
    """Why the engine may do without these shards, which all have the same damage."""
    missing = damaged[0].kind is Damage.MISSING
    if use.loading.partial_by:
        return say("with {partial_by} only a part of the model is loaded", partial_by=use.loading.partial_by)
    if missing and INDEX in folder.files and use.loading.needs_whole_index():
        return None
    if not any(shard.needed for shard in damaged):
        return say("the engine may leave these tensors unloaded")
    if not missing or len(damaged) == count:
        return None
    if _overrides_layers(use):
        return say("the launch overrides the number of layers")
    layout = context.facts.find(Layout)
    if layout is None or (layout.pp > 1 and layout.nodes > 1):
        return say("a stage of a pipeline across nodes may be given only its own shards")
    return None


def _overrides_layers(use: ModelUse) -> bool:
    """A multimodal model has their number in its text config."""
    return "num_hidden_layers" in described({}, use.overrides).config


def _sizes(totals: Sequence[Mapping[str, Any]], folder: ModelFolder, model: Model, use: ModelUse) -> tuple[int, int]:
    """`Weights.size` and `Weights.least`."""

    def summed(key: str) -> int:
        return sum(each.get(key, 0) for each in totals)

    size = summed("bytes") - summed("wide") // 2  # engines load 32-bit weights in 16
    least = size - summed("optional")
    asked = use.loading.quantization
    stored_quantized = model.quantization or any(name.startswith(("quant", "hf_quant")) for name in folder.files)
    if asked and not stored_quantized:  # it is quantized as it is loaded
        shrink = 2 if "8" in asked and not re.search(FOUR_BIT_WEIGHTS, asked) else 4
        size, least = size // shrink, least // shrink
    if _overrides_layers(use) or use.loading.partial_by:
        least = 0
    return size, least
