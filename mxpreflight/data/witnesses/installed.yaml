# How the engines and transformers use their lists. docs/contributing.md explains a row.

- id: vllm-falls-back-by-model-type
  package: vllm
  file: vllm/model_executor/models/registry.py
  witness: MODEL_MAPPING_NAMES
  releases: "0.35.0"

- id: vllm-falls-back-by-interface
  package: vllm
  file: vllm/model_executor/models/registry.py
  witness: _can_set_attn_implementation
  releases: "0.30.0 to 0.35.0"

# From 5.0 it takes its generic tokenizer instead.
- id: unknown-tokenizer-class-stops
  package: transformers
  file: transformers/models/auto/tokenization_auto.py
  witness: does not exist or is not currently imported
  releases: "4.51.3 to 4.57.6"
