"""A launch as settings that can be held against another node's, whatever their order and spelling."""

import contextlib
import functools
import json
import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mxpreflight.messages import say

SERVER = say("server")
SIZES = {"tp": "tp", "pp": "pp", "dp": "dp", "nodes": say("number of nodes")}
# The report states these as the engine understands them.
UNDERSTOOD = r"-(tp|pp|dp|n)|--(model|model-path|nnodes|(tp|pp|dp)(-size)?|(tensor|pipeline|data)-parallel-size)"
# Each node or replica has its own.
OWN_FLAG = (
    r"-(r|dp[anrlp]|asc)|--(headless|host|uds|api-server-count|data-parallel-size-local|base-gpu-id|device-ids"
    r"|((.*-)?(rank|port|ports))|(master|dist-init|nccl-init)-addr|data-parallel-address)"
)
OWN_KEY = r"(.*[._-])?((engine|instance)[_-]id|rank|ports?|ip)"
# Only the node that serves the API needs these.
FRONT_END = (
    *("--served-model-name", "--api-key", "--chat-template", "--enable-auto-tool-choice", "--tool-call-parser"),
    *("--reasoning-parser", "--root-path", "--ssl-keyfile", "--ssl-certfile", "--uvicorn-log-level"),
    *("--allowed-origins", "--enable-log-requests", "--disable-log-requests", "--disable-uvicorn-access-log"),
)


Settings = tuple[tuple[str, str | None], ...]  # None: it is not compared on this node


def as_understood(launch: Mapping[str, Any]) -> Settings:
    """From the settings that a report carries."""
    given = launch["settings"]
    found = _outline(launch, headless=given.get("headless") == ["true"])
    for name, values in given.items():
        if None in values:
            found.update((flag, None) for flag, _ in _setting(f"--{name}", ()))
        else:
            found.update(_setting(f"--{name}", tuple(values)))
    return tuple(found.items())


def as_typed(words: Sequence[str], launch: Mapping[str, Any]) -> Settings:
    """From the command, for one that is no server and for a report without settings. Aliases are not seen through."""
    engine = launch.get("engine")
    found = _outline(launch, headless="--headless" in words) if engine else {SERVER: os.path.basename(words[0])}
    for flag, values in _flags(_own_words(words, engine), launch.get("model")).items():
        found.update(_setting(flag, tuple(values)))
    return tuple(found.items())


def _outline(launch: Mapping[str, Any], *, headless: bool) -> dict[str, str | None]:
    model = launch.get("model")
    found = {SERVER: str(launch["engine"]), say("model"): str(model).rstrip("/") if model else None}
    found |= {name: str(launch[key]) if key in launch else None for key, name in SIZES.items()}
    if launch.get("nnodes", launch.get("nodes")) != launch.get("nodes"):
        found[SIZES["nodes"]] = None  # an estimate, where data-parallel engines are spread
    if launch.get("node_rank") or headless or not launch.get("rank_known", True):
        found |= dict.fromkeys(FRONT_END)
    return found


def _own_words(words: Sequence[str], engine: str | None) -> Sequence[str]:
    """The words after the server's name, which may stand inside a script given to a shell."""
    for position, word in enumerate(words if engine else ()):
        if word.rpartition("/")[2].partition(".")[0] == engine and " " not in word:
            return words[position + 1 :]
        if position and " " in word and f"{engine}" in word and re.fullmatch(r"-[a-z]*c", words[position - 1]):
            with contextlib.suppress(ValueError):
                return _own_words(_script_words(word), engine)
    return words[1:]


@functools.lru_cache(maxsize=64)
def _script_words(script: str) -> list[str]:
    return shlex.split(script.replace("\\\n", ""), comments=True)


def _flags(words: Sequence[str], model: str | None) -> dict[str, list[str]]:
    flags: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if word in ("&&", "||", "|", ";", "&") or word.startswith((">", "2>", "&>")):
            break
        if word.startswith("-") and word.lstrip("-")[:1].isalpha():
            name, equals, value = word.partition("=")
            values = flags[name.replace("_", "-")] = [value] if equals else []
        elif word != model:
            values.append(word)
    return flags


@functools.lru_cache(maxsize=1024)
def _setting(flag: str, values: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    if re.fullmatch(f"{UNDERSTOOD}|{OWN_FLAG}", flag) or ("." in flag and re.fullmatch(OWN_KEY, flag)):
        return ()
    if len(values) == 1 and values[0].startswith("{"):
        with contextlib.suppress(ValueError, RecursionError):
            return tuple(_keys(flag, json.loads(values[0])))
    return ((flag, " ".join(values) if values else say("given")),)


def _keys(path: str, value: Any) -> Iterator[tuple[str, str]]:
    if not isinstance(value, dict):
        yield path, value if isinstance(value, str) else json.dumps(value)
        return
    for key, item in value.items():
        if not re.fullmatch(OWN_KEY, key):
            yield from _keys(f"{path}.{key}", item)
