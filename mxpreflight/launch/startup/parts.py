"""The types in which an engine says what it loads, enforces and builds as it starts."""

from collections.abc import Mapping
from typing import Literal

from mxpreflight.records import NamedTuple

# "flashinfer" is its import, and "flashinfer-kernels" a call of a kernel that it has to build.
Helper = Literal["triton", "inductor", "flashinfer", "flashinfer-kernels", "deep-gemm", "harmony"]


class Kernels(NamedTuple):
    """An extension module that the server imports."""

    distribution: str
    modules: tuple[str, ...]  # the first that is installed counts
    doubt: str | None = None  # why the server may do without it
    shipped: bool = False  # its absence is a fault too


class Demand(NamedTuple):
    """A requirement that a package enforces as it is imported."""

    owner: str
    distribution: str
    bounds: str  # such as ">=0.22,<=0.23.0"; empty where any release will do
    doubt: str | None = None
    module: str | None = None  # with this, the distribution must also be installed


class Use(NamedTuple):
    """That a launch uses a helper."""

    doubt: str | None = None  # why it may not
    way_out: str | None = None  # the variable or flag with which it does without


class CacheFolder(NamedTuple):
    user: str
    path: str
    variable: str  # which moves it
    doubt: str | None = None  # why the server may start without writing there
    holds_libraries: bool = True  # which a noexec mount keeps from loading


class PlatformChoice(NamedTuple):
    """How an engine chooses among its platform plugins."""

    group: str  # of the entry points
    allowed_by: str  # the variable that lists the plugins to load, of this group and of the general one
    general_group: str
    chosen_by: str | None = None  # the variable that names the one platform
    strict_list: bool = False  # an empty list allows none, and spaces count as part of a name
    vendors: Mapping[str, str] = {}  # by vendor, the distribution without which the engine cannot use its cards
