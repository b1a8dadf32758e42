"""How a launch spreads over cards and nodes."""

import contextlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Literal

from mxpreflight.errors import Unknown
from mxpreflight.facts import provided_in
from mxpreflight.findings import Change, Finding
from mxpreflight.launch.needs import Endpoint
from mxpreflight.launch.sizes import Resize
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble
from mxpreflight.unworkable import Unworkable
from mxpreflight.verdicts import worded

CHECK = "launch.parallel"
MOST_RANKS = 1 << 16


class Layout(NamedTuple):
    """How the launch spreads over cards and nodes."""

    tp: int
    pp: int
    dp: int
    nodes: int
    node_rank: int
    attention_tp: int  # the ranks that share one set of attention heads
    weight_shards: int  # the most ranks that one copy of the weights is spread over
    positions: tuple[int, ...]  # this node's workers, as positions among the visible cards; empty under Ray
    arithmetic: str  # such as "tp 8 x pp 2 = 16 cards on 2 nodes"
    ray: bool = False  # Ray places the workers, so the command does not say which are here
    cards_in_all: int = 0
    nnodes: int = 1  # as given; without it, `nodes` and `node_rank` count commands, which may share a node
    rendezvous: Endpoint | None = None
    faults: tuple[Finding, ...] = ()  # the troubles in words, for plugins
    rank_known: bool = True  # otherwise only the shell can compute it, and `node_rank` is 0 in its place
    rendezvous_known: bool = True  # otherwise the launch has one, but `rendezvous` is None as its address is computed
    troubles: tuple[Trouble, ...] = ()  # rules of the engine that the sizes break
    positions_known: bool = True  # otherwise `positions` are the lowest that the workers can have
    spreads_by: Literal["nnodes", "ray"] | None = None  # how this release could take the launch to more nodes
    factors: tuple[tuple[str, int], ...] = ()  # of `cards_in_all`, where they are not tp, pp and dp
    doubt: str | None = None  # why the launch may take fewer cards
    resized: Callable[[], Resize] = Resize  # it searches, so it is for the fix of a rule that has fired

    @property
    def workers(self) -> int:
        return len(self.positions)

    @property
    def product(self) -> str:
        """Such as `tp 8 x pp 2`."""
        return product(dict(self.factors) or {"tp": self.tp, "pp": self.pp, "dp": self.dp})

    def with_troubles(self, troubles: Iterable[Trouble]) -> "Layout":
        found = tuple(troubles)
        return self._replace(troubles=found, faults=tuple(worded(CHECK, trouble) for trouble in found))


def require_workable(sizes: Mapping[str, int], unchecked: Collection[str] = ()) -> None:
    """The sizes are by flag. The engine does not check those in `unchecked`, and may come through with them."""
    for flag, count in sizes.items():
        if count > MOST_RANKS:
            raise Unknown(
                say("--{flag} is above the {most} ranks that mxpreflight works with", flag=flag, most=MOST_RANKS)
            )
        if count < 1:
            doubt = say("the engine may take it for 1") if flag in unchecked else None
            trouble = Trouble("size-below-one", subject=flag, doubt=doubt, flag=f"--{flag}", count=count)
            raise Unworkable(CHECK, trouble.but(changes=[Change(f"--{flag}", "1")]))


def judged(*rules: Iterable[Trouble]) -> Iterator[Trouble]:
    """The troubles of each rule whose values are known."""
    for rule in rules:
        with contextlib.suppress(Unknown):
            yield from rule


def product(factors: Mapping[str, int]) -> str:
    return " x ".join(f"{name} {count}" for name, count in factors.items() if count > 1 or name == "tp")


def arithmetic(factors: Mapping[str, int], total: int, nodes: int) -> str:
    """Such as `tp 8 x pp 2 = 16 cards on 2 nodes`."""
    if nodes <= 1:
        return say("{product} = {cards:plural card}", product=product(factors), cards=total)
    return say("{product} = {cards:plural card} on {nodes} nodes", product=product(factors), cards=total, nodes=nodes)


def uneven_nodes(nodes: int, total: int, formula: str) -> Iterator[Trouble]:
    if total % nodes:
        yield Trouble("nnodes", subject="nnodes", nodes=nodes, formula=formula, total=total)


def rank_out_of_range(nodes: int, rank: int) -> Iterator[Trouble]:
    if not 0 <= rank < nodes:
        yield Trouble("node-rank", subject="node-rank", nodes=nodes, rank=rank, last=nodes - 1)


provided_in("mxpreflight.launch.engine", Layout)
