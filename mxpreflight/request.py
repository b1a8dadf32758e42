"""What the operator asked for, apart from the launch."""

from typing import Literal

from mxpreflight.records import NamedTuple

Depth = Literal["read", "probe", "deep"]


class Request(NamedTuple):
    """The options that bear on a verdict."""

    depth: Depth = "probe"
    gpus: int = 0  # --require gpus=N
    rdma_ports: int = 0  # --require rdma[=N]
    modules: tuple[str, ...] = ()  # nixl, lmcache, lmcache-p2p, mooncake or module:NAME
    pinned: int = 0  # bytes
    python: str | None = None
