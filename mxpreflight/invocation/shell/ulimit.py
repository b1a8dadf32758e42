"""The shells' `ulimit`."""

import itertools
import re
from collections.abc import Sequence

from mxpreflight.invocation.process import UNLIMITED, Trail, may_set_limit
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell.state import Paths, State
from mxpreflight.invocation.shell.syntax import Dialect
from mxpreflight.text import KIB
from mxpreflight.trouble import Trouble


def ulimit(trail: Trail, dialect: Dialect, words: Sequence[str], state: State) -> Paths:
    names = {"l": "memlock", "n": "nofile", "p" if dialect == "dash" else "u": "nproc"}
    flags = "".join(word[1:] for word in words if word.startswith("-"))
    if dialect == "dash" and "u" in flags:  # some builds of dash have it
        return _unsure(state, ["nproc"])
    if dialect == "dash" and sum(not word.startswith("-") for word in words) > 1:
        trail.stop(Trouble("several-limits"))
        return Paths(state)
    if not re.fullmatch(r"(-[SH]+ )*(-[SH]*[A-Za-z] [^- ][^ ]* )*", "".join(f"{word} " for word in words)):
        sets = COMPUTED in flags or any(not word.startswith("-") for word in words)
        return _unsure(state, [name for flag, name in names.items() if sets and flag in flags])
    sides = "".join(flag for flag in flags if flag in "SH")
    sides = (sides[-1:] if dialect == "dash" else sides) or ("S" if dialect == "zsh" else "SH")
    may_fail = False
    for option, value in itertools.pairwise(words):
        if not option.startswith("-") or value.startswith("-"):
            continue
        if option[-1] not in names:  # a limit that we do not follow. If it is refused, bash sets no later one
            may_fail = True
            continue
        paths = _set(trail, dialect, state, names[option[-1]], sides, value)
        may_fail = may_fail or paths.failed is not None
        state = paths.ok or state
        if may_fail and len(words) > 3:
            state = state._replace(limits_sure=False)
    return Paths(state, state if may_fail else None)


def _unsure(state: State, names: Sequence[str]) -> Paths:
    """Take the limits to be lifted, so that no failure rests on a guess."""
    if names:
        lifted = dict.fromkeys(names, (UNLIMITED, UNLIMITED))
        state = state._replace(limits={**state.limits, **lifted}, limits_sure=False)
    return Paths(state, state)


def _set(trail: Trail, dialect: Dialect, state: State, name: str, sides: str, text: str) -> Paths:
    old_soft, old_hard = state.limits[name]
    named = {"unlimited": UNLIMITED} | ({} if dialect == "dash" else {"soft": old_soft, "hard": old_hard})
    if text in named:
        value = named[text]
    elif re.fullmatch(r"[0-9]{1,15}", text):
        value = int(text) * (KIB if name == "memlock" else 1)
    else:
        return _unsure(state, [name])
    if dialect == "bash" and text == "unlimited" and sides == "S" and trail.identity()["uid"] != "0":
        value = old_hard  # bash grants an ordinary user as much as it can
    soft, hard = value if "S" in sides else old_soft, value if "H" in sides else old_hard
    allowed = may_set_limit(trail.host, name, old_hard, soft, hard)
    changed = state._replace(limits={**state.limits, name: (soft, hard)})
    if allowed is None:
        return Paths(changed._replace(limits_sure=False), changed._replace(limits_sure=False))
    if allowed:
        return Paths(changed)
    if value <= old_hard:
        trail.stop(Trouble("hard-below-soft", name=name))
    else:
        trail.refuse_limit("ulimit", name, value, value, old_hard)
    return Paths(state)
