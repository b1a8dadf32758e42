"""The Python that implements a model, in transformers or in the model's own folder. It is searched, never run."""

import re
from collections.abc import Sequence
from typing import Any, Literal

from mxpreflight.facts.shelf import Passage, Shelf
from mxpreflight.host import lists
from mxpreflight.launch.installed import transformers

# How a class stands to an engine's Transformers backend:
#   declared   it says that it is fit, or inherits from a model that may say so
#   interface  it does not, but its attention can be exchanged, or it has none
#   unfit      neither
Fitness = Literal["declared", "interface", "unfit"]

SIGNS = (
    r"(?m)^class (\w+)\(([^)]*)\)|^ +(_supports_attention_backend)(?:: bool)? = True|def (is_backend_compatible)\("
    r"|\b(ALL_ATTENTION_FUNCTIONS)\b"
)
RELATIVE_IMPORT = r"(?m)^[ \t]*from[ \t]+\.(\w+)[ \t]+import"
TEXT_TYPE_LOOK_UP = (
    r'(CONFIG_MAPPING)\[(?:self\.)?text_config(?:\[|\.get\()"model_type"'
    r'|"text_config": SubConfigSpec\(\s*config_class=(AutoConfig)\b'
)
MOST_MODULES = 64


class ModelCode:
    def __init__(self, shelf: Shelf) -> None:
        self._shelf = shelf

    def in_transformers(self, model_type: str, architecture: str | None) -> Fitness | None:
        """Of that class or, given None, of any for that listed model type. None where there is no such class."""
        root, folder = self._shelf.packages.module(transformers.PACKAGE), self._folder_of(model_type)
        files = [f"models/{folder}/modeling_*.py", f"models/deprecated/{folder}/modeling_*.py"]
        return self._fitness(root, files, architecture, f"signs {folder}") if root else None  # verbatim

    def looks_up_text_type(self, model_type: str, text_type: str) -> bool:
        """Whether the config class of that listed type looks this one up as it is, and does not rename it first."""
        root, folder = self._shelf.packages.module(transformers.PACKAGE), self._folder_of(model_type)
        files = (f"models/{folder}/configuration_*.py",)
        passage = Passage(transformers.PACKAGE, files, TEXT_TYPE_LOOK_UP)
        looks_up = self._shelf.read(passage, f"text type {folder}")  # verbatim
        return bool(looks_up) and not self._shelf.quotes(root, files, f"config {folder}", text_type)  # verbatim

    def transformers_names(self, name: str) -> bool:
        """Whether its auto classes map any model type to that model or config class."""
        root = self._shelf.packages.module(transformers.PACKAGE)
        return self._shelf.quotes(root, (*transformers.CONFIG_FILES, "models/auto/modeling_auto.py"), "classes", name)

    def in_folder(self, folder: str, reference: str) -> Fitness | None:
        """Of the class that an `auto_map` entry names. None where it is not defined in that file."""
        if not (module := _module(reference)):
            return None
        return self._fitness(folder, [f"{module}.py"], reference.rpartition(".")[2], f"signs {module}")  # verbatim

    def missing(self, folder: str, reference: str) -> list[str]:
        """The files that an `auto_map` entry needs and the folder lacks: its own, and those that it imports."""
        host = self._shelf.host
        modules, missing = list(filter(None, [_module(reference)])), []
        for module in modules:
            if not host.kind(f"{folder}/{module}.py"):
                missing.append(f"{module}.py")
            elif len(modules) < MOST_MODULES:
                how: dict[str, Any] = {"places": [f"{module}.py"], "pattern": RELATIVE_IMPORT}
                imported = host.ask(lists.listed_names, folder, f"imports {module}", **how) or ()  # verbatim
                modules += [each for each in imported if each not in modules and not host.kind(f"{folder}/{each}")]
        return missing

    def registers_a_model(self, folder: str) -> bool:
        """Whether the model's code tells AutoModel of its class as it is imported."""
        how: dict[str, Any] = {"places": ["*.py"], "pattern": r"(AutoModel|MODEL_MAPPING)\.register\("}
        return bool(self._shelf.host.ask(lists.listed_names, folder, "registers", **how))

    def _folder_of(self, model_type: str) -> str:
        renamed = dict(entry.split() for entry in self._shelf.read(transformers.FOLDERS, "folders") or ())
        return renamed.get(model_type, model_type.replace("-", "_"))

    def _fitness(self, root: str, files: Sequence[str], name: str | None, label: str) -> Fitness | None:
        signs = self._shelf.host.ask(lists.listed_names, root, label, places=files, pattern=SIGNS) or []
        classes = {words[0]: words[1:] for sign in signs if len(words := re.findall(r"[\w.]+", sign)) > 1}
        if not classes or (name and name not in classes):
            return None
        foreign = {base for bases in classes.values() for base in bases} - set(classes)
        if {"_supports_attention_backend", "is_backend_compatible"} & set(signs) or any(map(_is_a_model, foreign)):
            return "declared"
        attends = any("Attention" in each and bases == ["nn.Module"] for each, bases in classes.items())
        return "unfit" if attends and "ALL_ATTENTION_FUNCTIONS" not in signs else "interface"


def _module(reference: str) -> str | None:
    """`modeling_x` of `modeling_x.XModel`. None for one in another repository, `org/repo--modeling_x.XModel`."""
    found = re.fullmatch(r"(\w[\w-]{0,100})\.\w+", reference)
    return found[1] if found and "--" not in reference else None


def _is_a_model(base: str) -> bool:
    name = base.rpartition(".")[2]
    return name != "PreTrainedModel" and re.search(r"(?<!^Base)Model$|[a-z0-9]For[A-Z]", name) is not None
