"""The accelerators, whoever made them."""

from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.interpreter import Interpreter
from mxpreflight.facts.launch_doubts import loader_doubt, purpose_doubt
from mxpreflight.facts.vendors.base import Card, Cards, Devices, Vendor, Visible
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say

__all__ = ["Card", "Cards", "Devices", "Vendor", "Visible"]


@fact
def vendor(host: Host, invocation: Invocation) -> Vendor:
    seen = []
    for each in sorted(Vendor.known().values(), key=lambda each: each.drives_consoles):  # the first wins a tie
        evidence = each.evidence(host, invocation.env)
        if evidence.nodes and evidence.software:  # spares the others' search of the bus
            return each
        seen.append((evidence, each))
    evidence, likeliest = max(seen, key=lambda pair: pair[0])
    if not any(evidence):
        *titles, last = (each.title for each in Vendor.known().values())
        raise Skip(say("there is no {vendors:list} or {last} accelerator here", vendors=titles, last=last))
    return likeliest


@fact
def devices(facts: Facts, host: Host, vendor: Vendor) -> Devices:
    found = vendor.devices(host)
    if all(node.granted for node in found.nodes):
        return found
    return found._replace(doubt=purpose_doubt(facts))


@fact
def cards(facts: Facts, host: Host, invocation: Invocation, vendor: Vendor) -> Cards:
    found = vendor.cards(host, invocation.env, lambda: facts.get(Interpreter).path)
    if not found.refusal:
        return found
    doubt = purpose_doubt(facts)
    if library := found.refusal.values.get("library"):
        doubt = doubt or loader_doubt(facts, library)
    return found.refused(found.refusal.but(doubt=doubt))


@fact
def visible(invocation: Invocation, vendor: Vendor, cards: Cards) -> Visible:
    if not cards.cards:
        raise Skip(say("this container has no card"))
    return vendor.visible(cards.cards, invocation.env)
