"""The machine as a server finds it, with the files that its script has written."""

import os
import re
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from mxpreflight.errors import Unknown
from mxpreflight.host import Host, files
from mxpreflight.host.readers import Question
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

T = TypeVar("T")


class WithWritten(Host):
    def __init__(self, host: Host, written: Mapping[str, str]) -> None:
        self._host, self._written = host, written

    def __getattr__(self, name: str) -> Any:
        return getattr(self._host, name)

    def _put(self, reader: Callable[..., T], question: Question) -> T:
        return self._host._put(reader, question)

    def ask(self, reader: Callable[..., Any], *question: Any, **how: Any) -> Any:
        if reader in (files.read, files.kind) and (path := os.path.normpath(question[0])) in self._written:
            return "file" if reader is files.kind else _as_config(path, self._written[path])
        return self._host.ask(reader, *question, **how)


def _as_config(path: str, text: str) -> str:
    """JSON or YAML, in which a value that only the shell can compute is a string that holds COMPUTED."""

    def escaped(string: re.Match[str]) -> str:
        return string[0].replace(COMPUTED, "\\u0000")

    text = re.sub(r'"(?:[^"\\\n]|\\.)*"', escaped, text)
    text = re.sub(r"""(?m)^([ \t]*"?[\w.-]+"?: )(?=[^"\n{\[]*\0)[^"\n{\[]*?(,?)$""", r'\1"\\u0000"\2', text)
    if COMPUTED in text:
        raise Unknown(say("only the shell can compute what the command writes to {path}", path=path))
    return text
