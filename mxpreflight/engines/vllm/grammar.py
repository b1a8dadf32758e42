"""What vLLM does to its arguments before and after argparse (utils/argparse_utils.py)."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from mxpreflight.engines.vllm import dynamo
from mxpreflight.engines.vllm.dotted_flags import gather_dotted
from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.flags import reader, word_troubles
from mxpreflight.launch.flags.config import ConfigFile, as_json, listed_words, note_unread, without_config
from mxpreflight.launch.flags.front_ends import front_end
from mxpreflight.launch.flags.parser import EngineParser, ParserSource
from mxpreflight.launch.flags.reading import Argument, Given, Reading
from mxpreflight.launch.flags.scan import COMPUTED_ARGUMENT, flag_of, scan
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import Flag
from mxpreflight.launch.flags.typos import mangled_flag
from mxpreflight.launch.flags.value_troubles import check_value
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

PARSER = EngineParser(
    engine="vllm",
    title="vLLM",
    source=ParserSource(
        files=(
            "engine/arg_utils.py",
            "entrypoints/cli/serve.py",
            "entrypoints/openai/cli_args.py",
            "entrypoints/launchers/cli_args.py",
            "entrypoints/common/cli_args.py",
        ),
        landmarks=("--tensor-parallel-size", "--api-key"),
    ),
    # vllm-ascend adds to --quantization and --kv-cache-dtype, and plugins add backends, parsers and formats.
    closed_choices=("dtype", "uvicorn-log-level", "runner"),
    always_json=("kv-transfer-config",),
    replaced=(
        "--cuda-graph-sizes",
        "--disable-log-requests",
        "--guided-decoding-backend",
        "--override-pooler-config",
        "--rope-scaling",
        "--rope-theta",
        "--task",
    ),
)

# The first recorded release with each behaviour.
MOVES_MODEL = (0, 11, 1)
CALLS_LEVEL_MODE = (0, 11, 1)
HAS_OPTIMIZATION_LEVEL = (0, 12)
YAML_MAPS_AS_JSON = (0, 16)
WANTS_MODEL_FIRST = (0, 17)
YAML_FALSE_NEGATES = (0, 28)

# Unset by default, and then turned on for the models that support them.
ON_WHEN_UNSET = ("enable-prefix-caching", "enable-chunked-prefill", "async-scheduling")
MODEL = Flag(spelling="--model", name="model", takes=1, kind="text")


def read_flags(host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    if front := front_end(invocation):
        words = dynamo.engine_words(front, packages)
        return front.softened(_read_flags(host, invocation._replace(arguments=words), packages))
    return _read_flags(host, invocation, packages)


def _read_flags(host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    serve = invocation.entry == "serve"
    if serve and "--omni" in invocation.arguments:
        raise Unknown(say("`--omni` hands the launch to vLLM-Omni, whose flags mxpreflight does not know"))
    off_when_unset = []
    if "--config" in invocation.arguments and packages and packages.witnessed("flags.metax-async-scheduling-is-off"):
        off_when_unset.append("async-scheduling")
    read_words = functools.partial(_read, serve=serve, off_when_unset=off_when_unset)
    return reader.read(host, invocation, reader.installed_version("vllm", packages), PARSER, read_words)


def _read(
    reading: Reading, words: list[Argument], config: ConfigFile | None, *, serve: bool, off_when_unset: Sequence[str]
) -> None:
    if reading.open_ended:
        reading.unsure["model"] = reading.open_ended
    if serve:
        words = _move_model(reading, words)
    if config:
        _note_dropped_false(reading, words, config, serve, off_when_unset)
        words = _merge_config(reading, words, config, serve)
    words = gather_dotted(reading, _normalise(reading, words))
    positional = scan(reading, words)
    note_unread(reading)
    if positional and serve:
        _take_model(reading, positional, words)
    elif positional:
        _ignore_word(reading, positional, words)


def _switch_before(reading: Reading, word: Argument, words: list[Argument]) -> Flag | None:
    """The flag that a `true` or `false` was meant for, which takes no value."""
    index = next(index for index, other in enumerate(words) if other is word)
    if index == 0 or word.text.lower() not in ("true", "false"):
        return None
    option = flag_of(reading.grammar, words[index - 1].text)
    return option if option and not option.takes else None


def _take_model(reading: Reading, model: Argument, words: list[Argument]) -> None:
    if switch := _switch_before(reading, model, words):
        word_troubles.needless_value(reading, model, switch)  # the word is looked for as a model
        return
    if word_troubles.reject_mangled(reading, model, case="model"):
        reading.given.pop("model", None)
        reading.unsure["model"] = say("a mistyped flag stands in its place")
        return
    check_value(reading, model, MODEL)
    reading.given["model"] = Given(MODEL, (model.text,), model.file)


def _ignore_word(reading: Reading, word: Argument, words: list[Argument]) -> None:
    """The API server module takes one word without a flag, and does nothing with it."""
    if word.text.startswith(COMPUTED):
        reading.doubt = COMPUTED_ARGUMENT  # it may as well be a flag
        return
    if mangled := mangled_flag(reading, word.text, Trouble("mangled-flag")):
        reading.lose(mangled)
        return
    if "model" not in reading.given and not reading.open_ended:
        reading.lose(Trouble("model-without-flag", subject="--model"))
        reading.unsure["model"] = say("the model has no flag in front of it")
        return
    switch = _switch_before(reading, word, words)
    if switch and word.text.lower() == "false":
        opposite = reading.opposite(switch)
        remedy = "opposite" if opposite else ""
        reading.lose(Trouble("false-after-switch", subject=switch.spelling, remedy=remedy, opposite=opposite))


def _move_model(reading: Reading, words: list[Argument]) -> list[Argument]:
    texts, release = [word.text for word in words], reading.grammar.release
    if release < MOVES_MODEL:
        if "--model" in texts:
            reading.reject(Argument(""), Trouble("model-flag", subject="--model"))
        return words
    at = next((index for index, text in enumerate(texts) if re.match(r"--model(=.+|$)", text)), None)
    if at is not None and texts[at] != "--model":
        words = [Argument(texts[at].removeprefix("--model=")), *words[:at], *words[at + 1 :]]
    elif at is not None and at + 1 < len(words):
        words = [words[at + 1], *words[:at], *words[at + 2 :]]
    if (
        release >= WANTS_MODEL_FIRST
        and not _may_start_with_model(reading, words)
        and not any(re.match(r"--config(=.+|$)", text) for text in texts)
        and any(re.match(r"--served[-_]model[-_]name(=.+|$)", text) for text in texts)
    ):
        reading.reject(Argument(""), Trouble("model-not-first", subject="--model"))
        reading.unsure["model"] = say("the model is not the first argument")
    return words


def _starts_with_model(words: list[Argument]) -> bool:
    return bool(words) and not words[0].text.startswith("-")


def _may_start_with_model(reading: Reading, words: list[Argument]) -> bool:
    """A computed word may be the model itself, or a `--model=` that vLLM moves to the front."""
    computed = any(word.text.startswith(("-" + COMPUTED, "--" + COMPUTED)) for word in words)
    return _starts_with_model(words) or computed or reading.open_ended is not None


def _merge_config(reading: Reading, words: list[Argument], config: ConfigFile, serve: bool) -> list[Argument]:
    rest = without_config(reading, words, config)
    added = [word for key, value in config.settings.items() for word in _setting(reading, key, value, config, serve)]
    in_file = any(word.text == "--model" for word in added)
    if serve and not (in_file or config.trouble or _may_start_with_model(reading, words)):
        trouble = Trouble("no-model", subject="--model", case="config", remedy="config", path=config.path)
        reading.reject(Argument(""), trouble)
    if _starts_with_model(words):
        return [rest[0], *added, *rest[1:]]
    return [*added, *rest]


def _setting(reading: Reading, key: str, value: Any, config: ConfigFile, serve: bool) -> list[Argument]:
    if isinstance(value, dict) and reading.grammar.release >= YAML_MAPS_AS_JSON:
        return as_json(reading, key, value, config.path)
    if not isinstance(value, bool):
        return listed_words(key, value, config.path)
    if value:
        return [Argument(f"--{key}", config.path)]
    if _false_negates(reading, key, serve):
        return [Argument(f"--no-{key}", config.path)]
    return []


def _false_negates(reading: Reading, key: str, serve: bool) -> bool:
    """Under `vllm serve` the top-level parser loads the file, and it has no `--no-` flags to find."""
    grammar = reading.grammar
    return grammar.release >= YAML_FALSE_NEGATES and not serve and grammar.exact(f"--no-{key}") is not None


def _note_dropped_false(
    reading: Reading, words: list[Argument], config: ConfigFile, serve: bool, off_when_unset: Sequence[str]
) -> None:
    """A `false` in the file that is dropped, where the setting is on by default and nothing else turns it off."""
    typed = {word.text.replace("_", "-") for word in words}
    for key, value in config.settings.items():
        name = key.replace("_", "-")
        option = reading.grammar.exact(f"--{name}")
        if value is not False or not option or not reading.opposite(option) or _false_negates(reading, key, serve):
            continue
        is_on = ("on" in option.marks or name in ON_WHEN_UNSET) and name not in off_when_unset
        if is_on and f"--no-{name}" not in typed and not config.settings.get(f"no-{name}"):
            reading.lose(Trouble("dropped-false", subject=option.spelling, key=key, name=name, path=config.path))


def _normalise(reading: Reading, words: list[Argument]) -> list[Argument]:
    """Underscores become dashes up to a flag's first dot, and each form of -O becomes one."""
    release, result = reading.grammar.release, []
    level = _level_flag(release)
    for word, after in zip(words, [*words[1:], Argument("")], strict=False):
        text = word.text
        if text.startswith("--"):
            head = re.split(r"[.=]", text, maxsplit=1)[0]
            result.append(word._replace(text=head.replace("_", "-") + text[len(head) :]))
        elif text == "-O" and after.text in ("0", "1", "2", "3"):
            result.append(word._replace(text=level))
        elif text.startswith("-O") and text != "-O" and (text[2] != "." or release >= HAS_OPTIMIZATION_LEVEL):
            result += [word._replace(text=level), word._replace(text=text[2:].removeprefix("="))]
        else:
            result.append(word)
    return result


def _level_flag(release: tuple[int, ...]) -> str:
    """What `-O3` stands for."""
    if release >= HAS_OPTIMIZATION_LEVEL:
        return "--optimization-level"
    return "-O.mode" if release >= CALLS_LEVEL_MODE else "-O.level"
