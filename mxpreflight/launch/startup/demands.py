"""The requirements that packages enforce as they are imported. A pin that is merely declared is none of them."""

import itertools
import operator
import re
from collections.abc import Iterator

from mxpreflight.errors import Unknown
from mxpreflight.facts.packages import canonical
from mxpreflight.host import lists
from mxpreflight.launch.startup import flashinfer
from mxpreflight.launch.startup.parts import Demand
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
BOUND = re.compile(r"([<>]=?|[=!]=)\s*([^,\s]+)")
PLAIN_VERSION = re.compile(r"[0-9]{1,9}(\.[0-9]{1,9}){0,5}")
MODULES = {"pyyaml": "yaml"}


def examine(site: Site) -> Iterator[Seen]:
    unmet = set()
    for demand in itertools.chain(site.parts.demands(site), _of_transformers(site), _of_pydantic(site)):
        name = canonical(demand.distribution)
        try:
            seen = None if name in unmet else _examine_one(site, demand)
        except Unknown as error:
            seen = Trouble("unread", reason=str(error))
        if isinstance(seen, Trouble):
            unmet.add(name)
            yield seen.but(subject=name)
        elif seen:
            yield seen
    yield from flashinfer.companions(site)


def _examine_one(site: Site, demand: Demand) -> Seen | None:
    packages, name = site.packages, canonical(demand.distribution)
    values = {"owner": site.title(demand.owner), "requirement": f"{name}{demand.bounds}", "name": name}
    version = packages.version(name)
    if version:
        met = meets(version, demand.bounds)
        return Met(values["owner"]) if met else Trouble("unmet", doubt=demand.doubt, version=version, **values)
    # A build that no longer declares the requirement may have been patched to do without it.
    if not (demand.module and packages.declares(demand.owner, name)):
        return None
    doubt = demand.doubt
    if not doubt and packages.module(demand.module):
        doubt = say("{module} is there, and its metadata may be too", module=demand.module)
    return Trouble("unmet", case="absent", doubt=doubt, **values)


def meets(version: str, bounds: str) -> bool:
    """By plain comparison, as these packages do it: unlike for pip, 1.0+local is above 1.0 and 2.0rc1 below 2.0."""
    return all(COMPARISONS[sign](_order(version, bound), 0) for sign, bound in BOUND.findall(bounds))


def _order(version: str, other: str) -> int:
    if PLAIN_VERSION.fullmatch(version) and PLAIN_VERSION.fullmatch(other):  # spares the import of packaging
        pairs = itertools.zip_longest(version.split("."), other.split("."), fillvalue="0")
        return next((int(ours) - int(theirs) for ours, theirs in pairs if int(ours) != int(theirs)), 0)

    from packaging.version import InvalidVersion, Version

    try:
        return (Version(version) > Version(other)) - (Version(version) < Version(other))
    except InvalidVersion:
        raise Unknown(
            say("the versions {version} and {other} cannot be compared", version=version, other=other)
        ) from None


def found_in(site: Site, package: str, file: str, pattern: str) -> list[str]:
    """What a pattern captures in an installed file, its groups joined by spaces."""
    root = site.packages.module(package)
    how = {"places": [file], "pattern": pattern}
    return (site.host.ask(lists.listed_names, root, f"demands in {file}", **how) if root else None) or []  # verbatim


def _by_metadata(site: Site, owner: str, names: tuple[str, ...]) -> Iterator[Demand]:
    """For an owner with no source to read: the pins that its releases enforce, as it declares them."""
    if site.packages.holds(f"{owner}/__init__.py", "import") is None:
        for line in site.packages.requires(owner):
            pin = re.fullmatch(r"([\w.-]+) *\(?([<>=!][^;)]*)\)?", line)
            if pin and canonical(pin[1]) in names:
                doubt = say("the source of {owner}, which enforces that, could not be read", owner=owner)
                yield Demand(owner, pin[1], pin[2], doubt)


def _of_transformers(site: Site) -> Iterator[Demand]:
    """Vendors switch its check off by editing either file, so both must still be as released."""
    is_called = found_in(site, "transformers", "__init__.py", r"\nfrom \. import (dependency_versions_check)\b")
    if not is_called:
        yield from _by_metadata(site, "transformers", ("tokenizers", "huggingface-hub"))
        return
    pattern = r"(?s)\npkgs_to_check_at_runtime = \[(.*?)\]\r?\n.*\n +require_version_core\(deps\[pkg\]\)"
    listed = re.search(pattern, site.packages.text("transformers", "dependency_versions_check.py") or "")
    names = re.findall(r'(?m)^ *"([\w-]+)"', listed[1]) if listed else []
    # An accelerate that is too old counts as absent, and tokenizers may be absent.
    enforced = set(names) - {"python", "accelerate"}
    rows = found_in(site, "transformers", "dependency_versions_table.py", r'\n +"([\w-]+)": "[\w-]+([^"\n]*)"')
    for name, _, bounds in (row.partition(" ") for row in rows):
        if name in enforced:
            module = None if name == "tokenizers" else MODULES.get(name, name.replace("-", "_"))
            yield Demand("transformers", name, bounds, module=module)


def _of_pydantic(site: Site) -> Iterator[Demand]:
    if found_in(site, "pydantic", "__init__.py", r"\n(_ensure_pydantic_core_version)\(\)"):
        pattern = r"""\n_COMPATIBLE_PYDANTIC_CORE_VERSION = ['"]([\w.]+)"""
        for version in found_in(site, "pydantic", "version.py", pattern):
            core = (site.packages.version("pydantic-core") or "").partition("+")[0]
            if core != version:  # it compares the module's own number, which has no local part
                yield Demand("pydantic", "pydantic-core", f"=={version}")


def of_numba(site: Site, doubt: str | None) -> Iterator[Demand]:
    pattern = r"\n    if numpy_version > \((\d{1,4}), (\d{1,4})\):\n[^\n]*\n[^\n]*\n +raise ImportError"
    for major, minor in map(str.split, found_in(site, "numba", "__init__.py", pattern)):
        yield Demand("numba", "numpy", f"<{major}.{int(minor) + 1}", doubt=doubt)
    yield from _by_metadata(site, "numba", ("numpy",))
