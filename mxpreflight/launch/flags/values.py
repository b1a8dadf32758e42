"""From a flag's text to its value, as the engines' converters do it."""

import re
from collections.abc import Callable
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.documents import load_json
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

JSON_KINDS = ("json", "json-or-text", "object", "object-with-sizes")
NUMBER_KINDS = ("int", "float", "size", "si-size", "size-or-auto")


def parse_size(text: str) -> int:
    """vLLM's numbers: `k m g t` are powers of 1000, and `K M G T` of 1024, which take no fraction."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)([kmgtKMGT])", text.strip())
    if not match:
        return int(text)
    power = "kmgt".index(match[2].lower()) + 1
    try:
        return int(float(match[1]) * 1000**power) if match[2].islower() else int(match[1]) << 10 * power
    except OverflowError:
        raise ValueError("too large") from None  # verbatim


def _parse_si_size(text: str) -> int:
    """SGLang's numbers: `k M G T` are powers of 1000, and `Ki Mi Gi Ti` of 1024, which take no fraction."""
    match = re.fullmatch(r"(\d+)(?:\.(\d+))?([kMGT]|[KMGT]i)", text.strip())
    if not match:
        return int(text)
    whole, fraction, suffix = match.groups("")
    if fraction and suffix.endswith("i"):
        raise ValueError("a fraction with a binary suffix")  # verbatim
    unit = (1024 if suffix.endswith("i") else 1000) ** ("kmgt".index(suffix[0].lower()) + 1)
    return int(int(whole + fraction) * unit // 10 ** len(fraction))


def convert(kind: str, text: str, where: str) -> Any:
    """Raises ValueError for a bad number, Rejected for bad JSON, and Unknown for what we cannot read."""
    if COMPUTED in text:
        raise Unknown(say("only the shell can compute {where}", where=where))
    if kind.endswith("?") and text in ("", "None"):
        return None
    kind = kind.rstrip("?")
    if kind == "size-or-auto" and text.strip().lower() == "auto":
        return -1
    if kind in NUMBER_KINDS:
        parsers: dict[str, Callable[[str], float]] = {"int": int, "float": float, "si-size": _parse_si_size}
        return parsers.get(kind, parse_size)(text)
    if kind not in JSON_KINDS or (kind == "json-or-text" and not _in_braces(text)):
        return text
    document = load_json(_expand_sizes(text) if kind == "object-with-sizes" else text, where)
    if kind.startswith("object") and not isinstance(document, dict):
        raise Rejected(Trouble("not-an-object", where=where))
    return document


def _in_braces(text: str) -> bool:
    return text.lstrip().startswith("{") and text.rstrip().endswith("}")


def _expand_sizes(text: str) -> str:
    """Write out each `80g` that stands outside a string."""

    def expand(match: re.Match[str]) -> str:
        try:
            return str(parse_size(match[0]))
        except ValueError:
            return match[0]

    return re.sub(r'"(?:[^"\\]|\\.)*"?|\b\d{1,30}(?:\.\d{1,30})?[kmgtKMGT]\b', expand, text)
