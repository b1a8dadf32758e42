"""What a report calls each server of a command."""

from collections import Counter
from collections.abc import Sequence

from mxpreflight.facts import Facts
from mxpreflight.invocation import Invocation
from mxpreflight.launch.needs import Bind, Needs
from mxpreflight.messages import say


def api_bind(needs: Needs | None) -> Bind | None:
    """Where the server takes requests."""
    return next((bind for bind in needs.binds if bind.api), None) if needs else None


def names(every: Sequence[Facts]) -> list[str]:
    """By its place, as `pair.sh:4`; where others share that, by its port, as `server :8100`; else by position."""
    places = [facts.get(Invocation).place for facts in every]
    binds = [api_bind(facts.gathered(Needs)) for facts in every]
    ports = [bind and say("server :{port}", port=bind.port) for bind in binds]
    uses = Counter([*places, *ports])
    found = []
    for position, choices in enumerate(zip(places, ports, strict=True)):
        own = [name for name in choices if name and uses[name] == 1]
        found.append(own[0] if own else say("server {number}", number=position + 1))
    return found
