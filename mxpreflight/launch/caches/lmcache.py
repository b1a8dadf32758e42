"""What LMCache needs inside the server's own processes."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.facts.shelf import Shelf
from mxpreflight.facts.variables import LMCACHE_KEYS
from mxpreflight.launch.caches import lmcache_settings, lmcache_sharing, mooncake
from mxpreflight.launch.caches.lmcache_settings import SIZE, Layer, LmcacheSettings, gibibytes
from mxpreflight.launch.caches.lmcache_sharing import CONTROLLER, P2P, PD
from mxpreflight.launch.context import Context, endpoint, guarded, truthy
from mxpreflight.launch.needs import Feature, Import, Need, Pool
from mxpreflight.messages import say
from mxpreflight.text import GIB
from mxpreflight.trouble import Trouble

DEFAULT_GIB = 5.0
VARIABLE = f"LMCACHE_{SIZE.upper()}"
KEYS_THAT_MATTER = (
    *(SIZE, "local_cpu", "chunk_size", "remote_url", "enable_p2p", "enable_controller", "enable_pd"),
    *(*CONTROLLER, *P2P, *PD),
)
# LMCache lists these as aliases, but maps only the aliases that it also lists as deprecated.
OLD_NAMES = {
    "controller_url": "controller_pull_url",
    "lmcache_worker_port": "lmcache_worker_ports",
    "enable_xpyd": "enable_pd",
    "nixl_role": "pd_role",
}
REDIS = ("redis", "rediss", "unix", "redis-sentinel", "redis-cluster")
# By the scheme of remote_url: each module that a release may import for it, with the witness of that.
CLIENTS = {
    **{scheme: {"redis": "lmcache.imports-redis"} for scheme in REDIS},
    "valkey": {"glide_sync": "lmcache.imports-glide-sync", "glide": "lmcache.imports-glide"},
    "mooncakestore": {"mooncake.store": "lmcache.imports-mooncake"},
    "infinistore": {"infinistore": "lmcache.imports-infinistore"},
    "s3": {"awscrt": "lmcache.imports-awscrt"},
}
SERVERS = ("redis", "rediss", "valkey", "redis-sentinel", "redis-cluster", "lm", "resp", "infinistore")


def needs(context: Context, from_connector: Mapping[str, Any], *, merged: bool = False) -> Iterator[Need]:
    """`merged`: the engine's adapter lays LMCACHE_* over the file, and validates the result. Others read just one."""
    yield Feature("lmcache")
    settings = lmcache_settings.read(context, from_connector, merged=merged)
    if settings.is_set("remote_config_url") and context.witnessed("lmcache.remote-config") is not False:
        raise Unknown(say("LMCache takes its settings from remote_config_url, which is not fetched"))
    yield from _ignored_keys(context, settings)
    yield from guarded("lmcache pool", _pool(context, settings))  # verbatim
    yield from guarded("lmcache remote", _remote(context, settings))  # verbatim
    yield from guarded("lmcache sharing", lmcache_sharing.needs(context, settings))  # verbatim


def _ignored_keys(context: Context, settings: LmcacheSettings) -> Iterator[Trouble]:
    """LMCache only logs a key that it does not know."""
    for key in [str(key) for key in settings.in_file if key not in KEYS_THAT_MATTER][:200]:
        if meant := _meant(context, key):
            yield Trouble("lmcache-key-ignored", subject=key, key=key, file=settings.file, meant=meant)


def _meant(context: Context, key: str) -> str | None:
    import difflib

    if key in OLD_NAMES:
        return OLD_NAMES[key] if context.witnessed("lmcache.old-names-ignored") else None
    plain = key.strip().lower().replace("-", "_").removeprefix("lmcache.").removeprefix("lmcache_")
    close = difflib.get_close_matches(plain, KEYS_THAT_MATTER, 1, cutoff=0.91)
    shelf = context.facts.find(Shelf) if close else None
    if shelf and key in (shelf.read(LMCACHE_KEYS, "keys") or ()):
        return None
    return close[0] if close else None


def _pool(context: Context, settings: LmcacheSettings) -> Iterator[Need]:
    gib, origin = DEFAULT_GIB, settings.origin(SIZE)
    set_by = VARIABLE if settings.heeds_variables and SIZE not in settings.from_connector else None
    for layer in settings.layers(SIZE):
        if (number := gibibytes(layer.value)) is not None:
            gib, origin = number, layer.origin
            if layer.source == "connector":
                set_by = f"kv_connector_extra_config.lmcache.{SIZE}"
            break
        yield _size_trouble(context, settings, layer)
    # Under P/D the pool exists only for a local cache.
    without_cache = settings.is_set("local_cpu") and not settings.is_on("local_cpu")
    if not gib or (without_cache and settings.is_on("enable_pd")):
        return
    pool = Pool(
        name="lmcache",
        title="LMCache",
        each=int(gib * GIB),
        processes=context.workers,
        setting=origin,
        set_by=set_by,
        unit=GIB,
        doubt=context.file_doubt() if settings.file else None,
    )
    if settings.is_on("enable_lazy_memory_allocator") and context.witnessed("lmcache.grows-its-pool") is not False:
        pool = pool._replace(least=0)
    if settings.is_on("local_cpu_use_hugepages") and context.witnessed("lmcache.huge-pages") is not False:
        pool = pool._replace(backing="huge-pages")
    yield _for_the_model(context, settings, pool)


def _size_trouble(context: Context, settings: LmcacheSettings, layer: Layer) -> Trouble:
    """A bad value that overrides another is dropped. One that LMCache starts from leaves it with no size."""
    # A slip of indentation can fold the next line, and any secret there, into the value.
    case = "" if re.fullmatch(r"[\d.,_]{1,20} ?[A-Za-z]{0,3}", str(layer.value)) else "unquoted"
    seen = {"subject": SIZE, "case": case, "setting": layer.origin, "value": str(layer.value)}
    only_variables = layer.source == "variable" and settings.file is None
    if layer.source != "file" and not (only_variables and context.witnessed("lmcache.bad-value-becomes-none")):
        return Trouble("lmcache-size-ignored", **seen)
    survives = context.witnessed("lmcache.serves-without-its-cache") is not False
    doubt = say("the server may start all the same, with no cache") if survives else None
    return Trouble("lmcache-size-unusable", doubt=doubt, **seen)


def _for_the_model(context: Context, settings: LmcacheSettings, pool: Pool) -> Pool:
    """With an MLA model an engine's first rank alone holds a pool, which it cuts to the memory that is available."""
    extra, mla = settings.extra(), lmcache_sharing.uses_mla(context)
    if mla is False or not truthy(extra.get("save_only_first_rank", True)):
        return pool
    pool = pool._replace(least=0)
    if mla is None or settings.is_on("use_layerwise") or context.witnessed("lmcache.first-rank-alone") is False:
        return pool
    if gib := gibibytes(extra.get("first_rank_max_local_cpu_size")):
        setting = say("first_rank_max_local_cpu_size in LMCache's extra_config")
        pool = pool._replace(each=int(gib * GIB), setting=setting, set_by=None)
    return pool._replace(processes=max(1, pool.processes // (context.layout.tp * context.layout.pp)))


def _remote(context: Context, settings: LmcacheSettings) -> Iterator[Need]:
    if settings.extra().get("enable_nixl_storage"):
        yield Import("nixl", say("LMCache's NIXL storage"), witness="lmcache.imports-nixl")
    url = settings.get("remote_url")
    scheme = str(url or "").partition("://")[0]
    clients = CLIENTS.get(scheme, {})
    found = [module for module, witness in clients.items() if context.witnessed(witness)]
    possible = [module for module, witness in clients.items() if context.witnessed(witness) is None]
    if module := next(iter(found or possible), None):
        yield Import(module, say("LMCache's remote_url {scheme}://", scheme=scheme), witness=clients[module])
    if scheme == "mooncakestore":
        yield from mooncake.lmcache_store(context, settings.extra())
    if scheme in SERVERS:
        name = "Redis" if scheme in REDIS else say("LMCache's {scheme} server", scheme=scheme)
        usual_port = 6379 if scheme in ("redis", "rediss") else None
        if server := endpoint(name, url, settings.origin("remote_url"), usual_port):
            yield server
