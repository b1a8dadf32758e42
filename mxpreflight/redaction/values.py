"""Where a secret's value starts and ends, once its name has been met.

The texts here are *plain*: see `plain`. A command is one text, with WORD or SCRIPT in front of each word.
"""

import re
from collections.abc import Iterator

from mxpreflight.records import NamedTuple

MASK = "REDACTED"  # a plain word, so that YAML, JSON, URLs and shell scripts still parse
WORD, SCRIPT = "\x1f", "\x1e"  # both are white space to a regular expression

_LOOK_ALIKES = {
    "-": "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uff0d\u00ad",
    " ": "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff",
    '"': "\u201c\u201d\uff02",
    "'": "\u2018\u2019\uff07",
    "=": "\uff1d",
    ":": "\uff1a",
    ",": "\uff0c",
}
_PLAIN = {ord(odd): meant for meant, odds in _LOOK_ALIKES.items() for odd in odds}

# The first two are how a single quote is written inside single quotes.
_QUOTED = (
    r"""'(?:"'"|\\')'(?P<nested>[^'\n\x1e\x1f]*)'(?:"'"|\\')'"""
    r"""|[b$]?"(?![,:}\]](?:\s|$))(?P<double>(?:[^"\\\n\x1e\x1f]|\\.)*)"(?!\w)"""
    r"""|[b$]?'(?P<single>(?:[^'\n\x1e\x1f]|'')*)'(?!\w)"""
    r"""|(?P<escape>\\{1,7}")(?P<escaped>(?:[^"\n\x1e\x1f])*?)(?P=escape)"""
)
_COLLECTION = r"\[[^\[\]\x1e\x1f]*\]|\{[^{}\x1e\x1f]*\}"
_UNCLOSED = r"""(?:\\*["'](?=\w))?"""
IN_SHELL = r"""(?:[^\s"'`;&|\\]|\\[^"'\sn])*[^\s"'`;&|,)}\]\\]"""
IN_MAPPING = r"""[^\s|>{#"'\\][^\s,}"'\\]*"""
TO_LINE_END = r"[^\s|>{#][^\r\n\x1e\x1f]*"
TO_QUOTE = r"""[^\s"'\\][^\r\n\x1e\x1f"'\\]*"""
WHOLE_WORD = r"[^\x1e\x1f]+"

_GLUED_FLAG = r"--(?:[a-z]+(?:[-_][a-z]+){1,9}|port|host|model|dtype|quantization|config|tp|dp)(?:=[\w.]+)?$"
_REFERENCE = r"\\?\$(?:\{\w+(?::?\?[^}]*)?\}?|[A-Z_\d]+|[a-z_]+|\(.*)"
_NO_SECRET = r"(?:None|null|[Tt]rue|[Ff]alse|[01]),?|(?:~|\.{1,2})?(?:/[a-z\d_.-]+){2,}|[\w./-]+\.(?:pem|key|crt)"


class Extent(NamedTuple):
    """A secret's place in a text."""

    start: int
    end: int
    mask: str = MASK


def plain(text: str) -> str:
    """The text with ASCII for the dashes, quotes and spaces that pasting brings in. Every position stays."""
    return text if text.isascii() else text.translate(_PLAIN)


def looks_random(value: str) -> bool:
    """Whether a word is more like a key than like prose, a number, a path or the name of a device."""
    if len(value) < 8 or value[0] in "/.$" or not (re.search(r"\d", value) and re.search("[A-Za-z]", value)):
        return False
    if re.search(r"[\s:]|\.\d|^[A-Z\d]+_[A-Z\d_]+$", value) and not value.startswith("eyJ"):
        return False
    return value.isalnum() or len(value) >= 20 or value not in (value.lower(), value.upper())


def is_harmless(value: str) -> bool:
    """Whether a value under a secret's name is a switch, or the path of the file that holds the secret."""
    return not value.strip() or (len(value) < 4096 and re.fullmatch(_NO_SECRET, value) is not None)


def without_glued_flag(value: str) -> str:
    """A flag that was run into a value stays readable, as it is a finding of its own."""
    glued = re.search(_GLUED_FLAG, value[-100:]) if "--" in value else None
    return value.removesuffix(glued[0]) if glued else value


def value_at(text: str, start: int, bare: str, *, limit: int | None = None) -> tuple[list[Extent], int]:
    """The secrets of the value that starts here, and where it ends. `bare` is the pattern of one without quotes."""
    stop = len(text) if limit is None else start + limit
    if bare != WHOLE_WORD:
        if quoted := re.compile(_QUOTED).match(text, start, stop):
            return list(_inside(text, *quoted.span(quoted.lastgroup or 0))), quoted.end()
        if collection := re.compile(_COLLECTION).match(text, start, stop):
            return list(_members(text, start, collection.end())), collection.end()
    found = re.compile(f"({bare})" if bare == WHOLE_WORD else f"{_UNCLOSED}({bare})").match(text, start, stop)
    if not found:
        return [], start
    return list(_inside(text, *found.span(1), expands=bare != WHOLE_WORD)), found.end()


def _members(text: str, start: int, end: int) -> Iterator[Extent]:
    keyed = text[start] == "{"
    for item in re.compile(rf"""{_QUOTED}|[^\s,:\[\]{{}}]+""").finditer(text, start, end):
        if keyed and text[item.end() : item.end() + 9].lstrip().startswith(":"):
            continue
        for span in _inside(text, *item.span(item.lastgroup or 0)):
            yield span._replace(mask=f'"{MASK}"') if item[0].isdecimal() else span


def _inside(text: str, start: int, end: int, *, expands: bool = True) -> Iterator[Extent]:
    value = text[start:end]
    if is_harmless(value) or (expands and re.fullmatch(_REFERENCE, value)):
        return
    if expands and (default := re.fullmatch(r"\$\{\w+:?[-=]([^}]*)\}?", value)):
        if default[1] and not re.fullmatch(_REFERENCE, default[1]):
            yield Extent(start + default.start(1), start + default.end(1))
        return
    # A dash in front stays, since a parser takes such a word for a flag.
    kept = re.match(r"(?:Bearer|Basic) +(?=\S)|-(?!-)|", value)
    first, last = start + len(kept[0] if kept else ""), start + len(without_glued_flag(value))
    if first < last and not (first > start and expands and re.fullmatch(_REFERENCE, text[first:last])):
        yield Extent(first, last)
