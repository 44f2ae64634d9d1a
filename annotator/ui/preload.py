"""Importing the method in a background thread without stalling the window."""

import ctypes
import gc
import os
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

_FIRST_FRAME = 0.15  # seconds left to the scan's first frame, which an import would slow


def import_scipy() -> None:
    """Threads that start on different parts of SciPy at once can meet half-made modules, so all start with this."""
    if "scipy.spatial" not in sys.modules:
        time.sleep(_FIRST_FRAME)
    import_module("scipy.spatial")


def import_method() -> None:
    """A plain import would hold Python's lock while torch's libraries load, and in each full garbage collection."""
    if "ml.pipeline" in sys.modules:
        return
    import_scipy()
    gc.disable()
    try:
        _load_torch_libraries()
        import_module("ml.pipeline")
        gc.freeze()
    finally:
        gc.enable()


def _load_torch_libraries() -> None:
    """A call through ctypes releases the lock. A library that fails to load here is left to the import."""
    if sys.platform == "linux" and (torch := find_spec("torch")) and torch.origin:
        folder, dlopen = Path(torch.origin).with_name("lib"), ctypes.CDLL(None).dlopen
        if dlopen(bytes(folder / "libtorch_global_deps.so"), os.RTLD_NOW | os.RTLD_GLOBAL):
            dlopen(bytes(folder / "libtorch.so"), os.RTLD_NOW)
