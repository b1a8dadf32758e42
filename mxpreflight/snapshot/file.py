"""The snapshot file: what the checks read on one machine."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any

from mxpreflight import __version__
from mxpreflight.errors import Unknown, UsageError
from mxpreflight.host import readers
from mxpreflight.host.readers import Reader
from mxpreflight.host.replay import Exchange
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request
from mxpreflight.snapshot import shapes

FORMAT, VERSION = "mxpreflight-snapshot", 1
SIZE_LIMIT = 64 << 20
MOST_VALUES = 1_000_000  # parsed, a value takes up to 30 times its size in the file
SMALL = 1 << 20  # up to this size, a file that is no snapshot is parsed to say what it is
REQUIRED = ("environment", "identity", "resource_limits", "working_directory")  # a run cannot begin without these


class Snapshot(NamedTuple):
    words: Sequence[str]
    request: Request
    exchanges: list[Exchange]
    crashed: Sequence[str] = ()  # the checks that raised when it was recorded, and so may again

    def answer(self, reader: str) -> Any:
        """The value of one of the REQUIRED readers."""
        return next(each["value"] for each in self.exchanges if each["ask"] == reader and "value" in each)

    def text(self) -> str:
        """JSON, with one answer on each line."""
        head: dict[str, Any] = {"format": FORMAT, "version": VERSION, "mxpreflight": __version__}
        head |= {"launch": list(self.words), "request": self.request._asdict()}
        if self.crashed:
            head["crashed"] = list(self.crashed)
        lines = [f" {json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items()]
        answers = ",\n  ".join(map(json.dumps, self.exchanges))
        return "{\n" + "".join(lines) + f' "answers": [\n  {answers}\n ]\n}}\n'


def load(path: str) -> Snapshot:
    document = _parse(path, _content(path))
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        if isinstance(document, dict) and "findings" in document:
            raise UsageError(say("{path} is a report, not a snapshot; `mxpreflight snapshot` writes one", path=path))
        raise _foreign(path)
    if type(version := document.get("version")) is int and version > VERSION:
        raise UsageError(
            say(
                "{path} is a snapshot of the newer format {version}; update mxpreflight to read it",
                path=path,
                version=version,
            )
        )
    if damage := _damage(document):
        raise UsageError(say("the snapshot {path} is damaged: {damage}", path=path, damage=damage))
    return Snapshot(
        words=document["launch"],
        request=_request(document["request"]),
        exchanges=document["answers"],
        crashed=document.get("crashed", ()),
    )


def _foreign(path: str) -> UsageError:
    return UsageError(say("{path} is not a snapshot; `mxpreflight snapshot` writes one", path=path))


def _content(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(SIZE_LIMIT + 1)
    except OSError as error:
        raise UsageError(say("cannot read the snapshot {path}: {error}", path=path, error=error.strerror)) from None
    if len(content) > SIZE_LIMIT:
        raise UsageError(
            say("{path} is larger than the {most} MiB that a snapshot may be", path=path, most=SIZE_LIMIT >> 20)
        )
    if len(content) > SMALL and not any(FORMAT.encode(coding) in content for coding in ("utf-8", "utf-16-le")):
        raise _foreign(path)
    if sum(map(content.count, b",[{")) > MOST_VALUES:
        raise UsageError(
            say(
                "{path} has more than the {most:,} commas and brackets that a snapshot may have",
                path=path,
                most=MOST_VALUES,
            )
        )
    return content


def _parse(path: str, content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        raise UsageError(
            say(
                "{path} is not a snapshot, or is cut short: it is not valid JSON at line {line}",
                path=path,
                line=error.lineno,
            )
        ) from None
    except (ValueError, RecursionError):
        raise UsageError(say("{path} is not a snapshot, or is cut short: it is not valid JSON", path=path)) from None


def _request(stored: dict[str, Any]) -> Request:
    """A field that the file lacks has its default, and one that this release lacks is passed over."""
    fields = {name: value for name, value in stored.items() if name in Request._fields}
    return Request(**{name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()})  # type: ignore[arg-type]


def _damage(document: dict[str, Any]) -> str | None:
    head = {"version": int, "launch": [str], "answers": list, "crashed": [str]}
    if not shapes.fits({"crashed": []} | document, head) or document["version"] != VERSION:
        return say("its version, launch or answers are missing")
    request, fields = document.get("request"), Request.__annotations__
    if not isinstance(request, dict) or not shapes.fits(request, {name: fields.get(name, Any) for name in request}):
        return say("its request is not valid")
    known = readers.registered()
    for number, exchange in enumerate(document["answers"], 1):
        if not _well_formed(exchange, known):
            return say("answer {number} is not valid", number=number)
    lacking = set(REQUIRED) - {exchange["ask"] for exchange in document["answers"] if "value" in exchange}
    return say("it lacks the answer for {lacking}", lacking=min(lacking)) if lacking else None


def _well_formed(exchange: Any, known: dict[str, Reader]) -> bool:
    question = {"ask": str, "of": list, "with": dict, "turn": int}
    if not isinstance(exchange, dict) or not shapes.fits({"with": {}, "turn": 0} | exchange, question):
        return False
    reader = known.get(exchange["ask"])  # otherwise a plugin's, or a later release's
    if reader and not shapes.fits_question(exchange["of"], reader):
        return False
    if "errno" in exchange:
        return shapes.fits({"path": None} | exchange, {"errno": int | None, "error": str, "path": str | int | None})
    if "unknown" in exchange:
        return isinstance(exchange["unknown"], str)
    return "value" in exchange and (not reader or shapes.fits(exchange["value"], shapes.of_answer(reader)))


@contextlib.contextmanager
def replaying(path: str) -> Iterator[None]:
    """What goes wrong outside the checks while a snapshot answers is put down to the snapshot."""
    try:
        yield
    except (
        Unknown,
        OSError,
        RecursionError,
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        ArithmeticError,
    ) as error:
        problem = say("the snapshot {path} is damaged, or holds too little: {reason}", path=path, reason=error)
        raise UsageError(problem) from None
