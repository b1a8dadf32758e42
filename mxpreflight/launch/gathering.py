"""From the engine's flags, --require and --pinned to needs."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.packages import Packages
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context, guarded
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.modules import p2p_imports
from mxpreflight.launch.needs import Bind, Endpoint, Feature, Import, Need, Needs, Pool, Transport
from mxpreflight.messages import say
from mxpreflight.request import Request
from mxpreflight.text import GIB
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

T = TypeVar("T")

# Of the parts that engines name to `guarded`. Any other that cannot be read may hide a pool.
PARTS_WITHOUT_POOLS = (  # verbatim
    *("API port", "workers", "files", "disaggregation", "expert parallelism"),
    *("connector ports", "lmcache sharing", "mooncake transport"),
)


@fact
def needs(facts: Facts, invocation: Invocation, request: Request) -> Needs:
    launched = list(guarded("launch", _launched(facts))) if invocation.engine else []
    if any(isinstance(need, Feature) and need.name == "ray" for need in launched):
        launched = [_under_ray(need) for need in launched]
    found = [*_requested(facts, request), *launched]
    troubles = _every(Trouble, found)
    cut_short = [trouble.subject for trouble in troubles if trouble.values.get("cut_short")]
    troubles = tuple(_one_for_each_cause(facts, troubles))
    return Needs(
        launched=bool(invocation.engine),
        imports=tuple(each._replace(certain=False) if each.doubt else each for each in _every(Import, found)),
        pools=_every(Pool, found),
        transports=_every(Transport, found),
        binds=_every(Bind, found),
        services=_every(Endpoint, found),
        features=frozenset(feature.name for feature in _every(Feature, found)),
        faults=tuple(worded("launch.settings", trouble) for trouble in troubles),
        troubles=troubles,
        pools_known=all(part in PARTS_WITHOUT_POOLS for part in cut_short),
    )


def _every(kind: type[T], found: Sequence[Need]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(need for need in found if isinstance(need, kind)))


def _launched(facts: Facts) -> Iterator[Need]:
    yield from facts.get(Engine).needs(facts.get(Context))


def _requested(facts: Facts, request: Request) -> Iterator[Need]:
    for name in request.modules:
        user = f"--require {name}"
        if name == "lmcache-p2p":
            yield from p2p_imports(facts.find(Packages), user)
        else:
            yield Import("mooncake.engine" if name == "mooncake" else name.removeprefix("module:"), user)
    if request.pinned:
        yield Pool(name="requested", title="--pinned", each=request.pinned, processes=1, setting="--pinned", unit=GIB)


def _under_ray(need: Need) -> Need:
    if isinstance(need, Pool):
        return need._replace(least=0, doubt=need.doubt or say("Ray may put the workers on other nodes"))
    return need


def _one_for_each_cause(facts: Facts, troubles: Sequence[Trouble]) -> Iterator[Trouble]:
    """Several parts may stop at one value. Where the layout does too, other checks already say so."""
    reasons = set()
    for trouble in troubles:
        if trouble.code not in ("unread", "unused"):
            yield trouble
            continue
        reason = trouble.values["reason"]
        shared = _shared_reason(facts, reason)
        if (shared or reason) not in reasons:
            reasons.add(shared or reason)
            yield trouble.but(reason=shared, shared=True) if shared else trouble


def _shared_reason(facts: Facts, reason: str) -> str | None:
    """Why the layout is not known, if that is also what `reason` comes from."""
    try:
        facts.get(Layout)
    except (Skip, OSError):
        return None
    except Unknown as error:
        flags = facts.find(Flags)
        every_flag_in_doubt = flags is None or flags.doubt
        return str(error) if every_flag_in_doubt or str(error) == reason else None
    return None
