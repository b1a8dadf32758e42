"""Writing the command of each node of a candidate."""

import functools
import shlex
from collections.abc import Mapping, Sequence

from mxpreflight.findings import Change
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.outline import NodeCommand, Outline
from mxpreflight.launch.sizing.search import Workload
from mxpreflight.plan.basis import Start
from mxpreflight.plan.cards import FreeCards
from mxpreflight.plan.fabric import Fabric, free_port
from mxpreflight.plan.layouts import Candidate
from mxpreflight.records import NamedTuple
from mxpreflight.suggestion.arguments import Arguments


class Writer(NamedTuple):
    start: Start
    workload: Workload
    cards: FreeCards
    candidate: Candidate
    fabric: Fabric | None  # None on one node
    changes: tuple[Change, ...] = ()  # that the checks asked for

    @property
    def cards_on_a_node(self) -> int:
        return self.candidate.fit.sizes.cards // self.candidate.nodes

    def own_part(self, rank: int, first_address: str | None) -> NodeCommand:
        """What the engine adds."""
        facts = self.start.facts
        outline = Outline(
            sizes=self.candidate.fit.sizes,
            requests=self.workload.requests,
            nodes=self.candidate.nodes,
            rank=rank,
            first_address=first_address,
            free_port=functools.partial(free_port, facts.get(Host)),
        )
        return self.start.speller.command(facts.get(Context), outline)

    def words(self, rank: int, *, first_address: str | None, own_address: str | None) -> tuple[str, ...]:
        """Raises Impossible where the release lacks a flag."""
        part = self.own_part(rank, first_address)
        variables = self.cards.variables(self.cards.take(self.cards_on_a_node))
        if self.fabric:
            variables |= self.fabric.variables | dict.fromkeys(self.fabric.address_variables, own_address)
        server = part.instead or self._server(part.flags)
        if part.before:
            server = ("sh", "-c", f'{shlex.join(part.before)} && exec "$@"', "sh", *server)
        return (*self._env({**variables, **part.variables}), *server)

    def sizing(self) -> dict[str, str | None]:
        """The flags that the arithmetic chose."""
        fit, use = self.candidate.fit, self.start.facts.get(ModelUse)
        found = self.workload.sizer.flags(fit.sizes)
        return found | {use.length_flag: str(fit.length), self.workload.rule.flag: f"{fit.share:g}"}

    def _server(self, flags: Sequence[str]) -> tuple[str, ...]:
        facts = self.start.facts
        own = facts.get(Invocation).arguments
        arguments = Arguments(own, facts.get(Flags))
        # tp is always stated, and other sizes where they count.
        _, *other_sizes = self.workload.sizer.flags(self.candidate.fit.sizes)
        for flag, value in self.sizing().items():
            if value != "1" or flag not in other_sizes:
                arguments.make(Change(flag, value))
        arguments.words += flags
        for change in self.changes:
            if change.name.startswith("-"):
                arguments.make(change)
        return (*self.start.words[: -len(own)], *arguments.words)

    def _env(self, planned: Mapping[str, str | None]) -> list[str]:
        inherited, variables = self.start.facts.get(Invocation).env.known(), dict(planned)
        for change in (each for each in self.changes if not each.name.startswith("-")):
            if change.instead_of:
                variables |= {change.instead_of: None, change.name: change.value or inherited.get(change.instead_of)}
            else:
                variables[change.name] = change.value
        removed = [name for name, value in variables.items() if value is None and name in inherited]
        words = [word for name in removed for word in ("-u", name)]
        words += [f"{name}={value}" for name, value in variables.items() if value is not None]
        return ["env", *words] if words else []
