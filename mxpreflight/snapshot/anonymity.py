"""--anonymize, for a snapshot and for a report. Neither's verdicts change."""

import functools
import ipaddress
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from mxpreflight.host.replay import Exchange
from mxpreflight.messages import Message, in_every_language
from mxpreflight.redaction import map_strings
from mxpreflight.snapshot import identities
from mxpreflight.snapshot.file import Snapshot
from mxpreflight.snapshot.identities import Identities
from mxpreflight.snapshot.stand_ins import StandIns

T = TypeVar("T")

OUR_OWN_FIELDS = ("command", "check", "rule", "status")  # of a report and its findings


def anonymized_report(report: T, found: Identities) -> T:
    """The report as it was judged, with stand-ins in its texts."""
    changed: T = _in_report(report, StandIns(found))
    return changed


def _in_report(value: Any, stand_ins: StandIns) -> Any:
    if type(value) in (str, Message):
        return in_every_language(stand_ins.text, value)
    if hasattr(value, "_fields"):
        theirs = [name for name in value._fields if name not in OUR_OWN_FIELDS]
        return value._replace(**{name: _in_report(getattr(value, name), stand_ins) for name in theirs})
    if isinstance(value, Mapping):
        return {stand_ins.text(str(key), plain_words=False): _in_report(item, stand_ins) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_in_report(item, stand_ins) for item in value)
    return value


def anonymized(snapshot: Snapshot, verdicts: Callable[[Snapshot], object]) -> tuple[Snapshot, list[str]]:
    """The snapshot with stand-ins, and the names that stay in it because a replay's `verdicts` depend on them.

    A host can be called after its model's type, an interface or a flag's value, and then the two cannot be told apart.
    """
    found, expected = identities.of_snapshot(snapshot), verdicts(snapshot)
    whole = _replaced(snapshot, found)
    if verdicts(whole) == expected:
        return whole, []
    names = [*found.hosts, *found.users]

    def culprits(suspects: list[str]) -> list[str]:
        if verdicts(_replaced(snapshot, found.without(set(names) - set(suspects)))) == expected:
            return []
        half = len(suspects) // 2
        return culprits(suspects[:half]) + culprits(suspects[half:]) if half else suspects

    # A difference that remains with every name in place is no name's doing.
    expected = verdicts(_replaced(snapshot, found.without(names)))
    kept = culprits(names)
    return _replaced(snapshot, found.without(kept)), kept


def _replaced(snapshot: Snapshot, found: Identities) -> Snapshot:
    """Questions are changed as answers are, so that a replay agrees."""
    stand_ins = StandIns(found)
    return snapshot._replace(
        words=map_strings(stand_ins.text, snapshot.words),
        request=snapshot.request._replace(python=map_strings(stand_ins.text, snapshot.request.python)),
        exchanges=[_exchange(exchange, stand_ins) for exchange in snapshot.exchanges],
    )


def _exchange(exchange: Exchange, stand_ins: StandIns) -> Exchange:
    reader, value = exchange["ask"], exchange.get("value")
    path = next((each for each in exchange["of"][:1] if isinstance(each, str)), "")
    carefully = functools.partial(stand_ins.text, plain_words=False)
    kernels = path.startswith(("/proc/", "/sys/"))
    changed: Exchange = map_strings(carefully if kernels else stand_ins.text, exchange) | {"ask": reader}
    if not value:
        return changed
    if reader == "read" and identities.is_systems_own(path):
        changed["value"] = value if path.endswith(".py") else carefully(value)
    elif reader == "listening":
        changed["value"] = [[_listener(local, stand_ins), user] for local, user in value]
    elif reader == "gid_table":
        changed["value"] = [_gid(slot, stand_ins) for slot in value]
    elif reader == "gid_slot":
        changed["value"] = _gid(value, stand_ins)
    elif reader == "shard_index":
        changed["value"] = {stand_ins.text(shard): needed for shard, needed in value.items()}
    return changed


def _gid(slot: dict[str, Any], stand_ins: StandIns) -> dict[str, Any]:
    other = stand_ins.address(ipaddress.IPv6Address(bytes.fromhex(slot["hex"])))
    return slot | {"hex": other.packed.hex(), "interface": stand_ins.text(slot["interface"])}


def _listener(local: str, stand_ins: StandIns) -> str:
    """An address of /proc/net/tcp, which is in little-endian words."""
    digits, _, port = local.partition(":")
    other = stand_ins.address(ipaddress.ip_address(_swapped(bytes.fromhex(digits))))
    return f"{_swapped(other.packed).hex().upper()}:{port}"


def _swapped(packed: bytes) -> bytes:
    return b"".join(packed[start : start + 4][::-1] for start in range(0, len(packed), 4))
