# Published start-up logs that state the size of the KV cache. docs/accuracy.md gives the method.
# `tokens` is of one replica. For windows and states it is vLLM's "Maximum concurrency" times the length.
# `flags` are those that bear on memory. `gigabytes` is counted from the config and the checkpoint's type, never from the log;
# that of LFM2.5 is the size that its source gives for the checkpoint.
# The configs are cut from those in github.com/ai-dynamo/aiconfigurator (095f58a51). Those of Mistral, Qwen3-Next and
# LFM2.5, and the sizes of NVIDIA's cards but the H200, are model-recalled.

cards:
  H100: {vendor: nvidia, mib: 81559}
  H200: {vendor: nvidia, mib: 143771}
  B200: {vendor: nvidia, mib: 183359}
  L4: {vendor: nvidia, mib: 23034}
  RTX PRO 6000: {vendor: nvidia, mib: 97887}
  Ascend 64 GiB: {vendor: ascend, mib: 65536}
  C500, a slice: {vendor: metax, mib: 16000}

logs:
- source: https://github.com/kolyangg/mlops-assignment/blob/daaf8cb/logs/vllm.log
  cards: H100
  engine: vllm 0.10.2
  model: Qwen3-30B-A3B
  flags: --max-model-len 6144
  tokens: 94784
- source: https://github.com/NnamdiOdozi/mlops-assignment/blob/0eb0115/logs/vllm.log
  cards: H100
  engine: vllm 0.22.1
  model: Qwen3-30B-A3B
  flags: --max-model-len 8192 --quantization fp8 --max-num-batched-tokens 8192 --max-num-seqs 64
  tokens: 464656
- source: https://github.com/abinavChandar/demo_env_l4/blob/a741241/vllm.log
  cards: L4
  engine: vllm 0.11.0
  model: Llama-3.1-8B
  flags: --max-model-len 32000 --gpu-memory-utilization 0.92 --max-num-seqs 128
  tokens: 38944
  note: The card is taken from the repository's name
- source: https://github.com/llm-d/llm-d-benchmark/blob/4f4d4494/config_explorer/empirical-vllm-memory-results.md
  cards: H100
  engine: vllm 0.11.0
  model: Mistral-Small-3.2-24B
  flags: --max-model-len 16000 --gpu-memory-utilization 0.95 --block-size 128
  tokens: 184832
- source: https://github.com/vllm-project/recipes/blob/8959cf6/moonshotai/Kimi-K2-Think.md
  cards: H200
  engine: vllm 0.11.1
  model: Kimi-K2-Thinking
  flags: -tp 8
  tokens: 715072
  note: The release is taken from the date
- source: https://github.com/vllm-project/recipes/blob/8959cf6/moonshotai/Kimi-K2-Think.md
  cards: H200
  engine: vllm 0.11.1
  model: Kimi-K2-Thinking
  flags: -tp 8 -dcp 8
  tokens: 5721088
  note: The release is taken from the date
- source: https://github.com/local-inference-lab/rtx6kpro/blob/e2c2b95/models/minimax-m25.md
  cards: RTX PRO 6000
  engine: vllm 0.16.0
  model: MiniMax-M2.5
  flags: -tp 4
  tokens: 399424
  note: The release is taken from the model's date
- source: https://github.com/local-inference-lab/rtx6kpro/blob/e2c2b95/models/glm5.1/benchmarks/glm51-v2-full-68b3569f-20260514/glm-dcp1-mtp0/startup.log
  cards: RTX PRO 6000
  engine: vllm 0.20.2
  model: GLM-5.1-NVFP4
  flags: -tp 8 --max-model-len 202752 --gpu-memory-utilization 0.865 --kv-cache-dtype fp8 --max-num-batched-tokens 8192
    --max-num-seqs 64
  tokens: 341504
- source: https://github.com/local-inference-lab/rtx6kpro/blob/e2c2b95/models/glm5.1/benchmarks/glm51-v2-full-68b3569f-20260514/glm-dcp4-mtp0/startup.log
  cards: RTX PRO 6000
  engine: vllm 0.20.2
  model: GLM-5.1-NVFP4
  flags: -tp 8 --max-model-len 202752 --gpu-memory-utilization 0.865 --kv-cache-dtype fp8 --max-num-batched-tokens 8192
    --max-num-seqs 64 -dcp 4
  tokens: 1360384
- source: https://github.com/local-inference-lab/rtx6kpro/blob/e2c2b95/models/glm5.1/benchmarks/glm51-v2-full-68b3569f-20260514/glm-dcp1-mtp1/startup.log
  cards: RTX PRO 6000
  engine: vllm 0.20.2
  model: GLM-5.1-NVFP4 with its draft layer
  flags: -tp 8 --max-model-len 202752 --gpu-memory-utilization 0.865 --kv-cache-dtype fp8 --max-num-batched-tokens 8192
    --max-num-seqs 64 --speculative-config '{"method":"mtp","num_speculative_tokens":3}'
  tokens: 319232
- source: https://github.com/vllm-project/vllm/issues/51454
  cards: B200
  engine: vllm 0.25.0
  model: DeepSeek-V4-Flash
  flags: -dp 8 --enable-expert-parallel --block-size 256 --gpu-memory-utilization 0.95 --kv-cache-dtype fp8 --max-num-batched-tokens
    8192 --max-num-seqs 256
  tokens: 20565196
  note: 156.9 requests over 8 replicas, as https://github.com/vllm-project/recipes/issues/762 gives it
- source: https://github.com/vllm-project/vllm/issues/21348
  cards: H100
  engine: vllm 0.10.2
  model: Qwen3-235B-A22B-FP8
  flags: -tp 4
  tokens: 178880
  note: An older release, for which the oldest examined one stands
- source: https://github.com/vllm-project/vllm/issues/21348
  cards: H100
  engine: sglang 0.5.4
  model: Qwen3-235B-A22B-FP8
  flags: --tp 4 --mem-fraction-static 0.93
  tokens: 367404
  note: An older release, for which the oldest examined one stands
- source: https://github.com/ai-dynamo/aisimulate/pull/263
  cards: H200
  engine: sglang 0.5.12
  model: DeepSeek-R1
  flags: --tp 8 --mem-fraction-static 0.82
  tokens: 509000
  note: Stated to three digits, without the release
- source: https://github.com/sgl-project/sglang/pull/11309
  cards: B200
  engine: sglang 0.5.4
  model: DeepSeek-V3.2
  flags: --tp 8 --dp 8 --enable-dp-attention
  tokens: 975424
  note: The engine chose a cache of 8 bits and a share of 0.8 by itself
- source: https://github.com/vllm-project/vllm-ascend/issues/6250
  cards: Ascend 64 GiB
  engine: vllm 0.13.0
  model: Qwen3-Next-80B
  flags: -tp 4 --max-model-len 32768 --gpu-memory-utilization 0.8 --max-num-batched-tokens 4096
  tokens: 763166
  note: 23.29 requests
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_qwen3_32b_bf16_4p_in4k_out1k5_11ms.py.log
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: Qwen3-32B
  flags: --tp 8 --mem-fraction-static 0.72
  tokens: 1172096
  note: Its EAGLE3 draft is left out
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_qwen3_30b_w8a8_1p_in3k5_out1k5_50ms.py.log
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: Qwen3-30B-A3B-W8A8
  flags: --tp 2 --mem-fraction-static 0.86
  tokens: 802688
  note: Its EAGLE3 draft is left out
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_qwen3_235b_bf16_8p_in11k_out1k_10ms.py.log
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: Qwen3-235B-A22B
  flags: --tp 16 --mem-fraction-static 0.78
  tokens: 441600
  note: Its EAGLE3 draft is left out
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_qwen3_480b_w8a8_16p_in3k5_out1k5_50ms.py.log
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: Qwen3-Coder-480B-W8A8
  flags: --tp 32 --dp 4 --mem-fraction-static 0.7 --context-length 8192 --enable-dp-attention --nnodes 2 --node-rank 0
    --dist-init-addr 192.0.2.1:5000
  tokens: 822016
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_deepseek_r1_w8a8_2p1d_32p_in3k5_out1k5_20ms_decode-0.log
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: DeepSeek-R1-W8A8 with its draft layer
  flags: --tp 32 --dp 16 --mem-fraction-static 0.75 --context-length 8192 --speculative-algorithm NEXTN --enable-dp-attention
    --nnodes 2 --node-rank 0 --dist-init-addr 192.0.2.1:5000
  tokens: 179328
- source: https://github.com/shun8686/for_debug/blob/85e1ce7/scripts/log/test_ascend_deepseek_v3.2_w8a8_1p1d_32p_in64k_out1k_30ms.py-decode-0.log_error
  cards: Ascend 64 GiB
  engine: sglang 0.5.6
  model: DeepSeek-V3.2-W8A8 with its draft layer
  flags: --tp 32 --dp 8 --mem-fraction-static 0.79 --speculative-algorithm NEXTN --enable-dp-attention --nnodes 2 --node-rank
    0 --dist-init-addr 192.0.2.1:5000
  tokens: 220416
- source: https://github.com/ywh555hhh/collect-hardware-info/blob/1b8cb50/raw/metax-c500-vllm/api_bench_qwen3_stream/qwen3_0p6b_noneager_stream_prompt128.server.log
  cards: C500, a slice
  engine: vllm 0.17.0
  model: Qwen3-0.6B
  flags: --max-model-len 2048 --gpu-memory-utilization 0.7
  tokens: 72832
- source: https://github.com/ywh555hhh/collect-hardware-info/blob/1b8cb50/raw/metax-c500-vllm/kv_sweep_qwen3_0p6b/len4096_mem0p50_bs1.log
  cards: C500, a slice
  engine: vllm 0.17.0
  model: Qwen3-0.6B
  flags: --max-model-len 4096 --gpu-memory-utilization 0.5 --enforce-eager --max-num-batched-tokens 8192
  tokens: 44224
  note: Started from Python, whose default batch is given as a flag
- source: https://github.com/ywh555hhh/collect-hardware-info/blob/1b8cb50/raw/metax-c500-vllm/api_bench_lfm25/lfm25_api_bench.server.log
  cards: C500, a slice
  engine: vllm 0.17.0
  model: LFM2.5-1.2B
  flags: --max-model-len 2048 --gpu-memory-utilization 0.7 --enforce-eager
  tokens: 643788
  note: 314.35 requests

models:
  Qwen3-0.6B:
    gigabytes: 1.19
    config: {model_type: qwen3, hidden_size: 1024, intermediate_size: 3072, vocab_size: 151936, num_hidden_layers: 28, num_attention_heads: 16,
      num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 40960}
  Qwen3-32B:
    gigabytes: 65.52
    config: {model_type: qwen3, hidden_size: 5120, intermediate_size: 25600, vocab_size: 151936, num_hidden_layers: 64, num_attention_heads: 64,
      num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 40960}
  Qwen3-30B-A3B:
    gigabytes: 61.06
    config: {model_type: qwen3_moe, hidden_size: 2048, intermediate_size: 6144, vocab_size: 151936, num_hidden_layers: 48, num_attention_heads: 32,
      num_key_value_heads: 4, head_dim: 128, max_position_embeddings: 40960, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 768}
  Qwen3-30B-A3B-W8A8:
    gigabytes: 31.17
    config: {model_type: qwen3_moe, hidden_size: 2048, intermediate_size: 6144, vocab_size: 151936, num_hidden_layers: 48, num_attention_heads: 32,
      num_key_value_heads: 4, head_dim: 128, max_position_embeddings: 40960, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 768,
      quantization_config: {quant_method: modelslim}}
  Qwen3-235B-A22B:
    gigabytes: 470.19
    config: {model_type: qwen3_moe, hidden_size: 4096, intermediate_size: 12288, vocab_size: 151936, num_hidden_layers: 94, num_attention_heads: 64,
      num_key_value_heads: 4, head_dim: 128, max_position_embeddings: 40960, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 1536}
  Qwen3-235B-A22B-FP8:
    gigabytes: 236.39
    config: {model_type: qwen3_moe, hidden_size: 4096, intermediate_size: 12288, vocab_size: 151936, num_hidden_layers: 94, num_attention_heads: 64,
      num_key_value_heads: 4, head_dim: 128, max_position_embeddings: 40960, num_experts: 128, num_experts_per_tok: 8, moe_intermediate_size: 1536,
      quantization_config: {quant_method: fp8}}
  Qwen3-Coder-480B-W8A8:
    gigabytes: 482.08
    config: {model_type: qwen3_moe, hidden_size: 6144, intermediate_size: 8192, vocab_size: 151936, num_hidden_layers: 62, num_attention_heads: 96,
      num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 262144, num_experts: 160, num_experts_per_tok: 8, moe_intermediate_size: 2560,
      quantization_config: {quant_method: modelslim}}
  Llama-3.1-8B:
    gigabytes: 16.06
    config: {model_type: llama, hidden_size: 4096, intermediate_size: 14336, vocab_size: 128256, num_hidden_layers: 32, num_attention_heads: 32,
      num_key_value_heads: 8, max_position_embeddings: 131072}
  MiniMax-M2.5:
    gigabytes: 229.97
    config: {model_type: minimax_m2, hidden_size: 3072, intermediate_size: 1536, vocab_size: 200064, num_hidden_layers: 62, num_attention_heads: 48,
      num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 196608, num_local_experts: 256, num_experts_per_tok: 8,
      quantization_config: {quant_method: fp8}}
  Kimi-K2-Thinking:
    gigabytes: 594.2
    config: {model_type: kimi_k2, hidden_size: 7168, intermediate_size: 18432, vocab_size: 163840, num_hidden_layers: 61, num_attention_heads: 64,
      num_key_value_heads: 64, max_position_embeddings: 262144, n_routed_experts: 384, num_experts_per_tok: 8, kv_lora_rank: 512,
      q_lora_rank: 1536, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, n_shared_experts: 1, moe_intermediate_size: 2048,
      first_k_dense_replace: 1, quantization_config: {quant_method: compressed-tensors, num_bits: 4}}
  GLM-5.1-NVFP4:
    gigabytes: 445.92
    config: {model_type: glm_moe_dsa, hidden_size: 6144, intermediate_size: 12288, vocab_size: 154880, num_hidden_layers: 78, num_attention_heads: 64,
      num_key_value_heads: 64, head_dim: 64, max_position_embeddings: 202752, n_routed_experts: 256, num_experts_per_tok: 8,
      kv_lora_rank: 512, q_lora_rank: 2048, qk_rope_head_dim: 64, qk_nope_head_dim: 192, v_head_dim: 256, index_topk: 2048,
      index_head_dim: 128, index_n_heads: 32, n_shared_experts: 1, moe_intermediate_size: 2048, first_k_dense_replace: 3,
      num_nextn_predict_layers: 1, quantization_config: {quant_method: modelopt, quant_algo: NVFP4}}
  GLM-5.1-NVFP4 with its draft layer:
    gigabytes: 451.79
    config: {model_type: glm_moe_dsa, hidden_size: 6144, intermediate_size: 12288, vocab_size: 154880, num_hidden_layers: 78, num_attention_heads: 64,
      num_key_value_heads: 64, head_dim: 64, max_position_embeddings: 202752, n_routed_experts: 256, num_experts_per_tok: 8,
      kv_lora_rank: 512, q_lora_rank: 2048, qk_rope_head_dim: 64, qk_nope_head_dim: 192, v_head_dim: 256, index_topk: 2048,
      index_head_dim: 128, index_n_heads: 32, n_shared_experts: 1, moe_intermediate_size: 2048, first_k_dense_replace: 3,
      num_nextn_predict_layers: 1, quantization_config: {quant_method: modelopt, quant_algo: NVFP4}}
  DeepSeek-R1:
    gigabytes: 672.99
    config: {model_type: deepseek_v3, hidden_size: 7168, intermediate_size: 18432, vocab_size: 129280, num_hidden_layers: 61, num_attention_heads: 128,
      num_key_value_heads: 128, max_position_embeddings: 163840, n_routed_experts: 256, num_experts_per_tok: 8, kv_lora_rank: 512,
      q_lora_rank: 1536, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, n_shared_experts: 1, moe_intermediate_size: 2048,
      first_k_dense_replace: 3, num_nextn_predict_layers: 1, quantization_config: {quant_method: fp8}}
  DeepSeek-R1-W8A8 with its draft layer:
    gigabytes: 684.49
    config: {model_type: deepseek_v3, hidden_size: 7168, intermediate_size: 18432, vocab_size: 129280, num_hidden_layers: 61, num_attention_heads: 128,
      num_key_value_heads: 128, max_position_embeddings: 163840, n_routed_experts: 256, num_experts_per_tok: 8, kv_lora_rank: 512,
      q_lora_rank: 1536, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, n_shared_experts: 1, moe_intermediate_size: 2048,
      first_k_dense_replace: 3, num_nextn_predict_layers: 1, quantization_config: {quant_method: modelslim}}
  DeepSeek-V3.2:
    gigabytes: 673.81
    config: {model_type: deepseek_v32, hidden_size: 7168, intermediate_size: 18432, vocab_size: 129280, num_hidden_layers: 61, num_attention_heads: 128,
      num_key_value_heads: 128, max_position_embeddings: 163840, n_routed_experts: 256, num_experts_per_tok: 8, kv_lora_rank: 512,
      q_lora_rank: 1536, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, index_topk: 2048, index_head_dim: 128,
      index_n_heads: 64, n_shared_experts: 1, moe_intermediate_size: 2048, first_k_dense_replace: 3, num_nextn_predict_layers: 1,
      quantization_config: {quant_method: fp8}}
  DeepSeek-V3.2-W8A8 with its draft layer:
    gigabytes: 685.33
    config: {model_type: deepseek_v32, hidden_size: 7168, intermediate_size: 18432, vocab_size: 129280, num_hidden_layers: 61, num_attention_heads: 128,
      num_key_value_heads: 128, max_position_embeddings: 163840, n_routed_experts: 256, num_experts_per_tok: 8, kv_lora_rank: 512,
      q_lora_rank: 1536, qk_rope_head_dim: 64, qk_nope_head_dim: 128, v_head_dim: 128, index_topk: 2048, index_head_dim: 128,
      index_n_heads: 64, n_shared_experts: 1, moe_intermediate_size: 2048, first_k_dense_replace: 3, num_nextn_predict_layers: 1,
      quantization_config: {quant_method: modelslim}}
  DeepSeek-V4-Flash:
    gigabytes: 155.4
    config: {model_type: deepseek_v4, hidden_size: 4096, vocab_size: 129280, num_hidden_layers: 43, num_attention_heads: 64, num_key_value_heads: 1,
      head_dim: 512, max_position_embeddings: 1048576, n_routed_experts: 256, num_experts_per_tok: 6, q_lora_rank: 1024, qk_rope_head_dim: 64,
      index_topk: 512, index_head_dim: 128, index_n_heads: 64, n_shared_experts: 1, moe_intermediate_size: 2048, sliding_window: 128,
      compress_ratios: [0, 0, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128,
        4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 128, 4, 0], num_nextn_predict_layers: 1, quantization_config: {
        quant_method: fp8}}
  Mistral-Small-3.2-24B:
    gigabytes: 48.02
    config: {model_type: mistral, hidden_size: 5120, intermediate_size: 32768, vocab_size: 131072, num_hidden_layers: 40, num_attention_heads: 32,
      num_key_value_heads: 8, head_dim: 128, max_position_embeddings: 131072, vision_config: {model_type: pixtral}}
  Qwen3-Next-80B:
    gigabytes: 159.35
    config: {model_type: qwen3_next, hidden_size: 2048, intermediate_size: 5120, vocab_size: 151936, num_hidden_layers: 48, num_attention_heads: 16,
      num_key_value_heads: 2, head_dim: 256, max_position_embeddings: 262144, num_experts: 512, num_experts_per_tok: 10, n_shared_experts: 1,
      moe_intermediate_size: 512, linear_conv_kernel_dim: 4, linear_key_head_dim: 128, linear_value_head_dim: 128, linear_num_key_heads: 16,
      linear_num_value_heads: 32}
  LFM2.5-1.2B:
    gigabytes: 2.34
    config: {model_type: lfm2, hidden_size: 2048, num_hidden_layers: 16, num_attention_heads: 32, num_key_value_heads: 8, vocab_size: 65536,
      max_position_embeddings: 128000, conv_L_cache: 3, full_attn_idxs: [2, 5, 8, 10, 12, 14]}
