"""The ports, files and imports of an SGLang launch, release by release."""

import pytest

from mxpreflight.launch.needs import Needs
from support.facts import facts_of
from support.settings import settings

SGLANG = "python3 -m sglang.launch_server --model-path /models/m --tp 2"
TWO_NODES = f"{SGLANG} --nnodes 2 --dist-init-addr 192.0.2.10:5000"
DP_ATTENTION = f"{SGLANG} --dp 2 --enable-dp-attention"
PREFILL = f"{SGLANG} --disaggregation-mode prefill"
LMCACHE = f"{SGLANG} --enable-lmcache"
ADAPTER = "lmcache.integration.sglang.sglang_adapter"


def needs(machine, launch):
    return facts_of(machine, launch).get(Needs)


def imports(machine, launch):
    return {each.subject: each.status for each in machine.findings("modules.import", launch) if each.subject}


@pytest.mark.parametrize(
    ("release", "launch", "ports"),
    [
        ("0.5.12", f"{TWO_NODES} --node-rank 0", [30000, 5000]),
        ("0.5.12", f"{TWO_NODES} --node-rank 1", []),
        ("0.5.4", f"{TWO_NODES} --node-rank 1", [30000]),
        ("0.5.12", f"env SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE=env:// {TWO_NODES}", [30000]),
        ("0.5.4", DP_ATTENTION, [30000, *range(30234, 30239)]),
        ("0.5.12", DP_ATTENTION, [30000, *range(30233, 30239), 30013]),
        ("1.0.1", f"{SGLANG} --attn-dp-size 2", [30000, 30233, 30234, 30235, 30237, 30238, 30013]),
        ("0.5.14", f"{DP_ATTENTION} --port 65400", [65400]),
        ("0.5.12", PREFILL, [30000, 8998]),
    ],
)
def test_the_ports(metax, release, launch, ports):
    metax.package("sglang", release)
    binds = needs(metax, launch).binds
    assert [(bind.port, bind.doubt) for bind in binds] == [(port, None) for port in ports]


def test_a_computed_rank_leaves_the_ports_in_doubt_and_the_rest_certain(metax):
    launch = f"sh -c '{TWO_NODES} --disaggregation-mode prefill --node-rank $(hostname)'"
    found = needs(metax, launch)
    assert [(bind.port, bool(bind.doubt)) for bind in found.binds] == [(30000, True), (5000, True), (8998, True)]
    assert found.troubles == ()
    assert imports(metax, launch) == {"mooncake.engine": "fail"}


@pytest.mark.parametrize(
    ("flags", "status"),
    [
        ("--chat-template /absent.jinja", "fail"),
        ("--chat-template /absent.jinja --nnodes 2 --node-rank 1 --dist-init-addr 192.0.2.10:5000", "pass"),
        ("--chat-template /absent.jinja --grpc-mode", "warn"),
        ("--tokenizer-path /absent", "fail"),
        ("--tokenizer-path /absent --skip-tokenizer-init", "pass"),
        ("--speculative-draft-model-path /absent --speculative-algorithm EAGLE", "fail"),
        ("--speculative-draft-model-path /absent", "pass"),
    ],
)
def test_the_files(metax, flags, status):
    assert settings(metax, f"{SGLANG} {flags}") == (status, None if status == "pass" else "path-absent")


@pytest.mark.parametrize(
    ("release", "flags", "expected"),
    [
        ("0.5.6.post2", "--disaggregation-transfer-backend ascend", {"mf_adapter": "fail"}),
        ("0.5.8", "--disaggregation-transfer-backend ascend", {"memfabric_hybrid": "fail"}),
        ("9.0.0", "--disaggregation-transfer-backend ascend", {"memfabric_hybrid": "warn"}),
        ("0.5.13", "--disaggregation-transfer-backend mooncake_tcp", {"mooncake.engine": "fail"}),
        ("0.5.16", "--disaggregation-transfer-backend fake --elastic-ep-backend mooncake", {"mooncake.ep": "fail"}),
        ("0.5.17", "--disaggregation-transfer-backend fake --elastic-ep-backend mooncake", {"mooncake.pg": "fail"}),
    ],
)
def test_each_release_imports_its_own_module(metax, release, flags, expected):
    metax.package("sglang", release)
    assert imports(metax, f"{SGLANG} --disaggregation-mode decode {flags}") == expected


def test_a_newer_release_that_has_the_witness_is_certain(metax):
    files = {"sglang/__init__.py": "", "sglang/srt/disaggregation/nixl/conn.py": "from nixl._api import nixl_agent"}
    metax.package("sglang", "9.0.0", files)
    assert imports(metax, f"{PREFILL} --disaggregation-transfer-backend nixl") == {"nixl": "fail"}


@pytest.mark.parametrize(
    ("launch", "protocols"),
    [
        (PREFILL, ["auto"]),
        (f"{PREFILL} --disaggregation-transfer-backend mooncake_tcp", ["tcp"]),
        (f"env MOONCAKE_PROTOCOL=efa {PREFILL}", ["efa"]),
        (f"{PREFILL} --disaggregation-transfer-backend nixl", ["auto"]),
        (f"env SGLANG_DISAGGREGATION_NIXL_BACKEND=LIBFABRIC {PREFILL} --disaggregation-transfer-backend nixl", []),
    ],
)
def test_the_transport_of_a_prefill_server(metax, launch, protocols):
    metax.package("sglang", "0.5.14")
    assert [transport.protocol for transport in needs(metax, launch).transports] == protocols


def test_only_a_model_with_experts_needs_deep_ep(metax):
    launch = f"{SGLANG} --moe-a2a-backend deepep"
    assert imports(metax, launch) == {"deep_ep": "warn"}
    metax.model(num_experts=128)
    assert imports(metax, launch) == {"deep_ep": "fail"}
    assert imports(metax, f"env SGLANG_ZBAL_LOCAL_MEM_SIZE=1 {launch}") == {"deep_ep": "fail"}
    assert imports(metax, f"env SGLANG_OPT_USE_DEEPGEMM_MEGA_MOE=1 {launch}") == {"deep_ep": "warn"}


@pytest.mark.parametrize(
    ("release", "size", "module"), [("0.5.12", "58368", "zbal"), ("0.5.12", "0", "deep_ep"), ("0.5.11", "1", "deep_ep")]
)
def test_zbal_stands_in_for_deep_ep_on_ascend(machine, release, size, module):
    machine.ascend_image().model(num_experts=128)
    machine.package("sglang", release)
    machine.env["SGLANG_ZBAL_LOCAL_MEM_SIZE"] = size
    assert imports(machine, f"{SGLANG} --moe-a2a-backend deepep") == {module: "fail"}


def with_lmcache(machine, sglang, lmcache):
    machine.package("sglang", sglang)
    machine.package("lmcache", lmcache, {"lmcache/__init__.py": "", ADAPTER.replace(".", "/") + ".py": ""})
    machine.write("/lmcache.yaml", "mp_host: 192.0.2.20\nmp_port: 5556\n")
    machine.write("/old.yaml", "max_local_cpu_size: 4000\n")


def test_lmcache_in_the_workers(metax):
    assert imports(metax, LMCACHE) == {ADAPTER: "fail"}
    assert imports(metax, f"{LMCACHE} --disable-radix-cache") == {ADAPTER: "warn"}
    with_lmcache(metax, "0.5.12", "0.4.4")
    assert settings(metax, LMCACHE) == ("pass", None)
    assert [pool.name for pool in needs(metax, LMCACHE).pools] == ["lmcache"]


@pytest.mark.parametrize(
    ("sglang", "lmcache", "flags", "expected"),
    [
        ("0.5.14", "0.4.6", "", ("fail", "lmcache-file-flag-absent")),
        ("0.5.14", "0.4.6", "--disable-radix-cache", ("warn", "lmcache-file-flag-absent")),
        ("0.5.14", "0.4.6", "--lmcache-config-file /absent.yaml", ("fail", "file-unopened")),
        ("0.5.14", "0.4.6", "--lmcache-config-file /old.yaml", ("warn", "lmcache-server-unnamed")),
        ("0.5.14", "0.4.6", "--lmcache-config-file /lmcache.yaml", ("pass", None)),
        ("0.5.14", "0.4.5", "--lmcache-config-file /lmcache.yaml", ("fail", "lmcache-without-client")),
        ("1.0.1", "0.5.5", "--lmcache-config-file /lmcache.yaml", ("fail", "lmcache-without-unified-client")),
        ("1.0.1", "0.5.6", "", ("fail", "lmcache-server-unnamed")),
        ("1.0.1", "0.5.6", "--lmcache-config-file /lmcache.yaml", ("pass", None)),
    ],
)
def test_lmcache_as_a_server(metax, sglang, lmcache, flags, expected):
    with_lmcache(metax, sglang, lmcache)
    assert settings(metax, f"{LMCACHE} {flags}") == expected
    assert needs(metax, f"{LMCACHE} {flags}").pools == ()


@pytest.mark.parametrize(
    ("variable", "address"),
    [("LMCACHE_CONFIG_FILE=/lmcache.yaml", ("192.0.2.20", 5556)), ("LMCACHE_MP_HOST=tcp://cache", ("cache", 5555))],
)
def test_the_unified_client_also_reads_variables(metax, variable, address):
    with_lmcache(metax, "1.0.1", "0.5.6")
    assert [(each.host, each.port) for each in needs(metax, f"env {variable} {LMCACHE}").services] == [address]
