"""The flags and words that the parser would refuse."""

import re
from collections.abc import Sequence

from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags.reading import Argument, Reading
from mxpreflight.launch.flags.table import Flag, dotted
from mxpreflight.launch.flags.typos import glued_flag, known_flag, mangled_flag, mangling_in, nearest
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

MOST_SUGGESTIONS = 32  # each search for a near miss takes milliseconds
MAY_BE_ADDED = say("this build or a plugin may add it")
TRUTHS = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


def reject_mangled(reading: Reading, word: Argument, case: str = "") -> bool:
    """Record a flag that the parser does not see as one, if that is what the word is."""
    trouble = mangled_flag(reading, word.text, Trouble("mangled-flag", case=case, doubt=reading.open_ended))
    if trouble:
        reading.reject(word, trouble, lasting=True)
    return trouble is not None


def stray(reading: Reading, word: Argument, before: Flag | None) -> None:
    """A word that no flag takes. It is never quoted: it may be half of a secret."""
    if reject_mangled(reading, word):
        return
    if before and not before.takes and word.text.lower() in TRUTHS:
        needless_value(reading, word, before)
        return
    place = "after" if before else "first"
    subject = before.spelling if before else "arguments"
    trouble = Trouble("stray-word", subject=subject, case=place, doubt=reading.open_ended)
    reading.reject(word, _with_likely_cause(reading, trouble, word.text, before))


def _with_likely_cause(reading: Reading, trouble: Trouble, text: str, before: Flag | None) -> Trouble:
    if not text:
        return trouble.but(case=f"{trouble.case}-empty", remedy="empty")
    if mangling := mangling_in(text):
        return mangling.of(trouble.but(case=f"{trouble.case}-mangled"))
    if before and before.takes:
        return trouble.but(remedy="spaces")
    if not before and (model_flag := reading.parser.model_flag):
        reading.unsure[model_flag[2:]] = say("the model has no flag in front of it")
        return trouble.but(remedy="model", model_flag=model_flag)
    if re.fullmatch(r"[A-Z][A-Z0-9_]*=.*", text):
        return trouble.but(remedy="assignment")
    return trouble


def needless_value(reading: Reading, word: Argument, option: Flag) -> None:
    flag = option.spelling
    truth = TRUTHS.get(word.text.rpartition("=")[2].lower())
    trouble = Trouble("needless-value", subject=flag, truth=truth, doubt=reading.open_ended)
    if word.file:
        trouble = trouble.but(remedy="key", key=flag[2:])
    elif opposite := reading.opposite(option):
        trouble = trouble.but(remedy="opposite", opposite=opposite)
    reading.reject(word, trouble)
    reading.unsure[option.name] = say("`{flag}` has a value that it does not take", flag=flag)


def missing_value(reading: Reading, word: Argument, option: Flag, *, dashed: bool = False) -> None:
    """`dashed`: the next word may be a value that starts with a dash."""
    flag = option.spelling
    trouble = Trouble("missing-value", subject=flag, doubt=reading.open_ended)
    if option.takes not in (1, "+"):
        trouble = trouble.but(case="several", remedy="several", count=option.takes)
    reading.reject(word, trouble.but(remedy="dashed") if dashed else trouble)
    reading.unsure[option.name] = say("`{flag}` has no value", flag=flag)


def ambiguous(reading: Reading, word: Argument, options: Sequence[Flag]) -> None:
    flag = reading.shown(word.text)
    names = sorted((option.spelling for option in options), key=len)
    trouble = Trouble("ambiguous", subject=flag, names=names, shortest=names[0])
    if number := re.fullmatch(r"(-[a-z]+)(\d+)", flag):
        trouble = trouble.but(remedy="number", letters=number[1], number=number[2])
    reading.reject_flag(word, trouble, lookup=flag)
    reading.unsure |= {option.name: say("`{flag}` is ambiguous", flag=flag) for option in options[:5]}


def removed(reading: Reading, word: Argument, option: Flag) -> None:
    """A flag that the engine keeps only to refuse it."""
    reading.reject_flag(word, Trouble("removed", subject=option.spelling, remedy=_successor(reading, option.spelling)))


def _successor(reading: Reading, flag: str) -> str:
    return flag if flag in reading.parser.replaced else "remove"


def unrecognised(reading: Reading, word: Argument) -> Flag | None:
    """Record a flag that the release lacks. Returns what it means in another release, so that reading can go on."""
    head = word.text.partition("=")[0]
    if COMPUTED in head:
        reading.doubt = say("only the shell can compute one of the flags")
        return None
    if reject_mangled(reading, word):
        return None
    flag = reading.shown(word.text)
    reading.reject_flag(word, _lacking(reading, flag, head), lookup=flag if flag == head else "")
    elsewhere = reading.grammar.elsewhere(head)
    return elsewhere[0] if elsewhere and "removed" not in elsewhere[0].marks else None


def _lacking(reading: Reading, flag: str, head: str) -> Trouble:
    trouble = Trouble("no-such-flag", subject=flag, doubt=MAY_BE_ADDED)
    if elsewhere := reading.grammar.elsewhere(head):
        release = elsewhere[1]
        if release < reading.grammar.release:
            return trouble.but(case="earlier", remedy=_successor(reading, flag), release=dotted(release))
        return trouble.but(case="later", remedy="later", release=dotted(release))
    if glued := glued_flag(reading, head):
        return trouble.but(remedy="glued", glued=glued)
    meant = _meant(reading, flag)
    if not meant:
        return trouble
    reading.unsure[meant.name] = say("`{flag}` is not a known flag", flag=flag)
    # No build adds a second spelling that differs only in its dashes, its case or a glued number.
    if meant.takes and flag.startswith(meant.spelling) and flag[-1] in "0123456789.":
        return Trouble("misspelled", subject=flag, remedy="run-on", nearest=meant.spelling)
    if reading.grammar.exact(flag.lower().replace("_", "-")) or reading.grammar.exact(flag[1:]):
        return Trouble("misspelled", subject=flag, nearest=meant.spelling)
    return trouble.but(case="near", remedy="near", nearest=meant.spelling)


def _meant(reading: Reading, flag: str) -> Flag | None:
    grammar, tidy = reading.grammar, flag.lower().replace("_", "-").rstrip(".")
    meant = known_flag(reading, tidy) or known_flag(reading, tidy.rstrip("0123456789."))
    if not meant and len(reading.troubles) < MOST_SUGGESTIONS:
        meant = grammar.exact(nearest(tidy, list(grammar.spellings), 0.84) or "")
    return meant if meant and "removed" not in meant.marks else None
