"""Our NamedTuple against the real one, as which released programs know our facts."""

import copy
import pickle
import typing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight import records
from mxpreflight.api import Change


class Ours(records.NamedTuple):
    """A card."""

    index: int
    name: str
    used: int = 0

    @property
    def label(self):
        return f"{self.index} {self.name}"


class Real(typing.NamedTuple):
    index: int
    name: str
    used: int = 0


def outcome(work):
    try:
        return tuple(work())
    except (TypeError, ValueError):  # 3.13 changed which of them `_replace` raises
        return "refused"


NAMED = st.dictionaries(st.sampled_from([*Real._fields, "other"]), st.integers())


@given(st.lists(st.integers(), max_size=4), NAMED)
def test_it_takes_and_refuses_the_same_arguments(values, named):
    assert outcome(lambda: Ours(*values, **named)) == outcome(lambda: Real(*values, **named))
    assert outcome(lambda: Ours(1, "a")._replace(**named)) == outcome(lambda: Real(1, "a")._replace(**named))


def test_it_has_the_same_members():
    ours, real = Ours(1, "a"), Real(1, "a")
    for member in ("_fields", "_field_defaults", "__match_args__", "__annotations__"):
        assert getattr(Ours, member) == getattr(Real, member)
    assert (ours, hash(ours), ours._asdict(), ours.index) == (real, hash(real), real._asdict(), 1)
    assert repr(ours) == repr(real).replace("Real", "Ours")
    assert (Ours.__doc__, ours.label, Ours._make([1, "a", 0])) == ("A card.", "1 a", ours)


def test_it_is_frozen_and_can_be_copied():
    with pytest.raises(AttributeError):
        Ours(1, "a").used = 2
    with pytest.raises(AttributeError):
        Ours(1, "a").other = 2
    change = Change("--port", "1")
    assert [(type(each), each) for each in (copy.deepcopy(change), pickle.loads(pickle.dumps(change)))] == [
        (Change, change)
    ] * 2


def test_a_subclass_keeps_the_fields():
    class Wider(Ours):
        extra: int = 5

    assert (Wider(1, "a")._replace(used=2), type(Wider(1, "a")._replace(used=2))) == ((1, "a", 2), Wider)
