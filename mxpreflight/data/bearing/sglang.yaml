# What may move SGLang's sums of cards and memory. docs/contributing.md explains a row.

- counted: >-
    config model-path tp-size pp-size dp-size attn-dp-size attn-cp-size enable-dp-attention dwdp-size enable-prefill-cp
    enable-prefill-context-parallel enable-dsa-prefill-context-parallel enable-nsa-prefill-context-parallel ep-size
    moe-dp-size nnodes node-rank base-gpu-id gpu-id-step use-ray mem-fraction-static cpu-offload-gb offload-group-size
    kt-weight-path language-only language-model-only enable-multimodal disable-multimodal context-length kv-cache-dtype
    max-total-tokens enable-hierarchical-cache hicache-size hicache-ratio hicache-storage-backend
    hicache-storage-backend-extra-config enable-lmcache lmcache-config-file
  source: sglang/srt/server_args.py, sglang/srt/arg_groups/

# The sizes are changed or belong to another launch, or no worker is started.
- moves: cards
  flags: device dllm-algorithm ep-join-mode ep-join-rank-offset elastic-ep-rejoin decoupled-spec-role help
  harmless_values: cuda npu null
  source: sglang/srt/server_args.py, sglang/srt/arg_groups/parallel_hook.py

# A daemon holds the weights, or the server is of another kind.
- moves: share weights
  flags: weight-cache-mode encoder-only load-format
  harmless_values: >-
    off auto pt safetensors fastsafetensors runai_streamer sharded_state npcache mistral gguf layered dummy
  source: sglang/srt/arg_groups/fields/model.py, sglang/srt/arg_groups/fields/disagg.py

# Experts or n-gram tables stay on the host, the tables with no flag.
- moves: weights
  flags: >-
    kt-amx-weight-path kt-num-gpu-experts enable-paged-experts paged-experts-num-resident engram-config enable-hi-engram
    hi-engram-config ple-offload-embedding
  variables: SGLANG_ENABLE_DSV41_ENGRAM_HOST_TABLE
  model_keys: "engram_* ple_* ngram_* *offload*"
  source: sglang/srt/arg_groups/fields/, sglang/srt/arg_groups/engram_config.py

# The weights are narrowed as they are loaded.
- moves: weights
  flags: >-
    quantization torchao-config modelopt-quant modelopt-checkpoint-restore-path quantize-and-serve rl-quant-profile
    enforce-shared-experts-fusion
  variables: >-
    SGLANG_HUMMING_ONLINE_QUANT_CONFIG SGLANG_INT4_WEIGHT SGLANG_NVFP4_ONLINE_DENSE_LINEAR SGLANG_ROCM_GDN_ONLINE_MXFP4
  harmless_values: >-
    fp8 ascend awq awq_marlin gptq gptq_marlin moe_wna16 compressed-tensors experts_int8 modelopt modelopt_fp8 modelslim
    blockwise_int8 w8a8_int8 w8a8_fp8 unquant
  source: sglang/srt/arg_groups/fields/model.py, sglang/srt/environ.py

# Another model is loaded than the one in the folder, or its layers are spread in another way.
- moves: weights
  flags: decrypted-config-file model-config-parser is-embedding
  variables: SGLANG_PP_LAYER_PARTITION
  harmless_values: auto hf
  source: sglang/srt/configs/model_config.py, sglang/srt/distributed/utils.py

- moves: weights
  flags: json-model-override-args
  harmless_keys: >-
    rope_scaling rope_parameters rope_theta max_position_embeddings max_model_len model_max_length
    text_config.rope_scaling text_config.rope_parameters text_config.rope_theta text_config.max_position_embeddings
  source: sglang/srt/configs/model_config.py

- moves: weights
  flags: model-loader-extra-config
  harmless_keys: enable_multithread_load num_threads
  source: sglang/srt/model_loader/loader.py

# Another cache takes the place of the host's pool, or the ranks share it.
- moves: host
  flags: >-
    radix-cache-backend enable-flexkv enable-unified-cache-external-linker enable-linker-mla-dedup enable-hisparse
    enable-dsa-cache-layer-split enable-kv-cache-sharding cp-kv-layout prefill-only-disable-kv-cache offload-mode
  variables: SGLANG_NPU_ENABLE_SPARSE_KV_OFFLOAD
  harmless_values: cpu
  source: sglang/srt/arg_groups/fields/memory.py, sglang/srt/arg_groups/kv_shard_hook.py

# A pool by ratio is a multiple of the cards' cache, which shrinks with whatever adds to the weights.
- moves: host
  flags: >-
    enable-dp-attention attn-dp-size attn-cp-size dwdp-size enable-prefill-cp enable-prefill-context-parallel
    enable-dsa-prefill-context-parallel enable-nsa-prefill-context-parallel moe-dp-size moe-dense-tp-size
    ep-num-redundant-experts enable-lora lora-paths speculative-algorithm dtype hicache-host-memory-mode
  harmless_values: auto half float16 bfloat16 cache eagle eagle3 nextn ngram
  with: enable-hierarchical-cache
  without: hicache-size
  source: sglang/srt/mem_cache/

# These take nothing or only add to a sum, so its lower bound holds.
- no_bearing: >-
    abort-on-priority-when-disabled admin-api-key allow-auto-truncate allow-local-media-files allow-private-media-hosts
    allowed-local-media-paths allowed-media-domains api-key asr-max-buffer-seconds asr-max-concurrent-sessions
    attention-backend batch-notify-size bf16-gemm-backend boundary-reduction bucket-e2e-request-latency
    bucket-inter-token-latency bucket-time-to-first-token c128-page-size chat-template
    checkpoint-engine-wait-weights-before-ready checkpoint-prepare-on-startup chunked-prefill-size
    collect-tokens-histogram completion-template constrained-json-disable-any-whitespace
    constrained-json-max-whitespace-cnt constrained-json-whitespace-pattern cp-strategy crash-dump-folder
    cuda-graph-backend-decode cuda-graph-backend-prefill cuda-graph-bs cuda-graph-bs-decode cuda-graph-bs-prefill
    cuda-graph-config cuda-graph-max-bs cuda-graph-max-bs-decode cuda-graph-max-bs-prefill
    cuda-graph-max-seq-len-prefill cuda-graph-persistence cuda-graph-persistence-config cuda-graph-prefill-max-context
    cuda-graph-tc-compiler custom-sigquit-handler custom-weight-loader dcp-comm-backend dcp-replicate-q-proj dcp-size
    debug-cuda-graph debug-tensor-dump-inject debug-tensor-dump-input-file debug-tensor-dump-layers
    debug-tensor-dump-output-folder decode-attention-backend decode-log-interval decoupled-spec-bind-endpoint
    decoupled-spec-connect-endpoints decoupled-spec-rank decrypted-draft-config-file deepep-config
    deepep-dispatcher-output-dtype deepep-mode deepep-v2-mode default-chat-template-kwargs default-priority-value
    delete-ckpt-after-loading dense-dwdp-size detokenizer-worker-num device-lora-eviction-policy
    disable-aiter-allreduce-fusion-in-decode disable-aiter-allreduce-fusion-in-prefill disable-attn-tp-gather
    disable-chunked-prefix-cache disable-cuda-graph disable-cuda-graph-padding disable-custom-all-reduce
    disable-decode-cuda-graph disable-fast-image-processor disable-flashinfer-autotune
    disable-flashinfer-cutlass-moe-fp4-allgather disable-hicache-numa-detect disable-hybrid-swa-memory
    disable-normalize-embedding disable-outlines-disk-cache disable-overlap-schedule disable-piecewise-cuda-graph
    disable-prefill-cuda-graph disable-priority-preemption disable-radix-cache disable-shared-experts-fusion
    disable-tokenizer-batch-decode disaggregation-bootstrap-port disaggregation-decode-allocation-policy
    disaggregation-decode-dp disaggregation-decode-enable-fake-auto disaggregation-decode-enable-offload-kvcache
    disaggregation-decode-enable-radix-cache disaggregation-decode-extra-slots disaggregation-decode-first-token-stream
    disaggregation-decode-host-receive-threshold disaggregation-decode-polling-interval
    disaggregation-decode-radix-cache-prompt-only disaggregation-decode-retraction-backup disaggregation-decode-tp
    disaggregation-enable-kv-checksum disaggregation-ib-device disaggregation-max-top-logprobs-num disaggregation-mode
    disaggregation-prefill-pp disaggregation-transfer-backend dist-init-addr dist-timeout dllm-algorithm-config
    dllm-fdfo download-dir ds-channel-config-path ds-heavy-channel-num ds-heavy-channel-type ds-heavy-token-num
    ds-sparse-decode-threshold dsa-decode-backend dsa-paged-mqa-logits-backend dsa-prefill-backend dsa-prefill-cp-mode
    dsa-topk-backend dsa-triton-union dsv4-attn-backend dsv4-prefill-backend dynamic-batch-tokenizer-batch-size
    dynamic-batch-tokenizer-batch-timeout elastic-ep-backend elastic-ep-initial-size elastic-ep-retiree-lifecycle
    elastic-ep-reuse-cuda-graph elastic-ep-scale-timeout enable-adaptive-dispatch-to-encoder
    enable-aiter-allreduce-fusion enable-amd-monokernel enable-attn-tp-input-scattered enable-beta-spec
    enable-breakable-cuda-graph enable-broadcast-mm-inputs-process enable-cache-report enable-cp-decode-attn-tp
    enable-cudagraph-gc enable-custom-logit-processor enable-decoder-swa-bounded-replay enable-deepep-moe
    enable-deepep-waterfill enable-deepseek-v4-fp4-indexer enable-dense-mlp-attn-tp enable-deterministic-inference
    enable-double-sparsity enable-dp-attention-local-control-broadcast enable-dp-lm-head enable-draft-weights-cpu-backup
    enable-dsa-fp4-indexer enable-dsa-fused-indexer enable-dynamic-batch-tokenizer enable-dynamic-chunking
    enable-elastic-expert-backup enable-encoder-swa-bounded-replay enable-ep-moe enable-eplb
    enable-expert-distribution-metrics enable-flashindexer enable-flashinfer-allreduce-fusion enable-flashinfer-autotune
    enable-flashinfer-cutedsl-moe enable-flashinfer-cutlass-moe enable-flashinfer-mxfp4-moe enable-flashinfer-trtllm-moe
    enable-flashmla-prefill-token-packing enable-forward-pass-metrics enable-fp32-lm-head enable-fp4-indexer
    enable-fused-moe-sum-all-reduce enable-fused-qk-norm-rope enable-gdn-replayssm-spec enable-http-worker-reuseport
    enable-http2 enable-int8-mamba-checkpoint enable-layernorm-sp enable-layerwise-nvtx-marker enable-lean-attention
    enable-linear-replayssm enable-linear-replayssm-spec enable-lora-overlap-loading
    enable-mamba-cache-stochastic-rounding enable-megamoe-for-layernorm-sp enable-memory-saver enable-metrics
    enable-metrics-for-all-schedulers enable-mfu-metrics enable-mis enable-mixed-chunk enable-mm-global-cache
    enable-mscclpp enable-multi-layer-eagle enable-nan-detection enable-nccl-nvls enable-nvidia-megakernel
    enable-p2p-check enable-page-major-kv-layout enable-pd-role-switch enable-pdmux enable-piecewise-cuda-graph
    enable-precise-embedding-interpolation enable-prefill-delayer enable-prefill-weight-versions enable-prefix-mm-cache
    enable-priority-scheduling enable-profile-cuda-graph enable-quant-communications enable-request-time-stats-logging
    enable-response-store enable-return-aux-hidden-states enable-return-hidden-states enable-return-indexer-topk
    enable-return-routed-experts enable-scattered-sconv enable-session-radix-cache enable-shared-experts-attn-tp
    enable-single-batch-overlap enable-ssl-refresh enable-streaming-session enable-strict-thinking enable-symm-mem
    enable-tf32-matmul enable-token-space-processor enable-tokenizer-batch-encode enable-torch-compile
    enable-torch-compile-debug-mode enable-torch-symm-mem enable-tp-lm-head-all-to-all enable-trace
    enable-triton-kernel-moe enable-two-batch-overlap enable-uniboost-gamma-ada enable-unified-memory
    enable-w4a4-mxfp4-megamoe enable-waterfill enable-watermark enable-weights-cpu-backup encoder-bootstrap-port
    encoder-register-urls encoder-transfer-backend encoder-urls enforce-disable-flashinfer-allreduce-fusion
    enforce-piecewise-cuda-graph engine-info-bootstrap-port ep-dispatch-algorithm eplb-algorithm
    eplb-min-rebalancing-utilization-threshold eplb-rebalance-layers-per-chunk eplb-rebalance-num-iterations
    expert-balancedness-report-mode expert-distribution-recorder-buffer-size expert-distribution-recorder-mode
    experts-shared-outer-loras export-metrics-to-file export-metrics-to-file-dir extra-metric-labels fastapi-root-path
    file-storage-path flashinfer-a2a-dispatch-type flashinfer-allreduce-fusion-backend flashinfer-autotune-skip-ops
    flashinfer-mla-disable-ragged flashinfer-mxfp4-moe-precision flexkv-config-file forward-hooks
    forward-pass-metrics-ipc-name forward-pass-metrics-worker-id fp4-gemm-runner-backend fp8-gemm-runner-backend
    fuseep-mode gated-launch-port gc-freeze-on-idle-secs gc-threshold gc-warning-threshold-secs
    generation-tokens-buckets grammar-backend grpc-http-sidecar-port grpc-mode grpc-port grpc-response-timeout-secs
    hf-chat-template-name hicache-host-memory-fraction hicache-io-backend hicache-mem-layout
    hicache-storage-head-partition hicache-storage-key-scheme hicache-storage-layer-partition
    hicache-storage-prefetch-policy hicache-storage-prefetch-retry-max-attempts
    hicache-storage-prefetch-retry-poll-interval hicache-write-policy hierarchical-sparse-attention-extra-config
    hisparse-config host http2-initial-connection-window-size http2-max-concurrent-streams
    hybrid-cache-checkpoints-level hybrid-kvcache-ratio image-processor-backend incremental-streaming-output
    indexer-kv-cache-dtype init-expert-location inkling2-loop-num-passes inkling2-loop-share-cache
    inkling2-tool-call-author-name-mode int8-mamba-ckpt-size keep-mm-feature-on-device kt-amx-method kt-cpuinfer
    kt-max-deferred-experts-per-token kt-method kt-threadpool-count kv-canary kv-canary-real-data
    kv-canary-sweep-interval kv-events-config layernorm-sp-min-tokens limit-mm-data-per-request linear-attn-backend
    linear-attn-decode-backend linear-attn-prefill-backend linear-attn-verify-backend linear-replayssm-cache-len
    lm-head-vp-size load-balance-method load-publish-endpoint load-snapshot-publish-interval load-watch-interval
    log-level log-level-http log-requests log-requests-format log-requests-level log-requests-target
    log-schedule-decisions lora-backend lora-drain-wait-threshold lora-eviction-policy lora-strict-loading
    lora-target-modules lora-use-virtual-experts mamba-backend mamba-cache-philox-rounds mamba-full-memory-ratio
    mamba-max-states-per-path mamba-radix-cache-strategy mamba-scheduler-strategy mamba-ssm-dtype mamba-track-interval
    max-device-loras max-ep-size max-host-loras max-loaded-loras max-lora-chunk-size max-lora-rank max-loras-per-batch
    max-mamba-cache-size max-prefill-tokens max-queued-requests max-running-requests max-running-requests-cap
    media-url-max-file-size-mb media-url-timeout min-free-slots-delay mlx-enable-sampling mm-attention-backend
    mm-enable-dp-encoder mm-feature-transport mm-global-cache-backend mm-io-worker-num mm-max-concurrent-calls
    mm-per-request-timeout mm-preprocess-cache-size-mb mm-process-config mm-processor-worker-num model-checksum
    model-impl modelexpress-config modelopt-checkpoint-save-path modelopt-export-path moe-a2a-backend
    moe-ascend-ops-config moe-runner-backend monokernel-backend mooncake-ib-device msprobe-dump-config
    multi-item-scoring-delimiter nccl-port nsa-decode-backend nsa-prefill-backend nsa-prefill-cp-mode
    num-continuous-decode-steps num-reserved-decode-tokens numa-node offload-num-in-group offload-prefetch-step
    oltp-traces-endpoint optimistic-prefill-attempts optimistic-prefill-retries otlp-service-name otlp-traces-endpoint
    page-size paged-experts-enable-disk paged-experts-host-memory-gb pdmux-config-path piecewise-cuda-graph-compiler
    piecewise-cuda-graph-max-tokens piecewise-cuda-graph-tokens ple-offload-backend ple-offload-dir port
    pp-async-batch-depth pp-max-micro-batch-size pre-warm-nccl preferred-sampling-params prefill-attention-backend
    prefill-cp-mode prefill-decode-interval prefill-decode-interval-min-bs prefill-delayer-fill-ratio
    prefill-delayer-forward-passes-buckets prefill-delayer-kv-high-watermark prefill-delayer-max-delay-ms
    prefill-delayer-max-delay-passes prefill-delayer-mode prefill-delayer-queue-min-ratio prefill-delayer-stall-ticks
    prefill-delayer-token-usage-low-watermark prefill-delayer-ttft-ticks prefill-delayer-wait-seconds-buckets
    prefill-kv-cache-dequant-dtype prefill-max-requests prefill-round-robin-balance
    priority-scheduling-preemption-threshold prompt-tokens-buckets qsa-indexer-dtype quantization-param-path
    radix-eviction-policy radix-eviction-policy-config random-seed reasoning-parser record-nolora-graph
    remote-instance-weight-loader-backend remote-instance-weight-loader-seed-instance-ip
    remote-instance-weight-loader-seed-instance-service-port remote-instance-weight-loader-send-weights-group-ports
    remote-instance-weight-loader-start-seed-via-transfer-engine retraction-policy return-aux-hidden-state-layer-ids
    return-hidden-states-mode return-input-ids return-output-ids revision rl-on-policy-target sampling-backend
    sampling-defaults sampling-mask-max-tokens schedule-conservativeness schedule-low-priority-values-first
    schedule-policy scheduler-recv-interval served-model-name shared-experts-dwdp-size shared-experts-tp-size
    shortest-prefill-aging-factor show-time-cost sidecar sidecar-args skip-server-warmup skip-tokenizer-init
    sleep-on-idle sm-group-num smg-grpc-mode smg-http-sidecar-port soft-watchdog-timeout spec-trace-dir
    speculative-accept-threshold-acc speculative-accept-threshold-single speculative-adaptive
    speculative-adaptive-config speculative-attention-mode speculative-dflash-block-size
    speculative-dflash-draft-window-size speculative-dfly-block-size speculative-domino-candidate-pool-size
    speculative-draft-attention-backend speculative-draft-kv-cache-dtype speculative-draft-load-format
    speculative-draft-model-path speculative-draft-model-quantization speculative-draft-model-revision
    speculative-draft-sink-size speculative-draft-window-size speculative-dsa-topk-backend
    speculative-dspark-align-verify-tokens-to-graph-tier speculative-dspark-block-size
    speculative-dspark-confidence-sts-path speculative-dspark-lm-head-dtype speculative-dspark-sps-table-path
    speculative-eagle-topk speculative-enable-w4a4-mxfp4-megamoe speculative-moe-a2a-backend
    speculative-moe-runner-backend speculative-ngram-branch-length speculative-ngram-capacity
    speculative-ngram-external-corpus-max-tokens speculative-ngram-external-corpus-path
    speculative-ngram-external-sam-budget speculative-ngram-match-type speculative-ngram-max-bfs-breadth
    speculative-ngram-max-match-window-size speculative-ngram-max-trie-depth speculative-ngram-min-bfs-breadth
    speculative-ngram-min-match-window-size speculative-num-draft-tokens speculative-num-steps
    speculative-skip-dp-mlp-sync speculative-token-map speculative-use-block-verification
    speculative-use-rejection-sampling ssl-ca-certs ssl-certfile ssl-keyfile ssl-keyfile-password
    startup-weight-load-mode stream-interval stream-output stream-response-default-include-usage strip-thinking-cache
    swa-full-tokens-ratio swa-prefix-tails tbo-token-distribution-threshold tokenizer-backend
    tokenizer-metrics-allowed-custom-labels tokenizer-metrics-custom-labels-header tokenizer-mode tokenizer-path
    tokenizer-worker-num tool-call-parser tool-server torch-compile-max-bs trace-modules training-free-loop
    triton-attention-num-kv-splits triton-attention-reduce-in-fp32 triton-attention-split-tile-size
    trust-mm-content-hashes trust-remote-code trust-request-chat-template uniboost-gamma
    unified-cache-external-linker-backend unified-cache-external-linker-config uno-lora-path uocr-doc-page-window
    uocr-doc-split uocr-max-page-tokens uvicorn-access-log-exclude-prefixes warmups watchdog-timeout watermark-algorithm
    watermark-config weight-cache-socket weight-cache-timeout weight-cache-transport weight-loader-disable-mmap
    weight-loader-drop-cache-after-load weight-loader-prefetch-checkpoints weight-loader-prefetch-num-threads
    weight-version
  source: sglang/srt/server_args.py, sglang/srt/arg_groups/fields/
