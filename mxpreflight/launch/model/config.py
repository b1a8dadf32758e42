"""The model, from its config.json and the launch's overrides."""

from collections.abc import Mapping
from typing import Any

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host
from mxpreflight.launch.documents import load_json_file
from mxpreflight.launch.model import lengths
from mxpreflight.launch.model.families import HYBRID_SIGNS
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.layers import KV_HEADS, layers
from mxpreflight.launch.model.lengths import Config
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.use import LengthRule, ModelUse
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

TEXT_CONFIGS = ("thinker_config", "text_config", "llm_config", "language_config")
# Families whose layers are all alike, and which both engines build just as config.json says.
PLAIN_FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
# From transformers/integrations/ggml.py.
GGUF_FAMILIES = {
    "llama": ("llama", "LlamaForCausalLM"),
    "qwen2": ("qwen2", "Qwen2ForCausalLM"),
    "qwen2moe": ("qwen2_moe", "Qwen2MoeForCausalLM"),
    "qwen3": ("qwen3", "Qwen3ForCausalLM"),
    "qwen3moe": ("qwen3_moe", "Qwen3MoeForCausalLM"),
    "phi3": ("phi3", "Phi3ForCausalLM"),
}
GGUF_SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "expert_count": "num_experts",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
    "attention.key_length": "head_dim",
}


class Model(NamedTuple):
    """config.json, with the launch's overrides."""

    config: Mapping[str, Any]  # of the text model
    model_type: str
    architectures: tuple[str, ...]
    quantization: str | None
    ropes: tuple[Config, ...] = ()  # each form in which its RoPE settings may reach the engine
    outer: Mapping[str, Any] = {}  # all of it, with the configs of any towers
    stored: Mapping[str, Any] = {}  # the whole of config.json, without the overrides

    def whole(self, *keys: str) -> int | None:
        """The first of these keys that holds a positive whole number."""
        return lengths.whole(self.config, *keys)

    @property
    def heads(self) -> int | None:
        return self.whole("num_attention_heads")

    @property
    def kv_heads(self) -> int | None:
        return self.whole(*KV_HEADS) or self.heads

    def divides(self, tp: int) -> bool:
        """Whether the heads can be split over that many ranks."""
        attention_heads, kv_heads = self.heads or tp, self.kv_heads or tp
        if attention_heads % tp:
            return False
        return self.mla or kv_heads % tp == 0 or tp % kv_heads == 0

    @property
    def mla(self) -> bool:
        return bool(self.whole("kv_lora_rank")) or self.model_type.startswith("deepseek_v4")

    @property
    def moe(self) -> bool:
        return any("expert" in key and value for key, value in self.config.items())

    @property
    def has_draft_layers(self) -> bool:
        return any(("nextn" in key or "mtp" in key) and value for key, value in self.config.items())

    @property
    def hybrid(self) -> bool:
        """Some layers keep a window or a state in place of every token."""
        kinds = self.config.get("layer_types")
        if isinstance(kinds, list):
            return any(kind != "full_attention" for kind in kinds)
        if self.whole("sliding_window") and self.config.get("use_sliding_window", True):
            return True
        return any(sign in key for key in self.config for sign in HYBRID_SIGNS)

    @property
    def names_cache_type(self) -> bool:
        """The checkpoint's quantization settings bring a cache type of their own."""
        quantization = self.config.get("quantization_config")
        if not isinstance(quantization, dict):
            return False
        inner = quantization.get("quantization")  # ModelOpt's
        settings = quantization | inner if isinstance(inner, dict) else quantization
        return any("kv_" in str(key) and value for key, value in settings.items())

    def kv_elements(self, tp: int) -> int | None:
        """The least that one token adds to the cache on each tensor-parallel rank, over all layers."""
        counted = layers(self.config, self.model_type, tp)
        if counted is None or "element" in counted.family:  # that family's elements are not of the cache's type
            return None
        return counted.elements or None

    def lengths(self) -> tuple[int, int] | None:
        """The least and the most that an engine can take for the model's maximum length."""
        least, most = [], []
        for rope in self._ropes():
            bounds = lengths.bounds(self.config, rope)
            if bounds is None:
                return None
            least.append(bounds[0])
            most.append(bounds[1])
        return min(least), max(most)

    def longest(self, rule: LengthRule | None) -> int | None:
        """The most that an engine with that rule can take for the maximum length; with none, any engine."""
        if rule is None:
            bounds = self.lengths()
            return bounds[1] if bounds else None
        limits = [rule(self.config, rope) for rope in self._ropes()]
        return None if None in limits else max(filter(None, limits), default=None)

    def scaling_covers(self, length: int) -> bool:
        """Whether its RoPE scaling reaches that length, whatever an engine makes of it."""
        return any(rope.get("factor") for rope in self.ropes) and length <= (self.longest(None) or 0)

    def _ropes(self) -> tuple[Config, ...]:
        return self.ropes or lengths.rope_readings(self.config, {})


@fact
def model(host: Host, folder: ModelFolder, use: ModelUse) -> Model:
    if folder.trouble:
        raise Skip(say("follows from model.files"))
    use.require("other_config", "overrides")
    stored = _from_gguf(host, folder, use) if folder.gguf else load_json_file(host, f"{folder.path}/config.json")
    return described(stored, use.overrides)


def described(stored: Config, overrides: Config) -> Model:
    """The model, or the draft model, that has this config."""
    outer = _merged(stored, overrides)
    flat_overrides = {key: value for key, value in overrides.items() if key not in TEXT_CONFIGS}
    text = {**_text_model(outer), **flat_overrides}

    quantized = outer.get("quantization_config") or text.get("quantization_config")
    if quantized:
        text["quantization_config"] = quantized
    architectures = outer.get("architectures")
    return Model(
        config=text,
        stored=stored,
        model_type=str(text.get("model_type") or outer.get("model_type") or ""),
        architectures=tuple(map(str, architectures)) if isinstance(architectures, list) else (),
        quantization=str(quantized.get("quant_method") or "unnamed") if isinstance(quantized, dict) else None,
        ropes=lengths.rope_readings(_text_model(stored), {**flat_overrides, **_text_model(overrides)}),
        outer=outer,
    )


def _from_gguf(host: Host, folder: ModelFolder, use: ModelUse) -> Config:
    """The config that transformers makes of the metadata."""
    from mxpreflight.host import gguf

    if use.other_config or "config.json" in folder.files:
        raise Skip(
            say(
                "the engine may take the config of {file} from {source}",
                file=folder.gguf,
                source=use.other_config or "config.json",
            )
        )
    header = MountTimer(host, folder.path).call(lambda: host.ask(gguf.header, f"{folder.path}/{folder.gguf}"))
    if "damage" in header:
        raise Skip(say("follows from model.shards"))
    if header["family"] not in GGUF_FAMILIES:
        raise Unknown(say("mxpreflight does not know how the metadata of {file} becomes a config", file=folder.gguf))
    model_type, architecture = GGUF_FAMILIES[header["family"]]
    sizes = {GGUF_SIZES[key]: value for key, value in header["sizes"].items() if key in GGUF_SIZES}
    identity = {"model_type": model_type, "architectures": [architecture]}
    return sizes | identity | {"quantization_config": {"quant_method": "gguf"}}


def _text_model(config: Config) -> Config:
    for key in TEXT_CONFIGS:
        if isinstance(config.get(key), dict):
            config = config[key]
    return config


def _merged(config: Config, overrides: Config) -> dict[str, Any]:
    merged = dict(config)
    for key, value in overrides.items():
        both_maps = isinstance(value, dict) and isinstance(config.get(key), dict)
        merged[key] = _merged(config[key], value) if both_maps else value
    return merged
