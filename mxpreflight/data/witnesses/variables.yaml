# Variables that stop a server when they are no whole number. docs/contributing.md explains a row.

- id: vllm-port
  package: vllm
  file: vllm/envs.py
  witness: must be a valid integer
  releases: "0.10.2 to 0.35.0"
  rules: [env.values.service-link, env.values.not-integer]

- id: vllm-reads-all-at-start
  package: vllm
  file: vllm/v1/engine/core.py
  witness: enable_envs_cache()
  releases: "0.11.1 to 0.35.0"
  rules: [env.values.service-link, env.values.not-integer]

# Later releases log the value and go on with their default.
- id: sglang-port
  package: sglang
  file: [sglang/srt/utils/common.py, sglang/srt/utils/network.py]
  witness: os.getenv("SGLANG_PORT")
  releases: "0.5.4 to 0.5.14"
