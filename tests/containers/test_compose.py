import contextlib
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mxpreflight.invocation.containers import dotenv
from mxpreflight.invocation.containers.interpolation import interpolated
from mxpreflight.trouble import Rejected
from support.containers import described, problems

UP = "docker compose up -d"
CHAT = """\
x-card: &card
  image: img
  devices: [/dev/mxcd, /dev/dri]
  shm_size: 16g
  volumes: ["../data:/models:ro"]
services:
  proxy:
    image: nginx
    ports: ["80:80"]
  chat:
    <<: *card
    command: vllm serve /models/m -tp ${TP:-4}
    ports: ["8000:8000"]
"""
SECOND = """\
  second:
    <<: *card
    command: [vllm, serve, /models/m, -tp, "4"]
"""


def up(host, text, command=UP):
    host.write("/work/compose.yaml", text)
    return problems(host, command)


@pytest.mark.parametrize("command", [UP, "docker-compose -f compose.yaml up chat", "sudo podman compose up"])
def test_a_sound_project_is_quiet(host, command):
    assert up(host, CHAT, command) == {}
    assert host.check(command).facts["launch"]["tp"] == 4


def test_the_shell_comes_before_the_env_file(host):
    host.write("/work/.env", "TP=6\n")
    assert list(up(host, CHAT)) == ["fail model.heads.attention"]
    assert up(host, CHAT, f"env TP=2 {UP}") == {}


@pytest.mark.parametrize(
    "text",
    [
        "x-volumes: &volumes [/a:/b]\n" + CHAT,
        CHAT + "    x-healthcheck: none\n",
        CHAT.replace("vllm serve /models/m -tp ${TP:-4}", "[vllm, serve, /models/m, --host, 0.0.0.0, -tp, '4']"),
        CHAT + "  test:\n    extends: proxy\n    ports: !reset []\n",
    ],
    ids=["extension", "extension of a service", "address", "service named as a key"],
)
def test_what_only_looks_like_a_slip_is_quiet(host, text):
    assert up(host, text) == {}


@pytest.mark.parametrize(
    ("path", "text", "command"),
    [
        ("/work/.env", "COMPOSE_FILE=/deploy/compose.yaml\nTP=2\n", UP),
        ("/work/site.env", "TP=2\n", "env COMPOSE_ENV_FILES=site.env docker compose -f /deploy/compose.yaml up"),
    ],
)
def test_variables_may_come_from_outside_the_projects_folder(host, path, text, command):
    host.write("/deploy/compose.yaml", CHAT.replace(":-4", ":?"))
    host.write("/deploy/.env", "TP=6\n")
    host.write(path, text)
    assert host.check(command).facts["launch"]["tp"] == 2


def test_fixes_name_the_keys_of_the_service(host):
    found = up(host, CHAT.replace("/dev/mxcd, ", "").replace("16g", "64m"))
    assert found["fail gpu.devices.missing-node"].fix == "In the service, add /dev/mxcd to `devices`"
    assert found["warn limits.shm.low"].fix == "In the service, set `shm_size: 16g`"
    assert not any(each.flags for each in found.values())


def test_services_clash_on_cards_and_ports(host):
    found = up(host, CHAT + SECOND + '    ports: ["8000:8000"]\n')
    assert list(found) == ["warn gpu.containers.shared", "fail network.published.twice"]
    apart = '    ports: ["8001:8000"]\n    environment: ["CUDA_VISIBLE_DEVICES=4,5,6,7"]\n'
    assert up(host, CHAT + SECOND + apart) == {}
    assert up(host, CHAT + SECOND + "    profiles: [more]\n") == {}


def test_a_finding_names_its_service(host):
    found = up(host, CHAT + SECOND.replace('"4"', '"6"') + "    profiles: [more]\n", "docker compose --profile more up")
    finding = found["fail model.heads.attention"]
    assert (finding.message.partition(":")[0], finding.place) == ("second", "/work/compose.yaml:14")


def test_a_project_that_is_already_up_is_not_blocked_by_itself(host):
    host.metax(used=dict.fromkeys(range(4), 60000), processes=[(0, 7, "VLLM::Worker", 59000)])
    host.tcp_listener(8000)
    assert {name.split()[0] for name in up(host, CHAT)} == {"warn"}
    host.answers["port_owners"] = [{"pid": 9, "name": "nginx", "torch": False}]
    assert "fail network.published.taken" in problems(host, UP)


@pytest.mark.parametrize(
    ("old", "new", "rule", "line"),
    [
        ("    ports: [\"8000", "\tports: [\"8000", "not-yaml", 13),
        ("    ports: [\"8000", "    command: [\"8000", "repeated-key", 13),
        ("shm_size", "shm-size", "unknown-key", 4),
        ("16g", "lots", "value", 4),
        ('["80:80"]', "80:80", "shape", 9),
        (":-4", ":?", "variable-demanded", 12),
        ("${TP:-4}", "${TP", "interpolation", 12),
        ("${TP:-4}", "'4", "open-quote", 12),
        ("../data", "data", "undefined", 5),
        ("image: nginx", "env_file: none", "no-image", 7),
        ("image: nginx", "image: nginx\n    env_file: none", "no-file", 9),
    ],
)  # fmt: skip
def test_what_compose_would_refuse_fails_with_its_place(host, old, new, rule, line):
    ((name, finding),) = up(host, CHAT.replace(old, new)).items()
    assert name == f"fail launch.container.{rule}"
    assert finding.message.startswith(f"/work/compose.yaml:{line}: ")


def test_a_missing_file_or_service_fails(host):
    assert list(problems(host, UP)) == ["fail launch.container.no-compose-file"]
    assert list(up(host, CHAT, f"{UP} chta")) == ["fail launch.container.undefined"]


def test_a_file_that_is_empty_or_pasted_names_the_cause(host):
    assert list(up(host, "")) == ["fail launch.container.no-services"]
    assert "Markdown" in up(host, f"```yaml\n{CHAT}```")["fail launch.container.not-yaml"].fix
    assert "ASCII" in up(host, CHAT.replace("image: img", "image:\xa0img"))["fail launch.container.not-yaml"].fix


def test_encodings(host):
    assert up(host, ("\ufeff" + CHAT.replace("\n", "\r\n")).encode()) == {}
    assert up(host, CHAT.encode("utf-16")) == {}
    assert list(up(host, f"# \u6a21\u578b\n{CHAT}".encode("gbk"))) == ["fail launch.container.not-utf8"]


BOMB = "x-0: &a0 [x, x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (BOMB, "100000 values"),
        ("x-a: " + "[" * 500 + "]" * 500, "64 levels"),
        ("#" * (3 << 20), "2048 KiB"),
        ("include: [compose.yaml]", "64 files"),
        ("services: {a: {extends: a}}", "16 steps"),
        ("x-a: " + "${A:-" * 40 + "}" * 40, "32 levels"),
    ],
    ids=range(6),
)
def test_what_is_past_a_limit_is_unknown(host, text, limit):
    assert limit in up(host, text)["unknown launch.container.not-followed"].message


def test_a_file_in_a_here_document(host):
    script = f"docker compose -f - up <<'EOF'\n{CHAT.replace(':-4', ':-6')}EOF"
    assert list(problems(host, f"bash -c {shlex.quote(script)}")) == ["fail model.heads.attention"]


def test_a_file_that_the_script_writes(host):
    script = f"cat > compose.yaml <<'EOF'\n{CHAT.replace('/dev/mxcd, ', '')}EOF\n{UP}"
    assert list(problems(host, f"bash -c {shlex.quote(script)}")) == ["fail gpu.devices.missing-node"]


def test_what_only_todays_compose_refuses_warns_under_the_old_name(host):
    text = CHAT + "    ports: []\n"
    assert list(up(host, text, "docker-compose up")) == ["warn launch.container.repeated-key"]


def test_a_text_command_ends_at_what_only_a_shell_reads(host):
    host.write("/work/compose.yaml", """services: {a: {image: i, command: "x '' 'a b'c 2>log && y"}}""")
    assert described(host, UP)[0][0].command == ("x", "", "a bc")


@given(st.text("$${}:-?+Aa \"'\\#=\n", max_size=24))
def test_any_text_is_filled_in_or_refused(text):
    assert interpolated(text.replace("$", "$$"), {}.get, "f:1") == text
    with contextlib.suppress(Rejected):
        assert all(isinstance(value, str) for value in dotenv.expanding(text, "f", {"A": "1"}.get).values())


def side(name, cards, model, role):
    return f"""\
  {name}:
    <<: *card
    environment: ["CUDA_VISIBLE_DEVICES={cards}"]
    command: >
      vllm serve {model} -tp 2 --kv-transfer-config '{{"kv_connector":"NixlConnector","kv_role":"{role}"}}'
"""


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("/models/m", ["pass"]),
        ("/models/small", ["fail"]),
        ("/models/m --dtype float16", ["warn"]),
    ],
)
def test_prefill_and_decode_are_matched_across_services(host, model, said):
    host.model("/data/small", gigabytes=16, num_hidden_layers=12)
    services = side("prefill", "0,1", "/models/m --dtype bfloat16", "kv_producer")
    services += side("decode", "2,3", model, "kv_consumer")
    host.write("/work/compose.yaml", CHAT.partition("  proxy:")[0] + services)
    assert [each.status for each in host.check(UP).findings if each.check == "launch.pair"] == said
