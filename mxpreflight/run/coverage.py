"""How much of a launch was examined."""

from collections.abc import Iterator, Mapping, Sequence

from mxpreflight.findings import Finding
from mxpreflight.invocation import Invocation, engines
from mxpreflight.messages import say
from mxpreflight.reports.report import Coverage

# The checks without whose verdict each part of a launch was not examined, and what is said then.
PARTS = (
    (("gpu.count", "gpu.memory"), say("the cards were not examined ({check}: {why})")),
    (("model.files", "model.shards"), say("the model was not examined ({check}: {why})")),
    (("launch.program", "launch.flags", "launch.arguments"), say("the software was not examined ({check}: {why})")),
)
# The checks that read the installation's lists. One that does not apply leaves no gap.
LISTS = ("model.type", "model.architecture", "model.tokenizer-class", "model.quantization-method", "launch.names")
UNLISTED = say("the installed software was not held against the launch ({check}: {why})")
# Those that read the rest of the model. Here too, only what could not be read is a gap.
MODEL_PARTS = (
    *("model.tokenizer", "model.processor", "model.template", "model.code", "model.quantization", "model.shapes"),
    *("model.adapters", "model.draft"),
)
PART_UNREAD = say("a part of the model was not examined ({check}: {why})")


def of(invocation: Invocation, said: Mapping[str, Sequence[Finding]]) -> Coverage:
    if not invocation.words:
        return Coverage("machine", say("no launch is named"))
    if not invocation.engine:
        return Coverage(
            "machine",
            next(iter(invocation.notes), say("the command starts no {titles} server", titles=engines.titles())),
        )
    gap = next(_gaps(invocation, said), None)
    return Coverage("partial", gap) if gap else Coverage("launch", say("its cards, model and software were examined"))


def _gaps(invocation: Invocation, said: Mapping[str, Sequence[Finding]]) -> Iterator[str]:
    for ids, sentence in PARTS:
        for id in ids:
            if id not in said:
                yield say(sentence, check=id, why=say("left out by --only or --ignore"))
                break
            if any(finding.status == "fail" or finding.doubt for finding in said[id]):
                break  # it was examined as far as the server would get
            if unseen := _unseen(said[id]):
                yield say(sentence, check=id, why=unseen.message)
                break
    for optional, sentence in ((LISTS, UNLISTED), (MODEL_PARTS, PART_UNREAD)):
        for id in optional:
            if unread := next((finding for finding in said.get(id, ()) if finding.status == "unknown"), None):
                yield say(sentence, check=id, why=unread.message)
    if "arguments" in invocation.doubts:
        yield invocation.doubts["arguments"]
    yield from invocation.notes


def _unseen(findings: Sequence[Finding]) -> Finding | None:
    if all(finding.status == "skip" for finding in findings):
        return next(iter(findings), None)
    return next((finding for finding in findings if finding.status == "unknown"), None)
