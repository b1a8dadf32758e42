"""One server of a command, as the others see it."""

from collections.abc import Sequence
from typing import TypeVar

from mxpreflight.facts import Facts
from mxpreflight.invocation import Invocation
from mxpreflight.launch.company.handover import sharing_doubt
from mxpreflight.launch.needs import Bind, Needs
from mxpreflight.records import NamedTuple

T = TypeVar("T")


class Member(NamedTuple):
    name: str
    position: int  # among the command's servers
    facts: Facts

    @property
    def invocation(self) -> Invocation:
        return self.facts.get(Invocation)

    @property
    def binds(self) -> tuple[Bind, ...]:
        needs = self.find(Needs)
        return tuple(bind for bind in needs.binds if bind.port) if needs else ()

    def find(self, kind: type[T]) -> T | None:
        """This server's own fact, or None where it is unknown or does not apply."""
        return self.facts.find(kind)

    def runs_beside(self, other: "Member") -> bool:
        return other.position in self.invocation.at_once

    def setting_doubt(self, setting: str = "") -> str | None:
        """Why a flag, or else a variable, may have another value when the server starts, or meet no other server."""
        doubts = self.invocation.doubts
        of_variable = doubts.get("environment") if setting.isupper() else None
        return doubts.get("arguments") or of_variable or self.invocation.beside_doubt

    def sum_doubt(self, check: str) -> str | None:
        """Why something in this launch may move the sum that the check makes."""
        from mxpreflight.launch import bearing

        doubts = self.invocation.doubts
        of_command = doubts.get("arguments") or doubts.get("environment") or self.invocation.beside_doubt
        return of_command or bearing.doubt(check, self.facts)

    def share_doubt(self) -> str | None:
        """Why it may not keep its whole share of each card."""
        return self.sum_doubt("model.fit") or sharing_doubt(self.facts)


def crowds(members: Sequence[Member]) -> list[tuple[Member, ...]]:
    """The largest sets that run at one moment. Each is met as its last server starts."""
    at_starts = [
        (*(earlier for earlier in members[:index] if member.runs_beside(earlier)), member)
        for index, member in enumerate(members)
    ]
    return [each for each in at_starts if len(each) > 1 and not any(set(each) < set(other) for other in at_starts)]
