# The values that an engine accepts. docs/contributing.md explains a row.

- engine: vllm
  source: vllm-project/vllm, the fields of vllm/config/
  ranges:
  - {setting: --gpu-memory-utilization, above: 0, most: 1, share: true, witness: values.vllm-gpu-memory-utilization}
  - {setting: --block-size, above: 0, witness: values.vllm-block-size}
  - {setting: --mamba-block-size, above: 0, witness: values.vllm-mamba-block-size}
  - {setting: --swap-space, least: 0, witness: values.vllm-swap-space}
  - {setting: --cpu-offload-gb, least: 0, witness: values.vllm-cpu-offload-gb}
  - {setting: --offload-group-size, least: 0, witness: values.vllm-offload-group-size}
  - {setting: --offload-num-in-group, least: 1, witness: values.vllm-offload-num-in-group}
  - {setting: --offload-prefetch-step, least: 0, witness: values.vllm-offload-prefetch-step}
  - {setting: --max-model-len, least: -1, witness: values.vllm-max-model-len}
  - {setting: --max-logprobs, least: -1, witness: values.vllm-max-logprobs}
  - {setting: --seed, least: 0, most: 4294967295, witness: values.vllm-seed}
  - {setting: --max-num-seqs, least: 1, witness: values.vllm-max-num-seqs}
  - {setting: --max-num-batched-tokens, least: 1, witness: values.vllm-max-num-batched-tokens}
  - {setting: --max-num-active-seqs, least: 1, witness: values.vllm-max-num-active-seqs}
  - {setting: --max-num-partial-prefills, least: 1, witness: values.vllm-max-num-partial-prefills}
  - {setting: --max-long-partial-prefills, least: 1, witness: values.vllm-max-long-partial-prefills}
  - {setting: --long-prefill-token-threshold, least: 0, witness: values.vllm-long-prefill-token-threshold}
  - {setting: --max-num-queued-reqs, least: 0, witness: values.vllm-max-num-queued-reqs}
  - {setting: --max-num-queued-tokens, least: 0, witness: values.vllm-max-num-queued-tokens}
  - {setting: --stream-interval, least: 1, witness: values.vllm-stream-interval}
  - {setting: --prefill-schedule-interval, least: 1, witness: values.vllm-prefill-schedule-interval}
  - {setting: --watermark, least: 0, below: 1, witness: values.vllm-watermark}
  - {setting: --max-loras, least: 1, needs: --enable-lora, witness: values.vllm-max-loras}
  - {setting: --kv-cache-metrics-sample, above: 0, most: 1, witness: values.vllm-kv-cache-metrics-sample}
  - {setting: --shutdown-timeout, least: 0, witness: values.vllm-shutdown-timeout}
  - {setting: --safetensors-prefetch-num-threads, least: 1, witness: values.vllm-safetensors-prefetch-num-threads}
  - {setting: --data-parallel-rpc-port, least: 1, most: 65535, witness: values.vllm-data-parallel-rpc-port}
  - {setting: --max-parallel-loading-workers, least: 1, witness: values.vllm-max-parallel-loading-workers}
  - {setting: --ubatch-size, least: 0, witness: values.vllm-ubatch-size}
  - {setting: --dbo-decode-token-threshold, least: 0, witness: values.vllm-dbo-decode-token-threshold}
  - {setting: --dbo-prefill-token-threshold, least: 0, witness: values.vllm-dbo-prefill-token-threshold}
  - {setting: --eplb-config.num_redundant_experts, least: 0, witness: values.vllm-eplb-num-redundant-experts}
  - {setting: --eplb-config.window_size, above: 0, witness: values.vllm-eplb-window-size}
  - {setting: --eplb-config.step_interval, above: 0, witness: values.vllm-eplb-step-interval}
  - {setting: --speculative-config.num_speculative_tokens, above: 0, witness: values.vllm-speculative-num-speculative-tokens}
  - {setting: --speculative-config.draft_tensor_parallel_size, least: 1, witness: values.vllm-speculative-draft-tensor-parallel-size}
  - {setting: --speculative-config.max_model_len, least: 1, witness: values.vllm-speculative-max-model-len}
  - {setting: --speculative-config.prompt_lookup_min, least: 1, witness: values.vllm-speculative-prompt-lookup-min}
  - {setting: --speculative-config.prompt_lookup_max, least: 1, witness: values.vllm-speculative-prompt-lookup-max}
  - {setting: --speculative-config.disable_by_batch_size, least: 2, witness: values.vllm-speculative-disable-by-batch-size}
  - setting: $VLLM_LOGGING_LEVEL
    choices: &levels DEBUG INFO WARNING WARN ERROR CRITICAL FATAL NOTSET
    unless: $VLLM_CONFIGURE_LOGGING=0 $VLLM_LOGGING_CONFIG_PATH --log-level --logging-config --log-config-file
    witness: values.vllm-log-level

- engine: sglang
  source: sgl-project/sglang srt/server_args.py and srt/arg_groups/
  ranges:
  - {setting: --base-gpu-id, least: 0, witness: values.sglang-base-gpu-id}
  - {setting: --gpu-id-step, least: 1, witness: values.sglang-gpu-id-step}
  - {setting: --tokenizer-worker-num, least: 1, witness: values.sglang-tokenizer-worker-num}
  - {setting: --detokenizer-worker-num, least: 1, witness: values.sglang-detokenizer-worker-num}
  - {setting: --schedule-conservativeness, least: 0, witness: values.sglang-schedule-conservativeness}
  - {setting: --pp-max-micro-batch-size, least: 1, witness: values.sglang-pp-max-micro-batch-size}
  - {setting: --max-loras-per-batch, least: 1, witness: values.sglang-max-loras-per-batch}
  - {setting: --swa-full-tokens-ratio, above: 0, most: 1, witness: values.sglang-swa-full-tokens-ratio}
  - {setting: --asr-max-buffer-seconds, above: 0, witness: values.sglang-asr-max-buffer-seconds}
  - {setting: --asr-max-concurrent-sessions, least: 1, witness: values.sglang-asr-max-concurrent-sessions}
  - {setting: --mm-preprocess-cache-size-mb, least: 0, witness: values.sglang-mm-preprocess-cache-size-mb}
  - {setting: --log-level, choices: *levels, unless: $SGLANG_LOGGING_CONFIG_PATH, witness: values.sglang-log-level}
