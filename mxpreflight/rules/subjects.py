"""What a known issue may ask about. A fact is gathered only when a row gets as far as asking for it."""

import re
from collections.abc import Callable, Collection, Mapping
from typing import Any, Literal

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts
from mxpreflight.facts.cann import Cann
from mxpreflight.facts.cards import Card, Cards, Vendor, Visible
from mxpreflight.facts.limits import Limits, SharedMemory
from mxpreflight.facts.maca import Maca
from mxpreflight.facts.memory import Memory
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.system import System
from mxpreflight.invocation import Aspect, Invocation, engines
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.needs import Needs
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.rules import hybrid

# What a verb wants of a flag, which can be read in several ways.
Form = Literal["presence", "switch", "number", "text"]

LAYOUT_FIELDS = ("tp", "pp", "dp", "nodes", "node_rank", "attention_tp", "workers", "cards_in_all", "ray")
MODEL_FIELDS = {
    "type": "model_type",
    "architecture": "architectures",
    "quantization": "quantization",
    "mla": "mla",
    "moe": "moe",
}


class SubjectKind(NamedTuple):
    pattern: str  # its group, if it has one, is the name that `read` is given
    read: Callable[[Facts, str, Form], Any]  # the value, or None where it is absent. May raise Unknown or Skip
    rests_on: tuple[Aspect, ...] = ()
    is_version: bool = False
    choices: Callable[[], Collection[str]] | None = None
    is_size: bool = False  # in bytes


def _inside(value: Any, keys: list[str]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _flag(facts: Facts, dotted: str, form: Form) -> Any:
    flags = facts.get(Flags)
    name, *keys = dotted.split(".")
    if keys:
        return _inside(flags.mapping(name), keys)
    if not flags.has(name):
        return flags.text(name)  # None, or Unknown where the shell may add it
    if form == "presence":
        return True
    if form == "switch":
        return flags.switch(name)
    if form == "text":
        return flags.values(name)
    try:
        return flags.integer(name, None)
    except Unknown:
        return flags.number(name, None)


def _variable(facts: Facts, name: str, form: Form) -> str | None:
    return facts.get(Invocation).env.get(name)


def _package(facts: Facts, name: str, form: Form) -> str | None:
    return facts.get(Packages).version(name)


def _layout(facts: Facts, name: str, form: Form) -> Any:
    layout = facts.get(Layout)
    if name == "node_rank" and not layout.rank_known:
        raise Unknown(say("only the shell can compute this node's rank"))
    return getattr(layout, name)


def _model(facts: Facts, name: str, form: Form) -> Any:
    return getattr(facts.get(Model), MODEL_FIELDS[name]) or None


def _model_config(facts: Facts, dotted: str, form: Form) -> Any:
    model, keys = facts.get(Model), dotted.split(".")
    return _inside(model.config if keys[0] in model.config else model.outer, keys)


def _model_dtype(facts: Facts, name: str, form: Form) -> Any:
    model = facts.get(Model)
    stated = (config.get(key) for config in (model.config, model.outer) for key in ("dtype", "torch_dtype"))
    return next(filter(None, stated), None)


def _model_files(facts: Facts, name: str, form: Form) -> tuple[str, ...]:
    folder = facts.get(ModelFolder)
    if folder.trouble:
        raise Skip(say("follows from model.files"))
    return folder.files


def _model_length(facts: Facts, name: str, form: Form) -> int:
    """The launch's, or else the least that the engine can take for the model's own."""
    use = facts.get(ModelUse)
    if use.length is not None and use.length > 0:
        return use.length
    lengths = facts.get(Model).lengths() if use.length is None else None
    if lengths is None:
        raise Unknown(say("the engine chooses the length"))
    return lengths[0]


def _model_hybrid(facts: Facts, name: str, form: Form) -> bool:
    return hybrid.is_hybrid(facts.get(Model))


def _state_tokens(facts: Facts, name: str, form: Form) -> int | None:
    return hybrid.state_tokens(facts.get(Model), facts.get(Flags), facts.get(Layout).attention_tp)


def _launch_cards(facts: Facts) -> tuple[Card, ...]:
    cards = facts.get(Placement).cards
    if not cards:
        raise Skip(say("the launch has no card on this node"))
    return cards


def _card_names(facts: Facts, name: str, form: Form) -> frozenset[str]:
    return frozenset(card.name for card in _launch_cards(facts))


def _card_count(facts: Facts, name: str, form: Form) -> int:
    visible: Visible | None = _if_it_applies(facts, Visible)
    return len(visible.cards) if visible else 0


def _card_memory(facts: Facts, name: str, form: Form) -> int:
    least = min(card.total or 0 for card in _launch_cards(facts))
    if not least:
        raise Unknown(say("the vendor's tool does not give the memory of every card"))
    return least


def _card_capability(facts: Facts, name: str, form: Form) -> str:
    least = min(card.capability or (0, 0) for card in _launch_cards(facts))
    if not any(least):
        raise Unknown(say("the vendor's tool does not give the compute capability of every card"))
    return "{}.{}".format(*least)


def _limit(facts: Facts, name: str, form: Form) -> float:
    if name == "shm":
        return facts.get(SharedMemory).total
    if name == "memlock":
        return facts.get(Limits).lockable
    if name == "open_files":
        return facts.get(Limits).open_files[0]
    memory = facts.get(Memory)
    return min(memory.total, memory.limit or memory.total)


def _processor(facts: Facts, name: str, form: Form) -> str:
    return facts.get(System).machine


def _proxy(facts: Facts, target: str, form: Form) -> str | None:
    from mxpreflight.rules import proxies

    host = facts.get(Flags).text(target[2:]) if target.startswith("--") else target
    return proxies.variable_for(facts.get(Invocation).env, host) if host else None


def _invocation(facts: Facts, name: str, form: Form) -> Any:
    return getattr(facts.get(Invocation), name)


def _platform(facts: Facts, name: str, form: Form) -> str | None:
    vendor = facts.find(Vendor)
    return vendor.name if vendor else None


def _platform_quantizations(facts: Facts, name: str, form: Form) -> frozenset[str] | None:
    from mxpreflight.launch.installed import Installed

    try:
        installed = facts.get(Installed)
        installed.names("quantizations")  # without the engine's own list, no check reads the platform's
        allowed = installed.allowed()
    except (Skip, Unknown, OSError):
        return None
    return allowed.methods if allowed else None


def _features(facts: Facts, name: str, form: Form) -> frozenset[str]:
    return facts.get(Needs).features


def _if_it_applies(facts: Facts, kind: type) -> Any:
    try:
        return facts.get(kind)
    except Skip:
        return None


def _maca(facts: Facts, name: str, form: Form) -> str | None:
    maca: Maca | None = _if_it_applies(facts, Maca)
    return maca.version if maca else None


def _cann(facts: Facts, name: str, form: Form) -> str | None:
    cann: Cann | None = _if_it_applies(facts, Cann)
    return cann.toolkit.version if cann and cann.toolkit else None


def _driver(facts: Facts, name: str, form: Form) -> str | None:
    cards: Cards | None = _if_it_applies(facts, Cards)
    return cards.driver if cards else None


# Those that most rows ask about come first, since a pattern is compiled when the search reaches it.
KINDS = (
    SubjectKind("engine", _invocation, choices=engines.known),
    SubjectKind("platform", _platform, choices=Vendor.known),
    SubjectKind("feature", _features, rests_on=("environment", "arguments")),
    SubjectKind(r"--([a-z0-9][a-z0-9-]*(?:\.\w+)*)", _flag, rests_on=("arguments",)),
    SubjectKind(r"\$([A-Za-z_]\w*)", _variable, rests_on=("environment",)),
    SubjectKind(r"package\.([\w.-]+)", _package, rests_on=("packages",), is_version=True),
    SubjectKind(rf"layout\.({'|'.join(LAYOUT_FIELDS)})", _layout, rests_on=("arguments",)),
    SubjectKind(rf"model\.({'|'.join(MODEL_FIELDS)})", _model, rests_on=("files",)),
    SubjectKind(r"model\.config\.([\w-]+(?:\.[\w-]+)*)", _model_config, rests_on=("files",)),
    SubjectKind(r"model\.dtype", _model_dtype, rests_on=("files",)),
    SubjectKind(r"model\.files", _model_files, rests_on=("files",)),
    SubjectKind(r"model\.length", _model_length, rests_on=("files", "arguments")),
    SubjectKind(r"model\.hybrid", _model_hybrid, rests_on=("files",)),
    SubjectKind(r"model\.state_tokens", _state_tokens, rests_on=("files", "arguments")),
    SubjectKind(r"cards\.name", _card_names, rests_on=("environment",)),
    SubjectKind(r"cards\.count", _card_count, rests_on=("environment",)),
    SubjectKind(r"cards\.memory", _card_memory, rests_on=("environment",), is_size=True),
    SubjectKind(r"cards\.capability", _card_capability, rests_on=("environment",), is_version=True),
    SubjectKind(r"limits\.(shm|memlock|memory)", _limit, is_size=True),
    SubjectKind(r"limits\.(open_files)", _limit),
    SubjectKind(r"proxy\.([\w.:-]+)", _proxy, rests_on=("environment", "arguments")),
    SubjectKind("processor", _processor),
    SubjectKind("entry", _invocation),
    SubjectKind(r"platform\.quantizations", _platform_quantizations, rests_on=("packages",)),
    SubjectKind("maca", _maca, rests_on=("packages",), is_version=True),
    SubjectKind("cann", _cann, rests_on=("packages",), is_version=True),
    SubjectKind("driver", _driver, is_version=True),
)


class Subject(NamedTuple):
    kind: SubjectKind
    name: str  # such as the flag's, without its dashes

    def read(self, facts: Facts, form: Form) -> Any:
        return self.kind.read(facts, self.name, form)


def find(word: str) -> Subject | None:
    """The subject that a word names."""
    for kind in KINDS:
        if found := re.fullmatch(kind.pattern, word, re.ASCII):
            return Subject(kind, found[found.lastindex or 0])
    return None


def named(word: str) -> Subject:
    """Raises ValueError for a word that is no subject."""
    if subject := find(word):
        return subject
    raise ValueError(say("{word!r} is not a subject such as --flag, $VARIABLE, package.NAME or layout.dp", word=word))
