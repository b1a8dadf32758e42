"""The modules that will be imported."""

from typing import Any

from mxpreflight.api import Change, Findings, Packages, Request, Rules, Skip, check, ok, say, skip, unknown
from mxpreflight.api.provisional import Modules

_MADE_FOR_CUDA = ", or use an image that has it; the public wheel is made for CUDA"
INSTALL = {
    "": "Install the package that provides {top} into the image",
    "pip": "Run `pip install {distribution}` in the image",
    "maca-wheel": "Install MetaX's +maca build of {top}" + _MADE_FOR_CUDA,
    "maca-source": "Build Mooncake with -DUSE_MACA=ON" + _MADE_FOR_CUDA,
}
REPLACE = {
    "": "Install a release or build that has it",
    "lmcache-v1": "Use lmcache.v1 in its place; P2P is {p2p}",
    "lmcache-release": "Install an LMCache release that has it, such as the one that the image came with",
}
SUPPLY = {
    "": "Install {missing:list} in the image, or add the folder with it to LD_LIBRARY_PATH",
    "cuda": "This wheel is made for CUDA: install a build of {top} for this platform, or add CUDA to LD_LIBRARY_PATH",
    "cuda-mooncake": "This wheel is made for CUDA: install mooncake-transfer-engine-non-cuda or a build for this "
    "platform, or add CUDA to LD_LIBRARY_PATH",
}


def _needed_or_not(message: str) -> dict[str, str]:
    return {"": "{user} needs {name}, but " + message, "optional": message}


rules = Rules("modules.import")
ABSENT = rules.fail("absent", _needed_or_not("{top} is not installed for {python}"), fix=INSTALL, ground="measured")
rules.fail("part-absent", _needed_or_not("{release} has no module {name}"), fix=REPLACE, ground="measured")
rules.fail(
    "part-moved",
    _needed_or_not("{release} has no module {name}, which has moved under lmcache.inprocess"),
    fix=REPLACE,
    ground="measured",
)
rules.fail(
    "other-machine", _needed_or_not("{file} of {release} is built for {machine}"), fix=INSTALL, ground="measured"
)
rules.fail(
    "library-absent",
    _needed_or_not("{name} cannot load: {file} needs {missing:list}, which the loader does not find"),
    fix=SUPPLY,
    ground="measured",
)
rules.warn(
    "variants-overlap",
    _needed_or_not("{release} overwrite each other's files"),
    fix="Uninstall them all, then install one",
)
rules.fail(
    "nixl-backend-absent",
    _needed_or_not("{release} only dispatches to {choices:list}, and finds none"),
    fix=INSTALL,
    ground="installed",
)
rules.fail(
    "nixl-plugins-absent",
    _needed_or_not("NIXL_PLUGIN_DIR names {folder}, which holds no plugin, so NIXL cannot start a transfer"),
    fix="Unset NIXL_PLUGIN_DIR, or point it at NIXL's plugins folder",
    changes=[Change("NIXL_PLUGIN_DIR", None)],
    ground="installed",
)
rules.warn(
    "lmcache-ops-unloadable",
    _needed_or_not("LMCache's native ops need {missing:list}; without them it falls back to unpinned memory"),
    fix=SUPPLY,
)
rules.fail(
    "mooncake-without-ep",
    _needed_or_not("{release} was built without expert parallelism"),
    fix="Install the CUDA wheel, or rebuild Mooncake with -DWITH_EP=ON",
    ground="installed",
)


@check("modules.import", rests_on=("packages", "environment", "arguments"))
def importable(found: Modules, request: Request, packages: Packages) -> Findings:
    """Each module that the launch or `--require` needs is installed, and its native libraries resolve.

    It fails only where the installed release is known to import the module. Nothing is imported, except that a probe
    confirms a suspected failure where that loads no torch. With no launch, NIXL, LMCache, LMCache's P2P backend and
    Mooncake are listed, and an absent one is no fault.
    """
    if not found.modules:
        raise Skip(say("the launch imports no optional module"))
    for module in found.modules:
        name, trouble = module.name, module.trouble
        if module.unread:
            yield unknown(module.unread, subject=name)
        elif trouble is None:
            yield ok(_present(module, packages.python, is_asked=bool(request.modules and module.user)), subject=name)
        elif trouble.code == ABSENT.name and not module.user:
            yield skip(ABSENT.finding(trouble.but(doubt=None)).message, subject=name)
        else:
            yield rules.finding(trouble)


def _present(module: Any, python: str, *, is_asked: bool) -> str:
    """What was asked for is read alone, so it says who needs the module and where it is."""
    seen = module.release
    if "." in module.name:
        seen = say("{release} has {module}", release=module.release, module=module.name)
    elif is_asked:
        seen = say("{release} is installed for {python}", release=module.release, python=python)
    if is_asked:
        seen = say("for {user}, {seen}", user=module.user, seen=seen)
    return say("{seen} ({note})", seen=seen, note=module.note) if module.note else str(seen)
