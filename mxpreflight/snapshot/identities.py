"""Finding what identifies a site: its host names, user names and addresses."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from mxpreflight.records import NamedTuple
from mxpreflight.snapshot import addresses
from mxpreflight.snapshot.file import Snapshot

QUAD = r"(?<!\d)(?<!\d\.)(?:\d{1,3}\.){3}\d{1,3}(?!\d)"  # an IPv4 address, or a version
_HOST = r"[a-z0-9][a-z0-9_-]{0,62}(?:\.[a-z0-9][a-z0-9_-]{0,62}){0,9}"
_ROLE = r"(?:host|hosts|hostname|addr|addrs|address|master|url|urls|server|endpoints?|ip|ips|nodelist|peers?)"
_WHOLE = r"(?![\w.-]*:(?://|[\da-f]{0,4}:))"  # not a URL's scheme, nor the start of an IPv6 address
# Where any text names a host.
_IN_ANY_TEXT = (
    rf"://(?:[^\s/@]{{0,500}}@)?({_HOST})",
    rf"(?<![\w./:-])(?=[a-z]|{QUAD})(?!\w{{0,62}}_)({_HOST}):(?:\d{{4,5}}|22|80|443)(?![\w:-]|\.\d)",
    rf"""{_ROLE}["']?(?:=|(?<=["']): ?)\[?["']?({_HOST}){_WHOLE}""",
    rf"--[\w-]{{0,40}}{_ROLE} ({_HOST}){_WHOLE}",
    rf"(?<![\w./-])({_HOST}\.(?:com|cn|net|org|io|local|internal|svc|lan|corp|example))(?![\w-]|\.\w)",
)
_IN_CONFIGS = (
    rf"""(?:{_ROLE}|nodeName) ?: +["']?({_HOST}){_WHOLE}""",
    rf"""(?:- |\[|, ?)["']?({_HOST}):{QUAD}""",  # Compose's extra_hosts
)
_SITES_OWN = ("script", "script_input", "manifest", "env_file")  # the readers of files that only the site writes
_IN_LOGS = (
    rf"(?:\d\d:\d\d:\d\d\S{{0,20}}|\d\]) ({_HOST}) [\w.-]{{1,40}}(?:\[\d+\])?: ",  # syslog and the journal
    rf"(?<![\w.-])({_HOST}):\d+:\d+ \[\d+\]",  # NCCL
    rf"\[({_HOST}):\d+ *(?::\d+)*\]",  # UCX and MPI
    rf"\[({_HOST})\]:\d",  # c10d
    rf"""\(["']?({_HOST})["']?, \d{{2,5}}\)""",
    rf"(?<![\w.-])({_HOST})<\d+>",
    rf"\bhost +: ({_HOST})",  # torchrun
    rf"""(?:host|hostname|node|resolve|server):? ["'`]?((?=[a-z-]{{0,62}}\d|[a-z-]{{0,62}}\.\w){_HOST})""",
    rf"(?:\b(?:to|from|at|on|ip|addr|address|peer|via):? )({QUAD})",
)
_HOME = r"/(?:home|Users)/([\w.-]+)"
_VERSION_CONTEXT = (
    r"(?i)(?:(?:version|release)\w{0,20}\W{1,9}|\.so\.|==|\b(?:maca|metax|hpcc|cann|cuda|sdk|driver)[ _-]?|-smi )"
    rf"({QUAD})|({QUAD})(?:[+.][\w.]{{0,80}})?\.(?:dist-info|egg-info|libs)"
)
_FILE_NAME = r".*\.(?:py|pyi|pyx|cpp|cc|cu|cuh|c|h|hpp|go|rs|so|sh|log|txt|json|yaml)"
_PUBLIC = (
    r"(?:.*\.)?(?:github\.(?:com|io)|pytorch\.org|python\.org|huggingface\.co|nvidia\.com|vllm\.ai|ray\.io|pydantic\.dev"
    r"|metax-tech\.com|hiascend\.com|readthedocs\.io|localdomain|cluster\.local|(?:kubernetes|k8s|x-k8s)\.io)"
    r"|huawei\.com|(?:docker|quay|ghcr|nvcr)\.io|com|cn|net|org|io"
)
# A host or a user called after one of these is not identified by it, and cannot be told from the thing itself.
_VOCABULARY = (
    r"localhost|root|redacted|p2phandshake|true|false|none|null|auto|vllm|sglang|lmcache|mooncake|nixl|redis|etcd|ray"
    r"|torch|triton|python3?|maca|metax|nvidia|ascend|cuda|models?|serve|opt|dev|data|mnt|host|master|server|lib|bin"
    r"|memory|cpu|gpu|node|worker|head|leader|prefill|decode|router|proxy|cache|card|port|user|machine|launch|partial"
    r"|serving|working|stalled|stuck|ended|unknown"
    r"|pid|rank|size|line|tcp|rdma|https?|mlx\d_\d+|(?:eth|ib|bond)\d+|\d+"
)


class Identities(NamedTuple):
    hosts: tuple[str, ...]
    users: tuple[str, ...]
    addresses: frozenset[str]  # what is certainly an IPv4 address
    versions: frozenset[str]  # what looks like one, and is a version

    def without(self, names: Iterable[str]) -> "Identities":
        left_out = set(names)
        return self._replace(
            hosts=tuple(name for name in self.hosts if name not in left_out),
            users=tuple(name for name in self.users if name not in left_out),
        )


def of_snapshot(snapshot: Snapshot) -> Identities:
    env = snapshot.answer("environment")
    hosts = [snapshot.answer("identity")["hostname"], *_listed_hosts(env)]
    texts = [" ".join(snapshot.words), *(f"{name}={value}" for name, value in env.items())]
    for exchange in snapshot.exchanges:
        reader, value = exchange["ask"], exchange.get("value")
        if reader in ("look_up", "route", "bind_refused"):
            hosts.append(exchange["of"][0])
        if reader in ("look_up", "route", "interfaces") or exchange["of"] == ["/etc/hccn.conf"]:
            hosts += re.findall(QUAD, json.dumps(value))
        elif value and (reader in _SITES_OWN or (reader == "read" and not is_systems_own(exchange["of"][0]))):
            texts.append(re.sub("#.*", "", value))
        elif reader == "process_tree" and value:
            hosts += [each[end][0] for each in value["sockets"] for end in ("local", "remote")]
        elif reader == "explained_output" and value:
            said = [text for each in value for text in (each["message"], *each["details"])]
            hosts += _found("\n".join(said), (*_IN_ANY_TEXT, *_IN_LOGS))
        elif isinstance(value, dict) and isinstance(value.get("err"), str):
            hosts += _found(value["err"], (*_IN_ANY_TEXT, *_IN_LOGS))
    hosts += [name for text in texts for name in _found(text, (*_IN_ANY_TEXT, *_IN_CONFIGS))]
    everything = json.dumps([snapshot.words, snapshot.request, snapshot.exchanges], ensure_ascii=False)
    return _identities(hosts, env, everything)


def of_log(lines: Iterable[str], hostname: str, env: Mapping[str, str]) -> Identities:
    text = "\n".join(lines)
    return _identities([hostname, *_found(text, (*_IN_ANY_TEXT, *_IN_LOGS))], env, text)


def joined(several: Sequence[Identities]) -> Identities:
    certain = frozenset(address for each in several for address in each.addresses)
    return Identities(
        hosts=tuple(dict.fromkeys(name for each in several for name in each.hosts)),
        users=tuple(dict.fromkeys(name for each in several for name in each.users)),
        addresses=certain,
        versions=frozenset(version for each in several for version in each.versions) - certain,
    )


def is_systems_own(path: str) -> bool:
    """Whether a file's words are the kernel's or a package's, and not the site's."""
    return path.startswith(("/proc/", "/sys/", "/etc/os-release")) or path.endswith((".py", ".driver", ".info"))


def _found(text: str, patterns: Iterable[str]) -> Iterator[str]:
    for pattern in patterns:
        yield from re.findall(pattern, text, re.IGNORECASE | re.ASCII)  # Chinese has no spaces around a name


def _listed_hosts(env: Mapping[str, str]) -> Iterator[str]:
    for name, value in env.items():
        if re.search(rf"(?i)(?:^|_){_ROLE}$", name):
            yield from (item for item in re.split("[,; ]+", value) if re.fullmatch(_HOST, item, re.IGNORECASE))


def _identities(hosts: list[str], env: Mapping[str, str], everything: str) -> Identities:
    users = [*re.findall(_HOME, everything), *(env.get(name, "") for name in ("USER", "LOGNAME", "SUDO_USER"))]
    certain = frozenset(name for name in hosts if re.fullmatch(QUAD, name))
    versions = {first or second for first, second in re.findall(_VERSION_CONTEXT, everything)}
    names = [name.lower() for name in hosts if not addresses.parsed(name) and not re.fullmatch(r"[\d.]*", name)]
    names = [name for name in names if not re.fullmatch(f"{_FILE_NAME}|{_PUBLIC}", name) or name == hosts[0].lower()]
    # A name's first label and its domain each get one stand-in, so `gpu01` is still the start of `gpu01.corp`.
    parts = [part for name in names for part in _label_and_domain(name)]
    return Identities(_telling(parts), _telling(users), certain, frozenset(versions - certain))


def _label_and_domain(name: str) -> list[str]:
    label, _, domain = name.partition(".")
    return [label] if re.fullmatch(_PUBLIC, domain) or "." not in name else [label, f".{domain}"]


def _telling(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in dict.fromkeys(names) if len(name) > 1 and not re.fullmatch(_VOCABULARY, name.lower()))
