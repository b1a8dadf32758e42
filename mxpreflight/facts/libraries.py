"""Shared libraries, as the dynamic loader would find them under the launch's environment."""

import contextlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host, elf, files, system
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

# Whatever runs Python has these, and following them would only cost time.
C_RUNTIME = ("libc.so", "libm.so", "libdl.so", "librt.so", "libpthread.so", "libutil.so", "ld-linux", "libgcc_s.so")


class Resolution(NamedTuple):
    found: dict[str, str]  # the path of each library that is needed, by its name
    absent: list[str]


class Libraries:
    def __init__(self, host: Host, invocation: Invocation) -> None:
        self._host, self._env, self._cwd = host, invocation.env, invocation.cwd
        self.machine = host.ask(system.identity)["machine"]
        triplet = f"{self.machine}-linux-gnu"
        self._system = (f"/lib/{triplet}", f"/usr/lib/{triplet}", "/lib64", "/usr/lib64", "/lib", "/usr/lib")

    @property
    def doubt(self) -> str | None:
        """Why a library that was not found may be there all the same."""
        _, whole = self._library_path()
        return None if whole else say("the shell computes part of LD_LIBRARY_PATH")

    def find(self, name: str, before: Sequence[str] = (), after: Sequence[str] = ()) -> str | None:
        """Where a library is. `before` and `after` are folders to search around LD_LIBRARY_PATH.

        Raises Unknown where its absence is in doubt.
        """
        found = self.find_known(name, before, after)
        if found is None and self.doubt:
            raise Unknown(say("{name} was not found, but {doubt}", name=name, doubt=self.doubt))
        return found

    def find_known(self, name: str, before: Sequence[str] = (), after: Sequence[str] = ()) -> str | None:
        """As `find`, for a caller that puts `doubt` on what it makes of a None."""
        return next((path for path in self._candidates(name, before, after) if self._is_file(path)), None)

    def _library_path(self) -> tuple[list[str], bool]:
        """The known folders of LD_LIBRARY_PATH, and whether they are all of it."""
        entries, whole = self._env.entries("LD_LIBRARY_PATH")
        folders = [os.path.join(self._cwd, folder) for entry in entries for folder in entry.split(";") if folder]
        known = [folder for folder in folders if COMPUTED not in folder]
        return known, whole and known == folders

    def _candidates(self, name: str, before: Sequence[str], after: Sequence[str]) -> Iterator[str]:
        if os.path.isabs(name):  # as the linker records a library that has no soname
            yield name
            return
        library_path, _ = self._library_path()
        folders = [*before, *library_path, *after]
        yield from (os.path.join(folder, name) for folder in folders)
        yield from self._host.ask(elf.loader_cache, name)
        yield from (f"{folder}/{name}" for folder in self._system)

    def _is_file(self, path: str) -> bool:
        with contextlib.suppress(PermissionError):  # the loader moves on
            return self._host.kind(path) == "file"
        return False

    def contains(self, path: str, words: Iterable[str]) -> list[str]:
        """Those of `words` that occur in a binary."""
        return self._host.ask(elf.words_in, path, list(words))

    def built_for(self, path: str) -> str:
        machine: str = self._host.ask(elf.dynamic_section, path)["machine"]
        return machine

    def resolve(self, path: str, loaded: Sequence[str] = (), trusted: tuple[str, ...] = ()) -> Resolution:
        """What a library needs, at any depth, and where the loader would find it.

        `loaded` names folders whose libraries the process will have loaded by then, such as torch's.
        Libraries whose names begin as in `trusted` are found, but not opened. What is absent is under `doubt`.
        """
        resolution, seen = Resolution({}, []), set()
        queue: list[tuple[str, list[str]]] = [(path, [])]
        for library, inherited in queue:
            section = self._host.ask(elf.dynamic_section, library)
            seen.update(section["soname"])
            runpath = self._folders(library, section["runpath"])
            rpath = [] if runpath else [*self._folders(library, section["rpath"]), *inherited]
            for name in section["needed"]:
                if name in seen or name.startswith(C_RUNTIME):
                    continue
                seen.add(name)
                if found := self.find_known(name, rpath, runpath) or self.among(name, loaded):
                    resolution.found[name] = found
                    if not (found.startswith(tuple(loaded)) or name.startswith(trusted)):
                        queue.append((found, rpath or inherited))
                else:
                    resolution.absent.append(name)
        return resolution

    def among(self, name: str, folders: Iterable[str]) -> str | None:
        return next((f"{folder}/{name}" for folder in folders if name in self._host.names(folder)), None)

    def own_search_path(self, path: str) -> list[str]:
        """The folders that a binary's RPATH or RUNPATH names. Empty where it cannot be read."""
        try:
            section = self._host.ask(elf.dynamic_section, path)
        except (Unknown, OSError):
            return []
        return self._folders(path, section["runpath"] or section["rpath"])

    def _folders(self, library: str, entries: list[str]) -> list[str]:
        if not entries:
            return []
        origin = self._host.ask(files.real_path, os.path.dirname(library))
        folders = [folder for entry in entries for folder in entry.split(":") if folder]
        return [os.path.normpath(re.sub(r"\$ORIGIN|\$\{ORIGIN\}", lambda _: origin, folder)) for folder in folders]


@fact
def libraries(host: Host, invocation: Invocation) -> Libraries:
    return Libraries(host, invocation)
