"""The types in which an engine says where its lists are, and what a launch asks of them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Literal

from mxpreflight.facts.shelf import Passage
from mxpreflight.records import NamedTuple

if TYPE_CHECKING:
    from mxpreflight.launch.context import Context


class Listing(NamedTuple):
    """One list. Its first place gives it its name in messages."""

    title: str  # plural, such as "tool parsers"
    places: tuple[Passage, ...]
    registered_by: tuple[str, ...] = ()  # how each call begins with which a plugin adds a name, as patterns
    extended_by: tuple[str, ...] = ()  # the variables that name a package of further entries
    plugin_flags: tuple[str, ...] = ()  # the settings that name a file of further entries
    aside: str = ""  # what follows a quoted name, in these files, that is known to be no entry


class Platform(NamedTuple):
    """A vendor's plugin, whose source was read for the ways in which it extends the engine."""

    vendor: str
    package: str
    quantizations: Passage  # all that it allows, as quoted names or as constants
    constants: Passage | None = None  # "CONSTANT value"
    switched: Passage | None = None  # "VARIABLE method method...", for the methods that a variable turns on
    off_by_default: Passage | None = None  # the variables that are known to be off when unset
    exempt: Passage | None = None  # the model types for which it patches the list away
    chosen_by: str = ""  # the variable that lists the plugins to load, among which it goes by its vendor's name


class Asked(NamedTuple):
    """A name that a flag gives."""

    flag: str
    name: str
    unused_without: str = ""  # the flag for lack of which the engine never looks the name up


class Fallback(NamedTuple):
    """When the engine runs transformers' implementation of a model in place of its own."""

    mode: Literal["auto", "always", "never", "other"] = "auto"  # other: a third implementation was chosen
    by_model_type: bool = False  # it takes the class of the model type, whatever the architecture is called
    by_interface: bool = False  # it also takes a class that does not declare itself fit
    needs_trust: bool = True  # for the model's own classes
    doubt: str | None = None  # why it may go on where these say that it stops


def _nothing(context: "Context", kind: str) -> Asked | None:
    return None


class Lists(NamedTuple):
    """An engine's lists by kind, and how it uses them. docs/plugins.md names the kinds."""

    listings: Mapping[str, Listing] = {}
    platforms: tuple[Platform, ...] = ()
    asked: Callable[["Context", str], Asked | None] = _nothing  # what the launch gives for that kind of list
    fallback: Callable[["Context"], Fallback] = lambda context: Fallback(mode="other")
    suffixes: tuple[str, ...] = ()  # the endings that it exchanges to find an architecture
    config_code: tuple[str, ...] = ()  # the files that may treat a model specially, or rename its architecture
    tokenizer_code: tuple[str, ...] = ()  # those that may choose a tokenizer of their own by the architecture
    quantization_code: tuple[str, ...] = ()  # those with the methods' classes
    quantization_files: tuple[str, ...] = ()  # the files of a model that may count for more than its config's method
