"""The commands and their options, from the command line and from MXPREFLIGHT_* variables."""

import argparse
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn

from mxpreflight import __version__
from mxpreflight.cli import language
from mxpreflight.errors import UsageError
from mxpreflight.messages import ENGLISH, LANGUAGES, say
from mxpreflight.records import NamedTuple
from mxpreflight.reports import FORMATS
from mxpreflight.reports.report import FAIL_ON
from mxpreflight.request import Depth, Request
from mxpreflight.text import parse_size

MODULES = ("nixl", "lmcache", "lmcache-p2p", "mooncake")
SECONDS = {"read": 15, "probe": 15, "deep": 600}
LEAST_INTERVAL = 0.2
SWITCH_WORDS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def _one_of(choices: Sequence[str]) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text.lower() not in choices:
            raise ValueError(say("{text!r} is not one of {choices:join , }", text=text, choices=choices))
        return text.lower()

    return convert


def _language(text: str) -> str:
    return language.of_name(text) or _one_of(LANGUAGES)(text)


def _seconds(text: str) -> float:
    if not re.fullmatch(r"\d{1,6}(\.\d+)?s?|\.\d+", text, re.ASCII):
        raise ValueError(say("{text!r} is not a number of seconds", text=text))
    return float(text.removesuffix("s"))


def _timeout(text: str) -> float:
    if not _seconds(text):
        raise ValueError(say("0 leaves no time to check anything"))
    return _seconds(text)


def _count(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,5}", text, re.ASCII):
        raise ValueError(say("{text!r} is not a whole number from 1 to 999999", text=text))
    return int(text)


def _pid(text: str) -> int:
    if not re.fullmatch(r"[1-9]\d{0,8}", text, re.ASCII):
        raise ValueError(say("{text!r} is not a process id", text=text))
    return int(text)


def _interval(text: str) -> float:
    if _seconds(text) < LEAST_INTERVAL:
        raise ValueError(say("the kernel's counters need {least:g} s or more to show progress", least=LEAST_INTERVAL))
    return _seconds(text)


def _length(text: str) -> int:
    """With vLLM's suffixes: k is 1000, and K is 1024."""
    match = re.fullmatch(r"([1-9]\d{0,7})([kKmM]?)", text, re.ASCII)
    if not match:
        raise ValueError(say("{text!r} is not a number of tokens such as 32768 or 32K", text=text))
    return int(match[1]) * {"": 1, "k": 1000, "K": 1 << 10, "m": 1000_000, "M": 1 << 20}[match[2]]


def _address(text: str) -> str:
    import ipaddress

    try:
        return str(ipaddress.ip_address(text))
    except ValueError:
        raise ValueError(say("{text!r} is not an IPv4 or IPv6 address", text=text)) from None


def _requirement(text: str) -> str:
    if re.fullmatch(r"module:[^\W\d]\w*(\.\w+)*", text, re.IGNORECASE):
        return "module:" + text.partition(":")[2]
    plain = text.lower().replace(" ", "")
    if plain not in MODULES and not re.fullmatch(r"(rdma|gpus)(=[1-9]\d{0,4})?", plain, re.ASCII):
        choices = ("rdma", "rdma=N", "gpus=N", *MODULES, "module:NAME")
        raise ValueError(say("{text!r} is not one of {choices:join , }", text=text, choices=choices))
    return plain


class Option(NamedTuple):
    help: str
    value: str | None = None  # None for a switch
    convert: Callable[[str], Any] = str
    repeats: bool = False
    default: Any = None
    aliases: tuple[str, ...] = ()


OPTIONS = {
    "format": Option(say("what is printed (default table)"), "|".join(FORMATS), _one_of(FORMATS), default="table"),
    "output": Option(say("also write the report there, atomically; JSON unless named"), "[FORMAT:]FILE", repeats=True),
    "lang": Option(
        say("the language of the messages (default: the locale's, but English in JSON and Prometheus)"),
        "|".join(LANGUAGES),
        _language,
    ),
    "verbose": Option(say("show every finding in the table")),
    "require": Option(
        say("make an absence a failure: {choices:join , }", choices=("rdma[=N]", "gpus=N", *MODULES, "module:NAME")),
        "WHAT",
        _requirement,
        True,
    ),
    "pinned": Option(say("host memory that must be pinnable beyond the launch's, such as 200GiB"), "SIZE", parse_size),
    "only": Option(say("run only this area, check or rule"), "ID[:SUBJECT]", str.lower, repeats=True),
    "ignore": Option(
        say("leave out this area, check or rule, or one subject of it"), "ID[:SUBJECT]", str.lower, repeats=True
    ),
    "fail-on": Option(say("what makes a no-go (default fail)"), "|".join(FAIL_ON), _one_of([*FAIL_ON]), default="fail"),
    "wait": Option(say("on a no-go, check again until it clears or this time is up"), "SECONDS", _seconds, default=0),
    "follow": Option(say("also check each server that the command starts, at the moment that it starts")),
    "no-probes": Option(say("only read files and ask the vendor's inventory")),
    "deep": Option(say("also create GPU contexts, pin at full size, import modules and move data")),
    "timeout": Option(say("the deadline for the whole run (default 15, or 600 with --deep)"), "SECONDS", _timeout),
    "python": Option(say("the interpreter whose packages count (default: the launch's, else python3)"), "PATH"),
    "plugins": Option(say("a folder with more checks (.py) and table rows (.yaml)"), "DIR", repeats=True),
    "snapshot": Option(say("judge a recorded machine instead of this one"), "FILE"),
    "anonymize": Option(say("replace host names, addresses, user names and serial numbers")),
    "nodes": Option(say("the nodes to check over SSH, such as 'gpu[01-32]'"), "SET"),
    "ray": Option(say("check every node of the running Ray cluster")),
    "container": Option(say("check inside this container on each node"), "NAME"),
    "remote-command": Option(say("how to start mxpreflight on a node (default mxpreflight)"), "COMMAND"),
    "reports": Option(say("keep each node's report in this folder"), "DIR"),
    "engine": Option(say("the engine to plan for, vllm or sglang (default: the one installed)"), "NAME", str.lower),
    "length": Option(
        say("the tokens of one request, such as 32K (default: the most that fits)"),
        "TOKENS",
        _length,
        aliases=("--max-model-len", "--context-length"),
    ),
    "requests": Option(
        say("the requests of that length to hold at once (default 1)"),
        "N",
        _count,
        default=1,
        aliases=("--concurrency", "--max-num-seqs", "--max-running-requests"),
    ),
    "nnodes": Option(say("the nodes like this one that may be used (default 1)"), "N", _count, aliases=("--nodes",)),
    "peer": Option(say("the address of another node, in the order of their ranks"), "ADDRESS", _address, repeats=True),
    "pid": Option(say("the server, or any process of it (default: every server that is seen)"), "PID", _pid),
    "interval": Option(
        say("the time between the samples (default 2); from 60 on, a stall fails"), "SECONDS", _interval
    ),
    "record": Option(say("also write a snapshot there, for `inspect --snapshot` elsewhere"), "FILE"),
}
REPORTING = ("format", "output", "lang", "verbose", "only", "ignore", "fail-on")
JUDGING = ("require", "pinned", "no-probes", "deep", "timeout", "python", "plugins")


class Command(NamedTuple):
    module: str
    job: str
    options: tuple[str, ...]
    operands: str = "-- LAUNCH..."


COMMANDS = {
    "check": Command(
        "check",
        say("Report on this container, and on the launch if one is given"),
        (*REPORTING, *JUDGING, "wait", "snapshot", "anonymize"),
    ),
    "exec": Command(
        "hook", say("Check, report on stderr, then become the launch"), (*REPORTING, *JUDGING, "wait", "follow")
    ),
    "explain": Command(
        "explain", say("Name the causes in a server or kernel log"), (*REPORTING, "plugins", "anonymize"), "LOG..."
    ),
    "inspect": Command(
        "inspect",
        say("Say whether a running server is working or stuck, and where"),
        ("pid", "interval", *REPORTING, "no-probes", "timeout", "python", "plugins", "record", "snapshot", "anonymize"),
        "",
    ),
    "plan": Command(
        "plan",
        say("Give launches of a model that will work on this machine"),
        (
            *("engine", "length", "requests", "nnodes", "peer", "format", "output", "verbose", "ignore", "fail-on"),
            *("lang", "require", "no-probes", "timeout", "python", "plugins", "snapshot", "anonymize"),
        ),
        "MODEL",
    ),
    "snapshot": Command(
        "snapshot",
        say("Record what the checks read, for `check --snapshot` elsewhere"),
        ("output", "lang", "only", "ignore", *JUDGING, "anonymize"),
    ),
    "compare": Command("compare", say("Find the nodes whose reports differ from the others'"), REPORTING, "REPORT..."),
    "fleet": Command(
        "fleet",
        say("Check many nodes, then compare them"),
        ("nodes", "ray", "container", "remote-command", "reports", *REPORTING, *JUDGING, "wait"),
    ),
    "list": Command("catalogue", say("List the checks, or explain one"), ("format", "lang", "plugins"), "ID"),
}


class Options(argparse.Namespace):
    """Every option as an attribute, with `command`, and `operands`: the launch, or the files, or the id."""

    foreign = True  # whether plugins' code is run
    followed = False  # the launch is a process that has started under --follow, and waits for the verdict

    def language_of(self, format: str) -> str:
        """What programs read does not change with the locale."""
        return str(self.lang or (ENGLISH if format in ("json", "prometheus") else self.locale))

    @property
    def may_read_input(self) -> bool:
        """Whether the launch may take its file from standard input, as `kubectl apply -f -` does."""
        return any(re.fullmatch(r"(-f=?|--file=|--filename=)?-", word) for word in self.operands)

    @property
    def depth(self) -> Depth:
        return "deep" if self.deep else "read" if self.no_probes else "probe"

    @property
    def seconds(self) -> float:
        return float(self.timeout or SECONDS[self.depth])

    @property
    def patience(self) -> float:
        """A longer --timeout stretches each probe's own deadline with it."""
        return max(1.0, self.seconds / SECONDS[self.depth])

    @property
    def unstoppable(self) -> bool:
        """Whether this is a launch that not even a wrong setting of ours may stop."""
        return bool(self.command == "exec" and self.operands and self.fail_on == "never")

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The format and the path of each --output."""
        found = []
        for target in self.output:
            format, colon, path = target.partition(":")
            found.append((format.lower(), path) if colon and format.lower() in FORMATS else ("json", target))
        return found

    @property
    def request(self) -> Request:
        counts = {"gpus": 0, "rdma": 0}
        for name, _, count in (item.partition("=") for item in self.require):
            if name in counts:
                counts[name] = max(counts[name], int(count or 1))
        modules = tuple(dict.fromkeys(item for item in self.require if item.partition("=")[0] not in counts))
        return Request(self.depth, counts["gpus"], counts["rdma"], modules, self.pinned or 0, self.python)

    @property
    def asked(self) -> tuple[str, ...]:
        """The areas and checks whose findings answer --require, --pinned and --only."""
        request = self.request
        ids = ["gpu.required"] if request.gpus else []
        ids += ["rdma"] if request.rdma_ports else []
        ids += ["memory.pinned", "memory.lock", "memory.pinning"] if request.pinned else []
        ids += ["modules.import", "modules.load"] if request.modules else []
        ids += [f"modules.{name}" for name in request.modules]
        for name in self.only:
            parts = name.partition(":")[0].strip().split(".")
            ids += [parts[0], ".".join(parts[:2])]
        return tuple(ids)


def _formatter(prog: str) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(prog, width=80)  # or argparse would import shutil to ask the terminal


class _Parser(argparse.ArgumentParser):
    """It only sorts the words. Help and errors are ours, so that they follow the language."""

    def __init__(self, name: str, language: str) -> None:
        # A prefix that is unique today would break when an option is added.
        program = f"mxpreflight {name}"  # verbatim
        super().__init__(program, allow_abbrev=False, exit_on_error=False, formatter_class=_formatter)
        self.name, self.language = name, language
        self.add_argument("--version", action="version", version=f"mxpreflight {__version__}")  # verbatim
        for key in COMMANDS[name].options:
            if OPTIONS[key].value:
                self.add_argument(*_flags(key), dest=key, action="append")
            else:
                self.add_argument(*_flags(key), dest=key, action="append_const", const="1")

    def sort(self, words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        try:
            return self.parse_known_args(words)
        except argparse.ArgumentError as error:
            flags = error.argument_name or ""
        if any(OPTIONS[key].value and flags == "/".join(_flags(key)) for key in COMMANDS[self.name].options):
            raise UsageError(say("{option} needs a value", option=flags))
        raise UsageError(say("{option} takes no value", option=flags))

    def error(self, message: str) -> NoReturn:
        raise UsageError(message)

    def format_help(self) -> str:
        from mxpreflight.cli import help

        command = COMMANDS[self.name]
        operands = command.operands if command.operands in ("MODEL", "") else f"[{command.operands}]"
        options = {"-h, --help": say("show this help and exit"), "--version": say("show the version and exit")}
        for key in command.options:
            options[f"{', '.join(_flags(key))} {OPTIONS[key].value or ''}".rstrip()] = OPTIONS[key].help
        jobs = {name: each.job for name, each in COMMANDS.items()}
        return help.text(f"{self.prog} [OPTIONS] {operands}", command.job, options, jobs, self.language)


def _flags(key: str) -> tuple[str, ...]:
    return ("-v", "--verbose") if key == "verbose" else (f"--{key}", *OPTIONS[key].aliases)


def _converted(option: Option, texts: Sequence[str], origin: str) -> Any:
    try:
        if option.repeats:
            return [option.convert(text.strip()) for text in texts if text.strip()]
        if not texts:
            return option.default
        text = texts[-1].strip()
        return option.convert(text) if option.value else SWITCH_WORDS[_one_of([*SWITCH_WORDS])(text)]
    except ValueError as error:
        raise UsageError(say("{topic}: {text}", topic=origin, text=error)) from None


def _misplaced(word: str, command: str) -> str | None:
    """Only the word's start is quoted. The rest may be a launch, with its secrets."""
    start = re.split(r"[\s=]", word.strip(), maxsplit=1)[0]
    if word.startswith("-") and word != "-":
        return say("{word} is not an option of `{name}`; see `mxpreflight {name} --help`", word=start, name=command)
    if not COMMANDS[command].operands.startswith("--"):
        return None
    hint = say("the command comes before its options") if word in COMMANDS else say("put `--` before a launch")
    return say("{word!r} is neither a command nor an option here; {hint}", word=start, hint=hint)


def parse(argv: Sequence[str], env: Mapping[str, str]) -> Options:
    split = argv.index("--") if "--" in argv else len(argv)
    ours, launch = list(argv[:split]), list(argv[split + 1 :])
    name = ours.pop(0) if ours and ours[0] in COMMANDS else "check"
    command = COMMANDS[name]
    given, rest = _Parser(name, language.of_command_line(argv, env)).sort(ours)
    for word in rest:
        if message := _misplaced(word, name):
            raise UsageError(message)

    options = Options(command=name, operands=rest + launch, locale=language.of_locale(env))
    for key, option in OPTIONS.items():
        texts, origin = getattr(given, key, None) or [], f"--{key}"
        variable = f"MXPREFLIGHT_{key.upper().replace('-', '_')}"
        # A depth on the command line replaces the environment's, as any option replaces its variable.
        overridden = key in ("deep", "no-probes") and any(getattr(given, k, None) for k in ("deep", "no-probes"))
        overridden |= (name, key) == ("snapshot", "output")  # that variable is for the hook's report
        if not texts and not overridden and key in command.options and env.get(variable, "").strip():
            texts, origin = [env[variable]], variable
        if option.repeats and (origin == variable or key not in ("output", "plugins")):  # a path may hold a comma
            texts = [part for text in texts for part in text.split(",")]
        setattr(options, key.replace("-", "_"), _converted(option, texts, origin))
    if options.deep and options.no_probes:
        raise UsageError(say("--deep and --no-probes exclude each other"))
    return options


def launch_that_nothing_stops(argv: Sequence[str], env: Mapping[str, str]) -> Sequence[str]:
    """The launch of `exec --fail-on never`, from a command line that may be wrong in any other way."""
    split = argv.index("--") if "--" in argv else len(argv)
    given = re.findall(r"(?:^|\0)--fail-on[=\0]([^\0]*)", "\0".join(argv[:split]))
    fail_on = given[-1] if given else env.get("MXPREFLIGHT_FAIL_ON", "")
    return argv[split + 1 :] if "exec" in argv[:split] and fail_on.strip().lower() == "never" else ()
