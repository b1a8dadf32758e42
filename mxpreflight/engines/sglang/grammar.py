"""What SGLang does to its arguments around argparse (cli/serve.py, server_args_config_parser.py)."""

import contextlib
import functools
import os
import re
from typing import Any

from mxpreflight.engines.sglang.front_ends import for_engine
from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.flags import reader, word_troubles
from mxpreflight.launch.flags.config import ConfigFile, as_json, listed_words, note_unread, without_config
from mxpreflight.launch.flags.front_ends import front_end
from mxpreflight.launch.flags.parser import ConfigHabits, EngineParser, ParserSource
from mxpreflight.launch.flags.reading import Argument, Given, Reading
from mxpreflight.launch.flags.scan import scan
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import Flag
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

PARSER = EngineParser(
    engine="sglang",
    title="SGLang",
    source=ParserSource(
        files=("srt/server_args.py", "srt/arg_groups", "cli/serve.py"),
        landmarks=("--model-path", "--mem-fraction-static"),
        # The diffusion server, which we cannot tell from the other for a model on a hub.
        other_parsers=("multimodal_gen/runtime/server_args.py", "multimodal_gen/runtime/server_args"),
    ),
    config=ConfigHabits(suffix_in_any_case=True, empty_name=True, empty_file=True),
    model_flag="--model-path",
    closed_choices=("dtype", "disaggregation-mode", "hicache-write-policy", "deepep-mode"),
    replaced=(
        "--disable-cuda-graph",
        "--disable-fast-image-processor",
        "--enable-dp-attention",
        "--enable-flashinfer-allreduce-fusion",
        "--monokernel-backend",
    ),
)

# The first recorded release with each behaviour.
YAML_KNOWS_ACTIONS = (0, 5, 8)
HAS_MODEL_TYPE = (0, 5, 10)
SERVE_KNOWS_MODEL = (0, 5, 11)
YAML_MAPS_AS_JSON = (0, 5, 14)
POSITIONAL_MODEL = (0, 5, 16)
YAML_KNOWS_ALIASES = (0, 5, 23)
HAS_DRY_RUN = (1,)

MODEL_TYPE = Flag(spelling="--model-type", name="model-type", takes=1, kind="text")


def read_flags(host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    if front := front_end(invocation):
        return front.softened(_read_flags(host, for_engine(invocation, front), packages))
    return _read_flags(host, invocation, packages)


def _read_flags(host: Host, invocation: Invocation, packages: Packages | None) -> Flags:
    serve = invocation.entry == "serve"
    version = reader.installed_version("sglang", packages)
    flags = reader.read(host, invocation, version, PARSER, functools.partial(_read, serve=serve))
    if serve and _is_other_backend(host, flags, invocation):
        raise Unknown(say("`sglang serve` hands this model to another backend, whose flags mxpreflight does not know"))
    return flags


def _is_other_backend(host: Host, flags: Flags, invocation: Invocation) -> bool:
    """Whether this is a diffusion server or the like. A diffusers pipeline has a model_index.json."""
    with contextlib.suppress(Unknown, OSError):
        if flags.has("model-type") and flags.text("model-type") != "auto":
            return flags.text("model-type") != "llm"
        # With a number, `--pipeline` is short for --pipeline-parallel-size.
        if re.search(r"(^| )--pipeline(-class-name)?[ =][A-Z]", " ".join(invocation.arguments)):
            return True
        model = flags.text("model-path", "")
        folder = os.path.join(invocation.cwd, model)
        if COMPUTED in folder:
            return False
        if (flags.config or "").endswith(".json") and not model.startswith(("/", ".")) and host.kind(folder) is None:
            return True  # a model on a hub, with a config that only the diffusion server takes
        return host.kind(os.path.join(folder, "model_index.json")) == "file"
    return False


def _read(reading: Reading, words: list[Argument], config: ConfigFile | None, *, serve: bool) -> None:
    if serve:
        words = _serve_words(reading, words)
    typed = words
    if config:
        added = [word for key, value in config.settings.items() for word in _setting(reading, key, value, config.path)]
        words = [*added, *without_config(reading, words, config)]
    scan(reading, words)
    note_unread(reading)
    _note_removed_dp_attention(reading)
    _check_model(reading, typed, serve)


def _note_removed_dp_attention(reading: Reading) -> None:
    """Without that flag, --dp-size would read as so many whole replicas."""
    troubles = [each.trouble for each in reading.troubles]
    if any(trouble.code == "removed" and trouble.subject == "--enable-dp-attention" for trouble in troubles):
        reading.given.pop("dp-size", None)
        reading.unsure["dp-size"] = reading.unsure["attn-dp-size"] = say("`--enable-dp-attention` has been removed")


def _check_model(reading: Reading, typed: list[Argument], serve: bool) -> None:
    if reading.open_ended:
        reading.unsure.setdefault("model-path", reading.open_ended)
    if "model-path" in reading.unsure or reading.doubt:
        return
    if "model-path" not in reading.given:
        reading.reject(Argument(""), Trouble("no-model", subject="--model-path"))
        return
    knows_model = reading.grammar.release >= SERVE_KNOWS_MODEL
    spellings = ("--model-path", "--model") if knows_model else ("--model-path",)
    if serve and not any(word.text.partition("=")[0] in spellings for word in typed):
        trouble = Trouble("model-not-in-command", subject="--model-path", case="either" if knows_model else "")
        reading.reject(Argument(""), trouble)


def _serve_words(reading: Reading, words: list[Argument]) -> list[Argument]:
    """Take out what `sglang serve` reads itself."""
    release, kept = reading.grammar.release, []
    remaining = iter(words)
    for word in remaining:
        head, equals, value = word.text.partition("=")
        if head == "--model-type" and release >= HAS_MODEL_TYPE:
            if not equals:
                value = next(remaining, Argument("")).text
            if value:
                reading.given["model-type"] = Given(MODEL_TYPE, (value,))
            else:
                word_troubles.missing_value(reading, word, MODEL_TYPE)
        elif word.text != "--dry-run" or release < HAS_DRY_RUN:
            kept.append(word)
    if release >= POSITIONAL_MODEL and kept and not kept[0].text.startswith("-"):
        kept.insert(0, Argument("--model-path"))
    return kept


def _setting(reading: Reading, key: str, value: Any, path: str) -> list[Argument]:
    release, name = reading.grammar.release, key.replace("_", "-")
    aliases = release >= YAML_KNOWS_ALIASES
    options = [
        option
        for option in reading.grammar.options()
        if option.name == name or (aliases and option.spelling == f"--{name}")
    ]
    switches = [option for option in options if _is_switch(option, aliases)]
    refused = [option for option in options if option not in switches and _is_special(option, aliases)]
    if release >= YAML_KNOWS_ACTIONS and refused and (not aliases or refused == options):
        if "removed" in refused[0].marks:
            word_troubles.removed(reading, Argument("", path), refused[0])
        else:
            reading.reject(Argument("", path), Trouble("command-line-only", subject=f"--{name}", key=name))
        reading.unsure[name] = say("`{name}` cannot be set in {path}", name=name, path=path)
        return []
    if isinstance(value, bool):
        if switches or release < YAML_KNOWS_ACTIONS:
            return [Argument(f"--{key}", path)] if value else []
        value = str(value).lower()
    if isinstance(value, dict) and release >= YAML_MAPS_AS_JSON:
        return as_json(reading, key, value, path)
    return listed_words(key, value, path)


def _is_switch(option: Flag, aliases: bool) -> bool:
    if option.takes or "removed" in option.marks:
        return False
    return "custom" not in option.marks or (aliases and "retired" in option.marks)


def _is_special(option: Flag, aliases: bool) -> bool:
    """Whether the flag has an action of its own, which the config reader cannot drive."""
    return "custom" in option.marks and option.name != "help" and not (aliases and option.takes == 1)
