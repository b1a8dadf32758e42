"""The ways in which work stops without being a fault of ours."""

from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


class Unknown(Exception):
    """Something could not be read or did not answer. The check that needed it is `unknown`, with this reason."""


class Skip(Exception):
    """Something does not apply here. The check that needed it is `skip`, with this reason."""


class Unseen(Unknown, Skip):
    """A described container leaves this to its image or its node. It is not known, and the check is `skip`."""


class UsageError(Exception):
    """Wrong usage or unreadable input: one line, exit 2."""


def if_known(read: Callable[[], T]) -> T | None:
    """A value that the rest can do without."""
    try:
        return read()
    except Unknown:
        return None
