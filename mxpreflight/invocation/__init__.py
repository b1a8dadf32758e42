"""From the words after `--` to what will really run. Nothing is ever run to find out."""

import contextlib
from collections.abc import Sequence

from mxpreflight.host import Host, system
from mxpreflight.invocation.commands import follow
from mxpreflight.invocation.process import UNLIMITED, AskCards, Failed, Process, Started, Trail, Unreadable
from mxpreflight.invocation.resolved import COMPUTED, Aspect, Environment, Invocation
from mxpreflight.messages import say
from mxpreflight.trouble import Trouble
from mxpreflight.verdicts import worded

__all__ = ["COMPUTED", "Aspect", "Environment", "Invocation", "resolve"]


def resolve(host: Host, words: Sequence[str], *, wary: bool = False, cards: AskCards | None = None) -> Invocation:
    """The server in `words`, as it will be started. With no words, the container's own settings.

    What is set before a `source`, an `eval` or a profile is taken to outlast it, unless `wary`. `cards`
    answers a script that counts the cards.
    """
    limits = {
        name: (UNLIMITED if soft < 0 else soft, UNLIMITED if hard < 0 else hard)
        for name, (soft, hard) in host.ask(system.resource_limits).items()
    }
    process = Process(host.ask(system.environment), host.ask(system.working_directory), limits)
    process = process._replace(activated=host.is_described)  # its image may set any other variable
    trail = _walk(Trail(host, follow, cards, wary=wary), words, process)
    problems = [] if trail.servers() else trail.rejected
    if trail.stops and not trail.servers():
        # A step that fails is a problem only if the server would have started but for it.
        hopeful = _walk(Trail(host, follow, cards, forgiving=True, wary=wary), words, process)
        causes = [stop for stop in trail.stops if stop in hopeful.stops][-1:] if hopeful.servers() else []
        causes = [cause.but(doubt=hopeful.servers()[0].doubts.get("start")) for cause in causes]
        if causes and len(trail.started) > trail.started_before_stop:  # the script has a fall-back of its own
            problems = [causes[0].but(doubt=say("the script goes on in another way"))]
        elif causes:
            trail, problems = hopeful, causes
    servers = trail.servers()
    if not (servers or problems or trail.hidden):
        problems = _why_no_server(trail)
    if not (servers or trail.stops) and len(trail.started) > trail.started_before_end:
        problems = [each.but(doubt=say("the script goes on in another way")) for each in problems]
    if not (servers or problems or trail.notes) and trail.hidden:
        trail.note(say("the command seems to start a server through a program that mxpreflight does not see through"))
    every = tuple(
        _invocation(trail, words, _overlaid(host, position, each))._replace(at_once=_at_once(trail, each))
        for position, each in enumerate(servers)
    )
    steps = tuple(_invocation(trail, words, each) for each in trail.started if not each.server)
    first = (every or steps or [_invocation(trail, words, Started(tuple(words), process, trail.doubts))])[0]
    in_words = [worded("launch.command", each) for each in problems if not each.doubt]
    return first._replace(
        problems=tuple((each.message, each.fix or "") for each in in_words),
        notes=tuple(trail.notes),
        troubles=tuple(problems),
        remarks=_remarks(trail, problems),
        servers=every,
        steps=steps,
    )


def _why_no_server(trail: Trail) -> list[Trouble]:
    """Of a script that names a server and starts none."""
    busy = trail.started or trail.works
    if trail.exit and not (busy and trail.exit.code == "ends"):
        return [trail.exit.but(doubt=trail.doubts.get("processes"))]
    if trail.mentions and not (trail.notes or trail.works):
        trail.note(say("the script names a server, but was not seen to start one with these arguments on this machine"))
    return []


def _remarks(trail: Trail, problems: Sequence[Trouble]) -> tuple[Trouble, ...]:
    if problems:
        causes = [each for each in trail.remarks if each.code == "windows-line-ends"]
        return () if problems[0].remedy == "line-ends" else tuple(causes)
    return (*trail.remarks, *(each.but(doubt=say("a server starts nevertheless")) for each in trail.rejected))


def _invocation(trail: Trail, words: Sequence[str], started: Started) -> Invocation:
    engine, entry, arguments = started.server or (None, None, ())
    return Invocation(
        words=tuple(words),
        argv=started.argv,
        engine=engine,
        entry=entry,
        arguments=arguments,
        env=Environment(started.process.env),
        cwd=started.process.cwd,
        limits=started.process.limits,
        doubts=started.doubts,
        login=started.process.login,
        in_script=started.in_script,
        unread=(trail.unread if "environment" in started.doubts else None) or trail.assumed,
        place=started.place,
        stdin=started.stdin,
        written=started.written,
        beside_doubt=started.beside_doubt,
    )


def _overlaid(host: Host, position: int, started: Started) -> Started:
    changed = host.overlay.servers.get(position) if host.overlay else None
    if not changed or not started.server:
        return started
    program = started.argv[: len(started.argv) - len(started.server.arguments)]
    env = {name: value for name, value in {**started.process.env, **changed.variables}.items() if value is not None}
    return started._replace(
        argv=(*program, *changed.arguments),
        server=started.server._replace(arguments=changed.arguments),
        process=started.process._replace(env=env),
        written={**started.written, **changed.files},
    )


def _at_once(trail: Trail, server: Started) -> frozenset[int]:
    servers = [(index, each) for index, each in enumerate(trail.started) if each.server]
    own = next(index for index, each in servers if each is server)
    return frozenset(
        position for position, (index, other) in enumerate(servers) if index in server.beside or own in other.beside
    )


def _walk(trail: Trail, words: Sequence[str], process: Process) -> Trail:
    try:
        with contextlib.suppress(Failed):
            if words:
                follow(trail, words, process)
    except (Unreadable, RecursionError) as error:  # recursion that is deep in both words and commands
        reason = error if isinstance(error, Unreadable) else say("it is nested deeper than mxpreflight follows")
        trail.note_unreadable(reason)
    return trail
