"""Parallel sizes, how an engine writes them, and a change to them."""

from collections.abc import Callable

from mxpreflight.facts import provided_in
from mxpreflight.findings import Change
from mxpreflight.records import NamedTuple


class Sizes(NamedTuple):
    """One way to spread a model over cards."""

    tp: int = 1
    pp: int = 1
    dp: int = 1  # replicas, each with cards of its own
    groups: int = 1  # of DP attention: they are made of the tensor-parallel ranks, and add no cards
    ep: int = 1  # the ranks that whole experts are dealt to; with 1, every expert is cut

    @property
    def cards(self) -> int:
        return self.tp * self.pp * self.dp

    @property
    def attention_tp(self) -> int:
        return max(1, self.tp // self.groups)


class Sizer(NamedTuple):
    """The sizes that an engine can take, in this release and beside the launch's other flags."""

    own: Sizes  # the launch's
    # The value of each flag for those sizes: "" for a switch that is on, and None for one that is off.
    flags: Callable[[Sizes], dict[str, str | None]]
    tied: bool = False  # another setting depends on the sizes, so they cannot be changed by themselves
    names_cards: bool = False  # a flag chooses among the visible cards
    pipelines: bool = True
    replicas_share_experts: bool = False  # the experts are spread over the data-parallel ranks too
    replicas_span_nodes: bool = True
    has_groups: bool = False  # it has DP attention
    spans_by_pipeline: bool = True  # across nodes it is usually given a stage on each, and not one wide stage
    tp_step: int = 1  # tp has to be a multiple of this
    dense_ranks: int | None = None  # that cut a dense layer, where they are not the tensor-parallel ones
    least_block: int | None = None  # as in Split

    def expert_ranks(self, sizes: Sizes) -> int:
        """Those that hold one copy of a layer's experts between them."""
        return sizes.tp * sizes.dp if self.replicas_share_experts else sizes.tp


class Resize(NamedTuple):
    """The least change of sizes, cards, share and length with which the launch fits. All empty: it cannot be told."""

    changes: tuple[Change, ...] = ()
    weighed: bool = True  # otherwise the weights or the cards' memory are not known, and only the sizes are right
    given_up: int | None = None  # the length that was wanted, where the changes shorten it
    on_own_cards: tuple[Change, ...] = ()  # where the changes take another number of cards, those that do not
    # Where nothing fits on the cards that can be had:
    cards: int = 0  # of this node, busy or not
    busy: tuple[int, ...] = ()  # the cards that would be enough, once they are cleared
    nodes: int | None = None  # or else, so many nodes like this one would be
    spread: tuple[Change, ...] = ()  # with these sizes


provided_in("mxpreflight.launch.sizing.resizing", Resize)
