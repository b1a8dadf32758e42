"""What an SGLang launch says about its model."""

from mxpreflight.engines.sglang.model_parts import PARTS
from mxpreflight.engines.sglang.switches import switched_on
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.model.lengths import Config, rope_factor, whole
from mxpreflight.launch.model.use import FieldReader, HubUse, Loading, ModelUse

ALLOW_LONGER = "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN"
INDEXED_FORMATS = ("auto", "safetensors", "fastsafetensors")
LENGTH_KEYS = ("max_sequence_length", "seq_length", "max_seq_len", "model_max_length", "max_position_embeddings")


def model_use(context: Context) -> ModelUse:
    flags, fields = context.flags, FieldReader()
    return ModelUse(
        named=flags.text("model-path"),
        overrides=fields.read("overrides", lambda: flags.mapping("json-model-override-args"), otherwise={}),
        length_flag="--context-length",
        length=fields.read("length", lambda: flags.integer("context-length", None), otherwise=-1),
        longer_allowed=fields.read("longer_allowed", lambda: _longer_allowed(context), otherwise=None),
        holds_one_request=False,
        pads_heads=fields.read("pads_heads", lambda: _on_the_cpu(context), otherwise=False),
        length_rule=_longest,
        loading=fields.read("loading", lambda: _loading(context), otherwise=Loading()),
        other_config=fields.read("other_config", lambda: _other_config(flags), otherwise=None),
        download_dir=fields.read("download_dir", lambda: flags.text("download-dir"), otherwise=None),
        unread=fields.unread,
        hub=fields.read("hub", lambda: _hub(context), otherwise=HubUse()),
        parts=PARTS,
    )


def _hub(context: Context) -> HubUse:
    modelscope = switched_on(context.env.get("SGLANG_USE_MODELSCOPE"))
    return HubUse(revision=context.flags.text("revision"), modelscope=modelscope)


def _longer_allowed(context: Context) -> str | None:
    allowed = any(switched_on(context.env.get(name)) for name in (ALLOW_LONGER, "SGLANG_IS_IN_CI"))
    return None if allowed else ALLOW_LONGER


def _on_the_cpu(context: Context) -> bool:
    return context.flags.text("device") == "cpu" or context.env.get("SGLANG_USE_CPU_ENGINE") == "1"


def _other_config(flags: Flags) -> str | None:
    if flags.has("decrypted-config-file"):
        return "--decrypted-config-file"
    return None if flags.text("model-config-parser", "auto") in ("auto", "hf") else "--model-config-parser"


def _loading(context: Context) -> Loading:
    flags = context.flags
    format = flags.text("load-format", "auto").lower()
    method: str | None = flags.text("quantization")
    if method == "unquant":  # SGLang puts None in its place
        method = None
    return Loading(
        format=format,
        reads_shards=format in (*INDEXED_FORMATS, "runai_streamer"),
        needs_whole_index=lambda: format in INDEXED_FORMATS and bool(context.witnessed("model.sglang-whole-index")),
        partial_by="--encoder-only" if flags.switch("encoder-only") else None,
        quantization=method or flags.text("torchao-config"),
    )


def _longest(config: Config, rope: Config) -> int | None:
    """The limit of SGLang's `get_context_length`."""
    length, factor = whole(config, *LENGTH_KEYS), rope_factor(rope)
    if length is None or factor is None:
        return None
    if "original_max_position_embeddings" in rope or rope.get("rope_type") == "llama3":
        return length
    return int(length * factor)
