"""Why a failure of a described container may not come about after all."""

import re

from mxpreflight.facts import Facts
from mxpreflight.facts.container import Container
from mxpreflight.facts.limits import Limits
from mxpreflight.facts.memory import Memory
from mxpreflight.findings import Finding
from mxpreflight.invocation import Invocation
from mxpreflight.invocation.containers import images
from mxpreflight.launch.layout import Layout
from mxpreflight.messages import say
from mxpreflight.run.registry import Check

# These fail on variables that the description sets, which an image cannot override. Any other check that rests on the
# environment may fail for want of a variable.
ON_GIVEN_VARIABLES = ("gpu.", "memory.pinned", "env.values", "network.interfaces")
ON_THE_WORDS_ALONE = ("model.heads", "launch.parallel", "launch.arguments")
FOR_WANT_OF_A_VARIABLE = (
    "launch.settings.mooncake-config-unnamed",
    "launch.settings.mooncake-master-unnamed",
    "launch.settings.lmcache-server-unnamed",
    "launch.command.unset-variable",
)
CACHE_VARIABLES = {"HF_HOME", "HF_HUB_CACHE", "MODELSCOPE_CACHE"}


def doubt(finding: Finding, check: Check, facts: Facts) -> str | None:
    container = facts.get(Container)
    image = images.recognise(container.image)
    if container.doubt and check.id not in ON_THE_WORDS_ALONE:
        return container.doubt
    if check.id.startswith("gpu.") and container.cards_doubt:
        return container.cards_doubt
    if check.id in ("gpu.count", "gpu.requested") and (spread := _may_spread(facts)):
        return spread
    if container.replaces and "processes" in check.rests_on and not _is_own_limit(check, facts):
        return say("the container that it replaces may hold some of that until then")
    if check.id == "rdma.memlock" and "memlock" in facts.get(Limits).assumed:
        return say("the runtime's default for memlock may be higher")
    if check.id == "rdma.gid" and container.network != "host":
        return say("the container's own network may have a RoCE interface")
    if image and image.official:
        return None
    if finding.rule == "model.files.not-cached" and not CACHE_VARIABLES & container.env.keys():
        return say("the image may keep its cache elsewhere")
    may_lack_one = (
        "environment" in check.rests_on or check.id == "known.issues" or finding.rule in FOR_WANT_OF_A_VARIABLE
    )
    if may_lack_one and not check.id.startswith(ON_GIVEN_VARIABLES):
        return say("the image may set variables of its own")
    return None


def _may_spread(facts: Facts) -> str | None:
    """Some releases turn to Ray where the cards are too few, and a script may have started its cluster."""
    invocation, layout = facts.get(Invocation), facts.find(Layout)
    words = " ".join([*invocation.words, *(word for step in invocation.steps for word in step.argv)])
    is_large = invocation.place and layout and layout.nodes == 1 and (layout.pp > 1 or layout.cards_in_all > 8)
    if is_large or "RAY_ADDRESS" in invocation.env or re.search(r"(?<![a-z])ray(?![a-z])", words):
        return say("a Ray cluster may take the other workers")
    return None


def _is_own_limit(check: Check, facts: Facts) -> bool:
    """The limit binds, whatever is running now."""
    memory = facts.find(Memory) if check.id == "memory.pinned" else None
    return memory is not None and memory.headroom < memory.available
