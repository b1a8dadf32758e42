"""GPUDirect RDMA."""

from mxpreflight.api import Change, Finding, Findings, Rdma, Rules, check, ok, say, skip, unknown
from mxpreflight.api.provisional import GpuDirect, MooncakePath, PeerPath, Registrants

rules = Rules("rdma.gpudirect")
# Statements that the verdicts below quote: what the host offers of one way, and why Mooncake takes the way it does.
rules.skip(
    "way",
    {
        "peermem-loaded": "nvidia_peermem is loaded",
        "peermem-absent": "nvidia_peermem is not loaded",
        "peermem-unseen": "/sys/module does not show whether nvidia_peermem is loaded",
        "module-open": "the open kernel module on Linux {kernel} offers DMA-BUF",
        "module-proprietary": "the proprietary kernel module has no DMA-BUF",
        "module-unseen": "{file} does not say whether the kernel module is the open one",
        "kernel-old": "Linux {kernel} has DMA-BUF for RDMA only if it was backported from 5.12",
        "metax": "the MetaX driver reports peer_mem {value}",
    },
    fix={
        "peermem": "On the host, run `modprobe nvidia_peermem`, which needs MLNX_OFED or DOCA-OFED",
        "dmabuf": "On the host, install NVIDIA's open kernel module, on Linux 5.12 or newer",
        "metax": "Drain the host, load an RDMA stack with peer-memory support, such as OFED, and reload `metax`",
    },
)
rules.skip(
    "choice",
    {
        "no-cuda": "{title} was built without CUDA, and so without DMA-BUF",
        "built-on": "{title} was built with WITH_NVIDIA_PEERMEM on",
        "built-off": "{title} was built with WITH_NVIDIA_PEERMEM off",
        "variable": "WITH_NVIDIA_PEERMEM={value}",
        "default-on": "WITH_NVIDIA_PEERMEM is on by default in {title}",
        "default-off": "WITH_NVIDIA_PEERMEM is off by default in {title}",
    },
    fix={
        "no-cuda": "install a CUDA build of Mooncake and set WITH_NVIDIA_PEERMEM=0",
        "built-on": "rebuild Mooncake with `-DUSE_CUDA=ON -DWITH_NVIDIA_PEERMEM=OFF`, "
        "or install 0.3.11.post1 or newer and set WITH_NVIDIA_PEERMEM=0",
        "built-off": "rebuild Mooncake with `-DUSE_CUDA=ON -DWITH_NVIDIA_PEERMEM=ON`",
        "variable": "set WITH_NVIDIA_PEERMEM={other}",
        "default": "set WITH_NVIDIA_PEERMEM={other}",
    },
)
WAY_MISSING = rules.fail(
    "mooncake-way-missing",
    "for {user}, Mooncake registers GPU memory through {way} ({why}), but {seen}: "
    "expect `Failed to register local memory`",
    fix={
        "": "{provide}. Or {switch}, to use {other_way}",
        "neither": "{provide}. Or {switch}, to use {other_way}; but {other_seen}",
    },
    ground="installed",
)
NO_WAY = rules.warn(
    "no-way",
    "for {user}, {library} may fail to register GPU memory, or copy via the host: {seen}",
    fix="{provide}",
)


@check("rdma.gpudirect", after=("gpu.devices",), rests_on=("environment", "packages"))
def gpudirect(registrants: Registrants, offered: GpuDirect, rdma: Rdma | None) -> Findings:
    """The RDMA cards can reach GPU memory in the way that the launch's transports will ask for.

    There are two ways: a peer-memory kernel module, and DMA-BUF. A CUDA build of Mooncake takes one and never tries
    the other, so it fails where that one is missing; this is `Failed to register local memory`. For other libraries,
    and on MetaX, it warns where the driver shows neither. With no launch named it only says what is there.
    """
    paths = [path for path in offered if path]
    working = [path.seen for path in paths if path.works]
    seen = _together([path.seen for path in paths])
    if not registrants.each:
        yield ok(_together(working)) if working else skip(seen)
    for each in registrants.each:
        if each.fixed and offered.dmabuf:
            doubt = each.use_doubt or _idle_doubt(rdma)
            finding = _one_way(each.user, each.fixed, offered.peermem, offered.dmabuf, doubt)
        elif each.doubt and len(working) < len(paths):
            finding = unknown(say("{doubt}; {seen}", doubt=each.doubt, seen=seen))
        elif working:
            said = say(
                "for {user}, {library} can register GPU memory: {seen}",
                user=each.user,
                library=each.library,
                seen=working[0],
            )
            finding = ok(said)
        else:
            finding = NO_WAY(user=each.user, library=each.library, seen=seen, provide=offered.peermem.fix)
        yield finding._replace(subject=each.library)


def _together(statements: list[str]) -> str:
    return say("{statements:join , and }", statements=statements)


def _idle_doubt(rdma: Rdma | None) -> str | None:
    if rdma and rdma.ports and not any(port.active and port.has_node for port in rdma.ports):
        return say("no RDMA port can be used, so Mooncake may carry the data over TCP")
    return None


def _one_way(user: str, build: MooncakePath, peermem: PeerPath, dmabuf: PeerPath, doubt: str | None) -> Finding:
    ways = [("nvidia_peermem", peermem), ("DMA-BUF", dmabuf)]
    if build.path != "peermem":
        ways.reverse()
    (way, taken), (other_way, other) = ways
    if taken.works:
        return ok(
            say(
                "for {user}, Mooncake registers GPU memory through {way} ({why}), and {seen}",
                user=user,
                way=way,
                why=build.why,
                seen=taken.seen,
            )
        )
    if taken.works is None:
        doubt = doubt or say("the host may offer it all the same")
    if not build.certain:
        doubt = doubt or say("this build's default is not known")
    switches = other.works and build.cause in ("variable", "default")
    return WAY_MISSING(
        changes=[Change("WITH_NVIDIA_PEERMEM", "0" if build.path == "peermem" else "1")] if switches else [],
        remedy="" if other.works else "neither",
        doubt=doubt,
        user=user,
        way=way,
        why=build.why,
        seen=taken.seen,
        provide=taken.fix,
        switch=build.switch,
        other_way=other_way,
        other_seen=other.seen,
    )
