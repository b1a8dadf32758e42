"""What Mooncake's transfer engine and its store need. Each client of the store reads the settings in its own way."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from mxpreflight.errors import if_known
from mxpreflight.launch.context import Context, endpoint, guarded
from mxpreflight.launch.documents import load_json_file
from mxpreflight.launch.needs import Endpoint, Feature, Need, Pool, Transport, in_doubt
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import GIB
from mxpreflight.trouble import Rejected, Trouble

SEGMENT, BUFFER, MASTER = "global_segment_size", "local_buffer_size", "master_server_address"
CONFIG_VARIABLE = "MOONCAKE_CONFIG_PATH"
NEXT_ENGINE = ("MC_USE_TENT", "MC_USE_TEV1")  # a build that has it takes its devices from a config of its own

LMCACHE_SIZES = {SEGMENT: 3_355_443_200, BUFFER: GIB}


class StoreSettings(NamedTuple):
    given: Mapping[str, Any]
    place: str | None  # the file or flag that holds them; None for variables
    names: Mapping[str, str] = {}  # by key, where `given` has it under another name
    doubt: str | None = None  # why they may be otherwise when the server reads them

    def has(self, key: str) -> bool:
        return self.names.get(key, key) in self.given

    def get(self, key: str, default: Any = None) -> Any:
        return self.given.get(self.names.get(key, key), default)

    def origin(self, key: str) -> str:
        name = self.names.get(key, key)
        return say("{key} in {place}", key=name, place=self.place) if self.place else name


class StoreShare(NamedTuple):
    """What one worker gives to the store."""

    each: int
    unit: float = 1  # its part of global_segment_size


def transport(context: Context, user: str, protocol: object, devices: object, setting: str) -> Transport:
    """Without a protocol it takes RDMA where there is some. An Ascend build takes its own, whatever is asked."""
    chosen = "ascend" if context.vendor == "ascend" else str(protocol or "auto").strip().lower()
    return Transport(library="mooncake", user=user, protocol=chosen, devices=str(devices or ""), setting=setting)


def read_file(context: Context, variable: str, witness: str | None = None) -> StoreSettings:
    file = context.env[variable]
    return StoreSettings(context.settings(load_json_file, file, variable, witness), file, doubt=context.file_doubt())


def unreadable_size(code: str, settings: StoreSettings, key: str) -> Rejected:
    value = str(settings.get(key))
    harmless = re.fullmatch(r"[\d.,_ +-]{0,20}[A-Za-z]{0,3}", value)  # anything else could be a misplaced secret
    return Rejected(Trouble(code, case="" if harmless else "unquoted", setting=settings.origin(key), value=value))


def on_huge_pages(context: Context) -> bool:
    """Any value counts."""
    return "MC_STORE_USE_HUGEPAGE" in context.env and context.witnessed("mooncake.huge-pages") is not False


def store(
    context: Context,
    user: str,
    settings: StoreSettings,
    share: Callable[[], StoreShare],
    *,
    rdma_by_default: bool,
) -> Iterator[Need]:
    """The needs of a store client in each worker."""
    yield from (Feature("mooncake"), Feature("mooncake-store"))
    yield from guarded("mooncake transport", _store_transport(context, user, settings, rdma_by_default))  # verbatim
    yield from guarded("mooncake pool", _pool(context, settings, share, rdma_by_default))  # verbatim
    if master := service(say("the Mooncake master"), settings, MASTER):
        yield master._replace(vital=True)
    if metadata := service(say("Mooncake's metadata server"), settings, "metadata_server"):
        yield metadata


def service(name: str, settings: StoreSettings, key: str) -> Endpoint | None:
    """None also for P2PHANDSHAKE, and for an address that only the shell can compute."""
    address = if_known(lambda: settings.get(key))
    return endpoint(name, address, settings.origin(key)) if address else None


def _store_transport(context: Context, user: str, settings: StoreSettings, rdma_by_default: bool) -> Iterator[Need]:
    # A default was not asked for by name, so TCP in its place is no failure.
    protocol = settings.get("protocol", "auto" if rdma_by_default else "tcp")
    devices, setting = _store_devices(context, settings)
    yield transport(context, user, protocol, devices, setting)


def _store_devices(context: Context, settings: StoreSettings) -> tuple[str, str]:
    """The RDMA devices that the store will look for, and where they are named."""
    if any(name in context.env for name in NEXT_ENGINE):
        return "", ""
    switch = re.match(r"\s*\+?0*([01])(?!\d)", context.env.get("MC_MS_AUTO_DISC", ""))  # as std::stoi reads it
    if switch and switch[1] == "1":
        return context.env.get("MC_MS_FILTERS", ""), "MC_MS_FILTERS"
    named = settings.get("device_name")
    if switch or (named and named != "auto-discovery"):
        return str(named or ""), settings.origin("device_name")
    return context.env.get("MC_MS_FILTERS", ""), "MC_MS_FILTERS"


def _pool(
    context: Context, settings: StoreSettings, share: Callable[[], StoreShare], rdma_by_default: bool
) -> Iterator[Need]:
    each, unit = share()
    registered = bool(if_known(lambda: _over_rdma(context, settings, rdma_by_default)))
    if each > 0:
        yield Pool(
            name="mooncake",
            title=say("Mooncake's store"),
            each=each,
            processes=context.workers,
            setting=settings.origin(SEGMENT),
            unit=unit,
            least=None if registered else 0,  # its pages are pinned only where RDMA registers them
            registered=registered,
            doubt=settings.doubt,
            backing="huge-pages" if on_huge_pages(context) else "memory",
        )


def _over_rdma(context: Context, settings: StoreSettings, rdma_by_default: bool) -> bool:
    if context.vendor == "ascend" or "MC_FORCE_TCP" in context.env:
        return False
    if settings.has("protocol"):
        return bool(settings.get("protocol") == "rdma")
    return rdma_by_default and any(name.startswith("uverbs") for name in context.host.names("/dev/infiniband"))


def _bytes(value: object, units: str) -> int | None:
    """A JSON number, or text with one of those units, which are powers of 1024."""
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) or math.isfinite(value) else None
    match = re.fullmatch(rf"(\d{{1,20}}\.?\d*|\.\d+)\s*({units})?", str(value).strip().lower(), re.ASCII)
    if not match:
        return None
    prefix = (match[2] or "b")[0]
    return int(float(match[1]) * 1024 ** "bkmgt".index(prefix))


def _whole_in_each(settings: StoreSettings, defaults: Mapping[str, int], units: str, code: str) -> StoreShare:
    total = 0
    for key, default in defaults.items():
        size = _bytes(settings.get(key, default), units)
        if size is None or size >= 1 << 64:
            raise unreadable_size(code, settings, key)
        total += size
    return StoreShare(total)


def vllm_store(context: Context, user: str) -> Iterator[Need]:
    if not context.env.get(CONFIG_VARIABLE):
        raise Rejected(Trouble("mooncake-config-unnamed", user=user))
    settings = read_file(context, CONFIG_VARIABLE, "mooncake.vllm-needs-its-file")

    def share() -> StoreShare:
        return _whole_in_each(settings, {SEGMENT: 4 * GIB, BUFFER: 4 * GIB}, "[kmg]?b", "mooncake-size-invalid")

    yield from store(context, user, settings, share, rdma_by_default=True)


def lmcache_store(context: Context, extra: Mapping[str, Any]) -> Iterator[Need]:
    """LMCache logs whatever stops its store, and serves without it."""
    for need in guarded("mooncake", _lmcache_store(context, extra)):
        yield in_doubt(need, say("LMCache may carry on without the store")) if isinstance(need, Trouble) else need


def _lmcache_store(context: Context, extra: Mapping[str, Any]) -> Iterator[Need]:
    settings = StoreSettings(extra, "extra_config")
    if CONFIG_VARIABLE in context.env:
        settings = read_file(context, CONFIG_VARIABLE)
    if context.witnessed("mooncake.lmcache-passes-a-map") is not False:
        settings = _as_passed_on(settings)

    def share() -> StoreShare:
        return _whole_in_each(settings, LMCACHE_SIZES, "b|[kmgt]b?", "mooncake-size-unusable")

    yield from store(context, say("LMCache's Mooncake store"), settings, share, rdma_by_default=False)


def _as_passed_on(settings: StoreSettings) -> StoreSettings:
    """LMCache hands Mooncake a map, in which keys with the prefix `mooncake_` win. Two have other names there."""
    given = {key: value for key, value in settings.given.items() if value is not None}
    prefixed = {key: f"mooncake_{key}" for key in (SEGMENT, BUFFER, "protocol", "metadata_server")}
    prefixed[MASTER] = "mooncake_master_server_addr"
    names = {key: name for key, name in prefixed.items() if name in given}
    return settings._replace(given=given, names={**names, "device_name": "mooncake_rdma_devices"})
