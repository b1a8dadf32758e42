"""Finding reports in text: one, several in a row, or many mixed line by line behind the labels of `srun` or `clush`."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from mxpreflight.messages import say
from mxpreflight.reports.report import SCHEMA_VERSION

Document = dict[str, Any]
LABEL = r" *(?:([\w.@-]{1,253}):|\[pod/([\w.-]{1,253})/[\w.-]{1,253}\])(?: |$)"  # the second is `kubectl logs --prefix`


class Unusable(Exception):
    """Text that is not a node's report. The message is a predicate, whose subject is the source."""


class Garbled(Unusable):
    """JSON that goes wrong in the middle, as when several nodes print into one stream."""


class NotOfANode(Unusable):
    """A report of ours, but of a log or of a whole set."""


def by_label(text: str) -> dict[str, str]:
    """What was printed behind each label. Text without labels is all under the empty one."""
    if text.startswith("{") or not re.search(rf"^{LABEL}\{{", text, re.MULTILINE):
        return {"": text}
    label, lines = re.compile(LABEL), defaultdict(list)
    for line in text.split("\n"):
        if match := label.match(line):
            lines[match[1] or match[2]].append(line[match.end() :])
    # Tools label their own remarks too, as in `srun: error:`. A node's label looks like one that has a report.
    shapes = {name: re.sub(r"\d+", "0", name) for name in lines}
    of_nodes = {shapes[name] for name, said in lines.items() if any(line.startswith("{") for line in said)}
    return {name: "\n".join(said) for name, said in lines.items() if shapes[name] in of_nodes}


def documents(text: str) -> Iterator[Document]:
    """Each report in the text. Whole lines of something else between them, such as a login banner, are passed over."""
    decoder, position = json.JSONDecoder(), 0
    start = re.compile(r"""[ \t]*(?:(?P<json>\{|\[\s*\{)|(?P<fragment>"\w+": |[}\]],?\s*$)|.*\n?)""", re.MULTILINE)
    while position < len(text) and (match := start.match(text, position)):
        if match["fragment"]:
            raise _damaged(text, position)
        if not match["json"]:
            position = match.end()
            continue
        try:
            value, position = decoder.raw_decode(text, match.start("json"))
        except json.JSONDecodeError as error:
            raise _damaged(text, error.pos) from None
        except (RecursionError, ValueError):
            raise Unusable(say("holds JSON that is nested too deeply, or a number too long to read")) from None
        yield from map(_checked, value if isinstance(value, list) else [value])


def _damaged(text: str, position: int) -> Unusable:
    if "\n" not in text[position:].rstrip():
        return Unusable(say("is damaged: its JSON breaks off or goes wrong on the last line"))
    line = text.count("\n", 0, position) + 1
    return Garbled(say("is damaged: invalid JSON on line {line}", line=line))


def _checked(value: Any) -> Document:
    version = value.get("schema_version") if isinstance(value, dict) else None
    if type(version) is int and version > SCHEMA_VERSION:
        raise Unusable(
            say(
                "has schema {theirs}, but this mxpreflight reads schema {ours}; upgrade it",
                theirs=version,
                ours=SCHEMA_VERSION,
            )
        )
    if version != SCHEMA_VERSION or "findings" not in value:
        raise Unusable(say("is JSON, but not a report; make one with `mxpreflight --format json`"))
    if value.get("command", "check") not in ("check", "exec"):
        raise NotOfANode(say("is a report of `{command}`, not of one node", command=str(value["command"])[:20]))
    document: Document = value
    return document
