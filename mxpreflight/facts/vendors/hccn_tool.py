"""The network ports of Ascend chips, as `hccn_tool` shows them."""

import re
import threading
from collections.abc import Sequence

from mxpreflight.deadline import Deadline
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.vendors.base import search_path, tool_variables
from mxpreflight.facts.vendors.records import Card, ChipPort
from mxpreflight.host import Host, which
from mxpreflight.invocation import Environment
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

FOLDER = "/usr/local/Ascend/driver/tools"
CALL_SECONDS = 3
SECONDS, SECONDS_FOR_TLS = 4, 1  # after which no further chip is asked
# The states that Huawei's diagnoser takes for faults. `Init` has been seen on working links.
FAULTS = ("Socket fail", "Receive timeout", "Unreachable", "Detect ip set")  # verbatim
ANSWERS = {  # verbatim
    "-link": r"link status: *(UP|DOWN)\b",
    "-net_health": r"net health status: *(\w[\w ]{0,40})",
    "-tls": r"tls switch\[([01])\]",
}

_one_at_a_time = threading.Lock()  # a second copy of the tool answers that it is busy


def ports(host: Host, env: Environment, cards: Sequence[Card], *, links: bool) -> dict[int, ChipPort]:
    variables = tool_variables(env)
    try:
        tool = which(host, "hccn_tool", search_path(variables, FOLDER))
    except Unknown as error:  # a snapshot that was taken without it
        raise Skip(say("hccn_tool was not asked: {error}", error=error)) from None
    if not tool:
        raise Skip(say("hccn_tool is neither on PATH nor in {folder}", folder=FOLDER))

    def ask(card: Card, topic: str) -> str | None:
        try:
            answer = host.run([tool, "-i", str(card.index), topic, "-g"], variables, CALL_SECONDS)
        except (Unknown, OSError):
            return None
        if answer.code is None:
            raise Unknown(say("{program} {trouble}", program="hccn_tool", trouble=answer.trouble))
        said = re.search(ANSWERS[topic], answer.out)
        return said[1].strip() if said else None

    found = {}
    with _one_at_a_time:
        deadline = Deadline.after(SECONDS if links else SECONDS_FOR_TLS)
        for card in cards:
            link = ask(card, "-link") if links else None
            health = ask(card, "-net_health") if link == "UP" else None
            tls = ask(card, "-tls")
            found[card.index] = ChipPort(
                is_up=link == "UP" if link else None, trouble=_trouble(link, health), tls=tls == "1" if tls else None
            )
            if deadline.left <= 0:
                break
    return found


def _trouble(link: str | None, health: str | None) -> Trouble | None:
    if link == "DOWN":
        return Trouble("down")
    if health and health.startswith(FAULTS):
        return Trouble("unhealthy", health=health)
    return None
