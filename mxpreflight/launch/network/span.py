"""Whether the launch reaches beyond this node."""

from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.invocation import Invocation
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.network.addressing import Addressing
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Span(NamedTuple):
    layout: Layout | None  # None: no launch is named, or its sizes are not known
    leaves_node: bool
    collective: str  # the vendor's collective library, which is also the prefix of its variables
    launched: bool = False
    addressing: Addressing = Addressing()

    @property
    def splits_model(self) -> bool:
        """One copy of the model is certain to span nodes, so its ranks must reach one another."""
        layout = self.layout
        if layout is None or not self.leaves_node or layout.ray:
            return False
        return 0 < layout.workers < layout.tp * layout.pp

    @property
    def worker_doubt(self) -> str | None:
        """Why no worker may run here with the variables that the command has."""
        layout = self.layout
        if not self.launched:
            return say("no launch is named")
        if layout and layout.ray and self.leaves_node:
            return say("the Ray cluster may give its workers other variables")
        if layout and not layout.ray and not layout.workers:
            return say("this command starts no worker")
        return None


@fact
def span(facts: Facts, invocation: Invocation, vendor: Vendor | None) -> Span:
    collective = vendor.collective.rstrip("_") if vendor else "NCCL"
    if invocation.kind is None:
        return Span(layout=None, leaves_node=False, collective=collective)
    layout = facts.find(Layout)
    return Span(
        layout=layout,
        leaves_node=layout is not None and _leaves_node(facts, layout),
        collective=collective,
        launched=True,
        addressing=facts.find(Addressing) or Addressing(),
    )


def _leaves_node(facts: Facts, layout: Layout) -> bool:
    if not layout.ray:
        return layout.nodes > 1
    placement = facts.find(Placement)  # only here does the answer have to wait for the vendor's tool
    return bool(placement and placement.leaves_node)
