"""How an engine finds this node's own address, and how its nodes reach one another."""

from collections.abc import Mapping

from mxpreflight.facts import provided_in
from mxpreflight.records import NamedTuple


class Addressing(NamedTuple):
    """The defaults claim nothing about an engine, so no launch fails on them."""

    fallback_variables: tuple[str, ...] = ()  # read in turn where none of `EngineKind.address_variables` is set
    needs_default_route: bool = False  # with no variable set and no default route, it takes 0.0.0.0
    binds_address: bool = False  # where a model spans nodes, each node listens at its address and others connect there
    dial_witness: str | None = None  # a release with this witness has the launch's only worker connect to that address
    uses_gloo: bool = False  # every worker joins a Gloo group
    rendezvous_shared: bool = False  # ranks above 0 may run on the node at which they meet
    rendezvous_doubt: str | None = None  # why the nodes may not meet at `Layout.rendezvous` after all
    checked_devices: Mapping[str, str] = {}  # by flag: a release with this witness refuses an absent RDMA device
    mooncake_doubt: str | None = None  # why it may not use Mooncake's classic transfer engine


provided_in("mxpreflight.launch.engine", Addressing)
