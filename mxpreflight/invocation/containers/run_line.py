"""The words of `docker run`: its options, its image and its command."""

import contextlib
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import which
from mxpreflight.invocation.containers import images, run_options
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.options import GivenOption, OptionTable, UnknownOption
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import nearest

HELP_SECONDS = 2


class RunLine(NamedTuple):
    options: tuple[GivenOption, ...]
    image: str
    command: tuple[str, ...]
    open_ended: bool  # a word that only the shell can compute stands among the options


def split(caller: Caller, given: Sequence[str]) -> RunLine:
    """`given` is what follows `run`."""
    table, words, open_ended = run_options.of_run(caller.tool), list(given), False
    try:
        options = table.take(words)
        while words and not words[0].strip(COMPUTED) and COMPUTED in words[0] and _stands_for_options(words, table):
            del words[0]
            options, open_ended = options + table.take(words), True
    except UnknownOption as error:
        raise _unknown_option(caller, table, str(error)) from None
    if GivenOption("help", "true") in options:
        return RunLine(tuple(options), "", (), open_ended)
    if not words:
        raise refusal("no-image", None)
    if GivenOption("rootfs", "true") not in options and COMPUTED not in words[0] and not images.is_reference(words[0]):
        raise refusal("image", None, image=shown(words[0]), remedy="" if words[0].strip() else "continuation")
    return RunLine(tuple(options), words[0], tuple(words[1:]), open_ended)


def _stands_for_options(words: Sequence[str], table: OptionTable) -> bool:
    """Whether the computed first word is further options, and not the image."""
    if len(words) == 1 or images.is_program(words[1]):
        return False
    if words[1].startswith("-"):
        return table.knows(words[1])
    if ":" in words[1] and images.is_reference(words[1]):
        return True
    raise Unknown(say("only the shell can compute where the options end and which word is the image"))


def _unknown_option(caller: Caller, table: OptionTable, option: str) -> Exception:
    """The installed tool may be newer than our table, so its own help decides."""
    if COMPUTED in option:
        return Unknown(say("only the shell can compute one of the options"))
    listed = _help(caller)
    meant = nearest(option, table.spellings) if len(option) > 4 else None
    if listed is not None and not re.search(rf"(?<![\w-]){re.escape(option)}(?![\w-])", listed):
        return refusal("unknown-option", None, option=shown(option), meant=meant, remedy="meant" if meant else "")
    if listed is None and caller.tool == "docker":
        doubt = say("a newer Docker may have it")
        return refusal(
            "unknown-option", None, option=shown(option), meant=meant, remedy="meant" if meant else "", doubt=doubt
        )
    return Unknown(
        say("mxpreflight does not know the option {option} of `{tool} run`", option=shown(option), tool=caller.tool)
    )


def _help(caller: Caller) -> str | None:
    known = {name: value for name, value in caller.env.items() if COMPUTED not in value}
    with contextlib.suppress(OSError, Unknown):
        if path := which(caller.host, caller.tool, known.get("PATH", "/usr/bin").split(":")):
            answer = caller.host.run([path, "run", "--help"], known, HELP_SECONDS)
            return answer.out if "--volume" in answer.out else None
    return None
