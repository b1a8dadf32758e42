"""Taking the secrets out of a record."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from mxpreflight.host.replay import Exchange
from mxpreflight.redaction import MASK, Redactor, is_secret, map_strings
from mxpreflight.redaction.values import looks_random
from mxpreflight.snapshot import configs, manifests, scripts
from mxpreflight.snapshot.file import Snapshot

# Any variable can hold a secret under an innocent name. These are kept for the sake of other launches.
STACK_VARIABLES = (
    r"(MACA|MCCL|NCCL|HCCL|GLOO|UCX|NIXL|NVSHMEM|MC|MOONCAKE|LMCACHE|VLLM|SGLANG|SGL|CUDA|NVIDIA|ASCEND|ATB|TRITON"
    r"|TORCH|PYTORCH|RAY|HF|IBV|RDMAV|OMP|LC)_\w*|PYTHON\w*|(LD_LIBRARY_|)PATH|LD_PRELOAD|HOME|PWD|LANG"
)
DESCRIPTIONS = {"manifest": manifests.manifest, "env_file": manifests.env_file}  # by their readers


def redacted(snapshot: Snapshot, redactor: Redactor, read_variables: set[str], argv: Sequence[str]) -> Snapshot:
    """`argv` is the server's command once the shell has expanded it."""
    env = snapshot.answer("environment")
    texts = [each["value"] for each in snapshot.exchanges if each["ask"] == "script" and each.get("value")]
    paths = _config_paths(snapshot, [*snapshot.words, *argv, *texts])
    for text in texts:
        redactor.learn(text)
    for exchange in snapshot.exchanges:
        if exchange["ask"] == "read" and exchange["of"][0] in paths:
            redactor.learn(exchange.get("value", ""))
    words = redactor.command(snapshot.words)
    described = " ".join(each.get("value", "") for each in snapshot.exchanges if each["ask"] in DESCRIPTIONS)
    referred = set(re.findall(r"\$[{(]?(\w+)", described))
    plain = {name for name in referred & env.keys() if not _is_opaque(env[name])}
    kept = redactor.variables(env, _needed_variables(env, read_variables | plain, [*words, *texts], argv))
    variables = dict.fromkeys(env, MASK) | kept
    exchanges = []
    shown_argv = " ".join(redactor.command(argv))
    used = scripts.used_names([*words, *texts]) | read_variables
    # A key that a broken line leaves alone is looked for on PATH as a program.
    stranded = _words([*snapshot.words, *texts]) - _words([*words, *map(redactor.quoted, texts)])
    for exchange in snapshot.exchanges:
        if exchange["ask"] == "executable" and os.path.basename(exchange["of"][0]) in stranded:
            continue
        if exchange["ask"] == "environment":
            exchanges.append(exchange | {"value": variables})
            continue
        if exchange["ask"] in ("script", "script_input") and exchange.get("value"):
            exchanges.append(_of_a_script(exchange, redactor, used, shown_argv))
            continue
        if exchange["ask"] in DESCRIPTIONS and "value" in exchange:
            exchanges.append(_description(exchange, redactor, referred, shown_argv))
            continue
        clean = _without_secrets(exchange, redactor, config=exchange["ask"] == "read" and exchange["of"][0] in paths)
        if "with" in exchange:
            clean["with"] = {name: _manner(name, value, env, variables) for name, value in exchange["with"].items()}
        exchanges.append(clean)
    request = snapshot.request._replace(python=map_strings(redactor.message, snapshot.request.python))
    return snapshot._replace(words=words, request=request, exchanges=exchanges)


def _words(texts: Sequence[str]) -> set[str]:
    return set(re.findall(r"""[^\s"';&|]+""", " ".join(texts)))


def _withheld(question: Exchange) -> Exchange:
    path = question["of"][0]
    return question | {"unknown": f"the snapshot does not hold {path}, which could not be redacted"}  # verbatim


def _of_a_script(exchange: Exchange, redactor: Redactor, used: set[str], argv: str) -> Exchange:
    def keeps(name: str, value: str) -> bool:
        is_read = name in used or bool(re.fullmatch(STACK_VARIABLES, name))
        return is_read and (value in argv or not _is_opaque(value))

    question = {"ask": exchange["ask"], "of": map_strings(redactor.message, exchange["of"])}
    if exchange["ask"] == "script_input":
        return question | {"value": scripts.cleaned_input(exchange["value"], redactor, keeps, argv)}
    if (text := scripts.cleaned(exchange["value"], redactor, keeps)) is None:
        return _withheld(question)
    return question | {"value": text}


def _description(exchange: Exchange, redactor: Redactor, referred: set[str], argv: str) -> Exchange:
    """`referred` are the variables whose values go into other settings."""

    def is_kept(name: str, value: str) -> bool:
        is_read = name in referred or re.fullmatch(STACK_VARIABLES, name) or name.startswith("COMPOSE_")
        return bool(is_read) and not is_secret(name) and (value in argv or not _is_opaque(value))

    question: Exchange = map_strings(redactor.message, {"ask": exchange["ask"], "of": exchange["of"]})
    text = DESCRIPTIONS[exchange["ask"]](exchange["value"], redactor, is_kept)
    if text is None:
        return _withheld(question)
    return question | {"value": text}


def _needed_variables(env: Mapping[str, str], read: set[str], words: Sequence[str], argv: Sequence[str]) -> list[str]:
    named, expanded = set(re.findall(r"\w+", " ".join(words))), " ".join(argv)
    needed = [name for name in env if name in read or not env[name]]
    for name, value in env.items():
        if name in named and (value in expanded or not _is_opaque(value)):
            needed.append(name)
        if re.fullmatch(STACK_VARIABLES, name) and not _is_opaque(value):
            needed.append(name)
    # A misspelt variable does no harm where the right one has the same value, and a check says so.
    values = {env[name] for name in needed if not is_secret(name)}
    return [*needed, *(name for name, value in env.items() if value in values)]


def _is_opaque(value: str) -> bool:
    """Like a key, and unlike the name of an interface or a device."""
    return looks_random(value) and "," not in value and (len(value) >= 20 or value != value.lower())


def _config_paths(snapshot: Snapshot, words: Sequence[str]) -> set[str]:
    """The files read that are JSON or YAML by their name, or that a flag or a variable gives as a config."""
    given = [value for name, value in snapshot.answer("environment").items() if "CONFIG" in name]
    given += re.findall(r"""(?i)(?:--conf|config)[\w.-]{0,80}[\s="':]{1,9}@?([^\s"';]+)""", " ".join(words))
    names = {os.path.basename(path) for path in given}
    read = {exchange["of"][0] for exchange in snapshot.exchanges if exchange["ask"] == "read"}
    return {path for path in read if path.endswith((".json", ".yaml", ".yml")) or os.path.basename(path) in names}


def _without_secrets(exchange: Exchange, redactor: Redactor, *, config: bool) -> Exchange:
    clean: Exchange = map_strings(redactor.message, {name: exchange[name] for name in exchange if name != "value"})
    if "value" not in exchange:
        return clean
    value = exchange["value"]
    if config:
        text = configs.cleaned(exchange["of"][0], value, redactor)
        if text is None:
            return _withheld(clean)
        return clean | {"value": text}
    if exchange["ask"] == "read":
        source = exchange["of"][0].endswith(".py")  # a package's own code, in which a key's name is no secret
        return clean | {"value": value if source else redactor.quoted(value)}
    if exchange["ask"] == "head":
        return clean | {"value": redactor.quoted(_interpreter_lines(value))}
    if "." in exchange["ask"]:  # a plugin's own reader
        return clean | {"value": _foreign(value, redactor)}
    if isinstance(value, dict) and isinstance(value.get("err"), str):
        value = value | {"err": redactor.quoted(value["err"])}
    return clean | {"value": map_strings(redactor.message, value)}


def _interpreter_lines(head: str) -> str:
    """Of a script's start, what names its interpreter. For a long path, pip writes that on the second line."""
    lines = head.splitlines(keepends=True)
    return "".join(lines[:1] + [line for line in lines[1:2] if "'exec'" in line])


def _foreign(value: Any, redactor: Redactor, *, secret: bool = False) -> Any:
    if isinstance(value, Mapping):
        return {key: _foreign(item, redactor, secret=secret or is_secret(str(key))) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_foreign(item, redactor, secret=secret) for item in value]
    if isinstance(value, str):
        return MASK if secret and value else redactor.quoted(value)
    return value


def _manner(name: str, value: Any, env: Mapping[str, str], variables: Mapping[str, str]) -> Any:
    """A keyword argument that tells two askings apart. Only numbers are kept, and what the snapshot holds anyway."""
    variable = name.removeprefix("env.")
    if value is None or isinstance(value, bool):
        return value
    if name != variable and env.get(variable) == value:
        return variables[variable]
    if is_secret(name):
        return MASK
    number = isinstance(value, int | float) or (isinstance(value, str) and re.fullmatch(r"[\d,]{0,64}", value))
    return value if number and not re.search(r"\d{4}", value if isinstance(value, str) else "") else MASK
