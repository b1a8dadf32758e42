# Hub ids, tokenizers, draft models, adapters, quantization and chips. docs/contributing.md explains a row.

- id: vllm-goes-offline
  package: vllm
  file: vllm/model_executor/model_loader/weight_utils.py
  witness: huggingface_hub.constants.HF_HUB_OFFLINE
  releases: "0.10.2 to 0.35.0"
  rules: [model.files.not-cached, model.tokenizer.not-cached, model.adapters.not-cached, model.draft.not-cached]

- id: sglang-goes-offline
  package: sglang
  file: sglang/srt/model_loader/weight_utils.py
  witness: huggingface_hub.constants.HF_HUB_OFFLINE
  releases: "0.5.4 to 1.0.1"
  rules: [model.files.not-cached, model.tokenizer.not-cached, model.adapters.not-cached, model.draft.not-cached]

# Offline, the id is replaced by its snapshot in the default cache, so --download-dir is never looked at.
- id: vllm-offline-in-one-cache
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: get_model_path(self.model, self.revision)
  releases: "0.10.2 to 0.35.0"

- id: hub-takes-refs-as-written
  package: huggingface-hub
  file: huggingface_hub/_snapshot_download.py
  witness: "commit_hash = f.read()\n"
  releases: "0.34.4 to 2.8.0"

# Before, only the word `true` switched ModelScope on.
- id: modelscope-by-1
  package: vllm
  file: vllm/envs.py
  witness: '"VLLM_USE_MODELSCOPE", "False").strip().lower() in ("1"'
  releases: "0.28.0 to 0.35.0"

- id: transformers-checks-imports
  package: transformers
  file: transformers/dynamic_module_utils.py
  witness: This modeling file requires the following packages
  releases: "4.51.3 to 5.27.1"
  rules: [model.code.package-absent, model.code.elsewhere, model.code.missing]

- id: vllm-needs-settings
  package: vllm
  file: vllm/model_executor/model_loader/weight_utils.py
  witness: Cannot find the config file for
  releases: "0.10.2 to 0.35.0"
  rules: [model.quantization.no-settings]

- id: sglang-needs-settings
  package: sglang
  file: sglang/srt/model_loader/weight_utils.py
  witness: Cannot find the config file for
  releases: "0.5.4 to 1.0.1"
  rules: [model.quantization.no-settings]

- id: vllm-compares-methods
  package: vllm
  file: [vllm/config/model.py, vllm/config/__init__.py]
  witness: Quantization method specified in the model config
  releases: "0.10.2 to 0.35.0"
  rules: [model.quantization.contradicted]

- id: sglang-compares-methods
  package: sglang
  file: sglang/srt/configs/model_config.py
  witness: Quantization method specified in the model config
  releases: "0.5.4 to 1.0.1"
  rules: [model.quantization.contradicted]

- id: ascend-detects-modelslim
  package: vllm-ascend
  file: vllm_ascend/platform.py
  witness: maybe_auto_detect_quantization
  releases: "0.15.0rc1, 0.17.0rc1 to 0.35.0rc1"

# vLLM reads a method's own files only once that method is chosen.
- id: ascend-reads-modelslim-when-asked
  package: vllm-ascend
  file: [vllm_ascend/quantization/quant_config.py, vllm_ascend/quantization/modelslim_config.py]
  witness: return ["quant_model_description.json"]
  releases: "0.11.0 to 0.14.0rc1, 0.16.0rc1"
  rules: [model.quantization.modelslim-unasked]

- id: vllm-keeps-blocks-whole
  package: vllm
  file: [vllm/model_executor/layers/quantization/fp8.py, vllm/model_executor/layers/quantization/utils/fp8_utils.py]
  witness: weight quantization block_k
  releases: "0.10.2 to 0.35.0"
  rules: [model.quantization.block]

- id: sglang-keeps-blocks-whole
  package: sglang
  file: sglang/srt/layers/quantization/fp8.py
  witness: weight quantization block_k
  releases: "0.5.4 to 1.0.1"
  rules: [model.quantization.block]

# The scales of experts are repeated for smaller blocks, of 32 or more.
- id: vllm-refines-blocks
  package: vllm
  file: vllm/model_executor/layers/quantization/fp8.py
  witness: weight_scale_refine
  releases: "0.29.0 to 0.35.0"

- id: vllm-keeps-groups-whole
  package: vllm
  file:
  - vllm/model_executor/layers/quantization/utils/marlin_utils.py
  - vllm/model_executor/kernels/linear/mixed_precision/marlin.py
  witness: not divisible by group_size
  releases: "0.10.2 to 0.35.0"
  rules: [model.quantization.group]

- id: sglang-keeps-groups-whole
  package: sglang
  file: sglang/srt/layers/quantization/marlin_utils.py
  witness: is not divisible by group_size
  releases: "0.5.4 to 1.0.1"
  rules: [model.quantization.group]

- id: vllm-refuses-bfloat16
  package: vllm
  file: vllm/platforms/cuda.py
  witness: Bfloat16 is only supported on GPUs
  releases: "0.10.2 to 0.35.0"
  rules: [model.dtype.card]

- id: vllm-awq-is-half-only
  package: vllm
  file: vllm/model_executor/layers/quantization/awq.py
  witness: return [torch.half]
  releases: "0.10.2 to 0.23.0"
  rules: [model.dtype.half-only]

- id: vllm-gptq-is-half-only
  package: vllm
  file: vllm/model_executor/layers/quantization/gptq.py
  witness: return [torch.half]
  releases: "0.10.2 to 0.21.0"
  rules: [model.dtype.half-only]

- id: sglang-awq-is-half-only
  package: sglang
  file: [sglang/srt/layers/quantization/awq.py, sglang/srt/layers/quantization/awq/awq.py]
  witness: return [torch.float16]
  releases: "0.5.4 to 1.0.1"
  rules: [model.dtype.half-only]

- id: sglang-gptq-is-half-only
  package: sglang
  file: [sglang/srt/layers/quantization/gptq.py, sglang/srt/layers/quantization/gptq/gptq.py]
  witness: return [torch.half]
  releases: "0.5.4 to 1.0.1"
  rules: [model.dtype.half-only]

- id: vllm-mxfp4-is-bfloat16-only
  package: vllm
  file: vllm/model_executor/layers/quantization/mxfp4.py
  witness: return [torch.bfloat16]
  releases: "0.10.2 to 0.35.0"
  rules: [model.dtype.bfloat16-only]

- id: vllm-cuts-tensors-by-the-config
  package: vllm
  file: vllm/model_executor/layers/linear.py
  witness: loaded_weight.narrow(
  releases: "0.10.2 to 0.35.0"
  rules: [model.shapes.mismatch]

- id: vllm-parses-adapters
  package: vllm
  file:
  - vllm/entrypoints/openai/cli_args.py
  - vllm/entrypoints/launchers/cli_args.py
  - vllm/entrypoints/common/cli_args.py
  witness: Invalid JSON format for --lora-modules
  releases: "0.10.2 to 0.35.0"
  rules: [model.adapters.unnamed]

- id: vllm-needs-lora-enabled
  package: vllm
  file: vllm/v1/worker/lora_model_runner_mixin.py
  witness: LoRA is not enabled
  releases: "0.10.2 to 0.35.0"
  rules: [model.adapters.not-enabled]

- id: vllm-validates-adapters
  package: vllm
  file: vllm/lora/peft_helper.py
  witness: is greater than max_lora_rank
  releases: "0.10.2 to 0.35.0"
  rules: [model.adapters.no-config, model.adapters.not-lora, model.adapters.unsupported, model.adapters.rank]

- id: vllm-default-lora-rank
  package: vllm
  file: vllm/config/lora.py
  witness: ["max_lora_rank: MaxLoRARanks = 16", "max_lora_rank: int = 16"]
  releases: "0.10.2 to 0.35.0"

- id: vllm-needs-adapter-weights
  package: vllm
  file: [vllm/lora/models.py, vllm/lora/lora_model.py]
  witness: doesn't contain tensors
  releases: "0.10.2 to 0.35.0"
  rules: [model.adapters.no-weights]

- id: sglang-reads-adapters
  package: sglang
  file: sglang/srt/lora/lora_config.py
  witness: adapter_config.json
  releases: "0.5.4 to 1.0.1"
  rules: [model.adapters.no-config, model.adapters.not-lora, model.adapters.no-weights, model.adapters.rank]

- id: sglang-refuses-dora
  package: sglang
  file: sglang/srt/lora/lora_manager.py
  witness: doesn't support DoRA adapters
  releases: "0.5.11 to 1.0.1"
  rules: [model.adapters.unsupported]

- id: vllm-needs-a-draft
  package: vllm
  file: [vllm/config/speculative.py, vllm/config/__init__.py, vllm/v1/worker/gpu/spec_decode/speculator_config.py]
  witness: num_speculative_tokens was provided but without
  releases: "0.11.0 to 0.35.0"
  rules: [model.draft.no-model]

- id: sglang-needs-a-draft
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/speculative_hook.py]
  witness: DFLASH speculative decoding requires setting
  releases: "0.5.11 to 1.0.1"
  rules: [model.draft.no-model]

- id: vllm-needs-a-count
  package: vllm
  file: [vllm/config/speculative.py, vllm/config/__init__.py]
  witness: num_speculative_tokens must be provided with
  releases: "0.10.2 to 0.35.0"
  rules: [model.draft.no-count]

# Before, the model's own MTP layers were taken only where the launch gave the number of tokens.
- id: vllm-mtp-finds-its-count
  package: vllm
  file: vllm/config/speculative.py
  witness: config_cls.default_model(self)
  releases: "0.34.0 to 0.35.0"

- id: vllm-draft-ranks
  package: vllm
  file: [vllm/config/speculative.py, vllm/config/__init__.py]
  witness: other value than 1 or target model tensor_parallel_size
  releases: "0.10.2 to 0.35.0"
  rules: [model.draft.ranks]

- id: vllm-compares-vocabularies
  package: vllm
  file: vllm/config/speculative.py
  witness: should have the same vocabulary size
  releases: "0.15.0 to 0.35.0"
  rules: [model.draft.vocabulary]

- id: vllm-has-no-draft-models
  package: vllm
  file: [vllm/config/speculative.py, vllm/config/__init__.py]
  witness: Speculative decoding with draft model is not
  releases: "0.10.2 to 0.14.1"
  rules: [model.draft.whole-model]

- id: transformers-needs-the-vocabularys-library
  package: transformers
  file: transformers/convert_slow_tokenizer.py
  witness: requires_backends(self, "sentencepiece")
  releases: "4.51.3 to 5.27.1"
  rules: [model.tokenizer.library-absent]

- id: vllm-globs-by-load-format
  package: vllm
  file: vllm/model_executor/model_loader/default_loader.py
  witness: allow_patterns = ["*.pt"]
  releases: "0.10.2 to 0.35.0"
  rules: [model.load-format.no-such-files]

- id: sglang-globs-by-load-format
  package: sglang
  file: sglang/srt/model_loader/loader.py
  witness: allow_patterns = ["*.pt"]
  releases: "0.5.4 to 1.0.1"
  rules: [model.load-format.no-such-files]

# Only that method looks for the description, so a launch has to name it.
- id: sglang-reads-modelslim-as-w8a8
  package: sglang
  file: sglang/srt/layers/quantization/w8a8_int8.py
  witness: quant_model_description.json
  releases: "0.5.4 to 0.5.6"
