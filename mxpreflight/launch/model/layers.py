"""What each layer of a model keeps for a request on one card. data/families.yaml names the source of each form."""

from collections import Counter
from collections.abc import Callable, Iterator

from mxpreflight.data import Row
from mxpreflight.launch.model.families import Kind, Uncounted, family, kinds, needed, nested
from mxpreflight.launch.model.lengths import Config, whole
from mxpreflight.records import NamedTuple

KV_HEADS = ("n_head_kv", "num_kv_heads", "num_key_value_heads", "multi_query_group_num", "num_attention_groups")
SCALED = 128  # elements of 8 bits that share one scale of 4 bytes
COMPRESSION = {"window": 0, "compressed-4": 4, "compressed-128": 128}


class Store(NamedTuple):
    """One thing that a layer keeps: an entry for each token, or one state."""

    elements: int = 0  # of an entry, in the cache's type
    fixed: int = 0  # bytes of an entry, whatever the cache's type
    in_8_bits: int | None = None  # bytes of an entry in a cache of 8 bits, where that is more than `elements`
    tokens: int = 1  # that share one entry
    window: int | None = None  # it needs only this many of the last tokens
    chunked: bool = False  # the window starts anew at each multiple of its size
    scratch: bool = False  # it holds the input of a compressor or a convolution, and no history
    block: int | None = None  # tokens on one of its pages, where the model sets that
    history: int = 0  # of a state: the width of its convolution's input
    steps: int = 0  # of a state: how many of those inputs it keeps
    matrix: int = 0  # of a state: the elements of its recurrent part

    @property
    def is_state(self) -> bool:
        return self.matrix + self.history > 0


class Layers(NamedTuple):
    family: Row
    stores: Counter[Store]  # how many layers keep each
    draft: tuple[Store, ...]  # what one of its own draft layers keeps
    state_type: str | None  # of the recurrent parts, where the config or the family names one

    @property
    def elements(self) -> int:
        """The least that each further token adds, over all layers."""
        growing = [store for store in self.stores if store.window is None]
        return sum(self.stores[store] * store.elements // store.tokens for store in growing)


def layers(config: Config, model_type: str, tp: int) -> Layers | None:
    """On each of `tp` ranks that share the attention heads. None where they cannot be counted."""
    row = family(model_type)
    if row is None or _is_encoder(config):
        return None
    config = {**row.get("defaults", {}), **config}
    form = row.get("attention", "heads")
    stores: Counter[Store] = Counter()
    try:
        each = kinds(config, row)
        shared = whole(config, "num_kv_shared_layers") or 0
        for index, kind in enumerate(each[: max(0, len(each) - shared)]):
            if kind == "state" and "state" in row:
                stores[STATES[row["state"]["form"]](config, tp)] += 1
            elif kind != "none":
                stores.update(ATTENTION[form](config, kind, index, tp))
        draft = tuple(ATTENTION[form](config, "window" if form == "compressed" else "full", len(each), tp))
    except Uncounted:
        return None
    state = row.get("state", {})
    named = config.get(state.get("type_key", "")) or state.get("type")
    return Layers(row, stores, draft, named and str(named)) if stores else None


def _is_encoder(config: Config) -> bool:
    """It attends both ways, and so keeps no cache."""
    return config.get("is_causal") is False or config.get("use_bidirectional_attention") in (True, "all")


def _head_size(config: Config) -> int:
    stated = whole(config, "head_dim", "attention_head_dim")
    return stated or max(1, needed(config, "hidden_size") // needed(config, "num_attention_heads"))


def _heads(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    if kind not in ("full", "window", "chunk") or whole(config, "kv_lora_rank"):
        raise Uncounted
    if kind == "window":
        config = _of_windows(config)
    heads, size = needed(config, *KV_HEADS, "num_attention_heads"), _head_size(config)
    elements = max(1, heads // tp) * (size + (whole(config, "v_head_dim") or size))
    if kind == "window":
        yield Store(elements, window=needed(config, "sliding_window", "sliding_window_size"))
    elif kind == "chunk":
        chunk = whole(config, "attention_chunk_size")
        yield Store(elements, window=chunk, chunked=chunk is not None)
    else:
        yield Store(elements)


def _of_windows(config: Config) -> Config:
    return {**config, **{key.removeprefix("swa_"): value for key, value in config.items() if key.startswith("swa_")}}


def _multi_query(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    if not config.get("new_decoder_architecture"):
        config = {**config, "n_head_kv": 1 if config["multi_query"] else config.get("num_attention_heads")}
    yield from _heads(config, kind, index, tp)


def _global(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    own: Config = {}
    if isinstance(by_layer := config.get("per_layer_config"), dict):
        matching = (each for key, each in by_layer.items() if str(key).lstrip("0") == str(index).lstrip("0"))
        own = next((each for each in matching if isinstance(each, dict)), {})
    elif kind == "full":
        own = {"head_dim": config["global_head_dim"]}
        if config.get("attention_k_eq_v") and (heads := whole(config, "num_global_key_value_heads")):
            own = {**own, "num_key_value_heads": heads}
    yield from _heads({**config, **own}, kind, index, tp)


def _indexed(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    yield from _heads(config, "full" if kind == "indexed" else kind, index, tp)
    if kind == "indexed":
        size = nested(config, "sparse_attention_config.sparse_index_dim") or config.get("index_head_dim")
        yield Store(fixed=2 * needed({"size": size}, "size"))


def _convolved(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    yield from _heads(config, kind, index, tp)
    own = _of_windows(config) if kind == "window" else config
    heads = needed(own, *KV_HEADS)
    width = 2 * _head_size(own) + 2 * needed(config, "hidden_size") // heads
    padded = 1 << (width - 1).bit_length()
    steps = needed(config, "sconv_kernel_size", "conv_kernel_size")
    yield Store(fixed=2 * padded * max(1, heads // tp), window=steps, scratch=True, block=steps)


def _latent(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    if kind not in ("full", "indexed"):
        raise Uncounted
    if not whole(config, "kv_lora_rank"):
        yield from _heads(config, kind, index, tp)
        return
    rank, rope = needed(config, "kv_lora_rank"), whole(config, "qk_rope_head_dim") or 0
    if not whole(config, "index_topk"):
        yield Store(rank + rope)
        return
    yield Store(rank + rope, in_8_bits=_with_scales(rank) + 2 * rope)
    if _has_indexer(config, index):
        yield Store(fixed=_with_scales(whole(config, "index_head_dim") or SCALED))


def _with_scales(elements: int) -> int:
    return elements + elements // SCALED * 4


def _has_indexer(config: Config, index: int) -> bool:
    """The other layers use the choice of an earlier one."""
    if index >= (whole(config, "num_hidden_layers") or 0):
        return True
    pattern = config.get("index_topk_pattern")
    if isinstance(pattern, (str, list)):
        return index >= len(pattern) or pattern[index] != "S"
    offset = config.get("index_skip_topk_offset")
    steps = max(index - (offset if isinstance(offset, int) else 2) + 1, 0)
    return steps % (whole(config, "index_topk_freq") or 1) == 0


def _compressed(config: Config, kind: Kind, index: int, tp: int) -> Iterator[Store]:
    if kind not in COMPRESSION:
        raise Uncounted
    size, ratio = needed(config, "head_dim"), COMPRESSION[kind]
    packed = size + needed(config, "qk_rope_head_dim") + 8  # RoPE stays in 16 bits, and the scales take 8 bytes
    yield Store(size, in_8_bits=packed, window=needed(config, "sliding_window"), block=64)
    if not ratio:
        return
    yield Store(size, in_8_bits=packed, tokens=ratio)
    overlap, block = (2, 4) if kind == "compressed-4" else (1, 8)
    compressor = Store(window=overlap * ratio, scratch=True, block=block)
    each_input = 2 * 4 * overlap  # a value and a score, in 32 bits
    yield compressor._replace(fixed=each_input * size)
    if kind == "compressed-4":
        index_size = needed(config, "index_head_dim")
        yield Store(fixed=_with_scales(index_size), tokens=ratio)
        yield compressor._replace(fixed=each_input * index_size)


def _delta(config: Config, tp: int) -> Store:
    key_size, value_size = needed(config, "linear_key_head_dim"), needed(config, "linear_value_head_dim")
    keys, values = needed(config, "linear_num_key_heads"), needed(config, "linear_num_value_heads")
    return Store(
        history=(2 * keys * key_size + values * value_size) // tp,
        steps=needed(config, "linear_conv_kernel_dim") - 1,
        matrix=max(1, values // tp) * value_size * key_size,
    )


def _kda(config: Config, tp: int) -> Store:
    own = config.get("linear_attn_config")
    if not isinstance(own, dict):
        raise Uncounted
    heads, size = max(1, needed(own, "num_heads") // tp), needed(own, "head_dim")
    return Store(history=3 * heads * size, steps=needed(own, "short_conv_kernel_size") - 1, matrix=heads * size * size)


def _lightning(config: Config, tp: int) -> Store:
    return Store(matrix=max(1, needed(config, "num_attention_heads") // tp) * _head_size(config) ** 2)


def _convolution(config: Config, tp: int) -> Store:
    return Store(history=max(1, needed(config, "hidden_size") // tp), steps=needed(config, "conv_L_cache") - 1)


def _mamba2(config: Config, tp: int) -> Store:
    heads = max(1, needed(config, "mamba_num_heads", "mamba_n_heads") // tp)
    inner = heads * needed(config, "mamba_head_dim", "mamba_d_head")
    groups = max(1, needed(config, "n_groups", "mamba_n_groups") // tp)
    size = needed(config, "ssm_state_size", "mamba_d_state")
    steps = needed(config, "conv_kernel", "mamba_d_conv") - 1
    return Store(history=inner + 2 * groups * size, steps=steps, matrix=inner * size)


ATTENTION: dict[str, Callable[[Config, Kind, int, int], Iterator[Store]]] = {
    "heads": _heads,
    "multi-query": _multi_query,
    "global": _global,
    "indexed": _indexed,
    "convolved": _convolved,
    "latent": _latent,
    "compressed": _compressed,
}
STATES: dict[str, Callable[[Config, int], Store]] = {
    "convolution": _convolution,
    "delta": _delta,
    "kda": _kda,
    "lightning": _lightning,
    "mamba2": _mamba2,
}
