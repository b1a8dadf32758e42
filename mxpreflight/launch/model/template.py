"""The chat template. Without a usable one the server starts, and refuses every chat request."""

import os
from collections.abc import Iterator

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts.packages import Packages
from mxpreflight.host import Host, files, probe
from mxpreflight.launch.context import Context
from mxpreflight.launch.model import side_files
from mxpreflight.launch.model.config import Model
from mxpreflight.launch.model.mount import MountTimer
from mxpreflight.launch.model.tokenizer import CONFIG, TokenizerFolder
from mxpreflight.messages import say
from mxpreflight.request import Request
from mxpreflight.trouble import Trouble

FILES = ("chat_template.jinja", "chat_template.json")
# A model that ends its text with one of these was tuned for chat.
ENDS_OF_A_TURN = ("<|im_end|>", "<|eot_id|>", "<|eot|>", "<end_of_turn>", "<|end|>", "<|user|>")
PARSE_SECONDS = 3


def troubles(context: Context, folder: TokenizerFolder, request: Request) -> Iterator[Trouble]:
    if folder.trouble:
        raise Skip(say("follows from model.tokenizer"))
    if folder.by_mistral or folder.use.loader == "other":
        raise Skip(say("the launch's tokenizer may format a chat by itself"))
    if folder.use.template:
        yield from _given(context, folder, request)
    else:
        yield from _of_the_model(context, folder, request)


def _given(context: Context, folder: TokenizerFolder, request: Request) -> Iterator[Trouble]:
    named = folder.use.template or ""
    if not folder.use.template_is_jinja:
        raise Skip(say("--chat-template names no Jinja template"))
    if any(sign in named for sign in "{}\n"):
        yield from _parsed(context, request, "--chat-template", text=named)
        return
    path = context.path(named)
    if context.host.kind(path) != "file":
        raise Skip(say("--chat-template names no file here"))
    if not path.endswith(".json") and (damaged := _damaged(context.host, *os.path.split(path))):
        yield damaged
    else:
        yield from _parsed(context, request, path, path=path)


def _of_the_model(context: Context, folder: TokenizerFolder, request: Request) -> Iterator[Trouble]:
    name = next((name for name in FILES if name in folder.files), None)
    if name and (damaged := _damaged(context.host, folder.path, name)):
        yield damaged
    elif name or folder.config.get("chat_template"):
        if request.depth == "deep":  # nobody edits the model's own, so it is not worth a process at every start
            path = f"{folder.path}/{name or CONFIG}"
            yield from _parsed(context, request, path, path=path, in_json=path.endswith(".json"))
    elif _was_left_behind(context, folder):
        yield Trouble("absent", folder=folder.path)
    else:
        raise Skip(
            say("the model has no chat template, so it serves only completions unless the engine has one for it")
        )


def _was_left_behind(context: Context, folder: TokenizerFolder) -> bool:
    """The engines have templates for some models with a tower, and a model's own code may have one."""
    model, end = context.facts.find(Model), folder.config.get("eos_token")
    if model is None or "vision_config" in model.stored or folder.config.get("auto_map") or folder.place.online:
        return False
    generates = any(name.endswith("ForCausalLM") for name in model.architectures)
    return generates and (end.get("content") if isinstance(end, dict) else end) in ENDS_OF_A_TURN


def _damaged(host: Host, folder: str, name: str) -> Trouble | None:
    def examine() -> Trouble | None:
        path, damage = f"{folder}/{name}", side_files.damage(host, folder, name)
        if damage is None and (line := host.ask(files.first_line_not_utf8, path)):
            return Trouble("damaged", case="not-utf8", remedy="not-utf8", path=path, line=line)
        return damage

    trouble = MountTimer(host, folder).call(examine)
    return trouble and trouble.but(doubt=say("the server may start, and refuse only chat requests"))


def _parsed(context: Context, request: Request, where: str, **template: object) -> Iterator[Trouble]:
    if request.depth == "read":
        raise Skip(say("under --no-probes the template is not parsed"))
    python, env = context.facts.get(Packages).python, context.env.known()
    outcome = probe(context.host, "chat_template", template, env=env, seconds=PARSE_SECONDS, python=python)
    if outcome.trouble:
        raise Unknown(say("the parser of {where} {trouble}", where=where, trouble=outcome.trouble))
    if not outcome.records:
        raise Unknown(say("the parser of {where} said nothing", where=where))
    said = outcome.records[0]
    if said.get("no_jinja"):
        raise Skip(say("the server's Python has no Jinja to parse the template with"))
    if said.get("error"):
        yield Trouble("not-jinja", where=where, line=said.get("line"), error=said["error"])
    elif said.get("ignores_messages"):
        yield Trouble("ignores-messages", where=where)
