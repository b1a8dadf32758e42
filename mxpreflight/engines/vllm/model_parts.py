"""What a vLLM launch says about its tokenizer, adapters, draft model and quantization."""

from typing import Any

from mxpreflight.engines.vllm import adapters, draft, quantization
from mxpreflight.errors import Skip
from mxpreflight.launch.context import Context
from mxpreflight.launch.model.use import PartUses, Source, TokenizerUse
from mxpreflight.messages import say

LOADERS: dict[str, Any] = {"auto": "transformers", "hf": "transformers", "slow": "slow", "mistral": "mistral"}


def skips_tokenizer(context: Context) -> bool:
    return context.flags.switch("skip-tokenizer-init") or context.flags.switch("tokens-only")


def _tokenizer(context: Context) -> TokenizerUse:
    flags = context.flags
    if skips_tokenizer(context):
        raise Skip(say("the launch loads no tokenizer"))
    named, revision = flags.text("tokenizer"), flags.text("tokenizer-revision")
    if named or revision:
        source = Source("--tokenizer", named or flags.text("model", ""), revision or flags.text("revision"))
    else:
        source = None
    doubt = say("a headless node may load no tokenizer") if flags.switch("headless") else None
    if named:
        doubt = draft.redirect_doubt(context) or doubt
    limit = flags.mapping("limit-mm-per-prompt").get("image")
    pictures = limit.get("count") if isinstance(limit, dict) else limit
    return TokenizerUse(
        flag="--tokenizer",
        source=source,
        loader=LOADERS.get(flags.text("tokenizer-mode", "auto").lower(), "other"),
        doubt=doubt,
        has_processor=not flags.switch("language-model-only") and pictures != 0,
        template=flags.text("chat-template"),
    )


PARTS = PartUses(
    tokenizer=_tokenizer,
    adapters=adapters.adapters,
    draft=draft.draft,
    split=quantization.split,
    quantization=quantization.objections,
    dtype=quantization.refused_types,
)
