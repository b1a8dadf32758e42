import re

import pytest
import yaml

from mxpreflight.data import Tables, shipped
from mxpreflight.data.texts import PLACEHOLDER, row_text
from mxpreflight.messages import translated
from mxpreflight.rules import known
from mxpreflight.run.site_rows import read_rows

ISSUE = {"id": "ours", "when": "--seed set", "status": "warn", "source": "us", "message": "seed {--seed}", "fix": "Go"}
SIGNATURE = {"id": "ours", "match": "it broke", "example": "it broke", "source": "us", "message": "m", "fix": "f"}
EVIDENCE = {"when": "broke", "message": "m", "fix": "f"}


def read(tmp_path, table, row):
    (tmp_path / "site.yaml").write_text(yaml.safe_dump({table: [row]}, allow_unicode=True), "utf-8")
    return read_rows(str(tmp_path / "site.yaml"))[table][0]


@pytest.mark.parametrize(("table", "row"), [("known_issues", ISSUE), ("signatures", SIGNATURE)])
def test_a_row_brings_its_own_chinese(tmp_path, table, row):
    row = read(tmp_path, table, row | {"fix": "Wait for it\n", "fix_zh": "等待\n"})
    assert (row_text(row, "fix"), translated(row_text(row, "fix"), "zh")) == ("Wait for it", "等待")
    assert translated(row_text(row, "message"), "zh") == row["message"]


def test_so_does_the_evidence_of_a_signature(tmp_path):
    row = read(tmp_path, "signatures", SIGNATURE | {"evidence": [EVIDENCE | {"fix_zh": "等待"}]})
    assert translated(row_text(row["evidence"][0], "fix"), "zh") == "等待"


@pytest.mark.parametrize(
    ("table", "row", "reason"),
    [
        (
            "known_issues",
            ISSUE | {"message_zh": "种子"},
            "message has the placeholder {--seed}, which message_zh",
        ),
        (
            "known_issues",
            ISSUE | {"fix_zh": "用{layout.tp}"},
            "fix_zh has the placeholder {layout.tp}, which fix",
        ),
        ("known_issues", ISSUE | {"fix_zh": None}, "fix_zh must be text"),
        ("known_issues", ISSUE | {"fix_cn": "等待"}, "fix_zh"),
        ("signatures", SIGNATURE | {"message_zh": 5}, "message_zh must be text"),
        ("signatures", SIGNATURE | {"evidence": [EVIDENCE | {"fix_zh": " "}]}, "fix_zh must be text"),
    ],
)
def test_chinese_that_cannot_stand_for_the_english_is_refused(tmp_path, table, row, reason):
    with pytest.raises(ValueError, match=re.escape(reason)):
        read(tmp_path, table, row)


@pytest.mark.parametrize(
    ("texts", "english"),
    [({"message_zh": "种子是{--seed}"}, "seed 7"), ({"message": "种子是{--seed}"}, "种子是7")],
)
def test_placeholders_are_filled_in_both_languages(stage, monkeypatch, texts, english):
    monkeypatch.setattr(Tables, "own", lambda self, table: [ISSUE | texts] if table == "known_issues" else [])
    machine, launch = stage("nvidia vllm=0.21.0 -- vllm serve MODEL --seed 7")
    (found,) = [each for each in machine.findings("known", launch, "--only known") if each.check == "known.ours"]
    assert (found.message, translated(found.message, "zh")) == (english, "种子是7")


def test_an_outline_says_what_each_placeholder_stands_for():
    text = '{package.sglang} on {cann}: {--page-size}, {$NAME}, {layout.dp}, {model.type}, {"a":1}, {x}'
    assert known.outlined(text) == (
        """<sglang's version> on <CANN's version>: <--page-size>, <$NAME>, <dp>, <the model's type>, {"a":1}, {x}"""
    )


@pytest.mark.parametrize("language", ["en", "zh"])
def test_no_placeholder_is_left_in_the_outline_of_a_shipped_row(language):
    texts = [known.outlined(row_text(row, field)) for row in shipped("known_issues") for field in ("message", "fix")]
    assert not [text for text in texts if re.search(PLACEHOLDER, translated(text, language))]
