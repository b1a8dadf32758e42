"""A message in two languages: its values, its secrets, and which language is shown."""

import copy
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.cli import language
from mxpreflight.errors import Unknown
from mxpreflight.findings import doubted, fail
from mxpreflight.messages import Message, in_every_language, listed, say, size, translated
from mxpreflight.redaction import Redactor
from support import prose

SECRET = "Zq7rT2mVx9LpK4wd"


def test_a_message_is_its_english_and_knows_its_chinese():
    message = say("{program} is not on PATH", program="docker")
    assert (message, json.dumps(message)) == ("docker is not on PATH", '"docker is not on PATH"')
    assert (translated(message, "zh"), translated(message, "en")) == ("PATH 中没有 docker", message)
    assert type(copy.deepcopy(message)) is str


def test_a_reason_keeps_its_chinese_through_an_exception_and_a_doubt():
    error = Unknown(say("the image may set variables of its own"))
    finding = doubted(fail(say("py-spy is not installed")), str(error))
    assert translated(finding.message, "zh") == "未安装 py-spy（尚不确定：镜像可能自带环境变量）"


def test_lists_and_sizes():
    assert translated(listed(iter([1, size(float("inf")), 3]), 2), "zh") == "1、无限制及另外 1 个"
    assert listed(iter([1, size(float("inf")), 3]), 2) == "1, unlimited and 1 more"


@given(st.text())
def test_users_text_stays_as_it_is(path):
    message = say("{path} is cut short or damaged", path=path)
    assert (message, translated(message, "zh")) == (f"{path} is cut short or damaged", f"{path} 不完整或已损坏")


def test_a_users_word_is_not_translated_for_being_one_of_ours():
    assert translated(say("{path} is cut short or damaged", path="weights"), "zh") == "weights 不完整或已损坏"


def test_a_plugins_sentence_is_shown_as_written():
    assert translated(say("the {thing} wobbles", thing="rack"), "zh") == "the rack wobbles"
    assert translated(say(""), "zh") == ""


@pytest.mark.parametrize("value", [SECRET, f"redis://u:{SECRET}@h", f"--api-key={SECRET}", f"password={SECRET};"])
def test_a_secret_leaves_both_languages(value):
    message = say("{name}: {text}", name=value, text=say("{path} is cut short or damaged", path=value))
    cleaned = Redactor({"HF_TOKEN": SECRET}).message(message)
    assert SECRET not in cleaned + translated(cleaned, "zh")
    assert "不完整" in translated(cleaned, "zh")


def test_a_secret_that_is_not_found_again_leaves_only_the_english():
    message = Message(f"HF_TOKEN={SECRET}", lambda _: f"令牌是 {SECRET[:-1]}")
    assert translated(Redactor().message(message), "zh") == "HF_TOKEN=REDACTED"


def test_a_change_reaches_every_language():
    message = in_every_language(str.upper, say("{program} is not on PATH", program="docker"))
    assert (message, translated(message, "zh")) == ("DOCKER IS NOT ON PATH", "PATH 中没有 DOCKER")


def test_a_phrase_that_lost_its_translation_is_noticed():
    reason = say("the image may set variables of its own")
    assert prose.lost(say("{name}: {text}", name="a", text=reason)) == []
    assert prose.lost(say("{name}: {text}", name="a", text=f"({reason})")) == [reason]


@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, "en"),
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_TW.Big5"}, "zh"),
        ({"LANG": "de_DE.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "C.UTF-8"}, "en"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": ""}, "zh"),
        ({"LANG": "en_US.UTF-8", "LC_MESSAGES": "zh_CN"}, "zh"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "fr:zh_CN:en"}, "zh"),
        ({"LANG": "C", "LANGUAGE": "zh_CN"}, "en"),
    ],
)
def test_the_locale(env, expected):
    assert language.of_locale(env) == expected
