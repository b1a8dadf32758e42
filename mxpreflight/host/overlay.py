"""Changes that are tried on a launch whose script or manifest stays as it is."""

from collections.abc import Mapping
from typing import Any

from mxpreflight.records import NamedTuple


class ChangedServer(NamedTuple):
    arguments: tuple[str, ...]  # all of them
    variables: Mapping[str, str | None] = {}  # those that change; None unsets one
    files: Mapping[str, str] = {}  # the new text of a config file, by its path


class Overlay(NamedTuple):
    """For the command of one container."""

    servers: Mapping[int, ChangedServer]  # by their position
    containers: Mapping[str, "Overlay"] = {}  # those that the command describes, by name
    settings: Mapping[str, Any] = {}  # new values for fields of this one's Container
