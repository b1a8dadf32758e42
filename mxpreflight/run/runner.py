"""Running checks, and settling what they said into the findings of a report."""

import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from mxpreflight.deadline import Deadline
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, explain_os_error
from mxpreflight.findings import STATUSES, Change, Finding, doubted, skip, unknown
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.run import cached_copy, grounds, safe_changes
from mxpreflight.run.registry import Check
from mxpreflight.run.selection import Filter
from mxpreflight.unworkable import Unworkable

MOST_FINDINGS = 2000
CUT_OFF = say("the run's time was up before this check finished; see --timeout")
EVERYTHING = Filter()

Progress = Callable[[int, Sequence[str]], None]  # how many checks there are, and which are not done


class Results(NamedTuple):
    findings: dict[str, list[Finding]]  # by check, before anything is skipped as a consequence
    finished: frozenset[str]  # the checks that were not cut off
    settled: tuple[tuple[Facts, Sequence[Finding]], ...] = ()  # each server's own, as the report has them


def run(
    checks: Sequence[Check],
    facts: Facts,
    deadline: Deadline,
    progress: Progress | None = None,
    selection: Filter = EVERYTHING,
) -> Results:
    """What each check said. None can stop the others, whether it raises or never returns.

    The checks that are marked `last` are left out after a certain failure that the selection reports.
    """
    said: dict[str, list[Finding]] = {check.id: [] for check in checks}
    stopped: dict[str, Finding | None] = {}

    def attempt(check: Check) -> None:
        try:
            for finding in facts.call(check.judge) or ():
                if len(said[check.id]) == MOST_FINDINGS:
                    del said[check.id][:]
                    raise OverflowError(f"it yields more than {MOST_FINDINGS} findings")
                finding = grounds.in_container(grounds.held(_validated(finding), facts), check, facts)
                said[check.id].append(safe_changes.held(cached_copy.held(finding, check, facts)))
            stopped[check.id] = None
        except Unworkable as error:
            stopped[check.id] = error.finding_for(check.id)
        except BaseException as error:
            stopped[check.id] = _finding_for(error)

    def tick() -> None:
        if progress:
            progress(len(checks), [check.id for check in checks if check.id not in stopped])

    def has_failed(check: Check) -> bool:
        invocation = facts.get(Invocation)
        if invocation.unread or doubt_over(check, invocation):
            return False
        own = [_identified(each, check) for each in (*said[check.id], stopped.get(check.id)) if each]
        return any(each.status == "fail" and selection.shows(each) and not selection.hides(each) for each in own)

    deadline.gather([functools.partial(attempt, check) for check in checks if not check.last], tick)
    costly = [check for check in checks if check.last]
    if costly and (failed := next(filter(has_failed, checks), None)):
        stopped.update((check.id, skip(say("not tried, as {id} has already failed", id=failed.id))) for check in costly)
    else:
        deadline.gather([functools.partial(attempt, check) for check in costly], tick)

    ended = dict(stopped)  # a check that was cut off may still be running
    findings: dict[str, list[Finding]] = {}
    first_to_say: dict[str, str] = {}
    for check in checks:
        last = ended.get(check.id, unknown(CUT_OFF))
        # One unreadable source is one finding, however many checks needed it.
        if last and last.status == "unknown" and check.id in ended:
            first = first_to_say.setdefault(last.message, check.id)
            last = last if first == check.id else skip(say("not examined, for the reason under {first}", first=first))
        own = [*said[check.id], *([last] if last else [])] or [skip(say("there was nothing to judge"))]
        findings[check.id] = [_identified(finding, check) for finding in own]
    return Results(findings, frozenset(ended))


def _validated(finding: object) -> Finding:
    """A plugin's slip costs that one finding. It must not show later, as the report's crash."""
    if not isinstance(finding, Finding) or finding.status not in STATUSES:
        return _finding_for(TypeError(f"a check yields findings, not {type(finding).__name__}"))
    if not isinstance(finding.flags, tuple | list) or not isinstance(finding.details, tuple | list):
        return _finding_for(TypeError("a finding's flags and details are tuples of texts"))
    optional = (finding.fix, finding.error, finding.rule, finding.doubt, finding.place)
    texts = (finding.message, finding.check, *finding.flags, *finding.details)
    if not all(isinstance(text, str) for text in (*texts, *(each for each in optional if each is not None))):
        return _finding_for(TypeError("a finding's message, fix, flags and details are texts"))
    if not isinstance(finding.changes, tuple | list) or not all(map(_is_change, finding.changes)):
        return _finding_for(TypeError("a finding's changes are a tuple of Change, with names and values as texts"))
    finding = finding._replace(changes=tuple(finding.changes))
    subject = None if finding.subject is None else str(finding.subject)
    return finding._replace(subject=subject, flags=tuple(finding.flags), details=tuple(finding.details))


def _is_change(change: object) -> bool:
    if not isinstance(change, Change) or not isinstance(change.server, int | None):
        return False
    return isinstance(change.name, str) and all(
        isinstance(text, str | None) for text in (change.value, change.instead_of)
    )


def _finding_for(error: BaseException) -> Finding:
    if isinstance(error, Skip):
        return skip(str(error))
    if isinstance(error, Unknown):
        return unknown(str(error))
    if isinstance(error, OSError) and error.filename:
        return unknown(explain_os_error(error))
    reason = f"{type(error).__name__}: {error}"
    return unknown(say("the check crashed: {reason}", reason=reason))._replace(error=reason)


def _identified(finding: Finding, check: Check) -> Finding:
    """A check that judges a table gives each row's finding its own id, within the check's area."""
    area = check.id.partition(".")[0]
    return finding if re.fullmatch(rf"{area}\.\S+", finding.check) else finding._replace(check=check.id)


def settle(checks: Sequence[Check], said: Mapping[str, list[Finding]], invocation: Invocation) -> Iterator[Finding]:
    """Skip what merely follows from another failure, and soften what the command itself may yet change."""
    failed = {id for id, findings in said.items() if any(each.status == "fail" or each.doubt for each in findings)}
    certain = {id for id, findings in said.items() if any(each.status == "fail" for each in findings)}
    for check in checks:
        doubt = doubt_over(check, invocation)
        for finding in said[check.id]:
            finding = doubted(finding, doubt)
            # A cause that is in doubt must not hide a failure that is not.
            causes = [id for id in check.after if id in (certain if finding.status == "fail" else failed)]
            if check.last and finding.status == "warn":  # it ran only because that failure was then in doubt
                causes += [other.id for other in checks if other.id in certain and not other.last]
            if causes and finding.status in ("fail", "warn", "unknown") and not finding.error:
                message = say("follows from {check}: {message}", check=causes[0], message=finding.message)
                finding = skip(message, subject=finding.subject)._replace(check=finding.check, rule=finding.rule)
            yield finding


def doubt_over(check: Check, invocation: Invocation) -> str | None:
    return next((invocation.doubts[aspect] for aspect in check.rests_on if aspect in invocation.doubts), None)


def distinct(findings: Sequence[Finding]) -> Iterator[Finding]:
    """Check and subject together are unique in a report."""
    seen: Counter[tuple[str, str | None]] = Counter()
    for finding in findings:
        seen[finding.check, finding.subject] += 1
        if (count := seen[finding.check, finding.subject]) > 1:
            finding = finding._replace(subject=f"{finding.subject or ''} #{count}".strip())
        yield finding
