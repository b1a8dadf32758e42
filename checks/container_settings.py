"""A described container's cards, network and mounts, against the launch inside it."""

import contextlib
import os

from mxpreflight.api import (
    Change,
    Container,
    Described,
    Finding,
    Findings,
    Host,
    Invocation,
    Layout,
    Rules,
    Skip,
    Unknown,
    check,
    ok,
    say,
    skip,
)
from mxpreflight.api.provisional import ModelUse, Needs, Span, is_loopback

Rules("gpu.inventory").fail(
    "beyond-the-host",
    {
        "": "the container asks for its cards with `{setting}`, but this host has {here}",
        "id": "`{setting}` names card {id}, but this host's are {numbers:list 16}",
    },
    fix="Ask only for cards that this host has",
    ground="measured",
)

requests = Rules("gpu.requested")
TOO_FEW = requests.fail(
    "too-few",
    "the launch needs {need:plural card} in this container ({arithmetic}), but it asks for {have} with {setting}",
    fix={
        "": "Ask for {need} cards, or make the parallel sizes fit {have}",
        "pod": "Set {setting} to {need} under resources.limits, or make the parallel sizes fit {have}",
    },
    ground="sum",
)
NONE_REQUESTED = requests.warn(
    "none",
    "the container asks for no accelerator, and the launch needs {need:plural card}",
    fix="Request them under resources.limits, such as `metax-tech.com/gpu: {need}` or `nvidia.com/gpu: {need}`",
)


@check("gpu.requested", after=("launch.parallel",), rests_on=("arguments",))
def requested(container: Container, layout: Layout | None, invocation: Invocation) -> Findings:
    """A pod asks for as many cards as its launch needs.

    This stands in place of gpu.count where the container's node is not seen.
    """
    request = container.cards
    if container.local:
        raise Skip(say("gpu.count judges this host's cards"))
    if layout is None:
        raise Skip(say("the launch's workers are not known"))
    if layout.ray:
        raise Skip(say("Ray places {arithmetic}, here or on other nodes", arithmetic=layout.arithmetic))
    need, have = max(layout.positions, default=-1) + 1, request and (request.amount or len(request.ids))
    if request and have:
        yield _against_request(container, layout, request.setting, need, have, in_script=bool(invocation.steps))
    elif container.cards_doubt:
        raise Skip(container.cards_doubt)
    elif need and container.form == "pod" and not _is_for_cpu(container, invocation):
        yield NONE_REQUESTED(need=need)


def _against_request(
    container: Container, layout: Layout, setting: str, need: int, have: int, in_script: bool
) -> Finding:
    if need <= have:
        return ok(
            say(
                "{arithmetic}; {need} of the {have} of {setting} taken here",
                arithmetic=layout.arithmetic,
                need=need,
                have=have,
                setting=setting,
            )
        )
    if container.nodes > 1 and layout.nodes == 1 and need <= have * container.nodes and in_script:
        return skip(
            say(
                "{arithmetic}, which its script may spread over the {nodes} pods with Ray",
                arithmetic=layout.arithmetic,
                nodes=container.nodes,
            )
        )
    remedy = "pod" if container.form == "pod" else ""
    return TOO_FEW(
        need=need, have=have, arithmetic=layout.arithmetic, setting=setting, remedy=remedy, doubt=layout.doubt
    )


def _is_for_cpu(container: Container, invocation: Invocation) -> bool:
    return "cpu" in container.image or "cpu" in invocation.arguments or any("_CPU_" in name for name in invocation.env)


network = Rules("network.container")
LOOPBACK = network.warn(
    "loopback",
    "the API server listens on {host}, which only the container itself can reach",
    fix="Add `--host 0.0.0.0` to the server's command",
)
UNPUBLISHED = network.warn(
    "unpublished",
    "the API server listens on port {port}, but the container publishes only {published:list}",
    flags=("-p {port}:{port}",),
)
ISOLATED = network.warn(
    "isolated",
    "the launch spans {nodes} nodes, but the container has a network of its own, which other hosts cannot reach",
    flags=("--network=host",),
)
HOSTS_INTERFACE = network.warn(
    "interface-of-the-host",
    "{variable} names this host's {interface}, which a container with a network of its own does not have",
    fix="Take {variable} out, or give the container this host's network",
    changes=[Change("{variable}", None)],
    flags=("--network=host",),
)


@check("network.container")
def reachable(inside: Described, invocation: Invocation, needs: Needs, span: Span) -> Findings:
    """A server in a network of its own can be reached by its clients and by its other nodes."""
    container = inside.container
    if container.network != "own" or not needs.launched:
        raise Skip(say("no server has a network of its own"))
    if container.local and span.layout and span.layout.nnodes > 1 and container.form == "run":
        yield ISOLATED(subject="nodes", nodes=span.layout.nnodes)
    elif container.local:
        yield from _interfaces_of_host(inside, invocation, span)
    published = sorted({each.inner for each in container.published})
    for bind in [bind for bind in needs.binds if bind.api][:1]:
        # Another program in the container may be what its clients talk to.
        alone = not invocation.steps and len(invocation.servers) == 1
        is_offered = bind.port in published or (container.form == "pod" and alone and container.nodes == 1)
        if (is_loopback(bind.host) or bind.host == "localhost") and is_offered:
            yield LOOPBACK(host=bind.host)
        elif bind.port not in published and container.may_publish_more:
            return
        elif published and bind.port not in published and alone and "arguments" not in invocation.doubts:
            yield UNPUBLISHED(port=bind.port, published=published)
        elif bind.port in published:
            yield ok(say("the API server's port {port} is published", port=bind.port))


def _interfaces_of_host(inside: Described, invocation: Invocation, span: Span) -> Findings:
    known = invocation.env.known()
    for variable in ("GLOO_SOCKET_IFNAME", f"{span.collective}_SOCKET_IFNAME"):
        name = known.get(variable, "").removeprefix("=")
        if name.isalnum() and name not in ("lo", "eth0") and inside.outer.kind(f"/sys/class/net/{name}"):
            yield HOSTS_INTERFACE(subject=variable, variable=variable, interface=name)
            return


mounts = Rules("model.mount")
NOT_MOUNTED = mounts.warn(
    "not-mounted",
    "{path} is a folder of this host, but is not mounted at that path in the container",
    fix={"": "", "elsewhere": "Name it by its path in the container, {inner}"},
)
LINK_OUT = mounts.warn(
    "link-leads-out",
    "{link} is a link to {path}, which no mount supplies",
    fix="Mount the folder that the link leads to as well, or one that holds both",
)


@check("model.mount", rests_on=("files",))
def mounted(inside: Described, use: ModelUse) -> Findings:
    """The model's path leads into one of the container's mounts.

    Any other path can only be in the image, which is not seen. That warns where a mount was plainly meant.
    """
    container, path = inside.container, use.source.named if use.source else ""
    if not path.startswith("/") or not path.isprintable():
        raise Skip(say("the launch names no absolute path"))
    found = inside.locate(f"{path}/config.json")
    if found.mount:
        yield ok(say("{path} is in the mount at {target}", path=path, target=found.mount.target))
    elif found.link:
        yield LINK_OUT(link=found.link, path=found.path)
    elif container.local and _holds_a_model(inside.outer, path):
        yield _not_mounted(container, os.path.normpath(path))
    else:
        raise Skip(say("{path} is in no mount, so it can only be in the image", path=path))


def _holds_a_model(host: Host, path: str) -> bool:
    with contextlib.suppress(OSError, Unknown):
        return host.kind(f"{path}/config.json") == "file"
    return False


def _not_mounted(container: Container, path: str) -> Finding:
    for mount in container.mounts:
        if mount.source and f"{path}/".startswith(f"{mount.source}/"):
            return NOT_MOUNTED(path=path, remedy="elsewhere", inner=mount.target + path.removeprefix(mount.source))
    return NOT_MOUNTED(path=path, docker_flags=(f"-v {path}:{path}:ro",))
