"""vLLM's KV connectors."""

import re
from collections.abc import Callable, Iterable, Iterator

from mxpreflight.data import Row, Tables
from mxpreflight.engines.vllm import offloading, ports
from mxpreflight.engines.vllm.offloading import EXTRA, Config
from mxpreflight.errors import Skip, Unknown
from mxpreflight.findings import Change
from mxpreflight.launch.caches import lmcache, mooncake
from mxpreflight.launch.context import Context, endpoint, guarded, truthy
from mxpreflight.launch.installed import Installed
from mxpreflight.launch.installed.names import Names
from mxpreflight.launch.needs import Feature, Import, Need, Transport, in_doubt
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers
from mxpreflight.trouble import Rejected, Trouble

ROLES = {"kv_producer": "prefill", "kv_consumer": "decode", "kv_both": None}


class Connector(NamedTuple):
    """--kv-transfer-config, or one of the configs inside a MultiConnector's."""

    name: str
    config: Config
    extra: Config

    @property
    def user(self) -> str:
        return say("the connector {name}", name=self.name)


def needs(context: Context) -> Iterator[Need]:
    given = context.flags.mapping("kv-transfer-config")
    overwritten = offloading.by_flag(context, _extra(given))
    if context.flags.number(offloading.FLAG, None) and not overwritten:
        yield Trouble("offloading-size-without-backend", subject=offloading.FLAG)
    name, winner = given.get("kv_connector"), overwritten.get("kv_connector")
    if name and winner and name != winner:
        yield Trouble("connector-replaced", subject=str(name), name=name, winner=winner)
    if given or overwritten:
        for need in _connector(context, {**given, **overwritten}):
            yield offloading.settable(context, need, given)


def _extra(config: Config) -> Config:
    extra = config.get(EXTRA) or {}
    if not isinstance(extra, dict):
        raise Rejected(Trouble("connector-extra-not-an-object"))
    return extra


def _connector(context: Context, config: Config) -> Iterator[Need]:
    if not config.get("kv_connector"):
        yield Trouble("connector-unnamed", subject="kv_connector")
        return
    connector = Connector(str(config["kv_connector"]), config, _extra(config))
    yield Feature("connector")
    yield Feature(f"connector:{connector.name}")
    yield from _role(connector)
    yield from guarded(connector.name, _implementation(context, connector))


def _role(connector: Connector) -> Iterator[Need]:
    role, name = connector.config.get("kv_role"), connector.name
    meant = f"kv_{str(role).lower().removeprefix('kv').lstrip('_- ')}" if role is not None else "kv_both"
    changes = [Change("--kv-transfer-config.kv_role", meant)] if meant in ROLES else []
    if role is None:
        yield Trouble("connector-without-role", subject=f"{name} kv_role", name=name, changes=changes)
    elif not isinstance(role, str) or role not in ROLES:
        case = "" if re.fullmatch(r"[A-Za-z_ -]{0,20}", str(role)) else "unquoted"
        unknown = Trouble("connector-role-unknown", subject=f"{name} kv_role", case=case, name=name, role=str(role))
        yield unknown.but(changes=changes)
    elif side := ROLES[role]:
        yield Feature(side)


def _implementation(context: Context, connector: Connector) -> Iterator[Need]:
    """The needs of the class that vLLM will choose: a registered one, or that of kv_connector_module_path."""
    rows = context.facts.get(Tables).rows("connectors")
    row = next((row for row in rows if row["name"] == connector.name), None)
    listed = _installed_list(context)
    registered = _registered(context, connector, row, listed)
    module = connector.config.get("kv_connector_module_path")
    if module and not (registered and context.witnessed("connectors.registry-comes-first")):
        yield from _from_module(context, connector, str(module), row, registered)
    elif listed and registered is False:
        yield _not_installed(context, connector, row, listed)
    elif row and registered is False:
        since = row.get("since", "")
        variant = "later" if context.flags.release < numbers(since) else ""
        trouble = Trouble("connector-not-in-release", subject=connector.name, case=variant, remedy=variant)
        yield trouble.but(name=connector.name, release=context.flags.title, since=since)
    elif row:
        yield from _from_registry(context, connector, row)
    else:
        yield from _unlisted(context, connector, [] if registered else rows)


def _installed_list(context: Context) -> Names | None:
    """None where it cannot be read, so that the table has to serve."""
    try:
        return context.facts.get(Installed).names("connectors")
    except (Skip, Unknown, OSError):
        return None


def _registered(context: Context, connector: Connector, row: Row | None, listed: Names | None) -> bool | None:
    if listed and connector.name in listed:
        return True
    if listed and listed.doubt(connector.name) is None and (row is None or "witness" in row):
        return False  # a row with no witness is a vendor's, whose way into vLLM we have not seen
    if row is None:
        return None
    if "witness" in row:
        return context.witnessed(row["witness"])
    too_old = context.flags.release and context.flags.release < numbers(row.get("since", ""))
    return False if too_old else None


def _not_installed(context: Context, connector: Connector, row: Row | None, listed: Names) -> Trouble:
    trouble = Trouble("connector-not-installed", subject=connector.name, doubt=listed.doubt(connector.name))
    trouble = trouble.but(name=connector.name, engine=listed.source, names=list(listed))
    if row and context.flags.release < numbers(row.get("since", "")):
        return trouble.but(case="later", remedy="later", since=row["since"])
    nearest = None if row else listed.nearest(connector.name, cutoff=0.85)
    return trouble.but(case="near", remedy="near", nearest=nearest) if nearest else trouble


def _from_registry(context: Context, connector: Connector, row: Row) -> Iterator[Need]:
    own_adapter = row.get("like") == "lmcache" and connector.extra.get("use_native")
    for module in ["lmcache"] if own_adapter else row["imports"]:
        yield Import(module, connector.user, witness=row.get("witness"))
    yield from _family(context, connector, row.get("like"))


def _from_module(
    context: Context, connector: Connector, module: str, row: Row | None, registered: bool | None
) -> Iterator[Need]:
    # Where the registry comes first, a name that a plugin has registered leaves its module path unread.
    doubt = None
    may_be_registered = module.startswith("vllm_") or (row is not None and registered is None)
    if may_be_registered and not context.witnessed("connectors.module-path-comes-first"):
        doubt = say("a plugin may have registered this connector, and vLLM then ignores kv_connector_module_path")
    yield Import(module, connector.user, doubt=doubt)
    if row is None:
        yield from _by_resemblance(context, connector)
    elif module.startswith(("vllm.", "lmcache.")):
        yield from _family(context, connector, row.get("like"))
    else:
        yield from _guessed(context, connector, row.get("like"))


def _unlisted(context: Context, connector: Connector, rows: list[Row]) -> Iterator[Need]:
    import difflib

    known = {row["name"].lower(): row["name"] for row in rows}
    if close := difflib.get_close_matches(connector.name.lower(), known, 1, cutoff=0.92):
        yield Trouble("connector-misspelt", subject=connector.name, name=connector.name, known=known[close[0]])
    elif _library(connector):
        yield from _by_resemblance(context, connector)
    else:
        raise Unknown(
            say(
                "{connector} is not one that mxpreflight knows, so its needs were not examined",
                connector=connector.user,
            )
        )


def _library(connector: Connector) -> str | None:
    return next((name for name in ("lmcache", "nixl", "mooncake") if name in connector.name.lower()), None)


def _by_resemblance(context: Context, connector: Connector) -> Iterator[Need]:
    if not (library := _library(connector)):
        return
    yield Import(library, connector.user, doubt=say("only the connector's name suggests it"))
    if library != "lmcache":
        yield Feature(library)
    else:
        yield from _guessed(context, connector, "lmcache-mp" if "LMCacheMP" in connector.name else "lmcache")


def _guessed(context: Context, connector: Connector, family: str | None) -> Iterator[Need]:
    for need in guarded(connector.name, _family(context, connector, family)):
        yield in_doubt(
            need,
            say("this {connector} is not vLLM's own, and may read its settings otherwise", connector=connector.name),
        )


def _family(context: Context, connector: Connector, family: str | None) -> Iterator[Need]:
    if family in FAMILIES:
        yield from FAMILIES[family](context, connector)


def _multi(context: Context, connector: Connector) -> Iterator[Need]:
    inner = connector.extra.get("connectors")
    if not isinstance(inner, list) or not all(isinstance(each, dict) for each in inner):
        raise Rejected(Trouble("connector-list-missing"))
    for each in inner:
        yield from _connector(context, each)


def _lmcache(context: Context, connector: Connector) -> Iterator[Need]:
    ours = {key.removeprefix("lmcache."): value for key, value in connector.extra.items() if key.startswith("lmcache.")}
    yield from lmcache.needs(context, ours, merged=True)


def _lmcache_server(context: Context, connector: Connector) -> Iterator[Need]:
    extra = connector.extra
    if truthy(extra.get("lmcache.mp.autostart")) or extra.get("lmcache.mp.server_urls"):
        return
    address, port = extra.get("lmcache.mp.host", "localhost"), extra.get("lmcache.mp.port", 5555)
    if server := endpoint(say("the LMCache server"), f"{address}:{port}", "lmcache.mp.host"):
        yield server._replace(vital=True)


def _nixl(context: Context, connector: Connector) -> Iterator[Need]:
    yield Feature("nixl")
    yield Transport("nixl", connector.user, "auto", gpu_memory=True)
    yield from guarded("connector ports", ports.nixl(context))  # verbatim


def _mooncake(context: Context, connector: Connector) -> Iterator[Need]:
    transport = mooncake.transport(context, connector.user, connector.extra.get("mooncake_protocol"), "", "")
    yield Feature("mooncake")
    yield transport._replace(gpu_memory=True)
    if connector.name == "MooncakeConnector" and connector.config.get("kv_role") != "kv_consumer":
        yield from guarded("connector ports", ports.mooncake_bootstrap(context, connector.extra))  # verbatim


def _p2p_nccl(context: Context, connector: Connector) -> Iterator[Need]:
    yield from guarded("connector ports", ports.p2p_nccl(context, connector.config))  # verbatim
    yield from offloading.p2p_nccl(context, connector.extra)


def _hf3fs(context: Context, connector: Connector) -> Iterator[Need]:
    yield Import("hf3fs_fuse.io", connector.user, doubt=say("without it, vLLM turns to a mock client on local files"))


FAMILIES: dict[str, Callable[[Context, Connector], Iterable[Need]]] = {
    "multi": _multi,
    "lmcache": _lmcache,
    "lmcache-mp": _lmcache_server,
    "nixl": _nixl,
    "mooncake": _mooncake,
    "mooncake-store": lambda context, connector: mooncake.vllm_store(context, connector.user),
    "offloading": lambda context, connector: offloading.native(context, connector.extra),
    "simple-offloading": lambda context, connector: offloading.simple(context, connector.extra),
    "p2p-nccl": _p2p_nccl,
    "hf3fs": _hf3fs,
}
