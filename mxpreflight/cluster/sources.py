"""Reading the reports that `compare` is given."""

import os
from collections.abc import Iterator, Sequence

from mxpreflight.cluster import rules
from mxpreflight.cluster.documents import Garbled, NotOfANode, Unusable, by_label, documents
from mxpreflight.cluster.names import told_apart
from mxpreflight.cluster.node import Node, absence, read_node
from mxpreflight.errors import UsageError
from mxpreflight.host import streams
from mxpreflight.messages import say
from mxpreflight.text import MIB

MOST_BYTES = 128 * MIB  # in one file or stream: some 7,000 reports
SUFFIXES = (".json", ".json.gz", ".jsonl")


def read_nodes(operands: Sequence[str]) -> list[Node]:
    """The nodes in files, folders and standard input, each under a name of its own."""
    found: list[tuple[Node, str]] = []
    for path, in_folder in _files(operands).items():
        try:
            found += _nodes(path)
        except Unusable as error:
            if not (in_folder and isinstance(error, NotOfANode)):  # such as the last comparison's --output
                raise _refusal(path, error) from None
    if not found:
        raise UsageError(say("there is no report of a node here; make one with `mxpreflight --format json`"))
    names = told_apart([node.name for node, _ in found], [origin for _, origin in found])
    return [node._replace(name=name) for (node, _), name in zip(found, names, strict=True)]


def _refusal(path: str, error: Unusable) -> UsageError:
    problem = say("{source} {predicate}", source=streams.name_of(path), predicate=error)
    if isinstance(error, Garbled):
        return UsageError(say("{problem}; if nodes printed at once, use `srun --label`", problem=problem))
    return UsageError(problem)


def _files(operands: Sequence[str]) -> dict[str, bool]:
    """Each file once, and whether it was only found in a folder."""
    files: dict[str, bool] = {}
    for operand in operands:
        if operand == "-" or not os.path.isdir(operand):
            files[operand.removeprefix("./") if operand != "./-" else operand] = False
            continue
        try:
            names = sorted(entry.name for entry in os.scandir(operand) if not entry.is_dir() and _is_report(entry.name))
        except OSError as error:
            raise UsageError(say("cannot read {path}: {reason}", path=operand, reason=error.strerror)) from None
        if not names:
            raise UsageError(say("the folder {path} holds no .json file", path=operand))
        folder = os.path.join(operand, "").removeprefix("./")
        files = dict.fromkeys((folder + name for name in names), True) | files
    return files


def _is_report(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not name.startswith(".")


def _text(path: str) -> str:
    content = bytearray()
    try:
        for block in streams.blocks(path):
            content += block
            if len(content) > MOST_BYTES:
                raise Unusable(
                    say("is larger than the {most:size} that `compare` reads from one source", most=MOST_BYTES)
                )
    except streams.CutShort:
        raise Unusable(say("is a gzip file that breaks off")) from None
    return content.decode("utf-8-sig", errors="replace")


def _nodes(path: str) -> Iterator[tuple[Node, str]]:
    """Each node, with where it came from."""
    stem = "" if path == "-" else os.path.basename(path).removesuffix(".gz").rsplit(".", 1)[0]
    for label, text in by_label(_text(path)).items():
        name = None if label.isdecimal() else label  # srun's labels are task numbers
        try:
            nodes = [read_node(document, name) for document in documents(text)]
        except Unusable as error:
            if not label:
                raise
            raise type(error)(say("(behind the label {label}) {predicate}", label=label, predicate=error)) from None
        if not nodes and label:
            last = text.strip().rpartition("\n")[2][:300]
            nodes = [read_node(absence(name or f"task{label}", rules.NO_REPORT(case="said", said=last)))]
        if not text.strip() and not nodes:
            raise Unusable(say("is empty; make a report with `mxpreflight --format json`"))
        if not nodes:
            raise Unusable(say("holds no report; make one with `mxpreflight --format json`"))
        yield from ((node, label or stem) for node in nodes)
