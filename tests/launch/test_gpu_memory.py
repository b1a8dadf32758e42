import pytest

VLLM, SGLANG = "vllm serve /models/m", "sglang serve --model-path /models/m"


def problems(report):
    return {finding.check: finding.status for finding in report.findings if finding.status not in ("pass", "skip")}


@pytest.mark.parametrize(
    ("used", "flags", "status"),
    [
        (826, "", "pass"),
        (7000, "", "fail"),
        (6000, "--gpu-memory-utilization 0.8", "pass"),
        (826, "--gpu-memory-utilization 0.99", "warn"),
        (826, "--gpu-memory-utilization 1", "fail"),
        (826, "--gpu-memory-utilization 90", "fail"),
    ],
)
def test_vllms_rule_for_free_memory(metax, used, flags, status):
    assert metax.metax(used={1: used}).finding("gpu.memory", f"{VLLM} -tp 2 {flags}").status == status


def test_the_default_share_follows_the_release(metax):
    metax.metax(used={1: 6000}).package("vllm", "0.19.0")
    assert metax.finding("gpu.memory", f"{VLLM} -tp 2").status == "pass"


def test_sglangs_rule_for_balance(metax):
    metax.metax(used={1: 9000}, processes=[(1, 4242, "python", 8000)])
    finding = metax.finding("gpu.memory", f"{SGLANG} --tp 4")
    assert (finding.status, "pid 4242" in finding.message) == ("fail", True)
    assert (
        metax.finding("gpu.memory", f"env SGLANG_ENABLE_TP_MEMORY_INBALANCE_CHECK=0 {SGLANG} --tp 4").status == "pass"
    )


def test_leftover_workers_are_told_from_a_live_servers_contexts(metax):
    metax.metax(processes=[(0, 7, "VLLM::Worker", 2), (0, 8, "VLLM::Worker", 18), (5, 8, "VLLM::Worker", 50000)])
    assert "`kill -9 7`" in metax.finding("gpu.processes").fix
    assert metax.finding("gpu.processes", f"env CUDA_VISIBLE_DEVICES=2,3 {VLLM} -tp 2").status == "pass"


def test_sharing_a_card_needs_mps_mode(metax):
    metax.metax(processes=[(0, 7, "python", 500)])
    assert "MACA_MPS_MODE=1" in metax.finding("gpu.processes", f"{VLLM} -tp 2").fix
    assert metax.finding("gpu.processes", f"env MACA_MPS_MODE=1 {VLLM} -tp 2").status == "pass"


def test_sglang_on_equally_full_cards_blames_their_holders(metax):
    metax.metax(used={0: 60000, 1: 60000}, processes=[(0, 4242, "python", 59000)])
    metax.env["MACA_MPS_MODE"] = "1"
    assert problems(metax.check(f"{SGLANG} --tp 2")) == {"gpu.memory": "fail"}
    assert "pid 4242" in metax.finding("gpu.memory", f"{SGLANG} --tp 2").message
    assert metax.finding("gpu.memory", "sglang serve --model-path hub/id").rule == "gpu.memory.mostly-held"


@pytest.mark.parametrize("flags", ["--config /gone.yaml", "--kv-transfer-config '{'", "-tp2", "--tp 2"])
def test_a_command_that_the_engine_refuses_is_one_finding(metax, flags):
    assert list(
        problems(metax.check(f"{VLLM} --gpu-memory-utilization 0.9 {flags}".replace("/models/m", "a/b"))).values()
    ) == ["fail"]


def verdicts(machine, launch, options=""):
    found = machine.check(launch, f"--no-probes --only gpu.memory {options}").findings
    return [(each.status, (each.rule or "").rpartition(".")[2], each.subject) for each in found]


QUIET = [("pass", "", None)]


def test_each_busy_card_is_a_subject_unless_all_are_busy(metax):
    metax.metax(used={1: 30000, 3: 30000})
    assert verdicts(metax, f"{VLLM} -tp 4") == [("fail", "share-not-free", "1"), ("fail", "share-not-free", "3")]
    assert verdicts(metax, f"{VLLM} -tp 4", "--ignore gpu.memory:3") == [("fail", "share-not-free", "1")]
    assert verdicts(metax, f"env CUDA_VISIBLE_DEVICES=1,3 {VLLM} -tp 2") == [("fail", "share-not-free", None)]


def test_the_share_offered_suits_every_card(metax):
    metax.metax(used=dict.fromkeys(range(8), 10000) | {3: 30000})
    [share] = metax.finding("gpu.memory", f"{VLLM} -tp 8").changes
    assert verdicts(metax, f"{VLLM} -tp 8 {share.name} {share.value}") == QUIET


@pytest.mark.parametrize(
    ("version", "used", "share", "expected"),
    [
        ("0.13.0", 3000, 0.99, QUIET),
        ("0.13.0", 15000, 0.9, QUIET),
        ("0.13.0", 40000, 0.9, [("fail", "weights-crowded-out", "4")]),
        ("0.23.0", 3100, 0.97, QUIET),
        ("0.23.0", 3400, 0.995, [("warn", "share-not-free", "4")]),
        ("0.23.0", 15000, 0.9, [("fail", "share-not-free", "4")]),
    ],
)
def test_ascend_has_its_own_worker_and_a_smaller_total(machine, version, used, share, expected):
    machine.ascend_image().ascend(used={4: used, 5: 2800}).package("vllm_ascend", version)
    assert verdicts(machine, f"{VLLM} -tp 2 --gpu-memory-utilization {share}") == expected


@pytest.mark.parametrize(
    ("used", "flags", "expected"),
    [
        (20000, "", QUIET),
        (70000, "", [("fail", "weights-crowded-out", "0")]),
        (20000, "--no-enable-extensible-kv-cache", [("fail", "share-not-free", "0")]),
        (20000, "--kv-cache-memory-bytes 10G", [("fail", "share-not-free", "0")]),
        (20000, """--kv-transfer-config '{"kv_connector": "NixlConnector"}'""", [("warn", "share-not-free", "0")]),
    ],
)
def test_an_extensible_cache_makes_the_share_a_cap(machine, used, flags, expected):
    machine.nvidia_image().nvidia(used={0: used}).package("vllm", "0.35.0")
    assert verdicts(machine, f"{VLLM} -tp 2 {flags}") == expected


def test_the_older_engine_does_not_ask_for_a_free_share(metax):
    metax.metax(used={1: 20000}).package("vllm", "0.10.2")
    assert verdicts(metax, f"{VLLM} -tp 2") == [("fail", "share-not-free", "1")]
    assert verdicts(metax, f"env VLLM_USE_V1=0 {VLLM} -tp 2") == [("warn", "share-not-free", "1")]


def test_sglang_compares_the_cards_of_each_replica(metax):
    metax.metax(used={0: 12000, 1: 12000})
    assert verdicts(metax, f"{SGLANG} --tp 2 --dp 2") == QUIET
    both = [("fail", "unbalanced", "0"), ("fail", "unbalanced", "1")]
    assert verdicts(metax, f"{SGLANG} --tp 4 --dp 2 --enable-dp-attention") == both


@pytest.mark.parametrize(
    ("version", "setting", "status"),
    [
        ("0.5.6.post2", "SGL_DISABLE_{}=1", "pass"),
        ("0.5.6.post2", "SGLANG_ENABLE_{}=0", "fail"),
        ("0.5.12", "SGL_DISABLE_{}=1", "fail"),
        ("0.5.12", "SGL_DISABLE_{}=0", "pass"),
        ("0.5.12", "SGLANG_ENABLE_{}=1", "fail"),
        ("0.5.12", "SGLANG_ENABLE_{}=$(cat /choose)", "warn"),
        ("0.5.20", "SGLANG_DISABLE_{}=1", "pass"),
        ("0.5.20", "SGL_DISABLE_{}=1", "warn"),
    ],
)
def test_the_switch_for_balance_follows_the_release(metax, version, setting, status):
    metax.metax(used={0: 12000}).package("sglang", version)
    variable = setting.format("TP_MEMORY_INBALANCE_CHECK")
    launch = f"bash -c '{variable} python3 -m sglang.launch_server --model-path /models/m --tp 4'"
    assert verdicts(metax, launch)[0][0] == status


def test_a_computed_share_does_not_hide_unbalanced_cards(metax):
    metax.metax(used={0: 12000})
    launch = f"bash -c '{SGLANG} --tp 4 --mem-fraction-static $(cat /share)'"
    assert verdicts(metax, launch) == [("fail", "unbalanced", "0")]


@pytest.mark.parametrize(("flags", "status"), [("", "fail"), ("--max-total-tokens 8192", "warn")])
def test_sglang_does_not_check_its_share(metax, flags, status):
    launch = f"{SGLANG} --tp 4 --mem-fraction-static 90 {flags}"
    assert verdicts(metax, launch) == [(status, "share-out-of-range", None)]


def test_cards_that_are_not_certain_only_warn(metax):
    metax.metax(used={0: 30000})
    launch = f"bash -c '{SGLANG} --tp 4 --base-gpu-id $(cat /first)'"
    assert verdicts(metax, launch) == [("warn", "unbalanced", "0")]


@pytest.mark.parametrize(
    ("given", "start"),
    [
        ("", "the default --gpu-memory-utilization 0.9"),
        ("--gpu-memory-utilization 0.8", "--gpu-memory-utilization 0.8"),
    ],
)
def test_a_share_that_was_not_given_is_called_the_default(machine, given, start):
    machine.metax_image().metax(used={0: 60000})
    assert machine.alone("gpu.memory", f"vllm serve /models/m {given}").message.startswith(start)
