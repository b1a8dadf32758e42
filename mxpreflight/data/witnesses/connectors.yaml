# vLLM's connectors, offloading and ports, and the engines' use of /dev/shm. docs/contributing.md explains a row.

# Which class a connector's name stands for.

- id: registry-comes-first
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: 'if connector_module_path is None:'
  releases: "0.10.2 to 0.19.1"

- id: module-path-comes-first
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: 'elif connector_name in cls._registry:'
  releases: "0.20.0 to 0.35.0"

- id: registers-lmcache
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"LMCacheConnectorV1",'
  releases: "0.10.2 to 0.35.0"

- id: registers-lmcache-mp
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"LMCacheMPConnector",'
  releases: "0.11.1 to 0.35.0"

- id: registers-nixl
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"NixlConnector",'
  releases: "0.10.2 to 0.35.0"

- id: registers-nixl-pull
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"NixlPullConnector",'
  releases: "0.24.0 to 0.35.0"

- id: registers-nixl-push
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"NixlPushConnector",'
  releases: "0.24.0 to 0.35.0"

- id: registers-mooncake
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"MooncakeConnector",'
  releases: "0.13.0 to 0.35.0"

- id: registers-mooncake-store
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"MooncakeStoreConnector",'
  releases: "0.21.0 to 0.35.0"

- id: registers-multi
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"MultiConnector",'
  releases: "0.10.2 to 0.35.0"

- id: registers-offloading
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"OffloadingConnector",'
  releases: "0.11.0 to 0.35.0"

- id: registers-simple-offload
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"SimpleCPUOffloadConnector",'
  releases: "0.19.0 to 0.35.0"

- id: registers-p2p-nccl
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"P2pNcclConnector",'
  releases: "0.10.2 to 0.23.0"

- id: registers-moriio
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"MoRIIOConnector",'
  releases: "0.14.0 to 0.35.0"

- id: registers-flexkv
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"FlexKVConnectorV1",'
  releases: "0.18.0 to 0.35.0"

- id: registers-hf3fs
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"HF3FSKVConnector",'
  releases: "0.20.0 to 0.35.0"

- id: registers-shared-storage
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"SharedStorageConnector",'
  releases: "0.10.2 to 0.12.0"

- id: registers-example
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"ExampleConnector",'
  releases: "0.13.0 to 0.35.0"

- id: registers-hidden-states
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"ExampleHiddenStatesConnector",'
  releases: "0.17.0 to 0.35.0"

- id: registers-decode-bench
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: '"DecodeBenchConnector",'
  releases: "0.11.1 to 0.35.0"

- id: ascend-registers-mooncake
  package: vllm-ascend
  file: [vllm_ascend/distributed/__init__.py, vllm_ascend/distributed/kv_transfer/__init__.py]
  witness: '"MooncakeConnectorV1"'
  releases: "0.11.0 to 0.35.0rc1"

- id: ascend-registers-layerwise
  package: vllm-ascend
  file: [vllm_ascend/distributed/__init__.py, vllm_ascend/distributed/kv_transfer/__init__.py]
  witness: '"MooncakeLayerwiseConnector"'
  releases: "0.11.0 to 0.35.0rc1"

# The form of --kv-transfer-config.

- id: needs-a-role
  package: vllm
  file: vllm/config/kv_transfer.py
  witness: 'self.kv_connector is not None and self.kv_role is None'
  releases: "0.10.2 to 0.35.0"
  rules: [launch.settings.connector-without-role]

- id: refuses-other-roles
  package: vllm
  file: vllm/config/kv_transfer.py
  witness: 'Unsupported kv_role'
  releases: "0.10.2 to 0.35.0"
  rules: [launch.settings.connector-role-unknown]

- id: extra-is-a-dict
  package: vllm
  file: vllm/config/kv_transfer.py
  witness: 'kv_connector_extra_config: dict[str, Any]'
  releases: "0.10.2 to 0.35.0"
  rules: [launch.settings.connector-extra-not-an-object]

- id: multi-needs-a-list
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/multi_connector.py
  witness: 'assert ktcs is not None'
  releases: "0.10.2 to 0.35.0"
  rules: [launch.settings.connector-list-missing]

# Offloading.

- id: offloading-needs-both-flags
  package: vllm
  file: vllm/config/vllm.py
  witness: 'You must set kv_offloading_size when kv_offloading_backend is set'
  releases: "0.11.1 to 0.13.0"
  rules: [launch.settings.offloading-backend-without-size]

- id: offloading-to-lmcache
  package: vllm
  file: vllm/config/vllm.py
  witness: '"lmcache.max_local_cpu_size": kv_gb_per_rank'
  releases: "0.11.1 to 0.22.1"

- id: offloading-to-lmcache-server
  package: vllm
  file: vllm/config/vllm.py
  witness: 'kv_transfer_config.kv_connector = "LMCacheMPConnector"'
  releases: "0.23.0 to 0.35.0"

- id: offloading-counts-blocks
  package: vllm
  file: [vllm/v1/kv_offload/cpu.py, vllm/v1/kv_offload/cpu/spec.py]
  witness: 'num_cpu_blocks must be specified'
  releases: "0.11.0 to 0.13.0"
  rules: [launch.settings.offloading-without-blocks]

- id: offloading-counts-bytes
  package: vllm
  file: [vllm/v1/kv_offload/cpu.py, vllm/v1/kv_offload/cpu/spec.py]
  witness: 'cpu_bytes_to_use must be specified'
  releases: "0.14.0 to 0.35.0"
  rules: [launch.settings.offloading-without-bytes]

- id: sizes-are-plain-numbers
  package: vllm
  file:
    - vllm/v1/kv_offload/cpu.py
    - vllm/v1/kv_offload/cpu/spec.py
    - vllm/distributed/kv_transfer/kv_connector/v1/p2p/p2p_nccl_engine.py
  witness: ['int(cpu_bytes_to_use)', 'mem_pool_size_gb = float(']
  releases: "0.10.2 to 0.35.0"
  rules: [launch.settings.connector-size-not-a-number]

- id: offloading-in-shm
  package: vllm
  file: vllm/v1/kv_offload/cpu/spec.py
  witness: 'mmap_region = SharedOffloadRegion('
  releases: "0.27.0 to 0.35.0"

- id: tiering-in-shm
  package: vllm
  file: vllm/v1/kv_offload/tiering/spec.py
  witness: 'worker_mmap = SharedOffloadRegion('
  releases: "0.22.0 to 0.35.0"

- id: simple-counts-bytes
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/simple_cpu_offload_connector.py
  witness: '"cpu_bytes_to_use_per_rank" in extra_config'
  releases: "0.19.0 to 0.35.0"

- id: simple-counts-blocks
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/simple_cpu_offload_connector.py
  witness: 'extra_config.get("num_cpu_blocks")'
  releases: "0.33.0 to 0.35.0"

- id: simple-on-disk
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/simple_cpu_offload_connector.py
  witness: 'kv_offload_backend == "disk"'
  releases: "0.28.0 to 0.35.0"

- id: simple-on-huge-pages
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/simple_cpu_offload_connector.py
  witness: 'extra_config.get("cpu_hugepage_block_size")'
  releases: "0.34.0 to 0.35.0"

- id: p2p-nccl-pool
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/p2p/tensor_memory_pool.py
  witness: 'self._round_to_power_of_two(max_block_size)'
  releases: "0.10.2 to 0.23.0"

- id: offloaded-weights-unpinned
  package: vllm
  file: vllm/envs.py
  witness: 'VLLM_WEIGHT_OFFLOADING_DISABLE_PIN_MEMORY'
  releases: "0.17.0 to 0.35.0"

# Ports.

- id: reuses-port-for-several-servers
  package: vllm
  file: vllm/entrypoints/cli/serve.py
  witness: 'reuse_port=num_api_servers > 1'
  releases: "0.25.0 to 0.35.0"

- id: nixl-side-channel
  package: vllm
  file:
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl_connector.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/scheduler.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/base_scheduler.py
  witness: 'envs.VLLM_NIXL_SIDE_CHANNEL_PORT'
  releases: "0.10.2 to 0.35.0"

- id: nixl-port-for-each-rank
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/nixl_connector.py
  witness: 'base_port + tp_rank)'
  releases: "0.10.2 to 0.11.0"

- id: mooncake-bootstrap
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/mooncake/mooncake_connector.py
  witness: 'self.bootstrap_server = MooncakeBootstrapServer('
  releases: "0.16.0 to 0.35.0"

- id: mooncake-shared-bootstrap
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/v1/mooncake/mooncake_connector.py
  witness: '"bootstrap_server_address"'
  releases: "0.32.0 to 0.35.0"

# Modules and files.

- id: all2all-variable
  package: vllm
  file: vllm/envs.py
  witness: '"VLLM_ALL2ALL_BACKEND":'
  releases: "0.10.2 to 0.15.1"

- id: imports-deep-ep
  package: vllm
  file: vllm/distributed/device_communicators/all2all.py
  witness: 'assert has_deep_ep('
  releases: "0.10.2 to 0.35.0"

- id: imports-nixl-ep
  package: vllm
  file: vllm/distributed/device_communicators/all2all.py
  witness: 'from nixl_ep import Buffer'
  releases: "0.18.0 to 0.35.0"

- id: opens-chat-template
  package: vllm
  file:
    - vllm/entrypoints/chat_utils.py
    - vllm/renderers/chat_utils.py
    - vllm/renderers/chat_utils/chat_template.py
  witness: 'appears path-like, but doesn''t exist'
  releases: "0.10.2 to 0.35.0"

# The workers' queues.

- id: vllm-queue-in-shm
  package: vllm
  file: vllm/distributed/device_communicators/shm_broadcast.py
  witness: 'shared_memory.SharedMemory('
  releases: "0.10.2 to 0.35.0"
  rules: [limits.shm.unwritable]

- id: sglang-queue-in-shm
  package: sglang
  file: sglang/srt/distributed/device_communicators/shm_broadcast.py
  witness: 'shared_memory.SharedMemory('
  releases: "0.5.4 to 1.0.1"
  rules: [limits.shm.unwritable]

- id: vllm-imports-ray
  package: vllm
  file: [vllm/executor/ray_utils.py, vllm/v1/executor/ray_utils.py]
  witness: Failed to import Ray
  releases: "0.10.2 to 0.35.0"
