"""Follow one command through its wrappers, scripts and shells."""

import os
from collections.abc import Sequence

from mxpreflight.invocation import containers, effects, script_files, servers, wrappers
from mxpreflight.invocation.process import Process, Started, Trail, base_name
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say


def follow(trail: Trail, argv: Sequence[str], process: Process, in_script: bool = False) -> bool | None:
    """Add what these words start to the trail, and say whether they succeed. Raises Failed or Unreadable."""
    if not in_script:  # in a script, its doubts would reach the servers that start without it
        argv, process = wrappers.behind_sudo(trail, argv, process)
    is_timed = base_name(argv[0]) == "timeout"
    argv, process = wrappers.peel(trail, argv, process)
    if server := servers.recognise(argv):
        doubts = dict(trail.doubts)
        arguments, open_ended = servers.settle(server.arguments, model_first=server.entry == "serve")
        if open_ended:
            doubts["arguments"] = say("the shell computes some of the server's arguments")
        if COMPUTED in argv[0]:
            doubts.setdefault("packages", say("the shell computes which program runs"))
        for name in ("PATH", "PYTHONPATH"):
            folders = filter(None, process.env.get(name, "").split(":"))
            if any(COMPUTED in os.path.join(process.cwd, folder) for folder in folders):
                doubts.setdefault("packages", say("the shell computes part of {name}", name=name))
        if effects.names_a_new_folder(trail, arguments, process.cwd):
            doubts.setdefault("files", say("the command runs {name} first", name="`mkdir`"))
        own = tuple(str(word) for word in argv[: len(argv) - len(server.arguments)])
        trail.start(Started(own + arguments, process, doubts, server._replace(arguments=arguments)))
        if is_timed:
            trail.may_stop = say("`timeout` may have ended an earlier server")
        return None
    shell, inherited = argv, process
    if base_name(argv[0]) not in script_files.SHELLS and (command := script_files.shell_command(trail, argv, process)):
        shell, inherited = wrappers.peel(trail, command, process)
    if base_name(shell[0]) in script_files.SHELLS:
        from mxpreflight.invocation import shells

        if ending := shells.enter(trail, shell, inherited, in_script):
            return ending.succeeds
    started = Started(tuple(str(word) for word in argv), process, dict(trail.doubts), in_script=in_script)
    if in_script and effects.record(trail, argv, process.cwd):
        return None
    if containers.tool_position(argv) is not None:
        trail.works = True
    elif servers.mentioned(argv[1:]) and not servers.is_python(argv[0]):
        trail.hidden = True
    trail.start(started)
    return None
