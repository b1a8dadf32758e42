"""`fleet`."""

import contextlib
import json
import os
import re
import sys
from collections.abc import Sequence

from mxpreflight.cli import output
from mxpreflight.cli.options import Options
from mxpreflight.cluster import comparison, ray_cards
from mxpreflight.cluster.documents import Document
from mxpreflight.cluster.node import Node, read_node
from mxpreflight.cluster.remote import PROGRAM, Courier, Job, report_of
from mxpreflight.deadline import Deadline
from mxpreflight.errors import UsageError
from mxpreflight.findings import Finding
from mxpreflight.messages import ENGLISH, say
from mxpreflight.redaction import Redactor
from mxpreflight.run.selection import Filter, area

GRACE_SECONDS = 5  # beyond the check's own deadline, for it to start and to print


def run(options: Options) -> int:
    selection, redactor = Filter(options.only, options.ignore), Redactor(os.environ, options.operands)
    _validate(options)
    comparison.validate(selection)
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))  # what Ray prints must not end up in the report
        courier: Courier
        if options.ray:
            from mxpreflight.cluster.ray_nodes import Ray

            courier = ray = stack.enter_context(contextlib.closing(Ray(options.seconds)))
        else:
            from mxpreflight.cluster.ssh import Ssh

            courier = Ssh(options.nodes, options.container, options.seconds)
        reports = _gather(options, courier, redactor)
        nodes = [read_node(report, name) for name, report in reports.items()]
        if any(area(name) == "cluster" for name in options.only):  # the nodes did not see --only
            comparison.validate(selection, nodes)
        nodes, more = ray_cards.judge(nodes, ray.view) if options.ray else (nodes, [])
        if options.deep and selection.wants("cluster.links") and not selection.ignores("cluster.links"):
            more += _links(options, courier, nodes, reports)
    code = output.deliver(comparison.compare(nodes, selection, redactor, more).judged(options.fail_on), options)
    for name, report in reports.items() if options.reports else ():
        path = os.path.join(options.reports, f"{name.replace('/', '_')}.json")
        output.write_file(path, json.dumps(report, indent=2) + "\n")
    return code


def _validate(options: Options) -> None:
    if bool(options.nodes) == bool(options.ray):
        raise UsageError(say("`fleet` takes either --nodes SET or --ray"))
    if options.container and options.ray:
        raise UsageError(say("--container goes with --nodes; --ray already runs where Ray's workers do"))
    if options.container and not re.fullmatch(r"\w[\w.-]*", options.container, re.ASCII):
        raise UsageError(say("--container: {name!r} is not the name or id of a container", name=options.container))
    if options.reports:
        try:
            os.makedirs(options.reports, exist_ok=True)
        except OSError as error:
            problem = say("cannot make the folder {path}: {reason}", path=options.reports, reason=error.strerror)
            raise UsageError(problem) from None


def node_command(options: Options, rank: int) -> tuple[str, ...]:
    # --output and --wait are always given, or a container's MXPREFLIGHT_* variables would apply to this run too.
    words = ["check", "--format=json", "--output=", f"--fail-on={options.fail_on}"]
    words += [f"--timeout={options.seconds:f}", f"--wait={options.wait:f}"]
    words += ["--deep"] * bool(options.deep) + ["--no-probes"] * bool(options.no_probes)
    # The set is judged on facts that the nodes' checks gather, so for that they must all run.
    only = [] if any(area(name) == "cluster" for name in options.only) else options.only
    repeated = {
        "only": only,
        "ignore": [name for name in options.ignore if area(name) != "cluster"],
        "require": options.require,
        "plugins": options.plugins,
        "pinned": filter(None, [options.pinned]),
        "python": filter(None, [options.python]),
    }
    words += [f"--{name}={value}" for name, values in repeated.items() for value in values]
    launch = [word.replace("{rank}", str(rank)) for word in options.operands]
    # As shell text, it can hold `~`, a variable or `. venv/bin/activate &&`.
    start = ["sh", "-c", f'{options.remote_command} "$@"', "sh"] if options.remote_command else [PROGRAM]
    return (*start, *words, "--", *launch)


def _gather(options: Options, courier: Courier, redactor: Redactor) -> dict[str, Document]:
    # A last round of --wait can begin just before that time is up.
    seconds = options.wait + options.seconds + GRACE_SECONDS
    # A report in another language holds the English too, so it serves every output.
    shown = map(options.language_of, [options.format, *(format for format, _ in options.outputs)])
    language = next((each for each in shown if each != ENGLISH), ENGLISH)
    jobs = [Job(name, node_command(options, rank), seconds, language) for rank, name in enumerate(courier.names)]
    with output.progress("nodes") as progress:
        results = courier.run(jobs, progress)
    return {job.node: report_of(job, result, redactor) for job, result in zip(jobs, results, strict=True)}


def _links(options: Options, courier: Courier, nodes: Sequence[Node], reports: dict[str, Document]) -> list[Finding]:
    from mxpreflight.cluster import links

    in_use = {node.name: links.ports_in_use(reports[node.name]) for node in nodes}
    deadline, required = Deadline.after(options.seconds), bool(options.request.rdma_ports)
    with output.progress("links") as progress:
        found = links.examine(nodes, in_use, courier, deadline, progress, required=required)
        return [finding._replace(check=links.ID) for finding in found]
