"""MetaX's SDK, and what the packages' version tags say they were built for."""

import contextlib
import re
from collections.abc import Mapping

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact
from mxpreflight.facts.cards import Vendor
from mxpreflight.facts.launch_doubts import purpose_doubt
from mxpreflight.facts.packages import Packages
from mxpreflight.facts.vendors.metax import MetaX
from mxpreflight.host import Host, sources
from mxpreflight.invocation import Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import numbers

USUAL_PATH = "/opt/maca"
WITHOUT_DEFAULT = 'return os.getenv("MACA_PATH")\n'  # verbatim: in the driver of Triton's backend for MetaX
TAGGED = (
    *("torch", "triton", "torchvision", "vllm-metax", "mcoplib", "sgl-kernel", "flash-attn", "flashinfer"),
    *("deep-ep", "deep-gemm", "lmcache", "nixl"),
)


class Maca(NamedTuple):
    variable: str | None  # MACA_PATH
    path: str
    present: bool
    version: str | None  # from Version.txt
    usual_present: bool  # there is an SDK at /opt/maca
    has_version_file: bool = True
    triton_needs_it: bool = False  # the installed Triton takes MACA_PATH with no default; read only where it is wrong

    @property
    def series(self) -> tuple[int, ...]:
        return release_numbers(self.version)


class Build(NamedTuple):
    version: str
    maca: tuple[int, ...]  # empty where the tag does not say
    torch: tuple[int, ...]


class MacaStack(NamedTuple):
    builds: Mapping[str, Build]  # the installed packages that MetaX builds
    mcoplib: Mapping[str, str]  # the keys of mcoplib/version
    torch_names_maca: bool = False  # in torch/version.py, whatever its metadata says
    purpose_doubt: str | None = None  # why the launch may need none of them


def release_numbers(version: str | None) -> tuple[int, ...]:
    """Up to three numbers, as the fourth is each component's own counter. Empty for a date build."""
    found = numbers(version or "")
    return found if len(found) > 1 and found[0] < 1000 else ()


def parse_build(version: str) -> Build:
    tag = version.partition("+")[2].lower()
    maca, torch = re.search(r"(?:metax|maca)(\d[\d.]*)", tag), re.search(r"torch(\d+\.\d+)", tag)
    return Build(version, maca=release_numbers(maca[1]) if maca else (), torch=numbers(torch[1]) if torch else ())


def _require_maca(host: Host, invocation: Invocation, vendor: Vendor) -> None:
    if not isinstance(vendor, MetaX):
        raise Skip(say("this is not a MetaX machine"))
    if "MACA_PATH" not in invocation.env and host.kind(USUAL_PATH) != "folder" and host.kind("/dev/htcd"):
        raise Skip(say("the layout of the HPCC SDK is not published"))


@fact
def maca(facts: Facts, host: Host, invocation: Invocation, vendor: Vendor) -> Maca:
    _require_maca(host, invocation, vendor)
    variable = invocation.env.get("MACA_PATH")
    path = variable or USUAL_PATH
    present = host.kind(path) == "folder"
    text = host.value(f"{path}/Version.txt")
    stated = re.match(r"\s*Version\s*:\s*(\d\S*)", text or "", re.IGNORECASE)
    return Maca(
        variable=variable,
        path=path,
        present=present,
        version=stated[1] if stated else None,
        usual_present=host.kind(USUAL_PATH) == "folder",
        has_version_file=text is not None,
        triton_needs_it=not (variable and present) and _triton_needs_variable(host, facts),
    )


def _triton_needs_variable(host: Host, facts: Facts) -> bool:
    with contextlib.suppress(Unknown, OSError):
        if backends := facts.get(Packages).path("triton", "backends"):
            drivers = [f"{backends}/{name}/driver.py" for name in host.names(backends)]
            return any(
                host.kind(driver) == "file" and host.ask(sources.holds_text, driver, [WITHOUT_DEFAULT])
                for driver in drivers
            )
    return False


@fact
def maca_stack(facts: Facts, host: Host, invocation: Invocation, vendor: Vendor) -> MacaStack:
    _require_maca(host, invocation, vendor)
    packages = facts.get(Packages)
    stated = re.findall(r"^\s*(\w+)\s*=\W*([\w.+-]+)", packages.text("mcoplib", "version") or "", re.MULTILINE)
    return MacaStack(
        builds={name: parse_build(version) for name in TAGGED if (version := packages.version(name))},
        mcoplib=dict(stated),
        torch_names_maca=_torch_names_maca(packages),
        purpose_doubt=purpose_doubt(facts),
    )


def _torch_names_maca(packages: Packages) -> bool:
    with contextlib.suppress(Unknown, OSError):
        return bool(re.search(r"^maca\b.*=\s*['\"]|\+metax", packages.text("torch", "version.py") or "", re.MULTILINE))
    return False
