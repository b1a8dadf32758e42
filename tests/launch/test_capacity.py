import importlib.util
import json
import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mxpreflight.data import shipped
from mxpreflight.launch.cache_rule import Blocks, CacheRule, Estimate, Pools
from mxpreflight.launch.capacity.cache import cache_of
from mxpreflight.launch.capacity.estimate import capacity
from mxpreflight.launch.model.config import described
from mxpreflight.reports import table
from mxpreflight.text import GIB
from support import REPO
from support.families import CONFIGS
from support.installed import released

VLLM, SGLANG = "vllm serve /models/m", "sglang serve --model-path /models/m"
FIXED = f"{VLLM} --kv-cache-memory-bytes {GIB} --max-model-len 1000"
POOLS = Pools(window_shares={"gpt-oss": 0.8, "deepseek-v4": 0.1}, state_ratio=0.9, states=3)


def cache(name, rule=None, tp=1, pp=1, **config):
    return cache_of(described(CONFIGS[name] | config, {}), rule or CacheRule(type_named=True), tp=tp, pp=pp)


def held(machine, launch):
    return machine.check(launch, "--only model.capacity").facts["launch"]


def with_config(machine, name, gigabytes=1, **config):
    machine.model(gigabytes=gigabytes)
    machine.write("/models/m/config.json", json.dumps(CONFIGS[name] | config))
    return machine


def test_the_published_logs():
    spec = importlib.util.spec_from_file_location("capacity_benchmark", REPO / "benchmarks/capacity.py")
    benchmark = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(benchmark)
    results = benchmark.results()
    assert len(results) >= 20
    assert benchmark.median_error(results) < 0.1


def test_every_family_has_a_config_that_is_counted():
    assert {cache(name).layers.family["id"] for name in CONFIGS} == {row["id"] for row in shipped("families")}


@pytest.mark.skipif(not os.environ.get("MXP_TEST_WHEELS"), reason="set MXP_TEST_WHEELS to read the released wheels")
@pytest.mark.parametrize("package", ["vllm", "sglang"])
def test_each_family_is_in_its_source(machine, package):
    newest = next(row for row in shipped("examined") if row["package"] == package)["releases"].split()[-1]
    folder = released(machine, package, newest).parent
    sources = [row["source"][package] for row in shipped("families") if package in row["source"]]
    assert [(file, text) for file, text in sources if text not in (folder / file).read_text()] == []


@pytest.mark.parametrize(
    ("name", "element", "tp", "token"),
    [
        ("full", 2, 1, 8 * 2 * 2 * 64 * 2),
        ("full", 1, 2, 8 * 2 * 1 * 64),
        ("full", 2, 4, 8 * 2 * 1 * 64 * 2),  # a head is not cut
        ("falcon", 2, 1, 8 * 2 * 1 * 64 * 2),
        ("mla", 2, 4, 8 * 576 * 2),
        ("sparse", 2, 4, 8 * 576 * 2 + 3 * 132),  # layers 0, 1 and 5 have an indexer
        ("sparse", 1, 4, 8 * 656 + 3 * 132),
        ("minimax-m3", 1, 2, 8 * 2 * 64 + 6 * 128 * 2),
    ],
)
def test_the_bytes_of_a_token(name, element, tp, token):
    counted = cache(name, CacheRule(element=element, type_named=True), tp=tp)
    assert counted.holds(1600 * token, 160) == (1600, 10)


@pytest.mark.parametrize(
    ("name", "token"),
    [
        ("window", 0),
        ("gemma4", 2 * 2 * 2 * 128 * 2),  # the third full layer shares the cache of the second
        ("llama4", 2 * 2 * 2 * 64 * 2),
        ("inkling", 5 * 2 * 2 * 64 * 2),
        ("kimi-linear", 2 * 576 * 2),
        ("deepseek-v4", 3 * (512 // 4 + 512 // 128) * 2),
    ],
)
def test_the_lower_bound_leaves_out_windows_and_states(name, token):
    assert cache(name).token == token


def test_pools_keep_a_share_of_the_tokens_in_windows_and_nearly_half_of_the_memory_for_states():
    rule = CacheRule(POOLS, block=1, state_element=4)
    assert cache("gpt-oss", rule).holds(GIB, 1000).tokens == int(GIB / (512 * (4 + 4 * 0.8)))
    assert cache("gemma2", rule).holds(GIB, 1000).tokens == GIB // (512 * 8)
    slot = 6 * (2 * 2048 * 3 + 4 * 8 * 128 * 128)
    slots = int(GIB * 0.9 / 1.9 / slot)
    assert cache("qwen3-next", rule).holds(GIB, 1000) == ((GIB - slots * slot) // 1024, slots // 3)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(sorted(CONFIGS)),
    scheme=st.sampled_from([Blocks(), Blocks(frees_windows=False, states=2), POOLS]),
    element=st.sampled_from([1, 2]),
    tp=st.sampled_from([1, 2, 4]),
    pp=st.integers(1, 3),
    tokens=st.integers(1, 300_000),
)
def test_what_a_request_takes_holds_it(name, scheme, element, tp, pp, tokens):
    counted = cache(name, CacheRule(scheme, element=element), tp=tp, pp=pp)
    request = counted.request(tokens)
    assert tokens * counted.token <= request.least <= request.likely <= request.most
    assert counted.holds(request.likely + 1, tokens).requests >= 1
    assert counted.holds(request.least - 1, tokens).requests < 1 or request.least == 0
    assert counted.longest(request.most) >= tokens
    found = capacity(counted, Estimate(request.least, request.most, 2 * request.most), tokens, may_be_narrower=True)
    assert list(found.tokens) == sorted(found.tokens)


JUNK = st.sampled_from([None, 0, -1, 1, 1.5, True, 10**12, "", "x", [], [None], [[]], [{}] * 20, {}, {"0": 1}])
ADDED = ["layer_types", "per_layer_config", "index_topk_pattern", "index_skip_topk_offset", "num_kv_shared_layers"]


@settings(max_examples=400, derandomize=True, deadline=None)
@given(data=st.data(), name=st.sampled_from(sorted(CONFIGS)), scheme=st.sampled_from([Blocks(), POOLS]))
def test_a_damaged_config_is_counted_or_refused(data, name, scheme):
    damage = data.draw(st.dictionaries(st.sampled_from([*CONFIGS[name], *ADDED]), JUNK, min_size=1, max_size=2))
    counted = cache(name, CacheRule(scheme), tp=2, **damage)
    assert counted is None or (counted.holds(GIB, 100).tokens >= 0 and counted.request(100).least >= 0)


def test_the_default_table_shows_the_range(metax):
    report = metax.check(f"{VLLM} -tp 2")
    launch = report.facts["launch"]
    tokens = launch["kv_range"]["tokens"]
    assert tokens["least"] < launch["kv_tokens"] < tokens["most"]
    assert (launch["kv_requests"], launch["kv_request_length"]) == (launch["kv_tokens"] // 40960, 40960)
    assert f"KV cache: {round(tokens['least'] / 1000)}k-{round(tokens['most'] / 1000)}k tokens" in table.render(report)


def test_a_fixed_cache_is_exact(metax):
    assert metax.finding("model.capacity", f"{FIXED} -tp 2").message == "KV cache: 8,126 tokens, 8 requests of 1000"


@pytest.mark.parametrize(
    ("flags", "factor"),
    [
        ("--kv-cache-dtype fp8", 2),
        ("-tp 2", 1),
        ("-tp 2 -dcp 2", 2),
        ("-pp 2", 2),
        ("-dp 2", 1),
        ("""--speculative-config '{"method":"mtp","num_speculative_tokens":1}'""", 8 / 9),
    ],
)
def test_what_moves_a_latent_cache(metax, flags, factor):
    with_config(metax, "mla")
    launch = f"{FIXED} --max-model-len 4096"
    assert held(metax, f"{launch} {flags}")["kv_tokens"] == pytest.approx(factor * GIB / (8 * 576 * 2), abs=32)


def test_each_group_of_dp_attention_has_a_cache_of_its_own(metax):
    metax.model(gigabytes=20)
    finding = metax.finding("model.capacity", f"{SGLANG} --tp 4 --dp 2 --enable-dp-attention")
    assert finding.message.startswith("2 KV caches, each ")
    grouped, whole = (held(metax, f"{SGLANG} --tp 4 {more}") for more in ("--dp 2 --enable-dp-attention", ""))
    assert 0.3 < grouped["kv_tokens"] / whole["kv_tokens"] < 0.5


def test_a_cap_on_the_tokens(metax):
    assert held(metax, f"{SGLANG} --tp 4 --max-total-tokens 50000")["kv_tokens"] == 50000


@pytest.mark.parametrize(
    ("config", "flags", "reason"),
    [
        ({"model_type": "a_new_hybrid"}, "", "model_type a_new_hybrid"),
        ({"layer_types": ["a_new_kind"] * 8}, "", "cannot count"),
        ({"mamba_d_state": 16}, "", "cannot count"),
        ({"is_causal": False}, "", "cannot count"),
        ({}, "--kv-cache-dtype nvfp4", "--kv-cache-dtype"),
        ({}, "--kv-cache-dtype-skip-layers 0", "--kv-cache-dtype-skip-layers"),
    ],
)
def test_what_cannot_be_counted_is_not_guessed(metax, config, flags, reason):
    report = with_config(metax, "full", **config).check(f"{VLLM} {flags}", "--only model.capacity")
    (finding,) = report.findings
    assert (finding.status, reason in finding.message) == ("skip", True)
    assert "kv_tokens" not in report.facts["launch"]


@pytest.mark.parametrize(("length", "status"), [(8192, "pass"), (4_000_000, "fail")])
def test_the_full_layers_of_a_hybrid_must_fit(metax, length, status):
    with_config(metax, "qwen3-next", gigabytes=55, max_position_embeddings=length, head_dim=256)
    assert metax.finding("model.fit", VLLM).status == status


def test_no_figure_is_given_for_a_launch_that_lacks_cards(metax):
    assert metax.finding("model.capacity", "vllm serve /models/m -tp 16").status == "skip"
    assert metax.finding("model.capacity", "vllm serve /models/m -tp 8").status == "pass"


def test_no_figure_is_given_for_a_split_that_the_engine_refuses(metax):
    assert metax.finding("model.heads", "vllm serve /models/m -tp 3").status == "fail"
    assert metax.finding("model.capacity", "vllm serve /models/m -tp 3").status == "skip"
