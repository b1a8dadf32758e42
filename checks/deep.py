"""What --deep proves by doing it."""

from mxpreflight.api import Finding, Findings, Limits, Rules, check, ok, skip
from mxpreflight.api.provisional import Trial, Trials

from . import deep_rules

CARD_FAULTS = ("gpu.devices", "gpu.state", "gpu.count")
RDMA_FAULTS = ("rdma.verbs", "rdma.ports", "rdma.selected", "rdma.gid", "rdma.memlock")
TRANSFER_FAULTS = ("modules.import", *RDMA_FAULTS)
MEMLOCK = ("--ulimit memlock=-1",)


def judged(rules: Rules, trial: Trial, remedy: str = "", flags: tuple[str, ...] = ()) -> Finding:
    """`remedy` and `flags` count where the trial shows a fault."""
    trouble = trial.trouble
    if trouble is None:
        said = ok if trial.ending == "worked" else skip
        return said(trial.account, subject=trial.subject)
    finding = rules.finding(trouble)
    if finding.status != "unknown":
        finding = rules.finding(trouble.but(remedy=remedy, docker_flags=flags))
    return finding._replace(details=trial.details)


def step(trial: Trial) -> str:
    """The last that was begun before the trouble."""
    return trial.trouble.values.get("step", "") if trial.trouble else ""


@check("gpu.compute", deep=True, after=CARD_FAULTS, rests_on=("environment", "packages"))
def compute(trials: Trials) -> Findings:
    """Each of the launch's cards makes a context and a stream, and multiplies two matrices correctly.

    A card can be listed as healthy and still be unusable: a wedged MetaX driver passes a matrix product and hangs on
    a new stream. Each card is tried through torch, in the server's interpreter, with no other card visible.

    An error, a crash, a hang or a wrong product fails. With no launch named it warns, as long as another card works.
    Cards that are in use are left alone.
    """
    for trial in trials.compute():
        yield judged(deep_rules.COMPUTE, trial, "reset" if trial.ending == "hung" else "")


@check("gpu.collective", deep=True, after=(*CARD_FAULTS, "limits.shm"), rests_on=("environment", "packages"))
def collective(trials: Trials) -> Findings:
    """An all-reduce across the launch's cards on this node gives the right sum.

    Cards that work alone may not reach each other, and a server then hangs as it starts. One process for each card
    joins a torch group under the launch's environment.

    An error, a crash, a hang or a wrong sum fails a launch with tensor or pipeline parallelism, and otherwise warns.
    """
    for trial in trials.collective():
        yield judged(deep_rules.COLLECTIVE, trial)


@check("memory.pinning", deep=True, after=("memory.pinned", *CARD_FAULTS), rests_on=("processes", "environment"))
def pinning(trials: Trials, limits: Limits | None) -> Findings:
    """The launch's pinned host memory can really be pinned, at full size.

    A GPU runtime can refuse long before memory runs out, at a limit that nothing shows. As many processes as the
    launch has ranks pin their shares together, through the runtime, or with mlock where there is none. They go in
    steps, and stop before the container's or the host's memory is used up.

    A refusal, a crash, a hang or a kill fails, and says how far it got. It warns where the size is an estimate, where
    mlock only stood in for a runtime, and where the memory fits but the last steps were too close to try.
    """
    limited = limits is not None and limits.lockable < float("inf")
    for trial in trials.pinning():
        yield judged(deep_rules.PINNING, trial, *_pinning_remedy(trial, limited=limited))


def _pinning_remedy(trial: Trial, *, limited: bool) -> tuple[str, tuple[str, ...]]:
    if trial.trouble is None or trial.ending in ("killed", "stopped"):
        return "", ()
    if trial.ending != "refused" or step(trial) == "start-runtime":
        return "driver", ()
    if not limited:
        return "", ()
    return "flags-alone" if trial.trouble.values["call"] == "mlock" else "", MEMLOCK


@check("rdma.write", deep=True, after=RDMA_FAULTS, rests_on=("environment",))
def write(trials: Trials) -> Findings:
    """An RDMA write of several packets arrives intact on each selected port, at the GID that the launch would use.

    The write goes from one queue pair to another on the same port. It proves the device, its provider, the GID and
    memory registration, but not the path to another node.

    It fails where the launch depends on the port, and otherwise warns. It is unknown without pyverbs.
    """
    for trial in trials.writes():
        if step(trial) == "register":
            yield judged(deep_rules.WRITE, trial, "flags-alone", MEMLOCK)
        else:
            yield judged(deep_rules.WRITE, trial, "gid" if step(trial) == "connect" and trial.setting else "")


@check("modules.load", deep=True, after=("modules.import",), rests_on=("environment", "packages"))
def load(trials: Trials) -> Findings:
    """Each module that the launch needs really imports, in the server's interpreter.

    Reading files cannot show an undefined symbol, a crash or an error that a module raises as it loads. With no launch
    named, the optional modules that are installed are tried too.

    An error or a crash fails for a needed module, and otherwise warns. It also warns when LMCache has swapped in its
    Python fallback, which does not pin memory.
    """
    for trial in trials.imports():
        yield judged(deep_rules.LOAD, trial)


@check("modules.nixl", deep=True, after=TRANSFER_FAULTS, rests_on=("environment", "packages"))
def nixl(trials: Trials) -> Findings:
    """Two NIXL agents move host memory through UCX, and it arrives intact.

    NIXL imports without its plugins, and only an agent finds out that UCX cannot use the devices that it was given.

    It fails where the launch or a --require needs NIXL, and otherwise warns.
    """
    for trial in trials.nixl():
        yield judged(deep_rules.NIXL, trial)


@check("modules.mooncake", deep=True, after=(*TRANSFER_FAULTS, "rdma.gpudirect"), rests_on=("environment", "packages"))
def mooncake(trials: Trials) -> Findings:
    """Two Mooncake engines move data over the transport that the launch asks for, and it arrives intact.

    Mooncake reports success when it finds no RDMA device, and uses TCP. The finding names the transport that it
    really took. While this runs, the engines listen on every interface.

    It fails when the transfer does, or when TCP stands in for a transport that was asked for by name. With nothing
    that needs Mooncake, it warns.
    """
    for trial in trials.mooncake():
        yield judged(deep_rules.MOONCAKE, trial, step(trial) if step(trial) in ("register", "register-gpu") else "")


@check("network.services", deep=True, rests_on=("processes",))
def services(trials: Trials) -> Findings:
    """Each service that the launch names accepts a connection.

    A server waits without a word for a Mooncake master, an LMCache controller, a Redis or a rendezvous host that it
    cannot reach. Nothing is sent, and no other depth contacts them.

    It never fails, because any of them may start later: it warns. A rendezvous host that refuses the connection
    passes, since it only listens once the first node's server has started.
    """
    for trial in trials.services():
        yield judged(deep_rules.SERVICES, trial)
