# Where releases differ in how they lay out the KV cache. These move only estimates. docs/contributing.md explains a row.

- id: vllm-profiles-graphs
  package: vllm
  file: vllm/envs.py
  witness: "VLLM_MEMORY_PROFILER_ESTIMATE_CUDAGRAPHS: bool = True"
  releases: "0.20.0 to 0.35.0"

- id: vllm-asks-the-connector
  package: vllm
  file: vllm/config/vllm.py
  witness: supports_hma_config
  releases: "0.23.0 to 0.35.0"

- id: vllm-counts-batches-in-flight
  package: vllm
  file: vllm/config/vllm.py
  witness: def max_in_flight_tokens
  releases: "0.26.0 to 0.35.0"

- id: vllm-caches-prefixes-of-states
  package: vllm
  file: vllm/config/model.py
  witness: hybrid models support prefix caching
  releases: "0.26.0 to 0.35.0"

- id: vllm-checkpoints-mamba2
  package: vllm
  file: vllm/model_executor/layers/mamba/mamba_mixer2.py
  witness: checkpoint_alignment
  releases: "0.32.0 to 0.35.0"

- id: vllm-evens-groups
  package: vllm
  file: [vllm/v1/core/kv_cache_planning.py, vllm/v1/core/kv_cache_utils.py]
  witness: min_num_layers * 1.5
  releases: "0.18.0 to 0.35.0"

- id: vllm-has-larger-batches
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: device_memory >= 160 * GiB_bytes
  releases: "0.28.0 to 0.35.0"

- id: sglang-pools-any-window
  package: sglang
  file: sglang/srt/configs/model_config.py
  witness: mixed_sliding_layer_types
  releases: "1.0.1"
