"""From a wish to the report with its plans."""

import contextlib
import functools
from collections import Counter
from collections.abc import Iterator, Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts
from mxpreflight.findings import Finding, ok, skip
from mxpreflight.launch.sizes import Sizes
from mxpreflight.messages import say
from mxpreflight.plan import basis, notes, rules
from mxpreflight.plan.basis import Examiner, NoPlan, Start, Wish
from mxpreflight.plan.cards import FreeCards, free_cards
from mxpreflight.plan.commands import Writer
from mxpreflight.plan.fabric import Fabric, fabric, require_others
from mxpreflight.plan.layouts import Candidate, Layouts
from mxpreflight.plan.vetting import Vetted, vetted, with_problems_of
from mxpreflight.reports.planned import Plan, Plans
from mxpreflight.reports.plans import named_sizes
from mxpreflight.reports.report import Coverage, Report
from mxpreflight.run.examination import finished
from mxpreflight.suggestion.arguments import Impossible

MOST_TRIED = 8  # for each aim
MOST_ALIKE = 3  # candidates that the same rules refuse; after that it is not the sizes' doing


def planned(examiner: Examiner, alone: Report, wish: Wish) -> Report:
    """`alone` is the report of the machine with no launch. Raises UsageError for a wrong model or peer."""
    host, deadline = examiner.first.host, examiner.first.deadline
    host.reopen()
    try:
        with contextlib.closing(host):
            report = deadline.call(lambda: _for_any_engine(examiner, alone, wish))
    except NoPlan as none:
        report = _refused(examiner, alone, none.finding)
    except TimeoutError:
        report = _refused(examiner, alone, rules.NOT_FINISHED(reason=say("the time was up")))
    except (Unknown, Skip) as reason:
        report = _refused(examiner, alone, rules.NOT_FINISHED(reason=reason))
    return report._replace(command="plan")


def _refused(examiner: Examiner, report: Report, finding: Finding) -> Report:
    if finding.rule == rules.NO_CARDS.id and any(_fails_cards(each) for each in report.findings):
        finding = skip(say("follows from the cards' own failure"))._replace(check=rules.NO_CARDS.check)
    check = (finding.rule or "").rpartition(".")[0] or finding.check
    in_pod = report.facts.get("system", {}).get("container") == "kubernetes"
    said = finished([finding._replace(check=check)], examiner.first.redactor, in_pod=in_pod)
    if "launch" not in report.facts:
        report = report._replace(coverage=Coverage("machine", say("there is no launch to examine")))
    return report._replace(findings=(*said, *report.findings), planned=Plans())


def _fails_cards(finding: Finding) -> bool:
    return finding.status == "fail" and finding.check.startswith("gpu.")


def _for_any_engine(examiner: Examiner, alone: Report, wish: Wish) -> Report:
    """That of the first engine with a plan, or else of the first."""
    machine = examiner.facts()
    require_others(machine, wish.peers)
    wish = wish._replace(model=basis.as_argument(machine, wish.model))
    starts, refusals = basis.installed(examiner, wish), []
    for start in starts:
        basis.require_model(examiner, start, wish.model)
        try:
            report = _Planning(examiner, machine, start, wish).report()
        except NoPlan as none:
            report = _refused(examiner, alone, none.finding)
        if report.planned and report.planned.plans:
            others = notes.other_engines(each.kind for each in starts[starts.index(start) + 1 :])
            return report._replace(planned=report.planned.noting(*others))
        refusals.append(report)
    return refusals[0]


def _free_cards(machine: Facts) -> FreeCards:
    try:
        cards = free_cards(machine)
    except (Unknown, Skip) as reason:
        raise NoPlan(rules.NO_CARDS(reason=reason)) from None
    if cards.free:
        return cards
    if not cards.busy:
        raise NoPlan(rules.NO_CARDS(reason=say("none is visible, sound and of a known size")))
    processes = [each for card in cards.busy for each in card.processes]
    holders = list(dict.fromkeys(f"{each.name} (pid {each.pid})" for each in processes))  # verbatim
    busy = [card.index for card in cards.busy]
    raise NoPlan(rules.NONE_FREE(case="held" if holders else "", busy=busy, holders=holders))


class _Planning:
    """For one engine. Raises NoPlan."""

    def __init__(self, examiner: Examiner, machine: Facts, start: Start, wish: Wish) -> None:
        self._examiner, self._machine, self._start, self._wish = examiner, machine, start, wish
        self._cards = _free_cards(machine)
        self._layouts = basis.layouts(start, wish, self._cards)
        self._tried: dict[Candidate, Vetted] = {}

    def report(self) -> Report:
        layouts = self._layouts
        if not basis.counts_cache(layouts.workload):
            raise NoPlan(rules.UNCOUNTED(type=layouts.workload.model.model_type))
        candidates = layouts.candidates()
        if not candidates:
            raise NoPlan(_nothing_fits(layouts, self._cards))
        if self._wish.nodes > 1 and self._fabric is None:
            candidates = [each for each in candidates if each.nodes == 1]
            if not candidates:
                raise NoPlan(rules.NO_NETWORK())
        fewest = self._first_to_pass(layouts.fewest_cards(candidates))
        if fewest is None:
            return self._without_plans()
        most = self._first_to_pass(layouts.most_cache(candidates))
        if most is None or self._plan(most).kv_tokens <= self._plan(fewest).kv_tokens:
            return self._with_plans([(fewest, ("fewest-cards", "most-cache"))])
        return self._with_plans([(fewest, ("fewest-cards",)), (most, ("most-cache",))])

    @functools.cached_property
    def _fabric(self) -> Fabric | None:
        return fabric(self._machine, self._start.facts, self._wish.peers)

    def _first_to_pass(self, candidates: Sequence[Candidate]) -> Vetted | None:
        refusals = Counter[frozenset[str | None]]()
        for candidate in candidates[:MOST_TRIED]:
            network = self._fabric if candidate.nodes > 1 else None
            writer = Writer(self._start, self._layouts.workload, self._cards, candidate, network)
            try:
                result = self._tried.get(candidate) or vetted(self._examiner, writer)
            except Impossible:
                continue
            self._tried[candidate] = result
            if not result.objections and self._holds_the_requests(result):
                return result
            refusals[frozenset(each.rule for each in result.objections)] += 1
            if result.objections and max(refusals.values()) == MOST_ALIKE:
                break
        return None

    def _holds_the_requests(self, result: Vetted) -> bool:
        return "kv_tokens" in result.report.facts["launch"] and self._plan(result).requests >= self._wish.requests

    def _plan(self, result: Vetted, aims: tuple[str, ...] = ()) -> Plan:
        """Its numbers are those of the check, which counts one replica."""
        writer, launch = result.writer, result.report.facts["launch"]
        sizes, tokens = writer.candidate.fit.sizes, launch["kv_range"]["tokens"]
        caches, first = sizes.dp * sizes.groups, writer.fabric.address if writer.fabric else None
        addresses = [first, *notes.addresses(self._wish.peers, writer.candidate.nodes)]
        return Plan(
            aims=aims,
            engine=self._start.kind.name,
            commands=tuple(writer.words(rank, first_address=first, own_address=a) for rank, a in enumerate(addresses)),
            card_numbers=tuple(card.index for card in self._cards.take(writer.cards_on_a_node)),
            sizes=_sizes(sizes),
            length=writer.candidate.fit.length,
            kv_tokens=caches * launch["kv_tokens"],
            kv_tokens_range=(caches * tokens["least"], caches * tokens["most"]),
            requests=caches * launch["kv_requests"],
            port=writer.own_part(0, first).port,
        )

    def _with_plans(self, chosen: Sequence[tuple[Vetted, tuple[str, ...]]]) -> Report:
        results = [result for result, _ in chosen]
        report = with_problems_of(results[0].report, results[-1].report.findings)
        passed = ok(say("every command of each plan passed the checks"))._replace(check="plan.launch")
        said = (*self._passed_over(results[-1]), *notes.about([each.writer for each in results], self._wish))
        found = tuple(self._plan(result, aims) for result, aims in chosen)
        plans = Plans(found, (*notes.of_tight(found), *said))
        return report._replace(findings=(*report.findings, passed), planned=plans)

    def _passed_over(self, most: Vetted) -> Iterator[str]:
        """The launch with more cache that the machine, and not the arithmetic, ruled out."""
        held = most.writer.candidate.fit.tokens or 0
        for candidate, result in self._tried.items():
            failure = next((each for each in result.objections if each.status == "fail"), None)
            if failure and (candidate.fit.tokens or 0) > held:
                yield notes.passed_over(named_sizes(_sizes(candidate.fit.sizes)), failure)
                return

    def _without_plans(self) -> Report:
        if not self._tried:
            raise NoPlan(
                rules.NOT_FINISHED(
                    reason=say("this {engine} lacks a flag that a plan needs", engine=self._start.kind.title)
                )
            )
        candidate, result = next(iter(self._tried.items()))
        sizes = named_sizes(_sizes(candidate.fit.sizes))
        if any(each.status == "fail" for each in result.objections):
            follows = skip(say("follows from the failures"))._replace(check="plan.launch")
            report = result.report._replace(findings=(*result.report.findings, follows))
            return report._replace(planned=Plans(notes=(notes.would_fit(sizes),)))
        return _refused(self._examiner, result.report, rules.NONE_PASSED(sizes=sizes))


def _sizes(sizes: Sizes) -> dict[str, int]:
    return {"tp": sizes.tp, "pp": sizes.pp, "dp": sizes.dp, "attention_dp": sizes.groups, "ep": sizes.ep}


def _nothing_fits(layouts: Layouts, cards: FreeCards) -> Finding:
    workload, hardware = layouts.workload, layouts.hardware
    ways = list(layouts.ways_out([card.index for card in cards.busy if card.name == cards.free[0].name]))
    return rules.NOTHING_FITS(
        case="nodes" if hardware.nodes > 1 else "",
        remedy="" if ways else "none",
        ways=ways,
        weights=workload.weights,
        requests=workload.requests,
        length=layouts.shortest,
        cards=hardware.cards,
        total=hardware.total,
        nodes=hardware.nodes,
    )
