import pytest

CHECK = "network.interfaces"
ONE_CARD, ONE_NODE = "vllm serve /models/m", "vllm serve /models/m -tp 8"
TWO_NODES = "vllm serve /models/m -tp 16 --nnodes 2 --master-addr 192.0.2.11"
COPIES = "vllm serve /models/m -tp 8 -dp 2 --data-parallel-size-local 1 --data-parallel-address 192.0.2.11"
FRONT_END = "vllm serve /models/m -dp 2 --data-parallel-size-local 0 --data-parallel-address 192.0.2.11"
RAY = "vllm serve /models/m -tp 16 --distributed-executor-backend ray"
SGLANG = "sglang serve --model-path /models/m --tp 16 --nnodes 2 --dist-init-addr 192.0.2.11:5000"


@pytest.mark.parametrize(
    ("setting", "launch", "verdict"),
    [
        ("GLOO_SOCKET_IFNAME=bond0", TWO_NODES, "pass"),
        ("GLOO_SOCKET_IFNAME=eth0", "", "warn gloo-absent"),
        ("GLOO_SOCKET_IFNAME=eth0", ONE_CARD, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=eth0", SGLANG, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=eth0", FRONT_END, "warn gloo-absent"),
        ("GLOO_SOCKET_IFNAME=eth0", RAY, "warn gloo-absent"),
        ("GLOO_SOCKET_IFNAME=bond", ONE_NODE, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=^lo", ONE_NODE, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=bond0,eth0", ONE_NODE, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=bond0\r", ONE_NODE, "fail gloo-absent"),
        ("GLOO_SOCKET_IFNAME=bare0", ONE_NODE, "fail gloo-no-address"),
        ("GLOO_SOCKET_IFNAME=x", ONE_NODE, "skip"),
        ("GLOO_SOCKET_IFNAME=lo", ONE_NODE, "pass"),
        ("GLOO_SOCKET_IFNAME=lo", TWO_NODES, "fail gloo-loopback"),
        ("GLOO_SOCKET_IFNAME=lo", COPIES, "warn gloo-loopback"),
        ("GLOO_SOCKET_IFNAME=dead0", TWO_NODES, "warn down"),
        ("GLOO_SOCKET_IFNAME=local0", TWO_NODES, "warn link-local"),
        ("NCCL_SOCKET_IFNAME=eth,bond", TWO_NODES, "pass"),
        ("NCCL_SOCKET_IFNAME=^lo,docker", TWO_NODES, "pass"),
        ("NCCL_SOCKET_IFNAME=eth0", ONE_CARD, "skip"),
        ("NCCL_SOCKET_IFNAME=eth0", ONE_NODE, "fail collective-absent"),
        ("NCCL_SOCKET_IFNAME=eth0", "vllm serve /models/m -dp 2", "warn collective-absent"),
        ("NCCL_SOCKET_IFNAME=eth0", f"env NCCL_COMM_ID=192.0.2.11:7000 {ONE_NODE}", "warn collective-absent"),
        ("NCCL_SOCKET_IFNAME==bond", ONE_NODE, "fail collective-absent"),
        ("NCCL_SOCKET_IFNAME=bare0", ONE_NODE, "fail collective-no-address"),
        ("NCCL_SOCKET_IFNAME=dead0", ONE_NODE, "warn down"),
        ("NCCL_SOCKET_IFNAME=docker", TWO_NODES, "warn local-bridge"),
        ("NCCL_SOCKET_IFNAME=^docker", TWO_NODES, "fail collective-loopback"),  # lo comes first
        ("NCCL_SOCKET_IFNAME=lo", ONE_NODE, "pass"),
        ("MCCL_SOCKET_IFNAME=eth0", ONE_NODE, "skip"),
        ("VLLM_HOST_IP=192.0.2.11", TWO_NODES, "pass"),
        ("VLLM_HOST_IP=192.0.2.99", "", "warn foreign-address"),
        ("VLLM_HOST_IP=192.0.2.99", ONE_CARD, "fail foreign-address"),
        ("VLLM_HOST_IP=192.0.2.99", f"{ONE_CARD} --distributed-executor-backend mp", "skip"),
        ("VLLM_HOST_IP=192.0.2.99", ONE_NODE, "skip"),
        ("VLLM_HOST_IP=192.0.2.99", TWO_NODES, "fail foreign-address"),
        ("VLLM_HOST_IP=192.0.2.99", COPIES, "warn foreign-address"),
        ("VLLM_HOST_IP=192.0.2.99", SGLANG, "skip"),
        ("VLLM_HOST_IP=127.0.0.1", ONE_CARD, "pass"),
        ("VLLM_HOST_IP=0.0.0.0", ONE_CARD, "pass"),
        ("VLLM_HOST_IP=127.0.0.1", TWO_NODES, "fail unreachable-address"),
        ("SGLANG_HOST_IP=127.0.0.1", SGLANG, "warn unreachable-address"),
        ("SGLANG_HOST_IP=192.0.2.99", TWO_NODES, "skip"),
        ("HOST_IP=192.0.2.99", SGLANG, "warn foreign-address"),
        ("HOST_IP=192.0.2.99", f"env SGLANG_HOST_IP=192.0.2.11 {SGLANG}", "pass"),
        ("HOST_IP=192.0.2.99", TWO_NODES, "skip"),
        ("HOST_IP=192.0.2.99", "", "skip"),
    ],
)
def test_a_variable_is_judged_by_what_the_launch_uses(node, setting, launch, verdict):
    node.interface("bare0")
    node.interface("dead0", "203.0.113.1", up=False)
    node.interface("docker0", "172.17.0.1")
    node.interface("local0", "fe80::2")
    node.env.update([setting.split("=", 1)])
    assert node.verdicts(CHECK, launch) == [verdict]


def test_the_finding_names_what_exists(node):
    finding = node.finding(CHECK, f"env GLOO_SOCKET_IFNAME=eth0 {ONE_NODE}")
    assert finding.subject == "GLOO_SOCKET_IFNAME"
    assert "bond0 (192.0.2.11)" in finding.message and "GLOO_SOCKET_IFNAME=bond0" in finding.fix


def test_a_container_with_only_loopback(node):
    node.interface("bond0")
    launch = f"env GLOO_SOCKET_IFNAME=eth0 VLLM_HOST_IP=192.0.2.11 {ONE_CARD}"
    assert node.verdicts(CHECK, launch) == ["fail gloo-absent", "fail foreign-address"]


def test_a_closed_collective_library_only_warns(metax_node):
    assert metax_node.verdicts(CHECK, f"env MCCL_SOCKET_IFNAME=eth0 {ONE_NODE}") == ["warn collective-absent"]
    assert metax_node.verdicts(CHECK, f"env MCCL_SOCKET_IFNAME=bond {ONE_NODE}") == ["pass"]


def test_hccls_variables_only_warn(machine):
    machine.ascend_image().networked()
    machine.env |= {"HCCL_SOCKET_IFNAME": "eth0", "HCCL_IF_IP": "192.0.2.99"}
    assert machine.verdicts(CHECK, f"{ONE_CARD} -tp 2") == ["warn collective-absent", "warn foreign-address"]
    assert machine.verdicts(CHECK, ONE_CARD) == ["skip"]


def test_an_ipv6_only_node(node):
    node.interface("bond0", "2001:db8::11", "fe80::1")
    node.env |= {"NCCL_SOCKET_IFNAME": "bond0", "VLLM_HOST_IP": "2001:DB8:0::11"}
    assert node.verdicts(CHECK, TWO_NODES) == ["pass"]
    assert node.verdicts(CHECK, f"env NCCL_SOCKET_FAMILY=AF_INET {TWO_NODES}") == ["fail collective-no-address"]


@pytest.mark.parametrize(
    ("release", "flags", "verdict"),
    [
        ("0.11.0", "", "fail foreign-address"),
        ("0.11.0", "--async-scheduling", "skip"),
        ("0.27.1", "--async-scheduling", "fail foreign-address"),
        ("0.28.0", "", "skip"),
        ("9.0.0", "", "warn foreign-address"),
    ],
)
def test_which_vllm_dials_itself(node, release, flags, verdict):
    node.package("vllm", release)
    assert node.verdicts(CHECK, f"env VLLM_HOST_IP=192.0.2.99 {ONE_CARD} {flags}") == [verdict]


def test_a_newer_vllm_that_still_has_the_witness_is_certain(node):
    source = "method = get_distributed_init_method(get_ip(), get_open_port())\n"
    node.package("vllm", "9.0.0", {"vllm/__init__.py": "", "vllm/v1/executor/uniproc_executor.py": source})
    assert node.verdicts(CHECK, f"env VLLM_HOST_IP=192.0.2.99 {ONE_CARD}") == ["fail foreign-address"]


def test_two_nodes_on_one_machine_may_use_loopback(node):
    node.env |= {"CUDA_VISIBLE_DEVICES": "4,5,6,7", "GLOO_SOCKET_IFNAME": "lo"}
    assert node.verdicts(CHECK, "vllm serve /models/m -tp 8 --nnodes 2 --node-rank 1") == ["warn gloo-loopback"]


def test_a_sourced_script_may_still_mend_it(node):
    node.env["GLOO_SOCKET_IFNAME"] = "eth0"
    node.write("/site.sh", 'eval "$(site_env)"')
    assert node.verdicts(CHECK, f"bash -c 'source /site.sh; {ONE_NODE}'") == ["warn gloo-absent"]


@pytest.mark.parametrize("launch", [f"{SGLANG} --node-rank", f"{TWO_NODES} --node-rank", f"{ONE_CARD} -tp"])
def test_a_computed_flag_does_not_hide_a_missing_interface(node, launch):
    node.env["GLOO_SOCKET_IFNAME"] = "eth7"
    assert node.verdicts(CHECK, f"bash -c '{launch} $(uname -n | tail -c 2)'") == ["fail gloo-absent"]


def test_a_computed_variable_costs_only_its_own_finding(node):
    launch = f"bash -c 'GLOO_SOCKET_IFNAME=$(date +%N) NCCL_SOCKET_IFNAME=eth0 {TWO_NODES}'"
    assert node.verdicts("network", launch) == ["unknown interfaces", "fail interfaces.collective-absent"]


def test_a_node_with_an_interface_for_each_card_is_shown_them_all(node):
    for rail in range(8):
        node.interface(f"rail{rail}", f"198.51.100.{rail + 1}")
    said = node.finding("network.interfaces", "env GLOO_SOCKET_IFNAME=absent vllm serve /models/m").message
    assert all(f"rail{rail} " in said for rail in range(8))
