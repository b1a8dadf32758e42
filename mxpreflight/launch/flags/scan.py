"""argparse's way through a command line, carrying on past each error so that all are found at once."""

import re
from collections.abc import Sequence

from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags import word_troubles
from mxpreflight.launch.flags.reading import Argument, Given, Reading
from mxpreflight.launch.flags.table import Flag, Grammar
from mxpreflight.launch.flags.typos import glued_flag, is_mangled_flag, resembles_secret_flag
from mxpreflight.launch.flags.value_troubles import check_value
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import is_secret
from mxpreflight.trouble import Trouble

COMPUTED_ARGUMENT = say("only the shell can compute one of the arguments")


class Meaning(NamedTuple):
    """What a word that looks like a flag could mean."""

    options: list[Flag]  # none: unrecognised; several: ambiguous
    attached: str | None = None  # the value after `=`

    @property
    def option(self) -> Flag | None:
        return self.options[0] if len(self.options) == 1 else None


def meaning_of(grammar: Grammar, text: str) -> Meaning | None:
    """None where argparse takes the word as a value."""
    if not text.startswith("-") or text == "-":
        return None
    head, equals, tail = text.partition("=")
    attached = tail if equals else None
    if option := grammar.exact(head):
        return Meaning([option], attached)
    if text.startswith("--"):
        if options := grammar.starting(head):
            return Meaning(options, attached)
    else:
        options = grammar.starting(text)
        if short := grammar.exact(text[:2]):
            return Meaning([*options, short], text[2:])
        if options:
            return Meaning(options)
    if " " in text or re.match(r"-\d+$|-\d*\.\d+$", text):
        return None
    return Meaning([], attached)


def flag_of(grammar: Grammar, text: str) -> Flag | None:
    """The one flag that a word names."""
    meaning = meaning_of(grammar, text)
    return meaning.option if meaning else None


def scan(reading: Reading, words: Sequence[Argument]) -> Argument | None:
    """Record every flag, and return the one word without a flag, where the parser takes one."""
    return _ArgumentScan(reading, words).run()


class _ArgumentScan:
    def __init__(self, reading: Reading, words: Sequence[Argument]) -> None:
        self.reading, self.words = reading, words
        texts = [word.text for word in words]
        self.end = texts.index("--") if "--" in texts else len(words)  # no word is a flag from here on
        self.meanings = [meaning_of(reading.grammar, text) for text in texts[: self.end]]
        self.meanings += [None] * (len(words) - self.end)
        self.next = 0
        self.before: Flag | None = None  # the latest flag, if it is known
        self.secret_flag: str | None = None  # the latest flag, if it takes a secret or is a slip for one that does
        self.takes_positional = reading.parser.model_flag is None
        self.positional: Argument | None = None

    def run(self) -> Argument | None:
        while self.next < len(self.words):
            word, meaning = self.words[self.next], self.meanings[self.next]
            self.next += 1
            if meaning is None:
                self._bare_word(word)
            elif self.secret_flag and not meaning.options and not word.text.startswith("--"):
                # It may be a second key, and so is not quoted.
                self.reading.reject_flag(word, Trouble("dashed-secret", subject=self.secret_flag))
                self._skip_to_next_flag()
            else:
                self._flag(word, meaning)
        return self.positional

    def _next_flag(self) -> int:
        return next((at for at in range(self.next, self.end) if self.meanings[at]), self.end)

    def _skip_to_next_flag(self) -> None:
        self.next = max(self.next, self._next_flag())

    def _bare_word(self, word: Argument) -> None:
        if self._is_dropped_separator():
            return
        if self.takes_positional and not self.positional and not self._is_mangled_with_value(word):
            self.positional = word
        elif word.text.startswith(COMPUTED):
            self.reading.doubt = COMPUTED_ARGUMENT
            self._skip_to_next_flag()  # it may be a flag, and these its values
        elif self.positional and self.positional.text.startswith(COMPUTED) and not self._is_mangled(word):
            self.reading.doubt = COMPUTED_ARGUMENT  # that one may be a flag, and this its value or the model
        else:
            self._stray(word)

    def _is_dropped_separator(self) -> bool:
        """argparse drops a `--` beside the positional."""
        if self.next - 1 != self.end or not self.takes_positional:
            return False
        return not self.positional or self.words[self.end - 1] is self.positional

    def _is_mangled(self, word: Argument) -> bool:
        return is_mangled_flag(self.reading, word.text)

    def _is_mangled_with_value(self, word: Argument) -> bool:
        return self._is_mangled(word) and self.next < len(self.words) and self.meanings[self.next] is None

    def _stray(self, word: Argument) -> None:
        word_troubles.stray(self.reading, word, self.before)
        if self._is_mangled(word) and resembles_secret_flag(word.text):
            self.secret_flag = self.reading.troubles[-1].trouble.subject
        # What follows a stray word is most likely part of the same slip, unless it is mangled too.
        later = (at for at in range(self.next, self.end) if self.meanings[at] or not self.words[at].text.isascii())
        self.next = next(later, len(self.words))

    def _flag(self, word: Argument, meaning: Meaning) -> None:
        option = self._recognised(word, meaning)
        self.before = option
        if option is None:
            self._unlisted(word, meaning)
            return
        self.secret_flag = option.spelling if is_secret(option.spelling) else None
        following = [each.text for each in self.words[self.next : self._next_flag()]]
        least, most = _counts(option, len(following))
        if meaning.attached is None:
            values = following[:most]
            self.next += len(values)
        else:
            values = [meaning.attached]
        if values and not option.takes:
            word_troubles.needless_value(self.reading, word, option)
        elif len(values) < least:
            self._missing_value(word, option, alone=not following)
        else:
            self._set(word, option, values)

    def _recognised(self, word: Argument, meaning: Meaning) -> Flag | None:
        if len(meaning.options) > 1:
            word_troubles.ambiguous(self.reading, word, meaning.options)
            return None
        option = meaning.option or word_troubles.unrecognised(self.reading, word)
        if option and "removed" in option.marks:
            word_troubles.removed(self.reading, word, option)
            return None
        return option

    def _unlisted(self, word: Argument, meaning: Meaning) -> None:
        """A flag of which we do not know how many words it takes."""
        following = [each.text for each in self.words[self.next : self._next_flag()]]
        self.next += len(following)
        if following and self.takes_positional and not self.positional:
            self.reading.unsure["model"] = say("the model may be the word after a flag that mxpreflight does not know")
        flag = self.reading.shown(word.text)
        self.secret_flag = flag if flag.endswith("...") or resembles_secret_flag(flag) else None
        texts = following if meaning.attached is None else [meaning.attached]
        if flag.strip("-") and COMPUTED not in word.text.partition("=")[0]:
            self.reading.unlisted[flag.lstrip("-")] = [COMPUTED] * len(texts) if self.secret_flag else texts

    def _missing_value(self, word: Argument, option: Flag, *, alone: bool) -> None:
        upcoming = self.meanings[self.next] if alone and self.next < self.end else None
        dashed = upcoming is not None and not upcoming.options
        word_troubles.missing_value(self.reading, word, option, dashed=dashed)
        if dashed and self.secret_flag:
            self.next += 1  # the unknown flag is more likely the secret itself

    def _set(self, word: Argument, option: Flag, values: list[str]) -> None:
        for value in values:
            check_value(self.reading, Argument(value, word.file), option)
            if self._swallowed_secret_flag(value):
                break
        earlier = self.reading.given.get(option.name) if "append" in option.marks else None
        texts = (*earlier.texts, *values) if earlier else tuple(values)
        self.reading.given[option.name] = Given(option, texts, word.file)

    def _swallowed_secret_flag(self, value: str) -> bool:
        """Pass over the words behind such a flag, so that the secret is neither judged nor taken for the model."""
        mangled = is_mangled_flag(self.reading, value) and resembles_secret_flag(value)
        if not mangled and not is_secret(glued_flag(self.reading, value) or ""):
            return False
        self.secret_flag = self.before.spelling if self.before else None
        if self._next_flag() > self.next and self.takes_positional and not self.positional:
            self.reading.unsure["model"] = say("a mistyped flag stands before it")
            self._skip_to_next_flag()
        return True


def _counts(option: Flag, available: int) -> tuple[int, int]:
    """The least and the most words that a flag takes."""
    if isinstance(option.takes, int):
        return option.takes, option.takes
    if option.takes == "?":
        return 0, 1
    return (1 if option.takes == "+" else 0), available
