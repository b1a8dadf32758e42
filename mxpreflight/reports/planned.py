"""The plans of a report."""

from typing import Any

from mxpreflight.messages import ENGLISH, translated
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor


class Plan(NamedTuple):
    """A launch that has passed the checks."""

    aims: tuple[str, ...]  # fewest-cards, most-cache or both
    engine: str
    commands: tuple[tuple[str, ...], ...]  # one for each node, this one first
    card_numbers: tuple[int, ...]  # on each node, as the vendor's tool numbers them
    sizes: dict[str, int]  # tp, pp, dp, attention_dp and ep
    length: int
    kv_tokens: int  # of all replicas together
    kv_tokens_range: tuple[int, int]
    requests: int  # of that length, at once
    port: int | None

    @property
    def cards(self) -> int:
        return len(self.card_numbers) * len(self.commands)

    def document(self) -> dict[str, Any]:
        return {"command": self.commands[0], "cards": self.cards, "nodes": len(self.commands), **self._asdict()}


class Plans(NamedTuple):
    plans: tuple[Plan, ...] = ()  # best first
    notes: tuple[str, ...] = ()  # what they take for granted

    def noting(self, *notes: str) -> "Plans":
        return self._replace(notes=(*notes, *self.notes))

    def cleared(self, redactor: Redactor) -> "Plans":
        plans = [plan._replace(commands=tuple(map(tuple, map(redactor.command, plan.commands)))) for plan in self.plans]
        return Plans(tuple(plans), tuple(map(redactor.message, self.notes)))

    def document(self, language: str = ENGLISH) -> dict[str, Any]:
        notes = [translated(note, language) for note in self.notes]
        return {"plans": [plan.document() for plan in self.plans], "plan_notes": notes}
