"""Under --deep: whether the launch's own hub has what no cache holds, and lets this launch read it."""

import contextlib
from collections.abc import Iterator

from mxpreflight.errors import Skip, Unknown
from mxpreflight.host import probe
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import caches
from mxpreflight.launch.model.place import locate
from mxpreflight.launch.model.use import ModelUse, Source
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble

ANSWER_SECONDS = 10
MOST_SOURCES = 8
# By the X-Error-Code of Hugging Face, as huggingface_hub's `hf_raise_for_status` reads it.
REFUSALS = {"RepoNotFound": "not-found", "RevisionNotFound": "no-revision", "GatedRepo": "gated"}


def troubles(context: Context, use: ModelUse) -> Iterator[Trouble]:
    wanted = dict(_to_download(context, use))
    if not wanted:
        raise Skip(say("the launch downloads no model"))
    for hub_id, source in list(wanted.items())[:MOST_SOURCES]:
        ask = _of_modelscope if use.hub.modelscope else _of_hugging_face
        trouble = ask(context, hub_id, source)
        if trouble:
            yield trouble.but(subject=hub_id, hub_id=hub_id, doubt=trouble.doubt or source.doubt)
        if trouble and trouble.code == "unreachable":
            return


def _to_download(context: Context, use: ModelUse) -> Iterator[tuple[str, Source]]:
    sources = [use.source]
    for part in (use.parts.tokenizer, use.parts.draft):
        with contextlib.suppress(Skip, Unknown):
            sources.append(part(context).source)
    with contextlib.suppress(Skip, Unknown):
        sources += use.parts.adapters(context).sources
    for source in filter(None, sources):
        with contextlib.suppress(Skip):
            place = locate(context, use, source)
            if place.hub_id and place.online and not place.paths:
                yield place.hub_id, source


def _of_hugging_face(context: Context, hub_id: str, source: Source) -> Trouble | None:
    from urllib.parse import quote

    env, revision = context.env, source.revision or "main"
    hub = env.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    token_file = caches.expanded(env.get("HF_TOKEN_PATH", f"{caches.hf_home(env)}/token"), env)
    url = f"{hub}/{hub_id}/resolve/{quote(revision, safe='')}/config.json"
    given = context.flags.text("hf-token")
    said = _ask(context, {"url": url, "method": "HEAD", "token_file": context.path(token_file)}, given)
    code = str(said.get("code"))
    if code == "EntryNotFound":  # the repository is there; an adapter or a GGUF file has no config.json
        return None
    if code in REFUSALS or said.get("status") == 401:
        case = "token" if said.get("had_token") else ""
        trouble = Trouble(REFUSALS.get(code, "not-found"), hub=hub, revision=revision)
        trouble = trouble if trouble.code == "no-revision" else trouble.but(case=case)
        return trouble.but(doubt=_token_doubt(context))
    return _unanswered(hub, said)


def _token_doubt(context: Context) -> str | None:
    unknown = [name for name in context.env if "TOKEN" in name and name not in context.env.known()]
    return say("only the shell can compute {name}", name=unknown[0]) if unknown else None


def _of_modelscope(context: Context, hub_id: str, source: Source) -> Trouble | None:
    domain = context.env.get("MODELSCOPE_DOMAIN") or "www.modelscope.cn"
    hub = (context.env.get("MODELSCOPE_ENDPOINT") or (domain if "://" in domain else f"https://{domain}")).rstrip("/")
    said = _ask(context, {"url": f"{hub}/api/v1/models/{hub_id}", "method": "GET"}, None)
    if said.get("status") in (401, 403, 404):
        return Trouble("not-found", case="modelscope", hub=hub, doubt=say("it was asked without the launch's login"))
    return _unanswered(hub, said)


def _ask(context: Context, request: dict[str, object], token: str | None) -> dict[str, object]:
    """A token travels in the probe's environment, which no snapshot holds and no other user can list."""
    if not str(request["url"]).startswith(("http://", "https://")):
        return {"error": say("its address starts with neither https:// nor http://")}
    env = context.env.known() | ({"HF_TOKEN": token} if token else {})
    arguments = request | {"seconds": ANSWER_SECONDS}
    outcome = probe(context.host, "hub", arguments, env=env, seconds=2 * ANSWER_SECONDS)
    if outcome.code is None:
        return {"error": say("no answer in time")}
    if not outcome.records:
        raise Unknown(say("the probe that asks the hub gave no answer"))
    return outcome.records[0]


def _unanswered(hub: str, said: dict[str, object]) -> Trouble | None:
    if "error" in said:
        return Trouble("unreachable", hub=hub, error=said["error"])
    if said.get("status") in range(200, 400):
        return None
    return Trouble("unread", reason=say("{hub} answered with status {status}", hub=hub, status=said.get("status")))
