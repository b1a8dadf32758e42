"""The ports that an SGLang launch listens on."""

from collections.abc import Iterator

from mxpreflight.engines.sglang.front_ends import in_dynamo
from mxpreflight.engines.sglang.layout import OTHER_RENDEZVOUS, rendezvous_doubt
from mxpreflight.errors import if_known
from mxpreflight.launch.context import Context
from mxpreflight.launch.needs import Bind, Need, in_doubt
from mxpreflight.messages import say

JOINING_FLAGS = ("ep-join-mode", "elastic-ep-rejoin")
ZMQ_OFFSET, HANDSHAKE_OFFSET = 233, 13
# The ports of DP attention after the first, by their offset from it, with the witness of each.
DERIVED = {
    1: "sglang.derives-ports",
    2: "sglang.derives-ports",
    3: "sglang.derives-rpc-port",
    4: "sglang.derives-ports",
    5: "sglang.derives-ports",
}
LAST_PLAIN_PORT = 65000  # nearer the end, some releases count downwards


def uses_dp_attention(context: Context) -> bool:
    """Its groups, unlike replicas, are no factor of the number of cards."""
    layout = context.layout
    return layout.dp > dict(layout.factors)["dp"]


def api(context: Context) -> Iterator[Need]:
    """A later node runs only a health stub. Where that has a thread of its own, it does without its port."""
    if in_dynamo(context):
        return
    port = _own_address(context, say("the API server"), "port", 30000)
    if context.witnessed("sglang.health-stub-blocks"):
        yield from port
    else:
        yield from _on_first_node(context, port)


def bootstrap(context: Context) -> Iterator[Need]:
    if in_dynamo(context) and not context.flags.has("disaggregation-bootstrap-port"):  # it finds a free one
        return
    port = _own_address(context, say("the bootstrap server"), "disaggregation-bootstrap-port", 8998)
    for need in _on_first_node(context, port):
        yield (
            in_doubt(need, say("the Rust server may stand in for it")) if "SGLANG_RUST_SERVER" in context.env else need
        )


def workers(context: Context) -> Iterator[Need]:
    doubt = _elsewhere(context)
    for part in (_rendezvous(context), _dp_attention(context)):
        for need in _on_first_node(context, part):
            yield in_doubt(need, doubt) if doubt else need


def _on_first_node(context: Context, needs: Iterator[Need]) -> Iterator[Need]:
    rank = if_known(lambda: context.flags.integer("node-rank", 0))
    if rank is None:
        yield from (
            in_doubt(need, say("only the first node listens there, and the rank is not known")) for need in needs
        )
    elif rank == 0:
        yield from needs


def _own_address(context: Context, purpose: str, flag: str, default: int) -> Iterator[Need]:
    port = context.flags.integer(flag, default)
    host = if_known(lambda: context.flags.text("host", "127.0.0.1"))
    doubt = say("--host is not known") if host is None else None
    yield Bind(purpose=purpose, host=host or "", port=port, setting=f"--{flag}", doubt=doubt, api=flag == "port")


def _elsewhere(context: Context) -> str | None:
    """Why the workers may meet in another place than their flags say."""
    if flag := next(filter(context.flags.has, JOINING_FLAGS), None):
        return say("under --{flag} it joins a server that is running", flag=flag)
    if doubt := rendezvous_doubt(context):
        return doubt
    return say("Ray may put the first worker on another node") if context.layout.ray else None


def _rendezvous(context: Context) -> Iterator[Need]:
    layout = context.layout
    if OTHER_RENDEZVOUS in context.env and context.witnessed("sglang.rendezvous-overridden"):
        return
    if layout.rendezvous:
        yield Bind(purpose=say("the rendezvous"), host="", port=layout.rendezvous.port, setting="--dist-init-addr")
    elif layout.rendezvous_known and context.flags.has("nccl-port"):
        yield Bind(
            purpose=say("the rendezvous"), host="", port=context.flags.integer("nccl-port", 0), setting="--nccl-port"
        )


def _dp_attention(context: Context) -> Iterator[Need]:
    layout = context.layout
    if not (uses_dp_attention(context) and layout.rendezvous_known):
        return
    if layout.rendezvous:
        base, setting = layout.rendezvous.port, "--dist-init-addr"
        first, offsets = base, DERIVED
    else:
        base, setting = context.flags.integer("port", 30000), "--port"
        first, offsets = base + ZMQ_OFFSET, {0: "sglang.waits-for-first-port", **DERIVED}
    if first > LAST_PLAIN_PORT:
        return
    wanted = [("DP attention", first + offset, witness) for offset, witness in offsets.items()]
    wanted.append((say("DP attention's handshake"), base + HANDSHAKE_OFFSET, "sglang.handshake-port"))
    for purpose, port, witness in wanted:
        if context.witnessed(witness) is not False:
            yield Bind(purpose=purpose, host="", port=port, setting=setting, doubt=context.doubt(witness))
