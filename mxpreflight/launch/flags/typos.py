"""Recognising a flag through slips of typing and pasting."""

import re
from collections.abc import Sequence

from mxpreflight.launch.flags.reading import Reading
from mxpreflight.launch.flags.table import Flag
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.redaction.names import SECRET_FLAGS
from mxpreflight.trouble import Trouble

DASHES = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212\uff0d"
QUOTES = "\u2018\u2019\u201c\u201d"
SPACES = "\u00a0\u2002\u2003\u2007\u2009\u200b\u202f\u2060\u3000\ufeff"
PLAIN = str.maketrans(DASHES + SPACES + "\r\t\n", "-" * len(DASHES) + " " * (len(SPACES) + 3), QUOTES)
MANGLINGS = {
    "dash": say("holds a typographic dash ({character})"),
    "quote": say("holds a typographic quote ({character})"),
    "space": say("holds a typographic space ({character})"),
    "return": say("holds a carriage return"),
    "indent": say("starts with a space or backslash"),
    "joined": say("is one argument together with what follows it"),
}


class Mangling(NamedTuple):
    """What a word picked up on its way from a document or a script."""

    kind: str  # of MANGLINGS
    character: str = ""  # such as U+2013

    def of(self, trouble: Trouble) -> Trouble:
        """The trouble, with this as its cause."""
        return trouble.but(remedy=self.kind, mangling=say(MANGLINGS[self.kind], character=self.character))


def mangling_in(text: str) -> Mangling | None:
    for characters, kind in ((DASHES, "dash"), (QUOTES, "quote"), (SPACES, "space")):
        if odd := next((character for character in text if character in characters), None):
            return Mangling(kind, f"U+{ord(odd):04X}")
    if "\r" in text:
        return Mangling("return")
    if text != text.lstrip(" \\\t\n"):
        return Mangling("indent")
    if re.match(r"-[\w.-]+\s", text):
        return Mangling("joined")
    return None


def nearest(text: str, names: Sequence[str], cutoff: float) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(text[:80], names, 1, cutoff)), None)


def resembles_secret_flag(text: str) -> bool:
    """Whether a word that is no flag of the table may be a slip for one that takes a secret."""
    name = re.split(r"[ =]", text[:200].translate(PLAIN).strip("- \\"))[0].replace("_", "-").lower()
    return is_secret(f"--{name}") or nearest(name, SECRET_FLAGS, 0.7) is not None


def known_flag(reading: Reading, text: str) -> Flag | None:
    """The flag that a text starts with, whatever its dashes."""
    name = re.split(r"[ =.]", text.strip(" \\"), maxsplit=1)[0].replace("_", "-")
    if not name.startswith("-"):
        return None
    grammar, bare = reading.grammar, name.lstrip("-")
    if option := grammar.exact(f"--{bare}") or grammar.exact(f"-{bare}"):
        return option
    prefixed = grammar.starting(f"--{bare}") if len(bare) > 1 else []
    return prefixed[0] if len(prefixed) == 1 else None


def is_mangled_flag(reading: Reading, text: str) -> bool:
    return _mangled_flag(reading, text) is not None


def _mangled_flag(reading: Reading, text: str) -> tuple[Mangling, str, Flag | None] | None:
    """The cause, the flag as it can be shown, and its row where the table has one."""
    mangling = mangling_in(text.partition("=")[0] if text.startswith("-") else text)
    if not mangling:
        return None
    plain = text.translate(PLAIN)
    if option := known_flag(reading, plain):
        return mangling, option.spelling, option
    if text[0] in DASHES and resembles_secret_flag(text):
        return mangling, reading.shown("--" + plain.lstrip("- ")), None
    return None


def mangled_flag(reading: Reading, text: str, trouble: Trouble) -> Trouble | None:
    """If the word is a flag that the parser does not see as one: the trouble, with that flag and the cause.

    The flag's setting is not certain from then on.
    """
    found = _mangled_flag(reading, text)
    if not found:
        return None
    mangling, flag, option = found
    if option:
        reading.unsure[option.name] = say("`{flag}` is mistyped", flag=flag)
    return mangling.of(trouble.but(subject=flag))


def glued_flag(reading: Reading, text: str) -> str | None:
    """A whole flag that ends a value, or that an odd space joined to it."""
    if " " in text or "models--" in text:  # a sentence, or a folder of the Hugging Face cache
        return None
    for found in re.finditer(r"(?<=[^-])--[a-z][\w-]*(?==|$|[^ -~])", text[-400:], re.ASCII):
        if found[0].replace("_", "-") in reading.grammar.spellings:
            return found[0]
    return None
