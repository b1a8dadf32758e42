# What an SGLang launch needs: its ports, files, imports and caches. docs/contributing.md explains a row.

# Ports

- id: health-stub-blocks
  package: sglang
  file: sglang/srt/utils/common.py
  witness: "Dummy health check server scheduled on existing loop"
  releases: "0.5.4"

- id: rendezvous-overridden
  package: sglang
  file:
    - sglang/srt/model_executor/model_runner.py
    - sglang/srt/distributed/bootstrap.py
  witness: "envs.SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE.get()"
  releases: "0.5.9 to 1.0.1"

- id: derives-ports
  package: sglang
  file: sglang/srt/server_args.py
  witness: "detokenizer_port = port_base + 1"
  releases: "0.5.4 to 1.0.1"

- id: derives-rpc-port
  package: sglang
  file: sglang/srt/server_args.py
  witness: "rpc_port = port_base + 2"
  releases: "0.5.4 to 0.5.23"

- id: waits-for-first-port
  package: sglang
  file: sglang/srt/server_args.py
  witness: "wait_port_available(dist_init_port"
  releases: "0.5.5 to 1.0.1"

- id: handshake-port
  package: sglang
  file: sglang/srt/server_args.py
  witness: "DP_ATTENTION_HANDSHAKE_PORT_DELTA = 13"
  releases: "0.5.6 to 1.0.1"

# Files

- id: opens-chat-template
  package: sglang
  file:
    - sglang/srt/managers/template_manager.py
    - sglang/srt/parser/template_manager.py
  witness: "or a valid chat template file path"
  releases: "0.5.4 to 1.0.1"

- id: opens-tokenizer
  package: sglang
  file: sglang/srt/managers/scheduler.py
  witness: "self.tokenizer = get_tokenizer("
  releases: "0.5.4 to 1.0.1"

- id: opens-draft-model
  package: sglang
  file: sglang/srt/managers/tp_worker.py
  witness: ".speculative_draft_model_path"
  releases: "0.5.4 to 1.0.1"

# Transfers and expert parallelism

- id: imports-ray
  package: sglang
  file: sglang/launch_server.py
  witness: "Ray is required for --use-ray mode"
  releases: "0.5.10 to 1.0.1"

- id: imports-mooncake-engine
  package: sglang
  file:
    - sglang/srt/disaggregation/mooncake/transfer_engine.py
    - sglang/srt/distributed/device_communicators/mooncake_transfer_engine.py
  witness: "from mooncake.engine import TransferEngine"
  releases: "0.5.4 to 1.0.1"

- id: transfer-takes-a-protocol
  package: sglang
  file: sglang/srt/distributed/device_communicators/mooncake_transfer_engine.py
  witness: "protocol = envs.MOONCAKE_PROTOCOL.get()"
  releases: "0.5.13 to 1.0.1"

- id: imports-nixl
  package: sglang
  file:
    - sglang/srt/disaggregation/nixl/conn.py
    - sglang/srt/disaggregation/nixl/transport.py
  witness: "from nixl._api import nixl_agent"
  releases: "0.5.4 to 1.0.1"

- id: nixl-takes-a-plugin
  package: sglang
  file:
    - sglang/srt/disaggregation/nixl/conn.py
    - sglang/srt/disaggregation/nixl/transport.py
  witness: "SGLANG_DISAGGREGATION_NIXL_BACKEND"
  releases: "0.5.9 to 1.0.1"

- id: imports-mf-adapter
  package: sglang
  file: sglang/srt/disaggregation/ascend/transfer_engine.py
  witness: "from mf_adapter import TransferEngine"
  releases: "0.5.4 to 0.5.7"

- id: imports-memfabric
  package: sglang
  file: sglang/srt/disaggregation/ascend/transfer_engine.py
  witness: "from memfabric_hybrid import TransferEngine"
  releases: "0.5.8 to 1.0.1"

- id: imports-mori-io
  package: sglang
  file:
    - sglang/srt/disaggregation/mori/conn.py
    - sglang/srt/disaggregation/mori/transport.py
  witness: "from mori.io import"
  releases: "0.5.9 to 1.0.1"

- id: imports-deep-ep
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/deepep.py
  witness: "from deep_ep import Buffer"
  releases: "0.5.4 to 1.0.1"

- id: imports-zbal
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/deepep.py
  witness: "from zbal.zbal_buffer import Buffer"
  releases: "0.5.12 to 1.0.1"

- id: imports-mooncake-ep-buffer
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/mooncake.py
  witness: "from mooncake.mooncake_ep_buffer import Buffer"
  releases: "0.5.4 to 1.0.1"

- id: imports-nixl-ep
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/nixl.py
  witness: "from nixl_ep import Buffer"
  releases: "0.5.10 to 1.0.1"

- id: imports-mori
  package: sglang
  file: sglang/srt/layers/moe/token_dispatcher/moriep.py
  witness: "import mori"
  releases: "0.5.9 to 1.0.1"

- id: imports-mooncake-ep
  package: sglang
  file: sglang/srt/distributed/parallel_state.py
  witness: "from mooncake import ep as mooncake_ep"
  releases: "0.5.4 to 0.5.16"

- id: imports-mooncake-pg
  package: sglang
  file: sglang/srt/distributed/parallel_state.py
  witness: "from mooncake.pg import MooncakeBackendOptions"
  releases: "0.5.17 to 1.0.1"

# HiCache

- id: hicache-must-be-larger
  package: sglang
  file:
    - sglang/srt/mem_cache/memory_pool_host.py
    - sglang/srt/mem_cache/pool_host/base.py
  witness: "The host memory should be larger than the device memory"
  releases: "0.5.4 to 0.5.14"
  rules: [launch.settings.hicache-too-small]

- id: hicache-sizes-itself
  package: sglang
  file: sglang/srt/mem_cache/hicache_auto_size.py
  witness: "hicache_host_memory_fraction"
  releases: "0.5.21 to 1.0.1"

- id: hicache-stages-agree
  package: sglang
  file:
    - sglang/srt/mem_cache/memory_pool_host.py
    - sglang/srt/mem_cache/pool_host/base.py
  witness: "sync_fixed_hicache_size("
  releases: "0.5.15 to 1.0.1"

- id: huge-pages
  package: sglang
  file:
    - sglang/srt/mem_cache/mmap_allocator.py
    - sglang/srt/mem_cache/storage/mmap/mmap_allocator.py
  witness: "envs.SGLANG_HUGEPAGE_SIZE.get()"
  releases: "0.5.13 to 1.0.1"

- id: extra-config-is-json
  package: sglang
  file:
    - sglang/srt/mem_cache/hiradix_cache.py
    - sglang/srt/mem_cache/hybrid_cache/hybrid_cache_controller.py
  witness: "json.loads(storage_backend_extra_config)"
  releases: "0.5.4 to 1.0.1"

- id: extra-config-from-a-file
  package: sglang
  file:
    - sglang/srt/mem_cache/hiradix_cache.py
    - sglang/srt/mem_cache/hybrid_cache/hybrid_cache_controller.py
  witness: "Unsupported config file"
  releases: "0.5.9 to 1.0.1"
  rules: [launch.settings.hicache-config-format]

- id: imports-mooncake-store
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "from mooncake.store import MooncakeDistributedStore"
  releases: "0.5.4 to 1.0.1"

- id: storage-imports-nixl
  package: sglang
  file: sglang/srt/mem_cache/storage/nixl/hicache_nixl.py
  witness: "from nixl._api import nixl_agent"
  releases: "0.5.4 to 1.0.1"

- id: imports-hf3fs
  package: sglang
  file: sglang/srt/mem_cache/storage/hf3fs/hf3fs_usrbio_client.py
  witness: "from hf3fs_fuse.io import"
  releases: "0.5.4 to 1.0.1"

- id: imports-aibrix
  package: sglang
  file: sglang/srt/mem_cache/storage/aibrix_kvcache/aibrix_kvcache_storage.py
  witness: "from aibrix_kvcache import"
  releases: "0.5.4 to 1.0.1"

- id: imports-eic
  package: sglang
  file: sglang/srt/mem_cache/storage/eic/eic_storage.py
  witness: "import eic"
  releases: "0.5.4 to 1.0.1"

- id: imports-simm
  package: sglang
  file: sglang/srt/mem_cache/storage/simm/hicache_simm.py
  witness: "from simm.kv import"
  releases: "0.5.11 to 1.0.1"

- id: imports-dynamic-storage
  package: sglang
  file: sglang/srt/mem_cache/storage/backend_factory.py
  witness: "importlib.import_module(module_path)"
  releases: "0.5.4 to 1.0.1"

# Mooncake's store

- id: store-needs-a-master
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: ["'MOONCAKE_MASTER' is not set", "'MOONCAKE_MASTER' or 'MOONCAKE_CLIENT' is not set"]
  releases: "0.5.4 to 1.0.1"
  rules: [launch.settings.mooncake-master-unnamed]

- id: store-size-in-gb-or-bytes
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "return int(num) * 1024 * 1024 * 1024\n        return int(s)"
  releases: "0.5.4 to 1.0.1"
  rules: [launch.settings.mooncake-size-refused]

- id: store-opens-its-file
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "Failed to load config from"
  releases: "0.5.4 to 1.0.1"

- id: store-takes-a-client
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "client_server_address"
  releases: "0.5.7 to 1.0.1"

- id: store-defaults-to-rdma
  package: sglang
  file: sglang/srt/environ.py
  witness: "MOONCAKE_PROTOCOL = EnvStr(\"rdma\")"
  releases: "0.5.13 to 1.0.1"

- id: store-protocol-from-variable
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "config.get(\"protocol\", envs.MOONCAKE_PROTOCOL.get())"
  releases: "0.5.23 to 1.0.1"

- id: store-shared-by-stages
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "storage_config.tp_size * storage_config.pp_size"
  releases: "0.5.19 to 1.0.1"

- id: mooncake-allocates-the-pool
  package: sglang
  file: sglang/srt/mem_cache/storage/mooncake_store/mooncake_store.py
  witness: "from mooncake.store import MooncakeHostMemAllocator"
  releases: "0.5.7 to 1.0.1"

# LMCache

- id: imports-lmcache-adapter
  package: sglang
  file: sglang/srt/mem_cache/storage/lmcache/lmc_radix_cache.py
  witness: "from lmcache.integration.sglang.sglang_adapter import"
  releases: "0.5.4 to 0.5.20"

- id: lmcache-server
  package: sglang
  file: sglang/srt/mem_cache/storage/lmcache/lmc_radix_cache.py
  witness: "MP mode requires --lmcache-config-file"
  releases: "0.5.13 to 0.5.20"
  rules: [launch.settings.lmcache-file-flag-absent, launch.settings.lmcache-without-client]

- id: lmcache-unified
  package: sglang
  file: sglang/srt/mem_cache/storage/lmcache/lmcache_unified_radix_cache.py
  witness: "from lmcache.integration.sglang.unified_lmcache_mp_connector import"
  releases: "0.5.21 to 1.0.1"
  rules: [launch.settings.lmcache-without-unified-client]

- id: lmcache-has-a-client
  package: lmcache
  file: lmcache/integration/sglang/multi_process_adapter.py
  witness: "class LMCacheMPConnector"
  releases: "0.4.6 to 0.5.6"

- id: lmcache-has-unified-client
  package: lmcache
  file: lmcache/integration/sglang/unified_lmcache_mp_connector.py
  witness: "class UnifiedLMCacheMPConnector"
  releases: "0.5.6 to 0.5.7.post1"

- id: lmcache-needs-its-host
  package: lmcache
  file: lmcache/integration/sglang/unified_lmcache_mp_connector.py
  witness: "LMCache MP config must define mp_host"
  releases: "0.5.6 to 0.5.7.post1"
  rules: [launch.settings.lmcache-server-unnamed]
