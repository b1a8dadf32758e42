"""The LoRA adapters of a vLLM launch."""

import json
from collections.abc import Mapping
from typing import Any

from mxpreflight.errors import Skip
from mxpreflight.launch.context import Context
from mxpreflight.launch.model.caches import at_home
from mxpreflight.launch.model.use import AdapterUse, Source
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

FLAG = "--lora-modules"
DEFAULT_RANK = 16
RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
HEADS = ("classifier", "score")


def adapters(context: Context) -> AdapterUse:
    flags = context.flags
    items = [item for item in flags.values("lora-modules") if item not in ("", "None")]
    if not items:
        raise Skip(say("the launch names no adapter"))
    paths = [_path(item) for item in items]
    if None in paths:
        item = items[paths.index(None)]
        remedy = "" if "=" in item or "{" in item else "name"
        return AdapterUse(troubles=(Trouble("unnamed", remedy=remedy, item=item[:200]),))
    doubt = say("only a node that serves the API loads them") if _serves_no_api(context) else None
    if not flags.switch("enable-lora"):
        return AdapterUse(troubles=(Trouble("not-enabled", doubt=doubt),))
    with_bias = flags.has("enable-lora-bias")
    return AdapterUse(
        sources=tuple(Source(FLAG, at_home(str(path), context.env), doubt=doubt) for path in paths),
        most_rank=flags.integer("max-lora-rank", DEFAULT_RANK),
        ranks=RANKS,
        rank_doubt=None if flags.has("max-lora-rank") else context.doubt("whole-model.vllm-default-lora-rank"),
        unsupported=lambda config: _unsupported(config, with_bias=with_bias),
        weight_files=r"adapter_model\.(safetensors|bin|pt|tensors)",
    )


def _serves_no_api(context: Context) -> bool:
    flags = context.flags
    return flags.switch("headless") or flags.switch("grpc") or flags.integer("api-server-count", 1) == 0


def _path(item: str) -> str | None:
    """As LoRAParserAction reads one. None where it refuses it."""
    if "=" in item and "," not in item:
        return item.partition("=")[2]
    try:
        module = json.loads(item)
    except (ValueError, RecursionError):
        return None
    return str(module["path"]) if isinstance(module, dict) and {"name", "path"} <= module.keys() else None


def _unsupported(config: Mapping[str, Any], *, with_bias: bool) -> list[str]:
    saved = config.get("modules_to_save")
    refused = {
        "use_dora": config.get("use_dora"),
        "bias": config.get("bias", "none") != "none" and not with_bias,
        "modules_to_save": isinstance(saved, list) and any(name not in HEADS for name in saved),
    }
    return [key for key, found in refused.items() if found]
