"""Reading a launch's arguments by the grammar of the release that will read them."""

import contextlib
from collections.abc import Callable, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import Invocation
from mxpreflight.launch.flags import config
from mxpreflight.launch.flags.parser import EngineParser
from mxpreflight.launch.flags.reading import Argument, FlagTrouble, Reading, TooManyTroubles
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.flags.table import Grammar, Release, candidates, dotted
from mxpreflight.messages import say
from mxpreflight.text import numbers

MOST_ARGUMENTS = 4096
# With no release to go by, every table is tried, unless the newest is as far off as this.
MOST_TROUBLES_TO_GO_ON = 16

# An engine's own way through its arguments, around `scan`.
ReadWords = Callable[[Reading, list[Argument], config.ConfigFile | None], None]


def installed_version(engine: str, packages: Packages | None) -> str:
    """Empty where it is not installed, or cannot be told."""
    with contextlib.suppress(Unknown):
        return (packages and packages.version(engine)) or ""
    return ""


def refuse_too_many(count: int) -> None:
    if count > MOST_ARGUMENTS:
        raise Unknown(say("the launch has more than the {most} arguments that mxpreflight reads", most=MOST_ARGUMENTS))


def read(host: Host, invocation: Invocation, version: str, parser: EngineParser, read_words: ReadWords) -> Flags:
    """Read by each grammar that the release may have. Only what all of them object to is a trouble."""
    file = config.load(host, parser.config, invocation)
    refuse_too_many(len(invocation.arguments) + len(file.settings if file else ()))
    # A build from a checkout without tags calls itself 0.1.dev1 or 0.0.0, whatever its age.
    release = numbers(version) if numbers(version) >= (0, 2) else ()
    title = f"{parser.title} {dotted(release)}".rstrip()
    tables, covered = candidates(parser.engine, release, final=version.partition("+")[0] == dotted(release))

    def by_table(table: Release) -> Reading:
        reading = Reading(parser, Grammar(parser.engine, table), title, invocation.doubts.get("arguments"))
        read_words(reading, [Argument(text) for text in invocation.arguments], file)
        return reading

    readings = [by_table(tables[0])]
    for table in tables[1:]:
        latest = readings[-1].troubles
        if all(each.lasting for each in latest) or (not release and len(latest) > MOST_TROUBLES_TO_GO_ON):
            break
        with contextlib.suppress(TooManyTroubles):
            readings.append(by_table(table))
    best = min(readings, key=lambda reading: sum(each.topic != "ignored" for each in reading.troubles))
    table_doubt = invocation.doubts.get("packages")
    if not covered:
        table_doubt = say("it was judged by the flags of {table}", table=dotted(best.grammar.release))
    return Flags(
        engine=parser.engine,
        title=title,
        release=release,
        given=best.given,
        unlisted=best.unlisted,
        doubt=best.doubt,
        unsure=best.unsure,
        troubles=[_resting_on_table(each, table_doubt) for each in _common(best, readings)],
        config=file.path if file else None,
        table=best.grammar.release,
        covered=covered,
        table_doubt=table_doubt,
        source=parser.source,
    )


def _common(best: Reading, readings: Sequence[Reading]) -> list[FlagTrouble]:
    """The best reading's first trouble with each subject, where every other reading has one too."""
    common = set.intersection(*({(each.topic, each.trouble.subject) for each in one.troubles} for one in readings))
    first: dict[tuple[str, str | None], FlagTrouble] = {}
    for each in best.troubles:
        first.setdefault((each.topic, each.trouble.subject), each)
    return [each for key, each in first.items() if key in common]


def _resting_on_table(found: FlagTrouble, doubt: str | None) -> FlagTrouble:
    """A release that we have not seen may accept what all the others refuse."""
    if doubt is None or found.lasting or found.topic == "ignored":
        return found
    return found._replace(trouble=found.trouble.but(doubt=doubt))
