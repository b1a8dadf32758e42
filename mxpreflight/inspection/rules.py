"""The findings of `inspect` itself, and what `list` says about them."""

from mxpreflight.messages import say
from mxpreflight.verdicts import Rules

CATALOGUE: dict[str, tuple[str, str]] = {
    "launch.progress": (
        say("A running server is working, or idle and serving."),
        say(
            "Only `inspect` runs it. It samples the server's processes twice. A rank that spins makes no progress. "
            "What could also be a slow step warns, until it has lasted for an `--interval` of 60 s."
        ),
    ),
    "launch.running": (
        say("A running server's launch and output could be read."),
        say("Only `inspect` runs it. A launch is judged by its own user, in its own container."),
    ),
    "limits.throttling": (
        say("A running server's control group does not hold it back."),
        say(
            "Only `inspect` runs it. It counts the periods in which the CPU quota ran out, and reclaim at "
            "`memory.high`."
        ),
    ),
}

_WATCH = "Watch it for longer with `mxpreflight inspect --pid {pid} --interval {longer}`"
_RESTART = "Then restart the server"

progress = Rules("launch.progress")
ENDED = progress.fail(
    "ended",
    "the server (pid {pid}) ended while it was being inspected",
    fix="Give its log to `mxpreflight explain`",
    ground="measured",
)
WORKER_DIED = progress.fail(
    "worker-died",
    {
        "": "{process} has ended, and the server is still there without it",
        "known": "{process} {ending}, and the server is still there without it",
    },
    fix={
        "": "Look for that worker's last error in the log. " + _RESTART,
        "killed": "Look for the out-of-memory killer with `dmesg | mxpreflight explain`. " + _RESTART,
    },
    ground="measured",
)
WORKER_MISSING = progress.fail(
    "worker-missing",
    {
        "": "the launch has {expected} workers on this node, but only {found} {found:choose is|are} there",
        "named": "the launch has {expected} workers on this node, but {ranks:choose rank|ranks} {ranks:list} "
        "{ranks:choose is|are} not there",
    },
    fix="Look for that worker's last error in the log, and in `dmesg | mxpreflight explain`. " + _RESTART,
    ground="measured",
)
STOPPED = progress.fail(
    "stopped",
    {
        "": "{processes:list 4} {processes:choose is|are} stopped by a signal, and the server cannot go on",
        "traced": "{processes:list 4} {processes:choose is|are} stopped by a debugger, and the server cannot go on",
    },
    fix={"": "Resume with `kill -CONT {pids}`", "traced": "Detach the debugger"},
    ground="measured",
)
_BLOCKED = "{processes:list 4} {processes:choose has|have} slept uninterruptibly (state D) for {seconds} s"
IN_KERNEL = progress.fail(
    "in-driver",
    {"": _BLOCKED + " in a driver or a file system", "named": _BLOCKED + " in the kernel's {functions:list 3}"},
    fix="Read `dmesg | mxpreflight explain`, and `cat /proc/{blocked}/stack` as root. No signal ends such a wait: "
    "the card may need a reset, or the mount its server",
    ground="measured",
)
WAITS_FOR_RANK = progress.fail(
    "waiting-for-rank",
    {
        "": "it waits for {absent} of its {others:plural other node} to connect to port {port}",
        "named": "it waits for {ranks:choose node rank|node ranks} {ranks:list}, which {ranks:choose has|have} not "
        "connected to port {port}",
        "head": "node rank {rank} waits for node rank 0, and has no connection to {host}:{port}",
        "stack": "{processes:list 4} {processes:choose waits|wait} for a rank that has not connected to the group",
    },
    fix={
        "": "Start the other nodes with the same address, port and sizes, and let them reach {host}:{port}. "
        "`mxpreflight fleet` compares their launches",
        "head": "Start node rank 0, and let this node reach {host}:{port}",
        "stack": "Inspect the other ranks and nodes, and see that they use interfaces that reach each other",
    },
    ground="measured",
)
_INSIDE = "{processes:list 4} {processes:choose has|have} stayed in a collective for {seconds} s"
IN_COLLECTIVE = progress.fail(
    "in-collective",
    {"": _INSIDE, "odd": _INSIDE + "; {odd:list 4} {odd:choose is|are} not in it"},
    fix={
        "": "Inspect any other nodes, and check the links with `mxpreflight --deep` once the server is stopped. "
        + _WATCH,
        "odd": "Start with {odd:list 4}: its stack, its card and its last lines in the log. " + _WATCH,
    },
    ground="measured",
)
ON_DEVICE = progress.fail(
    "on-device",
    "{processes:list 4} {processes:choose has|have} waited for a card for {seconds} s, where a kernel or a "
    "collective has not finished",
    fix="Read `dmesg | mxpreflight explain`. " + _WATCH,
    ground="measured",
)
UNANSWERED = progress.warn(
    "connecting",
    "it makes no progress, and its connection to {places:list 3} is not answered",
    fix="Open the way to that address. If it is a model hub, give a local folder and set HF_HUB_OFFLINE=1",
)
NOT_ACCEPTING = progress.warn(
    "not-accepting",
    "port {port} has {queued:plural connection} waiting, and none was accepted in {seconds} s",
    fix=_WATCH,
)
_STILL = "it is not serving yet, and made no progress in {seconds} s"
STALLED = progress.warn(
    "no-progress",
    {
        "": _STILL + ": every process is asleep",
        "step": "{processes:list 4} {processes:choose has|have} stayed at one place of a step for {seconds} s",
        "phase": _STILL + " while {phase}",
        "spinning": _STILL + ": {processes:list 4} {processes:choose spins|spin}, as in a collective or a long kernel",
        "odd": _STILL + ": {odd:list 4} {odd:choose differs|differ} from the other ranks, which are {doing}",
    },
    fix={"": _WATCH, "stacks": _WATCH + ". py-spy would show where: {no_stacks}"},
)
ORPHANED = progress.warn(
    "orphaned",
    "{process} is a worker whose server has ended",
    fix="It may hold a card. If no server owns it, run `kill -9 {pids}`",
)
UNDECIDED = progress.unknown(
    "undecided",
    "nothing moved in {seconds} s, and with no API port to go by it may be idle or stuck",
    fix={"": "Inspect the node that takes the requests", "stacks": "py-spy would tell them apart: {no_stacks}"},
)

throttling = Rules("limits.throttling")
CPU_THROTTLED = throttling.warn(
    "cpu",
    "the CPU quota of {group} throttled the server in {throttled} of {periods} periods, so it is slow",
    fix="Raise the container's CPU limit (`docker update --cpus`, or `resources.limits.cpu`) to 2 or more a rank",
)
MEMORY_THROTTLED = throttling.warn(
    "memory",
    "{group} went over its memory.high {times:plural time} in {seconds} s, and is throttled to reclaim memory",
    fix="Raise memory.high, or the container's memory request and limit",
)

running = Rules("launch.running")
NOT_JUDGED = running.unknown(
    "not-judged",
    {
        "mnt": "the launch was not judged, because the server sees other files than mxpreflight does",
        "user": "the launch was not judged, because the server belongs to the user {uid}",
        "locked": "the launch was not judged, because the server's variables could not be read in time",
        "title": "the launch was not judged, because the server's command is not in /proc",
    },
    fix={
        "mnt": "Run `mxpreflight inspect` in the server's container",
        "user": "Run `sudo -u '#{uid}' mxpreflight inspect --pid {pid}`",
        "": "Stop the server, and check its command with `mxpreflight -- LAUNCH`",
    },
)
OUTPUT_UNREAD = running.unknown(
    "output-unread", "the server's output was not explained: {reason}", fix="Run `mxpreflight explain {path:shell}`"
)
