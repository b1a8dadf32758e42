import errno
import json
import os
import shlex
import threading

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mxpreflight.host import files
from mxpreflight.host.safetensors import shard_totals
from mxpreflight.launch.model.mount import MOST_THREADS
from support import DENSE, FakeHost

VLLM, SGLANG = "vllm serve /models/m", "sglang serve --model-path /models/m"
FIRST, SHARD = "/models/m/model-00001-of-00002.safetensors", "/models/m/model-00002-of-00002.safetensors"
INDEX = "/models/m/model.safetensors.index.json"


def verdict(machine, check, launch):
    """Such as `pass`, or `fail missing` with the name of the rule."""
    finding = machine.finding(check, launch, "--only model")
    return f"{finding.status} {(finding.rule or '').removeprefix(f'{check}.')}".strip()


def install(machine, package):
    machine.package(*package.split())
    return VLLM if package.startswith("vllm") else SGLANG


@pytest.mark.parametrize(
    ("launch", "expected"),
    [
        ("sh -c 'cd /models && vllm serve m'", "pass"),
        ("vllm serve Qwen/Qwen3-8B", "skip"),
        ("vllm serve org/model-GGUF/model-Q4.gguf", "skip"),
        ("vllm serve s3://bucket/m", "skip"),
        ("vllm serve /gone", "fail absent"),
        ("vllm serve /work", "fail empty"),
        ("vllm serve /models", "fail no-config"),
        ("sglang serve --model-path /models", "fail no-config"),
        ("vllm serve /models --hf-config-path /models/m", "unknown"),
        ("vllm serve /models --config-format mistral", "unknown"),
        ("sglang serve --model-path /models --decrypted-config-file /c.json", "unknown"),
        ("sh -c 'hf download a/b --local-dir /x && vllm serve /x'", "warn absent"),
    ],
)
def test_the_path(metax, launch, expected):
    assert verdict(metax, "model.files", launch) == expected


def test_a_fix_names_the_folder_that_was_meant(metax):
    assert metax.finding("model.files", "vllm serve /models/M").fix == "Write it as /models/m"
    assert "such as /models/m" in metax.finding("model.files", "vllm serve /models").fix


@pytest.mark.parametrize("name", ["params.json", "model_index.json", "head.pt", "model.gguf"])
def test_other_layouts_need_no_config(metax, name):
    metax.write(f"/other/{name}")
    assert verdict(metax, "model.files", "sglang serve --model-path /other") == "unknown"


def test_a_redirected_model_need_not_be_there(metax):
    metax.env["VLLM_MODEL_REDIRECT_PATH"] = "/redirects"
    metax.write("/redirects", "/old /models/new\n")
    assert verdict(metax, "model.files", "vllm serve /old") == "unknown"
    assert verdict(metax, "model.files", "vllm serve /gone") == "fail absent"


@pytest.mark.parametrize(
    ("content", "rule"),
    [
        ('{"a": 1,}', "not-json"),
        ("\ufeff{}", "not-json"),
        ("[]", "config-not-object"),
        ('{"a": "\u6a21\u578b"}'.encode("gbk"), "not-utf8"),
        (None, "config-unopened"),
    ],
)
def test_a_config_that_the_server_would_reject_is_one_failure(metax, content, rule):
    config = metax.write("/models/m/config.json", content or "")
    if content is None:
        config.unlink()
        config.symlink_to("../blobs/gone")
    said = [(each.rule, each.status) for each in metax.findings("model", VLLM) if each.status != "skip"]
    assert said == [(f"model.files.{rule}", "fail")]


@pytest.mark.parametrize(
    ("content", "rule", "words"),
    [
        (b"", "cut-short", "is empty"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "lfs-pointer", "Git LFS pointer"),
        (b"<!DOCTYPE html>", "not-safetensors", "HTML page"),
        (b"PK\x03\x04 an archive", "not-safetensors", "not a safetensors file"),
        (bytes(64), "not-safetensors", "zeros"),
        (b"\xff\x00" + bytes(20), "cut-short", "inside its header"),
        (b"\x02" + bytes(7) + b"[]", "not-safetensors", "not valid"),
        (b"\x02" + bytes(7) + b"{}more", "not-safetensors", "longer than"),
        (1000, "cut-short", "cut short (1000 of "),
    ],
)
def test_damaged_shards(metax, content, rule, words):
    assert verdict(metax, "model.shards", VLLM) == "pass"
    if isinstance(content, bytes):
        metax.write(SHARD, content)
    else:
        os.truncate(metax.path(SHARD), content)
    finding = metax.finding("model.shards", VLLM)
    assert (finding.status, finding.rule) == ("fail", f"model.shards.{rule}")
    assert "00002-of-00002" in finding.message
    assert words in finding.message
    assert verdict(metax, "model.shards", f"{VLLM} --load-format dummy") == "skip"


def test_each_kind_of_damage_has_its_own_rule(metax):
    metax.path(SHARD).unlink()
    metax.path(FIRST).unlink()
    metax.path(FIRST).symlink_to("../blobs/gone")
    rules = [each.rule for each in metax.findings("model.shards", VLLM)]
    assert rules == ["model.shards.missing", "model.shards.unopened"]


@pytest.mark.parametrize("weight_map", ['{"a": "mod', "{}}", '{"a": 1}}', r'{"a": "b\u0000"}}'])
def test_an_index_that_names_no_files(metax, weight_map):
    metax.write(INDEX, f'{{"weight_map": {weight_map}')
    assert verdict(metax, "model.shards", VLLM) == "fail bad-index"


@pytest.mark.parametrize(
    ("launch", "status"),
    [
        (VLLM, "fail"),
        (f"{VLLM} -pp 2", "fail"),
        (f"{VLLM} -pp 2 --nnodes 2", "warn"),
        (f"{VLLM} --mm-encoder-only", "warn"),
        (f"{VLLM} --hf-overrides.num_hidden_layers 1", "warn"),
        (f"{VLLM} --hf-overrides.text_config.num_hidden_layers 1", "warn"),
        (f"{SGLANG} --encoder-only", "warn"),
    ],
)
def test_a_launch_that_loads_a_part_may_lack_a_shard(metax, launch, status):
    metax.path(SHARD).unlink()
    assert verdict(metax, "model.shards", launch) == f"{status} missing"


def test_without_an_index_the_series_shows_a_gap(metax):
    metax.path(INDEX).unlink()
    assert verdict(metax, "model.shards", VLLM) == "pass"
    metax.path(SHARD).unlink()
    assert verdict(metax, "model.shards", VLLM) == "fail missing"


@pytest.mark.parametrize(
    ("package", "status"),
    [("vllm 0.25.1", "warn"), ("vllm 0.26.0", "fail"), ("sglang 0.5.16", "warn"), ("sglang 0.5.17", "fail")],
)
def test_missing_draft_layers_fail_only_where_the_engine_wants_the_whole_index(metax, package, status):
    metax.write("/models/m/stray.safetensors", "rubbish")
    index = {"model.layers.0.weight": os.path.basename(FIRST), "mtp.weight": "mtp.safetensors"}
    metax.write(INDEX, json.dumps({"weight_map": index}))
    assert verdict(metax, "model.shards", install(metax, package)) == f"{status} missing"


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.integers(0, 999), min_size=1, max_size=5), st.integers(-2000, 3))
def test_only_a_whole_shard_is_whole(machine, sizes, change):
    machine.shard("/s", {f"t{n}": size for n, size in enumerate(sizes)})
    path = machine.path("/s")
    os.truncate(path, max(0, path.stat().st_size + change))
    totals = shard_totals(str(path), optional=["mtp"])
    assert totals["damage"] if change else totals["bytes"] == sum(sizes)


@pytest.fixture
def hung():
    """A reader that answers only when the test is over. It notes the threads that came to it."""
    over = threading.Event()

    def reader(*question):
        reader.threads.append(threading.current_thread())
        over.wait()
        raise OSError(errno.EIO, "Input/output error")

    reader.threads = []
    yield reader
    over.set()


def examined_in_haste(machine, launch):
    host = FakeHost(machine)
    host.longest = 3
    findings = machine.examine(launch, "--no-probes --timeout 600", host).report.findings
    return {each.check: each for each in reversed(findings)}


def test_hung_shards_cost_only_the_checks_of_the_weights(metax, hung):
    metax.model(shards=163)
    metax.metax(used={0: 60000})
    metax.answers["shard_totals"] = hung
    said = examined_in_haste(metax, f"{VLLM} -tp 2")
    assert (said["gpu.memory"].status, said["model.heads"].status) == ("fail", "pass")
    assert said["model.shards"].status == "unknown"
    assert "163 of 163" in said["model.shards"].message
    assert said["model.fit"].status != "pass"
    assert 1 < len(hung.threads) <= MOST_THREADS
    assert all(thread.daemon for thread in hung.threads)


def test_a_hung_shard_does_not_hide_a_missing_one(metax, hung):
    def totals(path):
        if path == SHARD:
            raise FileNotFoundError(errno.ENOENT, "No such file or directory")
        return hung(path)

    metax.path(SHARD).unlink()
    metax.answers["shard_totals"] = totals
    assert examined_in_haste(metax, VLLM)["model.shards"].rule == "model.shards.missing"


def test_a_shard_that_gives_an_error_is_unknown_beside_a_missing_one(metax):
    def totals(path):
        raise OSError(errno.ENOENT if path == SHARD else errno.EIO, "no", path)

    metax.answers["shard_totals"] = totals
    metax.path(SHARD).unlink()
    said = [(each.status, each.rule) for each in metax.findings("model.shards", VLLM)]
    assert said == [("fail", "model.shards.missing"), ("unknown", "model.shards.unread")]


def test_a_hung_folder_costs_only_the_checks_of_the_model(metax, hung):
    metax.metax(used={0: 60000})
    metax.answers["kind"] = lambda path: hung() if path == "/models/m" else files.kind(str(metax.path(path)))
    said = examined_in_haste(metax, f"{VLLM} -tp 2")
    assert (said["gpu.memory"].status, said["model.files"].status) == ("fail", "unknown")


def test_the_shards_are_read_where_no_thread_may_start(metax, monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert verdict(metax, "model.shards", VLLM) == "pass"


@pytest.mark.parametrize(
    ("config", "launch", "expected"),
    [
        ({}, f"{VLLM} -tp 8", "pass"),
        ({}, f"{VLLM} -tp 6", "fail attention"),
        ({}, f"{SGLANG} --tp 6", "fail attention"),
        ({}, f"{SGLANG} --tp 6 --device cpu", "skip"),
        ({"num_attention_heads": 48}, f"{VLLM} -tp 6", "fail kv"),
        ({"num_attention_heads": 48}, f"{SGLANG} --tp 6", "fail kv"),
        ({"num_attention_heads": 48, "kv_lora_rank": 512}, f"{VLLM} -tp 6", "pass"),
        ({"num_key_value_heads": 2}, f"{VLLM} -tp 8", "pass"),
        ({}, f"{SGLANG} --tp 6 --dp 3 --enable-dp-attention", "pass"),
        ({"text_config": DENSE | {"num_attention_heads": 28}}, f"{VLLM} -tp 8", "fail attention"),
        ({"num_attention_heads": None}, VLLM, "unknown"),
    ],
)
def test_heads(metax, config, launch, expected):
    metax.model(**config)
    assert verdict(metax, "model.heads", launch) == expected


@pytest.mark.parametrize(
    ("release", "kv_heads", "flags", "expected"),
    [
        ("0.21.0", 8, "-dcp 2", "fail decode-ranks"),
        ("0.21.0", 4, "-dcp 2", "pass"),
        ("0.11.0", 8, "-dcp 2", "pass"),
        ("0.30.0", 8, "-dcp 2", "fail decode-ranks"),
        ("0.35.0", 8, "-dcp 2 -pcp 2", "pass"),
        ("0.35.0", 4, "-dcp 4 -pcp 2", "pass"),
        ("0.35.0", 8, "-dcp 4 -pcp 2", "fail decode-ranks"),
        ("0.50.0", 8, "-dcp 2", "warn decode-ranks"),
    ],
)
def test_decode_context_parallelism(metax, release, kv_heads, flags, expected):
    metax.package("vllm", release)
    metax.model(num_key_value_heads=kv_heads)
    assert verdict(metax, "model.heads", f"{VLLM} -tp 8 {flags}") == expected


YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32768}
LINEAR = {"rope_type": "linear", "factor": 4.0}
VISION = {"text_config": DENSE | {"rope_scaling": {"rope_type": "default", "mrope_section": [24, 20, 20]}}}


@pytest.mark.parametrize(
    ("package", "config", "overrides", "longest"),
    [
        ("vllm 0.21.0", {}, {}, 40960),
        ("vllm 0.21.0", {}, {"rope_scaling": YARN}, 131072),
        ("vllm 0.21.0", {"rope_parameters": YARN}, {}, 131072),
        ("vllm 0.21.0", VISION, {"text_config": {"rope_parameters": YARN}}, 131072),
        (
            "vllm 0.21.0",
            {"text_config": DENSE | {"rope_scaling": YARN}},
            {"text_config": {"rope_scaling": {"factor": 8}}},
            327680,
        ),
        ("vllm 0.21.0", {"rope_scaling": LINEAR | {"rope_type": "llama3"}}, {}, 40960),
        ("vllm 0.21.0", {"rope_scaling": LINEAR, "model_type": "gemma3_text"}, {}, 40960),
        ("vllm 0.21.0", {"model_max_length": 65536}, {}, 65536),
        ("vllm 0.21.0", {"seq_length": 8192}, {}, 8192),
        ("vllm 0.29.0", {"rope_scaling": YARN}, {}, 131072),
        ("vllm 0.30.0", {"rope_scaling": YARN}, {}, 40960),
        ("vllm 0.30.0", {"rope_scaling": LINEAR}, {}, 163840),
        ("vllm 0.30.0", {}, {"rope_parameters": YARN, "max_position_embeddings": 131072}, 131072),
        ("sglang 0.5.12", {}, {}, 40960),
        ("sglang 0.5.12", {}, {"rope_scaling": YARN}, 40960),
        ("sglang 0.5.12", {"rope_scaling": YARN}, {"rope_scaling": LINEAR}, 163840),
        ("sglang 1.0.1", {"max_sequence_length": 65536}, {}, 65536),
    ],
)
def test_the_longest_length_of_each_engine(metax, package, config, overrides, longest):
    metax.model(**config)
    launch = install(metax, package)
    flags = "--hf-overrides {} --max-model-len" if launch == VLLM else "--json-model-override-args {} --context-length"
    launch = f"{launch} {flags.format(shlex.quote(json.dumps(overrides)))}"
    assert verdict(metax, "model.length", f"{launch} {longest}") == "pass"
    assert verdict(metax, "model.length", f"{launch} {longest + 1}") == "fail above-maximum"


@pytest.mark.parametrize(
    "launch",
    [
        f"env VLLM_ALLOW_LONG_MAX_MODEL_LEN=1 {VLLM} --max-model-len 128K",
        f"env SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN=1 {SGLANG} --context-length 50000",
        f"env SGLANG_IS_IN_CI=true {SGLANG} --context-length 50000",
        f"{VLLM} --max-model-len auto",
    ],
)
def test_a_length_that_the_engine_is_told_to_accept(metax, launch):
    assert verdict(metax, "model.length", launch) == "skip"


def test_scaling_that_the_engine_ignores_is_mended_by_its_variable(metax):
    metax.model(rope_scaling=YARN)
    variable = "SGLANG_ALLOW_OVERWRITE_LONGER_CONTEXT_LEN"
    assert variable in metax.finding("model.length", f"{SGLANG} --context-length 131072").fix
    assert variable not in metax.finding("model.length", f"{SGLANG} --context-length 131073").fix


def test_a_second_format_may_have_another_length(metax):
    metax.write("/models/m/params.json")
    metax.write("/models/m/consolidated.safetensors")
    assert verdict(metax, "model.length", f"{VLLM} --max-model-len 128K") == "warn above-maximum"


def test_the_old_flag_for_rope_scaling_counts(metax):
    metax.package("vllm", "0.11.0")
    assert (
        verdict(metax, "model.length", f"{VLLM} --max-model-len 131072 --rope-scaling '{json.dumps(YARN)}'") == "pass"
    )


@pytest.mark.parametrize(
    ("script", "unexamined"),
    [
        (f'{VLLM} -tp 2 --max-model-len "$(cat /n)"', {"model.length", "model.capacity"}),
        (f'{VLLM} -tp 2 --max-model-len 8K --load-format "$(cat /n)"', {"model.shards", "model.fit", "model.capacity"}),
        (f'{VLLM} -tp 2 --max-model-len 8K -dcp "$(cat /n)"', {"model.heads", "model.capacity"}),
        (f"VLLM_ALLOW_LONG_MAX_MODEL_LEN=$(cat /n) {VLLM} -tp 2 --max-model-len 8K", set()),
        (f"VLLM_ALLOW_LONG_MAX_MODEL_LEN=$(cat /n) {VLLM} -tp 2 --max-model-len 48K", {"model.length"}),
    ],
)
def test_a_computed_value_costs_only_what_depends_on_it(metax, script, unexamined):
    findings = metax.findings("model", f"bash -c '{script}'")
    plain = f"{VLLM} -tp 2 --max-model-len 8K"
    examined = {each.check for each in metax.findings("model", plain) if each.status == "pass"}
    assert examined - {each.check for each in findings if each.status == "pass"} == unexamined
    assert [each.status for each in findings].count("unknown") == min(len(unexamined), 1)


@pytest.mark.parametrize(
    ("launch", "status"),
    [
        (f"{VLLM} --chat-template /gone.jinja", "fail"),
        (f"{VLLM} --chat-template built_in.jinja --tokenizer org/name", "pass"),
        (f"{VLLM} --speculative-config.model ./gone", "fail"),
        (f"{SGLANG} --tokenizer-path /models/m", "pass"),
        (f"{SGLANG} --speculative-algorithm EAGLE --speculative-draft-model-path /gone", "fail"),
    ],
)
def test_other_paths(metax, launch, status):
    assert metax.finding("launch.settings", launch).status == status
