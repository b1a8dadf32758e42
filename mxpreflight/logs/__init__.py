"""`explain`: naming the causes in a server or kernel log."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from mxpreflight.data import Tables
from mxpreflight.errors import UsageError
from mxpreflight.findings import Finding
from mxpreflight.logs.signatures import Signature, validate_row
from mxpreflight.messages import say

if TYPE_CHECKING:
    from mxpreflight.logs.lines import Quoter

__all__ = ["cause", "explain", "validate_row"]


def explain(paths: Sequence[str], tables: Tables, quoter: "Quoter | None" = None) -> list[Finding]:
    """The findings for these logs, in the order in which to show them. No path, or `-`, is standard input."""
    # The kernel check needs only `signatures` of this package, and runs at every start.
    from mxpreflight.host import streams
    from mxpreflight.logs import containers, lines, verdict
    from mxpreflight.logs.matcher import Matcher
    from mxpreflight.logs.scan import Scan

    matcher = Matcher(tables.rows("signatures"))
    quoter = quoter or lines.Quoter()
    scans = []
    for path in dict.fromkeys(paths or ["-"]):
        scan = Scan(streams.name_of(path), matcher)
        try:
            for block in containers.unwrapped(streams.blocks(path)):
                scan.feed(block)
        except streams.CutShort:
            scan.cut_short = True
        scan.finish()
        if scan.cut_short and not scan.line_count:
            raise UsageError(say("cannot read {name}: the gzip data is damaged from its start", name=scan.name))
        # A server prints its settings as it starts, and an error may repeat a key from them without its name.
        quoter.redactor.learn(lines.plain(scan.head))
        scans.append(scan)
    return verdict.findings(scans, matcher, quoter)


def cause(lines: Sequence[str], tables: Tables) -> Signature | None:
    """The signature that explains one error, with what the error names added to its message."""
    from mxpreflight.logs.matcher import Matcher

    matcher = Matcher(tables.rows("signatures"))
    judged = [matcher.judge(line, "\n".join(lines[:number]).encode()) for number, line in enumerate(lines)]
    failing = [match for matches in judged for match in matches if match.signature.status == "fail"]
    for role in ("cause", "general"):
        if match := next((match for match in failing if match.signature.role == role), None):
            signature = match.signature.given("\n".join(lines))
            if not match.what:
                return signature
            return signature._replace(message=say("{message} ({what})", message=signature.message, what=match.what))
    return None
