"""Examining the machine as the options say, once or until it is a go."""

import contextlib
import importlib
import sys
import time
from collections.abc import Callable, Iterator, Sequence

from mxpreflight.cli import output
from mxpreflight.cli.door import complain
from mxpreflight.cli.options import Options
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.findings import unknown
from mxpreflight.host import Host, in_background
from mxpreflight.messages import listed, say
from mxpreflight.records import NamedTuple
from mxpreflight.reports.report import FAIL_ON, Report
from mxpreflight.request import Request
from mxpreflight.run import plugins as plugin_loader
from mxpreflight.run import runner
from mxpreflight.run.dispatch import run as run
from mxpreflight.run.examination import Examination
from mxpreflight.run.plugins import Plugins
from mxpreflight.run.selection import Filter

RETRY_SECONDS = 2


class Round(NamedTuple):
    """One pass over the machine."""

    examination: Examination
    plugins: Plugins
    report: Report
    results: runner.Results


@contextlib.contextmanager
def _forgiven(options: Options) -> Iterator[None]:
    """Under `exec --fail-on never` a wrong setting is reported, and the checks go on without it."""
    try:
        yield
    except UsageError as error:
        if not options.unstoppable:
            raise
        complain(error)


def _plugins(options: Options, examination: Examination, selection: Filter) -> Plugins:
    deadline = examination.deadline
    if not options.foreign:
        message = say("a plugin hung or crashed the checks, so they were run again briefly, without any plugin")
        fix = say("Take the plugins away one by one to find it")
        problem = unknown(message, fix=fix)._replace(check="plugins.load")
        return plugin_loader.load([], deadline, deep=False, foreign=False)._replace(problems=(problem,))
    folders = []
    for folder in options.plugins:
        with _forgiven(options):
            plugin_loader.site_files(folder)
            folders.append(folder)
    deep = examination.request.depth == "deep"
    launch = bool(examination.invocation.words) or options.command == "plan"  # which makes launches of its own
    return plugin_loader.load(folders, deadline, areas=selection.areas, deep=deep, launch=launch)


def examine(
    options: Options, host: Host, words: Sequence[str], request: Request, plugins: Plugins | None = None
) -> Round:
    selection = Filter(options.only, options.ignore)
    with contextlib.closing(host), output.stdout_guarded(), output.progress("checks") as progress:
        examination = Examination.begin(host, words, request, Deadline.after(options.seconds))
        examination.start_slow_sources(selection)
        with _forgiven(options):
            examination.require_interpreter()
        plugins = plugins or _plugins(options, examination, selection)
        with _forgiven(options):
            selection.validate(plugins)
        if plugins.foreign:  # it may have added an engine
            examination = Examination.begin(host, words, request, examination.deadline)
        in_background(lambda: importlib.import_module(f"mxpreflight.reports.{options.format}"))
        shown = progress if options.deep or sys.stderr.isatty() else None
        examination, report, results = run(examination, plugins, selection, shown)
    return Round(examination, plugins, report.judged(options.fail_on), results)


def with_suggestion(latest: Round, options: Options) -> Round:
    """After a no-go, look for the launch that works."""
    if latest.report.go or not any(each.changes or each.flags for _, said in latest.results.settled for each in said):
        return latest
    from mxpreflight.suggestion.search import Search

    search = Search(latest.examination, latest.plugins, Filter(options.only, options.ignore), options.fail_on)
    try:
        with output.stdout_guarded():
            suggestion = search.run(latest.report, latest.results)
    except Exception as error:  # the verdict stands without it
        complain(say("no launch is suggested, because the search for one crashed ({error!r})", error=error))
        return latest
    return latest._replace(report=latest.report._replace(suggestion=suggestion))


def examine_until_go(options: Options, review: Callable[[Round], Round] = lambda latest: latest) -> Round:
    """Look afresh, for as long as --wait allows, until the verdict is go."""
    patience, plugins, last_said = Deadline.after(options.wait), None, ""
    while True:
        latest = review(
            examine(options, Host(options.patience, 0.75 * options.seconds), options.operands, options.request, plugins)
        )
        if latest.report.go or not patience.left:
            return with_suggestion(latest, options)
        plugins, findings = latest.plugins, latest.report.findings
        blocking = listed(dict.fromkeys(each.check for each in findings if each.status in FAIL_ON[options.fail_on]))
        if blocking != last_said:
            complain(say("waiting up to {left:.0f} s for {blocking} to clear", left=patience.left, blocking=blocking))
        last_said = blocking
        time.sleep(min(RETRY_SECONDS, options.wait / 10, patience.left))
