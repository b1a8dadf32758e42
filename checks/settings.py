"""The settings of connectors and caches."""

from mxpreflight.api import Findings, Invocation, Rules, Skip, Trouble, Unknown, check, ok, say
from mxpreflight.api.provisional import Needs

from . import settings_connectors, settings_lmcache, settings_mooncake, settings_sglang  # noqa: F401

rules = Rules("launch.settings")
rules.unknown("unread", "{reason}")
rules.skip("unused", "{reason}")
rules.fail(
    "path-absent",
    "{setting} names {path}, which does not exist",
    fix="Correct the path, or mount it there",
    ground="measured",
)
rules.fail(
    "file-unopened",
    "{setting} names {path!r}, which cannot be opened: {error}",
    fix="Correct the path, or mount the file there",
    ground="measured",
)
rules.fail(
    "file-not-a-map",
    "{path} does not map keys to values",
    fix="Write each setting as `key: value`, with the space",
    ground="measured",
)


@check("launch.settings", after=("launch.flags",), rests_on=("arguments",))
def settings(needs: Needs, invocation: Invocation) -> Findings:
    """The settings of connectors and caches are valid and complete.

    That covers vLLM's KV connectors, LMCache's file and variables with its P2P settings, HiCache and Mooncake's store.
    A failure is in doubt where the command may change the variables, files or packages that it rests on.
    """
    if not needs.launched:
        raise Skip(say("no launch is named"))
    shared = [trouble for trouble in needs.troubles if trouble.values.get("shared")]
    yield from rules.findings(_doubted(trouble, invocation) for trouble in needs.troubles if trouble not in shared)
    if shared:
        raise Unknown(shared[0].values["reason"])  # the runner says it once for all the checks that it stops
    if not needs.troubles:
        used = sorted(needs.features - {"connector", "multi-node", "ray", "dp-attention"})
        yield ok(
            say("the settings for {used:join , } are complete", used=used)
            if used
            else say("no cache or connector is used")
        )


def _doubted(trouble: Trouble, invocation: Invocation) -> Trouble:
    if trouble.doubt or any(trouble.code == rule.name for rule in settings_connectors.OF_THE_FLAGS_ALONE):
        return trouble
    doubts = invocation.doubts
    return trouble.but(doubt=doubts.get("environment") or doubts.get("files") or doubts.get("packages"))
