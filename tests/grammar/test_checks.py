import pytest

from mxpreflight.engines.sglang import grammar as sglang
from mxpreflight.engines.vllm import grammar as vllm
from mxpreflight.host import sources
from mxpreflight_checks import flag_rules

VLLM, SGLANG = "vllm 0.21.0", "sglang 0.5.12"
MODULE = "vllm.entrypoints.openai.api_server"
KV = "--kv-transfer-config"


@pytest.mark.parametrize(
    ("engine", "line"),
    [
        (VLLM, f"""/m -tp 8 --max-num-seq 32 -O3 --api-key a--b {KV} '{{"kv_role": "kv_both"}}'"""),
        (VLLM, "/hub/models--org--model --chat-template '{{ a }} \u201cb\u201d --port' --hf-token"),
        ("vllm 0.11.0", "/m --swap-space 4 --disable-log-requests -O.level=3"),
        ("vllm 0.17.2.dev1+g12", "/m --swap-space 4"),
        ("vllm 0.18.0rc1", "/m --swap-space 4"),
        ("vllm 0.1.dev1+gabc", "/m --swap-space 4"),
        (SGLANG, "--model-path /m --tp 8 --dp 2 --enable-dp-attention --model-type llm"),
        ("sglang", "--model-path /m --dp-size 2 --enable-dp-attention"),
        ("sglang 1.0.1", "/m --attn-dp-size 2"),
        (SGLANG, "--model-path /m --config ''"),
        ("vllm 0.16.0", "--served-model-name a --port 1 /m"),
        (VLLM, f"--model /m --dtype half {KV}.kv_connector_extra_config.a 1 --kv-offloading-size=-0.5"),
    ],
)
def test_quiet_on_a_good_launch(launch, engine, line):
    result = launch(engine, line)
    assert result.verdicts == []
    assert [said[0].status for said in result.said.values()] == ["pass", "pass", "skip", "pass"]


@pytest.mark.parametrize(
    ("engine", "line", "verdict", "says"),
    [
        (VLLM, "/m -tp 2.5", "arguments.bad-number fail", "not `2.5`"),
        (VLLM, "/m --max-model-len 1.5K", "arguments.bad-number fail", "32k or 32K"),
        (VLLM, "/m --port ''", "arguments.bad-number fail", "is empty"),
        (VLLM, "/m --port 80--enforce-eager", "arguments.bad-number fail", "space before `--enforce-eager`"),
        (VLLM, "/m --port \u201c80\u201d", "arguments.bad-number fail", "U+201C"),
        (SGLANG, "--model /m --tp 1k", "arguments.bad-number fail", "whole number"),
        ("vllm 0.50.0", "/m -tp two", "arguments.bad-number warn", "judged by the flags of"),
        ("vllm", "/m -tp two", "arguments.bad-number warn", "judged by the flags of"),
        (VLLM, "/m --port", "arguments.missing-value fail", "needs a value"),
        (VLLM, "/m --host -x", "arguments.missing-value fail; flags.unlisted-flag unknown", "to `--host` with `=`"),
        (VLLM, f"/m {KV}.kv_role", "arguments.missing-value fail", "needs a value"),
        (SGLANG, "--model /m --model-type=", "arguments.missing-value fail", "needs a value"),
        (VLLM, "/m --enforce-eager true", "arguments.needless-value fail", "--no-enforce-eager"),
        (SGLANG, "--model /m --trust-remote-code=1", "arguments.needless-value fail", "nothing for false"),
        (VLLM, "/m --dtype bf16", "arguments.bad-choice fail", "--dtype bfloat16"),
        (VLLM, "/m --dtype 'q q'", "arguments.bad-choice fail", "that value"),
        (SGLANG, "--model /m --attention-backend flashinfr", "arguments.bad-choice warn", "`flashinfer`"),
        (SGLANG, "--model /m --attention-backend vendors_own", "arguments.unlisted-choice unknown", "plugin"),
        (VLLM, f"/m {KV} {{kv_role:kv_both}}", "arguments.not-json fail", "line 1, column 2"),
        ("vllm 0.50.0", f"/m {KV} {{", "arguments.not-json fail", "ends early"),
        (VLLM, f"/m {KV} []", "arguments.not-an-object fail", "not a JSON object"),
        (VLLM, f"/m {KV}{'.a' * 70} 1", "arguments.unread unknown", "64 levels"),
        (VLLM, f"/m {KV}.kv_conector X", "arguments.unknown-key warn", "Write `kv_connector`"),
        (VLLM, f"/m {KV}.chunk 1", "arguments.unknown-key warn", "move it into `kv_connector_extra_config`"),
        (VLLM, f"""/m {KV} '{{"a b": 1}}'""", "arguments.unknown-key warn", "one of the keys"),
        (VLLM, "/m \u2013port 80", "arguments.mangled-flag fail", "U+2013"),
        ("vllm 0.50.0", "/m \u2013port 80", "arguments.mangled-flag fail", "U+2013"),
        (VLLM, "\u2013enforce-eager", "arguments.mangled-flag fail", "for the model"),
        (VLLM, "/m --port\u00a080", "arguments.mangled-flag fail", "U+00A0"),
        (VLLM, ["/m", "--gpu-memory-utilization 0.9"], "arguments.mangled-flag fail", "its own argument"),
        (VLLM, ["/m", " --port", "80"], "arguments.mangled-flag fail", "backslash"),
        (VLLM, ["/m", "--enforce-eager\r"], "arguments.mangled-flag fail", "carriage return"),
        (VLLM, ["/m", ""], "arguments.stray-word fail", "empty argument"),
        (VLLM, "/m --host a b", "arguments.stray-word fail", "Quote the value of `--host`"),
        (VLLM, "/m A=1", "arguments.stray-word fail", "before the command"),
        (VLLM, ["/m", "--port", "1", "\\"], "arguments.stray-word fail", "backslash"),
        (SGLANG, "/m --tp 2", "arguments.stray-word fail", "`--model-path` in front"),
        (VLLM, "--served-model-name a /m", "arguments.model-not-first fail", "first argument"),
        ("vllm 0.11.0", "--model /m", "arguments.model-flag fail", "straight after `serve`"),
        (SGLANG, "--tp 2", "arguments.no-model fail", "needs a model"),
        (SGLANG, "--model-pa /m", "arguments.model-not-in-command fail", "--model-path or --model"),
        ("sglang 0.5.10", "--model /m", "arguments.model-not-in-command fail", "command line only"),
        (VLLM, "/m --max-num 4", "flags.ambiguous fail", "--max-num-seqs"),
        (SGLANG, "--model /m --pp 2", "flags.ambiguous fail", "--pp-size"),
        ("sglang 1.0.1", "/m --dp-size 2 --enable-dp-attention", "flags.removed fail", "--attn-dp-size"),
        ("sglang 1.0.1", "/m --show-time-cost", "flags.removed fail", "Remove `--show-time-cost`"),
        ("sglang 2.0.0", "/m --disable-cuda-graph", "flags.removed warn", "--disable-decode-cuda-graph"),
        (VLLM, "/m --swap-space 4", "flags.no-such-flag warn", "removed after 0.17"),
        (VLLM, "/m --task embed", "flags.no-such-flag warn", "--runner pooling"),
        ("vllm 0.11.0", "/m --nnodes 2", "flags.no-such-flag warn", "or later"),
        (VLLM, "/m --enforce-eager--port 80", "flags.no-such-flag warn", "space before `--port`"),
        (VLLM, "/m --max-num-seqz 4", "flags.no-such-flag warn", "Write `--max-num-seqs`"),
        (VLLM, "/m --tp 2", "flags.misspelled fail", "Write `-tp`"),
        (VLLM, "/m -tp2", "flags.misspelled fail", "a space and its value"),
        (SGLANG, "--model /m --mem_fraction_static 0.8", "flags.misspelled fail", "--mem-fraction-static"),
        (VLLM, "/m --vendors-own-flag 1 2", "flags.unlisted-flag unknown", "--vendors-own-flag"),
        ("vllm 0.50.0", "/m --max-num-seqz 4", "flags.unlisted-flag unknown", "judged by"),
        (VLLM, "/m --api-key a -xyz", "flags.dashed-secret warn", "after `--api-key`"),
        (VLLM, "/m --config=c.yaml", "ignored.unread-config warn", "never reads"),
        (SGLANG, "--model /m --config=c.yaml", "ignored.unread-config warn", "never reads"),
        (VLLM, f"/m {KV}.kv_role kv_both {KV} {{}}", "ignored.replaced-value warn", "does not merge"),
        (VLLM, f"/m {KV}.kv_connector_extra_config.lmcache.a true", "ignored.split-key warn", "`lmcache.a`"),
        (VLLM, "/m --served-model-name a \u2014enforce-eager", "ignored.mangled-flag warn", "U+2014"),
        (VLLM, "/m --served-model-name a--enforce-eager", "ignored.glued-flag warn", "`--served-model-name`"),
        (VLLM, "/m --served-model-name \u201ca\u201d", "ignored.odd-character warn", "U+201C"),
        ("vllm 0.11.0", f"/m {KV}.kv_conector X", "ignored.unknown-key warn", "ignores `kv_conector`"),
    ],
)
def test_each_mistake_is_one_finding(launch, engine, line, verdict, says):
    result = launch(engine, line)
    assert result.verdicts == verdict.split("; ")
    assert says in result.text
    assert result.text.isascii()


def test_a_negative_fraction_is_taken_for_a_dotted_flag(launch):
    assert "ignored.negative-fraction warn" in launch(VLLM, "/m --kv-offloading-size -0.5 --port 1").verdicts


@pytest.mark.parametrize(
    ("line", "verdicts"),
    [
        ("/m", ["ignored.model-without-flag warn"]),
        ("--model /m \u2013enforce-eager", ["ignored.mangled-flag warn"]),
        ("--model /m \u2013port 80", ["arguments.mangled-flag fail"]),
        ("--model /m --enable-prefix-caching false", ["ignored.false-after-switch warn"]),
        ("--model /m --enable-prefix-caching True", []),
    ],
)
def test_the_api_server_module_ignores_a_bare_word(launch, line, verdicts):
    assert launch(VLLM, line, entry=MODULE).verdicts == verdicts


def test_the_api_server_module_of_later_releases_honours_false(launch):
    files = {"c.yaml": "enable-prefix-caching: false"}
    result = launch("vllm 0.35.0", "--model /m --config c.yaml", entry=MODULE, files=files)
    assert (result.verdicts, result.flags.switch("enable-prefix-caching", True)) == ([], False)


@pytest.mark.parametrize(("engine", "model"), [(VLLM, "/m"), (SGLANG, "--model=/m")])
@pytest.mark.parametrize(
    "words",
    [
        ["--api-key", "hunter2--trust-remote-code"],
        ["--api-key", "-hunter2"],
        ["--api-key", "--hunter2"],
        ["--api-key", "-hunter2.x", "y"],
        ["--api-key", "--hunter2.x", "y", "--port", "1"],
        ["--api-key", "a", "-hunter2"],
        ["--api-key", "\u201chunter2\u201d"],
        ["--api-keyhunter2"],
        ["--api_keyhunter2"],
        ["--api-key:hunter2"],
        ["--api-key hunter2"],
        ["--api-key\u00a0hunter2"],
        ["\u2013api-key", "hunter2"],
        ["--apikey=hunter2"],
        ["--api-key=a", "hunter2"],
        ["--apikeyhunter2"],
        ["--API-KEYhunter2"],
        ["--api-kye", "hunter2"],
        ["--api-kye", "-hunter2"],
        ["\u2014api-key", "-hunter2"],
        ["\u2014api-key=hunter2"],
        ["\u2014apikey=hunter2"],
        ["--port", "1--api-key", "hunter2"],
        ["--port", "1--api-key=hunter2"],
        ["--dtype", "\u2014api-key", "hunter2"],
        ["--collect-detailed-traces", "all", "\u2014api-key", "hunter2"],
        ["--config", "https://me:hunter2@host/c.yaml"],
    ],
)
def test_a_secret_is_never_quoted(launch, engine, model, words):
    result = launch(engine, [model, *words])
    assert result.verdicts
    assert "hunter2" not in result.text


def test_the_fix_for_a_key_that_starts_with_a_dash_is_not_masked(launch):
    assert "join it to `--api-key` with `=`" in launch(VLLM, "/m --api-key -xyzzy2").text


@pytest.mark.parametrize("line", ["--port 1--api-key hunter2", "--host \u2014api-key hunter2", "\u2014apikey=hunter2"])
def test_a_secret_is_never_taken_for_the_model(launch, line):
    assert "hunter2" not in str(launch(VLLM, line).flags.understood())


@pytest.mark.parametrize("engine", [VLLM, "vllm"])
def test_thousands_of_unknown_flags_are_one_finding(launch, engine):
    result = launch(engine, ["/m", *(f"--flag-{number}" for number in range(4000))])
    assert result.verdicts == ["arguments unknown"]
    assert "more than 256" in result.text
    assert len(launch(engine, ["/m", *(f"--flag-{number}" for number in range(256))]).verdicts) == 256


def test_a_refused_value_is_not_reported_again_by_what_needs_it(metax):
    findings = metax.findings("launch", "vllm serve /models/m --port eighty -tp two")
    assert {each.rule for each in findings if each.status not in ("pass", "skip")} == {"launch.arguments.bad-number"}


def test_every_replaced_flag_has_its_successor():
    assert {*vllm.PARSER.replaced, *sglang.PARSER.replaced, "remove"} == set(flag_rules.SUCCESSORS)


PARSER = {
    "/site/vllm/__init__.py": "",
    "/site/vllm/engine/arg_utils.py": 'group.add_argument(\n    "--tensor-parallel-size", "-tp")\n',
    "/site/vllm/entrypoints/openai/cli_args.py": "class Frontend:\n    api_key: str\n    enable_vendor_field: bool\n",
}
PLUGIN = {"/site/chip-1.dist-info/entry_points.txt": "[vllm.platform_plugins]\nchip = chip:register\n"}
ADDS_SWAP = 'parser.add_argument("--swap-space", type=int)'


@pytest.mark.parametrize(
    ("engine", "flag", "files", "verdicts"),
    [
        (VLLM, "--swap-space", {}, ["flags.no-such-flag fail"]),
        (VLLM, "--no-such-flag", {}, ["flags.no-such-flag fail"]),
        (VLLM, "--swap-space", PLUGIN | {"/site/chip/__init__.py": ""}, ["flags.no-such-flag fail"]),
        (VLLM, "--swap-space", {"/site/vllm/entrypoints/cli/serve.py": ADDS_SWAP}, []),
        (VLLM, "--swap-space", PLUGIN | {"/site/chip/__init__.py": "", "/site/chip/a/b.py": ADDS_SWAP}, []),
        (VLLM, "--swap-space", PLUGIN, ["flags.no-such-flag warn"]),
        (VLLM, "--swap-space", {"/site/vllm/engine/arg_utils.py": ""}, ["flags.no-such-flag warn"]),
        (VLLM, "--no-enable-vendor-field", {}, ["flags.unlisted-flag unknown"]),
        ("vllm 0.50.0", "--no-such-flag", {}, ["flags.no-such-flag warn"]),
    ],
)
def test_an_unknown_flag_fails_only_when_the_installed_source_lacks_it(launch, machine, engine, flag, files, verdicts):
    def inside(reader):
        return lambda places, question: reader([str(machine.path(place)) for place in places], question)

    machine.answers["source_patterns"] = inside(sources.source_patterns)
    assert launch(engine, f"/m {flag}=4", files=PARSER | files).verdicts == verdicts
