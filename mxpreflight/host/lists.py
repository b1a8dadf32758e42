"""Readers that take names out of installed Python sources. They return the names, and run nothing.

A snapshot knows an answer by its folder and its label, so that a pattern can be mended without losing old snapshots.
"""

import fnmatch
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host import files
from mxpreflight.host.readers import reader
from mxpreflight.messages import say

MOST_BYTES = 64 << 20
MOST_FILES = 20_000
MOST_NAMES = 10_000
LONGEST_NAME = 200
QUOTED = r"""["']([^"'\n]+)["']"""
FIRST_ARGUMENT = r"""\s*(?:\w+\s*=\s*)?(\[[^\]]{0,2000}\]|["'][^"'\n]*["']|[^\s,)\]]+)(\s*[,)\]#])?"""


def _paths(root: str, places: Sequence[str]) -> Iterator[str]:
    """A place is a path, in which `*` stands for part of one name. One that ends in `/` is every source below it."""
    if os.path.isfile(root):
        yield root
        return
    for place in places:
        found = [root]
        for part in filter(None, place.split("/")):
            found = [f"{folder}/{name}" for folder in found for name in _matching(folder, part)]
        for path in found:
            if place.endswith("/"):
                for folder, _, names in os.walk(path):
                    yield from (f"{folder}/{name}" for name in sorted(names) if name.endswith(".py"))
            elif os.path.lexists(path):
                yield path


def _matching(folder: str, part: str) -> list[str]:
    return fnmatch.filter(files.names(folder), part) if "*" in part else [part]


def _sources(root: str, places: Sequence[str], holding: str = "") -> Iterator[tuple[str, str]]:
    """The path and text of each file that is not empty. The text is empty where it lacks `holding`."""
    total = 0
    for count, path in enumerate(_paths(root, places)):
        with files.open_regular(path) as file:
            size = os.fstat(file.fileno()).st_size
            if (total := total + size) > MOST_BYTES or count > MOST_FILES:
                raise Unknown(say("{root} has more source than mxpreflight searches", root=root))
            content = file.read(size)
        if content:
            text = content.decode(errors="replace").removeprefix("\ufeff") if holding.encode() in content else ""
            yield path, text.replace("\r\n", "\n") if "\r" in text else text


def _blocks(text: str, opening: str) -> Iterator[str]:
    """Each statement whose first line starts with `opening`, after that opening and without its comments."""
    for found in re.finditer(opening, text):  # several times faster than a pattern that starts at the line's start
        indent = _before(found)
        if not indent.strip(" "):
            end = re.compile(rf"\n {{0,{len(indent)}}}[^\s)\]}}#]").search(text, found.end())
            yield re.sub(r"#.*", "", text[found.end() : end.start() if end else None])


def _before(found: re.Match[str]) -> str:
    """What precedes a match on its line, or the end of that where the line is long."""
    return found.string[max(0, found.start() - LONGEST_NAME) : found.start()].rpartition("\n")[2]


def _bounded(names: Sequence[str], root: str) -> list[str]:
    if len(names) > MOST_NAMES:
        raise Unknown(
            say("{root} lists more than the {limit} names that mxpreflight reads", root=root, limit=MOST_NAMES)
        )
    return sorted({name for name in names if len(name) <= LONGEST_NAME})


def names_in(text: str, pattern: str, within: str = "") -> list[str]:
    """What `pattern` captures, its groups joined by spaces. `within` narrows it to the statements that start so."""
    blocks = _blocks(text, within) if within else [text]
    return [" ".join(filter(None, found.groups())) for block in blocks for found in re.finditer(pattern, block)]


@reader("listed_names")
def listed_names(
    root: str,
    label: str,
    *,
    places: Sequence[str],
    pattern: str,
    within: str = "",
    holding: str = "",
    without: Sequence[str] = (),
) -> list[str] | None:
    """The `names_in` those files, but for the modules in `without`. None where no file is there, or all are empty."""
    names, any_file = [], False
    for path, text in _sources(root, places, holding):
        any_file = True
        if not text or os.path.basename(path).removesuffix(".py") in without:
            continue
        names += names_in(text, pattern, within)
    return _bounded(names, root) if any_file else None


@reader("registered_names", answer={"names": list[str], "computed": bool})
def registered_names(root: str, label: str, *, calls: Sequence[str]) -> dict[str, Any]:
    """The first arguments of those calls in a plugin, and whether any is computed, so that it cannot be read."""
    texts = [text for _, text in _sources(root, ["/"])]
    names, computed = [], False
    for call, text in itertools.product(calls, texts):
        for found in re.finditer(call + FIRST_ARGUMENT, text):
            if not _before(found).lstrip().startswith(("#", "def ", ">>>")):
                literal = _literals(found[1], texts) if found[2] else []  # else an expression goes on
                names += literal
                computed = computed or not literal
    return {"names": _bounded(names, root), "computed": computed}


def _literals(argument: str, texts: Sequence[str]) -> list[str]:
    """The strings that an argument holds, or that the constant which it names is set to."""
    if not re.fullmatch(r"[A-Z_][A-Z0-9_]*", argument):
        is_plain = re.fullmatch(r"[\[\],\s]*", re.sub(QUOTED, "", argument))
        return re.findall(QUOTED, argument) if is_plain else []
    assigned = re.compile(rf"(?m)^{argument}(?:: \w+)? = {QUOTED}")
    return [name for text in texts if argument in text for name in assigned.findall(text)]


@reader("method_numbers")
def method_numbers(root: str, method: str, *, places: Sequence[str]) -> dict[str, int]:
    """By class, the least that its method of that name returns. Left out where it returns anything but numbers."""
    least: dict[str, int] = {}
    computed = set()
    for _, text in _sources(root, places, f"def {method}("):  # verbatim
        for body in _blocks(text, "class "):
            name = re.split(r"\W", body, maxsplit=1)[0]
            for definition in _blocks(body, rf"def {method}\("):  # verbatim
                for returned in re.findall(r"(?m)^ +return +(.*?) *$", definition):
                    if re.fullmatch(r"[0-9]{1,4}", returned):
                        least[name] = min(int(returned), least.get(name, int(returned)))
                    else:
                        computed.add(name)
    return {name: number for name, number in least.items() if name not in computed}
