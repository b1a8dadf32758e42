"""Plans that span nodes."""

import pytest

from mxpreflight.errors import UsageError
from support.catalogue import MODELS
from support.planning import failures, fitted, mendable, plan, plans, value, variables

TWO = "/models/m --nodes 2"


@pytest.fixture
def large(node):
    node.model(**MODELS["671B-INT8"])
    return node


def test_each_node_has_its_command_with_the_interface_and_the_devices(large):
    report = plan(large, TWO)
    best = report.planned.plans[0]
    first, second = best.commands
    assert (best.cards, best.sizes["tp"], best.sizes["pp"]) == (16, 8, 2)
    assert [value(each, "--node-rank") for each in best.commands] == ["0", "1"]
    assert ("--headless" in first, "--headless" in second) == (False, True)
    assert value(second, "--master-addr") == "192.0.2.11"
    assert variables(first) == variables(second)
    assert variables(first) == {
        "CUDA_VISIBLE_DEVICES": "0,1,2,3,4,5,6,7",
        "GLOO_SOCKET_IFNAME": "bond0",
        "MCCL_SOCKET_IFNAME": "bond0",
        "MCCL_IB_HCA": "mlx5_0,mlx5_1",
        "MCCL_IB_GID_INDEX": "3",
        "MCCL_GRAPH_MIXING_SUPPORT": "1",
    }
    assert any("taken to be like this one" in note for note in report.planned.notes)


def test_no_more_nodes_are_taken_than_the_aim_needs(node):
    assert [len(each.commands) for each in plans(node, TWO)] == [1, 2]


def test_ports_that_are_down_are_left_out_and_a_name_that_is_a_prefix_is_made_exact(large):
    large.rdma_device("mlx5_10", state="1: DOWN")
    assert variables(plans(large, TWO)[0].commands[0])["MCCL_IB_HCA"] == "=mlx5_0,mlx5_1"


def test_the_environments_own_choices_are_kept_where_they_work(large):
    large.env |= {"MCCL_IB_HCA": "mlx5_1", "GLOO_SOCKET_IFNAME": "ens0"}
    given = variables(plans(large, TWO)[0].commands[0])
    assert (given["MCCL_IB_HCA"], given["MCCL_SOCKET_IFNAME"], given["VLLM_HOST_IP"]) == (
        "mlx5_1",
        "ens0",
        "198.51.100.1",
    )


def test_without_a_default_route_each_node_is_told_its_address(large):
    large.networked(default_route=False)
    report = plan(large, TWO)
    assert variables(report.planned.plans[0].commands[1])["VLLM_HOST_IP"] == "ADDRESS_OF_NODE_1"
    assert any("--peer" in note for note in report.planned.notes)
    commands = plans(large, "/models/m --peer 192.0.2.12")[0].commands
    assert [variables(each)["VLLM_HOST_IP"] for each in commands] == ["192.0.2.11", "192.0.2.12"]


@pytest.mark.parametrize(
    ("peers", "said"),
    [
        ("192.0.2.11,192.0.2.12", "192.0.2.11 cannot lead to another node"),
        ("127.0.0.1", "127.0.0.1 cannot lead to another node"),
        ("192.0.2.12,192.0.2.12", "given twice"),
        ("2001:db8::2", "one family"),
    ],
)
def test_peers_that_no_launch_could_use_are_refused(large, peers, said):
    with pytest.raises(UsageError, match=said):
        plan(large, f"/models/m --peer {peers}")


def test_the_nodes_meet_in_the_family_of_their_peers(large):
    large.answers["interfaces"][1]["addresses"].append("2001:db8::1")
    assert value(plans(large, "/models/m --peer 2001:db8::2")[0].commands[1], "--master-addr") == "2001:db8::1"


def test_a_release_without_nnodes_gets_ray(machine):
    fitted(machine, "nvidia").model(**MODELS["671B-FP8"])
    machine.package("vllm", "0.11.0")
    machine.package("ray", "2.53.0")
    machine.program("ray")
    machine.program("sh")
    first, second = plans(machine, f"{TWO} --engine vllm")[0].commands
    assert value(first, "-c") == 'ray start --head --node-ip-address 192.0.2.11 --port 6379 && exec "$@"'
    assert (value(first, "--distributed-executor-backend"), value(first, "--nnodes")) == ("ray", None)
    assert second[-5:] == ("ray", "start", "--address", "192.0.2.11:6379", "--block")
    assert not mendable(machine, first)


def test_sglang_gets_its_most_cache_from_dp_attention(large):
    large.tcp_listener(20003)
    fewest, most = plans(large, f"{TWO} --engine sglang")
    assert (fewest.sizes["tp"], value(fewest.commands[1], "--dist-init-addr")) == (16, "192.0.2.11:20004")
    assert "--enable-dp-attention" in most.commands[0]


def test_ascend_names_no_rdma_device(machine):
    fitted(machine, "ascend").model(**MODELS["671B-INT8"])
    given = variables(plans(machine, "/models/m --peer 192.0.2.12")[0].commands[1])
    assert (given["HCCL_SOCKET_IFNAME"], given["HCCL_IF_IP"], "HCCL_IB_HCA" in given) == ("bond0", "192.0.2.12", False)


def test_several_nodes_need_a_network(large):
    large.answers["interfaces"] = large.answers["interfaces"][:1]
    assert "plan.launch.no-network" in failures(plan(large, TWO))
