"""From a script's words to a command's arguments."""

import re
from collections.abc import Callable, Iterable, Sequence

from mxpreflight.invocation.process import Failed, Loose, Trail, Unreadable
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import arithmetic, braces, patterns
from mxpreflight.invocation.shell.scanner import NAME, as_assignment
from mxpreflight.invocation.shell.state import ANY_WORDS, BLANKS, ShellEnd, State
from mxpreflight.invocation.shell.syntax import Arithmetic, Computed, Node, Parameter, Word, literal
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

# A piece is some text and where it came from, which decides what may still happen to it.
QUOTED, TYPED, EXPANDED, BREAK = range(4)
Piece = tuple[str, int]

# A variable so named holds one path or name. Any other that only the shell knows may hold several flags.
ONE_WORD = r"(?i)(?!.*(ARG|OPT|FLAG|PARAM))\w*(MODEL|WEIGHTS?|CKPT|CHECKPOINT|PATH|DIR|NAME|_ID)"


class Aborted(Failed):
    """An expansion fails, which ends the shell."""


def delimiter(separators: str) -> str:
    """A pattern for what lies between two fields."""
    blanks = "".join(char for char in separators if char in BLANKS)
    others = re.escape("".join(char for char in separators if char not in BLANKS))
    around = f"[{blanks}]*" if blanks else ""
    return "|".join([f"{around}[{others}]{around}"] * bool(others) + [f"[{blanks}]+"] * bool(blanks)) or "(?!)"


class Expander:
    """Expands the words of one command. `state` takes in what they assign, as `${X:=1}` does."""

    def __init__(self, trail: Trail, state: State, run: Callable[[Node, State], ShellEnd]) -> None:
        self.trail, self.dialect, self.state, self._run = trail, state.dialect, state, run
        self.succeeds: bool | None = True  # the last command substitution

    def text(self, word: Word, assigned: bool = False) -> str:
        """The word where it is not split, as in an assignment."""
        return "".join(text for text, _ in self._pieces(word, assigned))

    def number(self, word: Word) -> int | None:
        text = self.text(word)
        value, self.state = arithmetic.evaluate(text, self.state)
        return value

    def key(self, name: str, index: Word) -> str:
        """Where an index points in an array."""
        array = self.state.array(name)
        if "A" in array.traits:
            return self.text(index)
        position = self.number(index)
        if position is not None and position < 0 and (entries := array.entries()):
            position += max(map(int, entries)) + 1
        return COMPUTED if position is None or position < 0 or self.dialect == "zsh" else str(position)

    def output(self, node: Node) -> str:
        """What these commands print."""
        options = self.state.options
        if self.dialect == "bash" and "inherit_errexit" not in options:
            options -= {"errexit"}
        ending = self._run(node, self.state._replace(out="", options=options))
        self.state, self.succeeds = self.state._replace(stdin=ending.stdin), ending.succeeds
        return COMPUTED if ending.out is None else ending.out

    def pattern(self, word: Word) -> str | None:
        """The word as a pattern for fnmatch, or None where fnmatch might read it differently from the shell."""
        pieces = self._pieces(word)
        bare = patterns.without_classes("".join(text for text, kind in pieces if kind != QUOTED))
        if any(COMPUTED in text or ("[" in bare and kind == QUOTED) for text, kind in pieces):
            return None
        if re.search(r"[\\(]|\[:" + (r"|\[\^" if self.dialect != "bash" else ""), bare) or len(bare) > 256:
            return None
        if "[" in bare:
            return bare.replace("[^", "[!")
        return "".join(re.sub(r"[*?[]", r"[\g<0>]", text) if kind == QUOTED else text for text, kind in pieces)

    def regex(self, word: Word) -> str:
        return "".join(re.escape(text) if kind == QUOTED else text for text, kind in self._pieces(word))

    def fields(self, words: Iterable[Word]) -> list[str]:
        fields: list[str] = []
        for word in words:
            several = [word] if self.dialect == "dash" else braces.expand(word)
            if self.dialect == "dash" and _splits_after_all_arguments(word):
                several = None
            if several is None:
                self._pieces(word)
                start = (literal(word[:1]) or "").partition("{")[0]
                fields.append(Loose(("" if "~" in start else start) + COMPUTED))
            for each in several or ():
                # Outside its POSIX mode, bash expands a tilde in any word that looks like an assignment.
                assigned = self.dialect == "bash" and as_assignment(each, True) is not None
                fields += [self._finish(field) for field in self._split(self._pieces(each, assigned, named=True))]
        return fields

    def _split(self, pieces: Sequence[Piece]) -> list[list[Piece]]:
        fields: list[list[Piece]] = [[]]
        separators = self.state.separators
        for text, kind in pieces:
            if kind == BREAK:
                fields.append([])
            elif kind != EXPANDED:
                fields[-1] += [(text, kind)] if text or kind == QUOTED else []
            elif self.dialect == "zsh" and COMPUTED not in text:
                fields[-1] += [(text, QUOTED)] if text else []
            elif COMPUTED in separators:
                fields[-1] += [(COMPUTED, kind)] if text else []
            else:
                for position, part in enumerate(re.split(f"({delimiter(separators)})", text)):
                    if position % 2:  # a separator that is no blank ends a field, even an empty one
                        fields[-1] += [("", QUOTED)] if part.strip(BLANKS) else []
                        fields.append([])
                    elif part:
                        fields[-1].append((part, kind))
        return [field for field in fields if field]

    def _finish(self, field: Sequence[Piece]) -> str:
        text = "".join(text for text, _ in field)
        bare = "".join("x" * len(text) if kind == QUOTED else text for text, kind in field)
        glob = re.search(r"[*?]" if "]" not in bare.partition("[")[2] else r"[*?[]", bare)
        if glob and "noglob" not in self.state.options:
            return Loose(text[: glob.start()] + COMPUTED)
        return Loose(text) if COMPUTED in bare else text

    def _pieces(self, word: Word, assigned: bool = False, named: bool = False) -> list[Piece]:
        pieces: list[Piece] = []
        for index, part in enumerate(word):
            if isinstance(part, Parameter):
                more = self._parameter(part)
            elif isinstance(part, Computed):
                more = self._computed(part)
            elif isinstance(part, Arithmetic):
                value = self.number(part.expression)
                more = [(COMPUTED, QUOTED) if value is None else (str(value), QUOTED if part.quoted else EXPANDED)]
            elif part.quoted or "~" not in part.text:
                more = [(part.text, QUOTED if part.quoted else TYPED)]
            else:
                start = (r"\A[^=]*=" if assigned and named else r"\A") if index == 0 else "(?!)"
                more = self._tildes(part.text, start, assigned, last=index == len(word) - 1)
            self.trail.spend(characters=sum(len(text) + 1 for text, _ in more))
            pieces += more
        return pieces

    def _tildes(self, text: str, start: str, assigned: bool, last: bool) -> list[Piece]:
        pieces: list[Piece] = []
        done = 0
        for match in re.finditer(f"(?:{start}|:)(~[^/:]*)" if assigned else f"{start}(~[^/]*)", text):
            if last or match.end() < len(text):
                home = self.state.get("HOME").value if match[1] == "~" else None
                pieces += [(text[done : match.start(1)], TYPED), (home or COMPUTED, QUOTED)]
                done = match.end()
        return [*pieces, (text[done:], TYPED)]

    def _computed(self, part: Computed) -> list[Piece]:
        text = COMPUTED
        if part.runs is not None and part.pipe:
            self._run(part.runs, self.state._replace(stdin=None))
        elif part.runs is not None:
            text = self.output(part.runs).rstrip("\n")
        return [(text, QUOTED if part.quoted else EXPANDED)]

    def _parameter(self, part: Parameter) -> list[Piece]:
        kind = QUOTED if part.quoted else EXPANDED
        if self.dialect == "dash" and (form := _only_in_bash(part)):
            return [(self._abort(Trouble("not-in-dash", name=form)), kind)]
        if part.name in ("@", "*") or (part.key and literal(part.key) in ("@", "*")):
            return self._list(part, kind)
        action = part.operator[-1:] if re.fullmatch(":?[-=+?]", part.operator) else ""
        value = self._value(part, has_default=action in ("-", "=") and self._trusts_default(part))
        if value == COMPUTED and action != "+" and re.fullmatch(ONE_WORD, part.name):
            kind = QUOTED
        if not action:
            if value is None and "nounset" in self.state.options:
                value = self._unset(part) if part.key is None and not part.prefix else COMPUTED
            if part.prefix == "#":
                return [(str(len(value or "")) if _is_plain(value or "") else COMPUTED, kind)]
            return [(self._changed(value, part) if part.operator else value or "", kind)]
        unclear = part.prefix == "#" or (action in "=?" and not value and (part.key or part.prefix))
        if unclear or (value and not value.strip(COMPUTED)):
            self._maybe(part.operand)
            self.state = self.state.forget([part.name] if action == "=" else [])
            return [(COMPUTED, kind)]
        present = bool(value) if part.operator.startswith(":") else value is not None
        if action == "+":
            return self._operand(part, kind) if present else [("", kind)]
        return [(value or "", kind)] if present else self._default(part, kind)

    def _trusts_default(self, part: Parameter) -> bool:
        """An image may set any variable. A default that says something is still the likely value."""
        trail = self.trail
        if not trail.host.is_described or part.name in self.state.variables or not part.name.isidentifier():
            return True
        if trail.wary or not part.operand:
            return False
        trail.assumed = trail.assumed or say("the image may set a variable such as {name}", name=part.name)
        return True

    def _value(self, part: Parameter, has_default: bool) -> str | None:
        if part.key is None:
            value = self.state.value(part.name, has_default and part.prefix != "!")
        else:
            key, entries = self.key(part.name, part.key), self.state.array(part.name).entries()
            value = COMPUTED if entries is None or COMPUTED in key else entries.get(key)
        if part.prefix == "!":
            named = value and re.fullmatch(rf"{NAME}|[0-9]{{1,4}}", value)
            return self.state.value(named[0], has_default) if named else COMPUTED
        return value

    def _maybe(self, word: Word) -> None:
        """For a word that the shell may or may not expand: raise its doubts, and forget what it assigns."""
        before = self.state
        try:
            self._pieces(word)
        except Aborted:
            raise Unreadable(say("an expansion fails or not, by a value that only the shell can compute")) from None
        self.state = before.forget(name for name in self.state.variables if self.state.get(name) != before.get(name))

    def _default(self, part: Parameter, kind: int) -> list[Piece]:
        if part.operator.endswith("?"):
            return [(self._unset(part, "demanded"), kind)]
        if part.operator.endswith("="):
            value = self.text(part.operand)
            self.state = self.state.assign(part.name, value)
            return [(value, kind)]
        return self._operand(part, kind)

    def _operand(self, part: Parameter, kind: int) -> list[Piece]:
        pieces = self._pieces(part.operand)
        return [("", kind), *((text, kind if origin == TYPED else origin) for text, origin in pieces)]

    def _abort(self, trouble: Trouble) -> str:
        try:
            self.trail.stop(trouble)
        except Failed:
            raise Aborted from None
        return COMPUTED

    def _unset(self, part: Parameter, case: str = "") -> str:
        remedy = "argument" if part.name.isdecimal() else ""
        return self._abort(Trouble("unset-variable", case=case, remedy=remedy, name=part.name))

    def _list(self, part: Parameter, kind: int) -> list[Piece]:
        items, sign = self._items(part), part.operator
        whole = not any(isinstance(item, Loose) for item in items)
        if part.prefix == "#":
            return [(str(len(items)) if whole else COMPUTED, QUOTED)]
        if sign in ("-", ":-", "+", ":+"):
            certain = [item for item in items if not isinstance(item, Loose) and item.strip(COMPUTED)]
            if items and not certain:
                self._maybe(part.operand)
                items = ANY_WORDS
            elif bool(items) == sign.endswith("+"):
                return self._operand(part, kind)
        elif sign == ":":
            items = self._slice_of_list(items, part) if whole else ANY_WORDS
        elif sign:
            items = [self._changed(item, part) for item in items] if whole and sign[0] in "#%/^," else ANY_WORDS
        if part.quoted and "*" in (part.name, part.key and literal(part.key)):
            return [(self.state.separators[:1].join(items), QUOTED)]
        pieces: list[Piece] = []
        for item in items:
            loose = isinstance(item, Loose)
            pieces += [(" ", BREAK), (item.partition(COMPUTED)[0] if loose else item, kind)]
            pieces += [(COMPUTED, EXPANDED)] if loose else []
        return pieces[1:]

    def _items(self, part: Parameter) -> Sequence[str]:
        if not part.key:
            return ANY_WORDS if part.prefix == "!" else self.state.positional[1:]
        array = self.state.array(part.name, has_default=bool(part.operator))
        if "A" in array.traits and len(array.items or ()) > 1 and part.prefix != "#":
            self.trail.doubt(say("bash goes through an associative array in an order of its own"), "start")
        entries = array.entries()
        if entries is None:
            return ANY_WORDS if part.prefix == "!" else array.items or ANY_WORDS
        return list(entries if part.prefix == "!" else entries.values())

    def _bounds(self, part: Parameter, count: int) -> tuple[int, int] | None:
        """Where `${X:offset:length}` begins and ends."""
        offset = self.number(part.operand)
        length = count if part.second is None else self.number(part.second)
        if offset is None or length is None or offset < -count or self.dialect == "zsh":
            return None
        start = offset + count if offset < 0 else offset
        end = count + length if length < 0 else start + length
        return (start, end) if start <= end else None

    def _slice_of_list(self, items: Sequence[str], part: Parameter) -> Sequence[str]:
        items = items if part.key else self.state.positional
        bounds = self._bounds(part, len(items))
        return items[bounds[0] : bounds[1]] if bounds and self.state.get(part.name).keys is None else ANY_WORDS

    def _changed(self, value: str | None, part: Parameter) -> str:
        """A value under an operator that trims, replaces, slices or changes its case."""
        sign = part.operator
        if value is None or COMPUTED in value or (not value and sign[0] != "/"):
            self._maybe(part.operand)  # shells differ on whether the pattern is expanded for an empty value
            return COMPUTED if value else ""
        self.trail.spend(characters=len(value) * 8)
        if sign == ":":
            bounds = self._bounds(part, len(value))
            return value[bounds[0] : bounds[1]] if bounds and _is_plain(value) else COMPUTED
        if sign[0] in "^,":
            count = 1 if len(sign) == 1 else len(value)
            start = value[:count].upper() if sign[0] == "^" else value[:count].lower()
            return start + value[count:] if _is_plain(value) and not part.operand else COMPUTED
        pattern, new = self.pattern(part.operand), self.text(part.second or ())
        if pattern is None or "&" in new or "\\" in new:  # from bash 5.2 on, these two are special
            return COMPUTED
        result = patterns.replace(value, sign, pattern, new) if sign[0] == "/" else patterns.trim(value, sign, pattern)
        return COMPUTED if result is None else result


def _is_plain(text: str) -> bool:
    """Whether its characters count alike in every locale."""
    return text.isascii() and COMPUTED not in text


def _splits_after_all_arguments(word: Word) -> bool:
    """As `"$@"$X`, in which dash makes and drops empty words by rules of its own."""
    lists = [index for index, part in enumerate(word) if isinstance(part, Parameter) and part.name == "@"]
    return bool(lists) and not all(part.quoted or literal((part,)) for part in word[lists[0] + 1 :])


def _only_in_bash(part: Parameter) -> str | None:
    if part.key is not None:
        return "${NAME[...]}"
    if part.prefix == "!":
        return "${!NAME}"
    return f"${{NAME{part.operator}...}}" if part.operator == ":" or part.operator[:1] in ("/", "^", ",") else None
