"""Compose files, manifests and env files as a snapshot keeps them: on their lines, without secrets or comments."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from mxpreflight.redaction import MASK, Redactor
from mxpreflight.snapshot import configs, scripts

_SIMPLE_LINE = r"""(\s*(?:export\s+)?([\w.-]+)\s*=\s*)("[^"\\]*"|'[^'\\]*'|(?:[^"'\s].*?)?)(?:\s+#.*|\s*)"""
# No check looks into these, and people put keys and passwords there.
UNREAD = ("annotations", "labels", "build", "healthcheck", "logging", "lifecycle", "httpHeaders", "exec")

IsKept = Callable[[str, str], bool]  # of a variable's name and value


def manifest(text: str, redactor: Redactor, is_kept: IsKept) -> str | None:
    """None for a file that does not parse, in which a secret cannot be told from a setting."""
    import yaml

    try:
        roots = list(yaml.compose_all(text, yaml.SafeLoader)) if len(text) <= configs.MOST_YAML else None
    except (yaml.YAMLError, RecursionError):
        return None
    if roots is None:
        return None
    changes = {end: kept for root in roots for end, kept in configs.changed_scalars(root, redactor)}
    for end, kept in (each for root in roots for each in _hidden(root, redactor, is_kept)):
        if changes.get(end) != MASK:
            changes[end] = kept
    return configs.with_changes(text, changes)


def _hidden(root: Any, redactor: Redactor, is_kept: IsKept) -> Iterator[tuple[int, str]]:
    """What may be a secret under any name: all that a Secret holds, the variables that no check reads, and the
    comments and unused values of a script within the file.
    """
    waiting, seen = [(root, "", False)], set()
    while waiting:
        node, key, secret = waiting.pop()
        if (id(node), key, secret) in seen:
            continue
        seen.add((id(node), key, secret))
        if node.id == "scalar":
            name, equals, value = node.value.partition("=")
            if secret:
                yield node.end_mark.index, MASK
            elif key == "environment" and equals and not is_kept(name, value):
                yield node.end_mark.index, f"{name}={MASK}"
            elif "\n" in node.value.strip() and (kept := scripts.cleaned(node.value, redactor, is_kept)):
                yield node.end_mark.index, kept
        elif node.id == "sequence":
            waiting += [(item, key, secret) for item in node.value]
        else:
            entries = {name.value: value for name, value in node.value if name.id == "scalar"}
            for name, value in ((name.value, value) for name, value in node.value if name.id == "scalar"):
                hides = secret or _hides(entries, key, name, value, is_kept)
                waiting.append((value, key if name == "<<" else name, hides))


def _hides(entries: dict[str, Any], key: str, name: str, value: Any, is_kept: IsKept) -> bool:
    if "kind" in entries and entries["kind"].value == "Secret":
        return name not in ("apiVersion", "kind")  # its annotations may repeat its data
    if name in UNREAD and key not in ("services", "environment", "data", "volumes"):  # where names are the user's
        return True
    if value.id != "scalar" or not value.value:
        return False
    if key == "env" and name == "value" and "name" in entries:
        return not is_kept(str(entries["name"].value), value.value)
    is_variable = key == "environment" or (key == "data" and re.fullmatch(r"\w+", name) is not None)
    return name == "content" or (is_variable and not is_kept(name, value.value))


def env_file(text: str, redactor: Redactor, is_kept: IsKept) -> str | None:
    """None where a line is not plainly one assignment."""
    lines = []
    for line in text.removeprefix("\ufeff").split("\n"):
        if re.fullmatch(r"\s*(#.*|\w+\s*)?", line, re.DOTALL):
            lines.append("" if not line.strip().isupper() or "#" in line else line)
        elif len(line) < 4096 and (parts := re.fullmatch(_SIMPLE_LINE, line, re.DOTALL)):
            start, name, value = parts.groups()
            clean = redactor.variables({name: value}, [name])[name]
            lines.append(start + (clean if is_kept(name, value.strip("'\"")) else MASK))
        else:
            return None
    return "\n".join(lines)
