"""What to show of a log whose cause is not in the table."""

import itertools
import re
from collections.abc import Iterable

from mxpreflight.logs import lines
from mxpreflight.logs.course import Course
from mxpreflight.logs.matcher import Matcher, is_minor
from mxpreflight.logs.tracebacks import RAISED, ErrorChain, Raise
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

MOST_CHAINS = 256
LAST_LINES = 5
ALARMING = r"\b(?:ERROR|FATAL|[Ee]rror:|[Ff]atal:)|Error: |\[E\]|^E\d{4} "
LAST_WORDS = re.compile(r"(?:\([^()]*pid=\d+\) |\[rank\d+\]: )*([\w.]+(?:Error|Exception): .*)")


class Lead(NamedTuple):
    """An exception that no signature knows."""

    chain: ErrorChain
    raises: list[Raise]  # the chain's unknown ones
    fatal: bool

    def error(self, quoter: lines.Quoter) -> str:
        """Either end of a chain can be the telling one: what went wrong, or what the program made of it."""
        quoter.redactor.learn("\n".join(line for each in self.raises for line in each.text))
        first, last = self.raises[0].error, self.raises[-1].error
        ends = [first] if first in last and len(first) > len(last) // 2 else dict.fromkeys([first, last])
        shown = [quoter.shown(error) for error in ends if error]
        if len(shown) == 2:
            return say("{first}, which led to {last}", first=shown[0], last=shown[1])
        return shown[0] if shown else ""


def first_unhandled(course: Course, matcher: Matcher) -> Lead | None:
    """The first exception of the last launch that the program did not live through."""
    fatal = [chain for chain in course.chains if course.ended_by(chain)]
    fatal = [chain for chain in fatal if chain.start >= course.launched] or fatal
    return _first_unknown(fatal, matcher, fatal=True) or _last_words(course, matcher)


def last_handled(course: Course, matcher: Matcher) -> Lead | None:
    """With no crash to explain, the latest exception may still be what the reader is after."""
    recent = [chain for chain in reversed(course.chains) if course.began <= chain.start < course.stop]
    closing = [chain for chain in recent if not chain.minor or chain.end >= course.scan.size]
    return _first_unknown(closing, matcher, fatal=False)


def _first_unknown(chains: Iterable[ErrorChain], matcher: Matcher, *, fatal: bool) -> Lead | None:
    cut_off = None
    for chain in itertools.islice(chains, MOST_CHAINS):
        verdicts = [_statuses(each, matcher) for each in chain.raises]
        if not fatal and any(verdicts):
            continue
        unknown = [each for each, statuses in zip(chain.raises, verdicts, strict=True) if statuses <= {"warn"}]
        if any("fail" in statuses for statuses in verdicts[1:]):  # there, a bare TimeoutError has been put into words
            unknown = [each for each in unknown if each.error != "TimeoutError"]
        if whole := [each for each in unknown if each.error]:
            return Lead(chain, whole, fatal)
        if len(unknown) == len(chain.raises):
            cut_off = cut_off or Lead(chain, unknown, fatal=False)
    return cut_off


def _statuses(raised: Raise, matcher: Matcher) -> set[str]:
    if raised.error.startswith("KeyboardInterrupt"):
        return {"pass"}
    return {match.signature.status for match in matcher.judge(raised.error, "\n".join(raised.text).encode())}


def _last_words(course: Course, matcher: Matcher) -> Lead | None:
    """An exception with no traceback, as the last thing in a log."""
    tail = course.scan.passages()[-1]
    for number, start, raw in reversed([each for each in tail.lines() if each[2].strip()][-LAST_LINES:]):
        line = lines.plain(raw[: lines.REACH]).rstrip()
        found = LAST_WORDS.fullmatch(line)
        if found and RAISED.match(found[1]) and not any(each.start <= start < each.end for each in course.chains):
            chain = ErrorChain(start, "", line)
            chain.end = course.scan.size
            chain.raises.append(Raise(line=number, error=found[1], text=(line,)))
            return _first_unknown([chain], matcher, fatal=True) if course.ended_by(chain) else None
    return None


def last_errors(course: Course, matcher: Matcher, quoter: lines.Quoter) -> tuple[str, ...]:
    """The last few unknown lines that read like errors."""
    recent = [raw for _, start, raw in course.scan.passages()[-1].lines() if course.ready < start < course.stop]
    tail = (lines.plain(raw[: lines.REACH]).rstrip() for raw in reversed(recent[-1000:]))
    alarming = (line for line in tail if (found := re.search(ALARMING, line)) and not is_minor(line, found.end()))
    unknown = list(itertools.islice((line for line in alarming if not matcher.judge(line)), LAST_LINES))
    return tuple(quoter.shown(line) for line in reversed(unknown))
