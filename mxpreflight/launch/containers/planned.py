"""One described container, with the launch inside it."""

from mxpreflight.facts import Facts
from mxpreflight.host import Host
from mxpreflight.host.container import Container
from mxpreflight.invocation import Invocation
from mxpreflight.records import NamedTuple


class Planned(NamedTuple):
    container: Container
    host: Host  # answers as the container would
    invocation: Invocation  # its command. Without words where only its image has one
    step: Invocation  # of the command that describes it
    servers: tuple[Facts, ...]
