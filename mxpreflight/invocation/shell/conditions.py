"""`test`, `[` and `[[`. None stands for an answer that only the shell has."""

import fnmatch
import operator
import os
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import files, scripts
from mxpreflight.invocation.process import Loose, Trail
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import patterns
from mxpreflight.invocation.shell.expansion import Expander
from mxpreflight.invocation.shell.state import Variable, join
from mxpreflight.invocation.shell.syntax import Word, literal
from mxpreflight.messages import say

ORDERS = {f"-{name}": getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
KINDS = {"-e": ("file", "folder", "device", "other"), "-f": ("file",), "-d": ("folder",)}
FILE_TESTS = (*KINDS, "-r", "-s", "-w", "-x", "-c")
LINKS = ("&&", "||", ")")


def negate(answer: bool | None) -> bool | None:
    return None if answer is None else not answer


def _either(one: bool | None, other: bool | None) -> bool | None:
    return True if one or other else None if None in (one, other) else False


def _both(one: bool | None, other: bool | None) -> bool | None:
    return negate(_either(negate(one), negate(other)))


def _has_text(text: str) -> bool | None:
    return True if text.strip(COMPUTED) else None if text else False


def single_brackets(trail: Trail, words: Sequence[str], cwd: str, dialect: str) -> bool | None:
    if any(isinstance(word, Loose) for word in words):
        if trail.waiting and set(words) & set(FILE_TESTS):
            trail.doubt(say("the command waits for a file first"), "files")
        return None
    match words:
        case []:
            return False
        case [text]:
            return _has_text(text)
        case [left, "=" | "==" | "!=" as sign, right] if sign != "==" or dialect == "bash":
            return None if COMPUTED in left + right else (left == right) == (sign != "!=")
        case [left, sign, right] if sign in ORDERS:
            if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text) for text in (left, right)):
                return bool(ORDERS[sign](int(left), int(right)))
            return None
        case ["!", *rest] if len(rest) <= 3:
            return negate(single_brackets(trail, rest, cwd, dialect))
        case ["-z" | "-n" as sign, text]:
            return _has_text(text) if sign == "-n" else negate(_has_text(text))
        case [sign, path] if sign in FILE_TESTS:
            return _file_test(trail, sign, os.path.join(cwd, path)) if path else False
        case [_, _, _, _, _, *_] if len(words) < 32 and not {"(", "!"} & set(words):
            for link, combine in (("-o", _either), ("-a", _both)):
                if link in words[2:-2]:
                    at = words.index(link, 2)
                    one, other = (single_brackets(trail, part, cwd, dialect) for part in (words[:at], words[at + 1 :]))
                    return None if None in (one, other) else combine(one, other)  # a bad half fails the whole
    return None


def _file_test(trail: Trail, sign: str, path: str) -> bool | None:
    if trail.waiting:
        trail.doubt(say("the command waits for a file first"), "files")
        return None
    kind = trail.kind(path)
    if kind == "unknown":
        return None
    if kind is None or sign in KINDS:
        return kind in KINDS.get(sign, ())
    try:
        if sign == "-x" and kind == "file":
            return trail.host.ask(files.executable, path) or None
        if sign == "-r":
            return bool(trail.host.ask(scripts.readable, path)) or None
    except (Unknown, OSError):
        pass
    return None


def double_brackets(expander: Expander, words: Sequence[Word]) -> bool | None:
    """A part that the shell would pass over is not expanded, as it may hold a variable that is not set."""
    rest = list(words)
    try:
        answer = _Brackets(expander, rest).links("||", reached=True)
    except IndexError:
        return None
    return None if rest else answer


class _Brackets:
    """Takes words from the front of a list. Raises IndexError where they end too early."""

    def __init__(self, expander: Expander, words: list[Word]) -> None:
        self.expander, self.words = expander, words

    def _take(self, sign: str) -> bool:
        return bool(self.words and literal(self.words[0]) == sign and self.words.pop(0))

    def links(self, sign: str, reached: bool) -> bool | None:
        settles = sign == "||"
        answer = self.links("&&", reached) if settles else self._term(reached)
        while self._take(sign):
            before, needed = self.expander.state, reached and answer is not settles
            if answer is None:  # so the rest may never be expanded
                self.expander.state = before._replace(options=before.options - {"nounset"})
            further = self.links("&&", needed) if settles else self._term(needed)
            if answer is None:
                self.expander.state = join(before, self.expander.state._replace(options=before.options)) or before
            answer = _either(answer, further) if settles else _both(answer, further)
        return answer

    def _term(self, reached: bool) -> bool | None:
        if self._take("!"):
            return negate(self._term(reached))
        if self._take("("):
            answer = self.links("||", reached)
            return answer if self._take(")") else None
        words = [self.words.pop(0)]
        while self.words and literal(self.words[0]) not in LINKS:
            words.append(self.words.pop(0))
        return self._comparison(words) if reached else None

    def _comparison(self, words: Sequence[Word]) -> bool | None:
        expander = self.expander
        sign = literal(words[1]) if len(words) == 3 else None
        if sign in ("=", "==", "!="):
            answer = matches(expander, expander.text(words[0]), words[2:])
            return negate(answer) if sign == "!=" else answer
        if sign == "=~":
            return self._search(expander.text(words[0]), expander.regex(words[2]))
        if sign and sign in ORDERS:
            left, right = expander.number(words[0]), expander.number(words[2])
            return None if left is None or right is None else bool(ORDERS[sign](left, right))
        texts = [expander.text(word) for word in words]
        if len(words) == 2 and texts[0] == "-v" and texts[1].isidentifier():
            value = expander.state.value(texts[1])
            return None if value == COMPUTED else value is not None
        if len(words) == 1 or (len(words) == 2 and literal(words[0])):
            return single_brackets(expander.trail, texts, expander.state.cwd, expander.dialect)
        return None

    def _search(self, text: str, pattern: str) -> bool | None:
        compiled = None if COMPUTED in text + pattern or not text.isascii() else patterns.regex(pattern, len(text))
        match = compiled and compiled.search(text)
        groups: dict[str, str] | None = None
        # POSIX takes the longest of several alternatives, and Python the first.
        if compiled and not (match and "|" in pattern):
            groups = {str(number): match[number] or "" for number in range(compiled.groups + 1)} if match else {}
        self.expander.state = self.expander.state.put("BASH_REMATCH", Variable().holding(groups))
        return bool(match) if compiled else None


def matches(expander: Expander, text: str, words: Sequence[Word]) -> bool | None:
    """Whether any of these patterns matches."""
    choices = [expander.pattern(word) for word in words]
    if "*" in choices:
        return True
    if COMPUTED in text:
        return None
    if any(pattern is not None and fnmatch.fnmatchcase(text, pattern) for pattern in choices):
        return True
    return None if None in choices else False
