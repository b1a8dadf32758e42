"""What every question about a start is answered from."""

import functools
import os
from collections.abc import Callable, Iterable, Mapping, Sequence

from mxpreflight.errors import Skip, Unknown, if_known
from mxpreflight.facts.cards import Visible
from mxpreflight.facts.interpreter import find_program
from mxpreflight.facts.launch_doubts import purpose_doubt
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.vendors.base import Card
from mxpreflight.host import folders, system
from mxpreflight.invocation import Invocation
from mxpreflight.launch.context import Context
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.place import locate
from mxpreflight.launch.model.use import ModelUse
from mxpreflight.launch.startup.parts import CacheFolder, Demand, Helper, Kernels, PlatformChoice, Use
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble


class Met(NamedTuple):
    """Something that was examined and is in order."""

    name: str


Seen = Met | Trouble


class StartParts(NamedTuple):
    """An engine's answers. What it leaves out is not examined."""

    kernels: Callable[["Site"], Iterable[Kernels]] = lambda site: ()
    demands: Callable[["Site"], Iterable[Demand]] = lambda site: ()
    uses: Mapping[Helper, Callable[["Site"], Use | None]] = {}
    folders: Callable[["Site"], Iterable[CacheFolder]] = lambda site: ()
    defaults: Callable[["Site"], Mapping[str, str]] = lambda site: {}  # the variables that it sets for its helpers
    platforms: PlatformChoice | None = None
    extras: Mapping[str, str] = {}  # by optional module, the file that imports it when a launch asks for it


class Site:
    """The launch with its installation."""

    def __init__(self, context: Context, packages: Packages, parts: StartParts) -> None:
        self.context, self.packages, self.parts = context, packages, parts
        self.host, self.env, self.facts = context.host, context.env, context.facts
        self.invocation = context.facts.get(Invocation)
        self.engine = context.flags.engine

    @functools.cached_property
    def vendor(self) -> str | None:
        """The vendor whose cards the launch will use. None also where it may be meant for other hardware."""
        return None if purpose_doubt(self.facts) else self.context.vendor

    @functools.cached_property
    def worker_doubt(self) -> str | None:
        """Why the engine's own code for these cards may not run here."""
        if self.facts.find(Layout) and not self.context.workers:
            return say("this node runs no worker")
        choice = self.parts.platforms
        if choice:
            for plugin in self.packages.entry_points(choice.group).values():
                if plugin.distribution != choice.vendors.get(self.vendor or ""):
                    return say("{distribution} may bring a platform of its own", distribution=plugin.distribution)
        return None

    @property
    def cards(self) -> Sequence[Card]:
        """Those that the launch can see. Empty where they are not known."""
        visible = self.facts.find(Visible)
        return visible.cards if visible else ()

    @property
    def capability(self) -> tuple[int, int] | None:
        """The compute capability of the launch's first card."""
        return self.cards[0].capability if self.cards else None

    @property
    def model(self) -> Model | None:
        return self.facts.find(Model)

    @functools.cached_property
    def download(self) -> str | None:
        """The model's id, if no cache holds it and it will come from Hugging Face."""
        use = self.facts.find(ModelUse)
        source = use and use.source
        if not (use and source) or use.hub.modelscope:
            return None
        if source.named.startswith("/"):
            return None
        try:
            place = MountTimer(self.host, source.named).call(lambda: locate(self.context, use, source))
        except (Skip, Unknown, OSError):  # model.files says why
            return None
        return place.hub_id if place.online and not place.paths else None

    def use(self, helper: Helper) -> Use | None:
        use = self.parts.uses[helper](self) if helper in self.parts.uses else None
        return use and use._replace(doubt=use.doubt or self.worker_doubt)

    def flag(self, name: str) -> str | None:
        """A flag's value in lower case: empty where it is absent, and None where that is not certain."""
        return if_known(lambda: self.context.flags.text(name, "").lower())

    def title(self, distribution: str) -> str:
        """Such as `vllm 0.13.0`."""
        return f"{distribution} {self.packages.version(distribution) or ''}".rstrip()

    def variable(self, name: str) -> str | None:
        """A variable as the engine's helpers will see it."""
        return self.env[name] if name in self.env else self.parts.defaults(self).get(name)

    def program(self, name: str) -> str | None:
        try:
            return find_program(self.host, self.invocation, name)
        except Unknown:
            raise Unknown(
                say("{name} was not found, but only the shell can compute where it is looked for", name=name)
            ) from None

    def path(self, named: str) -> str:
        """An absolute path, with `~` expanded as Python does."""
        if named == "~" or named.startswith("~/"):
            named = self._home + named[1:] or "/"
        return os.path.normpath(self.context.path(named))

    def is_filled(self, folder: str) -> bool:
        """Whether a cache may hold what an earlier start built."""
        try:
            return bool(self.host.names(folder))
        except PermissionError:
            return False

    @functools.cached_property
    def _home(self) -> str:
        if "HOME" in self.env:
            return self.env["HOME"].rstrip("/")
        home = self.host.ask(folders.home_of, "/etc/passwd", self.host.ask(system.identity)["uid"])
        return "~" if home is None else home.rstrip("/")  # Python leaves it as it is for a user that is not listed
