"""The ways to spell a server."""

import re
from collections.abc import Iterable, Sequence

from mxpreflight.invocation import engines
from mxpreflight.invocation.process import Loose, Server, base_name
from mxpreflight.invocation.resolved import COMPUTED
from mxpreflight.messages import say

# Flags that take no value, so that a computed word after one stands for further flags.
SWITCHES = ("--enable-", "--disable-", "--no-", "--skip-", "--trust-remote-code", "--enforce-eager", "--headless")

# Servers that are named and not examined, by how their commands begin once `python -m` is taken away.
OTHERS = {  # verbatim
    "LMDeploy": r"lmdeploy serve (api_server|proxy)",
    "TensorRT-LLM": r"trtllm-serve|dynamo\.trtllm",
    "Text Generation Inference": r"text-generation-launcher",
    "Text Embeddings Inference": r"text-embeddings-router",
    "MindIE": r"mindieservice_daemon|mindie_llm_server",
    "llama.cpp": r"llama-server|llama_cpp\.server",
    "Ollama": r"ollama serve",
    "Xinference": r"xinference-(local|worker|supervisor)",
    "Ray Serve": r"serve (run|deploy)",
    "Triton Inference Server": r"tritonserver",
    "LightLLM": r"lightllm\.server\.api_server",
    "FastDeploy": r"fastdeploy serve|fastdeploy\.entrypoints\.openai\.api_server",
    "FastChat": r"fastchat\.serve\.\w+_worker",
    "GPUStack": r"gpustack start",
    say("vLLM's demonstration server"): r"vllm\.entrypoints\.api_server",
    say("SGLang behind its gateway's own command"): r"(smg|amg|sglang-router) server",
}


def is_python(program: str) -> bool:
    return re.fullmatch(r"python(3(\.\d+t?)?)?", base_name(program)) is not None


def python_target(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """What follows the interpreter's options: `module`, `script` or `other`, and the words from its name on."""
    index = 0
    while index < len(words) and words[index].startswith("-"):
        word = words[index]
        index += 1
        if word == "--":
            break
        if word == "--check-hash-based-pycs":
            index += 1
            continue
        match = re.fullmatch(r"-[bBdEiIOPqRsSuvx]*(?:([mWX])(.*))?", word, re.DOTALL)
        if not match or word == "-":
            return "other", ()
        if match[1] == "m":
            return "module", [match[2], *words[index:]] if match[2] else words[index:]
        if match[1] and not match[2]:
            index += 1
    return "script", words[index:]


def recognise(argv: Sequence[str]) -> Server | None:
    """The server that these words start, if they start one."""
    kind = "script"
    # `$(which python) -m sglang.launch_server` can only be an interpreter.
    if is_python(argv[0]) or (COMPUTED in base_name(argv[0]) and "-m" in argv[1:3]):
        kind, argv = python_target(argv[1:])
    if not argv or any(word in ("-h", "--help") or word.startswith("--help=") for word in argv):
        return None
    for engine in engines.known().values():
        for module in engine.modules:
            if argv[0] == module if kind == "module" else f"/{argv[0]}".endswith(f"/{module.replace('.', '/')}.py"):
                return Server(engine.name, module, tuple(argv[1:]))
        named = base_name(argv[0]) in engine.programs if kind == "script" else argv[0] in engine.program_modules
        if named and list(argv[1:2]) == ["serve"]:
            return Server(engine.name, "serve", tuple(argv[2:]))
    return None


def without_python(argv: Sequence[str]) -> Sequence[str]:
    """The words from the name of the program, module or script on."""
    return python_target(argv[1:])[1] if argv and is_python(argv[0]) else argv


def others(commands: Iterable[Sequence[str]]) -> list[str]:
    """The titles of the servers among these commands that are known and not examined."""
    found = []
    for argv in commands:
        words = without_python(argv)
        if words and not {"-h", "--help", "--version"} & set(words):
            start = " ".join([base_name(words[0]), *words[1:3]])
            found += [title for title, pattern in OTHERS.items() if re.match(f"(?:{pattern})(?: |$)", start)]
    return list(dict.fromkeys(found))


def telltales() -> list[str]:
    """Texts of which the command line of every server's Python process holds one, with a space after each word."""
    found = []
    for kind in engines.known().values():
        found += [f"{name} serve " for name in (*kind.programs, *kind.program_modules)]  # verbatim
        found += [text for name in kind.modules for text in (f"{name} ", f"{name.replace('.', '/')}.py ")]
    return found


def mentioned(words: Sequence[str]) -> bool:
    """Whether a server's command is somewhere in these words."""
    text = " ".join(words)
    kinds = engines.known().values()
    modules = [module for kind in kinds for module in kind.modules]
    commands = [f"{program} serve" for kind in kinds for program in kind.programs]  # verbatim
    return any(name in text for name in (*modules, *commands))


def lines_naming_one(script: str) -> int:
    """How many of a script's lines seem to start a server, and not only to print or to look for one."""
    lines = [re.split(r"(?:^|\s)#", line)[0] for line in script.splitlines() if "serve" in line]
    commands = [line for line in lines if not re.search(r"\b(echo|printf|pkill|pgrep|grep)\b", line)]
    return sum(mentioned([line]) or bool(re.search(r'\$\{?\w+\}?"? serve ', line)) for line in commands)


def is_engine_or_python(program: str) -> bool:
    return is_python(program) or any(program in kind.programs for kind in engines.known().values())


def settle(arguments: Sequence[str], *, model_first: bool) -> tuple[tuple[str, ...], bool]:
    """The arguments without computed words that may stand for more flags, and whether any such word was met."""
    kept: list[str] = []
    open_ended = False
    for before, word in zip([None, *arguments], arguments, strict=False):
        if isinstance(word, Loose) and not _is_value(before or "", word):
            open_ended = True
            start = word.partition(COMPUTED)[0]
            may_be_model = model_first and before is None and not start
            if not may_be_model and (not start or start.startswith("-")):
                continue
        kept.append(str(word))
    return tuple(kept), open_ended


def _is_value(before: str, word: str) -> bool:
    start = word.partition(COMPUTED)[0]
    if start.startswith("-"):
        return "=" in start
    is_flag = re.fullmatch(r"--?[A-Za-z][^=\0]*", before) is not None
    return is_flag and not before.replace("_", "-").startswith(SWITCHES)
