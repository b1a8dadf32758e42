"""The model's folder and shards, and whether the model suits the launch."""

from typing import Any, Final

from mxpreflight.api import (
    Change,
    Finding,
    Findings,
    Invocation,
    Layout,
    Model,
    Rules,
    Skip,
    Unknown,
    check,
    ok,
    say,
)
from mxpreflight.api.provisional import ModelFolder, ModelUse, Weights

from .resizing import CHANGING, RESIZED, resized

FROM_COMMAND: Final = ("files", "arguments")

place_rules = Rules("model.files", "model.tokenizer", "model.adapters", "model.draft")
file_rules = Rules("model.files", "model.draft")
FILL_THE_CACHE = "Run `{download}` where the hub can be reached, with this cache mounted"
_MOUNT_IT = "Mount or download the whole model there"
place_rules.fail(
    "absent",
    {"": "the model path {path} does not exist", "flag": "{setting} names {path}, which does not exist"},
    fix={"": "Correct the path, or mount the model's folder there", "case": "Write it as {meant}"},
    ground="measured",
)
file_rules.fail("empty", "{path} is empty", fix=_MOUNT_IT, ground="measured")
file_rules.fail(
    "no-config",
    {
        "": "{path} holds no config.json",
        "cache": "{path} holds no config.json: it is a cache's folder, with the model under snapshots",
        "adapter": "{path} holds no config.json: it is an adapter, which needs its base model",
    },
    fix={"": _MOUNT_IT, "inner": "Name the model's own folder, such as {inner}", "hub": FILL_THE_CACHE},
    ground="source",
)
file_rules.fail(
    "config-unopened",
    "{path} cannot be opened: {error}",
    fix="Let this user read the model, and mount the folder that any links in it point into",
    ground="measured",
)
file_rules.fail(
    "config-not-object",
    "{path} is not a JSON object",
    fix="Correct config.json, or download it again",
    ground="measured",
)
place_rules.fail(
    "not-cached",
    {
        "": "{named} is no folder here, {cache} does not hold it, and {variable} forbids a download",
        "revision": "{cache} does not hold the revision {revision} of {named}, and {variable} forbids a download",
        "ref": "{ref} holds more than the commit, such as a line end, so with {variable} set {named} is not found",
    },
    fix={
        "": "Name a local folder, or mount the cache that holds it, or fill this one with `{download}`",
        "elsewhere": "Run `export HF_HUB_CACHE={other:shell}`, since that cache holds it",
        "snapshot": "Name the folder of a cached revision, such as {snapshot}, or run `{download}`",
        "ref": "Run `printf %s {commit:shell} > {ref:shell}`",
    },
    changes={"elsewhere": [Change("HF_HUB_CACHE", "{other}")]},
    ground="source",
)


@check("model.files", rests_on=FROM_COMMAND)
def folder(found: ModelFolder, invocation: Invocation) -> Findings:
    """The model's path exists and holds a valid config.json, or is a GGUF file.

    A hub id is looked for in the Hugging Face or ModelScope cache, and is not fetched. What the cache lacks fails only
    where downloads are switched off.
    """
    if found.trouble and found.place.hub_id:  # its cache, and being offline, are set by variables
        doubt = found.trouble.doubt or invocation.doubts.get("environment")
        yield file_rules.finding(found.trouble.but(doubt=doubt))
    elif found.trouble:
        yield file_rules.finding(found.trouble)
    elif found.place.hub_id:
        yield ok(say("{hub_id} is cached in {folder}", hub_id=found.place.hub_id, folder=found.path))
    else:
        yield ok(found.place.paths[0] if found.gguf else found.path)


shard_rules = Rules("model.shards", "model.draft")
_SHARDS = "in {folder}, {names:list 4} "
_DOWNLOAD = "Download {names:choose it|them} again"
shard_rules.fail(
    "missing",
    {
        "": _SHARDS + "{names:choose is|are} missing",
        "interrupted": _SHARDS + "{names:choose is|are} missing, after a download that did not finish",
    },
    fix={"": _DOWNLOAD, "hub": FILL_THE_CACHE},
    ground="measured",
)
shard_rules.fail(
    "unopened",
    {
        "": _SHARDS + "{names:choose is|are} not readable",
        "link": _SHARDS + "{names:choose is a link to a file that is|are links to files that are} not here",
    },
    fix="Let this user read the model, and mount the folder that its links point into",
    ground="measured",
)
shard_rules.fail(
    "lfs-pointer",
    _SHARDS + "{names:choose is a Git LFS pointer|are Git LFS pointers}",
    fix="Run `git -C {folder:shell} lfs pull`",
    ground="measured",
)
shard_rules.fail(
    "cut-short",
    {
        "": _SHARDS + "{names:choose is|are} cut short",
        "sizes": _SHARDS + "is cut short ({size} of {whole_size} bytes)",
        "empty": _SHARDS + "{names:choose is|are} empty",
        "header": _SHARDS + "{names:choose is cut short inside its header|are cut short inside their headers}",
    },
    fix=_DOWNLOAD,
    ground="measured",
)
shard_rules.fail(
    "not-safetensors",
    {
        "": _SHARDS + "{names:choose is not a safetensors file|are not safetensors files}",
        "gguf": _SHARDS + "{names:choose is not a GGUF file|are not GGUF files}",
        "html": _SHARDS + "{names:choose is an HTML page|are HTML pages}",
        "zeros": _SHARDS + "{names:choose starts|start} with zeros",
        "header": _SHARDS + "{names:choose has a header that is|have headers that are} not valid",
        "too-long": _SHARDS + "{names:choose is longer than its header says|are longer than their headers say}",
    },
    fix=_DOWNLOAD,
    ground="measured",
)
shard_rules.fail("bad-index", _SHARDS + "is not a valid index", fix=_DOWNLOAD, ground="measured")
shard_rules.unknown("unread", "{reason}")


@check("model.shards", rests_on=FROM_COMMAND)
def shards(weights: Weights) -> Findings:
    """Every shard that the index names is there, and as long as its header says.

    That finds interrupted downloads, Git LFS pointers and saved error pages. Data of the right length but the wrong
    content shows only in a checksum, which is not computed.
    """
    yield from shard_rules.findings(weights.troubles)
    if not weights.troubles:
        total = sum(shard.size or 0 for shard in weights.shards)
        yield ok(say("{shards:plural shard} whole, {total:size}", shards=len(weights.shards), total=total))


head_rules = Rules("model.heads")
_OTHER_SIZES = RESIZED | {"": "Use a tensor-parallel size that the heads divide by, such as {usable:list}"}
ATTENTION_HEADS = head_rules.fail(
    "attention",
    "the model's {heads} attention heads cannot be split over {ranks} ranks",
    fix=_OTHER_SIZES,
    ground="source",
)
KV_HEADS = head_rules.fail(
    "kv", "the model's {heads} KV heads cannot be split over {ranks} ranks", fix=_OTHER_SIZES, ground="source"
)
DECODE_RANKS = head_rules.fail(
    "decode-ranks",
    "-dcp {decode_ranks} does not suit {heads} KV heads on {ranks:plural rank}",
    fix="Set --decode-context-parallel-size to {best}",
    ground="source",
)
MOST_SUGGESTED_RANKS = 64


def _undivided(model: Model, layout: Layout, attention_heads: int) -> Finding:
    ranks = layout.attention_tp
    groups = layout.tp // ranks
    dividing = [n * groups for n in range(1, min(attention_heads, MOST_SUGGESTED_RANKS) + 1) if model.divides(n)]
    usable = [tp for tp in dividing if tp < layout.tp][-1:] + [tp for tp in dividing if tp > layout.tp][:1]
    if attention_heads % ranks:
        return ATTENTION_HEADS(heads=attention_heads, ranks=ranks, usable=usable, **resized(layout))
    return KV_HEADS(heads=model.kv_heads, ranks=ranks, usable=usable, **resized(layout))


def _unsuited_decode_ranks(model: Model, ranks: int, use: ModelUse) -> Finding | None:
    if model.mla or not (model.heads and model.kv_heads):
        return None
    use.require("decode_ranks")
    if use.decode_ranks <= use.decode_step:
        return None
    sharing_a_kv_head, queries_of_a_kv_head = max(1, ranks // model.kv_heads), model.heads // model.kv_heads
    usable = [n * use.decode_step for n in range(1, sharing_a_kv_head + 1) if queries_of_a_kv_head % n == 0]
    if use.decode_ranks in usable:
        return None
    best = max((count for count in usable if count < use.decode_ranks), default=usable[0])
    changes = [Change("--decode-context-parallel-size", str(best))]
    return DECODE_RANKS(decode_ranks=use.decode_ranks, heads=model.kv_heads, ranks=ranks, best=best, changes=changes)


@check("model.heads", rests_on=FROM_COMMAND)
def heads(model: Model, layout: Layout, use: ModelUse) -> Findings:
    """The tensor-parallel size divides the attention heads, and it and the KV heads divide one another.

    Without MLA, vLLM's decode context parallelism must also divide the query heads of each KV head, and be at most the
    ranks that share one.
    """
    if not model.heads:
        raise Unknown(say("config.json gives no num_attention_heads"))
    if use.pads_heads:
        raise Skip(say("the engine pads the heads until they divide"))
    ranks = layout.attention_tp
    if not model.divides(ranks):
        use.require("pads_heads")
        yield _undivided(model, layout, model.heads)
        return
    divided = say("{heads} heads divide over {ranks:plural rank}", heads=model.heads, ranks=ranks)
    yield _unsuited_decode_ranks(model, ranks, use) or ok(divided)


TOO_LONG = Rules("model.length").fail(
    "above-maximum",
    {
        "": "{flag} {length} is above the model's maximum of {longest}",
        "scaled": "{flag} {length} is above the maximum of {longest}, which this engine keeps under RoPE scaling",
    },
    fix=CHANGING
    | {
        "": "Set {flag} to {longest} or less, or configure RoPE scaling as the model's card describes",
        "scaled": "Run `export {variable}=1`, since the scaling covers that length, or set {flag} to {longest} or less",
    },
    ground="source",
)


@check("model.length", rests_on=(*FROM_COMMAND, "environment"))
def length(model: Model, use: ModelUse, found: ModelFolder, layout: Layout | None) -> Findings:
    """The context length that the launch asks for is within the maximum that its engine derives from config.json.

    YaRN does not raise that maximum in vLLM from 0.30, nor in SGLang where it names the original length.
    """
    use.require("length")
    if not use.length or use.length < 0:
        raise Skip(say("the launch sets no length that the engine would refuse"))
    longest = model.longest(use.length_rule)
    if longest and use.length <= longest:
        yield ok(say("{length} of {longest} tokens", length=use.length, longest=longest))
        return
    use.require("longer_allowed")
    if not use.longer_allowed:
        raise Skip(say("the launch sets no length that the engine would refuse"))
    if not longest:
        raise Unknown(say("config.json does not state the model's maximum length in a form that mxpreflight knows"))
    scaled = model.scaling_covers(use.length)
    yield TOO_LONG(
        **_within(use, longest, layout, scaled),
        case="scaled" if scaled else "",
        doubt=say("the engine may take the length from params.json") if found.two_formats else None,
        flag=use.length_flag,
        length=use.length,
        longest=longest,
        variable=use.longer_allowed,
    )


def _within(use: ModelUse, longest: int, layout: Layout | None, scaled: bool) -> dict[str, Any]:
    """The remedy. The maximum may itself be more than the cards hold."""
    if scaled:
        return {"remedy": "scaled", "changes": [Change(use.longer_allowed or "", "1")]}
    shortest = Change(use.length_flag, str(longest))
    if layout and layout.resized().changes not in ((), (shortest,)):
        return resized(layout)
    return {"changes": [shortest]}
