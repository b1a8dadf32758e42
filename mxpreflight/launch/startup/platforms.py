"""Which of the engine's platform plugins will be active."""

import enum
import sys
from collections.abc import Iterator, Mapping

from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import EntryPoint
from mxpreflight.host import plugins
from mxpreflight.launch.startup.parts import PlatformChoice
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble


class Activation(enum.Enum):
    ALWAYS = enum.auto()
    DECIDES = enum.auto()  # by what it finds on the machine
    UNREAD = enum.auto()


def examine(site: Site) -> Iterator[Seen]:
    choice = site.parts.platforms
    if choice is None or _is_bypassed(site):
        return
    installed = site.packages.entry_points(choice.group)
    chosen = site.env.get(choice.chosen_by) if choice.chosen_by else None
    if chosen:
        names = list(installed) or [say("none")]
        unknown = Trouble("not-installed", variable=choice.chosen_by, name=chosen, names=names)
        yield Met(chosen) if chosen in installed else unknown
    elif installed:
        yield from _among(site, choice, installed)


def _is_bypassed(site: Site) -> bool:
    """The launch may be meant for other hardware than the cards that are here."""
    return site.vendor != site.context.vendor


def _among(site: Site, choice: PlatformChoice, installed: Mapping[str, EntryPoint]) -> Iterator[Seen]:
    allowed = _allowed(site, choice)
    loaded = {name: plugin for name, plugin in installed.items() if allowed is None or name in allowed}
    ours = [name for name, plugin in installed.items() if plugin.distribution == choice.vendors.get(site.vendor or "")]
    values = {"variable": choice.allowed_by, "engine": site.context.flags.title, "names": list(loaded)}
    foreign = [name for name in loaded if name not in ours and loaded[name].distribution in choice.vendors.values()]
    if len(loaded) > 1:
        best = next(name for name in (*ours, *loaded) if name in loaded)
        yield _several(site, choice, loaded, best).but(**values)
    elif ours and not loaded:
        value = _with_its_relatives(site, choice, installed[ours[0]], ours[0], allowed or [])
        yield Trouble("left-out", name=ours[0], value=value).but(**values)
    elif foreign and site.vendor and _activation(site, loaded[foreign[0]]) is not Activation.DECIDES:
        yield Trouble("other-vendor", distribution=loaded[foreign[0]].distribution).but(**values)
    else:
        yield from map(Met, loaded)


def _allowed(site: Site, choice: PlatformChoice) -> list[str] | None:
    """None: all of them."""
    value = site.env.get(choice.allowed_by)
    if value is None or not (value or choice.strict_list):
        return None
    return [name if choice.strict_list else name.strip() for name in value.split(",")]


def _several(site: Site, choice: PlatformChoice, loaded: Mapping[str, EntryPoint], best: str) -> Trouble:
    activations = {name: _activation(site, plugin) for name, plugin in loaded.items()}
    eager = [name for name, activation in activations.items() if activation is not Activation.DECIDES]
    if len(eager) < 2:
        return Trouble("undecided")
    unread = [name for name in eager if activations[name] is Activation.UNREAD]
    doubt = None
    if len(eager) - len(unread) < 2:
        doubt = say("{plugin} could not be read, and may stay inactive", plugin=unread[-1])
    if choice.chosen_by:
        return Trouble(
            "several", doubt=doubt, setting=f"{choice.chosen_by}={best}", chooser=choice.chosen_by, value=best
        )
    plugin = loaded[best]
    others = {each.distribution for each in loaded.values()} - {plugin.distribution}
    general = site.packages.entry_points(choice.general_group)
    kept = [name for name, each in general.items() if each.distribution not in others]
    value = _with_its_relatives(site, choice, plugin, best, kept)
    return Trouble(
        "several", doubt=doubt, setting=f"{choice.allowed_by}={value}", chooser=choice.allowed_by, value=value
    )


def _with_its_relatives(site: Site, choice: PlatformChoice, plugin: EntryPoint, name: str, kept: list[str]) -> str:
    """A list that allows a platform and its distribution's general plugins, which patch the engine for it."""
    general = site.packages.entry_points(choice.general_group)
    relatives = [other for other, each in general.items() if each.distribution == plugin.distribution]
    return ",".join(filter(None, dict.fromkeys([name, *relatives, *map(str.strip, kept)])))


def _activation(site: Site, plugin: EntryPoint) -> Activation:
    module, _, function = plugin.target.partition(":")
    path = site.packages.module(module) or ""
    try:
        if site.host.kind(path) == "folder":
            path += "/__init__.py"
        registration = site.host.ask(plugins.registration, path, function) if path.endswith(".py") else None
    except (Unknown, OSError):
        return Activation.UNREAD
    if registration is None:
        return Activation.UNREAD
    if not registration["constant"]:
        return Activation.DECIDES
    # The engine passes over a plugin that it cannot import.
    imports = set(registration["imports"]) - sys.stdlib_module_names
    return Activation.ALWAYS if all(map(site.packages.module, imports)) else Activation.DECIDES
