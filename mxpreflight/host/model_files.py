"""Readers of the files beside a model's shards. They return summaries, so that a snapshot holds none of their text."""

import json
import os
import re
from typing import Any, Literal

from mxpreflight.errors import Unknown
from mxpreflight.host.files import open_regular
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

END_BYTES = 256
MOST_JSON_BYTES = 4 << 20
MOST_PYTHON_BYTES = 1 << 20
MOST_ENTRIES = 32

Ends = Literal["empty", "lfs-pointer", "html", "zeros", "bom", "not-json", "cut-short", None]


@reader("subfolders")
def subfolders(folder: str) -> list[str]:
    """Those that the listing itself marks. Links are not followed, which on a slow mount would cost a call each."""
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries if entry.is_dir(follow_symlinks=False))


@reader("damage_at_ends")
def damage_at_ends(path: str) -> Ends:
    """What the first and the last bytes show. A vocabulary has tens of megabytes, and pickled weights have more."""
    with open_regular(path) as file:
        start = file.read(END_BYTES)
        file.seek(max(0, os.fstat(file.fileno()).st_size - END_BYTES))
        end = file.read(END_BYTES)
    if not start:
        return "empty"
    if start.startswith(b"version https://"):
        return "lfs-pointer"
    if start.lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return "html"
    if not start.strip(b"\0"):
        return "zeros"
    if not path.endswith(".json"):
        return None
    if start.startswith(b"\xef\xbb\xbf"):
        return "bom"
    if start.lstrip()[:1] not in b"{[":
        return "not-json"
    return None if end.rstrip()[-1:] in b"}]" else "cut-short"


@reader("json_settings")
def json_settings(path: str, keys: list[str]) -> dict[str, Any] | None:
    """Those keys of a JSON object, with `true` in place of a long value. None where the file is no such object."""
    with open_regular(path) as file:
        content = file.read(MOST_JSON_BYTES + 1)
    if len(content) > MOST_JSON_BYTES:
        raise Unknown(
            say("{path} is larger than the {limit} KiB that mxpreflight reads", path=path, limit=MOST_JSON_BYTES >> 10)
        )
    try:
        document = json.loads(content.decode())
        return {key: _short(document[key]) for key in keys if key in document} if isinstance(document, dict) else None
    except (ValueError, RecursionError):
        return None


def _short(value: object) -> object:
    if isinstance(value, dict | list) and len(value) > MOST_ENTRIES:
        return True
    return True if len(json.dumps(value)) > (200 if isinstance(value, str) else 4000) else value


@reader("python_imports", answer={"bad_line": int, "at_import": [str], "unguarded": [str], "relative": [str]})
def python_imports(path: str) -> dict[str, Any]:
    """The packages that a Python file imports: as it is loaded, and anywhere that no `try` or condition guards.

    The file is parsed, never run. `bad_line` is where the parser stops, or 0.
    """
    import ast

    def unguarded(node: ast.AST) -> list[ast.AST]:
        """Much as transformers' `get_imports`, which leaves out fewer conditions."""
        asks = isinstance(node, ast.If) and any(isinstance(each, ast.Call) for each in ast.walk(node.test))
        if asks or isinstance(node, ast.Try | ast.expr):
            return []
        return [node, *(inner for child in ast.iter_child_nodes(node) for inner in unguarded(child))]

    def packages(nodes: list[Any]) -> list[str]:
        names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        names += [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom) and not node.level]
        return sorted({name.partition(".")[0] for name in names})

    with open_regular(path) as file:
        content = file.read(MOST_PYTHON_BYTES + 1)
    if len(content) > MOST_PYTHON_BYTES:
        raise Unknown(
            say(
                "{path} is larger than the {limit} KiB that mxpreflight parses",
                path=path,
                limit=MOST_PYTHON_BYTES >> 10,
            )
        )
    try:
        # As text, like transformers, which therefore stops at a byte order mark and at another encoding.
        tree = _parsed(content.decode())
    except UnicodeDecodeError as error:
        return _stops_at(content.count(b"\n", 0, error.start) + 1)
    except (SyntaxError, ValueError) as error:
        return _stops_at(getattr(error, "lineno", None) or 1)
    except (RecursionError, MemoryError):
        raise Unknown(say("{path} is nested too deeply to parse", path=path)) from None
    relative = re.findall(r"(?m)^[ \t]*from[ \t]+\.(\w+)[ \t]+import", content.decode())
    return {
        "bad_line": 0,
        "at_import": packages(tree.body),
        "unguarded": packages(unguarded(tree)),
        "relative": sorted(set(relative)),
    }


def _parsed(text: str) -> Any:
    import ast
    import warnings

    # Model code is full of invalid escapes. `catch_warnings` would not be safe among threads.
    warnings.filterwarnings("ignore", module="<model>")
    return ast.parse(text, "<model>")


def _stops_at(line: int) -> dict[str, Any]:
    return {"bad_line": line, "at_import": [], "unguarded": [], "relative": []}
