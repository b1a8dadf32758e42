"""The programs whose answer we have without running them. Each raises ValueError where we do not."""

import getopt
import os
import re
from collections.abc import Callable, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.host import files, network, scripts
from mxpreflight.invocation import script_files, servers
from mxpreflight.invocation.process import Trail, base_name
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.invocation.shell import arithmetic, filters
from mxpreflight.invocation.shell.filters import options_of
from mxpreflight.invocation.shell.state import State

MOST_NUMBERS = 1024
IFF_UP = 1


def answer(trail: Trail, argv: Sequence[str], state: State) -> tuple[str, bool | None]:
    """What a program prints, and whether it succeeds."""
    name, words = base_name(argv[0]), list(argv[1:])
    try:
        if any(COMPUTED in word for word in words):
            return COMPUTED, None
        if name == "cat":
            return _cat(trail, words, state), True
        if name == "tee":
            return _cat(trail, [], state), None
        if name in filters.FILTERS:
            text = state.stdin
            if name != "tr" and name != "wc" and text is None and len(words) > 1 and state.out is not None:
                text = script_files.read(trail, os.path.join(state.cwd, words.pop()), scripts.script_input)
            return filters.filtered(name, words, text)
        if name in QUERIES:
            line = QUERIES[name](trail, words, state)
            return line + "\n" if line else "", name != "expr" or line != "0"
    except (ValueError, OSError, Unknown):
        if name == "which" and len(words) == 1 and servers.is_engine_or_python(words[0]):
            # An environment that was activated may have its own, but does not take this one away.
            found = script_files.on_path(trail, words[0], state.process(trail), executable=True)
            return f"{COMPUTED}/{words[0]}\n", True if found and found != COMPUTED else None
    return COMPUTED, None


def about_the_cards(trail: Trail, argv: Sequence[str], state: State) -> str | None:
    """What a vendor's tool or torch says of the cards, where something takes that in."""
    name, is_tool = argv[0], argv[0].endswith("-smi")
    counts = servers.is_python(name) and "device_count" in argv[-1] and not state.sourced
    if not (trail.cards and (is_tool or counts)) or state.out is None or trail.waiting or COMPUTED in "".join(argv):
        return None
    process = state.process(trail)
    path = script_files.on_path(trail, name, process, executable=True) if is_tool else name
    if path is None or path == COMPUTED:
        return None
    try:
        return trail.cards([path, *argv[1:]], process.env)
    except ValueError:
        return None


def _cat(trail: Trail, words: Sequence[str], state: State) -> str:
    if state.out is None:
        raise ValueError(words)  # nothing takes the text in, so the file is left unread
    paths = [os.path.join(state.cwd, word) for word in words]
    texts = [script_files.read(trail, path, scripts.script_input) for path in paths] or [state.stdin]
    if None in texts:
        raise ValueError(words)
    return "".join(filter(None, texts))


def _dirname(trail: Trail, words: Sequence[str], state: State) -> str:
    _, (path,) = options_of(words, "", 1)
    return os.path.dirname(path.rstrip("/")).rstrip("/") or ("/" if path.startswith("/") else ".")


def _basename(trail: Trail, words: Sequence[str], state: State) -> str:
    _, (path, *suffix) = options_of(words, "", 2)
    name = base_name(path.rstrip("/")) or path[:1]
    return name.removesuffix("".join(suffix)) or name


def _realpath(trail: Trail, words: Sequence[str], state: State) -> str:
    _, (path,) = options_of(words, "em", 1)
    path = os.path.join(state.cwd, path)
    if trail.kind(path) in (None, "unknown"):
        raise ValueError(path)
    return trail.host.ask(files.real_path, path)


def _readlink(trail: Trail, words: Sequence[str], state: State) -> str:
    options, operands = options_of(words, "fem", 1)
    if not options:
        raise ValueError(words)
    return _realpath(trail, ["--", *operands], state)


def _pwd(trail: Trail, words: Sequence[str], state: State) -> str:
    return _realpath(trail, ["."], state) if "-P" in words else state.cwd


def _seq(trail: Trail, words: Sequence[str], state: State) -> str:
    options, operands = options_of(words, "s:", 3)
    *before, last = map(int, operands)
    first, step = [*before, 1, 1][:2]
    if abs(last - first) > MOST_NUMBERS:
        raise ValueError(words)
    return options.get("-s", "\n").join(map(str, range(first, last + (1 if step > 0 else -1), step)))


def _expr(trail: Trail, words: Sequence[str], state: State) -> str:
    text = " ".join(words)
    if not re.fullmatch(r"(0|[1-9][0-9]{0,8})( [-+*/%] (0|[1-9][0-9]{0,8})){1,2}", text):
        raise ValueError(text)
    value, _ = arithmetic.evaluate(text, state)
    if value is None:
        raise ValueError(text)
    return str(value)


def _nproc(trail: Trail, words: Sequence[str], state: State) -> str:
    if words or state.value("OMP_NUM_THREADS") or state.value("OMP_THREAD_LIMIT"):
        raise ValueError(words)
    return str(trail.host.ask(scripts.usable_processors))


def _hostname(trail: Trail, words: Sequence[str], state: State) -> str:
    name = trail.identity()["hostname"]
    if list(words) in ([], ["-s"]):
        return name.partition(".")[0] if words else name
    if list(words) not in (["-I"], ["--all-ip-addresses"]) or trail.waiting:
        raise ValueError(words)
    addresses = []
    for interface in trail.host.ask(network.interfaces):
        # It lists an interface that is up though it has no carrier, as docker0 often is.
        flags = "1" if interface["up"] else trail.host.value(f"/sys/class/net/{interface['name']}/flags")
        if interface["name"] != "lo" and int(flags or "0", 16) & IFF_UP:
            addresses += [each for each in interface["addresses"] if not each.startswith("fe80:")]
    return "".join(f"{address} " for address in sorted(addresses, key=lambda address: ":" in address))


def _uname(trail: Trail, words: Sequence[str], state: State) -> str:
    own = trail.identity()
    (option,) = options_of(words or ["-s"], "smrn")[0]
    return {"-s": "Linux", "-m": own["machine"], "-r": own["kernel"], "-n": own["hostname"]}[option]


def _id(trail: Trail, words: Sequence[str], state: State) -> str:
    (_,) = options_of(words, "u")[0]
    return trail.identity()["uid"]


def _which(trail: Trail, words: Sequence[str], state: State) -> str:
    """Only a program that is found: one that is not may be a built-in, or be installed first."""
    _, (name,) = options_of(words, "", 1)
    path = script_files.on_path(trail, name, state.process(trail), executable=True)
    if path is None or path == COMPUTED or state.sourced or state.activated or state.login:
        raise ValueError(name)
    return path


def _getopt(trail: Trail, words: Sequence[str], state: State) -> str:
    """The one of util-linux, whose output is given to `eval set --`."""
    try:
        own, given = getopt.getopt(list(words), "o:l:n:", ["options=", "longoptions=", "name="])
        short = next(value for option, value in own if option in ("-o", "--options"))
        long = ",".join(value for option, value in own if option in ("-l", "--longoptions")).replace(":", "=")
        if "::" in short or "==" in long:
            raise ValueError(words)
        pairs, operands = getopt.gnu_getopt(given, short, long.split(","))
    except (getopt.GetoptError, StopIteration):
        raise ValueError(words) from None

    def quoted(word: str) -> str:
        return " '" + word.replace("'", "'\\''") + "'"

    valued = {f"--{name[:-1]}" for name in long.split(",") if name.endswith("=")}
    valued |= {f"-{letter}" for letter in re.findall("(.):", short)}
    options = "".join(f" {option}{quoted(value) if option in valued else ''}" for option, value in pairs)
    return f"{options} --{''.join(map(quoted, operands))}"


QUERIES: dict[str, Callable[[Trail, Sequence[str], State], str]] = {
    "dirname": _dirname,
    "basename": _basename,
    "realpath": _realpath,
    "readlink": _readlink,
    "pwd": _pwd,
    "seq": _seq,
    "expr": _expr,
    "nproc": _nproc,
    "hostname": _hostname,
    "uname": _uname,
    "id": _id,
    "which": _which,
    "getopt": _getopt,
}
