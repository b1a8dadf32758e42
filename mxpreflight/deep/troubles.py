"""The words for what a probe finds by itself. Stored snapshots hold the codes, so they never change."""

from collections.abc import Mapping
from typing import Any

from mxpreflight.messages import fill, say

TROUBLES = {
    "wrong-sum": say("the sum is wrong"),
    "wrong-product": say("the product differs from the processor's"),
    "wrong-data": say("the data that arrived differs"),
    "no-answer": say("no answer in {seconds:g} s"),
    "returned": say("{call} returned {status}"),
    "refused": say("{call} returned {status} ({reason})"),
    "mlock-failed": say("mlock failed ({reason})"),
    "no-plugin": say("NIXL has no {backend} plugin"),
    "transfer-ended": say("the transfer ended in the state {state}"),
    "unlisted": say("pyverbs does not list {device}"),
    "incomplete": say("the write did not complete in {seconds:g} s"),
    "bad-completion": say("the write completed with status {status} ({reason})"),
    "no-cuda": say("torch finds no CUDA device"),
    "no-operators": say("it loaded no operators at all, not even its fallback, which needs numba"),
    "import-raises": say("importing {module} raises {reason}"),
}


def in_words(record: Mapping[str, Any]) -> str:
    """A code that only a later release knows stands as it is."""
    code = record["trouble"]
    return fill(TROUBLES[code], record) if code in TROUBLES else str(code)
