"""Our reading of Compose projects against `docker compose config`. MXP_TEST_COMPOSE is the path of Compose 2 or later."""

# ruff: noqa: E501
import json
import os
import subprocess

import pytest

from mxpreflight.host import Host
from support.containers import described

COMPOSE = os.environ.get("MXP_TEST_COMPOSE")
pytestmark = pytest.mark.skipif(
    not COMPOSE, reason="needs Docker Compose: set MXP_TEST_COMPOSE, as .ci/containers.sh does"
)

ENV = {"HOME": "/home/op", "SHELL_SET": "from the shell", "EMPTY": ""}
DOTENV = """\ufeff# a comment\r
export TP=4\r
SHELL_SET=from the file
SPACED = two words # a comment
HASH=a#b
SINGLE='${TP} \\n' # a comment
DOUBLE="${TP} \\"q\\" \\$TP\\tend"
LINES="one
two"
COLON: yaml
LATER=${TP}x${UNSET:-$TP}
"""
VARIABLES = ("TP", "SHELL_SET", "SPACED", "HASH", "SINGLE", "DOUBLE", "LINES", "COLON", "LATER")
FORMS = (
    "${UNSET-a}",
    "${EMPTY-a}",
    "${EMPTY:-a}",
    "${EMPTY+a}",
    "${EMPTY:+a}",
    "$TP$$TP$",
    "${UNSET:-${TP:-1}}b",
    "$1 $(x)",
)
FORMS += ('${UNSET:-{"a": 1}}', "${EMPTY?a}", "${TP:-a}-${UNSET:-b}")
BASE = """
x-card: &card {image: img, shm_size: 1.5g, ulimits: {memlock: -1}, cap_add: [IPC_LOCK]}
services:
  a:
    <<: *card
    command: [one]
    environment: {A: 1, B: two, SHELL_SET: , UNSET: }
    volumes: ["./m:/models:ro", "~/c:/cache", "named:/n", /anonymous]
    ports: ["8000:8000"]
    devices: [/dev/mxcd, "/dev/dri/renderD129:/dev/dri/renderD128:rw"]
  b: {image: img, profiles: [more], depends_on: [a]}
  c: {image: img, profiles: [other]}
volumes: {named: }
"""


def one(settings):
    return {"compose.yaml": f"services:\n  a:\n    image: img\n    {settings}\n"}


def text_command(text):
    return one(f"command: {json.dumps(text)}")


PROJECTS = [
    ("", {".env": DOTENV} | one(f"environment: {json.dumps({name: f'${{{name}}}' for name in VARIABLES})}")),
    ("", {".env": DOTENV} | one(f"command: {json.dumps(FORMS)}")),
    ("", {"e": DOTENV} | one("env_file: [e, {path: none, required: false}]\n    environment: [HASH=own]")),
    ("--env-file e --env-file f", {"e": "A=1\nB=1", "f": "B=2$A", ".env": "C=3"} | one("command: a$A b$B c$C")),
    ("", text_command("""vllm  serve '{"a": "b c"}' "x \\"y\\"" a\\ b '' --k=' v'""")),
    ("", text_command("vllm serve m\n--port 1 > log 2>&1")),
    ("", text_command("a b; c")),
    ("", text_command("a # b \\\n c")),
    ("", one("entrypoint: ''\n    working_dir: /w\n    user: '1:2'\n    ipc: host\n    network_mode: host")),
    ("", one("mem_limit: 2gb\n    pids_limit: 50\n    privileged: true\n    ulimits: {nofile: {soft: 1, hard: 2}}")),
    ("", one("deploy: {resources: {limits: {memory: 512M, pids: 9}}}\n    shm_size: 1073741824")),
    ("", one('ports: [80, "127.0.0.1:81:82", "90-91:100-101", "53:53/udp", "[::1]:7:8", {target: 1, published: "2"}]')),
    ("", one("volumes: [{type: bind, source: ., target: /b, read_only: true}, ../up:/up/]")),
    ("", {"compose.yaml": BASE}),
    ("--profile more", {"compose.yaml": BASE}),
    ("", {"compose.yaml": BASE, ".env": "COMPOSE_PROFILES=more,other"}),
    ("", {"compose.yaml": BASE, "compose.override.yml": "services: {a: {command: two, environment: [B=3], ports: ['1:1']}}"}),
    ("-f compose.yaml -f sub/o.yaml", {"compose.yaml": BASE, "sub/o.yaml": "services: {a: {volumes: [./o:/models], ports: !reset [], devices: !override [/dev/x]}}"}),
    ("", {"compose.yaml": "services: {x: {extends: {file: sub/b.yaml, service: a}, shm_size: 2g}}\nvolumes: {named: }", "sub/b.yaml": BASE}),
    ("", {"compose.yaml": "include: [sub/c.yaml]", "sub/.env": "V=9", "sub/c.yaml": "services: {a: {image: i, command: $V, volumes: [./m:/m]}}"}),
    ("", {".env": "COMPOSE_FILE=x.yaml", "x.yaml": BASE}),
    ("", {".env": "COMPOSE_FILE=sub/c.yaml\nA=1\nB=1", "sub/.env": "B=2\nC=2", "sub/c.yaml": "services: {a: {image: i, command: a$A b$B c$C}}"}),
    ("", {"compose.yaml": "x-volumes: &v [/a:/b]\nservices: {a: {image: i, volumes: *v, x-healthcheck: 1}}"}),
    ("", one("command: [--host, 0.0.0.0, 1.2.3]")),
    ("", {"compose.yaml": "services: {a: {image: i}, test: {extends: a, command: b}}"}),
    ("--project-directory sub -f compose.yaml", {"compose.yaml": BASE, "sub/.env": ""}),
    ("", {"compose.yaml": BASE.replace("\n", "\r\n").encode("utf-16")}),
]  # fmt: skip
REFUSED = [
    *map(one, ("shm_size: lots", "shm-size: 1g", "ports: 80", "ports: ['80000:1']", "command: [a, 1]", "image: again")),
    *map(
        one,
        ("command: a 'b", "command: ${A", "command: ${A B}", "command: ${UNSET:?}", "env_file: none", "\tipc: host"),
    ),
    *map(one, ("volumes: [named:/n]", "depends_on: [none]", "extends: none", "ulimits: {memlock: {soft: 1}}")),
    *map(one, ("environment: [{A: 1}]", "environment: A=1", "devices: /dev/dri", "volumes: ['/a::ro']")),
    one("deploy: {resources: {reservations: {devices: [{capabilities: [gpu], count: 1, device_ids: ['0']}]}}}"),
    {".env": "A B=1"} | one(""),
    {".env": "A='1"} | one(""),
    {".env": "A=1".encode("utf-16")} | one(""),
    {"compose.yaml": "services: {a: {command: x}}"},
    {"compose.yaml": "service: {a: {image: x}}"},
    {"compose.yaml": "# \u6a21\u578b\nservices: {a: {image: x}}".encode("gbk")},
    {},
]


def both(folder, options, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    command = [COMPOSE, *options.split(), "config", "--format=json"]
    theirs = subprocess.run(command, cwd=folder, env=ENV, capture_output=True, text=True, check=False)
    host = Host()
    answers = {"environment": ENV, "working_directory": str(folder)}
    real = host._answer
    host._answer = lambda reader, asked: (
        {"value": answers[asked.name]} if asked.name in answers else real(reader, asked)
    )
    # The devices and the sources need not be on this machine.
    host.kind = lambda path: (
        "folder" if path.startswith("/dev/") else None if path == "/.dockerenv" else Host.kind(host, path)
    )
    return theirs, *described(host, f"docker compose {options} up")


def of_ours(container):
    return {
        "words": [container.entrypoint and list(container.entrypoint), list(container.command)],
        "env": container.env,
        "sizes": [container.shm, container.memory, container.pids],
        "ulimits": container.ulimits,
        "devices": container.devices,
        "ports": {(each.address, each.port, each.inner) for each in container.published},
        "mounts": {each.target: (each.source or each.volume, each.read_only) for each in container.mounts},
        "rest": [container.workdir, container.user, container.privileged, container.capabilities],
        "shares": [container.ipc == "host", container.network == "host"],
    }


def of_theirs(service):
    limits = service.get("deploy", {}).get("resources", {}).get("limits", {})
    sizes = [
        service.get("shm_size"),
        limits.get("memory", service.get("mem_limit")),
        limits.get("pids", service.get("pids_limit")),
    ]
    ports = [each for each in service.get("ports", ()) if each["protocol"] == "tcp"]
    entrypoint = service.get("entrypoint")
    return {
        "words": [() if entrypoint == [] else entrypoint, service.get("command") or []],
        "env": {name: value for name, value in service.get("environment", {}).items() if value is not None},
        "sizes": [each and int(each) for each in sizes],
        "ulimits": {
            name: (each, each) if isinstance(each, int) else (each["soft"], each["hard"])
            for name, each in service.get("ulimits", {}).items()
        },
        "devices": {each["target"]: each["source"] for each in service.get("devices", ())},
        "ports": {(each.get("host_ip", ""), int(each.get("published", 0)) or None, each["target"]) for each in ports},
        "mounts": {
            each["target"].rstrip("/"): (each.get("source"), each.get("read_only", False))
            for each in service.get("volumes", ())
        },
        "rest": [
            service.get("working_dir"),
            service.get("user", ""),
            service.get("privileged", False),
            set(service.get("cap_add", ())),
        ],
        "shares": [service.get("ipc") == "host", service.get("network_mode") == "host"],
    }


@pytest.mark.parametrize(("options", "files"), PROJECTS, ids=range(len(PROJECTS)))
def test_a_project_is_read_as_compose_reads_it(tmp_path, options, files):
    theirs, containers, troubles = both(tmp_path, options, files)
    assert (theirs.returncode, troubles) == (0, []), theirs.stderr
    services = json.loads(theirs.stdout.replace("$$", "$"))["services"]
    assert {each.name: of_ours(each) for each in containers} == {
        name: of_theirs(each) for name, each in services.items()
    }


@pytest.mark.parametrize("files", REFUSED, ids=range(len(REFUSED)))
def test_what_we_refuse_compose_refuses(tmp_path, files):
    theirs, _, troubles = both(tmp_path, "", files)
    assert theirs.returncode != 0
    assert [each.code for each in troubles if not each.doubt] not in ([], ["not-followed"]), theirs.stderr
