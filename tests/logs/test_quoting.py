"""What `explain` quotes of a log holds no secret and, with --anonymize, no name."""

import json

import pytest

from mxpreflight.reports import FORMATS
from support import cli

CANARY = "Zq7canary9Xw"
KNOWN = "OSError: [Errno 98] Address already in use"
TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 1\n    {0}\nOddError: {0}\n'
PLACEMENTS = [
    "non-default args: {'api_key': ['%'], 'port': 1}",
    "ServerArgs(api_key='%', admin_api_key=None)",
    "Command '['vllm', 'serve', '--api-key', 'first', '%']' returned 1",
    "+ vllm serve m \u2014api-key %",
    "+ curl -u admin:% http://store",
    "+ export HF_TOKEN_READ=%",
    "headers={'Authorization': 'Basic %'}",
    "> Authorization: Basic %",
    "[('x-api-key', '%')]",
    'os.environ["HF_TOKEN"] = "%"',
    'login(token="%")',
    '{"log": "{\\"password\\": \\"%\\"}"}',
    "401 for url: https://store/m?sig=%&b=1",
    "cannot connect to redis://default:%@cache:6379",
    "Incorrect API key provided: %",
    "invalid token %",
    "<SecretAccessKey>%</SecretAccessKey>",
    "password = %",
    "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7%",
    "--api-key " + "a-long-first-key " * 30 + "%",
]


@pytest.mark.parametrize("placement", PLACEMENTS)
def test_no_secret_is_quoted(explained, placement):
    line = placement.replace("%", CANARY)
    for log in (f"{KNOWN} {line}\n", f"ERROR {line}\n", TRACEBACK.format(line)):
        findings = explained(log).values()
        assert any(finding.details for finding in findings)
        assert "canary" not in repr(findings)


def test_what_a_signature_names_is_no_secret(explained):
    row = {"id": "odd", "match": "odd words", "names": r"key (\S+)", "message": "m", "fix": "f"}
    assert "canary" not in repr(explained(f"odd words: --api-key {CANARY}\n", rows=[row])["odd"])


def test_a_key_that_the_log_named_earlier_is_known_alone(explained):
    assert "canary" not in repr(explained(f"INFO args: api_key='{CANARY}'\nERROR refused {CANARY}\n"))


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_shows_one(format):
    log = "".join(f"ERROR {each.replace('%', f'{CANARY}{number:02}')}\n" for number, each in enumerate(PLACEMENTS[:5]))
    done = cli(
        "explain", "--format", format, "-v", input=log + f"{KNOWN} canary-of-ours\n", env={"PW": "canary-of-ours"}
    )
    assert done.returncode == 1
    assert "canary" not in done.stdout + done.stderr


@pytest.mark.parametrize(
    "line",
    [
        "Jun  1 10:00:00 zeus kernel: %",
        "zeus7:311:422 [0] NCCL WARN %",
        "(RayWorkerWrapper pid=7, ip=10.77.3.4) %",
        "[zeus:77   :0:77] %",
        "% connecting to (zeus.corp-x.cn, 29500)",
        "% on tcp://zeus:29500",
        "% peer 7.77.3.4<4100>, fd00:77::3",
        "% in /home/zeus/run_10.77.3.4.log",
        "% 无法连接zeus.corp-x.cn的端口",
        "% 地址fd00:77::3不可达",
        "% on tcp://zeus:29500 节点zeus已退出",
        "% on tcp://zeus7:29500 节点zeus7已退出",
    ],
)
def test_anonymity(line):
    log = line.replace("%", KNOWN)
    plain, hidden = (cli("explain", "--format", "json", *more, input=log).stdout for more in ([], ["--anonymize"]))
    assert [word for word in ("zeus", "corp-x", ".77.3.4", "fd00:77:") if word in hidden] == []
    plain, hidden = json.loads(plain), json.loads(hidden)
    assert [(each["check"], each["status"], each["fix"]) for each in hidden["findings"]] == [
        (each["check"], each["status"], each["fix"]) for each in plain["findings"]
    ]
    assert KNOWN in hidden["findings"][0]["details"][0]


def test_a_finding_has_its_signature_as_its_rule(explained):
    (finding,) = explained(KNOWN).values()
    assert finding.rule == finding.check


def test_a_settings_key_is_no_secret(explained):
    (finding,) = explained("LMCache WARNING: Unknown configuration key: max_local_cpu (source: file)").values()
    assert "max_local_cpu" in finding.message
    assert "REDACTED" not in finding.details[0]
