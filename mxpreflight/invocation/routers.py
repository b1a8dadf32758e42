"""The ways to spell a router."""

import re
from collections.abc import Sequence

from mxpreflight.invocation.process import base_name
from mxpreflight.invocation.servers import without_python
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class RouterKind(NamedTuple):
    title: str
    started_as: str  # a pattern for its module, or for the name of its program or script
    port: int
    host: str = ""
    metrics_port: int | None = None
    prefix: str = ""  # of its flags for host and port
    variables: str = ""  # how the names of the variables for those begin
    doubt: str | None = None  # why the default port may be another


KINDS = (
    RouterKind(
        say("SGLang's router"),
        r"sglang_router\.launch_router|sglang-router|sgl-model-gateway|smg|amg",
        port=30000,
        metrics_port=29000,
    ),
    RouterKind(
        say("vLLM's router"),
        r"vllm_router\.launch_router|vllm-router",
        port=30000,
        host="127.0.0.1",
        doubt=say("the production stack has a router of the same name"),
    ),
    RouterKind(say("Dynamo's front end"), r"dynamo\.frontend", port=8000, prefix="http-", variables="DYN_HTTP_"),
    RouterKind(
        say("the proxy"),
        r"(toy_proxy_server|disagg_proxy_server\w*|disagg_proxy_demo|(epd_)?load_balance_proxy_\w+)\.py",
        port=8000,
        host="localhost",
        doubt=say("this copy of the script may have other defaults"),
    ),
)


def router_in(argv: Sequence[str]) -> tuple[RouterKind, Sequence[str]] | None:
    """The router that these words start, if they start one, and its arguments."""
    words = without_python(argv)
    if not words or {"-h", "--help", "--version", "-V"} & set(words) or list(words[1:2]) == ["server"]:
        return None
    kind = next((each for each in KINDS if re.fullmatch(each.started_as, base_name(words[0]))), None)
    return (kind, words[1:]) if kind else None
