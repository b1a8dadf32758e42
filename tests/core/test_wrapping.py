"""Lines fit, lose nothing, and keep whole what may be copied."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mxpreflight.reports.wrapping import CLOSING, OPENING, columns, wrapped

LITERALS = (
    *("--max-model-len", "/models/a-b/c.safetensors", "https://example.org/a-b?c=d", "753 GiB", "x" * 50),
    *(
        "/数据/通义千问/config.json",
        "/data/模型（旧）/权重",
        "`git -C '/我的 模型，旧' lfs pull`",
        "`ulimit -l unlimited`",
    ),
)
PROSE = ("a", "card", "显存不足", "请求的上下文长度超过了模型的上限", "（无法确定：驱动太旧）", "“引号”", "cafe\u0301")
SENTENCES = st.lists(st.tuples(st.sampled_from(LITERALS + PROSE), st.sampled_from([" ", "  ", "，", "。"])), min_size=1)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(SENTENCES, st.integers(12, 90))
def test_what_is_copied_stays_whole(parts, width):
    text = "".join(word + gap for word, gap in parts)
    lines = wrapped(text, width)
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    for literal in LITERALS:
        assert sum(line.count(literal) for line in lines) == text.count(literal)
    for line in lines:
        assert columns(line) <= width or line.rstrip("，。") in LITERALS
        assert line[0] not in CLOSING + " " and line[-1] not in OPENING + " "


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("ab `/（），“模\u0301😀1", max_size=60), st.integers(-5, 30))
def test_any_text_keeps_its_characters_and_its_indents(text, width):
    first, *later = wrapped(text, width, "> ", "|")
    assert first.startswith(">") and all(line.startswith("|") for line in later)
    assert "".join(line[1:] for line in (first, *later)).replace(" ", "") == text.replace(" ", "")


def test_chinese_fills_the_line():
    assert wrapped("显存不足，无法启动（见日志）", 8) == ["显存不", "足，无法", "启动（见", "日志）"]


def test_a_number_stays_with_its_unit():
    assert wrapped("可见 2 张卡", 7) == ["可见", "2 张卡"]
    assert wrapped("at 400 Gb/s", 8) == ["at", "400 Gb/s"]


@pytest.mark.parametrize(("text", "width"), [("ab", 2), ("显存，", 6), ("e\u0301", 1), ("\x1b[1;31m卡\x1b[0m", 2)])
def test_columns(text, width):
    assert columns(text) == width
