"""Use the one visible card as a worker does. A wedged MetaX driver passes the product and hangs on the stream."""

import importlib
from collections.abc import Callable

SIDE = 64  # with entries below 8, every sum is exact even in TF32


def run(say: Callable[..., None], modules: list[str], device: str) -> None:
    say(step="importing torch")
    torch, *_ = (importlib.import_module(name) for name in modules)
    cards = getattr(torch, device)
    say(step="creating a context")
    cards.set_device(0)
    left = (torch.arange(SIDE * SIDE) % 7).reshape(SIDE, SIDE).float()
    right = (torch.arange(SIDE * SIDE) % 5).reshape(SIDE, SIDE).float()
    there = left.to(device), right.to(device)
    cards.synchronize()
    say(step="creating a stream")
    stream = cards.Stream()
    say(step="multiplying matrices")
    with cards.stream(stream):
        product = there[0] @ there[1]
    cards.synchronize()
    if not torch.equal(product.cpu(), left @ right):
        say(trouble="wrong-product")
