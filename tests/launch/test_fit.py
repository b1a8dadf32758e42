import pytest

VLLM, SGLANG = "vllm serve /models/m", "sglang serve --model-path /models/m"


@pytest.mark.parametrize(
    ("gigabytes", "config", "launch", "status"),
    [
        (145, {}, f"{VLLM} -tp 2", "fail"),
        (145, {}, f"{VLLM} -tp 2 -dp 4", "fail"),
        (145, {"num_experts": 64}, f"{VLLM} -tp 2 -dp 4", "pass"),
        (145, {}, f"{VLLM} -tp 2 --cpu-offload-gb 30", "pass"),
        (145, {}, f"{VLLM} -tp 2 --quantization fp8", "pass"),
        (145, {}, f"{SGLANG} --tp 2", "fail"),
        (145, {}, f"{SGLANG} --tp 2 --quantization unquant", "fail"),
        (145, {}, f"{SGLANG} --torchao-config int4wo-128", "pass"),
        (145, {}, f"{SGLANG} --torchao-config int8wo", "warn"),
        (145, {}, f"{VLLM} -tp 4 --kv-cache-memory-bytes 0", "pass"),
        (120, {}, f"{SGLANG} --tp 2", "warn"),
        (120, {}, f"{SGLANG} --tp 2 --mem-fraction-static 0.8", "fail"),
        (55, {}, VLLM, "fail"),
        (55, {}, f"{VLLM} --max-model-len 8192", "pass"),
        (55, {}, f"{VLLM} --max-model-len auto", "pass"),
        (55, {}, f"{VLLM} --kv-cache-dtype fp8", "pass"),
        (55, {"sliding_window": 4096}, VLLM, "pass"),
        (55, {"model_type": "a_new_hybrid"}, VLLM, "pass"),
        (51, {}, VLLM, "warn"),
    ],
)
def test_fit(metax, gigabytes, config, launch, status):
    metax.model(gigabytes=gigabytes, **config)
    assert metax.finding("model.fit", launch).status == status


@pytest.mark.parametrize(("gigabytes", "flag"), [(145, "--tensor-parallel-size"), (55, "--max-model-len")])
def test_the_size_offered_works(metax, gigabytes, flag):
    metax.model(gigabytes=gigabytes)
    offered = next(words for words in metax.finding("model.fit", VLLM).fix.split("`") if flag in words)
    assert metax.finding("model.fit", f"{VLLM} {offered}").status == "pass"


def test_mla_is_not_divided_by_tp(metax):
    metax.model(
        model_type="deepseek_v3",
        num_hidden_layers=61,
        kv_lora_rank=512,
        qk_rope_head_dim=64,
        max_position_embeddings=163840,
    )
    assert "10.7 GiB for one request" in metax.finding("model.fit", f"{VLLM} -tp 8").message


def test_32_bit_weights_may_be_loaded_in_half(metax):
    for number in (1, 2):
        metax.shard(f"/models/m/model-0000{number}-of-00002.safetensors", {f"w{number}": 40 * 10**9}, "F32")
    assert metax.finding("model.fit", VLLM).status == "pass"


@pytest.mark.parametrize(
    "launch", [f"{VLLM} --mm-encoder-only", f"{SGLANG} --kt-weight-path /w", f"{VLLM} --cpu-offload-gb inf"]
)
def test_weights_that_stay_off_the_cards_are_not_counted(metax, launch):
    metax.model(gigabytes=400)
    assert metax.finding("model.fit", launch).status in ("unknown", "skip")


@pytest.mark.parametrize(
    ("gigabytes", "flags", "rule"),
    [(145, "", "weights-too-large"), (55, "", "request-too-long"), (62, "--max-model-len auto", "little-left")],
)
def test_each_way_not_to_fit_is_a_rule(metax, gigabytes, flags, rule):
    metax.model(gigabytes=gigabytes)
    assert metax.finding("model.fit", f"{VLLM} {flags}").rule == f"model.fit.{rule}"


def test_a_cache_type_that_the_checkpoint_may_choose_is_a_doubt(metax):
    metax.model(gigabytes=55)
    metax.write("/models/m/hf_quant_config.json", "{}")
    assert "hf_quant_config.json" in metax.finding("model.fit", VLLM).doubt
    assert metax.finding("model.fit", f"{VLLM} --kv-cache-dtype bfloat16").status == "fail"


@pytest.mark.parametrize(("config", "status"), [({}, "fail"), ({"index_topk": 2048}, "warn")])
def test_sparse_attention_may_keep_a_narrower_cache(metax, config, status):
    sizes = {"kv_lora_rank": 512, "qk_rope_head_dim": 64, "max_position_embeddings": 163840}
    metax.model(gigabytes=55, model_type="deepseek_v3", **sizes, **config)
    assert metax.finding("model.fit", VLLM).status == status


def test_a_computed_offload_does_not_hide_a_busy_card(metax):
    metax.metax(used={0: 30000})
    assert metax.finding("gpu.memory", f"bash -c '{VLLM} --cpu-offload-gb $(cat /amount)'").status == "fail"
