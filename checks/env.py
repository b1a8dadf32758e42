"""Variables that silently do nothing, do the opposite, or stop the server."""

from mxpreflight.api import Change, Findings, Rules, check, ok, say, skip
from mxpreflight.api.provisional import VariableNames, VariableValues

MISSPELT = Rules("env.names").warn(
    "misspelt",
    "{name} is not a known variable and looks like a misspelling of {meant}",
    fix="Rename it to {meant}",
)


@check("env.names")
def names(variables: VariableNames) -> Findings:
    """No variable's name is a near miss of one that the serving stack reads.

    A misspelt variable is ignored without a word. This warns of a wrong letter, wrong case, a misplaced underscore or
    words in the wrong order. A name that is merely unknown is no fault, and the installed packages' own lists count.
    """
    for name, meant in variables.misses:
        yield MISSPELT(
            name=_shown(name), meant=meant, subject=_shown(name), changes=[Change(meant, "", name, free=True)]
        )
    if variables.misses:
        return
    known = variables.known
    if unlisted := [_shown(name) for name in variables.unlisted]:
        yield ok(
            say(
                "{known:plural known variable}; not in the table, and near no name in it: {unlisted:list 4}",
                known=known,
                unlisted=unlisted,
            )
        )
    elif known:
        yield ok(say("{known:plural known variable}: {known:list 4}", known=known))
    else:
        yield skip(say("no variable of the serving stack is set"))


def _shown(name: str) -> str:
    return name if name.isascii() and name.isidentifier() else ascii(name)


rules = Rules("env.values")
rules.fail(
    "service-link",
    "{setting} comes from a Kubernetes Service of that name, and {reader} reads it as a port number",
    fix="Set `enableServiceLinks: false` in the pod's spec, or rename the Service, or unset {name}",
    ground="source",
)
rules.fail(
    "not-integer",
    "{setting} is not a whole number, and {reader} raises ValueError when it reads it",
    fix="Set {name} to a bare number (1 or 0 for a switch), or run `unset {name}`",
    ground="source",
)
rules.warn("reads-as-zero", "{setting} counts as 0, because {reader} reads it as a number", fix="Run `export {name}=1`")
rules.warn(
    "on-when-set", "{setting} turns it on, because {reader} only looks whether it is set", fix="Run `unset {name}`"
)
rules.warn(
    "only-false", "{setting} leaves it on, because {reader} looks for exactly `false`", fix="Run `export {name}=false`"
)
rules.warn(
    "quoted",
    "the quotes in {setting} are part of the value",
    fix="Remove them where it is set; `docker run --env-file` and a Compose list keep quotes as they are",
)
LINE_ENDING = rules.warn(
    "line-ending",
    "a carriage return is part of the value of {names:list}",
    fix=r"Convert the file that sets them with `sed -i 's/\r$//' FILE`",
)


@check("env.values", rests_on=("environment", "packages"))
def values(variables: VariableValues) -> Findings:
    """No variable of the serving stack has a value that is known to be misread.

    It fails where the launch's vLLM stops on a value that is no whole number, such as the VLLM_PORT that Kubernetes
    sets for a Service named vllm. It warns of a 0 that turns a switch on, a `true` that counts as 0, and the quotes and
    carriage returns that an env file leaves in a value.
    """
    yield from rules.findings(trouble for trouble in variables.troubles if trouble.code != LINE_ENDING.name)
    # One file saved on Windows is one problem, however many variables it holds.
    if ended := [trouble for trouble in variables.troubles if trouble.code == LINE_ENDING.name]:
        changes = [change for trouble in ended for change in trouble.values["changes"]]
        yield LINE_ENDING(names=[trouble.subject for trouble in ended], changes=changes)
    if not variables.examined:
        yield skip(say("no variable of the serving stack has a value to examine"))
    elif not variables.troubles:
        yield ok(say("no known mistake in the values of {count:plural variable}", count=variables.examined))
