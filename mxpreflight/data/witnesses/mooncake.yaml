# Mooncake's store, and how vLLM and LMCache configure it. docs/contributing.md explains a row.

- id: huge-pages
  package: mooncake-transfer-engine
  file:
    - mooncake/store.so
    - mooncake/_store.cpython-311-x86_64-linux-gnu.so
  witness: "MC_STORE_USE_HUGEPAGE"
  releases: "0.3.9 to 0.3.14"

- id: vllm-needs-its-file
  package: vllm
  file:
    - vllm/distributed/kv_transfer/kv_connector/v1/mooncake/store/worker.py
    - vllm/distributed/mooncake_store.py
  witness: "'MOONCAKE_CONFIG_PATH' is not set"
  releases: "0.21.0 to 0.35.0"
  rules: [launch.settings.mooncake-config-unnamed]

- id: vllm-size-units
  package: vllm
  file:
    - vllm/distributed/kv_transfer/kv_connector/v1/mooncake/store/worker.py
    - vllm/distributed/mooncake_store.py
  witness: "([\\d.]+)\\s*(gb|mb|kb|b)?\\s*$"
  releases: "0.21.0 to 0.35.0"
  rules: [launch.settings.mooncake-size-invalid]

- id: lmcache-passes-a-map
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/mooncakestore_connector.py
    - lmcache/inprocess/v1/storage_backend/connector/mooncakestore_connector.py
  witness: "store.setup(setup_dict)"
  releases: "0.4.5 to 0.5.7.post1"
