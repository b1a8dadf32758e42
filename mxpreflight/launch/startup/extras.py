"""The optional packages that a setting of the launch makes the engine import."""

from collections.abc import Iterator

from mxpreflight.launch.model import caches
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

BY_LOAD_FORMAT = {
    "bitsandbytes": "bitsandbytes",
    "fastsafetensors": "fastsafetensors",
    "instanttensor": "instanttensor",
    "runai_streamer": "runai_model_streamer",
    "tensorizer": "tensorizer",
}
FAST_DOWNLOADS = "HF_HUB_ENABLE_HF_TRANSFER"


def examine(site: Site) -> Iterator[Seen]:
    """Of the engine only the installed source counts, since a vendor's build may do without the package."""
    use = site.facts.get(ModelUse)
    for module, (setting, doubt) in _asked(site, use).items():
        file = site.parts.extras.get(module)
        imports = f"import {module}", f"from {module} "  # verbatim
        if file and site.packages.holds(file, *imports):
            yield _seen(site, module, setting, doubt)
    fast = caches.switched_on(site.env.get(FAST_DOWNLOADS)) and site.download
    if fast and site.packages.witnessed("startup.hub-needs-hf-transfer"):
        yield _seen(site, "hf_transfer", FAST_DOWNLOADS, None)


def _asked(site: Site, use: ModelUse) -> dict[str, tuple[str, str | None]]:
    """By module, what asks for it, and why this node may not import it."""
    asked: dict[str, tuple[str, str | None]] = {}
    if "bitsandbytes" in (use.loading.quantization, site.model and site.model.quantization):
        asked["bitsandbytes"] = say("bitsandbytes quantization"), site.worker_doubt
    if module := BY_LOAD_FORMAT.get(use.loading.format):
        asked[module] = f"--load-format {use.loading.format}", site.worker_doubt
    if use.hub.modelscope:
        asked["modelscope"] = say("ModelScope as the hub"), None
    return asked


def _seen(site: Site, module: str, setting: str, doubt: str | None) -> Seen:
    distribution = module.replace("_", "-")
    if site.packages.module(module) or distribution in site.packages.names:
        return Met(module)
    return Trouble("absent", subject=module, doubt=doubt, setting=setting, distribution=distribution)
