"""Where SGLang keeps its lists, and how a launch uses them."""

from typing import Literal

from mxpreflight.facts import variables
from mxpreflight.facts.shelf import KEY, STRING, Passage
from mxpreflight.launch.context import Context
from mxpreflight.launch.installed import transformers
from mxpreflight.launch.installed.places import Asked, Fallback, Listing, Lists
from mxpreflight.messages import say

ARGUMENTS = ("srt/server_args.py", "srt/arg_groups/choices.py")
LOADERS = ("srt/utils/hf_transformers_utils.py", "srt/utils/hf_transformers/*.py", "srt/hf_transformers/*.py")
METHODS = ("srt/layers/quantization/__init__.py",)
METHOD_TABLES = r"(?:BASE|VLLM)_QUANTIZATION_METHODS\b"
METHOD_CODE = ("srt/layers/quantization/",)

# A config class's own type, a key of the registry, or a type that the loader takes up after transformers refused it.
OWN_TYPE = rf"    model_type(?:: str)? = {STRING}|_CONFIG_REGISTRY\[{STRING}\] =|{STRING} in str\(e\)"  # verbatim
CONVERSIONS = r"def (?:override_quantization_method|_parse_quant_hf_config|_parse_modelopt_quant_config)\("


def _parsers(title: str, file: str, table: str, choices: str) -> Listing:
    return Listing(
        title,
        (
            Passage("sglang", (file,), KEY, within=rf"{table}\b", least=5),
            Passage("sglang", ARGUMENTS, rf'choices=\["(auto)"\]\s*\+ (?:{choices}|list\(\w+\.{table})', part="auto"),
        ),
        registered_by=(rf"{table}\[", rf"{table}\.(?:update|setdefault)\("),
    )


def _choices(title: str, name: str) -> Listing:
    place = Passage("sglang", ARGUMENTS, STRING, within=rf"{name.upper()}_CHOICES\b", least=5)
    return Listing(title, (place,), registered_by=(rf"add_{name}\w*_choices\(", rf"{name.upper()}_CHOICES\.\w+\("))


LISTINGS = {
    "architectures": Listing(
        say("architectures"),
        (
            Passage(
                "sglang",
                ("srt/models/*.py",),
                r"\b([A-Z]\w+|[a-z]\w*[A-Z]\w*)\b(?!\()",
                within=r"EntryClass\b",
                least=50,
                skipped_by="SGLANG_DISABLED_MODEL_ARCHS",
            ),
        ),
        registered_by=(r"ModelRegistry\.register\(", r"ModelRegistry\.models(?:\[|\.update\()"),
        extended_by=("SGLANG_EXTERNAL_MODEL_PACKAGE",),
    ),
    "engine_model_types": Listing(
        say("model types"),
        (Passage("sglang", (*LOADERS, "srt/configs/*.py"), OWN_TYPE, least=10),),
        registered_by=transformers.REGISTERS_A_CONFIG,
        extended_by=("SGLANG_EXTERNAL_MODEL_PACKAGE",),
    ),
    "quantizations": Listing(
        say("quantization methods"),
        (Passage("sglang", METHODS, KEY, within=METHOD_TABLES, least=10),),
        registered_by=(r"QUANTIZATION_METHODS(?:\[|\.update\()",),
        extended_by=("SGLANG_EXTERNAL_MODEL_PACKAGE",),
    ),
    "quantization_choices": _choices(say("quantization methods"), "quantization"),
    "quantization_aliases": Listing(
        say("quantization methods"),
        (Passage("sglang", (*METHOD_CODE, "srt/configs/model_config.py"), STRING, CONVERSIONS),),
    ),
    "quantization_classes": Listing(
        say("quantization methods"),
        (Passage("sglang", METHODS, rf"{KEY}\s*(\w+)", within=r"BASE_QUANTIZATION_METHODS\b"),),
    ),
    "tool_parsers": _parsers(
        say("tool parsers"),
        "srt/function_call/function_call_parser.py",
        "ToolCallParserEnum",
        "tool_call_parser_choices",
    ),
    "reasoning_parsers": _parsers(
        say("reasoning parsers"), "srt/parser/reasoning_parser.py", "DetectorMap", "reasoning_parser_choices"
    ),
    "load_formats": _choices(say("load formats"), "load_format"),
    "variables": Listing(say("variables"), variables.OF_SGLANG),
}

FLAGS = {
    "tool_parsers": "tool-call-parser",
    "reasoning_parsers": "reasoning-parser",
    "load_formats": "load-format",
    "quantizations": "quantization",
}
MODES: dict[str, Literal["auto", "always"]] = {"auto": "auto", "sglang": "auto", "transformers": "always"}


def asked(context: Context, kind: str) -> Asked | None:
    name = context.flags.text(FLAGS[kind])
    return Asked(f"--{FLAGS[kind]}", name) if name else None


def fallback(context: Context) -> Fallback:
    chosen = context.flags.text("model-impl", "auto").lower()
    doubt = (
        None if chosen == "auto" else say("with --model-impl {chosen}, some releases go on regardless", chosen=chosen)
    )
    return Fallback(mode=MODES.get(chosen, "other"), needs_trust=False, doubt=doubt)


LISTS = Lists(
    listings=LISTINGS,
    asked=asked,
    fallback=fallback,
    config_code=(*LOADERS, "srt/configs/*.py"),
    tokenizer_code=LOADERS,
    quantization_code=METHOD_CODE,
    quantization_files=("quant_model_description.json",),  # ModelSlim's, for Ascend
)
