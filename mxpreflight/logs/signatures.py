"""A row of the signature table, and how one line is judged against it."""

import re
from typing import Any

from mxpreflight.data import Row
from mxpreflight.data.texts import row_text
from mxpreflight.findings import Status
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

ROLES = ("cause", "general", "symptom", "echo", "stop", "phase")  # on one line, each gives way to those before it
REQUIRED = ("id", "match", "message", "source", "example")
EXPRESSIONS = ("pattern", "unless", "near", "unless_near", "names")
TEXTS = ("id", "message", "fix", "message_zh", "fix_zh", "source", "example", "status", "role", *EXPRESSIONS)
LISTS = ("match", "flags", "follows", "cleared_by")
SWITCHES = ("lasting", "waiting")
KEYS = (*TEXTS, *LISTS, *SWITCHES, "evidence")
EVIDENCE_KEYS = ("when", "message", "fix", "message_zh", "fix_zh", "flags")
LITERAL_LENGTHS = range(5, 201)
OWN_IDS = ("unrecognised", "incomplete")


class Signature(NamedTuple):
    id: str
    literals: tuple[str, ...]
    pattern: str | None
    unless: str | None
    near: str | None
    names: str | None
    status: Status
    role: str
    message: str
    fix: str | None
    flags: tuple[str, ...]
    follows: tuple[str, ...]
    cleared_by: tuple[str, ...]
    lasting: bool
    unless_near: str | None = None
    waiting: bool = False
    evidence: tuple[Row, ...] = ()

    @classmethod
    def of(cls, row: Row) -> "Signature":
        literals, flags, follows, cleared_by = (_several(row.get(key, ())) for key in LISTS)
        return cls(
            id=row["id"],
            literals=literals,
            pattern=row.get("pattern"),
            unless=row.get("unless"),
            near=row.get("near"),
            names=row.get("names", row.get("pattern")),
            status=row.get("status", "fail"),
            role=row.get("role", "cause"),
            message=row_text(row, "message"),
            fix=row_text(row, "fix") if "fix" in row else None,
            flags=flags,
            follows=follows,
            cleared_by=cleared_by,
            lasting=row.get("lasting", False),
            unless_near=row.get("unless_near"),
            waiting=row.get("waiting", False),
            evidence=tuple(row.get("evidence", ())),
        )

    def confirm(self, line: str) -> str | None:
        """For a line that holds one of the literals: what it names (often nothing), or None if it is not ours."""
        if (self.pattern and not re.search(self.pattern, line)) or (self.unless and re.search(self.unless, line)):
            return None
        found = re.search(self.names, line) if self.names else None
        return " ".join(filter(None, found.groups()))[:80] if found else ""

    def fits(self, before: bytes, line: str) -> bool:
        """Whether the text that leads up to a line allows this row."""
        if not self.near and not self.unless_near:
            return True
        text = before.decode(errors="replace") + line
        return bool(re.search(self.near or "", text)) and not (self.unless_near and re.search(self.unless_near, text))

    def given(self, context: str) -> "Signature":
        """Narrowed to the one of its causes for which the text around its line gives evidence."""
        for case in self.evidence:
            if re.search(case["when"], context):
                message, fix = row_text(case, "message"), row_text(case, "fix")
                return self._replace(message=message, fix=fix, flags=_several(case.get("flags", ())))
        return self

    @property
    def advice(self) -> str | None:
        """The fix, with the commands that look further."""
        steps = [self.fix] if self.fix else []
        if self.waiting:  # `check` would trip over the server's own port and cards
            steps.append(say("While it still hangs, `mxpreflight inspect` shows where"))
        if checks := named_checks(self.fix or ""):
            # A known issue of the launch can be the answer to any line.
            only = " ".join(f"--only {check}" for check in dict.fromkeys([*checks, "known"]))
            if self.waiting:
                steps.append(say("To check, once it is stopped: `mxpreflight {only} -- LAUNCH`", only=only))
            else:
                steps.append(say("To check: `mxpreflight {only} -- LAUNCH`", only=only))
        return say("{steps:join . }", steps=steps) if steps else None


def named_checks(fix: str) -> list[str]:
    """The ids in a fix's `(check a.b)` and `(check a.b, c.d)`."""
    return [check for names in re.findall(r"\(check ([a-z_., -]+)\)", fix) for check in names.split(", ")]


def card_address(line: str) -> str | None:
    """The PCI address in a kernel line. NVIDIA's Xid lines leave out the function."""
    if tag := re.search(r"\b(?:METAX|MXGVM|MXCD)\.B([0-9A-F]{1,8})\.", line):
        number = int(tag[1], 16)
        return f"{number >> 16:04x}:{number >> 8 & 0xFF:02x}:{number >> 3 & 0x1F:02x}.{number & 7}"
    # The IOMMU's own address can come first, so the device that it names wins.
    device = re.search(r"device[ =]\[?([0-9a-f]{4}:)?([0-9a-f]{2}:[0-9a-f]{2}\.[0-7])", line)
    if device:
        return (device[1] or "0000:") + device[2]
    plain = re.search(r"(?:(?<=Xid \()|(?<=PCI:)|\b(?=\S{10}\.[0-7]\b))[\da-f]{4}(?::[\da-f]{2}){2}(?:\.[0-7])?", line)
    return plain[0] if plain else None


def validate_row(row: Row) -> None:
    """Raise ValueError, saying what to change, unless this is a signature that matches its own example."""
    _validate_shape(row)
    signature = Signature.of(row)
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", signature.id) or signature.id in OWN_IDS:
        raise ValueError(say("the id {id!r} is reserved, or is not lower-case words joined by dashes", id=signature.id))
    if signature.status not in ("fail", "warn", "pass"):
        raise ValueError(say("`status` must be fail, warn or pass"))
    if signature.role not in ROLES:
        raise ValueError(say("`role` must be one of {roles:join , }", roles=ROLES))
    if (signature.status != "pass" or signature.role == "phase") and not signature.fix:
        raise ValueError(say("a signature that warns, fails or marks a phase needs a `fix`"))
    if any(len(literal.encode()) not in LITERAL_LENGTHS or "\n" in literal for literal in signature.literals):
        raise ValueError(say("each `match` must be 5 to 200 bytes of one line"))
    expressions = [(key, row.get(key, "")) for key in EXPRESSIONS]
    for key, expression in [*expressions, *(("when", case["when"]) for case in signature.evidence)]:
        try:
            re.compile(expression)
        except (re.error, RecursionError, OverflowError) as error:
            raise ValueError(say("`{key}` is not a regular expression: {error}", key=key, error=error)) from error
    lines = [line for line in row["example"].splitlines() if any(literal in line for literal in signature.literals)]
    if all(signature.confirm(line) is None for line in lines) or not re.search(signature.near or "", row["example"]):
        raise ValueError(say("the signature does not match its own `example`"))


def _validate_shape(row: Row) -> None:
    for key, value in row.items():
        if key not in KEYS:
            raise ValueError(say("a signature has no key {key!r}; it has {keys:join , }", key=key, keys=KEYS))
        if key in TEXTS and not isinstance(value, str):
            raise ValueError(say("`{key}` must be text; put it in quotes", key=key))
        if key in LISTS and not all(isinstance(item, str) for item in _several(value)):
            raise ValueError(say("`{key}` must be text or a list of texts; put each in quotes", key=key))
        if key in SWITCHES and not isinstance(value, bool):
            raise ValueError(say("`{key}` must be true or false", key=key))
        if key == "evidence" and not (isinstance(value, (list, tuple)) and all(map(_is_evidence, value))):
            raise ValueError(say("`evidence` must be a list, each entry with the texts `when`, `message` and `fix`"))
    if missing := [f"`{key}`" for key in REQUIRED if not row.get(key)]:
        raise ValueError(say("a signature needs {keys:join , }", keys=missing))
    for case in (row, *row.get("evidence", ())):
        for key in ("message", "fix"):
            if f"{key}_zh" in case and not (case.get(key) and case[f"{key}_zh"].strip()):
                raise ValueError(say("`{key}_zh` must not be empty, and needs a `{key}` beside it", key=key))


def _is_evidence(case: Any) -> bool:
    if not isinstance(case, dict) or not {"when", "message", "fix"} <= set(case) <= set(EVIDENCE_KEYS):
        return False
    texts = [value for key, value in case.items() if key != "flags"]
    return all(isinstance(text, str) for text in (*texts, *_several(case.get("flags", ()))))


def _several(value: Any) -> tuple[str, ...]:
    return tuple(value) if isinstance(value, (list, tuple)) else (value,)
