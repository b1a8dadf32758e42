"""How vLLM is asked to validate a launch."""

from mxpreflight.errors import Skip
from mxpreflight.invocation import Invocation
from mxpreflight.launch.dry_run import DryRun
from mxpreflight.messages import say


def dry_run(invocation: Invocation) -> DryRun:
    if "--omni" in invocation.arguments:
        raise Skip(say("--omni hands the launch to vLLM-Omni, which has no dry run"))
    return DryRun(
        script="dry_vllm",
        program_module="vllm.entrypoints.cli.main",
        variables=("VLLM_",),
        env={"VLLM_NO_USAGE_STATS": "1"},
    )
