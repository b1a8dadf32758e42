"""Printing reports and progress, and writing files."""

import contextlib
import errno
import functools
import os
import sys
import time
from collections.abc import Iterator, Sequence
from typing import TextIO

from mxpreflight.cli import door
from mxpreflight.cli.options import Options
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.messages import say
from mxpreflight.reports import render
from mxpreflight.reports.report import Report
from mxpreflight.run.runner import Progress

WRITE_SECONDS = 3  # for all of --output, whose mount may hang
PROGRESS = {
    "checks": say("{done} of {total} checks done; waiting for {pending:list 3}"),
    "nodes": say("{done} of {total} nodes done; waiting for {pending:list 3}"),
    "links": say("{done} of {total} links done; waiting for {pending:list 3}"),
}


def _is_stream(path: str) -> bool:
    return path == "-" or path.startswith(("/dev/std", "/dev/fd/", "/proc/"))


def write_file(path: str, text: str) -> None:
    """Replace a file in one step, so that a reader never sees half of it."""
    try:
        if path == "-":
            show(text, sys.stdout)
        elif _is_stream(path) or (os.path.exists(path) and not os.path.isfile(path)):
            _write(path, text, os.O_APPEND)
        else:
            _replace(os.path.realpath(path), text)
    except OSError as error:
        raise UsageError(say("cannot write {path}: {reason}", path=path, reason=error.strerror)) from None


def _write(path: str, text: str, how: int, mode: int = 0o666) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_NONBLOCK | how, mode)  # or a pipe that nobody reads would hold us
    os.set_blocking(descriptor, True)
    with open(descriptor, "w", encoding="utf-8", errors="backslashreplace") as file:
        file.write(text)


def _replace(path: str, text: str) -> None:
    draft, exists = f"{path}.{os.urandom(4).hex()}.tmp", os.path.exists(path)
    try:
        _write(draft, text, os.O_CREAT | os.O_EXCL, os.stat(path).st_mode & 0o777 if exists else 0o666)
        os.replace(draft, path)
    except OSError as error:
        # A file that is mounted by itself cannot be replaced, and its folder may be read-only.
        if not exists or error.errno not in (errno.EBUSY, errno.EROFS, errno.EACCES):
            raise
        _write(path, text, os.O_TRUNC)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(draft)


def show(text: str, stream: TextIO) -> None:
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:  # `| head` does not change the verdict
        pass
    except OSError as error:
        raise UsageError(say("cannot write the output: {reason}", reason=error.strerror)) from None


@contextlib.contextmanager
def stdout_guarded() -> Iterator[None]:
    """What a plugin or its children print goes to stderr, not into the report or the server's output."""
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        os.dup2(kept, 1)
        os.close(kept)


def deliver(report: Report, options: Options, stream: TextIO | None = None) -> int:
    """Print the report and write each --output. Returns the exit code."""
    stream, report = stream or sys.stdout, door.cleared(report)
    deadline = None

    def rendered(format: str, *, terminal: bool = False) -> str:
        spoken = report._replace(language=options.language_of(format), asked=options.asked)
        return render(spoken, format, verbose=options.verbose, terminal=terminal)

    show(rendered(options.format, terminal=stream.isatty()), stream)
    unwritten = []
    for format, path in options.outputs:
        write = functools.partial(write_file, path, rendered(format))
        deadline = deadline or Deadline.after(WRITE_SECONDS)
        try:
            write() if _is_stream(path) else max(deadline, Deadline.after(WRITE_SECONDS / 10)).call(write)
        except TimeoutError:
            unwritten.append(say("cannot write {path}: it did not answer in time", path=path))
        except UsageError as error:
            unwritten.append(str(error))
    if unwritten:
        raise UsageError(say("{clauses:join ; }", clauses=unwritten))
    return 0 if report.go else 1


@contextlib.contextmanager
def progress(what: str) -> Iterator[Progress]:
    """Show what long work still waits for: in place on a terminal, and in a log as a line now and then."""
    terminal = sys.stderr.isatty()
    due = time.monotonic() + (1 if terminal else 2)
    status = None

    with contextlib.ExitStack() as stack:

        def update(total: int, pending: Sequence[str]) -> None:
            nonlocal due, status
            if time.monotonic() < due or not pending:
                return
            line = say(PROGRESS[what], done=total - len(pending), total=total, pending=pending)
            if terminal:
                from rich.console import Console
                from rich.text import Text

                status = status or stack.enter_context(Console(stderr=True).status("", spinner="line"))
                status.update(Text(door.line(line)))
            else:
                door.complain(line)
                due = time.monotonic() + 10

        yield update
