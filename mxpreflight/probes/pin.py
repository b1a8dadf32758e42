"""One rank's share of the pinned memory, taken in steps for as long as there is room. The kernel frees it at exit."""

import ctypes
import mmap
import os
from collections.abc import Callable
from typing import Any

Call = list[Any]  # as in data/runtimes.yaml
Record = dict[str, Any]
HELD: list[mmap.mmap] = []  # outlives `run`, because the other ranks may still be pinning


class Runtime:
    """Makes the calls of one row of data/runtimes.yaml."""

    def __init__(self, path: str, describe: Call) -> None:
        self._library, self._describe = ctypes.CDLL(path), describe
        self._slots: dict[str, ctypes.c_uint64] = {}

    def call(self, call: Call, **values: int) -> Record | None:
        """The trouble, with the runtime's own words, if it refuses."""
        code = self._invoke(call, ctypes.c_int, values)
        if not code:
            return None
        returned = self._invoke(self._describe, ctypes.c_void_p, {"code": code, "text": 0})
        text = self._slots["text"].value if "&text" in self._describe else returned
        words = " ".join(ctypes.string_at(text).decode(errors="replace").split())[:300] if text else ""
        return {"trouble": "refused" if words else "returned", "call": call[0], "status": code, "reason": words}

    def _invoke(self, call: Call, result: Any, values: dict[str, int]) -> Any:
        self._slots.update({name: ctypes.c_uint64(value) for name, value in values.items()})
        function = self._library[call[0]]
        function.restype = result
        return function(*map(self._argument, call[1:]))

    def _argument(self, word: int | str) -> Any:
        # Both supported architectures are little-endian and pass integers in 64-bit registers, so one width fits all.
        if isinstance(word, int):
            return ctypes.c_uint64(word)
        slot = self._slots.setdefault(word.lstrip("&"), ctypes.c_uint64())
        return ctypes.byref(slot) if word.startswith("&") else slot


def run(
    say: Callable[..., None],
    shares: list[tuple[int, Call | None]],
    step: int,
    reserve: int,
    cgroup: dict[str, Any] | None,
    runtime: dict[str, Any] | None,
) -> None:
    if runtime:
        say(step="loading the runtime")
        library = Runtime(runtime["path"], runtime["describe"])
        for start in runtime["start"]:
            say(step=f"starting the runtime with {start[0]}")
            if refusal := library.call(start):
                return say(**refusal)
    pinned = 0
    for size, call in shares:
        say(step=f"calling {call[0] if call else 'mlock'}")
        for offset in range(0, size, step):
            if _room(cgroup) < reserve:
                return say(full=True)
            length, address = min(step, size - offset), 0
            if not call or "address" in call:
                HELD.append(mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE))
                address = ctypes.addressof(ctypes.c_char.from_buffer(HELD[-1]))
            if refusal := library.call(call, address=address, size=length) if call else _mlock(address, length):
                return say(**refusal)
            pinned += length
            say(pinned=pinned)
    return None


def _mlock(address: int, length: int) -> Record | None:
    refused = ctypes.CDLL(None, use_errno=True).mlock(ctypes.c_void_p(address), ctypes.c_size_t(length))
    return {"trouble": "mlock-failed", "reason": os.strerror(ctypes.get_errno())} if refused else None


def _room(cgroup: dict[str, Any] | None) -> int:
    """Read afresh at each step: the other ranks, their contexts and other programs take memory too."""
    room = _counters("/proc/meminfo")["MemAvailable:"] * 1024
    if not cgroup:
        return room
    with open(cgroup["usage"]) as usage:
        used = int(usage.read())
    stats = _counters(os.path.join(os.path.dirname(cgroup["usage"]), "memory.stat"))
    names = ("inactive_file", "active_file", "slab_reclaimable")
    cache = sum(stats.get(f"total_{name}", stats.get(name, 0)) for name in names)
    return min(room, int(cgroup["limit"]) - used + cache)


def _counters(path: str) -> dict[str, int]:
    with open(path) as file:
        return {words[0]: int(words[1]) for words in map(str.split, file)}
