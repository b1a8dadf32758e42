"""Reading the settings that the rows of ranges.yaml and named_files.yaml name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from mxpreflight.api import Flags, Invocation, Packages, fact, say
from mxpreflight.api.provisional import Tables

Row = Mapping[str, Any]
OFF = (None, "", "0", "false")


class RowSettings(NamedTuple):
    """A launch's settings, by the rows' names for them: `--flag`, `--flag.key` and `$VARIABLE`."""

    flags: Flags
    invocation: Invocation
    tables: Tables
    packages: Packages | None

    def given(self, table: str, key: str) -> list[Row]:
        """The rows of the launch's engine whose flag or variable is there."""
        rows = [row for each in self.tables.rows(table) if each["engine"] == self.flags.engine for row in each[key]]
        return [row for row in rows if self._is_there(row["setting"])]

    def _is_there(self, setting: str) -> bool:
        if setting.startswith("$"):
            return setting[1:] in self.invocation.env
        return self.flags.has(setting[2:].partition(".")[0])

    def value(self, setting: str) -> Any:
        """None where it is absent. Raises Unknown where only the shell can compute it."""
        if setting.startswith("$"):
            return self.invocation.env.get(setting[1:])
        name, *keys = setting[2:].split(".")
        if not keys:
            return self.flags.text(name)
        value: Any = self.flags.mapping(name)
        for key in keys:
            value = value.get(key) if isinstance(value, Mapping) else None
        return value

    def is_read(self, row: Row) -> bool:
        """Whether this launch gets to use the row's setting."""
        if "needs" in row and not self._holds(row["needs"]):
            return False
        return not any(map(self._holds, row.get("unless", "").split()))

    def _holds(self, condition: str) -> bool:
        """`SETTING` is on, or `SETTING=VALUE`."""
        setting, _, wanted = condition.partition("=")
        if wanted:
            return str(self.value(setting)).strip() == wanted
        if setting.startswith("$"):
            return self.value(setting) not in OFF
        return self.flags.switch(setting[2:])

    def doubt(self, row: Row) -> str | None:
        """Why the engine may not stop at the row's setting."""
        reads_variables = "$" in row["setting"] + row.get("unless", "")
        if reads_variables and (doubt := self.invocation.doubts.get("environment")):
            return doubt
        if self.packages and self.packages.witnessed(row["witness"]):
            return None
        return say("this rule was not found in {title}", title=self.flags.title)


@fact
def row_settings(flags: Flags, invocation: Invocation, tables: Tables, packages: Packages | None) -> RowSettings:
    return RowSettings(flags, invocation, tables, packages)


def shown(row: Row) -> str:
    setting: str = row["setting"]
    return setting.removeprefix("$")
