"""What --deep learns by doing. Every trial, whatever it tries, ends in the same kind of result."""

import contextlib
import importlib
import threading
from typing import Literal

from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

Ending = Literal[
    "worked",
    "fell back",  # verbatim: it worked, by a lesser way than the one asked for
    "refused",  # an error came back, or wrong data
    "crashed",
    "killed",  # from outside, most likely for memory
    "hung",
    "stopped",  # by us, to stay within the memory that is free
    "unclear",  # it could not be tried, or the result proves nothing
    "left alone",  # trying would disturb a server, or repeat a fault already found
]


class Trial(NamedTuple):
    """One thing that was tried."""

    subject: str | None
    ending: Ending
    account: str  # what was seen or why it was left alone; with a trouble, that in words, for plugins
    needed: bool = True  # the launch or a --require certainly depends on it, so a trouble has no doubt
    step: str = ""  # the last that was begun, such as "creating a stream"
    setting: str = ""  # what asks for it, or sizes it
    details: tuple[str, ...] = ()  # a traceback, or the end of a log
    trouble: Trouble | None = None


class Trials:
    """Runs trials on demand, each once. Those that would disturb each other take turns."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._cards, self._ports = threading.Lock(), threading.Lock()

    def compute(self) -> list[Trial]:
        """A context, a stream and a product on each of the launch's cards."""
        return self._run("gpu.compute", "cards.compute", self._cards)

    def collective(self) -> list[Trial]:
        """An all-reduce across those cards."""
        return self._run("gpu.collective", "cards.collective", self._cards)

    def pinning(self) -> list[Trial]:
        """The launch's pinned memory at full size, while no other trial takes memory."""
        return self._run("memory.pinning", "pinning.pinning", self._cards, self._ports)

    def writes(self) -> list[Trial]:
        """An RDMA write on each selected port."""
        return self._run("rdma.write", "network.writes", self._ports)

    def services(self) -> list[Trial]:
        """A connection to each service that the launch names."""
        return self._run("network.services", "network.services")

    def imports(self) -> list[Trial]:
        """The import of each module."""
        return self._run("modules.load", "modules.imports", self._cards)

    def nixl(self) -> list[Trial]:
        """A transfer between two NIXL agents."""
        return self._run("modules.nixl", "transfers.nixl", self._cards)

    def mooncake(self) -> list[Trial]:
        """A transfer between two Mooncake engines."""
        return self._run("modules.mooncake", "transfers.mooncake", self._cards)

    def engine(self) -> list[Trial]:
        """The engine's own validation of the launch."""
        return self._run("launch.engine", "dry_run.trial", self._cards)

    def _run(self, check: str, function: str, *turns: "threading.Lock") -> list[Trial]:
        module, _, name = function.partition(".")
        trial = getattr(importlib.import_module(f"{__name__}.{module}"), name)  # other depths never pay for these
        with contextlib.ExitStack() as held:
            for turn in turns:
                held.enter_context(turn)
            return [_for_plugins(check, each) for each in self._facts.call(trial)]


def _for_plugins(check: str, trial: Trial) -> Trial:
    if trial.trouble is None:
        return trial
    account = worded(check, trial.trouble.but(doubt=None)).message
    return trial._replace(account=account, needed=trial.needed and not trial.trouble.doubt)


@fact
def trials(facts: Facts, request: Request) -> Trials:
    if request.depth != "deep":
        raise Skip(say("this is tried only with --deep"))
    return Trials(facts)
