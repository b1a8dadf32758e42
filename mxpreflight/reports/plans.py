"""Plans in words."""

import textwrap
from collections.abc import Iterator, Mapping

from mxpreflight.messages import plural
from mxpreflight.reports.commands import WIDTH, command_lines
from mxpreflight.reports.planned import Plan, Plans
from mxpreflight.reports.wording import printable

AIMS = {"fewest-cards": "the fewest cards", "most-cache": "the most cache"}


def title(plan: Plan) -> str:
    return " and ".join(AIMS[aim] for aim in plan.aims)


def rows(plan: Plan) -> Iterator[tuple[str, str]]:
    nodes, (least, most) = len(plan.commands), plan.kv_tokens_range
    sizes = named_sizes(plan.sizes)
    numbers = f"{'card' if len(plan.card_numbers) == 1 else 'cards'} {','.join(map(str, plan.card_numbers))}"
    spread = f" on {nodes} nodes" if nodes > 1 else ""
    yield "cards", f"{plan.cards}{spread} ({sizes}): {numbers}{' of each' if spread else ''}"
    yield "KV cache", f"about {plan.kv_tokens:,} tokens ({least:,} to {most:,})"
    yield "holds", f"about {plural(plan.requests, 'request')} of {plan.length:,} tokens at once"


def by_node(plan: Plan) -> Iterator[list[str]]:
    """The lines of each command, under a comment that names its node where there are several."""
    for rank, command in enumerate(plan.commands):
        place = f"# On node {rank}" if rank else "# On this node, which is node 0"
        yield [place, *command_lines(command)] if len(plan.commands) > 1 else command_lines(command)


def for_table(planned: Plans) -> str:
    """Each paragraph follows an empty line."""
    paragraphs = []
    for number, plan in enumerate(planned.plans, 1):
        lines = [_wrapped(text, f"  {name:<10}") for name, text in rows(plan)]
        paragraphs += [[f"Plan {number}: {title(plan)}", *lines], *by_node(plan)]
    paragraphs += [[_wrapped(note, "- ") for note in planned.notes]] if planned.notes else []
    return "".join("\n" + "\n".join(lines) + "\n" for lines in paragraphs)


def named_sizes(sizes: Mapping[str, int]) -> str:
    """Such as `tp 8, pp 2`."""
    return ", ".join(f"{name.replace('_', ' ')} {size}" for name, size in sizes.items() if size > 1 or name == "tp")


def _wrapped(text: str, head: str) -> str:
    indent = " " * len(head)
    return textwrap.fill(printable(text), WIDTH, initial_indent=head, subsequent_indent=indent, break_on_hyphens=False)
