"""What LMCache needs to share its cache: through a controller, between peers, or from prefill to decode."""

from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.caches.lmcache_settings import SIZE, LmcacheSettings, gibibytes, whole_numbers
from mxpreflight.launch.context import Context, endpoint, guarded, truthy
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.modules import p2p_imports
from mxpreflight.launch.needs import Bind, Feature, Import, Need, Transport
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

PULL_URL, REPLY_URL, WORKER_PORTS = "controller_pull_url", "controller_reply_url", "lmcache_worker_ports"
CONTROLLER = (PULL_URL, REPLY_URL, WORKER_PORTS)
P2P_PORTS = ("p2p_init_ports", "p2p_lookup_ports")
P2P = ("p2p_host", *P2P_PORTS, "transfer_channel")
PD = ("pd_role", "pd_buffer_size", "pd_buffer_device")
INCOMPLETE = {
    "enable_p2p": "lmcache-p2p-incomplete",
    "enable_pd": "lmcache-pd-incomplete",
    "enable_controller": "lmcache-controller-incomplete",
}


def uses_mla(context: Context) -> bool | None:
    """None where the model is not known."""
    model = context.facts.find(Model)
    if model is None:
        return None
    return model.mla and not truthy(context.env.get("VLLM_MLA_DISABLE"))


def needs(context: Context, settings: LmcacheSettings) -> Iterator[Need]:
    p2p, pd, controller = (settings.is_on(switch) for switch in INCOMPLETE)
    if not (p2p or pd or controller):
        return
    if context.witnessed("lmcache.p2p-needs-its-keys") is False:
        raise Unknown(say("the settings for sharing in LMCache before 0.3.7 were not examined"))
    incomplete = list(_incomplete(context, settings))
    yield from list(_refused_beside_pd(context, settings)) or incomplete
    if p2p or pd:
        yield from _channel(context, settings, p2p)
    if incomplete or not (p2p or controller):
        return
    if p2p:
        yield from _p2p_pitfalls(context, settings)
    for key in (PULL_URL, REPLY_URL):
        yield from guarded("lmcache sharing", _controller(settings, key))  # verbatim
    for key in (WORKER_PORTS, *P2P_PORTS) if p2p else (WORKER_PORTS,):
        yield from guarded("lmcache sharing", _ports(context, settings, key))  # verbatim


def _refused_beside_pd(context: Context, settings: LmcacheSettings) -> Iterator[Trouble]:
    validated = settings.as_validated()
    if validated is None or not validated.is_on("enable_pd"):
        return
    if validated.is_on("enable_p2p"):
        yield Trouble("lmcache-p2p-with-pd", subject="lmcache")
    if validated.is_set("remote_url") and context.witnessed("lmcache.pd-refuses-remote"):
        yield Trouble("lmcache-pd-with-remote", subject="remote_url")


def _incomplete(context: Context, settings: LmcacheSettings) -> Iterator[Trouble]:
    validated = settings.as_validated()
    for switch, code in INCOMPLETE.items():
        if not settings.is_on(switch) or (switch == "enable_controller" and settings.is_on("enable_p2p")):
            continue
        checked = validated if validated and validated.is_on(switch) else None
        trouble = Trouble(code, subject="lmcache", remedy="file" if settings.file else "", file=settings.file)
        # Only its validation asks a controller alone for the reply's address; the worker does without.
        strict = bool(checked and context.witnessed("lmcache.controller-needs-reply-url"))
        if lacking := _lacking(settings, switch, strict):
            yield trouble.but(keys=lacking)
        elif checked and (strict or switch != "enable_controller") and (late := _lacking(checked, switch, strict)):
            yield trouble.but(keys=late, case="late", doubt=context.doubt("lmcache.applies-connector-keys-last"))


def _lacking(settings: LmcacheSettings, switch: str, needs_reply_url: bool) -> list[str]:
    wanted = {
        "enable_p2p": (*CONTROLLER, *P2P),
        "enable_pd": PD,
        "enable_controller": CONTROLLER if needs_reply_url else (PULL_URL, WORKER_PORTS),
    }
    lacking = [key for key in wanted[switch] if not settings.is_set(key)]
    if switch == "enable_p2p" and not settings.is_on("enable_controller"):
        lacking.insert(0, "enable_controller: true")
    return lacking


def _channel(context: Context, settings: LmcacheSettings, p2p: bool) -> Iterator[Need]:
    user, channel = say("LMCache's P2P") if p2p else say("LMCache's enable_pd"), settings.get("transfer_channel")
    if p2p:
        yield Feature("lmcache-p2p")
        yield from p2p_imports(context.facts.find(Packages), user, nixl=channel in (None, "nixl"))
    if channel == "nixl":
        yield Feature("nixl")
        yield Import("nixl", user, witness="lmcache.imports-nixl")
        yield Transport("nixl", user, "auto")


def _p2p_pitfalls(context: Context, settings: LmcacheSettings) -> Iterator[Trouble]:
    if "PYTHONHASHSEED" not in context.env and settings.get("pre_caching_hash_algorithm") in (None, "builtin"):
        yield Trouble("lmcache-hash-seed-unset", subject="PYTHONHASHSEED")
    if gibibytes(settings.get(SIZE)) == 0:
        yield Trouble("lmcache-p2p-without-pool", subject=SIZE, setting=settings.origin(SIZE))
    layout = context.layout
    if layout.nodes == 1 and layout.dp > 1 and layout.workers > layout.cards_in_all // layout.dp:
        yield Trouble("lmcache-ports-shared", subject="p2p ports")


def _controller(settings: LmcacheSettings, key: str) -> Iterator[Need]:
    if not settings.is_set(key):
        return
    if found := endpoint(say("the LMCache controller"), settings.get(key), settings.origin(key)):
        yield found


def _ports(context: Context, settings: LmcacheSettings, key: str) -> Iterator[Need]:
    """LMCache drops a value that it cannot read, and keeps the one beneath."""
    layer = next((layer for layer in settings.layers(key) if whole_numbers(layer.value) is not None), None)
    if layer is None:
        yield Trouble("lmcache-ports-not-numbers", subject=key, setting=settings.origin(key))
        return
    ports, layout = whole_numbers(layer.value) or [], context.layout
    listeners = _listeners(context, settings, key)
    count, needed = len(ports), listeners or 1
    if count < needed:
        yield Trouble("lmcache-too-few-ports", subject=key, key=key, setting=layer.origin, count=count, needed=needed)
    if key == WORKER_PORTS and listeners and count > needed and context.witnessed("lmcache.ports-exactly"):
        yield Trouble("lmcache-too-many-ports", subject=key, key=key, setting=layer.origin, count=count, needed=needed)
    if layout.nodes == 1 and not layout.ray and layout.workers:
        doubt = context.doubt("lmcache.port-for-each-rank")
        yield from (
            Bind(say("LMCache's {key}", key=key), "", port, layer.origin, doubt=doubt) for port in ports[:needed]
        )


def _listeners(context: Context, settings: LmcacheSettings, key: str) -> int | None:
    """How many of an engine's ranks take a port from that list. None where all that is certain is the first."""
    if settings.is_set("lmcache_worker_ids") and context.witnessed("lmcache.worker-ids") is not False:
        chosen = whole_numbers(settings.get("lmcache_worker_ids"))
        return len(chosen) if chosen and key == WORKER_PORTS else None
    if uses_mla(context) is not False:
        return None
    return context.layout.tp * context.layout.pp
