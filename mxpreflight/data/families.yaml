# What each family of models keeps for a request. docs/contributing.md explains a row.
# `source` gives, for each engine, a file of its newest examined release and a text in it.

- id: full
  title: Full attention (MHA, GQA, MQA), with any windows that the config lists
  types: [llama, mistral, mixtral, ministral, ministral3, phi3, gemma, cohere, granite, granitemoe, internlm2, internlm3,
    olmo, olmo2, olmo3, olmoe, opt, gpt_neox, stablelm, starcoder2, seed_oss, minimax_m2, glm, glm4, glm4_moe, glm4v_text,
    glm4v_moe_text, ernie4_5, ernie4_5_moe, hy_v3, smollm3, apertus, minicpm, dots1, bailing_moe]
  source:
    vllm: [vllm/model_executor/layers/attention/attention.py, per_layer_sliding_window]
    sglang: [sglang/srt/model_executor/pool_configurator.py, model_config.head_dim + model_config.v_head_dim]

- id: qwen
  title: Qwen2, Qwen2.5 and Qwen3, with their vision models
  types: [qwen2, qwen2_moe, qwen2_vl, qwen2_vl_text, qwen2_5_vl, qwen2_5_vl_text, qwen2_5_omni_text, qwen3, qwen3_moe,
    qwen3_vl_text, qwen3_vl_moe_text, qwen3_omni_moe_text]
  source:
    vllm: [vllm/config/model.py, def get_num_kv_heads]
    sglang: [sglang/srt/models/qwen2.py, RadixAttention]

- id: falcon
  title: Falcon
  types: [falcon]
  attention: multi-query
  defaults: {multi_query: true}
  source:
    vllm: [vllm/model_executor/models/falcon.py, self.multi_query]

- id: mla
  title: Latent attention (DeepSeek V2, V3 and R1, Kimi K2, GLM-4.7-Flash), and its sparse form with an indexer (DeepSeek V3.2, GLM-5)
  types: [deepseek_v2, deepseek_v3, deepseek_v32, kimi_k2, glm4_moe_lite, glm_moe_dsa]
  attention: latent
  source:
    vllm: [vllm/model_executor/models/deepseek_v2.py, index_skip_topk_offset]
    sglang: [sglang/srt/model_executor/pool_configurator.py, _compute_dsa_indexer_cell_size]

- id: deepseek-v4
  title: DeepSeek V4, with compressed attention beside a window
  types: [deepseek_v4]
  attention: compressed
  marks: {key: compress_ratios, kinds: {"0": sliding_attention, "4": compressed_sparse_attention, "128": heavily_compressed_attention}}
  element: 1
  block: 256
  packed: {align: 576}
  source:
    vllm: [vllm/models/deepseek_v4/compressor.py, "state_dim=2 * self.coff * self.head_dim"]
    sglang: [sglang/srt/model_executor/pool_configurator.py, DSV4PoolConfigurator]

- id: minimax-m3
  title: MiniMax M3, with an index key beside each sparse layer
  types: [minimax_m3_vl_text, minimax_m3_vl, minimax_m3]
  attention: indexed
  marks: {key: sparse_attention_config.sparse_attention_freq, kinds: {"0": full_attention, "1": indexed_attention}}
  source:
    vllm: [vllm/models/minimax_m3/common/indexer.py, SparseCacheRole.INDEXER]
    sglang: [sglang/srt/model_executor/pool_configurator.py, sparse_index_dim]

- id: gemma2
  title: Gemma 2, with a window in every other layer
  types: [gemma2]
  period: {every: 2, others: sliding_attention}
  defaults: {head_dim: 256, sliding_window: 4096}
  source:
    vllm: [vllm/model_executor/models/gemma2.py, sliding_attention]
    sglang: [sglang/srt/configs/model_config.py, mixed_sliding_layer_types]

- id: gemma3
  title: Gemma 3, with five windows to each full layer
  types: [gemma3_text]
  period: {key: sliding_window_pattern, every: 6, others: sliding_attention}
  defaults: {head_dim: 256, sliding_window: 4096, num_attention_heads: 8, num_key_value_heads: 4}
  source:
    vllm: [vllm/model_executor/models/gemma3.py, sliding_attention]
    sglang: [sglang/srt/configs/model_config.py, mixed_sliding_layer_types]

- id: gemma4
  title: Gemma 4, whose full layers have wider heads and whose last layers may share a cache
  types: [gemma4_text]
  attention: global
  period: {every: 6, others: sliding_attention}
  defaults: {head_dim: 256, global_head_dim: 512}
  source:
    vllm: [vllm/model_executor/models/gemma4.py, num_kv_shared_layers]
    sglang: [sglang/srt/configs/model_config.py, Gemma4ForCausalLM]

- id: gpt-oss
  title: gpt-oss, with a window in every other layer
  types: [gpt_oss]
  period: {every: 2, others: sliding_attention}
  source:
    vllm: [vllm/model_executor/models/gpt_oss.py, sliding_window]
    sglang: [sglang/srt/configs/model_config.py, GptOssForCausalLM]

- id: cohere2
  title: Command A and R7B, with three windows to each full layer
  types: [cohere2, cohere2_moe]
  period: {key: sliding_window_pattern, every: 4, others: sliding_attention}
  source:
    vllm: [vllm/model_executor/models/commandr.py, sliding_attention]

- id: llama4
  title: Llama 4, with attention in chunks
  types: [llama4_text]
  marks: {key: no_rope_layers, kinds: {"0": full_attention, "1": chunked_attention}}
  period: {key: no_rope_layer_interval, every: 4, others: chunked_attention}
  source:
    vllm: [vllm/model_executor/models/llama4.py, ChunkedLocalAttention]
    sglang: [sglang/srt/configs/model_config.py, Llama4ForConditionalGeneration]

- id: mimo-v2
  title: MiMo V2, whose windows have heads of their own
  types: [mimo_v2_flash, mimo_v2]
  marks: {key: hybrid_layer_pattern, kinds: {"0": full_attention, "1": sliding_attention}}
  source:
    vllm: [vllm/model_executor/models/mimo_v2.py, swa_num_key_value_heads]
    sglang: [sglang/srt/configs/model_config.py, MIMO_V2_MODEL_ARCHS]

- id: inkling
  title: Inkling, with windows and a short convolution in every layer
  types: [inkling_text, inkling_mm_model]
  attention: convolved
  listed: {key: local_layer_ids, first: 0, kind: sliding_attention}
  period: {every: 6, others: sliding_attention}
  packed: {align: 1}
  source:
    vllm: [vllm/models/inkling/nvidia/sconv_swa_attn.py, raw_head_size]
    sglang: [sglang/srt/arg_groups/model_overrides/inkling.py, swa_full_tokens_ratio]

- id: qwen3-next
  title: Qwen3-Next, Qwen3.5 and Qwen3.6, with gated delta state
  types: [qwen3_next, qwen3_5_text, qwen3_5_moe_text]
  period: {key: full_attention_interval, every: 4, others: linear_attention}
  state: {form: delta, type_key: mamba_ssm_dtype}
  source:
    vllm: [vllm/model_executor/layers/mamba/mamba_utils.py, gated_delta_net_state_shape]
    sglang: [sglang/srt/configs/qwen3_next.py, mamba2_cache_params]

- id: kimi-linear
  title: Kimi Linear, with delta state beside latent attention
  types: [kimi_linear]
  attention: latent
  listed: {key: linear_attn_config.kda_layers, first: 1, kind: linear_attention}
  state: {form: kda, type: float32}
  source:
    vllm: [vllm/model_executor/layers/mamba/mamba_utils.py, kda_state_shape]
    sglang: [sglang/srt/configs/kimi_linear.py, mamba2_cache_params]

- id: minimax-text
  title: MiniMax Text-01 and M1, with lightning state; vLLM serves them up to 0.23
  types: [minimax, minimax_text_01, minimax_m1]
  marks: {key: attn_type_list, kinds: {"0": linear_attention, "1": full_attention}}
  state: {form: lightning}
  source:
    vllm: [vllm/model_executor/layers/mamba/mamba_utils.py, linear_attention_state_shape]

- id: nemotron-h
  title: Nemotron-H and Nemotron 3, with Mamba-2 state
  types: [nemotron_h]
  marks: {key: hybrid_override_pattern, kinds: {"*": full_attention, M: linear_attention, E: moe, "-": mlp}}
  state: {form: mamba2, type_key: mamba_ssm_cache_dtype, type: float32}
  source:
    vllm: [vllm/model_executor/models/nemotron_h.py, mamba2_state_shape]
    sglang: [sglang/srt/configs/nemotron_h.py, mamba2_cache_params]

- id: granite-hybrid
  title: Granite 4, with Mamba-2 state
  types: [granitemoehybrid]
  state: {form: mamba2}
  source:
    vllm: [vllm/model_executor/models/granitemoehybrid.py, mamba2_state_shape]

- id: lfm2
  title: LFM2, with short convolutions
  types: [lfm2, lfm2_moe]
  listed: {key: full_attn_idxs, first: 0, kind: full_attention, others: conv}
  state: {form: convolution}
  source:
    vllm: [vllm/model_executor/models/lfm2.py, short_conv_state_shape]
