"""An engine from outside, in one file: `mxpreflight --plugins examples/engine -- tinyserve serve --config FILE.json`.

The file is such as {"model": "/models/m", "cards": 2, "port": 7000, "max_length": 8192}.
"""

from collections.abc import Iterator
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.invocation import engines
from mxpreflight.launch.context import Context
from mxpreflight.launch.documents import load_json_file
from mxpreflight.launch.engine import Engine
from mxpreflight.launch.flags.plain import plain_flags
from mxpreflight.launch.layout import Layout, arithmetic
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.needs import Bind, Need
from mxpreflight.messages import say
from mxpreflight.trouble import Rejected
from mxpreflight.unworkable import Unworkable


def settings(context: Context) -> dict[str, Any]:
    path = context.flags.text("config")
    if path is None:
        raise Unknown("the launch names no --config")
    return context.settings(load_json_file, path, "--config")


def usable_settings(context: Context) -> dict[str, Any]:
    """launch.settings reports a file that the server would reject, and what depends on it is skipped."""
    try:
        return settings(context)
    except Rejected as error:
        raise Unworkable("launch.settings", error.trouble) from None


def layout(context: Context) -> Layout:
    cards = usable_settings(context).get("cards", 1)
    return Layout(
        tp=cards,
        pp=1,
        dp=1,
        nodes=1,
        node_rank=0,
        attention_tp=cards,
        weight_shards=cards,
        positions=tuple(range(cards)),
        arithmetic=arithmetic({"tp": cards}, cards, nodes=1),
        cards_in_all=cards,
    )


def model_use(context: Context) -> ModelUse:
    given = usable_settings(context)
    return ModelUse(
        named=given.get("model"),
        overrides={},
        length_flag="max_length",
        length=given.get("max_length"),
        longer_allowed=None,
        holds_one_request=False,
    )


def needs(context: Context) -> Iterator[Need]:
    yield Bind(
        purpose=say("the API server"), host="", port=settings(context).get("port", 7000), setting="port in --config"
    )


ENGINE = Engine(flags=plain_flags, layout=layout, model_use=model_use, needs=needs)

engines.register(engines.EngineKind(name="tinyserve", title="TinyServe", module=__name__, programs=("tinyserve",)))
