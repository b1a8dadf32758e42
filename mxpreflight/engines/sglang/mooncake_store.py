"""Mooncake's store behind HiCache, as SGLang reads its settings."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.engines.sglang.ports import uses_dp_attention
from mxpreflight.engines.sglang.switches import switched_on
from mxpreflight.launch.caches import mooncake
from mxpreflight.launch.caches.mooncake import MASTER, SEGMENT, StoreSettings, StoreShare
from mxpreflight.launch.context import Context
from mxpreflight.launch.needs import Feature, Need
from mxpreflight.messages import say
from mxpreflight.text import GIB, MIB
from mxpreflight.trouble import Rejected, Trouble

USER = "--hicache-storage-backend mooncake"
FILE_VARIABLE = "SGLANG_HICACHE_MOONCAKE_CONFIG_PATH"
CLIENT = "client_server_address"
LOCAL_BUFFER = 16 * MIB
VARIABLES = {
    MASTER: "MOONCAKE_MASTER",
    CLIENT: "MOONCAKE_CLIENT",
    SEGMENT: "MOONCAKE_GLOBAL_SEGMENT_SIZE",
    "protocol": "MOONCAKE_PROTOCOL",
    "device_name": "MOONCAKE_DEVICE",
    "metadata_server": "MOONCAKE_TE_META_DATA_SERVER",
    "standalone_storage": "MOONCAKE_STANDALONE_STORAGE",
}


def needs(context: Context, extra: StoreSettings) -> Iterator[Need]:
    """`extra` is HiCache's extra config."""
    has_client = context.witnessed("sglang.store-takes-a-client") is not False
    addresses = (MASTER, CLIENT) if has_client else (MASTER,)
    settings = _settings(context, extra, addresses)
    if not any(map(settings.has, addresses)):
        raise Rejected(Trouble("mooncake-master-unnamed", user=USER, setting=settings.origin(MASTER)))
    if has_client and _standalone(settings):  # another process holds the segment, and uses the network
        _segment(settings)
        yield from (Feature("mooncake"), Feature("mooncake-store"))
        if client := mooncake.service(say("the Mooncake client"), settings, CLIENT):
            yield client._replace(vital=True)
        return
    rdma_by_default = bool(context.witnessed("sglang.store-defaults-to-rdma"))
    yield from mooncake.store(
        context, USER, settings, lambda: _share(context, settings), rdma_by_default=rdma_by_default
    )


def _settings(context: Context, extra: StoreSettings, addresses: tuple[str, ...]) -> StoreSettings:
    """They come whole from the first of three places."""
    if any(extra.get(key) is not None for key in addresses):
        settings = extra
    elif context.env.get(FILE_VARIABLE):
        settings = mooncake.read_file(context, FILE_VARIABLE, "sglang.store-opens-its-file")
    else:
        return StoreSettings(context.env, place=None, names=VARIABLES)
    variable = VARIABLES["protocol"]
    if settings.has("protocol") or variable not in context.env:
        return settings
    if context.witnessed("sglang.store-protocol-from-variable") is False:
        return settings
    given: Mapping[str, Any] = {**settings.given, "protocol": context.env[variable]}
    return settings._replace(given=given)


def _standalone(settings: StoreSettings) -> bool:
    value = settings.get("standalone_storage")
    if settings.place is None:
        return switched_on(value) or str(value).lower() == "on"
    return bool(value)


def _segment(settings: StoreSettings) -> int:
    """SGLang gives Python's `int` the value, less a final `gb`."""
    value, unit = settings.get(SEGMENT, "4gb"), 1
    if isinstance(value, str) and value.strip().lower().endswith("gb"):
        value, unit = value.strip()[:-2], GIB
    try:
        return min(int(value) * unit, 1 << 64)
    except (TypeError, ValueError, OverflowError):
        raise mooncake.unreadable_size("mooncake-size-refused", settings, SEGMENT) from None


def _share(context: Context, settings: StoreSettings) -> StoreShare:
    segment, layout = _segment(settings), context.layout
    sharers = layout.attention_tp if uses_dp_attention(context) else layout.tp
    if layout.pp > 1 and context.witnessed("sglang.store-shared-by-stages") is not False:
        sharers *= layout.pp
    return StoreShare(each=max(0, segment) // sharers + LOCAL_BUFFER, unit=1 / sharers)
