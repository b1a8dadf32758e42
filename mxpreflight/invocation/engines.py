"""The registry of engines: how each is started, and where the rest of it is."""

import functools
import importlib
import os
from collections.abc import Mapping

import mxpreflight
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class EngineKind(NamedTuple):
    """What is known of an engine before any more of it is loaded."""

    name: str  # in reports; also its distribution and its top-level package
    title: str
    module: str  # ours or a plugin's, whose ENGINE is a launch.engine.Engine
    programs: tuple[str, ...] = ()  # each starts it as `PROGRAM serve`
    program_modules: tuple[str, ...] = ()  # each starts it as `python -m MODULE serve`
    server_modules: tuple[str, ...] = ()  # each starts it as `python -m MODULE`
    article: str = "a"
    worker_names: tuple[str, ...] = ()  # how the names of its workers' processes begin, in lower case
    address_variables: tuple[str, ...] = ()  # each tells it this node's own address
    examples: tuple[str, ...] = ()  # launches that a snapshot also examines, so that it can judge others
    optional_modules: tuple[str, ...] = ()  # what its launches may import; a snapshot looks for them
    open_files: int = 0  # what it raises its soft limit on open files to, where the hard limit allows
    front_ends: tuple[str, ...] = ()  # other packages' modules that pass its flags through; see data/front_ends.yaml
    company: str | None = None  # the module whose `handover` and `sharing_doubt` say how it gets on with other servers
    rank_names: tuple[str, ...] = ()  # patterns for the start of the title of a process that is one rank
    idle_calls: tuple[str, ...] = ()  # patterns in the `file:function` lines of a stack that awaits a request

    @property
    def modules(self) -> tuple[str, ...]:
        """All that start it as `python -m MODULE`."""
        return (*self.server_modules, *self.front_ends)


_registered: dict[str, EngineKind] = {}


def register(kind: EngineKind) -> None:
    if _registered.setdefault(kind.name, kind) is not kind:
        raise ValueError(f"the engine {kind.name!r} is already registered")  # verbatim


@functools.cache
def _import_built_in() -> None:
    folder = os.path.join(os.path.dirname(mxpreflight.__file__), "engines")
    for name in os.listdir(folder):
        if name.isidentifier() and not name.startswith("_"):
            importlib.import_module(f"mxpreflight.engines.{name}")


def known() -> Mapping[str, EngineKind]:
    _import_built_in()
    return dict(sorted(_registered.items(), reverse=True))  # messages name vLLM first


def titles() -> str:
    """Such as `vLLM or SGLang`."""
    return say("{titles:join  or }", titles=[kind.title for kind in known().values()])
