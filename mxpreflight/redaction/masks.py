"""A snapshot's mask as a replay reads it: an unknown, which costs only what asks for the value."""

from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.messages import say
from mxpreflight.redaction.values import MASK

HIDDEN = "\0" + MASK  # the NUL is the invocation's COMPUTED
HIDDEN_IN_QUOTES = "\\u0000" + MASK  # the same inside a string of JSON or YAML


class _PartlyHidden(dict[Any, Any]):
    def __getitem__(self, key: Any) -> Any:
        value = super().__getitem__(key)
        texts = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, str)]
        if any(HIDDEN in text for text in texts):
            raise Unknown(say("the snapshot does not hold the value of {key}", key=key))
        if any("\0" in text for text in texts):  # in a file that the launch's script writes
            raise Unknown(say("only the shell can compute {key}", key=key))
        return value

    def get(self, key: Any, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


def guarded(document: Any, text: str) -> Any:
    """The document that was parsed from `text`. To look up a value that is hidden raises Unknown."""
    return _guarded(document) if "\\u0000" in text else document


def _guarded(value: Any) -> Any:
    if isinstance(value, dict):
        return _PartlyHidden({key: _guarded(item) for key, item in value.items()})
    return [_guarded(item) for item in value] if isinstance(value, list) else value


def revealed(text: str) -> str:
    """A replay shows a mask as the live run did."""
    return text.replace(HIDDEN, MASK).replace(HIDDEN_IN_QUOTES, MASK) if MASK in text else text
