"""Reading names out of the installed packages' sources. Nothing is imported."""

import functools
import re
from collections.abc import Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.interpreter import Interpreter
from mxpreflight.facts.packages import Packages, canonical
from mxpreflight.host import Host, lists, sources
from mxpreflight.invocation import Environment, Invocation
from mxpreflight.records import NamedTuple

STRING = r"""["']([\w.+-]+)["']"""
KEY = rf"{STRING}\s*:"

Pattern = list[str]  # a literal and a regular expression, which must be in the same file


class Passage(NamedTuple):
    """Files that hold names, and how one is spelled there. The fields are those of `host.lists.listed_names`."""

    package: str
    files: tuple[str, ...]  # inside the package; each that exists is read
    pattern: str
    within: str = ""
    holding: str = ""
    least: int = 0  # with fewer names, the shape is not one that we know. 0: the passage is optional
    part: str = ""  # tells apart the passages of one list in one package
    skipped_by: str = ""  # the variable that names modules to leave out
    whole: bool = False  # snapshots hold these files, as they have since the first release, and not just the names


class Shelf:
    """The installed sources, by package."""

    def __init__(self, host: Host, env: Environment, packages: Packages, python: Interpreter) -> None:
        self.host, self.env, self.packages, self._python = host, env, packages, python
        self._in_whole = functools.cache(self._read_whole)  # it is asked once for each variable

    def title(self, package: str) -> str:
        """Such as `vllm-metax 0.13.0`."""
        try:
            version = self.packages.version(package) or ""
        except Unknown:
            version = ""
        return f"{canonical(package)} {version.partition('+')[0]}".rstrip()

    def read(self, passage: Passage, label: str) -> list[str] | None:
        """None where the package or the files are absent or empty. A snapshot knows the answer by `label`."""
        if passage.whole:
            return self._in_whole(passage)
        root = self.packages.module(passage.package)
        if root is None or set(self.host.names(root)) <= {"__init__.py", "__pycache__"}:
            return None
        without = self.env.get(passage.skipped_by, "").split(",") if passage.skipped_by else []
        without = sorted(name.strip() for name in without if name.strip())
        return self.host.ask(
            lists.listed_names,
            root,
            " ".join(filter(None, (label, passage.part, *without))),
            places=passage.files,
            pattern=passage.pattern,
            within=passage.within,
            holding=passage.holding,
            without=without,
        )

    def _read_whole(self, passage: Passage) -> list[str] | None:
        text = "\n".join(self.packages.text(passage.package, file) or "" for file in passage.files)
        return sorted(set(lists.names_in(text, passage.pattern, passage.within))) if text.strip() else None

    def has_source(self, package: str) -> bool:
        """Whether it is installed as more than a placeholder, whose `__init__.py` is empty or alone."""
        return self.read(Passage(package, ("__init__.py", "__init__.pyc"), r"(?!)"), "source") is not None

    def quotes(self, root: str | None, files: Sequence[str], label: str, name: str, aside: str = "") -> bool:
        """Whether those files hold the name as a string, other than followed by `aside`."""
        pattern = rf"""["']({re.escape(name)})["']""" + (f"(?!{aside})" if aside else "")
        how = {"places": list(files), "pattern": pattern, "holding": name}
        return bool(root and self.host.ask(lists.listed_names, root, f"{label} quotes {name}", **how))  # verbatim

    def paths(self, package: str, files: Sequence[str]) -> list[str]:
        """Those of the files and folders inside a package that exist."""
        return [path for inside in files if (path := self.packages.path(package, inside))]

    def search(self, paths: list[str], patterns: list[Pattern]) -> list[bool]:
        """For each pattern, whether a source at or under those paths has it. A snapshot knows the answer by both."""
        return self.host.ask(sources.source_patterns, paths, patterns)

    def plugin_modules(self, engine: str) -> list[str]:
        """The top-level modules that have an entry point in one of the engine's groups."""
        return self.host.ask(sources.plugin_packages, list(self._python.folders), engine)


@fact
def shelf(host: Host, invocation: Invocation, packages: Packages, python: Interpreter) -> Shelf:
    return Shelf(host, invocation.env, packages, python)
