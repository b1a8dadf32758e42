"""The frame of each format, the help and the errors, under --lang zh."""

import json
import re

import pytest

from mxpreflight.cli.options import COMMANDS, parse
from mxpreflight.errors import UsageError
from mxpreflight.messages import translated
from mxpreflight.reports import render
from mxpreflight.reports.wrapping import columns
from support import cli

HAN = "[\u4e00-\u9fff]"


@pytest.fixture
def report(metax):
    metax.shm |= {"total": 64 << 20, "free": 64 << 20}
    return metax.check("vllm serve /models/m -tp 3")._replace(language="zh")


def test_the_tables_columns_align(report):
    lines = render(report, "table").splitlines()
    assert lines[0].startswith("不可启动  ")
    labelled = [found for line in lines if (found := re.match("(失败|警告|启动|通过) +", line))]
    assert {found[1] for found in labelled} == {"失败", "警告", "启动", "通过"}
    assert {columns(found[0]) for found in labelled} == {9}
    named = [found[0] for line in lines if (found := re.match(r"(启动)? +(服务|卡|显存)  +", line))]
    assert [columns(each) for each in named] == [21] * 3
    assert all(columns(line) <= 80 or "`" in line for line in lines)
    assert "在 docker run 中加上：--shm-size=16g" in lines


def test_the_support_report_has_the_forums_items(report):
    page = render(report, "markdown")
    assert re.findall(r"(?m)^\*\*\d\.(.*?)\*\*", page) == [
        *("服务器厂家", "沐曦GPU型号", "操作系统内核版本", "是否开启CPU虚拟化", "mx-smi回显"),
        *("docker info回显", "镜像版本", "启动容器命令", "容器内执行命令"),
    ]
    assert page.index("一、软硬件信息") < page.index("vllm serve") < page.index("二、问题现象") < page.index("**失败**")


def test_another_vendors_report_does_not_name_metax(report):
    facts = report.facts | {"accelerator": report.facts["accelerator"] | {"vendor": "ascend"}}
    page = render(report._replace(facts=facts), "markdown")
    assert "npu-smi回显" in page and "沐曦GPU" not in page


def test_json_translates_what_is_for_people_and_no_fact(report):
    document, english = (json.loads(render(report._replace(language=each), "json")) for each in ("zh", "en"))
    assert document["facts"] == english["facts"]
    assert re.search(HAN, document["coverage_reason"])


def test_only_the_help_lines_of_prometheus_are_translated(report):
    chinese, english = (render(report._replace(language=each), "prometheus").splitlines() for each in ("zh", "en"))
    assert [one != other for one, other in zip(chinese, english, strict=True)] == [
        line.startswith("# HELP") for line in english
    ]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_no_english_sentence(command, capsys):
    with pytest.raises(SystemExit):
        parse([command, "--help"], {"LANG": "zh_CN.UTF-8"})
    text = capsys.readouterr().out
    assert not re.search(r"[a-z]+ [a-z]+ [a-z]+", text)
    assert all(columns(line) <= 80 for line in text.splitlines())


@pytest.mark.parametrize("words", ["--format", "--deep=1", "--format xml", "--nonsense", "plan --peer x", "vllm"])
def test_wrong_usage_is_told_in_chinese(words):
    with pytest.raises(UsageError) as raised:
        parse(words.split(), {})
    told = translated(str(raised.value), "zh")
    assert re.search(HAN, told) and not re.search(r"[a-z]+ [a-z]+ [a-z]+", told)


@pytest.mark.parametrize("format", ["table", "json", "markdown"])
def test_list_explains_in_chinese(format):
    assert "放得下" in cli("list", "limits.shm", "--lang", "zh", "--format", format).stdout


def test_the_locale_decides_only_the_files_for_people(tmp_path):
    outputs = ("--output", tmp_path / "r.json", "--output", f"markdown:{tmp_path}/r.md")
    cli("--only", "limits.shm", *outputs, env={"LC_ALL": "zh_CN.UTF-8"})
    assert (tmp_path / "r.json").read_text().isascii()
    assert "检查结果" in (tmp_path / "r.md").read_text()


def test_the_server_does_not_inherit_the_language():
    english, chinese = (cli("exec", "--lang", each, "--only", "limits.shm", "--", "env") for each in ("en", "zh"))
    assert "可以启动" in chinese.stderr
    assert chinese.stdout == english.stdout


@pytest.mark.parametrize(("format", "encoding"), [("json", "utf-8"), ("table", "gbk")])
def test_json_is_utf8_whatever_the_terminal_takes(format, encoding):
    options = ["--lang", "zh", "--only", "limits.pids", "--format", format]
    assert "启动命令" in cli(*options, env={"PYTHONIOENCODING": "gbk"}, encoding=encoding).stdout
