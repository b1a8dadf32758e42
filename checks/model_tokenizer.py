"""The tokenizer, the processor, the chat template and the code that come with the model."""

from typing import Final

from mxpreflight.api import Change, Findings, Model, ModelParts, Rules, check, ok, say

from .model import FILL_THE_CACHE, FROM_COMMAND

FROM_ANYWHERE: Final = (*FROM_COMMAND, "environment")  # a cache, and being offline, are set by variables

Rules(
    "model.tokenizer", "model.processor", "model.template", "model.code", "model.quantization", "model.adapters"
).fail(
    "damaged",
    {
        "link": "{path} is a link to a file that is not here",
        "unreadable": "{path} is not readable",
        "empty": "{path} is empty",
        "lfs-pointer": "{path} is a Git LFS pointer",
        "html": "{path} is an HTML page",
        "zeros": "{path} starts with zeros",
        "bom": "{path} starts with a byte order mark, which the server's parser refuses",
        "not-json": "{path} is not a JSON object in UTF-8",
        "not-utf8": "{path} is not UTF-8 at line {line}; it may have been saved as GBK or UTF-16",
        "cut-short": "{path} is cut short, or has other text at its end",
        "not-safetensors": "{path} is not a valid safetensors file",
    },
    fix={
        "": "Download it again",
        "not-utf8": "Save it as UTF-8",
        "access": "Let this user read the model, and mount the folder that its links point into",
        "lfs-pointer": "Run `git -C {folder:shell} lfs pull`",
        "bom": r"Run `sed -i --follow-symlinks '1s/^\xEF\xBB\xBF//' {path:shell}`",
    },
    ground="measured",
)

tokenizer_rules = Rules("model.tokenizer")
_FIXES = {
    "": "Copy tokenizer.json and tokenizer_config.json of the original model into {folder}",
    "hub": FILL_THE_CACHE,
    "inner": "Add `{flag} {inner:shell}`",
    "mistral": "Remove `--tokenizer-mode mistral`, or copy the model's tekken.json into {folder}",
}
tokenizer_rules.fail(
    "missing",
    {
        "": "{folder} holds no tokenizer: it has no tokenizer.json, and no other vocabulary",
        "mistral": "{folder} holds no tokenizer in Mistral's format, such as tekken.json",
    },
    fix=_FIXES,
    changes={"inner": [Change("{flag}", "{inner}")], "mistral": [Change("--tokenizer-mode", None)]},
    ground="measured",
)
tokenizer_rules.fail(
    "library-absent",
    "{path} is the tokenizer's only vocabulary, and {library}, which reads it, is not installed",
    fix="Run `pip install {library}`, or copy the model's tokenizer.json beside it",
    ground="source",
)
tokenizer_rules.warn(
    "no-vocabulary",
    "{folder} holds tokenizer_config.json but no vocabulary, so the server will stop, or give empty answers",
    fix=_FIXES,
)


@check("model.tokenizer", rests_on=FROM_ANYWHERE)
def tokenizer(parts: ModelParts) -> Findings:
    """The tokenizer has a vocabulary, the files that will be loaded are whole, and their reader is installed.

    Its configs are parsed. A vocabulary can have tens of megabytes, so only its two ends are read: that finds Git LFS
    pointers, saved error pages and interrupted downloads.
    """
    yield from tokenizer_rules.findings(parts.troubles("tokenizer")) or [ok(say("the tokenizer's files are there"))]


processor_rules = Rules("model.processor")
processor_rules.fail(
    "missing",
    "the model takes pictures, but {folder} holds no preprocessor_config.json",
    fix="Copy preprocessor_config.json and the other processor files of the original model into {folder}",
    ground="measured",
)


@check("model.processor", after=("model.tokenizer",), rests_on=FROM_COMMAND)
def processor(model: Model, parts: ModelParts) -> Findings:
    """A model that takes pictures has its processor's config. Trainers and quantizers often leave it out."""
    yield from processor_rules.findings(parts.troubles("processor")) or [ok(say("the processor's config is there"))]


template_rules = Rules("model.template")
template_rules.warn(
    "absent",
    "the model was tuned for chat, but {folder} holds no chat template, so chat requests will be refused",
    fix="Copy chat_template.jinja of the original model into {folder}, or name one with --chat-template",
)
template_rules.warn(
    "not-jinja",
    "the chat template in {where} is not valid Jinja at line {line}, so chat requests will be refused: {error}",
    fix="Correct that line, or use the chat_template.jinja of the original model",
)
template_rules.warn(
    "ignores-messages",
    "the chat template in {where} never uses `messages`, so no chat reaches the model",
    fix="Use the chat_template.jinja of the original model",
)


@check("model.template", after=("model.tokenizer",), rests_on=FROM_COMMAND)
def template(parts: ModelParts) -> Findings:
    """A chat model has a chat template, and the one that --chat-template gives is valid Jinja.

    The server's own Jinja parses it in a probe. The model's own template is parsed only under --deep.
    """
    yield from template_rules.findings(parts.troubles("template")) or [ok(say("the launch has a chat template"))]


code_rules = Rules("model.code")
code_rules.fail(
    "package-absent",
    "{path} imports {package}, which is not installed",
    fix="Run `pip install {distribution:shell}`, or install what the model's card lists",
    ground="source",
)
code_rules.fail(
    "elsewhere",
    "`auto_map` names {reference}, but {cache} does not hold {named}, and {variable} forbids a download",
    fix="Copy the .py files of {named} into {folder} and remove `{named}--` from its configs, or run `{download}`",
    ground="source",
)
code_rules.fail(
    "missing",
    "`auto_map` names {reference}, but {folder} lacks {name}",
    fix="Copy every .py file of the original model into {folder}",
    ground="source",
)
code_rules.fail(
    "not-python",
    "{path} is not valid Python in UTF-8 at line {line}",
    fix="Correct that line, or download the file again",
    ground="measured",
)


@check("model.code", after=("model.type", "model.tokenizer-class"), rests_on=(*FROM_ANYWHERE, "packages"))
def code(model: Model, parts: ModelParts) -> Findings:
    """Trusted code that comes with the model can be loaded: it parses, and the packages that it imports are installed.

    Code that `auto_map` takes from another repository must be cached when downloads are switched off. Nothing is run.
    """
    yield from code_rules.findings(parts.troubles("code")) or [
        ok(say("the model's own code needs no package that is absent"))
    ]
