"""Whole sentences with named values, in English, that can be had in another language when they are shown.

A template is one of `str.format`, with these formats besides:

    {free:size}              748 GiB
    {cards:list}             0, 1, 2 and 5 more; `{cards:list 3}` sets how many are shown
    {parts:join ; }          all of them, with that between
    {path:shell}             quoted, so that it can be pasted
    {cards:count}            how many
    {cards:plural card}      1 card, 8 cards
    {cards:choose has|have}  the first for one, else the second

The last three take a number or a collection.
"""

import functools
import os
import re
import shlex
import string
from collections.abc import Callable, Iterable, Iterator, Mapping, Sized
from typing import Any

ENGLISH = "en"
LANGUAGES = (ENGLISH, "zh")
CATALOGUES = os.path.join(os.path.dirname(__file__), "locale")


class Message(str):
    """English text that knows its translations. Whatever a string operation makes of it is plain English."""

    __slots__ = ("in_language",)
    in_language: Callable[[str], str]

    def __new__(cls, english: str, in_language: Callable[[str], str]) -> "Message":
        message = super().__new__(cls, english)
        message.in_language = in_language
        return message

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the translations

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (super().__str__(),)


def say(template: str, /, **values: Any) -> str:
    """A sentence for people, with each value in the place of its name. With no values, braces are only braces."""
    if values:
        return fill(template, values)
    return Message(template, lambda language: _catalogue(language)(template))


def fill(template: str, values: Mapping[str, Any]) -> str:
    """`say`, for a template that need not have a place for any value."""
    kept = {name: tuple(value) if isinstance(value, Iterator) else value for name, value in values.items()}
    return Message(
        _filled(template, kept, ENGLISH), lambda language: _filled(_catalogue(language)(template), kept, language)
    )


def translated(text: str, language: str) -> str:
    """Text that is not ours stays as it is."""
    return text.in_language(language) if language != ENGLISH and isinstance(text, Message) else text


def in_every_language(change: Callable[[str], str], text: str) -> str:
    """The text, changed in a way that does not depend on its words."""
    if isinstance(text, Message):
        return Message(change(text), lambda language: change(translated(text, language)))
    return change(text)


def size(count: float) -> str:
    """A byte count in binary units, to about three figures."""
    if count == float("inf"):
        return say("unlimited")
    # GiB lasts into the thousands, because pools and hosts are compared in it.
    for name, power, least in (("TiB", 40, 10), ("GiB", 30, 1), ("MiB", 20, 1), ("KiB", 10, 1)):
        if (value := count / (1 << power)) >= least:
            return f"{value:.{0 if value >= 100 else 1}f}".removesuffix(".0") + f" {name}"
    return f"{count:.0f} B"


def plural(count: int, noun: str) -> str:
    """`1 card`, `8 cards`, in English alone."""
    return f"{count} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def listed(items: Iterable[object], most: int = 8) -> str:
    """`a, b, c and 5 more`."""
    names = list(items)
    if len(names) > most:
        return say("{names:join , } and {count} more", names=names[:most], count=len(names) - most)
    return say("{names:join , }", names=names)


def outline(template: str) -> str:
    """The sentence with each value's name in its place, for the catalogue."""
    return Message(_outlined(template), lambda language: _outlined(_catalogue(language)(template)))


@functools.cache
def _catalogue(language: str) -> Callable[[str], str]:
    import gettext

    look_up = gettext.translation("mxpreflight", CATALOGUES, [language]).gettext
    return lambda template: template and look_up(template)  # the empty text is the key of the file's header


_FORMATTER = string.Formatter()


def _filled(template: str, values: Mapping[str, Any], language: str) -> str:
    text, after_words = "", False
    for literal, name, spec, conversion in _FORMATTER.parse(template):
        text = _continued(text, literal) if after_words else text + literal
        after_words = False
        if name is not None:
            value = _FORMATTER.convert_field(_FORMATTER.get_field(name, (), values)[0], conversion)
            shown = _formatted(value, spec or "")
            after_words = language != ENGLISH and isinstance(shown, Message)
            text = _continued(text, translated(shown, language)) if after_words else text + shown
    return text


def _continued(text: str, more: str) -> str:
    """A Chinese template has spaces around a value, which are for Latin letters. Between Chinese words they go."""
    wide = "[\u3000-\u9fff\uff00-\uffef]"
    if re.fullmatch(f"{wide} {wide}", text[-2:] + more[:1]):
        return text[:-1] + more
    return text + more[1:] if re.fullmatch(f"{wide} {wide}", text[-1:] + more[:2]) else text + more


def _formatted(value: Any, spec: str) -> str:
    style, _, argument = spec.partition(" ")
    if style == "size":
        return size(value)
    if style == "list":
        return listed(value, int(argument or 8))
    if style == "join":
        parts = [str(each) for each in value]
        return Message(argument.join(parts), lambda language: argument.join(translated(it, language) for it in parts))
    if style == "shell":
        return shlex.quote(str(value))
    if style == "count":
        return str(_count(value))
    if style == "plural":
        return plural(_count(value), argument)  # verbatim
    if style == "choose":
        one, _, several = argument.partition("|")
        return one if _count(value) == 1 else several
    return format(value, spec) if spec else str(value)


def _count(value: Any) -> int:
    return len(value) if isinstance(value, Sized) else int(value)


def _outlined(template: str) -> str:
    text = ""
    for literal, name, spec, _ in _FORMATTER.parse(template):
        style, _, argument = (spec or "").partition(" ")
        text += literal
        if style == "choose":
            text += argument.partition("|")[2]
        elif style == "plural":
            text += plural(2, argument).replace("2", "N", 1)  # verbatim
        elif name:
            text += "N" if style == "count" else name.upper()
    return text
