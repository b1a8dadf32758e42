"""The readers against the real kernel, in a network namespace of the test's own."""

import json
import shutil
import socket
import subprocess
import sys
import threading

import pytest

from mxpreflight.errors import Unknown
from mxpreflight.host import network

WIRING = """
ip link set lo up
ip link add eth0 mtu 9000 type veth peer name far0
ip link add idle0 type veth peer name far1
ip address add 192.0.2.11/24 dev eth0
ip address add 192.0.2.12/24 dev eth0 label eth0:1
ip link set eth0 up; ip link set far0 up; ip link set idle0 up
"""
PRELUDE = """
import json, socket
from mxpreflight.facts.network import listeners
from mxpreflight.host import Host, network
from mxpreflight.launch.network import sockets
"""


def inside(expression, script="", under=()):
    trial = ["unshare", "--net", "ip", "link", "add", "type", "veth"]
    if not (shutil.which("unshare") and shutil.which("ip")) or subprocess.run(trial, capture_output=True).returncode:
        pytest.skip("needs iproute2 and the right to make a network namespace")
    python = [*under, sys.executable, "-c", f"{PRELUDE}\nprint(json.dumps({expression}))"]
    shell = ["unshare", "--net", "sh", "-ec", f'{WIRING}{script}\nexec "$@"', "sh"]
    return json.loads(subprocess.run([*shell, *python], stdout=subprocess.PIPE, check=True, timeout=60).stdout)


def test_interfaces():
    found = {each["name"]: each for each in inside("network.interfaces()")}
    assert (found["eth0"]["mtu"], found["eth0"]["addresses"][0]) == (9000, "192.0.2.11")
    assert found["eth0:1"]["addresses"] == ["192.0.2.12"]
    assert (found["lo"]["up"], found["idle0"]["up"], found["idle0"]["addresses"]) == (True, False, [])


def test_interfaces_are_those_that_psutil_sees():
    script = """
        ip address add 2001:db8::5/64 dev eth0 nodad; ip address add 10.0.0.1 peer 10.0.0.2 dev far0
        ip link add 网卡 type bridge; for n in $(seq 90); do echo link add name bridge$n type bridge; done | ip -batch -
    """
    theirs = """{
        name: [each.address.partition("%")[0] for each in psutil.net_if_addrs().get(name, ()) if each.family in (2, 10)]
        for name in {*psutil.net_if_addrs(), *psutil.net_if_stats()}
    }"""
    ours, theirs = inside(f"(lambda psutil: [network.interfaces(), {theirs}])(__import__('psutil'))", script)
    assert {each["name"]: settled(each["addresses"]) for each in ours} == {
        name: settled(own) for name, own in theirs.items()
    }


def settled(addresses):
    """IPv6's link-local ones come when they will."""
    return [address for address in addresses if not address.startswith("fe80")]


def test_routes_and_stacked_links():
    script = "ip route add 198.51.100.0/24 via 192.0.2.1; ip route add blackhole 198.18.0.0/24"
    addresses = ["192.0.2.10", "198.51.100.7", "203.0.113.1", "198.18.0.1", "2001:db8::1"]
    routes, links = inside(f"[list(map(network.route, {addresses})), network.links()]", script)
    direct, routed = {"interface": "eth0", "gateway": None}, {"interface": "eth0", "gateway": "192.0.2.1"}
    assert routes == [direct, routed, None, None, None]
    assert {"name": "eth0", "kind": "veth", "master": None, "mii": None, "parent": "far0"} in links


def test_listeners_of_both_families_and_an_ipv6_only_one():
    servers = "[socket.create_server(('', 8000)), socket.create_server(('::', 8001), family=socket.AF_INET6)]"
    refused = "[network.bind_refused('0.0.0.0', port, False) for port in (8000, 8001)]"
    found, refusals = inside(f"(lambda held: [listeners(Host()), {refused}])({servers})")
    assert [each[:2] for each in found] == [["0.0.0.0", 8000], ["::", 8001]]
    assert refusals == [True, False]


def test_privileged_ports():
    assert inside("sockets._lowest_port(Host())") == 0
    assert inside("sockets._lowest_port(Host())", under=["setpriv", "--bounding-set=-net_bind_service"]) == 1024


def test_a_look_up_that_hangs_is_given_up(monkeypatch):
    release = threading.Event()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: release.wait() and [])
    with pytest.raises(Unknown, match="did not answer"):
        network.look_up("peer", seconds=0.05)
    release.set()
