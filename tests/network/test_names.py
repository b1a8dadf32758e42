"""The hosts that a launch names. The resolver is the machine's table."""

import pytest

from mxpreflight.errors import Unknown
from mxpreflight.messages import say

VLLM = "vllm serve /models/m"
STORE = "sglang serve --model-path /models/m --enable-hierarchical-cache --hicache-storage-backend mooncake"


@pytest.mark.parametrize(
    ("launch", "verdicts"),
    [
        (f"env MOONCAKE_MASTER=master.test:50051 {STORE}", ["warn unresolved"]),
        (f"env MOONCAKE_MASTER=gpu01:50051 {STORE}", ["pass"]),
        (f"env MOONCAKE_MASTER=192.0.2.7:50051 {STORE}", ["skip"]),
        (f"{VLLM} --otlp-traces-endpoint grpc://traces.test:4317", ["warn unresolved"]),
        (f"{VLLM} --tool-server a.test:1,gpu01:2,b.test:3", ["warn unresolved"] * 2),
        (f"{VLLM} --tool-server demo --otlp-traces-endpoint localhost:4317", ["skip"]),
    ],
)
def test_names(node, launch, verdicts):
    assert node.verdicts("network.names", launch) == verdicts


def test_a_resolver_that_does_not_answer_is_no_fault_of_the_launch(node):
    def hangs(name):
        raise Unknown(say("the look-up of {name} did not answer in {seconds:g} s", name=name, seconds=2))

    node.answers["look_up"] = hangs
    assert node.verdicts("network.names", f"{VLLM} --otlp-traces-endpoint traces.test") == ["unknown network.names"]


def test_a_password_in_an_address_is_not_looked_up(node):
    finding = node.finding("network.names", f"{VLLM} --otlp-traces-endpoint https://me:hunter2@traces.test/v1")
    assert finding.subject == "traces.test"
    assert "hunter2" not in finding.message
