"""Whether the engine, the platform and the cards take the quantization method."""

from typing import NamedTuple

from mxpreflight.api import Change, Findings, Flags, Installed, Model, Placement, Rules, Skip, Trouble, check, ok, say
from mxpreflight.api.provisional import KnownIssues, ModelFolder

from .installed_model import FROM_COMMAND
from .installed_names import shown

rules = Rules("model.quantization-method")
rules.fail(
    "unlisted",
    {
        "config": "the model is quantized with {method}, which {engine} does not have",
        "file": "the model is a GGUF file, which {engine} does not load without a plugin",
        "flag": "{engine} has no quantization method `{method}`",
    },
    fix={
        "config": "Serve a copy of the model in a format that it has, or use a release or a plugin that has {method}",
        "file": "Serve a copy of the model in safetensors, or use a release or a plugin that has {method}",
        "flag": "Drop {flag}, so that the method is taken from the model's config",
        "near": "Use `{flag} {nearest}`, or drop the flag, so that the method is taken from the model's config",
    },
    changes={"flag": [Change("{flag}", None)], "near": [Change("{flag}", "{nearest}")]},
    ground="installed",
)
rules.fail(
    "platform",
    {
        "": "{plugin} does not take {method} quantization, only {allowed:join , }",
        "switch": "{plugin} takes {method} quantization only where {variable} is set",
    },
    fix={
        "": "Serve a copy of the model that is not quantized or in one of those formats, or use a newer plugin",
        "switch": "Serve a copy of the model in another format or, on a card that has {method}, set {variable}=1",
    },
    ground="installed",
)
rules.fail(
    "deprecated",
    "{engine} refuses {method} quantization as deprecated",
    fix="Add --allow-deprecated-quantization, or serve a copy of the model in another format",
    changes=[Change("--allow-deprecated-quantization", "")],
    ground="installed",
)
rules.fail(
    "capability",
    "{engine} needs compute capability {needed} for {method} quantization, and the {card} has {has}",
    fix="Serve a copy of the model in another format, or use newer cards",
    ground="installed",
)

# The known issues that say the same of a plugin's release, and so also serve where its source cannot be read.
ROWS = ("metax-no-fp8", "metax-fp8-switched-off", "metax-quantization")
HEEDING_THE_FLAG = ("awq", "gptq", "compressed-tensors")


class Method(NamedTuple):
    name: str
    flag: str | None  # None: it is the model's config that names it
    doubt: str | None = None  # why the engine may use another
    of_file: bool = False


@check("model.quantization-method", after=("launch.arguments",), rests_on=(*FROM_COMMAND, "environment"))
def quantization(
    installed: Installed,
    flags: Flags,
    model: Model | None,
    folder: ModelFolder | None,
    placement: Placement | None,
    known: KnownIssues | None,
) -> Findings:
    """The quantization method, of the flag or else of the model's config, is one that the engine lists.

    A vendor's plugin allows fewer, and on NVIDIA each method states the compute capability that it needs.
    """
    names = installed.names("quantizations")
    method = _method(installed, model, folder)
    trouble = _unlisted(installed, method)
    if trouble is None and method.name not in names:
        yield ok(say("{engine} takes {method} for one of its own methods", engine=names.source, method=method.name))
        return
    trouble = trouble or _refused_by_platform(installed, method, model)
    rows = [issue.id for issue in known.matches if issue.id in ROWS] if known else []
    if trouble and rows:
        raise Skip(say("follows from {check}", check=f"known.{rows[0]}"))
    trouble = trouble or _deprecated(installed, method, flags) or _beyond_the_cards(installed, method, placement)
    if trouble:
        doubt = trouble.doubt or method.doubt
        yield rules.finding(trouble.but(method=shown(method.name), engine=names.source, doubt=doubt))
    else:
        yield ok(
            say("{method} quantization is supported by {origin}", method=method.name, origin=names.origin(method.name))
        )


def _method(installed: Installed, model: Model | None, folder: ModelFolder | None) -> Method:
    if folder and folder.gguf:
        return Method("gguf", None, of_file=True)
    given, stated = installed.asked("quantizations"), _stated(model)
    if given:
        return Method(given.name, given.flag, _why_another(installed, given.name, model, folder))
    if stated in (None, "unnamed"):
        raise Skip(say("neither the launch nor a config.json names a quantization method"))
    return Method(str(stated), None, _why_another(installed, str(stated), model, folder))


def _stated(model: Model | None) -> str | None:
    if model is None or model.quantization is None:
        return None
    return model.quantization[:100].lower().replace("compressed_tensors", "compressed-tensors")


def _why_another(installed: Installed, name: str, model: Model | None, folder: ModelFolder | None) -> str | None:
    """Why the engine may use another method than this. Some take a checkpoint over, whatever the flag says."""
    if installed.asked("quantizations") and installed.keeps("quantization_choices"):
        return None  # its parser judges the flag before any model is read
    if model is None or folder is None:
        return say("the model was not read, and its own method may take the flag's place")
    if _stated(model) not in (None, name, *HEEDING_THE_FLAG):
        return say("the model's own method may take the flag's place")
    if model.quantization and "producer" in model.config["quantization_config"]:
        return say("the engine may go by the `producer` in the model's quantization_config")
    side_files = [each for each in installed.places.quantization_files if each in folder.files]
    return say("the engine may go by {file}", file=side_files[0]) if side_files else folder.place.doubt


def _unlisted(installed: Installed, method: Method) -> Trouble | None:
    by_parser = method.flag is not None and installed.keeps("quantization_choices")
    names = installed.names("quantization_choices" if by_parser else "quantizations")
    if method.name in names or (not by_parser and installed.has("quantization_aliases", method.name)):
        return None
    doubt = names.doubt(method.name)
    if method.flag is None:
        if doubt is None and installed.quotes(installed.places.config_code, "configs", method.name):
            doubt = say("the engine may convert it as it reads the config")
        way = "file" if method.of_file else "config"
        return Trouble("unlisted", case=way, remedy=way, doubt=doubt)
    nearest = names.nearest(method.name)
    remedy = "near" if nearest else "flag"
    return Trouble("unlisted", case="flag", remedy=remedy, doubt=doubt, flag=method.flag, nearest=nearest)


def _refused_by_platform(installed: Installed, method: Method, model: Model | None) -> Trouble | None:
    names, allowed = installed.names("quantizations"), installed.allowed()
    # The engine adds to the platform's list whatever new method a plugin registers.
    if allowed is None or method.name in allowed.methods or not names.lists_itself(method.name):
        return None
    if allowed.exempt and (model is None or model.model_type in allowed.exempt):
        return None
    doubt = allowed.doubt or names.incomplete
    if plugin := names.added_by(method.name):
        doubt = say("{plugin} has a class for it, which may stand in for another method", plugin=plugin)
    relatives = [other for other in sorted(allowed.methods) if other.startswith(f"{method.name}_")]
    if relatives:
        doubt = say("the engine may take it for {method}", method=relatives[0])
    trouble = Trouble("platform", doubt=doubt, plugin=allowed.source, allowed=sorted(allowed.methods))
    if variable := allowed.switched_off.get(method.name):
        return trouble.but(case="switch", remedy="switch", variable=variable)
    return trouble


def _deprecated(installed: Installed, method: Method, flags: Flags) -> Trouble | None:
    if not installed.has("deprecated_quantizations", method.name) or flags.switch("allow-deprecated-quantization"):
        return None
    if installed.has("quantization_aliases", method.name):
        return None  # another method may take such a checkpoint over
    return Trouble("deprecated", doubt=installed.names("quantizations").incomplete)


def _beyond_the_cards(installed: Installed, method: Method, placement: Placement | None) -> Trouble | None:
    cards = [(card.capability, card.name) for card in placement.cards if card.capability] if placement else []
    needed = installed.capability(method.name) if cards else None
    if not (placement and needed) or min(cards)[0] >= needed:
        return None
    names, (has, card) = installed.names("quantizations"), min(cards)
    doubt = placement.doubt or names.incomplete
    if max(cards)[0] >= needed:
        doubt = say("the engine may look only at another of the cards")
    if plugin := names.added_by(method.name):
        doubt = say("{plugin} brings its own class for it", plugin=plugin)
    return Trouble("capability", doubt=doubt, card=card, needed="{}.{}".format(*needed), has="{}.{}".format(*has))
