"""The command line. Everything else is imported only once the command is known."""

import gc
import importlib
import io
import os
import sys
from typing import NoReturn

from mxpreflight.cli import signals
from mxpreflight.cli.door import complain, leave
from mxpreflight.errors import UsageError
from mxpreflight.messages import say


def _prepare_streams() -> None:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:
            # This takes the closed descriptor's number, which no other file may have, and closes again on exec.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _write_utf8(*streams: object) -> None:
    """What programs read is UTF-8, even in a GBK locale."""
    for stream in streams:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def _run(argv: list[str], followed: bool) -> int:
    from mxpreflight.cli.options import COMMANDS, launch_that_nothing_stops, parse

    try:
        options = parse(argv, os.environ)
    except UsageError as error:
        if followed or not (launch := launch_that_nothing_stops(argv, os.environ)):
            raise
        from mxpreflight.cli.hook import become

        complain(say("{error}; launching unchecked", error=error))
        return become(launch)
    options.followed = followed
    if options.format in ("json", "prometheus") or ("json", "-") in options.outputs:
        _write_utf8(sys.stdout, sys.stderr)
    code: int = importlib.import_module(f"{__name__}.{COMMANDS[options.command].module}").run(options)
    return code


def main(*, followed: bool = False) -> NoReturn:
    gc.set_threshold(1_000_000)  # start-up makes many objects and no garbage
    try:
        signals.install()
        _prepare_streams()
        code = _run(sys.argv[1:], followed)
        signals.raise_if_stopped()
    except UsageError as error:
        complain(error)
        code = 2
    except signals.Stopped as stop:
        leave(128 + stop.args[0])
    except Exception as error:  # not 1, which would be taken for a no-go
        from mxpreflight.cli.guard import fault

        complain(fault(error))
        code = 2
    leave(code)
