"""The engine's rules for its parallel sizes."""

from mxpreflight.api import Findings, Layout, Rules, Trouble, check, ok

from .resizing import RESIZED, resized

rules = Rules("launch.parallel")

rules.fail("size-below-one", "{flag} is {count}", fix="Set {flag} to 1 or more", ground="measured")
rules.fail(
    "nnodes",
    "--nnodes {nodes} does not divide {formula} = {total}",
    fix=RESIZED | {"": "Give every node the same whole number of workers"},
    ground="source",
)
rules.fail(
    "node-rank",
    "--node-rank is {rank}, but with --nnodes {nodes} the ranks are 0 to {last}",
    fix="Number the nodes from 0, and give each the same --nnodes",
    ground="source",
)
rules.fail(
    "nnodes-with-ray",
    "vLLM refuses --nnodes {nodes} together with Ray",
    fix="With Ray, drop --nnodes and --node-rank; without it, use `--distributed-executor-backend mp`",
    ground="source",
)
rules.fail(
    "local-above-dp",
    "--data-parallel-size-local {local} is above --data-parallel-size {dp}",
    fix="Set --data-parallel-size to the sum over all nodes, which is {local} if this is the only one",
    ground="source",
)
rules.fail("dp-with-attention-dp", "--dp-size above 1 excludes --attn-dp-size", fix="Drop --dp-size", ground="source")
rules.fail(
    "dp-across-nodes",
    "--dp-size {dp} on {nodes} nodes needs DP attention",
    fix={
        "switch": "Add --enable-dp-attention, or run a server on each node behind a router",
        "size": "Replace it with `--attn-dp-size {dp}`, or run a server on each node behind a router",
    },
    ground="source",
)
rules.fail(
    "dp-does-not-divide",
    "under DP attention the DP size {dp} must divide --tp-size {tp}",
    fix=RESIZED | {"": "Make --tp-size the number of cards in all, and a multiple of {dp}"},
    ground="source",
)
rules.warn(
    "dp-attention-off",
    "--enable-dp-attention is silently turned off, as dp is 1",
    fix="Drop the flag, or add --dp-size, with a divisor of {tp} above 1",
)
rules.fail(
    "ep-above-tp",
    "expert parallelism over {ranks} ranks is above --tp-size {tp}",
    fix="Set --ep-size to {fitting} or a divisor of it",
    ground="source",
)
rules.fail(
    "no-rendezvous",
    "with no --dist-init-addr, the {nodes} nodes cannot meet",
    fix="Give every node the same `--dist-init-addr HOST:PORT`, with the address of node 0",
    ground="source",
)
rules.fail(
    "rendezvous-without-port",
    "--dist-init-addr {address} has no port",
    fix="Write it as HOST:PORT, with a free port of node 0",
    ground="source",
)


@check("launch.parallel", rests_on=("arguments",))
def parallel(layout: Layout) -> Findings:
    """The parallel sizes and node numbers meet the engine's rules, and none is silently dropped."""
    yield from rules.findings(_mended(trouble, layout) for trouble in layout.troubles) or [ok(layout.arithmetic)]


def _mended(trouble: Trouble, layout: Layout) -> Trouble:
    return trouble.but(**resized(layout)) if trouble.code in ("nnodes", "dp-does-not-divide") else trouble
