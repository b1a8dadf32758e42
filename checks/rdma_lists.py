"""The lists by which a launch chooses RDMA devices."""

from mxpreflight.api import Change, Finding, Findings, Packages, Port, Rdma, Rules, check, ok, say, skip
from mxpreflight.api.provisional import RdmaUse, Selection, Selector, Span

from .rdma import GET_A_DEVICE, NO_DEVICE, UNUSED, names, one_for_each_subject

CHOOSE_AGAIN = {
    "": "Name the devices that reach the other nodes, such as {example}",
    "no-device": GET_A_DEVICE + ". To use TCP, remove {setting}",
}
NAMED_AGAIN = [Change("{example.setting}", "{example.text}")]

rules = Rules("rdma.selected")
REFUSED = rules.fail(
    "refused-name",
    {
        "": "{setting} names {unmatched:list}, which the server refuses: the devices here are {here:list 16}",
        "no-device": "the server refuses {selector}, as " + NO_DEVICE,
    },
    fix=CHOOSE_AGAIN,
    changes=NAMED_AGAIN,
    ground="source",
)
NO_MATCH = rules.fail(
    "no-match",
    {
        "": "{selector} selects no device, so {user} cannot use RDMA; the devices here are {here:list 16}",
        "no-device": "{selector} selects no device, so {user} cannot use RDMA; " + NO_DEVICE,
    },
    fix=CHOOSE_AGAIN,
    changes=NAMED_AGAIN,
    ground="source",
)
BARRED = rules.fail(
    "barred",
    "{selector} allows none of the devices in {barred}, so {user} cannot use RDMA",
    fix="Add those devices to {setting}, or unset it",
    changes=[Change("{setting}", None)],
    ground="source",
)
IGNORED = rules.warn(
    "ignored-name",
    "{setting} names {unmatched:list}, which {unmatched:choose is|are} ignored: the devices here are {here:list 16}",
    fix=CHOOSE_AGAIN,
    changes=NAMED_AGAIN,
)
NEWER_UCX = rules.warn(
    "needs-newer-ucx",
    {
        "no-port": "{selector} names a device without its port, which matches nothing before UCX 1.21",
        "exclusion": "{selector} begins with ^, which matches nothing before UCX 1.21",
        "range": "{selector} holds a range, which matches nothing before UCX 1.22",
    },
    fix="Name each port in full, which every release takes: {example}",
    changes=NAMED_AGAIN,
)
WIDE_PREFIX = rules.warn(
    "wide-prefix",
    {
        "": "{selector} also selects {extra:list}, because its names are prefixes",
        "excludes": "{selector} also excludes {extra:list}, because its names are prefixes",
    },
    fix="Ask for exact names: {example}",
    changes=NAMED_AGAIN,
)


@check("rdma.selected", rests_on=("environment",))
def selected(rdma: Rdma, use: RdmaUse, span: Span, packages: Packages | None) -> Findings:
    """Every RDMA device that a setting names exists, and the setting selects what it appears to.

    NCCL_IB_HCA, UCX_NET_DEVICES, NVSHMEM_HCA_LIST and Mooncake's device lists are each read by their library's own
    grammar, and MCCL_IB_HCA by NCCL's. A list that matches nothing fails, as the library then uses TCP or stops. One
    wrong name among right ones warns, unless SGLang refuses it. So does a prefix that takes more than it says, as
    `mlx5_1` takes `mlx5_10`, and a form that only newer releases of UCX read.
    """
    found = []
    for selection in use.selections:
        if selector := selection.selector:
            finding = _refused(rdma, selection, selector, span, packages) or _judge(rdma, selection, selector)
            found.append(finding._replace(subject=selector.setting))
    yield from one_for_each_subject(found)
    if not found:
        yield skip(say("no setting selects RDMA devices") if use.selections else UNUSED)


def _judge(rdma: Rdma, use: Selection, selector: Selector) -> Finding:
    if not rdma.ports and not use.unmatched:
        return skip(NO_DEVICE)
    for rule in (_barred, _no_match, _ignored, _newer_ucx, _wide_prefix):
        if finding := rule(rdma, use, selector):
            return finding
    return ok(say("{selector} selects {names:list 16}", selector=selector, names=names((*use.ports, *use.down))))


def _refused(rdma: Rdma, use: Selection, selector: Selector, span: Span, packages: Packages | None) -> Finding | None:
    """An engine may check the names itself. Mooncake passes over one that it does not find."""
    witness = span.addressing.checked_devices.get(selector.setting)
    if not (witness and use.unmatched and packages):
        return None
    refuses = packages.witnessed(witness)
    if refuses is False or (refuses is None and not use.ports):  # the latter is certain without the engine's help
        return None
    return REFUSED(**_mismatch(rdma, use, selector))


def _barred(rdma: Rdma, use: Selection, selector: Selector) -> Finding | None:
    if use.barred is None:
        return None
    return BARRED(selector=selector, barred=use.barred, user=use.user, setting=selector.setting, doubt=use.doubt)


def _no_match(rdma: Rdma, use: Selection, selector: Selector) -> Finding | None:
    if use.ports or use.down:
        return None
    doubt = use.need_doubt
    if use.library == "MCCL" and _matches_loosely(rdma, selector):
        doubt = doubt or say("MCCL's source is closed, and it may read this list more loosely than NCCL")
    return NO_MATCH(doubt=doubt, **_mismatch(rdma, use, selector))


def _matches_loosely(rdma: Rdma, selector: Selector) -> bool:
    words = [entry.name.strip(" =^") for entry in selector.entries]
    return any(port.device.startswith(word) for port in rdma.ports for word in words)


def _ignored(rdma: Rdma, use: Selection, selector: Selector) -> Finding | None:
    return IGNORED(**_mismatch(rdma, use, selector)) if use.unmatched else None


def _newer_ucx(rdma: Rdma, use: Selection, selector: Selector) -> Finding | None:
    if use.library != "nixl":
        return None
    forms = {
        "exclusion": selector.exclude,
        "range": "[" in selector.text,
        "no-port": any(entry.port is None for entry in selector.entries),
    }
    for form, used in forms.items():
        if used:
            return NEWER_UCX(case=form, selector=selector, example=_naming([*use.ports, *use.down], use, selector))
    return None


def _wide_prefix(rdma: Rdma, use: Selection, selector: Selector) -> Finding | None:
    """Active ports that match only because another device's whole name begins theirs."""
    named = {entry.name for entry in selector.entries}
    if selector.exact or not named <= {port.device for port in rdma.ports}:
        return None
    others = [port for port in rdma.ports if port.active and port.has_node and port.device not in named]
    extra = [port for port in others if any(selector.matches(e, port.device, port.number) for e in selector.entries)]
    if not extra:
        return None
    if selector.exclude:
        case, exact = "excludes", "^=" + selector.text.removeprefix("^")
    else:
        case, exact = "", "=" + selector.text
    return WIDE_PREFIX(case=case, selector=selector, extra=names(extra), example=selector._replace(text=exact))


def _mismatch(rdma: Rdma, use: Selection, selector: Selector) -> dict[str, object]:
    """The values of the rules about names that match no device."""
    variant = "" if rdma.ports else "no-device"
    return {
        "case": variant,
        "remedy": variant,
        "selector": selector,
        "setting": selector.setting,
        "user": use.user,
        "unmatched": [repr(str(entry)) for entry in use.unmatched],
        "here": names(rdma.ports),
        "example": _naming(_likely_meant(rdma, use), use, selector),
    }


def _likely_meant(rdma: Rdma, use: Selection) -> list[Port]:
    # People often name the interface in place of its device, or put a space after the comma.
    typed = {entry.name.strip() for entry in use.unmatched}
    meant = [*use.ports, *(port for port in rdma.ports if port.device in typed or port.interface in typed)]
    active = [port for port in rdma.ports if port.active]
    usable = [port for port in active if port.has_node]
    return meant or usable or active or list(rdma.ports)


def _naming(ports: list[Port], use: Selection, selector: Selector) -> Selector:
    """The same setting, with a value that selects just these ports."""
    if use.library == "nixl":
        return selector._replace(text=",".join(dict.fromkeys(f"{port.device}:{port.number}" for port in ports)))
    devices = ",".join(dict.fromkeys(port.device for port in ports))
    return selector._replace(text=f"={devices}" if use.collective else devices)
