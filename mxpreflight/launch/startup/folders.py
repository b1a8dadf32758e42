"""Whether the folders for caches and temporary files can be written, and have room."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from mxpreflight.findings import Change
from mxpreflight.host import folders
from mxpreflight.invocation import COMPUTED
from mxpreflight.launch.model.caches import hf_cache, hf_home, hf_repository
from mxpreflight.launch.startup import flashinfer
from mxpreflight.launch.startup.parts import CacheFolder
from mxpreflight.launch.startup.site import Met, Seen, Site
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.text import MIB
from mxpreflight.trouble import Trouble

LEAST_ROOM = 100 * MIB
TEMPORARY_VARIABLES, TEMPORARY_FOLDERS = ("TMPDIR", "TEMP", "TMP"), ("/tmp", "/var/tmp", "/usr/tmp")


class Room(NamedTuple):
    folder: str  # the nearest one that exists
    writable: bool
    free: int | None = None
    noexec: bool = False


def examine(site: Site) -> Iterator[Seen]:
    by_room: dict[Room, list[CacheFolder]] = {}
    for cache in (*site.parts.folders(site), *_of_helpers(site), *_of_the_model(site)):
        by_room.setdefault(_room(site, cache.path), []).append(cache)
    temporary = _temporary(site)
    if isinstance(temporary, Room):
        by_room.setdefault(temporary, []).append(
            CacheFolder("Python", temporary.folder, "TMPDIR", holds_libraries=False)
        )
    else:
        yield temporary
    for room, caches in by_room.items():
        yield from _judge(site, room, caches)


def triton_cache(site: Site) -> str:
    return site.path(site.variable("TRITON_CACHE_DIR") or f"{site.env.get('TRITON_HOME') or '~'}/.triton/cache")


def _of_helpers(site: Site) -> Iterator[CacheFolder]:
    if site.packages.module("triton") and site.use("triton") and "TRITON_CACHE_MANAGER" not in site.env:
        doubt = say("the engine may give Triton another folder")
        yield CacheFolder("Triton", triton_cache(site), "TRITON_CACHE_DIR", doubt)
    if inductor := site.env.get("TORCHINDUCTOR_CACHE_DIR"):
        doubt = say("the engine may give Inductor another folder")
        yield CacheFolder("Inductor", site.path(inductor), "TORCHINDUCTOR_CACHE_DIR", doubt)
    yield from flashinfer.folders(site)


def _of_the_model(site: Site) -> Iterator[CacheFolder]:
    if site.download:
        doubt = say("all of it may go to --download-dir") if site.context.flags.has("download-dir") else None
        path = site.path(hf_repository(hf_cache(site.env), site.download))
        yield CacheFolder("huggingface_hub", path, "HF_HUB_CACHE", doubt, holds_libraries=False)
    # transformers copies a model's own code there before it imports it.
    if site.model and site.model.stored.get("auto_map") and site.context.flags.has("trust-remote-code"):
        path = site.path(site.env.get("HF_MODULES_CACHE") or f"{hf_home(site.env)}/modules")
        if not site.is_filled(path):
            doubt = say("the engine may need none of the model's own code")
            yield CacheFolder("transformers", path, "HF_MODULES_CACHE", doubt, holds_libraries=False)


def _room(site: Site, path: str) -> Room:
    """The server makes whatever part of the path is missing."""
    try:
        kind = site.host.kind(path)
    except PermissionError:
        return _room(site, os.path.dirname(path))._replace(writable=False)
    if kind is None and path != os.path.dirname(path):
        return _room(site, os.path.dirname(path))
    if kind != "folder":
        return Room(path, writable=False)
    room = site.host.ask(folders.folder_room, path)
    return Room(path, bool(room["writable"]), room["free"], bool(room["noexec"]))


def _temporary(site: Site) -> Room | Trouble:
    """Python takes the first of these in which it can write, and makes none of them."""
    named = [site.path(site.env[name]) for name in TEMPORARY_VARIABLES if site.env.get(name)]
    places = [*named, *TEMPORARY_FOLDERS]
    here = site.context.cwd
    for place in places if COMPUTED in here else (*places, here):
        room = _room(site, place)
        if room.folder == place and room.writable:
            return room
    doubt = say("only the shell can compute the working directory") if COMPUTED in here else None
    return Trouble("no-temporary", subject="TMPDIR", places=places, doubt=doubt)


def _judge(site: Site, room: Room, caches: Sequence[CacheFolder]) -> Iterator[Seen]:
    values: dict[str, Any] = {"folder": room.folder, "users": [cache.user for cache in caches]}
    variables = [cache.variable for cache in caches]
    if not room.writable:
        doubts = [cache.doubt or _warm(site, cache) for cache in caches]
        changes = [Change(cache.variable, f"/tmp/{cache.user.lower()}", free=True) for cache in caches]
        settings = " ".join(f"{change.name}={change.value}" for change in changes)
        doubt = doubts[0] if all(doubts) else None
        paths = [cache.path for cache in caches]
        yield Trouble(
            "unwritable", subject=room.folder, doubt=doubt, paths=paths, settings=settings, changes=changes, **values
        )
    elif room.noexec and (built := [cache for cache in caches if cache.holds_libraries]):
        users, variables = [cache.user for cache in built], [cache.variable for cache in built]
        yield Trouble("noexec", subject=room.folder, folder=room.folder, users=users, variables=variables)
    elif room.free is not None and room.free < LEAST_ROOM:
        yield Trouble("nearly-full", subject=room.folder, free=room.free, variables=variables, **values)
    else:
        yield from (Met(cache.path) for cache in caches)


def _warm(site: Site, cache: CacheFolder) -> str | None:
    return say("{path} may already hold all that it needs", path=cache.path) if site.is_filled(cache.path) else None
