"""Every way in which a probe can end, in every step that it announces, has its sentence."""

import json
import re

import pytest

from mxpreflight import verdicts
from mxpreflight.deep import endings, troubles
from mxpreflight.host import Outcome
from mxpreflight.messages import Message
from support import REPO, loaded_plugins

VALUES = {"attempt": "card 0", "vendor": "MetaX", "visibility": "V", "first": "0"}
VALUES |= {"pinned": 0, "total": 1, "calls": ["mlock"], "call": "mlock", "processes": 1}
RECORDS = {
    "error": {"error": "RuntimeError: no"},
    "exit": {"exit": 3},
    "crash": {"exit": -11},
    "killed": {"exit": -9},
    "hang": {"silent": 90},
    "probe-broke": {"error": "TypeError: no", "frames": [["/x/mxpreflight/probes/pin.py", 1, "run", ""]]},
    "cut-off": {},
}


def announced(probe):
    """The steps in a probe's source, less the imports, which have rules of their own."""
    source = (REPO / f"mxpreflight/probes/{probe}.py").read_text()
    lines = [line for line in source.splitlines() if re.search(r"step[= ]", line)]
    steps = [re.sub(r"\{.*", "mlock", text) for line in lines for text in re.findall(r'"([^"]+)"', line)]
    return [step for step in steps if not step.startswith("importing")]


@pytest.mark.parametrize("code", RECORDS)
@pytest.mark.parametrize(
    ("check", "probe"),
    [
        ("gpu.compute", "compute"),
        ("gpu.collective", "all_reduce"),
        ("memory.pinning", "pin"),
        ("rdma.write", "rdma_write"),
        ("modules.nixl", "nixl_transfer"),
        ("modules.mooncake", "mooncake_transfer"),
    ],
)
def test_each_ending_in_each_step(check, probe, code):
    loaded_plugins()
    assert len(announced(probe)) >= 3
    for step in announced(probe):
        records = "\n".join(json.dumps({"member": 0} | each) for each in ({"step": step}, RECORDS[code]))
        ended = endings.read(Outcome(0, records, "", 1), members=1)
        assert (ended.code, ended.step is endings.Step.NONE) == (code, False)
        finding = verdicts.worded(check, ended.trial(None, **VALUES).trouble)
        ours = code in ("probe-broke", "cut-off") or (code == "killed" and check != "memory.pinning")
        assert (finding.rule, finding.status) == (f"{check}.{code}", "unknown" if ours else "fail")
        assert (
            code in ("probe-broke", "cut-off")
            or (check, code) == ("memory.pinning", "error")
            or step in finding.message
        )


def error_of(record):
    return endings.read(Outcome(0, json.dumps({"member": 0} | record), "", 1), members=1).error


def test_each_code_of_a_probe_has_words_and_no_words_are_spare():
    lines = [line for path in (REPO / "mxpreflight/probes").glob("*.py") for line in path.read_text().splitlines()]
    choices = re.findall(
        r'trouble(?:=|": )(?:None if .* else )?"([\w-]+)"(?: if \w+ else "([\w-]+)")?', "\n".join(lines)
    )
    assert {code for both in choices for code in both if code} == set(troubles.TROUBLES)


def test_a_code_reads_as_the_words_that_older_snapshots_hold():
    coded = error_of({"trouble": "returned", "call": "initialize", "status": -1})
    assert coded == error_of({"error": "initialize returned -1"}) == "initialize returned -1"
    assert isinstance(coded, Message)
    assert error_of({"trouble": "{of-a-later-release}"}) == "{of-a-later-release}"
