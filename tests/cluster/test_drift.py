import json

import pytest

from mxpreflight.cluster import CATALOGUE
from mxpreflight.cluster.drift import ASPECTS
from support import GIB, Machine

SERVE = "vllm serve /models/m -tp 8"


def test_like_nodes_pass_and_each_pass_says_what_was_alike(site):
    report = site.compare(site.nodes(4))
    passes = {each.check: each.message for each in report.findings if each.status == "pass"}
    assert (report.status, report.host) == ("pass", "gpu[01-04]")
    assert passes.keys() == {"cluster.nodes", *(f"cluster.{aspect.key}" for aspect in ASPECTS)}
    assert passes["cluster.driver"] == "alike on 4 nodes: driver 3.8.1"
    assert {each.check for each in report.findings} == CATALOGUE.keys() - {
        "cluster.ray",
        "cluster.links",
        "cluster.tls",
    }


DRIFTS = [
    ("driver", lambda facts: facts["accelerator"].update(driver="3.7.0"), "driver: 3.7.0 on gpu04, against 3.8.1"),
    ("sdk", lambda facts: facts["accelerator"].update(sdk="3.5.3.20"), "SDK: 3.5.3.20 on gpu04"),
    ("packages", lambda facts: facts["packages"].pop("sglang"), "sglang: not installed on gpu04"),
    ("packages", lambda facts: facts.update(python="3.12.3"), "Python: 3.12.3 on gpu04"),
    ("cards", lambda facts: facts["accelerator"]["cards"].pop(), "7 x MetaX C500 64 GiB on gpu04"),
    ("cards", lambda facts: facts["accelerator"]["cards"][2].update(available=False), "1 x unavailable on gpu04"),
    ("ports", lambda facts: facts["rdma"][1].update(state="DOWN", gid_index=None, mtu=1500), "roce1: down on gpu04"),
    ("ports", lambda facts: facts["rdma"][0].update(rate=100 * 10**9), "roce0: active at 100 Gb/s"),
    ("ports", lambda facts: facts["rdma"].clear(), "roce0, roce1: absent on gpu04"),
    ("gid", lambda facts: facts["rdma"][1].update(gid_index=5), "roce1: GID index 5 on gpu04"),
    ("gid", lambda facts: facts["rdma"][1].update(gid_index=5, device="other"), "RDMA port 2: GID index 5 on gpu04"),
    ("mtu", lambda facts: facts["rdma"][0].update(mtu=1500), "roce0: MTU 1500 on gpu04"),
    ("mtu", lambda facts: facts["interfaces"][2].update(mtu=9000), "eth0: MTU 9000 on gpu04"),
    ("limits", lambda facts: facts["limits"].update(memlock=65536), "memlock: 64 KiB on gpu04, against unlimited"),
    ("limits", lambda facts: facts["limits"].update(open_files=1024), "open files: 1024 on gpu04"),
    ("memory", lambda facts: facts["memory"].update(total=945 * GIB), "host memory: 945 GiB on gpu04"),
    ("system", lambda facts: facts["system"].update(kernel="5.15.0"), "kernel: 5.15.0 on gpu04"),
    ("variables", lambda facts: facts["variables"].update(MCCL_IB_TC="106"), "106 on gpu04, against unset"),
    ("model", lambda facts: facts["model_files"].popitem(), "model-00002-of-00002.safetensors: absent on gpu04"),
    ("launch", lambda facts: facts["launch"]["settings"].update(seed=["1"]), "--seed: 1 on gpu04"),
    ("launch", lambda facts: facts["launch"].update(model="/models/old"), "model: /models/old on gpu04"),
]


@pytest.mark.parametrize(("name", "change", "words"), DRIFTS)
def test_one_drift_is_one_warning(site, name, change, words):
    reports = site.nodes(4)
    change(reports[3]["facts"])
    ((check, status, message),) = site.problems(reports)
    assert (check, status) == (f"cluster.{name}", "warn")
    assert words in message and message.endswith("on gpu[01-03]")
    assert site.compare(reports).facts["groups"] == [["gpu01", "gpu02", "gpu03"], ["gpu04"]]


def test_a_tie_blames_nobody(site):
    reports = site.nodes(4)
    for report in reports[2:]:
        report["facts"]["accelerator"]["driver"] = "3.7.0"
    message = "driver: 3.8.1 on gpu[01-02], 3.7.0 on gpu[03-04] (no majority)"
    assert site.problems(reports) == [("cluster.driver", "warn", message)]


def test_a_node_without_an_accelerator_is_one_warning(site, tmp_path):
    bare = json.loads(json.dumps(Machine(tmp_path).check().document()))
    reports = site.nodes(3)
    reports[2]["findings"] = [each for each in bare["findings"] if each["check"].startswith("gpu.")]
    del reports[2]["facts"]["accelerator"]
    own = [each for each in site.problems(reports) if each[0].startswith("cluster.")]
    assert own == [("cluster.cards", "warn", "cards: none on gpu03, against 8 x MetaX C500 64 GiB on gpu[01-02]")]


@pytest.mark.parametrize(
    ("part", "checks"),
    [("rdma", {"ports", "gid"}), ("packages", {"packages"}), ("model_files", {"model"}), ("limits", {"limits"})],
)
def test_what_a_report_lacks_is_never_a_pass(site, part, checks):
    reports = site.nodes(3)
    del reports[2]["facts"][part]
    assert checks <= {name for name, status in site.statuses(reports).items() if status == "unknown"}
    for report in reports[:2]:
        del report["facts"][part]
    assert {site.statuses(reports)[name] for name in checks} == {"skip"}


def test_a_single_limit_that_was_not_read_is_unknown(site):
    reports = site.nodes(3)
    del reports[0]["facts"]["limits"]["memlock"]
    assert site.statuses(reports)["limits"] == "unknown"


def test_one_report_is_not_a_comparison(site):
    assert site.statuses(site.nodes(1)) == {"nodes": "unknown"}


def test_own_addresses_and_names_are_no_drift_but_a_shared_one_is_compared(site):
    def node(number, server):
        launch = f"{SERVE} --host 192.0.2.{number} --port 800{number} --otlp-traces-endpoint grpc://gpu{number:02}:4317"
        return site.node(
            number, launch, UCX_LOG=f"/logs/gpu{number:02}.log", MC_SERVER=f"{server}:8080", MC_OWN=f"192.0.2.{number}"
        )

    assert site.problems([node(number, "192.0.2.1") for number in (1, 2, 3)]) == []
    ((check, _, message),) = site.problems([node(1, "192.0.2.1"), node(2, "192.0.2.1"), node(3, "192.0.2.11")])
    assert check == "cluster.variables" and "192.0.2.11:8080 on gpu03" in message


def test_the_spelling_of_a_launch_is_no_drift(site):
    launches = [
        f"{SERVE} --max-model-len 8192 --enforce-eager",
        "env A=1 vllm serve --model /models/m --enforce-eager --tensor-parallel-size=8 --max_model_len=8192",
        f"bash -c 'cd /work && {SERVE} --max-model-len 8192 --enforce-eager > log 2>&1'",
    ]
    assert site.problems(site.launched(*launches)) == []
    ((_, _, message),) = site.problems(site.launched(*launches[:2], launches[2].replace("8192", "4096")))
    assert message == "--max-model-len: 4096 on gpu03, against 8192 on gpu[01-02]"


def test_prefill_and_decode_nodes_are_compared_among_themselves(site):
    def launch(role, number, more):
        config = {"kv_connector": "NixlConnector", "kv_role": role, "engine_id": f"e{number}", "kv_rank": number}
        own = f"env VLLM_NIXL_SIDE_CHANNEL_HOST=192.0.2.{number}"
        return f"{own} vllm serve /models/m {more} --kv-transfer-config '{json.dumps(config)}'"

    launches = [launch("kv_producer", n, "-tp 4") for n in (1, 2)] + [launch("kv_consumer", n, "-tp 8") for n in (3, 4)]
    assert site.problems(site.launched(*launches)) == []
    ((_, _, message),) = site.problems(site.launched(*launches, launch("kv_consumer", 5, "-tp 2")))
    assert message == "tp: 2 on gpu05, against 8 on gpu[03-04]"


def test_the_same_finding_on_many_nodes_is_shown_once(site):
    reports = site.nodes(5)
    for report, free in zip(reports, ("64", "64", "64", "63.5"), strict=False):
        finding = {"check": "limits.shm", "subject": None, "status": "fail", "message": f"/dev/shm has {free} MiB"}
        flags = ["--shm-size=16g"]
        report["findings"].append(finding | {"fix": "Start the container with `--shm-size=16g`", "docker_flags": flags})
    report = site.compare(reports)
    (shown,) = (each for each in report.findings if each.status == "fail")
    assert (shown.check, shown.message) == ("limits.shm", "gpu[01-04]: /dev/shm has 64 MiB (as on gpu[01-03])")
    assert shown.details == ("gpu04: /dev/shm has 63.5 MiB",)
    assert shown.fix == "Start the container with `--shm-size=16g`" and not report.judged("fail").go


def test_a_finding_that_names_one_of_its_nodes_is_shown_once_with_the_rule_that_any_gave(site):
    reports = site.nodes(3)
    for report, rule in zip(reports, (None, "network.rendezvous.late", None), strict=True):
        finding = {"check": "network.rendezvous", "rule": rule, "status": "warn", "message": "gpu02 does not resolve"}
        report["findings"].append(finding)
    (shown,) = (each for each in site.compare(reports).findings if each.status == "warn")
    assert (shown.message, shown.rule) == ("gpu[01-03]: gpu02 does not resolve", "network.rendezvous.late")
