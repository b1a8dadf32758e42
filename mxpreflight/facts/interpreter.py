"""The Python that the server will run under, and where it looks for packages."""

import os
import re
from collections.abc import Mapping

from mxpreflight.errors import Skip, Unknown
from mxpreflight.facts import fact
from mxpreflight.host import Host, ask_python, files, which
from mxpreflight.invocation import COMPUTED, Invocation
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.request import Request

# Imports nothing, so it costs one bare start. Only the interpreter knows what its .pth files add.
_QUESTION = """import sys
mapped = [(k, v) for n, m in list(sys.modules.items()) if n.startswith('__editable__')
          for k, v in getattr(m, 'MAPPING', {}).items()]
lines = ['version %d.%d.%d' % sys.version_info[:3]] + ['path ' + p for p in sys.path if p]
lines += ['mapped %s %s' % pair for pair in mapped] + ['builtin ' + ' '.join(sys.builtin_module_names)]
print('\\n' + '\\n'.join('mxpreflight ' + line for line in lines))"""  # verbatim


class Interpreter(NamedTuple):
    path: str
    version: str
    folders: tuple[str, ...]  # sys.path
    editable: Mapping[str, str]  # top-level packages that an editable install maps to a checkout
    builtin: frozenset[str]


def find_program(host: Host, invocation: Invocation, program: str) -> str | None:
    """Where the launch's PATH and working directory put a program."""
    folders, whole = [""], True
    if "/" not in program:
        folders, whole = invocation.env.entries("PATH") if "PATH" in invocation.env else (os.defpath.split(":"), True)
    places = [os.path.join(invocation.cwd, folder) for folder in folders]
    known = [place for place in places if COMPUTED not in os.path.join(place, program)]
    found = which(host, program, known)
    if not found and not (whole and known == places):
        raise Unknown(say("only the shell can compute where the launch's program is"))
    return found


def python_of_script(host: Host, path: str) -> str | None:
    """A script's first line names it directly or through env. For a long path, pip writes a shell line below it."""
    start = "\n".join(host.ask(files.head, path).splitlines()[:2])
    named = re.match(r"#!\s*(?:\S*/env\s+(?:-\S+\s+)*)?(\S*python[\d.]*)(?:\s|$)", start)
    named = named or re.search(r"""'exec' ["']?([^"'\n]+?)["']? "\$0""", start)
    return named[1] if named else None


def _launch_python(host: Host, invocation: Invocation) -> str | None:
    program = find_program(host, invocation, invocation.argv[0]) if invocation.engine else None
    if not program or os.path.basename(program).startswith("python"):
        return program
    named = python_of_script(host, program)
    return find_program(host, invocation, named) if named else None


def _python_path(invocation: Invocation) -> list[str]:
    """The folders of a PYTHONPATH with a relative entry. Python is asked in our folder, not in the launch's."""
    entries, _ = invocation.env.entries("PYTHONPATH")
    if entries == [""] or all(map(os.path.isabs, entries)) or COMPUTED in invocation.cwd:
        return []
    return [os.path.normpath(os.path.join(invocation.cwd, entry)) for entry in entries]


@fact
def interpreter(host: Host, invocation: Invocation, request: Request) -> Interpreter:
    path = find_program(host, invocation, request.python) if request.python else _launch_python(host, invocation)
    path = path or find_program(host, invocation, "python3")
    if not path:
        raise Unknown(say("there is no python3 on PATH; name the server's interpreter with --python"))
    named = _python_path(invocation)  # which also makes a snapshot keep the variable
    answer = ask_python(host, path, _QUESTION, invocation.env.known())
    said: dict[str, list[str]] = {}
    for key, value in re.findall(r"^mxpreflight (\w+) (.*)", answer.out, re.MULTILINE):
        said.setdefault(key, []).append(value)
    if "builtin" not in said and answer.trouble:
        raise Unknown(say("{program} {trouble}", program=path, trouble=answer.trouble))
    if "builtin" not in said:
        raise Unknown(say("{program} did not answer as Python does", program=path))
    # `python -m` also searches the working directory.
    here = [invocation.cwd] if invocation.entry not in (None, "serve") and COMPUTED not in invocation.cwd else []
    return Interpreter(
        path,
        said["version"][0],
        tuple(dict.fromkeys([*here, *named, *said.get("path", [])])),
        dict(pair.split(" ", 1) for pair in said.get("mapped", [])),
        frozenset(said["builtin"][0].split()),
    )


class Program(NamedTuple):
    """The server's executable."""

    name: str
    path: str | None


@fact
def program(host: Host, invocation: Invocation) -> Program:
    if not invocation.argv:
        raise Skip(say("no launch is named"))
    if not invocation.engine and (invocation.troubles or invocation.notes or COMPUTED in invocation.argv[0]):
        raise Skip(say("the command was not followed to its program"))
    return Program(invocation.argv[0], find_program(host, invocation, invocation.argv[0]))
