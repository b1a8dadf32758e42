"""How a probe ended, read from its records."""

import enum
import signal
from collections.abc import Iterable, Mapping
from typing import Any

from mxpreflight.deep import Ending, Trial
from mxpreflight.deep.troubles import in_words
from mxpreflight.host import Outcome
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

# Raised in a probe's own code, these show that it does not fit this release of a library, or this machine.
OWN_MISTAKES = (
    *("AttributeError", "IndexError", "KeyError", "NameError", "TypeError", "UnboundLocalError"),
    *("FileNotFoundError", "PermissionError"),
)


class Step(enum.Enum):
    """The values are what the probes announce. Stored snapshots hold them, so they never change."""

    NONE = ""
    IMPORT = "importing"
    IMPORT_TORCH = "importing torch"
    IMPORT_PYVERBS = "importing pyverbs"  # verbatim
    CONTEXT = "creating a context"
    STREAM = "creating a stream"
    PRODUCT = "multiplying matrices"  # verbatim
    GROUP = "joining the group"  # verbatim
    REDUCE = "reducing"
    LOOK_UP = "looking up its name"  # verbatim
    CONNECT = "connecting"
    LIST_DEVICES = "listing devices"  # verbatim
    OPEN_DEVICE = "opening the device"  # verbatim
    AGENT = "starting an agent"  # verbatim
    ENGINE = "starting an engine"  # verbatim
    SECOND_ENGINE = "starting a second engine"  # verbatim
    REGISTER = "registering memory"  # verbatim
    REGISTER_GPU = "registering GPU memory"
    WRITE = "writing"
    LOAD_RUNTIME = "loading the runtime"  # verbatim
    START_RUNTIME = "starting the runtime with"  # verbatim: these two are followed by a function's name
    PIN = "calling"


WHEN = {
    Step.IMPORT_TORCH: say("while importing torch"),
    Step.CONTEXT: say("while creating a context"),
    Step.STREAM: say("while creating a stream"),
    Step.PRODUCT: say("while multiplying matrices"),
    Step.GROUP: say("while joining the group"),
    Step.REDUCE: say("while reducing"),
    Step.LOOK_UP: say("while looking up its name"),
    Step.CONNECT: say("while connecting"),
    Step.LIST_DEVICES: say("while listing devices"),
    Step.OPEN_DEVICE: say("while opening the device"),
    Step.AGENT: say("while starting an agent"),
    Step.ENGINE: say("while starting an engine"),
    Step.SECOND_ENGINE: say("while starting a second engine"),
    Step.REGISTER: say("while registering memory"),
    Step.REGISTER_GPU: say("while registering GPU memory"),
    Step.WRITE: say("while writing"),
    Step.LOAD_RUNTIME: say("while loading the runtime"),
    Step.START_RUNTIME: say("while starting the runtime with {call}"),
    Step.PIN: say("while calling {call}"),
}


class Ended(NamedTuple):
    ending: Ending
    outcome: Outcome
    code: str = ""  # of its trouble
    values: Mapping[str, Any] = {}
    member: int = 0  # the process that went wrong
    announced: str = ""  # that process's last step
    details: tuple[str, ...] = ()

    @property
    def worked(self) -> bool:
        return self.ending == "worked"

    @property
    def error(self) -> str:
        """What the library said, or what the probe found."""
        return str(self.values.get("error", ""))

    @property
    def step(self) -> Step:
        words = self.announced
        if words.startswith((Step.START_RUNTIME.value, Step.PIN.value)):
            words = words.rpartition(" ")[0]
        return next((step for step in Step if step.value == words), Step.NONE)

    @property
    def call(self) -> str:
        """The function that a step of pinning names."""
        return self.announced.rpartition(" ")[2]

    def trial(self, subject: str | None, *, doubt: str | None = None, setting: str = "", **values: Any) -> Trial:
        """The trial that went wrong in this way. Most rules take the value `attempt`: what was tried, in words."""
        trouble = Trouble(self.code, subject=subject, doubt=doubt, setting=setting, **self.values, **values)
        if self.step in WHEN and self.ending != "unclear":
            step = self.step.name.lower().replace("_", "-")
            trouble = trouble.but(case="in-step", step=step, when=say(WHEN[self.step], call=self.call))
        return Trial(
            subject=subject,
            ending=self.ending,
            account="",
            step=self.announced,
            setting=setting,
            details=self.details,
            trouble=trouble,
        )

    def inconclusive(self, code: str, **values: Any) -> "Ended":
        """The same ending, where it proves nothing, for the reason that `code` names."""
        details = (self.error, *self.details) if self.error else self.details
        return self._replace(ending="unclear", code=code, values={**self.values, **values}, details=details)


def read(outcome: Outcome, members: int) -> Ended:
    records = outcome.records
    log = tuple(line[:300] for line in outcome.err.splitlines() if line.strip())[-8:]

    def ended(member: int, ending: Ending, code: str, details: tuple[str, ...] = log, **values: Any) -> Ended:
        steps = [record["step"] for record in records if record.get("member") == member and "step" in record]
        announced = steps[-1] if steps else ""
        return Ended(ending, outcome, code=code, values=values, member=member, announced=announced, details=details)

    for record in records:
        member, status = record.get("member", 0), record.get("exit")
        if record.get("error") and _own_mistake(record):
            return ended(member, "unclear", "probe-broke", error=record["error"])
        if record.get("error"):
            return ended(member, "refused", "error", _trace(record.get("frames", ())) or log, error=record["error"])
        if record.get("trouble"):
            return ended(member, "refused", "error", error=in_words(record))
        if status == -signal.SIGKILL:
            return ended(member, "killed", "killed")
        if status is not None and status < 0:
            return ended(member, "crashed", "crash", signal=-status, signal_name=signal.strsignal(-status))
        if status is not None:
            return ended(member, "refused", "exit", status=status, error=log[-1] if log else "-")
    said = [[record for record in records if record.get("member") == member] for member in range(members)]
    unfinished = [member for member in range(members) if not any("finished" in record for record in said[member])]
    if not unfinished:
        return Ended("worked", outcome)
    laggard = min(unfinished, key=lambda member: len(said[member]))
    if silence := next((record["silent"] for record in records if "silent" in record), None):
        return ended(laggard, "hung", "hang", seconds=silence)
    # The supervisor itself ended, or time ran out while steps were still being made. Neither is the subject's fault.
    return ended(laggard, "unclear", "cut-off")


def _is_ours(path: str) -> bool:
    return "mxpreflight/probes/" in path


def _own_mistake(record: Mapping[str, Any]) -> bool:
    frames = record.get("frames")
    return bool(frames and _is_ours(frames[-1][0]) and record["error"].partition(":")[0] in OWN_MISTAKES)


def _trace(frames: Iterable[tuple[str, int, str, str]]) -> tuple[str, ...]:
    """The last places in a traceback that are neither ours nor the import system's."""
    theirs = [frame for frame in frames if "importlib" not in frame[0] and not _is_ours(frame[0])]
    return tuple(f"{path}:{number}: {(line or name)[:200]}" for path, number, name, line in theirs[-3:])
