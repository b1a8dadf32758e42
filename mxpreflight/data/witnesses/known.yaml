# The failing rows of known_issues/. docs/contributing.md explains a witness.

- id: vllm-tool-choice-without-parser
  package: vllm
  file:
    - vllm/entrypoints/openai/cli_args.py
    - vllm/entrypoints/launchers/cli_args.py
    - vllm/entrypoints/common/cli_args.py
  witness: --enable-auto-tool-choice requires
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-tool-choice-without-parser]

- id: vllm-log-outputs-without-requests
  package: vllm
  file:
    - vllm/entrypoints/openai/cli_args.py
    - vllm/entrypoints/launchers/cli_args.py
    - vllm/entrypoints/common/cli_args.py
  witness: --enable-log-outputs requires
  releases: "0.11.0 to 0.35.0"
  rules: [known.vllm-log-outputs-without-requests]

- id: expandable-segments-with-connector
  package: vllm
  file: vllm/config/vllm.py
  witness: incompatible with PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True
  releases: "0.21.0 to 0.35.0"
  rules: [known.expandable-segments-with-connector]

- id: expandable-segments-with-sleep
  package: vllm
  file: vllm/device_allocator/cumem.py
  witness: Expandable segments are not compatible with memory pool
  releases: "0.10.2 to 0.20.0"
  rules: [known.expandable-segments-with-sleep]

- id: vllm-batch-below-sequences
  package: vllm
  file: vllm/config/scheduler.py
  witness: be greater than or equal to max_num_seqs
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-batch-below-sequences]

- id: vllm-batch-below-length
  package: vllm
  file: vllm/config/scheduler.py
  witness: smaller than max_model_len
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-batch-below-length, known.vllm-batch-below-own-length]

- id: vllm-partial-prefills
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: _raise_unsupported_error(feature_name="Concurrent Partial Prefill")
  releases: "0.11.1 to 0.26.0"
  rules: [known.vllm-partial-prefills]

- id: vllm-ep-on-dense-model
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: Number of experts in the model must be greater than 0
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-ep-on-dense-model]

- id: vllm-eplb-without-ep
  package: vllm
  file: vllm/config/parallel.py
  witness: enable_expert_parallel must be True to use EPLB
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-eplb-without-ep]

- id: vllm-redundant-experts-without-eplb
  package: vllm
  file: vllm/config/parallel.py
  witness: num_redundant_experts is set to
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-redundant-experts-without-eplb]

- id: vllm-elastic-ep-without-eplb
  package: vllm
  file: vllm/config/parallel.py
  witness: Elastic EP is only supported with enable_eplb=True
  releases: "0.17.0 to 0.35.0"
  rules: [known.vllm-elastic-ep-without-eplb]

- id: vllm-dbo-without-deepep
  package: vllm
  file: [vllm/config/vllm.py, vllm/config/__init__.py]
  witness: Microbatching currently only supports the
  releases: "0.11.0 to 0.35.0"
  rules: [known.vllm-dbo-without-deepep]

- id: vllm-headless-with-api-servers
  package: vllm
  file: vllm/entrypoints/cli/serve.py
  witness: api_server_count can't be set in headless mode
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-headless-with-api-servers]

- id: vllm-headless-with-hybrid-lb
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: data_parallel_hybrid_lb is not applicable in
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-headless-with-hybrid-lb]

- id: vllm-lora-updates-with-api-servers
  package: vllm
  file: vllm/entrypoints/cli/serve.py
  witness: VLLM_ALLOW_RUNTIME_LORA_UPDATING cannot be used
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-lora-updates-with-api-servers]

- id: vllm-cpu-loras-below-loras
  package: vllm
  file: vllm/config/lora.py
  witness: max_cpu_loras ({self.max_cpu_loras}) must be >=
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-cpu-loras-below-loras]

- id: vllm-draft-tp-key
  package: vllm
  file: vllm/config/speculative.py
  witness: "'tensor_parallel_size' is not a valid argument"
  releases: "0.15.0 to 0.35.0"
  rules: [known.vllm-draft-tp-key]

- id: vllm-ngram-without-tokens
  package: vllm
  file: [vllm/config/speculative.py, vllm/config/__init__.py]
  witness: num_speculative_tokens must be provided with
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-ngram-without-tokens]

- id: vllm-async-with-ngram
  package: vllm
  file: [vllm/config/vllm.py, vllm/engine/arg_utils.py]
  witness: ["Currently, async scheduling is only supported", "Currently, speculative decoding is not supported with"]
  releases: "0.10.2 to 0.32.0"
  rules: [known.vllm-async-with-ngram]

- id: vllm-float16-unstable
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: does not support float16
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-float16-unstable]

- id: vllm-quantization-mismatch
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: Quantization method specified in the model config
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-quantization-mismatch]

- id: vllm-v0-refused
  package: vllm
  file: vllm/entrypoints/openai/api_server.py
  witness: assert envs.VLLM_USE_V1
  releases: "0.11.0"
  rules: [known.vllm-v0-refused]

- id: vllm-external-dp-on-dense-model
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: Non-MoE models do not support external data parallel mode
  releases: "0.21.0 to 0.35.0"
  rules: [known.vllm-external-dp-on-dense-model]

- id: sglang-hicache-without-radix
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/kv_cache_hook.py]
  witness: enable-hierarchical-cache and disable-radix-cache are mutually exclusive
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-hicache-without-radix]

- id: sglang-hicache-on-decode
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/pd_disaggregation_hook.py]
  witness: KV cache is forced as chunk cache for decode server
  releases: "0.5.4 to 0.5.21"
  rules: [known.sglang-hicache-on-decode]

- id: sglang-offload-without-decode
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/kv_cache_hook.py]
  witness: offload-kvcache is only supported for decode side
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-offload-without-decode]

- id: sglang-offload-without-storage
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/kv_cache_hook.py]
  witness: is only supported when hicache-storage-backend is provided
  releases: "0.5.10 to 1.0.1"
  rules: [known.sglang-offload-without-storage]

- id: two-batch-overlap-without-a2a
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: When enabling two batch overlap
  releases: "0.5.7 to 1.0.1"
  rules: [known.two-batch-overlap-without-a2a]

- id: sglang-deepep-token-cap
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/deepep.py
  witness: assert self.num_max_dispatch_tokens_per_rank <= 1024
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-deepep-token-cap]

- id: sglang-mooncake-ep-token-cap
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/mooncake.py
  witness: assert self.num_max_dispatch_tokens_per_rank <= 1024
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-mooncake-ep-token-cap]

- id: sglang-eplb-without-ep
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/parallel_hook.py]
  witness: [assert self.ep_size > 1, assert self._resolved().ep_size > 1, assert resolved_view(server_args).ep_size > 1]
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-eplb-without-ep]

- id: sglang-dp-lm-head-without-dp-attention
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/overrides.py]
  witness: [Please enable dp attention when setting enable_dp_lm_head, --enable-dp-lm-head requires attention DP]
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-dp-lm-head-without-dp-attention]

- id: sglang-colon-in-model-name
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: served_model_name cannot contain a colon
  releases: "0.5.6 to 1.0.1"
  rules: [known.sglang-colon-in-model-name]

- id: sglang-chunk-not-in-pages
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: chunked_prefill_size must be divisible by page_size
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-chunk-not-in-pages]

- id: sglang-speculation-half-set
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/speculative_hook.py]
  witness:
    - and self.speculative_num_draft_tokens is None
    - and server_args.speculative_num_draft_tokens is None
    - and cfg.speculative_num_draft_tokens is None
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-speculation-half-set]

- id: sglang-speculation-with-dp-attention
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/speculative_hook.py]
  witness: ngram speculative decoding does not support dp attention
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-speculation-with-dp-attention]

- id: sglang-lora-with-speculation
  package: sglang
  file: sglang/srt/server_args.py
  witness: LoRA is only compatible with NGRAM speculative decoding
  releases: "0.5.6 to 0.5.18"
  rules: [known.sglang-lora-with-speculation]

- id: sglang-lora-without-shape
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/lora_hook.py]
  witness: When no initial --lora-paths is provided
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-lora-without-shape]

- id: sglang-priority-with-policy
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: schedule_policy must be 'fcfs' or 'lof'
  releases: "0.5.4 to 0.5.23"
  rules: [known.sglang-priority-with-policy]

- id: sglang-two-batch-tokenizers
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/serving_hook.py]
  witness: Cannot enable both --enable-tokenizer-batch-encode
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-two-batch-tokenizers]

- id: sglang-metrics-without-folder
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: --export-metrics-to-file-dir is required when
  releases: "0.5.6 to 1.0.1"
  rules: [known.sglang-metrics-without-folder]

- id: sglang-half-of-tls
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/serving_hook.py]
  witness: --ssl-keyfile requires --ssl-certfile
  releases: "0.5.10 to 1.0.1"
  rules: [known.sglang-half-of-tls]

- id: sglang-fake-prefill
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/pd_disaggregation_hook.py]
  witness: Prefill server does not support 'fake'
  releases: "0.5.10 to 1.0.1"
  rules: [known.sglang-fake-prefill]

- id: sglang-trtllm-off-nvidia
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/overrides.py]
  witness: TRTLLM MLA backend is only supported on Blackwell
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-trtllm-off-nvidia]

- id: sglang-pipeline-with-speculation
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: "is not compatible with overlap schedule, speculative decoding"
  releases: "0.5.4 to 0.5.20"
  rules: [known.sglang-pipeline-with-speculation]

- id: sglang-elastic-ep-with-pipeline
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/parallel_hook.py]
  witness: PP size should be set to 1 under elastic EP
  releases: "0.5.11 to 1.0.1"
  rules: [known.sglang-elastic-ep-with-pipeline]

- id: ascend-blocking-with-graphs
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: ACL graph is incompatible with ASCEND_LAUNCH_BLOCKING=1
  releases: "0.11.0 to 0.26.0rc1"
  rules: [known.ascend-blocking-with-graphs]

- id: ascend-flashcomm-without-tp
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: Flash Comm v1 is only supported when tp_size > 1
  releases: "0.15.0rc1 to 0.26.0rc1"
  rules: [known.ascend-flashcomm-without-tp]

- id: ascend-flashcomm-without-ep
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: Flash Comm v1 requires enable_expert_parallel=True
  releases: "0.15.0rc1 to 0.26.0rc1"
  rules: [known.ascend-flashcomm-without-ep]

- id: ascend-balance-with-pd
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: only supports PD-mixed mode
  releases: "0.18.0 to 0.35.0rc1"
  rules: [known.ascend-balance-with-pd]

- id: ascend-recompute-without-pd
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: recompute_scheduler_enable can only be enabled
  releases: "0.18.0 to 0.35.0rc1"
  rules: [known.ascend-recompute-without-pd]

- id: ascend-sleep-with-expandable-segments
  package: vllm-ascend
  file: vllm_ascend/device_allocator/camem.py
  witness: Expandable segments are not compatible with memory pool
  releases: "0.11.0 to 0.35.0rc1"
  rules: [known.ascend-sleep-with-expandable-segments]

- id: metax-no-fp8
  package: vllm-metax
  file: vllm_metax/platform.py
  witness: "supported_quantization: list[str] = ["
  releases: "0.10.2 to 0.22.0"
  rules: [known.metax-no-fp8, known.metax-quantization]

- id: metax-fp8-switched-off
  package: vllm-metax
  file: vllm_metax/platform.py
  witness: ["if mx_envs.VLLM_METAX_ENABLE_FP8_WEIGHT:", "if mx_envs.VLLM_METAX_USE_FP8_SPARSE_ATTN_INDEXER:"]
  releases: "0.19.0 to 0.22.0"
  rules: [known.metax-fp8-switched-off]

- id: vllm-hybrid-model-with-connector
  package: vllm
  file:
    - vllm/config/vllm.py
    - vllm/config/__init__.py
  witness:
    - '`--kv-transfer-config` is set. This will reduce the'
    - 'Hybrid KV cache manager is not compatible with KV transfer'
  releases: "0.10.2 to 0.21.0"
  rules: [known.vllm-hybrid-model-with-connector]

- id: vllm-hybrid-model-with-events
  package: vllm
  file:
    - vllm/config/vllm.py
    - vllm/config/__init__.py
  witness: 'Hybrid KV cache manager is not compatible with KV events'
  releases: "0.10.2 to 0.19.1"
  rules: [known.vllm-hybrid-model-with-events]

- id: vllm-hybrid-model-without-manager
  package: vllm
  file: vllm/v1/core/kv_cache_utils.py
  witness: 'Hybrid KV cache manager is disabled but failed'
  releases: "0.10.2 to 0.26.0"
  rules: [known.vllm-hybrid-model-without-manager]

- id: vllm-hybrid-prefixes-without-chunks
  package: vllm
  file: vllm/model_executor/models/config.py
  witness: 'Chunked prefill is required for mamba cache mode'
  releases: "0.15.0 to 0.32.0"
  rules: [known.vllm-hybrid-prefixes-without-chunks]

- id: vllm-vision-heads
  package: vllm
  file: vllm/model_executor/models/qwen2_5_vl.py
  witness: 'num_heads, self.tp_size'
  releases: "0.10.2 to 0.35.0"
  rules: [known.vllm-vision-heads]

- id: sglang-speculation-with-flex-attention
  package: sglang
  file:
    - sglang/srt/server_args.py
    - sglang/srt/arg_groups/attention_hook.py
  witness: 'not supported with Flex Attention'
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-speculation-with-flex-attention]

- id: sglang-draft-tree-with-pages
  package: sglang
  file:
    - sglang/srt/server_args.py
    - sglang/srt/arg_groups/speculative_hook.py
  witness: 'speculative_eagle_topk > 1 with page_size > 1'
  releases: "0.5.4 to 1.0.1"
  rules: [known.sglang-draft-tree-with-pages]

- id: ascend-prefill-sizes
  package: vllm-ascend
  file:
    - vllm_ascend/utils.py
    - vllm_ascend/ascend_config.py
  witness: 'has a conflicting data parallel size'
  releases: "0.12.0rc1 to 0.35.0rc1"
  rules: [known.ascend-prefill-sizes, known.ascend-decode-sizes]

- id: ascend-mooncake-without-sizes
  package: vllm-ascend
  file:
    - vllm_ascend/distributed/mooncake_connector.py
    - vllm_ascend/distributed/kv_transfer/kv_p2p/mooncake_connector.py
  witness: 'assert "tp_size" in prefill_parallel_config'
  releases: "0.11.0 to 0.35.0rc1"
  rules: [known.ascend-mooncake-without-sizes]

- id: ascend-decode-wider-than-prefill
  package: vllm-ascend
  file: vllm_ascend/ascend_config.py
  witness: 'Prefill TP size must be divisible by Decode TP size'
  releases: "0.11.0 to 0.35.0rc1"
  rules: [known.ascend-decode-wider-than-prefill]

- id: ascend-module-tp-on-dense-model
  package: vllm-ascend
  file: vllm_ascend/ascend_config.py
  witness: 'can be enabled only for MOE models'
  releases: "0.21.0rc1 to 0.35.0rc1"
  rules: [known.ascend-module-tp-on-dense-model]

- id: ascend-kv-nz-without-decode
  package: vllm-ascend
  file: vllm_ascend/ascend_config.py
  witness: 'enable_kv_nz is only supported in pd scenario'
  releases: "0.13.0 to 0.35.0rc1"
  rules: [known.ascend-kv-nz-without-decode]

- id: ascend-dynamic-eplb-without-variable
  package: vllm-ascend
  file: vllm_ascend/ascend_config.py
  witness: 'DYNAMIC_EPLB or EXPERT_MAP_RECORD'
  releases: "0.15.0rc1 to 0.26.0rc1"
  rules: [known.ascend-dynamic-eplb-without-variable]

- id: ascend-pipeline-with-mtp
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: 'PP+MTP is only supported'
  releases: "0.22.1rc1 to 0.23.0"
  rules: [known.ascend-pipeline-with-mtp]
