"""`compare`."""

import gc
import os

from mxpreflight.cli import output
from mxpreflight.cli.options import Options
from mxpreflight.cluster import comparison, sources
from mxpreflight.errors import UsageError
from mxpreflight.messages import say
from mxpreflight.redaction import Redactor
from mxpreflight.run.selection import Filter


def run(options: Options) -> int:
    if not options.operands:
        raise UsageError(say("`compare` takes JSON reports, a folder of them, or - for standard input"))
    gc.disable()  # reports hold no cycles, and the collector would walk them all again and again
    selection = Filter(options.only, options.ignore)
    nodes = sources.read_nodes(options.operands)
    comparison.validate(selection, nodes)
    report = comparison.compare(nodes, selection, Redactor(os.environ))
    return output.deliver(report.judged(options.fail_on), options)
