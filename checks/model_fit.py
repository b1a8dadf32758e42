"""Whether the weights and one request fit on the launch's cards."""

from typing import Any

from mxpreflight.api import GIB, Finding, Findings, Layout, Model, Rules, Skip, Unknown, check, ok, say
from mxpreflight.api.provisional import Budget, ModelUse, Weights

from .model import FROM_COMMAND
from .resizing import RESIZED, resized

WORKING_MEMORY = 2 * GIB  # activations and graphs; an estimate, so it only ever warns

_SHARE = "{usable:size} that {flag} {share:g} allows of {total:size}"
_REQUEST = "one request of {tokens} tokens needs {request:size} of KV cache on each card, and "
_FIXES = RESIZED | {"": "Use more cards, or cards with more memory"}
_FIT = say("{weights:size} of weights fit in {usable:size} a card")
_FIT_WITH_A_REQUEST = say(
    "{weights:size} of weights and {request:size} for one request of {tokens} tokens fit in {usable:size} a card"
)

rules = Rules("model.fit")
TOO_LARGE = rules.fail(
    "weights-too-large",
    {
        "": "the weights take {weights:size} on each card, more than the " + _SHARE,
        "draft": "the weights, with the draft's, take {weights:size} on each card, more than the " + _SHARE,
    },
    fix=_FIXES,
    ground="sum",
)
TOO_LONG = rules.fail(
    "request-too-long",
    {
        "": _REQUEST + "the weights leave {left:size} of the " + _SHARE,
        "fixed": _REQUEST + "the cache is fixed at {left:size}",
    },
    fix=RESIZED | {"": "Shorten {length_flag}, or use more cards"},
    ground="sum",
)
LITTLE_LEFT = rules.warn(
    "little-left", "the weights leave {left:size} of the " + _SHARE + ", which may be too little", fix=_FIXES
)


@check(
    "model.fit", after=("gpu.count", "gpu.memory", "model.heads", "model.length"), rests_on=(*FROM_COMMAND, "processes")
)
def fit(model: Model, weights: Weights, use: ModelUse, layout: Layout, budget: Budget) -> Findings:
    """The weights fit in the engine's share of each card, and for vLLM so does one request of the maximum length.

    It fails only on a lower bound: draft layers and towers are left out, and of the cache only the layers that keep
    every token count. A close estimate warns.
    """
    if budget.weights is None:
        if any(shard.kind for shard in weights.shards):
            raise Skip(say("follows from model.shards"))
        raise Unknown(
            say("the launch keeps an unknown part of the weights off the cards, so their fit was not examined")
        )
    if budget.crowded_out:
        raise Skip(say("the weights would fit on free cards; see gpu.memory"))
    if budget.weights > budget.usable:
        yield _weights_too_large(layout, budget)
        return
    tokens = _tokens(model, use)
    request = tokens * (budget.token or 0)
    if request and request > _room_for_cache(budget):
        yield _request_too_long(use, layout, budget, tokens)
    elif _room_for_cache(budget) < 0:
        yield LITTLE_LEFT(**_share(budget), **resized(layout), left=budget.cache)
    else:
        template = _FIT_WITH_A_REQUEST if request else _FIT
        sizes = {"weights": budget.weights, "request": request, "usable": budget.usable}
        yield ok(say(template, tokens=tokens, **sizes))


def _tokens(model: Model, use: ModelUse) -> int:
    """Those of the one request that the cache must hold; 0 where none has to fit."""
    if not use.holds_one_request:
        return 0
    if use.length:
        return max(0, use.length)
    lengths = model.lengths()
    return lengths[0] if lengths else 0


def _room_for_cache(budget: Budget) -> int:
    fixed = budget.rule.kv_bytes
    return (budget.cache or 0) - WORKING_MEMORY if fixed is None else fixed


def _share(budget: Budget) -> dict[str, Any]:
    return {"usable": budget.usable, "flag": budget.rule.flag, "share": budget.rule.fraction, "total": budget.total}


def _weights_too_large(layout: Layout, budget: Budget) -> Finding:
    doubt = None
    if budget.least_weights <= budget.usable:
        doubt = say("the engine may leave a part of them unloaded")
    elif budget.least_weights <= budget.most:
        doubt = say("the engine may take more of the card than that")
    values = _share(budget) | resized(layout)
    return TOO_LARGE(**values, case="draft" if budget.with_draft else "", weights=budget.weights, doubt=doubt)


def _request_too_long(use: ModelUse, layout: Layout, budget: Budget, tokens: int) -> Finding:
    token, fixed = budget.token or 1, budget.rule.kv_bytes
    request = tokens * token
    left = (budget.cache or 0) if fixed is None else fixed
    at_most = budget.most - budget.least_weights if fixed is None else fixed
    return TOO_LONG(
        **_share(budget),
        **resized(layout),
        length_flag=use.length_flag,
        case="" if fixed is None else "fixed",
        tokens=tokens,
        request=request,
        left=left,
        doubt=budget.token_doubt if request > at_most else say("activations and graphs may leave just enough"),
    )
