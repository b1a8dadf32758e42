"""LMCache's settings, pool, clients and ports."""

import json
import shlex

import pytest

from support import GIB
from support.settings import said

CONTROLLER = {"enable_controller": True, "controller_pull_url": "localhost:8300", "lmcache_worker_ports": [8500, 8501]}
P2P = CONTROLLER | {
    "enable_p2p": True,
    "controller_reply_url": "localhost:8400",
    "p2p_host": "localhost",
    "transfer_channel": "nixl",
    "p2p_init_ports": "18200, 18202",
    "p2p_lookup_ports": [18201, 18203],
}
PD = {"enable_pd": True, "pd_role": "sender", "pd_buffer_size": GIB, "pd_buffer_device": "cuda"}


def vllm(flags="-tp 2", **keys):
    extra = {f"lmcache.{key}": value for key, value in keys.items()}
    config = {"kv_connector": "LMCacheConnectorV1", "kv_role": "kv_both", "kv_connector_extra_config": extra}
    return f"vllm serve /models/m {flags} --kv-transfer-config {shlex.quote(json.dumps(config))}"


def in_shell(before, launch):
    return f"bash -c {shlex.quote(f'{before} {launch}')}"


def pools(machine, launch):
    return [(pool["each"] / GIB, pool["processes"]) for pool in machine.check(launch).facts["launch"]["pinned"]]


def with_file(machine, text):
    machine.env["LMCACHE_CONFIG_FILE"] = "../lmcache.yaml"
    machine.write("/lmcache.yaml", text if isinstance(text, str | bytes) else json.dumps(text))


def with_variables(machine, settings):
    for key, value in settings.items():
        machine.env[f"LMCACHE_{key.upper()}"] = ",".join(map(str, value)) if isinstance(value, list) else str(value)


@pytest.fixture
def node(metax):
    metax.package("lmcache", "0.4.4")
    metax.env["PYTHONHASHSEED"] = "0"
    metax.answers |= {"look_up": [], "route": None, "links": []}
    return metax


def test_precedence(node):
    assert pools(node, vllm("-tp 2 -dp 4")) == [(5, 8)]
    with_file(node, "\ufeff# ours\r\n\r\nlocal_cpu: False\r\nmax_local_cpu_size:   '20'  # GB\r\n")
    assert pools(node, vllm()) == [(20, 2)]
    node.env["LMCACHE_MAX_LOCAL_CPU_SIZE"] = "7GB"
    assert (pools(node, vllm()), said(node, vllm())) == ([(20, 2)], [("warn", "lmcache-size-ignored")])
    node.env["LMCACHE_MAX_LOCAL_CPU_SIZE"] = "30"
    assert pools(node, vllm()) == [(30, 2)]
    assert pools(node, vllm(max_local_cpu_size=40)) == [(40, 2)]


def test_sglangs_adapter_reads_no_variables_beside_a_file(node):
    with_file(node, "max_local_cpu_size: 20")
    node.env["LMCACHE_MAX_LOCAL_CPU_SIZE"] = "30"
    assert pools(node, "sglang serve --model-path /models/m --enable-lmcache") == [(20, 1)]


@pytest.mark.parametrize(
    ("release", "settings", "status", "rule"),
    [
        ("0.4.4", P2P, "pass", ""),
        ("0.4.4", {"enable_p2p": True}, "fail", "lmcache-p2p-incomplete"),
        ("0.9.0", {"enable_p2p": True}, "warn", "lmcache-p2p-incomplete"),
        ("0.3.6", {"enable_p2p": True}, "unknown", "unread"),
        ("0.4.3", CONTROLLER, "pass", ""),
        ("0.4.4", CONTROLLER, "fail", "lmcache-controller-incomplete"),
        ("0.3.9", {"enable_controller": True}, "fail", "lmcache-controller-incomplete"),
        ("0.4.4", PD, "pass", ""),
        ("0.4.4", {"enable_pd": True}, "fail", "lmcache-pd-incomplete"),
        ("0.4.4", P2P | PD, "fail", "lmcache-p2p-with-pd"),
        ("0.4.1", PD | {"remote_url": "fs://d"}, "fail", "lmcache-pd-with-remote"),
        ("0.4.2", PD | {"remote_url": "fs://d"}, "pass", ""),
        ("0.4.4", P2P | {"p2p_init_ports": 18200}, "fail", "lmcache-too-few-ports"),
        ("0.4.4", P2P | {"lmcache_worker_ports": [8500], "lmcache_worker_ids": [0]}, "pass", ""),
        ("0.4.2", P2P | {"lmcache_worker_ports": [8500, 8501, 8502]}, "fail", "lmcache-too-many-ports"),
        ("0.4.3", P2P | {"lmcache_worker_ports": [8500, 8501, 8502]}, "pass", ""),
        ("0.4.4", P2P | {"p2p_init_ports": "a"}, "fail", "lmcache-ports-not-numbers"),
        ("0.4.4", P2P | {"max_local_cpu_size": 0}, "fail", "lmcache-p2p-without-pool"),
        ("0.3.13", {"max_local_cpu_size": "20GB"}, "fail", "lmcache-size-unusable"),
        ("0.3.14", {"max_local_cpu_size": "20GB"}, "warn", "lmcache-size-unusable"),
        ("0.4.4", {"enable_xpyd": True}, "warn", "lmcache-key-ignored"),
        ("0.3.6", {"enable_xpyd": True}, "pass", ""),
        ("0.4.4", {"Max-Local-CPU-Size": 9}, "warn", "lmcache-key-ignored"),
        ("0.4.4", {"max_local_disk_size": 9, "local_disk": "/d", "nixl_buffer_size": 9}, "pass", ""),
        ("0.4.4", {"remote_config_url": "http://localhost/c"}, "unknown", "unread"),
        ("0.4.4", "a: 1\n\tb: 2", "fail", "not-yaml"),
        ("0.9.0", "a: 1\n\tb: 2", "warn", "not-yaml"),
        ("0.4.4", "# \u7f13\u5b58\nchunk_size: 256".encode("gbk"), "fail", "not-utf8"),
        ("0.4.4", "max_local_cpu_size:20", "fail", "file-not-a-map"),
    ],
)
def test_a_file_by_release(node, release, settings, status, rule):
    node.package("lmcache", release)
    with_file(node, settings)
    assert said(node, vllm()) == [(status, rule)]


@pytest.mark.parametrize(
    ("release", "settings", "status", "rule"),
    [
        ("0.4.4", CONTROLLER, "pass", ""),
        ("0.4.5", CONTROLLER, "fail", "lmcache-controller-incomplete"),
        ("0.4.4", {"enable_p2p": True}, "fail", "lmcache-p2p-incomplete"),
        ("0.3.11", {"max_local_cpu_size": "20GB"}, "warn", "lmcache-size-ignored"),
        ("0.3.12", {"max_local_cpu_size": "20GB"}, "fail", "lmcache-size-unusable"),
    ],
)
def test_variables_alone_by_release(node, release, settings, status, rule):
    node.package("lmcache", release)
    with_variables(node, settings)
    assert said(node, vllm()) == [(status, rule)]


def test_the_connectors_keys_come_too_late_to_complete_a_file(node):
    assert said(node, vllm(**P2P)) == [("pass", "")]
    with_file(node, {key: value for key, value in P2P.items() if key != "p2p_host"})
    assert said(node, vllm(p2p_host="localhost")) == [("fail", "lmcache-p2p-incomplete")]


def test_a_size_is_quoted_only_where_it_looks_like_one(node):
    with_file(node, "max_local_cpu_size: 5\n  password:hunter2")
    assert "hunter2" not in node.finding("launch.settings", vllm()).message


def test_p2p_wants_a_hash_seed_and_ports_for_each_engine(node):
    with_file(node, P2P)
    assert said(node, vllm("-tp 2 -dp 2")) == [("warn", "lmcache-ports-shared")]
    del node.env["PYTHONHASHSEED"]
    assert said(node, vllm()) == [("warn", "lmcache-hash-seed-unset")]


def test_a_named_file_must_exist_unless_the_command_may_write_it(node):
    node.env["LMCACHE_CONFIG_FILE"] = "/lmcache.yaml"
    assert said(node, vllm()) == [("fail", "file-unopened")]
    assert said(node, "vllm serve /models/m -tp 2") == [("pass", "")]
    assert said(node, in_shell("envsubst < /in > /lmcache.yaml;", vllm())) == [("unknown", "unread")]
    with_file(node, "max_local_cpu_size: 900")
    assert said(node, in_shell("sed -i s/900/9/ /lmcache.yaml;", vllm()), "memory.pinned") == [("warn", "too-large")]


def test_a_computed_variable_costs_only_its_own_part(node):
    with_variables(node, P2P | {"max_local_cpu_size": 900, "p2p_init_ports": 18200})
    launch = in_shell("LMCACHE_P2P_HOST=$(hostname -i) LMCACHE_CONTROLLER_PULL_URL=$(hostname -i):1", vllm())
    assert set(said(node, launch)) == {("unknown", "unread"), ("fail", "lmcache-too-few-ports")}
    assert said(node, launch, "memory.pinned") == [("fail", "too-large")]


@pytest.mark.parametrize(
    ("release", "url", "module"),
    [("0.4.4", "redis://cache", "redis"), ("0.4.2", "valkey://v:1", "glide"), ("0.4.3", "valkey://v:1", "glide_sync")],
)
def test_the_client_of_a_remote_cache(node, release, url, module):
    node.package("lmcache", release)
    assert node.check(vllm(remote_url=url)).facts["launch"]["modules"][1:] == [module]


@pytest.mark.parametrize("url", ["redis://:top@s3cret@cache", "redis://cache/0?password=top@s3cret"])
def test_no_part_of_a_password_is_taken_for_the_host(node, url):
    assert "names cache for Redis" in node.finding("network.names", vllm(remote_url=url)).message


def test_the_pool_is_per_worker_and_the_size_offered_fits(node):
    with_file(node, "max_local_cpu_size: 200")
    finding = node.finding("memory.pinned", vllm("-tp 8"))
    assert (finding.status, "1600 GiB" in finding.message) == ("fail", True)
    with_file(node, f"max_local_cpu_size: {finding.fix.split()[-3]}")
    assert node.finding("memory.pinned", vllm("-tp 8")).status == "pass"


@pytest.mark.parametrize(
    ("release", "key", "expected"),
    [
        ("0.3.12", "enable_lazy_memory_allocator", ("warn", "too-large")),
        ("0.3.13", "enable_lazy_memory_allocator", ("fail", "too-large")),
        ("0.4.5", "local_cpu_use_hugepages", ("fail", "too-large")),
        ("0.4.6", "local_cpu_use_hugepages", ("unknown", "")),
    ],
)
def test_a_pool_that_is_not_taken_from_ordinary_memory_at_the_start(node, release, key, expected):
    node.package("lmcache", release)
    with_file(node, {"max_local_cpu_size": 900, key: True})
    assert said(node, vllm(), "memory.pinned") == [expected]


def test_mla_keeps_one_pool_and_an_unread_model_cannot_fail(node):
    with_file(node, "max_local_cpu_size: 200")
    assert node.finding("memory.pinned", vllm("-tp 8").replace("/models/m", "hub/id")).status == "warn"
    node.model(kv_lora_rank=512)
    assert pools(node, vllm("-tp 8")) == [(200, 1)]
    assert node.finding("memory.pinned", vllm("-tp 8", use_layerwise=True)).status == "warn"
    node.package("lmcache", "0.3.9")
    assert pools(node, vllm("-tp 8")) == [(200, 8)]


def test_mla_needs_one_worker_port_even_where_every_rank_saves(node):
    node.model(kv_lora_rank=512)
    with_file(node, CONTROLLER | {"controller_reply_url": "h:1", "extra_config": {"save_only_first_rank": False}})
    assert said(node, vllm("-tp 8")) == [("pass", "")]


def test_the_prefill_side_makes_no_pool_without_a_local_cache(node):
    with_file(node, PD | {"local_cpu": False})
    assert pools(node, vllm()) == []


def test_under_ray_pools_count_this_nodes_cards_and_warn(node):
    with_file(node, "max_local_cpu_size: 200")
    launch = vllm("-tp 16 --distributed-executor-backend ray")
    assert (pools(node, launch), said(node, launch, "memory.pinned")) == ([(200, 8)], [("warn", "too-large")])
