"""Reading a router's command: where it listens, and where it sends requests."""

import re
from collections.abc import Iterator, Mapping, Sequence

from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.invocation.routers import RouterKind, router_in
from mxpreflight.launch.context import endpoint
from mxpreflight.launch.needs import Bind
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

URL_FLAGS = {"prefill": "prefill", "decode": "decode", "worker-urls": ""}  # with the role that each gives
PROXY_ROLES = {"prefiller": "prefill", "decoder": "decode"}  # as in --prefiller-hosts and --prefiller-ports
METRICS_DOUBT = say("only sglang-router 0.3.2 was seen to stop there")

Options = Mapping[str, Sequence[Sequence[str]]]  # the words after each use of a flag


class Target(NamedTuple):
    host: str
    port: int
    role: str  # prefill, decode or empty
    setting: str
    bootstrap: int | None = None  # as given beside it
    bootstrap_known: bool = True

    @property
    def host_setting(self) -> str:
        """A proxy takes its hosts apart from its ports."""
        return self.setting.replace("-port", "-host")

    @property
    def place(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Router(NamedTuple):
    name: str
    binds: tuple[Bind, ...]
    targets: tuple[Target, ...]
    complete: bool  # every word of its command is known
    doubts: Mapping[str, str]


def recognise(step: Invocation) -> Router | None:
    found = router_in(step.argv)
    if found is None:
        return None
    kind, words = found
    options, complete = _options(words), not any(COMPUTED in word for word in words)
    binds = tuple(_binds(kind, options, step, complete))
    targets = (*_by_urls(options), *_by_hosts_and_ports(options))
    name = say("{router} at {place}", router=kind.title, place=step.place) if step.place else kind.title
    return Router(name, binds, targets, complete, {str(key): why for key, why in step.doubts.items()})


def _options(words: Sequence[str]) -> Options:
    found: dict[str, list[list[str]]] = {}
    values: list[str] = []
    for word in words:
        if word.startswith("--"):
            name, equals, attached = word[2:].partition("=")
            values = [attached] if equals else []
            found.setdefault(name, []).append(values)
        else:
            values.append(word)
    return found


def _number(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,5}", text) else None


def _binds(kind: RouterKind, options: Options, step: Invocation, complete: bool) -> Iterator[Bind]:
    def given(flag: str) -> str | None:
        return "".join(options[flag][-1][:1]) if flag in options else None

    def setting(name: str) -> str | None:
        variable = f"{kind.variables}{name.upper()}"
        inherited = step.env.known().get(variable, COMPUTED) if kind.variables and variable in step.env else None
        return given(kind.prefix + name) or inherited

    host, port = setting("host") or kind.host, setting("port")
    unseen = None if complete else say("the shell computes some of the router's arguments")
    doubt = say("the router's address is not known") if COMPUTED in host else None
    host = "" if doubt else host
    if port is None:
        doubt = doubt or unseen or kind.doubt or (step.doubts.get("environment") if kind.variables else None)
    number = kind.port if port is None else _number(port)
    if number:
        yield Bind(say("requests"), host, number, f"--{kind.prefix}port", doubt=doubt, api=True)
    metrics = given("prometheus-port")
    number = kind.metrics_port if metrics is None else _number(metrics)
    if number and "mini-lb" not in options:
        yield Bind(say("metrics"), "", number, "--prometheus-port", doubt=METRICS_DOUBT)


def _by_urls(options: Options) -> Iterator[Target]:
    """Such as `--prefill URL [BOOTSTRAP_PORT]`."""
    for flag, role in URL_FLAGS.items():
        for values in options.get(flag, ()):
            for value, after in zip(values, [*values[1:], ""], strict=False):
                found = None if COMPUTED in value else endpoint("", value, flag)
                if found:
                    yield Target(found.host, found.port, role, f"--{flag}", _number(after), COMPUTED not in after)


def _by_hosts_and_ports(options: Options) -> Iterator[Target]:
    """The example proxies take both in the singular or the plural, with spaces or commas between the values."""

    def listed(flag: str) -> list[str]:
        uses = options.get(f"{flag}s") or options.get(flag) or [[]]
        return [part.strip() for value in uses[-1] for part in value.split(",")]

    for word, role in PROXY_ROLES.items():
        hosts, ports = listed(f"{word}-host") or ["localhost"], listed(f"{word}-port")
        setting = f"--{word}-ports" if f"{word}-ports" in options else f"--{word}-port"
        for host, port in zip(hosts * len(ports) if len(hosts) == 1 else hosts, ports, strict=False):
            if COMPUTED not in host and (number := _number(port)):
                yield Target(host, number, role, setting)
