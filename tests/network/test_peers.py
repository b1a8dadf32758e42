import pytest

from mxpreflight.engines.vllm import engine

ONE_NODE = "vllm serve /models/m -tp 8"
SGLANG = "sglang serve --model-path /models/m --tp 16 --nnodes 2"


def two_nodes(rank=0, meet="192.0.2.11", tp=16, nodes=2):
    return f"vllm serve /models/m -tp {tp} --nnodes {nodes} --node-rank {rank} --master-addr {meet}"


@pytest.mark.parametrize(
    ("addresses", "verdict"),
    [
        (["192.0.2.11"], "pass"),
        (["127.0.1.1"], "fail loopback"),
        ([], "warn unresolved"),
        (["192.0.2.99"], "warn elsewhere"),
        (["fe80::1"], "warn link-local"),
    ],
)
def test_the_host_name(node, addresses, verdict):
    node.interface("bond0", "192.0.2.11", "fe80::1")
    node.resolver["gpu01"] = addresses
    assert node.verdicts("network.hostname", two_nodes()) == [verdict]
    assert node.verdicts("network.hostname", f"env GLOO_SOCKET_IFNAME=bond0 {two_nodes()}") == ["skip"]
    assert node.verdicts("network.hostname", ONE_NODE) == ["skip"]


def test_loopback_may_work_among_lower_addresses(node):
    node.networked("10.0.0.11")
    node.resolver["gpu01"] = ["127.0.1.1"]
    launch = two_nodes(rank=1, meet="10.0.0.10")
    assert node.verdicts("network", launch) == ["warn hostname.loopback"]
    assert "GLOO_SOCKET_IFNAME=bond0" in node.finding("network.hostname", launch).fix
    assert node.verdicts("network", f"env GLOO_SOCKET_IFNAME=lo {launch}") == ["warn interfaces.gloo-loopback"]


@pytest.mark.parametrize(
    ("rank", "meet", "verdict"),
    [
        (0, "192.0.2.11", "pass"),
        (0, "gpu01", "pass"),
        (0, "0.0.0.0", "pass"),
        (0, "127.0.0.1", "warn loopback"),
        (0, "192.0.2.10", "fail foreign-address"),
        (0, "gpu02", "warn foreign-address"),
        (1, "192.0.2.10", "pass"),
        (1, "gpu02", "pass"),
        (1, "192.0.2.11", "fail own-address"),
        (1, "localhost", "fail own-address"),
        (1, "::1", "fail own-address"),
        (1, "203.0.113.5", "fail no-route"),
        (1, "far", "warn no-route"),
        (1, "leader-0.service", "unknown network.rendezvous"),
    ],
)
def test_the_rendezvous(node, rank, meet, verdict):
    node.networked(default_route=False)
    node.resolver |= {"gpu02": ["192.0.2.10"], "far": ["203.0.113.5"]}
    assert node.verdicts("network.rendezvous", two_nodes(rank, meet)) == [verdict]


@pytest.mark.parametrize(("rank", "verdict"), [(0, "warn loopback"), (1, "fail own-address")])
def test_a_default_address_is_not_told_as_given(node, rank, verdict):
    node.networked()
    launch = f"vllm serve /models/m -tp 16 --nnodes 2 --node-rank {rank}"
    assert node.verdicts("network.rendezvous", launch) == [verdict]
    said = node.finding("network.rendezvous", launch).message
    assert said.startswith("--master-addr is not given and defaults to 127.0.0.1, which")
    said = node.finding("network.rendezvous", f"{launch} --master_addr=127.0.0.1").message
    assert said.startswith("--master-addr names 127.0.0.1, which")


def test_a_gateway_may_forward_rank_0s_address(node):
    assert node.verdicts("network.rendezvous", two_nodes(meet="10.96.0.7")) == ["warn foreign-address"]


@pytest.mark.parametrize(
    "flags", ["--data-parallel-rank 3", "--data-parallel-size-local 2 --data-parallel-start-rank 2 --headless"]
)
@pytest.mark.parametrize("address", ["192.0.2.11", "192.0.2.10"])
def test_a_data_parallel_rank_may_share_the_coordinators_node(node, flags, address):
    launch = f"vllm serve /models/m -dp 32 {flags} --data-parallel-address {address}"
    assert node.verdicts("network.rendezvous", launch) == ["pass"]


def test_nodes_that_share_a_machine(node):
    node.env["CUDA_VISIBLE_DEVICES"] = "4,5,6,7"
    assert node.verdicts("network.rendezvous", two_nodes(1, "127.0.0.1", tp=8)) == ["pass"]
    assert node.verdicts("network.rendezvous", two_nodes(1, nodes=4)) == ["warn own-address"]


def test_cards_that_cannot_be_counted_may_hold_both_nodes(metax_node):
    assert metax_node.verdicts("network.rendezvous", two_nodes(1)) == ["fail own-address"]
    metax_node.tools.clear()
    assert metax_node.verdicts("network.rendezvous", two_nodes(1)) == ["warn own-address"]


def test_another_rendezvous_may_stand_in_its_place(node):
    launch = f"{SGLANG} --node-rank 1 --dist-init-addr 192.0.2.11:5000"
    assert node.verdicts("network.rendezvous", launch) == ["fail own-address"]
    node.env["SGLANG_DISTRIBUTED_INIT_METHOD_OVERRIDE"] = "env://"
    assert node.verdicts("network.rendezvous", launch) == ["warn own-address"]
    copies = f"{ONE_NODE} -dp 2 --nnodes 2 --node-rank 1 --headless --data-parallel-address 192.0.2.10"
    assert node.verdicts("network.rendezvous", copies) == ["warn own-address"]


@pytest.mark.parametrize(
    ("meet", "verdict"),
    [
        ("192.0.2.11", "unknown computed-rank"),
        ("192.0.2.10", "unknown computed-rank"),
        ("203.0.113.5", "fail no-route"),
    ],
)
def test_a_computed_rank_costs_only_what_depends_on_it(node, meet, verdict):
    node.networked(default_route=False)
    launch = f"bash -c '{SGLANG} --dist-init-addr {meet}:5000 --node-rank $(uname -n | tail -c 2)'"
    assert node.verdicts("network.rendezvous", launch) == [verdict]


def test_a_dead_member_of_a_bond_under_a_vlan(node):
    node.interface("bond0", "192.0.2.11", kind="vlan", parent="trunk")
    node.interface("trunk", kind="bond")
    node.interface("eno1", master="trunk", mii=0)
    node.interface("spare", kind="bond")
    node.interface("eno3", master="spare", up=False, mii=2)
    assert node.verdicts("network.links", two_nodes()) == ["pass"]
    node.interface("eno2", master="trunk", mii=2)
    finding = node.finding("network.links", two_nodes())
    assert (finding.rule, finding.subject) == ("network.links.dead-member", "trunk")
    assert "eno2" in finding.fix


def test_selected_roce_ports_differ_in_mtu(node):
    for number, mtu in enumerate((9000, 4200, 1500)):
        node.rdma_device(f"roce{number}", mtu=mtu)
    (finding,) = node.findings("network.links", two_nodes())
    assert (finding.rule, finding.subject) == ("network.links.mixed-mtu", "ens2")
    assert node.verdicts("network.links", f"env NCCL_IB_HCA=roce0,roce1 {two_nodes()}") == ["pass"]


def test_only_vllm_needs_a_default_route(node):
    node.networked(default_route=False)
    assert node.verdicts("network.links", two_nodes()) == ["warn no-default-route"]
    assert node.verdicts("network.links", f"env VLLM_HOST_IP=192.0.2.11 {two_nodes()}") == ["pass"]
    assert node.verdicts("network.links", f"{SGLANG} --dist-init-addr 192.0.2.11:5000") == ["pass"]


def test_an_engine_that_says_nothing_of_its_addressing_fails_on_nothing(node, monkeypatch):
    neutral = engine.ENGINE._field_defaults["addressing"]
    monkeypatch.setattr(engine, "ENGINE", engine.ENGINE._replace(addressing=neutral))
    node.networked(default_route=False)
    node.resolver["gpu01"] = ["127.0.1.1"]
    assert node.verdicts("network", two_nodes()) == ["pass"]
    assert node.verdicts("network", f"env VLLM_HOST_IP=192.0.2.99 {two_nodes()}") == ["warn interfaces.foreign-address"]
