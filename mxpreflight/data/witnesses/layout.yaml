# How the engines spread over cards and nodes, and take their memory. docs/contributing.md explains a row.

- id: vllm-nodes-divide-the-world
  package: vllm
  file: [vllm/engine/arg_utils.py, vllm/config/parallel.py]
  witness: ["must be divisible by nnodes", "must evenly divide the total"]
  releases: "0.11.1 to 0.35.0"
  rules: [launch.parallel.nnodes]

- id: vllm-nodes-divide-pcp
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: "`--tensor-parallel-size`, or `--prefill-context-parallel-size`"
  releases: "0.30.0 to 0.35.0"

- id: vllm-nnodes-is-positive
  package: vllm
  file: vllm/config/parallel.py
  witness: "nnodes: int = Field(default=1, ge=1)"
  releases: "0.23.0 to 0.35.0"

- id: vllm-rank-is-below-nodes
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: ["must be less than nnodes", "if not 0 <= self.node_rank < self.nnodes"]
  releases: "0.11.1 to 0.35.0"
  rules: [launch.parallel.node-rank]

- id: vllm-nodes-exclude-ray
  package: vllm
  file: vllm/config/parallel.py
  witness: "nnodes > 1 can only be set when"
  releases: "0.11.1 to 0.35.0"
  rules: [launch.parallel.nnodes-with-ray]

- id: vllm-local-ranks-within-dp
  package: vllm
  file: vllm/config/parallel.py
  witness: "must be <= data_parallel_size"
  releases: "0.10.2 to 0.35.0"
  rules: [launch.parallel.local-above-dp]

# With too few cards, on CUDA. Later releases stop instead.
- id: vllm-turns-to-ray
  package: vllm
  file: vllm/config/parallel.py
  witness: "required for multi-node inference"
  releases: "0.10.2 to 0.11.0"

- id: sglang-nodes-divide-the-world
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: "must be divisible by number of nodes"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.nnodes]

# Nothing checks the rank: one out of range gives workers that are outside the world.
- id: sglang-rank-chooses-the-workers
  package: sglang
  file: sglang/srt/entrypoints/engine.py
  witness: "node_rank // nnodes_per_"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.node-rank]

- id: sglang-dp-excludes-attention-dp
  package: sglang
  file: sglang/srt/arg_groups/parallel_hook.py
  witness: "replicas combined with attention"
  releases: "0.5.22 to 1.0.1"
  rules: [launch.parallel.dp-with-attention-dp]

- id: sglang-replicas-stay-on-one-node
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: ["multi-node data parallel is not supported", "multi-node data-parallel replicas are not supported"]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.dp-across-nodes]

- id: sglang-dp-divides-tp
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/parallel_hook.py]
  witness:
    - "assert self.tp_size % self.dp_size == 0"
    - "assert cfg.tp_size % cfg.dp_size == 0"
    - "assert cfg.tp_size % cfg.attn_dp_size == 0"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.dp-does-not-divide]

# The quotient is then 0, and the ranks are in no group.
- id: sglang-experts-divide-tp
  package: sglang
  file: [sglang/srt/distributed/parallel_state.py, sglang/srt/runtime_context.py]
  witness: ["tensor_model_parallel_size // moe_ep_size", "tp_size // moe_ep_size"]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.ep-above-tp]

- id: sglang-rendezvous-is-local-by-default
  package: sglang
  file: [sglang/srt/model_executor/model_runner.py, sglang/srt/distributed/bootstrap.py]
  witness: ["tcp://127.0.0.1:{self.dist_port}", "host or \"127.0.0.1\""]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.no-rendezvous]

- id: sglang-rendezvous-needs-a-port
  package: sglang
  file: [sglang/srt/model_executor/model_runner.py, sglang/srt/utils/network.py]
  witness: ["tcp://{self.server_args.dist_init_addr}", "Missing port in address"]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.parallel.rendezvous-without-port]

- id: sglang-sparse-turns-on-dp-attention
  package: sglang
  file: sglang/srt/server_args.py
  witness: "DP attention is enabled for DeepSeek NSA"
  releases: "0.5.4 to 0.5.7"

# From here on, nothing turns --dp-size into DP attention.
- id: sglang-dp-attention-is-a-size
  package: sglang
  file: sglang/srt/server_args.py
  witness: "\"--enable-dp-attention\": \"use --attn-dp-size"
  releases: "1.0.1"

- id: vllm-share-is-at-most-one
  package: vllm
  file: vllm/config/cache.py
  witness:
    - "GPU memory utilization must be less than 1.0"
    - "gpu_memory_utilization: float = Field(default=0.9, gt=0, le=1)"
    - "gpu_memory_utilization: float = Field(default=0.92, gt=0, le=1)"
    - "gpu_memory_utilization: float | None = Field(default=None, gt=0, le=1)"
  releases: "0.10.2 to 0.35.0"
  rules: [gpu.memory.share-out-of-range]

- id: vllm-share-is-90
  package: vllm
  file: vllm/config/cache.py
  witness: ["gpu_memory_utilization: float = 0.9\n", "gpu_memory_utilization: float = Field(default=0.9,"]
  releases: "0.10.2 to 0.19.1"

- id: vllm-share-is-92
  package: vllm
  file: vllm/config/cache.py
  witness:
    - "gpu_memory_utilization: float = Field(default=0.92,"
    - "DEFAULT_GPU_MEMORY_UTILIZATION: ClassVar[float] = 0.92"
  releases: "0.20.0 to 0.35.0"

# vllm-metax runs this worker too.
- id: vllm-share-must-be-free
  package: vllm
  file: [vllm/v1/worker/utils.py, vllm/v1/worker/gpu_worker.py]
  witness: "is less than desired GPU memory utilization"
  releases: "0.10.2 to 0.35.0"
  rules: [gpu.memory.share-not-free]

# Before this, its worker takes whatever is in use out of the share.
- id: ascend-share-must-be-free
  package: vllm-ascend
  engine: vllm
  platform: ascend
  file: vllm_ascend/worker/worker.py
  witness: "is less than desired GPU memory utilization"
  releases: "0.15.0rc1 to 0.35.0rc1"
  rules: [gpu.memory.share-not-free]

- id: vllm-cache-is-extensible
  package: vllm
  file: vllm/v1/worker/utils.py
  witness: "not cache_config.enable_extensible_kv_cache"
  releases: "0.34.0 to 0.35.0"

# The worker of VLLM_USE_V1=0, which does not ask for a free share.
- id: vllm-has-v0
  package: vllm
  file: vllm/worker/worker.py
  witness: "class Worker("
  releases: "0.10.2"

- id: vllm-cache-holds-one-request
  package: vllm
  file: [vllm/v1/core/kv_cache_utils.py, vllm/v1/core/kv_cache_planning.py]
  witness: "To serve at least one request with the model"
  releases: "0.10.2 to 0.35.0"
  rules: [model.fit.request-too-long]

# Nothing checks the share: one above 1 asks for a cache that is larger than the card.
- id: sglang-share-sizes-the-cache
  package: sglang
  file:
    - sglang/srt/model_executor/model_runner.py
    - sglang/srt/model_executor/model_runner_kv_cache_mixin.py
    - sglang/srt/mem_cache/kv_cache_configurator.py
  witness:
    - "1 - self.mem_fraction_static"
    - "1 - self.server_args.mem_fraction_static"
    - "1 - get_schedule().mem_fraction_static"
  releases: "0.5.4 to 1.0.1"
  rules: [gpu.memory.share-out-of-range]

- id: sglang-cards-are-balanced
  package: sglang
  file: [sglang/srt/model_executor/model_runner.py, sglang/srt/distributed/bootstrap.py]
  witness: "The memory capacity is unbalanced"
  releases: "0.5.4 to 1.0.1"
  rules: [gpu.memory.unbalanced]

- id: sglang-balance-has-an-off-switch
  package: sglang
  file: sglang/srt/model_executor/model_runner.py
  witness: "get_bool_env_var(\"SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK\")"
  releases: "0.5.4 to 0.5.6"

- id: sglang-balance-has-an-on-switch
  package: sglang
  file: [sglang/srt/model_executor/model_runner.py, sglang/srt/distributed/bootstrap.py]
  witness: "envs.SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK.get()"
  releases: "0.5.7 to 1.0.1"

# Into the on switch, without being turned round.
- id: sglang-off-switch-is-copied
  package: sglang
  file: sglang/srt/environ.py
  witness: "\"SGL_DISABLE_TP_MEMORY_INBALANCE_CHECK\","
  releases: "0.5.7 to 0.5.17"

- id: sglang-off-switch-is-inverted
  package: sglang
  file: sglang/srt/environ.py
  witness: "\"SGLANG_DISABLE_TP_MEMORY_INBALANCE_CHECK\": _DeprecatedEnv("
  releases: "0.5.18 to 0.5.20"
