"""A JSON report in another language keeps its English beside each text, so that reports compare in any language."""

from collections.abc import Iterable, Mapping
from typing import Any

from mxpreflight.messages import ENGLISH, Message, translated

OF_A_FINDING = ("message", "fix", "doubt")
OF_A_REPORT = ("coverage_reason",)


def written(entry: dict[str, Any], names: Iterable[str], language: str) -> dict[str, Any]:
    english = {name: entry[name] for name in names if entry.get(name)}
    if language == ENGLISH or not english:
        return entry
    return entry | {name: translated(text, language) for name, text in english.items()} | {"english": english}


def read(entry: Mapping[str, Any], names: Iterable[str], language: str) -> Mapping[str, Any]:
    """The entry with those texts as Messages again. Raises KeyError with the name of one that lacks its English."""
    if language == ENGLISH:
        return entry
    return {**entry, **{name: _message(entry, name, language) for name in names if entry.get(name)}}


def _message(entry: Mapping[str, Any], name: str, language: str) -> str:
    own, originals = entry[name], entry.get("english")
    english = originals.get(name) if isinstance(originals, dict) else None
    if not (english and isinstance(english, str) and isinstance(own, str)):
        raise KeyError(name)
    return Message(english, lambda wanted: own if wanted == language else english)
