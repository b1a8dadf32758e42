"""The tokenizer's files. A vocabulary is judged by its two ends alone."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host, model_files, sources
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import side_files
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import Place, find, left_to_settings
from mxpreflight.launch.model.use import ModelUse, Source, TokenizerUse
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers
from mxpreflight.trouble import Rejected, Trouble

CONFIG, FAST = "tokenizer_config.json", "tokenizer.json"
CONFIG_KEYS = ("tokenizer_class", "auto_map", "chat_template", "eos_token", "added_tokens_decoder")
# Read only where the config does not list the added tokens itself.
OLDER_CONFIGS = ("special_tokens_map.json", "added_tokens.json")
MISTRAL = r"tekken.*\.json|.*\.model\.v\d.*"
VOCABULARY = rf"(?!\.|.*(config\.json|\.py)$)(.*(tokenizer|vocab|tiktoken).*|merges\.txt|.*\.(model|spm|bpe)|{MISTRAL})"
WITHOUT_A_VOCABULARY = ("ByT5", "Canine", "Perceiver", "Dia")  # their tokens are bytes or characters
TIKTOKENS_FIRST_RANK = "== 0\n"  # each line is a token in base64, and its rank
MOST_FILES = 16


class TokenizerFolder(NamedTuple):
    use: TokenizerUse
    place: Place
    path: str
    files: tuple[str, ...] = ()  # without the folders
    config: Mapping[str, Any] = {}  # CONFIG_KEYS of tokenizer_config.json
    trouble: Trouble | None = None  # what stops the engine before it reads a vocabulary

    @property
    def doubt(self) -> str | None:
        return self.use.doubt or self.place.doubt

    @property
    def class_name(self) -> str:
        name = self.config.get("tokenizer_class")
        return name if isinstance(name, str) else ""

    @property
    def own_class(self) -> str | None:
        """The class that `auto_map` names for it. The entry is a slow and a fast one, either of which may be null."""
        auto_map = self.config.get("auto_map")
        pair = auto_map.get("AutoTokenizer") if isinstance(auto_map, dict) else auto_map
        classes = [each[:200] for each in pair[:2] if each and isinstance(each, str)] if isinstance(pair, list) else []
        return classes[0 if self.use.loader == "slow" else -1] if classes else None

    @property
    def by_mistral(self) -> bool:
        """The engine uses Mistral's own library, or may choose to."""
        return self.use.loader == "mistral" or any(re.fullmatch(MISTRAL, name) for name in self.files)


@fact
def tokenizer_folder(context: Context, use: ModelUse) -> TokenizerFolder:
    own = use.parts.tokenizer(context)
    source = own.source or use.source
    if source is None:
        raise Skip(say("the launch names no model"))
    if source.named == use.named and "://" not in source.named:
        _require_it_with_the_model(context)
    return MountTimer(context.host, source.named).call(lambda: _folder(context, use, own, source))


def _require_it_with_the_model(context: Context) -> None:
    folder = context.facts.find(ModelFolder)
    if folder and folder.trouble:
        raise Skip(say("follows from model.files"))
    model = context.facts.find(Model)
    if model and "speculators_config" in model.stored:
        raise Skip(say("the model is a speculator, whose tokenizer comes with its verifier"))


def _folder(context: Context, use: ModelUse, own: TokenizerUse, source: Source) -> TokenizerFolder:
    host, place = context.host, find(context, use, source)
    left_to_settings(place, source)
    if place.trouble:
        return TokenizerFolder(own, place, source.named, trouble=place.trouble)
    path = place.holding(host, lambda name: re.fullmatch(VOCABULARY, name)) or place.paths[0]
    if host.kind(path) != "folder" or any(name.endswith(".gguf") for name in host.names(path)):
        raise Skip(say("the tokenizer may come from a single file at {path}, which is not examined", path=path))
    names = host.names(path)
    if "model_index.json" in names:
        raise Skip(say("a diffusion pipeline has a tokenizer for each of its encoders"))
    try:
        folders = host.ask(model_files.subfolders, path)
    except Unknown:
        raise Skip(side_files.NOT_RECORDED) from None
    found = TokenizerFolder(own, place, path, tuple(name for name in names if name not in folders))
    if CONFIG not in names or own.loader in ("mistral", "other"):
        return found
    try:
        return found._replace(config=side_files.settings(host, path, CONFIG, CONFIG_KEYS))
    except Rejected as error:
        return found._replace(trouble=error.trouble)


def troubles(context: Context, host: Host, folder: TokenizerFolder) -> Iterator[Trouble]:
    if folder.use.loader == "other" and not folder.trouble:
        raise Skip(say("the launch chooses a tokenizer whose files mxpreflight does not know"))
    timer = MountTimer(host, folder.path)
    found = [folder.trouble] if folder.trouble else timer.all(_of_files(host, folder))
    found = found or timer.all(_of_its_library(context, folder))
    unread = say("the engine may take Mistral's tokenizer instead") if folder.by_mistral else None
    for trouble in found[:1]:
        if trouble.code == "missing" and not trouble.case and _makes_an_empty_tokenizer(context):
            trouble = trouble.but(doubt=say("the server may start with an empty vocabulary, and give empty answers"))
        own_doubt = None if folder.use.loader == "mistral" else unread
        yield trouble.but(doubt=trouble.doubt or folder.doubt or own_doubt)


def _makes_an_empty_tokenizer(context: Context) -> bool:
    """From 5.0, transformers needs no file for a model type that has a tokenizer class of its own."""
    packages, model = context.facts.find(Packages), context.facts.find(Model)
    if not (packages and model) or numbers(packages.version("transformers") or "0") < (5,):
        return False
    table = packages.path("transformers", "models/auto/tokenization_auto.py")
    return bool(table and context.host.ask(sources.holds_text, table, [f'"{model.stored.get("model_type")}",']))


def _of_files(host: Host, folder: TokenizerFolder) -> Iterator[Trouble]:
    vocabularies = [name for name in folder.files if re.fullmatch(VOCABULARY, name)][:MOST_FILES]
    if folder.use.loader == "mistral":
        vocabularies = [name for name in vocabularies if re.fullmatch(rf"{MISTRAL}|.*\.model", name)]
    if not vocabularies:
        yield from _without_a_vocabulary(host, folder)
        return
    fast = FAST in vocabularies and folder.use.loader == "transformers" and not folder.config.get("auto_map")
    used = [FAST] if fast else vocabularies
    damaged = list(filter(None, (side_files.damage(host, folder.path, name) for name in used)))
    one_of_several = len(damaged) < len(used) and set(used) != {"vocab.json", "merges.txt"}
    for trouble in damaged:
        yield trouble.but(doubt=say("the tokenizer may use another of its files") if one_of_several else None)
    if folder.config and "added_tokens_decoder" not in folder.config:
        for name in filter(folder.files.__contains__, OLDER_CONFIGS):
            try:
                side_files.settings(host, folder.path, name)
            except Rejected as error:
                yield error.trouble


def _of_its_library(context: Context, folder: TokenizerFolder) -> Iterator[Trouble]:
    """transformers reads a `.model` file, if that is all there is, with sentencepiece or with tiktoken."""
    names = [name for name in folder.files if re.fullmatch(VOCABULARY, name)]
    if len(names) != 1 or not names[0].endswith(".model") or folder.by_mistral or folder.config.get("auto_map"):
        return
    packages, path = context.facts.find(Packages), f"{folder.path}/{names[0]}"
    if not (packages and packages.module("transformers")) or all(map(packages.module, ("sentencepiece", "tiktoken"))):
        return
    library = "tiktoken" if context.host.ask(sources.holds_text, path, [TIKTOKENS_FIRST_RANK]) else "sentencepiece"
    if not packages.module(library):
        doubt = context.facts.get(Invocation).doubts.get("packages")
        yield Trouble("library-absent", doubt=doubt, path=path, library=library)


def _without_a_vocabulary(host: Host, folder: TokenizerFolder) -> Iterator[Trouble]:
    if folder.place.online:
        raise folder.place.will_download(say("the tokenizer"))
    if folder.class_name.startswith(WITHOUT_A_VOCABULARY):
        return
    if folder.config.get("auto_map"):
        raise Unknown(
            say(
                "the tokenizer in {folder} is the model's own code, and has no file that mxpreflight knows",
                folder=folder.path,
            )
        )
    trouble = Trouble("missing", folder=folder.path)
    if folder.place.hub_id:
        trouble = trouble.but(remedy="hub", download=folder.place.download)
    elif host.kind(f"{folder.path}/tokenizer/{CONFIG}"):
        trouble = trouble.but(remedy="inner", flag=folder.use.flag, inner=f"{folder.path}/tokenizer")
    if folder.use.loader == "mistral":
        yield trouble.but(case="mistral", remedy="mistral")
    elif CONFIG in folder.files:
        yield Trouble("no-vocabulary", remedy=trouble.remedy, **trouble.values)
    else:
        yield trouble
