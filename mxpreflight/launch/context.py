"""What the modules of engines and caches read a launch from, and the helpers that they share."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from mxpreflight import witnesses
from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import Facts, explain_os_error, provided_in
from mxpreflight.facts.cards import Vendor, Visible
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host
from mxpreflight.invocation import COMPUTED, Environment, Invocation
from mxpreflight.launch.documents import in_locale
from mxpreflight.launch.flags.settings import Flags
from mxpreflight.launch.layout import Layout
from mxpreflight.launch.needs import Endpoint, Need
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Rejected, Trouble

Loader = Callable[[Host, str], Any]
DTYPE_ALIASES = {"half": "float16", "float": "float32"}


class Context(NamedTuple):
    facts: Facts
    host: Host
    flags: Flags
    env: Environment
    cwd: str

    @property
    def layout(self) -> Layout:
        return self.facts.get(Layout)

    @property
    def workers(self) -> int:
        """On this node. Under Ray, as many as its cards can take."""
        visible = self.facts.find(Visible) if self.layout.ray else None
        if visible:
            return max(1, min(self.layout.cards_in_all, len(visible.cards)))
        return self.layout.workers or int(self.layout.ray)

    @property
    def vendor(self) -> str | None:
        """The name of the cards' vendor."""
        vendor = self.facts.find(Vendor)
        return vendor.name if vendor else None

    @property
    def dtype(self) -> str:
        """The launch's --dtype, in full."""
        named = self.flags.text("dtype", "auto")
        return DTYPE_ALIASES.get(named, named)

    def file_doubt(self) -> str | None:
        """Why a file may be otherwise by the time that the server reads it."""
        return self.facts.get(Invocation).doubts.get("files")

    def witnessed(self, witness: str) -> bool | None:
        """Whether the installation has that witness. None where that cannot be told."""
        packages = self.facts.find(Packages)
        return packages.witnessed(witness) if packages else None

    def doubt(self, witness: str | None) -> str | None:
        """Why what that witness shows may not hold here. None where it is found, or none is named."""
        if witness is None or self.witnessed(witness):
            return None
        return say(
            "this was not confirmed for the {package} that the launch will run",
            package=witnesses.named(witness).package,
        )

    def absent(self, setting: str, named: object, witness: str | None = None) -> Iterator[Trouble]:
        """The trouble of a path that is not there. A bare name may be a hub id or a built-in one.

        `witness` shows that the server opens it.
        """
        is_path = isinstance(named, str) and re.fullmatch(r"\.{0,2}/[^{}\n]+", named)
        if is_path and not self.host.kind(self.path(str(named))):
            yield Trouble("path-absent", subject=setting, doubt=self.doubt(witness), setting=setting, path=named)

    def path(self, named: str) -> str:
        path = os.path.join(self.cwd, named)
        if COMPUTED in path:
            raise Unknown(say("only the shell can compute the folder that {path} is in", path=named))
        return path

    def settings(self, load: Loader, named: str, origin: str, witness: str | None = None) -> dict[str, Any]:
        """A config file's map. Raises Rejected where the server would stop at it, which `witness` shows."""
        try:
            return self._settings(load, named, origin)
        except Rejected as error:
            trouble = in_locale(error.trouble, self.env)
            raise Rejected(trouble.but(doubt=trouble.doubt or self.doubt(witness))) from None

    def _settings(self, load: Loader, named: str, origin: str) -> dict[str, Any]:
        try:
            document = load(self.host, self.path(named)) or {}
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError, PermissionError) as error:
            if isinstance(error, FileNotFoundError) and (doubt := self.file_doubt()):
                raise Unknown(
                    say(
                        "{origin} names {path}, which does not exist yet; {doubt}",
                        origin=origin,
                        path=named,
                        doubt=doubt,
                    )
                ) from None
            raise Rejected(Trouble("file-unopened", setting=origin, path=named, error=error.strerror)) from None
        if not isinstance(document, dict):
            raise Rejected(Trouble("file-not-a-map", path=named))
        return document


provided_in("mxpreflight.launch.engine", Context)


def guarded(subject: str, needs: Iterable[Need]) -> Iterator[Need]:
    """One part of a launch. Where it cannot be read, or the server would reject it, the other parts still count."""
    try:
        yield from needs
    except Rejected as error:
        yield error.trouble.but(subject=subject, cut_short=True)
    except Skip as error:
        yield Trouble("unused", subject=subject, cut_short=True, reason=str(error))
    except Unknown as error:
        yield Trouble("unread", subject=subject, cut_short=True, reason=str(error))
    except OSError as error:
        yield Trouble("unread", subject=subject, cut_short=True, reason=explain_os_error(error))


def endpoint(name: str, address: object, setting: str, port: int | None = None) -> Endpoint | None:
    """`host:port`, `[v6]:port` or a URL with them. `port` is the default."""
    without_query = re.split(r"\?\w+=", str(address).strip())[0]  # a password there may hold an @
    place = without_query.split("://")[-1].rpartition("@")[2]
    match = re.match(r"(?:\[([^\]]+)\]|([^\s:/,;?]+))(?::(\d{1,5}))?(?:$|[/,;?])", place, re.ASCII)
    number = int(match[3]) if match and match[3] else port
    return Endpoint(name, match[1] or match[2], number, setting) if match and number and number < 65536 else None


def truthy(value: object) -> bool:
    """As vLLM and LMCache read a switch."""
    return str(value).strip().lower() in ("true", "1")
