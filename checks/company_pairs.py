"""Prefill and decode servers. `compare` holds nodes to the same rules."""

from mxpreflight.api import (
    Change,
    Company,
    Containers,
    Finding,
    Findings,
    Rules,
    Skip,
    Trouble,
    check,
    listed,
    ok,
    say,
    unknown,
)

_DIFFERS = {
    "": "{setting} is {ours} for prefill on {prefill}, but {theirs} for decode on {decode}",
    "no-roles": "{setting} is {ours} on {prefill}, but {theirs} on {decode}, so neither can use the other's cache",
}
_ALIGN = {
    "": "Give {prefill} and {decode} the same {setting}",
    "multiple": "Make {setting} on {decode} a multiple of {wanted}, or give both the same",
    "multiple-or-divisor": "Choose sizes of which one divides the other, or give both the same {setting}",
    "at-most": "Make {setting} on {decode} no larger than {wanted}",
}
_ONE_MODEL = "Give {prefill} and {decode} the same model"

rules = Rules("launch.pair", "cluster.pair")
rules.fail("model", _DIFFERS, fix=_ONE_MODEL, ground="measured")
rules.fail("model-name", _DIFFERS, fix=_ONE_MODEL + ", under the same path", ground="source")
rules.warn("weights", _DIFFERS, fix=_ONE_MODEL)
rules.fail("release", _DIFFERS, fix="Run the same image on {prefill} and {decode}", ground="source")
rules.fail("transport", _DIFFERS, fix="Give {prefill} and {decode} the same connector or backend", ground="source")
rules.fail("dtype", _DIFFERS, fix=_ALIGN, ground="source")
rules.fail("cache-dtype", _DIFFERS, fix=_ALIGN, ground="source")
rules.fail("page-size", _DIFFERS, fix=_ALIGN, ground="source")
rules.fail("parallel", _DIFFERS, fix=_ALIGN, ground="source")
rules.warn(
    "declared",
    "tp is {ours} for prefill on {prefill}, but {decode} is told that it is {theirs}",
    fix="Set {setting} to {ours} in the kv_connector_extra_config of {decode}",
)


@check("launch.pair")
def pair(company: Company, containers: Containers | None) -> Findings:
    """Prefill and decode servers that run at once can use one another's cache.

    They must match in the model, the transport, the data types and the page size. Their tp may differ as far as the
    connector allows. A difference that the engine does not compare itself warns, as does one between servers that
    neither a setting nor a router calls prefill and decode.
    """
    pairings = [*company.pairings(), *(containers.pairings() if containers else ())]
    if not pairings:
        raise Skip(say("the command runs no prefill and decode servers at once"))
    found = [
        _with_changes(trouble, [server for server in company.servers if server.name in each.decode.names])
        for each in pairings
        for trouble in each.named(lambda names: listed(names, 3))
    ]
    yield from dict.fromkeys(found)
    if found:
        return
    names = listed(dict.fromkeys(name for each in pairings for name in (*each.prefill.names, *each.decode.names)), 4)
    if all({"model", "model-name"} & set(each.compared) for each in pairings):
        yield ok(say("{names} match as prefill and decode", names=names))
    else:
        yield unknown(say("the models of {names} are not known, so they were not compared", names=names))


def _with_changes(trouble: Trouble, decoders: list[Company.Member]) -> Finding:
    """Decode takes prefill's value, where one flag sets it."""
    setting, wanted = trouble.values["setting"], trouble.values.get("wanted")
    changes = [Change(setting, str(wanted), server=each.position) for each in decoders if setting.startswith("--")]
    return rules.finding(trouble.but(changes=changes))
