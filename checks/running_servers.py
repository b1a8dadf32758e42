"""What is in a launch's way may be the very server that the operator means to examine."""

from collections.abc import Iterable

from mxpreflight.api import Finding, Invocation, say


def with_inspect(finding: Finding, holders: Iterable[str], invocation: Invocation) -> Finding:
    """`holders` begin with the names of processes."""
    engines = tuple(kind.name for kind in invocation.all_kinds)
    if not any(holder.lower().startswith(engines) for holder in holders):
        return finding
    return finding._replace(
        fix=say("{fix}. To examine the server that is running, use `mxpreflight inspect`", fix=finding.fix)
    )
