# What the engines load, enforce and build as they start. docs/contributing.md explains a row.

- id: vllm-imports-c
  package: vllm
  file: vllm/platforms/cuda.py
  witness: "\nimport vllm._C  #"
  releases: "0.10.2 to 0.23.0"

- id: vllm-imports-stable-c
  package: vllm
  file: vllm/platforms/cuda.py
  witness: "\nimport vllm._C_stable_libtorch"
  releases: "0.19.0 to 0.35.0"

- id: vllm-refuses-transformers-4
  package: vllm
  file: vllm/transformers_utils/config.py
  witness: "raise ImportError(\n        \"Support for Transformers v4"
  releases: "0.24.0 to 0.31.0"

- id: vllm-reads-extended-special-tokens
  package: vllm
  file: vllm/transformers_utils/tokenizer.py
  witness: tokenizer.all_special_tokens_extended
  releases: "0.10.2 to 0.11.2"

- id: transformers-has-extended-special-tokens
  package: transformers
  file: transformers/tokenization_utils_base.py
  witness: def all_special_tokens_extended
  releases: "4.51.3 to 4.57.6"

- id: vllm-runner-imports-ngram
  package: vllm
  file: vllm/v1/worker/gpu_model_runner.py
  witness: "\nfrom vllm.v1.spec_decode.ngram_proposer import"
  releases: "0.10.2 to 0.15.1"

- id: vllm-ngram-imports-numba
  package: vllm
  file: vllm/v1/spec_decode/ngram_proposer.py
  witness: "\nfrom numba import"
  releases: "0.10.2 to 0.33.0"

- id: vllm-maps-slots-with-triton
  package: vllm
  file: vllm/v1/worker/block_table.py
  witness: "@triton.jit"
  releases: "0.19.0 to 0.33.0"

# The second text is for releases that have only the V2 runner. In 0.18 that runner has a kernel too, but is optional.
- id: ascend-maps-slots-with-triton
  package: vllm-ascend
  file: [vllm_ascend/worker/block_table.py, vllm_ascend/worker/v2/block_table.py]
  witness: ["_compute_slot_mapping_kernel[", "ops.triton.block_table.compute_slot_mappings import"]
  releases: "0.19.1rc1 to 0.35.0rc1"

- id: vllm-samples-with-flashinfer
  package: vllm
  file: [vllm/envs.py, vllm/v1/sample/ops/topk_topp_sampler.py]
  witness: ["VLLM_USE_FLASHINFER_SAMPLER: bool = True", "elif envs.VLLM_USE_FLASHINFER_SAMPLER is not False"]
  releases: "0.10.2 to 0.11.0, 0.21.0 to 0.35.0"

- id: vllm-sampler-falls-back
  package: vllm
  file: vllm/v1/sample/ops/topk_topp_sampler.py
  witness: if not has_flashinfer()
  releases: "0.34.0 to 0.35.0"

- id: vllm-deep-gemm-is-off
  package: vllm
  file: vllm/envs.py
  witness: "VLLM_USE_DEEP_GEMM: bool = False"
  releases: "0.10.2"

- id: vllm-loads-harmony-at-start
  package: vllm
  file: [vllm/entrypoints/openai/serving_chat.py, vllm/entrypoints/openai/chat_completion/serving.py]
  witness: get_stop_tokens_for_assistant_actions()
  releases: "0.10.2 to 0.22.1"

- id: vllm-makes-its-compile-cache
  package: vllm
  file: vllm/compilation/backends.py
  witness: os.makedirs(cache_dir, exist_ok=True)
  releases: "0.10.2 to 0.35.0"

- id: vllm-takes-one-platform
  package: vllm
  file: vllm/platforms/__init__.py
  witness: Only one platform plugin can be activated
  releases: "0.10.2 to 0.35.0"
  rules: [modules.platform.several]

- id: vllm-loads-allowed-plugins
  package: vllm
  file: vllm/plugins/__init__.py
  witness: plugin.name in allowed_plugins
  releases: "0.10.2 to 0.35.0"
  rules: [modules.platform.left-out]

- id: sglang-imports-its-kernels
  package: sglang
  file: sglang/srt/layers/activation.py
  witness: from sgl_kernel import
  releases: "0.5.4 to 1.0.1"

- id: sglang-imports-flashinfer
  package: sglang
  file: sglang/srt/layers/sampler.py
  witness: "\n    from flashinfer.sampling import"
  releases: "0.5.10 to 0.5.22"

- id: sglang-gathers-the-caches
  package: sglang
  file: sglang/srt/environ.py
  witness: def redirect_third_party_caches
  releases: "0.5.18 to 1.0.1"

- id: sglang-takes-one-platform
  package: sglang
  file: sglang/srt/platforms/__init__.py
  witness: Multiple platform plugins
  releases: "0.5.11 to 1.0.1"
  rules: [modules.platform.several]

- id: sglang-needs-the-named-platform
  package: sglang
  file: sglang/srt/platforms/__init__.py
  witness: not found in discovered platform plugins
  releases: "0.5.11 to 1.0.1"
  rules: [modules.platform.not-installed]

- id: ascend-compares-the-chip
  package: vllm-ascend
  file: [vllm_ascend/utils.py, vllm_ascend/device/device_config.py]
  witness: does not match the installed version
  releases: "0.12.0rc1 to 0.35.0rc1"
  rules: [versions.chip.other-chip]

# Other releases import it inside a `try`.
- id: vllm-imports-layer-types
  package: vllm
  file: vllm/transformers_utils/config.py
  witness: "\nfrom transformers.configuration_utils import ALLOWED_LAYER_TYPES"
  releases: "0.12.0 to 0.13.0, 0.24.0 to 0.35.0"

- id: transformers-has-layer-types
  package: transformers
  file: transformers/configuration_utils.py
  witness: ALLOWED_LAYER_TYPES
  releases: "4.53.3 to 4.57.6, 5.5.4 to 5.27.1"

- id: hub-needs-hf-transfer
  package: huggingface-hub
  file: huggingface_hub/file_download.py
  witness: but 'hf_transfer' package is not
  releases: "0.34.4 to 0.36.0"
