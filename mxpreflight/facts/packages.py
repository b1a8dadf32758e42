"""What the server's interpreter has installed, from listings and metadata. Nothing is imported."""

import contextlib
import os
import re

from mxpreflight import witnesses
from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.facts.interpreter import Interpreter
from mxpreflight.host import Host, distributions, files, sources
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

PLATFORM_BUILD = r"-(cu\d+|cuda\d+|non-cuda|npu)"


def canonical(name: str) -> str:
    return name.lower().replace("_", "-").replace(".", "-")


def _distribution_name(entry: str) -> str:
    return canonical(entry.rpartition(".")[0].partition("-")[0])


class EntryPoint(NamedTuple):
    distribution: str
    target: str  # module:function


class Packages:
    """Distributions by name, and the files of modules."""

    def __init__(self, host: Host, python: Interpreter) -> None:
        self.python = python.path
        self.python_version = python.version
        self._host, self._interpreter = host, python
        self._metadata: dict[str, list[str]] = {}
        self._folders: list[str] = []
        self._modules: dict[str, str | None] = {}  # every witness asks for its package
        for folder in python.folders:
            with contextlib.suppress(PermissionError):  # as Python does
                for entry in host.names(folder):
                    if entry.endswith((".dist-info", ".egg-info")):
                        self._metadata.setdefault(_distribution_name(entry), []).append(f"{folder}/{entry}")
                self._folders.append(folder)

    @property
    def names(self) -> list[str]:
        """The installed distributions, in lower case with dashes."""
        return list(self._metadata)

    def version(self, name: str) -> str | None:
        """A distribution's version, or None where it is not installed."""
        return next(iter(self._fields(name).get("Version", [])), None)

    def requires(self, name: str) -> list[str]:
        """A distribution's Requires-Dist lines."""
        return self._fields(name).get("Requires-Dist", [])

    def metadata_folder(self, name: str) -> str | None:
        """A distribution's dist-info or egg-info, or None where it is not installed."""
        version, places = self.version(name), self._metadata.get(canonical(name), [])
        return next((place for place in places if f"-{version}." in place), places[0]) if version else None

    def declares(self, name: str, other: str) -> bool:
        """Whether a distribution lists another among its requirements."""
        return any(canonical(re.split(r"[^\w.-]", line)[0]) == canonical(other) for line in self.requires(name))

    def recorded(self, name: str, module: str) -> dict[str, int | None]:
        """The files of a top-level package that a distribution installed, with their sizes where it noted them."""
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            if place := self.metadata_folder(name):
                return self._host.ask(distributions.recorded_files, place, module)
        return {}

    def sizes(self, name: str, paths: list[str]) -> dict[str, int]:
        """The sizes that those files of a distribution have now."""
        folder = os.path.dirname(self.metadata_folder(name) or "")
        return self._host.ask(distributions.installed_sizes, folder, name, paths=paths)

    def entry_points(self, group: str) -> dict[str, EntryPoint]:
        """A group's entry points by name."""
        found: dict[str, EntryPoint] = {}
        for folder in self._folders:
            for place, entries in self._host.ask(distributions.entry_points, folder, group).items():
                owner = _distribution_name(place)
                if os.path.dirname(self._metadata.get(owner, [""])[0]) == folder:  # else it is shadowed
                    found |= {name: EntryPoint(owner, target) for name, target in entries.items()}
        return found

    def _fields(self, name: str) -> dict[str, list[str]]:
        found: list[tuple[str, dict[str, list[str]]]] = []
        for place in self._metadata.get(canonical(name), []):
            if found and os.path.dirname(place) != os.path.dirname(found[0][0]):
                break  # a later folder is shadowed
            # Image layers leave empty metadata folders behind.
            with contextlib.suppress(FileNotFoundError):
                fields = self._host.ask(files.metadata, place)
                if "Version" not in fields:
                    raise Unknown(say("{place} names no version", place=place))
                found.append((place, fields))
        if len({fields["Version"][0] for _, fields in found}) > 1:
            places = [place for place, _ in found]
            raise Unknown(say("{name} is installed twice over: {places:join  and }", name=name, places=places))
        return found[0][1] if found else {}

    def module(self, dotted: str) -> str | None:
        """The file or folder that `import dotted` would load, or None."""
        if dotted not in self._modules:
            self._modules[dotted] = self._find(dotted)
        return self._modules[dotted]

    def _find(self, dotted: str) -> str | None:
        top, *rest = dotted.split(".")
        if top in self._interpreter.builtin:
            return "built-in"
        places = self._look(self._folders, top)
        # A bare folder of that name, such as a checkout in the working directory, yields to an editable install.
        if (mapped := self._interpreter.editable.get(top)) and not any(map(self._is_regular, places)):
            places = self._look([os.path.dirname(mapped)], os.path.basename(mapped))
        for part in rest:
            places = self._look(places, part)
        return places[0] if places else None

    def portions(self, namespace: str) -> list[str]:
        """Every folder of that name on sys.path."""
        return [f"{folder}/{namespace}" for folder in self._folders if namespace in self._host.names(folder)]

    def _is_regular(self, place: str) -> bool:
        entries = self._host.names(place)
        return self._host.kind(place) == "file" or any(entry.startswith("__init__.") for entry in entries)

    def _look(self, folders: list[str], name: str) -> list[str]:
        """One step of Python's search: a package, else a module, else every portion of a namespace package."""
        portions = []
        for folder in folders:
            entries = [entry for entry in self._host.names(folder) if entry.startswith(name)]
            if name in entries and self._host.kind(place := f"{folder}/{name}") == "folder":
                if self._is_regular(place):
                    return [place]
                portions.append(place)
            tag = "".join(self.python_version.split(".")[:2])
            pattern = rf"{re.escape(name)}(\.pyc?|(\.abi3|\.cpython-{tag}\D[^.]*)?\.so)" if entries else ""
            if modules := [entry for entry in entries if re.fullmatch(pattern, entry)]:
                return [f"{folder}/{max(modules, key=lambda entry: entry.endswith('.so'))}"]
        return portions

    def path(self, package: str, inside: str) -> str | None:
        """A path inside a top-level package, if it exists."""
        root = self.module(package)
        return f"{root}/{inside}" if root and self._host.kind(f"{root}/{inside}") else None

    def text(self, package: str, inside: str) -> str | None:
        """The text of a file inside a top-level package, if it exists."""
        path = self.path(package, inside)
        return self._host.read(path) if path else None

    def release_of(self, name: str) -> str | None:
        """The version of a distribution, or of a build of it for one platform, such as `nixl-cu12`."""
        longer = [each for each in self._metadata if each.startswith(f"{name}-")]
        builds = [each for each in longer if re.fullmatch(PLATFORM_BUILD, each.removeprefix(name))]
        return next(filter(None, map(self.version, [name, *builds])), None)

    def witnessed(self, id: str) -> bool | None:
        """Whether the installed package has a shipped witness: by its files, else by its release.

        None where neither tells: the package is absent, was patched there, or is newer than what was examined.
        """
        witness = witnesses.named(id)
        in_files = [self.holds(path, *witness.texts) for path in witness.files]
        if True in in_files:
            return True
        try:
            version = self.release_of(witness.package or "")
        except (Unknown, OSError):
            return None
        released = witness.in_release(version) if version else None
        patched = released and False in in_files
        return None if patched else released

    def holds(self, path: str, *texts: str) -> bool | None:
        """Whether a file, such as `triton/knobs.py`, has one of the texts. None where it is absent or a stub."""
        try:
            found = self.path(*path.split("/", 1))
            return self._host.ask(sources.holds_text, found, list(texts)) if found else None
        except (Unknown, OSError):
            return None


@fact
def packages(host: Host, python: Interpreter) -> Packages:
    return Packages(host, python)
