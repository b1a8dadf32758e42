"""Which failures depend on what a `source`, an `eval` or a profile may have changed.

The checks judge the likely launch, in which earlier values and the folder outlast such a step. Those that fail then
judge the launch again with all of that unknown. A failure that does not come back is in doubt.

So is any failure of a server that may not start at all.
"""

from collections.abc import Sequence

from mxpreflight.data import Tables
from mxpreflight.deadline import Deadline
from mxpreflight.facts import Facts, card_queries
from mxpreflight.findings import Finding, doubted
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation, resolve
from mxpreflight.messages import say
from mxpreflight.request import Request
from mxpreflight.run import runner, servers
from mxpreflight.run.registry import Check

SECONDS = 1  # the host remembers its answers, so little is read


def softened(checks: Sequence[Check], said: dict[str, list[Finding]], facts: Facts) -> dict[str, list[Finding]]:
    likely = facts.get(Invocation)
    failing = [check for check in checks if any(finding.status == "fail" for finding in said[check.id])]
    if failing and likely.engine and "start" in likely.doubts:
        again, doubt = _failures_with_no_launch(failing, facts), likely.doubts["start"]
    elif failing and likely.unread:
        again = _failures_when_wary(failing, facts)
        doubt = say("{unread}, which may change the values or the folder that this rests on", unread=likely.unread)
    else:
        return said
    return {
        id: [finding if _identity(finding) in again else doubted(finding, doubt) for finding in findings]
        for id, findings in said.items()
    }


def _identity(finding: Finding) -> tuple[str, str | None, str | None]:
    return finding.check, finding.rule, finding.subject


def _failures_with_no_launch(checks: Sequence[Check], facts: Facts) -> set[tuple[str, str | None, str | None]]:
    """What --require and --pinned demand holds whether or not a server starts."""
    host, request = facts.get(Host), facts.get(Request)
    if not (request.gpus or request.rdma_ports or request.modules or request.pinned):
        return set()
    (bare,) = servers.facts_of_each(host, resolve(host, ()), request, facts.get(Tables))
    results = runner.run([check for check in checks if not check.deep], bare, Deadline.after(SECONDS))
    return {_identity(each) for findings in results.findings.values() for each in findings if each.status == "fail"}


def _failures_when_wary(checks: Sequence[Check], facts: Facts) -> set[tuple[str, str | None, str | None]]:
    host, likely, deadline = facts.get(Host), facts.get(Invocation), Deadline.after(SECONDS)
    cards = card_queries.answering(host, SECONDS / 2)
    try:
        wary = deadline.call(lambda: resolve(host, likely.words, wary=True, cards=cards))
    except TimeoutError:
        return set()
    if len(likely.servers) > 1 and len(wary.servers) != len(likely.servers):
        return set()
    # The exported variables stay as they are: a check that rests on them says so, and is in doubt already.
    kept = tuple(each._replace(env=seen.env) for each, seen in zip(wary.servers, likely.servers, strict=False))
    wary = wary._replace(env=facts.fellows[0].get(Invocation).env, servers=kept)
    again = servers.facts_of_each(host, wary, facts.get(Request), facts.get(Tables))[facts.fellows.index(facts)]
    wary, results = again.get(Invocation), runner.run(checks, again, deadline)
    if "start" in wary.doubts:
        return set()
    certain = [check for check in checks if not runner.doubt_over(check, wary) or runner.doubt_over(check, likely)]
    return {_identity(each) for check in certain for each in results.findings[check.id] if each.status == "fail"}
