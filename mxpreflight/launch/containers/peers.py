"""A described container's other nodes."""

from mxpreflight.errors import Unseen
from mxpreflight.facts import Facts, if_described
from mxpreflight.facts.container import Container
from mxpreflight.launch.network import peers
from mxpreflight.messages import say


@if_described
def rendezvous(facts: Facts, container: Container) -> peers.Rendezvous:
    if not container.local or container.network != "host":
        raise Unseen(say("the container's network does not exist yet"))
    return facts.call(peers.rendezvous)
