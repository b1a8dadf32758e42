"""What a front end needs for itself, whichever engine is behind it."""

from collections.abc import Iterator

from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.front_ends import FrontEnd
from mxpreflight.launch.needs import Bind, Import, Need
from mxpreflight.messages import say

STATUS_PORT = "DYN_SYSTEM_PORT"
METRICS_FLAG = "router-prometheus-port"
METRICS_PORT = "29000"
OPTIONAL = say("it may come up without that port")


def needs(context: Context, front: FrontEnd) -> Iterator[Need]:
    yield Import(front.module, say("the launch"))
    if front.module.startswith("dynamo."):
        purpose, setting, port = say("Dynamo's status server"), STATUS_PORT, context.env.get(STATUS_PORT, "")
    else:
        purpose, setting = say("the router's metrics"), f"--{METRICS_FLAG}"
        port = front.text(METRICS_FLAG) or METRICS_PORT
    if port.isdecimal():
        yield Bind(purpose, "", int(port), setting, doubt=OPTIONAL)
