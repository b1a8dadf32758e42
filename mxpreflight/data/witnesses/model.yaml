# The model's folder, shards, heads and length. docs/contributing.md explains a row.

- id: vllm-needs-a-config
  package: vllm
  file: vllm/transformers_utils/config.py
  witness: "Could not detect config format for no config file found"
  releases: "0.10.2 to 0.35.0"
  rules: [model.files.no-config, model.draft.no-config]

- id: sglang-needs-a-config
  package: sglang
  file:
    - sglang/srt/utils/hf_transformers_utils.py
    - sglang/srt/utils/hf_transformers/config.py
    - sglang/srt/hf_transformers/config.py
  witness: AutoConfig.from_pretrained(
  releases: "0.5.4 to 1.0.1"
  rules: [model.files.no-config, model.draft.no-config]

# With these, a shard that holds only optional tensors must be there too.
- id: vllm-whole-index
  package: vllm
  file: vllm/model_executor/model_loader/weight_utils.py
  witness: Weight files referenced in index but missing
  releases: "0.26.0 to 0.35.0"

- id: sglang-whole-index
  package: sglang
  file: sglang/srt/model_loader/weight_utils.py
  witness: "references {len(missing_files)} shard"
  releases: "0.5.17 to 1.0.1"

- id: vllm-attention-heads
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: Total number of attention heads (
  releases: "0.10.2 to 0.35.0"
  rules: [model.heads.attention]

- id: vllm-kv-heads
  package: vllm
  file: vllm/model_executor/layers/linear.py
  witness: divide(self.total_num_kv_heads, tp_size)
  releases: "0.10.2 to 0.35.0"
  rules: [model.heads.kv]

- id: sglang-attention-heads
  package: sglang
  file: sglang/srt/layers/linear.py
  witness: divide(self.total_num_heads, tp_size)
  releases: "0.5.4 to 1.0.1"
  rules: [model.heads.attention]

- id: sglang-kv-heads
  package: sglang
  file: sglang/srt/layers/linear.py
  witness: ["divide(self.total_num_kv_heads, tp_size)", "divide(self.total_num_kv_heads, kv_tp_size)"]
  releases: "0.5.4 to 1.0.1"
  rules: [model.heads.kv]

- id: vllm-decode-ranks
  package: vllm
  file: vllm/config/model.py
  witness: [decode context parallel for GQA, Decode context parallelism for GQA/MQA requires]
  releases: "0.11.1 to 0.35.0"
  rules: [model.heads.decode-ranks]

# The ranks of prefill context parallelism count towards those of decode context parallelism.
- id: vllm-decode-ranks-over-prefill
  package: vllm
  file: vllm/config/model.py
  witness: dcp_over_tp
  releases: "0.35.0"

- id: vllm-length
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: User-specified max_model_len (
  releases: "0.10.2 to 0.35.0"
  rules: [model.length.above-maximum]

- id: vllm-yarn-does-not-lengthen
  package: vllm
  file: vllm/config/model.py
  witness: '"deepseek_llama_scaling",'
  releases: "0.30.0 to 0.35.0"

- id: sglang-length
  package: sglang
  file: sglang/srt/configs/model_config.py
  witness: is greater than the derived context_length
  releases: "0.5.4 to 1.0.1"
  rules: [model.length.above-maximum]
