"""The other models that a launch loads, which are its adapters and its draft, and the hub that they come from."""

from mxpreflight.api import Change, Findings, ModelParts, Rules, check, ok, say

from .model_tokenizer import FROM_ANYWHERE

adapter_rules = Rules("model.adapters")
adapter_rules.fail(
    "unnamed",
    "--lora-modules takes NAME=PATH without a comma, or a JSON object with a name and a path, and not {item!r}",
    fix={
        "": "Give each adapter as a word of its own: `a=/path/a b=/path/b`",
        "name": "Write it as adapter={item:shell}",
    },
    ground="source",
)
adapter_rules.fail(
    "not-enabled",
    "--lora-modules names adapters, but LoRA is not enabled",
    fix="Add --enable-lora",
    changes=[Change("--enable-lora", "")],
    ground="source",
)
adapter_rules.fail(
    "no-config",
    {
        "": "{folder} holds no adapter_config.json",
        "model": "{folder} holds no adapter_config.json: it is a whole model",
        "file": "{folder} is a file, and not an adapter's folder",
    },
    fix={
        "": "Name the folder in which PEFT saved the adapter",
        "inner": "Name the adapter's own folder, such as {inner}",
    },
    ground="source",
)
adapter_rules.fail(
    "not-lora",
    "{path} lacks {keys:list}, so it is not the config of a LoRA adapter",
    fix="Use the adapter_config.json that PEFT saved. Merge any other kind of adapter into the model",
    ground="source",
)
_MERGE = "Merge the adapter into the model, with PEFT's merge_and_unload, and serve that"
adapter_rules.fail(
    "unsupported", "{path} sets {keys:list}, which the engine does not support", fix=_MERGE, ground="source"
)
adapter_rules.fail(
    "rank",
    "the adapter in {folder} has rank {rank}, above the --max-lora-rank of {most}",
    fix={"": "Use `--max-lora-rank {enough}`", "merge": _MERGE},
    changes=[Change("--max-lora-rank", "{enough}")],
    ground="source",
)
adapter_rules.fail(
    "no-weights",
    "{folder} holds no adapter_model.safetensors, and no other weights that the engine loads",
    fix="Copy the adapter's weights into {folder}",
    ground="source",
)
adapter_rules.warn(
    "other-base",
    "the adapter in {folder} was trained for a hidden size of {theirs}, and the model's is {ours}",
    fix="Serve the base model that its adapter_config.json names",
)
adapter_rules.unknown("unread", "{reason}")
adapter_rules.skip("unexamined", "{reason}")


@check("model.adapters", after=("launch.arguments",), rests_on=FROM_ANYWHERE)
def adapters(parts: ModelParts) -> Findings:
    """Each LoRA adapter that the launch names is there and whole, and within --max-lora-rank.

    The engine finds out only after it has loaded the model's weights.
    """
    yield from adapter_rules.findings(parts.troubles("adapters")) or [
        ok(say("each adapter is whole, and fits the launch"))
    ]


draft_rules = Rules("model.draft")
draft_rules.fail(
    "no-model",
    "speculation by {method} needs a draft model, and the launch names none",
    fix="Name the draft's folder with {setting}",
    ground="source",
)
draft_rules.fail(
    "no-count",
    "--speculative-config lacks num_speculative_tokens, and the draft does not give that number",
    fix='Add `"num_speculative_tokens":3` to --speculative-config',
    changes=[Change("--speculative-config.num_speculative_tokens", "3")],
    ground="source",
)
draft_rules.warn(
    "no-layers",
    "the launch speculates by MTP, but this {model_type} model has no MTP layers",
    fix="Name an EAGLE draft, use the method ngram, or remove --speculative-config",
)
draft_rules.fail(
    "ranks",
    "draft_tensor_parallel_size is {ranks}, but can only be 1 or the model's {tp}",
    fix="Remove draft_tensor_parallel_size from --speculative-config",
    changes=[Change("--speculative-config.draft_tensor_parallel_size", None)],
    ground="source",
)
draft_rules.fail(
    "vocabulary",
    "the draft has a vocabulary of {theirs} tokens, and the model one of {ours}",
    fix="Use a draft with the model's own vocab_size, or an EAGLE draft that was trained for it",
    ground="source",
)
draft_rules.fail(
    "whole-model",
    "this release cannot speculate with a whole model as its draft",
    fix='Use vLLM 0.15 or later or, if the draft is an EAGLE head, add `"method":"eagle"` or `"method":"eagle3"`',
    ground="source",
)
draft_rules.warn(
    "unused",
    "--speculative-draft-model-path is ignored without --speculative-algorithm",
    fix="Add the algorithm that the draft was trained for, such as `--speculative-algorithm EAGLE3`",
)


@check("model.draft", after=("launch.arguments",), rests_on=FROM_ANYWHERE)
def draft(parts: ModelParts) -> Findings:
    """Speculative decoding has the draft that its method needs, and the draft's config and shards are whole."""
    yield from draft_rules.findings(parts.troubles("draft")) or [ok(say("speculative decoding has what it needs"))]


hub_rules = Rules("model.hub")
_TOKEN = "set HF_TOKEN to the token of an account that may read it"
hub_rules.fail(
    "not-found",
    {
        "": "{hub} has no public repository {hub_id}, and the launch has no token",
        "token": "{hub} has no repository {hub_id} that the launch's token may read",
        "modelscope": "{hub} has no public repository {hub_id}",
    },
    fix="Correct the name or, if the repository is private, give the launch the token of an account that may read it",
    ground="measured",
)
hub_rules.fail(
    "gated",
    {
        "": "{hub_id} is gated, and the launch has no token",
        "token": "{hub_id} is gated, and the launch's token has not been granted access",
    },
    fix="Accept its terms on the hub, and " + _TOKEN,
    ground="measured",
)
hub_rules.fail(
    "no-revision",
    "{hub} has no revision {revision} of {hub_id}",
    fix="Name a branch, a tag or a commit that the repository has",
    ground="measured",
)
hub_rules.warn(
    "unreachable",
    "{hub_id} is in no cache, and {hub} cannot be reached: {error}",
    fix="Download the model elsewhere and mount it, or set HTTPS_PROXY, or set HF_ENDPOINT to a mirror",
)
hub_rules.unknown("unread", "{reason}")


@check("model.hub", deep=True, rests_on=FROM_ANYWHERE)
def hub(parts: ModelParts) -> Findings:
    """The launch's own hub has each model that no cache holds, and lets the launch read it.

    It is asked once for each, with the launch's token and proxy. Nothing is downloaded, and offline nothing is asked.
    """
    yield from hub_rules.findings(parts.troubles("hub")) or [ok(say("the hub has what the launch will download"))]
