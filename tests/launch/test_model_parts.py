"""The tokenizer, the processor, the chat template and the code that come with a model."""

import json
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from mxpreflight.host import Host, model_files, probe, replay, safetensors
from support import FakeHost
from support.models import POINTER, SGLANG, VLLM, said, verdict

TOKENIZER, CONFIG = "/models/m/tokenizer.json", "/models/m/tokenizer_config.json"
TRUSTED = f"{VLLM} --trust-remote-code"


@pytest.mark.parametrize("launch", [VLLM, SGLANG])
def test_a_tokenizer_that_is_not_there(metax, launch):
    assert verdict(metax, "tokenizer", launch) == "pass"
    metax.path(TOKENIZER).unlink()
    assert verdict(metax, "tokenizer", launch) == "fail missing"
    assert verdict(metax, "tokenizer", f"{launch} --skip-tokenizer-init") == "skip"
    metax.write(CONFIG, "{}")
    assert verdict(metax, "tokenizer", launch) == "warn no-vocabulary"


@pytest.mark.parametrize(("content", "library"), [("\n\x0e\n\x05<unk>", "sentencepiece"), ("IQ== 0\n", "tiktoken")])
def test_the_library_that_reads_the_only_vocabulary(metax, content, library):
    metax.package("transformers", "4.57.6")
    metax.write("/models/m/tokenizer.model", content)
    assert verdict(metax, "tokenizer", VLLM) == "pass"
    metax.path(TOKENIZER).unlink()
    finding = said(metax, "tokenizer", SGLANG)
    assert finding.status == "fail" and f"pip install {library}" in finding.fix
    assert verdict(metax, "tokenizer", f"sh -c 'pip install {library} && {VLLM}'") == "warn library-absent"
    metax.package(library, "1.0")
    assert verdict(metax, "tokenizer", VLLM) == "pass"


def test_transformers_5_starts_some_model_types_with_no_file(metax):
    metax.path(TOKENIZER).unlink()
    table = {"transformers/models/auto/tokenization_auto.py": '("qwen3", "Qwen2Tokenizer"),\n' * 20}
    metax.package("transformers", "4.57.6", table)
    assert verdict(metax, "tokenizer", VLLM) == "fail missing"
    metax.package("transformers", "5.25.1", table)
    assert verdict(metax, "tokenizer", VLLM) == "warn missing"
    metax.write("/models/m/config.json", '{"model_type": "llama"}')
    assert verdict(metax, "tokenizer", VLLM) == "fail missing"


@pytest.mark.parametrize("name", ["vocab.txt", "spiece.model", "qwen.tiktoken", "tekken.json", "tokenizer.model.v3"])
def test_other_vocabularies(metax, name):
    metax.path(TOKENIZER).rename(metax.path(f"/models/m/{name}"))
    assert verdict(metax, "tokenizer", VLLM) == "pass"


def test_a_tokenizer_in_another_folder(metax):
    metax.path(TOKENIZER).unlink()
    metax.write("/models/m/tokenizer/tokenizer_config.json", "{}")
    metax.write("/models/m/tokenizer/tokenizer.json", "{}")
    assert said(metax, "tokenizer", SGLANG).fix == "Add `--tokenizer-path /models/m/tokenizer`"
    assert verdict(metax, "tokenizer", f"{VLLM} --tokenizer /models/m/tokenizer") == "pass"
    assert verdict(metax, "tokenizer", f"{VLLM} --tokenizer org/t") == "skip"
    assert verdict(metax, "tokenizer", f"env HF_HUB_OFFLINE=1 HOME=/h {VLLM} --tokenizer org/t") == "fail not-cached"
    assert verdict(metax, "tokenizer", f"{VLLM} --headless") == "warn missing"


def test_an_absent_tokenizer_is_one_finding(metax):
    failed = [each.check for each in metax.check(f"{VLLM} -tp 2 --tokenizer /gone").findings if each.status == "fail"]
    assert failed == ["launch.settings"]


def test_mistrals_format(metax):
    assert "Mistral's format" in said(metax, "tokenizer", f"{VLLM} --tokenizer-mode mistral").message
    metax.write("/mistral/params.json", "{}")
    metax.write("/mistral/tekken.json", "{}")
    assert verdict(metax, "tokenizer", "vllm serve /mistral --tokenizer-mode mistral") == "pass"
    metax.write("/mistral/tekken.json", POINTER)
    assert verdict(metax, "tokenizer", "vllm serve /mistral --tokenizer-mode mistral") == "fail damaged"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (POINTER, "Git LFS pointer"),
        ("", "is empty"),
        ("<!DOCTYPE html><html>", "HTML page"),
        ('{"vocab": {"a": 1, "b', "cut short"),
        ("\ufeff{}", "byte order mark"),
        ("\0" * 999, "zeros"),
        ("{}".encode("utf-16"), "not a JSON object"),
    ],
)
def test_a_damaged_vocabulary(metax, content, words):
    metax.write(TOKENIZER, content)
    finding = said(metax, "tokenizer", VLLM)
    assert (finding.status, words in finding.message) == ("fail", True)


def test_a_pointer_that_is_not_loaded(metax):
    metax.write("/models/m/tokenizer.model", POINTER)
    assert verdict(metax, "tokenizer", VLLM) == "pass"
    assert verdict(metax, "tokenizer", f"{VLLM} --tokenizer-mode slow") == "warn damaged"
    metax.path(TOKENIZER).unlink()
    assert verdict(metax, "tokenizer", VLLM) == "fail damaged"


def test_the_tokenizers_configs_are_parsed(metax):
    metax.write(CONFIG, '{\r\n"a": 1,}')
    assert "line 2" in said(metax, "tokenizer", VLLM).message
    metax.write("/models/m/special_tokens_map.json", "{,}")
    metax.write(CONFIG, '{"added_tokens_decoder": {}}')
    assert verdict(metax, "tokenizer", VLLM) == "pass"
    metax.write(CONFIG, '{"eos_token": "x"}')
    assert verdict(metax, "tokenizer", VLLM) == "fail not-json"


def test_what_cannot_be_read_lowers_the_coverage(metax):
    metax.write(CONFIG, '{"a": "' + "x" * model_files.MOST_JSON_BYTES + '"}')
    coverage = metax.check(f"{VLLM} -tp 2").coverage
    assert (coverage.extent, "model.tokenizer" in coverage.reason) == ("partial", True)


def test_a_hung_vocabulary_holds_up_no_other_check(metax, hang):
    metax.answers["damage_at_ends"] = lambda path: hang()
    host = FakeHost(metax)
    host.longest = 3
    report = metax.examine(f"{VLLM} -tp 2", "--no-probes --timeout 600 --only model", host).report
    by_check = {each.check: each for each in report.findings}
    assert "did not answer" in by_check["model.tokenizer"].message
    assert by_check["model.fit"].status == "pass"


def test_the_processors_config(metax):
    metax.model(model_type="qwen3_vl", architectures=["Qwen3VLForConditionalGeneration"], vision_config={})
    assert verdict(metax, "processor", VLLM) == "fail missing"
    assert verdict(metax, "processor", f"{VLLM} --language-model-only") == "skip"
    metax.write("/models/m/preprocessor_config.json", POINTER)
    assert verdict(metax, "processor", SGLANG) == "fail damaged"
    metax.write("/models/m/preprocessor_config.json", "{}")
    assert verdict(metax, "processor", VLLM) == "pass"


def test_sglang_serves_gemma_as_a_text_model_unless_asked(metax):
    metax.model(model_type="gemma3", architectures=["Gemma3ForConditionalGeneration"], vision_config={})
    assert verdict(metax, "processor", SGLANG) == "skip"
    assert verdict(metax, "processor", f"{SGLANG} --enable-multimodal") == "fail missing"


def test_a_model_whose_processor_the_engine_may_bring(metax):
    metax.model(model_type="internvl_chat", vision_config={})
    assert verdict(metax, "processor", VLLM) == "skip"


def test_a_chat_model_without_its_template(metax):
    metax.write(CONFIG, '{"eos_token": "<|endoftext|>"}')
    assert verdict(metax, "template", VLLM) == "skip"
    metax.write(CONFIG, '{"eos_token": "<|im_end|>"}')
    assert verdict(metax, "template", VLLM) == "warn absent"
    metax.write("/models/m/chat_template.jinja", POINTER)
    assert verdict(metax, "template", VLLM) == "warn damaged"
    metax.write("/models/m/chat_template.jinja", "{{ messages }}")
    assert verdict(metax, "template", VLLM) == "pass"


@pytest.fixture
def with_jinja(metax):
    """The probe runs for real, under this Python."""
    pytest.importorskip("jinja2")

    def run(name, arguments, python):
        path = arguments.get("path") and str(metax.path(arguments["path"]))
        return probe(Host(), name, arguments | {"path": path}, env={}, seconds=60, python=sys.executable)._asdict()

    metax.answers["probe"] = run
    return metax


def template_rule(machine, launch, options=""):
    (finding,) = machine.check(launch, f"--only model.template {options}").findings
    return finding.rule or finding.status


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{% for m in messages %}{%- generation %}{{ m }}{% endgeneration %}{% break %}{% endfor %}", "pass"),
        ("{% for m in messages %}{{ m }", "model.template.not-jinja"),
        ("{{ if .System }}{{ .System }}{{ end }}", "model.template.not-jinja"),
        ("{{ messages }}\u4e2d\u6587".encode("gbk"), "model.template.damaged"),
        ("You are a helpful assistant.", "model.template.ignores-messages"),
    ],
)
def test_a_template_that_the_launch_names(with_jinja, text, expected):
    with_jinja.write("/t.jinja", text)
    assert template_rule(with_jinja, f"{VLLM} --chat-template /t.jinja") == expected


def test_the_models_own_template_is_parsed_under_deep(with_jinja):
    with_jinja.write(CONFIG, json.dumps({"chat_template": [{"name": "default", "template": "{% if messages %}"}]}))
    assert template_rule(with_jinja, VLLM) == "pass"
    assert template_rule(with_jinja, VLLM, "--deep") == "model.template.not-jinja"


@pytest.fixture
def with_code(metax):
    metax.package("transformers", "4.57.6")
    metax.write(CONFIG, json.dumps({"auto_map": {"AutoTokenizer": ["tokenization_acme.Acme", None]}}))
    return metax


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, torch\nPATTERN = '\\d'\n", "pass"),
        ("def load():\n    import tiktoken\n", "fail package-absent"),
        ("try:\n    import tiktoken\nexcept ImportError:\n    pass\n", "pass"),
        ("if is_flash_attn_2_available():\n    import flash_attn\n", "pass"),
        ("from .helper import x\n", "warn package-absent"),
        ("class Acme(\n", "fail not-python"),
        ("# \u4e2d\u6587\n".encode("gbk"), "fail not-python"),
        (POINTER, "fail damaged"),
    ],
)
def test_the_code_is_parsed(with_code, source, expected):
    with_code.write("/models/m/tokenization_acme.py", source)
    with_code.write("/models/m/helper.py", "import einops\ndef f():\n    import unused\n")
    assert verdict(with_code, "code", TRUSTED) == expected


def test_the_code_is_never_run(with_code, tmp_path):
    with_code.write("/models/m/tokenization_acme.py", f"import tiktoken\nopen({str(tmp_path / 'ran')!r}, 'w')\n")
    assert verdict(with_code, "code", VLLM) == "skip"
    assert said(with_code, "code", TRUSTED).fix.startswith("Run `pip install tiktoken`")
    with_code.package("tiktoken", "0.9.0")
    assert verdict(with_code, "code", TRUSTED) == "pass"
    assert not (tmp_path / "ran").exists()


def test_code_in_another_repository(metax):
    metax.write(CONFIG, json.dumps({"auto_map": {"AutoTokenizer": ["org/base--tokenization_acme.Acme", None]}}))
    metax.package("transformers", "4.57.6")
    metax.env["HF_HOME"] = "/hf"
    assert verdict(metax, "code", TRUSTED) == "pass"
    metax.env["HF_HUB_OFFLINE"] = "1"
    assert verdict(metax, "code", TRUSTED) == "fail elsewhere"
    metax.write("/hf/hub/models--org--base/refs/main", "a" * 40)
    metax.folder(snapshot := f"/hf/hub/models--org--base/snapshots/{'a' * 40}")
    assert verdict(metax, "code", TRUSTED) == "fail missing"
    metax.write(f"{snapshot}/tokenization_acme.py", "import os\n")
    assert verdict(metax, "code", TRUSTED) == "pass"


def test_a_record_replays_and_holds_none_of_the_text(with_code):
    with_code.write("/models/m/tokenization_acme.py", "import tiktoken  # private words\n")
    with_code.write("/models/m/chat_template.jinja", "private words {{ messages }}")
    with_code.write(TOKENIZER, '{"private words": 1')
    host, options = FakeHost(with_code), "--no-probes --only model"
    live = with_code.examine(TRUSTED, options, host).report.findings
    assert {each.check for each in live if each.status == "fail"} >= {"model.tokenizer", "model.code"}
    recorded = json.dumps(replay.exchanges(host))
    assert "private words" not in recorded
    assert with_code.examine(TRUSTED, options, replay.Replay(json.loads(recorded))).report.findings == live


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from([b"{", b"}", b'"', b'w"', b":", b"\0", b"\xff", b"import x", b"\n", b"[", b"1"])))
def test_any_bytes_get_an_answer(tmp_path, pieces):
    content = b"".join(pieces)
    (path := tmp_path / "f.json").write_bytes(content)
    loaded = model_files.json_settings(str(path), ["w"])
    assert model_files.damage_at_ends(str(path)) is None or loaded is None
    assert model_files.python_imports(str(path))["unguarded"] in ([], ["x"], ["x1"], ["x11"])
    path.write_bytes(len(content).to_bytes(8, "little") + content)
    assert safetensors.tensor_samples(str(path), ["w"]) == []
