"""Whether the modules that will be imported are there, and whether their native libraries resolve."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence

from mxpreflight import witnesses
from mxpreflight.errors import Unknown
from mxpreflight.facts import explain_os_error, fact
from mxpreflight.facts.libraries import Libraries
from mxpreflight.facts.packages import Packages, canonical
from mxpreflight.facts.torch_libraries import LOADED_BY_THEN, preloaded, torch_cuda
from mxpreflight.host import Host, probe
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.needs import Import, Needs
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

# Where LMCache's releases have kept P2P. The last is older than its use of NIXL.
P2P_HOMES = (
    "lmcache.v1.storage_backend.p2p_backend",
    "lmcache.inprocess.v1.storage_backend.p2p_backend",
    "lmcache.v1.distributed.l2_adapters.p2p_l2_adapter",
    "lmcache.v1.distributed_server",
)
NIXL_BACKENDS = ("nixl_cu13", "nixl_cu12", "nixl_rocm")
# Files of Python that ship even when the binaries that they load do not.
MOONCAKE_EP = ("mooncake.ep", "mooncake.pg", "mooncake.mooncake_ep_buffer")
DISTRIBUTIONS = {"nixl": "nixl", "lmcache": "lmcache", "mooncake": "mooncake-transfer-engine"}
UNUSED = say("nothing is known to need it")


class Module(NamedTuple):
    name: str
    user: str | None  # who imports it; None for an optional one that is merely listed
    release: str | None = None  # the distribution and its version; None where it is not installed
    problem: str | None = None  # with `fix`, the trouble in words, for plugins
    fix: str | None = None
    fatal: bool = True  # the import is certain to be tried, and the trouble certain to stop it
    note: str = ""
    unread: str | None = None
    trouble: Trouble | None = None
    doubt: str | None = None  # why it may not be imported after all


class Modules(NamedTuple):
    modules: tuple[Module, ...]


def p2p_home(packages: Packages | None) -> str:
    return next((home for home in P2P_HOMES if packages and packages.module(home)), P2P_HOMES[0])


def p2p_imports(packages: Packages | None, user: str, *, nixl: bool = True) -> Iterator[Import]:
    home = p2p_home(packages)
    yield Import(home, user)
    if nixl and home != P2P_HOMES[-1]:
        yield Import("nixl", user)


@fact
def modules(
    host: Host, invocation: Invocation, request: Request, needs: Needs, packages: Packages, libraries: Libraries
) -> Modules:
    wanted = _needed(needs.imports, packages)
    if not needs.launched:
        for name in _optional(packages):
            wanted.setdefault(name, Module(name, user=None, doubt=UNUSED))
    inspector = _Inspector(host, invocation, request, packages, libraries)
    return Modules(tuple(_inspected(inspector, module) for module in wanted.values()))


def _needed(imports: Sequence[Import], packages: Packages) -> dict[str, Module]:
    """Each module once, for the user that is surest to import it. One that this release does not import is left out."""
    needed: dict[str, Module] = {}
    for need in imports:
        doubt = need.doubt or (None if need.certain else say("the launch may do without it"))
        if need.witness:
            witnessed = packages.witnessed(need.witness)
            if witnessed is False:
                continue
            if witnessed is None:
                doubt = doubt or say(
                    "its import was not found in the installed {package}", package=witnesses.named(need.witness).package
                )
        if need.module not in needed or not doubt:
            needed[need.module] = Module(need.module, user=need.user, doubt=doubt)
    return needed


def _optional(packages: Packages) -> Iterator[str]:
    yield from ("nixl", "lmcache")
    if packages.module("lmcache"):
        yield p2p_home(packages)
    yield "mooncake.engine"


def _inspected(inspector: "_Inspector", module: Module) -> Module:
    module = module._replace(fatal=not module.doubt)
    try:
        module = inspector.inspect(module)
    except Unknown as error:
        return module._replace(unread=str(error))
    except OSError as error:
        return module._replace(unread=explain_os_error(error))
    if module.trouble is None:
        return module
    trouble = module.trouble.but(subject=module.name, name=module.name, user=module.user, release=module.release)
    in_words = worded("modules.import", trouble.but(case="optional", doubt=None))
    trouble = trouble.but(case="" if module.user else "optional", doubt=trouble.doubt or module.doubt)
    fatal = not trouble.doubt and trouble.code not in ("variants-overlap", "lmcache-ops-unloadable")
    return module._replace(trouble=trouble, problem=in_words.message, fix=in_words.fix, fatal=fatal)


class _Inspector(NamedTuple):
    host: Host
    invocation: Invocation
    request: Request
    packages: Packages
    libraries: Libraries

    def inspect(self, module: Module) -> Module:
        """The module with its release, and with its trouble if it has one."""
        top = module.name.partition(".")[0]
        releases = self._releases(top)
        if not self.packages.module(top):
            if releases:  # such as an editable install behind an import hook
                raise Unknown(say("{release} is installed, but its files are not on sys.path", release=releases[0]))
            return module._replace(trouble=self._absent(top))
        module = module._replace(release=say("{releases:join  and }", releases=releases) or top)
        path = self.packages.module(module.name)
        if not path:
            return module._replace(trouble=self._absent_part(module.name))
        if top == "nixl":
            return self._nixl(module)
        if top == "lmcache":
            return self._lmcache(module)
        trouble = self._mooncake(module.name, path) if top == "mooncake" else self._native(module.name, path)
        if trouble is None and len(releases) > 1:
            trouble = Trouble("variants-overlap")
        return module._replace(trouble=trouble)

    def _releases(self, top: str) -> list[str]:
        """The distributions that provide a top-level module, each with its version."""
        owners = [name for name in self.packages.names if name == canonical(top)]
        if top == "mooncake":
            owners += [name for name in self.packages.names if "mooncake-transfer" in name]
        return [f"{name} {version}" for name in owners if (version := self.packages.version(name))]

    def _to_install(self, trouble: Trouble, top: str) -> Trouble:
        """The trouble, with the way to get that package as its remedy."""
        if top not in DISTRIBUTIONS:
            return trouble.but(top=top)
        if "+metax" in (self.packages.version("torch") or ""):
            return trouble.but(top=top, remedy="maca-source" if top == "mooncake" else "maca-wheel")
        return trouble.but(top=top, remedy="pip", distribution=DISTRIBUTIONS[top])

    def _absent(self, top: str) -> Trouble:
        renamed = top == "nixl" and "mixl" in self.packages.names
        doubt = say("MetaX's mixl is installed, whose import name is not published") if renamed else None
        return self._to_install(Trouble("absent", python=self.packages.python, doubt=doubt), top)

    def _absent_part(self, name: str) -> Trouble:
        moved = self.packages.module(name.replace("lmcache.", "lmcache.inprocess.", 1))
        trouble = Trouble("part-moved" if moved else "part-absent")
        parent = self.packages.module(name.rpartition(".")[0])
        if parent and self.host.kind(parent) != "folder":  # as `os` adds `os.path`
            trouble = trouble.but(doubt=say("its parent is a plain module, which may add it as it loads"))
        if name.startswith("lmcache.experimental"):
            return trouble.but(remedy="lmcache-v1", p2p=p2p_home(self.packages))
        if name.startswith("lmcache.integration"):
            return trouble.but(remedy="lmcache-release")
        return trouble

    def _nixl(self, module: Module) -> Module:
        package: str | None = "nixl"
        if not self.packages.module("nixl._bindings"):  # a dispatcher, which chooses by torch's CUDA version
            package = next((name for name in self._nixl_choices() if self.packages.module(name)), None)
        if package is None:
            return module._replace(trouble=self._nixl_without_backend())
        if trouble := self._nixl_without_plugins(package):
            return module._replace(trouble=trouble)
        bindings = self.packages.module(f"{package}._bindings") or ""
        trouble = self._native(module.name, bindings, confirm=None if package == "nixl" else package)
        return module._replace(trouble=trouble, note=say("the version is in its metadata; it has no __version__"))

    def _nixl_choices(self) -> Sequence[str]:
        cuda = torch_cuda(self.packages)
        return [f"nixl_cu{cuda}"] if cuda else NIXL_BACKENDS

    def _nixl_without_backend(self) -> Trouble:
        choices = self._nixl_choices()
        trouble = Trouble("nixl-backend-absent", choices=choices, remedy="pip", distribution=canonical(choices[0]))
        if choices[0] == "nixl_cu11":  # no such build is published, and MetaX's torch claims CUDA 11
            trouble = self._to_install(trouble, "nixl")
        if any(map(self.packages.module, NIXL_BACKENDS)):
            return trouble.but(doubt=say("another backend is installed, which some releases take"))
        loader = self.packages.text("nixl", "__init__.py") or ""
        if "import" in loader and "nixl_cu" not in loader:
            return trouble.but(doubt=say("this release loads its bindings in another way"))
        return trouble

    def _nixl_without_plugins(self, package: str) -> Trouble | None:
        named = None
        with contextlib.suppress(Unknown):
            named = self.invocation.env.get("NIXL_PLUGIN_DIR")
        folder = os.path.join(self.invocation.cwd, named or "")
        if not named or COMPUTED in folder or self._has_plugins(folder):
            return None
        site = os.path.dirname(self.packages.module(package) or "")
        separate = self._has_plugins(f"{site}/.{package}.mesonpy.libs/plugins")
        doubt = None if separate else say("this build may have its plugins linked in")
        return Trouble("nixl-plugins-absent", folder=named, doubt=doubt)

    def _has_plugins(self, folder: str) -> bool:
        return any(name.startswith("libplugin_") for name in self.host.names(folder))

    def _lmcache(self, module: Module) -> Module:
        if module.name == P2P_HOMES[-1]:
            return module._replace(note=say("P2P lives here, not in lmcache.experimental.p2p"))
        if module.name in P2P_HOMES:
            note = say(
                "P2P lives here, not in lmcache.experimental.p2p; it also needs nixl and a running lmcache_controller"
            )
            return module._replace(note=note)
        ops = self.packages.module("lmcache.c_ops") or self.packages.module("lmcache.cuda_ops") or ""
        missing = self._missing(ops) if ops.endswith(".so") else []
        if not missing:
            return module
        if self.libraries.doubt:
            raise Unknown(
                say(
                    "{library}, which LMCache's native ops need, was not found, but {doubt}",
                    library=missing[0],
                    doubt=self.libraries.doubt,
                )
            )
        return module._replace(trouble=_to_supply(Trouble("lmcache-ops-unloadable"), "lmcache", missing))

    def _mooncake(self, name: str, path: str) -> Trouble | None:
        if name in MOONCAKE_EP:
            files = self.host.names(self.packages.module("mooncake") or "")
            if not any(re.match(r"(_|libmooncake_)?(ep|pg)\w*\b.*\.so$", file) for file in files):
                return Trouble("mooncake-without-ep")
            return self._native(name, path)
        if name == "mooncake.store" and not path.endswith(".so"):
            path = self.packages.module("mooncake._store") or path
        return self._native(name, path, confirm=name)

    def _missing(self, path: str) -> list[str]:
        absent = self.libraries.resolve(path, preloaded(self.host, self.packages)).absent
        return [name for name in absent if not name.startswith(LOADED_BY_THEN)]

    def _native(self, name: str, path: str, confirm: str | None = None) -> Trouble | None:
        """`confirm` is a module that loads the library and no torch, so that a probe can settle a suspicion."""
        if not path.endswith(".so"):
            return None
        top, file = name.partition(".")[0], os.path.basename(path)
        machine = self.libraries.built_for(path)
        if machine != self.libraries.machine:
            return self._to_install(Trouble("other-machine", file=file, machine=machine), top)
        missing = self._missing(path)
        if not missing:
            return None
        imports = self._imports(confirm) if confirm and self.request.depth != "read" else None
        if imports:
            return None
        doubt = self.libraries.doubt or self._preloading(top, tried=imports is False)
        return _to_supply(Trouble("library-absent", file=file, doubt=doubt), top, missing)

    def _imports(self, module: str) -> bool | None:
        """None where the probe did not answer."""
        env, python = self.invocation.env.known(), self.packages.python
        records = probe(self.host, "import_module", {"module": module}, env=env, seconds=5, python=python).records
        return not records[0].get("error") if records else None

    def _preloading(self, top: str, *, tried: bool) -> str | None:
        """What could load a library from where the loader would not look, and was not ruled out by trying."""
        env = self.invocation.env
        if "LD_PRELOAD" in env and not (tried and "LD_PRELOAD" in env.known()):
            return say("LD_PRELOAD may supply it")
        if not tried and "CDLL" in (self.packages.text(top, "__init__.py") or ""):
            return say("{package} loads libraries by itself", package=top)
        return None


def _to_supply(trouble: Trouble, top: str, missing: list[str]) -> Trouble:
    """The trouble, with the way to get those libraries as its remedy."""
    trouble = trouble.but(top=top, missing=missing)
    if any(name.startswith(("libcuda", "libnv")) for name in missing):
        return trouble.but(remedy="cuda-mooncake" if top == "mooncake" else "cuda")
    return trouble
