"""Reading a script's commands."""

import re

from mxpreflight.invocation.process import Unreadable, base_name, placed, shown
from mxpreflight.invocation.shell import syntax
from mxpreflight.invocation.shell.scanner import NAME, Scanner, as_assignment
from mxpreflight.invocation.shell.syntax import BadSyntax, Block, Dialect, Node, Redirection, Text, Word, literal
from mxpreflight.messages import say

BOUNDARY = r"(?=(?:\\\n)*(?:[ \t\n;&|<>()]|\Z))"
CLOSERS = rf"(?:then|elif|else|fi|do|done|esac|\}}){BOUNDARY}|\)|;;|;&"
DECLARATIONS = ("export", "readonly", "local", "declare", "typeset")


class Parser(Scanner):
    def __init__(self, text: str, dialect: Dialect, nesting: int = 0, file: str | None = None) -> None:
        """Commands that come from no file have no place of their own."""
        super().__init__(text, dialect, nesting)
        self.file = file
        self.comments: list[tuple[int, int]] = []
        self._counted, self._line_number = 0, 1
        self.notes: list[str] = []
        self._documents: list[tuple[str, Redirection]] = []  # those that start at the next line, with their end words

    def script(self) -> tuple[Block, BadSyntax | Unreadable | None]:
        """The lines before the first that cannot be read, which a shell runs regardless, and what is wrong there."""
        commands: list[Node] = []
        try:
            while self._lines():
                line = self._line()
                if self.at < len(self.text) and not self.sees("\n"):
                    raise self._unexpected()
                commands += line
        except (BadSyntax, Unreadable) as error:
            return Block(tuple(commands)), error
        return Block(tuple(commands)), None

    def substitution(self) -> Node:
        with self.nested():
            try:
                body = self._block(may_be_empty=True)
            except BadSyntax as error:  # older releases of bash find it only as they run it, and carry on
                raise Unreadable(say("inside `$(...)`, {error}", error=error)) from None
        self._expect(r"\)", "`)`")
        return body

    def backticks(self, text: str) -> Node:
        body, error = Parser(text, self.dialect, self.nesting).script()
        if error:
            raise Unreadable(say("the command in its backticks cannot be read"))
        return body

    def expanded(self, text: str) -> Word:
        try:
            with self.nested():
                return Parser(text, self.dialect, self.nesting).document()
        except BadSyntax:  # a shell finds that only as it comes to expand the text
            raise Unreadable(say("a here-document or a sum in it cannot be read")) from None

    def _place(self) -> str | None:
        self._line_number += self.text.count("\n", self._counted, self.at)
        self._counted = self.at
        return self.file and f"{shown(base_name(self.file))}:{self._line_number}"

    def _note(self, text: str, place: str | None) -> None:
        self.notes.append(placed(text, place))

    def _blanks(self) -> None:
        if (match := self.take(r"(?:[ \t]|\\\n)*(#[^\n]*)?")) and match[1]:
            self.comments.append(match.span(1))

    def _document(self, end: str, redirection: Redirection) -> Word:
        bare, text, place = re.sub(r"""["'\\]""", "", end), "", self._place()
        while self.at < len(self.text) and (match := self.take(r"([^\n]*)\n?")):
            line = match[1].lstrip("\t") if redirection.operator == "<<-" else match[1]
            if line == bare:
                break
            if self.extended and line.startswith(f"{bare})"):  # bash takes that for the end of a `$(cat <<END` too
                raise Unreadable(say("shells differ on where its here-document ends"))
            text += line + "\n"
        else:
            self._note(say("a here-document is never closed, so it takes in the rest of the script"), place)
        return self.expanded(text) if bare == end else (Text(text, True),)

    def _lines(self) -> bool:
        """Pass blank lines, comments and here-documents. Returns whether anything is left."""
        self._blanks()
        while self.take("\n"):
            for end, redirection in self._documents:
                assert redirection.document is not None
                redirection.document.append(self._document(end, redirection))
            self._documents.clear()
            self._blanks()
        return self.at < len(self.text)

    def _keyword(self, pattern: str) -> str | None:
        self._blanks()
        match = self.take(f"(?:{pattern}){BOUNDARY}")
        return match[0] if match else None

    def _expect(self, pattern: str, what: str) -> None:
        self._blanks()
        if not self.take(pattern):
            raise self._unexpected() if self.at < len(self.text) else self.error(say("{what} is missing", what=what))

    def _close(self, keyword: str) -> None:
        self._expect(re.escape(keyword) + BOUNDARY, f"`{keyword}`")

    def _unexpected(self) -> BadSyntax | Unreadable:
        if self.extended and self.sees(r"(?<=[?*+@!=])\(|[<>]\("):
            return Unreadable(say("it uses a pattern or an array in a way that mxpreflight does not read"))
        if token := self.sees(rf"{CLOSERS}|[;&|<>(]+"):
            return self.error(say("there is an unexpected `{word}`", word=token[0][:4]))
        if self.at == len(self.text):
            return self.error(say("the script ends too early"))
        return self.error(say("there is an unexpected word"))

    def _block(self, may_be_empty: bool = False) -> Node:
        commands: list[Node] = []
        while self._lines() and not self.sees(CLOSERS):
            commands += self._line()
            if not self.sees("\n"):
                break
        if not commands and not may_be_empty:
            raise self._unexpected()
        return Block(tuple(commands))

    def _line(self) -> list[Node]:
        commands: list[Node] = []
        while True:
            command = self._chain()
            separator = self.take(r";(?![;&])|&")
            if separator and separator[0] == "&" and self.sees(">"):
                self._note(
                    say("dash reads `&>` as `&` and then `>`, so that command goes to the background"), self._place()
                )
            commands.append(syntax.Subshells((command,), True) if separator and separator[0] == "&" else command)
            self._blanks()
            if not separator or self.sees(rf"\n|\Z|{CLOSERS}"):
                return commands

    def _chain(self) -> Node:
        first, rest = self._pipeline(), []
        while operator := self.take(r"&&|\|\|"):
            self._lines()
            rest.append((operator[0], self._pipeline()))
        return syntax.Chain(first, tuple(rest)) if rest else first

    def _pipeline(self) -> Node:
        negated = False
        while prefix := self._keyword(r"!|time(?: +-p)?(?! +-)" if self.extended else "!"):
            negated ^= prefix == "!"
            self._blanks()
            if self.sees(r"[\n;]|\Z"):
                raise Unreadable(say("`{prefix}` is given no command", prefix=prefix))
        parts = [self._command()]
        while self.take(r"\|&|\|(?!\|)" if self.extended else r"\|(?!\|)"):
            self._lines()
            parts.append(self._command())
        node = parts[0] if len(parts) == 1 else syntax.Subshells(tuple(parts))
        return syntax.Not(node) if negated else node

    def _command(self) -> Node:
        self._blanks()
        if self.sees(CLOSERS):
            raise self._unexpected()
        with self.nested():
            body = self._compound()
            if body is None:
                return self._simple()
            redirections = []
            while redirection := self._redirection():
                redirections.append(redirection)
            return syntax.Redirected(body, tuple(redirections)) if redirections else body

    def _compound(self) -> Node | None:
        if self.extended and self.take(r"\(\("):
            return self._sum(self.expression())
        if self.take(r"\("):
            body = self._block()
            self._expect(r"\)", "`)`")
            return syntax.Subshells((body,))
        name, brackets = r"([\w.:/+@-]+)" if self.extended else r"([\w.:-]+)", r"[ \t]*\([ \t]*\)"
        header = self.take(name + brackets)
        if header or (self.extended and (header := self.take(rf"function[ \t]+{name}(?:{brackets})?"))):
            self._lines()
            return syntax.Function(header[1], self._command(), self.file)
        match self._keyword(r"\{|if|while|until|for|case" + (r"|\[\[|select|coproc" if self.extended else "")):
            case None:
                return None
            case "{":
                body = self._block()
                self._close("}")
                return body
            case "if":
                return self._if()
            case "while":
                return syntax.While(self._block(), self._loop_body())
            case "until":
                return syntax.While(syntax.Not(self._block()), self._loop_body())
            case "for":
                return self._for()
            case "case":
                return self._case()
            case "[[":
                return self._test()
            case keyword:
                raise Unreadable(say("it uses `{keyword}`", keyword=keyword))

    def _sum(self, text: str) -> Node:
        value = (syntax.Arithmetic(True, self.expanded(text)),)
        return syntax.Test((value, (Text("!="),), (Text("0"),)), self._place())

    def _if(self) -> Node:
        condition = self._block()
        self._close("then")
        then = self._block()
        if self._keyword("elif"):
            with self.nested():
                return syntax.If(condition, then, self._if())
        otherwise = self._block() if self._keyword("else") else Block(())
        self._close("fi")
        return syntax.If(condition, then, otherwise)

    def _loop_body(self) -> Node:
        if self.extended and self.sees(r"\{"):
            return self._command()
        self._close("do")
        body = self._block()
        self._close("done")
        return body

    def _words(self) -> list[Word]:
        words = []
        self._blanks()
        while word := self.word():
            words.append(word)
            self._blanks()
        return words

    def _for(self) -> Node:
        self._blanks()
        if self.extended and self.take(r"\(\("):
            return self._counting()
        name = self._keyword(NAME)
        if name is None:
            raise Unreadable(say("a `for` has no plain variable"))
        self._lines()
        words = self._words() if self._keyword("in") else [(syntax.Parameter("@", True),)]
        self.take(";")
        self._lines()
        return syntax.For(name, tuple(words), self._loop_body())

    def _counting(self) -> Node:
        parts = self.expression().split(";")
        if len(parts) != 3:
            raise Unreadable(say("a `for ((` does not have three parts"))
        start, condition, step = self._sum(parts[0]), self._sum(parts[1].strip() or "1"), self._sum(parts[2])
        self._blanks()
        self.take(";")
        self._lines()
        # `set -e` passes over what follows `!`, as it does over these two.
        return Block((syntax.Not(start), syntax.While(condition, self._loop_body(), syntax.Not(step))))

    def _case(self) -> Node:
        self._blanks()
        subject, arms = self.word(), []
        self._lines()
        self._close("in")
        while self._lines() and not self.sees(f"esac{BOUNDARY}"):
            self.take(r"\(")
            patterns = self._words()
            while self.take(r"\|"):
                patterns += self._words()
            self._expect(r"\)", "`)`")
            arms.append((tuple(patterns), self._block(may_be_empty=True)))
            if self.sees(";;?&"):
                raise Unreadable(say("a `case` falls through"))
            if not self.take(";;"):
                break
        self._close("esac")
        return syntax.Case(subject, tuple(arms))

    def _test(self) -> Node:
        words: list[Word] = []
        place = self._place()
        while self._lines():
            if words and self._keyword(r"\]\]"):
                return syntax.Test(tuple(words), place)
            if words and literal(words[-1]) == "=~" and (regex := self.regex()):
                words.append(regex)
                continue
            operator = self.take(r"&&|\|\||[;&|<>()]")
            words.append((Text(operator[0]),) if operator else self.word())
        raise Unreadable(say("the end of a `[[` was not found"))

    def _redirection(self) -> Redirection | None:
        self._blanks()
        posix, descriptor = r"<<-?|>>|<>|>\||[<>]&?", r"[0-9]*|&(?=>)|\{\w+\}"
        match = self.take(rf"({descriptor})(?![<>]\()(<<<|{posix})" if self.extended else f"([0-9]?)({posix})")
        if not match:
            return None
        self._blanks()
        start = self.at
        is_document = match[2] in ("<<", "<<-")
        if is_document and self.sees(r"\S*[$`]"):
            raise Unreadable(say("shells differ on where its here-document ends"))
        if not (target := self.word()):
            raise self._unexpected()
        redirection = Redirection(match[2], target, match[1], [] if is_document else None)
        if is_document:
            self._documents.append((self.text[start : self.at], redirection))
        return redirection

    def _array(self, assignment: syntax.Assignment | None) -> syntax.Assignment | None:
        """The assignment with its items, where a bracket follows its `=`."""
        if not (self.extended and assignment and assignment.value == (Text(""),) and self.take(r"\(")):
            return None
        items: list[Word] = []
        while self._lines() and (more := self._words()):
            items += more
        self._expect(r"\)", "`)`")
        return assignment._replace(items=tuple(items))

    def _simple(self) -> Node:
        assignments, redirections, arrays = [], [], []
        words: list[Word] = []
        place = self._place()
        while True:
            if redirection := self._redirection():
                redirections.append(redirection)
                continue
            if not (word := self.word()):
                break
            assignment = as_assignment(word, self.extended)
            if assignment and not words:
                assignments.append(self._array(assignment) or assignment)
            elif words and literal(words[0]) in DECLARATIONS and (array := self._array(assignment)):
                arrays.append(array)
            else:
                words.append(word)
        if not (assignments or words or redirections):
            raise self._unexpected()
        start = (literal(words[0][:1]) or "") if words else ""
        if self.extended and re.fullmatch(rf"{NAME}\[[^]]*", start):
            raise Unreadable(say("an array's index holds a space"))
        if flag := re.match(r"--?[A-Za-z][\w.-]*", start):
            self._note(
                say(
                    "`{flag}` starts a new command, so no server gets it or the flags after it: the line "
                    "before must end in a backslash, with nothing after that",
                    flag=shown(flag[0]),
                ),
                place,
            )
        return syntax.Simple(tuple(assignments), tuple(words), tuple(redirections), place, tuple(arrays))
