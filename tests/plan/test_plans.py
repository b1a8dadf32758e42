"""What `plan` offers, and what it says where it offers nothing."""

import json
import re

import pytest

from mxpreflight.errors import UsageError
from support import GIB, installed
from support.catalogue import MODELS
from support.planning import failures, fitted, mendable, plan, plans, value, variables


def test_the_fewest_cards_come_first_and_the_most_cache_second(node):
    node.model(**MODELS["72B"])
    fewest, most = plans(node)
    assert (fewest.aims, fewest.cards, most.aims, most.cards) == (("fewest-cards",), 4, ("most-cache",), 8)
    assert fewest.kv_tokens_range[0] < fewest.kv_tokens < fewest.kv_tokens_range[1] < most.kv_tokens
    assert " ".join(fewest.commands[0]) == (
        "env CUDA_VISIBLE_DEVICES=0,1,2,3 vllm serve /models/m --tensor-parallel-size 4 --max-model-len 131072 "
        "--gpu-memory-utilization 0.9 --port 8000"
    )


def test_any_length_that_was_asked_for_is_in_the_command(node):
    assert value(plans(node, "/models/m --length 1")[0].commands[0], "--max-model-len") == "1"


def test_one_launch_may_serve_both_aims(machine):
    fitted(machine, "nvidia", 1).model(**MODELS["7B"])
    assert [each.aims for each in plans(machine)] == [("fewest-cards", "most-cache")]


def test_experts_are_never_cut_over_an_odd_number_of_replicas(machine):
    fitted(machine, "ascend", 16).model(**MODELS["671B-INT8"])
    assert [(each.cards, each.sizes["ep"]) for each in plans(machine, "/models/m --engine vllm")] == [(16, 1), (16, 16)]


def test_more_requests_take_more_cards(node):
    one, many = (plans(node, f"/models/m --max-model-len 32K --requests {count}")[0] for count in (1, 16))
    assert (one.length, one.cards, many.length, many.cards) == (32768, 2, 32768, 4)
    assert many.requests >= 16


def test_a_length_that_was_not_asked_for_is_the_longest_that_fits_and_that_is_said(node):
    node.model(**MODELS["32B"], max_position_embeddings=1 << 20)
    report = plan(node)
    fewest = report.planned.plans[0]
    assert (fewest.cards, value(fewest.commands[0], "--gpu-memory-utilization")) == (2, "0.9")
    assert 32768 < fewest.length <= fewest.kv_tokens
    assert any("takes 1048576 tokens" in note for note in report.planned.notes)


def test_a_plan_is_called_tight_where_the_low_end_of_its_range_holds_no_request(machine):
    fitted(machine, "nvidia", 2).model(**MODELS["30B-A3B"])
    planned = plan(machine, "/models/m --engine vllm --length 80K").planned
    assert [each.kv_tokens_range[0] < each.length for each in planned.plans] == [True, False]
    assert [note[:15] for note in planned.notes if "tight" in note] == ["Plan 1 is tight"]


def test_busy_cards_and_taken_ports_are_left_alone(node):
    node.metax(used={0: 40000, 5: 900}, processes=[(0, 7, "python", 39000), (5, 8, "VLLM::Worker", 70)])
    node.tcp_listener(8000)
    fewest, most = plans(node)
    assert (fewest.card_numbers, fewest.port, value(fewest.commands[0], "--port")) == ((2, 3), 8001, "8001")
    assert not {0, 5} & set(most.card_numbers)


def test_only_the_cards_that_the_environment_leaves_are_taken(node):
    node.env["MACA_VISIBLE_DEVICES"] = "4,5,6"
    (only,) = plans(node)
    assert only.commands[0][:4] == ("env", "-u", "MACA_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES=4,5")


def test_ascend_numbers_its_chips_from_zero_whatever_the_tool_calls_them(ascend):
    (only,) = plans(ascend)
    assert (only.card_numbers, variables(only.commands[0])["ASCEND_RT_VISIBLE_DEVICES"]) == ((4, 5), "0,1")


def test_of_mixed_cards_one_kind_is_taken_in_the_order_of_the_bus(machine):
    fitted(machine, "nvidia", 3, states={0: {"name": "NVIDIA T4", "total": 16 * GIB}})
    given = variables(plans(machine)[-1].commands[0])
    assert (given["CUDA_VISIBLE_DEVICES"], given["CUDA_DEVICE_ORDER"]) == ("1,2", "PCI_BUS_ID")


def test_the_engine_is_chosen_or_else_the_other_is_named(node):
    assert "--engine sglang" in plan(node).planned.notes[0]
    command = plans(node, "/models/m --engine SGLang")[0].commands[0]
    assert "python3 -m sglang.launch_server --model-path /models/m --tp-size 2" in " ".join(command)
    with pytest.raises(UsageError, match="'tgi' is not one of vllm, sglang"):
        plan(node, "/models/m --engine tgi")


def test_a_named_interpreter_starts_the_server(node):
    command = plans(node, "/models/m --python /bin/python3")[0].commands[0]
    assert command[2:6] == ("/bin/python3", "-m", "vllm.entrypoints.cli.main", "serve")


def test_modelslim_weights_get_their_flag(ascend):
    ascend.write("/models/m/quant_model_description.json", json.dumps({"model.layers.0.weight": "W8A8"}))
    assert value(plans(ascend)[0].commands[0], "--quantization") == "ascend"


@pytest.mark.parametrize(("tokenizer", "trusted"), [("AcmeTokenizer", True), ("Qwen2Tokenizer", False)])
def test_remote_code_is_trusted_only_where_it_is_needed_and_that_is_said(nvidia, tokenizer, trusted):
    installed.vllm(nvidia)
    installed.transformers(nvidia)
    own = {"auto_map": {"AutoTokenizer": ["tokenization_acme.Acme", None]}} if trusted else {}
    nvidia.write("/models/m/tokenizer_config.json", json.dumps({"tokenizer_class": tokenizer, **own}))
    nvidia.write("/models/m/tokenization_acme.py", "class Acme: ...")
    planned = plan(nvidia, "/models/m --engine vllm").planned
    assert ("--trust-remote-code" in planned.plans[0].commands[0]) == trusted
    assert any("Read them first" in note for note in planned.notes) == trusted


def test_a_variable_that_would_stop_the_launch_is_mended(node):
    node.env["GLOO_SOCKET_IFNAME"] = "eth9"
    assert mendable(node, ["vllm", "serve", "/models/m", "-tp", "2"])
    assert not mendable(node, plans(node)[0].commands[0])


def test_what_no_command_can_mend_is_a_no_go_until_it_is_ignored(node):
    node.shm["writable"] = False
    report = plan(node, "/models/m --engine vllm")
    assert (report.go, report.planned.plans) == (False, ())
    assert {each.check for each in failures(report).values()} == {"limits.shm"}
    assert "fits with tp 2" in report.planned.notes[0]
    assert plans(node, "/models/m --ignore limits.shm")


@pytest.mark.parametrize(
    ("model", "asked", "ways"),
    [
        ("671B-INT8", "", ["--nodes"]),
        ("235B-FP8", "--length 256K --requests 64", ["--length", "--requests", "--nodes"]),
    ],
)
def test_where_nothing_fits_each_way_out_gives_a_plan(machine, model, asked, ways):
    fitted(machine, "nvidia").model(**MODELS[model])
    report = plan(machine, f"/models/m --engine vllm {asked}")
    offered = re.findall("`(.+?)`", failures(report)["plan.fit.nothing-fits"].fix)
    assert (report.go, [each.split()[0] for each in offered]) == (False, ways)
    for way in offered:
        assert plans(machine, f"/models/m --engine vllm {asked} {way}")


def test_busy_cards_are_a_way_out(node):
    node.model(**MODELS["72B"])
    node.metax(used=dict.fromkeys(range(6), 60000))
    assert "once cards 0, 1, 2, 3, 4, 5 are free" in failures(plan(node))["plan.fit.nothing-fits"].fix


REFUSALS = {
    "plan.engine.absent": lambda node: (node.uninstall("vllm"), node.uninstall("sglang")),
    "plan.cards.none-free": lambda node: node.metax(used=dict.fromkeys(range(8), 60000)),
    "plan.model.cache-uncounted": lambda node: node.model(model_type="rwkv9"),
    "plan.model.no-length": lambda node: node.model(max_position_embeddings=None),
}


@pytest.mark.parametrize("rule", REFUSALS)
def test_there_is_no_guess(node, rule):
    REFUSALS[rule](node)
    report = plan(node)
    assert (report.go, report.planned.plans, list(failures(report))) == (False, (), [rule])


def test_a_machine_without_cards_has_no_plan(machine):
    machine.package("vllm", "0.21.0")
    machine.model()
    assert list(failures(plan(machine))) == ["plan.cards.none"]


def test_cards_that_fail_are_one_finding(node):
    node.env["CUDA_VISIBLE_DEVICES"] = "0,1"
    node.metax(states=dict.fromkeys(range(8), "Not Available"))
    report = plan(node)
    assert not report.go
    assert all(rule.startswith("gpu.") for rule in failures(report))


def test_a_length_beyond_the_models_is_refused(node):
    assert "`--length 40960`" in failures(plan(node, "/models/m --length 64K"))["plan.model.too-long"].fix


@pytest.mark.parametrize(
    ("damage", "named", "said"),
    [
        (None, "/models/absent", "/models/absent does not exist"),
        (None, "Qwen/Qwen3-8B", "is in no cache.*A plan downloads nothing"),
        ("config.json", "/models/m", "config.json"),
        ("model-00002-of-00002.safetensors", "/models/m", "model-00002-of-00002.safetensors"),
    ],
)
def test_a_model_that_cannot_be_read_is_named_with_the_cause(node, damage, named, said):
    if damage:
        node.write(f"/models/m/{damage}", "{")
    with pytest.raises(UsageError, match=f"cannot read the model {named}: .*{said}"):
        plan(node, named)


def test_a_cached_hub_id_stays_an_id(node):
    repository = "/root/.cache/huggingface/hub/models--Qwen--Qwen3-32B"
    node.write(f"{repository}/refs/main", "a" * 40)
    node.model(f"{repository}/snapshots/{'a' * 40}")
    assert value(plans(node, "Qwen/Qwen3-32B")[0].commands[0], "serve") == "Qwen/Qwen3-32B"


def test_a_mount_that_hangs_ends_at_the_deadline(node, hang):
    node.answers["kind"] = lambda path: hang() if path == "/models/m" else None
    assert "plan.launch.not-finished" in failures(plan(node, "/models/m --timeout 0.5"))


@pytest.mark.parametrize(
    ("vendor", "used", "processes", "idle"),
    [
        ("metax", {}, [(1, 7, "python", 20)], 2),  # a small process keeps the card to itself
        ("metax", {1: 1000}, [], 1),
        ("metax", {1: 1300}, [], 2),
        ("nvidia", {}, [(1, 7, "python", 20)], 2),
        ("nvidia", {}, [(card, 7, "monitor", 20) for card in range(4)], 1),
    ],
)
def test_a_plan_and_the_fixes_take_the_same_card_for_idle(machine, vendor, used, processes, idle):
    fitted(machine, vendor, 4).model(**MODELS["7B"])
    cards, launch, other_card = getattr(machine, vendor), "vllm serve /models/m", str(idle)

    cards(4, used=used | {0: 60000}, processes=[(0, 9, "python", 59000), *processes])
    assert variables(plans(machine)[0].commands[0])["CUDA_VISIBLE_DEVICES"] == other_card
    assert machine.alone("gpu.memory", launch).changes[0][:2] == ("CUDA_VISIBLE_DEVICES", other_card)

    broken = {"metax": "Not Available", "nvidia": {"recovery": 1}}[vendor]
    cards(4, used=used, processes=processes, states={0: broken})
    assert machine.alone("gpu.state", launch).changes[0][:2] == ("CUDA_VISIBLE_DEVICES", other_card)
