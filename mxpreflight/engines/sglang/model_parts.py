"""What an SGLang launch says about its tokenizer, adapters, draft model and quantization."""

import json
from collections.abc import Iterator
from typing import Any

from mxpreflight.engines.sglang.layout import SETS_EP_FLAGS, SETS_EP_VARIABLE
from mxpreflight.errors import Skip, Unknown
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import dtype, methods
from mxpreflight.launch.model.config import PLAIN_FAMILIES, Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.quantization import is_modelslim, required_file
from mxpreflight.launch.model.use import AdapterUse, DraftUse, ModelUse, PartUses, Source, Split, TokenizerUse
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

LOADERS: dict[str, Any] = {"auto": "transformers", "slow": "slow"}
TEXT_BY_DEFAULT = ("Gemma3", "Llama4", "Step3VL")  # `mm_disabled_models` in srt/configs/model_config.py
DRAFT = "--speculative-draft-model-path"
WITH_A_DRAFT = ("EAGLE", "EAGLE3", "NEXTN", "STANDALONE", "DFLASH")
# With each of these, the experts or the dense layers may be padded, or cut over other ranks.
OTHER_SPLITS = (*SETS_EP_FLAGS, "moe-runner-backend", "moe-dp-size", "kt-weight-path", "device")


def _tokenizer(context: Context) -> TokenizerUse:
    flags = context.flags
    if flags.switch("skip-tokenizer-init"):
        raise Skip(say("the launch loads no tokenizer"))
    named, template = flags.text("tokenizer-path"), flags.text("chat-template")
    loader = LOADERS.get(flags.text("tokenizer-mode", "auto"), "other")
    return TokenizerUse(
        flag="--tokenizer-path",
        source=Source("--tokenizer-path", named, flags.text("revision")) if named else None,
        loader=loader if flags.text("tokenizer-backend", "huggingface") == "huggingface" else "other",
        doubt=say("an encoder may load no tokenizer") if flags.has("encoder-only") else None,
        has_processor=_takes_pictures(context),
        template=template,
        template_is_jinja=str(template).endswith(".jinja"),
    )


def _takes_pictures(context: Context) -> bool:
    flags = context.flags
    if flags.has("language-model-only") or flags.has("language-only"):
        return False
    model = context.facts.find(Model)
    text_by_default = model and any(name.startswith(TEXT_BY_DEFAULT) for name in model.architectures)
    return flags.has("enable-multimodal") or not text_by_default


def _adapters(context: Context) -> AdapterUse:
    """--lora-paths switches LoRA on by itself."""
    items = [item.strip() for item in context.flags.values("lora-paths")]
    if not items:
        raise Skip(say("the launch names no adapter"))
    return AdapterUse(
        sources=tuple(Source("--lora-paths", _adapter_path(item)) for item in items),
        most_rank=context.flags.integer("max-lora-rank", None),
        rank_doubt=say("SGLang may start, and stop only at the adapter's first request"),
        unsupported=lambda config: ["use_dora"] if config.get("use_dora") else [],
    )


def _adapter_path(item: str) -> str:
    if not (item.startswith("{") and item.endswith("}")):
        return item.split("=", 1)[-1]
    try:
        return str(json.loads(item)["lora_path"])
    except (ValueError, KeyError, RecursionError):
        raise Unknown(say("an entry of --lora-paths is no JSON object with a lora_path")) from None


def _draft(context: Context) -> DraftUse:
    flags = context.flags
    algorithm, named = flags.text("speculative-algorithm", "").upper(), flags.text("speculative-draft-model-path")
    if named and not algorithm:
        return DraftUse(troubles=(Trouble("unused"),))
    if algorithm not in WITH_A_DRAFT:
        raise Skip(say("the launch has no draft model"))
    if not named:
        return DraftUse(troubles=tuple(_without_a_model(context, algorithm)))
    doubt = say("its config may come from another file") if flags.has("decrypted-draft-config-file") else None
    return DraftUse(
        source=Source(DRAFT, named, flags.text("speculative-draft-model-revision"), doubt),
        loads_like_the_model=not flags.has("speculative-draft-load-format"),
        stands_alone=algorithm == "STANDALONE" and not any("quantization" in name for name in flags.names),
    )


def _without_a_model(context: Context, algorithm: str) -> Iterator[Trouble]:
    model = context.facts.find(Model)
    trouble = Trouble("no-model", setting=DRAFT, method=algorithm)
    if algorithm == "DFLASH":
        yield trouble
    elif model and model.model_type in PLAIN_FAMILIES and not model.has_draft_layers:
        yield trouble.but(doubt=say("SGLang may load the model a second time, as its own draft"))


def _split(context: Context) -> Split:
    flags, tp = context.flags, context.layout.tp
    # Any all-to-all backend sets the expert-parallel size to the tensor-parallel one.
    groups = tp if flags.text("moe-a2a-backend", "none") != "none" else max(1, flags.integer("ep-size", 1))
    other = next((f"--{name}" for name in OTHER_SPLITS if flags.has(name)), None)
    other = other or next((name for name in (SETS_EP_VARIABLE, "SGLANG_USE_AITER") if name in context.env), None)
    doubt = say("with {other} the weights may be padded, or cut otherwise", other=other) if other else None
    if any(capability >= (10, 0) for capability, _ in dtype.capabilities(context)):
        doubt = doubt or say("on these cards SGLang may choose kernels that pad the weights")
    return Split(
        dense=max(1, flags.integer("moe-dense-tp-size", tp)),
        experts=max(1, tp // groups),
        expert_flag=f"--ep-size {tp}",
        doubt=doubt,
    )


def _objections(context: Context) -> Iterator[Trouble]:
    folder, model, use = context.facts.get(ModelFolder), context.facts.get(Model), context.facts.get(ModelUse)
    asked = context.flags.text("quantization")
    if methods.has_settings(model):
        if methods.contradicts(asked, model) and context.vendor != "ascend":
            yield Trouble("contradicted", asked=asked, stored=model.quantization)
    elif asked == "modelslim":
        yield from required_file(context.host, folder, use, (methods.MODELSLIM,))
    elif not asked and use.loading.reads_shards and context.vendor and is_modelslim(context.host, folder):
        if context.vendor != "ascend":
            yield Trouble("modelslim-elsewhere", folder=folder.path)
        elif context.witnessed("whole-model.sglang-reads-modelslim-as-w8a8"):
            yield Trouble("settings-unread", folder=folder.path, name=methods.MODELSLIM, method="w8a8_int8")


def _refused_types(context: Context) -> Iterator[Trouble]:
    method = context.flags.text("quantization")
    half_only = method in ("awq", "gptq") and context.witnessed(f"whole-model.sglang-{method}-is-half-only")
    if half_only and dtype.is_bfloat16(context):
        yield Trouble("half-only", method=method)


PARTS = PartUses(
    tokenizer=_tokenizer, adapters=_adapters, draft=_draft, split=_split, quantization=_objections, dtype=_refused_types
)
