"""What a command that runs before the server may change."""

import contextlib
import os
import re
from collections.abc import Iterable, Sequence

from mxpreflight.errors import Unknown
from mxpreflight.invocation.process import Trail, base_name, shown
from mxpreflight.invocation.resolved import COMPUTED, Aspect
from mxpreflight.invocation.routers import router_in
from mxpreflight.invocation.servers import is_python, python_target
from mxpreflight.messages import say

HARMLESS = (  # verbatim
    ": [ [[ test true false echo printf sleep wait ls cat head tail grep egrep fgrep cut tr wc sort uniq seq awk jq "
    "date pwd id whoami hostname uname env printenv which type hash basename dirname readlink realpath stat df du "
    "free nproc lscpu lspci lsmod ps pgrep pidof ss netstat getent nslookup dig ping nc expr bc umask jobs disown "
    "trap sync clear numactl mxpreflight mx-smi nvidia-smi npu-smi ibstat ibv_devices ibv_devinfo ibdev2netdev "
    "show_gids getopt paste rev tput md5sum sha256sum lsof nvcc mkdir mktemp touch tee sed xargs ip ifconfig"
)
INSTALLERS = "pip uv conda mamba micromamba apt apt-get dpkg yum dnf rpm apk zypper poetry ldconfig"  # verbatim
KILLERS = "kill pkill killall fuser"  # verbatim
WRITERS = (  # verbatim
    "cp mv ln rm rmdir mount umount curl wget aria2c rsync scp tar unzip gunzip git hf huggingface-cli modelscope "
    "aws s3cmd s5cmd gsutil ossutil rclone dd chmod chown install patch"
)
WATCHERS: dict[str, Aspect] = {
    **dict.fromkeys(("ls", "stat"), "files"),
    **dict.fromkeys(("ps", "pgrep", "pidof", "ss", "netstat", "mx-smi", "nvidia-smi", "npu-smi"), "processes"),
}
EVERYTHING: tuple[Aspect, ...] = ("packages", "files", "processes")


# The checks read these as written. Not so a model's own files, which have readers of their own.
CONFIGS = r"(?!(generation_|adapter_|preprocessor_)?config\.json|tokenizer|.*index\.json).*\.(ya?ml|json|sh|env)"


def is_known(program: str) -> bool:
    return program in f"{HARMLESS} {INSTALLERS} {KILLERS} {WRITERS} ray".split() or is_python(program)


def record(trail: Trail, argv: Sequence[str], cwd: str) -> bool:
    """Raise the doubts that running this first would. Returns whether it is plainly harmless."""
    if router_in(argv):
        return False  # it changes nothing, but is a step to be judged
    if is_python(argv[0]):
        kind, target = python_target(argv[1:])
        if kind == "module" and list(target[:1]) == ["pip"]:
            argv = target
    program, words = base_name(argv[0]), argv[1:]
    operands = [word for word in words if not word.startswith("-")]
    if _only_asks(program, words):
        return True
    if program == "chmod":
        trail.changed_modes |= set(map(base_name, operands))
    if program == "mkdir":
        trail.folders |= {os.path.normpath(os.path.join(cwd, path)) for path in operands}
    if program in ("mkdir", "mktemp", "touch"):
        trail.made |= {name for path in operands or [COMPUTED] for name in path.split("/")}
    elif program == "tee":
        text = COMPUTED if trail.stdin is None else trail.stdin
        for path in operands:
            written(trail, os.path.join(cwd, path), text, appends=bool({"-a", "--append"} & set(words)))
    elif program in ("rm", "rmdir", "mv", "umount"):
        trail.touched += [os.path.normpath(os.path.join(cwd, path)) for path in operands]
    elif trail.waiting and program in WATCHERS:
        trail.doubt(say("the command waits on `{program}` first", program=program), WATCHERS[program])
    aspects = _aspects(re.sub(r"^pip[\d.]+$", "pip", program), words, operands)
    trail.works |= program == "ray" and "start" in words
    if "files" in aspects and program != "chmod":
        named = {base_name(word.rpartition("=")[2]) for word in words}
        trail.changed |= named
        trail.written |= {path: COMPUTED for path in trail.written if base_name(path) in named}
    if program == "wait" or aspects == ("processes",) or set(KILLERS.split()) & set(words):
        trail.running = frozenset()
    name = f"`{shown(program)}`" if re.fullmatch(r"[\w.+-]+", program) else say("another program")
    trail.doubt(say("the command runs {name} first", name=name), *aspects)
    if aspects == EVERYTHING and trail.running:
        trail.may_stop = say("the command runs {name} between the servers, which may stop one", name=name)
    return not aspects


def _only_asks(program: str, words: Sequence[str]) -> bool:
    """`kill -0`, or `curl` without a file to write: how scripts wait for a server."""
    if program == "curl":
        saves = any(re.match(r"-(?!X)[a-zA-Z#]*[oO]|--output|--remote-name", word) for word in words)  # not -XPOST
        return "/dev/null" in words or not saves
    return program == "kill" and "-0" in words


def _aspects(program: str, words: Sequence[str], operands: Sequence[str]) -> tuple[Aspect, ...]:
    action = operands[0] if operands else ""
    if not program.strip() or program.startswith("-"):
        return ()  # what a broken line continuation leaves behind, which is not found
    if program == "ray":
        return () if action in ("start", "status") else ("processes",) if action == "stop" else EVERYTHING
    if program == "sed" and any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in words):
        return ("files", "packages")  # the usual way to patch an installed engine
    if program == "xargs" and operands:
        return EVERYTHING
    if (program == "ip" and {"add", "set", "del", "replace"} & set(words)) or (program == "ifconfig" and words[1:]):
        return ("environment",)  # on which the checks of interfaces rest
    if program in ("env", "numactl") and operands:
        return EVERYTHING  # a wrapper that we could not see through
    if program.endswith("-smi") and any(word in ("-r", "set") or "reset" in word for word in words):
        return ("processes",)
    if program in HARMLESS.split():
        return ()
    if program in INSTALLERS.split():
        return () if action in ("list", "show", "freeze", "info") else EVERYTHING if action == "run" else ("packages",)
    if program in KILLERS.split():
        return ("processes",)
    if program in WRITERS.split():
        return ("files", "packages") if any("-packages" in word for word in words) else ("files",)
    return EVERYTHING


def names_a_new_folder(trail: Trail, words: Iterable[str], cwd: str) -> bool:
    """Whether one of the words is a folder that only an earlier `mkdir` makes, or a file in one."""
    for word in words if trail.folders else ():
        path = os.path.normpath(os.path.join(cwd, word.partition("=")[2] if word.startswith("-") else word))
        for folder in (path, os.path.dirname(path)):
            if COMPUTED not in folder and any(f"{made}/".startswith(f"{folder}/") for made in trail.folders):
                with contextlib.suppress(OSError, Unknown):
                    if trail.host.kind(folder) is None:
                        return True
    return False


def written(trail: Trail, path: str, text: str, *, appends: bool = False) -> None:
    """Output goes to this file, which the server may then read, unless it is a log."""
    name = base_name(path).lower()
    if re.match(r"/dev/(null|std|tty|fd/|tcp/|udp/)|/proc/\w+/fd/", path):
        return
    is_log = re.search(r"\.(log|out|err|pid)($|[._\0-])|^logs?($|[._\0-])|[._-]log$", name) or "/var/log/" in path
    path = os.path.normpath(path)
    if appends:
        text = trail.written.get(path, "" if trail.kind(path) is None else COMPUTED) + text
    if COMPUTED not in path:
        trail.written[path] = COMPUTED if trail.undecided or is_log else text
    else:
        trail.made.add(base_name(path))
    is_read = re.fullmatch(CONFIGS, name) and trail.written.get(path, COMPUTED).rstrip("\n") != COMPUTED
    if not (is_log or is_read):
        file = say("a file") if COMPUTED in name else f"`{shown(name)}`"
        trail.doubt(say("the command writes {file} first", file=file), "files")
