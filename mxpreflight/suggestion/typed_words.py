"""The words after `--` with the drafts' changes in them. Whether they have that effect is for the caller to see."""

import contextlib
import re
from collections.abc import Mapping, Sequence

from mxpreflight.host import Host, system
from mxpreflight.host.container import Container
from mxpreflight.invocation.process import base_name
from mxpreflight.suggestion import container_options
from mxpreflight.suggestion.drafts import ServerDraft

Variables = Mapping[str, str | None]
SHORT_OPTIONS = {"-m": "--memory", "--env": "-e", "--volume": "-v"}


def of_command(words: Sequence[str], drafts: Sequence[ServerDraft]) -> list[str] | None:
    if not (found := _with_arguments(words, drafts)):
        return None
    changed, variables = found
    return _through_env(changed, variables, drafts[0]) if variables else changed


def of_run_line(
    words: Sequence[str], drafts: Sequence[ServerDraft], container: Container, flags: Sequence[str]
) -> list[str] | None:
    """None unless the words themselves end with that container's `docker run`."""
    image = len(words) - len(container.command) - 1
    if container.form != "run" or list(words[image:]) != [container.image, *container.command] or "run" not in words:
        return None
    if not (found := _with_arguments(container.command, drafts)):
        return None
    command, variables = found
    start = words.index("run") + 1
    options = list(words[start:image])
    for flag in flags:
        name, value = container_options.split(flag)
        _put_option(options, container_options.setting_of(flag), [flag] if flag[len(name)] == "=" else [name, value])
        if name == "--memory":
            _raise_swap(options, value)
    for name, given in variables.items():
        _put_option(options, f"-e {name}", [] if given is None else ["-e", f"{name}={given}"])
    return [*words[:start], *options, container.image, *command]


def _last_option(options: Sequence[str], setting: str) -> tuple[slice, str] | None:
    """Its words, and its value."""
    for at in reversed(range(len(options))):
        name, equals, value = options[at].partition("=")
        end = at + (1 if equals else 2)
        value = value if equals else "".join(options[at + 1 : end])
        if name.startswith("-") and container_options.setting_of(f"{SHORT_OPTIONS.get(name, name)} {value}") == setting:
            return slice(at, end), value
    return None


def _put_option(options: list[str], setting: str, new: list[str]) -> None:
    """In the place of the option that it replaces, and in that one's form."""
    if not (found := _last_option(options, setting)):
        options += new
        return
    place, _ = found
    if not new:
        del options[place]
        return
    name, equals, _ = options[place.start].partition("=")
    _, value = container_options.split(" ".join(new))
    options[place] = [f"{name}={value}"] if equals else [name, value]


def _raise_swap(options: list[str], memory: str) -> None:
    """--memory-swap counts the memory too, and Docker refuses one that is below --memory."""
    from mxpreflight.invocation.containers.values import size

    if found := _last_option(options, "--memory-swap"):
        with contextlib.suppress(ValueError):  # only the shell knows it
            if 0 < size(found[1]) < size(memory):
                _put_option(options, "--memory-swap", ["--memory-swap", memory])


def _with_arguments(words: Sequence[str], drafts: Sequence[ServerDraft]) -> tuple[list[str], Variables] | None:
    """The words, and the variables that are still to be set."""
    if not any(draft.is_changed for draft in drafts):
        return list(words), {}
    entry = drafts[0].original.entry
    for at, word in enumerate(words):
        if at and re.fullmatch(r"-[a-z]*c|--", words[at - 1]) and f" {entry}" in word:
            from mxpreflight.suggestion import inline_script

            found = inline_script.rewritten(word, drafts)
            return found and ([*words[:at], found[0], *words[at + 1 :]], found[1])
    if len(drafts) > 1:
        return None
    old, new = drafts[0].original.arguments, drafts[0].changed.arguments
    typed = _common_end(words, old)  # a script or an image's entrypoint may supply the others
    return [*words[: len(words) - typed], *new[len(old) - typed :]], drafts[0].changed.variables


def _common_end(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = list(zip(reversed(one), reversed(other), strict=False))
    return next((count for count, (word, its) in enumerate(pairs) if word != its), len(pairs))


def _through_env(words: list[str], variables: Variables, draft: ServerDraft) -> list[str]:
    """A wrapper's own `env` takes them. Otherwise one is put in front."""
    program = words.index(draft.original.argv[0]) if draft.original.argv[0] in words else len(words)
    env = next((at for at in reversed(range(program)) if base_name(words[at]) == "env"), None)
    if env is None:
        words, env = ["env", *words], 0
    start = env + 1
    while words[start].startswith("-"):
        start += 2 if words[start] in ("-u", "--unset", "-C", "--chdir") else 1
    end = next(at for at in range(start, len(words)) if not re.match(r"[^=\s]+=", words[at]))
    given = dict(word.split("=", 1) for word in words[start:end])
    inherited = draft.first.get(Host).ask(system.environment)
    unset = [word for name, value in variables.items() if value is None and name in inherited for word in ("-u", name)]
    assignments = [f"{name}={value}" for name, value in {**given, **variables}.items() if value is not None]
    own = [*unset, *words[env + 1 : start], *assignments]
    return [*words[:env], *([words[env], *own] if own else []), *words[end:]]
