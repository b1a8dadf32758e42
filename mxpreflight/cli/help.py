"""--help."""

from collections.abc import Iterator, Mapping

from mxpreflight.messages import say
from mxpreflight.reports.page import Page, as_text


def text(usage: str, job: str, options: Mapping[str, str], commands: Mapping[str, str], language: str) -> str:
    page = Page(language)
    return as_text(
        [
            page.lines(say("usage: {usage}", usage=usage)),
            page.lines(say("{sentence}.", sentence=job)),
            [page.shown(say("options:")), *_entries(options, 20, page)],
            [page.shown(say("commands:")), *_entries(commands, 8, page)],
            page.lines(say("Every option can also be set as MXPREFLIGHT_<NAME>; commas separate values.")),
        ]
    )


def _entries(meanings: Mapping[str, str], width: int, page: Page) -> Iterator[str]:
    for name, meaning in meanings.items():
        if len(name) > width:
            yield f"  {name}"
        yield from page.lines(meaning, "  " + page.cell(name if len(name) <= width else "", width))
