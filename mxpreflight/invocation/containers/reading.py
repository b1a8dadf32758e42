"""From the steps of a command to the containers that they describe."""

from collections.abc import Iterator, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import Host, system
from mxpreflight.host.container import Container
from mxpreflight.invocation.containers import CLUSTER_TOOLS, COMPOSERS, steps_of, tool_position
from mxpreflight.invocation.containers.caller import Caller
from mxpreflight.invocation.containers.options import GivenOption, UnknownOption
from mxpreflight.invocation.process import base_name, shown
from mxpreflight.invocation.resolved import COMPUTED, Invocation
from mxpreflight.invocation.written import WithWritten
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Rejected, Trouble

EVERY_TOOL_REFUSES = ("no-file", "not-yaml", "no-device", "variable-demanded")


class Description(NamedTuple):
    """What one step of the command says."""

    step: Invocation
    containers: tuple[Container, ...] = ()
    troubles: tuple[Trouble, ...] = ()  # why its tool would refuse it, or what was not followed


def read(host: Host, invocation: Invocation) -> Iterator[Description]:
    for step in steps_of(invocation):
        caller, words = caller_of(host, step)
        try:
            if found := _containers(caller, words):
                containers = tuple(each for each in found if isinstance(each, Container))
                yield Description(step, containers, tuple(each for each in found if isinstance(each, Trouble)))
        except Rejected as error:
            place = error.trouble.values["place"] or step.place
            doubt = (
                error.trouble.doubt or _by_release(error.trouble, words) or _by_script(error.trouble, step, invocation)
            )
            yield Description(step, troubles=(error.trouble.but(place=place, tool=caller.tool, doubt=doubt),))
        except UnknownOption as error:
            yield Description(step, troubles=(Trouble("not-followed", case="option", option=shown(str(error))),))
        except (Unknown, OSError) as error:
            yield Description(step, troubles=(Trouble("not-followed", reason=str(error)),))


def secrets(host: Host, invocation: Invocation) -> Iterator[str]:
    for step in steps_of(invocation):
        for text in filter(lambda text: "Secret" in text, (step.stdin or "", *step.written.values())):
            from mxpreflight.invocation.containers import kubectl

            yield from kubectl.secrets_in(caller_of(host, step)[0], text)


def _by_release(trouble: Trouble, words: Sequence[str]) -> str | None:
    """Why another release of the tool, or another program of its name, may take what Docker refuses today."""
    name = base_name(words[0])
    if trouble.values.get("text", "").lower().endswith(("mi", "gi")) and trouble.remedy == "size":
        return say("older releases take that unit")
    if trouble.code not in EVERY_TOOL_REFUSES and name.startswith("podman") and "up" in words:
        return say("podman-compose is less strict than Docker Compose")
    if trouble.code in ("repeated-key", "variable-name", "open-quote") and name in COMPOSERS:
        return say("the first docker-compose, up to 1.29, is less strict")
    return None


def _by_script(trouble: Trouble, step: Invocation, command: Invocation) -> str | None:
    if not step.in_script:
        return None
    if trouble.code in ("no-source", "no-file"):
        return say("the script may create it first")
    goes_on = command.servers or step is not command.steps[-1]
    return step.doubts.get("start") or (say("the script may go on without it") if goes_on else None)


def caller_of(host: Host, step: Invocation) -> tuple[Caller, Sequence[str]]:
    """The tool's circumstances, and the words from its name on."""
    position = tool_position(step.argv) or 0
    sudo, words = step.argv[:position], step.argv[position:]
    env = dict.fromkeys(step.env, COMPUTED) | step.env.known()
    if sudo and not any(word == "-E" or word.startswith("--preserve-env") for word in sudo):
        env = {name: env[name] for name in ("PATH",) if name in env} | {"HOME": "/root"}
    env |= dict(word.split("=", 1) for word in sudo if "=" in word and not word.startswith("-"))
    name = base_name(words[0])
    caller = Caller(
        host=WithWritten(host, step.written) if step.written else host,
        tool=next((tool for tool in ("docker", "podman") if tool in name), name),
        env=env,
        cwd=step.cwd,
        root=bool(sudo) or host.ask(system.identity)["uid"] == "0",
        place=step.place,
        stdin=COMPUTED if step.in_script and step.stdin is None else step.stdin,
        written=step.written,
        files_doubt=step.doubts.get("files"),
        variables_doubt=step.unread,
    )
    return caller, words


def _containers(caller: Caller, words: Sequence[str]) -> Sequence[Container | Trouble]:
    """Each form's modules are imported only for it."""
    from mxpreflight.invocation.containers import daemon, run_options

    name, rest = base_name(words[0]), list(words[1:])
    if name in CLUSTER_TOOLS:
        from mxpreflight.invocation.containers import kubectl

        return kubectl.containers(caller, rest)
    options = [] if name in COMPOSERS else run_options.GLOBAL.take(rest)
    if name in COMPOSERS or rest[:1] == ["compose"]:
        from mxpreflight.invocation.containers import compose

        return compose.containers(
            caller, rest if name in COMPOSERS else rest[1:], local=daemon.is_local(caller, options)
        )
    if rest[:1] == ["run"] or rest[:2] == ["container", "run"]:
        from mxpreflight.invocation.containers import docker, run_line

        line = run_line.split(caller, rest[rest.index("run") + 1 :])
        if name == "nvidia-docker":
            line = line._replace(options=(GivenOption("runtime", "nvidia"), *line.options))
        return [docker.container(caller, line, local=daemon.is_local(caller, options))] if line.image else []
    return []
