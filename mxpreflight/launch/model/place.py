"""From the name of a model, a tokenizer or an adapter to where it is: a path here, or a hub's cache."""

import os
import re
from collections.abc import Callable

from mxpreflight.errors import Skip, Unseen
from mxpreflight.host import Host, files
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import caches
from mxpreflight.launch.model.use import ModelUse, Source
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

# A GGUF file in a repository is named by its type of quantization, or by its own name.
HUB_ID = r"(?P<id>\w[\w.-]*(/\w[\w.-]*)?)(:(?P<type>[\w-]+)|(?<=[\w.-])/(?P<file>[\w.-]+\.gguf))?"
NEWER = say(
    "the hub may have a newer revision than the cache; HF_HUB_OFFLINE=1 or a commit in --revision rules that out"
)


class Place(NamedTuple):
    paths: tuple[str, ...] = ()  # the one that was named, or the copy in each cache. Empty: it is not here
    hub_id: str | None = None
    online: bool = False  # what the cache lacks will be downloaded
    doubt: str | None = None  # why the engine may load other files than these
    trouble: Trouble | None = None
    download: str = ""  # the command that fills the cache

    def holding(self, host: Host, wanted: Callable[[str], object]) -> str | None:
        """The first copy with such a file. The config and the weights may be in different caches."""
        return next((path for path in self.paths if any(map(wanted, host.names(path)))), None)

    def will_download(self, what: str) -> Skip:
        return Skip(say("the cache lacks {what} of {hub_id}, which will be downloaded", what=what, hub_id=self.hub_id))


def find(context: Context, use: ModelUse, source: Source) -> Place:
    """Raises Skip where it will be downloaded."""
    place = locate(context, use, source)
    if not (place.paths or place.trouble):
        raise Skip(say("{name} is no folder here and is in no cache, so it will be downloaded", name=source.named))
    return place


def locate(context: Context, use: ModelUse, source: Source) -> Place:
    if "://" in source.named:
        raise Skip(say("{setting} names a URL, which is not fetched", setting=source.setting))
    path = context.path(source.named).rstrip("/") or "/"
    named = re.fullmatch(HUB_ID, source.named)
    try:
        if context.host.kind(path):
            return Place(paths=(path,))
    except Unseen:  # an image's own folder is taken to hold nothing that is named like a hub's repository
        if not named or "/" not in source.named:
            raise
    if not named:
        return Place(trouble=_absent(context.host, path, source))
    use.require("hub", "download_dir")
    look = _in_modelscope if use.hub.modelscope else _in_hugging_face
    place = look(context, use, source, named["id"])
    if named["type"] or named["file"]:
        return _gguf_in(context.host, place, named["file"] or f"{named['type']}.gguf")
    return place


def left_to_settings(place: Place, source: Source) -> None:
    """Raises Skip for a tokenizer's or a draft's path that is absent, which the launch's needs already hold."""
    if place.trouble and place.trouble.code == "absent" and re.match(r"\.{0,2}/", source.named):
        raise Skip(say("follows from launch.settings"))


def _absent(host: Host, path: str, source: Source) -> Trouble:
    trouble = Trouble(
        "absent", case="flag" if source.setting.startswith("-") else "", setting=source.setting, path=path
    )
    parent, name = os.path.split(path)
    for other in host.names(parent):
        if other != name and other.lower() == name.lower():
            return trouble.but(remedy="case", meant=os.path.join(parent, other))
    return trouble


def _in_hugging_face(context: Context, use: ModelUse, source: Source, hub_id: str) -> Place:
    host, env, revision = context.host, context.env, source.revision or "main"
    offline, cache = caches.offline_by(env), context.path(caches.hf_cache(env))

    ref = caches.hf_commit(host, caches.hf_repository(cache, hub_id), revision) or ""
    # A line end spoils a ref only for a library that is found to take the file as it is.
    forgiven = ref != ref.strip() and not context.witnessed("whole-model.hub-takes-refs-as-written")
    wanted = ref.strip() if forgiven else revision

    def copies(*roots: str | None) -> tuple[str, ...]:
        repositories = [caches.hf_repository(context.path(caches.at_home(root, env)), hub_id) for root in roots if root]
        return tuple(dict.fromkeys(filter(None, (caches.hf_snapshot(host, each, wanted) for each in repositories))))

    download = f"hf download {hub_id}" + (f" --revision {source.revision}" if source.revision else "")  # verbatim
    place = Place(hub_id=hub_id, online=not offline, download=download)
    everywhere = copies(use.download_dir, cache, caches.hf_old_cache(env))
    if not offline:
        return place._replace(paths=everywhere, doubt=None if re.fullmatch(caches.COMMIT, revision) else NEWER)
    one_cache = source.named == use.named and use.hub.offline_in_one_cache()
    if paths := copies(cache) if one_cache else everywhere:
        return place._replace(paths=paths)

    trouble = _not_cached(context, source, offline, cache, download).but(revision=revision)
    repository = caches.hf_repository(cache, hub_id)
    # A cache is often mounted one level off.
    if elsewhere := everywhere or copies(f"{cache}/hub", os.path.dirname(cache)):
        trouble = trouble.but(remedy="elsewhere", other=elsewhere[0].rpartition("/models--")[0])
    elif ref.strip() in host.names(f"{repository}/snapshots"):
        trouble = trouble.but(case="ref", remedy="ref", ref=f"{repository}/refs/{revision}", commit=ref.strip())
    elif snapshots := host.names(f"{repository}/snapshots"):
        trouble = trouble.but(case="revision", remedy="snapshot", snapshot=f"{repository}/snapshots/{snapshots[0]}")
    return place._replace(trouble=trouble)


def _not_cached(context: Context, source: Source, offline: str, cache: str, download: str) -> Trouble:
    homeless = "HOME" not in context.env and cache.startswith("/root/")
    return Trouble(
        "not-cached",
        doubt=say("HOME is not set, so the cache may be in another user's home") if homeless else None,
        named=source.named,
        variable=offline,
        cache=cache,
        download=download,
    )


def _in_modelscope(context: Context, use: ModelUse, source: Source, hub_id: str) -> Place:
    host, cache = context.host, context.path(caches.modelscope_cache(context.env))
    offline = caches.offline_by(context.env) if use.hub.modelscope_goes_offline else None
    roots = [context.path(use.download_dir), cache] if use.download_dir else [cache]
    folders = [folder for root in roots for folder in caches.modelscope_folders(root, hub_id, source.revision)]
    # The name with dots is a link to the one with underscores.
    paths = tuple({host.ask(files.real_path, each): each for each in folders if host.names(each)}.values())
    download = f"modelscope download --model {hub_id}"  # verbatim
    place = Place(paths=paths, hub_id=hub_id, online=not offline, download=download)
    if not offline:
        return place._replace(doubt=say("ModelScope may have a newer revision than the cache"))
    if not paths:
        return place._replace(trouble=_not_cached(context, source, offline, cache, download))
    doubt = say("ModelScope may take the copy in {path}", path=paths[1]) if len(paths) > 1 else None
    return place._replace(doubt=doubt)


def _gguf_in(host: Host, place: Place, ending: str) -> Place:
    if not place.paths:
        return place
    for path in place.paths:
        for name in host.names(path):
            if re.sub(r"-0*1-of-\d+\.gguf$", ".gguf", name).lower().endswith(ending.lower()) or name == ending:
                return place._replace(paths=(f"{path}/{name}",))
    raise Skip(
        say(
            "no file of {hub_id} in the cache ends in {ending}, so the model was not examined",
            hub_id=place.hub_id,
            ending=ending,
        )
    )
