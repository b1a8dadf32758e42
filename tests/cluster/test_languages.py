"""Reports in several languages make one comparison."""

import itertools
import json
from pathlib import Path

import pytest

from mxpreflight.cluster import comparison
from mxpreflight.cluster.documents import Unusable
from mxpreflight.cluster.node import read_node
from mxpreflight.findings import doubted, fail
from mxpreflight.messages import Message, say, translated
from mxpreflight.redaction import Redactor
from mxpreflight.reports.report import Coverage, Report
from mxpreflight.run.selection import Filter
from support import cli, prose

RELEASED = Path(__file__).parent.parent / "released/0ea5988"


def text(english, chinese):
    return Message(english, lambda language: chinese)


def short_of_shm(site, number, language, free=64):
    message = text(f"/dev/shm has {free} MiB", f"/dev/shm 只有 {free} MiB")
    fix = text(f"Add {1024 - free} MiB", f"增加 {1024 - free} MiB")
    finding = doubted(fail(message, fix=fix), text("it may grow", "它可能变大"))._replace(check="limits.shm")
    coverage = Coverage("machine", say("no launch is named"))
    written = Report("check", "", (finding,), {}, coverage=coverage, language=language).document()
    report = site.node(number)
    report |= {key: written[key] for key in written.keys() & {"language", "coverage", "coverage_reason", "english"}}
    report["findings"] += json.loads(json.dumps(written["findings"]))
    return report


def shm(report, language):
    (entry,) = (
        each for each in report._replace(language=language).document()["findings"] if "limits.shm" in each["check"]
    )
    return entry


def test_any_mix_gives_the_findings_of_english_reports(site):
    def findings(languages):
        nodes = zip((1, 2, 3), languages, (64, 64, 32), strict=True)
        return site.compare([short_of_shm(site, *each) for each in nodes]).document()["findings"]

    expected = findings(("en", "en", "en"))
    assert expected[0]["message"].startswith("gpu[01-03]: /dev/shm has 64 MiB")
    assert all(findings(mix) == expected for mix in itertools.product(("en", "zh"), repeat=3))


@pytest.mark.parametrize(("writer", "free", "example"), [(2, 64, "gpu[01-02]"), (3, 32, "gpu03")])
def test_chinese_is_shown_if_any_node_of_the_group_wrote_it(site, writer, free, example):
    reports = [short_of_shm(site, n, "zh" if n == writer else "en", 32 if n == 3 else 64) for n in (1, 2, 3)]
    entry = shm(site.compare(reports), "zh")
    assert f"只有 {free} MiB" in entry["message"] and example in entry["message"]
    assert (entry["fix"], entry["doubt"]) == (f"增加 {1024 - free} MiB", "它可能变大")
    assert entry["english"]["fix"] == "Add 960 MiB"


@pytest.mark.parametrize("languages", ["en zh", "zh en", "zh zh"])
def test_the_coverage_is_given_in_the_language_that_was_asked_for(site, languages):
    reasons = {
        "en": {"coverage_reason": "no launch"},
        "zh": {"coverage_reason": "没有启动命令", "english": {"coverage_reason": "no launch"}},
    }
    reports = [
        site.node(number) | {"language": language, "coverage": "machine"} | reasons[language]
        for number, language in enumerate(languages.split())
    ]
    reason = site.compare(reports).coverage.reason
    assert (reason, translated(reason, "zh")) == ("no launch", "没有启动命令")


def test_a_language_of_a_later_release_is_read_by_its_english(site):
    reports = [short_of_shm(site, 1, "zh") | {"language": "ja"}, short_of_shm(site, 2, "en")]
    assert "/dev/shm has 64 MiB" in shm(site.compare(reports), "zh")["message"]


@pytest.mark.parametrize("english", [None, "", [], "text", {}, {"message": 1}, {"message": "without the fix"}])
def test_a_chinese_finding_without_its_english_is_refused(site, english):
    report = short_of_shm(site, 1, "zh")
    report["findings"][-1]["english"] = english
    with pytest.raises(Unusable, match=r"limits.shm lacks `english\.(message|fix)`"):
        read_node(report)


def test_a_secret_in_the_chinese_alone_is_masked(site):
    report = short_of_shm(site, 1, "zh")
    report["findings"][-1]["message"] += " hunter2hunter2"
    compared = comparison.compare([read_node(report)], Filter(), Redactor({"HF_TOKEN": "hunter2hunter2"}))
    message = shm(compared, "zh")["message"]
    assert "只有" in message and "hunter2" not in message


def test_what_compare_says_itself_can_be_translated(site):
    launch = "vllm serve /models/m -tp 8 -pp 4 --nnodes 4 --master-addr gpu01 --node-rank "
    reports = site.launched(launch + "0", launch + "1 --enforce-eager", launch + "1 -pp 2")
    facts = reports[2]["facts"]
    facts["rdma"][0] |= {"rate": 10**11, "gid_index": None}
    facts["accelerator"]["cards"][0]["available"] = False
    del facts["packages"]["sglang"], facts["limits"]
    report = site.compare(reports)
    assert {each.status for each in report.findings} == {"fail", "warn", "unknown", "pass", "skip"}
    assert prose.lost_in(report) == []
    assert all(isinstance(each.message, Message) for each in report.findings)


def test_a_released_report_groups_with_a_chinese_one(tmp_path):
    old = RELEASED / "metax.report.json"
    for language in ("en", "zh"):
        done = cli("check", "--snapshot", RELEASED / "metax.snapshot.json", "--format", "json", "--lang", language)
        (tmp_path / language).write_text(json.dumps(json.loads(done.stdout) | {"host": "gpu02"}))
    english, mixed = (
        json.loads(cli("compare", "--format", "json", "--lang", "en", old, tmp_path / name).stdout)
        for name in ("en", "zh")
    )
    assert mixed == english
    assert any(not each["check"].startswith("cluster.") for each in mixed["findings"])
