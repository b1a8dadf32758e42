"""One rank of an all-reduce."""

import importlib
import os
from collections.abc import Callable

# Made before the ranks are forked. Meeting through it takes no port and leaves no file.
MEETING = f"/proc/self/fd/{os.memfd_create('meeting')}"
ELEMENTS = 1 << 20


def run(say: Callable[..., None], modules: list[str], device: str, backend: str, rank: int, ranks: int) -> None:
    say(step="importing torch")
    torch, *_ = (importlib.import_module(name) for name in modules)
    distributed = importlib.import_module("torch.distributed")
    say(step="creating a context")
    getattr(torch, device).set_device(rank)  # before any other call, or every rank leaves a context on the first card
    values = torch.full((ELEMENTS,), rank + 1.0).to(device)
    say(step="joining the group")
    distributed.init_process_group(backend, store=distributed.FileStore(MEETING, ranks), rank=rank, world_size=ranks)
    say(step="reducing")
    distributed.all_reduce(values)
    if not bool((values.cpu() == ranks * (ranks + 1) / 2).all()):
        say(trouble="wrong-sum")
