"""What an engine tells the shared code about its own parser."""

from collections.abc import Sequence

from mxpreflight.records import NamedTuple


class ParserSource(NamedTuple):
    """Where the installed package declares its flags. Paths start inside the package."""

    files: Sequence[str]  # where any recorded release declares flags, or fields that become flags
    landmarks: Sequence[str]  # unless these flags are found there, the files are not the parser that we know
    other_parsers: Sequence[str] = ()  # those that may take the launch over


class ConfigHabits(NamedTuple):
    """What an engine lets pass in `--config`."""

    suffix_in_any_case: bool = False
    empty_name: bool = False
    empty_file: bool = False


class EngineParser(NamedTuple):
    engine: str  # its distribution, and its table in data/flags/
    title: str
    source: ParserSource
    config: ConfigHabits = ConfigHabits()
    model_flag: str | None = None  # the flag that a bare model lacks; None where the parser takes one
    closed_choices: Sequence[str] = ()  # the settings to whose choices no vendor or plugin adds
    always_json: Sequence[str] = ()  # the settings that are JSON in every release
    replaced: Sequence[str] = ()  # the flags of the past for which the rules name a successor
