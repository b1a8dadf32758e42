"""Prefill and decode must match, within a script and between nodes."""

import copy
import json

import jsonschema
import pytest

from mxpreflight import data
from mxpreflight.cluster import comparison
from mxpreflight.cluster.documents import Unusable
from mxpreflight.cluster.node import read_node
from mxpreflight.redaction import Redactor
from mxpreflight.run.selection import Filter

SMALL = "/models/small"
PAIR = "launch.pair"


@pytest.mark.parametrize(
    ("prefill", "decode", "verdict"),
    [
        ("", "--dtype bfloat16 --tp 2", "pass"),
        ("--page-size 64", "--page-size 1", "fail page-size"),
        ("--page-size 64", "", "warn page-size"),
        ("--page-size 64", "--page-size 1 --attention-backend flashmla", "warn page-size"),
        ("--page-size 64", "--page-size $(cat size)", "pass"),
        ("--kv-cache-dtype fp8_e4m3", "", "fail cache-dtype"),
        ("--dtype half", "", "warn dtype"),
        ("--disaggregation-transfer-backend nixl", "", "fail transport"),
        ("--disaggregation-transfer-backend fake", "", "skip"),
    ],
)
def test_sglang(node, prefill, decode, verdict):
    lines = node.sglang("prefill", 0, 8100, prefill), node.sglang("decode", 1, 8200, decode)
    assert node.verdicts(PAIR, *lines) == [verdict]


def test_a_default_is_not_told_as_given(node):
    prefill, decode = node.sglang("prefill", 0, 8100), node.sglang("decode", 1, 8200, "--kv-cache-dtype fp8_e4m3")
    (finding,) = node.findings(PAIR, prefill, decode)
    assert finding.message.startswith("--kv-cache-dtype is auto (by default) for prefill")
    assert "but fp8_e4m3 for decode" in finding.message
    assert [change.value for change in finding.changes] == ["auto"]
    (finding,) = node.findings(PAIR, prefill, node.sglang("prefill", 2, 8300, "--kv-cache-dtype auto"), decode)
    assert finding.message.startswith("--kv-cache-dtype is auto for prefill")


def test_a_release_that_does_not_compare_pages_only_warns(node):
    node.machine.package("sglang", "0.5.6")
    lines = node.sglang("prefill", 0, 8100, "--page-size 64"), node.sglang("decode", 1, 8200, "--page-size 1")
    assert node.verdicts(PAIR, *lines) == ["warn page-size"]


@pytest.mark.parametrize(
    ("release", "prefill", "decode", "verdict"),
    [
        ("0.21.0", "-tp 4", "-tp 2", "pass"),
        ("0.21.0", "-tp 3", "-tp 2", "fail parallel"),
        ("0.12.0", "-tp 4", "-tp 2", "fail parallel"),
        ("0.12.0", "-tp 2", "-tp 4", "pass"),
        ("0.21.0", "--block-size 16", "--block-size 64", "pass"),
        ("0.21.0", "--block-size 64", "--block-size 16", "fail page-size"),
        ("0.21.0", "--block-size 128", "--block-size 64", "warn page-size"),
        ("0.11.0", "--block-size 16", "--block-size 64", "fail page-size"),
        ("0.21.0", "--dtype float16", "", "fail dtype"),
        ("0.12.0", "--dtype float16", "", "warn dtype"),
        ("0.21.0", "--kv-cache-dtype fp8", "", "fail cache-dtype"),
    ],
)
def test_vllm_over_nixl(node, release, prefill, decode, verdict):
    node.machine.package("vllm", release)
    lines = node.nixl("kv_producer", "0,1,2,3", 8100, prefill), node.nixl("kv_consumer", "4,5,6,7", 8200, decode)
    assert node.verdicts(PAIR, *lines) == [verdict]


def test_another_model_is_one_finding_that_names_both(node):
    lines = node.nixl("kv_producer", "0", 8100, "--dtype half"), node.nixl("kv_consumer", "1", 8200, model=SMALL)
    (finding,) = node.findings(PAIR, *lines)
    assert (finding.status, finding.rule) == ("fail", "launch.pair.model")
    assert all(text in finding.message for text in ("/models/m ", SMALL, "8100", "8200"))


def test_only_nixl_minds_the_path_of_a_copy(node):
    copied = "/models/copy"
    node.machine.model(copied, torch_dtype="bfloat16")
    prefill = node.nixl("kv_producer", "0", 8100)
    assert node.verdicts(PAIR, prefill, node.nixl("kv_consumer", "1", 8200, model=copied)) == ["fail model-name"]
    lenient = {"kv_connector_extra_config": {"enforce_handshake_compat": False}}
    assert node.verdicts(PAIR, prefill, node.nixl("kv_consumer", "1", 8200, model=copied, **lenient)) == ["pass"]
    lines = node.sglang("prefill", 0, 8100), node.sglang("decode", 1, 8200, model=copied)
    assert node.verdicts(PAIR, *lines) == ["pass"]
    node.machine.model(copied, 33, torch_dtype="bfloat16")
    assert node.verdicts(PAIR, *lines) == ["warn weights"]


def test_models_that_were_not_read_go_by_their_names(node):
    prefill = node.sglang("prefill", 0, 8100, model="hub/large")
    assert node.verdicts(PAIR, prefill, node.sglang("decode", 1, 8200, model="hub/small")) == ["warn model-name"]
    assert node.verdicts(PAIR, prefill, node.sglang("decode", 1, 8200, model='"$(cat name)"')) == ["unknown"]


def test_connectors_need_a_transport_in_common(node):
    prefill = node.nixl("kv_producer", "0", 8100)
    assert node.verdicts(PAIR, prefill, node.nixl("kv_consumer", "1", 8200, name="MooncakeConnector")) == [
        "fail transport"
    ]
    inner = [{"kv_connector": name, "kv_role": "kv_consumer"} for name in ("LMCacheConnectorV1", "NixlConnector")]
    multi = node.nixl("kv_both", "1", 8200, name="MultiConnector", kv_connector_extra_config={"connectors": inner})
    assert node.verdicts(PAIR, prefill, multi) == ["pass"]


def test_two_models_may_each_have_a_pair(node):
    lines = [
        node.sglang(mode, card, 8100 + card, model=model)
        for card, (mode, model) in enumerate((m, o) for o in ("/models/m", SMALL) for m in ("prefill", "decode"))
    ]
    assert node.verdicts(PAIR, *lines) == ["pass"]
    assert node.verdicts(PAIR, *lines[:3]) == ["warn model"]


def test_a_router_gives_the_roles_that_the_servers_lack(node):
    lines = node.nixl("kv_both", "0", 8100), node.nixl("kv_both", "1", 8200, model=SMALL)
    assert node.verdicts(PAIR, *lines) == ["warn model"]
    proxy = "python3 toy_proxy_server.py --prefiller-ports 8100 --decoder-ports 8200"
    assert node.verdicts(PAIR, *lines, proxy) == ["fail model"]


def test_servers_that_only_offload_are_no_pair(node):
    flags = node.connector("kv_both", "LMCacheConnectorV1")
    assert node.verdicts(PAIR, node.vllm("0", 8100, flags), node.vllm("1", 8200, flags, model=SMALL)) == ["skip"]


@pytest.mark.parametrize(
    ("prefill", "decode", "told", "verdict"),
    [(2, 1, 2, "pass"), (1, 2, 1, "fail parallel"), (2, 1, 4, "warn declared")],
)
def test_ascends_connector(ascend, commands, prefill, decode, told, verdict):
    node, sizes = commands(ascend), {"prefill": {"tp_size": told}, "decode": {"tp_size": decode}}
    lines = [
        node.vllm("0", port, f"-tp {tp} {node.connector(role, 'MooncakeConnectorV1', kv_connector_extra_config=sizes)}")
        for role, port, tp in (("kv_producer", 8100, prefill), ("kv_consumer", 8200, decode))
    ]
    assert node.verdicts(PAIR, *lines) == [verdict]


@pytest.fixture
def report(node, script):
    def of(number, line, address=None):
        document = json.loads(json.dumps(node.machine.check(script(line), "--no-probes --only launch.pair").document()))
        document |= {"host": f"gpu{number}", "findings": []}
        addresses = [address or f"192.0.2.{number}", *([] if address else ["172.17.0.1"])]
        document["facts"]["interfaces"] = [{"name": "eth0", "up": True, "mtu": 1500, "addresses": addresses}]
        return document

    return of


def compared(check, *documents):
    found = comparison.compare([read_node(each) for each in documents], Filter(), Redactor()).findings
    return [f"{each.status} {(each.rule or '').rpartition('.')[2]}".strip() for each in found if each.check == check]


def older(document):
    document = copy.deepcopy(document)
    del document["facts"]["launch"]["handover"]
    return document


def test_nodes_are_held_to_the_same_rules(node, report):
    prefill = report(1, node.sglang("prefill", 0, 8100, "--page-size 64"))
    decode, small = (report(2, node.sglang("decode", 0, 8100, "--page-size 64", model=m)) for m in ("/models/m", SMALL))
    assert compared("cluster.pair", prefill, decode) == ["pass"]
    assert compared("cluster.pair", prefill, small) == ["fail model"]
    paged = report(2, node.sglang("decode", 0, 8100, "--page-size 1"))
    assert compared("cluster.pair", prefill, paged) == ["fail page-size"]
    assert compared("cluster.pair", prefill, older(small)) == ["warn model-name"]
    assert compared("cluster.pair", older(prefill), older(decode)) == ["unknown"]
    assert compared("cluster.pair", prefill, prefill | {"host": "gpu3"}) == ["skip"]
    with open(f"{data.__path__[0]}/report.schema.json") as schema:
        jsonschema.validate(prefill, json.load(schema))
    decode["facts"]["launch"]["handover"]["terms"] = 7
    with pytest.raises(Unusable):
        read_node(decode)


def test_nixl_wants_one_release(node, report):
    prefill = report(1, node.nixl("kv_producer", "0", 8100))
    node.machine.package("vllm", "0.22.0")
    assert compared("cluster.pair", prefill, report(2, node.nixl("kv_consumer", "0", 8100))) == ["fail release"]


def test_decode_must_reach_prefill(node, report):
    def prefill(host):
        return report(1, node.nixl("kv_producer", "0", 8100, env=host and f"VLLM_NIXL_SIDE_CHANNEL_HOST={host}"))

    line = node.nixl("kv_consumer", "0", 8100)
    decode, unset, own = report(2, line), prefill(""), prefill("192.0.2.1")
    assert compared("cluster.reach", unset, decode) == ["fail loopback"]
    assert compared("cluster.reach", own, decode) == ["pass"]
    assert compared("cluster.reach", unset, report(1, line) | {"host": "beside"}) == ["skip"]
    assert compared("cluster.reach", prefill("172.17.0.1"), decode) == ["warn address-twice"]
    assert compared("cluster.reach", own, report(2, line, "2001:db8::2")) == ["warn no-common-family"]
    either = [report(number, node.nixl("kv_both", "0", 8100)) for number in (1, 2)]
    assert compared("cluster.reach", *either) == ["warn loopback"]


@pytest.mark.parametrize(("flags", "verdict"), [("", "fail loopback"), ("--host 0.0.0.0", "pass")])
def test_sglangs_bootstrap_server_listens_at_its_host(node, report, flags, verdict):
    reports = report(1, node.sglang("prefill", 0, 8100, flags)), report(2, node.sglang("decode", 0, 8100))
    assert compared("cluster.reach", *reports) == [verdict]
