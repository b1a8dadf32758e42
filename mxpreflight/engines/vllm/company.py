"""How a vLLM server gets on with others: what its connector wants of a partner, and how it shares a card."""

from collections.abc import Iterator

from mxpreflight.data import Tables
from mxpreflight.engines.vllm import dynamo, ports
from mxpreflight.engines.vllm.connectors import ROLES
from mxpreflight.engines.vllm.offloading import EXTRA, Config
from mxpreflight.errors import if_known
from mxpreflight.facts.packages import Packages
from mxpreflight.invocation import Invocation
from mxpreflight.launch.company.handover import cache_dtype, cache_dtype_doubt, dtype, page_doubt
from mxpreflight.launch.company.terms import UNCHECKED, Handover, Term
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.front_ends import front_end
from mxpreflight.launch.flags.reader import installed_version
from mxpreflight.launch.model.config import Model
from mxpreflight.messages import say

DIRECT = {"nixl", "mooncake", "p2p-nccl"}  # families that serve no other purpose than a partner
HASH = "servers.nixl-compares-a-hash"
LARGEST_KERNEL_BLOCK = 64  # an attention backend may split a larger block, and the connector then uses its parts
GIVE_BACK = ("enable-sleep-mode", "num-gpu-blocks-override", "kv-cache-memory-bytes")
GENERATIVE = ("ForCausalLM", "ForConditionalGeneration")


def sharing_doubt(context: Context) -> str | None:
    if flag := next(filter(context.flags.has, GIVE_BACK), None):
        return say("with --{flag} it may hold less than its share", flag=flag)
    model = context.facts.find(Model)
    if model is None or not any(name.endswith(GENERATIVE) for name in model.architectures):
        return say("a model that keeps no cache takes less than its share")
    return None


def handover(context: Context) -> Handover | None:
    configs = list(ports.connector_configs(context.flags.mapping("kv-transfer-config")))
    rows = context.facts.get(Tables).rows("connectors")
    families = {row["name"]: row.get("like") or row["name"] for row in rows}
    names = [str(config.get("kv_connector")) for config in configs]
    transports = {families.get(name, name): config for name, config in zip(names, configs, strict=True)}
    transports.pop("multi", None)
    front = front_end(context.facts.get(Invocation))
    sides = {ROLES.get(str(config.get("kv_role"))) for config in configs} - {None}
    role = (dynamo.role(front) if front else "") or (str(sides.pop()) if len(sides) == 1 else "")
    if not transports or not (role or DIRECT & transports.keys()):
        return None
    nixl = transports.get("nixl")
    terms = _nixl_terms(context, nixl) if nixl else _usual_terms(context, UNCHECKED)
    if config := next((each for each in configs if each.get("kv_connector") == "MooncakeConnectorV1"), None):
        terms |= _ascend_terms(context, config, role)
    own = all(name in families for name in names) and transports.keys() <= DIRECT
    return Handover(
        role=role,
        transports=tuple(transports),
        terms=terms,
        transport_doubt=None if own else say("this connector may speak another's protocol, or serve as a store"),
        address=_address(context, nixl=bool(nixl), in_dynamo=bool(front)) if DIRECT & transports.keys() else None,
    )


def _usual_terms(context: Context, doubt: str | None) -> dict[str, Term]:
    return {
        "model-name": Term(
            say("the model"), if_known(lambda: context.flags.text("model")), doubt or _name_doubt(context)
        ),
        "dtype": Term("--dtype", if_known(lambda: dtype(context)), doubt),
        "cache-dtype": Term(
            "--kv-cache-dtype", if_known(lambda: cache_dtype(context)), doubt or cache_dtype_doubt(context)
        ),
        "page-size": Term("--block-size", if_known(lambda: _block_size(context)), UNCHECKED),
    }


def _name_doubt(context: Context) -> str | None:
    is_path = (if_known(lambda: context.flags.text("model")) or "").startswith("/")
    return None if is_path else say("vLLM may resolve both names to one folder")


def _block_size(context: Context) -> int | None:
    usual = 128 if context.vendor == "ascend" else 16
    return context.flags.integer("block-size", None if page_doubt(context) else usual)


def _extra(config: Config) -> Config:
    extra = config.get(EXTRA)
    return extra if isinstance(extra, dict) else {}


def _nixl_terms(context: Context, config: Config) -> dict[str, Term]:
    enforced = _extra(config).get("enforce_handshake_compat", True)
    doubt = context.doubt(HASH) if enforced else say("enforce_handshake_compat is off")
    terms = _usual_terms(context, doubt)
    terms["release"] = Term(say("vLLM's release"), _release(context), doubt)
    terms["page-size"] = _nixl_block(context, terms["page-size"])
    tp = if_known(lambda: context.layout.tp)
    if context.witnessed("servers.nixl-decode-is-no-narrower"):
        terms["parallel"] = Term("tp", tp, relation="multiple")
    else:
        terms["parallel"] = Term("tp", tp, context.doubt("servers.nixl-sizes-divide"), "multiple-or-divisor")
    return terms


def _release(context: Context) -> str | None:
    """Without a local part, which the distribution's version may have and `vllm.__version__` may lack."""
    return installed_version("vllm", context.facts.find(Packages)).partition("+")[0] or None


def _nixl_block(context: Context, block: Term) -> Term:
    doubt = page_doubt(context)
    is_plain = context.flags.has("block-size") and isinstance(block.value, int) and block.value <= LARGEST_KERNEL_BLOCK
    if not is_plain or context.vendor == "ascend":
        doubt = doubt or say("the attention backend may choose another block size")
    if context.witnessed("servers.nixl-blocks-are-equal"):
        return block._replace(doubt=doubt)
    return block._replace(doubt=doubt or context.doubt("servers.nixl-blocks-divide"), relation="multiple")


def _ascend_terms(context: Context, config: Config, role: str) -> dict[str, Term]:
    """vllm-ascend's connector is told the sizes of both sides, and judges those."""
    sizes = dict(_declared_sizes(config))
    tp = if_known(lambda: context.layout.tp)
    doubt = context.doubt("servers.ascend-decode-is-no-wider")
    if sizes.get(role) != tp:
        doubt = doubt or say("the connector judges the sizes in its extra config")
    told = sizes.get("prefill") if role == "decode" else tp
    return {
        "parallel": Term("tp", tp, doubt, "at-most"),
        "declared": Term("prefill.tp_size", told, say("some releases learn it from each request")),
    }


def _declared_sizes(config: Config) -> Iterator[tuple[str, int]]:
    for side in ("prefill", "decode"):
        sizes = _extra(config).get(side)
        if isinstance(sizes, dict) and isinstance(sizes.get("tp_size"), int):
            yield side, sizes["tp_size"]


def _address(context: Context, *, nixl: bool, in_dynamo: bool) -> Term:
    variable = ports.SIDE_CHANNEL_HOST if nixl else "VLLM_HOST_IP"
    usual = "localhost" if nixl and not in_dynamo else None
    doubt = context.facts.get(Invocation).doubts.get("environment")
    if nixl:
        doubt = doubt or context.doubt("servers.nixl-names-its-side-channel")
    else:
        doubt = doubt or say("the connector may name another address")
    if if_known(lambda: context.layout.ray) is not False:
        doubt = doubt or say("Ray's workers may be given another address")
    return Term(variable, if_known(lambda: context.env.get(variable, usual)), doubt)
