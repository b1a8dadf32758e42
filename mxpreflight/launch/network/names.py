"""The services that a launch names by a host's name, and what those names resolve to."""

import contextlib
import functools
from collections.abc import Iterable, Iterator

from mxpreflight.data import shipped
from mxpreflight.errors import Unknown
from mxpreflight.facts.network import addresses_of, literal
from mxpreflight.host import Host, in_background
from mxpreflight.launch.context import endpoint
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.needs import Endpoint
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

MOST_NAMES = 16
ANY_PORT = 1  # stands in for a port that is left out; only the name matters here
SERVICES = {  # of data/named_hosts.yaml
    "traces": say("the trace collector"),
    "tools": say("the tool server"),
    "encoder": say("an encoder"),
    "encoder-registry": say("a server that the encoder registers with"),
    "weights": say("the source of the weights"),
}


class NamedService(NamedTuple):
    service: Endpoint
    addresses: tuple[str, ...] = ()
    unanswered: str | None = None  # why the look-up gave no answer


def of_flags(flags: Flags) -> Iterator[Endpoint]:
    for row in shipped("named_hosts"):
        if row["engine"] != flags.engine or not flags.has(row["flag"]):
            continue
        service = SERVICES[row["service"]]
        with contextlib.suppress(Unknown):  # launch.arguments reports a computed value
            for address in ",".join(flags.values(row["flag"])).split(","):
                if address == row.get("except") or address.startswith("unix:"):
                    continue
                if found := endpoint(service, address.removeprefix("dns:///"), f"--{row['flag']}", ANY_PORT):
                    yield found


def looked_up(host: Host, services: Iterable[Endpoint]) -> tuple[NamedService, ...]:
    by_name: dict[str, Endpoint] = {}
    for service in services:
        if service.host != "localhost" and not literal(service.host):
            by_name.setdefault(service.host, service)
    wanted = list(by_name.values())[:MOST_NAMES]
    for service in wanted[1:]:
        in_background(functools.partial(addresses_of, host, service.host))
    return tuple(_look_up(host, service) for service in wanted)


def _look_up(host: Host, service: Endpoint) -> NamedService:
    try:
        return NamedService(service, addresses_of(host, service.host))
    except Unknown as error:
        return NamedService(service, unanswered=str(error))
