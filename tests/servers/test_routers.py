"""A router's ports and targets."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.invocation import COMPUTED, Environment, Invocation
from mxpreflight.launch.company import routers

ROUTER = "network.router"
SGLANG = "python3 -m sglang_router.launch_router --pd-disaggregation"
P, D = "http://127.0.0.1:30000", "http://127.0.0.1:30001"


@pytest.mark.parametrize(
    ("prefill", "router", "verdicts"),
    [
        ("", f"--port 8000 --prefill {P} --decode {D}", ["pass"]),
        ("", f"--port=8000 --prefill http://localhost:30000 8998 --decode {D}", ["pass"]),
        ("", f"--prefill {P} --decode {D}", ["fail clash"]),
        ("", f"--host 192.0.2.11 --prefill {P} --decode {D}", ["pass"]),
        ("", f"--prefill {P} --decode {D} $(cat more)", ["warn clash"]),
        ("", f"--port 8000 --prefill {D} --decode {P}", ["fail swapped"]),
        ("", f"--port 8000 --prefill {P} --decode http://127.0.0.1:30002", ["fail no-server"]),
        ("", f"--port 8000 --prefill {P} --decode {D} --decode http://127.0.0.1:30002", ["warn no-server"]),
        ("", f"--port 8000 --prefill http://192.0.2.11:30000 --decode {D}", ["fail other-address"]),
        ("--host 0.0.0.0", f"--port 8000 --prefill http://192.0.2.11:30000 --decode {D}", ["pass"]),
        ("", f"--port 8000 --prefill {P} 9000 --decode {D}", ["fail bootstrap"]),
        ("--disaggregation-bootstrap-port 9000", f"--port 8000 --prefill {P} --decode {D}", ["fail bootstrap"]),
        ("--disaggregation-bootstrap-port 9000", f"--port 8000 --prefill {P} 9000 --decode {D}", ["pass"]),
        ("", f"--port 8000 --prefill {P} --decode http://192.0.2.12:30001", ["fail loopback"]),
        ("--host 0.0.0.0", f"--port 8000 --prefill {P} --decode http://192.0.2.12:30001", ["pass"]),
    ],
)
def test_sglangs_router(node, prefill, router, verdicts):
    servers = node.sglang("prefill", 0, 30000, prefill), node.sglang("decode", 1, 30001)
    assert node.verdicts(ROUTER, *servers, f"{SGLANG} {router}") == verdicts


def test_decode_may_name_the_bootstrap_port_itself(node):
    flag = "--disaggregation-bootstrap-port 9000"
    servers = node.sglang("prefill", 0, 30000, flag), node.sglang("decode", 1, 30001, flag)
    assert node.verdicts(ROUTER, *servers, f"{SGLANG} --port 8000 --prefill {P} --decode {D}") == ["pass"]


@pytest.mark.parametrize(
    "router",
    [
        "python3 tests/toy_proxy_server.py --prefiller-hosts localhost --prefiller-ports {} --decoder-ports {}",
        "python3 load_balance_proxy_server_example.py --prefiller-ports {} --decoder-ports {}",
        "python3 ../disagg_proxy_server.py --prefiller-host localhost --prefiller-port {} --decoder-port {}",
        "python3 disagg_proxy_demo.py --model m --prefill localhost:{} --decode localhost:{}",
        "vllm-router --vllm-pd-disaggregation --prefill http://localhost:{} --decode http://localhost:{}",
        "smg launch --prefill http://localhost:{} --decode http://localhost:{}",
    ],
)
def test_each_kind_names_its_targets(node, router):
    servers = node.nixl("kv_producer", "0", 8100), node.nixl("kv_consumer", "1", 8200)
    assert node.verdicts(ROUTER, *servers, router.format(8100, 8200)) == ["pass"]
    assert node.verdicts(ROUTER, *servers, router.format(8200, 8100)) == ["fail swapped"]


def test_a_proxy_is_given_an_address_in_its_flag_for_hosts(node):
    servers = node.nixl("kv_producer", "0", 8100, "--host 192.0.2.11"), node.nixl("kv_consumer", "1", 8200)
    (finding,) = node.findings(
        ROUTER, *servers, "python3 toy_proxy_server.py --prefiller-ports 8100 --decoder-ports 8200"
    )
    assert finding.fix.endswith("give --prefiller-hosts the address 192.0.2.11")


def test_a_router_by_itself(node):
    router = f"{SGLANG} --port 8000 --prefill {P} --decode http://decode:30001"
    assert node.verdicts(ROUTER, router) == ["warn no-server"]
    node.machine.tcp_listener(30000)
    assert node.verdicts(ROUTER, router) == ["pass"]
    node.machine.tcp_listener(8000)
    assert node.verdicts(ROUTER, router) == ["fail taken"]
    assert node.verdicts(ROUTER, "python3 -m dynamo.frontend") == ["fail taken"]
    assert node.verdicts(ROUTER, "DYN_HTTP_PORT=8001 python3 -m dynamo.frontend") == ["pass"]
    assert node.verdicts(ROUTER, "python3 -m dynamo.frontend --http-port $(cat port)") == ["unknown"]
    assert node.verdicts(ROUTER, "python3 -m dynamo.frontend --help") == ["skip"]


WORDS = ["--port", "--host", "--prefill", "--decode=", "--prefiller-ports", "--decoder-host", "1,2", "99999", "", "²"]


@given(st.lists(st.sampled_from([*WORDS, P, "[::1]:80", ":", "--", COMPUTED]), max_size=10))
def test_any_words_give_known_ports_and_hosts(words):
    step = Invocation((), ("vllm-router", *words), None, None, (), Environment({}), "/", {}, {})
    router = routers.recognise(step)
    assert all(each.port > 0 and COMPUTED not in each.host for each in (*router.binds, *router.targets))
