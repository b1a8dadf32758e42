# What prefill and decode servers want of each other, and what front ends do. docs/contributing.md explains a row.

- id: nixl-compares-a-hash
  package: vllm
  file: &nixl
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl_connector.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/metadata.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/worker.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/base_worker.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/scheduler.py
    - vllm/distributed/kv_transfer/kv_connector/v1/nixl/base_scheduler.py
    - vllm/distributed/kv_transfer/kv_connector/utils.py
  witness: '"model": model_config.model,'
  releases: "0.13.0 to 0.35.0"
  rules: [launch.pair.model-name, launch.pair.release, launch.pair.dtype, launch.pair.cache-dtype,
          cluster.pair.model-name, cluster.pair.release, cluster.pair.dtype, cluster.pair.cache-dtype]

- id: nixl-blocks-are-equal
  package: vllm
  file: *nixl
  witness: different page/block size is not supported
  releases: "0.11.0"
  rules: [launch.pair.page-size, cluster.pair.page-size]

- id: nixl-blocks-divide
  package: vllm
  file: *nixl
  witness: assert self.block_size % remote_block_size == 0
  releases: "0.11.1 to 0.35.0"
  rules: [launch.pair.page-size, cluster.pair.page-size]

- id: nixl-decode-is-no-narrower
  package: vllm
  file: *nixl
  witness: Decode TP cannot be smaller than prefill TP
  releases: "0.10.2 to 0.13.0"
  rules: [launch.pair.parallel, cluster.pair.parallel]

- id: nixl-sizes-divide
  package: vllm
  file: *nixl
  witness: assert remote_tp_size % self.tp_size == 0
  releases: "0.14.0 to 0.35.0"
  rules: [launch.pair.parallel, cluster.pair.parallel]

- id: nixl-names-its-side-channel
  package: vllm
  file: *nixl
  witness: self.side_channel_host = envs.VLLM_NIXL_SIDE_CHANNEL_HOST
  releases: "0.10.2 to 0.35.0"
  rules: [cluster.reach.loopback, network.router.loopback]

- id: vllm-has-a-class-for-each-connector
  package: vllm
  file: vllm/distributed/kv_transfer/kv_connector/factory.py
  witness: KVConnectorFactory.register_connector(
  releases: "0.10.2 to 0.35.0"
  rules: [launch.pair.transport, cluster.pair.transport]

- id: vllm-binds-its-events
  package: vllm
  file: vllm/distributed/kv_events.py
  witness: [self._pub.bind(self._endpoint), sock.bind(endpoint)]
  releases: "0.10.2 to 0.35.0"

- id: ascend-decode-is-no-wider
  package: vllm-ascend
  engine: vllm
  file: &ascend
    - vllm_ascend/distributed/mooncake_connector.py
    - vllm_ascend/distributed/kv_transfer/kv_p2p/mooncake_connector.py
  witness: 'if self._prefill_tp_size < self._decode_tp_size:'
  releases: "0.11.0 to 0.35.0rc1"
  rules: [launch.pair.parallel, cluster.pair.parallel]

- id: ascend-port-for-each-rank
  package: vllm-ascend
  engine: vllm
  file: *ascend
  witness: [handshake_port = self.side_channel_port + self.tp_rank, handshake_port = self.side_channel_port + device_index]
  releases: "0.11.0 to 0.35.0rc1"

- id: sglang-compares-page-sizes
  package: sglang
  file: sglang/srt/disaggregation/common/conn.py
  witness: Both servers must use the same --page-size value
  releases: "0.5.8 to 1.0.1"
  rules: [launch.pair.page-size, cluster.pair.page-size]

- id: sglang-compares-cache-types
  package: sglang
  file: sglang/srt/disaggregation/common/conn.py
  witness: Both servers must use the same --kv-cache-dtype value
  releases: "0.5.10 to 1.0.1"
  rules: [launch.pair.cache-dtype, cluster.pair.cache-dtype]

- id: sglang-has-classes-for-each-backend
  package: sglang
  file: sglang/srt/disaggregation/utils.py
  witness: transfer_backend == TransferBackend.NIXL
  releases: "0.5.4 to 1.0.1"
  rules: [launch.pair.transport, cluster.pair.transport]

- id: sglang-bootstraps-at-its-host
  package: sglang
  file: sglang/srt/managers/disagg_service.py
  witness: [host=server_args.host, host=get_serving().host]
  releases: "0.5.4 to 1.0.1"
  rules: [cluster.reach.loopback, network.router.loopback]

- id: sglang-falls-back-on-its-own-bootstrap-port
  package: sglang
  file: sglang/srt/managers/scheduler.py
  witness: 'if recv_req.bootstrap_port is None:'
  releases: "0.5.4 to 1.0.1"
  rules: [network.router.bootstrap]

- id: dynamo-takes-engine-flags
  package: ai-dynamo
  file: dynamo/vllm/args.py
  witness: AsyncEngineArgs.add_cli_args(
  releases: "0.7.1 to 1.6.1"
  rules: [launch.settings.front-end-flag]

- id: dynamo-connects-by-default
  package: ai-dynamo
  file: dynamo/vllm/args.py
  witness: 'default=["nixl"],'
  releases: "0.7.1 to 0.9.1"

- id: dynamo-wants-a-transfer-config
  package: ai-dynamo
  file: dynamo/vllm/args.py
  witness: --connector is deprecated and the default is no longer nixl
  releases: "1.0.0 to 1.6.1"
  rules: [launch.settings.front-end-connector]

- id: dynamo-publishes-events-by-default
  package: ai-dynamo
  file: dynamo/vllm/args.py
  witness: port = envs.DYN_VLLM_KV_EVENT_PORT
  releases: "0.7.1 to 1.0.0"
