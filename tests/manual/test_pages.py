"""The manual's links, its translations, and what it says of the API and the options."""

import re
import runpy

import pytest

from mxpreflight import api
from mxpreflight.cli.options import COMMANDS, OPTIONS
from support import REPO

PAGES = sorted([*REPO.glob("README*.md"), *REPO.glob("docs/*.md")])
TRANSLATIONS = [page for page in PAGES if ".zh-CN" in page.name]
CODE = re.compile(r"^```(\w*)\n(.*?)^```\n", re.S | re.M)


def prose(page):
    return CODE.sub("", page.read_text())


def headings(page):
    return re.findall(r"^(#+) (.*)", prose(page), re.M)


def anchors(page):
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for _, title in headings(page)}


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def commands(page):
    """The code, less comments, printed output and the choice of language."""
    text = page.read_text().replace(" --lang zh", "")
    blocks = [re.findall(r"^\$ .*", code, re.M) if kind == "console" else [code] for kind, code in CODE.findall(text)]
    return [re.sub(r" +# .*", "", code) for block in blocks for code in block]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for link in links(page):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


@pytest.mark.parametrize("readme", ["README.md", "README.zh-CN.md"])
def test_the_readme_lists_every_english_page(readme):
    listed = {link.partition("#")[0].replace(".zh-CN", "") for link in links(REPO / readme)}
    assert {f"docs/{page.name}" for page in REPO.glob("docs/*.md") if page not in TRANSLATIONS} <= listed


def test_the_readme_tests_as_ci_does():
    (command,) = re.findall(r"# The README's command\.\n +(.*)", (REPO / ".ci/run").read_text())
    assert command in (REPO / "README.md").read_text()


@pytest.mark.parametrize("chinese", TRANSLATIONS, ids=lambda page: page.name)
def test_a_translation_keeps_step(chinese):
    english = chinese.with_name(chinese.name.replace(".zh-CN", ""))
    assert commands(chinese) == commands(english)
    assert [level for level, _ in headings(chinese)] == [level for level, _ in headings(english)]
    assert prose(chinese).count("\n|") == prose(english).count("\n|")
    assert chinese.name in links(english)
    assert english.name in links(chinese)


def test_every_option_is_described():
    manual = "".join(map(prose, PAGES))
    assert [name for name in OPTIONS if not re.search(rf"--{name}\b", manual)] == []
    usage = prose(REPO / "docs/usage.md")
    assert [name for name in COMMANDS["exec"].options if not re.search(rf"--{name}\b", usage)] == []


def test_the_page_on_plugins_gives_the_promised_api():
    promised = runpy.run_path(str(REPO / "tests/core/test_api.py"))["FIELDS"]
    page = prose(REPO / "docs/plugins.md")
    rows = re.findall(r"^\| `([A-Z]\w+)` \|.*?\| (.*) \|$", page.partition("## The facts")[2], re.M)
    given = {name: set(re.findall(r"\*\*(\w+)\*\*", fields)) for name, fields in rows}
    assert given == {name: set(fields.split()) for name, fields in promised.items()}
    assert [name for name in api.__all__ if not re.search(rf"`{name}\b", page)] == []
