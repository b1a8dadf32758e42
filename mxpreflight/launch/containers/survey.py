"""The fact behind the checks of described containers. Its work is imported only where there are any."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from mxpreflight.data import Tables
from mxpreflight.errors import Skip
from mxpreflight.facts import fact
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.invocation.containers import steps_of
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

if TYPE_CHECKING:
    from mxpreflight.launch.company.pairs import Pairing

Troubles = Callable[[], Iterable[Trouble]]


class Containers(NamedTuple):
    """What a `docker run`, `docker compose up` or `kubectl apply` in the command would start."""

    names: tuple[str, ...]
    serving: tuple[str, ...]  # those that start a server
    troubles: tuple[Trouble, ...]  # what their tools would refuse, and what was not followed
    host_ports: tuple[int, ...]  # that they publish on this host
    port_troubles: Troubles
    card_troubles: Troubles
    pairings: Callable[[], list["Pairing"]]


@fact
def containers(host: Host, invocation: Invocation, tables: Tables) -> Containers:
    if not steps_of(invocation):
        raise Skip(say("no other container is described"))
    from mxpreflight.launch.containers import clashes, lineup

    members, troubles = lineup.of(host, invocation, tables)
    if not members and not troubles:
        raise Skip(say("no other container is described"))
    here = [each for each in members if each.container.local]
    return Containers(
        names=tuple(each.container.name for each in members),
        serving=tuple(each.container.name for each in members if each.servers),
        troubles=troubles,
        host_ports=tuple(sorted({claim.port for each in here for claim in clashes.published(each)})),
        port_troubles=lambda: clashes.of_ports(host, here),
        card_troubles=lambda: clashes.of_cards(here),
        pairings=lambda: clashes.of_pairs(members),
    )
