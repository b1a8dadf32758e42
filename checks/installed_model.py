"""Whether the installed packages can read the model's config, and whether that takes the model's own code."""

from collections.abc import Mapping
from typing import Any, Final, NamedTuple

from mxpreflight.api import (
    Finding,
    Findings,
    Flags,
    Installed,
    Model,
    Rules,
    Skip,
    Trouble,
    Unknown,
    check,
    fact,
    ok,
    say,
    unknown,
)
from mxpreflight.api.provisional import ModelFolder, ModelUse

FROM_COMMAND: Final = ("files", "arguments", "packages")
NEWER = {
    "": "Use an image with newer releases, such as those that the model's card names",
    "plugin": "Use an image with a newer {plugin}, which goes with a newer engine; the model's card names the releases",
}


class Declared(NamedTuple):
    """What config.json says that the model is."""

    folder: str
    gguf: str | None  # the file in it that is the model
    model_type: str | None  # as stored, which is what transformers goes by
    overridden_type: str | None
    text_type: str | None  # that of the text model inside it, unless the launch overrides that config
    architectures: tuple[str, ...]
    auto_map: Mapping[str, Any]
    has_params: bool  # the engine may read Mistral's params.json in place of config.json
    doubt: str | None  # why the engine may load another copy of the model

    def own_class(self, auto_class: str) -> str | None:
        """The `auto_map` entry for that auto class."""
        reference = self.auto_map.get(auto_class)
        return reference[:200] if isinstance(reference, str) else None


@fact
def declared(model: Model, folder: ModelFolder, use: ModelUse) -> Declared:
    def text(value: object) -> str | None:
        return str(value)[:100] if value else None

    if "speculators_config" in model.stored:
        raise Unknown(say("the model is a speculator, and the verifier that is served in its place was not examined"))
    auto_map = model.stored.get("auto_map")
    inner = None if "text_config" in use.overrides else model.stored.get("text_config")
    return Declared(
        folder=folder.path,
        gguf=folder.gguf,
        model_type=text(model.stored.get("model_type")),
        overridden_type=text(use.overrides.get("model_type")),
        text_type=text(inner.get("model_type")) if isinstance(inner, dict) else None,
        architectures=tuple(name[:100] for name in model.architectures[:8]),
        auto_map=auto_map if isinstance(auto_map, dict) else {},
        has_params="params.json" in folder.files,
        doubt=folder.place.doubt,
    )


# The two ways in which code that comes with a model is not loaded.
code_rules = Rules("model.type", "model.architecture", "model.tokenizer-class")
code_rules.fail(
    "not-trusted",
    "{needed} exists only in the model's own code, which is not run without --trust-remote-code",
    fix="Read the Python files in {folder}, then add --trust-remote-code",
    ground="installed",
)
code_rules.fail(
    "code-missing",
    "`auto_map` names {reference}, but {folder} lacks {files:list}",
    fix="Copy every .py file of the original model into {folder}; quantizers and trainers often leave them out",
    ground="installed",
)


def missing_code(installed: Installed, folder: str, reference: str) -> Trouble | None:
    files = installed.model_code.missing(folder, reference)
    return Trouble("code-missing", folder=folder, reference=reference, files=files) if files else None


def newer(installed: Installed) -> dict[str, Any]:
    """The remedy of NEWER, with its value. A vendor's plugin decides the engine's release."""
    platform = installed.platform
    return {"remedy": "plugin", "plugin": platform.package.replace("_", "-")} if platform else {}


def judged(rules: Rules, trouble: Trouble, found: Declared) -> Finding:
    """The trouble's finding, unless it rests on a config.json that the engine may not read."""
    if found.has_params:
        return unknown(
            say(
                "the engine may read {folder}/params.json in place of config.json, which it cannot load",
                folder=found.folder,
            )
        )
    return rules.finding(trouble.but(doubt=trouble.doubt or found.doubt))


rules = Rules("model.type")
rules.fail(
    "unlisted",
    {
        "": "{engine} and {transformers} are both older than this model: neither knows its type, {model_type}",
        "near": (
            "{engine} and {transformers} are both older than this model: neither knows its type, {model_type}; "
            "the nearest is {nearest}"
        ),
        "transformers": "{engine} has {architecture}, but {transformers} is too old for the model type {model_type}",
        "text": "{transformers} knows the model type {outer}, but is too old for that of its text model, {model_type}",
        "spelling": "{transformers} knows the model type {nearest}, but not {model_type}",
    },
    fix=NEWER
    | {
        "transformers": "Install the transformers that the model's card names, or use an image that has it",
        "spelling": 'Write "model_type": "{nearest}" in config.json',
    },
    ground="installed",
)


@check("model.type", rests_on=FROM_COMMAND)
def model_type(found: Declared, flags: Flags, installed: Installed) -> Findings:
    """The model's type is known to transformers or to the engine, or the model brings a config class that is trusted.

    An `auto_map` alone does not need --trust-remote-code. With that flag, though, transformers prefers the model's
    own class, so its files must be there even for a type that it knows.
    """
    reference = found.own_class("AutoConfig")
    trusted = bool(reference) and flags.switch("trust-remote-code")
    if reference and trusted:
        trouble = _config_code_missing(found, installed, reference)
    else:
        trouble = _text_type_unlisted(found, installed)
    if trouble:
        yield judged(rules, trouble, found)
    elif origin := _origin(found, installed):
        name = found.overridden_type or found.model_type
        yield ok(say("the model type {name} is known to {origin}", name=name, origin=origin))
    elif trusted:
        yield ok(say("the config is read by the model's own {reference}, which the launch trusts", reference=reference))
    elif found.model_type is None and (not reference or _known_by_architecture(found, installed)):
        yield unknown(say("config.json names no model_type, so the engine would have to infer it"))
    elif reference:
        needed = say("the config class")
        if found.model_type:
            needed = say("the config class of the model type {model_type}", model_type=found.model_type)
        doubt = _doubt(found, installed, found.model_type)
        trouble = Trouble("not-trusted", needed=needed, folder=found.folder, doubt=doubt)
        yield judged(rules, trouble, found)
    else:
        yield judged(rules, _unlisted(found, installed), found)


def known_to_engine(found: Declared, installed: Installed) -> bool:
    """The engine has a config class of its own for it, which also spares the model's."""
    return any(name and installed.has("engine_model_types", name) for name in (found.model_type, found.overridden_type))


def _origin(found: Declared, installed: Installed) -> str | None:
    types = installed.names("model_types")
    if found.model_type and types.lists_itself(found.model_type):
        return types.source
    for name in filter(None, (found.overridden_type, found.model_type)):
        if installed.has("engine_model_types", name):
            return installed.names("engine_model_types").origin(name)
    return types.origin(found.model_type) if found.model_type else None


def _known_by_architecture(found: Declared, installed: Installed) -> bool:
    return any(installed.quotes(installed.places.config_code, "configs", name) for name in found.architectures)


def _doubt(found: Declared, installed: Installed, name: str | None) -> str | None:
    if found.overridden_type:
        return say("the launch overrides the model type")
    kinds = [kind for kind in ("model_types", "engine_model_types") if installed.keeps(kind)]
    return next(filter(None, (installed.names(kind).doubt(name or "?") for kind in kinds)), None)


def _config_code_missing(found: Declared, installed: Installed, reference: str) -> Trouble | None:
    trouble = missing_code(installed, found.folder, reference)
    try:
        if trouble is None or known_to_engine(found, installed):
            return None
        if not installed.keeps("engine_model_types"):
            return trouble
        return trouble.but(doubt=installed.names("engine_model_types").doubt(found.model_type or "?"))
    except (Skip, Unknown):
        return trouble and trouble.but(doubt=say("the engine may have a config class of its own for this model type"))


def _text_type_unlisted(found: Declared, installed: Installed) -> Trouble | None:
    """A config class such as Mistral 3's or LLaVA's takes any text model, and looks its type up in transformers."""
    types, outer, name = installed.names("model_types"), found.model_type or "", found.text_type
    if not name or not types.lists_itself(outer) or types.lists_itself(name):
        return None
    if not installed.model_code.looks_up_text_type(outer, name) or name in types:
        return None
    if known_to_engine(found, installed) or installed.has("engine_model_types", name):
        return None
    values = {"outer": outer, "model_type": name, "transformers": types.source}
    doubt = _doubt(found, installed, name)
    if doubt is None and installed.keeps("engine_model_types") and installed.names("engine_model_types").doubt(outer):
        doubt = say("the engine may rewrite the config of {outer} as it reads it", outer=outer)
    return Trouble("unlisted", case="text", remedy="transformers", doubt=doubt, **values)


def _unlisted(found: Declared, installed: Installed) -> Trouble:
    types, name = installed.names("model_types"), found.model_type or ""
    doubt = _doubt(found, installed, name)
    trouble = Trouble("unlisted", model_type=name, engine=installed.title, transformers=types.source, doubt=doubt)
    if respelt := types.nearest(name, cutoff=1):
        return trouble.but(case="spelling", remedy="spelling", nearest=respelt)
    if listed := [each for each in found.architectures if installed.has("architectures", each)]:
        return trouble.but(case="transformers", remedy="transformers", architecture=listed[0])
    nearest = types.nearest(name)
    return trouble.but(case="near" if nearest else "", nearest=nearest, **newer(installed))
