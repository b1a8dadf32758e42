"""English that would reach a Chinese reader: found in the source, and in what a run says."""

import ast
import functools
import gettext
import re
import string
from unittest import mock

import ahocorasick_rs

from mxpreflight import messages

WORDS = r"(?<![\w\\-])[A-Za-z][a-z]+,? [a-z]{2,}\b(?![_=(-])|\0 [a-z]{2,}\b(?![_=.(-])|(?<![\w\\-])[a-z]{2,} \0"
SEARCHES = r"re\..*|.*\.(split|r?partition|(starts|ends)with|remove(pre|suf)fix|find|count)"
MARK = "# verbatim"  # on a line of a statement: its text is a command, a stored value or another program's words


def _text(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else "\0" for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None


def _is_not_shown(node):
    """A docstring, a pattern, a comparison, or an error that only a programmer can cause."""
    if isinstance(node, ast.Call):
        function = ast.unparse(node.func)
        return bool(re.fullmatch(SEARCHES, function)) or function in ("TypeError", "AttributeError", "OverflowError")
    return isinstance(node, ast.Compare) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))


def unmarked(source, declared):
    """The line and text of each phrase that is neither in a call of `say` nor a part of the `declared` texts."""
    lines = source.splitlines()

    def own_lines(statement):
        if isinstance(statement, ast.ClassDef):
            return [lines[statement.lineno - 1]]
        return [] if hasattr(statement, "body") else lines[statement.lineno - 1 : statement.end_lineno]

    def within(node, in_function):
        is_marked = isinstance(node, ast.stmt) and any(MARK in line for line in own_lines(node))
        if is_marked or _is_not_shown(node):
            return
        children = list(ast.iter_child_nodes(node))
        if (text := _text(node)) is not None:
            is_declared = not in_function and all(part in declared for part in text.split("\0"))
            if re.search(WORDS, text) and not is_declared and MARK not in lines[node.lineno - 1]:
                yield node.lineno, text
            children = [each for each in children if not isinstance(each, ast.Constant)]
        elif isinstance(node, ast.Call) and (name := getattr(node.func, "id", "")) in ("say", "plural"):
            if name == "plural":
                yield node.lineno, "plural() is English alone; use {name:plural noun}"
            elif isinstance(node.args[0], ast.Constant):
                children.remove(node.args[0])
            elif isinstance(node.args[0], ast.JoinedStr | ast.BinOp | ast.IfExp):
                yield node.lineno, "the template of say() is not one literal"
        for child in children:
            yield from within(child, in_function or isinstance(node, ast.FunctionDef | ast.Lambda))

    return list(within(ast.parse(source), False))


@functools.cache
def _phrases():
    """The runs of three words or more in our own texts."""
    texts = gettext.translation("mxpreflight", messages.CATALOGUES, ["zh"])._catalog
    runs = {run.strip() for text in texts if text for run in re.split(r"\{[^{}]*\}|`[^`]*`", text)}
    return ahocorasick_rs.AhoCorasick([run for run in runs if re.search(r"\b[a-z]+ [a-z]+ [a-z]+\b", run)])


def _only_values(template):
    try:
        places = [(name, spec) for _, name, spec, _ in string.Formatter().parse(template) if name]
    except ValueError:
        return ""
    return " ".join(f"{{{name}:{spec}}}" for name, spec in places if not spec.startswith(("plural", "choose")))


def lost(text):
    """The phrases of ours in a text that no translation would reach, as when an f-string has glued it together."""
    with mock.patch.object(messages, "_catalogue", lambda language: _only_values):
        return _phrases().find_matches_as_strings(messages.translated(text, "zh"))


_seen = set()


def lost_in(report):
    """The same for a report. Most of its texts were in earlier ones, and are not looked at again."""
    texts = [(each.check, text) for each in report.findings for text in (each.message, each.fix, each.doubt) if text]
    texts += [("coverage", report.coverage.reason)] if report.coverage else []
    texts += [("suggestion", text) for text in report.suggestion.given_up] if report.suggestion else []
    found = []
    for owner, text in texts:
        if (key := (owner, hash(text), type(text))) not in _seen:
            messages.translated(text, "zh")  # it must not raise
            found += (phrases := [(phrase, text) for phrase in lost(text)])
            _seen.update([] if phrases else [key])
    return found
