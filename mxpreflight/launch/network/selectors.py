"""The lists by which users choose RDMA ports and network interfaces. Each library has a grammar of its own."""

import re
import shlex

from mxpreflight.messages import say
from mxpreflight.records import NamedTuple


class Entry(NamedTuple):
    name: str
    port: int | None = None

    def __str__(self) -> str:
        return self.name if self.port is None else f"{self.name}:{self.port}"


class Selector(NamedTuple):
    """A parsed list of names."""

    setting: str  # the variable or flag
    text: str
    entries: tuple[Entry, ...]
    exact: bool = True  # or else the names are prefixes
    exclude: bool = False

    def __str__(self) -> str:
        return assignment(self.setting, self.text)

    def matches(self, entry: Entry, name: str, port: int | None = None) -> bool:
        named = name == entry.name if self.exact else name.startswith(entry.name)
        return named and (port is None or entry.port in (None, port))

    def selects(self, name: str, port: int | None = None) -> bool:
        matched = not self.entries or any(self.matches(entry, name, port) for entry in self.entries)
        return matched != self.exclude

    @property
    def names_devices(self) -> bool:
        """It lists what to use, not what to leave out."""
        return bool(self.entries) and not self.exclude


def assignment(setting: str, value: str) -> str:
    """A variable or a flag with its value, as it would be typed."""
    quoted = shlex.quote(value)
    quoted = f"'{quoted}'" if quoted.startswith("=") else quoted  # zsh would expand it
    return f"{setting}={quoted}" if setting.isupper() else say("{setting} {value}", setting=setting, value=quoted)


def leading_integer(text: str) -> int | None:
    """What C's atoi reads, or None where there is no number."""
    match = re.match(r"\s*[+-]?\d{1,9}", text, re.ASCII)
    return int(match[0]) if match else None


def any_base_integer(text: str) -> int | None:
    """What C's strtoll reads with base 0, as NCCL does: `0x10` is 16 and `010` is 8."""
    if match := re.match(r"\s*0[xX]([0-9a-fA-F]{1,8})", text, re.ASCII):
        return int(match[1], 16)
    if match := re.match(r"\s*(0[0-7]{0,9})", text, re.ASCII):
        return int(match[1], 8)
    return leading_integer(text)


def collective(setting: str, text: str) -> Selector:
    """NCCL's: `^` to exclude, then `=` for exact names, then prefixes with ports. Spaces are not trimmed."""
    rest = text.removeprefix("^")
    entries = _with_ports(rest.removeprefix("="))
    return Selector(setting, text, entries, exact=rest.startswith("="), exclude=text.startswith("^"))


def gloo(setting: str, text: str) -> Selector:
    """Exact names and nothing else. An empty one before a comma is looked up like any other."""
    return Selector(setting, text, tuple(map(Entry, text.removesuffix(",").split(","))))


def mooncake(setting: str, text: str) -> Selector:
    """Exact names, trimmed."""
    names = dict.fromkeys(name.strip() for name in text.split(","))
    return Selector(setting, text, tuple(Entry(name) for name in names if name))


def nvshmem(setting: str, text: str) -> Selector:
    """Exact names with ports; a leading `^` excludes them."""
    return Selector(setting, text, _with_ports(text.removeprefix("^")), exclude=text.startswith("^"))


def ucx(setting: str, text: str) -> Selector:
    """`all`, or exact names of ports and interfaces, with ranges such as `mlx5_[0-3]:1`; a leading `^` excludes."""
    words = [name for word in text.removeprefix("^").split(",") for name in _expand(word)]
    if "all" in text.split(","):
        words = []
    return Selector(setting, text, _with_ports(",".join(words)), exclude=text.startswith("^"))


def _expand(word: str) -> list[str]:
    match = re.search(r"\[(\d{1,3})-(\d{1,3})\]", word, re.ASCII)
    if not match:
        return [word]
    return [f"{word[: match.start()]}{n}{word[match.end() :]}" for n in range(int(match[1]), int(match[2]) + 1)]


def _with_ports(text: str) -> tuple[Entry, ...]:
    fields = ([*word.split(":"), ""] for word in text.split(","))
    entries = (Entry(name, _port(port)) for name, port, *_ in fields if name)
    return tuple(dict.fromkeys(entries))


def _port(text: str) -> int | None:
    number = leading_integer(text) or 0
    return None if not text or number == -1 else number
