"""HiCache's pool and storage."""

import json

import pytest

from support.settings import settings

SGLANG = "sglang serve --model-path /models/m --tp 8"
HICACHE = f"{SGLANG} --mem-fraction-static 0.85 --enable-hierarchical-cache"
EXTRA = "--hicache-storage-backend file --hicache-storage-backend-extra-config"


def pools(machine, launch):
    return [(pool["each"], pool["processes"]) for pool in machine.check(launch).facts["launch"]["pinned"]]


@pytest.mark.parametrize(
    ("gib", "flags", "status"),
    [
        (2048, "", "pass"),
        (1008, "", "warn"),
        (512, "", "fail"),
        (512, "--max-total-tokens 1000", "pass"),
        (1008, "--hicache-size 60", "pass"),
        (1008, "--hicache-size 200", "fail"),
        (1008, "--hicache-size 200 --dllm-algorithm LowConfidence", "warn"),
    ],
)
def test_hicache_against_the_host(metax, gib, flags, status):
    metax.memory(gib)
    assert metax.finding("memory.pinned", f"{HICACHE} {flags}").status == status


def test_a_later_hicache_sizes_itself(metax):
    metax.memory(512)
    metax.package("sglang", "1.0.1")
    assert metax.finding("memory.pinned", HICACHE).status == "pass"
    assert metax.finding("memory.pinned", f"{HICACHE} --hicache-ratio 2").status == "fail"


def test_a_pool_that_only_stages_is_smaller(metax):
    metax.package("sglang", "0.5.20")
    [(cache, _)] = pools(metax, HICACHE)
    [(staging, _)] = pools(metax, f"{HICACHE} --hicache-host-memory-mode buffer_only")
    assert staging / cache == pytest.approx(1.2 / 2)


def test_a_decode_servers_offloading_has_the_same_pool(metax):
    launch = f"{SGLANG} --disaggregation-mode decode --hicache-size 60 --hicache-storage-backend file"
    assert pools(metax, launch) == []
    assert pools(metax, f"{launch} --disaggregation-decode-enable-offload-kvcache") == [(60e9, 8)]


@pytest.mark.parametrize(("release", "fails"), [("0.5.12", True), ("0.5.13", False)])
def test_huge_pages_are_not_the_hosts_ordinary_memory(metax, release, fails):
    metax.package("sglang", release)
    metax.env["SGLANG_HUGEPAGE_SIZE"] = "2mb"
    assert (metax.finding("memory.pinned", f"{HICACHE} --hicache-size 200").status == "fail") == fails


def test_hicache_on_an_unread_model_is_not_passed(metax):
    assert metax.finding("memory.pinned", HICACHE.replace("/models/m", "hub/id")).status != "pass"


def test_a_hybrid_models_hicache_pool_is_not_certain(metax):
    metax.memory(512)
    metax.model(layer_types=["linear_attention", "full_attention"])
    assert metax.finding("memory.pinned", HICACHE).status == "warn"
    assert settings(metax, f"{HICACHE} --hicache-size 10") == ("pass", None)


@pytest.mark.parametrize(
    ("release", "flags", "status"),
    [
        ("0.5.12", "--hicache-size 10", "fail"),
        ("0.5.12", "--hicache-size 45", "warn"),
        ("0.5.12", "--hicache-size 60", "pass"),
        ("0.5.12", "--hicache-ratio 0.9", "fail"),
        ("0.5.12", "--hicache-ratio 1", "pass"),
        ("0.5.14", "--hicache-size 10", "fail"),
        ("0.5.15", "--hicache-size 10", "pass"),
    ],
)
def test_a_host_pool_that_is_smaller_than_the_cards(metax, release, flags, status):
    metax.package("sglang", release)
    assert settings(metax, f"{HICACHE} {flags}") == (status, None if status == "pass" else "hicache-too-small")


def test_a_flag_without_the_switch(metax):
    assert settings(metax, f"{SGLANG} --hicache-size 50") == ("warn", "hicache-flag-idle")
    assert settings(metax, f"{SGLANG} --hicache-size 50 --disaggregation-mode decode") == ("pass", None)


@pytest.mark.parametrize(
    ("release", "value", "expected"),
    [
        ("0.5.12", "'{a'", ("fail", "not-json")),
        ("0.5.12", "@/extra.json", ("pass", None)),
        ("0.5.12", "@/extra.yml", ("pass", None)),
        ("0.5.12", "@/extra.conf", ("fail", "hicache-config-format")),
        ("0.5.12", "@/absent.json", ("fail", "file-unopened")),
        ("0.5.12", "@/extra.toml", ("unknown", "unread")),
        ("0.5.8", "@/extra.json", ("fail", "not-json")),
    ],
)
def test_the_extra_config(metax, release, value, expected):
    metax.package("sglang", release)
    for extension in ("json", "yml", "conf", "toml"):
        metax.write(f"/extra.{extension}", json.dumps({"prefetch_threshold": 64}))
    assert settings(metax, f"{HICACHE} {EXTRA} {value}") == expected


def test_a_computed_storage_backend_costs_no_pool(metax):
    launch = f"sh -c '{HICACHE} --hicache-size 200 --hicache-storage-backend $(choose)'"
    assert pools(metax, launch) == [(200e9, 8)]
