"""What a plugin needs. These names keep working in every later release."""

from typing import TYPE_CHECKING

from mxpreflight.lazy import on_demand

_HOMES = {  # verbatim
    "errors": "Skip Unknown",
    "facts": "fact",
    "facts.cards": "Card Cards",
    "facts.container": "Container Described",
    "facts.limits": "Limits SharedMemory",
    "facts.memory": "Memory",
    "facts.network": "Interface Network",
    "facts.packages": "Packages",
    "facts.rdma": "Port Rdma",
    "findings": "Change Finding Findings fail ok skip unknown warn",
    "host": "Host",
    "invocation": "Invocation",
    "launch.company.whole": "Company",
    "launch.containers.survey": "Containers",
    "launch.flags.settings": "Flags",
    "launch.installed": "Installed",
    "launch.layout": "Layout",
    "launch.model.config": "Model",
    "launch.model.parts": "ModelParts",
    "launch.placement": "Placement",
    "launch.startup.survey": "Startup",
    "messages": "listed plural say size",
    "request": "Request",
    "run.registry": "check",
    "text": "GIB MIB numbers",
    "trouble": "Trouble",
    "verdicts": "Rules",
}

if TYPE_CHECKING:
    from mxpreflight.errors import Skip, Unknown
    from mxpreflight.facts import fact
    from mxpreflight.facts.cards import Card, Cards
    from mxpreflight.facts.container import Container, Described
    from mxpreflight.facts.limits import Limits, SharedMemory
    from mxpreflight.facts.memory import Memory
    from mxpreflight.facts.network import Interface, Network
    from mxpreflight.facts.packages import Packages
    from mxpreflight.facts.rdma import Port, Rdma
    from mxpreflight.findings import Change, Finding, Findings, fail, ok, skip, unknown, warn
    from mxpreflight.host import Host
    from mxpreflight.invocation import Invocation
    from mxpreflight.launch.company.whole import Company
    from mxpreflight.launch.containers.survey import Containers
    from mxpreflight.launch.flags.settings import Flags
    from mxpreflight.launch.installed import Installed
    from mxpreflight.launch.layout import Layout
    from mxpreflight.launch.model.config import Model
    from mxpreflight.launch.model.parts import ModelParts
    from mxpreflight.launch.placement import Placement
    from mxpreflight.launch.startup.survey import Startup
    from mxpreflight.messages import listed, plural, say, size
    from mxpreflight.request import Request
    from mxpreflight.run.registry import check
    from mxpreflight.text import GIB, MIB, numbers
    from mxpreflight.trouble import Trouble
    from mxpreflight.verdicts import Rules
else:
    __getattr__, __dir__ = on_demand(globals(), _HOMES)

__all__ = [
    "GIB", "MIB", "Card", "Cards", "Change", "Company", "Container", "Containers", "Described", "Finding", "Findings",
    "Flags", "Host", "Installed", "Interface", "Invocation", "Layout", "Limits", "Memory", "Model", "ModelParts",
    "Network", "Packages", "Placement", "Port", "Rdma", "Request", "Rules", "SharedMemory", "Skip", "Startup",
    "Trouble", "Unknown", "check", "fact", "fail", "listed", "numbers", "ok", "plural", "say", "size", "skip",
    "unknown", "warn",
]  # fmt: skip
