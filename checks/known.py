"""Launches that are known to go wrong."""

from mxpreflight.api import Findings, check, ok, say, unknown
from mxpreflight.api.provisional import KnownIssues


@check("known.issues", after=("launch.config",))
def issues(known: KnownIssues) -> Findings:
    """The launch was held against the table of known issues for its engine and platform.

    A row that applies is reported under its own id, `known.<id>`. It fails only where the installed source refuses
    the launch, and warns where it has gone wrong for others. A row whose conditions cannot be evaluated never applies.
    """
    for issue in known.matches:
        yield issue.rule.finding(issue.trouble)._replace(check=issue.rule.id)
    ruled_out = say("{count:plural known issue} ruled out", count=known.ruled_out)
    if len(known.undecided) > known.ruled_out:
        yield unknown(
            say(
                "too little of the launch is known for {rows:plural row}; {ruled_out}",
                rows=known.undecided,
                ruled_out=ruled_out,
            )
        )
    elif known.undecided:
        yield ok(
            say(
                "{ruled_out}; {rows:count} could not be evaluated: {rows:list 3}",
                ruled_out=ruled_out,
                rows=known.undecided,
            )
        )
    else:
        yield ok(ruled_out)
