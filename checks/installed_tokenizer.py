"""Whether the installed transformers has the model's tokenizer class."""

from mxpreflight.api import (
    Finding,
    Findings,
    Flags,
    Installed,
    ModelParts,
    Packages,
    Rules,
    Skip,
    Trouble,
    check,
    ok,
    say,
)

from .installed_model import FROM_COMMAND, Declared, known_to_engine, missing_code

GENERIC = "TokenizersBackend"  # what transformers 5 writes for most models, and no earlier release has

rules = Rules("model.tokenizer-class")
rules.fail(
    "unlisted",
    {
        "": "{transformers} is too old for this tokenizer: it has no class {name}",
        "near": "{transformers} has no tokenizer class {name}; the nearest is {nearest}",
    },
    fix={
        "": "Use an image with the transformers that the model's card names",
        "generic": (
            'Write "tokenizer_class": "PreTrainedTokenizerFast" in {folder}/tokenizer_config.json, which is this '
            "release's name for it, or use an image with transformers 5"
        ),
    },
    ground="installed",
)


@check("model.tokenizer-class", after=("model.type", "model.tokenizer"), rests_on=FROM_COMMAND)
def tokenizer_class(
    found: Declared, flags: Flags, installed: Installed, parts: ModelParts, packages: Packages
) -> Findings:
    """The class that tokenizer_config.json names is in transformers, or in trusted code that comes with it.

    From 5.0, transformers takes its generic tokenizer in place of a class that it lacks.
    """
    tokenizer = parts.tokenizer
    if tokenizer.trouble:
        raise Skip(say("follows from model.tokenizer"))
    if tokenizer.by_mistral or tokenizer.use.loader == "other":
        raise Skip(say("the launch may not load its tokenizer through transformers"))
    found = found._replace(doubt=tokenizer.doubt)  # it need not come from where the model does
    folder, name, reference = tokenizer.path, tokenizer.class_name, tokenizer.own_class
    if reference and flags.switch("trust-remote-code"):
        trouble = missing_code(installed, folder, reference)
        own = say("the tokenizer is the model's own {reference}", reference=reference)
        yield _refused(trouble, found, installed) if trouble else ok(own)
        return
    if not name:
        raise Skip(say("tokenizer_config.json names no class, so transformers goes by the model type"))
    stops = packages.witnessed("installed.unknown-tokenizer-class-stops")
    if stops and name == GENERIC and not installed.shelf.has_source("transformers"):
        values = {"name": name, "folder": folder, "transformers": installed.shelf.title("transformers")}
        yield rules.finding(Trouble("unlisted", remedy="generic", doubt=say("its source could not be read"), **values))
        return
    classes, stem = installed.names("tokenizer_classes"), name.removesuffix("Fast")
    spellings = (name, f"{name}Fast") if stops else (name, stem, f"{stem}Fast")
    if origin := next(filter(None, map(classes.origin, spellings)), None):
        yield ok(say("the tokenizer class {name} is in {origin}", name=name, origin=origin))
    elif reference and (stops or not _type_has_a_tokenizer(found, installed)):
        doubt = None if stops else say("transformers may take its generic tokenizer in its place")
        trouble = Trouble("not-trusted", needed=say("the tokenizer class {name}", name=name), folder=folder)
        yield _refused(trouble.but(doubt=doubt or classes.doubt(name)), found, installed)
    elif stops:
        nearest = classes.nearest(name, cutoff=0.9)
        trouble = Trouble("unlisted", case="near" if nearest else "", doubt=classes.doubt(name), nearest=nearest)
        remedy = "generic" if name == GENERIC else ""
        yield _refused(
            trouble.but(remedy=remedy, name=name, folder=folder, transformers=classes.source), found, installed
        )
    else:
        yield ok(
            say(
                "{transformers} lacks the tokenizer class {name}, and takes its generic one in its place",
                transformers=classes.source,
                name=name,
            )
        )


def _type_has_a_tokenizer(found: Declared, installed: Installed) -> bool:
    return installed.names("model_types").lists_itself(found.model_type or "") or known_to_engine(found, installed)


def _refused(trouble: Trouble, found: Declared, installed: Installed) -> Finding:
    names = filter(None, (*found.architectures, found.model_type))
    if not trouble.doubt and any(
        installed.quotes(installed.places.tokenizer_code, "tokenizers", each) for each in names
    ):
        trouble = trouble.but(doubt=say("the engine may use a tokenizer of its own for this model"))
    if not trouble.doubt and not installed.shelf.has_source(installed.engine):
        trouble = trouble.but(doubt=say("the engine's source could not be read"))
    return rules.finding(trouble.but(doubt=trouble.doubt or found.doubt))
