"""Making a change in a server's arguments, in the operator's own spelling."""

import json
import re
from collections.abc import Sequence

from mxpreflight.findings import Change
from mxpreflight.launch.flags.scan import flag_of
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import Flag, Grammar
from mxpreflight.launch.flags.typos import PLAIN
from mxpreflight.launch.flags.word_troubles import TRUTHS
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.reports.report import Edit
from mxpreflight.suggestion import json_keys


class Impossible(Exception):
    """The change cannot be made in this launch."""


class FlagUse(NamedTuple):
    """One flag on the command line, with its values."""

    start: int
    end: int
    head: str  # as it is typed, up to any `=`
    option: Flag | None
    values: tuple[str, ...]
    attached: bool

    @property
    def key(self) -> str:
        """Of a dotted flag."""
        return self.head.partition(".")[2]


class Arguments:
    """Each change replaces `words`."""

    def __init__(self, words: Sequence[str], flags: Flags) -> None:
        self.words, self._flags = list(words), flags
        self._grammar = Grammar(flags.engine, flags.table) if flags.table else None

    def make(self, change: Change) -> Edit | None:
        """None where the flag that is to be removed or renamed is not on the command line."""
        flag, _, key = change.name.partition(".")
        if change.value is not None and not self._is_offered(flag):
            raise Impossible
        if change.instead_of:
            return self._rename(change, change.instead_of)
        if key:
            return self._set_key(flag, key, change.value)
        return self._remove(flag) if change.value is None else self._set(flag, change.value)

    def _is_offered(self, flag: str) -> bool:
        option = self._grammar and self._grammar.exact(flag)
        return not self._grammar or bool(option and "removed" not in option.marks)

    def _option(self, head: str) -> Flag | None:
        return flag_of(self._grammar, _tidy(head.partition(".")[0])) if self._grammar else None

    @property
    def _end(self) -> int:
        return self.words.index("--") if "--" in self.words else len(self.words)

    def _uses(self) -> list[FlagUse]:
        starts = [at for at in range(self._end) if re.match(r"--?[A-Za-z]", self.words[at].translate(PLAIN).lstrip())]
        return [self._use(start, limit) for start, limit in zip(starts, [*starts[1:], self._end], strict=False)]

    def _use(self, start: int, limit: int) -> FlagUse:
        head, equals, attached = self.words[start].partition("=")
        option, following = self._option(head), self.words[start + 1 : limit]
        if equals:
            return FlagUse(start, start + 1, head, option, (attached,), attached=True)
        elsewhere = self._grammar and self._grammar.elsewhere(_tidy(head))
        takes = option.takes if option else elsewhere[0].takes if elsewhere else "*"
        if "." in head or takes == "?":
            following = following[:1]
        elif takes == 0:
            following = [word for word in following[:1] if word.lower() in TRUTHS]
        elif isinstance(takes, int):
            following = following[:takes]
        return FlagUse(start, start + 1 + len(following), head, option, tuple(following), attached=False)

    def _uses_of(self, flag: str) -> list[FlagUse]:
        """In any spelling that writes the same setting."""
        wanted = self._grammar and self._grammar.exact(flag)
        if wanted:
            return [use for use in self._uses() if use.option and use.option.name == wanted.name]
        return [use for use in self._uses() if _tidy(use.head.partition(".")[0]) == _tidy(flag)]

    def _drop(self, uses: Sequence[FlagUse]) -> None:
        for use in reversed(uses):
            del self.words[use.start : use.end]

    def _write(self, use: FlagUse, head: str, values: Sequence[str]) -> None:
        joined = len(values) == 1 and (use.attached or values[0].startswith("-"))
        self.words[use.start : use.end] = [f"{head}={values[0]}"] if joined else [head, *values]

    def _append(self, head: str, values: Sequence[str]) -> None:
        """With `=` where the operator writes every value so."""
        valued = [use for use in self._uses() if use.values]
        attached = bool(valued) and all(use.attached for use in valued)
        self._write(FlagUse(self._end, self._end, head, None, (), attached), head, values)

    def _remove(self, flag: str) -> Edit | None:
        uses = self._uses_of(flag)
        if any(use.values and not use.option for use in uses):
            self._flags.text("model")  # raises where the word after an unknown flag may be the model
        self._drop(uses)
        return Edit(uses[-1].head, None) if uses else None

    def _set(self, flag: str, value: str) -> Edit:
        option, uses = self._option(flag), self._uses_of(flag)
        several = option is not None and option.takes not in (0, 1, "?")
        values = value.split() if several or not value else [value]
        if not uses:
            self._append(flag, values)
            in_config = self._flags.values(option.name) if option and self._flags.has(option.name) else []
            return Edit(flag, value, " ".join(in_config) or None)
        *earlier, last = uses
        is_same = not last.key and (not option or not last.option or option.kind == last.option.kind)
        self._write(last, last.head if is_same else flag, values)
        self._drop(earlier)
        if not is_same:
            return Edit(flag, value, instead_of=last.head)
        was = " ".join(last.values)
        return Edit(last.head, value, was) if value else Edit(last.head, "", instead_of=f"{last.head} {was}".strip())

    def _rename(self, change: Change, former: str) -> Edit | None:
        flag, _, key = change.name.partition(".")
        if key and former.startswith(f"{flag}."):
            return self._rename_key(flag, former.partition(".")[2], key)
        if former == change.name:
            return self._retype(former)
        uses = [use for use in self._uses() if _tidy(use.head) == _tidy(former)] or self._uses_of(former)
        for use in reversed(uses):
            values = [change.value] if change.value else use.values
            self._write(use._replace(end=use.start + 1) if change.value else use, change.name, values)
        return Edit(change.name, change.value, instead_of=uses[-1].head) if uses else None

    def _retype(self, flag: str) -> Edit | None:
        """A flag that a document gave other dashes or spaces, or that is one word with its value."""
        wanted = self._option(flag)
        for at, word in enumerate(self.words):
            plain = word.translate(PLAIN).strip(" \\")
            head, value = re.split(r"[ =]+|$", plain, maxsplit=1)
            if word.partition("=")[0] == head or not head.startswith("-") or not wanted:
                continue
            for spelling in (f"--{head.lstrip('-')}", f"-{head.lstrip('-')}"):
                if (option := self._option(spelling)) and option.name == wanted.name:
                    self.words[at : at + 1] = [spelling, value] if value else [spelling]
                    return Edit(spelling, "", how=say("retype {flag} with plain dashes and spaces", flag=spelling))
        return None

    def _set_key(self, flag: str, key: str, value: str | None) -> Edit | None:
        """The dotted form replaces a JSON value instead of adding to it, so the two are never mixed."""
        uses = self._uses_of(flag)
        dotted = [use for use in uses if use.key]
        own = [use for use in dotted if use.key == key]
        if own and value is None:
            self._drop(own)
            return Edit(own[-1].head, None)
        if own and value is not None:
            self._write(own[-1], own[-1].head, [value])
            return Edit(own[-1].head, value, " ".join(own[-1].values))
        if dotted and value is not None:
            head = f"{dotted[-1].head.partition('.')[0]}.{key}"
            self._append(head, [value])
            return Edit(head, value)
        document = self._document(flag, uses)
        was = json_keys.put(document, key, value)
        self._put_document(flag, uses, document)
        return Edit(f"{flag}.{key}", value, was)

    def _rename_key(self, flag: str, former: str, key: str) -> Edit | None:
        uses = self._uses_of(flag)
        if own := [use for use in uses if use.key == former]:
            self._write(own[-1], f"{own[-1].head.partition('.')[0]}.{key}", own[-1].values)
        elif json_keys.rename(document := self._document(flag, uses), former, key):
            self._put_document(flag, uses, document)
        else:
            return None
        return Edit(f"{flag}.{key}", "", instead_of=f"{flag}.{former}")

    def _document(self, flag: str, uses: Sequence[FlagUse]) -> json_keys.Document:
        """A flag on the command line replaces all of the config file's value, so it starts from that."""
        option = self._option(flag)
        if any(use.key for use in uses):
            raise Impossible
        texts = uses[-1].values if uses else self._flags.values(option.name if option else flag[2:])
        try:
            document = json.loads(texts[0]) if texts else {}
        except ValueError:
            raise Impossible from None
        if not isinstance(document, dict):
            raise Impossible
        return document

    def _put_document(self, flag: str, uses: Sequence[FlagUse], document: json_keys.Document) -> None:
        is_spaced = any('": ' in value for use in uses for value in use.values)
        self._set(flag, json.dumps(document, ensure_ascii=False, separators=None if is_spaced else (",", ":")))


def _tidy(head: str) -> str:
    return head.replace("_", "-")
