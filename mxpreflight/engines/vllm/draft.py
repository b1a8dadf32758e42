"""The speculative decoding of a vLLM launch."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Skip
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import judged
from mxpreflight.launch.model.config import PLAIN_FAMILIES, Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.lengths import Config, whole
from mxpreflight.launch.model.use import DraftUse, Source
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

FLAG, COUNT = "--speculative-config", "num_speculative_tokens"
REDIRECTS = "VLLM_MODEL_REDIRECT_PATH"
SHORTHANDS = {"method": "spec-method", "model": "spec-model", COUNT: "spec-tokens"}
WITHOUT_A_DRAFT = ("ngram", "[ngram]", "ngram_gpu", "suffix", "extract_hidden_states", "custom_class")
WITH_A_DRAFT = ("eagle", "eagle3", "draft_model", "medusa", "mlp_speculator")
# A draft's config with such a key may give the number of tokens itself.
COUNT_SIGNS = ("predict", "specul", "lookahead", "mtp", "block_size", "medusa", "num_heads")


def draft(context: Context) -> DraftUse:
    settings = _settings(context)
    method, named = settings.get("method"), settings.get("model")
    if not settings or method in WITHOUT_A_DRAFT or named in WITHOUT_A_DRAFT:
        raise Skip(say("the launch has no draft model"))
    if not (method is None or method in WITH_A_DRAFT or "mtp" in str(method) or _is_a_path(named)):
        raise Skip(say("mxpreflight does not know what this method of speculation loads"))
    troubles = tuple(judged(_of_the_ranks(context, settings), () if named else _without_a_model(context, settings)))
    if not isinstance(named, str) or not named:
        return DraftUse(troubles=troubles[:1])
    revision = settings.get("revision")
    return DraftUse(
        source=Source(
            "--spec-model" if context.flags.has("spec-model") else FLAG,
            named,
            revision if isinstance(revision, str) else None,
            redirect_doubt(context),
        ),
        troubles=troubles[:1],
        loads_like_the_model=not any("load" in key for key in settings),
        stands_alone=method == "draft_model" and "quantization" not in settings,
        objections=lambda own, target: _objections(context, settings, own, target),
    )


def redirect_doubt(context: Context) -> str | None:
    return say("{variable} may redirect it", variable=REDIRECTS) if REDIRECTS in context.env else None


def _is_a_path(named: object) -> bool:
    return isinstance(named, str) and "/" in named


def _settings(context: Context) -> dict[str, Any]:
    flags = context.flags
    settings = {key.replace("-", "_"): value for key, value in flags.mapping("speculative-config").items()}
    settings |= {key: flags.text(flag) for key, flag in SHORTHANDS.items() if flags.has(flag)}
    return {key: value for key, value in settings.items() if value is not None}


def _of_the_ranks(context: Context, settings: Config) -> Iterator[Trouble]:
    ranks = whole(settings, "draft_tensor_parallel_size")
    if ranks and ranks not in (1, context.layout.tp):
        yield Trouble("ranks", ranks=ranks, tp=context.layout.tp)


def _without_a_model(context: Context, settings: Config) -> Iterator[Trouble]:
    method, model = settings.get("method"), context.facts.find(Model)
    if model is None or "speculators_config" in model.stored or "subfolder" in settings:
        return
    if "mtp" in str(method):
        if model.model_type in (*PLAIN_FAMILIES, "qwen3_moe") and not model.has_draft_layers:
            yield Trouble("no-layers", model_type=model.model_type)
        elif COUNT not in settings and context.witnessed("whole-model.vllm-mtp-finds-its-count") is False:
            yield Trouble("no-count")
    elif method not in context.facts.get(ModelFolder).files:  # newer releases look in a folder of that name
        doubt = say("older releases take the model's own draft layers") if model.has_draft_layers else None
        yield Trouble(
            "no-model",
            doubt=doubt,
            setting=say("{key} in {place}", key='"model"', place=FLAG),
            method=method or "draft_model",
        )


def _objections(context: Context, settings: Config, own: Config, target: Mapping[str, Any]) -> Iterator[Trouble]:
    if COUNT not in settings and own.get("model_type") in PLAIN_FAMILIES and not _has_key(own, COUNT_SIGNS):
        known = settings.get("method", "eagle") in WITH_A_DRAFT
        yield Trouble("no-count", doubt=None if known else say("this method may have a default"))
    elif _is_a_whole_model(settings, own):
        theirs, ours = whole(own, "vocab_size"), whole(target, "vocab_size")
        if context.witnessed("whole-model.vllm-has-no-draft-models"):
            yield Trouble("whole-model")
        elif theirs and ours and theirs != ours and not _has_key(settings, ("vocab",)):
            yield Trouble("vocabulary", theirs=theirs, ours=ours)


def _has_key(config: Config, signs: tuple[str, ...]) -> bool:
    return any(sign in key for key in config for sign in signs)


def _is_a_whole_model(settings: Config, own: Config) -> bool:
    """Left without a method, vLLM goes by the draft's name and config."""
    if "method" in settings:
        return bool(settings["method"] == "draft_model")
    plain = str(own.get("architectures")).lower() == f"['{own.get('model_type')}forcausallm']"
    telling = any(word in str(settings["model"]).lower() for word in ("eagle", "dflash", "dspark", "dfly", "mtp"))
    return plain and own.get("model_type") in PLAIN_FAMILIES and not telling and not _has_key(own, ("draft", "specul"))
