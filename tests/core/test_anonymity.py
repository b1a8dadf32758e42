"""--anonymize hides what identifies a site, and changes no verdict."""

import ipaddress
import json
import shlex

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mxpreflight.cli.snapshot import anonymized, anonymized_report, record
from mxpreflight.host.replay import Replay
from mxpreflight.snapshot import addresses, identities
from mxpreflight.snapshot.stand_ins import StandIns
from mxpreflight.snapshot.unknowns import with_unknowns
from support import cli

OWN, OWN_6, PEER, FABRIC = "10.77.3.4", "fd00:77::3:4", "10.77.3.5", "7.77.3.4"
TELLING = ("zeus", "hera", "alice", "corp-x", ".77.3.4", "77-3-4", "fd00:77:", "04034D0A", "074d0304", "GPU-10000000")
TWO = "vllm serve /models/m -tp 16 --nnodes 2"
SGLANG = "python3 -m sglang.launch_server --model-path /models/m --tp 16 --nnodes 2"
LMCACHE = """--kv-transfer-config '{"kv_connector":"LMCacheConnectorV1","kv_role":"kv_both"}'"""
NIXL = """--kv-transfer-config '{"kv_connector":"NixlConnector","kv_role":"kv_both"}'"""
LAUNCHES = [
    "",
    f"vllm serve /home/alice/m -tp 4 --host {OWN}",
    f"vllm serve /models/m --host {PEER}",
    "vllm serve /models/m --host 127.0.0.2",
    f"vllm serve /models/m --host {OWN_6.upper()}",
    f"{TWO} --node-rank 0 --master-addr {OWN}",
    f"{TWO} --node-rank 0 --master-addr {PEER}",
    f"{TWO} --node-rank 1 --master-addr {OWN} --headless",
    f"{TWO} --node-rank 0 --master-addr ZEUS7.corp-x.cn",
    f"{TWO} --node-rank 1 --master-addr hera.corp-x.cn --headless",
    f"{TWO} --node-rank 1 --master-addr hera-typo --headless",
    f"{TWO} --node-rank 1 --master-addr localhost --headless",
    f"env GLOO_SOCKET_IFNAME=lo MCCL_SOCKET_IFNAME=^ens {TWO} --node-rank 1 --master-addr {PEER} --headless",
    f"env VLLM_HOST_IP={FABRIC} NCCL_COMM_ID=hera9:4000 MCCL_IB_GID_INDEX=1 {TWO} --master-addr {OWN}",
    f"{SGLANG} --node-rank 0 --dist-init-addr [{OWN_6}]:5000",
    f"{SGLANG} --node-rank 1 --dist-init-addr hera:5000",
    f"env MOONCAKE_TE_META_DATA_SERVER=etcd://hera1.corp-x:2379,hera2.corp-x:2379 vllm serve /models/m {NIXL}",
    f"env LMCACHE_CONFIG_FILE=/etc/node_{OWN}.yaml HF_HUB_CACHE_PATH=/ip-10-77-3-4 vllm serve /models/m {LMCACHE}",
    "env CUDA_VISIBLE_DEVICES=GPU-10000000,GPU-00000000-aaaa vllm serve /models/m -tp 2",
]


def networked(machine, hostname="zeus7", own=OWN):
    """A node with a bond, a RoCE port, a busy port 8000 and a name server."""
    names = {hostname.lower(): [own], "zeus7.corp-x.cn": [OWN], "hera.corp-x.cn": [PEER], "hera": [PEER]}
    names["localhost"] = ["127.0.0.1"]
    held = {"lo": ["127.0.0.1", "::1"], "bond0": [OWN, OWN_6], "ens0": [FABRIC, "fe80::77"]}
    machine.answers |= {
        "identity": machine.answers["identity"] | {"hostname": hostname},
        "interfaces": [{"name": name, "up": True, "mtu": 1500, "addresses": each} for name, each in held.items()],
        "links": [{"name": name, "kind": None, "master": None, "parent": None, "mii": None} for name in held],
        "look_up": lambda name: names.get(name.lower(), []),
        "route": lambda to: {"interface": "lo" if to in (OWN, "127.0.0.1") else "bond0", "gateway": None},
        "listening": lambda table: [["04034D0A:1F40", "0"]] if table.endswith("tcp") else [],
        "port_owners": [],
        "bind_refused": True,
    }
    port = "/sys/class/infiniband/mlx5_0/ports/1"
    files = {"state": "4: ACTIVE", "phys_state": "5: LinkUp", "link_layer": "Ethernet", "rate": "200 Gb/sec"}
    for index, gid in enumerate(("fe80::77", f"::ffff:{FABRIC}")):
        files[f"gids/{index}"] = ipaddress.ip_address(gid).packed.hex(":", 2)
        files |= {f"gid_attrs/types/{index}": "RoCE v2", f"gid_attrs/ndevs/{index}": "ens0"}
    for name, text in files.items():
        machine.write(f"{port}/{name}", f"{text}\n")
    machine.write("/sys/class/infiniband_verbs/uverbs0/ibdev", "mlx5_0\n")
    machine.write("/dev/infiniband/uverbs0")
    machine.write(f"/etc/node_{OWN}.yaml", "chunk_size: 256\nremote_url: lm://hera3:65432\n")
    machine.package("lmcache", "0.4.4")
    machine.model("/home/alice/m")
    machine.env["USER"] = "alice"
    return machine


def verdicts(report):
    return sorted((each.check, each.rule or "", each.status) for each in report.findings)


def hidden_texts(machine, launch):
    """The snapshot and the report, once their verdicts have been found unchanged."""
    live = machine.examine(launch)
    snapshot, report = anonymized(record(live), live.plugins), anonymized_report(live)
    stored = with_unknowns(snapshot)
    again = machine.examine(shlex.join(stored.words), host=Replay(stored.exchanges)).report
    assert verdicts(again) == verdicts(report) == verdicts(live.report)
    for name in ("packages", "accelerator"):
        assert again.facts[name] == report.facts[name] == live.report.facts[name]
    return snapshot.text() + json.dumps(report.document()) + report.tool_output


@pytest.mark.parametrize("launch", LAUNCHES)
def test_every_launch(metax, launch, capsys):
    text = hidden_texts(networked(metax), launch).lower()
    assert [word for word in TELLING if word.lower() in text] == []
    assert capsys.readouterr().err == ""


SCRIPT = "export HF_ENDPOINT=https://hera.corp-x.cn\ncurl http://hera4:8500/ready\nvllm serve /models/m\n"
COMPOSE = """services:
  llm:
    image: hera.corp-x.cn/ai/vllm-openai:v0.11.0
    hostname: hera5
    extra_hosts: ["hera9:10.77.3.4"]
    env_file: llm.env
    command: --model /models/m
"""
POD = """apiVersion: v1
kind: Pod
metadata: {name: llm}
spec:
  nodeName: hera6
  nodeSelector: {kubernetes.io/hostname: hera7}
  containers:
  - name: llm
    image: quay.io/ascend/vllm-ascend:v0.11.0
    command: [vllm, serve, /models/m]
    env: [{name: HF_ENDPOINT, value: "https://corp-x.com"}]
    resources: {limits: {huawei.com/Ascend910: 1}}
"""


@pytest.mark.parametrize(
    ("launch", "public"),
    [
        ("bash /app/start.sh", []),
        ("docker compose -f /app/compose.yaml up", []),
        ("kubectl apply -f /app/pod.yaml", ["kubernetes.io/hostname", "quay.io/ascend", "huawei.com/Ascend910"]),
    ],
)
def test_names_that_only_a_script_or_a_manifest_has(metax, launch, public, capsys):
    files = {"start.sh": SCRIPT, "compose.yaml": COMPOSE, "llm.env": "HF_ENDPOINT=http://hera8\n", "pod.yaml": POD}
    for name, content in files.items():
        metax.write(f"/app/{name}", content)
    live = networked(metax).examine(launch)
    text = anonymized(record(live), live.plugins).text()
    assert [word for word in TELLING if word in text] == []
    assert [word for word in public if word not in text] == []
    assert capsys.readouterr().err == ""


@pytest.mark.parametrize("image", ["nvidia_image", "ascend_image"])
@pytest.mark.parametrize("own", [OWN, "127.0.1.1"])
def test_other_machines(machine, image, own):
    getattr(machine, image)()
    machine.write("/etc/hccn.conf", "address_4=9.77.3.4\nnetmask_4=255.255.255.0\n")
    text = hidden_texts(networked(machine, own=own), "vllm serve /models/m -tp 4 --nnodes 2 --master-addr zeus7")
    assert [word for word in TELLING if word in text] == []


@pytest.mark.parametrize("hostname", ["node", "max", "self", "config", "site", "ens0", "qwen3", "Available", "host2"])
def test_a_host_name_that_is_also_a_word(metax, hostname):
    assert "hera" not in hidden_texts(networked(metax, hostname), f"{TWO} --node-rank 1 --master-addr hera --headless")


def test_a_name_that_must_stay_is_said_to(metax, capsys):
    hidden_texts(networked(metax, "config"), "vllm serve /models/m")
    assert capsys.readouterr().err.endswith(": config\n")


@given(st.data(), st.sampled_from([4, 6]), st.binary(min_size=16, max_size=16))
@settings(deadline=None)
def test_addresses_share_as_much_as_they_did(data, version, key):
    first = data.draw(st.ip_addresses(v=version))
    second = type(first)(int(first) ^ data.draw(st.integers(0, 2**first.max_prefixlen - 1)))
    new_first, new_second = addresses.stand_in(first, key), addresses.stand_in(second, key)
    assert (int(first) ^ int(second)).bit_length() == (int(new_first) ^ int(new_second)).bit_length()
    for network in (*addresses.KEPT, *addresses.CLASSES):
        assert (first in network) == (new_first in network)


def test_a_subnet_still_holds_its_address():
    address, subnet = StandIns(identities.of_log([], "a", {})).text(f"{OWN} 10.77.0.0/16").split()
    assert address != OWN
    assert ipaddress.ip_address(address) in ipaddress.ip_network(subnet)


@pytest.mark.parametrize("address", [OWN_6, "0c:42:a1:77:03:04"])
def test_an_address_before_a_colon(address):
    hidden = StandIns(identities.of_log([], "a", {})).text(f"cannot reach {address}: timed out")
    assert address not in hidden and hidden.endswith(": timed out")


def test_versions_times_and_cards_stay():
    text = "nvidia_curand_cu12-10.3.9.90.dist-info MACA 3.7.1.5 at 10:00:00 on 0000:10:00.0 in c10::Error, VLLM::Worker"
    text += " Xid (PCI:0000:9b:00): gpu_id:51332 type:21"
    assert StandIns(identities.of_log([text], "zeus", {})).text(text) == text


def test_a_user_with_a_chinese_name(metax):
    metax.model("/home/张三/m")
    assert json.dumps("张三").strip('"') not in hidden_texts(metax, "vllm serve /home/张三/m")


def test_on_this_machine():
    plain, hidden = (json.loads(cli("--format", "json", *more).stdout) for more in ([], ["--anonymize"]))
    assert hidden["summary"] == plain["summary"]
    assert json.loads(cli("snapshot", "--anonymize").stdout)["answers"]
