"""Keep the Chinese catalogue in step with the source.

    python tools/translations.py

It adds new texts to the .po file, drops those that are gone, compiles it, and lists what is left to do.
"""

import ast
import importlib
import io
import pkgutil
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

import mxpreflight
import mxpreflight_checks
from mxpreflight import verdicts
from mxpreflight.data import shipped
from mxpreflight.run import registry

REPO = Path(__file__).resolve().parent.parent
PO = REPO / "mxpreflight/locale/zh/LC_MESSAGES/mxpreflight.po"
MO = PO.with_suffix(".mo")
TEXTS_OF_ROWS = {"known_issues": ("message", "fix"), "signatures": ("message", "fix")}
OTHER_PROCESSES = ("mxpreflight/probes/", "mxpreflight/follow/startup/")  # they cannot import the rest of us

PLACEHOLDER = r"\{([-$\w.\[\]]+)(![rsa])?(?::([^{}]*))?\}"
VERBATIM = r"`[^`]+`|(?<![\w-])--[a-z][\w-]*|\b[A-Z][A-Z0-9]*_[A-Z0-9_]+|(?<![\w/])/[a-z][\w./-]*\w"
HAN = "[\u4e00-\u9fff]"


def sources() -> Iterator[tuple[str, str]]:
    for path in sorted([*(REPO / "checks").rglob("*.py"), *(REPO / "mxpreflight").rglob("*.py")]):
        if not (name := str(path.relative_to(REPO))).startswith(OTHER_PROCESSES):
            yield name, path.read_text()


def calls_of_say(tree: ast.AST) -> Iterator[tuple[ast.Call, str]]:
    for node in ast.walk(tree):
        is_say = isinstance(node, ast.Call) and getattr(node.func, "id", "") == "say"
        if is_say and isinstance(node.args[0], ast.Constant):
            yield node, node.args[0].value


def declared() -> Iterator[tuple[str, str]]:
    """The texts of rules, checks and rows, each with its id."""
    mxpreflight_checks.load()
    for module in pkgutil.walk_packages(mxpreflight.__path__, "mxpreflight."):
        if not re.search(r"\.(_|probes\.|follow\.startup\.)", module.name):
            importlib.import_module(module.name)
    for check in sorted(registry.registered.values()):
        yield from ((check.id, paragraph) for paragraph in check.explanation)
    for id, rule in sorted(verdicts.registered.items()):
        yield from ((id, text) for text in (*rule.messages.values(), *rule.fixes.values()))
    for table, fields in TEXTS_OF_ROWS.items():
        for row in shipped(table):
            for case in (row, *row.get("evidence", ())):
                yield from ((f"{table}:{row['id']}", case[field].strip()) for field in fields if field in case)


def texts() -> dict[str, str]:
    """Every text for people, with the first place that has it."""
    said = [(name, text) for name, source in sources() for _, text in calls_of_say(ast.parse(source))]
    places: dict[str, str] = {}
    for place, text in (*declared(), *said):
        if re.sub(r"\{[\w.]+\}", "", text):
            places.setdefault(text, place)
    return places


def _placeholders(template: str) -> set[tuple[str, str, str]]:
    """Chinese has no plurals, and its own separators."""
    found = set()
    for name, conversion, spec in re.findall(PLACEHOLDER, template):
        style = spec.partition(" ")[0]
        if style != "choose":
            found.add((name, conversion, {"plural": "count", "join": "join"}.get(style, spec)))
    return found


def flaw(english: str, chinese: str) -> str | None:
    """What keeps a translation from standing for its text."""
    if not chinese:
        return "it is not translated"
    if differing := _placeholders(english) ^ _placeholders(chinese):
        return f"the placeholders differ: {sorted(differing)}"
    if re.search(r":(plural|choose) ", chinese):
        return "it has an English plural; use {name:count}"
    words, own = re.sub(PLACEHOLDER, "\0", english), re.sub(PLACEHOLDER, "\0", chinese)
    if [words.count(brace) for brace in "{}"] != [own.count(brace) for brace in "{}"]:
        return "the braces differ"
    if lost := [word for word in re.findall(VERBATIM, words, re.ASCII) if word not in own]:
        return f"these must stay as they are: {lost}"
    if re.search(f"{HAN}\0|\0{HAN}", own):  # or a path or a name could not be copied alone
        return "a placeholder needs a space between it and a Chinese character"
    return None


def read() -> Catalog:
    with PO.open("rb") as file:
        return pofile.read_po(file, abort_invalid=True)


def in_step(catalogue: Catalog) -> Catalog:
    """The catalogue, with today's texts and no others."""
    known = {message.id: message.string for message in catalogue if message.id and not message.fuzzy}
    for text in [message.id for message in catalogue if message.id]:
        catalogue.delete(text)
    for text, place in texts().items():
        catalogue.add(text, known.get(text, ""), auto_comments=[place]).flags.clear()  # Babel guesses at `%` formats
    return catalogue


def as_files(catalogue: Catalog) -> tuple[bytes, bytes]:
    po, mo = io.BytesIO(), io.BytesIO()
    pofile.write_po(po, catalogue, width=0)
    mofile.write_mo(mo, catalogue)
    return po.getvalue(), mo.getvalue()


def main() -> int:
    catalogue = in_step(read())
    for path, content in zip((PO, MO), as_files(catalogue), strict=True):
        path.write_bytes(content)
    flaws = [(message, flaw(message.id, message.string)) for message in catalogue if message.id]
    for message, why in flaws:
        if why:
            print(f"{message.auto_comments[0]}: {message.id!r}: {why}")
    return any(why for _, why in flaws)


if __name__ == "__main__":
    sys.exit(main())
