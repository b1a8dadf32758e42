"""`list`."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight import verdicts, witnesses
from mxpreflight.cli import output
from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.cluster import CATALOGUE
from mxpreflight.data.texts import row_text
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.inspection.rules import CATALOGUE as OF_INSPECT
from mxpreflight.messages import ENGLISH, listed, outline, say, translated
from mxpreflight.plan.rules import CATALOGUE as OF_PLAN
from mxpreflight.records import NamedTuple
from mxpreflight.reports.page import Page, as_text
from mxpreflight.rules.known import outlined
from mxpreflight.run import plugins
from mxpreflight.run.selection import TABLE_OF_AREA, area, in_report_order, suggestion
from mxpreflight.verdicts import Rule

GROUNDS = {
    "engine": say("the engine's own word: it refused the launch in a dry run"),
    "source": say(
        "upstream source. It fails only where a witness is found, in the installed files or in their release"
    ),
    "installed": say("what it reads in the installed files"),
    "sum": say("arithmetic. It fails only when every flag is known to be counted, or to have no bearing"),
    "measured": say("what it sees on this machine"),
}
VERDICTS = {
    "fail": say("Fails: {message}"),
    "warn": say("Warns: {message}"),
    "unknown": say("Is unknown: {message}"),
    "skip": say("Skips: {message}"),
}
WIDEST_ID = 30


class Article(NamedTuple):
    id: str
    summary: str
    explanation: list[str]
    rules: Sequence[Rule] = ()


def checks(loaded: plugins.Plugins) -> list[Article]:
    articles = []
    for check in in_report_order(loaded.checks):
        summary, *explanation = map(say, check.explanation)
        explanation += [say("Runs only with `--deep`.")] if check.deep else []
        articles.append(Article(check.id, summary, explanation, _rules_of(check.id)))
    others = CATALOGUE | OF_PLAN | OF_INSPECT
    articles += [Article(id, summary, [more], _rules_of(id)) for id, (summary, more) in others.items()]
    areas = list(dict.fromkeys(area(article.id) for article in articles))
    return sorted(articles, key=lambda article: areas.index(area(article.id)))


def _rules_of(check: str) -> list[Rule]:
    own = [rule for rule in verdicts.registered.values() if rule.check == check and rule.status in ("fail", "warn")]
    return sorted(own, key=lambda rule: (rule.status, rule.name))


def rows(loaded: plugins.Plugins, name: str) -> list[Article]:
    """The known issues, or the log signatures."""
    return [_of_row(name, row) for row in loaded.tables.rows(TABLE_OF_AREA[name])]


def _of_row(name: str, row: Mapping[str, Any]) -> Article:
    def text(field: str) -> str:
        return outlined(row_text(row, field)) if name == "known" else row_text(row, field)

    id = f"{name}.{row['id']}"
    explanation = [say("Fix: {fix}", fix=text("fix"))] if "fix" in row else []
    explanation += [say("Source: {source}", source=row["source"])] if "source" in row else []
    return Article(id, text("message"), explanation + _seen(id))


def _of_rule(rule: Rule) -> Article:
    explanation = [say("Or: {message}", message=outline(message)) for message in list(rule.messages.values())[1:]]
    explanation += [say("Fix: {fix}", fix=fix) for fix in dict.fromkeys(map(outline, rule.fixes.values())) if fix]
    explanation += [say("Container flag: {flag}", flag=outline(flag)) for flag in rule.flags]
    return Article(rule.id, _objection(rule), [*explanation, *_ground(rule)])


def _objection(rule: Rule) -> str:
    return say(VERDICTS[rule.status], message=outline(next(iter(rule.messages.values()))))


def _ground(rule: Rule) -> list[str]:
    return [say("Ground: {ground}.", ground=GROUNDS[rule.ground]), *_seen(rule.id)] if rule.ground else []


def _seen(rule: str) -> list[str]:
    return [
        say(
            "Witness: {texts:join  or } in {files:join  or }, {software} {releases}",
            texts=map(repr, each.texts),
            files=each.files,
            software=each.package or each.source,
            releases=_releases(each.releases),
        )
        for each in witnesses.of_rule(rule)
    ]


def _releases(stored: str) -> str:
    spans = [span.partition(" to ") for span in stored.split(", ")]
    shown = [say("{first} to {last}", first=first, last=last) if last else first for first, _, last in spans]
    return listed(shown, len(shown))


def _document(article: Article, language: str) -> dict[str, Any]:
    rules = [verdicts.registered[article.id]] if article.id in verdicts.registered else article.rules
    described = [
        {"id": rule.id, "status": rule.status, "ground": rule.ground}
        | {"witnesses": [_witness_document(each) for each in witnesses.of_rule(rule.id)]}
        for rule in rules
    ]
    summary, *explanation = (translated(text, language) for text in (article.summary, *article.explanation))
    return {"id": article.id, "summary": summary, "explanation": explanation, "rules": described}


def _witness_document(witness: witnesses.Witness) -> dict[str, Any]:
    where = {"software": witness.package or witness.source, "files": witness.files}
    return where | {"texts": witness.texts, "releases": witness.releases}


def markdown(articles: list[Article], language: str = ENGLISH) -> str:
    """The page docs/checks.md."""
    parts, heading = [say("# The checks"), say("The output of `mxpreflight list --format markdown`.")], None
    for article in articles:
        if heading != (heading := area(article.id)):
            parts.append(f"## {heading}")
        parts += [f"### `{article.id}`", article.summary, *article.explanation]
        named = [
            say("`{rule}` ({ground})", rule=rule.name, ground=rule.ground or say("warns")) for rule in article.rules
        ]
        parts += [say("Rules: {rules:join , }.", rules=named)] if named else []
    return "\n\n".join(translated(part, language) for part in parts) + "\n"


def _in_full(article: Article, page: Page) -> str:
    paragraphs = [page.lines(text) for text in (article.id, article.summary, *article.explanation)]
    for rule in article.rules:
        texts = (_objection(rule), *_ground(rule))
        paragraphs.append([rule.id, *(line for text in texts for line in page.lines(text, "  ", "    "))])
    return as_text(paragraphs)


def _index(articles: list[Article], page: Page) -> str:
    width = min(max(len(article.id) for article in articles), WIDEST_ID)
    indent = page.cell("", width)
    return as_text(
        [[line for each in articles for line in page.lines(each.summary, page.cell(each.id, width), indent)]]
    )


def run(options: Options) -> int:
    loaded = plugins.load(options.plugins, Deadline.after(options.seconds))
    for problem in loaded.problems:
        complain(problem.message)
    if len(options.operands) > 1:
        raise UsageError(say("`list` takes one area, check or rule"))
    wanted = options.operands[0].lower().partition(":")[0] if options.operands else None
    articles = checks(loaded) + (rows(loaded, area(wanted)) if wanted and area(wanted) in TABLE_OF_AREA else [])
    chosen = [article for article in articles if wanted in (None, article.id, area(article.id))]
    if wanted in verdicts.registered:
        chosen = [_of_rule(verdicts.registered[wanted])]
    if not chosen:
        ids = [*(article.id for article in articles), *verdicts.registered]
        hint = suggestion(wanted or "", ids)
        raise UsageError(say("there is no check, rule or area {id}{hint}", id=wanted, hint=hint))
    language = options.language_of(options.format)
    if options.format == "json":
        documents = [_document(article, language) for article in chosen]
        text = json.dumps(documents, indent=2, ensure_ascii=language == ENGLISH) + "\n"
    elif options.format == "markdown":
        text = markdown(chosen, language)
    else:
        text = _in_full(chosen[0], Page(language)) if chosen[0].id == wanted else _index(chosen, Page(language))
    output.show(text, sys.stdout)
    return 0
