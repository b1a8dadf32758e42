"""What a plan starts from: the engine that is installed, and what it makes of the model."""

import importlib
import math
import os
from collections.abc import Iterator, Sequence

from mxpreflight.errors import Skip, Unknown, UsageError
from mxpreflight.facts import Facts
from mxpreflight.facts.interpreter import Program
from mxpreflight.facts.packages import Packages
from mxpreflight.findings import STATUSES, Finding
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation, engines
from mxpreflight.invocation.engines import EngineKind
from mxpreflight.launch.capacity.cache import cache_of
from mxpreflight.launch.context import Context
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.model.weights import Weights, lacks_a_shard
from mxpreflight.launch.outline import Speller
from mxpreflight.launch.sizing.search import USUAL_SHARE, Hardware, Workload
from mxpreflight.messages import say
from mxpreflight.plan import rules
from mxpreflight.plan.cards import FreeCards
from mxpreflight.plan.layouts import Layouts
from mxpreflight.records import NamedTuple
from mxpreflight.reports.report import Report
from mxpreflight.run.examination import Examination
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.selection import Filter
from mxpreflight.suggestion.recheck import Recalling, begun, recheck

READ_BY = ("model.files", "model.shards")


class Wish(NamedTuple):
    """What the user asked for."""

    model: str
    engine: str | None = None
    length: int | None = None
    requests: int = 1
    nodes: int = 1  # at most
    peers: tuple[str, ...] = ()  # the other nodes' addresses


class NoPlan(Exception):
    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.rule)
        self.finding = finding


class UnreadModel(UsageError):
    """MODEL is not there, or is not whole."""


class Examiner(NamedTuple):
    """The machine, once it has been examined with no launch."""

    first: Examination
    plugins: Plugins
    selection: Filter

    def facts(self, words: Sequence[str] = ()) -> Facts:
        examination = begun(self.first, words, Recalling(self.first.host))
        return Facts(examination.host, examination.invocation, examination.request, self.plugins.tables)

    def report(self, words: Sequence[str], selection: Filter | None = None) -> Report:
        try:
            return recheck(self.first, words, self.plugins, selection or self.selection)
        finally:
            self.first.host.reopen()


class Start(NamedTuple):
    """An installed engine, given the model and nothing else."""

    kind: EngineKind
    speller: Speller
    words: tuple[str, ...]
    facts: Facts


def as_argument(machine: Facts, named: str) -> str:
    """A folder by its whole path, which holds in any working directory and never begins with a dash."""
    path = os.path.normpath(os.path.join(machine.get(Invocation).cwd, named))
    try:
        is_here = machine.get(Host).kind(path)
    except (Unknown, OSError):
        is_here = None
    return path if is_here or named.startswith(("-", ".", "/")) else named


def installed(examiner: Examiner, wish: Wish) -> list[Start]:
    """In the order in which they are tried."""
    known = engines.known()
    if wish.engine and wish.engine not in known:
        raise UsageError(say("--engine: {name!r} is not one of {known:list}", name=wish.engine, known=known))
    kinds = [known[wish.engine]] if wish.engine else list(known.values())
    if found := [start for kind in kinds if (start := next(_starts(examiner, kind, wish.model), None))]:
        return found
    titles = [kind.title for kind in kinds]
    try:
        raise NoPlan(rules.NO_ENGINE(titles=titles, python=examiner.facts().get(Packages).python))
    except Unknown as reason:
        raise NoPlan(rules.NO_ENGINE(case="unread", titles=titles, reason=reason)) from None


def _starts(examiner: Examiner, kind: EngineKind, model: str) -> Iterator[Start]:
    speller = importlib.import_module(kind.module).ENGINE.speller
    named = examiner.first.request.python
    for python in ([named] if named else [None, "python3"]) if speller else []:
        words = speller.start(python, model)
        facts = examiner.facts(words)
        program, packages = facts.find(Program), facts.find(Packages)
        if program and program.path and packages and packages.version(kind.name):
            yield Start(kind, speller, words, facts)


def require_model(examiner: Examiner, start: Start, named: str) -> None:
    """Raises UnreadModel, in the words of the check that reads the model."""
    try:
        start.facts.get(Model)
        weights = start.facts.get(Weights)
        if weights.size and not lacks_a_shard(weights.shards):
            return
        reason = say("its weights have no size that can be read")
    except (Unknown, Skip) as error:
        reason = str(error)
    said = [each for each in examiner.report(start.words, Filter(only=READ_BY)).findings if each.status != "pass"]
    worst = min(said, key=lambda each: STATUSES.index(each.status), default=None)
    if worst:
        needs = say("A plan downloads nothing, and needs a folder with the model's config.json and weights")
        reason = say("{message}. {fix}", message=worst.message, fix=worst.fix or needs)
    raise UnreadModel(say("cannot read the model {model}: {reason}", model=named, reason=reason))


def layouts(start: Start, wish: Wish, cards: FreeCards) -> Layouts:
    facts = start.facts
    engine, context, model = facts.get(Engine), facts.get(Context), facts.get(Model)
    total = min(card.total or 0 for card in cards.free)
    rule = engine.memory_rule(context, total)
    # The command states its share, so that it does not depend on a default which we can only estimate.
    share = min(USUAL_SHARE, math.floor(round(100 * rule.fraction, 6))) / 100
    workload = Workload(
        model=model,
        weights=facts.get(Weights).size,
        rule=rule._replace(fraction=share, certain=True),
        sizer=engine.sizer(context),
        length=_length(model, facts.get(ModelUse), wish.length),
        requests=wish.requests,
    )
    held = max(card.used or 0 for card in cards.free)
    hardware = Hardware(
        total=total, held=held, cards=len(cards.free), nodes=wish.nodes, hidden=cards.vendor.hidden_memory
    )
    spans = context.layout.spreads_by != "ray"
    return Layouts(workload, hardware, may_shorten=wish.length is None, replicas_span_nodes=spans)


def counts_cache(workload: Workload) -> bool:
    return cache_of(workload.model, workload.rule.cache, tp=1) is not None


def _length(model: Model, use: ModelUse, asked: int | None) -> int:
    bounds, most = model.lengths(), model.longest(use.length_rule)
    if asked and most and asked > most:
        raise NoPlan(rules.TOO_LONG(length=asked, most=most))
    if asked:
        return asked
    if not bounds:
        raise NoPlan(rules.NO_LENGTH())
    return min(bounds[0], most or bounds[0])
