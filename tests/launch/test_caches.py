"""vLLM's connectors, offloading, ports and files."""

import json
import shlex

import pytest

from support import GIB
from support.settings import said

SERVE = "vllm serve /models/m"
SGLANG = "sglang serve --model-path /models/m --tp 8"
HICACHE = f"{SGLANG} --mem-fraction-static 0.85 --enable-hierarchical-cache"
SIMPLE = "SimpleCPUOffloadConnector"
EXTERNAL = "-dp 4 --data-parallel-address 192.0.2.1 --data-parallel-rank"
DEEP_EP = f"{SERVE} -dp 2 --enable-expert-parallel"


def config(name, role="kv_both", module=None, **extra):
    path = {"kv_connector_module_path": module} if module else {}
    return {"kv_connector": name, "kv_role": role, "kv_connector_extra_config": extra, **path}


def transfer(document, flags="-tp 2"):
    return f"{SERVE} {flags} --kv-transfer-config {shlex.quote(json.dumps(document))}"


def vllm(name, flags="-tp 2", **settings):
    return transfer(config(name, **settings), flags)


def in_shell(launch, before=""):
    return f"bash -c {shlex.quote(before + launch)}"


def understood(machine, launch, what):
    return machine.check(launch).facts["launch"][what]


def pools(machine, launch):
    return [(pool["each"] / GIB, pool["processes"]) for pool in understood(machine, launch, "pinned")]


@pytest.fixture(autouse=True)
def no_network(machine):
    machine.answers |= {"look_up": [], "route": None, "links": []}


@pytest.mark.parametrize(
    ("release", "launch", "status", "rule"),
    [
        ("0.21.0", vllm("NixlConnector"), "pass", ""),
        ("0.21.0", vllm("NixlConnector", role=None), "fail", "connector-without-role"),
        ("0.21.0", vllm("NixlConnector", role="producer"), "fail", "connector-role-unknown"),
        ("0.99.0", vllm("NixlConnector", role="producer"), "warn", "connector-role-unknown"),
        ("0.21.0", vllm("NIXLConnector"), "warn", "connector-misspelt"),
        ("0.21.0", vllm("SomeonesConnector"), "unknown", "unread"),
        ("0.21.0", transfer({"kv_role": "kv_both"}), "warn", "connector-unnamed"),
        ("0.21.0", transfer({"kv_connector_extra_config": "{}"}), "fail", "connector-extra-not-an-object"),
        ("0.21.0", vllm("MultiConnector"), "fail", "connector-list-missing"),
        ("0.21.0", vllm("MultiConnector", connectors=[config("NixlConnector")]), "pass", ""),
        ("0.19.0", vllm("MooncakeStoreConnector"), "warn", "connector-not-in-release"),
        ("0.24.0", vllm("P2pNcclConnector"), "warn", "connector-not-in-release"),
        ("0.21.0", vllm("OffloadingConnector"), "fail", "offloading-without-bytes"),
        ("0.21.0", vllm("OffloadingConnector", num_cpu_blocks=9), "fail", "offloading-without-bytes"),
        ("0.21.0", vllm("OffloadingConnector", module="mine"), "warn", "offloading-without-bytes"),
        ("0.21.0", vllm("OffloadingConnector", spec_name="Mine"), "unknown", "unread"),
        ("0.21.0", vllm("OffloadingConnector", cpu_bytes_to_use="9GB"), "fail", "connector-size-not-a-number"),
        ("0.14.0", vllm("OffloadingConnector", cpu_bytes_to_use=GIB), "pass", ""),
        ("0.13.0", vllm("OffloadingConnector", cpu_bytes_to_use=GIB), "fail", "offloading-without-blocks"),
        ("0.13.0", vllm("OffloadingConnector", num_cpu_blocks=9), "unknown", "unread"),
        ("0.13.0", f"{SERVE} --kv-offloading-size 9", "warn", "offloading-size-without-backend"),
        ("0.13.0", f"{SERVE} --kv-offloading-backend native", "fail", "offloading-backend-without-size"),
        ("0.14.0", f"{SERVE} --kv-offloading-backend native", "pass", ""),
        (
            "0.13.0",
            f"{SERVE} --kv-offloading-backend native --kv-offloading-size 9",
            "fail",
            "offloading-without-blocks",
        ),
        ("0.21.0", f"{SERVE} --kv-offloading-size 0", "fail", "offloading-without-bytes"),
        ("0.21.0", vllm("NixlConnector", "--kv-offloading-size 9"), "warn", "connector-replaced"),
        ("0.21.0", vllm("OffloadingConnector", "--kv-offloading-size 9"), "pass", ""),
        ("0.21.0", f"{SERVE} --chat-template /no.jinja", "fail", "path-absent"),
        ("0.21.0", f"{SERVE} --tokenizer /no", "fail", "path-absent"),
        ("0.21.0", f"{SERVE} --tokenizer /no --headless", "warn", "path-absent"),
        ("0.21.0", f"env VLLM_MODEL_REDIRECT_PATH=/r {SERVE} --tokenizer /no", "warn", "path-absent"),
        ("0.21.0", f"{SERVE} --tokenizer /no --skip-tokenizer-init", "pass", ""),
        ("0.21.0", f"{SERVE} --tokenizer /no --tokens-only", "pass", ""),
        ("0.21.0", f"""{SERVE} --speculative-config '{{"model": "/no"}}'""", "fail", "path-absent"),
        ("0.21.0", f"""{SERVE} --speculative-config '{{"model": "/no", "method": "ngram"}}'""", "pass", ""),
    ],
)
def test_settings_by_release(nvidia, release, launch, status, rule):
    nvidia.package("vllm", release)
    assert said(nvidia, launch) == [(status, rule)]


def test_a_newer_release_that_still_has_the_witness_is_certain(nvidia):
    nvidia.package("vllm", "0.99.0", {"vllm/__init__.py": "", "vllm/config/kv_transfer.py": "Unsupported kv_role"})
    assert said(nvidia, vllm("NixlConnector", role="producer")) == [("fail", "connector-role-unknown")]


def test_a_role_is_quoted_only_where_it_is_a_word(metax):
    assert "'producer'" in metax.finding("launch.settings", vllm("NixlConnector", role="producer")).message
    assert "p4ss" not in metax.finding("launch.settings", vllm("NixlConnector", role="redis://:p4ss@h")).message


def test_a_built_in_chat_template_may_be_named_as_a_relative_path(metax):
    launch = f"{SERVE} --chat-template ./template_chatml.jinja"
    assert said(metax, launch) == [("fail", "path-absent")]
    metax.write("/site/vllm/transformers_utils/chat_templates/template_chatml.jinja")
    assert said(metax, launch) == [("pass", "")]


def test_what_the_command_does_first_costs_only_the_rules_that_rest_on_it(metax):
    launch = in_shell(vllm("NixlConnector", "--chat-template /t.jinja", role=None), "cp /a /t.jinja; ")
    assert set(said(metax, launch)) == {("warn", "path-absent"), ("fail", "connector-without-role")}


@pytest.mark.parametrize(
    ("release", "launch", "modules"),
    [
        ("0.21.0", vllm("LMCacheConnectorV1"), ["lmcache.integration.vllm.vllm_v1_adapter"]),
        ("0.21.0", vllm("LMCacheConnectorV1", use_native=True), ["lmcache"]),
        ("0.21.0", vllm("LMCacheAscendConnector"), ["lmcache"]),
        (
            "0.21.0",
            vllm("MultiConnector", connectors=[config("NixlConnector"), config("MooncakeConnector")]),
            ["nixl", "mooncake.engine"],
        ),
        ("0.19.1", vllm("NixlConnector", module="gone"), ["nixl"]),
        ("0.20.0", vllm("NixlConnector", module="gone"), ["gone"]),
        ("0.19.1", vllm("Mine", module="mine"), ["mine"]),
        ("0.21.0", f"{DEEP_EP} --all2all-backend deepep_low_latency", ["deep_ep"]),
        ("0.15.1", f"env VLLM_ALL2ALL_BACKEND=deepep_low_latency {DEEP_EP}", ["deep_ep"]),
        ("0.15.1", f"env VLLM_ALL2ALL_BACKEND=naive {DEEP_EP} --all2all-backend deepep_low_latency", []),
        ("0.16.0", f"env VLLM_ALL2ALL_BACKEND=deepep_low_latency {DEEP_EP}", []),
    ],
)
def test_exactly_the_modules_that_will_be_imported(nvidia, release, launch, modules):
    nvidia.package("vllm", release)
    assert understood(nvidia, launch, "modules") == modules


@pytest.mark.parametrize(
    ("release", "launch", "status"),
    [
        ("0.19.1", vllm("Mine", module="mine.connector"), "fail"),
        ("0.19.1", vllm("Mine", module="vllm_plugin.connector"), "warn"),
        ("0.20.0", vllm("Mine", module="vllm_plugin.connector"), "fail"),
        ("0.21.0", vllm("HF3FSKVConnector"), "warn"),
    ],
)
def test_an_absent_module_fails_only_where_it_is_certain_to_be_imported(nvidia, release, launch, status):
    nvidia.package("vllm", release)
    assert nvidia.finding("modules.import", launch).status == status


def test_vllm_ascends_own_connectors_and_communicator(ascend):
    ascend.package("vllm", "0.18.0")
    ascend.package("vllm_ascend", "0.18.0")
    stale = vllm("MooncakeLayerwiseConnector", module="vllm_ascend.distributed.mooncake_layerwise_connector")
    assert understood(ascend, stale, "modules") == ["mooncake.engine"]
    assert understood(ascend, f"{DEEP_EP} --all2all-backend deepep_low_latency", "modules") == []


@pytest.mark.parametrize(
    ("release", "launch", "expected"),
    [
        ("0.21.0", f"{SERVE} -tp 4 -dp 2 --kv-offloading-size 100", [(25, 8)]),
        ("0.22.1", f"{SERVE} -tp 4 --kv-offloading-size 100 --kv-offloading-backend lmcache", [(25, 4)]),
        ("0.23.0", f"{SERVE} -tp 4 --kv-offloading-size 100 --kv-offloading-backend lmcache", []),
        ("0.21.0", vllm("P2pNcclConnector"), [(32, 2)]),
        ("0.21.0", vllm("P2pNcclConnector", mem_pool_size_gb=40), [(64, 2)]),
        ("0.21.0", vllm(SIMPLE), [(4, 2)]),
        ("0.21.0", vllm(SIMPLE, cpu_bytes_to_use=GIB, cpu_bytes_to_use_per_rank=300 * GIB), [(300, 2)]),
        ("0.21.0", vllm(SIMPLE, "--no-enable-prefix-caching"), []),
        ("0.27.1", vllm(SIMPLE, kv_offload_backend="disk"), [(4, 2)]),
        ("0.28.0", vllm(SIMPLE, kv_offload_backend="disk"), []),
        ("0.21.0", f"{SERVE} --cpu-offload-gb 10", [(10, 1)]),
        ("0.21.0", f"{SERVE} --cpu-offload-gb 10 --offload-group-size 8", []),
        ("0.17.0", f"env VLLM_WEIGHT_OFFLOADING_DISABLE_PIN_MEMORY=1 {SERVE} --cpu-offload-gb 10", []),
        ("0.16.0", f"env VLLM_WEIGHT_OFFLOADING_DISABLE_PIN_MEMORY=1 {SERVE} --cpu-offload-gb 10", [(10, 1)]),
    ],
)
def test_pools(metax, release, launch, expected):
    metax.package("vllm", release)
    assert pools(metax, launch) == expected


@pytest.mark.parametrize(
    ("release", "launch", "status"),
    [
        ("0.26.0", f"{SERVE} --kv-offloading-size 200", None),
        ("0.27.0", f"{SERVE} --kv-offloading-size 200", "fail"),
        ("0.27.0", f"{SERVE} --kv-offloading-size 100.1", "warn"),
        ("0.27.0", f"{SERVE} --kv-offloading-size 99", None),
        ("0.27.0", f"{SERVE} --kv-offloading-size 60 -dp 2", "fail"),
        ("0.99.0", f"{SERVE} --kv-offloading-size 200", "warn"),
        ("0.27.0", f"env VLLM_USE_SIMPLE_KV_OFFLOAD=1 {SERVE} --kv-offloading-size 200", None),
        ("0.22.0", vllm("OffloadingConnector", spec_name="TieringOffloadingSpec", cpu_bytes_to_use=200 * GIB), "fail"),
    ],
)
def test_offloading_in_shared_memory(nvidia, release, launch, status):
    nvidia.package("vllm", release)
    assert {rule: status for status, rule in said(nvidia, launch, "memory.pinned")}.get("shm-too-small") == status


def test_ascend_offloads_to_private_memory(ascend):
    ascend.package("vllm", "0.35.0")
    assert said(ascend, f"{SERVE} --kv-offloading-size 200", "memory.pinned") == [("pass", "")]


def test_a_simple_pool_fails_only_where_all_of_it_is_taken(nvidia):
    nvidia.package("vllm", "0.35.0")
    huge = {"cpu_bytes_to_use_per_rank": 600 * GIB}
    assert said(nvidia, vllm(SIMPLE, **huge), "memory.pinned") == [("fail", "too-large")]
    assert said(nvidia, vllm(SIMPLE, num_cpu_blocks=9, **huge), "memory.pinned") == [("warn", "too-large")]
    assert said(nvidia, vllm(SIMPLE, cpu_hugepage_block_size="2M", **huge), "memory.pinned") == [("unknown", "")]
    nvidia.model(layer_types=["full_attention", "linear_attention"])
    assert said(nvidia, vllm(SIMPLE, **huge), "memory.pinned") == [("warn", "too-large")]


def test_the_size_offered_for_p2p_nccl_fits_once_it_is_rounded_up(nvidia):
    finding = nvidia.finding("memory.pinned", vllm("P2pNcclConnector", mem_pool_size_gb=300))
    assert (finding.status, finding.fix.split()[-3]) == ("fail", "256")


def test_offloaded_weights_are_bounded_by_the_model(metax):
    metax.memory(16)
    assert metax.finding("memory.pinned", f"{SERVE} --cpu-offload-gb 100").status == "fail"
    assert metax.finding("memory.pinned", f"{SERVE} --cpu-offload-gb 100 --cpu-offload-params w2").status == "warn"
    metax.model(gigabytes=4)
    assert metax.finding("memory.pinned", f"{SGLANG} --cpu-offload-gb 100").status == "pass"


@pytest.mark.parametrize(
    ("release", "launch", "ports"),
    [
        ("0.21.0", vllm("P2pNcclConnector"), [8000, 14579, 14580]),
        ("0.21.0", vllm("P2pNcclConnector", "-pp 1000"), [8000, *range(14579, 14579 + 256)]),
        ("0.15.1", vllm("MooncakeConnector", role="kv_producer"), [8000]),
        ("0.16.0", vllm("MooncakeConnector", role="kv_producer"), [8000, 8998]),
        ("0.21.0", vllm("MooncakeConnector", role="kv_consumer"), [8000]),
        ("0.32.0", vllm("MooncakeConnector", bootstrap_server_address="h:1"), [8000]),
        ("0.21.0", vllm("NixlConnector", "-tp 2 -dp 2"), [8000, 5600, 5601]),
        ("0.11.0", vllm("NixlConnector", "-tp 2 -dp 2"), [8000, 5600, 5601, 5602, 5603]),
        ("0.21.0", vllm("NixlConnector", f"{EXTERNAL} 0"), [8000, 29550, 5600]),
        ("0.21.0", vllm("NixlConnector", f"{EXTERNAL} 3"), [8000, 5603]),
        ("0.21.0", vllm("P2pNcclConnector", "-dp 4 --data-parallel-rank 3"), [8000]),
        ("0.21.0", f"{SERVE} -dp 4 -dpl 2 --headless --data-parallel-start-rank 2", []),
        ("0.21.0", f"{SERVE} -dp 4 -dpl 2 --data-parallel-backend ray", [8000]),
        ("0.21.0", f"{SERVE} --api-server-count 0", []),
        ("0.35.0", f"{SERVE} -dp 2 -dpl 2 --data-parallel-multi-port-external-lb", [8000, 8001]),
        ("0.21.0", f"{SERVE} -tp 16 --nnodes 2", [8000, 29501]),
        ("0.21.0", f"{SERVE} -tp 16 --nnodes 2 --node-rank 1", []),
        ("0.21.0", in_shell(vllm("P2pNcclConnector", '-tp 16 --nnodes 2 --node-rank "$(rank)"')), [8000]),
        ("0.21.0", in_shell(vllm("NixlConnector", '--host "$(address)"')), [8000, 5600]),
    ],
)
def test_ports(metax, release, launch, ports):
    metax.package("vllm", release)
    assert [each["port"] for each in understood(metax, launch, "ports")] == ports


@pytest.mark.parametrize(
    ("release", "flags", "status"),
    [("0.24.0", "", "warn"), ("0.25.0", "", "fail"), ("0.25.0", "-dp 2", "warn"), ("0.25.0", f"{EXTERNAL} 1", "fail")],
)
def test_the_api_port_is_shared_only_where_vllm_asks_for_that(metax, release, flags, status):
    metax.package("vllm", release)
    metax.answers["listening"] = [["00000000:1F40", "0"]]
    assert metax.finding("network.ports", f"{SERVE} {flags}").status == status


def test_lmcaches_server_is_expected_unless_the_connector_starts_it(metax):
    assert metax.finding("network.listeners", vllm("LMCacheMPConnector")).status == "warn"
    started = vllm("LMCacheMPConnector", **{"lmcache.mp.autostart": True})
    assert metax.finding("network.listeners", started).status == "skip"


def test_a_computed_port_leaves_the_pools_known(metax):
    launch = in_shell(f'{SERVE} --kv-offloading-size 9 --port "$(port)"')
    assert (said(metax, launch), said(metax, launch, "memory.pinned")) == ([("unknown", "unread")], [("pass", "")])


@pytest.mark.parametrize("flags", ['-tp "$(cards)"', '--config "$(file)"'])
def test_what_also_stops_the_layout_is_not_said_again(metax, flags):
    launch = in_shell(vllm("LMCacheConnectorV1", flags))
    assert [status for status, _ in said(metax, launch)] == ["skip"]


def test_a_port_that_is_no_number_is_one_finding(metax):
    findings = metax.findings("launch", f"{SERVE} --port http")
    assert [each.check for each in findings if each.status not in ("pass", "skip")] == ["launch.arguments"]


@pytest.mark.parametrize(
    ("launch", "modules"),
    [
        (f"{SGLANG} --disaggregation-mode decode", ["mooncake.engine"]),
        (f"{SGLANG} --disaggregation-transfer-backend nixl", []),
        (f"{SGLANG} --moe-a2a-backend deepep", ["deep_ep"]),
        (f"{HICACHE} --hicache-storage-backend nixl", ["nixl"]),
    ],
)
def test_sglangs_modules(metax, launch, modules):
    assert understood(metax, launch, "modules") == modules


@pytest.mark.parametrize(
    ("launch", "status", "words"),
    [
        (vllm("MooncakeStoreConnector"), "fail", "MOONCAKE_CONFIG_PATH"),
        (f"{SGLANG} --hicache-size 50", "warn", "does nothing"),
        (f"{HICACHE} --hicache-size 10", "fail", "must be larger"),
        (f"{HICACHE} --hicache-storage-backend mooncake", "fail", "master's address"),
        (
            f"env MOONCAKE_MASTER=m:1 MOONCAKE_GLOBAL_SEGMENT_SIZE=512mb {HICACHE} --hicache-storage-backend mooncake",
            "fail",
            "512mb",
        ),
        (f"{HICACHE} --hicache-storage-backend file --hicache-storage-backend-extra-config '{{a'", "fail", "column"),
    ],
)
def test_stores(metax, launch, status, words):
    finding = metax.finding("launch.settings", launch)
    assert (finding.status, words in finding.message) == (status, True)


def test_store_pools(metax):
    metax.env["MOONCAKE_CONFIG_PATH"] = "/m.json"
    metax.write("/m.json", '{"global_segment_size": "80GB", "local_buffer_size": "512 mb"}')
    assert pools(metax, vllm("MooncakeStoreConnector")) == [(80.5, 2)]
    metax.env |= {"MOONCAKE_MASTER": "master:50051", "MOONCAKE_GLOBAL_SEGMENT_SIZE": "64gb"}
    assert pools(metax, f"{HICACHE} --hicache-storage-backend mooncake")[1] == (8 + 1 / 64, 8)


def test_a_master_on_loopback_must_be_listening(metax):
    launch = f"env MOONCAKE_MASTER=127.0.0.1:50051 {HICACHE} --hicache-storage-backend mooncake"
    assert metax.finding("network.listeners", launch).status == "warn"
    assert metax.finding("network.listeners", f"sh -c 'mooncake_master & {launch}'").status == "skip"
    metax.answers["listening"] = [["00000000:C383", "0"]]
    assert metax.finding("network.listeners", launch).status == "pass"
