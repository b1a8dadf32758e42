"""The values that the parser would refuse, and the slips in them that it would let through."""

import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.launch.flags.reading import Argument, Reading
from mxpreflight.launch.flags.table import Flag
from mxpreflight.launch.flags.typos import QUOTES, SPACES, glued_flag, mangled_flag, mangling_in, nearest
from mxpreflight.launch.flags.values import JSON_KINDS, convert
from mxpreflight.launch.flags.word_troubles import MAY_BE_ADDED
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

NUMBERS = {
    "int": say("a whole number"),
    "float": say("a number"),
    "size": say("a whole number, or one with a suffix such as 32k or 32K"),
    "si-size": say("a whole number, or one with a suffix such as 32k or 32Ki"),
    "size-or-auto": say("auto, a whole number, or one with a suffix such as 32k or 32K"),
}


def check_value(reading: Reading, word: Argument, option: Flag) -> None:
    """Record a value that the flag's converter or choices refuse, or one that swallowed another flag."""
    flag, kind = option.spelling, option.kind.rstrip("?")
    try:
        value = convert(option.kind, word.text, f"`{flag}`")
    except Unknown as error:
        if COMPUTED not in word.text:
            reading.reject(word, Trouble("unread", subject=flag, reason=str(error)))
        return
    except Rejected as error:
        trouble = error.trouble.but(subject=flag, remedy="key" if word.file else "flag", key=flag[2:])
        reading.reject(word, trouble, lasting=option.name in reading.parser.always_json)
        return
    except ValueError:
        reading.reject(word, _bad_number(reading, word.text, option))
        return
    if slip := _slip(reading, word.text, option):
        reading.lose(slip)
    elif kind in JSON_KINDS:
        _check_keys(reading, word, option, value)
    elif option.choices and kind != "other" and ("" if value is None else str(value)) not in option.choices:
        reading.reject(word, _bad_choice(reading, word.text, option))


def _bad_number(reading: Reading, text: str, option: Flag) -> Trouble:
    kind = option.kind.rstrip("?")
    trouble = Trouble("bad-number", subject=option.spelling, kind=kind, number=NUMBERS[kind])
    if glued := glued_flag(reading, text):
        return trouble.but(case="glued", remedy="glued", glued=glued)
    if mangling := mangling_in(text):
        return mangling.of(trouble.but(case="mangled"))
    if not text:
        return trouble.but(case="empty")
    # Only what looks like an attempt at a number is quoted.
    if re.fullmatch(r"[-+]?[\d.,]{1,16}[A-Za-z%]{0,3}", text, re.ASCII):
        return trouble.but(case="seen", seen=text)
    return trouble


def _slip(reading: Reading, text: str, option: Flag) -> Trouble | None:
    """What the converter takes as part of the value, though it was not meant as such."""
    flag, kind = option.spelling, option.kind.rstrip("?")
    if kind not in JSON_KINDS and (glued := glued_flag(reading, text)):
        return Trouble("glued-flag", subject=glued, taker=flag)
    if swallowed := mangled_flag(reading, text, Trouble("mangled-flag", case="value", taker=flag)):
        return swallowed
    mangling = mangling_in(text)
    if kind == "text" and mangling and (text[0] in QUOTES + SPACES or text[-1] in SPACES + "\r"):
        return mangling.of(Trouble("odd-character", subject=flag))
    return None


def _bad_choice(reading: Reading, text: str, option: Flag) -> Trouble:
    # vLLM lists "None" for some flags, but converts that text before it compares, and so refuses it.
    refused = ("", "None") if option.kind.endswith("?") else ("",)
    choices = [choice for choice in option.choices if choice not in refused]
    meant = _meant_choice(text, choices)
    near = meant or nearest(text.lower(), choices, 0.6)
    seen = text if re.fullmatch(r"[\w.+-]{1,32}", text, re.ASCII) else None
    values: dict[str, Any] = {"subject": option.spelling, "seen": seen, "choices": choices, "nearest": near}
    values["is_meant"] = meant is not None
    case = "" if seen else "unseen"
    if option.name in reading.parser.closed_choices:
        return Trouble("bad-choice", case=case, remedy="near" if near else "", **values)
    if seen and near and nearest(seen.lower().replace("_", "-"), [near.lower().replace("_", "-")], 0.8):
        return Trouble("bad-choice", case="near", remedy="near", doubt=MAY_BE_ADDED, **values)
    return Trouble("unlisted-choice", case=case, **values)


def _meant_choice(text: str, choices: list[str]) -> str | None:
    """The one that the text is short for, or a slip for. Another number makes another choice, as in float8."""
    tidy = re.sub(r"^(b?)fp?(?=\d\d$)", r"\1float", text.lower().removeprefix("torch."))
    longer = [choice for choice in choices if len(tidy) > 3 and choice.startswith(tidy)]
    alike = [choice for choice in choices if re.findall(r"\d+", choice) == re.findall(r"\d+", tidy)]
    return longer[0] if len(longer) == 1 else nearest(tidy, alike, 0.75)


def _check_keys(reading: Reading, word: Argument, option: Flag, document: object) -> None:
    """The first key that the flag's config class lacks."""
    if not option.choices or not isinstance(document, dict):
        return
    key = next((key for key in document if key not in option.choices), None)
    if key is None:
        return
    trouble = _unknown_key(option, key)
    if "strict" in option.marks:
        reading.reject(word, trouble)
    else:
        reading.lose(trouble)


def _unknown_key(option: Flag, key: str) -> Trouble:
    trouble = Trouble("unknown-key", subject=option.spelling)
    if not re.fullmatch(r"[\w.-]{1,48}", key, re.ASCII):
        return trouble.but(case="unseen", remedy="unseen")
    if near := nearest(key.replace("-", "_"), option.choices, 0.8):
        return trouble.but(key=key, remedy="near", nearest=near)
    if extra := next((name for name in option.choices if name.endswith("connector_extra_config")), None):
        return trouble.but(key=key, remedy="extra", extra=extra)
    return trouble.but(key=key)
