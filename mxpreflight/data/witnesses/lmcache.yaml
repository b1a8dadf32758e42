# LMCache inside the server's processes. docs/contributing.md explains a row.

# Reading the settings.

- id: opens-its-file
  package: lmcache
  file:
    - lmcache/v1/config.py
    - lmcache/inprocess/v1/config.py
    - lmcache/v1/config_base.py
    - lmcache/inprocess/v1/config_base.py
  witness: 'file_config = yaml.safe_load(fin)'
  releases: "0.3.6 to 0.5.7.post1"

- id: remote-config
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: '"remote_config_url": {'
  releases: "0.3.13 to 0.5.7.post1"

- id: old-names-ignored
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: '"enable_xpyd": "enable_pd"'
  releases: "0.3.7 to 0.5.7.post1"

- id: validates-variables
  package: lmcache
  file: [lmcache/integration/vllm/utils.py, lmcache/inprocess/integration/vllm/utils.py, lmcache/v1/config.py]
  witness: ['_config_instance.validate()', '"__post_init__": _post_init']
  releases: "0.3.6 to 0.3.11, 0.4.5 to 0.5.7.post1"

- id: applies-connector-keys-last
  package: lmcache
  file: [lmcache/integration/vllm/vllm_v1_adapter.py, lmcache/inprocess/integration/vllm/vllm_v1_adapter.py]
  witness: 'config = lmcache_get_or_create_config()'
  releases: "0.3.7 to 0.5.7.post1"

- id: bad-value-raises
  package: lmcache
  file: lmcache/v1/config.py
  witness: '  value = config["env_converter"](value)'
  releases: "0.3.6 to 0.3.11"
  rules: [launch.settings.lmcache-size-unusable]

- id: bad-value-becomes-none
  package: lmcache
  file: [lmcache/v1/config_base.py, lmcache/inprocess/v1/config_base.py]
  witness: 'Failed to convert value for'
  releases: "0.3.12 to 0.5.7.post1"
  rules: [launch.settings.lmcache-size-unusable]

- id: serves-without-its-cache
  package: lmcache
  file: [lmcache/v1/manager.py, lmcache/inprocess/v1/manager.py]
  witness: 'System will operate in degraded mode'
  releases: "0.3.14 to 0.5.7.post1"

# The pool.

- id: grows-its-pool
  package: lmcache
  file:
    - lmcache/v1/storage_backend/local_cpu_backend.py
    - lmcache/inprocess/v1/storage_backend/local_cpu_backend.py
  witness: 'return LazyMixedMemoryAllocator('
  releases: "0.3.10 to 0.3.12"

- id: huge-pages
  package: lmcache
  file:
    - lmcache/v1/storage_backend/local_cpu_backend.py
    - lmcache/inprocess/v1/storage_backend/local_cpu_backend.py
  witness: 'config.local_cpu_use_hugepages'
  releases: "0.4.6 to 0.5.7.post1"

- id: first-rank-alone
  package: lmcache
  file: [lmcache/v1/cache_engine.py, lmcache/inprocess/v1/cache_engine.py]
  witness: 'or not self.save_only_first_rank'
  releases: "0.3.10 to 0.5.7.post1"

# Sharing.

- id: p2p-needs-its-keys
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: 'assert self.p2p_init_ports is not None'
  releases: "0.3.7 to 0.5.7.post1"
  rules: [launch.settings.lmcache-p2p-incomplete]

- id: pd-needs-its-keys
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: 'assert self.pd_role is not None'
  releases: "0.3.7 to 0.5.7.post1"
  rules: [launch.settings.lmcache-pd-incomplete]

- id: controller-needs-its-keys
  package: lmcache
  file: [lmcache/v1/cache_controller/worker.py, lmcache/inprocess/v1/cache_controller/worker.py]
  witness: ['assert config.controller_pull_url is not None', 'if config.controller_pull_url is None']
  releases: "0.3.7 to 0.5.7.post1"
  rules: [launch.settings.lmcache-controller-incomplete]

- id: controller-needs-reply-url
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: 'controller_reply_url is required when enable_controller=True'
  releases: "0.4.4 to 0.5.7.post1"

- id: pd-refuses-p2p
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: 'PD only supports enable_p2p=False'
  releases: "0.3.7 to 0.5.7.post1"
  rules: [launch.settings.lmcache-p2p-with-pd]

- id: pd-refuses-remote
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: 'PD only supports remote_url=None'
  releases: "0.3.7 to 0.4.1"
  rules: [launch.settings.lmcache-pd-with-remote]

- id: p2p-needs-a-pool
  package: lmcache
  file: [lmcache/v1/storage_backend/__init__.py, lmcache/inprocess/v1/storage_backend/__init__.py]
  witness: 'assert local_cpu_backend is not None'
  releases: "0.3.10 to 0.5.7.post1"
  rules: [launch.settings.lmcache-p2p-without-pool]

- id: ports-are-numbers
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: '"env_converter": _to_int_list'
  releases: "0.3.6 to 0.5.7.post1"
  rules: [launch.settings.lmcache-ports-not-numbers]

- id: port-for-each-rank
  package: lmcache
  file: [lmcache/v1/cache_controller/worker.py, lmcache/inprocess/v1/cache_controller/worker.py]
  witness: 'config.lmcache_worker_ports[self.worker_id]'
  releases: "0.3.7 to 0.5.7.post1"
  engine: vllm
  rules: [launch.settings.lmcache-too-few-ports]

- id: ports-exactly
  package: lmcache
  file: [lmcache/v1/cache_controller/worker.py, lmcache/inprocess/v1/cache_controller/worker.py]
  witness: 'assert len(lmcache_worker_ids) == len(config.lmcache_worker_ports)'
  releases: "0.3.10 to 0.4.2"
  engine: vllm
  rules: [launch.settings.lmcache-too-many-ports]

- id: worker-ids
  package: lmcache
  file: [lmcache/v1/config.py, lmcache/inprocess/v1/config.py]
  witness: '"lmcache_worker_ids": {'
  releases: "0.3.10 to 0.5.7.post1"

# Clients.

- id: imports-redis
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/redis_connector.py
    - lmcache/inprocess/v1/storage_backend/connector/redis_connector.py
  witness: 'import redis.asyncio'
  releases: "0.3.6 to 0.5.7.post1"

- id: imports-glide
  package: lmcache
  file: lmcache/v1/storage_backend/connector/valkey_connector.py
  witness: 'from glide import'
  releases: "0.3.9 to 0.4.2"

- id: imports-glide-sync
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/valkey_connector.py
    - lmcache/v1/storage_backend/valkey/worker_pool.py
    - lmcache/v1/distributed/l2_adapters/valkey/worker_pool.py
  witness: 'import glide_sync'
  releases: "0.4.3 to 0.5.7.post1"

- id: imports-mooncake
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/mooncakestore_connector.py
    - lmcache/inprocess/v1/storage_backend/connector/mooncakestore_connector.py
  witness: 'from mooncake.store import'
  releases: "0.3.6 to 0.5.7.post1"

- id: imports-infinistore
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/infinistore_connector.py
    - lmcache/inprocess/v1/storage_backend/connector/infinistore_connector.py
  witness: 'import infinistore'
  releases: "0.3.6 to 0.5.7.post1"

- id: imports-awscrt
  package: lmcache
  file:
    - lmcache/v1/storage_backend/connector/s3_connector.py
    - lmcache/inprocess/v1/storage_backend/connector/s3_connector.py
  witness: 'from awscrt import'
  releases: "0.3.6 to 0.5.7.post1"

- id: imports-nixl
  package: lmcache
  file:
    - lmcache/v1/transfer_channel/nixl_channel.py
    - lmcache/inprocess/v1/transfer_channel/nixl_channel.py
    - lmcache/v1/storage_backend/nixl_storage_backend.py
    - lmcache/inprocess/v1/storage_backend/nixl_storage_backend.py
  witness: 'from nixl._api import'
  releases: "0.3.6 to 0.5.7.post1"
