"""What shared code asks of an engine, and the facts that are the answers."""

import importlib
from collections.abc import Callable, Iterable

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation, engines
from mxpreflight.launch.context import Context
from mxpreflight.launch.dry_run import DryRun
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.installed.places import Lists
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.memory_rule import MemoryRule
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.needs import Need
from mxpreflight.launch.network.addressing import Addressing
from mxpreflight.launch.outline import Speller
from mxpreflight.launch.sizes import Resize, Sizer
from mxpreflight.launch.startup.site import StartParts
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


def _no_memory_rule(context: Context, card_total: int) -> MemoryRule:
    raise Unknown(say("mxpreflight does not know how this engine takes a card's memory"))


def _no_sizer(context: Context) -> Sizer:
    raise Unknown(say("mxpreflight does not know which parallel sizes this engine can take"))


def _no_dry_run(invocation: Invocation) -> DryRun:
    raise Skip(say("mxpreflight does not know how to ask this engine"))


class Engine(NamedTuple):
    """An engine's parts. Each raises Unknown where it cannot tell."""

    flags: Callable[[Host, Invocation, Packages | None], Flags]
    layout: Callable[[Context], Layout]
    model_use: Callable[[Context], ModelUse]
    needs: Callable[[Context], Iterable[Need]] = lambda context: ()
    memory_rule: Callable[[Context, int], MemoryRule] = _no_memory_rule
    addressing: Callable[[Context], Addressing] = lambda context: Addressing()
    lists: Lists = Lists()
    speller: Speller | None = None  # without one, `plan` does not offer the engine
    dry_run: Callable[[Invocation], DryRun] = _no_dry_run
    startup: StartParts = StartParts()
    sizer: Callable[[Context], Sizer] = _no_sizer


@fact
def engine(invocation: Invocation) -> Engine:
    if invocation.kind is None:
        raise Skip(say("no {engines} launch is named", engines=engines.titles()))
    found: Engine = importlib.import_module(invocation.kind.module).ENGINE
    return found


@fact
def flags(engine: Engine, host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    return engine.flags(host, invocation, packages)


@fact
def context(facts: Facts, host: Host, invocation: Invocation, flags: Flags) -> Context:
    return Context(facts, host, flags, invocation.env, invocation.cwd)


@fact
def layout(engine: Engine, context: Context) -> Layout:
    return engine.layout(context)._replace(resized=lambda: context.facts.find(Resize) or Resize())


@fact
def model_use(engine: Engine, context: Context) -> ModelUse:
    return engine.model_use(context)


@fact
def addressing(engine: Engine, context: Context) -> Addressing:
    return engine.addressing(context)


@fact
def start_parts(engine: Engine) -> StartParts:
    return engine.startup
