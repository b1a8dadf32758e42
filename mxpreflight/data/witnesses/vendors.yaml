# What the engines and the vendors' plugins need of the vendors' software. docs/contributing.md explains a row.

- id: vllm-cuda-compatibility
  package: vllm
  file: vllm/env_override.py
  witness: VLLM_ENABLE_CUDA_COMPATIBILITY
  releases: "0.17.0 to 0.35.0"

- id: vllm-card-ids-are-numbers
  package: vllm
  file: vllm/platforms/interface.py
  witness: return int(physical_device_id)
  releases: "0.10.2 to 0.23.0"
  rules: [launch.card-ids.uuid]

- id: vllm-cards-by-uuid
  package: vllm
  file: vllm/platforms/cuda.py
  witness: nvmlDeviceGetHandleByUUID
  releases: "0.24.0 to 0.35.0"

- id: vllm-needs-a-platform
  package: vllm
  file: [vllm/config/device.py, vllm/config/__init__.py]
  witness: Failed to infer device type
  releases: "0.10.2 to 0.35.0"
  rules: [versions.vllm-ascend.missing]

- id: vllm-metax-patches-at-load
  package: vllm-metax
  file: vllm_metax/__init__.py
  witness: import vllm_metax.patch
  releases: "0.10.2 to 0.22.0"
  engine: vllm
  rules: [versions.engine.other-release]

- id: vllm-ascend-loads-atb
  package: vllm-ascend
  file: [vllm_ascend/worker/worker.py, vllm_ascend/worker/worker_v1.py]
  witness: _register_atb_extensions()
  releases: "0.11.0 to 0.35.0rc1"
  engine: vllm
  rules: [env.cann.no-atb]

- id: vllm-ascend-imports-torch-npu
  package: vllm-ascend
  file: [vllm_ascend/worker/worker.py, vllm_ascend/worker/worker_v1.py]
  witness: import torch_npu
  releases: "0.11.0 to 0.35.0rc1"
  engine: vllm
  rules: [versions.torch-npu.missing]

- id: sglang-imports-torch-npu
  package: sglang
  file: [sglang/srt/layers/attention/ascend_backend.py, sglang/srt/hardware_backend/npu/attention/ascend_backend.py]
  witness: import torch_npu
  releases: "0.5.4 to 1.0.1"
  rules: [versions.torch-npu.missing]
