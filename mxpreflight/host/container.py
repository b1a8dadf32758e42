"""A container that does not exist yet, as a `docker run` line, a Compose file or a manifest describes it."""

from collections.abc import Mapping
from typing import Literal

from mxpreflight.records import NamedTuple

Form = Literal["run", "compose", "pod"]
Sharing = Literal["own", "host", "none", "other"]  # whose namespace it has; `other` is one that is not seen here
MOST_PORTS = 1024  # of one published range that are looked at


class Mount(NamedTuple):
    target: str
    source: str | None = None  # a path of this host. None: a volume that is not seen here
    read_only: bool = False
    created: bool = False  # a missing source becomes an empty folder
    size: float | None = None  # of a tmpfs
    texts: Mapping[str, str] | None = None  # the files of a ConfigMap, by their path in the container
    volume: str | None = None  # the name of a named volume


class Published(NamedTuple):
    """A TCP port of the container that the host forwards to."""

    inner: int
    port: int | None = None  # the host's. None: any that is free
    address: str = ""


class CardRequest(NamedTuple):
    """Cards that a runtime or a device plugin is asked for."""

    setting: str  # such as `--gpus 2`, or `nvidia.com/gpu`
    amount: int | None = None
    ids: tuple[str, ...] = ()  # numbers or UUIDs. With neither these nor `amount`, every card


class Container(NamedTuple):
    """A container as it is described. In words, variables and the folder, a NUL stands for a part that is not known."""

    name: str
    form: Form
    tool: str  # docker, podman, nerdctl or kubectl
    place: str | None  # such as `compose.yaml:12`
    image: str
    entrypoint: tuple[str, ...] | None = None  # None: the image's
    command: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    workdir: str | None = None
    user: str = ""
    groups: tuple[str, ...] = ()
    privileged: bool = False
    capabilities: frozenset[str] = frozenset()  # those that are added, without CAP_
    devices: Mapping[str, str] = {}  # the host's node or folder, by its path in the container
    any_device: bool = False  # a node that is only mounted may be opened too
    cards: CardRequest | None = None
    runtime: str | None = None
    ulimits: Mapping[str, tuple[int, int]] = {}  # soft and hard; -1 is unlimited
    ipc: Sharing = "own"
    shm: int | None = None  # None: the runtime's default
    memory: int | None = None
    pids: int | None = None
    network: Sharing = "own"
    own_names: bool = False  # it has a host name or entries in /etc/hosts of its own
    published: tuple[Published, ...] = ()
    mounts: tuple[Mount, ...] = ()
    local: bool = True  # it will run on this host, with its cards and its paths
    rootless: bool = False
    detached: bool = False  # the command goes on while it runs
    replaces: bool = False  # it takes the place of one that may be running now
    nodes: int = 1  # the pods of its group
    cards_doubt: str | None = None  # why it may get other cards than it asks for
    files_doubt: str | None = None  # why its mounts may hold other files when it starts
    variables_doubt: str | None = None  # why it may get other variables, besides the image's
    doubt: str | None = None  # why it may have any other setting

    @property
    def may_publish_more(self) -> bool:
        return len(self.published) >= MOST_PORTS
