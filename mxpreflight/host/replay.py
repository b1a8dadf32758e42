"""The record of what a host was asked, and a host that answers from it. That one runs and reads nothing.

A live host tells questions apart by all their arguments. A record must also serve launches with another environment,
and must not hold that environment. So it keeps a keyword argument only where one topic got different answers, and then
only the part in which the askings differed. A replay takes the asking that is nearest.
"""

import errno
import json
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from mxpreflight.host import Answer, Host, readers
from mxpreflight.host.readers import Question
from mxpreflight.messages import say

Exchange = dict[str, Any]  # {"ask": reader, "of": [...], "with": {...}, "turn": n, **answer}
QUESTION_FIELDS = ("ask", "of", "with", "turn")


def exchanges(host: Host) -> list[Exchange]:
    """Everything that a host has been asked, with its answers: by topic, and within one in the order of asking."""
    topics: dict[str, list[tuple[Question, Answer]]] = {}
    for question, answer in host._asked():
        topics.setdefault(question.topic, []).append((question, answer))
    return [exchange for topic in sorted(topics) for exchange in _of_one_topic(topics[topic])]


def _of_one_topic(askings: Sequence[tuple[Question, Answer]]) -> list[Exchange]:
    first, first_answer = askings[0]
    head = {"ask": first.name, "of": json.loads(json.dumps(first.of))}
    if first.turn:
        head["turn"] = first.turn
    if all(answer == first_answer for _, answer in askings):
        return [head | first_answer]
    manners = [_flat_manner(question) for question, _ in askings]
    names = sorted({name for manner in manners for name in manner})
    telling = [name for name in names if any(manner.get(name) != manners[0].get(name) for manner in manners)]
    return [
        head | {"with": {name: manner.get(name) for name in telling}} | answer
        for manner, (_, answer) in zip(manners, askings, strict=True)
    ]


def _flat_manner(question: Question) -> dict[str, Any]:
    """`env={"CARD": "0"}` gives `{"env.CARD": "0"}`."""
    flat: dict[str, Any] = {}
    for name, value in json.loads(question.manner).items():
        if isinstance(value, dict):
            flat |= {f"{name}.{key}": item for key, item in value.items()}
        else:
            flat[name] = value
    return flat


class Replay(Host):
    def __init__(self, recorded: Iterable[Exchange]) -> None:
        super().__init__()
        self._recorded: dict[str, list[Exchange]] = {}
        self._served: set[int] = set()
        self._choosing = threading.Lock()
        for exchange in recorded:
            question = Question(exchange["ask"], exchange["of"], {}, exchange.get("turn", 0))
            self._recorded.setdefault(question.topic, []).append(exchange)

    def _answer(self, reader: Callable[..., Any], question: Question) -> Answer:
        candidates = self._recorded.get(question.topic) or self._under_bare_name(question)
        if candidates:
            exchange = self._nearest(candidates, _flat_manner(question))
            return {name: value for name, value in exchange.items() if name not in QUESTION_FIELDS}
        path = question.of[0] if question.of and isinstance(question.of[0], str) else None
        if path and self._absent(path):
            if question.name in ("kind", "names", "executable"):
                return {"value": {"kind": None, "names": [], "executable": False}[question.name]}
            if question.name == "read":
                return {"errno": errno.ENOENT, "error": os.strerror(errno.ENOENT), "path": path}
        if path:
            return {"unknown": say("the snapshot does not hold `{name}` of {path}", name=question.name, path=path)}
        return {"unknown": say("the snapshot does not hold `{name}`", name=question.name)}

    def _under_bare_name(self, question: Question) -> list[Exchange] | None:
        """The first release stored a plugin's function without its module."""
        module, _, bare = question.name.rpartition(".")
        if not module or bare in readers.registered():
            return None
        return self._recorded.get(question._replace(name=bare).topic)

    def _nearest(self, candidates: Sequence[Exchange], manner: Mapping[str, Any]) -> Exchange:
        """Where that is a tie, as between values that were masked, the earliest that has not been served."""

        def distance(exchange: Exchange) -> tuple[int, bool]:
            differences = sum(manner.get(name) != value for name, value in exchange.get("with", {}).items())
            return differences, id(exchange) in self._served

        with self._choosing:
            nearest = min(candidates, key=distance)
            self._served.add(id(nearest))
        return nearest

    def _absent(self, path: str) -> bool:
        """Whether a recorded listing shows that there is no such path."""
        while path.startswith("/") and ".." not in path and path.strip("/"):
            path, name = os.path.split(os.path.normpath(path))
            for listing in self._recorded.get(Question("names", [path], {}).topic, ()):
                if "value" in listing and name not in listing["value"]:
                    return True
        return False
