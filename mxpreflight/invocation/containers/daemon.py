"""What this host's engine adds to a description, and what it refuses on this host."""

import contextlib
import json
from collections.abc import Sequence
from typing import Any

from mxpreflight.errors import Unknown
from mxpreflight.host.container import CardRequest, Container
from mxpreflight.invocation.containers import values
from mxpreflight.invocation.containers.caller import Caller, refusal
from mxpreflight.invocation.containers.options import GivenOption, every
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

SETTINGS = "/etc/docker/daemon.json"
# Each runtime that hands out cards, and the variable that tells it which.
CARD_VARIABLES = {"nvidia": "NVIDIA_VISIBLE_DEVICES", "ascend": "ASCEND_VISIBLE_DEVICES"}
PLAIN_RUNTIMES = ("runc", "crun", "io.containerd.runc.v2")


def is_local(caller: Caller, options: Sequence[GivenOption] = ()) -> bool:
    """Whether the engine that is spoken to has our devices and our paths."""
    addresses = [
        *every(options, "host", "url"),
        *(caller.env.get(name, "") for name in ("DOCKER_HOST", "CONTAINER_HOST")),
    ]
    contexts = [*every(options, "context", "connection"), caller.env.get("DOCKER_CONTEXT", "")]
    if any(each and not each.startswith("unix://") for each in addresses):
        return False
    if set(contexts) - {"", "default", "rootless"}:
        return False
    with contextlib.suppress(OSError, Unknown):
        kind = caller.host.kind
        # We are in a container ourselves, with the socket of the host's daemon.
        return not (kind("/.dockerenv") and kind("/var/run/docker.sock") and not kind("/var/run/docker.pid"))
    return True


def completed(caller: Caller, container: Container) -> Container:
    """With the daemon's defaults, and the cards of its runtime. Raises Rejected for what this host lacks."""
    if container.tool == "podman":
        container = container._replace(rootless=not caller.root, any_device=container.any_device or not caller.root)
    if container.local:
        _require_sources(caller, container)
        if container.tool == "docker":
            container = _with_defaults(container, _settings(caller))
    else:
        container = container._replace(mounts=tuple(mount._replace(source=None) for mount in container.mounts))
    return _with_every_card_in_reach(_with_cards_of_runtime(container))


def _settings(caller: Caller) -> Any:
    try:
        return json.loads(caller.host.read(SETTINGS))
    except (OSError, Unknown, ValueError, RecursionError):
        return {}


def _with_defaults(container: Container, settings: Any) -> Container:
    with contextlib.suppress(AttributeError, KeyError, TypeError, ValueError):  # the daemon would not have started
        defaults = settings.get("default-ulimits", {})
        ulimits = {name: _default_ulimit(each) for name, each in defaults.items()}
        shm = values.size(settings["default-shm-size"]) if "default-shm-size" in settings else None
        runtime = container.runtime or str(settings.get("default-runtime", "")) or None
        return container._replace(ulimits=ulimits | dict(container.ulimits), shm=container.shm or shm, runtime=runtime)
    return container


def _default_ulimit(entry: Any) -> tuple[int, int]:
    fields = {key.lower(): value for key, value in entry.items()}  # Go matches a JSON key in any case
    return int(fields["soft"]), int(fields["hard"])


def _with_every_card_in_reach(container: Container) -> Container:
    """`--privileged` gives every card's node, whichever cards the runtime is asked for."""
    if container.privileged and container.cards and (container.cards.amount or container.cards.ids):
        return container._replace(cards_doubt=say("a privileged container may see every card of its node"))
    return container


def _with_cards_of_runtime(container: Container) -> Container:
    runtime = container.runtime
    if runtime is None or runtime in PLAIN_RUNTIMES:
        return container
    variable = next((name for word, name in CARD_VARIABLES.items() if word in runtime), None)
    chosen = container.env.get(variable or "")
    if container.cards:
        return container
    if chosen is None or COMPUTED in chosen:
        by_hand = any(path.rstrip("0123456789") != path for path in container.devices) and runtime != "nvidia"
        if by_hand:
            return container
        doubt = say("the runtime {runtime} and the image decide which cards it gets", runtime=shown(runtime))
        return container._replace(
            cards=CardRequest(say("the runtime {runtime}", runtime=shown(runtime))), cards_doubt=doubt
        )
    if chosen in ("", "none", "void"):
        return container
    return container._replace(cards=CardRequest(f"{variable}={shown(chosen)}", ids=_card_ids(chosen)))


def _card_ids(text: str) -> tuple[str, ...]:
    """Ascend's runtime also takes ranges."""
    ids: list[str] = []
    for entry in text.split(","):
        first, dash, last = entry.partition("-")
        is_range = dash and first.isdecimal() and last.isdecimal() and len(entry) < 8
        ids += map(str, range(int(first), int(last) + 1)) if is_range else [entry.strip()]
    return () if "all" in ids else tuple(ids)


def _require_sources(caller: Caller, container: Container) -> None:
    def absent(path: str) -> bool:
        with contextlib.suppress(OSError, Unknown):
            return caller.host.kind(path) is None
        return False

    for target, source in container.devices.items():
        # A privileged container has every device, so only one that is to be renamed is looked for.
        if absent(source) and not (container.privileged and target == source):
            raise refusal("no-device", container.place, path=shown(source), doubt=caller.files_doubt)
    for mount in container.mounts:
        if mount.source and not mount.created and absent(mount.source):
            raise refusal("no-source", container.place, path=shown(mount.source), doubt=caller.files_doubt)
