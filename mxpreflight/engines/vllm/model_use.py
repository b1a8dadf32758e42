"""What a vLLM launch says about its model."""

import functools
from typing import Any

from mxpreflight.engines.vllm.draft import REDIRECTS
from mxpreflight.engines.vllm.model_parts import PARTS
from mxpreflight.errors import Unknown
from mxpreflight.launch.context import Context, truthy
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.model.lengths import Config, rope_factor, rope_type, whole
from mxpreflight.launch.model.use import FieldReader, HubUse, Loading, ModelUse
from mxpreflight.messages import say

ALLOW_LONGER = "VLLM_ALLOW_LONG_MAX_MODEL_LEN"
INDEXED_FORMATS = ("auto", "hf", "safetensors", "fastsafetensors")
LENGTH_KEYS = (
    *("max_position_embeddings", "n_positions", "max_seq_len", "seq_length", "max_target_positions"),
    *("max_sequence_length", "max_seq_length", "seq_len"),
)
UNSCALED = ("su", "longrope", "llama3")
YARNS = ("yarn", "deepseek_yarn", "deepseek_llama_scaling")


def model_use(context: Context) -> ModelUse:
    flags, fields = context.flags, FieldReader()
    kv_ranks = fields.read("kv_ranks", lambda: _kv_ranks(flags), otherwise=None)
    decode_ranks, decode_step = fields.read("decode_ranks", lambda: _decode_ranks(context), otherwise=(1, 1))
    return ModelUse(
        named=_named(context),
        overrides=fields.read("overrides", lambda: _overrides(flags), otherwise={}),
        length_flag="--max-model-len",
        length=fields.read("length", lambda: flags.integer("max-model-len", None), otherwise=-1),
        longer_allowed=fields.read("longer_allowed", lambda: _longer_allowed(context), otherwise=None),
        holds_one_request=kv_ranks is not None and not flags.has("num-gpu-blocks-override"),
        kv_ranks=kv_ranks or 1,
        decode_ranks=decode_ranks,
        decode_step=decode_step,
        length_rule=functools.partial(_longest, context),
        loading=fields.read("loading", lambda: _loading(context), otherwise=Loading()),
        other_config=fields.read("other_config", lambda: _other_config(flags), otherwise=None),
        download_dir=fields.read("download_dir", lambda: flags.text("download-dir"), otherwise=None),
        unread=fields.unread,
        hub=fields.read("hub", lambda: _hub(context), otherwise=HubUse()),
        parts=PARTS,
    )


def _hub(context: Context) -> HubUse:
    switch = context.env.get("VLLM_USE_MODELSCOPE", "").strip().lower()
    return HubUse(
        revision=context.flags.text("revision"),
        modelscope=switch == "true"
        or (switch == "1" and context.witnessed("whole-model.modelscope-by-1") is not False),
        modelscope_goes_offline=True,
        offline_in_one_cache=lambda: bool(context.witnessed("whole-model.vllm-offline-in-one-cache")),
    )


def _named(context: Context) -> str | None:
    named, redirects = context.flags.text("model"), context.env.get(REDIRECTS)
    if named and redirects and named in (context.host.value(context.path(redirects)) or ""):
        raise Unknown(
            say(
                "{variable} may put another model in place of {model}, so it was not examined",
                variable=REDIRECTS,
                model=named,
            )
        )
    return named


def _overrides(flags: Flags) -> dict[str, Any]:
    overrides = flags.mapping("hf-overrides")
    if rope := flags.mapping("rope-scaling"):
        return {**overrides, "rope_scaling": rope}
    return overrides


def _longer_allowed(context: Context) -> str | None:
    return None if truthy(context.env.get(ALLOW_LONGER)) else ALLOW_LONGER


def _kv_ranks(flags: Flags) -> int:
    return max(1, flags.integer("decode-context-parallel-size", 1) * flags.integer("prefill-context-parallel-size", 1))


def _decode_ranks(context: Context) -> tuple[int, int]:
    """`ModelUse.decode_ranks` and `ModelUse.decode_step`."""
    decode = context.flags.integer("decode-context-parallel-size", 1)
    if decode <= 1 or context.witnessed("model.vllm-decode-ranks") is False:
        return 1, 1
    prefill = context.flags.integer("prefill-context-parallel-size", 1)
    if prefill <= 1 or context.witnessed("model.vllm-decode-ranks-over-prefill") is False:
        return decode, 1
    return decode, prefill


def _other_config(flags: Flags) -> str | None:
    if flags.has("hf-config-path"):
        return "--hf-config-path"
    return None if flags.text("config-format", "auto") in ("auto", "hf") else "--config-format"


def _loading(context: Context) -> Loading:
    flags = context.flags
    format = flags.text("load-format", "auto").lower()
    return Loading(
        format=format,
        reads_shards=format in (*INDEXED_FORMATS, "runai_streamer"),
        needs_whole_index=lambda: format in INDEXED_FORMATS and bool(context.witnessed("model.vllm-whole-index")),
        partial_by="--mm-encoder-only" if flags.switch("mm-encoder-only") else None,
        quantization=flags.text("quantization"),
    )


def _longest(context: Context, config: Config, rope: Config) -> int | None:
    """The limit of `_get_and_verify_max_len` in vllm/config/model.py."""
    declared, factor = whole(config, "model_max_length"), rope_factor(rope)
    length = declared or min(filter(None, (whole(config, key) for key in LENGTH_KEYS)), default=None)
    if length is None or factor is None:
        return None
    kind = rope_type(rope)
    if kind in UNSCALED or "gemma3" in str(config.get("model_type")):
        return length
    scaled = int(length * factor)
    if kind == "yarn":
        originals = [whole(rope, "original_max_position_embeddings") or length]
        originals.append(whole(config, "original_max_position_embeddings") or 0)
        scaled = int(max(originals) * factor)
    if kind in YARNS:
        already_scaled = context.witnessed("model.vllm-yarn-does-not-lengthen")
        if already_scaled:
            return length
        if already_scaled is None:
            scaled = max(scaled, length)
    return max(scaled, declared or 0)
