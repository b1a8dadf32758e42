"""Where vLLM and the vendors' plugins keep their lists, and how a launch uses them."""

from typing import Literal

from mxpreflight.facts import variables
from mxpreflight.facts.shelf import KEY, STRING, Passage
from mxpreflight.launch.context import Context
from mxpreflight.launch.installed import transformers
from mxpreflight.launch.installed.places import Asked, Fallback, Listing, Lists, Platform
from mxpreflight.messages import say

REGISTRY = ("model_executor/models/registry.py",)
CONFIGS = ("transformers_utils/config.py",)
METHODS = ("model_executor/layers/quantization/__init__.py",)
METHOD_CODE = ("model_executor/layers/quantization/",)
TOOL_PARSERS = ("tool_parsers/__init__.py", "entrypoints/openai/tool_parsers/*.py")
CONNECTORS = ("distributed/kv_transfer/kv_connector/factory.py",)

MODEL = rf"{KEY}\s*\("
# A key of the lazy table or, before 0.11.1, a decorator's name or pair of names.
PARSER = rf"(?:\n    {KEY}\s*\(|@\w+\.register_module\(\s*\[?{STRING}|(?<=\"), {STRING}\]\)\nclass )"
OVERRIDES = r"def override_quantization_method\("
PLUGIN_FLAGS = ("tool-parser-plugin", "reasoning-parser-plugin")  # either file may register both kinds

# _SUFFIX_TO_DEFAULTS in vllm/config/model.py
SUFFIXES = (
    *("ForCausalLM", "ForConditionalGeneration", "ChatModel", "LMHeadModel", "ForTextEncoding", "EmbeddingModel"),
    *("ForSequenceClassification", "ForTokenClassification", "ForAudioClassification", "ForImageClassification"),
    *("ForVideoClassification", "ClassificationModel", "ForRewardModeling", "RewardModel", "Model"),
)


def _parsers(title: str, files: tuple[str, ...], manager: str) -> Listing:
    registered_by = (rf"{manager}\.register_(?:lazy_)?module\(",)
    return Listing(
        title, (Passage("vllm", files, PARSER, holding="register_", least=5),), registered_by, plugin_flags=PLUGIN_FLAGS
    )


QUANTIZATIONS = Listing(
    say("quantization methods"),
    (Passage("vllm", METHODS, STRING, within=r"QuantizationMethods\b|QUANTIZATION_METHODS\b", least=10),),
    registered_by=(r"register_quantization_config\(",),
)

LISTINGS = {
    "architectures": Listing(
        say("architectures"),
        (Passage("vllm", REGISTRY, MODEL, within=r"_\w+_MODELS\b", least=100),),
        registered_by=(r"\.register_model\(", r"ModelRegistry\.models(?:\[|\.update\()"),
        aside=r': "(?:\d|http)',  # a retired one
    ),
    "retired_architectures": Listing(
        say("retired architectures"),
        (Passage("vllm", REGISTRY, rf'{KEY}\s*\(?\s*"([^"\s]+)"', within=r"_(?:PREVIOUSLY|OOT)_SUPPORTED_MODELS\b"),),
    ),
    "left_to_transformers": Listing(
        say("architectures"), (Passage("vllm", REGISTRY, MODEL, within=r"_TRANSFORMERS_SUPPORTED_MODELS\b"),)
    ),
    "engine_model_types": Listing(
        say("model types"),
        (
            Passage(
                "vllm", CONFIGS, rf"""{KEY}|\b(\w+)=["'A-Z]|^\[{STRING}\] =""", within=r"_CONFIG_REGISTRY\b", least=5
            ),
        ),
        registered_by=transformers.REGISTERS_A_CONFIG,
        aside=r": \{",  # arguments for the model's own config class
    ),
    "quantizations": QUANTIZATIONS,
    "deprecated_quantizations": Listing(
        say("quantization methods"), (Passage("vllm", METHODS, STRING, within=r"DEPRECATED_QUANTIZATION_METHODS\b"),)
    ),
    "quantization_aliases": Listing(
        say("quantization methods"), (Passage("vllm", METHOD_CODE, STRING, within=OVERRIDES, holding="def override_q"),)
    ),
    "quantization_classes": Listing(
        say("quantization methods"), (Passage("vllm", METHODS, rf"{KEY}\s*(\w+)", within=r"method_to_config\b"),)
    ),
    "tool_parsers": _parsers(say("tool parsers"), TOOL_PARSERS, "ToolParserManager"),
    "reasoning_parsers": _parsers(say("reasoning parsers"), ("reasoning/*.py",), "ReasoningParserManager"),
    "load_formats": Listing(
        say("load formats"),
        (
            Passage(
                "vllm", ("model_executor/model_loader/__init__.py",), KEY, r"_LOAD_FORMAT_TO_MODEL_LOADER\b", least=5
            ),
        ),
        registered_by=(r"register_model_loader\(",),
    ),
    "connectors": Listing(
        say("connectors"),
        (Passage("vllm", CONNECTORS, rf"\nKVConnectorFactory\.register_connector\(\s*{STRING}", least=3),),
        registered_by=(r"KVConnectorFactory\.register_connector\(",),
    ),
    "variables": Listing(say("variables"), variables.OF_VLLM),
}

APPENDED = rf"\s+supported_quantization\.append\({STRING}\)"
PLATFORMS = (
    Platform(
        vendor="metax",
        package="vllm_metax",
        quantizations=Passage("vllm_metax", ("platform.py",), STRING, within=r"supported_quantization\b"),
        switched=Passage("vllm_metax", ("platform.py",), rf"if mx_envs\.(\w+):{APPENDED}(?:{APPENDED})?"),
        off_by_default=Passage("vllm_metax", ("envs.py",), r'int\(os\.environ\.get\("(\w+)", "0"\)\)'),
        chosen_by="VLLM_PLUGINS",
    ),
    Platform(
        vendor="ascend",
        package="vllm_ascend",
        quantizations=Passage(
            "vllm_ascend", ("platform.py",), rf"{STRING}|\b([A-Z][A-Z0-9_]+)\b", within=r"supported_quantization\b"
        ),
        constants=Passage("vllm_ascend", ("utils.py",), rf"\n([A-Z0-9_]+_METHOD) = {STRING}"),
        exempt=Passage("vllm_ascend", ("patch/platform/*.py",), rf"== {STRING}", holding="verify_quantization"),
        chosen_by="VLLM_PLUGINS",
    ),
)

FLAGS = {
    "tool_parsers": "tool-call-parser",
    "reasoning_parsers": "reasoning-parser",
    "load_formats": "load-format",
    "quantizations": "quantization",
}
MODES: dict[str, Literal["auto", "always", "never"]] = {"auto": "auto", "transformers": "always", "vllm": "never"}


def asked(context: Context, kind: str) -> Asked | None:
    flags, flag = context.flags, f"--{FLAGS[kind]}"
    name: object = flags.text(FLAGS[kind])
    if kind == "reasoning_parsers" and not name:
        name = flags.mapping("structured-outputs-config").get("reasoning_parser")
        flag = "--structured-outputs-config.reasoning_parser"
    if not name or not isinstance(name, str):
        return None
    if kind == "tool_parsers" and (flags.switch("headless") or flags.switch("grpc")):
        return None  # only the HTTP server has one
    if kind == "tool_parsers" and not flags.switch("enable-auto-tool-choice"):
        return Asked(flag, name, unused_without="--enable-auto-tool-choice")
    return Asked(flag, name.lower() if kind in ("load_formats", "quantizations") else name)


def fallback(context: Context) -> Fallback:
    flags = context.flags
    if flags.has("model-class-overrides"):
        return Fallback(mode="other")
    by_type = context.witnessed("installed.vllm-falls-back-by-model-type") is not False
    return Fallback(
        mode=MODES.get(flags.text("model-impl", "auto").lower(), "other"),
        by_model_type=by_type and not flags.switch("trust-remote-code"),
        by_interface=context.witnessed("installed.vllm-falls-back-by-interface") is not False,
    )


LISTS = Lists(
    listings=LISTINGS,
    platforms=PLATFORMS,
    asked=asked,
    fallback=fallback,
    suffixes=SUFFIXES,
    config_code=("transformers_utils/*config*.py", "transformers_utils/configs/"),
    tokenizer_code=("config/model.py", "tokenizers/registry.py"),
    quantization_code=METHOD_CODE,
    quantization_files=("quant_model_description.json", "hf_quant_config.json"),  # ModelSlim's and ModelOpt's
)
