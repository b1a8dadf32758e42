"""Trials of the imports of the server's modules."""

from collections.abc import Iterator

from mxpreflight.deep import Trial
from mxpreflight.deep.bench import TORCH_MEMORY, Bench, Role, side_by_side
from mxpreflight.deep.cards import Deck, usable
from mxpreflight.deep.endings import Ended
from mxpreflight.deep.troubles import in_words
from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.modules import Module, Modules
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

IMPORTS_PER_CARD = 2  # an import may make a context; on one MetaX card, four processes have hung and two have not


class Seats(NamedTuple):
    """Where a process that may make a context can run: each entry leaves one good card visible."""

    envs: list[dict[str, str]]
    deck: Deck | None = None
    hidden: bool = False  # there are cards, but none may be touched; without them a failure proves nothing

    def weighed(self, ended: Ended) -> Ended:
        """What an ending that was no success is worth here."""
        return ended.inconclusive("no-free-card") if self.hidden else ended


@fact
def seats(facts: Facts, vendor: Vendor | None, deck: Deck | None) -> Seats:
    if deck and (cards := usable(facts, deck)):
        return Seats([deck.showing([card]) for card in cards], deck)
    return Seats([dict.fromkeys(vendor.visibility, "")], hidden=True) if vendor else Seats([{}])


def imports(modules: Modules, bench: Bench, packages: Packages, facts: Facts) -> Iterator[Trial]:
    wanted = [module for module in modules.modules if module.user or module.release]
    if not wanted:
        raise Skip(say("no module is needed, and no optional one is installed"))
    seats = facts.get(Seats)

    def attempt(position: int) -> Ended:
        arguments = {"module": wanted[position].name, "after": "torch" if packages.module("torch") else None}
        role = Role(seats.envs[position % len(seats.envs)])
        return bench.run("import_module", arguments, [role], python=packages.python, steps=1)

    most = IMPORTS_PER_CARD * len(seats.envs) if seats.deck else len(wanted)
    endings = side_by_side(attempt, range(len(wanted)), min(most, bench.room_for(1, TORCH_MEMORY // 2)))
    for module, ended in zip(wanted, endings, strict=True):
        yield _import(module, ended, seats, bench, packages.python)
    reasons = (record.get("fallback") for ended in endings for record in ended.outcome.records)
    if reason := next(filter(None, reasons), None):
        foreseen = any(module.trouble for module in wanted if module.name.startswith("lmcache"))
        words = reason if isinstance(reason, str) else in_words(reason)  # an older snapshot holds the words
        yield _fallback(words, seats, foreseen=foreseen)


def _import(module: Module, ended: Ended, seats: Seats, bench: Bench, python: str) -> Trial:
    name = module.name
    if ended.worked:
        return Trial(name, "worked", say("{module} imports", module=name), needed=not module.doubt, setting=name)
    doubt = module.doubt or bench.doubt()
    if "circular" in ended.error:  # Python's word
        doubt = say("a cycle may open in the order in which the server imports")
    if doubt and module.trouble and ended.ending == "refused":  # reading the files has given that warning
        account = say("as foreseen, importing {module} failed: {error}", module=name, error=ended.error)
        return Trial(name, "left alone", account, needed=False)  # verbatim
    if ended.ending == "hung":  # a slow disk looks the same
        ended = ended.inconclusive("slow")
    return seats.weighed(ended).trial(
        name, doubt=doubt, setting=name, attempt=_importing(name), module=name, python=python
    )


def _importing(module: str) -> str:
    return say("importing {module}", module=module)


def _fallback(reason: str, seats: Seats, *, foreseen: bool) -> Trial:
    subject = "lmcache operators"  # verbatim
    if foreseen:
        account = say("as foreseen, LMCache does not use its native operators: {reason}", reason=reason)
        return Trial(subject, "left alone", account)  # verbatim
    if seats.hidden:
        trouble = Trouble("no-free-card", subject=subject, attempt=_importing("lmcache.c_ops"))
        return Trial(subject, "unclear", "", needed=False, details=(reason,), trouble=trouble)
    trouble = Trouble("lmcache-fell-back", subject=subject, reason=reason)
    return Trial(subject, "fell back", "", needed=False, trouble=trouble)  # verbatim
