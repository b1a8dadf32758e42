"""Whether the nodes' chips agree on TLS for their own network ports."""

from collections.abc import Sequence

from mxpreflight.cluster.names import fold
from mxpreflight.cluster.node import Node
from mxpreflight.findings import Findings, ok, skip
from mxpreflight.messages import say
from mxpreflight.verdicts import Rules

DIFFERENT = Rules("cluster.tls").warn(
    "different",
    "the chips' TLS is on for {on} and off for {off}, and chips that differ in it cannot connect",
    fix="On the host of {nodes}, run `hccn_tool -i N -tls -s enable {setting}` for each chip",
)


def judge(nodes: Sequence[Node]) -> Findings:
    """Nothing where no report has the setting. A node that disagrees with itself has a finding of its own."""
    if not any(node.tls for node in nodes):
        return
    on, off = ([node.name for node in nodes if node.tls == {state}] for state in (True, False))
    if on and off:
        odd, setting = (off, 1) if len(off) < len(on) else (on, 0)
        yield DIFFERENT(on=fold(on), off=fold(off), nodes=fold(odd), setting=setting)
        return
    if len(on) > 1:
        yield ok(say("the chips' TLS is on for {nodes}", nodes=fold(on)))
    if len(off) > 1:
        yield ok(say("the chips' TLS is off for {nodes}", nodes=fold(off)))
    if rest := [node.name for node in nodes if len(node.tls) != 1]:
        yield skip(say("the reports of {nodes} give no one TLS setting to compare", nodes=fold(rest)), subject="unread")
