"""The TCP ports that a vLLM launch listens on."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.engines.vllm import dynamo
from mxpreflight.engines.vllm.layout import first_rank, one_engine_to_a_server
from mxpreflight.errors import Unknown
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.front_ends import FrontEnd, front_end
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.needs import Bind
from mxpreflight.messages import say

MOST_LISTED = 256  # of the ports that one setting stands for
SIDE_CHANNEL_HOST = "VLLM_NIXL_SIDE_CHANNEL_HOST"


def api(context: Context) -> Iterator[Bind]:
    flags = context.flags
    if flags.switch("headless") or flags.text("uds") or not (port := flags.integer("port", 8000)):
        return
    if flags.integer("api-server-count", 1) < 1:  # as good as --headless
        return
    doubt = None
    try:
        # A node that follows is meant to be headless, and may never get as far as serving.
        if flags.integer("nnodes", 1) > 1 and flags.integer("node-rank", 0) > 0:
            return
    except Unknown as error:
        doubt = str(error)
    try:
        host = flags.text("host", "")
    except Unknown as error:
        host, doubt = "", str(error)
    one_for_each_engine = flags.switch("data-parallel-multi-port-external-lb")
    count = flags.integer("data-parallel-size-local", 1) if one_for_each_engine else 1
    for offset in range(min(count, MOST_LISTED)):
        yield Bind(say("the API server"), host, port + offset, "--port", _may_reuse_port(context), doubt, api=True)


def _may_reuse_port(context: Context) -> bool:
    if not context.witnessed("connectors.reuses-port-for-several-servers"):
        return True
    try:
        return context.flags.switch("grpc") or _api_servers(context.flags) > 1
    except Unknown:
        return True


def _api_servers(flags: Flags) -> int:
    if flags.has("api-server-count"):
        return flags.integer("api-server-count", 1)
    if one_engine_to_a_server(flags) or flags.switch("data-parallel-multi-port-external-lb"):
        return 1
    if flags.has("data-parallel-start-rank") or flags.switch("data-parallel-hybrid-lb"):
        return flags.integer("data-parallel-size-local", 1)
    return flags.integer("data-parallel-size", 1)


def _engines_here(flags: Flags) -> range | None:
    """The data-parallel ranks that this command starts. None where the command does not spell them out."""
    try:
        if flags.integer("node-rank", 0) > 0:
            return None
        first = first_rank(flags)
        if flags.switch("headless") and not first:
            return None
        usual = 1 if one_engine_to_a_server(flags) else flags.integer("data-parallel-size", 1)
        count = flags.integer("data-parallel-size-local", usual)
    except Unknown:
        return None
    return range(first, first + min(count, MOST_LISTED))


def rendezvous(context: Context) -> Iterator[Bind]:
    flags, layout = context.flags, context.layout
    if layout.nnodes > 1:
        if layout.rank_known and layout.node_rank == 0:
            yield Bind(say("the rendezvous"), "", flags.integer("master-port", 29501), "--master-port")
        return
    # Engines that all run under one command meet through a Unix socket.
    engines = _engines_here(flags)
    under_ray = flags.text("data-parallel-backend") == "ray"
    if engines is not None and engines.start == 0 and len(engines) < layout.dp and not under_ray:
        port = flags.integer("data-parallel-rpc-port", 29550)
        yield Bind(say("the data-parallel coordinator"), "", port, "--data-parallel-rpc-port")


def _has_first_engine(context: Context) -> bool:
    engines = _engines_here(context.flags)
    return engines is not None and 0 in engines and not context.layout.ray


def nixl(context: Context) -> Iterator[Bind]:
    layout, variable = context.layout, "VLLM_NIXL_SIDE_CHANNEL_PORT"
    engines = _engines_here(context.flags)
    first_port = context.env.get(variable, "5600").strip()
    if engines is None or layout.ray or layout.nnodes > 1 or not first_port.isdecimal():
        return
    doubt = context.doubt("connectors.nixl-side-channel")
    try:
        # Dynamo puts the node's address in the variable.
        host = context.env.get(SIDE_CHANNEL_HOST, "" if front_end(context.facts.get(Invocation)) else "localhost")
    except Unknown as error:
        host, doubt = "", str(error)
    each = layout.tp if context.witnessed("connectors.nixl-port-for-each-rank") else 1
    for offset in range(engines.start * each, engines.stop * each)[:MOST_LISTED]:
        yield Bind(say("NIXL's side channel"), host, int(first_port) + offset, variable, doubt=doubt)


def p2p_nccl(context: Context, config: Mapping[str, Any]) -> Iterator[Bind]:
    first_port = str(config.get("kv_port", 14579))
    if _has_first_engine(context) and first_port.isdecimal():
        doubt = context.doubt("connectors.registers-p2p-nccl")
        for rank in range(min(context.workers, context.layout.tp * context.layout.pp, MOST_LISTED)):
            yield Bind("P2pNcclConnector", "", int(first_port) + rank, "kv_port", doubt=doubt)


def mooncake_bootstrap(context: Context, extra: Mapping[str, Any]) -> Iterator[Bind]:
    witness, variable = "connectors.mooncake-bootstrap", "VLLM_MOONCAKE_BOOTSTRAP_PORT"
    if context.witnessed(witness) is False or not _has_first_engine(context):
        return
    if extra.get("bootstrap_server_address") and context.witnessed("connectors.mooncake-shared-bootstrap") is not False:
        return
    doubt = say("vllm-ascend may replace this connector") if context.vendor == "ascend" else context.doubt(witness)
    if (port := context.env.get(variable, "8998").strip()).isdecimal():
        yield Bind(say("Mooncake's bootstrap server"), "", int(port), variable, doubt=doubt)


def connector_configs(config: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    """--kv-transfer-config, and each config that is nested in it."""
    if config.get("kv_connector"):
        yield config
    extra = config.get("kv_connector_extra_config")
    inner = extra.get("connectors") if isinstance(extra, dict) else None
    for each in inner if isinstance(inner, list) else ():
        if isinstance(each, dict):
            yield from connector_configs(each)


def ascend_handshakes(context: Context) -> Iterator[Bind]:
    """Each worker of vllm-ascend's prefill server listens at kv_port plus its rank among all engines."""
    if context.vendor != "ascend" or not context.flags.has("kv-transfer-config"):
        return
    for config in connector_configs(context.flags.mapping("kv-transfer-config")):
        if (config["kv_connector"], config.get("kv_role")) != ("MooncakeConnectorV1", "kv_producer"):
            continue
        layout, engines, first = context.layout, _engines_here(context.flags), str(config.get("kv_port", 14579))
        if engines is None or layout.ray or layout.nnodes > 1 or not first.isdecimal():
            continue
        each, doubt = layout.cards_in_all // layout.dp, context.doubt("servers.ascend-port-for-each-rank")
        if each != layout.tp or config.get("kv_connector_module_path"):
            doubt = doubt or say("this connector may number its ports otherwise")
        for offset in range(engines.start * each, engines.stop * each)[:MOST_LISTED]:
            yield Bind(say("Mooncake's handshake"), "", int(first) + offset, "kv_port", doubt=doubt)


def events(context: Context, front: FrontEnd | None) -> Iterator[Bind]:
    """Each engine publishes its KV events at the endpoint's port plus its rank, and binds only a wildcard."""
    flags = context.flags
    if not (front or flags.has("kv-events-config")) or (front and dynamo.role(front) == "decode"):
        return
    config, setting, doubt = flags.mapping("kv-events-config"), "--kv-events-config", None
    if front and not config and context.witnessed("servers.dynamo-publishes-events-by-default"):
        setting, doubt = "DYN_VLLM_KV_EVENT_PORT", say("Dynamo publishes them only for some workers")
        config = {"enable_kv_cache_events": True, "publisher": "zmq"}
        config["endpoint"] = f"tcp://*:{context.env.get(setting, '20080')}"
    wildcard = re.fullmatch(r"tcp://\*:([0-9]{1,5})", str(config.get("endpoint", "tcp://*:5557")))
    published = config.get("enable_kv_cache_events") is True and config.get("publisher", "zmq") == "zmq"
    if not (wildcard and published and int(wildcard[1]) and _has_first_engine(context)):
        return
    if front or "publisher" not in config:
        doubt = doubt or say("the publisher may be off")
    for rank in _engines_here(flags) or ():
        own_doubt = doubt or context.doubt("servers.vllm-binds-its-events")
        yield Bind(say("the KV events"), "", int(wildcard[1]) + rank, setting, doubt=own_doubt)
