"""What the readers of the three forms start from. They stop with Rejected where the tool would, and else Unknown."""

import errno
import os
from collections.abc import Callable, Mapping

from mxpreflight.errors import Unknown
from mxpreflight.host import Host
from mxpreflight.invocation.process import shown
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.redaction import MASK
from mxpreflight.redaction.masks import HIDDEN
from mxpreflight.trouble import Rejected, Trouble


class Caller(NamedTuple):
    """The circumstances in which the tool runs."""

    host: Host
    tool: str
    env: Mapping[str, str]  # a value may hold COMPUTED
    cwd: str
    root: bool
    place: str | None = None
    stdin: str | None = None
    written: Mapping[str, str] = {}  # what its script writes first, by path
    files_doubt: str | None = None
    variables_doubt: str | None = None

    def variable(self, name: str) -> str | None:
        return self.env.get(name, COMPUTED if self.variables_doubt else None)

    def path(self, named: str, folder: str | None = None) -> str:
        path = os.path.normpath(os.path.join(folder or self.cwd, named))
        if COMPUTED in path:
            raise Unknown(say("only the shell can compute the path {path}", path=shown(path)))
        return path

    def text(self, reader: Callable[[str], str], path: str, place: str | None = None) -> str:
        """Raises Rejected where the tool would not find the file either."""
        if path in self.written:
            return self.written[path]
        try:
            return self.host.ask(reader, path)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EISDIR):
                raise Unknown(say("cannot read {path}: {error}", path=shown(path), error=error.strerror)) from None
            if self.files_doubt:
                raise Unknown(
                    say("{path} does not exist yet, and {files_doubt}", path=shown(path), files_doubt=self.files_doubt)
                ) from None
            raise refusal("no-file", place, path=shown(path), error=error.strerror) from None


def refusal(code: str, place: str | None, **values: object) -> Rejected:
    """The tool would refuse the command. `place` is None on the command line itself."""
    return Rejected(Trouble(code).but(place=place, **values))


def unmasked(text: str) -> str:
    """What a snapshot has masked in a file is not known."""
    return text.replace(MASK, HIDDEN)
