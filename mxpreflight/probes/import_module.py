"""Import one module, as the server will."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable


def run(say: Callable[..., None], module: str, after: str | None = None) -> None:
    os.environ.update(LMCACHE_TRACK_USAGE="false", DO_NOT_TRACK="1")
    try:
        _load(module, after)
    except (Exception, SystemExit) as error:
        say(error=_worded(error), frames=[list(frame) for frame in traceback.extract_tb(error.__traceback__)[-20:]])
    else:
        say(error=None, fallback=_fallback())


def _load(module: str, after: str | None) -> None:
    """The server has imported `after` by then, and an extension may rely on the libraries that came with it."""
    try:
        importlib.import_module(module)
    except ImportError as error:
        if not after or after in sys.modules or isinstance(error, ModuleNotFoundError) or _refusal(after):
            raise
    else:
        return
    importlib.import_module(module)


def _worded(error: BaseException) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:500]


def _fallback() -> dict[str, str] | None:
    """LMCache swaps Python code in for its extension, and only logs that it did. Says why the real one is not used."""
    lmcache, ops = sys.modules.get("lmcache"), sys.modules.get("lmcache.c_ops")
    if ops and ops.__name__ != "lmcache.c_ops":  # older releases even give it the extension's name
        if not sys.modules["torch"].cuda.is_available():
            return {"trouble": "no-cuda"}
        del sys.modules["lmcache.c_ops"]
        return _refusal("lmcache.c_ops")
    if not ops and hasattr(lmcache, "_get_backend"):
        return {"trouble": "no-operators"}
    on_cuda = getattr(lmcache, "torch_device_type", None) == "cuda"
    return _refusal("lmcache.cuda_ops") if on_cuda and not ops else None


def _refusal(module: str) -> dict[str, str] | None:
    try:
        importlib.import_module(module)
    except Exception as error:
        return {"trouble": "import-raises", "module": module, "reason": _worded(error)}
    return None
