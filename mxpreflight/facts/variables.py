"""The names in the environment, held against those that the serving stack reads."""

import contextlib
import re

from mxpreflight.data import Row, Tables
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, fact, spelling
from mxpreflight.facts.shelf import Passage, Shelf
from mxpreflight.invocation import Invocation
from mxpreflight.records import NamedTuple

SERVICE_LINK = r"_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_(ADDR|PORT|PROTO))?$"  # set by Kubernetes
SERVICE_ADDRESS = ("tcp://", "udp://", "sctp://")

# Where the installed packages list their variables. They count whichever engine is launched, and with no launch.
QUOTED_NAME = r"""["']([A-Z][A-Z0-9_]{3,})["']"""
OF_VLLM = (
    Passage("vllm", ("envs.py",), QUOTED_NAME, least=50, whole=True),
    Passage("vllm_metax", ("envs.py",), QUOTED_NAME, whole=True),
    Passage("vllm_ascend", ("envs.py",), QUOTED_NAME, whole=True),
)
OF_SGLANG = (
    Passage("sglang", ("srt/environ.py",), r"\b((?:SGLANG|MOONCAKE)_\w+)|\n    (\w+) = Env", least=30, whole=True),
)
LMCACHE_KEYS = Passage("lmcache", ("v1/config.py", "inprocess/v1/config.py"), r'(?m)^    "(\w+)":', whole=True)
OWN_LISTS = {"VLLM": OF_VLLM, "MACA": OF_VLLM[1:2], "SGLANG": OF_SGLANG, "MOONCAKE": OF_SGLANG}


class NearMiss(NamedTuple):
    name: str
    meant: str


class VariableNames(NamedTuple):
    """The variables whose names belong, or nearly belong, to the serving stack."""

    known: tuple[str, ...]
    misses: tuple[NearMiss, ...]
    unlisted: tuple[str, ...]  # they have a known prefix and are near no known name, which is no fault


def names_in(row: Row) -> list[str]:
    names: list[str] = row["names"].split()
    if twin := row.get("also_as"):
        return names + [f"{twin}_{name.partition('_')[2]}" for name in names]
    return names


def listed_in(facts: Facts, passage: Passage) -> list[str] | None:
    """None where the files are not installed, or cannot be read."""
    with contextlib.suppress(Unknown, Skip, OSError):
        return facts.get(Shelf).read(passage, "variables")
    return None


def _installed(facts: Facts, family: str) -> set[str]:
    """The names that the installed packages list, which may be newer than the table or a vendor's own."""
    if family == "LMCACHE":
        return {f"LMCACHE_{key.upper()}" for key in listed_in(facts, LMCACHE_KEYS) or ()}
    names = (name for passage in OWN_LISTS.get(family, ()) for name in listed_in(facts, passage) or ())
    return {name for name in names if name.startswith(f"{family}_")}


@fact
def variable_names(facts: Facts, invocation: Invocation, tables: Tables) -> VariableNames:
    rows = tables.rows("variables")
    known = {name for row in rows for name in names_in(row)}
    families = {prefix for row in rows for prefix in row.get("prefixes", "").split()}
    neighbours = {prefix for row in rows for prefix in row.get("neighbours", "").split()}
    values, command = invocation.env.known(), " ".join(invocation.words)
    ours, misses, unlisted = [], [], []
    for name in sorted(invocation.env):
        if name in known:
            ours.append(name)
            continue
        if re.search(SERVICE_LINK, name) or values.get(name, "").startswith(SERVICE_ADDRESS):
            continue
        family = spelling.family(spelling.normal(name))
        installed = _installed(facts, family)
        meant = spelling.intended(name, known | installed if installed else known, families, neighbours)
        if name in installed:
            ours.append(name)
        elif meant and not _is_deliberate(name, meant, values, command):
            misses.append(NearMiss(name, meant))
        elif family in families:
            unlisted.append(name)
    return VariableNames(known=tuple(ours), misses=tuple(misses), unlisted=tuple(unlisted))


def _is_deliberate(name: str, meant: str, values: dict[str, str], command: str) -> bool:
    """Whether nothing is lost: the right name has the same value, or the command itself uses this one."""
    if meant in values and values[meant] == values.get(name):
        return True
    return re.search(rf"\$\{{?{re.escape(name)}\b", command) is not None
