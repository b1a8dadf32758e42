"""The types of a launch's needs."""

from typing import Literal

from mxpreflight.facts import provided_in
from mxpreflight.findings import Finding
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

Backing = Literal["memory", "shm", "huge-pages"]  # ordinary memory, a file in /dev/shm, or reserved huge pages


class Endpoint(NamedTuple):
    """Something that the launch connects to."""

    name: str  # such as "the Mooncake master"
    host: str
    port: int
    setting: str  # where it was named
    vital: bool = False  # the server does not come up without it


class Bind(NamedTuple):
    """A TCP port that the launch listens on."""

    purpose: str  # such as "the API server"
    host: str  # empty: every address
    port: int
    setting: str  # what moves it
    shareable: bool = False  # bound with SO_REUSEPORT, so another server of this user may share it without an error
    doubt: str | None = None  # why the launch may not listen there after all
    api: bool = False  # it takes the server's requests


class Import(NamedTuple):
    """A module that will be imported."""

    module: str
    user: str  # such as "--require nixl" or "the connector NixlConnector"
    certain: bool = True
    doubt: str | None = None  # why it may not be imported after all
    witness: str | None = None  # the id of the witness that shows that a release imports it


class Mirrored(NamedTuple):
    """The cache on each card that a pool must be larger than."""

    size: int
    flag: str  # of the share that sizes it
    share: float  # that gives just this size
    per_share: float  # the bytes that a share of 1 stands for


class Pool(NamedTuple):
    """Pinned host memory, taken by each of several processes on this node."""

    name: str  # the finding's subject: lmcache, hicache, ...
    title: str
    each: int
    processes: int
    setting: str  # what sizes it, such as "max_local_cpu_size in /etc/lmcache.yaml"
    unit: float  # the bytes in each process that 1 of that setting stands for
    least: int | None = None  # for an estimate: the least that `each` can be
    registered: bool = False  # also registered with the RDMA card, where memlock is known to bind
    doubt: str | None = None  # why the launch may not take it after all
    backing: Backing = "memory"
    set_by: str | None = None  # the flag, key or variable, as a Change names it, that sets or overrides `setting`
    mirrored: Mirrored | None = None

    @property
    def total(self) -> int:
        return self.each * self.processes

    @property
    def least_total(self) -> int:
        """The least that `total` can be."""
        return self.total if self.least is None else self.least * self.processes


class Transport(NamedTuple):
    """A library that will move data between processes or nodes."""

    library: str  # mooncake, nixl or nvshmem
    user: str
    protocol: str  # rdma, tcp, ascend, ...; "auto" where the library chooses
    devices: str = ""  # the RDMA devices that the launch names, as typed
    setting: str = ""  # where it names them
    gpu_memory: bool = False  # it registers GPU memory


class Feature(NamedTuple):
    """A word that known issues can refer to."""

    name: str


Need = Bind | Endpoint | Import | Pool | Transport | Feature | Trouble


class Needs(NamedTuple):
    """Everything that the launch, --require and --pinned call for, apart from cards."""

    launched: bool  # a server is named, so only what it uses is judged
    imports: tuple[Import, ...] = ()
    pools: tuple[Pool, ...] = ()
    transports: tuple[Transport, ...] = ()
    binds: tuple[Bind, ...] = ()
    services: tuple[Endpoint, ...] = ()
    features: frozenset[str] = frozenset()
    faults: tuple[Finding, ...] = ()  # the troubles in words, for plugins
    troubles: tuple[Trouble, ...] = ()  # in the settings of caches and connectors, and what could not be read of them
    pools_known: bool = True  # otherwise a part of the launch that may hold a pool could not be read


def in_doubt(need: Need, doubt: str) -> Need:
    """The need, as one that no failure may rest on."""
    if isinstance(need, Trouble):
        return need.but(doubt=need.doubt or doubt)
    if isinstance(need, Bind | Import | Pool):
        return need._replace(doubt=need.doubt or doubt)
    return need


provided_in("mxpreflight.launch.gathering", Needs)
