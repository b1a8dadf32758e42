"""What a first start would fetch, apart from the model. No host is contacted to find out."""

from collections.abc import Iterator

from mxpreflight.facts.network import Network
from mxpreflight.launch.model import caches
from mxpreflight.launch.startup import flashinfer
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

VOCABULARY = "o200k_base.tiktoken"
VOCABULARY_URL = f"https://openaipublic.blob.core.windows.net/encodings/{VOCABULARY}"
CACHED_VOCABULARY = "fb374d419588a4632f3f557e76b4b70aebbca790"  # the SHA-1 of that address
PROXIES = ("https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY")


def examine(site: Site) -> Iterator[Seen]:
    yield from _vocabulary(site)
    yield from _cubins(site)


def _offline(site: Site, trouble: Trouble) -> Iterator[Trouble]:
    """The trouble, where something shows that the download will not work."""
    if any(site.env.get(name) for name in PROXIES):
        return
    if switch := caches.offline_by(site.env):
        yield trouble.but(switch=switch)
        return
    network = site.facts.find(Network)
    if network and not network.outward:
        yield trouble.but(case="no-network")


def _vocabulary(site: Site) -> Iterator[Seen]:
    """gpt-oss's chat format has a vocabulary of its own, which is not in the model's folder."""
    model = site.model
    use = site.use("harmony") if model and model.model_type == "gpt_oss" else None
    if not use or not site.packages.module("openai_harmony"):
        return
    library = site.packages.module("openai_harmony.openai_harmony")
    values = {"subject": VOCABULARY, "url": VOCABULARY_URL}
    if (named := site.env.get("TIKTOKEN_ENCODINGS_BASE")) is not None:
        is_there = site.host.kind(site.context.path(f"{named or '.'}/{VOCABULARY}")) == "file"
        doubt = use.doubt or (None if library else say("openai-harmony's library could not be read"))
        yield Met(VOCABULARY) if is_there else Trouble("vocabulary-absent", doubt=doubt, folder=named, **values)
        return
    if library and not site.packages.holds(f"openai_harmony/{library.rpartition('/')[2]}", "openaipublic"):
        yield Met(VOCABULARY)  # oss-harmony has it inside
        return
    cache = site.env.get("TIKTOKEN_RS_CACHE_DIR") or f"{site.env.get('TMPDIR') or '/tmp'}/tiktoken-rs-cache"
    if site.host.kind(site.context.path(f"{cache}/{CACHED_VOCABULARY}")) == "file":
        yield Met(VOCABULARY)
    else:
        yield from _offline(site, Trouble("vocabulary-offline", **values))


def _cubins(site: Site) -> Iterator[Seen]:
    """FlashInfer's kernels for Blackwell come from NVIDIA's server, one at a time."""
    if not flashinfer.imported(site) or not site.capability or site.capability[0] != 10:
        return
    named = site.env.get("FLASHINFER_CUBIN_DIR")
    folder = site.path(named) if named else f"{flashinfer.cache(site)}/cubins"
    if site.packages.version(flashinfer.CUBINS) or site.is_filled(folder):
        yield Met(say("FlashInfer's cubins"))
    elif "FLASHINFER_CUBINS_REPOSITORY" not in site.env:
        version = (site.packages.version(flashinfer.DISTRIBUTION) or "*").partition("+")[0]
        yield from _offline(site, Trouble("cubins-offline", subject=flashinfer.CUBINS, version=version))
