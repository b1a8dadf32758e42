"""Whether the installed engine implements the model, or can leave it to transformers."""

from mxpreflight.api import Change, Finding, Findings, Flags, Installed, Rules, Skip, Trouble, check, ok, say, unknown

from .installed_model import (
    FROM_COMMAND,
    NEWER,
    Declared,
    judged,
    known_to_engine,
    missing_code,
    newer,
)

rules = Rules("model.architecture")
rules.fail(
    "unlisted",
    {
        "": "{engine} is older than this model: it lacks {architecture}, and so does {transformers}",
        "near": "{engine} lacks {architecture}, and so does {transformers}; the nearest is {nearest}",
        "unfit": "{engine} lacks {architecture}, and the class in {transformers} cannot run under an engine",
        "own-unfit": "{engine} lacks {architecture}, and the model's own class cannot run under an engine",
        "own-only": "{engine} lacks {architecture}, and --model-impl rules out that of transformers",
        "forced": "--model-impl asks for transformers' {architecture}, which {transformers} cannot run under an engine",
    },
    fix=NEWER | {"impl": "Drop --model-impl", "spelling": 'Write "architectures": ["{nearest}"] in config.json'},
    changes={"impl": [Change("--model-impl", None)]},
    ground="installed",
)
rules.fail(
    "retired",
    {
        "release": "{engine} is too new for {architecture}, which was dropped after {where}",
        "plugin": "{engine} leaves {architecture} to a plugin, which is not installed",
    },
    fix={"release": "Use an image with release {where} or an older one", "plugin": "Install the plugin from {where}"},
    ground="installed",
)
rules.fail(
    "no-auto-model",
    "{engine} leaves {architecture} to transformers, which needs an AutoModel entry in the model's `auto_map`",
    fix='Add "AutoModel", with the class of the model without its head, to `auto_map` in {folder}/config.json',
    ground="installed",
)


@check("model.architecture", after=("model.type",), rests_on=(*FROM_COMMAND, "environment"))
def architecture(found: Declared, flags: Flags, installed: Installed) -> Findings:
    """The engine or a plugin lists the model's architecture, or the engine can fall back on transformers.

    The fall-back needs a class, in transformers or in the model's trusted code, whose attention the engine can replace.
    A listed architecture may still lack a kernel on this platform, which only a start shows.
    """
    names, mode = installed.names("architectures"), installed.fallback().mode
    if mode == "other":
        raise Skip(say("the launch chooses an implementation of the model that is not the engine's"))
    if not found.architectures:
        raise Skip(say("config.json names no architecture, so the engine goes by the model type"))
    if mode != "always" and (own := _implemented(found, installed)):
        yield own
        return
    name = found.architectures[0]
    if mode == "never":
        outcome: Finding | Trouble = Trouble("unlisted", case="own-only", remedy="impl")
    else:
        outcome = _fallen_back(found, flags, installed, name)
    if isinstance(outcome, Finding):
        yield outcome
    elif mode == "always":
        forced = outcome.but(case="forced", remedy="impl") if outcome.code == "unlisted" else outcome
        yield _refused(found, installed, forced.but(doubt=forced.doubt or installed.fallback().doubt))
    elif retired := _retired(found, installed):
        yield _refused(found, installed, retired.but(doubt=outcome.doubt or names.doubt(name)))
    elif installed.quotes(installed.places.config_code, "configs", name):
        yield unknown(
            say(
                "{engine} does not list {name}, but may rename it as it reads the config",
                engine=installed.title,
                name=name,
            )
        )
    else:
        yield _refused(found, installed, outcome.but(doubt=outcome.doubt or _doubt(found, installed, name)))


def _refused(found: Declared, installed: Installed, trouble: Trouble) -> Finding:
    values = {"architecture": found.architectures[0], "engine": installed.title, "folder": found.folder}
    values["transformers"] = installed.shelf.title("transformers")
    return judged(rules, trouble.but(**(values | trouble.values)), found)


def _implemented(found: Declared, installed: Installed) -> Finding | None:
    """The verdict on a model that the engine lists, under its name or with another ending."""
    names, endings = installed.names("architectures"), installed.places.suffixes
    for name in found.architectures:
        if origin := names.origin(name):
            if not installed.has("left_to_transformers", name):
                return ok(say("{name} is supported by {origin}", name=name, origin=origin))
            trouble = _no_auto_model(found, installed)
            if trouble and not names.added_by(name):
                doubt = trouble.doubt or names.incomplete
                return _refused(found, installed, trouble.but(architecture=name, doubt=doubt))
            return ok(say("{name} is supported by {origin}, which leaves it to transformers", name=name, origin=origin))
    for name in found.architectures:
        stems = [name.removesuffix(ending) for ending in endings if name.endswith(ending)]
        for other in (stem + ending for stem in stems[:1] for ending in endings):
            if origin := names.origin(other):
                return ok(
                    say(
                        "{name} is taken for {other}, which is supported by {origin}",
                        name=name,
                        other=other,
                        origin=origin,
                    )
                )
    return None


def _in_transformers(found: Declared, installed: Installed) -> bool:
    return installed.names("model_types").lists_itself(found.model_type or "")


def _no_auto_model(found: Declared, installed: Installed) -> Trouble | None:
    """AutoModel finds its class by the config's class, and knows of none for one that the model brings."""
    config = found.own_class("AutoConfig")
    if not config or found.own_class("AutoModel") or _in_transformers(found, installed):
        return None
    code = installed.model_code
    if known_to_engine(found, installed) or code.transformers_names(config.rpartition(".")[2]):
        return None
    doubt = say("the model's code may register its class itself") if code.registers_a_model(found.folder) else None
    return Trouble("no-auto-model", doubt=doubt)


def _fallen_back(found: Declared, flags: Flags, installed: Installed, name: str) -> Finding | Trouble:
    """What becomes of the model under the engine's Transformers backend."""
    fallback, code, transformers = installed.fallback(), installed.model_code, installed.names("model_types").source
    fitness = None
    if _in_transformers(found, installed):
        fitness = code.in_transformers(found.model_type or "", None if fallback.by_model_type else name)
    if fitness and _is_fit(fitness, installed):
        return ok(
            say(
                "{name} is left to {transformers}, on which {engine} falls back",
                name=name,
                transformers=transformers,
                engine=installed.title,
            )
        )
    if fitness:
        return Trouble("unlisted", case="unfit", **newer(installed))
    if code.transformers_names(name):
        unsure = unknown(
            say(
                "{transformers} has {name}, but for another model type than {model_type}",
                transformers=transformers,
                name=name,
                model_type=found.model_type,
            )
        )
        return _no_auto_model(found, installed) or unsure
    if any(key.startswith("AutoModel") and found.own_class(key) for key in found.auto_map):
        return _left_to_own_code(found, flags, installed, name)
    names = installed.names("architectures")
    if respelt := names.nearest(name, cutoff=1):
        return Trouble("unlisted", case="near", remedy="spelling", nearest=respelt)
    nearest = names.nearest(name, cutoff=0.85)
    return Trouble("unlisted", case="near" if nearest else "", nearest=nearest, **newer(installed))


def _left_to_own_code(found: Declared, flags: Flags, installed: Installed, name: str) -> Finding | Trouble:
    references = [each for key in found.auto_map if key.startswith("AutoModel") and (each := found.own_class(key))][:16]
    reference, code = found.own_class("AutoModel") or references[0], installed.model_code
    if all(code.missing(found.folder, each) for each in references):
        return missing_code(installed, found.folder, reference) or Trouble("unlisted")
    fitnesses = [code.in_folder(found.folder, each) for each in references]
    if all(fitness and not _is_fit(fitness, installed) for fitness in fitnesses):
        return Trouble("unlisted", case="own-unfit", **newer(installed))
    if installed.fallback().needs_trust and not flags.switch("trust-remote-code"):
        doubt = say("older releases run that code unasked") if _in_transformers(found, installed) else None
        return Trouble("not-trusted", needed=name, doubt=doubt)
    if trouble := _no_auto_model(found, installed):
        return trouble
    if not any(fitnesses):
        return unknown(
            say(
                "{name} is left to {reference}, which is not defined in the model's folder",
                name=name,
                reference=reference,
            )
        )
    return ok(
        say(
            "{name} is left to the model's own {reference}, on which {engine} falls back",
            name=name,
            reference=reference,
            engine=installed.title,
        )
    )


def _is_fit(fitness: str, installed: Installed) -> bool:
    return fitness == "declared" or (fitness == "interface" and installed.fallback().by_interface)


def _retired(found: Declared, installed: Installed) -> Trouble | None:
    retired = installed.pairs("retired_architectures")
    for name in found.architectures:
        for where in retired.get(name, ()):
            way = "release" if where[:1].isdigit() else "plugin"
            return Trouble("retired", case=way, remedy=way, architecture=name, where=where)
    return None


def _doubt(found: Declared, installed: Installed, name: str) -> str | None:
    doubt = next(filter(None, map(installed.names("architectures").doubt, found.architectures)), None)
    if doubt is None and known_to_engine(found, installed):
        return say("the engine's own config class for this model type may rename {name}", name=name)
    return doubt or installed.fallback().doubt
