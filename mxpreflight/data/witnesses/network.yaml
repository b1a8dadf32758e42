# How the engines and their libraries find one another. docs/contributing.md explains a row.

# Gloo's own part is in gloo/transport/tcp/device.cc of pytorch/gloo, read at 70dc360: it takes exact names, needs an
# address for each, and has the side with the higher address dial. These two rows show that an engine uses Gloo.
- id: vllm-makes-gloo-groups
  package: vllm
  file: vllm/distributed/parallel_state.py
  witness: backend="gloo"
  releases: "0.10.2 to 0.35.0"
  rules: &gloo
    - network.interfaces.gloo-absent
    - network.interfaces.gloo-no-address
    - network.interfaces.gloo-loopback
    - network.hostname.loopback

- id: sglang-makes-gloo-groups
  package: sglang
  file: sglang/srt/distributed/parallel_state.py
  witness: backend="gloo"
  releases: "0.5.4 to 1.0.1"
  rules: *gloo

- id: nccl-needs-its-interface
  source: NVIDIA/nccl
  platform: nvidia
  file: src/bootstrap.cc
  witness: no socket interface found
  releases: "v2.18.1-1, v2.21.5-1, v2.24.3-1, v2.26.2-1, v2.27.7-1, v2.28.9-1, v2.29.7-1, v2.30.7-1"
  rules:
    - network.interfaces.collective-absent
    - network.interfaces.collective-no-address
    - network.interfaces.collective-loopback

# Later releases meet in a file, and keep this call, on lines of its own, for one ROCm library.
- id: vllm-one-worker-dials-its-address
  package: vllm
  file: [vllm/v1/executor/uniproc_executor.py, vllm/executor/uniproc_executor.py]
  witness: "get_ip(), get_open_port())"
  releases: "0.10.2 to 0.27.1"
  rules: [network.interfaces.foreign-address]

- id: vllm-async-scheduling-takes-mp
  package: vllm
  file: vllm/engine/arg_utils.py
  witness: Async scheduling does not work with the uniprocess backend
  releases: "0.10.2 to 0.11.0"

- id: vllm-queues-listen-at-its-address
  package: vllm
  file: vllm/distributed/device_communicators/shm_broadcast.py
  witness: connect_ip = get_ip()
  releases: "0.10.2 to 0.35.0"
  rules: [network.interfaces.foreign-address, network.interfaces.unreachable-address]

- id: vllm-meets-at-rank-0
  package: vllm
  file: vllm/distributed/parallel_state.py
  witness: [ip = parallel_config.master_addr, ip = parallel_config.data_parallel_master_ip]
  releases: "0.10.2 to 0.35.0"
  rules: [network.rendezvous.own-address, network.rendezvous.foreign-address]

- id: sglang-meets-at-rank-0
  package: sglang
  file: [sglang/srt/model_executor/model_runner.py, sglang/srt/distributed/bootstrap.py]
  witness: .dist_init_addr
  releases: "0.5.4 to 1.0.1"
  rules: [network.rendezvous.own-address, network.rendezvous.foreign-address]
