"""How much the launch's KV cache will hold."""

from mxpreflight.api import Findings, Layout, Model, Placement, Skip, check, ok, say
from mxpreflight.api.provisional import Budget, ModelUse


@check("model.capacity", after=("gpu.count", "gpu.memory", "model.heads", "model.length", "model.fit"))
def capacity(
    model: Model | None, layout: Layout | None, use: ModelUse | None, budget: Budget | None, placement: Placement | None
) -> Findings:
    """The size of the KV cache in tokens, and how many requests of the launch's maximum length it holds.

    It is a range unless the launch fixes the cache's size, because the engine measures its own working memory as it
    starts. It never warns or fails: `model.fit` judges whether one request fits.
    """
    if not (model and layout and use and budget):  # the checks that judge them say why
        raise Skip(say("no launch with its model and cards was examined"))
    if placement and not layout.ray and len(placement.cards) < layout.workers:
        raise Skip(say("the launch has too few cards; see gpu.count"))
    if model.heads and not use.pads_heads and not model.divides(layout.attention_tp):
        raise Skip(say("the model cannot be split as the launch asks; see model.heads"))
    held = budget.capacity
    if held is None:
        raise Skip(_why_not_counted(model, budget))
    tokens, requests = f"{held.tokens.likely:,}", str(held.requests.most)
    if not held.tokens.exact:
        tokens = f"{_short(held.tokens.least)}-{_short(held.tokens.most)}"
    if not held.requests.exact:
        requests = f"{held.requests.least}-{held.requests.most}"
    holds = say(
        "{tokens} tokens, {requests} {most:choose request|requests} of {length}",
        tokens=tokens,
        requests=requests,
        most=held.requests.most,
        length=held.length,
    )
    if layout.dp > 1:
        yield ok(say("{caches} KV caches, each {holds}", caches=layout.dp, holds=holds))
    else:
        yield ok(say("KV cache: {holds}", holds=holds))


def _why_not_counted(model: Model, budget: Budget) -> str:
    rule = budget.rule.cache
    if budget.weights is None:
        return say("the weights on each card are not known; see model.fit")
    if rule.element is None:
        return say("mxpreflight does not know the size of this launch's --kv-cache-dtype")
    if budget.kv is None:
        kind = model.model_type or say("not stated")
        return say("mxpreflight cannot count the KV cache of this model (model_type {kind})", kind=kind)
    return rule.unread or say("the launch's maximum length, or how it spreads a request over cards, is not known")


def _short(tokens: int) -> str:
    """To three digits, so that the finding fits on a line of the table."""
    rounded = float(f"{tokens:.3g}")
    if rounded >= 1e6:
        return f"{rounded / 1e6:g}M"
    return f"{rounded / 1e3:g}k" if rounded >= 1e3 else str(tokens)
