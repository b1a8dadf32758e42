"""SGLang's hierarchical cache."""

import os
from collections.abc import Iterator

from mxpreflight.engines.sglang import mooncake_store
from mxpreflight.errors import Unknown, if_known
from mxpreflight.launch.budget import Budget
from mxpreflight.launch.caches import mooncake
from mxpreflight.launch.caches.mooncake import StoreSettings
from mxpreflight.launch.context import Context, guarded
from mxpreflight.launch.documents import load_json, load_json_file, load_yaml
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Feature, Import, Mirrored, Need, Pool, in_doubt
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Rejected, Trouble

STORAGE_IMPORTS = {
    "mooncake": ("mooncake.store", "sglang.imports-mooncake-store"),
    "nixl": ("nixl", "sglang.storage-imports-nixl"),
    "hf3fs": ("hf3fs_fuse.io", "sglang.imports-hf3fs"),
    "aibrix": ("aibrix_kvcache", "sglang.imports-aibrix"),
    "eic": ("eic", "sglang.imports-eic"),
    "simm": ("simm.kv", "sglang.imports-simm"),
}
EXTRA = "--hicache-storage-backend-extra-config"
LOADERS = {".json": load_json_file, ".yaml": load_yaml, ".yml": load_yaml}
OWN_FLAGS = ("hicache-size", "hicache-ratio", "hicache-storage-backend")
OTHER_CACHE_FLAGS = ("disable-radix-cache", "radix-cache-backend", "dllm-algorithm")


class _CardCache(NamedTuple):
    """The KV cache on one card, in bytes."""

    about: int
    least: int  # 0 where it cannot be bounded


def needs(context: Context) -> Iterator[Need]:
    flags = context.flags
    if flags.switch("enable-hierarchical-cache"):
        yield Feature("hicache")
        doubt = other_prefix_cache(context)
    elif flags.has("disaggregation-decode-enable-offload-kvcache"):  # it has the same pool and storage
        doubt = (
            None if flags.text("disaggregation-mode") == "decode" else say("only a decode server offloads its cache")
        )
    else:
        yield from _idle_flags(context)
        return
    for need in (*guarded("hicache pool", _pool(context)), *guarded("hicache", _storage(context))):  # verbatim
        yield in_doubt(need, doubt) if doubt else need


def other_prefix_cache(context: Context) -> str | None:
    """Why SGLang may not build the prefix cache that a flag asks for."""
    flags = context.flags
    if flag := next(filter(flags.has, OTHER_CACHE_FLAGS), None):
        return say("--{flag} may choose another prefix cache", flag=flag)
    if "SGLANG_EXPERIMENTAL_CPP_RADIX_TREE" in context.env:
        return say("SGLANG_EXPERIMENTAL_CPP_RADIX_TREE may choose another prefix cache")
    mode = if_known(lambda: flags.text("disaggregation-mode", ""))
    if mode in ("decode", None) and not flags.has("disaggregation-decode-enable-radix-cache"):
        return say("a decode server keeps no prefix cache")
    return None


def _idle_flags(context: Context) -> Iterator[Trouble]:
    idle = next(filter(context.flags.has, OWN_FLAGS), None)
    if idle and context.flags.text("disaggregation-mode") != "decode":  # whose backup of retracted requests reads them
        yield Trouble("hicache-flag-idle", subject="hicache", flag=f"--{idle}")


def _pool(context: Context) -> Iterator[Need]:
    gigabytes = context.flags.number("hicache-size", 0)
    if gigabytes > 0:
        yield from _fixed_pool(context, int(gigabytes * 1e9))
    elif context.flags.has("hicache-ratio"):
        yield from _proportional_pool(context, context.flags.number("hicache-ratio", 2.0))
    elif not context.witnessed("sglang.hicache-sizes-itself"):
        staging = context.flags.text("hicache-host-memory-mode") == "buffer_only"
        unread = context.witnessed("sglang.hicache-sizes-itself") is None
        for need in _proportional_pool(context, 1.2 if staging else 2.0):
            yield in_doubt(need, say("this SGLang may shrink the pool to fit")) if unread else need


def _fixed_pool(context: Context, each: int) -> Iterator[Need]:
    pool = _backed(context, each=each, setting="--hicache-size", unit=1e9)
    stages = context.layout.pp
    if stages > 1 and context.witnessed("sglang.hicache-stages-agree") is not False:
        pool = pool._replace(least=each // stages)  # every stage keeps as many tokens as the one with the most layers
    yield pool
    card = if_known(lambda: _card_cache(context))
    if card and card.least and each < card.about and _must_be_larger(context):
        doubt = None if each < card.least else say("the card's pool is an estimate")
        gigabytes = int(card.about / 1e9) + 2
        yield _too_small(each, card).but(remedy="size", gigabytes=gigabytes, doubt=doubt)


def _proportional_pool(context: Context, ratio: float) -> Iterator[Need]:
    card = _card_cache(context)
    if card is None:
        raise Unknown(say("HiCache's pool is a multiple of the cards' cache, which needs the cards and a local model"))
    if card.about == 0:  # model.fit and gpu.memory report that
        return
    each = int(ratio * card.about)
    pool = _backed(context, each=each, setting="--hicache-ratio", unit=card.about)
    yield pool._replace(least=int(ratio * card.least))
    if card.least and ratio < 1 and _must_be_larger(context):
        yield _too_small(each, card)


def _must_be_larger(context: Context) -> bool:
    """Later releases only log it."""
    return bool(context.witnessed("sglang.hicache-must-be-larger"))


def _too_small(each: int, card: _CardCache) -> Trouble:
    return Trouble("hicache-too-small", subject="hicache size", each=each, on_card=card.about)  # verbatim


def _card_cache(context: Context) -> _CardCache | None:
    budget = context.facts.find(Budget)
    if budget is None or budget.cache is None:
        return None
    about = budget.cache
    tokens = context.flags.integer("max-total-tokens", 0)
    model = context.facts.find(Model)
    if (model and model.hybrid) or (tokens and not budget.token):
        return _CardCache(about, least=0)
    if tokens and budget.token:
        about = min(about, tokens * budget.token)
    return _CardCache(about, least=int(about * (0.85 if budget.rule.certain else 0.7)))


def _mirrored(context: Context) -> Mirrored | None:
    budget, card = context.facts.find(Budget), _card_cache(context)
    if not (budget and card and budget.usable and budget.cache):
        return None
    rule = budget.rule
    return Mirrored(
        size=card.about,
        flag=rule.flag,
        share=rule.fraction - (budget.cache - card.about) * rule.fraction / budget.usable,
        per_share=budget.usable / rule.fraction,
    )


def _backed(context: Context, *, each: int, setting: str, unit: float) -> Pool:
    pool = Pool(name="hicache", title="HiCache", each=each, processes=context.workers, setting=setting, unit=unit)
    pool = pool._replace(set_by=setting, mirrored=if_known(lambda: _mirrored(context)))
    return pool._replace(backing="huge-pages") if _on_huge_pages(context) else pool


def _on_huge_pages(context: Context) -> bool:
    backend = if_known(lambda: context.flags.text("hicache-storage-backend"))
    if backend == "mooncake" and context.witnessed("sglang.mooncake-allocates-the-pool") is not False:
        return mooncake.on_huge_pages(context)
    if context.env.get("SGLANG_HUGEPAGE_SIZE", "").strip().upper() not in ("2MB", "1GB"):
        return False
    if context.env.get("SGLANG_HUGEPAGE_MODE", "").strip().lower() == "off":
        return False
    return context.witnessed("sglang.huge-pages") is not False


def _extra_config(context: Context) -> StoreSettings:
    text = context.flags.text(EXTRA[2:], "")
    if text.startswith("@") and context.witnessed("sglang.extra-config-from-a-file") is not False:
        return _extra_file(context, text[1:])
    try:
        config = load_json(text, EXTRA) if text else {}
    except Rejected as error:
        doubt = context.doubt("sglang.extra-config-is-json")
        raise Rejected(error.trouble.but(remedy="flag", flag=EXTRA, doubt=doubt)) from None
    return StoreSettings(config if isinstance(config, dict) else {}, EXTRA)


def _extra_file(context: Context, file: str) -> StoreSettings:
    extension = os.path.splitext(file)[1].lower()
    if extension == ".toml":
        raise Unknown(say("{flag} names a TOML file, which mxpreflight does not read", flag=EXTRA))
    if extension not in LOADERS:
        raise Rejected(Trouble("hicache-config-format", flag=EXTRA, file=file))
    config = context.settings(LOADERS[extension], file, EXTRA, "sglang.extra-config-from-a-file")
    return StoreSettings(config, file, doubt=context.file_doubt())


def _storage(context: Context) -> Iterator[Need]:
    backend = context.flags.text("hicache-storage-backend")
    if not backend:
        return
    user = f"--hicache-storage-backend {backend}"
    yield Feature(f"hicache-storage:{backend}")
    if backend in STORAGE_IMPORTS:
        module, witness = STORAGE_IMPORTS[backend]
        doubt = say("it has a mock client too") if backend == "hf3fs" else None
        yield Import(module, user, doubt=doubt, witness=witness)
    extra = _extra_config(context)
    if backend == "mooncake":
        yield from mooncake_store.needs(context, extra)
    elif backend == "dynamic" and extra.get("module_path"):
        yield Import(str(extra.get("module_path")), user, doubt=extra.doubt, witness="sglang.imports-dynamic-storage")
