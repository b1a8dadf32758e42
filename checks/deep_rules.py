"""The rules of the checks of --deep. Most say how an attempt ended, and in which step, if one was begun."""

from collections.abc import Mapping

from mxpreflight.api import Rules

ENDINGS = {
    "error": ("failed", "{error}"),
    "exit": ("failed", "the process exited with status {status}: {error}"),
    "crash": ("crashed", "signal {signal} ({signal_name})"),
    "hang": ("hung", "no answer in {seconds:g} s"),
    "killed": ("was killed", "SIGKILL, most likely for lack of memory"),
}
PROBE_BROKE = "{attempt} could not be tried, as mxpreflight's own probe failed: {error}"
CUT_OFF = "{attempt} could not be tried, as its probe ended early or ran out of time"
NO_FREE_CARD = "with no free card to use, {attempt} did not work, which proves nothing"
_RESET_RISK = ". Drain the node first: a reset can take linked cards, and even the host, with it"


def sentences(ending: str, who: str = "{attempt}", after: str = "") -> dict[str, str]:
    verb, evidence = ENDINGS[ending]
    return {"": f"{who} {verb}: {evidence}{after}", "in-step": f"{who} {verb} {{when}}: {evidence}{after}"}


def probe_rules(check: str) -> Rules:
    """The check's rules, with those for trouble in our own probe."""
    rules = Rules(check)
    rules.unknown("probe-broke", PROBE_BROKE)
    rules.unknown("cut-off", CUT_OFF)
    return rules


def trial_rules(check: str, fix: str | Mapping[str, str], first: str = "") -> Rules:
    """Those, and the usual endings. `first` says which process was the first to go wrong."""
    rules = probe_rules(check)
    for ending in ("error", "exit", "crash"):
        rules.fail(ending, sentences(ending, after=first), fix=fix, ground="measured")
    rules.fail("hang", sentences("hang"), fix=fix, ground="measured")
    rules.unknown("killed", sentences("killed", after=first))
    return rules


COMPUTE = trial_rules(
    "gpu.compute",
    {
        "": "If every card fails, match the image's {vendor} runtime and torch to the host's driver; "
        "else leave this card out of {visibility}, or reset it on the host" + _RESET_RISK,
        "reset": "On the host, reset the card or reload the driver: a stuck driver outlasts a container's restart"
        + _RESET_RISK,
    },
)
for _ending in ("error", "exit", "crash"):
    COMPUTE.fail(
        f"torch-{_ending}",
        sentences(_ending),
        fix="Install the torch that was built for this {vendor} runtime; "
        "see `{python:shell} -X faulthandler -c 'import torch'`",
        ground="measured",
    )
COMPUTE.unknown("torch-unloaded", "{python} did not finish importing torch, so the cards were not tried")

COLLECTIVE = trial_rules(
    "gpu.collective",
    "Check the collective library's variables, the size of /dev/shm and the links between the cards; "
    "with `{setting}` the library logs its reason",
    first=" (first on card {first})",
)

_PROGRESS = "pinned {pinned:size} of {total:size} with {calls:list} in {processes:plural process}"
_LOWER = "Lower {setting} until the total is below what was pinned"
_PIN_FIXES = {
    "": _LOWER,
    "driver": "On the host, read the driver's errors in `dmesg`, then reset the card or the driver" + _RESET_RISK,
    "flags-alone": "",
}
PINNING = probe_rules("memory.pinning")
PINNING.fail("error", dict.fromkeys(("", "in-step"), _PROGRESS + ", then {error}"), fix=_PIN_FIXES, ground="measured")
for _ending in ("exit", "crash", "hang"):
    PINNING.fail(_ending, sentences(_ending, _PROGRESS + ", then"), fix=_PIN_FIXES, ground="measured")
PINNING.fail(  # the server would be killed too
    "killed",
    sentences("killed", _PROGRESS + ", then"),
    fix=_LOWER + ", or raise the memory limit; it may be on a control group above this container's",
    ground="measured",
)
PINNING.fail(
    "stopped-short",
    _PROGRESS + ", and stopped short of the {free:size} that is free",
    fix=_LOWER + ", or give the container more memory",
    ground="measured",
)
PINNING.unknown("runtime-unloaded", "nothing was pinned: {error}")

WRITE = trial_rules(
    "rdma.write",
    {
        "": "On the host, check that the port is up (`rdma link`) and that its interface has an address",
        "gid": "Check that the port is up, and unset {setting} or name a GID with an address",
        "flags-alone": "",
    },
)
_PYVERBS = "Install the distribution's own pyverbs, not PyPI's: `apt-get install python3-pyverbs`"
WRITE.unknown("no-pyverbs", "no Python here can import pyverbs, so no data was moved", fix=_PYVERBS)
WRITE.unknown("device-unlisted", "pyverbs does not list {device}", fix=_PYVERBS)

LOAD = probe_rules("modules.load")  # its probe has no steps
for _ending in ("error", "exit", "crash"):
    LOAD.fail(
        _ending,
        sentences(_ending)[""],
        fix="Install what the error names, or a build for this image; "
        "see `{python:shell} -X faulthandler -c 'import {module}'`",
        ground="measured",
    )
LOAD.unknown("killed", sentences("killed")[""])
LOAD.unknown("slow", sentences("hang")[""])
LOAD.warn(
    "lmcache-fell-back",
    "LMCache does not use its native operators, and so will not pin memory: {reason}",
    fix="Install an LMCache that was built for this torch and accelerator, and make the cards visible to torch",
)
LOAD.unknown("no-free-card", NO_FREE_CARD)

NIXL = trial_rules(
    "modules.nixl",
    "Correct or unset UCX_NET_DEVICES, UCX_TLS and NIXL_PLUGIN_DIR; UCX_LOG_LEVEL=info says more",
)
NIXL.unknown("no-free-card", NO_FREE_CARD)

MOONCAKE = trial_rules(
    "modules.mooncake",
    {
        "": "Correct or unset the MC_* variable or the device that Mooncake's log names",
        "register": "Check that the container has `--ulimit memlock=-1`, and no rdma.max limit",
        "register-gpu": "On the host, load the driver's peer-memory module, "
        "or use a Mooncake that registers through DMA-BUF",
    },
)
MOONCAKE.fail(
    "fell-back",
    "{user} asks for {asked}, but Mooncake reported success and moved the data over tcp",
    fix="Give the container that transport's devices and a Mooncake built for it, or set the protocol to tcp",
    ground="measured",
)
MOONCAKE.unknown("transport-unnamed", "two Mooncake engines moved data intact, but over an unnamed transport")
MOONCAKE.unknown(
    "transport-untried", "a Mooncake transfer over {used} did not work, but that may refuse two engines in one process"
)
MOONCAKE.unknown("no-free-card", NO_FREE_CARD)

SERVICES = probe_rules("network.services")
for _ending in ("error", "hang"):
    SERVICES.warn(
        _ending,
        sentences(_ending),
        fix="Start it before the server and open its port, or correct {setting}",
    )
