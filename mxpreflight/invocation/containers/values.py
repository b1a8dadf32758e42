"""The short forms that `docker run` and Compose share. Each raises ValueError for a text that they refuse."""

import re

from mxpreflight.host.container import MOST_PORTS, Published, Sharing
from mxpreflight.invocation.resolved import COMPUTED

ULIMITS = (
    "as core cpu data fsize locks memlock msgqueue nice nofile nproc rss rtprio rttime sigpending stack"  # verbatim
)


def size(text: str) -> int:
    """Every unit is binary. Kubernetes's `Gi` is none."""
    match = re.fullmatch(r"(-?\d{1,20}(?:\.\d{0,20})?|\.\d{1,20}) ?(?:([kmgtp])(?:i?b)?|b)?", text.lower(), re.ASCII)
    if not match:
        raise ValueError(text)
    return int(float(match[1]) * 1024 ** ("kmgtp".index(match[2]) + 1 if match[2] else 0))


def integer(text: str) -> int:
    if not re.fullmatch(r"[-+]?[0-9]{1,19}", text):
        raise ValueError(text)
    return int(text)


def ulimit(text: str) -> tuple[str, tuple[int, int]]:
    """`memlock=-1` or `nofile=1024:4096`."""
    name, _, numbers = text.partition("=")
    first, colon, second = numbers.partition(":")
    soft, hard = integer(first), integer(second if colon else first)
    if name not in ULIMITS.split() or (hard != -1 and (soft == -1 or soft > hard)):
        raise ValueError(text)
    return name, (soft, hard)


def ports(text: str) -> list[Published]:
    """`[ADDRESS:][PORTS:]PORTS[/PROTOCOL]`. Only TCP is kept."""
    spec, _, protocol = text.partition("/")
    address, outer, inner = ["", "", *spec.rsplit(":", 2)][-3:]
    insides, outsides = _port_range(inner), _port_range(outer) if outer else range(0)
    if len(insides) > 1 and outsides and len(outsides) != len(insides):
        raise ValueError(text)
    if protocol.lower() not in ("", "tcp", "udp", "sctp") or re.search(r"[^\da-fA-F:.\[\]]", address):
        raise ValueError(text)
    if protocol.lower() not in ("", "tcp"):
        return []
    if len(outsides) != len(insides):
        return [Published(port) for port in insides[:MOST_PORTS]]
    pairs = zip(insides[:MOST_PORTS], outsides, strict=False)
    return [Published(inside, outside or None, address.strip("[]")) for inside, outside in pairs]


def _port_range(text: str) -> range:
    first, dash, last = text.partition("-")
    start, end = integer(first), integer(last if dash else first)
    if not 0 <= start <= end < 1 << 16:
        raise ValueError(text)
    return range(start, end + 1)


def device(text: str) -> tuple[str, str]:
    """`SOURCE[:TARGET][:rwm]` gives the target and the source."""
    source, *rest = text.split(":")
    if rest and re.fullmatch(r"[rwm]{1,3}", rest[-1]):
        rest.pop()
    target = rest[0] if rest else source
    if len(rest) > 1 or not target.startswith("/"):
        raise ValueError(text)
    return target.rstrip("/"), source.rstrip("/")


def is_cdi(text: str) -> bool:
    """A name such as `nvidia.com/gpu=all`, of the Container Device Interface."""
    return re.fullmatch(r"\w[\w.-]*/[\w.-]+=.+", text) is not None


def capability(text: str) -> str:
    return text.upper().removeprefix("CAP_")


def ipc(text: str) -> Sharing:
    if text in ("", "private", "shareable"):
        return "own"
    return "host" if text == "host" else "none" if text == "none" else "other"


def network(text: str) -> Sharing:
    if text.startswith(("container:", "service:", "ns:")) or COMPUTED in text:
        return "other"
    return "host" if text == "host" else "none" if text == "none" else "own"
