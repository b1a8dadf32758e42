"""Plans in words."""

from collections.abc import Iterator, Mapping

from mxpreflight.messages import say, translated
from mxpreflight.reports.commands import command_lines
from mxpreflight.reports.page import BOLD, Page
from mxpreflight.reports.planned import Plan, Plans

NAME_WIDTH = len("KV cache")


def title(number: int, plan: Plan) -> str:
    if len(plan.aims) > 1:
        return say("Plan {number}: the fewest cards and the most cache", number=number)
    if "fewest-cards" in plan.aims:
        return say("Plan {number}: the fewest cards", number=number)
    return say("Plan {number}: the most cache", number=number)


def rows(plan: Plan) -> Iterator[tuple[str, str]]:
    least, most = plan.kv_tokens_range
    tokens = say("about {tokens:,} tokens ({least:,} to {most:,})", tokens=plan.kv_tokens, least=least, most=most)
    held = say("about {count:plural request} of {length:,} tokens at once", count=plan.requests, length=plan.length)
    yield from ((say("cards"), _cards(plan)), (say("KV cache"), tokens), (say("holds"), held))


def _cards(plan: Plan) -> str:
    nodes = len(plan.commands)
    values = {"cards": plan.cards, "nodes": nodes, "sizes": named_sizes(plan.sizes), "numbers": plan.card_numbers}
    if nodes > 1:
        return say("{cards} on {nodes} nodes ({sizes}): {numbers:choose card|cards} {numbers:join ,} of each", **values)
    return say("{cards} ({sizes}): {numbers:choose card|cards} {numbers:join ,}", **values)


def by_node(plan: Plan, language: str) -> Iterator[list[str]]:
    """The lines of each command, under a comment that names its node where there are several."""
    for rank, command in enumerate(plan.commands):
        place = say("On node {rank}", rank=rank) if rank else say("On this node, which is node 0")
        comment = [f"# {translated(place, language)}"] if len(plan.commands) > 1 else []
        yield comment + command_lines(command)


def for_table(planned: Plans, page: Page) -> Iterator[list[str]]:
    for number, plan in enumerate(planned.plans, 1):
        lines = [line for name, text in rows(plan) for line in page.lines(text, "  " + page.cell(name, NAME_WIDTH))]
        yield [page.shown(title(number, plan), BOLD), *lines]
        yield from by_node(plan, page.language)
    yield [line for note in planned.notes for line in page.lines(note, "- ")]


def named_sizes(sizes: Mapping[str, int]) -> str:
    """Such as `tp 8, pp 2`."""
    return ", ".join(f"{name.replace('_', ' ')} {size}" for name, size in sizes.items() if size > 1 or name == "tp")
