"""The prefill and decode servers in a node's report."""

from collections.abc import Iterator, Mapping
from typing import Any

from mxpreflight.launch.company.terms import OTHER_WEIGHTS, Handover, Term
from mxpreflight.messages import say, size
from mxpreflight.records import NamedTuple

ROLES = ("prefill", "decode")
OLDER = say("a report is from an older mxpreflight, which did not record the model's shape")


class Side(NamedTuple):
    server: str  # its name within the node's command; empty where it is the only one
    engine: str
    handover: Handover
    complete: bool  # every argument was seen


def sides_of(facts: Mapping[str, Any]) -> Iterator[Side]:
    """Raises TypeError, KeyError or ValueError for a damaged report."""
    for launch in facts.get("servers") or [facts.get("launch") or {}]:
        handover = Handover.from_document(launch["handover"]) if "handover" in launch else _from_features(launch)
        if handover is None:
            continue
        if facts.get("model_files") and not facts.get("servers"):  # in a report of any age
            sizes = facts["model_files"].values()
            weights = Term(say("the size of the weights"), size(sum(sizes)) if all(sizes) else None, OTHER_WEIGHTS)
            handover = handover._replace(terms={**handover.terms, "weights": weights})
        complete = bool(launch.get("settings_complete", True))
        yield Side(str(launch.get("name", "")), str(launch["engine"]), handover, complete)


def _from_features(launch: Mapping[str, Any]) -> Handover | None:
    roles = [role for role in ROLES if role in launch.get("features", ())]
    if len(roles) != 1 or (launch.get("node_rank") and launch.get("nnodes", 2) > 1):
        return None
    model = Term(say("the model"), str(launch["model"]) if launch.get("model") else None, OLDER)
    return Handover(role=roles[0], transports=(), terms={"model-name": model})
