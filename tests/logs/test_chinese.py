import gzip
import json
import re

import pytest

from mxpreflight import logs
from mxpreflight.cli import explain, options
from mxpreflight.data import Tables, shipped
from mxpreflight.logs import matcher
from mxpreflight.logs.signatures import named_checks
from mxpreflight.messages import translated
from support import cli, prose

ROWS = shipped("signatures")
HAN = "[\u4e00-\u9fff]"
READY = "INFO:     Application startup complete.\n"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1, in f\n    g()\n'
SITE = """
signatures:
  - id: licence
    match: no licence left
    message: the licence server refused this node
    message_zh: 许可证服务器拒绝了本节点
    fix: Add the node to the pool (check network.hostname)
    fix_zh: 把本节点加入许可证池
    evidence:
      - {when: expired, message: the licence has expired, message_zh: 许可证已过期, fix: Renew it}
    source: our gateway
    example: ERROR no licence left
"""


def assert_chinese(findings):
    for text in [text for finding in findings for text in (finding.message, finding.fix) if text]:
        assert re.search(HAN, translated(text, "zh")) and not prose.lost(text), text


def test_every_example_is_explained_in_chinese(tmp_path, monkeypatch, capsys):
    one, reports, deliver = matcher.Matcher(ROWS), [], explain.output.deliver
    monkeypatch.setattr(matcher, "Matcher", lambda rows: one)  # building it is most of a short run
    monkeypatch.setattr(explain.output, "deliver", lambda report, how: reports.append(report) or deliver(report, how))
    log = tmp_path / "server.log"
    given = options.parse(["explain", "--lang", "zh", "--format", "json", str(log)], {})
    for row in ROWS:
        log.write_text(row["example"])
        explain.run(given)
        assert_chinese(reports.pop().findings)
        (entry,) = [
            each for each in json.loads(capsys.readouterr().out)["findings"] if each["check"] == f"log.{row['id']}"
        ]
        assert re.search(HAN, entry["message"]) and row["message"] not in entry["message"]
        for check in named_checks(entry["english"].get("fix", "")):
            assert check in entry["fix"].partition("`mxpreflight --only")[0]


@pytest.mark.parametrize(
    "texts",
    [
        [""],
        ["nothing much\n"],
        [gzip.compress(bytes(range(32, 127)) + b"\n" * 100_000)[:-20]],
        [f"{TRACEBACK}KeyError: 'a'\n\nDuring handling of the above exception\n\n{TRACEBACK}ValueError: b\n"],
        ["OSError: [Errno 24] Too many open files\n" * 2000 + READY],
        ["NVRM: Xid (PCI:0000:3b:00): 79, GPU has fallen off the bus.\n" * 2, "Engine core initialization failed\n"],
    ],
    ids=["empty", "no-cause", "cut-short", "chain", "flood", "two-logs"],
)
def test_the_words_around_a_signature_are_chinese_too(explained, texts):
    assert_chinese(explained(*texts).values())


def test_a_cause_that_the_evidence_narrows_is_chinese(explained):
    (finding,) = explained("UCX  ERROR failed to register address 0x7f32 (cuda) length 1048576").values()
    assert translated(finding.message, "zh").startswith("UCX 未能向网卡注册显存")


def test_the_cause_of_a_dry_runs_error_is_chinese():
    known = logs.cause(["ModuleNotFoundError: No module named 'einops'"], Tables({}))
    assert translated(known.message, "zh") == "缺少 Python 模块（einops）"
    assert re.search(HAN, translated(known.fix, "zh"))


def test_a_sites_signature_brings_its_own_chinese(tmp_path):
    (tmp_path / "site.yaml").write_text(SITE)

    def finding(line):
        done = cli("explain", "--plugins", tmp_path, "--lang", "zh", "--format", "json", input=line)
        (entry,) = json.loads(done.stdout)["findings"]
        assert entry["details"] == [line]
        return entry

    refused, expired = finding("ERROR no licence left"), finding("ERROR no licence left: expired")
    assert refused["message"] == "许可证服务器拒绝了本节点（第 1 行）"
    assert refused["english"]["message"] == "the licence server refused this node (line 1)"
    assert refused["fix"].startswith("把本节点加入许可证池。") and "--only network.hostname" in refused["fix"]
    assert (expired["message"], expired["fix"]) == ("许可证已过期（第 1 行）", "Renew it")
