# The releases in which every witness was looked for. docs/contributing.md says how to add one.

- package: vllm
  releases: >-
    0.10.2 0.11.0 0.11.1 0.11.2 0.12.0 0.13.0 0.14.0 0.14.1 0.15.0 0.15.1 0.16.0 0.17.0 0.17.1 0.18.0 0.18.1 0.19.0
    0.19.1 0.20.0 0.20.1 0.20.2 0.21.0 0.22.0 0.22.1 0.23.0 0.24.0 0.25.0 0.25.1 0.26.0 0.27.0 0.27.1 0.28.0 0.29.0
    0.30.0 0.31.0 0.32.0 0.33.0 0.34.0 0.35.0

- package: vllm-ascend
  releases: >-
    0.11.0 0.12.0rc1 0.13.0 0.14.0rc1 0.15.0rc1 0.16.0rc1 0.17.0rc1 0.18.0 0.19.1rc1 0.20.2rc1 0.21.0rc1 0.22.1rc1
    0.23.0 0.24.0rc1 0.25.1rc1 0.26.0rc1 0.35.0rc1

- package: vllm-metax
  wheels: false  # read in the release branches of MetaX-MACA/vLLM-metax
  releases: >-
    0.10.2 0.11.2 0.12.0 0.13.0 0.14.0 0.15.0 0.17.0 0.18.0 0.19.0 0.20.0 0.21.0 0.22.0

- package: sglang
  releases: >-
    0.5.4 0.5.5 0.5.6 0.5.7 0.5.8 0.5.9 0.5.10 0.5.11 0.5.12 0.5.13 0.5.14 0.5.15 0.5.16 0.5.17 0.5.18 0.5.19 0.5.20
    0.5.21 0.5.22 0.5.23 1.0.1

- package: lmcache
  releases: >-
    0.3.6 0.3.7 0.3.9 0.3.10 0.3.11 0.3.12 0.3.13 0.3.14 0.3.15 0.4.1 0.4.2 0.4.3 0.4.4 0.4.5 0.4.6 0.4.7 0.5.0
    0.5.1 0.5.2 0.5.3 0.5.4 0.5.5 0.5.6 0.5.7.post1

- package: mooncake-transfer-engine
  releases: >-
    0.3.7 0.3.8 0.3.9 0.3.10 0.3.11 0.3.12 0.3.13 0.3.14

- package: huggingface-hub
  releases: >-
    0.34.4 0.36.0 2.8.0

- package: transformers
  releases: >-
    4.51.3 4.53.3 4.55.4 4.56.2 4.57.6 5.0.0 5.3.0 5.5.4 5.8.1 5.14.1 5.20.2 5.25.1 5.27.1

- package: ai-dynamo
  releases: >-
    0.7.1 0.8.1 0.9.1 1.0.0 1.1.1 1.2.1 1.3.1 1.4.2 1.5.1 1.6.1

- package: sglang-router
  releases: >-
    0.1.9 0.2.4 0.3.0 0.3.2
