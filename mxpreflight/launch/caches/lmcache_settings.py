"""LMCache's settings, by its own precedence: defaults, the YAML file, variables, then the connector's config."""

import contextlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, Literal

from mxpreflight.errors import Unknown
from mxpreflight.launch.context import Context, truthy
from mxpreflight.launch.documents import load_yaml
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

SIZE = "max_local_cpu_size"


class Layer(NamedTuple):
    """One value given for a key."""

    value: Any
    origin: str  # such as "LMCACHE_CHUNK_SIZE"
    source: Literal["connector", "variable", "file"]


class LmcacheSettings(NamedTuple):
    file: str | None
    in_file: Mapping[Any, Any]
    variables: Mapping[str, str]
    from_connector: Mapping[str, Any]
    validates: bool  # LMCache holds them against its rules as it starts
    heeds_variables: bool = True

    def as_validated(self) -> "LmcacheSettings | None":
        """It does that before it applies the connector's keys."""
        return self._replace(from_connector={}) if self.validates else None

    def layers(self, key: str) -> Iterator[Layer]:
        """Every value given for a key, the winner first."""
        if key in self.from_connector:
            origin = say("{key} in {place}", key=f"lmcache.{key}", place="kv_connector_extra_config")
            yield Layer(self.from_connector[key], origin, "connector")
        if (variable := f"LMCACHE_{key.upper()}") in self.variables:
            yield Layer(self.variables[variable].strip().strip("'\""), variable, "variable")
        if key in self.in_file:
            yield Layer(self.in_file[key], say("{key} in {place}", key=key, place=self.file), "file")

    def get(self, key: str) -> Any:
        return next((layer.value for layer in self.layers(key)), None)

    def is_on(self, key: str) -> bool:
        return truthy(self.get(key))

    def is_set(self, key: str) -> bool:
        """A variable counts even where only the shell can compute it."""
        try:
            return self.get(key) not in (None, "", [])
        except Unknown:
            return True

    def origin(self, key: str) -> str:
        """Where the key is set or, if it is not, where it would be."""
        unset = say("{key} in {place}", key=key, place=self.file) if self.file else f"LMCACHE_{key.upper()} ({key})"
        return next((layer.origin for layer in self.layers(key)), unset)

    def extra(self) -> dict[str, Any]:
        value = self.get("extra_config")
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value) if isinstance(value, str) else value
        return value if isinstance(value, dict) else {}


def read(context: Context, from_connector: Mapping[str, Any], *, merged: bool) -> LmcacheSettings:
    file = context.env.get("LMCACHE_CONFIG_FILE")
    in_file = {} if file is None else context.settings(load_yaml, file, "LMCACHE_CONFIG_FILE", "lmcache.opens-its-file")
    return LmcacheSettings(
        file=file,
        in_file=in_file,
        variables=context.env if merged or file is None else {},
        heeds_variables=merged or file is None,
        from_connector=from_connector,
        validates=merged and (file is not None or bool(context.witnessed("lmcache.validates-variables"))),
    )


def gibibytes(value: Any) -> float | None:
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return max(number, 0) if abs(number) < 1e9 else None


def whole_numbers(value: Any) -> list[int] | None:
    """A list, or text with commas."""
    parts = value if isinstance(value, list) else str(value).split(",")
    try:
        return [int(part) for part in parts if str(part).strip()]
    except (TypeError, ValueError, OverflowError):
        return None
