"""Which prefill and decode servers go together, and in what they differ. `check` and `compare` both ask here."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence

from mxpreflight.launch.company.terms import Handover, Relation, Term
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

RELATIONS: dict[Relation, Callable[[int, int], bool]] = {
    "equal": lambda prefill, decode: decode == prefill,
    "multiple": lambda prefill, decode: decode % prefill == 0,
    "multiple-or-divisor": lambda prefill, decode: decode % prefill == 0 or prefill % decode == 0,
    "at-most": lambda prefill, decode: decode <= prefill,
}
MODEL_TERMS = ("model", "model-name", "weights")
NO_ROLES = say("no setting or router says that these two work together")
HAS_PARTNER = say("one of them has a partner that matches, and the other's may run elsewhere")


class Party(NamedTuple):
    """Servers that are alike in all that must match."""

    names: tuple[str, ...]
    engine: str
    handover: Handover
    doubt: str | None = None  # why its settings may be other than they seem


class Pairing(NamedTuple):
    prefill: Party
    decode: Party
    troubles: tuple[Trouble, ...]
    compared: tuple[str, ...]  # the terms that are known on both sides

    def named(self, fold: Callable[[Sequence[str]], str]) -> list[Trouble]:
        """The troubles, with the servers of both sides."""
        case = "" if _has_roles(self) else "no-roles"
        prefill, decode = fold(self.prefill.names), fold(self.decode.names)
        return [trouble.but(case=case, prefill=prefill, decode=decode) for trouble in self.troubles]


def pairings(parties: Sequence[Party]) -> list[Pairing]:
    """Each server with the partner that suits it best. Two models, each with its own pair, are no trouble."""
    merged = _alike_as_one(parties)
    possible = [_pairing(*both) for both in itertools.permutations(merged, 2) if _may_pair(*both)]
    possible += [_pairing(each, each) for each in merged if len(each.names) > 1 and not each.handover.role]
    sound = [each for each in possible if not each.troubles]
    matched = {party.names for each in sound for party in (each.prefill, each.decode)}
    found, told = list(sound), set(matched)
    for each in sorted(possible, key=_distance):
        names = {each.prefill.names, each.decode.names}
        if not names <= told:
            told |= names
            found.append(_doubted(each, HAS_PARTNER) if names & matched else each)
    return found


def _alike_as_one(parties: Sequence[Party]) -> list[Party]:
    groups: dict[str, list[Party]] = {}
    for party in parties:
        terms = {name: term._replace(given=True) for name, term in party.handover.terms.items()}
        handover = party.handover._replace(terms=terms, address=None, bootstrap=None)
        groups.setdefault(repr((party.engine, handover, party.doubt)), []).append(party)
    return [_as_one(alike) for alike in groups.values()]


def _as_one(alike: Sequence[Party]) -> Party:
    """A value counts as a default only where it is one on all of them."""
    first = alike[0]
    terms = {
        name: term._replace(given=any(each.handover.terms[name].given for each in alike))
        for name, term in first.handover.terms.items()
    }
    names = tuple(name for each in alike for name in each.names)
    return first._replace(names=names, handover=first.handover._replace(terms=terms))


def _may_pair(prefill: Party, decode: Party) -> bool:
    return prefill.handover.role != "decode" and decode.handover.role != "prefill"


def _distance(pairing: Pairing) -> tuple[bool, bool, int]:
    other_model = any(trouble.code in MODEL_TERMS for trouble in pairing.troubles)
    return other_model, not _has_roles(pairing), len(pairing.troubles)


def _has_roles(pairing: Pairing) -> bool:
    return bool(pairing.prefill.handover.role and pairing.decode.handover.role)


def _doubted(pairing: Pairing, doubt: str | None) -> Pairing:
    return pairing._replace(troubles=tuple(each.but(doubt=each.doubt or doubt) for each in pairing.troubles))


def _pairing(prefill: Party, decode: Party) -> Pairing:
    ours, theirs = prefill.handover.terms, decode.handover.terms
    known = [name for name in ours if name in theirs and None not in (ours[name].value, theirs[name].value)]
    differences = {name: _difference(name, ours[name], theirs[name]) for name in known}
    troubles = [trouble for trouble in differences.values() if trouble]
    if of_model := [trouble for trouble in troubles if _is_other_model(trouble, known)]:
        troubles = [_with_names(of_model[0], ours, theirs)]  # any other difference merely follows
    else:  # one model under two names, which only some transports mind
        troubles = [trouble for trouble in troubles if trouble.code != "model-name" or not trouble.doubt]
    if transport := list(_transport(prefill, decode)):
        troubles = [*(each for each in troubles if each.code in MODEL_TERMS), *transport]
    found = Pairing(prefill, decode, tuple(troubles), tuple(known))
    return _doubted(found, prefill.doubt or decode.doubt or (None if _has_roles(found) else NO_ROLES))


def _with_names(trouble: Trouble, ours: Mapping[str, Term], theirs: Mapping[str, Term]) -> Trouble:
    """A shape alone does not say which model it is."""
    names = [terms["model-name"].value if "model-name" in terms else None for terms in (ours, theirs)]
    if trouble.code != "model" or None in names:
        return trouble
    return trouble.but(
        ours=say("{model} ({shape})", model=names[0], shape=ours["model"].value),
        theirs=say("{model} ({shape})", model=names[1], shape=theirs["model"].value),
    )


def _is_other_model(trouble: Trouble, known: Sequence[str]) -> bool:
    """The names speak only where the files do not."""
    if trouble.code == "model-name":
        return "model" not in known
    return trouble.code == "model"


def _difference(name: str, prefill: Term, decode: Term) -> Trouble | None:
    ours, theirs = prefill.value, decode.value
    if isinstance(ours, int) and isinstance(theirs, int) and min(ours, theirs) > 0:
        agree = RELATIONS[decode.relation](ours, theirs)
    else:
        agree = ours == theirs
    if agree:
        return None
    remedy = "" if decode.relation == "equal" else decode.relation
    doubt = decode.doubt or prefill.doubt
    trouble = Trouble(name, subject=name, doubt=doubt, remedy=remedy, setting=decode.setting)
    return trouble.but(wanted=ours, ours=_shown(prefill), theirs=_shown(decode))


def _shown(term: Term) -> object:
    return term.value if term.given else say("{value} (by default)", value=term.value)


def _transport(prefill: Party, decode: Party) -> Iterator[Trouble]:
    ours, theirs = prefill.handover, decode.handover
    trouble = Trouble("transport", subject="transport", doubt=ours.transport_doubt or theirs.transport_doubt)
    if prefill.engine != decode.engine:
        doubt = say("each may have a partner elsewhere")
        yield trouble.but(doubt=doubt, setting=say("the engine"), ours=prefill.engine, theirs=decode.engine)
    elif ours.transports and theirs.transports and not set(ours.transports) & set(theirs.transports):
        yield trouble.but(
            setting=say("the transport"), ours=" + ".join(ours.transports), theirs=" + ".join(theirs.transports)
        )
