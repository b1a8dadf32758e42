"""The rules for what a vendor's inventory says of its cards, and for the variables that choose among them."""

from mxpreflight.api import Change, Rules

inventory = Rules("gpu.inventory")

_GPUS = "--gpus all"
_REBOOT = "Drain the host and reboot it; if that does not help, see the Xid lines in its `dmesg`"
_NO_START = "NVML does not start ({said})"
_NO_DRIVER = "libnvidia-ml.so.1 and libcuda.so.1 are missing: the host's driver is not in this container"
_OTHER_CONTAINER = (
    "Stop the other container that has these /dev/davinci devices, or give this one chips that no other has"
)

NONE_ASSIGNED = inventory.fail(
    "none-assigned",
    "{tool} lists {elsewhere:plural card}, and none is this container's",
    fix="Give the container a card's device nodes, or request one from the device plugin",
    ground="measured",
)
inventory.fail(
    "none-available",
    "{tool} finds no available card",
    fix="Run `{tool}` on the host. If it lists cards there, recreate the container; else drain the host and reload "
    "the driver",
    ground="measured",
)
inventory.fail(
    "none-given",
    {
        "": "NVML finds no card in this container",
        "chosen": "NVML finds no card in this container, with NVIDIA_VISIBLE_DEVICES={chosen}",
    },
    flags=(_GPUS,),
    ground="measured",
)
inventory.fail(
    "driver-absent",
    {
        "": _NO_DRIVER,
        "empty": _NO_DRIVER + " (NVIDIA_VISIBLE_DEVICES is empty)",
        "void": _NO_DRIVER + " (NVIDIA_VISIBLE_DEVICES is void)",
    },
    fix="Install the NVIDIA Container Toolkit on the host, if it is not there",
    flags=(_GPUS, "-e NVIDIA_DRIVER_CAPABILITIES=compute,utility"),
    ground="measured",
)
inventory.fail(
    "access-lost",
    _NO_START + ": a container update or `systemctl daemon-reload` on the host takes the cards away like this",
    fix="Recreate the container. To prevent it, pass the cards through CDI or use the cgroupfs driver",
    ground="measured",
)
inventory.fail(
    "driver-mismatch",
    _NO_START + ": the driver's libraries and its kernel module are of different releases",
    fix="If the host's driver was upgraded, reboot the host; if the image carries driver libraries, remove them",
    ground="measured",
)
inventory.fail(
    "driver-not-loaded",
    _NO_START,
    fix="On the host, run `modprobe nvidia`, or install the NVIDIA driver; then recreate the container",
    ground="measured",
)
inventory.fail("card-lost", _NO_START, fix=_REBOOT, ground="measured")
inventory.fail(
    "held-elsewhere",
    "npu-smi cannot open the chips, because another container holds them (-8020)",
    fix=_OTHER_CONTAINER,
    ground="measured",
)
inventory.fail(
    "not-opened",
    "npu-smi cannot open the chips (-8005), most often because another container holds them",
    fix=_OTHER_CONTAINER + ". If `npu-smi info` fails on the host too, reinstall the driver there",
    ground="measured",
)


state = Rules("gpu.state")

MEANWHILE = ". Until then, choose other cards"
_ANY_VENDOR = {"": "Have it looked at on the host" + MEANWHILE, "given": "{advice}" + MEANWHILE}
_NVIDIA_RESET = (
    "Drain the host before a reset, which can take the card's NVLink peers with it, or end in a power cycle. Then run "
    "`nvidia-smi -i {target} --gpu-reset` there" + MEANWHILE
)
_METAX_RESET = (
    "On the host, see `{tool} --show-unavailable-reason`. Drain the host before a reset: `{tool} -i N -r`, with the "
    "host's number for {address}, is reported to reset every linked card, and on some servers to reboot the host"
    + MEANWHILE
)
_ASCEND_CODES = "Read its fault codes with `npu-smi info -t health {target}`" + MEANWHILE

UNAVAILABLE = state.fail(
    "unavailable", "card {card} is {state}", fix=_ANY_VENDOR | {"metax": _METAX_RESET}, ground="measured"
)
IMPAIRED = state.warn("impaired", "card {card} is {state}", fix=_ANY_VENDOR)

state.fail("health-critical", "card {card} is in the health state {health}", fix=_ASCEND_CODES, ground="measured")
state.warn("health-alarm", "card {card} is in the health state {health}", fix=_ASCEND_CODES)

state.fail("needs-reset", "card {card} is waiting for a reset", fix=_NVIDIA_RESET, ground="measured")
state.fail("lost", "card {card} is lost: it has fallen off the bus", fix=_REBOOT + MEANWHILE, ground="measured")
state.fail(
    "not-answering", "card {card} is not answering (NVML error {error})", fix=_REBOOT + MEANWHILE, ground="measured"
)
state.fail(
    "needs-reboot", "card {card} is waiting for a reboot of the host", fix=_REBOOT + MEANWHILE, ground="measured"
)
state.fail(
    "compute-prohibited",
    "card {card} is in the compute mode Prohibited",
    fix="On the host, run `nvidia-smi -i {target} -c DEFAULT`" + MEANWHILE,
    ground="measured",
)
state.fail(
    "no-instance",
    "card {card} is in MIG mode with no instance here",
    fix="Give the container a MIG instance, or on the host run `nvidia-smi -i {target} -mig 0`" + MEANWHILE,
    ground="measured",
)
state.warn(
    "off-the-fabric",
    "card {card} is not registered with the NVLink fabric, where CUDA stops with error 802",
    fix="On the host, run `systemctl restart nvidia-fabricmanager`; its version must be the driver's" + MEANWHILE,
)
state.warn(
    "held-exclusively",
    "card {card} is held by another process in the compute mode Exclusive Process",
    fix="Stop that process, or on the host run `nvidia-smi -i {target} -c DEFAULT`" + MEANWHILE,
)
state.warn(
    "remap-failed",
    "card {card} is out of spare memory rows: a row remapping has failed",
    fix="Take the card out of service" + MEANWHILE,
)
state.warn("needs-drain", "card {card} is asking to be drained (NVML recovery action {action})", fix=_NVIDIA_RESET)
state.warn("repair-pending", "card {card} is waiting for a reset to take faulty memory out of use", fix=_NVIDIA_RESET)
state.warn(
    "ecc-errors",
    "card {card} is showing {errors:plural uncorrected ECC error} since its last reset",
    fix=_NVIDIA_RESET,
)
state.warn(
    "slowed",
    "card {card} is slowed down by its hardware",
    fix="Check its cooling and power supply; `nvidia-smi -i {target} -q -d PERFORMANCE` names the cause" + MEANWHILE,
)


visible = Rules("gpu.visible")

CHOOSE = {
    "": "Set {variable}={numbers}, or another choice of this container's cards",
    "alone": "Set {variable}={numbers} and unset the other, or another choice of this container's cards",
}
CHOSEN = [Change("{variable}", "{numbers}")]

visible.warn("all-hidden", "{setting} hides every card", fix=CHOOSE, changes=CHOSEN)
visible.warn(
    "no-such-card",
    {
        "": "{setting} names {entry!r}, but the cards here are numbered 0 to {last}",
        "one-card": "{setting} names {entry!r}, but the only card here is numbered 0",
        "uuid": "{setting} names {entry!r}, which is the UUID of no card here",
        "chips": "{setting} names {entry}, but the chips here are numbered 0 to {last}, whatever their numbers on the "
        "host",
        "one-chip": "{setting} names {entry}, but the only chip here is numbered 0, whatever its number on the host",
    },
    fix=CHOOSE,
    changes=CHOSEN,
)
visible.warn(
    "repeated",
    {
        "": "{setting} names {entry} twice",
        "cuda": "{setting} names {entry} twice, which leaves CUDA with no card",
        "chips": "{setting} names {entry} twice, which leaves the runtime with no chip",
    },
    fix=CHOOSE,
    changes=CHOSEN,
)
visible.warn(
    "descending",
    "{setting} is not in ascending order, which leaves the runtime with no chip",
    fix=CHOOSE,
    changes=CHOSEN,
)
visible.warn("misread", "{setting} is read as {read_as}; separate cards by commas", fix=CHOOSE, changes=CHOSEN)
visible.warn(
    "cut-short",
    "{setting} is read only up to {character!r}: it takes numbers and commas alone",
    fix=CHOOSE,
    changes=CHOSEN,
)
visible.warn(
    "disagreement", "{setting} disagrees with {other}, and which of the two wins is not documented", fix=CHOOSE
)
FLAWED = visible.warn("flawed", "{setting} {flaw}", fix=CHOOSE, changes=CHOSEN)
