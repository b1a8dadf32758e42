"""Programs that only start another program, such as `env` and `numactl`."""

import itertools
import os
import re
from collections.abc import Sequence

from mxpreflight.invocation.process import (
    MAX_WRAPPERS,
    UNLIMITED,
    Loose,
    Process,
    Trail,
    Unreadable,
    base_name,
    may_set_limit,
    shown,
)
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.script_files import SHELLS
from mxpreflight.invocation.servers import is_python, python_target, recognise
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple
from mxpreflight.trouble import Trouble

Options = list[tuple[str, str]]


class Wrapper(NamedTuple):
    """Options are written `short/long`; `=` marks one that takes a value, and `?` one whose value is attached."""

    options: str = ""
    operands: int = 0  # words between the options and the command


CONDA_RUN = Wrapper("n/name= p/prefix= cwd= s/no-capture-output live-stream v/verbose")
TINI = Wrapper("s v w g p= e=")
WRAPPERS = {  # verbatim
    "env": Wrapper(
        "i/ignore-environment u/unset= C/chdir= S/split-string= v/debug a/argv0= "
        "block-signal? default-signal? ignore-signal? list-signal-handling"
    ),
    "exec": Wrapper("c l a="),
    "nohup": Wrapper(),
    "time": Wrapper("p/portability v/verbose a/append q/quiet o/output= f/format="),
    "nice": Wrapper("n/adjustment= 0 1 2 3 4 5 6 7 8 9"),
    "ionice": Wrapper("c/class= n/classdata= t/ignore"),
    "chrt": Wrapper("b/batch f/fifo i/idle o/other r/rr R/reset-on-fork v/verbose", 1),
    "stdbuf": Wrapper("i/input= o/output= e/error="),
    "setsid": Wrapper("c/ctty f/fork w/wait"),
    "timeout": Wrapper("k/kill-after= s/signal= v/verbose f/foreground p/preserve-status", 1),
    "taskset": Wrapper("a/all-tasks c/cpu-list", 1),
    "numactl": Wrapper(
        "a/all b/balancing l/localalloc i/interleave= w/weighted-interleave= p/preferred= P/preferred-many= "
        "m/membind= N/cpunodebind= c/cpubind= C/physcpubind="
    ),
    "tini": TINI,
    "tini-static": TINI,
    "docker-init": TINI,
    "dumb-init": Wrapper("c/single-child r/rewrite= v/verbose"),
    "prlimit": Wrapper(
        "c/core? d/data? e/nice? f/fsize? i/sigpending? l/memlock? m/rss? n/nofile? q/msgqueue? r/rtprio? "
        "s/stack? t/cpu? u/nproc? v/as? x/locks? y/rttime? verbose"
    ),
    "nsys launch": Wrapper("e/env-var= n/inherit-environment="),
    "nsys profile": Wrapper("e/env-var= n/inherit-environment="),
    "conda run": CONDA_RUN,
    "mamba run": CONDA_RUN,
    "micromamba run": CONDA_RUN,
    "uv run": Wrapper(
        "no-sync frozen locked offline active no-project no-dev isolated no-cache q/quiet extra= all-extras group= "
        "w/with= p/python= project= directory= env-file= m/module package= exact v/verbose with-requirements="
    ),
    "poetry run": Wrapper(),
    "pixi run": Wrapper("e/environment= frozen locked manifest-path="),
}


def peel(trail: Trail, argv: Sequence[str], process: Process) -> tuple[Sequence[str], Process]:
    """The command inside all of its wrappers, and what they start it with."""
    for _ in range(MAX_WRAPPERS + 1):
        name, words = base_name(argv[0]), list(argv[1:])
        if guarded := behind_our_hook(argv):
            argv = guarded
            continue
        if name == "uv" and "run" in words[1:5] and words[0].startswith("-"):  # its options may also come first
            words.insert(0, words.pop(words.index("run")))
        if words and f"{name} {words[0]}" in WRAPPERS:
            name = f"{name} {words.pop(0)}"
        if name not in WRAPPERS:
            return argv, process
        options = _take_options(name, words, process)
        if options is None:
            trail.note(
                say(
                    "`{name}` has an option that mxpreflight does not know, so what it runs was not examined", name=name
                )
            )
            return argv, process
        del words[: WRAPPERS[name].operands]
        inner = _apply(trail, name, options, words, process)
        if not words:
            return argv, process
        argv, process = ["python", "-m", *words] if ("module", "") in options else words, inner
    raise Unreadable(say("it has more than {most} wrappers in a row", most=MAX_WRAPPERS))


def behind_sudo(trail: Trail, argv: Sequence[str], process: Process) -> tuple[Sequence[str], Process]:
    """The script or the server in `sudo [-E] [NAME=VALUE] COMMAND`. What sudoers and PAM hand on to it is not read."""
    own = list(itertools.takewhile(lambda word: re.fullmatch(r"-[EH]|\w+=.*", word), argv[1:]))
    inner = argv[1 + len(own) :]
    if base_name(argv[0]) != "sudo" or not inner:
        return argv, process
    if not (base_name(inner[0]) in SHELLS or inner[0].endswith(".sh") or recognise(inner)):
        return argv, process
    trail.run_unread(say("the command runs under `sudo`"))
    if trail.identity()["uid"] != "0":
        trail.doubt(say("`sudo` gives the command other rights than these checks have"), "start")
    env = {**(process.env if "-E" in own else {}), "PATH": COMPUTED, "HOME": COMPUTED}
    env |= dict(word.split("=", 1) for word in own if "=" in word)
    return inner, process._replace(env=env, sourced=trail.wary, activated=True)


def behind_our_hook(argv: Sequence[str]) -> Sequence[str]:
    """The launch in `mxpreflight exec -- LAUNCH`."""
    words = python_target(argv[1:])[1] if is_python(argv[0]) else argv
    is_hook = len(words) > 2 and base_name(words[0]) == "mxpreflight" and words[1] == "exec" and "--" in words
    return words[words.index("--") + 1 :] if is_hook else ()


def _take_options(name: str, words: list[str], process: Process) -> Options | None:
    """Remove the leading options from `words`, as getopt_long would. None if one is not known."""
    known: dict[str, tuple[str, str]] = {}
    for entry in WRAPPERS[name].options.split():
        spellings = entry.rstrip("=?").split("/")
        known |= dict.fromkeys(spellings, (spellings[-1], entry[-1]))
    options: Options = []
    splits = 0
    while words and words[0].startswith("-") and words[0] != "-":
        word = words.pop(0)
        if word == "--":
            break
        if word.startswith("--"):
            key, attached, value = word[2:].partition("=")
            longer = [spelling for spelling in known if spelling.startswith(key)]
            if key not in known and len(longer) == 1 and not name.startswith("nsys"):
                key = longer[0]
        else:
            key, attached, value = word[1], word[2:], word[2:]
        if key not in known and not name.startswith("nsys"):
            return None
        option, takes = known.get(key, (key, "="))  # nsys has hundreds of options, and they take a value
        if name.startswith("nsys") and not attached and words and words[0].startswith("-"):
            takes = "?"
        if takes == "=" and not attached:
            value = words.pop(0) if words else ""
        elif takes not in "=?" and attached and not word.startswith("--"):
            words.insert(0, f"-{value}")
        if option == "split-string":
            if (splits := splits + 1) > MAX_WRAPPERS:
                return None
            words[:0] = _split_string(value, process)
        options.append((option, value))
    return options


def _apply(trail: Trail, name: str, options: Options, words: list[str], process: Process) -> Process:
    env = dict(process.env)
    given = dict(options)
    if name == "env":
        return _env(trail, options, words, process)
    if name == "exec" and "c" in given:
        env.clear()
    elif name == "prlimit":
        for option, value in options:
            if option in process.limits and value:
                process = _prlimit(trail, option, value.removeprefix("="), process)
    elif name.startswith("nsys"):
        if given.get("inherit-environment", "true") != "true":
            trail.doubt(say("`nsys` may not pass the environment on"), "environment")
        for option, value in options:
            if option == "env-var":
                env |= dict(pair.split("=", 1) for pair in value.split(",") if "=" in pair)
    elif name.endswith(" run"):
        trail.run_unread(say("the command runs under `{name}`", name=name))
        cwd = COMPUTED if given.keys() & {"cwd", "directory"} else process.cwd
        process = process._replace(sourced=process.sourced or trail.wary, activated=True, cwd=cwd)
    return process._replace(env=env)


def _env(trail: Trail, options: Options, words: list[str], process: Process) -> Process:
    given = dict(options)
    if words[:1] == ["-"]:
        given["ignore-environment"] = words.pop(0)
    unset = {value for option, value in options if option == "unset"}
    env = {} if "ignore-environment" in given else {k: v for k, v in process.env.items() if k not in unset}
    names = list(unset)
    while words and ("=" in words[0] or (isinstance(words[0], Loose) and words[0] == COMPUTED)):
        name, _, value = words.pop(0).partition("=")
        names.append(name)
        if COMPUTED not in name:
            env[name] = value
    if any(COMPUTED in name for name in names):
        trail.doubt(say("`env` is given variables that only the shell can compute"), "environment")
        process = process._replace(sourced=True)
    if "chdir" in given:
        folder = os.path.join(process.cwd, given["chdir"])
        if trail.kind(folder) not in ("folder", "unknown"):
            trail.stop(Trouble("no-folder", program="env", folder=shown(folder)))
            folder = COMPUTED
        process = process._replace(cwd=folder if ".." in folder else os.path.normpath(folder))
    return process._replace(env=env)


def _split_string(text: str, process: Process) -> list[str]:
    """The words of `env -S`, which knows quotes, comments and ${NAME} but is no shell."""
    if "\\" in text or COMPUTED in text:
        raise Unreadable(say("`env -S` is given escapes or computed text"))

    def unquote(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1]
        return re.sub(r"\$\{(\w+)\}", lambda name: process.env.get(name[1], ""), match[2] or match[3] or "")

    piece = r"""'([^']*)'|"([^"]*)"|([^\s'"]+)"""
    words = []
    for match in re.finditer(rf"""(?:{piece})+|['"]""", text):
        if match[0].startswith("#"):
            break
        if match[0] in "'\"":
            raise Unreadable(say("`env -S` is given an unclosed quote"))
        word = re.sub(piece, unquote, match[0])
        if word or re.search("['\"]", match[0]) or process.env.keys() & set(re.findall(r"\w+", match[0])):
            words.append(word)
    return words


def _prlimit(trail: Trail, name: str, text: str, process: Process) -> Process:
    old = process.limits[name]
    parts = text.split(":") if ":" in text else [text, text]
    if len(parts) != 2 or not all(re.fullmatch(r"[0-9]{0,18}|unlimited|-1", part) for part in parts):
        trail.doubt(say("`prlimit` sets {name} to a value that is not known here", name=name), "environment")
        return process._replace(limits={**process.limits, name: (UNLIMITED, UNLIMITED)})
    soft, hard = (
        before if not part else int(part) if part.isdecimal() else UNLIMITED
        for part, before in zip(parts, old, strict=True)
    )
    if may_set_limit(trail.host, name, old[1], soft, hard) is False:
        trail.refuse_limit("prlimit", name, soft, hard, old[1])
        return process
    return process._replace(limits={**process.limits, name: (soft, hard)})
