"""The fixes of flag_rules as data."""

import re

from mxpreflight.api import Change, Flags, Trouble

from .flag_rules import CURES

RENAMED = {
    "--cuda-graph-sizes": "--cudagraph-capture-sizes",
    "--guided-decoding-backend": "--structured-outputs-config.backend",
    "--override-pooler-config": "--pooler-config",
}
# What takes the place of a flag that is removed.
REPLACED: dict[str, list[Change]] = {
    "--disable-log-requests": [],
    "--disable-cuda-graph": [Change("--disable-decode-cuda-graph", ""), Change("--disable-prefill-cuda-graph", "")],
    "--disable-fast-image-processor": [Change("--image-processor-backend", "pil")],
    "--enable-dp-attention": [Change("--attn-dp-size", "", instead_of="--dp-size")],
    "--enable-flashinfer-allreduce-fusion": [Change("--flashinfer-allreduce-fusion-backend", "auto")],
}
# The same, where it depends on the flag's value.
REPLACED_BY_VALUE: dict[str, dict[str, list[Change]]] = {
    "--task": {
        "auto": [],
        "generate": [Change("--runner", "generate")],
        "embed": [Change("--runner", "pooling"), Change("--convert", "embed")],
        "embedding": [Change("--runner", "pooling"), Change("--convert", "embed")],
        "classify": [Change("--runner", "pooling"), Change("--convert", "classify")],
    },
    "--monokernel-backend": {
        "amd": [Change("--enable-amd-monokernel", "")],
        "msa": [Change("--enable-nvidia-megakernel", "")],
    },
}


def of(trouble: Trouble, flags: Flags) -> list[Change]:
    """Empty where only a person can tell what was meant."""
    flag, values = trouble.subject or "", trouble.values
    match trouble.code:
        case "no-such-flag" | "unlisted-flag" | "removed":
            return _of_lacking(trouble, flags)
        case "misspelled" if trouble.remedy == "run-on":
            return [Change(values["nearest"], flag.removeprefix(values["nearest"]), instead_of=flag, free=True)]
        case "misspelled":
            return [Change(values["nearest"], "", instead_of=flag, free=True)]
        case "ambiguous" if trouble.remedy == "number":
            return [Change(values["letters"], values["number"], instead_of=flag)]
        case "ambiguous" if all(name.startswith(values["shortest"]) for name in values["names"]):
            return [Change(values["shortest"], "", instead_of=flag)]
        case "mangled-flag" if trouble.remedy in CURES:
            return [Change(flag, "", instead_of=flag, free=True)]
        case "bad-choice" if values["is_meant"]:
            return [Change(flag, values["nearest"], free=True)]
        case "bad-number" if number := _plain_number(trouble):
            return [Change(flag, number)]
        case "unknown-key" if trouble.remedy == "near":
            return [Change(f"{flag}.{values['nearest']}", "", instead_of=f"{flag}.{values['key']}", free=True)]
        case "needless-value" if values.get("truth") is not None:
            return _switched(flag, values.get("opposite"), on=values["truth"])
        case "false-after-switch":
            return _switched(flag, values["opposite"], on=False)
        case "dropped-false":
            return _switched(flag, f"--no-{values['name']}", on=False)
    return []


def _switched(flag: str, opposite: str | None, *, on: bool) -> list[Change]:
    if on:
        return [Change(flag, "", free=True)]
    return [Change(opposite, "", free=True) if opposite else Change(flag, None, free=True)]


def _plain_number(trouble: Trouble) -> str | None:
    """What `32,768`, `8.0` or `90%` stands for."""
    seen = trouble.values.get("seen", "")
    if trouble.values["kind"] == "float":
        return f"{int(seen[:-1]) / 100:g}" if re.fullmatch(r"\d\d%", seen) else None
    return seen.partition(".")[0].replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+|\d+\.0+", seen) else None


def _of_lacking(trouble: Trouble, flags: Flags) -> list[Change]:
    flag, remedy = trouble.subject or "", trouble.remedy
    if flag.endswith("..."):  # a secret may be glued to it
        return []
    if remedy == "near":
        return [Change(trouble.values["nearest"], "", instead_of=flag, free=True)]
    if remedy in ("", "later", "remove"):
        return [Change(flag, None)]
    if remedy in REPLACED:
        return _in_place_of(flag, REPLACED[remedy])
    value = (flags.understood().get(flag[2:]) or [None])[0]
    if remedy in RENAMED and "." not in RENAMED[remedy]:
        return [Change(RENAMED[remedy], "", instead_of=flag, free=True)]
    if remedy in RENAMED and value:
        return _in_place_of(flag, [Change(RENAMED[remedy], value)])
    successors = REPLACED_BY_VALUE.get(remedy, {}).get(value or "")
    return [] if successors is None else _in_place_of(flag, successors)


def _in_place_of(flag: str, successors: list[Change]) -> list[Change]:
    return [change._replace(free=True) for change in (Change(flag, None), *successors)]
