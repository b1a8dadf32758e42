"""Bounded loading of the JSON and YAML that a server will load. No message quotes content: it may be secret."""

import contextlib
import errno
import json
import re
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host import Host, files
from mxpreflight.invocation.resolved import COMPUTED, Environment
from mxpreflight.messages import say
from mxpreflight.redaction import masks
from mxpreflight.trouble import Rejected, Trouble

MOST_YAML_BYTES = 256 << 10
MOST_JSON_BYTES = 4 << 20
MOST_DEPTH = 64
MOST_YAML_VALUES = 20_000  # with aliases expanded

# The parsers' own words may quote the file, so they only choose among our causes.
_YAML_CAUSES = (  # verbatim
    (r"'\\t'|tab character", "tab"),
    (r"mapping values are not allowed", "colon"),
    (r"could not find expected ':'", "no-colon"),
    (r"end of stream|<stream end>|expected ',' or", "unclosed"),
    (r"undefined alias", "alias"),
    (r"another document", "documents"),
    (r"constructor for the tag", "tag"),
    (r"unhashable key", "template"),
    (r"expected <block end>", "indentation"),
    (r"cannot start any token", "unquoted"),
    (r"escape", "escape"),
)
_ODD_COLON = re.compile(r"[ \w.-]{1,200}(\uff1a|:[\u00a0\u2002\u2003\u2009\u202f\u3000])", re.ASCII)
_JSON_CAUSES = (  # verbatim
    ("',' delimiter", "no-comma"),
    ("':' delimiter", "no-colon"),
    ("property name", "no-key"),
    ("Expecting value", "no-value"),
    ("Extra data", "extra"),
    ("Unterminated string", "unclosed"),
    ("control character", "control"),
    ("escape", "escape"),
)


def load_json(text: str, where: str) -> Any:
    """Parse as `json.loads` does. `where` names the flag or file in messages."""
    if COMPUTED in text:
        raise Unknown(say("only the shell can compute {where}", where=where))
    return _parse_json(text, where)


def load_json_file(host: Host, path: str) -> Any:
    """Raises Rejected, Unknown past our limits, or OSError."""
    return _parse_json(_read(host, path, MOST_JSON_BYTES), path)


def load_yaml(host: Host, path: str) -> Any:
    """Parse as `yaml.safe_load` does. Raises Rejected, Unknown past our limits, or OSError."""
    import yaml

    text = _read(host, path, MOST_YAML_BYTES)
    try:
        # Not CSafeLoader: it accepts tabs that the servers' loader rejects, and overflows its stack on deep nesting.
        _measure_yaml(text, path)
        return masks.guarded(yaml.safe_load(text), text)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        if error.context_mark and re.search("simple key|quoted scalar", error.context or ""):
            mark = error.context_mark  # where the broken item starts, not where the scanner gave up
        cause = next((ours for theirs, ours in _YAML_CAUSES if re.search(theirs, error.problem or "")), "")
        index = mark.index if mark else 0
        cause, index = _pasted_into_yaml(text, index) or (cause, index)
        raise _invalid("not-yaml", cause, path, text, index) from None
    except yaml.reader.ReaderError as error:
        raise _invalid("not-yaml", "control", path, text, error.position) from None
    except (ValueError, LookupError, AttributeError):  # PyYAML's constructors raise these bare
        raise Rejected(Trouble("not-yaml", case="value", where=path)) from None


def _pasted_into_yaml(text: str, index: int) -> tuple[str, int] | None:
    """The cause and its place, where a document or an input method left it. The parser may stop a line later."""
    line = text.rfind("\n", 0, index) + 1
    if text.startswith("```", line):
        return "fence", line
    line_before = text.rfind("\n", 0, max(line - 1, 0)) + 1
    for start in (line_before, line):
        if odd := _ODD_COLON.match(text, start):
            return "odd-colon", odd.start(1)
    return None


def _read(host: Host, path: str, limit: int) -> str:
    if COMPUTED in path:
        raise Unknown(say("only the shell can compute the path of a config file"))
    try:
        text = host.read(path, limit)
    except OSError as error:
        if error.errno == errno.EFBIG:
            raise _too_large(path, limit) from None
        if error.errno == errno.ESPIPE:
            raise Unknown(say("{path} is a pipe or a device, which only the server may read", path=path)) from None
        raise
    _check_encoding(host, path, text)
    return text


def _check_encoding(host: Host, path: str, text: str) -> None:
    # Without its mark, UTF-16 of ASCII is valid UTF-8: every second byte is a NUL.
    if wide := re.match(r"(?P<marked>\ufffd\ufffd.{0,80}\0)|(?P<little>[^\0]\0){2}|(\0[^\0]){2}", text, re.DOTALL):
        encoding = {"marked": "UTF-16", "little": "UTF-16LE"}.get(wide.lastgroup or "", "UTF-16BE")
        raise Rejected(Trouble("not-utf8", where=path, line=1, encoding=encoding))
    # `read` puts U+FFFD for bytes that are not UTF-8, but a file may also hold that very character.
    if "\ufffd" not in text:
        return
    with contextlib.suppress(Unknown):  # a snapshot may lack the answer
        if line := host.ask(files.first_line_not_utf8, path):
            raise Rejected(Trouble("not-utf8", where=path, line=line, encoding="GBK"))


def in_locale(trouble: Trouble, env: Environment) -> Trouble:
    """The trouble with a file that the server opens in its locale's encoding, which need not be UTF-8."""
    if trouble.code != "not-utf8" or trouble.values["encoding"] != "GBK":
        return trouble
    try:
        if env.get("PYTHONUTF8") == "1":
            return trouble
        locale = env.get("LC_ALL") or env.get("LC_CTYPE") or env.get("LANG") or "C"
    except Unknown as error:
        return trouble.but(doubt=str(error))
    # Python takes the C locale for UTF-8.
    if locale in ("C", "POSIX") or re.search(r"utf-?8", locale, re.IGNORECASE):
        return trouble
    return trouble.but(doubt=say("the launch's locale may have another encoding than UTF-8"))


def _too_large(where: str, limit: int) -> Unknown:
    return Unknown(say("{where} is larger than the {most} KiB that mxpreflight reads", where=where, most=limit >> 10))


def _too_deep(where: str) -> Unknown:
    return Unknown(
        say("{where} is nested deeper than the {most} levels that mxpreflight reads", where=where, most=MOST_DEPTH)
    )


def _invalid(code: str, cause: str, where: str, text: str, index: int) -> Rejected:
    line, column = text.count("\n", 0, index) + 1, index - text.rfind("\n", 0, index)
    return Rejected(Trouble(code, case=cause, where=where, line=line, column=column))


def _parse_json(text: str, where: str) -> Any:
    if len(text) > MOST_JSON_BYTES:
        raise _too_large(where, MOST_JSON_BYTES)
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise _invalid("not-json", _json_cause(error), where, text, error.pos) from None
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError:
        raise Unknown(say("{where} holds a number too long to read", where=where)) from None
    level = [document]
    for _ in range(MOST_DEPTH + 1):
        nests = [value for value in level if isinstance(value, list)]
        nests += [list(value.values()) for value in level if isinstance(value, dict)]
        if not nests:
            return masks.guarded(document, text)
        level = [value for nest in nests for value in nest]
    raise _too_deep(where)


def _json_cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "empty"
    if not rest.strip():
        return "short"
    if rest[0] == "\ufeff":
        return "bom"
    if rest[0] in "'\u2018\u2019\u201c\u201d":
        return "quotes"
    if not rest[0].isascii():
        return "not-ascii"
    if rest.startswith(("True", "False", "None")):
        return "python"
    if rest.startswith(("#", "//", "/*")):
        return "comment"
    if (rest[0] in "}]" and before.endswith(",")) or "trailing comma" in error.msg:
        return "comma"
    return next((ours for theirs, ours in _JSON_CAUSES if theirs in error.msg), "")


def _measure_yaml(text: str, path: str) -> None:
    """Refuse what is too deep or too large once its aliases are expanded, without expanding them."""
    import yaml

    total = 0
    nests: list[list[Any]] = []  # each open collection's anchor, the total at its start, and its height so far
    anchored: dict[str | None, tuple[int, int]] = {}  # size and height
    for event in yaml.parse(text, yaml.SafeLoader):
        height = 0
        if isinstance(event, yaml.CollectionStartEvent):
            nests.append([event.anchor, total, 0])
            anchored[event.anchor] = (1, MOST_DEPTH + 1)  # an alias inside its own anchor never ends
            total += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start, inner = nests.pop()
            height = inner + 1
            anchored[anchor] = (total - start, height)
        elif isinstance(event, yaml.AliasEvent):
            count, height = anchored.get(event.anchor, (1, 0))
            total += count
        elif isinstance(event, yaml.ScalarEvent):
            count = 1 + len(event.value) // 256  # a long text, aliased often, is a bomb too
            anchored[event.anchor] = (count, 0)
            total += count
        if nests:
            nests[-1][2] = max(nests[-1][2], height)
        if len(nests) + height > MOST_DEPTH:
            raise _too_deep(path)
        if total > MOST_YAML_VALUES:
            raise Unknown(
                say(
                    "{path} expands to more than the {most} values that mxpreflight reads",
                    path=path,
                    most=MOST_YAML_VALUES,
                )
            )
