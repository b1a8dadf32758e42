"""Secrets with no name in front: known by their shape, by the tool that takes them, or by the YAML key above."""

import re
from collections.abc import Iterator

from mxpreflight.redaction import values
from mxpreflight.redaction.names import is_secret
from mxpreflight.redaction.values import WORD, Extent

_GAP = r"(?:[ \t\x1f]|\\\n|[\"'], [\"']){1,80}"
_SAME_COMMAND = r"(?:[^\n;&|]|\\\n){0,300}?"
# The signs of each shape, one of which a text must hold, and its pattern. The last group is the secret.
_SHAPES = (
    (("@",), r"""(?<!http)(?<!https)://([^\s/:@"']{0,200}:(?!\d{1,5}[,;/]\S*://)[^\s"']{0,500})@"""),
    (("@",), r"""://([^\s/:@"']{0,200}:(?!\d+/)[^\s"']{0,500})@"""),
    (("@",), r"""://([^\s/"']{1,500})@"""),
    (("@",), r"""(?<![^\s="',])[\w.-]{1,80}:([^\s:@/"']{1,500})@(?=[\w.-]{1,255}:\d|tcp\()"""),
    (("hf_", "ghp_", "gho_", "ghs_", "ghu_"), r"(?<![A-Z\d])((?:hf|gh[posu])_[A-Za-z\d]{20,})"),
    (("sk-",), r"(?<![A-Za-z\d])(sk-[\w-]{16,})"),
    (("github_pat_", "glpat-", "nvapi-", "xox"), r"\b((?:github_pat_|glpat-|nvapi-|xox[abps]-)[\w-]{16,})"),
    (("AKIA", "ASIA", "LTAI", "AIza"), r"\b(A[KS]IA[A-Z\d]{16}|LTAI\w{12,}|AIza[\w-]{30,})"),
    (("eyJ",), r"(?<![\w-])(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"),
    (("Bearer",), r"Bearer[ \x1f]([\w.~+/=-]+)"),
    (("Basic ",), r"Basic ((?=[a-zA-Z+/]{0,80}[\d=])[A-Za-z\d+/]{8,}=*)"),
    (("/hook", "hooks"), r"(?:hooks\.slack\.com/services|/webhooks|/bot/v2/hook)/([\w/-]{8,})"),
)
_TOOLS = (
    (("redis-cli", "valkey-cli"), rf"-cli\b{_SAME_COMMAND}\s-a{_GAP}"),
    (("redis-cli", "valkey-cli"), rf"-cli\b{_SAME_COMMAND}\s(?:AUTH|auth){_GAP}"),
    (("mysql", "mariadb"), rf"\b(?:mysql|mariadb)\w{{0,9}}(?=\s){_SAME_COMMAND}\s-p(?=\S)"),
    (("sshpass",), rf"sshpass{_GAP}-p(?:{_GAP})?"),
    (("login",), rf"\slogin(?=\s){_SAME_COMMAND}\s-p{_GAP}"),
    (("wandb",), rf"wandb{_GAP}login{_GAP}(?:--\S{{1,20}}{_GAP})?(?!-)"),
    (("ossutil", "obsutil"), rf"o[sb]sutil{_SAME_COMMAND}\s-k(?:=|{_GAP})"),
    (("alias", "host"), rf"\bmc{_GAP}(?:alias{_GAP}set|config{_GAP}host{_GAP}add)(?:{_GAP}\S{{1,300}}){{3}}{_GAP}"),
    (("configure",), rf"configure{_GAP}set{_GAP}aws_(?:secret|session|access)\w{{1,20}}{_GAP}"),
    (("-stdin", "-token"), r"\b(?:echo(?: -n)?|printf(?: '?%s'?)?) (?=\S{1,500} ?\|[^\n;&|]{0,200}-(?:stdin|token)\b)"),
    # A user and password. Two numbers are the user and group of `docker run`.
    (("curl", "etcdctl"), rf"""(?<![\w-])(?:-[a-zA-Z]{{0,5}}[uU](?:{_GAP})?|--(?:proxy-)?user(?:=|{_GAP}))"""
                          r"""(?=["']?[^\s:]{0,200}:(?!\d{1,6}\s|\$|//)\S)"""),
)  # fmt: skip
_BASE64_LINE = r"(?m)(?<!\S)(?!/[a-z]+/)(?=\S{0,69}[A-Z])(?=\S{0,69}[a-z])([A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?)\r?$"

_SIGNS = ("PRIVATE KEY", *(sign for signs, _ in (*_SHAPES, *_TOOLS) for sign in signs))


def has_sign(text: str) -> bool:
    """Most texts have none, and need no look at each shape and tool."""
    return any(map(text.__contains__, _SIGNS))


def by_shape(text: str) -> Iterator[Extent]:
    for signs, pattern in _SHAPES:
        if any(sign in text for sign in signs):
            for found in re.finditer(pattern, text):
                # `user:$PASSWORD` names a variable.
                if not re.fullmatch(r"(?:[\w${}]*:)?\$\{?[A-Z_]+\}?", found[1]):
                    yield Extent(*found.span(1))
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Extent]:
    """Each line of a PEM block, whether its line ends are real, written as `\\n` or lost."""
    for block in re.finditer(r"BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-{1,5}((?:[\w\s+/=:,\\]|-(?!--))*)", text):
        for line in re.compile(r"\\[nr]|([A-Za-z\d+/=]+)").finditer(text, *block.span(1)):
            if line[1]:
                yield Extent(*line.span(1))


def by_tool(text: str) -> Iterator[Extent]:
    for signs, pattern in _TOOLS:
        if any(sign in text for sign in signs):
            done = 0
            for found in re.finditer(pattern, text):
                if found.end() >= done:
                    bare = values.WHOLE_WORD if found[0].endswith(WORD) else values.IN_SHELL
                    spans, done = values.value_at(text, found.end(), bare)
                    yield from spans


def by_line(text: str) -> Iterator[Extent]:
    """A line of a key that has lost its first line, and the lines of a YAML list or block under a secret's name."""
    if len(text) >= 64:
        yield from (Extent(*found.span(1)) for found in re.finditer(_BASE64_LINE, text))
    depth = None
    for line in re.finditer(r"(?m)^( *)(\S[^\r\n\x1e\x1f]*)", text) if "\n" in text else ():
        indent, body = len(line[1]), line[2]
        if depth is not None and (indent > depth or (indent == depth and body.startswith("- "))):
            if item := re.match(r"(?:- +)?(?:[\w.-]{1,80}:(?: +|$))?([^\s#].*)?", body):
                yield from [Extent(line.start(2) + item.start(1), line.end(2))] if item[1] else []
        else:
            opening = re.fullmatch(r"""["']?([\w.-]+)["']? ?:(?: +[|>][+-]?)? *(?:#.*)?""", body[:300])
            depth = indent if opening and is_secret(opening[1]) else None
