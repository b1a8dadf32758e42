# How the libraries choose and open RDMA devices. docs/contributing.md explains a row.

- id: nccl-selects-by-its-list
  source: NVIDIA/nccl
  file: [src/transport/net_ib.cc, src/transport/net_ib/init.cc]
  witness: "NET/IB : No device found"
  releases: "v2.18.1-1, v2.21.5-1, v2.24.3-1, v2.26.2-1, v2.27.7-1, v2.28.9-1, v2.29.7-1, v2.30.7-1"
  rules: [rdma.selected.no-match]

- id: nccl-takes-the-gid-index-unchecked
  source: NVIDIA/nccl
  file: [src/transport/net_ib.cc, src/transport/net_ib/connect.cc]
  witness: IB_GID_INDEX
  releases: "v2.18.1-1, v2.21.5-1, v2.24.3-1, v2.26.2-1, v2.27.7-1, v2.28.9-1, v2.29.7-1, v2.30.7-1"
  rules: [rdma.gid.empty-table, rdma.gid.empty-slot]

- id: ucx-selects-by-its-list
  source: openucx/ucx
  file: src/ucp/core/ucp_context.c
  witness: not available, please use one or more of
  releases: "v1.18.0, v1.20.1, v1.22.0"
  rules: [rdma.selected.no-match]

- id: mooncake-selects-by-its-list
  source: kvcache-ai/Mooncake
  file: mooncake-transfer-engine/src/topology.cpp
  witness: filter.begin(), filter.end()
  releases: "v0.3.7, v0.3.8, v0.3.9, v0.3.10, v0.3.11, v0.3.12"
  rules: [rdma.selected.no-match]

- id: mooncake-reads-filters
  package: mooncake-transfer-engine
  file: mooncake/engine.so
  witness: MC_TE_FILTERS
  releases: "0.3.12 to 0.3.14"
  rules: [rdma.selected.barred]

- id: mooncake-drops-a-device-without-a-gid
  package: mooncake-transfer-engine
  file: mooncake/engine.so
  witness: GID is NULL
  releases: "0.3.7 to 0.3.14"
  rules: [rdma.gid.empty-table, rdma.gid.empty-slot]

- id: sglang-refuses-absent-devices
  package: sglang
  file: [sglang/srt/server_args.py, sglang/srt/arg_groups/validation_hook.py]
  witness: Invalid IB devices specified
  releases: "0.5.9 to 1.0.1"
  rules: [rdma.selected.refused-name]

- id: libibverbs-needs-a-provider
  source: linux-rdma/rdma-core
  file: libibverbs/init.c
  witness: no userspace device-specific driver found
  releases: "v28.0, v39.0, v50.0, v64.0"
  rules: [rdma.verbs.no-provider]

- id: libibverbs-checks-the-abi
  source: linux-rdma/rdma-core
  file: libibverbs/init.c
  witness: does not support the kernel ABI of
  releases: "v28.0, v39.0, v50.0, v64.0"
  rules: [rdma.verbs.abi-mismatch]

- id: registered-memory-counts-against-memlock
  source: torvalds/linux
  file: drivers/infiniband/core/umem.c
  witness: rlimit(RLIMIT_MEMLOCK)
  releases: "010e85f"
  rules: [rdma.memlock.too-low]
