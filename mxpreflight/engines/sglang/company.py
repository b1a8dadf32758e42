"""How an SGLang server gets on with others: what it wants of a partner, and how it shares a card."""

from mxpreflight.engines.sglang.front_ends import in_dynamo
from mxpreflight.errors import if_known
from mxpreflight.launch.company.handover import cache_dtype, cache_dtype_doubt, dtype, page_doubt
from mxpreflight.launch.company.terms import UNCHECKED, Handover, Term
from mxpreflight.launch.context import Context
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say

# With each of these, SGLang may put another page size in place, or allow two.
SET_THE_PAGE = (
    "attention-backend",
    "prefill-attention-backend",
    "decode-attention-backend",
    "enable-hisparse",
    "dllm-algorithm",
    "dcp-size",
)
BLACKWELL = (10, 0)  # its default attention backend has page sizes of its own


def sharing_doubt(context: Context) -> str | None:
    if context.flags.has("enable-memory-saver"):
        return say("with --enable-memory-saver it may give memory back")
    return None


def handover(context: Context) -> Handover | None:
    flags = context.flags
    role = flags.text("disaggregation-mode", "")
    backend = if_known(lambda: flags.text("disaggregation-transfer-backend", "mooncake"))
    if role not in ("prefill", "decode") or backend == "fake":
        return None
    cache_doubt = context.doubt("servers.sglang-compares-cache-types") or cache_dtype_doubt(context)
    return Handover(
        role=role,
        transports=(backend.removesuffix("_tcp"),) if backend else (),
        terms={
            "model-name": Term(say("the model"), if_known(lambda: flags.text("model-path")), UNCHECKED),
            "dtype": Term("--dtype", if_known(lambda: dtype(context)), UNCHECKED),
            "cache-dtype": Term("--kv-cache-dtype", if_known(lambda: cache_dtype(context)), cache_doubt),
            "page-size": _page_size(context),
        },
        address=_address(context),
        bootstrap=if_known(lambda: flags.integer("disaggregation-bootstrap-port", 8998)),
    )


def _page_size(context: Context) -> Term:
    doubt = _page_doubt(context)
    usual = 128 if context.vendor == "ascend" else 1
    size = if_known(lambda: context.flags.integer("page-size", None if doubt else usual))
    if not context.flags.has("page-size"):
        doubt = doubt or say("this build may have another default")
    return Term("--page-size", size, doubt or context.doubt("servers.sglang-compares-page-sizes"))


def _page_doubt(context: Context) -> str | None:
    if flag := next(filter(context.flags.has, SET_THE_PAGE), None):
        return say("--{flag} may change the page size", flag=flag)
    placement = context.facts.find(Placement)
    if placement and any((card.capability or (0, 0)) >= BLACKWELL for card in placement.cards):
        return say("SGLang may choose the page size for these cards")
    return page_doubt(context)


def _address(context: Context) -> Term:
    """What Dynamo makes of the default is not known."""
    host = if_known(lambda: context.flags.text("host", None if in_dynamo(context) else "127.0.0.1"))
    return Term("--host", host, context.doubt("servers.sglang-bootstraps-at-its-host"))
