"""Make the changes that the findings carry, check the result, and repeat until it is a go."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from mxpreflight.facts import Facts
from mxpreflight.findings import Finding
from mxpreflight.records import NamedTuple
from mxpreflight.reports import secrets
from mxpreflight.reports.report import FAIL_ON, Report, Suggestion
from mxpreflight.run import dispatch
from mxpreflight.run.examination import Examination
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.runner import Results
from mxpreflight.run.selection import Filter
from mxpreflight.suggestion import costs, places
from mxpreflight.suggestion.drafts import Key, container_of, key_of
from mxpreflight.suggestion.recheck import Recalling, begun
from mxpreflight.suggestion.revision import Revision

MOST_ROUNDS = 10  # each takes under a tenth of the time of the first run, which is mostly start-up
FREE_OPTIONS = ("--shm-size", "--ulimit")

Said = tuple[Facts, Finding]


class _Trial(NamedTuple):
    """One revision, as it was checked."""

    revision: Revision
    words: Sequence[str] | None  # None: it was laid over the servers, or is the launch itself
    examination: Examination
    report: Report
    results: Results

    @property
    def said(self) -> list[Said]:
        """Without the problems that --ignore names by their server."""
        shown = {(each.check, each.rule) for each in self.report.findings}
        every = [(facts, each) for facts, findings in self.results.settled for each in findings]
        return [(facts, each) for facts, each in every if (each.check, each.rule) in shown]


class Search(NamedTuple):
    first: Examination
    plugins: Plugins
    selection: Filter
    fail_on: str

    def run(self, report: Report, results: Results) -> Suggestion | None:
        """None where no go is found before the run's deadline."""
        given = _Trial(Revision.of([facts for facts, _ in results.settled]), None, self.first, report, results)
        if self.first.request.depth == "deep" and self._rests_on_depth(report):
            return None
        self.first.host.reopen()
        with contextlib.closing(self.first.host), contextlib.suppress(TimeoutError):
            return self.first.deadline.call(lambda: self._suggestion(given))
        return None

    def _rests_on_depth(self, report: Report) -> bool:
        """Whether a failure may be gone from the next round only because that does not look as deep."""
        deep = {check.id for check in self.plugins.checks if check.deep}
        blocking = [each for each in report.findings if each.status in FAIL_ON[self.fail_on]]
        return bool(self.first.described) or any(each.check in deep or not each.changes for each in blocking)

    def _suggestion(self, given: _Trial) -> Suggestion | None:
        trials = self._trials(given, MOST_ROUNDS, free=True)
        was_generous = any(_free(said for trial in trials[:-1] for said in trial.said))
        if was_generous and not self._is_mended(trials):
            # A setting that was ignored may be what does not fit.
            trials = self._trials(given, MOST_ROUNDS + 1 - len(trials), free=False)
        if not self._is_mended(trials):
            return None
        last = trials[-1]
        doubtful = (each.check for each in last.report.findings if each.status in ("warn", "unknown"))
        suggestion = Suggestion(
            words=tuple(last.words or ()),
            edits=tuple(places.edits(last.revision, self.first.host, in_files=not last.words)),
            given_up=tuple(costs.given_up(last.revision, [facts for facts, _ in last.results.settled])),
            remaining=tuple(dict.fromkeys(doubtful)),
            without_deep=self.first.request.depth == "deep",
        )
        return secrets.cleared(secrets.cleared(suggestion, self.first.redactor), last.examination.redactor)

    def _trials(self, given: _Trial, rounds: int, *, free: bool) -> list[_Trial]:
        trials = [given]
        while len(trials) <= rounds and self.first.deadline.left and (needed := self._unmended(trials)):
            latest = trials[-1]
            needed = _due(latest.revision, needed)
            # These go along even where nothing else changes, since a misspelt flag can hide the size that fits.
            extra = _free(said for said in latest.said if said not in needed) if free else ()
            revision = _revised(latest.revision, [*needed, *extra])
            if any(revision.state == trial.revision.state for trial in trials):
                break
            trials.append(self._tried(revision))
        return trials

    def _tried(self, revision: Revision) -> _Trial:
        given = self.first.invocation.words
        words = revision.typed(Recalling(self.first.host), given, self.plugins.tables)
        host = Recalling(self.first.host, None if words else revision.overlay())
        examination, report, results = dispatch.run(
            begun(self.first, words or given, host), self.plugins, self.selection
        )
        return _Trial(revision, words, examination, report.judged(self.fail_on), results)

    def _is_mended(self, trials: Sequence[_Trial]) -> bool:
        last = trials[-1]
        is_whole = self.first.deadline.left > 0 and len(last.results.settled) == len(trials[0].results.settled)
        return last.report.go and is_whole and not self._unmended(trials)

    def _unmended(self, trials: Sequence[_Trial]) -> list[Said]:
        """What blocks, and what a failure has become that is now merely unknown or in doubt."""
        blocking = FAIL_ON[self.fail_on]
        failed = {_check(said) for trial in trials[:-1] for said in trial.said if said[1].status in blocking}
        unclear_at_first = {_identity(said) for said in trials[0].said if _is_unclear(said[1])}
        latest = trials[-1].said
        # A check whose source cannot be read any more is skipped, and another check says why.
        silenced = failed - {_check(said) for said in latest if said[1].status != "skip"}
        return [
            said
            for said in latest
            if said[1].status in blocking
            or (
                _is_unclear(said[1])
                and _identity(said) not in unclear_at_first
                and (silenced or _check(said) in failed)
            )
        ]


def _check(said: Said) -> tuple[Key, str]:
    return key_of(said[0]), said[1].check


def _identity(said: Said) -> object:
    return *_check(said), said[1].rule, said[1].subject


def _is_unclear(finding: Finding) -> bool:
    return finding.status == "unknown" or finding.doubt is not None


def _free(every: Iterable[Said]) -> Iterator[Said]:
    """The warnings whose fix costs nothing, each with no other part of it."""
    for facts, finding in every:
        if finding.status != "warn":
            continue
        if finding.flags and container_of(facts) and all(flag.startswith(FREE_OPTIONS) for flag in finding.flags):
            yield facts, finding._replace(changes=())
        elif finding.changes and all(change.free for change in finding.changes):
            yield facts, finding._replace(flags=())


def _due(revision: Revision, needed: list[Said]) -> list[Said]:
    """Host memory comes last, since a pool's size depends on the workers, and would be cut by more than it need be."""
    others = [said for said in needed if not said[1].check.startswith("memory.")]
    return others if others != needed and _revised(revision, others).state != revision.state else needed


def _revised(revision: Revision, needed: Sequence[Said]) -> Revision:
    """A finding that wants a setting which another has just changed waits for the next round."""
    taken: set[object] = set()
    for facts, finding in needed:
        settings = set(_settings(facts, finding))
        if not settings & taken and (mended := revision.mending(finding, facts)).state != revision.state:
            revision, taken = mended, taken | settings
    return revision


def _settings(facts: Facts, finding: Finding) -> Iterator[object]:
    key = key_of(facts)
    for change in finding.changes:
        yield key if change.server is None else key._replace(position=change.server), change.name
