"""What the front ends make of an SGLang launch (dynamo/sglang/args.py, sglang_router/launch_server.py)."""

from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.flags.front_ends import FrontEnd
from mxpreflight.messages import say

ROUTER = "sglang_router.launch_server"
DYNAMO = "dynamo.sglang"
OTHER_WORKERS = (
    "multimodal-processor",
    "multimodal-encode-worker",
    "image-diffusion-worker",
    "video-generation-worker",
)


def in_dynamo(context: Context) -> bool:
    return context.facts.get(Invocation).entry == DYNAMO


def for_engine(invocation: Invocation, front: FrontEnd) -> Invocation:
    front.require_engine(*OTHER_WORKERS)
    words = tuple(_without_overridden(front.rest)) if front.module == ROUTER else front.rest
    doubts = dict(invocation.doubts)
    if "config-key" in front.own:
        raise Unknown(
            say("Dynamo takes the launch's flags from one section of --config, which mxpreflight does not read")
        )
    if "disagg-config" in front.own:
        doubts.setdefault("arguments", say("Dynamo takes more flags from the file of --disagg-config"))
    return invocation._replace(arguments=words, doubts=doubts)


def _without_overridden(words: tuple[str, ...]) -> Iterator[str]:
    """The router starts --dp-size whole servers from card 0 on, each with a size of 1."""
    for before, word in zip(("", *words), words, strict=False):
        if word.partition("=")[0] not in ("--base-gpu-id", "--enable-dp-attention") and before != "--base-gpu-id":
            yield word
