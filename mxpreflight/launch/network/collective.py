"""NCCL's use of RDMA. MCCL's variables are read in the same way."""

from mxpreflight.errors import if_known
from mxpreflight.facts import Facts
from mxpreflight.facts.rdma import Port
from mxpreflight.invocation import Environment
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.network import selectors
from mxpreflight.launch.network.peers import Peers
from mxpreflight.launch.network.selection import Chooser, GidChoice, Selection
from mxpreflight.launch.network.span import Span
from mxpreflight.messages import say


def selection(facts: Facts, chooser: Chooser, span: Span) -> Selection | None:
    library, env = span.collective, chooser.env
    if library == "HCCL":  # Ascend's chips have RoCE ports of their own
        return None
    if span.launched and not _exchanges_with_other_nodes(facts.get(Layout), span):
        return None
    network = env.get(f"{library}_NET", "").lower()
    if network not in ("", "ib") or selectors.any_base_integer(env.get(f"{library}_IB_DISABLE", "")):
        return None
    selector = chooser.selector(selectors.collective, f"{library}_IB_HCA")
    # Whole copies of a model on each node need not exchange anything through this library.
    layout = span.layout
    crosses = layout is not None and (layout.ray or layout.weight_shards > layout.workers)
    asked_for = network == "ib" or (selector is not None and selector.names_devices)
    choice = GidChoice(
        variables=(f"{library}_IB_GID_INDEX",),
        read=selectors.any_base_integer,
        automatic=lambda port: _automatic_index(port, library, env),
    )
    use = Selection(
        library=library,
        user=library,
        by_name=crosses and asked_for,
        selector=selector,
        survey=not crosses,
        doubt=_doubt(facts, span, env, network) if crosses else None,
    )
    use = chooser.complete(use, choice)
    configured = bool(chooser.ports and (selector or use.gid_setting))
    return use if span.launched or configured else None


def _exchanges_with_other_nodes(layout: Layout, span: Span) -> bool:
    front_end = not layout.ray and not layout.workers
    return span.leaves_node and not front_end


def _doubt(facts: Facts, span: Span, env: Environment, network: str) -> str | None:
    plugin, fabric = f"{span.collective}_NET_PLUGIN", f"{span.collective}_MNNVL_ENABLE"
    if network != "ib" and if_known(lambda: env.get(plugin, "none").lower()) != "none":
        return say("{plugin} may bring a transport of its own", plugin=plugin)
    if if_known(lambda: env.get(fabric, "0")) != "0":
        return say("with {fabric} the nodes may exchange over NVLink", fabric=fabric)
    return span.worker_doubt or facts.get(Peers).doubt


def _automatic_index(port: Port, library: str, env: Environment) -> int:
    """The first GID of the address family and RoCE version, else of the family, else slot 0."""
    if not port.roce:
        return 0
    ipv4 = env.get(f"{library}_IB_ADDR_FAMILY") != "AF_INET6"
    version = selectors.leading_integer(env.get(f"{library}_IB_ROCE_VERSION_NUM", "")) or 2
    family = [gid for gid in port.gids if gid.ipv4 == ipv4 and not gid.link_local]
    if subnet := env.get(f"{library}_IB_ADDR_RANGE"):
        family = [gid for gid in family if _within(gid.address, subnet)]
    candidates = [gid for gid in family if gid.kind.endswith(f"v{version}")] or family
    return candidates[0].index if candidates else 0


def _within(address: str, subnet: str) -> bool:
    import ipaddress

    try:
        return ipaddress.ip_address(address) in ipaddress.ip_network(subnet, strict=False)
    except ValueError:  # NCCL ignores a range that it cannot read
        return True
