"""Write from one Mooncake engine to another, and compare the data. Only its log tells which transport it took."""

import ctypes
import importlib
import os
from collections.abc import Callable
from typing import Any

KEPT: list[Any] = []  # shutting engines down is slow, and not on trial


def run(
    say: Callable[..., None], protocol: str, nic: str, size: int, modules: list[str], device: str, on_card: bool
) -> None:
    say(step="importing")
    if modules:
        torch, *_ = (importlib.import_module(name) for name in modules)
    mooncake = importlib.import_module("mooncake.engine")
    if modules:
        say(step="creating a context")
        getattr(torch, device).set_device(0)  # an Ascend build cannot start without
    engines = [mooncake.TransferEngine() for _ in range(2)]
    for engine, step in zip(engines, ("starting an engine", "starting a second engine"), strict=True):
        say(step=step)
        KEPT.append(engine)
        if code := engine.initialize("127.0.0.1", "P2PHANDSHAKE", protocol, nic):
            return say(trouble="returned", call="initialize", status=code)
    say(step="registering GPU memory" if on_card else "registering memory")
    data = os.urandom(size)
    buffers: list[Any] = [ctypes.create_string_buffer(data, size), ctypes.create_string_buffer(size)]
    if on_card:
        buffers = [torch.frombuffer(buffer, dtype=torch.uint8).to(device) for buffer in buffers]
        getattr(torch, device).synchronize()
    KEPT.extend(buffers)
    addresses = [buffer.data_ptr() if on_card else ctypes.addressof(buffer) for buffer in buffers]
    for engine, address in zip(engines, addresses, strict=True):
        if code := engine.register_memory(address, size):
            return say(trouble="returned", call="register_memory", status=code)
    say(step="writing")
    if code := engines[0].transfer_sync_write(f"127.0.0.1:{engines[1].get_rpc_port()}", *addresses, size):
        return say(trouble="returned", call="transfer_sync_write", status=code)
    arrived = bytes(buffers[1].cpu().tolist()) if on_card else buffers[1].raw
    return say(trouble=None if arrived == data else "wrong-data")
