"""Python's tracebacks, told apart where several processes write at once, and joined where one led to another."""

import collections
import re
from collections.abc import Iterable, Iterator

from mxpreflight.logs import lines
from mxpreflight.logs.matcher import PROMPT, TRACEBACK, is_minor
from mxpreflight.records import NamedTuple

HEADER = TRACEBACK.decode()
SHOWN_LINES = 10
MESSAGE_LINES = 12  # below an exception, in which a library may give its own reason
LONGEST = 1000  # lines of one process, after which a traceback is taken to be cut off
MOST_OPEN = 256

PROCESS = re.compile(r"(?<=pid=)\d+|\[rank\d+\]|^\[pod/\S+\]|^[\w.-]+ +\|")
END_OF_TAGS = re.compile(r'Traceback|Error|File "')
FRAME = re.compile(r'  File "[^"]+", line \d+')
# Where the frames give the margin, any class's name will do. Elsewhere it must sound like an exception's.
AT_MARGIN = re.compile(r"(?:[a-z_]\w*\.)*[A-Z][a-z]\w*[A-Z]\w+(?:\(\w+\))?: .*|(?:[a-z_]\w*\.)+[A-Z]\w+(?:: .*|$)")
RAISED = re.compile(
    r"(?<![^\s\]:)])(?<!raise )(?<!except )(?=[A-Za-z_])[\w.]{0,100}(?:Error|Exception|Interrupt|Exit|Iteration)"
    r"(?:: +\S.*|:?$)"
)
LINK = re.compile(r"During handling of the above exception|The above exception was the direct cause")
# What Python, asyncio and the web servers print of an exception that does not end the process.
CAUGHT = re.compile(
    r"Exception in (?:ASGI|thread|callback)|exception was never retrieved"
    r"|serving\w*\.py:\d+\]|Error in (?:request|preprocessing|chat completion)"
)
# The last is vLLM's, as it looks for an optional module before its logging is set up.
IGNORED = re.compile(r"Exception ignored|--- Logging error|was found but failed to import")


class Raise(NamedTuple):
    """One traceback."""

    line: int  # of its first line
    error: str  # empty if the log breaks off before it
    text: tuple[str, ...]  # its first line, its last frames and the exception


class ErrorChain:
    """The tracebacks of one exception and of those that it led to. Positions are byte offsets."""

    def __init__(self, start: int, lead_in: str, header: str) -> None:
        self.start = self.raised = self.end = start  # the end includes a few lines below the last exception
        self.ignored = bool(IGNORED.search(lead_in))
        self.minor = self.ignored or is_minor(header, len(header.partition(HEADER)[0]))
        self.caught = self.minor or bool(CAUGHT.search(f"{lead_in}\n{header}"))
        self.logged = "ERROR" in header
        self.raises: list[Raise] = []


class _Reading:
    """How far one process has got with its chain."""

    def __init__(self, chain: ErrorChain, number: int, header: str) -> None:
        self.chain = chain
        self.linked = False
        self._header = header
        self._last: collections.deque[str] = collections.deque(maxlen=SHOWN_LINES)
        self._count = self._below = 0
        self._margin: int | None = None
        self._after_frame = False
        chain.raises.append(Raise(line=number, error="", text=(header,)))
        # A traceback inside another message has its line ends escaped, or lost.
        for part in header.partition(HEADER)[2].split("\\n"):
            if found := RAISED.search(part):
                self._set(found[0], (header,))
                break

    @property
    def error(self) -> str:
        return self.chain.raises[-1].error

    @property
    def awaits_frames(self) -> bool:
        return self._margin is None and not self.error

    def take(self, line: str, end: int) -> bool:
        """Whether more of this process's lines may belong to the chain."""
        self._count += 1
        if not self.error:
            self._last.append(line)
            self._set(self._exception(line), (self._header, *["..."] * (self._count > SHOWN_LINES), *self._last))
            self.chain.raised = self.chain.end = end
            return self._count < LONGEST
        self._below += 1
        self.linked |= bool(LINK.search(line))
        if self._below <= MESSAGE_LINES:
            self.chain.end = end
        if self._below <= 2:
            self._continue_message(line)
        return self._below < 4 * MESSAGE_LINES

    def _set(self, error: str, text: tuple[str, ...]) -> None:
        self.chain.raises[-1] = self.chain.raises[-1]._replace(error=error, text=text)

    def _exception(self, line: str) -> str:
        after_frame, self._after_frame = self._after_frame, False
        if frame := FRAME.search(line):
            self._margin, self._after_frame = frame.start(), True
            self.chain.caught |= "resource_tracker.py" in line
            return ""
        if after_frame and line.startswith("    ", self._margin):  # the frame's source
            return ""
        if "RayTaskError" in line and "ray::" in line:  # the remote frames and error follow
            return ""
        found = RAISED.search(line)
        if self._margin is not None and line[: self._margin][-1:] in ("", " "):
            found = AT_MARGIN.match(line, self._margin) or found
        return found[0] if found else ""

    def _continue_message(self, line: str) -> None:
        """pydantic, for one, gives its reason on the lines below."""
        more = line[self._margin or 0 :].strip().partition(" [type=")[0]
        unfinished = self.error.endswith(":") or "validation error" in self.error
        if self.error.endswith(":") and RAISED.match(more):  # a wrapper that quotes the error
            wrapper = self.chain.raises[-1]
            self.chain.raises.insert(-1, wrapper._replace(error=more, text=(*wrapper.text, line)))
        elif unfinished and more and not re.search(f"{LINK.pattern}|{FRAME.pattern}|For further information", line):
            self._set(f"{self.error} {more}", (*self.chain.raises[-1].text, line))


def chains(passages: Iterable[lines.LogPassage]) -> Iterator[ErrorChain]:
    for passage in passages:
        yield from list(_chains(passage))


def _chains(passage: lines.LogPassage) -> Iterator[ErrorChain]:
    reading: dict[str, _Reading] = {}
    before: collections.deque[bytes] = collections.deque(maxlen=2)
    headless = passage.offset == 0  # `tail` and `--tail` cut a traceback's first lines off
    for number, start, raw in passage.lines():
        opens = TRACEBACK in raw or (headless and number <= SHOWN_LINES and b'  File "' in raw)
        if opens or reading:
            line = lines.plain(raw[: lines.REACH]).rstrip()
            process = _process(line)
            current = reading.get(process) or _adopted(reading, process, line)
            if opens and len(reading) < MOST_OPEN and not PROMPT.search(line):
                headless = False
                if current and current.linked:
                    chain = current.chain
                else:
                    chain = ErrorChain(start, lines.plain(b"".join(before)), line)
                    yield chain
                chain.end = start + len(raw)
                reading[process] = _Reading(chain, number, line)
            elif current and not current.take(line, start + len(raw)):
                del reading[process]
        before.append(raw[: lines.REACH])


def _process(line: str) -> str:
    """Workers write at the same time, each behind its parents' tags and then its own."""
    if "pid=" not in line and "[" not in line and "|" not in line:
        return ""
    return "".join(PROCESS.findall(END_OF_TAGS.split(line, 1)[0])[-1:])


def _adopted(reading: dict[str, _Reading], process: str, line: str) -> _Reading | None:
    """Some loggers tag only a message's first line, and a copied log may lack the tag of its first."""
    for other, each in reading.items():
        if each.awaits_frames and not (other and process) and FRAME.search(line):
            reading[process] = reading.pop(other)
            return each
    return None
