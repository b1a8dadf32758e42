# The rows of ranges.yaml and named_files.yaml. docs/contributing.md explains a witness.

- id: vllm-gpu-memory-utilization
  package: vllm
  file: "vllm/config/cache.py"
  witness:
    - "GPU memory utilization must be less than 1.0"
    - "gpu_memory_utilization: float = Field(default=0.9, gt=0, le=1)"
    - "gpu_memory_utilization: float = Field(default=0.92, gt=0, le=1)"
    - "gpu_memory_utilization: float | None = Field(default=None, gt=0, le=1)"
  releases: "0.10.2 to 0.35.0"
  rules: [model.cache.share-out-of-range]

- id: vllm-block-size
  package: vllm
  file: "vllm/config/cache.py"
  witness: "block_size: int = Field(default=None, gt=0)"
  releases: "0.23.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-mamba-block-size
  package: vllm
  file: "vllm/config/cache.py"
  witness: "mamba_block_size: int | None = Field(default=None, gt=0)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-swap-space
  package: vllm
  file: "vllm/config/cache.py"
  witness: "swap_space: float = Field(default=4, ge=0)"
  releases: "0.11.1 to 0.17.1"
  rules: [launch.ranges.out-of-range]

- id: vllm-cpu-offload-gb
  package: vllm
  file:
    - "vllm/config/cache.py"
    - "vllm/config/offload.py"
  witness: "cpu_offload_gb: float = Field(default=0, ge=0)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-offload-group-size
  package: vllm
  file: "vllm/config/offload.py"
  witness: "offload_group_size: int = Field(default=0, ge=0)"
  releases: "0.17.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-offload-num-in-group
  package: vllm
  file: "vllm/config/offload.py"
  witness: "offload_num_in_group: int = Field(default=1, ge=1)"
  releases: "0.17.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-offload-prefetch-step
  package: vllm
  file: "vllm/config/offload.py"
  witness: "offload_prefetch_step: int = Field(default=1, ge=0)"
  releases: "0.17.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-model-len
  package: vllm
  file: "vllm/config/model.py"
  witness:
    - "max_model_len: int = Field(default=None, ge=-1)"
    - "max_model_len: int = Field(default=None, gt=0)"
  releases: "0.13.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-logprobs
  package: vllm
  file: "vllm/config/model.py"
  witness: "max_logprobs: int = Field(default=20, ge=-1)"
  releases: "0.25.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-seed
  package: vllm
  file: "vllm/config/model.py"
  witness: "seed: int = Field(default=0, ge=0, le=2**32 - 1)"
  releases: "0.34.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-seqs
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_seqs: int = Field(default=DEFAULT_MAX_NUM_SEQS, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-batched-tokens
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_batched_tokens: int = Field(default=DEFAULT_MAX_NUM_BATCHED_TOKENS, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-active-seqs
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_active_seqs: int | None = Field(default=None, ge=1)"
  releases: "0.31.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-partial-prefills
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_partial_prefills: int = Field(default=1, ge=1)"
  releases: "0.11.1 to 0.26.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-long-partial-prefills
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_long_partial_prefills: int = Field(default=1, ge=1)"
  releases: "0.11.1 to 0.26.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-long-prefill-token-threshold
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "long_prefill_token_threshold: int = Field(default=0, ge=0)"
  releases: "0.25.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-queued-reqs
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_queued_reqs: int | None = Field(default=None, ge=0)"
  releases: "0.29.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-num-queued-tokens
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "max_num_queued_tokens: int | None = Field(default=None, ge=0)"
  releases: "0.29.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-stream-interval
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "stream_interval: int = Field(default=1, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-prefill-schedule-interval
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "prefill_schedule_interval: int = Field(default=1, ge=1)"
  releases: "0.24.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-watermark
  package: vllm
  file: "vllm/config/scheduler.py"
  witness: "watermark: float = Field(default=0.0, ge=0.0, lt=1.0)"
  releases: "0.24.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-loras
  package: vllm
  file: "vllm/config/lora.py"
  witness: "max_loras: int = Field(default=1, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-kv-cache-metrics-sample
  package: vllm
  file: "vllm/config/observability.py"
  witness: "kv_cache_metrics_sample: float = Field(default=0.01, gt=0, le=1)"
  releases: "0.12.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-shutdown-timeout
  package: vllm
  file: "vllm/config/vllm.py"
  witness: "shutdown_timeout: int = Field(default=0, ge=0)"
  releases: "0.18.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-safetensors-prefetch-num-threads
  package: vllm
  file: "vllm/config/load.py"
  witness: "safetensors_prefetch_num_threads: int = Field(\n        default=DEFAULT_SAFETENSORS_PREFETCH_NUM_THREADS, ge=1\n    )"
  releases: "0.21.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-data-parallel-rpc-port
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "data_parallel_rpc_port: int = Field(default=29550, ge=1, le=65535)"
  releases: "0.28.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-max-parallel-loading-workers
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "max_parallel_loading_workers: int | None = Field(default=None, ge=1)"
  releases: "0.23.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-ubatch-size
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "ubatch_size: int = Field(default=0, ge=0)"
  releases: "0.23.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-dbo-decode-token-threshold
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "dbo_decode_token_threshold: int = Field(default=32, ge=0)"
  releases: "0.23.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-dbo-prefill-token-threshold
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "dbo_prefill_token_threshold: int = Field(default=512, ge=0)"
  releases: "0.23.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-eplb-num-redundant-experts
  package: vllm
  file: "vllm/config/parallel.py"
  witness:
    - "num_redundant_experts: int = Field(default=0, ge=0)"
    - "num_redundant_experts: int = Field(default=None, ge=0)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-eplb-window-size
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "window_size: int = Field(default=1000, gt=0)"
  releases: "0.20.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-eplb-step-interval
  package: vllm
  file: "vllm/config/parallel.py"
  witness: "step_interval: int = Field(default=3000, gt=0)"
  releases: "0.20.0 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-num-speculative-tokens
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "num_speculative_tokens: int = Field(default=None, gt=0)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-draft-tensor-parallel-size
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "draft_tensor_parallel_size: int | None = Field(default=None, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-max-model-len
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "max_model_len: int | None = Field(default=None, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-prompt-lookup-min
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "prompt_lookup_min: int | None = Field(default=None, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-prompt-lookup-max
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "prompt_lookup_max: int | None = Field(default=None, ge=1)"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-speculative-disable-by-batch-size
  package: vllm
  file: "vllm/config/speculative.py"
  witness: "disable_by_batch_size: int | None = Field(default=None, ge=2)"
  releases: "0.11.1 to 0.16.0"
  rules: [launch.ranges.out-of-range]

- id: vllm-log-level
  package: vllm
  file: "vllm/logger.py"
  witness: "envs.VLLM_LOGGING_LEVEL"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.ranges.not-a-choice]

- id: sglang-base-gpu-id
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "base_gpu_id must be non-negative"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-gpu-id-step
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "gpu_id_step must be positive"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-tokenizer-worker-num
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "Tokenizer worker num must >= 1"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-detokenizer-worker-num
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "Detokenizer worker num must >= 1"
  releases: "0.5.12 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-schedule-conservativeness
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "schedule_conservativeness must be non-negative"
  releases: "0.5.5 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-pp-max-micro-batch-size
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/validation_hook.py"
  witness: "pp_max_micro_batch_size must be a positive integer"
  releases: "0.5.11 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-max-loras-per-batch
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/lora_hook.py"
  witness: "max_loras_per_batch must be positive"
  releases: "0.5.4 to 0.5.23"
  rules: [launch.ranges.out-of-range]

- id: sglang-swa-full-tokens-ratio
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/kv_cache_hook.py"
  witness: "--swa-full-tokens-ratio should be in range"
  releases: "0.5.7 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-asr-max-buffer-seconds
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/serving_hook.py"
  witness: "--asr-max-buffer-seconds must be positive"
  releases: "0.5.13 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-asr-max-concurrent-sessions
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/serving_hook.py"
  witness: "--asr-max-concurrent-sessions must be positive"
  releases: "0.5.13 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-mm-preprocess-cache-size-mb
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/serving_hook.py"
  witness: "mm_preprocess_cache_size_mb must be non-negative"
  releases: "0.5.18 to 1.0.1"
  rules: [launch.ranges.out-of-range]

- id: sglang-log-level
  package: sglang
  file: [sglang/srt/utils/common.py, sglang/srt/utils/log_utils.py]
  witness: "getattr(logging, server_args.log_level.upper())"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.ranges.not-a-choice]

# The rule is judged where no card is known. Every release wants room for one request.
- id: vllm-fixed-cache-without-cards
  package: vllm
  file: vllm/v1/worker/cpu_worker.py
  witness: kv_cache_memory_bytes
  releases: "0.20.0 to 0.35.0"
  rules: [model.cache.request-too-long]

- id: vllm-tls
  package: vllm
  file:
    - "vllm/entrypoints/openai/api_server.py"
    - "vllm/entrypoints/launchers/api_server/entry.py"
  witness: "ssl_keyfile=args.ssl_keyfile"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.files.unusable]

- id: vllm-socket
  package: vllm
  file:
    - "vllm/entrypoints/openai/api_server.py"
    - "vllm/entrypoints/launchers/launcher.py"
  witness: "create_server_unix_socket(args.uds)"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.files.socket]

- id: vllm-chat-template
  package: vllm
  file:
    - "vllm/entrypoints/chat_utils.py"
    - "vllm/renderers/chat_utils.py"
    - "vllm/renderers/chat_utils/chat_template.py"
  witness: "appears path-like"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.files.unusable]

- id: vllm-logging-config
  package: vllm
  file: "vllm/logger.py"
  witness: "Could not load logging config. File does not exist"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.files.unusable]

- id: sglang-tls
  package: sglang
  file:
    - "sglang/srt/server_args.py"
    - "sglang/srt/arg_groups/serving_hook.py"
  witness: "SSL key file not found"
  releases: "0.5.10 to 1.0.1"
  rules: [launch.files.unusable]

- id: sglang-chat-template
  package: sglang
  file:
    - "sglang/srt/managers/template_manager.py"
    - "sglang/srt/parser/template_manager.py"
  witness: "or a valid chat template file path"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.files.unusable]

- id: sglang-completion-template
  package: sglang
  file:
    - "sglang/srt/managers/template_manager.py"
    - "sglang/srt/parser/template_manager.py"
  witness: "or a valid completion template file path"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.files.unusable]

- id: sglang-logging-config
  package: sglang
  file: [sglang/srt/utils/common.py, sglang/srt/utils/log_utils.py]
  witness: "Setting SGLANG_LOGGING_CONFIG_PATH from env"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.files.unusable]
