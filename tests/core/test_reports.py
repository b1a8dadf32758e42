import json
import os
import re
import sys

import jsonschema
import pytest

from mxpreflight.cli import catalogue
from mxpreflight.findings import fail, ok, warn
from mxpreflight.reports import render
from mxpreflight.reports.container import gathered_flags
from mxpreflight.reports.report import Report
from support import GIB, REPO, cli, loaded_plugins

SCHEMA = json.loads((REPO / "mxpreflight/data/report.schema.json").read_text())
LAUNCH = """vllm serve /models/m -tp 4 --kv-transfer-config '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'"""
HOSTILE = "[bold]x[/] \x1b[2J <b> | *a* @all ``` \n# forged"


@pytest.fixture
def troubled(metax):
    metax.limits["memlock"] = [65536, 65536]
    metax.shm |= {"total": 64 << 20, "free": 64 << 20}
    return metax


def closed(schema):
    """The schema with no unlisted field allowed, so that none is published by accident."""
    if not isinstance(schema, dict):
        return schema
    inner = {key: value if key in ("if", "then") else closed(value) for key, value in schema.items()}
    return inner | {"additionalProperties": False} if "properties" in schema and "type" in schema else inner


@pytest.mark.parametrize(
    "launch", ["", LAUNCH, "sglang serve --model-path /models/m --tp 8 --enable-hierarchical-cache"]
)
def test_reports_meet_the_schema(troubled, launch):
    document = json.loads(render(troubled.check(launch), "json"))
    jsonschema.validate(document, closed(SCHEMA))
    keys = [(finding["check"], finding["subject"]) for finding in document["findings"]]
    assert len(keys) == len(set(keys)) == sum(document["summary"].values())


def test_a_real_run_meets_the_schema_and_writes_its_files(tmp_path):
    done = cli("--format", "json", "--output", tmp_path / "a,b.json", "--output", f"table:{tmp_path}/t.txt")
    jsonschema.validate(json.loads(done.stdout), closed(SCHEMA))
    assert sorted(os.listdir(tmp_path)) == ["a,b.json", "t.txt"]
    assert (tmp_path / "a,b.json").read_text() == done.stdout
    assert (tmp_path / "t.txt").read_text().split()[0] == ("GO" if done.returncode == 0 else "NO-GO")


def test_a_file_that_cannot_be_written_loses_no_report():
    done = cli("--fail-on", "never", "--output", "/no/such/folder/r.json")
    assert (done.returncode, done.stdout.split()[0], "cannot write" in done.stderr) == (2, "GO", True)


def test_the_table_leads_with_problems_and_ends_with_flags(troubled):
    lines = render(troubled.check(), "table").splitlines()
    assert lines[0] == "GO  machine only: no launch is named"
    assert lines[1].startswith("    gpu01: 2 warned")
    assert lines[3].startswith("WARN     limits.memlock")
    assert lines[-1] == "Add to docker run: --ulimit memlock=-1 --shm-size=16g"
    assert all(len(line) <= 80 and line.isascii() and line.isprintable() for line in lines)
    assert sum(line.startswith("pass     gpu") for line in lines) == 1


def test_a_command_or_a_path_can_be_copied_from_the_table():
    path = "/models/" + "deepseek-ai/" * 8
    finding = fail(f"{path} is a pointer", fix=f"Run `git -C {path} lfs pull`")._replace(details=(f"no {path}",))
    text = render(Report("check", "h", (finding._replace(check="a.b"),), {}), "table")
    assert text.count(path) == 3
    assert f"`git -C {path} lfs pull`" in text


def test_a_long_pass_is_wrapped_and_not_cut():
    passes = [ok(message)._replace(check="a.b") for message in ("word " * 20 + "end", "another")]
    lines = render(Report("check", "h", tuple(passes), {}), "table").splitlines()
    assert " ".join(lines[2:]).split() == ["pass", "a", *["word"] * 20, "end", "(+1)"]


def test_what_was_asked_for_is_answered_whole():
    modules = ["json.decoder", "xml.etree.ElementTree", "concurrent.futures.thread"]
    text = cli("--python", sys.executable, "--no-probes", *(f"--require=module:{name}" for name in modules)).stdout
    assert all(f"pass     modules.import ({name})" in text for name in modules)


def test_only_says_why_its_check_was_skipped():
    assert "skip     model.shards: " in cli("--only", "model.shards").stdout


def test_an_area_that_was_skipped_for_one_reason_gives_it_once():
    skips = [line for line in cli("--only", "model").stdout.splitlines() if line.startswith("skip")]
    assert skips == ["skip     model: no launch is named"]
    assert "skip     model.shards: " in cli("--only", "model", "--verbose").stdout


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_a_go_with_failures_says_why(metax, format):
    reason = "in spite of 1 failure, because --fail-on never is set"
    assert reason in render(metax.check(options="--require gpus=9 --fail-on never"), format)
    assert "in spite" not in render(metax.check(options="--require gpus=8 --fail-on never"), format)


def test_the_hook_ends_by_saying_why_it_launches():
    done = cli("exec", "--fail-on", "never", "--only", "gpu.required", "--require", "gpus=99", "--", "true")
    assert done.stderr.endswith("launching in spite of 1 failure, because --fail-on never is set\n")


def test_verbose_shows_every_finding(troubled):
    report = troubled.check(LAUNCH)
    text = render(report, "table", verbose=True)
    assert all(finding.check in text for finding in report.findings)
    assert "tp 4 = 4 cards" in text


def test_colour_only_on_a_terminal_that_wants_it(troubled, monkeypatch):
    report = troubled.check()
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert "\x1b[" in render(report, "table", terminal=True)
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in render(report, "table", terminal=True)


def test_in_a_pod_fixes_speak_kubernetes(troubled):
    troubled.env["KUBERNETES_SERVICE_HOST"] = "192.0.2.1"
    assert "`medium: Memory` and `sizeLimit: 16Gi`" in troubled.finding("limits.shm").fix
    assert "docker run" not in render(troubled.check(), "table")


def test_of_two_sizes_the_larger_is_gathered():
    findings = [warn("a", flags=("--shm-size=32g", "-x")), warn("b", flags=("--shm-size=4g", "-x"))]
    assert gathered_flags(findings) == ["--shm-size=32g", "-x"]


def test_users_text_stays_text():
    finding = fail(HOSTILE, fix=HOSTILE, subject=HOSTILE)._replace(check="a.b", details=("```", HOSTILE))
    report = Report("check", HOSTILE, (finding,), {})
    table, page = render(report, "table"), render(report, "markdown")
    assert "[bold]x[/]" in table
    assert "\x1b" not in table + page
    prose = re.sub(r"(?s)````text\n.*?\n````", "", page)
    assert not re.search(r"(?<!\\)(<b>|@all|\*a\*|```)|^# forged", prose, re.MULTILINE)


def test_the_support_report_follows_the_form(metax):
    metax.write("/sys/class/dmi/id/sys_vendor", "Acme\n")
    page = render(metax.check(LAUNCH), "markdown")
    items = re.findall(r"^\| ([A-Z][\w ]+) \| (.*) \|$", page, re.MULTILINE)
    assert dict(items)["Server maker"] == "Acme"
    assert dict(items)["GPU model"] == "8 x MetaX C500"
    assert "please fill in" in dict(items)["Virtualisation"]
    assert f"/dev/shm {100 * GIB >> 30} GiB" in dict(items)["Container settings"]
    assert page.index("Kernel Mode Driver") < page.index("vllm serve /models/m") < page.index("### Findings")


def test_selection_and_verdicts(troubled):
    assert {each.check for each in troubled.check(options="--only limits.shm").findings} == {"limits.shm"}
    ignoring = troubled.check(options="--ignore limits --fail-on warn --no-probes")
    assert (ignoring.summary["ignored"], ignoring.go) == (4, True)
    assert not troubled.check(options="--fail-on warn --no-probes").go
    assert not troubled.check(options="--fail-on unknown --no-probes").go


def test_every_check_is_documented_and_the_page_is_current():
    plugins = loaded_plugins()
    ids = {check.id for check in plugins.checks}
    assert all(check.explanation[0].endswith(".") and set(check.after) <= ids for check in plugins.checks)
    page = catalogue.markdown(catalogue.checks(plugins))
    assert (REPO / "docs/checks.md").read_text() == page, "run `mxpreflight list --format markdown > docs/checks.md`"


def test_list_explains_one():
    assert "limits.memlock" in cli("list").stdout
    assert "user namespace" in " ".join(cli("list", "limits.memlock").stdout.split())
    assert "Source:" in cli("list", json.loads(cli("list", "known", "--format", "json").stdout)[-1]["id"]).stdout


def test_list_says_what_a_rows_placeholders_stand_for():
    messages = [article.summary for article in catalogue.rows(loaded_plugins(), "known")]
    assert any("<sglang's version>" in message for message in messages)
    assert not any("{package." in message for message in messages)


def test_a_replaced_file_keeps_its_mode(tmp_path):
    (tmp_path / "r.json").touch(0o600)
    done = cli("--only", "limits", "--output", tmp_path / "r.json", "--output", "-", cwd=tmp_path)
    assert ((tmp_path / "r.json").stat().st_mode & 0o777, os.listdir(tmp_path)) == (0o600, ["r.json"])
    assert '"schema_version"' in done.stdout
