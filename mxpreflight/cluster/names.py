"""Names of nodes, and sets of them in the folded form that Slurm and ClusterShell read."""

import functools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from mxpreflight.messages import listed, say

MOST_RANGES = 40


def fold(names: Iterable[str]) -> str:
    """`gpu[01-03,07],head`. A list too long for a message ends in `and 5 more`."""
    return _fold(frozenset(names))


@functools.lru_cache(maxsize=64)  # most findings name the same few sets
def _fold(names: frozenset[str]) -> str:
    alike: dict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for name in names:
        parts = re.split(r"([0-9]{1,18})", name)
        alike[tuple(parts[::2])].append(parts)
    rows: dict[tuple[str, str], list[str]] = defaultdict(list)
    for members in alike.values():
        # Of the numbers in a name such as rack2-gpu07.dc1, the one that varies most.
        places = range(len(members[0]) - 2, 0, -2)
        at = max(places, key=lambda place: len({parts[place] for parts in members}), default=0)
        for parts in members if at else ():
            rows["".join(parts[:at]), "".join(parts[at + 1 :])].append(parts[at])
    unnumbered = [parts[0] for parts in alike if len(parts) == 1]
    numbered = [_ranges(before, numbers, after) for (before, after), numbers in rows.items()]
    return _joined(sorted([*unnumbered, *numbered]))


def _ranges(before: str, numbers: list[str], after: str) -> str:
    if len(numbers) == 1:
        return before + numbers[0] + after
    runs: list[list[str]] = []
    for number in sorted(numbers, key=lambda number: (len(number), number)):
        if runs and number == str(int(runs[-1][1]) + 1).zfill(len(runs[-1][0])) and _same_padding(runs[-1][0], number):
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = [first if first == last else f"{first}-{last}" for first, last in runs]
    return say("{before}[{ranges}]{after}", before=before, ranges=_joined(spans), after=after)


def _same_padding(first: str, last: str) -> bool:
    return len(first) == len(last) or first == str(int(first))


def _joined(parts: list[str]) -> str:
    if len(parts) > MOST_RANGES:
        return say("{nodes:join ,} and {count} more", nodes=parts[:MOST_RANGES], count=len(parts) - MOST_RANGES)
    return say("{nodes:join ,}", nodes=parts)


def of_nodes(names: Iterable[str], message: str) -> str:
    return say("{nodes}: {message}", nodes=fold(names), message=message)


def spread(holders: dict[str, list[str]]) -> str:
    """`8 on gpu[01-03], 4 on gpu04`, from the nodes that have each value."""
    ranked = sorted(holders.items(), key=lambda item: (-len(item[1]), min(item[1])))
    return listed((say("{value} on {holders}", value=value, holders=fold(names)) for value, names in ranked), 5)


def told_apart(names: Sequence[str], origins: Sequence[str]) -> list[str]:
    """Containers often share a host name. Where they came from tells them apart, or else a number does."""
    uses, pairs, seen = Counter(names), Counter(zip(names, origins, strict=True)), Counter[str]()
    unclear = {name for (name, origin), count in pairs.items() if count > 1 or not origin}
    distinct = []
    for name, origin in zip(names, origins, strict=True):
        seen[name] += 1
        distinct.append(name if uses[name] == 1 else f"{name}/{seen[name] if name in unclear else origin}")
    return distinct
