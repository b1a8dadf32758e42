"""Wrappers, scripts, containers and several servers."""

import shlex

import pytest

from mxpreflight.reports.suggestions import edit_lines
from support.containers import METAX

SERVE = "vllm serve /models/m -tp 4"
GLOO = "GLOO_SOCKET_IFNAME"


def lines(machine, launch, options=""):
    suggestion = machine.suggest(launch, f"--no-probes {options}").suggestion
    assert not suggestion.words
    return list(edit_lines(suggestion))


@pytest.mark.parametrize(
    "form",
    [
        f"env A=1 {GLOO}=%s B=2 numactl -N 0 {SERVE}",
        f"nohup env -i PATH=/bin MACA_PATH=/opt/maca {GLOO}=%s {SERVE}",
        f"bash -c 'export {GLOO}=%s; cd /work && exec {SERVE} >log 2>&1'",
        f"sh -c '{GLOO}=%s {SERVE} | tee log'",
    ],
)
def test_a_variable_is_changed_where_it_is_set(image, suggested, form):
    image.networked()
    assert suggested(form % "eth9") == form % "bond0"


def test_an_inherited_variable_goes_through_env(image, suggested):
    image.networked()
    image.env |= {GLOO: "eth9", "VLLM_PORT": "tcp://192.0.2.9:80"}
    assert suggested(f"nice {SERVE}") == f"env -u VLLM_PORT {GLOO}=bond0 nice {SERVE}"


def test_an_inline_script_keeps_its_variables_and_redirections(suggested):
    script = 'M=/models/m; vllm serve "$M" %s -tp 4 %s> log # start'
    after = script % ("--dtype bfloat16", "--enable-log-outputs --enable-log-requests ")
    assert suggested(f"bash -c '{script % ('--dtype bf16', '--enable-log-outputs ')}'") == f"bash -c '{after}'"


def test_a_script_gets_its_lines(image):
    image.networked()
    text = f"#!/bin/bash\nexport {GLOO}=eth9\n# --dtype\n{SERVE} \\\n  --enable-log-outputs \\\n  --dtype bf16\n"
    script = image.write("/work/start.sh", text)
    assert sorted(lines(image, "bash start.sh")) == [
        f"start.sh:2: set {GLOO}=bond0 (was eth9)",
        "start.sh:4: add --enable-log-requests",
        "start.sh:6: set --dtype bfloat16 (was bf16)",
    ]
    assert script.read_text() == text


def test_words_are_suggested_for_a_script_that_passes_them_on(image, suggested):
    image.write("/work/start.sh", f'#!/bin/bash\n{SERVE} "$@"\n')
    assert suggested("bash start.sh --dtype bf16") == "bash start.sh --dtype bfloat16"


def test_a_flag_overrides_the_config_file_unless_the_file_is_refused(image, suggested):
    image.tcp_listener(9000)
    image.write("/work/c.yaml", "port: 9000\n")
    assert (
        suggested(f"{SERVE} --config c.yaml", "--fail-on warn --only network") == f"{SERVE} --config c.yaml --port 9001"
    )
    image.write("/work/c.yaml", "seed: 1\ndtype: bf16\n")
    assert lines(image, f"{SERVE} --config c.yaml") == ["/work/c.yaml:2: write `dtype: bfloat16`"]


def test_docker_run_gets_its_options(image, suggested):
    image.model("/data/m")
    launch = f"docker run --rm --shm-size 64m -v /data:/models image:1 {SERVE} --dtype bf16"
    assert shlex.split(suggested(launch, "--fail-on warn")) == [
        *("docker", "run", "--rm", "--shm-size", "16g", "-v", "/data:/models", "--device=/dev/mxcd"),
        *("--device=/dev/dri", "image:1", *SERVE.split(), "--dtype", "bfloat16"),
    ]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        ("-m 16g --memory-swap 16g", "-m 52g --memory-swap 52g"),
        ("--memory-swap=32GB --memory=16g", "--memory-swap=52g --memory=52g"),
        ("-m 16g --memory-swap 64g", "-m 52g --memory-swap 64g"),
        ("-m 16g --memory-swap -1", "-m 52g --memory-swap -1"),
    ],
)
def test_the_limit_with_swap_is_not_left_below_that_of_memory(image, suggested, given, wanted):
    image.model("/data/m")
    form = f"docker run {METAX} --ulimit memlock=-1 %s image:1 {SERVE} --cpu-offload-gb 10"
    assert suggested(form % given) == form % wanted


def test_docker_run_gets_its_variables(image, suggested):
    image.model("/data/m")
    image.networked()
    form = f"docker run {METAX} --network host --env={GLOO}=%s image:1 bash -c '{SERVE}'"
    assert suggested(form % "eth9", "--fail-on warn --only network") == form % "bond0"


def test_a_compose_file_gets_its_lines(image):
    image.model("/data/m")
    service = ["image: image:1", 'volumes: ["/data:/models"]', "devices: [/dev/mxcd, /dev/dri]", "command: >"]
    service += [f"  {SERVE}", "  --dtype bf16"]
    image.write("/work/compose.yaml", "services:\n  llm:\n" + "".join(f"    {line}\n" for line in service))
    assert lines(image, "docker compose up", "--fail-on warn") == [
        "/work/compose.yaml:2: in the service, set `shm_size: 16g`",
        "/work/compose.yaml:8: set --dtype bfloat16 (was bf16)",
    ]


def test_each_server_gets_its_own_changes(image, suggested):
    sglang = "sglang serve --model-path /models/m --tp 2"
    assert suggested(f"bash -c '{SERVE} --dtype bf16 & {SERVE} & wait'") == (
        f"bash -c '{SERVE} --dtype bfloat16 & CUDA_VISIBLE_DEVICES=4,5,6,7 {SERVE} & wait'"
    )
    image.write("/work/two.sh", f"{sglang} &\n{sglang} --base-gpu-id 2 &\nwait\n")
    assert lines(image, "bash two.sh") == ["two.sh:2: add --port 30001"]


def test_shares_are_lowered_where_no_card_is_spare(image, suggested):
    image.model(gigabytes=8)
    image.env["MACA_MPS_MODE"] = "1"
    one = "vllm serve /models/m -tp 8 --gpu-memory-utilization %s --port"
    form = f"bash -c '{one} 8100 & {one} 8200 & wait'"
    assert suggested(form % (0.6, 0.6)) == form % (0.45, 0.45)


def test_a_manifest_gets_its_lines(image):
    container = [
        "- name: llm",
        "  image: image:1",
        "  command: [vllm, serve, /models/m]",
        "  args:",
        "  - --dtype=bf16",
    ]
    head = "apiVersion: v1\nkind: Pod\nmetadata: {name: llm}\nspec:\n  containers:\n"
    image.write("/work/pod.yaml", head + "".join(f"  {line}\n" for line in container))
    (line,) = lines(image, "kubectl apply -f pod.yaml", "--fail-on warn --only launch.arguments")
    assert line.endswith("pod.yaml:10: set --dtype bfloat16 (was bf16)")


def test_a_faulty_card_is_left_out(image, suggested):
    image.metax(states={0: "Not Available"})
    assert suggested(SERVE) == f"env CUDA_VISIBLE_DEVICES=1,2,3,4 {SERVE}"
