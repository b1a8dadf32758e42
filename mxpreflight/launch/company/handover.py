"""A server's side of a KV cache that passes from prefill to decode."""

import importlib
from types import ModuleType

from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.invocation import Invocation
from mxpreflight.launch.company.terms import OTHER_WEIGHTS, Handover, Term
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.weights import Weights
from mxpreflight.launch.needs import Needs
from mxpreflight.launch.placement import Placement
from mxpreflight.messages import say, size

CACHE_ALIASES = {"bf16": "auto", "bfloat16": "auto", "float16": "auto", "fp8": "fp8_e4m3"}


def _engines_part(facts: Facts) -> ModuleType | None:
    kind = facts.get(Invocation).kind
    return importlib.import_module(kind.company) if kind and kind.company else None


@fact
def handover(facts: Facts, needs: Needs, context: Context, layout: Layout | None) -> Handover:
    part = _engines_part(facts) if needs.features & {"connector", "prefill", "decode"} else None
    found: Handover | None = part.handover(context) if part else None
    if found is None:
        raise Skip(say("the server hands no cache to another"))
    if layout and layout.node_rank and layout.nnodes > 1:
        raise Skip(say("the launch's first node speaks for it"))
    terms = {
        name: term._replace(given=context.flags.has(term.setting[2:])) if term.setting.startswith("--") else term
        for name, term in found.terms.items()
    }
    return found._replace(terms={**_model_terms(facts), **terms})


def sharing_doubt(facts: Facts) -> str | None:
    """Why the engine may take less than its share of a card, or give it back."""
    part, context = _engines_part(facts), facts.find(Context)
    if not (part and context):
        return say("mxpreflight does not know how this engine shares a card")
    found: str | None = part.sharing_doubt(context)
    return found


def _model_terms(facts: Facts) -> dict[str, Term]:
    model, weights = facts.find(Model), facts.find(Weights)
    whole = weights is not None and weights.size > 0 and not weights.troubles
    return {
        "model": Term(say("the model"), _shape(model) if model else None),
        "weights": Term(
            say("the size of the weights"),
            size(weights.size) if weights and whole else None,
            doubt=OTHER_WEIGHTS,
        ),
    }


def _shape(model: Model) -> str | None:
    layers = model.whole("num_hidden_layers")
    if not (layers and model.heads):
        return None
    if latent := model.whole("kv_lora_rank"):
        return say("{layers} layers x {latent} latent", layers=layers, latent=latent)
    head_size = model.whole("head_dim") or (model.whole("hidden_size") or 0) // model.heads
    return say("{layers} layers x {heads} heads x {size}", layers=layers, heads=model.kv_heads, size=head_size)


def dtype(context: Context) -> str | None:
    """What `--dtype` comes to. None where the engine chooses by rules of its own."""
    if context.dtype != "auto":
        return context.dtype
    model, placement = context.facts.find(Model), context.facts.find(Placement)
    lacks_bfloat16 = placement and any(card.capability and card.capability < (8, 0) for card in placement.cards)
    stored = model and (model.config.get("dtype") or model.config.get("torch_dtype"))
    return str(stored) if stored in ("bfloat16", "float16") and not lacks_bfloat16 else None


def cache_dtype(context: Context) -> str | None:
    """What `--kv-cache-dtype` comes to. None where the checkpoint or the model's family may decide."""
    given = context.flags.text("kv-cache-dtype", "auto")
    model = context.facts.find(Model)
    if (
        given == "auto"
        and model
        and (model.whole("index_topk") or "kv_" in str(model.config.get("quantization_config")))
    ):
        return None
    return CACHE_ALIASES.get(given, given)


def cache_dtype_doubt(context: Context) -> str | None:
    model = context.facts.find(Model)
    if context.flags.has("kv-cache-dtype") or (model and not model.mla and not context.flags.has("quantization")):
        return None
    return say("the model may bring a cache type of its own")


def page_doubt(context: Context) -> str | None:
    """Why the engine may put another page size in place of the one that is asked for."""
    model = context.facts.find(Model)
    if model is None:
        return say("some models get a page size of their own, and this one was not read")
    return say("the engine may choose the page size for this model") if model.mla or model.hybrid else None
