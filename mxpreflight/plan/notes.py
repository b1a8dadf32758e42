"""What the plans take for granted, in words."""

from collections.abc import Iterable, Iterator, Sequence

from mxpreflight.findings import Finding
from mxpreflight.invocation.engines import EngineKind
from mxpreflight.messages import fill, say
from mxpreflight.plan.basis import Wish
from mxpreflight.plan.commands import Writer
from mxpreflight.plan.vetting import TRUST
from mxpreflight.reports.planned import Plan

SPEED = say("A plan fits and has passed the checks. It does not predict speed.")
SHORTENED = say(
    "The model takes {most} tokens at most. A plan's length is what its cache safely holds; --length asks for more."
)
TIGHT = say("Plan {number} is tight: at the low end of the estimate, its cache would not hold one request.")
BUSY = say("{busy:choose Card|Cards} {busy:list 16} {busy:choose is|are} in use, and left out.")
TRUSTS = say("The model cannot load without its own Python files, which --trust-remote-code runs. Read them first.")
ALIKE = say(
    "The other nodes were not examined. They are taken to be like this one: the same free cards, software, model path, "
    "interface and RDMA devices. Put `mxpreflight exec --` before each command to check it there."
)
PLACEHOLDER = "ADDRESS_OF_NODE_{rank}"
FILL_IN = say(
    "The server may not find its own address on {interface} by itself. Put each node's in place of {placeholder}, or "
    "plan again with --peer."
)
OVER_TCP = say("No RDMA port is usable here, so the nodes will exchange over TCP.")
RAY = say("This release spans nodes through Ray, which the commands start. Run this node's first; `ray stop` ends it.")
OTHER_ENGINE = say("{title} is installed too: `--engine {name}` plans for it.")
PASSED_OVER = say("More cache would fit with {sizes}, but {check} fails there: {message}. {fix}.")
WOULD_FIT = say("The model fits with {sizes}, and the findings are of that launch. Mend the failures, and plan again.")
BORROWED = say("The model was read here, and is taken to be at the same path on the recorded machine.")


def addresses(peers: Sequence[str], nodes: int) -> list[str]:
    """Of the nodes after the first."""
    return [peers[rank - 1] if rank <= len(peers) else PLACEHOLDER.format(rank=rank) for rank in range(1, nodes)]


def about(writers: Sequence[Writer], wish: Wish) -> Iterator[str]:
    workload, cards = writers[0].workload, writers[0].cards
    if any(TRUST in writer.changes for writer in writers):
        yield TRUSTS
    if any(writer.candidate.fit.length < workload.length for writer in writers):
        yield fill(SHORTENED, {"most": workload.length})
    if cards.busy:
        yield fill(BUSY, {"busy": [card.index for card in cards.busy]})
    yield from _of_nodes(max(writers, key=lambda writer: writer.candidate.nodes), wish)
    yield SPEED


def _of_nodes(writer: Writer, wish: Wish) -> Iterator[str]:
    network = writer.fabric
    if network is None:
        return
    if network.address_variables and len(wish.peers) < writer.candidate.nodes - 1:
        yield fill(FILL_IN, {"interface": network.interface, "placeholder": PLACEHOLDER.format(rank="N")})
    if writer.own_part(0, network.address).before:
        yield RAY
    if network.over_tcp:
        yield OVER_TCP
    yield ALIKE


def of_tight(plans: Sequence[Plan]) -> Iterator[str]:
    for number, plan in enumerate(plans, 1):
        if plan.kv_tokens_range[0] < plan.length * plan.sizes["dp"] * plan.sizes["attention_dp"]:
            yield fill(TIGHT, {"number": number})


def other_engines(kinds: Iterable[EngineKind]) -> list[str]:
    return [fill(OTHER_ENGINE, kind._asdict()) for kind in kinds]


def passed_over(sizes: str, failure: Finding) -> str:
    return fill(PASSED_OVER, {"sizes": sizes, **failure._asdict()})


def would_fit(sizes: str) -> str:
    return fill(WOULD_FIT, {"sizes": sizes})
