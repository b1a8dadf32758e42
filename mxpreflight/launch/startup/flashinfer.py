"""FlashInfer, which builds its kernels at first use unless companion packages bring them."""

from collections.abc import Iterator

from mxpreflight.launch.startup.parts import CacheFolder, Use
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

DISTRIBUTION = "flashinfer-python"
CUBINS, BUILT = "flashinfer-cubin", "flashinfer-jit-cache"
SETTINGS = "flashinfer/jit/env.py"
UNREAD = say("FlashInfer's source could not be read")


def imported(site: Site) -> Use | None:
    """Only NVIDIA's: the vendors' ports are closed, and bring their kernels."""
    return site.use("flashinfer") if site.vendor == "nvidia" and site.packages.module("flashinfer") else None


def companions(site: Site) -> Iterator[Seen]:
    """It compares their versions with its own, though no metadata ties them."""
    use, packages = imported(site), site.packages
    own = (packages.version(DISTRIBUTION) or "").partition("+")[0]
    if not (use and own) or site.env.get("FLASHINFER_DISABLE_VERSION_CHECK"):
        return
    for name in (CUBINS, BUILT):
        version = packages.version(name)
        if not version or packages.holds(SETTINGS, f"{name} version (") is False:
            continue
        if _agrees(name, version, own):
            yield Met(site.title(DISTRIBUTION))
            continue
        values = {"subject": name, "name": name, "version": version, "own": own}
        if packages.holds(SETTINGS, f"Ignoring incompatible {name} package"):  # verbatim
            yield Trouble("companion-ignored", **values)
        else:
            yield Trouble("companion-differs", doubt=use.doubt or _may_not_compare(site, name, own), **values)


def _may_not_compare(site: Site, name: str, own: str) -> str | None:
    if name == CUBINS and site.env.get("FLASHINFER_CUBIN_DIR"):
        return say("some releases take FLASHINFER_CUBIN_DIR in its place")
    # Without this file it does not know its own version.
    return None if site.packages.holds("flashinfer/_build_meta.py", f'__version__ = "{own}') else UNREAD


def _agrees(name: str, version: str, own: str) -> bool:
    return version.startswith(own) if name == BUILT else version.partition("+")[0] == own


def cache(site: Site) -> str:
    return site.path(f"{site.variable('FLASHINFER_WORKSPACE_BASE') or '~'}/.cache/flashinfer")


def folders(site: Site) -> Iterator[CacheFolder]:
    if use := imported(site):
        at_import = site.packages.holds("flashinfer/jit/core.py", "\nos.makedirs(jit_env.FLASHINFER_WORKSPACE_DIR")
        doubt = use.doubt or (None if at_import else UNREAD)
        yield CacheFolder("FlashInfer", cache(site), "FLASHINFER_WORKSPACE_BASE", doubt)


def builds(site: Site) -> Use | None:
    """Whether the launch calls a kernel of FlashInfer's that nothing has built ahead."""
    if not imported(site) or site.packages.version(BUILT) or site.packages.path("flashinfer", "data/aot"):
        return None
    return site.use("flashinfer-kernels")
