"""How vLLM finds this node's own address, and how its nodes reach one another."""

from mxpreflight.errors import if_known
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.network.addressing import Addressing
from mxpreflight.messages import say


def addressing(context: Context) -> Addressing:
    always = Addressing(needs_default_route=True, binds_address=True, uses_gloo=True)
    layout = context.facts.find(Layout)
    if layout is None:
        return always
    return always._replace(
        dial_witness="network.vllm-one-worker-dials-its-address" if _runs_in_one_process(context, layout) else None,
        # Without --nnodes the ranks are data-parallel commands, and several of those share a node.
        rendezvous_shared=layout.nnodes == 1,
        rendezvous_doubt=_rendezvous_doubt(context, layout),
    )


def _backend(context: Context) -> str | None:
    """The executor that is asked for: empty for the default, None where it is not known."""
    return if_known(lambda: context.flags.text("distributed-executor-backend", ""))


def _runs_in_one_process(context: Context, layout: Layout) -> bool:
    if layout.cards_in_all != 1 or layout.ray:
        return False
    backend = _backend(context)
    if backend == "" and context.flags.has("async-scheduling"):
        return context.witnessed("network.vllm-async-scheduling-takes-mp") is False
    return backend in ("", "uni")


def _rendezvous_doubt(context: Context, layout: Layout) -> str | None:
    if _backend(context) not in ("", "mp", "uni"):
        return say("this executor may have a rendezvous of its own")
    if layout.nnodes > 1 and layout.dp >= layout.nnodes and context.flags.has("data-parallel-address"):
        return say("whole copies of a model may meet at --data-parallel-address alone")
    return None
