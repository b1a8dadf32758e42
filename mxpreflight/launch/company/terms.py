"""The types of what prefill and decode must agree on, and their form in a report."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

# What the decode server's value must be, against the prefill server's.
Relation = Literal["equal", "multiple", "multiple-or-divisor", "at-most"]

# Each is also a rule of launch.pair and cluster.pair.
TERMS = ("model", "model-name", "weights", "release", "dtype", "cache-dtype", "page-size", "parallel", "declared")
UNCHECKED = say("the engine does not compare this itself")
OTHER_WEIGHTS = say("another quantization of one model can use its cache")


class Term(NamedTuple):
    """Something in which the two sides must agree."""

    setting: str  # as the user would name it
    value: str | int | None  # None: it is not known
    doubt: str | None = None  # why a difference may do no harm
    relation: Relation = "equal"
    given: bool = True  # otherwise the launch leaves out its flag, and the value is the default


class Handover(NamedTuple):
    role: str  # prefill or decode; empty where each request decides
    transports: tuple[str, ...]  # the two sides need one in common
    terms: Mapping[str, Term]  # by the name of the rule that a difference breaks
    transport_doubt: str | None = None
    address: Term | None = None  # at which decode servers connect to it
    bootstrap: int | None = None  # the port that prefill listens on, and that decode uses where a request names none

    def document(self) -> dict[str, Any]:
        """As a report holds it."""
        terms = {name: term._asdict() for name, term in self.terms.items()}
        address = self.address._asdict() if self.address else None
        return self._asdict() | {"transports": list(self.transports), "terms": terms, "address": address}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "Handover":
        """Terms and relations that only a later release knows are left out."""
        terms = {name: term for name in TERMS if (term := _term(document["terms"].get(name)))}
        doubt = document.get("transport_doubt")
        transports = tuple(map(str, document["transports"]))
        return cls(str(document["role"]), transports, terms, doubt and _stored(doubt), _term(document["address"]))


def _term(entry: Mapping[str, Any] | None) -> Term | None:
    if entry is None or entry["relation"] not in get_args(Relation):
        return None
    value, doubt = entry["value"], entry["doubt"]
    value = value if value is None or isinstance(value, int) else str(value)
    given = bool(entry.get("given", True))
    return Term(_stored(entry["setting"]), value, _stored(doubt) if doubt else None, entry["relation"], given)


def _stored(text: object) -> str:
    """A report holds English. What is one of our own texts, word for word, has its translation again."""
    return say(str(text))
