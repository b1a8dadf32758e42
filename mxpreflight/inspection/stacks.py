"""What a Python stack says that a process is doing."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from mxpreflight.invocation import engines
from mxpreflight.messages import say
from mxpreflight.records import NamedTuple

Phase = Literal["idle", "joining", "collective", "device", "compiling", "downloading", "loading", "importing", "step"]

# Each is looked for in `file:function`. The innermost frame that matches any of them decides.
PHASES: dict[Phase, str] = {
    "joining": r"distributed/rendezvous\.py:|[:.](init_process_group|_new_process_group_helper|_store_based_barrier)$",
    "collective": r"distributed_c10d\.py:|device_communicators/(?!shm_)"
    r"|[:.](all_reduce|all_gather|all_to_all|reduce_scatter|broadcast|barrier|(send|recv)_tensor_dict)$",
    "device": r"torch\w*/(cuda|npu|accelerator)/.*[:.]synchronize$",
    "compiling": r"torch/(_inductor|_dynamo)/(?!eval_frame|output_code)|triton/compiler/|cpp_extension\.py:"
    r"|flashinfer/jit/|file_baton\.py:",
    "downloading": r"(huggingface_hub|modelscope)/.*download",
    "loading": r"model_loader/|safetensors/|[:.](load_weights|load_model)$",
    "importing": r"<frozen importlib",  # verbatim
}
PHASE_WORDS: dict[Phase, str] = {
    "idle": say("idle"),
    "joining": say("joining"),
    "collective": say("collective"),
    "device": say("device"),
    "compiling": say("compiling"),
    "downloading": say("downloading"),
    "loading": say("loading"),
    "importing": say("importing"),
    "step": say("step"),
}
STEP = r"[:.](execute_model|sample_tokens|run_batch|process_batch_result)$"
INNERMOST_SHOWN = 5
MOST_GROUPS = 6


class StackFrame(NamedTuple):
    function: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.function.rpartition('.')[2]} ({self.file}:{self.line})"


Stack = tuple[StackFrame, ...]  # innermost first


def calls(stack: Stack) -> list[str]:
    """Without the lines, between which a loop that only waits also moves."""
    return [f"{frame.file}:{frame.function}" for frame in stack]


def is_in_a_step(stack: Stack) -> bool:
    return any(re.search(STEP, call) for call in calls(stack))


def phase(stack: Stack) -> Phase | None:
    """Idle comes first, since ranks wait for the next request in a collective too."""
    waits = [pattern for kind in engines.known().values() for pattern in kind.idle_calls]
    if any(re.search(pattern, "\n".join(calls(stack)), re.MULTILINE) for pattern in waits):
        return "idle"
    found = [name for call in calls(stack) for name, pattern in PHASES.items() if re.search(pattern, call)]
    if not found and is_in_a_step(stack):
        return "step"
    return "joining" if "joining" in found else next(iter(found), None)


def grouped(stacks: Mapping[str, Stack]) -> list[str]:
    """Lines that show each stack once, under the names of the processes that have it. The rarest comes first."""
    groups: dict[Stack, list[str]] = {}
    for name, stack in stacks.items():
        groups.setdefault(stack, []).append(name)
    lines = []
    for stack, names in sorted(groups.items(), key=lambda group: len(group[1]))[:MOST_GROUPS]:
        lines += [say("{processes:list 4}:", processes=names), *(f"  {frame}" for frame in _telling(stack))]
    return lines


def _telling(stack: Stack) -> Sequence[StackFrame]:
    return [frame for frame in stack if not frame.file.startswith("<frozen")][:INNERMOST_SHOWN]
