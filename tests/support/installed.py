"""Small sources in the shapes in which the engines, transformers and the vendors' plugins write their lists."""

from support.machine import SITE

MODEL_CODE = {
    "declared": "class {name}(PreTrainedModel):\n    _supports_attention_backend = True\n",
    "interface": "class XAttention(nn.Module):\n    ALL_ATTENTION_FUNCTIONS\nclass {name}(PreTrainedModel): ...\n",
    "unfit": "class XAttention(nn.Module):\n    pass\nclass {name}(PreTrainedModel):\n    pass\n",
}


def padded(names, count):
    """A list that is too short counts as one whose shape is unknown."""
    return [*names.split(), *(f"Filler{n}Tokenizer" for n in range(count))]


def table(head, entry, names, indent=""):
    closing = {"{": "}", "[": "]", "(": ")"}[head[-1]]
    lines = [head, *(f"    {entry.replace('NAME', name)}," for name in names), closing]
    return "".join(f"{indent}{line}\n" for line in lines)


def install(machine, name, version, files):
    stem = name.replace("-", "_")
    files = {"__init__.py": '"""Not a placeholder."""\n', **files}
    machine.package(name, version, {f"{stem}/{path}": text for path, text in files.items()})


def method_class(name, capability):
    return f"class {name}:\n    @classmethod\n    def get_min_capability(cls) -> int:\n        return {capability}\n"


def vllm(machine, version="0.21.0", methods="awq gptq fp8 gguf bitsandbytes fbgemm_fp8"):
    def parsers(names):
        return table("_PARSERS_TO_REGISTER = {", '"NAME": ("a", "B")', padded(names, 5)) + "register_lazy_parsers()\n"

    architectures = padded("Qwen3ForCausalLM AfmoeForCausalLM InternLM2ForCausalLM", 100)
    connectors = padded("NixlConnector MultiConnector ExampleConnector OwnConnector", 0)
    files = {
        "model_executor/models/registry.py": (
            table("_TEXT_GENERATION_MODELS = {", '"NAME": ("a", "B")', architectures)
            + table("_TRANSFORMERS_SUPPORTED_MODELS = {", '"NAME": ("a", "B")', ["SmolForCausalLM"])
            + table("_PREVIOUSLY_SUPPORTED_MODELS = {", '"NAME": "0.10.2"', ["MotifForCausalLM"])
            + table("_OOT_SUPPORTED_MODELS = {", '"NAME": "https://example.com/bart"', ["BartModel"])
        ),
        "transformers_utils/config.py": table("_CONFIG_REGISTRY = LazyConfigDict(", 'NAME="X"', padded("afmoe", 5)),
        "model_executor/layers/quantization/__init__.py": (
            table("QuantizationMethods = Literal[", '"NAME"', padded(methods, 10))
            + table("DEPRECATED_QUANTIZATION_METHODS = [", '"NAME"', ["fbgemm_fp8"])
            + "def get_quantization_config(name):\n"
            + table("method_to_config = {", '"NAME": NAME_config', ["awq", "gptq"], indent="    ")
        ),
        "model_executor/layers/quantization/methods.py": (
            method_class("awq_config", 75)
            + method_class("gptq_config", 60)
            + '    def override_quantization_method(cls, config):\n        return config["method"] == "auto-round"\n'
        ),
        "tool_parsers/__init__.py": parsers("hermes qwen3_coder"),
        "reasoning/__init__.py": parsers("deepseek_r1 qwen3"),
        "model_executor/model_loader/__init__.py": table(
            "_LOAD_FORMAT_TO_MODEL_LOADER = {", '"NAME": Loader', padded("auto safetensors dummy", 5)
        ),
        "distributed/kv_transfer/kv_connector/factory.py": "".join(
            f'\nKVConnectorFactory.register_connector(\n    "{name}", "a", "B"\n)\n' for name in connectors
        ),
    }
    install(machine, "vllm", version, files)


def sglang(machine, version="0.5.12"):
    files = {
        "srt/models/qwen3.py": "EntryClass = Qwen3ForCausalLM\n",
        "srt/models/others.py": table("EntryClass = [", "NAME", padded("", 50)),
        "srt/configs/own.py": "".join(f'class C:\n    model_type = "{name}"\n' for name in padded("afmoe", 10)),
        "srt/layers/quantization/__init__.py": table("BASE_QUANTIZATION_METHODS = {", '"NAME": C', padded("fp8", 10)),
        "srt/function_call/function_call_parser.py": table(
            "ToolCallParserEnum: dict = {", '"NAME": Detector', padded("qwen25", 5), indent="    "
        ),
        "srt/server_args.py": table("QUANTIZATION_CHOICES = [", '"NAME"', padded("fp8 unquant", 5)),
    }
    install(machine, "sglang", version, files)


def transformers(machine, version="4.57.6"):
    types = padded("qwen3 qwen3_moe helium bloom rwkv", 100)
    files = {
        "models/auto/configuration_auto.py": table("CONFIG_MAPPING_NAMES = dict(", '("NAME", "XConfig")', types),
        "models/auto/tokenization_auto.py": table("NAMES = [", '"NAME"', padded("Qwen2TokenizerFast", 30)),
        "models/helium/modeling_helium.py": MODEL_CODE["declared"].format(name="HeliumForCausalLM"),
        "models/bloom/modeling_bloom.py": MODEL_CODE["unfit"].format(name="BloomForCausalLM"),
        "models/rwkv/modeling_rwkv.py": MODEL_CODE["interface"].format(name="RwkvForCausalLM"),
    }
    if version.startswith("4"):
        files["models/auto/tokenization_auto.py"] += "# does not exist or is not currently imported\n"
    install(machine, "transformers", version, files)


def plugin(machine, files, group="vllm.general_plugins"):
    """The distribution `acme`, with an entry point."""
    machine.package("acme", "1.0", files)
    machine.write(f"{SITE}/acme-1.0.dist-info/entry_points.txt", f"[{group}]\nacme = acme:register\n")


def released(machine, package, release):
    """Install the Python files of a real release, and return their folder. Downloads the wheel once."""
    import wheels  # not at the top: `python -m support` runs without tools/ on its path

    stem = package.replace("-", "_")
    machine.package(package, release, {f"{stem}-released": ""})
    machine.path(f"{SITE}/{stem}").symlink_to(folder := wheels.unpacked(package, release) / stem)
    return folder
