"""The trial in which the engine itself validates the launch, and what its ending is worth."""

import json
import os
import re
import signal
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mxpreflight import logs
from mxpreflight.data import Tables
from mxpreflight.deep import Trial
from mxpreflight.deep.bench import TORCH_MEMORY, Bench, Role
from mxpreflight.deep.cards import Deck, usable
from mxpreflight.deep.endings import Ended
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.cards import Vendor, Visible
from mxpreflight.facts.interpreter import Interpreter, find_program, python_of_script
from mxpreflight.invocation import COMPUTED, Environment, Invocation
from mxpreflight.invocation.servers import is_python
from mxpreflight.launch.dry_run import DryRun
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.model.caches import offline_by
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import Redactor
from mxpreflight.trouble import Trouble

Record = Mapping[str, Any]

PATIENCE = 200.0  # for one stage: on a cold disk an engine's import takes minutes
MEMORY = 2 * TORCH_MEMORY  # vLLM inspects a model's class in a second process
COMMAND_VARIABLE = "MXPREFLIGHT_DRY_RUN"
LIBRARY_VARIABLES = ("HF_", "HUGGINGFACE_", "TRANSFORMERS_", "MODELSCOPE_", "TORCH", "HOME", "XDG_")
QUIET = {"DO_NOT_TRACK": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "LMCACHE_TRACK_USAGE": "false"}

# The stages that a probe announces, with what a pass has shown. In the first four the engine runs by itself.
OWN_START = ("import", "parser", "arguments", "config")
SHOWN = {
    "parser": say("arguments"),
    "config": say("configs"),
    "model-config": say("model config"),
    "variables": say("variables"),
    "tokenizer": say("tokenizer"),
    "model": say("model on the meta device"),
    "weights": say("shards' headers"),
    "cache": say("KV cache size"),
}
SET_UP = ("", "set-up")  # the engine is given nothing of the launch's to judge
ON_META = ("model", "weights", "cache")
MEASURED_DEVICES = ("cpu",)  # where the verdicts of the meta stages were compared with real starts
# What a call of ours raises, at once, in a release that it does not fit.
MISFITS = ("AttributeError", "TypeError", "NameError", "ImportError")
MISFIT_DEPTH = 2
# How the engine objects to a model, a checkpoint or a cache size. Any other error may be the meta device's.
OBJECTIONS = {
    "model": ("ValueError",),
    "weights": ("ValueError", "RuntimeError", "AssertionError", "KeyError", "SafetensorError"),
    "cache": ("ValueError",),
}
META_TROUBLE = r"(?i)(?<![\w/-])meta(?![\w/-])|\bdevices?\b|\bgloo\b|not initialized(?! from)"


class Setting(NamedTuple):
    """How the dry run differed from the launch."""

    cards_hidden: bool
    kept_from_hub: bool
    model_is_here: bool
    doubt: str | None


def trial(bench: Bench, engine: Engine, facts: Facts, tables: Tables) -> Iterator[Trial]:
    invocation = bench.invocation
    if invocation.kind and invocation.entry in invocation.kind.front_ends:  # it would go on to join its cluster
        raise Skip(say("{entry} has no dry run", entry=invocation.entry))
    plan = engine.dry_run(invocation)
    if any(COMPUTED in word for word in invocation.arguments) or "arguments" in invocation.doubts:
        raise Unknown(say("only the shell can compute the launch's arguments, so the engine was not asked"))
    python = facts.get(Interpreter).path
    bench.room_for(1, MEMORY)
    hidden = _hidden_cards(facts)
    hub_id = _names_hub_id(bench, facts.find(ModelUse))
    offline = offline_by(invocation.env.known())
    env = {**QUIET, **plan.env, **hidden, **({"HF_HUB_OFFLINE": "1"} if hub_id else {})}
    ended = _run(bench, plan, python, env, may_use_cards=not hidden)
    vendor = facts.find(Vendor)
    setting = Setting(
        cards_hidden=bool(hidden),
        kept_from_hub=hub_id and not offline,
        model_is_here=not hub_id or bool((folder := facts.find(ModelFolder)) and folder.files),
        doubt=_unusual_start(bench)
        or bench.doubt(*plan.variables, *LIBRARY_VARIABLES, *(vendor.visibility if vendor else ())),
    )
    yield Transcript(ended, setting, invocation.kind.title if invocation.kind else "", tables).trial()


def _run(bench: Bench, plan: DryRun, python: str, env: Mapping[str, str], *, may_use_cards: bool) -> Ended:
    invocation = bench.invocation
    start = _start(invocation)
    as_program = invocation.entry == "serve"
    argv = [start[-2], "serve"] if as_program else [start[-1]]
    command = {"argv": [*argv, *invocation.arguments], "searches_folder": "-m" in start}
    known = invocation.env.known()
    arguments = {
        "script": plan.script,
        "module": plan.program_module if as_program else invocation.entry,
        "function": "main" if as_program else None,
        "may_use_cards": may_use_cards,
        "launch": Redactor(known, invocation.argv).command(invocation.arguments),  # by which a snapshot knows it
    }
    carrying = invocation._replace(env=Environment({**known, COMMAND_VARIABLE: json.dumps(command)}))
    return bench._replace(invocation=carrying).run(
        "dry_run", arguments, [Role(env)], python=python, patience=PATIENCE, steps=2
    )


def _start(invocation: Invocation) -> Sequence[str]:
    """The words ahead of the engine's arguments."""
    return invocation.argv[: len(invocation.argv) - len(invocation.arguments)]


def _unusual_start(bench: Bench) -> str | None:
    """Why the engine may start otherwise than in the probe."""
    invocation = bench.invocation
    if COMPUTED in invocation.cwd:
        return say("only the shell can compute the launch's folder")
    program, *rest = _start(invocation)
    if COMPUTED in program:
        return say("only the shell can compute the launch's program")
    if is_python(program):
        if any(word.startswith("-") and word not in ("-m", "-u", "-B") for word in rest):
            return say("it was tried without the interpreter's options")
        return None if "-m" in rest else say("the installed engine was tried in place of the launch's script")
    path = find_program(bench.host, invocation, program)
    if path and not python_of_script(bench.host, path):
        return say("the engine was tried without what {path} does first", path=path)
    return None


def _hidden_cards(facts: Facts) -> dict[str, str]:
    """The variables that hide every card, unless those that the engine may touch are free and work."""
    vendor = facts.find(Vendor)
    if vendor is None:
        return {}
    deck, visible = facts.find(Deck), facts.find(Visible)
    if deck and visible:
        first = [at for at, card in enumerate(deck.every) if visible.cards and card is visible.cards[0]]
        if not any(deck.obstacle(at) for at in first) and set(deck.chosen) <= set(usable(facts, deck)):
            return {}
    return dict.fromkeys(vendor.visibility, "")


def _names_hub_id(bench: Bench, use: ModelUse | None) -> bool:
    if use is None or not use.named:
        return True  # perhaps the engine's default model
    path = os.path.join(bench.invocation.cwd, use.named)
    return not use.named.startswith(("/", ".")) and (COMPUTED in path or bench.host.kind(path) is None)


class Transcript:
    """A probe's records, and what they say of the launch."""

    def __init__(self, ended: Ended, setting: Setting, engine: str, tables: Tables) -> None:
        self.ended, self.setting, self.engine, self.tables = ended, setting, engine, tables
        records = ended.outcome.records
        self.stages = [record["stage"] for record in records if "stage" in record]
        self.stage = self.stages[-1] if self.stages else ""
        self.last: Record = next((record for record in records if "ending" in record), {})
        self.group: Record = next((record for record in records if "ranks" in record), {})

    def trial(self) -> Trial:
        ending = self.last.get("ending")
        if ending == "accepted":
            return self._accepted()
        if ending == "raised":
            return self._raised()
        if ending == "needs-host":
            return self._trial("needs-host", host=self.last["host"])
        if ending == "no-entry-point":
            return self._trial("no-entry-point", name=self.last["name"])
        if ending:
            return self._trial("not-stopped")
        return self._died()

    def _trial(self, code: str, details: Sequence[str] = (), **values: Any) -> Trial:
        values = {"engine": self.engine, "passed": self._shown(self.stages[:-1]), "stage": self.stage} | values
        if code not in ("refused", "crash") and values["passed"]:
            details = (say("It had accepted the {stages:join , }.", stages=values["passed"]), *details)
        ending: Any = {"refused": "refused", "crash": "crashed"}.get(code, "unclear")
        return Trial(None, ending, "", step=self.stage, details=tuple(details), trouble=Trouble(code, **values))

    def _shown(self, stages: Sequence[str]) -> list[str]:
        return [SHOWN[stage] for stage in dict.fromkeys(stages) if stage in SHOWN]

    def _accepted(self) -> Trial:
        *most, last = self._shown([stage for stage in self.stages if stage != self.last.get("unfinished")])
        stages = say("{most:join , } and {last}", most=most, last=last) if most else last
        account = say("{engine} accepted the {stages} in a dry run", engine=self.engine, stages=stages)
        if "model" in self.stages and self.group["ranks"] > 1:
            account = say("{accepted}, with the model built as one rank", accepted=account)
        if self.setting.cards_hidden:
            account = say("{accepted}, with the cards hidden as they are not free", accepted=account)
        if self.last.get("context"):
            account = say("{accepted}; it started the GPU runtime", accepted=account)
        return Trial(None, "worked", account)

    def _died(self) -> Trial:
        ended = self.ended
        if ended.code == "hang":
            return self._trial("slow", seconds=ended.values["seconds"])
        if ended.code in ("killed", "cut-off"):
            return self._trial(ended.code)
        fatal = ended.values.get("signal") in (signal.SIGSEGV, signal.SIGILL, signal.SIGBUS, signal.SIGABRT)
        if fatal and self.stage == "import" and not self.setting.cards_hidden:
            return self._trial("crash", _crash_places(ended), doubt=self.setting.doubt, **ended.values)
        error = ended.error or ended.values.get("signal_name") or say("it ended early")
        return self._trial("probe-broke", _crash_places(ended), error=error)

    def _raised(self) -> Trial:
        setting, status = self.setting, self.last["status"]
        lines = self.last["lines"] or [say("it exited with status {status}", status=status)]
        by_parser = self.stage == "parser" and status == 2
        details = lines if by_parser else (*lines, *self.last["places"])
        error = _gist(lines) if self.last["lines"] else lines[0]
        if self.last["contacted"]:
            return self._trial("needs-host", details, host=self.last["contacted"])
        if setting.kept_from_hub and self.stage not in ("import", "parser", "variables"):
            if not setting.model_is_here:
                raise Skip(
                    say(
                        "{engine} parsed the arguments; the model is on a hub, which a dry run does not ask",
                        engine=self.engine,
                    )
                )
            if self.stage not in OWN_START:
                return self._trial("needs-host", details, host=say("the model's hub"))
        if setting.cards_hidden and not by_parser:
            return self._trial("no-free-card", details, error=error)
        if self._is_ours():
            return self._trial("probe-broke", details, error=error)
        if self.stage in ON_META and not self._is_objection():
            return self._trial("meta-device", details, error=error)
        doubt = setting.doubt or (None if by_parser else self._doubt())
        verdict = {"subject": self.last["subject"], "doubt": doubt}
        if known := logs.cause([*self.last["places"], *lines], self.tables):
            words = {"cause": known.message, "advice": known.fix, "docker_flags": known.flags}
            return self._trial("refused", details, case="known", remedy="known", **words, **verdict)
        case = self.stage.removeprefix("model-")
        return self._trial("refused", details, case=case, error=error, **verdict)

    def _is_ours(self) -> bool:
        """Whether the error may come of how the probe runs, and not of the launch."""
        if self.stage in SET_UP or self.last["exhausted"] or self.last["depth"] == 0:
            return True
        misfit = self.last["depth"] <= MISFIT_DEPTH and set(self.last["types"]) & set(MISFITS)
        return self.stage not in OWN_START and bool(misfit)

    def _is_objection(self) -> bool:
        types = set(self.last["types"])
        if "NotImplementedError" in types or not types & set(OBJECTIONS[self.stage]):
            return False
        return not re.search(META_TROUBLE, "\n".join(self.last["lines"]))

    def _doubt(self) -> str | None:
        if self.setting.kept_from_hub and self.stage in ("arguments", "config"):
            return say("it was kept from the model's hub, where the launch may find newer or further files")
        if self.stage in ON_META and self.group["ranks"] > 1:
            return say("the model was built as one rank, and the launch has {ranks}", ranks=self.group["ranks"])
        if self.stage in (*ON_META, "loader") and self.group["device"] not in MEASURED_DEVICES:
            return say("it was tried without this platform's worker, which may patch how a model loads")
        return None


def _gist(lines: Sequence[str]) -> str:
    """An error in one line. pydantic gives its reason below a heading."""
    taken = lines[:3] if "validation error" in lines[0] else lines[:1]
    text = Redactor().quoted(" ".join(" ".join(taken).split()))
    return text if len(text) <= 300 else text[:300] + "..."


def _crash_places(ended: Ended) -> list[str]:
    """From faulthandler's trace, which has the newest call first."""
    lines = [line.strip() for line in ended.outcome.err.splitlines() if line.startswith("  File ")]
    return [line for line in lines if "<frozen" not in line and "mxpreflight/probes/" not in line][:3]
