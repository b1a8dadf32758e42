"""A launch that is still to be written, and what an engine needs in order to write it."""

from collections.abc import Callable, Mapping

from mxpreflight.launch.context import Context
from mxpreflight.launch.sizes import Sizes
from mxpreflight.records import NamedTuple


class Outline(NamedTuple):
    """One node's part of a planned launch."""

    sizes: Sizes
    requests: int
    nodes: int
    rank: int
    first_address: str | None  # of the first node, where there are several
    free_port: Callable[[int, int], int]  # the start of the first free run of ports, given a port and the run's length

    def at_first_node(self, port: int) -> str:
        address = self.first_address or ""
        return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


class NodeCommand(NamedTuple):
    """What to run on one node."""

    flags: tuple[str, ...] = ()  # besides the sizes, the length and the share
    variables: Mapping[str, str] = {}
    before: tuple[str, ...] = ()  # a command that must succeed first, with the same variables
    instead: tuple[str, ...] = ()  # what this node runs in place of a server
    port: int | None = None  # of the API


class Speller(NamedTuple):
    """How an engine's commands are written."""

    # The words up to and with the model, given the interpreter where the user has named one.
    start: Callable[[str | None, str], tuple[str, ...]]
    # The context is that of those words alone.
    command: Callable[[Context, Outline], NodeCommand]
