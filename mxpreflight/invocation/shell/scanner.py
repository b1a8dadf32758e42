"""Reading a script's words: quotes, escapes, parameters and substitutions."""

import abc
import contextlib
import re
from collections.abc import Iterator

from mxpreflight.invocation.process import MAX_NESTING, Unreadable
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell.syntax import (
    Arithmetic,
    Assignment,
    BadSyntax,
    Computed,
    Dialect,
    Node,
    Parameter,
    Part,
    Text,
    Word,
)
from mxpreflight.messages import say

NAME = r"[A-Za-z_][A-Za-z0-9_]*"
WORD_ENDS = " \t\n;&|<>()"
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", "'": "'", '"': '"'}

Parts = list[Part]


class Scanner(abc.ABC):
    def __init__(self, text: str, dialect: Dialect, nesting: int = 0) -> None:
        self.text, self.dialect, self.nesting = text, dialect, nesting
        self.extended = dialect != "dash"
        self.at = 0

    @abc.abstractmethod
    def substitution(self) -> Node:
        """The commands after `$(`, up to and past the closing bracket."""

    @abc.abstractmethod
    def backticks(self, text: str) -> Node:
        """The commands in this text."""

    @abc.abstractmethod
    def expanded(self, text: str) -> Word:
        """This text, read as a here-document."""

    def sees(self, pattern: str) -> re.Match[str] | None:
        return re.compile(pattern, re.DOTALL).match(self.text, self.at)

    def take(self, pattern: str) -> re.Match[str] | None:
        if match := self.sees(pattern):
            self.at = match.end()
        return match

    def error(self, what: str, at: int | None = None) -> BadSyntax:
        line = self.text.count("\n", 0, self.at if at is None else at) + 1
        return BadSyntax(what, line)

    @contextlib.contextmanager
    def nested(self) -> Iterator[None]:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise Unreadable(say("it is nested more than {most} deep", most=MAX_NESTING))
        yield
        self.nesting -= 1

    def word(self) -> Word:
        """The word that starts here; empty at an operator or the end."""
        if self.extended and (pipe := self.take(r"([<>])\(")):
            return (Computed(True, self.substitution(), pipe=pipe[1]),)
        return self._parts(WORD_ENDS, quoted=False)

    def regex(self) -> Word:
        """The word after `=~`, which may hold brackets and bars."""
        parts: Parts = []
        depth = 0
        while True:
            parts += self._parts(WORD_ENDS, quoted=False)
            if not (sign := self.take(r"[ ;&|<>()]" if depth else r"[(|]")):
                return tuple(parts)
            depth += {"(": 1, ")": -1}.get(sign[0], 0)
            parts.append(Text(sign[0]))

    def _parts(self, ends: str, quoted: bool) -> Word:
        parts: Parts = []
        while self.at < len(self.text) and (char := self.text[self.at]) not in ends:
            self.at += 1
            if char == "\\":
                parts += self._escape(quoted, ends)
            elif char == "'":
                parts.append(self._single(quoted, ends))
            elif char == '"':
                parts += self._double()
            elif char == "$":
                parts += self._dollar(quoted)
            elif char == "`":
                parts.append(self._backticks(quoted))
            else:
                run = self.take(r"[\w.=,-]+" if ends.startswith("}") else r"[\w./:=,-]+")
                text = char + (run[0] if run else "")
                if parts and isinstance(last := parts[-1], Text) and last.quoted == quoted:
                    text = last.text + text
                    parts.pop()
                parts.append(Text(text, quoted))
        return tuple(parts)

    def _escape(self, quoted: bool, ends: str) -> Parts:
        char = self.text[self.at : self.at + 1]
        self.at += len(char)
        if char == "\n":
            return []
        return [Text(char if char and (not quoted or char in '$`"\\' + ends) else "\\" + char, True)]

    def _single(self, quoted: bool, ends: str) -> Text | Computed:
        if quoted and ends == '"':
            return Text("'", True)
        if quoted:  # inside "${X:-...}", where the shells differ on anything but plain text
            if plain := self.take(r"""[^'"}$`\\]*'"""):
                return Text("'" + plain[0], True)
            if self.dialect == "bash" and self.take(r"[^'$`\n]*'"):
                return Computed(True)
            raise Unreadable(say("shells differ on its quotes inside `${...}`"))
        if not (match := self.take(r"([^']*)'")):
            raise self.error(say("a single quote is never closed"))
        return Text(match[1], True)

    def _double(self) -> Word:
        start = self.at
        parts = self._parts('"', quoted=True)
        if not self.take('"'):
            raise self.error(say("a double quote is never closed"), start)
        return parts or (Text("", True),)

    def _backticks(self, quoted: bool) -> Computed:
        if not (match := self.take(r"((?:[^`\\]|\\.)*)`")):
            raise self.error(say("a backtick is never closed"))
        with self.nested():
            return Computed(quoted, self.backticks(re.sub(r"\\([$`\\])", r"\1", match[1])))

    def _dollar(self, quoted: bool) -> Word:
        self.take(r"(?:\\\n)+")
        if self.take(r"\(\("):
            return (Arithmetic(quoted, self.expanded(self.expression())),)
        if self.take(r"\("):
            return (Computed(quoted, self.substitution()),)
        if self.take(r"\{"):
            with self.nested():
                return (self._braces(quoted),)
        if match := self.take(r"[A-Za-z_](?:[A-Za-z0-9_]|\\\n)*|[0-9@*#?$!-]"):
            return (Parameter(match[0].replace("\\\n", ""), quoted),)
        if self.extended and (old := self.take(r"\[([^]]{0,256})\]")):
            return (Arithmetic(quoted, self.expanded(old[1])),)
        if not quoted and self.extended and self.take('"'):
            return self._double()
        if not quoted and (match := self.take(r"'((?:[^'\\]|\\.)*)'" if self.extended else r"'([^']*)'")):
            if not self.extended:  # only recent releases of dash know $'...'
                return (Computed(True),)
            return (Text(re.sub(r"(?s)\\(?:([ntr\\'\"])|.+)", lambda m: ESCAPES.get(m[1], COMPUTED), match[1]), True),)
        return (Text("$", quoted),)

    def _braces(self, quoted: bool) -> Parameter | Computed:
        start = self.at
        head = self.take(rf"([#!](?=[\w@*]))?({NAME}|[0-9]{{1,4}}|[@*#?$!-])")
        index = None
        if head and self.take(r"\["):
            index = self._parts("]}", quoted=False)
            head = head if self.take(r"\]") else None
        sign = self.take(r":?[-=+?]|##?|%%?|/[/#%]?|\^\^?|,,?|:|(?=\})")
        operator, second = sign[0] if sign else "", None
        if operator == ":" or operator.startswith("/"):
            operand = self._parts("}" + operator[0], quoted=False)
            second = self._parts("}", quoted=False) if self.take(operator[0]) else None
        else:
            operand = self._parts("}", quoted and operator[:1] not in ("#", "%"))
        if not self.take(r"\}"):
            raise self.error(say("`${` is never closed"), start)
        if not (head and sign) or (head[2] in "#!" and operator):
            return Computed(quoted)
        return Parameter(head[2], quoted, operator, operand, second, index, head[1] or "")

    def expression(self) -> str:
        """What follows `((`, up to and past its `))`."""
        start, depth = self.at, 2
        while depth:
            match = self.take(r"[^()]*([()])")
            depth += 0 if not match else 1 if match[1] == "(" else -1
            if not match or (depth == 1 and not self.sees(r"\)")):
                raise Unreadable(say("it has a `((` that is not plain arithmetic"))
        return self.text[start : self.at - 2]

    def document(self) -> Word:
        """The whole text as a here-document, in which quotes are plain characters."""
        parts: Parts = []
        while self.at < len(self.text):
            if plain := self.take(r"[^$`\\]+|\\(?![$`\\\n])"):
                parts.append(Text(plain[0], True))
            elif self.take(r"\\"):
                parts += self._escape(True, "")
            elif self.take("`"):
                parts.append(self._backticks(True))
            else:
                self.at += 1
                parts += self._dollar(True)
        return tuple(parts)


def as_assignment(word: Word, extended: bool) -> Assignment | None:
    """The word as `NAME=value` or `NAME[index]=value`, if it has that form."""
    if not (word and isinstance(first := word[0], Text) and not first.quoted):
        return None
    if match := re.fullmatch(rf"({NAME})(\+?)=(.*)", first.text, re.DOTALL):
        return Assignment(match[1], bool(match[2]), (Text(match[3]), *word[1:])) if extended or not match[2] else None
    name = re.match(rf"{NAME}(?=\[)", first.text) if extended else None
    item = name and as_item((Text(first.text[name.end() :]), *word[1:]))
    return item._replace(name=name[0]) if name and item else None


def as_item(word: Word) -> Assignment | None:
    """The word as `[index]=value`, if it has that form."""
    if not (isinstance(first := word[0], Text) and not first.quoted and first.text.startswith("[")):
        return None
    parts = (Text(first.text[1:]), *word[1:])
    for position, part in enumerate(parts):
        if isinstance(part, Text) and not part.quoted and (end := re.search(r"\](\+?)=", part.text)):
            index = (*parts[:position], Text(part.text[: end.start()]))
            return Assignment("", bool(end[1]), (Text(part.text[end.end() :]), *parts[position + 1 :]), key=index)
    return None
