"""`--deep` for `docker run`: the same image and options, with the check in place of the server."""

import json
import os
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import mxpreflight
from mxpreflight.errors import Unknown
from mxpreflight.findings import Change, Finding
from mxpreflight.host import Host, Outcome, system, which
from mxpreflight.host.container import Container
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.invocation.containers import images, reading, run_line, tool_position
from mxpreflight.invocation.containers.options import GivenOption
from mxpreflight.messages import ENGLISH, say
from mxpreflight.records import NamedTuple
from mxpreflight.reports import bilingual
from mxpreflight.reports.report import Coverage
from mxpreflight.request import Request
from mxpreflight.run.selection import Filter

USUAL_BUNDLE = "/opt/mxpreflight"
MOUNTED_AT = "/.mxpreflight"
LAUNCHER = f"{MOUNTED_AT}/mxpreflight"
SPARE_SECONDS = 10  # to start the container and to remove it
# These would outlast the check, take what a running server holds, or want a terminal.
LEFT_OUT = (  # verbatim
    "attach cidfile conmon-pidfile detach entrypoint interactive ip ip6 label label-file mac-address name "
    "network-alias pidfile publish publish-all pull replace restart rm rmi tty log-driver log-opt"
)


class InnerReport(NamedTuple):
    findings: tuple[Finding, ...]
    facts: dict[str, Any]
    ignored: int
    coverage: Coverage


class _Engine:
    """The container tool, as the command calls it."""

    def __init__(self, host: Host, step: Invocation) -> None:
        self._host, self._env = host, step.env.known()
        before = list(step.argv[: step.argv.index("run", tool_position(step.argv) or 0)])
        if before[-1] == "container":
            before.pop()
        if not (path := which(host, before[0], self._env.get("PATH", os.defpath).split(":"))):
            raise Unknown(say("{program} is not on PATH", program=before[0]))
        self._words = [path, *(["-n"] if tool_position(step.argv) else []), *before[1:]]  # sudo must not ask

    def call(self, *words: str, seconds: float = SPARE_SECONDS) -> Outcome:
        return self._host.run([*self._words, *words], self._env, seconds)


def examine(
    host: Host, step: Invocation, container: Container, request: Request, selection: Filter, seconds: float
) -> InnerReport:
    """Raises Unknown or OSError where the container cannot be started, or not without pulling or leaving something."""
    _require_known(host, step, container)
    engine, bundle = _Engine(host, step), _bundle(host)
    caller, words = reading.caller_of(host, step)
    line = run_line.split(caller, words[words.index("run") + 1 :])
    _require_mounts(host, engine, container, line.options)
    entrypoint, before, launch = _launch(container, _image_config(engine, container))
    name = f"mxpreflight-{zlib.crc32(repr(step.argv).encode(errors='replace')):08x}"
    kept = [each for each in line.options if each.name not in LEFT_OUT.split() and not each.name.startswith("health")]
    ours = [f"--name={name}", "--rm", "--pull=never", "--no-healthcheck", f"--volume={bundle}:{MOUNTED_AT}:ro"]
    # A Chinese report holds the English too, so it serves either language.
    ours += ["--env=MXPREFLIGHT_OUTPUT=", "--env=MXPREFLIGHT_LANG=zh", *entrypoint]
    check = ["check", *_options(request, selection, max(1, seconds - SPARE_SECONDS)), "--", *launch]
    given = [f"--{each.name}={each.value}" for each in kept]
    answer = engine.call("run", *given, *ours, container.image, *before, *check, seconds=seconds)
    if answer.code is None:
        engine.call("rm", "--force", "--volumes", name)
    return _report(answer, container.tool)


def _require_known(host: Host, step: Invocation, container: Container) -> None:
    if container.form != "run":
        raise Unknown(say("only a `docker run` line can be started for it"))
    if not container.local:
        raise Unknown(say("its engine is on another host"))
    is_elsewhere = step.cwd != host.ask(system.working_directory)
    if is_elsewhere or step.doubts.keys() - {"processes"} or any(COMPUTED in word for word in step.argv):
        raise Unknown(say("the script would have to run first"))


def _bundle(host: Host) -> str:
    """The one that we run from, whose packages are in lib/MACHINE/PYTHON, or else the usual one."""
    own = os.path.normpath(os.path.join(os.path.dirname(mxpreflight.__file__), *[".."] * 4))
    for folder in (own, USUAL_BUNDLE):
        if host.kind(f"{folder}/mxpreflight") == "file" and host.kind(f"{folder}/lib") == "folder":
            return folder
    raise Unknown(say("that takes the bundle: run mxpreflight from it, or unpack it at {path}", path=USUAL_BUNDLE))


def _require_mounts(host: Host, engine: _Engine, container: Container, options: Sequence[GivenOption]) -> None:
    if any(each.name == "pod" and each.value.startswith("new:") for each in options):
        raise Unknown(say("starting it would leave a pod behind"))
    for mount in container.mounts:
        if mount.source and not host.kind(mount.source):
            raise Unknown(say("starting it would create {source}", source=mount.source))
        if mount.volume and engine.call("volume", "inspect", mount.volume).trouble:
            raise Unknown(say("starting it would create the volume {volume}", volume=mount.volume))


def _image_config(engine: _Engine, container: Container) -> dict[str, Any]:
    answer = engine.call("image", "inspect", "--format={{json .Config}}", container.image)
    if answer.trouble:
        raise Unknown(
            say("nothing is pulled, and `{tool} image inspect` {trouble}", tool=container.tool, trouble=answer.trouble)
        )
    try:
        return dict(json.loads(answer.out))
    except (ValueError, TypeError):
        raise Unknown(say("`{tool} image inspect` did not answer in JSON", tool=container.tool)) from None


def _launch(container: Container, config: dict[str, Any]) -> tuple[list[str], list[str], Sequence[str]]:
    """The option that sets the entrypoint, the words before the check's own, and the launch to judge."""
    own = tuple(config.get("Entrypoint") or ())
    command = container.command or (tuple(config.get("Cmd") or ()) if container.entrypoint is None else ())
    entrypoint = own if container.entrypoint is None else container.entrypoint
    if container.entrypoint is None and _only_prepares(own, command):
        return [], [LAUNCHER], images.without_hook(command)
    whole = (*entrypoint, *command)
    return [f"--entrypoint={LAUNCHER}"], [], images.without_hook(whole) if whole else ()


def _only_prepares(entrypoint: Sequence[str], command: Sequence[str]) -> bool:
    """A vendor's entrypoint sets variables and then runs a whole command, so it stays in front of the check."""
    if not (entrypoint and command and images.is_program(command[0])):
        return False
    return "mxpreflight" not in " ".join(entrypoint) and "serve" not in entrypoint and entrypoint[-1] != "-c"


def _options(request: Request, selection: Filter, seconds: float) -> Iterator[str]:
    yield from ("--deep", "--format=json", "--wait=0", f"--timeout={seconds:.0f}")
    required = {"gpus": request.gpus, "rdma": request.rdma_ports}
    yield from (f"--require={name}={count}" for name, count in required.items() if count)
    yield from (f"--require={name}" for name in request.modules)
    yield from (f"--{name}={value}" for name in ("pinned", "python") if (value := getattr(request, name)))
    yield from (f"--{name}={value}" for name in ("only", "ignore") for value in getattr(selection, name))


def _report(answer: Outcome, tool: str) -> InnerReport:
    """An entrypoint may print a banner first."""
    start = re.search(r'\{\s*"schema_version"', answer.out)
    try:
        document, _ = json.JSONDecoder().raw_decode(answer.out, start.start() if start else 0)
        language = document.get("language", ENGLISH)
        document = bilingual.read(document, bilingual.OF_A_REPORT, language)
        entries = [bilingual.read(each, bilingual.OF_A_FINDING, language) for each in document["findings"]]
        return InnerReport(
            findings=tuple(map(_finding, entries)),
            facts=document["facts"],
            ignored=document["summary"]["ignored"],
            coverage=Coverage(document["coverage"], document["coverage_reason"]),
        )
    except (ValueError, LookupError, TypeError):
        if answer.trouble:
            raise Unknown(say("`{tool} run` {trouble}", tool=tool, trouble=answer.trouble)) from None
        raise Unknown(say("`{tool} run` gave no report", tool=tool)) from None


def _finding(entry: Mapping[str, Any]) -> Finding:
    texts: dict[str, Any] = {name: entry.get(name) for name in ("fix", "subject", "error", "rule", "doubt", "place")}
    flags, details = tuple(entry.get("docker_flags", ())), tuple(entry.get("details", ()))
    finding = Finding(entry["status"], entry["message"], check=entry["check"], flags=flags, details=details, **texts)
    return finding._replace(changes=tuple(Change(**each) for each in entry.get("changes", ())))
