"""The edits of a revision, each with the line of the script or manifest that it concerns."""

import contextlib
import os
import re
from collections.abc import Iterator

from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED
from mxpreflight.reports.report import Edit
from mxpreflight.suggestion import container_options
from mxpreflight.suggestion.drafts import Key, ServerDraft, container_of
from mxpreflight.suggestion.revision import Revision

TEXT_READERS = ("script", "manifest")


def server_name(revision: Revision, key: Key) -> str | None:
    """As the findings call it. None for the only one."""
    if len(revision.drafts) == 1:
        return None
    fellows = revision.drafts[key].first.fellows
    if len(fellows) == 1:
        return key.container or None
    from mxpreflight.launch.company.names import names

    return f"{key.container} {names(fellows)[key.position]}".strip()


def edits(revision: Revision, host: Host, *, in_files: bool) -> Iterator[Edit]:
    for name, flags in revision.options.items():
        for flag in flags:
            edit = container_options.edit(revision.containers[name], flag)
            yield edit._replace(server=name if len(revision.containers) > 1 else None)
    for key, draft in revision.drafts.items():
        for edit in draft.edits:
            place = edit.place or (_place(edit, draft, host) if in_files else None)
            was = edit.was and edit.was.replace(COMPUTED, "...")
            yield edit._replace(place=place, server=server_name(revision, key), was=was)


def _place(edit: Edit, draft: ServerDraft, host: Host) -> str | None:
    """The line that names the setting, or else the first line of the server or its container."""
    container, start = container_of(draft.first), draft.original.place
    starts = [each for each in (start, container and container.place) if each]
    if edit.was is not None or edit.value is None or edit.instead_of:
        name = edit.instead_of or edit.name
        for each in starts:
            with contextlib.suppress(LookupError, ValueError):
                return _naming(name.split()[0], each, host, follows=name.startswith("-") or each != start)
    return next(iter(starts), None)


def _naming(name: str, start: str, host: Host, *, follows: bool) -> str:
    """A flag follows the server's first line, or is in a variable above it. An assignment comes before."""
    file, _, number = start.rpartition(":")
    lines, first = _text(file, host).split("\n"), int(number) - 1
    below, above = range(first, len(lines)), range(min(first, len(lines) - 1), -1, -1)
    pattern = rf"^[^#]*(?<![\w$\{{-]){re.escape(name)}(?![\w-])"
    for at in [*below, *above] if follows else [*above, *below]:
        if re.search(pattern, lines[at]):
            return f"{file}:{at + 1}"
    raise LookupError(name)


def _text(file: str, host: Host) -> str:
    """Of a file that the examination has read."""
    ending = "/" + os.path.normpath(file).lstrip("./")
    for question, answer in host._asked():
        if question.name in TEXT_READERS and f"/{question.of[0]}".endswith(ending) and answer.get("value"):
            return str(answer["value"])
    raise LookupError(file)
