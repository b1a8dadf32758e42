"""One list of the installation."""

import functools
from collections.abc import Callable, Iterator, Sequence

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.shelf import Passage, Shelf
from mxpreflight.host import lists
from mxpreflight.launch.installed.places import Listing
from mxpreflight.launch.installed.plugins import PluginSource
from mxpreflight.messages import say

COMPUTED_NAMES = say("{plugin} adds {entries} whose names it computes")


class Names:
    """The names of one list. Further files and the plugins are read only when the answer needs them."""

    def __init__(
        self, shelf: Shelf, kind: str, listing: Listing, plugins: Callable[[], Sequence[PluginSource]]
    ) -> None:
        self._shelf, self._kind, self._listing, self._find_plugins = shelf, kind, listing, plugins
        self.source = shelf.title(listing.places[0].package)  # such as "vllm 0.13.0"
        self._require(listing.places[0])

    def __contains__(self, name: str) -> bool:
        return self.origin(name) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(sorted({name for _, names in self._parts() for name in names}))

    def origin(self, name: str) -> str | None:
        """The package or plugin that lists the name, or None."""
        return next((title for title, names in self._parts() if name in names), None)

    def added_by(self, name: str) -> str | None:
        """The plugin that registers the name, which it may do in place of the engine's own entry."""
        return next((title for title, names in self._plugins[0] if name in names), None)

    def lists_itself(self, name: str) -> bool:
        """Whether the name is there without any plugin."""
        return any(name in self._require(place) for place in self._listing.places)

    @property
    def complete(self) -> bool:
        """Nothing that was left unread may add to it."""
        return self.incomplete is None

    @property
    def incomplete(self) -> str | None:
        """Why it is not complete."""
        return self._plugins[1]

    def doubt(self, name: str) -> str | None:
        """Why the server may know a name that is not listed. None where it certainly does not."""
        shelf, listing = self._shelf, self._listing
        if self.incomplete:
            return self.incomplete
        for place in listing.places:
            root = shelf.packages.module(place.package)
            if place.least and shelf.quotes(root, place.files, self._kind, name, listing.aside):
                return say("the source of {package} has that name outside its list", package=shelf.title(place.package))
        for plugin in self._relevant_plugins():
            if any(shelf.quotes(root, ["/"], "plugin", name) for root in plugin.roots):
                return say("the source of {plugin} has that name", plugin=plugin.title)
        return None

    def nearest(self, name: str, cutoff: float = 0.75) -> str | None:
        """The listed name that this one most resembles, whatever its case, dashes and underscores."""
        import difflib

        def plain(text: str) -> str:
            return text.strip().lower().replace("-", "").replace("_", "")

        by_plain = {plain(each): each for each in self}
        close = difflib.get_close_matches(plain(name[:200]), by_plain, 1, cutoff)
        return by_plain[close[0]] if close else None

    def _parts(self) -> Iterator[tuple[str, Sequence[str]]]:
        for place in self._listing.places:
            yield self._shelf.title(place.package), self._require(place)
        yield from self._plugins[0]

    def _require(self, place: Passage) -> list[str]:
        shelf, title = self._shelf, self._listing.title
        names = shelf.read(place, self._kind)
        if names is None and (place.least or place is self._listing.places[0]) and not shelf.has_source(place.package):
            raise Skip(
                say(
                    "no source of {package} is installed, so its {title} cannot be listed",
                    package=place.package,
                    title=title,
                )
            )
        if len(names or ()) < place.least:
            raise Unknown(
                say(
                    "the {title} of {package} are not listed as mxpreflight expects",
                    title=title,
                    package=shelf.title(place.package),
                )
            )
        return names or []

    def _relevant_plugins(self) -> Sequence[PluginSource]:
        return self._find_plugins() if self._listing.registered_by else ()

    @functools.cached_property
    def _plugins(self) -> tuple[list[tuple[str, list[str]]], str | None]:
        """What each plugin adds, and why that may not be all."""
        added, doubts = [], []
        # The same calls add to both lists of model types, so one search serves them.
        label, calls = self._kind.removeprefix("engine_"), self._listing.registered_by
        entries = self._listing.title
        try:
            for plugin in self._relevant_plugins():
                doubts.append(plugin.unread)
                for root in plugin.roots:
                    found = self._shelf.host.ask(lists.registered_names, root, label, calls=calls)
                    added.append((plugin.title, found["names"]))
                    if found["computed"]:
                        doubts.append(say(COMPUTED_NAMES, plugin=plugin.title, entries=entries))
            for variable in self._listing.extended_by:
                if self._shelf.env.get(variable):
                    doubts.append(say("{variable} may add to the {entries}", variable=variable, entries=entries))
        except (Unknown, OSError) as error:
            doubts.append(say("the plugins could not be read: {error}", error=error))
        return added, next(filter(None, doubts), None)
