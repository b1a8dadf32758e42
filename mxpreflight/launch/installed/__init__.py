"""What the installed engine, its plugins and transformers support, read from their files. Nothing is imported."""

import contextlib
import functools
import importlib
from collections.abc import Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.shelf import Shelf
from mxpreflight.host import lists
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.installed import plugins, transformers
from mxpreflight.launch.installed.model_code import ModelCode
from mxpreflight.launch.installed.names import Names
from mxpreflight.launch.installed.places import Asked, Fallback, Listing, Lists, Platform
from mxpreflight.launch.installed.platform import Allowed, allowed_by
from mxpreflight.launch.installed.plugins import PluginSource
from mxpreflight.messages import say


class Installed:
    """The installation's lists. Plugins may rely on `names` and `capability`; the rest serves the built-in checks."""

    def __init__(self, facts: Facts, shelf: Shelf, engine: str, places: Lists) -> None:
        self.shelf, self.engine, self.places = shelf, engine, places
        self.model_code = ModelCode(shelf)
        self._facts = facts
        self._names: dict[str, Names] = {}

    def names(self, kind: str) -> Names:
        """One list, such as `architectures`.

        Raises Unknown where it cannot be read, and Skip where the engine keeps none or no source is installed.
        """
        if kind not in self._names:
            listing = self.places.listings.get(kind) or transformers.LISTINGS.get(kind)
            if listing is None:
                words = kind.replace("_", " ")
                raise Skip(say("mxpreflight knows of no list of {kind} in {engine}", kind=words, engine=self.engine))
            self._names[kind] = Names(self.shelf, kind, listing, functools.partial(self._plugins, listing))
        return self._names[kind]

    def capability(self, method: str) -> tuple[int, int] | None:
        """The least compute capability with which the engine takes a quantization method. None: it states none."""
        classes = self.pairs("quantization_classes")
        root = self.shelf.packages.module(self.engine)
        if not root or method not in classes:
            return None
        least = self.shelf.host.ask(
            lists.method_numbers, root, "get_min_capability", places=self.places.quantization_code
        )
        if not all(name in least for name in classes[method]):
            return None
        # The engine may put a relative in its place, such as modelopt_fp4 for modelopt.
        relatives = [name for other in classes if method in other for name in classes[other] if name in least]
        needed = min(least[name] for name in relatives)
        return divmod(needed, 10) if needed else None

    def pairs(self, kind: str) -> dict[str, list[str]]:
        """A list whose entries are a name and a value, by name. Empty where the engine keeps none."""
        found: dict[str, list[str]] = {}
        with contextlib.suppress(Skip):
            for entry in self.names(kind):
                name, _, value = entry.partition(" ")
                found.setdefault(name, []).append(value)
        return found

    def has(self, kind: str, name: str) -> bool:
        """Whether a list that an engine need not keep has the name."""
        return self.keeps(kind) and name in self.names(kind)

    def keeps(self, kind: str) -> bool:
        return kind in self.places.listings or kind in transformers.LISTINGS

    def note(self, kind: str) -> None:
        """Read a short list that this launch does not need, so that a snapshot can judge other launches."""
        with contextlib.suppress(Skip, Unknown, OSError):
            self.names(kind)

    def quotes(self, files: Sequence[str], label: str, name: str) -> bool:
        """Whether those files of the engine hold the name as a string."""
        return self.shelf.quotes(self.shelf.packages.module(self.engine), files, label, name)

    @property
    def title(self) -> str:
        """Such as `vllm 0.13.0`."""
        return self.shelf.title(self.engine)

    @property
    def platform(self) -> Platform | None:
        """The plugin of the cards' vendor, if it is installed."""
        ours = (each for each in self.places.platforms if self.shelf.packages.module(each.package))
        return next((each for each in ours if each.vendor == self._context.vendor), None)

    def allowed(self) -> Allowed | None:
        """The quantization methods of the cards' platform. None where it does not narrow the engine's."""
        platform = self.platform
        return allowed_by(self.shelf, platform) if platform else None

    def asked(self, kind: str) -> Asked | None:
        """The name that the launch gives for that list."""
        return self.places.asked(self._context, kind)

    def fallback(self) -> Fallback:
        return self.places.fallback(self._context)

    @property
    def _context(self) -> Context:
        return self._facts.get(Context)

    def _plugins(self, listing: Listing) -> Sequence[PluginSource]:
        named = [each for flag in listing.plugin_flags for each in plugins.by_flag(self._context, flag)]
        return (*self._installed_plugins, *named)

    @functools.cached_property
    def _installed_plugins(self) -> list[PluginSource]:
        return list(plugins.by_entry_point(self.shelf, self.engine, [each.package for each in self.places.platforms]))


@fact
def installed(facts: Facts, invocation: Invocation) -> Installed:
    if invocation.kind is None:
        raise Skip(say("no launch is named, so there is no engine whose lists to read"))
    places = importlib.import_module(invocation.kind.module).ENGINE.lists
    return Installed(facts, facts.get(Shelf), invocation.kind.name, places)
