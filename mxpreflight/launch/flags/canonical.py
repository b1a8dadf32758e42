"""One form for each value, so that two launches can be compared."""

import json
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags.reading import Given
from mxpreflight.launch.flags.typos import PLAIN
from mxpreflight.launch.flags.values import convert
from mxpreflight.redaction import is_secret
from mxpreflight.trouble import Rejected


def setting(given: Given) -> list[str | None]:
    option = given.option
    if not option.takes:
        return [_written(True if option.kind is None else option.kind)]
    if not given.texts and option.takes == "?":
        return ["true"]
    return _values(option.kind, given.texts)


def unlisted(texts: Sequence[str]) -> list[str | None]:
    return _values("json-or-text", texts) or ["true"]


def _values(kind: str, texts: Sequence[str]) -> list[str | None]:
    values: list[str | None] = []
    hidden = False
    for text in texts:
        hidden = hidden or _swallowed_secret_flag(text)
        values.append(None if hidden or COMPUTED in text else _value(kind, text))
    return values


def _swallowed_secret_flag(text: str) -> bool:
    """A mistyped or glued `--api-key` becomes a value of the flag before it, and so does the key."""
    plain = text[:400].translate(PLAIN).strip(" \\")
    return any(is_secret(flag) for flag in re.findall(r"(?:^-|--)[A-Za-z][\w-]*(?=$|[ =])", plain))


def _value(kind: str, text: str) -> str:
    try:
        return _written(convert(kind, text, where=""))
    except (ValueError, Rejected, Unknown):
        return text


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
