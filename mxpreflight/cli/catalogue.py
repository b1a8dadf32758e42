"""`list`."""

import json
import sys
import textwrap
from collections.abc import Sequence
from typing import Any

from mxpreflight import verdicts, witnesses
from mxpreflight.cli import output
from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.cluster import CATALOGUE
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.inspection.rules import CATALOGUE as OF_INSPECT
from mxpreflight.messages import outline
from mxpreflight.plan.rules import CATALOGUE as OF_PLAN
from mxpreflight.records import NamedTuple
from mxpreflight.reports.wording import printable
from mxpreflight.run import plugins
from mxpreflight.run.selection import TABLE_OF_AREA, area, in_report_order, suggestion
from mxpreflight.verdicts import Rule

GROUNDS = {
    "engine": "the engine's own word: it refused the launch in a dry run",
    "source": "upstream source. It fails only where a witness is found, in the installed files or in their release",
    "installed": "what it reads in the installed files",
    "sum": "arithmetic. It fails only when every flag is known to be counted, or to have no bearing",
    "measured": "what it sees on this machine",
}
VERDICTS = {"fail": "Fails", "warn": "Warns", "unknown": "Is unknown", "skip": "Skips"}


class Article(NamedTuple):
    id: str
    summary: str
    explanation: list[str]
    rules: Sequence[Rule] = ()


def checks(loaded: plugins.Plugins) -> list[Article]:
    articles = [
        Article(
            check.id,
            check.explanation[0],
            [*check.explanation[1:], *["Runs only with `--deep`."] * check.deep],
            _rules_of(check.id),
        )
        for check in in_report_order(loaded.checks)
    ]
    others = CATALOGUE | OF_PLAN | OF_INSPECT
    articles += [Article(id, summary, [more], _rules_of(id)) for id, (summary, more) in others.items()]
    areas = list(dict.fromkeys(area(article.id) for article in articles))
    return sorted(articles, key=lambda article: areas.index(area(article.id)))


def _rules_of(check: str) -> list[Rule]:
    own = [rule for rule in verdicts.registered.values() if rule.check == check and rule.status in ("fail", "warn")]
    return sorted(own, key=lambda rule: (rule.status, rule.name))


def rows(loaded: plugins.Plugins, name: str) -> list[Article]:
    """The known issues, or the log signatures."""
    return [
        Article(
            f"{name}.{row['id']}",
            row["message"],
            [f"{key.title()}: {row[key]}" for key in ("fix", "source") if key in row] + _seen(f"{name}.{row['id']}"),
        )
        for row in loaded.tables.rows(TABLE_OF_AREA[name])
    ]


def _of_rule(rule: Rule) -> Article:
    explanation = [f"Or: {outline(message)}" for message in list(rule.messages.values())[1:]]
    explanation += [f"Fix: {fix}" for fix in dict.fromkeys(map(outline, rule.fixes.values())) if fix]
    explanation += [f"Container flag: {outline(flag)}" for flag in rule.flags]
    return Article(rule.id, _objection(rule), [*explanation, *_ground(rule)])


def _objection(rule: Rule) -> str:
    return f"{VERDICTS[rule.status]}: {outline(next(iter(rule.messages.values())))}"


def _ground(rule: Rule) -> list[str]:
    return [f"Ground: {GROUNDS[rule.ground]}.", *_seen(rule.id)] if rule.ground else []


def _seen(rule: str) -> list[str]:
    return [
        f"Witness: {' or '.join(map(repr, each.texts))} in {' or '.join(each.files)}, "
        f"{each.package or each.source} {each.releases}"
        for each in witnesses.of_rule(rule)
    ]


def _document(article: Article) -> dict[str, Any]:
    rules = [verdicts.registered[article.id]] if article.id in verdicts.registered else article.rules
    described = [
        {"id": rule.id, "status": rule.status, "ground": rule.ground}
        | {"witnesses": [_witness_document(each) for each in witnesses.of_rule(rule.id)]}
        for rule in rules
    ]
    return article._asdict() | {"rules": described}


def _witness_document(witness: witnesses.Witness) -> dict[str, Any]:
    where = {"software": witness.package or witness.source, "files": witness.files}
    return where | {"texts": witness.texts, "releases": witness.releases}


def markdown(articles: list[Article]) -> str:
    """The page docs/checks.md."""
    page, heading = ["# The checks", "The output of `mxpreflight list --format markdown`."], None
    for article in articles:
        if heading != (heading := area(article.id)):
            page.append(f"## {heading}")
        page += [f"### `{article.id}`", article.summary, *article.explanation]
        named = [f"`{rule.name}` ({rule.ground or 'warns'})" for rule in article.rules]
        page += [f"Rules: {', '.join(named)}."] if named else []
    return "\n\n".join(page) + "\n"


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    return textwrap.fill(
        printable(text),
        80,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )


def _in_full(article: Article) -> str:
    paragraphs = [_wrapped(text) for text in (article.id, article.summary, *article.explanation)]
    for rule in article.rules:
        lines = [_wrapped(text, "  ", "    ") for text in (_objection(rule), *_ground(rule))]
        paragraphs.append("\n".join([rule.id, *lines]))
    return "\n\n".join(paragraphs) + "\n"


def _index(articles: list[Article]) -> str:
    column = min(max(len(article.id) for article in articles) + 2, 32)
    lines = (f"{article.id + '  ':<{column}}{article.summary}" for article in articles)
    return "".join(_wrapped(line, rest=" " * column) + "\n" for line in lines)


def run(options: Options) -> int:
    loaded = plugins.load(options.plugins, Deadline.after(options.seconds))
    for problem in loaded.problems:
        complain(problem.message)
    if len(options.operands) > 1:
        raise UsageError("`list` takes one area, check or rule")
    wanted = options.operands[0].lower().partition(":")[0] if options.operands else None
    articles = checks(loaded) + (rows(loaded, area(wanted)) if wanted and area(wanted) in TABLE_OF_AREA else [])
    chosen = [article for article in articles if wanted in (None, article.id, area(article.id))]
    if wanted in verdicts.registered:
        chosen = [_of_rule(verdicts.registered[wanted])]
    if not chosen:
        ids = [*(article.id for article in articles), *verdicts.registered]
        raise UsageError(f"there is no check, rule or area {wanted}{suggestion(wanted or '', ids)}")
    if options.format == "json":
        text = json.dumps([_document(article) for article in chosen], indent=2) + "\n"
    elif options.format == "markdown":
        text = markdown(chosen)
    else:
        text = _in_full(chosen[0]) if chosen[0].id == wanted else _index(chosen)
    output.show(text, sys.stdout)
    return 0
