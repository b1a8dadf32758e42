"""Which signatures a line holds."""

import re
from collections.abc import Iterable

from mxpreflight.data import Row
from mxpreflight.logs.signatures import ROLES, Signature
from mxpreflight.records import NamedTuple

TRACEBACK = b"Traceback (most recent call last)"

# Servers can log their users' prompts, and users ask about errors.
PROMPT = re.compile(r"Received request \S+ prompt|Request \S+ details: prompt|(?:Receive|Finish): obj=|Generated resp")
# A common error that a program itself logs as minor was caught: an optional module, a retry.
_MINOR = re.compile(r"\b(?:INFO|DEBUG|WARNING)\b|[a-z]Warning: ")


class Recognition(NamedTuple):
    signature: Signature
    what: str
    start: int  # of the first of its literals, in bytes
    literal: bytes


class Matcher:
    """All signatures at once. Of two rows with one id the first counts, so a site's row replaces ours."""

    def __init__(self, rows: Iterable[Row]) -> None:
        from ahocorasick_rs import BytesAhoCorasick, Implementation, MatchKind

        self.signatures: dict[str, Signature] = {}
        for row in rows:
            self.signatures.setdefault(row["id"], Signature.of(row))
        self._owners: dict[bytes, list[Signature]] = {TRACEBACK: []}
        for signature in self.signatures.values():
            for literal in signature.literals:
                self._owners.setdefault(literal.encode(), []).append(signature)
        self._order = {id: position for position, id in enumerate(self.signatures)}
        self.literals = list(self._owners)
        self.search = BytesAhoCorasick(self.literals, MatchKind.LeftmostLongest, Implementation.DFA)
        self._overlapping = BytesAhoCorasick(self.literals)

    def judge(self, line: str, before: bytes = b"") -> list[Recognition]:
        """What the line means. `before` is the text that leads up to it."""
        starts: dict[int, int] = {}
        for index, start, _ in self._overlapping.find_matches_as_indexes(line.encode(), overlapping=True):
            starts.setdefault(index, start)
        found: dict[str, Recognition] = {}
        for index, start in starts.items():
            literal = self.literals[index]
            for signature in self._owners[literal]:
                if signature.id in found or (what := signature.confirm(line)) is None:
                    continue
                if signature.fits(before, line):
                    found[signature.id] = Recognition(signature, what, start, literal)
        if not found or PROMPT.search(line):
            return []
        ranked = sorted(found.values(), key=lambda m: (ROLES.index(m.signature.role), self._order[m.signature.id]))
        causes = [match for match in ranked if match.signature.role == "cause"]
        if causes:
            return causes
        return [] if ranked[0].signature.role == "general" and is_minor(line, ranked[0].start) else ranked[:1]


def is_minor(line: str, end: int) -> bool:
    """Whether the line's level, ahead of `end`, is below an error."""
    return bool(_MINOR.search(line, 0, end)) and "ERROR" not in line[:end]
