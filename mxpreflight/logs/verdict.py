"""From sightings to findings: one for each cause, in the order in which to read them."""

from collections.abc import Iterator, Sequence

from mxpreflight.findings import Finding, Status
from mxpreflight.logs import leads
from mxpreflight.logs.course import READY, Course
from mxpreflight.logs.lines import Quoter, excerpt, plain
from mxpreflight.logs.matcher import Matcher
from mxpreflight.logs.scan import Scan, Sighting
from mxpreflight.logs.signatures import Signature
from mxpreflight.messages import listed, say
from mxpreflight.records import NamedTuple

MOST_FOLDED = 4
STATUSES = ("fail", "warn", "pass")
UNRECOGNISED = "log.unrecognised"
LOOK_FURTHER = say(
    "Run `mxpreflight -- LAUNCH` in the same container, and give `explain` the other nodes' logs and `dmesg` too"
)
HEADING = 1000  # bytes above a traceback in which a line is taken to announce it


class Seen(NamedTuple):
    """One signature over all the logs."""

    signature: Signature
    sightings: list[Sighting]
    order: tuple[int, int]  # log, offset
    place: str
    status: Status
    note: str

    @property
    def cards(self) -> set[str]:
        return {card for sighting in self.sightings for card in sighting.cards}

    @property
    def is_root(self) -> bool:
        return self.status == "fail" and self.signature.role in ("cause", "general")

    def first_line(self, quoter: Quoter) -> str:
        return quoter.shown(self.sightings[0].text, self.sightings[0].literal)


class Crash(NamedTuple):
    """An exception that no signature knows, and the log that holds it."""

    log: int
    course: Course
    lead: leads.Lead

    def is_wrapped_by(self, seen: Seen) -> bool:
        id, chain = seen.signature.id, self.lead.chain
        announced = seen.order[0] == self.log and 0 <= chain.start - seen.order[1] < HEADING
        return seen.signature.role == "symptom" and (announced or self.course.within(id, chain))

    def comes_after(self, seen: Seen) -> bool:
        """Logs have no common clock, so a known cause in another one is taken to be the earlier."""
        if seen.status != "fail" or seen.signature.role == "echo" or self.is_wrapped_by(seen):
            return False
        if seen.order[0] != self.log:
            return seen.is_root
        return seen.order[1] < (self.lead.chain.end if seen.is_root else self.lead.chain.start)


def findings(scans: Sequence[Scan], matcher: Matcher, quoter: Quoter) -> list[Finding]:
    courses = [Course(scan, matcher) for scan in scans]
    unhandled = [leads.first_unhandled(course, matcher) for course in courses]
    crashes = [Crash(log, courses[log], lead) for log, lead in enumerate(unhandled) if lead and lead.fatal]
    signatures = [matcher.signatures[id] for id in dict.fromkeys(id for scan in scans for id in scan.sightings)]
    seen = [_merge(signature, courses) for signature in signatures if signature.role != "phase"]
    seen, crashes = _of_last_launches(sorted(seen, key=lambda each: each.order), crashes, courses)
    standing, followers = _folded(seen)

    opening: list[Finding] = []
    closing: list[Finding] = []
    if crashes:
        crash = crashes[0]
        earlier = [each for each in standing if crash.comes_after(each)]
        if not earlier:
            own = [each for each in standing if _follows_crash(each, crash)]
            standing = [each for each in standing if each not in own]
            folded = [follower for each in own for follower in (each, *followers[each.signature.id])]
            opening.append(_exception(crash, folded, scans, quoter))
        elif not any(each.is_root for each in earlier):
            closing.append(_exception(crash, [], scans, quoter))
    elif not any(each.is_root for each in standing):
        # A symptom, or a line that tells of a wait, says more than a guess does.
        told = any(each.signature.waiting or each.status == "fail" for each in standing if each.status != "pass")
        (closing if told else opening).extend(_without_cause(courses, matcher, standing, quoter))
    known = [_finding(each, followers[each.signature.id], quoter) for each in standing]
    alarms = [finding for finding in known if finding.status != "pass"]
    return [*opening, *alarms, *closing, *known[len(alarms) :], *_incomplete(scans)]


def _place(scan: Scan, line: int, scans: Sequence[object]) -> str:
    if len(scans) > 1:
        return say("line {line} of {log}", line=line, log=scan.name)
    return say("line {line}", line=line)


def _merge(signature: Signature, courses: Sequence[Course]) -> Seen:
    found = [(log, course) for log, course in enumerate(courses) if signature.id in course.scan.sightings]
    found.sort(key=lambda each: STATUSES.index(each[1].standing(signature)[0]))
    log, course = found[0]
    status, note = course.standing(signature)
    sightings = [each.scan.sightings[signature.id] for _, each in found]
    return Seen(
        signature=signature.given(plain(sightings[0].context)),
        sightings=sightings,
        order=(log, course.position(signature.id)),
        place=_place(course.scan, sightings[0].line, courses),
        status=status,
        note=note,
    )


def _of_last_launches(
    seen: list[Seen], crashes: list[Crash], courses: Sequence[Course]
) -> tuple[list[Seen], list[Crash]]:
    """Where a log's last launch has a failure of its own, those of its earlier launches are history."""
    failures = [each.order for each in seen if each.status == "fail"]
    failures += [(crash.log, crash.lead.chain.start) for crash in crashes]
    launches = {log: courses[log].launched for log, at in failures if at >= courses[log].launched}

    def judged(each: Seen) -> Seen:
        log, at = each.order
        if each.status != "fail" or each.signature.lasting or len(each.sightings) > 1 or at >= launches.get(log, 0):
            return each
        return each._replace(status="warn", note=say("the server was launched again after it"))

    current = [crash for crash in crashes if crash.lead.chain.start >= launches.get(crash.log, 0)]
    return [judged(each) for each in seen], current


def _folded(seen: Sequence[Seen]) -> tuple[list[Seen], dict[str, list[Seen]]]:
    """Those that stand alone, gravest first, and what follows from each."""
    followers: dict[str, list[Seen]] = {each.signature.id: [] for each in seen}
    standing = list(seen)
    for each in seen:
        if leader := _leader(each, standing):
            standing.remove(each)
            followers[leader.signature.id] += [each, *followers[each.signature.id]]
    standing.sort(key=lambda each: (STATUSES.index(each.status), not each.is_root))
    return standing, followers


def _follows_crash(seen: Seen, crash: Crash) -> bool:
    if seen.signature.role == "echo" or crash.is_wrapped_by(seen):
        return True
    return seen.signature.role == "symptom" and seen.status == "fail"


def _leader(follower: Seen, standing: Sequence[Seen]) -> Seen | None:
    """The finding that this one merely follows from."""
    signature = follower.signature
    others = [each for each in standing if each is not follower and each.status != "pass"]
    others = [each for each in others if signature.id not in each.signature.follows]
    named = [each for each in others if each.signature.id in signature.follows]
    # What happened on one card does not follow from a fault of another.
    others = [each for each in others if follower.cards <= each.cards]
    leaders = [each for each in named if each in others or not each.cards]
    # Folding must not turn a failure into a warning.
    leaders = [each for each in leaders if each.status == "fail" or follower.status != "fail"]
    if not leaders and signature.role in ("symptom", "echo"):
        leaders = [each for each in others if each.is_root]
    if not leaders and signature.role == "echo":
        leaders = [each for each in others if each.status == "fail" and each.signature.role == "symptom"]
        leaders = leaders or [each for each in others if each.status == "fail" and each.order < follower.order]
    return leaders[0] if leaders else None


def _finding(seen: Seen, followers: list[Seen], quoter: Quoter) -> Finding:
    signature, sightings = seen.signature, seen.sightings
    naming = {line for sighting in sightings for line in sighting.names.values()}
    names = sorted({excerpt(name) for line in naming if (name := signature.confirm(quoter.whole(line)))})
    cards = sorted(seen.cards.union(*(each.cards for each in followers)))
    count = max(1, round(sum(sighting.count for sighting in sightings)))
    where = seen.place
    if count > 1 and any(sighting.estimated for sighting in sightings):
        where = say("about {count} times from {place}", count=count, place=seen.place)
    elif count > 1:
        where = say("{count} times from {place}", count=count, place=seen.place)
    evidence = [listed(names), cards and say("on {addresses:list 16}", addresses=cards), where, seen.note]
    details = [seen.first_line(quoter), *_also(followers, quoter)]
    subjects = cards or names
    quiet = seen.status == "pass" and signature.status != "pass"
    return Finding(
        status=seen.status,
        message=say("{message} ({evidence:join ; })", message=signature.message, evidence=filter(None, evidence)),
        fix=None if quiet else signature.advice,
        subject=subjects[0] if len(subjects) == 1 else None,
        flags=() if quiet else signature.flags,
        check=f"log.{signature.id}",
        rule=f"log.{signature.id}",
        details=tuple(details),
    )


def _also(followers: Sequence[Seen], quoter: Quoter) -> list[str]:
    first = sorted(followers, key=lambda each: each.order)[:MOST_FOLDED]
    return [say("also {place}: {line}", place=each.place, line=each.first_line(quoter)) for each in first]


def _exception(crash: Crash, followers: Sequence[Seen], scans: Sequence[Scan], quoter: Quoter) -> Finding:
    lead = crash.lead
    first = lead.raises[0]
    place = _place(crash.course.scan, first.line, scans)
    if lead.fatal:
        message = say("the first error that was not handled has no signature, and is at {place}", place=place)
    else:
        message = say("no signature knows the traceback at {place}", place=place)
    if error := lead.error(quoter):
        message = say("{message}: {error}", message=message, error=error)
    # What wraps an error knows the step that failed, and so a way round it.
    fix = next((each.signature.advice for each in followers if crash.is_wrapped_by(each)), None) or LOOK_FURTHER
    details = (*map(quoter.shown, first.text), *_also(followers, quoter))
    return Finding("fail" if lead.fatal else "unknown", message, fix, check=UNRECOGNISED, details=details)


def _without_cause(
    courses: Sequence[Course], matcher: Matcher, standing: Sequence[Seen], quoter: Quoter
) -> Iterator[Finding]:
    """Harmless lines, warnings and symptoms must not pass for the explanation of a failure."""
    scans = [course.scan for course in courses]
    phases = list(_phases(courses, quoter))
    yield from phases
    for log, course in reversed(list(enumerate(courses))):
        if lead := leads.last_handled(course, matcher):
            yield _exception(Crash(log, course, lead), [], scans, quoter)
            return
    if any(each.status == "fail" for each in standing):
        return
    errors = tuple(line for course in courses for line in leads.last_errors(course, matcher, quoter))
    if errors or not (phases or any(each.signature.id == READY or each.status == "warn" for each in standing)):
        total = sum(scan.line_count for scan in scans)
        if total:
            message, fix = say("no known cause of failure in {lines:plural line}", lines=total), LOOK_FURTHER
        else:
            message = say("the log is empty")
            fix = say("Servers write their errors to stderr: add `2>&1` ahead of the pipe")
        yield Finding("unknown", message, fix, check=UNRECOGNISED, details=errors[-leads.LAST_LINES :])


def _phases(courses: Sequence[Course], quoter: Quoter) -> Iterator[Finding]:
    """How far each start got that did not finish."""
    for phase in {course.phase.id: course.phase for course in courses if course.phase}.values():
        scans = [course.scan for course in courses if course.phase is phase]
        sighting = scans[0].sightings[phase.id]
        where = listed([_place(scan, scan.sightings[phase.id].last_line, courses) for scan in scans])
        died = any(course.died for course in courses if course.phase is phase)
        yield Finding(
            status="unknown",
            message=say("the start got as far as {phase} ({where})", phase=phase.message, where=where),
            fix=phase._replace(waiting=not died).advice,
            check=f"log.{phase.id}",
            rule=f"log.{phase.id}",
            details=(quoter.shown(sighting.last_text),),
        )


def _incomplete(scans: Sequence[Scan]) -> Iterator[Finding]:
    for scan in scans:
        if scan.cut_short:
            message = say(
                "the gzip data is truncated or damaged after {lines:plural line}, which {lines:choose was|were} read",
                lines=scan.line_count,
            )
            yield Finding("unknown", message, say("Copy the log again"), scan.name, check="log.incomplete")
