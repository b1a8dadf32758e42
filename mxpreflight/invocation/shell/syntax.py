"""The shape of a shell script."""

from typing import Literal, Union

from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

Dialect = Literal["bash", "dash", "zsh", "other"]


class BadSyntax(Exception):
    """A syntax error, for which the shell itself gives up."""

    def __init__(self, what: str, line: int) -> None:
        super().__init__(say("{what} on line {line}", what=what, line=line))
        self.line = line


class Text(NamedTuple):
    text: str
    quoted: bool = False


class Parameter(NamedTuple):
    name: str
    quoted: bool
    operator: str = ""  # `:-`, `##`, `//`, `:` and the like
    operand: "Word" = ()
    second: "Word | None" = None  # the replacement, or the length of a slice
    key: "Word | None" = None
    prefix: str = ""  # `#` or `!`


class Computed(NamedTuple):
    """Command substitution, or a form of parameter that we do not evaluate."""

    quoted: bool
    runs: "Node | None" = None
    pipe: str = ""  # `<` or `>`, in a process substitution


class Arithmetic(NamedTuple):
    quoted: bool
    expression: "Word"


Part = Text | Parameter | Computed | Arithmetic
Word = tuple[Part, ...]


class Assignment(NamedTuple):
    name: str
    appends: bool
    value: Word
    items: tuple[Word, ...] | None = None  # of an array
    key: Word | None = None


class Redirection(NamedTuple):
    operator: str
    target: Word
    descriptor: str = ""  # the number or `&` before the operator
    document: list[Word] | None = None  # a here-document's text, which is added once the parser has come to it


class Simple(NamedTuple):
    assignments: tuple[Assignment, ...]
    words: tuple[Word, ...]
    redirections: tuple[Redirection, ...]
    place: str | None = None
    arrays: tuple[Assignment, ...] = ()  # those given to `declare` and its kin


class Block(NamedTuple):
    commands: tuple["Node", ...]


class Chain(NamedTuple):
    first: "Node"
    rest: tuple[tuple[str, "Node"], ...]  # each after its `&&` or `||`


class Not(NamedTuple):
    body: "Node"


class Subshells(NamedTuple):
    """A pipeline, a command in brackets or one in the background: none changes the shell that starts it."""

    parts: tuple["Node", ...]
    background: bool = False


class Redirected(NamedTuple):
    body: "Node"
    redirections: tuple[Redirection, ...]


class If(NamedTuple):
    condition: "Node"
    then: "Node"
    otherwise: "Node"


class While(NamedTuple):
    condition: "Node"
    body: "Node"
    step: "Node" = Block(())  # the third part of `for ((...))`


class For(NamedTuple):
    name: str
    words: tuple[Word, ...]
    body: "Node"


class Case(NamedTuple):
    subject: Word
    arms: tuple[tuple[tuple[Word, ...], "Node"], ...]


class Function(NamedTuple):
    name: str
    body: "Node"
    file: str | None = None


class Test(NamedTuple):
    """`[[ ... ]]`. `(( x ))` is `[[ $((x)) != 0 ]]`."""

    words: tuple[Word, ...]
    place: str | None = None


Node = Union[Simple, Block, Chain, Not, Subshells, Redirected, If, While, For, Case, Function, Test]  # noqa: UP007


def mentions(tree: object, *texts: str) -> bool:
    """Whether one of these is a word, a parameter's name or an operator anywhere in a part of a script."""
    return any(mentions(each, *texts) for each in tree) if isinstance(tree, tuple) else tree in texts


def literal(word: Word) -> str | None:
    """The text of a word without quotes or expansions."""
    return word[0].text if len(word) == 1 and isinstance(word[0], Text) and not word[0].quoted else None
