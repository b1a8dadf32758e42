"""`--enable-lmcache`. LMCache first ran inside SGLang's workers; later releases are clients of its server."""

from collections.abc import Iterator

from mxpreflight.engines.sglang.hicache import other_prefix_cache
from mxpreflight.errors import if_known
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.caches import lmcache
from mxpreflight.launch.context import Context, endpoint, guarded
from mxpreflight.launch.documents import load_yaml
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.needs import Feature, Import, Need, in_doubt
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected, Trouble

USER, FILE_FLAG = "--enable-lmcache", "--lmcache-config-file"
INTEGRATION = "lmcache.integration.sglang"
ADAPTER = "sglang.imports-lmcache-adapter"


def needs(context: Context) -> Iterator[Need]:
    if not context.flags.switch("enable-lmcache"):
        return
    if context.witnessed("sglang.lmcache-server"):
        part, doubt = _first_client(context), _passed_over(context)
    elif context.witnessed(ADAPTER) or context.witnessed("sglang.lmcache-unified") is False:
        part, doubt = _in_process(context), _passed_over(context)
    else:
        part, doubt = _unified_client(context), other_prefix_cache(context) or context.doubt("sglang.lmcache-unified")
    for need in guarded("lmcache", part):
        yield in_doubt(need, doubt) if doubt else need


def _passed_over(context: Context) -> str | None:
    """Before the unified cache, LMCache came last among the prefix caches."""
    if context.flags.has("enable-hierarchical-cache"):
        return say("HiCache may take its place")
    if "SGLANG_ENABLE_UNIFIED_RADIX_TREE" in context.env:
        return say("SGLANG_ENABLE_UNIFIED_RADIX_TREE may choose another prefix cache")
    model = context.facts.find(Model)
    if model and model.hybrid:
        return say("SGLang gives a hybrid model another prefix cache")
    return other_prefix_cache(context)


def _in_process(context: Context) -> Iterator[Need]:
    yield Import(f"{INTEGRATION}.sglang_adapter", USER, witness=ADAPTER)
    yield from lmcache.needs(context, {})


def _first_client(context: Context) -> Iterator[Need]:
    yield Feature("lmcache")
    adapter = Import(f"{INTEGRATION}.sglang_adapter", USER, witness=ADAPTER)
    yield _unless_lacking(context, adapter, "sglang.lmcache-has-a-client", "lmcache-without-client")
    if if_known(lambda: context.flags.text("device")) == "xpu":  # which still runs it in the workers
        return
    file = context.flags.text(FILE_FLAG[2:])
    if not file:
        raise Rejected(Trouble("lmcache-file-flag-absent"))
    settings = context.settings(load_yaml, file, FILE_FLAG, "sglang.lmcache-server")
    yield from _server(
        settings.get("mp_host"), settings.get("mp_port"), say("{key} in {place}", key="mp_host", place=file)
    )


def _unified_client(context: Context) -> Iterator[Need]:
    yield Feature("lmcache")
    integration = Import(INTEGRATION, USER, witness="sglang.lmcache-unified")
    yield _unless_lacking(context, integration, "sglang.lmcache-has-unified-client", "lmcache-without-unified-client")
    file, origin = context.flags.text(FILE_FLAG[2:], ""), FILE_FLAG
    if not file:
        file, origin = context.env.get("LMCACHE_CONFIG_FILE", ""), "LMCACHE_CONFIG_FILE"
    settings = context.settings(load_yaml, file, origin, "sglang.lmcache-needs-its-host") if file else {}
    if "remote_config_url" in settings or "LMCACHE_REMOTE_CONFIG_URL" in context.env:
        return
    host = settings.get("mp_host")
    place = say("{key} in {place}", key="mp_host", place=file) if file else "LMCACHE_MP_HOST"
    if "LMCACHE_MP_HOST" in context.env:
        host, place = context.env["LMCACHE_MP_HOST"], "LMCACHE_MP_HOST"
    yield from _server(host, context.env.get("LMCACHE_MP_PORT", settings.get("mp_port")), place)


def _unless_lacking(context: Context, need: Import, witness: str, code: str) -> Need:
    """The import, or the trouble that this release of LMCache lacks the client which `witness` shows."""
    if context.witnessed(witness) is not False:
        return need
    return Trouble(code, subject="lmcache release", version=context.facts.get(Packages).version("lmcache"))  # verbatim


def _server(host: object, port: object, setting: str) -> Iterator[Need]:
    if not host:
        yield Trouble("lmcache-server-unnamed", subject="mp_host", setting=setting)
    elif server := endpoint(say("the LMCache server"), f"{host}:{port or 5555}", setting):
        yield server._replace(vital=True)
