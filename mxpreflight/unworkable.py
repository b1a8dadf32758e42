"""A fact that cannot be worked out, because the server would stop at it."""

from mxpreflight.errors import Skip
from mxpreflight.findings import Finding, skip
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded


class Unworkable(Skip):
    """One check reports the trouble. Every other that needs the fact is skipped, a plugin's too."""

    def __init__(self, check: str, trouble: Trouble) -> None:
        super().__init__(say("follows from {check}", check=check))
        self.check, self.trouble = check, trouble

    def finding_for(self, check: str) -> Finding:
        return worded(check, self.trouble) if check == self.check else skip(str(self))
