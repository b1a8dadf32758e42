"""The container that is being judged, where it is only described."""

from typing import cast

from mxpreflight.errors import Skip
from mxpreflight.facts import fact
from mxpreflight.host import Host
from mxpreflight.host.container import Container
from mxpreflight.host.described import Described
from mxpreflight.messages import say

__all__ = ["Container", "Described"]


@fact
def described(host: Host) -> Described:
    if not host.is_described:
        raise Skip(say("no other container is described"))
    return cast(Described, host)  # or what wraps one


@fact
def container(host: Described) -> Container:
    return host.container
