"""Our reading of generated command lines against the real parsers. Runs on request: see docs/contributing.md."""

import json
import os
import random
import subprocess
from pathlib import Path

import pytest
import yaml

from mxpreflight.launch.flags.table import Grammar, releases
from mxpreflight.text import numbers
from support.flags import read_as

PYTHONS = [path for path in os.environ.get("MXP_TEST_ENGINES", "").split(os.pathsep) if path]
LINES = int(os.environ.get("MXP_TEST_ENGINE_LINES", "600"))
DRIVER = Path(__file__).parents[2] / "tools/engine_parser.py"

# The flags that checks read come up more often than the rest.
COMMON = (
    "tensor-parallel-size pipeline-parallel-size data-parallel-size tp-size dp-size pp-size ep-size max-model-len "
    "gpu-memory-utilization mem-fraction-static enable-prefix-caching enable-dp-attention kv-transfer-config "
    "additional-config served-model-name api-key port nnodes dist-init-addr dtype max-num-batched-tokens"
)
GOOD = {
    "int": ["1", "2", "8", "-1", "0", "+4", "1_000", " 16"],
    "float": ["0.9", ".5", "1", "1e-2", "85"],
    "size": ["4096", "32k", "32K", "1.5m", "2G"],
    "size-or-auto": ["4096", "32k", "128K", "25.6k", "auto", "-1"],
    "si-size": ["4096", "32k", "32Ki", "1.5M", "2G"],
    "text": ["abc", "a.b", "/x/y_z.txt", "two words", "k=v", "10.0.0.1:5000", "None"],
    "json": ['{"a": {"b": 1}}', "{}", '{"x.y": [1, 2]}'],
    "json-or-text": ['{"a": {"b": 1}}', "plain"],
    "object": ['{"kv_connector": "NixlConnector", "kv_role": "kv_both", "kv_connector_extra_config": {"a.b": 1}}'],
}
GOOD["object-with-sizes"] = [*GOOD["object"], '{"kv_connector_extra_config": {"bytes": 80g, "text": "80g"}}']
BAD = ["", "eight", "2.5", "1.5K", "4,096", "32kb", "{'a': 1}", '{"a": 1,}', "-0.5", "-x", "None", "90%"]
JUNK = ["--no-such-flag", "stray", "-tp2", "--tp", "--pp", "--max", "\u2013port", "--port 1", "", "-", "-O3", "-O=2"]
DOTTED = ["1", "true", "text", "80g", "[1, 2]", '{"k": 1}', "a,b", "0.5"]


class Generator:
    def __init__(self, engine, release, folder):
        self.engine, self.release, self.folder, self.random = engine, release, folder, random.Random(0)
        # Left out: converters and actions with rules of their own, and config classes that validate their fields.
        self.options = [
            option
            for option in Grammar(engine, release).options()
            if option.name not in ("help", "config", "model", "model-path", "log-level")
            and not (option.takes and option.kind == "other")
            and not (option.takes and "custom" in option.marks)
            and (not str(option.kind).startswith("object") or option.name == "kv-transfer-config")
        ]
        self.common = [option for option in self.options if option.name in COMMON.split()]

    def chance(self, probability):
        return self.random.random() < probability

    def option(self):
        return self.random.choice(self.common if self.chance(0.5) else self.options)

    def values(self, option):
        if not option.takes:
            return ["1"] if self.chance(0.03) else []
        good = GOOD[option.kind.rstrip("?")]
        good = good if option.kind.startswith("object") else option.choices or good
        count = option.takes if isinstance(option.takes, int) else self.random.choice([1, 1, 2, 0])
        return [self.random.choice(BAD if self.chance(0.06) else good) for _ in range(count)]

    def flag(self):
        option = self.option()
        name, values = option.spelling, self.values(option)
        if name.startswith("--") and self.chance(0.15):
            name = name[: self.random.randint(max(4, len(name) - 6), max(4, len(name)))]
        if name.startswith("--") and self.chance(0.2 if self.engine == "vllm" else 0.02):
            name = "--" + name[2:].replace("-", "_")
        if self.engine == "vllm" and option.name in ("kv-transfer-config", "additional-config") and self.chance(0.6):
            name += ".kv_connector_extra_config" + self.random.choice([".a", ".b.c", ".b.d_e", ".list+"])
            values = [self.random.choice(DOTTED)]
        return [f"{name}={values[0]}"] if len(values) == 1 and self.chance(0.3) else [name, *values]

    def config(self, number):
        settings = {}
        for _ in range(self.random.randint(0, 4)):
            option = self.option()
            values = self.values(option)
            value = values if option.takes in ("+", "*") else values[0] if values else self.chance(0.5)
            if isinstance(value, str) and value.startswith('{"') and "80g" not in value and self.chance(0.5):
                value = yaml.safe_load(value)
            key = option.spelling[2:] if option.spelling.startswith("--") else option.name
            settings[key.replace("-", "_") if self.chance(0.1) else key] = value
        if self.chance(0.3):
            settings["model" if self.engine == "vllm" else "model-path"] = "/from/file"
        path = self.folder / f"{number}.{self.random.choice(['yaml'] * 12 + ['yml', 'YAML', 'json'])}"
        if self.chance(0.95):
            path.write_text(yaml.safe_dump(settings, sort_keys=False) + ("\tbroken: [" if self.chance(0.04) else ""))
        return [f"--config={path}"] if self.chance(0.1) else ["--config", str(path)]

    def line(self, number):
        serve = self.chance(0.6) and (self.engine == "vllm" or self.release >= (0, 5, 5))
        groups = [self.flag() for _ in range(self.random.randint(1, 5))]
        groups += [self.config(number)] if self.chance(0.3) else []
        groups += [[self.random.choice(JUNK)]] if self.chance(0.12) else []
        self.random.shuffle(groups)
        flag = "--model" if self.engine == "vllm" or self.chance(0.4) else "--model-path"
        forms = [["/models/a"]] * (8 if serve and self.engine == "vllm" else 1) + [[flag, "/models/a"]] * 5
        model = self.random.choice([*forms, [f"{flag}=/models/a"], []])
        groups.insert(0 if self.chance(0.8) else self.random.randint(0, len(groups)), model)
        return "serve" if serve else "module", [word for group in groups for word in group]


def ask(python, job, folder, question=None):
    answer = folder / "answer.json"
    done = subprocess.run([python, DRIVER, job, answer], input=json.dumps(question), text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return json.loads(answer.read_text())


def ours(flags, option):
    """A setting through the getter that a check would use."""
    kind = str(option.kind).rstrip("?")
    if not option.takes:
        return flags.switch(option.name)
    if option.takes not in (1, "?") or "append" in option.marks:
        return flags.values(option.name)
    if kind in ("int", "size", "size-or-auto", "si-size"):
        return flags.integer(option.name, None)
    if kind == "float":
        return flags.number(option.name, None)
    if option.name == "kv-transfer-config":
        return flags.mapping(option.name).get("kv_connector_extra_config", {})
    text = flags.text(option.name)
    return flags.mapping(option.name) if kind.startswith("json") and (text or "").startswith("{") else text


def differences(flags, generator, dests, entry, values):
    """Each setting on which we differ. `dests` gives the real parser's name for a spelling's setting."""
    if flags.engine == "vllm":
        model = values["model_tag"] if entry == "serve" and values["model_tag"] is not None else values["model"]
        if flags.has("model") and flags.text("model") != model:
            yield "model", flags.text("model"), model
    elif flags.text("model-path") != values["model_path"]:
        yield "model-path", flags.text("model-path"), values["model_path"]
    for option in {option.name: option for option in generator.options}.values():
        real = values.get(dests[option.spelling]["name"].replace("-", "_"))
        if not flags.has(option.name):
            yield from [(option.name, "absent", real)] if option.name in dests["changed"] else []
            continue
        option = flags._given[option.name].option
        if not option.takes and not isinstance(option.kind, bool):
            continue  # a retired flag, or one that sets a constant
        mine = ours(flags, option)
        if option.name == "kv-transfer-config":
            real = real["kv_connector_extra_config"] if real else {}
        elif isinstance(mine, list) and isinstance(real, list):
            convert = {"int": int, "float": float}.get(option.kind.rstrip("?"), str)
            mine = [None if option.kind.endswith("?") and text in ("", "None") else convert(text) for text in mine]
        elif isinstance(mine, str) and option.kind.rstrip("?") == "json":
            mine = json.loads(mine)
        if mine != real and not (option.takes == "?" and mine is None):
            yield option.name, mine, real


@pytest.mark.parametrize("python", PYTHONS or [None], ids=lambda path: path and "-".join(Path(path).parts[-3:]))
def test_agrees_with_the_real_parser(python, tmp_path):
    if not python:
        pytest.skip("set MXP_TEST_ENGINES to interpreters that have vLLM or SGLang installed")
    described = ask(python, "describe", tmp_path)
    engine, release = described["engine"], numbers(described["version"])
    assert release in releases(engine), "run tools/flag_tables.py for this release first"
    assert set(described["flags"]) == set(Grammar(engine, release).spellings)

    generator = Generator(engine, release, tmp_path)
    lines = [generator.line(number) for number in range(LINES)]
    bare, *outcomes = ask(python, "parse", tmp_path, [("module", ["--model", "/models/a"]), *lines])["outcomes"]
    names = {described["flags"][option.spelling]["name"].replace("-", "_"): option.name for option in generator.options}

    wrong = []
    for (entry, words), outcome in zip(lines, outcomes, strict=True):
        flags = read_as(engine, ".".join(map(str, release)), words, serve=entry == "serve")
        objections = [each.trouble for each in flags.troubles if each.topic != "ignored"]
        # The parser takes a mangled flag for the model, which then cannot be found. We say so at once.
        mangled = entry == "serve" and outcome.get("values", {}).get("model_tag") in ("\u2013port", "--port 1")
        if bool(objections) != ("error" in outcome or mangled):
            wrong.append((entry, words, objections, outcome.get("error")))
        elif not objections:
            values = outcome["values"]
            changed = {name for dest, name in names.items() if values.get(dest) != bare["values"].get(dest)}
            if found := list(differences(flags, generator, described["flags"] | {"changed": changed}, entry, values)):
                wrong.append((entry, words, found))
    accepted = sum("values" in outcome for outcome in outcomes)
    print(f"{engine} {described['version']}: {accepted} accepted, {LINES - accepted} rejected, {len(wrong)} differ")
    assert not wrong, "\n".join(map(repr, wrong[:12]))
    assert LINES / 5 < accepted < LINES * 4 / 5
