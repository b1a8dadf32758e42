"""The quantization methods that a vendor's platform plugin lets through."""

from collections.abc import Mapping

from mxpreflight.errors import Unknown
from mxpreflight.facts.shelf import Passage, Shelf
from mxpreflight.launch.installed.places import Platform
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Allowed(NamedTuple):
    source: str  # such as "vllm-metax 0.13.0"
    methods: frozenset[str]
    switched_off: Mapping[str, str]  # by method, the variable that would allow it
    exempt: frozenset[str]  # the model types for which it patches the list away
    doubt: str | None  # why the plugin may not be loaded


def allowed_by(shelf: Shelf, platform: Platform) -> Allowed | None:
    """None where the plugin has no source, or allows every method."""
    title = shelf.title(platform.package)

    def read(place: Passage | None, label: str) -> list[str]:
        return (place and shelf.read(place, label)) or []

    entries = read(platform.quantizations, "platform")
    if not entries:
        return None
    constants = dict(entry.split() for entry in read(platform.constants, "constants"))
    if any(entry.isupper() and entry not in constants for entry in entries):
        raise Unknown(say("the quantization methods of {title} are not listed as mxpreflight expects", title=title))
    methods = {constants.get(entry, entry) for entry in entries}
    switched_off: dict[str, str] = {}
    for entry in read(platform.switched, "switched"):
        variable, *names = entry.split()
        if _is_off(shelf, variable, read(platform.off_by_default, "defaults")):
            switched_off |= dict.fromkeys(names, variable)
    exempt = frozenset(read(platform.exempt, "exempt"))
    return Allowed(
        source=title,
        methods=frozenset(methods - set(switched_off)),
        switched_off=switched_off,
        exempt=exempt,
        doubt=_doubt(shelf, platform),
    )


def _is_off(shelf: Shelf, variable: str, off_by_default: list[str]) -> bool:
    return variable in off_by_default and shelf.env.get(variable, "0").strip() == "0"


def _doubt(shelf: Shelf, platform: Platform) -> str | None:
    chosen = shelf.env.get(platform.chosen_by, platform.vendor)
    if platform.vendor in chosen.split(","):
        return None
    return say("{variable} leaves {vendor} out", variable=platform.chosen_by, vendor=platform.vendor)
