"""The fact behind the checks of a start."""

from collections.abc import Iterable

from mxpreflight.errors import Skip
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.packages import Packages
from mxpreflight.launch.context import Context
from mxpreflight.launch.startup import compilers, demands, downloads, extras, folders, kernels, platforms
from mxpreflight.launch.startup.site import Met, Seen, Site, StartParts
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble


class Survey(NamedTuple):
    met: list[str]  # what was examined and is in order
    troubles: list[Trouble]


def _survey(seen: Iterable[Seen]) -> Survey:
    every = list(seen)
    met = dict.fromkeys(each.name for each in every if isinstance(each, Met))
    return Survey(list(met), [each for each in every if isinstance(each, Trouble)])


class Startup:
    """What the launch's engine needs in order to start. Each part is read when it is asked for."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def kernels(self) -> Survey:
        return _survey(kernels.examine(self._site))

    def demands(self) -> Survey:
        return _survey(demands.examine(self._site))

    def extras(self) -> Survey:
        return _survey(extras.examine(self._site))

    def platforms(self) -> Survey:
        return _survey(platforms.examine(self._site))

    def compilers(self) -> Survey:
        return _survey(compilers.examine(self._site))

    def folders(self) -> Survey:
        return _survey(folders.examine(self._site))

    def downloads(self) -> Survey:
        return _survey(downloads.examine(self._site))


@fact
def startup(facts: Facts, context: Context, packages: Packages) -> Startup:
    if not packages.module(context.flags.engine):
        raise Skip(say("{engine} is not installed", engine=context.flags.engine))
    return Startup(Site(context, packages, facts.get(StartParts)))
