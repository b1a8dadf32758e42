"""What a revised launch gives up, from the facts of each server before and after."""

from collections.abc import Iterator, Sequence

from mxpreflight.facts import Facts
from mxpreflight.launch.budget import Budget
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.needs import Needs
from mxpreflight.messages import say
from mxpreflight.reports.wording import about
from mxpreflight.suggestion.drafts import key_of
from mxpreflight.suggestion.places import server_name
from mxpreflight.suggestion.revision import Revision


def given_up(revision: Revision, latest: Sequence[Facts]) -> Iterator[str]:
    for after in latest:
        draft = revision.drafts.get(key_of(after))
        if not draft or not draft.is_changed:
            continue
        name = server_name(revision, key_of(after))
        measures = (_length, _cards, _share, _pools, _api_port)
        costs = [cost for measure in measures for cost in measure(draft.first, after)]
        costs += [say("it runs without {settings:join , }", settings=draft.lost)] if draft.lost else []
        yield from (about(name, cost) if name else cost for cost in costs)


def _length(before: Facts, after: Facts) -> Iterator[str]:
    old, new = before.find(ModelUse), after.find(ModelUse)
    if not new or not new.length or new.length < 0 or (old and old.length == new.length):
        return
    model = after.gathered(Model)
    lengths = model.lengths() if model else None
    was = old and (old.length or (lengths and lengths[0]))
    if was and was > new.length:
        yield say("the context length falls from {old} to {new} tokens", old=was, new=new.length)


def _cards(before: Facts, after: Facts) -> Iterator[str]:
    old, new = before.find(Layout), after.find(Layout)
    if old and new and old.cards_in_all != new.cards_in_all:
        yield say("it runs on {new:plural card}, not {old}", old=old.cards_in_all, new=new.cards_in_all)
    if old and new and new.dp < old.dp:
        yield say("the data-parallel size falls from {old} to {new}", old=old.dp, new=new.dp)


def _share(before: Facts, after: Facts) -> Iterator[str]:
    old, new = before.gathered(Budget), after.gathered(Budget)
    if old and new and new.rule.fraction < old.rule.fraction <= 1:
        shares = {"old": old.rule.fraction, "new": new.rule.fraction}
        yield say("the KV cache shrinks, as its share of a card is {new:g}, not {old:g}", **shares)


def _pools(before: Facts, after: Facts) -> Iterator[str]:
    old, new = before.gathered(Needs), after.gathered(Needs)
    if not old or not new:
        return
    left = {pool.name: pool.each * pool.processes for pool in new.pools}
    for pool in old.pools:
        was, now = pool.each * pool.processes, left.get(pool.name, 0)
        if now < was:
            yield say("the {name} pool falls from {old:size} to {new:size}", name=pool.name, old=was, new=now)


def _api_port(before: Facts, after: Facts) -> Iterator[str]:
    needs = [each.gathered(Needs) for each in (before, after)]
    ports = [bind.port for each in needs if each for bind in each.binds if bind.api]
    if len(ports) == 2 and ports[0] != ports[1]:
        yield say("clients must use port {new}, not {old}", old=ports[0], new=ports[1])
