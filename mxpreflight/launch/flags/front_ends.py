"""A front end takes its own flags from the command, and gives the rest to the engine's parser."""

from collections.abc import Mapping, Sequence

from mxpreflight.data import shipped
from mxpreflight.errors import Unknown
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class FrontEnd(NamedTuple):
    module: str
    own: Mapping[str, Sequence[str]]  # its flags, without their dashes, and their values
    rest: tuple[str, ...]

    def text(self, flag: str) -> str | None:
        value = "".join(self.own[flag][:1]) if flag in self.own else None
        if value and COMPUTED in value:
            raise Unknown(say("only the shell can compute --{flag}", flag=flag))
        return value

    def require_engine(self, *flags: str) -> None:
        """With each of these flags, it starts something else than the engine."""
        if flag := next((flag for flag in flags if flag in self.own), None):
            raise Unknown(
                say(
                    "with --{flag}, {module} starts a worker that mxpreflight does not know",
                    flag=flag,
                    module=self.module,
                )
            )

    def softened(self, flags: Flags) -> Flags:
        """A flag that the engine lacks may be one that another release of the front end takes."""
        doubt = say("it may be a flag of {module} itself", module=self.module)
        flags.troubles = tuple(
            each._replace(trouble=each.trouble.but(doubt=doubt)) if each.topic == "flags" else each
            for each in flags.troubles
        )
        return flags


def front_end(invocation: Invocation) -> FrontEnd | None:
    if not invocation.kind or invocation.entry not in invocation.kind.front_ends:
        return None
    row = next(row for row in shipped("front_ends") if row["module"] == invocation.entry)
    most = {name: count for key, count in (("switches", 0), ("single", 1), ("lists", -1)) for name in row[key].split()}
    own: dict[str, list[str]] = {}
    rest: list[str] = []
    values: list[str] = []
    room = 0  # how many more words the latest flag takes; below 0, any number
    for word in invocation.arguments:
        head, equals, attached = word.partition("=")
        name = head[2:].replace("_", "-")
        if head.startswith("--") and (name in most or most.get(name.removeprefix("no-")) == 0):
            values = own[name] = [attached] if equals else []
            room = 0 if equals else most.get(name, 0)
        elif room and not _is_flag(word):
            values.append(word)
            room -= 1
        else:
            rest.append(word)
            room = 0
    return FrontEnd(row["module"], own, tuple(rest))


def _is_flag(word: str) -> bool:
    return word.startswith("-") and not word[1:2].isdigit()
