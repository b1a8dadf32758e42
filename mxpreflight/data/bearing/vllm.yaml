# What may move vLLM's sums of cards and memory. docs/contributing.md explains a row.

- counted: >-
    config model tensor-parallel-size pipeline-parallel-size prefill-context-parallel-size decode-context-parallel-size
    data-parallel-size data-parallel-size-local data-parallel-rank data-parallel-start-rank data-parallel-external-lb
    data-parallel-hybrid-lb data-parallel-multi-port-external-lb data-parallel-backend nnodes node-rank headless
    device-ids enable-expert-parallel enable-elastic-ep gpu-memory-utilization enable-extensible-kv-cache
    kv-cache-memory-bytes num-gpu-blocks-override kv-cache-dtype dtype max-model-len rope-scaling cpu-offload-gb
    offload-group-size mm-encoder-only language-model-only limit-mm-per-prompt kv-offloading-size kv-offloading-backend
  source: vllm/engine/arg_utils.py, vllm/config/

# Other code places the workers, or none is started.
- moves: cards
  flags: distributed-executor-backend worker-cls help
  harmless_values: auto mp ray uni
  source: vllm/config/parallel.py, vllm/v1/executor/

- moves: cards
  variables: VLLM_DP_SIZE
  harmless_values: "1"
  source: vllm/config/parallel.py

# The keys are those of vllm-ascend. An unknown one may be any platform's new way to split.
- moves: cards
  flags: additional-config
  harmless_keys:
    - &settings >-
      SLO_limits_for_dynamic_batch ascend_compilation_config ascend_fusion_config ascend_log_path
      ascend_scheduler_config ascend_warmup_config chunked_prefill_for_mla dp_allreduce_on_npu dump_config
      dump_config_path dynamic_eplb enable_async_exponential enable_balance_scheduling enable_cpu_binding
      enable_flashcomm1 enable_fused_mc2 enable_kv_nz enable_mc2_hierarchy_comm enable_mlapo enable_npugraph_ex
      enable_prefill_mc2 enable_reduce_sample enable_shared_expert_dp eplb_config eplb_policy_type expert_map_path
      expert_map_record_path gate_eplb init_redundancy_expert mc2_comm_alg mega_moe_max_tokens
      multistream_dsa_preprocess multistream_dsv4_dsa_overlap multistream_overlap_gate multistream_overlap_shared_expert
      npugraph_ex_config num_iterations_eplb_update num_wait_worker_iterations pa_shape_list
      prefill_comm_compute_overlap profiling_chunk_config recompute_scheduler_enable refresh rejection_sampler_config
      scheduler_config short_request_first_config sp_threshold torchair_graph_config weight_nz_mode
      weight_prefetch_config xlite_graph_config
    - >-
      enable_dsa_cp enable_hamming_sparse enable_kvpp enable_sparse_c8 enable_sparse_li_c8 enable_sparse_sfa_c8
      expert_offload_config finegrained_tp_config hamming_sparse kv_cache_dtype kvpp_config layer_sharding
      lmhead_tensor_parallel_size oproj_tensor_parallel_size shared_engram sparse_kv_offload_config
  source: vllm_ascend/ascend_config.py

- moves: weights cache
  flags: additional-config
  harmless_keys:
    - *settings
  source: vllm_ascend/ascend_config.py

# Weights that another process holds count towards the share, and a worker's extension may do anything.
- moves: share weights
  flags: load-format worker-extension-cls
  harmless_values: >-
    auto hf pt safetensors fastsafetensors runai_streamer sharded_state tensorizer npcache mistral gguf dummy
  source: vllm/v1/worker/utils.py, vllm/model_executor/model_loader/

# Another model is loaded than the one in the folder, or only a part of it.
- moves: weights cache
  flags: runner convert task config-format hf-config-path model-class-overrides ec-transfer-config diffusion-config
  harmless_values: auto none generate hf
  source: vllm/config/model.py, vllm/config/ec_transfer.py

- moves: weights cache
  flags: hf-overrides
  harmless_keys: >-
    rope_scaling rope_parameters rope_theta max_position_embeddings max_model_len model_max_length
    text_config.rope_scaling text_config.rope_parameters text_config.rope_theta text_config.max_position_embeddings
  source: vllm/config/model.py

- moves: weights
  flags: model-loader-extra-config
  harmless_keys: enable_multithread_load num_threads concurrency memory_limit distributed
  source: vllm/model_executor/model_loader/

# The weights are narrowed as they are loaded.
- moves: weights
  flags: quantization quantization-config
  variables: VLLM_FP8_MOE_REQUANT VLLM_HUMMING_ONLINE_QUANT_CONFIG VLLM_ROCM_MUSE_MOE_ONLINE_QUANT
  harmless_values: >-
    fp8 ascend awq awq_marlin gptq gptq_marlin moe_wna16 compressed-tensors experts_int8 modelopt modelopt_fp8 modelslim
    blockwise_int8 w8a8_int8 w8a8_fp8
  source: vllm/config/model.py, vllm/envs.py

# N-gram tables stay on the host with no flag.
- moves: weights
  flags: engram-config
  model_keys: "engram_* ple_* ngram_* *offload*"
  source: vllm/config/engram.py

# The layers are spread in another way.
- moves: weights cache
  variables: VLLM_PP_LAYER_PARTITION VLLM_ASCEND_ENABLE_FLASHCOMM2_OSHARED
  source: vllm/distributed/utils.py, vllm_ascend/envs.py

# Fewer weights may go to the host than --cpu-offload-gb allows.
- moves: host
  flags: cpu-offload-params offload-backend
  harmless_values: auto uva
  source: vllm/config/offload.py

# It cuts the maximum length to the window.
- moves: cache
  flags: disable-sliding-window
  source: vllm/config/model.py

- moves: cache
  flags: attention-config
  harmless_keys: >-
    backend flash_attn_version flash_attn_max_num_splits_for_cuda_graph use_trtllm_attention
    disable_flashinfer_q_quantization mla_prefill_backend use_prefill_query_quantization
  source: vllm/config/attention.py

# A connector's own settings may keep a part of the cache off the card.
- moves: cache
  flags: kv-transfer-config
  harmless_keys: >-
    engine_id kv_buffer_device kv_buffer_size kv_connector kv_connector_module_path kv_ip kv_load_failure_policy
    kv_parallel_size kv_port kv_rank kv_role kv_connector_extra_config.prefill kv_connector_extra_config.decode
    kv_connector_extra_config.backends kv_connector_extra_config.cpu_bytes_to_use
    kv_connector_extra_config.shared_storage_path
  source: vllm/config/kv_transfer.py

# These take nothing or only add to a sum, so its lower bound holds.
- no_bearing: >-
    aggregate-engine-logging all2all-backend allow-credentials allow-deprecated-quantization allowed-headers
    allowed-local-media-path allowed-media-domains allowed-methods allowed-origins anthropic-disabled-thinking-effort
    api-key api-server-count async-scheduling async-scheduling-depth attention-backend aux-output-config block-size
    cache-aware-admission-threshold cache-aware-admission-window calculate-kv-scales chat-template
    chat-template-content-format checkpoint-prepare-on-startup code-revision cohere-format cohere-is-reasoning-model
    collect-detailed-traces compilation-config cp-kv-cache-interleave-size cpu-distributed-timeout-seconds
    cuda-graph-sizes cudagraph-capture-sizes cudagraph-metrics custom-histogram-buckets data-parallel-address
    data-parallel-coordinator-startup-timeout-seconds data-parallel-rpc-port data-parallel-supervisor-port
    dbo-decode-token-threshold dbo-prefill-token-threshold dbo-schedule dcp-comm-backend dcp-kv-cache-interleave-size
    dcp-q-replicate default-chat-template-kwargs default-mm-loras disable-access-log-for-endpoints
    disable-async-output-proc disable-cascade-attn disable-chunked-mm-input disable-custom-all-reduce
    disable-fastapi-docs disable-frontend-multiprocessing disable-hybrid-kv-cache-manager disable-log-requests
    disable-log-stats disable-mm-preprocessor-cache disable-nccl-for-dp-synchronization disable-uvicorn-access-log
    distributed-timeout-seconds download-dir dp-supervisor-probe-failure-threshold dp-supervisor-probe-interval-s
    dp-supervisor-probe-timeout-s dp-sync-interval ec-events-config ec-manager-config elastic-ep-max-dp-size
    enable-auto-tool-choice enable-batch-sharded-sampling enable-bf16x3-router-gemm enable-chunked-prefill
    enable-cumem-allocator enable-dbo enable-ep-weight-filter enable-eplb enable-fault-tolerance
    enable-flash-late-interaction enable-flashinfer-autotune enable-force-include-usage enable-hc-sp
    enable-layerwise-nvtx-tracing enable-log-deltas enable-log-outputs enable-log-requests
    enable-logging-iteration-details enable-lora enable-lora-bias enable-lora-embedding-modules
    enable-mamba-cache-stochastic-rounding enable-mamba-fine-grained-prefix-cache enable-mamba-shared-prefix-checkpoint
    enable-mfu-metrics enable-mixed-moe-lora-format enable-mm-embeds enable-moe-shared-loras
    enable-multimodal-encoder-data-parallel enable-nccl-comm-suspend enable-offline-docs enable-per-request-metrics
    enable-prefix-caching enable-prompt-embeds enable-prompt-tokens-details enable-request-id-headers
    enable-return-routed-experts enable-scale-out enable-server-load-tracking enable-shm-tensor-arena enable-sleep-mode
    enable-ssl-refresh enable-tokenizer-info-endpoint enable-tower-connector-lora enable-trace-replay encoder-cache-size
    enforce-eager eplb-config eplb-log-balancedness eplb-step-interval eplb-window-size
    exclude-tools-when-tool-choice-none expert-placement-strategy fail-on-environ-validation fault-tolerance-config
    fingerprint-mode fingerprint-value fully-sharded-loras gdn-prefill-backend generation-config grpc grpc-port
    guided-decoding-backend guided-decoding-disable-additional-properties guided-decoding-disable-any-whitespace
    guided-decoding-disable-fallback h11-max-header-count h11-max-incomplete-event-size
    headless-client-handshake-address hf-token host ignore-patterns interleave-mm-strings io-processor-plugin
    ir-op-priority jit-monitor-mode jit-monitor-verbose kda-decode-backend kda-prefill-backend kernel-config
    kv-cache-dtype-skip-layers kv-cache-metrics kv-cache-metrics-sample kv-events-config kv-sharing-fast-prefill
    linear-backend log-config-file log-error-stack log-level logging-config logits-processor-pattern logits-processors
    logprobs-mode long-prefill-token-threshold long-prefill-token-threshold-adaptive lora-dtype lora-extra-vocab-size
    lora-modules lora-split-k-reduction lora-target-modules mamba-backend mamba-block-size mamba-cache-dtype
    mamba-cache-mode mamba-cache-philox-rounds mamba-prefill-backend mamba-ssm-cache-dtype mamba-ssu-algorithm
    masked-token-ids master-addr master-port max-async-kv-loads-per-step max-cpu-loras max-cudagraph-capture-size
    max-expert-lora-rank max-log-len max-logprobs max-long-partial-prefills max-lora-cls-labels max-lora-rank max-loras
    max-num-active-seqs max-num-batched-tokens max-num-inflight-kv-loads max-num-partial-prefills max-num-queued-reqs
    max-num-queued-tokens max-num-scheduled-tokens max-num-seqs max-parallel-loading-workers max-seq-len-to-capture
    max-tokenize-tokens media-io-kwargs middleware mm-device-do-normalize mm-encoder-attn-backend mm-encoder-attn-dtype
    mm-encoder-fp8-scale-path mm-encoder-fp8-scale-save-margin mm-encoder-fp8-scale-save-path mm-encoder-tp-mode
    mm-hasher-algorithm mm-ipc-gpu-memory-gb mm-processor-cache-gb mm-processor-cache-type mm-processor-device
    mm-processor-kwargs mm-shm-cache-buffer-name mm-shm-cache-max-object-size-mb mm-tensor-ipc mm-tensor-refs-config
    model-impl moe-backend monokernel num-lookahead-slots num-redundant-experts numa-bind numa-bind-cpus numa-bind-nodes
    offload-num-in-group offload-params offload-prefetch-step optimization-level otlp-traces-endpoint
    override-attention-dtype override-generation-config override-pooler-config per-request-spec-decode-metrics
    performance-mode pooler-config port pp-microbatch-min-tokens preemption-mode prefill-schedule-interval
    prefix-cache-retention-interval prefix-caching-hash-algo prefix-match-unit profiler-config pt-load-map-location
    ray-workers-use-nsight reasoning-config reasoning-effort-map reasoning-parser reasoning-parser-plugin
    renderer-num-workers replayssm-buffer-len response-role return-sampling-mask return-tokens-as-token-ids revision
    root-path rope-theta safetensors-load-strategy safetensors-prefetch-block-size safetensors-prefetch-num-threads
    scheduler-cls scheduler-delay-factor scheduler-reserve-full-isl scheduling-policy seed served-model-name
    show-hidden-metrics-for-version shuffle-safetensors-files shutdown-timeout skip-mm-profiling skip-tokenizer-init
    sleep-mode-backend sleep-mode-offload-cudagraph sleep-preserve-parameter-names sparse-indexer-topk-backend
    spec-method spec-model spec-tokens specialize-active-lora speculative-config sse-keep-alive-interval ssl-ca-certs
    ssl-cert-reqs ssl-certfile ssl-ciphers ssl-keyfile stream-interval structured-outputs-config swa-bounded-replay
    swap-space tokenizer tokenizer-mode tokenizer-revision tokens-only tool-call-parser tool-parser-plugin tool-server
    tool-strict-level trust-remote-code trust-request-chat-template trust-request-mm-kwargs ubatch-size uds
    use-fp64-gumbel use-gpu-for-pooling-score use-replayssm use-tqdm-on-load uvicorn-log-level video-pruning-method
    video-pruning-rate watchdog-config watermark watermark-config weight-transfer-config
  source: vllm/engine/arg_utils.py, vllm/config/, vllm/entrypoints/
