"""The Chinese catalogue against the source."""

import ast
import json
import re
import string
import subprocess
import sys

import pytest
import translations

from support import REPO, prose

RUN_IT = "run tools/translations.py"


@pytest.fixture(scope="module")
def entries():
    return {message.id: message.string for message in translations.read() if message.id}


@pytest.fixture(scope="module")
def texts():
    """From a process of their own, since other tests register checks and rules in this one."""
    script = "import json, translations; print(json.dumps(list(translations.texts())))"
    return json.loads(subprocess.check_output([sys.executable, "-c", script], cwd=REPO / "tools"))


def test_no_translation_is_missing_or_stale(entries, texts):
    assert set(entries) == set(texts), RUN_IT
    assert not [message.id for message in translations.read() if message.id and message.fuzzy]


def test_each_keeps_its_placeholders_flags_and_paths(entries):
    assert {text: why for text, chinese in entries.items() if (why := translations.flaw(text, chinese))} == {}


def test_each_sentence_is_in_chinese(entries):
    sentences = [text for text in entries if re.search(r"\b[a-z]+ [a-z]+ [a-z]+\b", re.sub(r"`.*?`|\{.*?\}", "", text))]
    assert [text for text in sentences if not re.search(translations.HAN, entries[text])] == []


def test_the_compiled_catalogue_is_current():
    assert translations.MO.read_bytes() == translations.as_files(translations.read())[1], RUN_IT


def test_no_word_is_one_that_the_glossary_rules_out(entries):
    glossary = (REPO / "docs/translation.md").read_text().partition("## Glossary")[2]
    cells = re.findall(r"(?m)^\|[^|]+\|[^|]+\| ([^|]+) \|$", glossary)[1:]
    ruled_out = [word for cell in cells for word in cell.split(", ")]
    pages = [path.read_text() for path in (*REPO.glob("*.zh-CN.md"), *REPO.glob("docs/*.zh-CN.md"))]
    assert "固定内存" in ruled_out
    assert [(word, text[:80]) for text in (*entries.values(), *pages) for word in ruled_out if word in text] == []


@pytest.mark.parametrize(
    ("english", "chinese", "named"),
    [
        ("{path} is missing", "", "not translated"),
        ("{path} is missing", "缺少 {folder}", "placeholders"),
        ("{free:size} is free", "空闲 {free}", "placeholders"),
        ("{n:plural card}", "{n:plural 卡}", "plural"),
        ("Set {package.vllm} or {$VLLM_PORT}", "设置 {package.vllm}", "placeholders"),
        ("Add --shm-size", "加上 --shm", "--shm-size"),
        ("Empty /dev/shm", "清空共享内存", "/dev/shm"),
        ("Run `ulimit -l`", "运行 `ulimit -n`", "ulimit -l"),
        ("on {host}", "在{host}上", "space"),
        ("{{}} is empty", "{ 为空", "braces"),
    ],
)
def test_a_flawed_translation_is_named(english, chinese, named):
    assert named in translations.flaw(english, chinese)


def test_chinese_may_reorder_and_do_without_plurals():
    english = "{n:plural card} {n:choose is|are} in {paths:join , }"
    assert translations.flaw(english, "{paths:join 、} 中有 {n:count} 张卡") is None


def test_no_english_in_the_source_is_left_unmarked():
    declared = "\n".join(text for _, text in translations.declared())
    assert [(name, *each) for name, source in translations.sources() for each in prose.unmarked(source, declared)] == []


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ('return "it is missing"', 1),
        ('return f"{path} is missing"', 1),
        ('return say(f"{path} is missing")', 2),
        ('return say("{n} left", n=plural(n, "card"))', 1),
        ('return say("{path} is missing", path=path)', 0),
        ('return "git lfs pull"  # verbatim', 0),
        ('return "out of memory" in line', 0),
    ],
)
def test_what_counts_as_unmarked(line, found):
    assert len(prose.unmarked(f"def f():\n    {line}", "")) == found


def test_every_say_gives_the_values_that_its_sentence_names():
    """A rare branch would otherwise crash on the day that it is needed."""
    wrong = []
    for name, source in translations.sources():
        for call, text in translations.calls_of_say(ast.parse(source)):
            if (given := {each.arg for each in call.keywords}) and None not in given:
                named = {re.split(r"[.[]", field)[0] for _, field, _, _ in string.Formatter().parse(text) if field}
                wrong += [(name, text)] if given != named else []
    assert wrong == []
