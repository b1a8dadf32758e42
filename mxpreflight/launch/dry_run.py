"""How an engine is asked to validate a launch."""

from collections.abc import Mapping

from mxpreflight.records import NamedTuple


class DryRun(NamedTuple):
    """What `probes/dry_run.py` needs to know of an engine."""

    # The probe that stops the engine and tries the later stages. An outside engine gives its path, less .py.
    script: str
    program_module: str  # whose `main` is the engine's program
    variables: tuple[str, ...]  # how the names of the variables that it reads begin
    env: Mapping[str, str] = {}  # turns off what it would do besides validating
