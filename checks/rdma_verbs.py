"""Whether this container can open the RDMA devices that it sees."""

from mxpreflight.api import Finding, Findings, Request, Rules, Trouble, check, ok, say, skip, unknown
from mxpreflight.api.provisional import RdmaUse, Selection, Verbs

INSTALL = "Install rdma-core in the image: `apt-get install libibverbs1 ibverbs-providers`, or `dnf install libibverbs`"
STARVING = "+starving"
UNUSABLE, TOO_FEW_LEFT = "{devices:list} cannot be used: ", "; too few devices are left for {user}"
OF_THE_IMAGE = ("no-library", "no-provider", "abi-mismatch")


def _unusable(causes: dict[str, str]) -> dict[str, str]:
    """Each cause as a whole sentence, alone and with the library that it leaves short of devices."""
    alone = {case: UNUSABLE + cause for case, cause in causes.items()}
    return alone | {case + STARVING: text + TOO_FEW_LEFT for case, text in alone.items()}


rules = Rules("rdma.verbs")
rules.fail(
    "no-verbs-device",
    _unusable({"": "the kernel offers no verbs device"}),
    fix="Run `modprobe ib_uverbs` on the host",
    ground="measured",
)
rules.fail(
    "missing-node",
    _unusable({"": "this container lacks {nodes:list 2}"}),
    flags=("--device=/dev/infiniband",),
    ground="measured",
)
rules.fail(
    "no-access",
    _unusable({"": "this user may not open {nodes:list 2}"}),
    fix="If the nodes belong to root alone, run `chmod 666 /dev/infiniband/uverbs*` on the host",
    ground="measured",
)
rules.fail(
    "no-library",
    _unusable({"": "libibverbs.so.1 is not found", "unloadable": "libibverbs.so.1 does not load ({error})"}),
    fix=INSTALL,
    ground="measured",
)
rules.fail(
    "no-provider",
    _unusable(
        {
            "": "libibverbs has no provider that works",
            "broken": "libibverbs has no provider that works ({error})",
            "none-named": "/etc/libibverbs.d names no provider",
            "not-named": "/etc/libibverbs.d names no {provider} provider",
            "no-file": "no lib{provider}-rdmav*.so is found",
        }
    ),
    fix=INSTALL + ". A vendor's own provider must be built for this libibverbs",
    ground="source",
)
rules.fail(
    "abi-mismatch",
    _unusable(
        {
            "": "the kernel driver has ABI {abi}, and the {provider} provider takes {lowest}",
            "range": "the kernel driver has ABI {abi}, and the {provider} provider takes {lowest} to {highest}",
            "broadcom": "the kernel driver has ABI {abi}, and rdma-core's own bnxt_re provider takes only 1",
        }
    ),
    fix="Install the provider that matches the host's kernel module (for Broadcom, libbnxt_re of the same release) "
    "and remove the distribution's copy, which is tried first",
    ground="source",
)
rules.fail(
    "cgroup-spent",
    _unusable({"": "{call} gives {error!r}", "zero": "rdma.max has {limit}"}),
    fix="Raise hca_handle and hca_object in this container's rdma.max",
    ground="measured",
)
rules.fail(
    "refused",
    _unusable({"": "{call} gives {error!r}"}),
    fix="Read `dmesg` on the host for the driver's reason, and try `ibv_devinfo` in this container",
    ground="measured",
)


@check("rdma.verbs", rests_on=("packages", "files", "environment"))
def verbs(use: RdmaUse, found: Verbs, request: Request) -> Findings:
    """The selected RDMA devices can be opened through this container's libibverbs.

    sysfs shows a port as active even when /dev/infiniband was not passed in, libibverbs or the card's provider is
    missing, the provider does not match the kernel driver's ABI, or the rdma cgroup is used up. Libraries then fall
    back to TCP in silence. That fails when RDMA was asked for by name or with --require and too few devices are left,
    and warns otherwise. A probe opens each device and registers a page; with --no-probes only files are read.
    """
    for trouble in _troubles(use, found):
        yield _judge(trouble, use, found)
    clear = list(dict.fromkeys(port.device for port in use.ports if port.device not in found.obstacles))
    if clear:
        yield _of_clear_devices(clear, found, request)


def _troubles(use: RdmaUse, found: Verbs) -> list[Trouble]:
    """One for each device. What stops all of several devices is the container's trouble, and counts once."""
    troubles = [each.trouble.but(subject=device) for device, each in found.obstacles.items() if each.trouble]
    causes = {each.cause for each in found.obstacles.values()}
    stops_all = all(port.device in found.obstacles for port in use.ports)
    if len(troubles) > 1 and len(causes) == 1 and stops_all:
        nodes = list(dict.fromkeys(port.node for port in use.ports))
        return [troubles[0].but(subject=causes.pop(), devices=list(found.obstacles), nodes=nodes)]
    return troubles


def _judge(trouble: Trouble, use: RdmaUse, found: Verbs) -> Finding:
    users = [each for each in use.selections if any(port.device in trouble.values["devices"] for port in each.ports)]
    starved = [each for each in users if _is_starved(each, found)]
    if not starved:
        return rules.finding(trouble.but(doubt=trouble.doubt or say("the other devices may be enough")))
    surest = min(starved, key=lambda each: _need_doubt(each, trouble) is not None)
    if not surest.survey:
        trouble = trouble.but(case=trouble.case + STARVING, user=surest.user)
    return rules.finding(trouble.but(doubt=trouble.doubt or _need_doubt(surest, trouble)))


def _need_doubt(use: Selection, trouble: Trouble) -> str | None:
    if use.by_name and use.library == "nixl" and trouble.code in OF_THE_IMAGE:
        return say("NIXL's wheels bring a libibverbs and an mlx5 provider of their own")
    mellanox = any(port.driver == "mlx5_core" for port in use.ports)
    if use.by_name and use.library == "mooncake" and mellanox and trouble.code == "no-provider":
        return say("from 0.3.14 Mooncake links libmlx5, which then registers itself as a provider")
    return use.need_doubt


def _is_starved(use: Selection, found: Verbs) -> bool:
    """It has enough active ports, but too few of them can be opened."""
    left = [port for port in use.ports if not found.blocks(port)]
    return len(left) < use.least <= len(use.ports)


def _of_clear_devices(clear: list[str], found: Verbs, request: Request) -> Finding:
    untried = [device for device in clear if device not in found.registered]
    if found.unread:
        return unknown(say("libibverbs could not be looked for: {reason}", reason=found.unread))
    if found.trouble and untried:
        return unknown(say("the probe that opens {devices:list} {trouble}", devices=untried, trouble=found.trouble))
    if found.registered:
        return ok(say("libibverbs opened {devices:list} and registered memory", devices=found.registered))
    if request.depth == "read":
        return ok(
            say(
                "{devices:list}: device nodes and libibverbs are in place (not opened, as probes are off)",
                devices=clear,
            )
        )
    return skip(say("libibverbs lists {devices:list}, but memlock leaves no room to try a registration", devices=clear))
