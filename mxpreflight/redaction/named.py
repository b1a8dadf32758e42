"""Secrets that follow their name: in commands, scripts, configs, headers and log lines."""

import functools
import re
from collections.abc import Container, Iterator

from mxpreflight.records import NamedTuple
from mxpreflight.redaction import values
from mxpreflight.redaction.names import is_secret
from mxpreflight.redaction.values import MASK, SCRIPT, WORD, Extent

_GAP = r"(?:\\[ \t\r]{0,9}\n|\\(?=\s)|[ \t\x1e\x1f]|\r(?!\n)){0,200}"
_JOINT = rf"""(?P<quote>\\{{0,7}}["'`]\]?)?(?P<before>{_GAP})(?P<sign>:?=>?|:(?!//)|,|>(?=\S))?(?P<after>{_GAP})"""
_GLUED = r"(?i)(?<![a-z])-(?:api[-_]?key|hf[-_]?token|password)(?!s?(?:[-_.][a-z]{1,12})*$|iz)[-_]?(\w[\w.-]{2,})"
_SCHEME = r"(?i)(?:basic|bearer|token|digest|negotiate|ntlm|api-?key|aws4-hmac-sha256)[ \t\x1f]+(?=\S)"
_FILLER = r"(?:is|was|provided|given|used|set to):?[ \t]{1,9}"  # verbatim
_PROSE = r"(?:is|was|are|and|or|to|not|must|has|needs|requires|takes|for|in|with|if)\s"
_NEXT_FLAG = r"(?:--[a-z][\w.-]*|-[a-zA-Z]{1,4}|-[a-z]+(?:-[a-z]+)+|-(?:model|dtype|config))(?![\w.-])|--(?!\S)"
_NEXT_ENTRY = r"""["']?[,\s]{1,200}["']?value["']?: {0,9}"""  # as in a pod's `env`
_NEXT_VALUE = r"""(?:, {0,9}(?=["'](?!-))|(?:[ \t\x1f]|\\\n){1,200}(?![-<>#\\/\s]|\d>))"""
_LONGEST_GUESS = 300


class _Place(NamedTuple):
    """Where a value may start."""

    start: int
    bare: str  # its pattern, where it has no quotes
    certain: bool  # otherwise this may be prose, and only a word that looks like a secret is taken for one


def spans(text: str, *, prose: bool, known: Container[str] = ()) -> Iterator[Extent]:
    """In `prose`, our own, a name is mostly followed by more prose."""
    done = 0
    for name, glued in _names(text):
        if name.start() < done:
            continue
        if glued:
            found, done = values.value_at(text, name.start() + glued.start(1), values.IN_SHELL)
            yield from found
            continue
        place = _place(text, name, prose=prose)
        if place and (place.certain or _seems_secret(text, place, known)):
            found, done = _values(text, name[0], place)
            yield from found


@functools.lru_cache(1024)  # a report passes two redactors
def _names(text: str) -> list[tuple[re.Match[str], re.Match[str] | None]]:
    """Each name of a secret, and the value that is glued to it."""
    names = []
    for name in re.finditer(r"[\w.-]{2,}", text, re.ASCII):
        may_be_glued = "-" in name[0] and any(word in name[0].lower() for word in ("key", "token", "password"))
        glued = re.search(_GLUED, name[0][:400]) if may_be_glued else None
        if glued or is_secret(name[0]):
            names.append((name, glued))
    return names


def _seems_secret(text: str, place: _Place, known: Container[str]) -> bool:
    found, _ = values.value_at(text, place.start, place.bare, limit=_LONGEST_GUESS)
    words = [text[span.start : span.end] for span in found]
    return any(word in known or values.looks_random(word) for word in words)


def _values(text: str, name: str, place: _Place) -> tuple[list[Extent], int]:
    found, end = values.value_at(text, place.start, place.bare)
    in_json = '":' in text[max(0, place.start - 9) : place.start].replace(" ", "")
    if in_json and (number := re.fullmatch(r"(\d{2,})[\s,]*", text[place.start : end])):
        return [Extent(place.start, place.start + len(number[1]), f'"{MASK}"')], end  # or it would be JSON no more
    several = place.certain and re.match("-+api", name) and text[place.start - 1] != "="
    while several and end > place.start and (gap := re.compile(_NEXT_VALUE).match(text, end)):
        place = _Place(gap.end(), _word_or(text, gap.end(), values.IN_SHELL), certain=True)
        more, end = values.value_at(text, place.start, place.bare)
        found += more
    return found, end


def _word_or(text: str, start: int, bare: str) -> str:
    return values.WHOLE_WORD if text[start - 1 : start] == WORD else bare


def _place(text: str, name: re.Match[str], *, prose: bool) -> _Place | None:
    ahead = text[max(0, name.start() - 100) : name.start()]
    if ahead.endswith("${") and (default := re.compile(r":?[-=]").match(text, name.end())):
        return _Place(default.end(), r"[^}\n\x1e\x1f]+", certain=True)
    if re.search(r"""name["']?: {0,9}["']?$""", ahead) and (entry := re.compile(_NEXT_ENTRY).match(text, name.end())):
        return _Place(entry.end(), values.TO_LINE_END, certain=True)
    joint = re.compile(_JOINT).match(text, name.end())
    if not joint or not (joint["sign"] or joint["before"]):
        return None
    start, flag = joint.end(), name[0].startswith("-") or "--" in name[0]
    if joint["sign"] == ">":
        return _Place(start, r"[^<\n\x1e\x1f]+", certain=True) if ahead.endswith("<") else None
    if (joint["before"] or joint["after"]) and re.compile(_NEXT_FLAG).match(text, start):
        return None
    if joint["sign"] == ":" and not flag:
        place = _after_colon(text, name[0], ahead, joint, prose=prose)
    elif joint["sign"] and joint["sign"] != ",":
        place = _after_equals(text, ahead, joint, flag=flag, prose=prose)
    else:
        place = _after_gap(text, name[0], joint, flag=flag, prose=prose)
    # `$HF_TOKEN` is a use of the variable, and what follows it is something else.
    return place._replace(certain=False) if place and ahead.endswith(("$", "${")) else place


def _after_equals(text: str, ahead: str, joint: re.Match[str], *, flag: bool, prose: bool) -> _Place:
    start = joint.end()
    if scheme := re.compile(_SCHEME).match(text, start):
        return _Place(scheme.end(), _word_or(text, scheme.end(), values.IN_SHELL), certain=True)
    if not joint["after"]:
        whole = re.search(r"\x1f(?:--?[\w-]+=)?$", ahead) is not None
        return _Place(start, values.WHOLE_WORD if whole else values.IN_SHELL, certain=not prose or joint["sign"] == "=")
    # `NAME= command` empties a variable, but `NAME = value` and `--flag= value` were meant to set one.
    return _Place(start, _word_or(text, start, values.IN_SHELL), certain=not prose and bool(flag or joint["before"]))


def _after_colon(text: str, name: str, ahead: str, joint: re.Match[str], *, prose: bool) -> _Place | None:
    start = joint.end()
    if not joint["quote"] and not joint["after"] and re.compile(r"\d{1,5}(?![\w-])").match(text, start):
        return None  # a host and its port
    header = re.search("(?i)authorization|cookie", name) is not None
    if scheme := re.compile(_SCHEME).match(text, start):
        several_parts = scheme[0].lower().startswith(("digest", "aws4"))
        bare = _word_or(text, scheme.end(), values.TO_QUOTE if several_parts else values.IN_SHELL)
        return _Place(scheme.end(), bare, certain=header or not prose)
    if ahead.endswith(("/", "@")):  # a path or an address that ends so
        return _Place(start, values.IN_MAPPING, certain=False)
    if name in ("key", "keys") and re.search(r"(?i)[a-z](?<!api)(?<!secret)(?<!access) $", ahead):
        return _Place(start, values.IN_MAPPING, certain=False)  # as in "unknown configuration key: chunk_sise"
    if prose:
        return _Place(start, values.IN_MAPPING, certain=bool(joint["quote"]) and text.startswith(('"', "'"), start))
    if re.search(r"""(?:^|[\n\x1f])[ \t#-]*["']?$""", ahead) and not ahead.endswith(("'", '"')):
        return _Place(start, _word_or(text, start, values.TO_LINE_END), certain=True)
    in_quotes = not joint["quote"] and ahead.endswith(("'", '"'))
    return _Place(start, _word_or(text, start, values.TO_QUOTE if header or in_quotes else values.IN_MAPPING), True)


def _after_gap(text: str, name: str, joint: re.Match[str], *, flag: bool, prose: bool) -> _Place | None:
    start = joint.end()
    if joint["sign"] == "," and not (joint["quote"] or flag):
        return None
    if text[start - 1] == SCRIPT or name.lower() == "pass":
        return None
    if filler := re.compile(_FILLER).match(text, start):
        return _Place(filler.end(), values.IN_SHELL, certain=False)
    bare = _word_or(text, start, values.IN_SHELL)
    if bare != values.WHOLE_WORD and re.compile(rf"{_PROSE}|[<>#]|\d>").match(text, start):
        return None
    # These are flags that lost their dashes.
    flag = flag or (bare == values.WHOLE_WORD and name.replace("_", "-") in ("api-key", "hf-token"))
    return _Place(start, bare, certain=flag and not prose)
