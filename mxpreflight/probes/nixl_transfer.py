"""Write host memory from one NIXL agent to another, and compare the data."""

import ctypes
import importlib
import os
import time
from collections.abc import Callable

KEPT: list[object] = []  # shutting agents down is slow, and not on trial


def run(say: Callable[..., None], backend: str, size: int) -> None:
    say(step="importing")
    nixl = importlib.import_module("nixl._api")
    say(step="starting an agent")
    sender, receiver = (nixl.nixl_agent(name, nixl.nixl_agent_config(backends=[backend])) for name in ("from", "to"))
    if backend not in sender.backends:
        return say(trouble="no-plugin", backend=backend)
    say(step="registering memory")
    source, target = ctypes.create_string_buffer(os.urandom(size), size), ctypes.create_string_buffer(size)
    here, there = ((ctypes.addressof(buffer), size, 0) for buffer in (source, target))
    for agent, region in ((sender, here), (receiver, there)):
        agent.register_memory(agent.get_reg_descs([(*region, "")], "DRAM"))
    say(step="writing")
    peer = sender.add_remote_agent(receiver.get_agent_metadata())
    handle = sender.initialize_xfer(
        "WRITE", sender.get_xfer_descs([here], "DRAM"), sender.get_xfer_descs([there], "DRAM"), peer
    )
    state = sender.transfer(handle)
    while state == "PROC":
        time.sleep(0.001)
        state = sender.check_xfer_state(handle)
    KEPT.extend((sender, receiver, handle, source, target))
    if state != "DONE":
        return say(trouble="transfer-ended", state=str(state))
    return say(trouble=None if target.raw == source.raw else "wrong-data")
