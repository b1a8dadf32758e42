"""The verdicts on a part of a start."""

from mxpreflight.api import Findings, Rules, Trouble, ok, say, skip


def concluded(rules: Rules, survey: tuple[list[str], list[Trouble]], passed: str, skipped: str) -> Findings:
    """Its troubles, else a pass, else a skip. `passed` is a template, with `met` for what is in order."""
    met, troubles = survey
    yield from rules.findings(troubles) or [ok(say(passed, met=met)) if met else skip(skipped)]
