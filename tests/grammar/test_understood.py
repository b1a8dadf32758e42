"""Settings in one form, and the flags of an engine that has no table."""

import shlex

import pytest

from mxpreflight.errors import Unknown
from mxpreflight.host import Host
from mxpreflight.invocation.resolved import COMPUTED, Environment, Invocation
from mxpreflight.launch.flags.objections import objections
from mxpreflight.launch.flags.plain import plain_flags

VLLM = "vllm 0.21.0"


@pytest.mark.parametrize("words", ["-q awq", "--quantization=awq", "--quant awq", "--config c.yaml", "-q fp8 -q awq"])
def test_every_spelling_is_one_setting(launch, words):
    flags = launch("vllm 0.11.0", f"/m {words}", files={"c.yaml": "quantization: awq"}).flags
    assert flags.understood() == {"model": ["/m"], "quantization": ["awq"]}


@pytest.mark.parametrize(
    ("words", "name", "values"),
    [
        ("--max-model-len 32K", "max-model-len", ["32768"]),
        ("--gpu-memory-utilization .90", "gpu-memory-utilization", ["0.9"]),
        ("--enforce_eager", "enforce-eager", ["true"]),
        ("--no-enable-prefix-caching", "enable-prefix-caching", ["false"]),
        ("--served-model-name a b", "served-model-name", ["a", "b"]),
        ("""--hf-overrides '{"b":1,  "a":2}'""", "hf-overrides", ['{"a": 2, "b": 1}']),
        ("--hf-overrides.b 1 --hf-overrides.a 2", "hf-overrides", ['{"a": 2, "b": 1}']),
        (f"--port {COMPUTED}", "port", [None]),
        ("--port eighty", "port", ["eighty"]),
        ("--vendors-own 1 2", "vendors-own", ["1", "2"]),
        ("--vendors-own=1", "vendors-own", ["1"]),
        ("--vendors-own", "vendors-own", ["true"]),
    ],
)
def test_values_have_one_form(launch, words, name, values):
    assert launch(VLLM, ["/m", *shlex.split(words)]).flags.understood() == {"model": ["/m"], name: values}


@pytest.mark.parametrize(
    "words",
    [
        "--api-kye hunter2",
        "--apikey=hunter2",
        "--api-keyhunter2",
        "--served-model-name a \u2014api-key hunter2",
        "--served-model-name a--api-key hunter2",
        "--vendors-own \u2013api-key=hunter2",
    ],
)
def test_a_secret_behind_a_mistyped_flag_is_left_out(launch, words):
    assert "hunter2" not in str(launch(VLLM, f"/m {words}").flags.understood())


def plain(*words):
    return plain_flags(Host(), Invocation(words, words, "vllm", "serve", words, Environment({}), "/", {}, {}), None)


def test_plain_flags_need_no_table():
    flags = plain("/m", "--cards", "4", "--share=.5", "--eager", "--seed", "-1", "--extra_config", '{"a":1}')
    assert (flags.integer("cards", 1), flags.number("share", 1), flags.integer("seed", 0)) == (4, 0.5, -1)
    assert (flags.switch("eager"), flags.switch("absent"), flags.mapping("extra-config")) == (True, False, {"a": 1})
    assert flags.values("positional") == ["/m"]
    assert flags.understood()["extra-config"] == ['{"a": 1}']


def test_plain_flags_are_not_judged_and_not_guessed():
    with pytest.raises(Unknown, match="no table"):
        objections(plain("--cards", "4"), None)
    for words in (["--cards", COMPUTED], ["--cards", "four"], [f"--{COMPUTED}", "4"]):
        with pytest.raises(Unknown):
            plain(*words).integer("cards", 1)
