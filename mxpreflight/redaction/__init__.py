"""Keeping secrets out of everything that we write.

Secrets are found by the name that they are given under, and by their shape. Those of the environment and the command
line are also removed wherever else they turn up. Every repeat in a pattern is bounded or cannot restart, so the time
is linear in the text.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from mxpreflight.messages import Message, translated
from mxpreflight.redaction import named, unnamed
from mxpreflight.redaction.masks import revealed
from mxpreflight.redaction.names import is_secret
from mxpreflight.redaction.values import (
    MASK,
    SCRIPT,
    WORD,
    Extent,
    is_harmless,
    looks_random,
    plain,
    without_glued_flag,
)

__all__ = ["MASK", "Redactor", "is_secret", "map_strings"]

MOST_KNOWN = 256
RECOGNISABLE = 20  # the start of a long secret, by which it is known where a message cuts it short


class Redactor:
    """Knows the secrets of an environment and of some commands."""

    def __init__(self, env: Mapping[str, str] | None = None, *commands: Sequence[str]) -> None:
        self._known: set[str] = set()
        self._distinctive: list[str] = []
        self._cleaned: dict[tuple[str, bool], tuple[str, dict[str, str]]] = {}  # a report repeats itself
        found: list[str] = []
        for words in commands:
            found += self._secrets_in(_joined(words))
        for name, value in (env or {}).items():
            if is_secret(name) and not is_harmless(value):
                found += [value, *filter(looks_random, re.split(r"[\s,;]+", value)[:64])]
            elif any(sign in value for sign in ("@", '"', "--", "?")):
                found += self._secrets_in(value)
        self._add(found)

    def learn(self, text: str) -> None:
        """Take note of the keys that someone else's text names, to know them where they stand alone."""
        self._add(filter(looks_random, self._secrets_in(text)))

    def message(self, text: str) -> str:
        """Our own prose, or a whole output. JSON stays JSON."""
        return self._clean(text, prose=True)

    def quoted(self, text: str) -> str:
        """Someone else's text: a script, a config file or a line of a log."""
        return self._clean(text, prose=False)

    def command(self, words: Sequence[str]) -> list[str]:
        words = [revealed(word) for word in words]
        text = _joined(words)
        spans = self._spans(text, prose=False)
        cleaned, start = [], 1
        for word in words:
            end, own = start + len(word), []
            while spans and spans[-1].start < end:
                span = spans.pop()
                own.append(Extent(max(0, span.start - start), min(span.end, end) - start, span.mask))
                if span.end > end + 1:
                    spans.append(span._replace(start=end + 1))
            cleaned.append(_masked(word, own))
            start = end + 1
        return cleaned

    def variables(self, env: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
        return {name: self._value(name, env[name]) for name in names}

    def settings(self, settings: Mapping[str, Sequence[str | None]]) -> dict[str, list[str | None]]:
        """A launch's values, by the name of their flag."""
        self._add(value for name in settings if is_secret(f"--{name}") for value in settings[name] if value)
        return {
            name: [value and self._value(f"--{name}", value) for value in values] for name, values in settings.items()
        }

    def _value(self, name: str, value: str) -> str:
        if (is_secret(name) and not is_harmless(value)) or (value in self._known and len(value) > 2):
            return MASK
        # Here, unlike in a text, even a quote can be part of a URL's password.
        return self.quoted(re.sub(r"^(\w{1,20}://)[^/\s]*@", rf"\1{MASK}@", value))

    def _secrets_in(self, text: str) -> list[str]:
        found = [text[span.start : span.end] for span in _found(plain(text), prose=False, known=set())]
        # The password of `user:password` may turn up alone.
        return found + [value.partition(":")[2] for value in found if ":" in value]

    def _add(self, secrets: Iterable[str]) -> None:
        for secret in secrets:
            value = without_glued_flag(secret.strip())
            if not is_harmless(value) and MASK not in value and len(self._known) < MOST_KNOWN:
                self._known.add(value)
        # A message may show a value as JSON or Python would write it.
        forms = {form for value in self._known for form in (value, json.dumps(value)[1:-1], ascii(value)[1:-1])}
        self._distinctive = sorted(filter(_is_distinctive, forms))
        self._cleaned = {}

    def _clean(self, text: str, *, prose: bool) -> str:
        if (text, prose) not in self._cleaned:
            self._cleaned[text, prose] = self._without_secrets(revealed(text), prose=prose)
        cleaned, masks = self._cleaned[text, prose]
        if cleaned == text:
            return text
        if isinstance(text, Message):
            return Message(cleaned, lambda language: _masked_alike(translated(text, language), masks) or cleaned)
        return cleaned

    def _without_secrets(self, text: str, *, prose: bool) -> tuple[str, dict[str, str]]:
        """The text, and the mask of each secret that it held."""
        masks: dict[str, str] = {}
        for _ in range(4):  # what is left around a mask can read as a further secret
            spans = self._spans(text, prose=prose)
            cleaned = _masked(text, reversed(spans)) if spans else text
            if cleaned == text:
                break
            masks |= {text[span.start : span.end]: span.mask for span in spans if span.start < span.end}
            text = cleaned
        return text, masks

    def _spans(self, text: str, *, prose: bool) -> list[Extent]:
        """Every secret, last first, with those that overlap made one."""
        merged: list[Extent] = []
        for span in sorted([*self._known_spans(text), *_found(plain(text), prose=prose, known=self._known)]):
            if merged and span.start < merged[-1].end:
                mask = max(merged[-1].mask, span.mask, key=len)
                merged[-1] = Extent(merged[-1].start, max(merged[-1].end, span.end), mask)
            else:
                merged.append(span)
        return merged[::-1]

    def _known_spans(self, text: str) -> Iterator[Extent]:
        for value in self._distinctive:
            sign = value[:RECOGNISABLE] if looks_random(value) and "/" not in value else value
            end = 0
            while (start := text.find(sign, end)) >= 0:
                end = start + len(sign)
                while end - start < len(value) and text[end : end + 1] == value[end - start]:
                    end += 1
                inside_a_word = text[start - 1 : start].isalnum() or text[end : end + 1].isalnum()
                if looks_random(value) or not inside_a_word:
                    yield Extent(start, end)


def _found(text: str, *, prose: bool, known: set[str]) -> Iterator[Extent]:
    yield from named.spans(text, prose=prose, known=known)
    if unnamed.has_sign(text):
        yield from unnamed.by_shape(text)
        yield from unnamed.by_tool(text)
    if not prose:
        yield from unnamed.by_line(text)


def _is_distinctive(value: str) -> bool:
    """A short or plain word, such as `lmcache`, is removed only where it is named, as it has other meanings."""
    return len(value) >= (10 if value.isalpha() or value.isdigit() else 6)


def _joined(words: Sequence[str]) -> str:
    """A command as one text. A word that is itself a command is marked, so that it is read as a script."""
    pieces = []
    for position, word in enumerate(words):
        before = words[max(0, position - 2) : position]
        after_shell = any(re.fullmatch(r"-[a-z]*[cS]", earlier) for earlier in before)
        script = " " in word and (after_shell or re.match(r"\w+=\S+ .*(?: --| serve )", word[:4096]))
        pieces += [SCRIPT if script else WORD, word.replace(WORD, " ").replace(SCRIPT, " ")]
    return "".join(pieces)


def _masked(text: str, spans: Iterable[Extent]) -> str:
    pieces, done = [], 0
    for span in spans:
        if span.start < span.end:
            pieces += [text[done : span.start], span.mask]
            done = span.end
    return revealed("".join([*pieces, text[done:]]))  # a mask after a computed part reads as a snapshot's


def _masked_alike(translation: str, masks: Mapping[str, str]) -> str | None:
    """Secrets are found in the English, for which the patterns are made. None where one is not found again."""
    translation = revealed(translation)
    # In the English, a secret may have run into the sentence's own punctuation.
    own = {secret if secret in translation else secret.rstrip(":;,."): mask for secret, mask in masks.items()}
    if not all(secret and secret in translation for secret in own):
        return None
    for secret in sorted(own, key=len, reverse=True):
        translation = translation.replace(secret, own[secret])
    return revealed(translation)


def map_strings(change: Callable[[str], str], value: Any) -> Any:
    """A JSON value with every string in it changed. Keys stay."""
    if isinstance(value, str):
        return change(value)
    if value is None or isinstance(value, int | float):  # asking whether it is a Mapping is slow
        return value
    if isinstance(value, Mapping):
        return {key: map_strings(change, item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(change, item) for item in value]
    return value
