"""Loading checks from entry points, and checks and table rows from a site's folders."""

import contextlib
import functools
import importlib
import os
import re
import sys
from collections.abc import Callable, Collection, Sequence
from typing import Any

from mxpreflight.data import Row, Tables
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.findings import Finding, Findings, skip, unknown
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.run import registry
from mxpreflight.trouble import Rejected
from mxpreflight.verdicts import worded

GROUP = "mxpreflight.checks"
BUILT_IN = "mxpreflight_checks"
LOAD_SECONDS = 5


class Plugins(NamedTuple):
    checks: tuple[registry.Check, ...]
    tables: Tables
    problems: tuple[Finding, ...]  # what did not load, and what a plugin should be told
    foreign: bool = False  # code other than ours was loaded

    @property
    def incomplete(self) -> bool:
        return any(problem.status == "unknown" for problem in self.problems)


def entry_points() -> dict[str, None]:
    """The modules of our group, the built-in checks first. importlib.metadata alone would cost two bare starts."""
    modules = []
    for folder in sys.path:
        with contextlib.suppress(OSError):
            for entry in sorted(os.listdir(folder or ".")):
                if entry.endswith((".dist-info", ".egg-info")):
                    modules += _declared(os.path.join(folder, entry, "entry_points.txt"))
    return dict.fromkeys(sorted(modules, key=lambda module: module != BUILT_IN))


def _declared(path: str) -> list[str]:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            section = file.read().partition(f"[{GROUP}]")[2].partition("\n[")[0]
    except OSError:
        return []
    return re.findall(r"^[^#=\n]+=\s*([\w.]+)", section, re.MULTILINE) if section else []


def _run_file(path: str) -> None:
    module = type(sys)(f"mxpreflight_site_{os.path.basename(path).removesuffix('.py')}")
    module.__file__, sys.modules[module.__name__] = path, module
    with open(path, "rb") as file:
        exec(compile(file.read(), path, "exec", dont_inherit=True), module.__dict__)


def site_files(folder: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError as error:
        raise UsageError(f"--plugins {folder}: {error.strerror}") from None
    return [os.path.join(folder, name) for name in names if not name.startswith((".", "_"))]


def load_built_in(areas: Collection[str] | None) -> None:
    """Register the built-in checks of these areas, or all."""
    importlib.import_module(BUILT_IN).load(areas)


def _no_launch() -> Findings:
    yield skip(say("no launch is named"))


def _reason(error: Exception, *, of_rows: bool) -> str:
    if isinstance(error, Rejected):
        importlib.import_module(f"{BUILT_IN}.documents")
        return worded("launch.config", error.trouble).message
    if of_rows and isinstance(error, ValueError):  # it names the row
        return str(error)
    return say("{kind}: {error}", kind=type(error).__name__, error=error)


def load(
    folders: Sequence[str],
    deadline: Deadline,
    *,
    checks: bool = True,
    areas: Collection[str] | None = None,
    deep: bool = True,
    launch: bool = True,
    foreign: bool = True,
) -> Plugins:
    """Load what a run needs. What will not load is reported, and keeps nothing else from loading.

    `areas`, `deep` and `launch` may narrow the built-in checks. Without `foreign`, no code but ours is run.
    """
    rows: dict[str, list[Row]] = {}

    def add_rows(path: str) -> None:
        from mxpreflight.run.site_rows import read_rows

        for table, more in read_rows(path).items():
            rows.setdefault(table, []).extend(more)

    files = [path for folder in dict.fromkeys(folders) for path in site_files(folder)]
    modules = entry_points() if checks else {}
    code: dict[str, Callable[[], Any]] = {}
    if checks and foreign:
        code |= {name: functools.partial(importlib.import_module, name) for name in modules if name != BUILT_IN}
        code |= {path: functools.partial(_run_file, path) for path in files if path.endswith(".py")}
    tables = {path: functools.partial(add_rows, path) for path in files if path.lower().endswith((".yaml", ".yml"))}

    problems, left_out = [], {}
    if BUILT_IN in modules and code:  # a plugin may use any fact, and name any check
        load_built_in(None)
    elif BUILT_IN in modules:
        left_out = importlib.import_module(BUILT_IN).load(areas, deep=deep, launch=launch)
    elif checks:
        problems.append(
            unknown(say("the built-in checks are not installed"), fix=say("Run `pip install .` in the checkout"))
        )
    for name, loader in (code | tables).items():
        try:
            deadline.at_most(min(LOAD_SECONDS, deadline.left / 3)).call(loader)
        except Exception as error:
            reason = _reason(error, of_rows=name in tables)
            message = say("the plugin {name} did not load: {reason}", name=name, reason=reason)
            problems.append(unknown(message, subject=name)._replace(error=reason))
    if code:
        from mxpreflight.run import plugin_slips

        problems += plugin_slips.find()
    named = tuple(problem._replace(check="plugins.load") for problem in problems)
    found = [check for check in registry.registered.values() if check.id not in left_out]
    found += [registry.Check(id, _no_launch, after=(), rests_on=(), deep=False) for id in left_out]
    if BUILT_IN in modules:
        place = importlib.import_module(BUILT_IN).place
        found.sort(key=lambda check: place(left_out.get(check.id, check.judge.__module__)))
    return Plugins(tuple(found), Tables(rows), named, foreign=bool(code))
