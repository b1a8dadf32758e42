"""RDMA ports: whether those that are selected are up. Also what the other RDMA checks share."""

import itertools
from collections.abc import Iterable, Sequence

from mxpreflight.api import Finding, Findings, Port, Rdma, Rules, Trouble, check, ok, say, skip, unknown
from mxpreflight.api.provisional import RdmaUse, Selection

UNUSED = say("the launch uses no RDMA")
NO_DEVICE = say("there is no RDMA device here")
GET_A_DEVICE = (
    "Check `rdma link` on the host. If it lists devices, give this container one: use the host's network, or request "
    "the RDMA device plugin's resource"
)
REVIVE = {
    "cable": "Check the cable and switch port of {device}, and that its interface is up (`rdma link` on the host)",
    "interface": "Run `ip link set {interface} up` on the host, and check its cable and switch port",
    "manager": "Start the fabric's subnet manager (opensm), which has not configured this port",
}

rules = Rules("rdma.ports")
ABSENT = rules.fail("no-device", "{user} needs RDMA, but " + NO_DEVICE, fix=GET_A_DEVICE, ground="measured")
TOO_FEW = rules.fail(
    "too-few",
    {
        "": "{user} needs {least:plural active RDMA port}, but has none; down or not ready: {states:list 4}",
        "some-down": "{user} needs {least:plural active RDMA port}, but has only {active:list}; "
        "down or not ready: {states:list 4}",
        "none-down": "{user} needs {least:plural active RDMA port}, but has only {active:list}",
    },
    fix={"": GET_A_DEVICE, **REVIVE},
    ground="measured",
)
MOONCAKE_ON_TCP = rules.warn(
    "mooncake-on-tcp",
    NO_DEVICE + ", so Mooncake will carry the data of {user} over TCP",
    fix=GET_A_DEVICE + ". If TCP is meant, set MC_FORCE_TCP=1",
)
ALL_DOWN = rules.warn(
    "all-down", "no RDMA port is active, so {user} would use TCP; down or not ready: {states:list 4}", fix=REVIVE
)
ONE_DOWN = rules.warn(
    "one-down",
    {
        "down": "{port} is down ({physical}), so {user} will run on {active:list} without it",
        "not-ready": "{port} is in state {state} ({physical}), so {user} will run on {active:list} without it",
    },
    fix={remedy: fix + ", or take it out of {setting}" for remedy, fix in REVIVE.items()},
)
MIXED_RATES = rules.warn(
    "mixed-rates",
    "{port} runs at {rate:g} Gb/s and {fastest} at {best:g} Gb/s, and for {user} Mooncake spreads transfers over both",
    fix="Give Mooncake only the fast ports as its devices: {fast}",
)
SLOW = 1 / 4  # of the fastest port's rate; such a port is one for management or storage


def one_for_each_subject(findings: Iterable[Finding]) -> list[Finding]:
    """Several libraries can meet the same trouble. The worst finding stands, and of equals the first."""
    order = ("fail", "warn", "unknown", "pass", "skip")
    kept: dict[str | None, Finding] = {}
    for finding in findings:
        earlier = kept.get(finding.subject)
        if earlier is None or order.index(finding.status) < order.index(earlier.status):
            kept[finding.subject] = finding
    return list(kept.values())


def names(ports: Sequence[Port]) -> list[str]:
    return [port.name for port in ports]


@check("rdma.ports", rests_on=("environment",))
def ports(rdma: Rdma, use: RdmaUse) -> Findings:
    """The RDMA ports that will be used are active.

    Libraries drop a port that is down without a word, and use TCP when none is left. That fails when RDMA was asked
    for by name or with --require, and warns otherwise. A named port that is down beside active ones warns. A port that
    nothing selects is no fault. It warns of a port of Mooncake's with a quarter of the fastest one's rate or less.
    """
    if not use.selections:
        yield skip(UNUSED)
        return
    problems = one_for_each_subject(finding for each in use.selections for finding in _problems(rdma, each))
    yield from problems
    for library, reason in use.unread:
        yield unknown(reason, subject=library)
    for port in use.ports:
        yield ok(_active(port), subject=port.name)
    if problems:
        return
    if not use.ports:
        yield skip(say("no RDMA port is selected") if rdma.ports else NO_DEVICE)
    elif any(selection.survey for selection in use.selections):
        for port in rdma.ports:
            if not port.active:
                yield skip(
                    say("{port} is {state}, and nothing is known to need it", port=port.name, state=port.state),
                    subject=port.name,
                )


def _problems(rdma: Rdma, use: Selection) -> Findings:
    if not rdma.ports:
        return _without_devices(use)
    if len(use.ports) < use.least:
        return _too_few(use)
    return itertools.chain(_down_beside_active(use), _mixed_rates(use))


def _without_devices(use: Selection) -> Findings:
    if use.unmatched:  # rdma.selected reports the names
        return
    if use.by_name:
        yield ABSENT(user=use.user, doubt=use.doubt)
    elif use.library == "mooncake":
        yield MOONCAKE_ON_TCP(user=use.user)


def _too_few(use: Selection) -> Findings:
    if not use.down:
        if use.ports:  # with neither, the selector matches nothing, which rdma.selected reports
            yield TOO_FEW(case="none-down", user=use.user, least=use.least, active=names(use.ports))
        return
    first = use.down[0]
    trouble = Trouble(
        TOO_FEW.name if use.by_name else ALL_DOWN.name,
        subject=first.name if len(use.down) == 1 else None,
        case="some-down" if use.ports else "",
        remedy=_remedy(first),
        doubt=use.doubt,
        user=use.user,
        least=use.least,
        active=names(use.ports),
        states=[_state(port) for port in use.down],
        device=first.device,
        interface=first.interface,
    )
    yield rules.finding(trouble)


def _down_beside_active(use: Selection) -> Findings:
    if use.selector is None:  # only a name makes a port wanted while enough others work
        return
    for port in use.down:
        yield ONE_DOWN(
            subject=port.name,
            remedy=_remedy(port),
            case="down" if port.state == "DOWN" else "not-ready",
            port=port.name,
            state=port.state,
            physical=port.physical or port.state,
            user=use.user,
            active=names(use.ports),
            setting=use.selector.setting,
            device=port.device,
            interface=port.interface,
        )


def _mixed_rates(use: Selection) -> Findings:
    rated = {port: port.rate for port in use.ports if port.rate}
    if use.library != "mooncake" or use.survey or not rated:
        return
    fastest = max(rated, key=rated.__getitem__)
    slow = [port for port, rate in rated.items() if rate <= rated[fastest] * SLOW]
    for port in slow:
        yield MIXED_RATES(
            subject=port.name,
            port=port.name,
            rate=rated[port] / 1e9,
            fastest=fastest.name,
            best=rated[fastest] / 1e9,
            user=use.user,
            fast=",".join(dict.fromkeys(each.device for each in use.ports if each not in slow)),
        )


def _remedy(port: Port) -> str:
    if port.state in ("INIT", "ARMED") and not port.roce:
        return "manager"
    if port.physical == "Disabled" and port.roce and port.interface:
        return "interface"
    return "cable"


def _state(port: Port) -> str:
    """In the kernel's own terms, such as `roce0 DOWN (Polling)`."""
    return f"{port.name} {port.state} ({port.physical})" if port.physical else f"{port.name} {port.state}"


def _active(port: Port) -> str:
    rate = f"{port.rate / 1e9:g} Gb/s" if port.rate else say("rate unknown")
    seen = {"port": port.name, "link": "RoCE" if port.roce else port.link_layer, "rate": rate}
    if port.interface:
        return say("{port} is active: {link}, {rate}, on {interface}", interface=port.interface, **seen)
    return say("{port} is active: {link}, {rate}", **seen)
