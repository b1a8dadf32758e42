"""What the Python that comes with a model needs in order to load. It is parsed, never run.

Whether it is needed and trusted, and whether the files of the config, the model and the tokenizer are in the folder, is
held against the installed lists.
"""

import contextlib
import re
import sys
from collections.abc import Iterator

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.host import model_files
from mxpreflight.launch.context import Context
from mxpreflight.launch.installed import Installed
from mxpreflight.launch.model import processor, side_files
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.folder import ModelFolder
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import locate
from mxpreflight.launch.model.tokenizer import TokenizerFolder
from mxpreflight.launch.model.use import ModelUse, Source
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Rejected, Trouble

REFERENCE = r"(?:(?P<repository>\w[\w.-]*/\w[\w.-]*)--)?(?P<module>\w[\w-]{0,100})\.\w+"
MOST_MODULES = 32
# As pip knows them, where that differs. These are the ones that model code commonly imports.
DISTRIBUTIONS = {"PIL": "pillow", "cv2": "opencv-python-headless", "yaml": "PyYAML", "sklearn": "scikit-learn"}


class _Entry(NamedTuple):
    """A class that an `auto_map` names, and that the engine will load."""

    folder: str
    reference: object
    doubt: str | None = None
    listed: bool = True  # the checks of the installed lists report its missing files


def troubles(context: Context, folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[Trouble]:
    if not context.flags.switch("trust-remote-code"):
        raise Skip(say("the launch trusts no code that comes with the model"))
    tokenizer = context.facts.find(TokenizerFolder)

    def examine() -> Iterator[Trouble]:
        entries = [*_of_the_model(context, folder, model), *_of_the_tokenizer(tokenizer)]
        entries += _of_the_processor(context, folder, model, use)
        if not entries:
            raise Skip(say("the engine needs no code that comes with the model"))
        for entry in entries:
            for trouble in _of_an_entry(context, use, entry, online=folder.place.online):
                yield trouble.but(doubt=trouble.doubt or entry.doubt)

    by_subject: dict[str | None, Trouble] = {}
    for trouble in MountTimer(context.host, folder.path).all(examine()):
        if trouble.subject not in by_subject or not trouble.doubt:
            by_subject[trouble.subject] = trouble
    yield from by_subject.values()


def _engine_has(context: Context, kind: str, names: tuple[str, ...]) -> bool | None:
    try:
        installed = context.facts.get(Installed)
        return any(installed.has(kind, name) for name in names)
    except (Skip, Unknown):
        return None


def _of_the_model(context: Context, folder: ModelFolder, model: Model) -> Iterator[_Entry]:
    auto_map = model.stored.get("auto_map")
    if not isinstance(auto_map, dict):
        return
    types = tuple(str(config.get("model_type")) for config in (model.stored, model.outer))
    own_config = _engine_has(context, "engine_model_types", types)
    if "AutoConfig" in auto_map and not own_config:
        doubt = (
            say("the engine may have a config class of its own") if own_config is None or folder.two_formats else None
        )
        yield _Entry(folder.path, auto_map["AutoConfig"], doubt)
    if "AutoModel" in auto_map and _engine_has(context, "architectures", model.architectures) is False:
        yield _Entry(folder.path, auto_map["AutoModel"], say("the engine may implement the model under another name"))


def _of_the_tokenizer(tokenizer: TokenizerFolder | None) -> Iterator[_Entry]:
    if tokenizer and tokenizer.own_class and not tokenizer.by_mistral:
        yield _Entry(tokenizer.path, tokenizer.own_class, tokenizer.doubt)


def _of_the_processor(context: Context, folder: ModelFolder, model: Model, use: ModelUse) -> Iterator[_Entry]:
    with contextlib.suppress(Skip, Rejected):
        if not processor.loaded(context, model, use):
            return
        for name in (name for name in processor.CONFIGS if name in folder.files):
            auto_map = side_files.settings(context.host, folder.path, name, ["auto_map"]).get("auto_map")
            for reference in auto_map.values() if isinstance(auto_map, dict) else ():
                yield _Entry(folder.path, reference, say("the engine may have a processor of its own"), listed=False)


def _of_an_entry(context: Context, use: ModelUse, entry: _Entry, *, online: bool) -> Iterator[Trouble]:
    named = re.fullmatch(REFERENCE, str(entry.reference))
    if not named:
        return
    folder, reports_missing = entry.folder, not (entry.listed or online)
    if repository := named["repository"]:
        if use.hub.modelscope:
            raise Unknown(
                say(
                    "mxpreflight does not know where ModelScope would look for the code in {repository}",
                    repository=repository,
                )
            )
        place = locate(context, use, Source("auto_map", repository))
        if place.trouble:
            values = {"reference": named[0], "folder": folder, **place.trouble.values}
            yield Trouble("elsewhere", subject=repository, doubt=place.trouble.doubt, **values)
        if place.online or not place.paths:
            return
        folder, reports_missing = place.paths[0], True
    for trouble in _of_a_module(context, folder, named["module"]):
        if trouble.code != "missing" or reports_missing:
            yield trouble.but(reference=named[0])


def _of_a_module(context: Context, folder: str, first: str) -> Iterator[Trouble]:
    host, modules = context.host, [first]
    for module in modules:
        name, path = f"{module}.py", f"{folder}/{module}.py"
        if not host.kind(path):
            yield Trouble("missing", subject=name, folder=folder, name=name)
            continue
        damage = side_files.damage(host, folder, name)
        if damage and damage.case != "empty":
            yield damage.but(subject=name)
            continue
        found = host.ask(model_files.python_imports, path)
        if found["bad_line"]:
            yield _not_python(context, path, found["bad_line"]).but(subject=name, doubt=_unloaded(module, first))
        # transformers tries every import of the file that is named, also those inside functions.
        for package in _absent(context, found["unguarded" if module == first else "at_import"]):
            values = {"path": path, "package": package, "distribution": DISTRIBUTIONS.get(package, package)}
            yield Trouble("package-absent", subject=package, doubt=_unloaded(module, first), **values)
        further = [each for each in found["relative"] if each not in modules and not host.kind(f"{folder}/{each}")]
        modules += further[: MOST_MODULES - len(modules)]


def _unloaded(module: str, first: str) -> str | None:
    return None if module == first else say("{module}.py may import that file only in some cases", module=first)


def _not_python(context: Context, path: str, line: int) -> Trouble:
    theirs = context.facts.get(Packages).python_version
    if tuple(map(int, theirs.split(".")[:2])) > sys.version_info[:2]:
        raise Unknown(
            say(
                "{path} does not parse at line {line} with our Python, which is older than the server's",
                path=path,
                line=line,
            )
        )
    return Trouble("not-python", path=path, line=line)


def _absent(context: Context, imported: list[str]) -> list[str]:
    packages = context.facts.get(Packages)
    # A distribution may supply its modules through an import hook, as setuptools does distutils.
    foreign = [name for name in imported if name not in sys.stdlib_module_names and name not in packages.names]
    return [name for name in foreign if not packages.module(name)]
